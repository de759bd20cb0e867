"""The patch of a scratch copy: it carries the work, and nothing that would harm the real checkout."""

import json
import os

import pytest
from support import token

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell and links")


@pytest.fixture
def project(site):
    repo = site.repo
    repo.write(
        {"src/app.py": "one\n", "run.sh": "#!/bin/sh\n", "keys/a.txt": token(), "keys/README": "Keys\n"}
    )
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "alias").symlink_to("src")
    (repo.root / "main.py").symlink_to("src/app.py")
    (repo.root / "outside").symlink_to(repo.root.parent)
    repo.commit({".gitignore": "*.log\nbuild/\n", "old/a.txt": "old\n"})
    repo.write({"notes.log": "mine\n"})
    return repo


def applied(repo, script, paths=(".",)):
    """Runs the script in a copy and applies its patch. Gives git's status, and what the patch left out."""
    options = ("--surface", "nightly", "--isolate", "--withhold", "--format", "json")
    done = repo.run("run", *paths, *options, "--", "sh", "-ec", script)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stderr.splitlines()[-1])
    if result["patch"]:
        repo.git("apply", result["patch"])
    status = repo.git("status", "--porcelain", "-z", "--untracked-files=all")
    return sorted(row.strip() for row in status.split("\0") if row), result["dropped"]


def test_an_untouched_copy_is_clean_and_gives_no_patch(project):
    script = 'test -x run.sh; test -L alias; test -L main.py; test -z "$(git status --short)"; git fsck'
    assert applied(project, script) == ([], [])


def test_it_carries_modes_links_binary_files_and_odd_names(project):
    script = """
        chmod -x run.sh; chmod +x src/app.py; echo two > main.py; ln -s src/app.py new-link; rm alias
        printf '\\0\\377' > 'ü "x".bin'; : > ./-empty; git add -A; git commit -qm work; rm -rf .git
    """
    expected = ["?? -empty", "?? new-link", '?? ü "x".bin', "D alias", "M run.sh", "M src/app.py"]
    assert applied(project, script) == (expected, [])
    assert (project.root / 'ü "x".bin').read_bytes() == b"\0\xff"
    assert (
        os.access(project.root / "src/app.py", os.X_OK) and (project.root / "main.py").read_text() == "two\n"
    )


def test_a_file_and_a_folder_can_change_places(project):
    script = "rm -r old run.sh alias; echo a > old; mkdir run.sh alias; echo b > run.sh/b; echo c > alias/c"
    assert applied(project, script)[1] == []
    assert [(project.root / name).read_text() for name in ("old", "run.sh/b", "alias/c")] == [
        "a\n",
        "b\n",
        "c\n",
    ]
    assert not (project.root / "src/c").exists()


@pytest.mark.parametrize(
    ("script", "dropped"),
    [
        ("echo x > keys/a.txt", "keys/a.txt"),
        ("echo x > keys/A.TXT", "keys/A.TXT"),
        ("mkdir keys/a.txt; echo x > keys/a.txt/b", "keys/a.txt/b"),
        ("mkdir outside; echo x > outside/b", "outside/b"),
        ("mkdir .spillgate; echo x > .spillgate/queue.sqlite3", ".spillgate/queue.sqlite3"),
        ("echo >> turn_deadline.json", "turn_deadline.json"),
        ("echo {} > .spillgate-reviewed.json", ".spillgate-reviewed.json"),
        ("mkdir .GIT; echo x > .GIT/config", ".GIT/config"),
        (
            "echo '!*.log' > src/.gitignore; echo .gitignore >> src/.gitignore; echo x > src/a.log",
            "src/a.log",
        ),
        ("ln -s /etc/hostname link", "link"),
        ("ln -s ../elsewhere link", "link"),
        ("ln -s .git/hooks link", "link"),
        ("ln -s keys/a.txt link", "link"),
        ("ln -s notes.log link", "link"),
        ("ln -s outside/file link", "link"),
    ],
)
def test_what_is_unsafe_is_left_out_and_named_and_the_rest_applies(project, script, dropped):
    assert applied(project, f"{script}; echo two > src/app.py") == (["M src/app.py"], [dropped])
    assert (project.root / "keys/a.txt").read_text() == token()


def test_a_folder_with_a_withheld_file_is_not_replaced(project):
    assert applied(project, "rm -r keys; ln -s src keys") == (["D keys/README"], ["keys"])


def test_files_that_the_job_did_not_name_are_left_alone(project):
    script = "test ! -L main.py; echo two > main.py; echo x > run.sh; echo y > old/b.txt"
    assert applied(project, script, ["old", "main.py"]) == (["?? old/b.txt"], ["main.py", "run.sh"])


def test_nothing_that_the_command_leaves_in_the_copy_is_run_or_waited_for(project, tmp_path):
    script = f"""
        mkdir lib; cd lib; git init -q; echo a > a.txt; cd ..
        for each in . lib; do
            git -C $each config core.fsmonitor 'touch {tmp_path}/ran'
            git -C $each config filter.x.clean 'touch {tmp_path}/ran'
        done
        mkfifo lib/.gitignore; echo '* filter=x' > lib/.gitattributes; chmod 0 lib/a.txt lib
    """
    assert applied(project, script) == (["?? lib/.gitattributes", "?? lib/a.txt"], [])
    assert not (tmp_path / "ran").exists()


def test_a_change_inside_a_submodule_applies(project, tmp_path):
    library = type(project)(tmp_path / "library")
    library.commit({"lib.py": "one\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    project.commit()
    assert applied(project, "echo two > lib/lib.py; echo new > lib/new.py") == (["M lib"], [])
    assert [(project.root / "lib" / name).read_text() for name in ("lib.py", "new.py")] == ["two\n", "new\n"]


def test_line_endings_survive_the_repositorys_attributes(project):
    project.commit({".gitattributes": "* text=auto\n*.bat eol=crlf\n", "a.bat": b"one\r\nend\r\n"})
    assert applied(project, "sed -i s/one/two/ a.bat") == (["M a.bat"], [])
    assert (project.root / "a.bat").read_bytes() == b"two\r\nend\r\n"
