"""`spillgate review`, and what its record clears."""

import hashlib
import io
import json
import zipfile

import pytest
from support import PUBLIC, random_text, token

from spillgate import Gate, Job

RECORD = ".spillgate-reviewed.json"
PASSWORD = random_text(22, 3)
LOGO = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 30
ORDINARY = {
    "src/app.py": "print('hello')\n",
    "docs/logo.png": LOGO,
    "tests/test_login.py": f'password = "{PASSWORD}"\n',
}
FENCE = "-----{} PRIVATE KEY-----"
KEY = "\n".join([FENCE.format("BEGIN"), *(random_text(64, n) for n in range(4)), FENCE.format("END"), ""])


@pytest.fixture(autouse=True)
def ordinary(repo, lanes):
    repo.commit(ORDINARY)


def accept(repo, *args, **options):
    return repo.run("review", "--accept", *args, "--reason", "Test passwords.", **options)


def held(repo, *args):
    return {(hold["path"], hold["rule"]) for hold in repo.json("review", *args)["held"]}


def lane(repo, *args):
    return repo.json("route", *(args or "."), "--surface", "nightly", "--no-local")["lane"]


def entries(repo):
    return json.loads((repo.root / RECORD).read_text())["entries"]


def test_it_lists_by_cause_and_one_command_clears_the_checkout(repo):
    listed = repo.run("review")
    assert listed.returncode == 1 and PASSWORD not in listed.stdout
    assert "binary, 1 file" in listed.stdout and "tests/test_login.py:1" in listed.stdout
    assert not (repo.root / RECORD).exists() and lane(repo) == "local"
    assert accept(repo, "**").returncode == 0
    repo.commit({"CODEOWNERS": "* @acme/security\n"})
    assert (repo.run("review").returncode, lane(repo), repo.findings()) == (0, "remote", [])


def test_the_record_is_sorted_one_to_a_line_and_merges(repo):
    repo.commit({f"{folder}/t.py": f'password = "{random_text(22, folder)}"\n' for folder in "abcx"})
    accept(repo, "b", "docs")
    repo.commit()
    for branch in "ax":
        repo.git("switch", "-qc", branch, "main")
        accept(repo, branch)
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "a")
    lines = (repo.root / RECORD).read_text().splitlines()[4:-2]
    assert [json.loads(line.rstrip(","))["path"] for line in lines] == [
        "a/t.py",
        "b/t.py",
        "docs/logo.png",
        "x/t.py",
    ]
    before = (repo.root / RECORD).read_bytes()
    assert accept(repo, "a").returncode == 0 and (repo.root / RECORD).read_bytes() == before


def test_digests_are_salted(repo):
    accept(repo, "tests")
    first = entries(repo)[0]["digest"]
    (repo.root / RECORD).unlink()
    accept(repo, "tests")
    assert first != entries(repo)[0]["digest"]
    assert hashlib.sha256(PASSWORD.encode()).hexdigest() not in first


@pytest.mark.parametrize(
    "change",
    [
        {"tests/test_login.py": f'password = "{PASSWORD}"\npassword = "{random_text(22, 4)}"\n'},
        {"tests/test_login.py": f'password = "{PASSWORD}x"\n'},
        {"docs/logo.png": LOGO + b"\0"},
    ],
    ids=["another value", "a longer value", "other bytes"],
)
def test_an_entry_never_covers_a_path(repo, change):
    accept(repo, "**")
    repo.commit(change)
    assert lane(repo) == "local"


def test_what_is_harmless_is_so_anywhere(repo):
    accept(repo, "**")
    repo.git("mv", "docs/logo.png", "src/icon.png")
    repo.stage({"src/settings.yml": f"db_password: {PASSWORD}\n"})
    assert lane(repo) == lane(repo, "--prompt", f"3:password = '{PASSWORD}'") == "remote"
    assert repo.findings("--staged", "--only", "secrets") == []


def test_what_is_seldom_harmless_needs_its_rule_named(repo):
    repo.commit({"tests/ci.txt": token(), "tests/key.txt": KEY, "tests/tls.key": "made up\n"})
    strong = {
        ("tests/ci.txt", "github-token"),
        ("tests/key.txt", "private-key"),
        ("tests/tls.key", "secret-file"),
    }
    assert "--including github-token --including private-key" in accept(repo, "**").stdout
    assert held(repo) == strong and accept(repo, "**").returncode == 1
    accept(repo, "tests", "--including", "github-token", "--including", "private-key")
    assert held(repo) == {("tests/tls.key", "secret-file")}


def test_a_harmless_key_file_clears_its_quotes_and_its_warning(repo):
    repo.commit({"tests/tls.key": KEY, "tests/test_tls.py": f'KEY = """{KEY}"""\n'})
    accept(repo, "**", "--including", "secret-file")
    numbered = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(KEY.splitlines(), 1))
    assert lane(repo) == lane(repo, "--prompt", numbered) == "remote"
    assert repo.findings("--only", "secrets") == []
    repo.write({"tests/tls.key": f"{KEY}\n"})
    assert held(repo) == {("tests/tls.key", "secret-file")}


def test_a_file_under_secret_globs_cannot_be_accepted(repo):
    repo.commit({"fixtures/customers/logo.png": LOGO})
    accept(repo, "**", "--including", "secret-file")
    assert (held(repo), lane(repo)) == ({("fixtures/customers/logo.png", "secret_globs")}, "local")


def test_a_value_that_a_secret_file_has_too_is_not_swept_up(repo):
    repo.write({".gitignore": ".env\n", ".env": f"DB_PASSWORD={PASSWORD}\n"})
    accept(repo, "**")
    assert held(repo, "tests") == {("tests/test_login.py", "protected-content")}
    assert lane(repo, "--prompt", f"it printed {PASSWORD}") == "local"
    accept(repo, "tests", "--including", "protected-content")
    assert lane(repo, "tests") == lane(repo, "--prompt", f"it printed {PASSWORD}") == "remote"


def test_a_value_in_an_ignored_file_is_not_swept_up(repo):
    repo.commit({".gitignore": "local.yml\n"})
    repo.write({"local.yml": f"password: {random_text(22, 5)}\n"})
    accept(repo, "**")
    assert (held(repo), lane(repo)) == ({("local.yml", "named-secret")}, "local")
    accept(repo, "local.yml", "--including", "named-secret")
    assert lane(repo) == "remote"
    (repo.root / "local.yml").unlink()
    assert "allow-unused" not in repo.run("check").stdout


def test_a_token_inside_a_binary_file_is_not_swept_up_with_it(repo):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("ci.txt", token())
    repo.commit({"a.bin": LOGO + f"\n{token(1)}\n".encode(), "b.zip": archive.getvalue()})
    accept(repo, "**")
    assert held(repo) == {("a.bin", "github-token"), ("b.zip", "github-token")}
    accept(repo, "**", "--including", "github-token")
    assert lane(repo) == "remote"


def test_a_value_in_a_files_name(repo):
    address = "mira.holt@" + "gmail.com"
    repo.commit({f"tests/{address}.txt": "hello\n"})
    accept(repo, "**")
    assert lane(repo) == "remote" and address not in (repo.root / RECORD).read_text()


def test_a_file_with_more_values_than_routing_counts(repo):
    repo.commit({"tests/users.py": "".join(f'password = "{random_text(22, n)}"\n' for n in range(1200))})
    accept(repo, "**")
    assert lane(repo) == "remote"


def test_a_known_secret_passes_check_and_stays_local(repo):
    accept(repo, "**", "--known")
    assert [entry["kind"] for entry in entries(repo)] == ["known-value"]
    assert repo.findings("--only", "secrets") == [] and lane(repo, "tests") == "local"
    accept(repo, "tests")
    assert [entry["kind"] for entry in entries(repo)] == ["harmless-value"]


def test_the_digest_of_a_short_known_secret_is_slow_and_stays_local_itself(repo):
    repo.commit({"db.py": f'password = "{random_text(10)}"\n'})
    accept(repo, "db.py", "--known")
    accept(repo, "tests", "docs", RECORD, "--including", "password-hash")
    repo.commit()
    assert entries(repo)[0]["digest"].startswith("$scrypt$")
    assert lane(repo, RECORD) == "local" and repo.findings("--only", "secrets") == []


def test_a_secret_file_that_cannot_be_indexed_is_named_once_and_stays_secret(repo):
    name = "fixtures/customers/contract.pdf"
    accept(repo, "**")
    repo.commit({name: b"%PDF-1.7\n" + bytes(range(256))})
    assert held(repo) == {(name, "protected-unsupported"), (name, "secret_globs")}
    accept(repo, "**")
    assert lane(repo, "src") == "local"
    accept(repo, name, "--including", "protected-unsupported")
    assert (lane(repo, "src"), lane(repo, name)) == ("remote", "local")


def test_a_token_that_a_secret_file_has_too_needs_both_rules_named(repo):
    repo.commit({".gitignore": ".env\n", "ci.txt": token()})
    repo.write({".env": f"CI={token()}\n"})
    for rule in ("github-token", "protected-content"):
        assert accept(repo, "ci.txt", "--including", rule).returncode == 1


def test_an_empty_file_that_is_secret_by_name(repo):
    repo.commit({"lib/.env.test": ""})
    accept(repo, "/lib", "--including", "secret-file")
    assert held(repo, "lib") == set()


def test_the_policys_own_limits_are_named(repo, lanes):
    accept(repo, "**")
    repo.policy(remote=lanes.keys["remote"] | {"max_bytes": 1000})
    done = repo.run("review")
    assert (done.returncode, "remote.max_bytes" in done.stdout) == (1, True)
    repo.policy(remote=lanes.keys["remote"] | {"paths": ["**", "!src/**"]})
    assert held(repo) == {("src/app.py", "outside-remote-paths")}


def test_a_running_gate_loses_entries_and_gains_none(repo):
    job = Job("nightly", f"{PUBLIC} password = '{PASSWORD}'", no_local=True)
    earlier = Gate.load(repo.root)
    accept(repo, "**")
    later = Gate.load(repo.root)
    assert (earlier.route(job).lane, later.route(job).lane) == ("local", "remote")
    (repo.root / RECORD).unlink()
    assert later.route(job).lane == "local"


def test_paths_are_taken_from_the_working_folder_and_globs_from_the_root(repo):
    accept(repo, ".", cwd="docs")
    assert held(repo) == {("tests/test_login.py", "named-secret")}
    accept(repo, "**", "!tests/**", cwd="docs")
    assert held(repo) != set()
    accept(repo, "tests/*.py", cwd="docs")
    assert held(repo) == set()


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--accept", "**"], "--reason"),
        (["--accept", "**", "--reason", " "], "--reason"),
        (["--accept", "--reason", "Fine."], "at least one glob"),
        (["--reason", "Fine."], "need --accept"),
        (["--accept", "tset/**", "--reason", "Fine."], "no file matches"),
        (["--accept", "*.{png,py}", "--reason", "Fine."], "the glob"),
        (["--accept", "..", "--reason", "Fine."], "the glob"),
        (["--accept", "**", "--reason", "Fine.", "--including", "gihub-token"], 'mean "github-token"'),
        (["--accept", "**", "--reason", f"{PASSWORD} is made up."], "has the value itself"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named_and_nothing_is_written(repo, args, said):
    done = repo.run("review", *args)
    assert (done.returncode, said in done.stderr, (repo.root / RECORD).exists()) == (2, True, False)
