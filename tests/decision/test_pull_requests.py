"""A change cannot loosen its own gate."""

import json

import pytest
from support import POLICY, PUBLIC, Scratch, token

from spillgate import Gate, Job

ROW = "Larkspur Freight, in arrears since the spring thaw\n"
ROUTE = ("route", "--surface", "nightly")


@pytest.fixture
def pull_request(repo, lanes, tmp_path):
    """Commits what is in the working tree to a branch, and returns GitHub's variables for it."""
    repo.write({"fixtures/customers/a.txt": ROW, "docs/a.md": "# A\n"})
    base = repo.commit()
    repo.git("switch", "-qc", "change")

    def open_it():
        event = {"pull_request": {"base": {"sha": base, "ref": "main"}, "head": {"sha": repo.commit()}}}
        (tmp_path / "event.json").write_text(json.dumps(event))
        path = str(tmp_path / "event.json")
        return {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_BASE_REF": "main", "GITHUB_EVENT_PATH": path}

    return open_it


def shallow_clone(repo, branch):
    clone = Scratch(repo.root.parent / "clone")
    clone.git("remote", "add", "origin", repo.root.as_uri())
    clone.git("fetch", "-q", "--depth=1", "origin", branch)
    clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
    return clone


def test_the_command_and_the_api_go_by_the_base(repo, lanes, pull_request, monkeypatch):
    repo.policy(**lanes.keys, secret_globs=[], known_fakes=[token()])
    github = pull_request()
    assert repo.json(*ROUTE, "fixtures", "--prompt", token())["lane"] == "remote"
    for env in (github, {"GITHUB_BASE_REF": "main"}, {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}):
        assert repo.json(*ROUTE, "fixtures", env=env)["reason"] == "secret_stays_local"
        assert repo.json(*ROUTE, "--prompt", token(), env=env)["reason"] == "secret_stays_local"
        assert repo.json(*ROUTE, "docs", env=env)["lane"] == "remote"
    for name, value in github.items():
        monkeypatch.setenv(name, value)
    assert Gate.load(repo.root).route(Job("nightly", paths=["fixtures"])).lane == "local"


def test_what_the_change_calls_secret_is_secret_too(repo, lanes, pull_request):
    repo.policy(**lanes.keys, secret_globs=["docs/**"], secret_patterns={"heap": "smallest item"})
    env = pull_request()
    assert repo.json(*ROUTE, "docs", env=env)["secret_class"] == "secret"
    assert repo.json(*ROUTE, "--prompt", PUBLIC, env=env)["secret_class"] == "secret"


def test_moving_a_secret_file_does_not_free_its_text(repo, pull_request):
    repo.git("mv", "fixtures/customers/a.txt", "docs/a.txt")
    env = pull_request()
    assert repo.json(*ROUTE, "docs")["lane"] == "remote"
    assert repo.json(*ROUTE, "docs", env=env)["findings"][0]["rule"] == "protected-content"


def test_a_pragma_that_the_change_adds_does_not_count(repo, pull_request):
    repo.write({"app.py": f"key = '{token()}'  # pragma: allowlist secret\n"})
    env = pull_request()
    assert repo.json(*ROUTE, "app.py")["lane"] == "remote"
    assert repo.json(*ROUTE, "app.py", env=env)["lane"] == "local"


def test_a_shallow_clone_fetches_the_base_or_fails(repo, lanes, pull_request):
    repo.policy(**lanes.keys, secret_globs=[])
    env = pull_request()
    clone = shallow_clone(repo, "change")
    clone.git("remote", "set-url", "origin", (repo.root.parent / "gone").as_uri())
    done = clone.run(*ROUTE, "fixtures", env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert "fetch-depth" in done.stderr
    clone.git("remote", "set-url", "origin", repo.root.as_uri())
    assert clone.json(*ROUTE, "fixtures", env=env)["reason"] == "secret_stays_local"


def test_a_trial_merge_goes_by_its_first_parent(repo, lanes, pull_request):
    env = pull_request()
    repo.git("switch", "-q", "main")
    repo.policy(**lanes.keys, secret_globs=[*POLICY["secret_globs"], "docs/**"])
    tightened = repo.commit()
    repo.git("switch", "-qc", "merge")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "change")
    clone = shallow_clone(repo, "merge")
    clone.policy(**lanes.keys)
    assert (
        clone.json(*ROUTE, "docs", env=env | {"GITHUB_SHA": clone.git("rev-parse", "HEAD")})["lane"]
        == "local"
    )
    assert clone.git("cat-file", "-t", tightened) == "commit"


def test_a_policy_that_only_the_change_has_is_never_used(repo, lanes, pull_request):
    (repo.root / "turn_deadline.json").rename(repo.root / "other.json")
    env = pull_request()
    done = repo.run(*ROUTE, "docs", "--policy", "other.json", env=env)
    assert (done.returncode, lanes.remote.requests) == (2, [])
    assert repo.json(*ROUTE, "fixtures", env=env)["reason"] == "secret_stays_local"


def test_a_pull_request_event_without_a_base_fails(repo, lanes):
    repo.commit()
    assert repo.run(*ROUTE, "--prompt", PUBLIC, env={"GITHUB_EVENT_NAME": "pull_request"}).returncode == 2


@pytest.fixture
def stale_clone(repo, lanes):
    """It is on the branch `old`, and was made before main called docs/ secret."""
    repo.commit({"docs/a.md": "# A\n", "src/a.py": "print(1)\n"})
    repo.git("branch", "old")
    repo.git("clone", "-q", "--branch", "old", repo.root.as_uri(), "../runner")
    repo.policy(**lanes.keys, secret_globs=["docs/**"])
    repo.commit()
    return Scratch(repo.root.parent / "runner")


def github(tmp_path, name, event, **variables):
    (tmp_path / "event.json").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
    return {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(tmp_path / "event.json")} | variables


def test_what_the_default_branch_calls_secret_is_secret_in_every_job(repo, stale_clone, tmp_path):
    main, old = repo.git("rev-parse", "main", "old").split()
    into_old = {"pull_request": {"base": {"sha": old, "ref": "old"}}}
    assert stale_clone.json(*ROUTE, "docs")["lane"] == "remote"
    for env in (
        {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"},
        {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "old", "CI_DEFAULT_BRANCH": "main"},
        {"CI_COMMIT_BRANCH": "old", "CI_COMMIT_SHA": old, "CI_DEFAULT_BRANCH": "main"},
        github(tmp_path, "pull_request_target", into_old, GITHUB_SHA=main),
        github(tmp_path, "pull_request", into_old),
        github(tmp_path, "push", into_old, GITHUB_SHA=old, GITHUB_REF="refs/heads/old"),
    ):
        lanes = [stale_clone.json(*ROUTE, path, env=env)["lane"] for path in ("docs", "src")]
        assert lanes == ["local", "remote"], env


def test_pull_request_target_does_not_take_an_old_branchs_remote(repo, stale_clone, tmp_path):
    repo.policy()
    main, old = repo.commit(), repo.git("rev-parse", "old")
    env = github(tmp_path, "pull_request_target", {"pull_request": {"base": {"sha": old}}}, GITHUB_SHA=main)
    assert stale_clone.json(*ROUTE, "src", env=env)["reason"] == "no_remote"


def test_a_gitlab_runner_that_cannot_fetch_does_not_trust_its_old_branches(repo, stale_clone):
    stale_clone.git("remote", "set-url", "origin", (repo.root.parent / "gone").as_uri())
    done = stale_clone.run(*ROUTE, "docs", env={"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"})
    assert (done.returncode, "git fetch" in done.stderr) == (2, True)


def test_the_remedy_for_a_merge_group_of_several_commits_works(repo, lanes, tmp_path):
    base = repo.commit({"docs/a.md": "# A\n"})
    repo.git("switch", "-qc", "queue")
    for _ in range(3):
        repo.commit()
    env = github(tmp_path, "merge_group", {"merge_group": {"base_sha": base, "base_ref": "refs/heads/main"}})
    clone, gone = shallow_clone(repo, "queue"), (repo.root.parent / "gone").as_uri()
    clone.git("remote", "set-url", "origin", gone)
    assert "fetch-depth: 0" in clone.run(*ROUTE, "docs", env=env).stderr
    clone.git("fetch", "-q", "--unshallow", repo.root.as_uri(), "+refs/heads/*:refs/remotes/origin/*")
    assert clone.json(*ROUTE, "docs", env=env)["lane"] == "remote"


def test_a_job_on_the_default_branch_needs_no_fetch(repo, lanes, tmp_path):
    head = repo.commit({"docs/a.md": "# A\n"})
    clone = shallow_clone(repo, "main")
    clone.git("remote", "set-url", "origin", (repo.root.parent / "gone").as_uri())
    env = github(tmp_path, "schedule", {}, GITHUB_SHA=head, GITHUB_REF="refs/heads/main")
    assert clone.json(*ROUTE, "docs", env=env)["lane"] == "remote"
