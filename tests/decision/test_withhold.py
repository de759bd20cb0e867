"""`--withhold`: a folder stands for its cleared files, and the rest are named."""

import json
import shlex
import tarfile

import pytest
from support import PUBLIC, random_text, token

from spillgate import Gate, Job, SpillgateError
from spillgate.output.withheld import review_command
from spillgate.policy.globs import GlobSet

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
FILES = {
    "src/app.py": "print('hello')\n",
    "docs/logo.png": PNG,
    "docs/guide.md": "# Guide\n",
    "tests/keys.txt": token(),
    "fixtures/customers/a.csv": "id,note\n1,in arrears since the spring\n",
}
HELD = {
    "docs/logo.png": "binary",
    "tests/keys.txt": "github-token",
    "fixtures/customers/a.csv": "secret-file",
}
ROUTE = ("route", "--surface", "nightly")
WITHHOLD = (*ROUTE, "--withhold", "--bundle", "../job.tar.gz")


@pytest.fixture
def project(repo, lanes):
    repo.commit(FILES)
    return repo


def bundled(path):
    with tarfile.open(path) as bundle:
        return {name.removeprefix("files/") for name in bundle.getnames() if name.startswith("files/")}


def withheld(decision):
    return {entry["path"]: entry["rule"] for entry in decision["withheld"]}


def test_the_bundle_has_the_cleared_files_and_the_decision_names_the_rest(project, tmp_path):
    decision = project.json(*WITHHOLD, ".")
    assert (decision["lane"], decision["findings"], withheld(decision)) == ("remote", [], HELD)
    assert bundled(tmp_path / "job.tar.gz") == {"src/app.py", "docs/guide.md", "turn_deadline.json"}


def test_it_needs_a_bundle_or_a_copy(project):
    project.write({"jobs.yaml": "jobs:\n- {name: a, surface: nightly, paths: [src], withhold: true}\n"})
    for args in (
        (*ROUTE, "src", "--withhold"),
        ("route", "--jobs", "jobs.yaml"),
        ("run", "src", *ROUTE[1:], "--withhold", "--", "git", "version"),
    ):
        done = project.run(*args)
        assert (done.returncode, done.stdout) == (2, "") and "--bundle" in done.stderr


@pytest.mark.parametrize(
    "held",
    [
        (".", "tests/keys.txt"),
        (".", "docs/logo.png"),
        ("src", "tests"),
        ("src", "missing"),
        (".", "--prompt", token()),
        (".", "--prompt-file", "tests/keys.txt"),
        (".", "--secrets"),
        ("docs", "--exclude", "*.md", "--prompt", PUBLIC),
    ],
    ids=lambda held: " ".join(held)[:24],
)
def test_a_named_file_a_prompt_or_a_folder_with_nothing_left_holds_the_job(project, tmp_path, held):
    (tmp_path / "job.tar.gz").write_text("from an earlier run")
    decision = project.json(*WITHHOLD, *held)
    assert decision["lane"] == "local" and decision["findings"]
    assert not (tmp_path / "job.tar.gz").exists()


def test_blank_files_are_not_something_left(project):
    project.write({"tests/__init__.py": "\n"})
    assert project.json(*WITHHOLD, "tests", "--prompt", PUBLIC)["lane"] == "local"


def test_files_outside_the_allowlist_or_too_large_or_with_a_secret_name_are_withheld(
    project, lanes, tmp_path
):
    project.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"paths": ["docs/**"], "max_bytes": 500}})
    project.write({"docs/long.md": "word " * 200, f"docs/{token(1)}.md": "# Notes\n"})
    decision = project.json(*WITHHOLD, ".")
    assert bundled(tmp_path / "job.tar.gz") == {"docs/guide.md"}
    assert withheld(decision).items() >= {
        ("src/app.py", "outside-remote-paths"),
        ("docs/long.md", "over-max-bytes"),
    }
    assert "file-name" in withheld(decision).values() and token(1)[4:] not in json.dumps(decision)


def test_the_cap_is_on_what_is_left_in_the_bundle(project, lanes):
    project.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"max_bytes": 200}})
    assert project.json(*WITHHOLD, "docs")["lane"] == "remote"
    project.write({"docs/a.md": "word " * 30, "docs/b.md": "word " * 30})
    assert [finding["rule"] for finding in project.json(*WITHHOLD, "docs")["findings"]] == ["over-max-bytes"]


def test_a_link_to_a_held_file_is_withheld_too(project, tmp_path):
    (project.root / "src/keys").symlink_to("../tests/keys.txt")
    (project.root / "src/outside").symlink_to(tmp_path)
    assert set(withheld(project.json(*WITHHOLD, "src"))) == {"src/keys", "src/outside"}
    assert bundled(tmp_path / "job.tar.gz") == {"src/app.py"}


def test_an_ignored_file_is_never_bundled_and_holds_only_with_a_secret(project, tmp_path):
    project.write({".gitignore": "*.log\n", "src/a.log": "started\n", "src/b.log": PNG})
    assert project.json(*ROUTE, "src", "--bundle", "../job.tar.gz")["lane"] == "remote"
    project.write({"src/c.log": token(2)})
    assert project.json(*ROUTE, "src")["lane"] == "local"
    assert withheld(project.json(*WITHHOLD, "src")) == {"src/c.log": "github-token"}
    assert bundled(tmp_path / "job.tar.gz") == {"src/app.py"}


def test_each_job_of_a_manifest_says_whether_it_withholds(project, tmp_path):
    jobs = [
        {"name": str(flag), "surface": "nightly", "paths": ["docs"], "withhold": flag}
        for flag in (True, False)
    ]
    (tmp_path / "jobs.yaml").write_text(json.dumps({"jobs": jobs}))
    decided = project.json("route", "--jobs", tmp_path / "jobs.yaml", "--bundle", tmp_path / "out")["jobs"]
    assert [(job["lane"], len(job["withheld"])) for job in decided] == [("remote", 1), ("local", 0)]
    assert [bundled(path) for path in (tmp_path / "out").iterdir()] == [{"docs/guide.md"}]


def test_the_python_api(project, tmp_path):
    gate, job = Gate.load(project.root), Job("nightly", paths=["docs"], withhold=True)
    decision = gate.route(job, bundle=tmp_path / "job.tar.gz")
    assert (decision.lane, [entry.path for entry in decision.withheld]) == ("remote", ["docs/logo.png"])
    assert bundled(tmp_path / "job.tar.gz") == {"docs/guide.md"}
    with pytest.raises(SpillgateError, match="needs a bundle"):
        gate.route(job)


def test_the_text_counts_by_cause_and_its_commands_bring_the_files_back(project):
    icons = {f"assets/set {number}/icon.png": PNG + bytes([number]) for number in range(30)}
    project.write(icons | {"-odd [1]/it's.py": f'password = "{random_text(20)}"\n'})
    shown = project.run(*WITHHOLD, ".", "--exclude", "fixtures/**").stdout
    assert (
        "33 files withheld" in shown
        and "31 binary: assets/set 0/icon.png" in shown
        and "and 28 more" in shown
    )
    for line in shown.splitlines():
        if command := line.partition("If harmless: spillgate ")[2]:
            assert project.run(*shlex.split(command)).returncode == 0
    assert project.json(*ROUTE, ".", "--exclude", "fixtures/**")["lane"] == "remote"


@pytest.mark.parametrize("count", [1, 5, 6, 200])
def test_a_review_command_is_short_and_covers_every_file(count):
    paths = [f"a{n % 7}/b [{n}]/$(x) {n}.png" for n in range(count - 1)] + ["LOGO"]
    words = shlex.split(review_command("binary", paths))
    globs = words[3 : words.index("--reason")]
    assert len(globs) <= 5 and all(map(GlobSet(globs).matches, paths))


def test_no_review_is_offered_for_what_the_policy_holds():
    assert review_command("outside-remote-paths", ["src/app.py"]) is None


def test_with_nothing_under_remote_paths_the_advice_is_about_that_key(project, lanes):
    project.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"paths": []}})
    shown = project.run(*WITHHOLD, "src").stdout
    assert '["**"]' in shown and "nothing left" in shown
    assert "--withhold" not in shown and "spillgate review" not in shown
