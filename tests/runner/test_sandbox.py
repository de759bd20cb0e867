"""`run --sandbox`: what the command can see and reach. It needs bubblewrap."""

import json
import os
import shlex
import socket
import subprocess
import sys
import venv

import pytest
from rig import AGENT, chat, tool_turn
from runner.sandboxed import JOB, inside, program
from support import BIN, PUBLIC, Scratch, random_text, token

from spillgate.sandbox.syscalls import PROCESSORS


def test_the_copy_is_at_the_checkouts_path_with_only_cleared_files_and_no_history(project):
    project.commit({"old.txt": "gone"})
    project.git("rm", "-q", "old.txt")
    project.commit()
    project.write({".env": "MODE=dev\n"})
    script = """
        pwd; cd ..; find . -name .git -prune -o -type f -print | sort
        git rev-list --all --count; git status -s
    """
    assert inside(project, script, cwd="src", paths=[".."]) == [
        str(project.root / "src"), "./.gitignore", "./src/app.py", "./turn_deadline.json", "1",
    ]  # fmt: skip


def test_home_temporary_folders_and_other_processes_are_out_of_sight(project, tmp_path):
    home = tmp_path / "home"
    program(home / ".aws/credentials", "private")
    (tmp_path / "neighbour").write_text("private")
    script = f"""
        find ~ /var/tmp "$TMPDIR" -mindepth 1; touch ~/a /tmp/a "$TMPDIR/a"; echo ~; id -un
        for each in {tmp_path}/neighbour /proc/{os.getpid()} /etc/ssh/*_key; do test ! -s $each; done
        test ! -s /etc/shadow; test ! -w /usr/bin; grep CapEff /proc/self/status
    """
    shown = inside(project, script, env={"HOME": str(home)})
    assert shown == [str(home), "sandbox", f"CapEff:\t{0:016}"] and not (home / "a").exists()


def test_only_listed_variables_come_in(project, site):
    site.policy(sandbox={"env": ["BUILD_MODE", "OPENAI_API_KEY"]})
    private = dict.fromkeys(
        ("DEPLOY_HOOK", "OPENAI_API_KEY", "SPILLGATE_REMOTE_API_KEY", "NO_PROXY"), "not-for-agents"
    )
    shown = inside(
        project,
        "cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n'",
        env=private | {"BUILD_MODE": "quick"},
    )
    assert "BUILD_MODE=quick" in shown and "not-for-agents" not in "".join(shown)


def test_the_router_is_reachable_and_still_screens(project, site):
    finds_nothing = tool_turn({"command": "cat .env ~/.aws/credentials"}, "No such file")
    requests = map(json.dumps, (chat(), finds_nothing, chat(token(5))))
    script = shlex.join([os.path.realpath(sys.executable), "-c", AGENT, *requests])
    assert inside(project, script) == ["remote", "remote", "local"]
    assert len(site.remote.seen) == 2


def test_no_other_server_is_reachable(project, site, tmp_path_factory):
    shown = tmp_path_factory.mktemp("s")
    site.policy(sandbox={"read": [str(shown)]})
    abstract = f"\0spillgate-test-{os.getpid()}"
    code = f"""if True:
        import socket
        print(socket.socket().connect_ex({site.remote.server_address}) != 0)
        for address in ({str(shown / "s")!r}, {abstract!r}):
            print(socket.socket(socket.AF_UNIX).connect_ex(address) != 0)
        print(*[line.split(":")[0].strip() for line in open("/proc/net/route")][1:] or ["no routes"])
    """
    with (
        socket.create_server(str(shown / "s"), family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
    ):
        reached = inside(project, shlex.join([os.path.realpath(sys.executable), "-c", code]))
    assert reached == ["True", "True", "True", "no routes"]


def test_the_kernels_keyring_and_sockets_to_a_host_machine_are_refused(project):
    keyctl = PROCESSORS[os.uname().machine].keyring[-1]
    code = f"""if True:
        import ctypes, errno, socket
        libc = ctypes.CDLL(None, use_errno=True)
        print(libc.socket(socket.AF_VSOCK, socket.SOCK_STREAM, 0), errno.errorcode[ctypes.get_errno()])
        print(libc.syscall({keyctl}, -1), errno.errorcode[ctypes.get_errno()])
    """
    assert inside(project, shlex.join([sys.executable, "-c", code])) == ["-1 EPERM", "-1 ENOSYS"]


def test_sandbox_read_shows_a_folder_read_only_but_never_the_real_checkout(project, site, tmp_path):
    program(tmp_path / "home/.m2/a.jar", "jar")
    site.policy(sandbox={"read": ["~/.m2", str(tmp_path), str(project.root / "keys.txt"), "/no/such/folder"]})
    script = """
        tail -1 ~/.m2/a.jar; touch ~/.m2/b || echo read-only
        test ! -s keys.txt; test ! -e .spillgate/ledger.jsonl
    """
    assert inside(project, script, env={"HOME": str(tmp_path / "home")}) == ["jar", "read-only"]


def test_in_a_worktree_the_main_checkout_stays_hidden(project, site, tmp_path):
    site.policy(sandbox={"read": [str(tmp_path)]})
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "tree"))
    script = f"ls -A {project.root}; git log --format=%s; echo two > src/app.py"
    assert inside(project, script, cwd="../tree", options=["--patch", tmp_path / "p"]) == ["Cleared files"]
    project.git("-C", str(tmp_path / "tree"), "apply", str(tmp_path / "p"))
    assert (tmp_path / "tree/src/app.py").read_text() == "two\n"


def test_dependency_folders_work_and_writes_to_them_stay_inside(project, tmp_path):
    venv.create(project.root / ".venv", symlinks=True)
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    (packages / "helper.py").write_text("print('imported')\n")
    project.write({"src/node_modules/pad/index.js": "padded\n", ".venv/pip.conf": "private"})
    project.write({"src/node_modules/.cache/a": "private", "src/__pycache__/a.pyc": "private"})
    script = """
        .venv/bin/python -m helper; cd src; cat node_modules/pad/index.js
        grep -r private . ../.venv/pip.conf || true
        mkdir node_modules/.vite-temp; echo changed > node_modules/pad/index.js
        rm -r ../.venv/lib; git status -s
    """
    assert inside(project, script, options=["--patch", tmp_path / "p"]) == ["imported", "padded"]
    assert (project.root / "src/node_modules/pad/index.js").read_text() == "padded\n"
    assert (packages / "helper.py").exists() and not (project.root / "src/node_modules/.vite-temp").exists()
    assert (tmp_path / "p").read_text() == ""


def test_without_overlays_dependency_folders_are_read_only(project, tmp_path):
    project.write({"node_modules/a.js": "a\n"})
    program(tmp_path / "bin/unshare", "exit 1")
    script = "cat node_modules/a.js; ! touch node_modules/b.js"
    done = project.run(
        "run", ".", *JOB, "--", "sh", "-ec", script, env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    )
    assert (done.returncode, done.stdout) == (0, "a\n") and "dependency folders are read-only" in done.stderr


def test_secret_and_excluded_files_in_dependency_folders_stay_hidden(project, site):
    site.policy(secret_globs=["node_modules/billing/**"])
    project.write(
        {"node_modules/billing/rates.js": "private", "node_modules/a.js": "a\n", "src/node_modules/b": "b"}
    )
    script = "cat node_modules/*.js node_modules/billing/*; test ! -e src/node_modules"
    assert inside(project, script, paths=["src"], options=["--exclude", "src/node_modules/**"]) == ["a"]


def test_a_link_in_the_project_brings_nothing_else_in(project, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("private")
    (project.root / "node_modules").symlink_to(tmp_path / "notes")
    project.write({".venv/bin/activate": "", ".venv/pyvenv.cfg": f"home = {tmp_path}/notes\n"})
    (project.root / ".venv/bin/python").symlink_to(tmp_path / "notes/a.txt")
    assert inside(
        project, f"cat node_modules/a.txt .venv/bin/python {tmp_path}/notes/a.txt || echo none"
    ) == ["none"]


def test_programs_installed_under_home_start_and_the_rest_of_it_stays_hidden(project, tmp_path):
    home = tmp_path / "home"
    node, local = home / ".nvm/versions/node/v22.0.0", home / ".local"
    program(node / "lib/node_modules/agent/cli.js", f"cat {node}/lib/node_modules/agent/name")
    (node / "lib/node_modules/agent/name").write_text("nvm\n")
    link(node / "bin/from-nvm", "../lib/node_modules/agent/cli.js")
    link(home / ".nvm/current", node)
    for tool, place in (("pipx", "share/pipx/venvs/agent"), ("uv", "share/uv/tools/agent")):
        venv.create(local / place, symlinks=True)
        (next((local / place).glob("lib/*/site-packages")) / "agent.py").write_text(f"print('{tool}')")
        program(local / place / "bin/agent", "import agent", interpreter=local / place / "bin/python")
        link(local / f"bin/from-{tool}", local / place / "bin/agent")
    program(home / ".pyenv/shims/from-shim", f"exec {home}/.pyenv/libexec/pyenv")
    program(home / ".pyenv/libexec/pyenv", "echo shim")
    program(home / ".cargo/bin/from-cargo", "echo cargo")
    program(home / "work/shop/bin/from-project", "echo project")
    Scratch(home / "work/shop")
    private = [".npmrc", ".local/share/keyrings/a", ".cargo/credentials.toml", "work/shop/lib/a.rb"]
    private += ["work/shop/bin/.env"]
    marker = random_text(12)
    for name in (*private, ".nvm/versions/node/v22.0.0/etc/npmrc"):
        program(home / name, marker)
    folders = (".nvm/current/bin", ".local/bin", ".pyenv/shims", ".cargo/bin", "work/shop/bin", "", ".local")
    env = {"HOME": str(home), "PATH": ":".join([*(str(home / each) for each in folders), os.environ["PATH"]])}
    names = ["nvm", "pipx", "uv", "shim", "cargo", "project"]
    script = "".join(f"from-{name}; " for name in names) + f"grep -rl {marker} ~ || true; sh -lc from-cargo"
    assert inside(project, script, env=env) == [*names, "cargo"]


def test_of_another_users_folder_on_path_only_the_programs_are_shown(project, tmp_path):
    program(tmp_path / "other/.local/bin/tool", f"cat {tmp_path}/other/.local/lib/name")
    program(tmp_path / "other/.local/share/keyrings/a", "private")
    (tmp_path / "other/.local/lib").mkdir()
    (tmp_path / "other/.local/lib/name").write_text("tool\n")
    env = {"PATH": f"{tmp_path}/other/.local/bin:{os.environ['PATH']}"}
    assert inside(project, f"tool; ls {tmp_path}/other/.local", env=env) == ["tool", "bin", "lib"]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_the_files_may_add_up_to_more_than_the_cap(project, site):
    site.policy(remote={"max_bytes": 2000})
    project.write({"docs/a.md": "word " * 300, "docs/b.md": "word " * 300, "docs/c.md": "word " * 500})
    assert inside(project, "ls docs", options=["--no-local"]) == ["a.md", "b.md"]


@pytest.mark.parametrize(
    ("bwrap", "words"), [(None, "not installed"), ("echo No permissions >&2; exit 1", "No permissions")]
)
def test_where_it_cannot_confine_nothing_starts(project, tmp_path, bwrap, words):
    link(tmp_path / "bin/git", subprocess.check_output(["sh", "-c", "command -v git"], text=True).strip())
    if bwrap:
        program(tmp_path / "bin/bwrap", bwrap)
    done = project.run("run", ".", *JOB, "--", "/bin/echo", "ran", env={"PATH": f"{tmp_path}/bin:{BIN}"})
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_a_parked_job_is_still_sandboxed_when_it_is_drained(project, site):
    site.policy(offline_policy="local_queue")
    site.remote.probe_status = 503
    assert project.run("run", ".", *JOB, "--prompt", PUBLIC, "--", "ls").returncode == 75
    site.remote.probe_status = 200
    assert project.run("queue", "drain").stdout.split() == ["src", "turn_deadline.json"]


def test_the_copys_repository_is_sound(project):
    sizes = {f"data/{size}.txt": "a\n" * size for size in (0, 7, 8, 1024, 70_000)}
    project.write(sizes | {"same.txt": "one\n", "src/-odd\nname.txt": "two\n"})
    (project.root / "link").symlink_to("src")
    project.commit()
    script = "git fsck --strict --full 2>&1; git status --short; rm -r data link; git checkout -q ."
    assert inside(project, f"{script}; cat data/* | wc -l; readlink link") == ["71039", "src"]


def test_without_a_path_it_gets_the_working_folder(project):
    assert inside(project, "cat src/app.py", paths=()) == ["one"]


@pytest.mark.parametrize("command", [("route", ".", *JOB[:2]), ("run", ".", *JOB, "--", "true")])
def test_a_damaged_review_file_is_named_with_its_line(project, command):
    project.commit({".spillgate-reviewed.json": '{\n"version": 2}'})
    assert ".spillgate-reviewed.json:2:" in project.run(*command).stderr
