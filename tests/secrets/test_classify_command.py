import os
import subprocess

import pytest
from samples import fill
from support import PUBLIC, SPILLGATE, random_text, token


def test_files_are_reported_from_the_root_without_their_secrets(repo):
    repo.write({"src/a.py": f"x = 1\ny = '{token()}'\n", "src/b.bin": b"\xff\0\0", "src/c.py": PUBLIC})
    done = repo.run("classify", cwd="src")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "src/a.py:2:6: secret (github-token)",
        "src/b.bin: unknown (binary)",
        "secret: 3 files, 1 secret, 1 unknown",
    ]
    finding = {"rule": "github-token", "line": 2, "column": 6}
    file = {"path": "src/a.py", "secret_class": "secret", "findings": [finding]}
    assert repo.json("classify", "a.py", cwd="src") == {"secret_class": "secret", "files": [file]}
    assert repo.run("classify", "--exclude", "a.py", "--exclude", "*.bin").returncode == 0


def test_why_names_what_held_or_cleared_each_value_and_never_shows_one(repo):
    password = fill("<human>")
    lines = [
        f"DB_PASSWORD = '{password}'",
        "api_key = 'insert-team-code'",
        "password = settings.db2_login",
        f"old = '{token()}'  # pragma: allowlist secret",
        f"{random_text(20)}_token = 'a'",
    ]
    repo.write({"a.py": "\n".join(lines), ".env.local": f"PASSWORD={password}x"})
    (file,) = repo.json("classify", "--why", "a.py")["files"]
    assert [(each["line"], each["is_held"], each["reason"]) for each in file["candidates"]] == [
        (1, True, "made-up"),
        (2, False, "asks-for-a-value"),
        (3, False, "variable"),
        (4, False, "dismissed"),
        (5, False, "no-shape"),
    ]
    done = repo.run("classify", "--why", ".", "-", stdin=lines[0])
    assert done.returncode == 1
    assert "-:1:16: held by made-up (named-secret, assignment, after `password`). It mixes" in done.stdout
    assert not any(value in done.stdout for value in (password, token(), random_text(20), "insert-team-code"))


@pytest.mark.parametrize(("text", "status"), [(PUBLIC, 0), (token(), 1), (" \n", 1)], ids=range(3))
def test_standard_input(repo, text, status):
    assert repo.run("classify", "-", stdin=text).returncode == status


def test_empty_files_hold_nothing_back_but_are_no_payload(repo):
    repo.write({"pkg/__init__.py": "", "pkg/blank.txt": " \n"})
    assert repo.json("classify", "pkg")["secret_class"] == "unknown"
    repo.write({"pkg/a.py": PUBLIC})
    assert repo.json("classify", "pkg")["secret_class"] == "non_secret"


def test_the_policy_applies_and_an_invalid_one_is_an_error(repo):
    repo.write({"fixtures/customers/a.txt": "hello"})
    assert repo.run("classify", "fixtures").returncode == 0
    repo.policy()
    assert repo.run("classify", "fixtures").returncode == 1
    repo.policy(secret_glob=[])
    assert repo.run("classify", "fixtures").returncode == 2


def test_it_works_outside_git(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/a.txt").write_text(token())
    done = subprocess.run([SPILLGATE, "classify"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("build/a.txt:1:1: secret")


def test_a_damaged_stale_or_unwritable_cache_changes_no_verdict(repo, tmp_path):
    def verdict(folder):
        return repo.json("classify", "-", stdin=token(), env={"XDG_CACHE_HOME": str(folder)})["secret_class"]

    assert verdict(tmp_path / "cache") == "secret"
    files = sorted((tmp_path / "cache/spillgate").iterdir())
    whole = [file.read_bytes() for file in files]
    for damaged in (whole[1:] + whole[:1], [content[:-100] + bytes(100) for content in whole]):
        for file, content in zip(files, damaged, strict=True):
            file.write_bytes(content)
        assert verdict(tmp_path / "cache") == "secret"
    assert verdict(files[0] / "not a folder") == "secret"
    assert [file.stat().st_size for file in files] == list(map(len, whole))


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_on_a_terminal(repo):
    repo.write({f"{number}.txt": "a" for number in range(2000)})
    screen, terminal = os.openpty()
    subprocess.run(
        [SPILLGATE, "classify"], cwd=repo.root, stdout=subprocess.DEVNULL, stderr=terminal, timeout=60
    )
    os.close(terminal)
    with open(screen, "rb", buffering=0) as output:
        assert b"Classifying" in output.read(4096)
    assert repo.run("classify").stderr == ""
