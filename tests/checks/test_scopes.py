"""Which findings a whole check, `--staged`, `--base` and named paths report."""

import os

import pytest
from support import Scratch, token

REMOTE_AIDER = {".aider.conf.yml": "model: gpt-4o\n"}
LEAK = f"x = 1\nauth = '{token()}'\n"


@pytest.fixture(autouse=True)
def policy(repo):
    repo.policy()
    repo.commit()


def test_text_output(repo):
    repo.stage({"a b/caf\u00e9.py": LEAK})
    done = repo.run("check", cwd="a b")
    first, remedy, closing = done.stdout.splitlines()
    assert first.startswith("a b/caf\u00e9.py:2:9: error secret-committed: a credential")
    assert "rotate" in remedy
    assert (closing, done.returncode) == ("1 error; 2 files read.", 1)
    assert token()[4:] not in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    "content",
    [LEAK.encode("utf-16"), b"# caf\xe9\n" + LEAK.encode()[6:], b"\x7fELF\0\1" + LEAK.encode()],
    ids=["utf-16", "latin-1", "binary"],
)
@pytest.mark.parametrize("args", [[], ["--staged"], ["--base", "HEAD"]])
def test_no_encoding_hides_a_credential(repo, content, args):
    repo.stage({"a.py": content})
    assert repo.findings(*args, env={"LC_ALL": "C"}) == [("secret-committed", "a.py", 2)]


def test_staged_reads_the_index_and_a_whole_check_reads_both(repo):
    repo.stage({"staged.py": LEAK, "edited.py": ""})
    repo.write({"staged.py": "", "edited.py": LEAK, "untracked.py": LEAK})
    assert [path for _, path, _ in repo.findings("--staged")] == ["staged.py"]
    assert [path for _, path, _ in repo.findings()] == ["edited.py", "staged.py"]
    assert [path for _, path, _ in repo.findings("untracked.py")] == ["untracked.py"]


def test_a_named_folder_is_read_even_if_git_tracks_none_of_it(repo):
    repo.write({"new/a.py": LEAK})
    assert repo.findings("new") == [("secret-committed", "new/a.py", 2)]


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs")
def test_a_file_that_cannot_be_searched_for_agent_settings_does_not_pass(repo):
    os.mkfifo(repo.root / ".envrc")
    (repo.root / "compose.yml").symlink_to("compose.yml")
    assert repo.findings() == [("config-unreadable", ".envrc", 1), ("config-unreadable", "compose.yml", 1)]


def test_old_findings_are_counted_even_when_moved_and_new_ones_fail(repo):
    filler = "".join(f"line_{n} = {n}\n" for n in range(20))
    repo.commit({"a.py": LEAK + filler, "fixtures/customers/a.txt": "hello\n"} | REMOTE_AIDER)
    repo.git("mv", "a.py", "b.py")
    repo.git("mv", "fixtures/customers/a.txt", "fixtures/customers/b.txt")
    repo.stage({"b.py": filler + LEAK, ".aider.conf.yml": "# ours\nmodel: gpt-4o\n"})
    done = repo.run("check", "--staged")
    assert done.returncode == 0
    assert done.stdout.startswith("2 older findings")
    repo.stage({"b.py": filler + LEAK + f"other = '{token(1)}'\n"})
    assert repo.findings("--staged") == [("secret-committed", "b.py", 23)]


def test_a_change_elsewhere_can_bring_a_finding_in(repo):
    repo.policy(local_hosts=["gpu.lan"])
    repo.commit(
        {".aider.conf.yml": "model: openai/m\n", ".envrc": "export OPENAI_API_BASE=http://gpu.lan/v1\n"}
    )
    repo.git("rm", "-q", ".envrc")
    assert repo.findings("--staged") == [("remote-default", ".aider.conf.yml", 1)]
    repo.git("reset", "-q", "--hard")
    repo.policy()
    repo.stage()
    assert [rule for rule, _, _ in repo.findings("--staged")] == ["remote-endpoint"]


def test_base_goes_from_where_the_branch_parted(repo):
    repo.commit({"old.py": LEAK})
    repo.git("switch", "-qc", "change")
    repo.commit({"new.py": LEAK, "keys/a.pem": "x\n"})
    repo.git("switch", "-q", "main")
    repo.git("rm", "-q", "old.py")
    repo.commit()
    repo.git("switch", "-q", "change")
    assert repo.findings("--base", "main") == [
        ("protected-committed", "keys/a.pem", 1),
        ("secret-committed", "new.py", 2),
    ]


def test_base_counts_older_findings_in_untouched_files(repo):
    repo.commit({"old.py": LEAK} | REMOTE_AIDER)
    assert repo.json("check", "--base", "HEAD") == {"findings": [], "files_read": 3, "older": 2}


def test_a_template_renamed_to_a_secret_file_is_newly_added(repo):
    repo.commit({".env.example": "MODE=dev\n"})
    repo.git("mv", ".env.example", ".env")
    assert repo.findings("--staged") == [("protected-committed", ".env", 1)]


def test_a_merge_does_not_bring_in_what_the_other_side_had(repo):
    repo.git("switch", "-qc", "theirs")
    repo.commit({"a.py": LEAK} | REMOTE_AIDER)
    repo.git("switch", "-q", "main")
    repo.commit({"b.txt": "b\n"})
    repo.git("merge", "-q", "--no-commit", "theirs")
    assert repo.findings("--staged") == []
    repo.stage({"a.py": LEAK + f"other = '{token(1)}'\n"})
    assert repo.findings("--staged") == [("secret-committed", "a.py", 3)]


def test_a_policy_that_is_not_staged_or_is_deleted_is_missing(repo):
    repo.git("rm", "-q", "--cached", "turn_deadline.json")
    assert "git add turn_deadline.json" in repo.run("check", "--staged").stdout
    assert repo.run("check", "--staged", "--only", "agents").returncode == 1


def test_only_paths_and_strict(repo):
    repo.stage({"src/a.py": LEAK, "deploy/tls.key": "x\n"} | REMOTE_AIDER)
    assert {rule for rule, _, _ in repo.findings("--only", "secrets")} == {"secret-committed", "glob-gap"}
    assert repo.findings("--only", "policy") == []
    assert repo.findings("deploy") == [("glob-gap", "deploy/tls.key", 1)]
    assert [repo.run("check", "deploy", *strict).returncode for strict in ([], ["--strict"])] == [0, 1]


def test_glob_gaps_include_ignored_files_but_not_dependencies(repo):
    repo.write({".gitignore": "local/\nnode_modules/\n", "local/id_rsa": "", "node_modules/a/test.key": ""})
    assert repo.findings() == [("glob-gap", "local/id_rsa", 1)]


@pytest.mark.parametrize(
    "args", [["--base", "nope"], ["--base", ""], ["--base=--output=x"], ["missing.py"], [".."], ["empty"]]
)
def test_reading_nothing_is_never_a_success(repo, args):
    (repo.root / "empty").mkdir()
    done = repo.run("check", *args)
    assert (done.returncode, done.stdout) == (2, "")


def test_a_repository_large_enough_for_workers(repo):
    repo.stage({f"lib/{n}.py": f"x = {n}\n" for n in range(700)} | {"lib/350.py": LEAK})
    report = repo.json("check")
    assert ([finding["path"] for finding in report["findings"]], report["files_read"]) == (
        ["lib/350.py"],
        701,
    )


def test_a_broken_baseline_is_named_when_it_is_needed(repo):
    repo.stage({".secrets.baseline": "<<<<<<< HEAD\n"})
    assert repo.findings() == []
    repo.stage({"a.py": LEAK})
    expected = [("file-unreadable", ".secrets.baseline", 1), ("secret-committed", "a.py", 2)]
    assert repo.findings() == repo.findings("--staged") == expected


def test_outside_git(repo):
    (repo.root / ".git").rename(repo.root.parent / "moved")
    repo.write({"src/a.py": LEAK})
    assert repo.findings(cwd="src") == [("secret-committed", "src/a.py", 2)]
    assert repo.run("check", "--staged").returncode == 2


def test_a_submodule_has_its_own_policy(repo):
    inner = Scratch(repo.root.parent / "inner")
    inner.commit({"a.txt": "a\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.root), "lib")
    assert repo.findings() == repo.findings("--staged") == []
    assert repo.findings(cwd="lib") == [("policy-missing", "turn_deadline.json", 1)]


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs")
def test_a_pipe_that_git_passes_over_is_not_clean(repo, lanes):
    repo.write({".gitignore": "*.sock\n", "src/a.py": "x = 1\n"})
    os.mkfifo(repo.root / "src/ignored.sock")
    assert repo.json("route", "src", "--surface", "nightly")["lane"] == "remote"
    os.mkfifo(repo.root / "src/.aider.conf.yml")
    assert repo.findings("--only", "agents") == [("config-unreadable", "src/.aider.conf.yml", 1)]
    assert repo.json("route", "src", "--surface", "nightly")["secret_class"] == "unknown"


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and devices")
def test_special_files_neither_hang_nor_pass(repo):
    repo.commit({"fifo.py": "", "loop.py": "", "deleted.py": LEAK})
    for name in ("fifo.py", "loop.py", "deleted.py"):
        (repo.root / name).unlink()
    os.mkfifo(repo.root / "fifo.py")
    (repo.root / "loop.py").symlink_to("loop.py")
    expected = [
        ("secret-committed", "deleted.py", 2),
        ("file-unreadable", "fifo.py", 1),
        ("file-unreadable", "loop.py", 1),
    ]
    assert repo.findings() == expected
    (repo.root / "turn_deadline.json").unlink()
    (repo.root / "turn_deadline.json").symlink_to("/dev/zero")
    repo.git("add", "turn_deadline.json")
    assert repo.findings() == repo.findings("--staged") == [("policy-invalid", "turn_deadline.json", 1)]
