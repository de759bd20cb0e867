import errno
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PUBLIC, token

import spillgate
from spillgate import Decision, Gate, Job, SpillgateError

CODE = {"src/app.py": "def add(left, right):\n    return left + right\n", "src/__init__.py": ""}
PRIVATE = "margin = regional_floor(order.zone) * seasonal_uplift(order.week, order.units)\n"
NIGHTLY = ("route", "--surface", "nightly")


def held_by(repo, *args, **options):
    decision = repo.json(*NIGHTLY, *args, **options)
    assert (decision["lane"], decision["sanitized"], decision["may_offload"]) == ("local", False, False)
    return {finding["rule"] for finding in decision["findings"]}


def test_only_lane_remote_exits_0_and_each_decision_is_in_the_ledger(repo, lanes):
    repo.write(CODE)
    assert repo.run(*NIGHTLY, "src").returncode == 0
    assert repo.run(*NIGHTLY, "src", "--secrets").returncode == 1
    decision = repo.json(*NIGHTLY, "app.py", "--seconds", 90, cwd="src")
    assert [record["lane"] for record in repo.ledger()] == ["remote", "local", "remote"]
    assert repo.ledger()[-1] == decision
    expected = {"queue_depth": 5, "estimated_wait_ms": 20000, "estimated_seconds": 90, "fits_deadline": True}
    assert decision.items() >= expected.items()
    assert ".spillgate" not in repo.git("status", "--porcelain")


def test_a_vetoed_job_never_touches_the_remote_and_its_secret_is_not_kept(repo, lanes):
    done = repo.run(*NIGHTLY, "--prompt-file", "-", stdin=f"Why does {token()} fail?")
    assert "secret_stays_local" in done.stdout
    assert lanes.remote.requests == []
    assert token()[4:] not in done.stdout + done.stderr + str(repo.ledger())
    assert repo.ledger()[0]["path_delay_ms"] is None


def test_held_files_come_with_advice_and_a_held_prompt_does_not(repo, lanes):
    repo.write(CODE | {f"assets/{number}.png": b"\x89PNG\0\1" for number in range(30)})
    shown = repo.run(*NIGHTLY, ".").stdout
    assert "and 10 more" in shown and "--withhold" in shown and "spillgate review" in shown
    assert repo.run(*NIGHTLY, ".", "--exclude", "assets/**").returncode == 0
    assert "--withhold" not in repo.run(*NIGHTLY, "src", "--prompt", token()).stdout


def test_a_payload_with_nothing_in_it_is_unknown(repo, lanes):
    repo.write({"blank/a.txt": "", "blank/b.txt": "\ufeff" + " \n" * 9000})
    for args in ([], ["--prompt", " "], ["blank"], ["blank/a.txt"], [".", "--exclude", "*"]):
        assert held_by(repo, *args) == {"empty"}


def test_the_allowlist_judges_a_link_by_its_target(repo, lanes):
    repo.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"paths": ["docs/**"]}})
    repo.write({"docs/guide.md": "# Guide\n", "src/price.py": PRIVATE})
    assert repo.run(*NIGHTLY, "docs", "--prompt", PUBLIC).returncode == 0
    assert held_by(repo, "--prompt", f"Review this:\n  {PRIVATE}") == {"quotes-held-file"}
    (repo.root / "docs/price.py").symlink_to("../src/price.py")
    assert held_by(repo, "docs") == {"outside-remote-paths"}


def test_the_size_cap_is_on_prompt_and_files_together(repo, lanes):
    repo.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"max_bytes": 100}})
    repo.write({"a.txt": "word " * 20})
    assert repo.run(*NIGHTLY, "a.txt").returncode == 0
    assert held_by(repo, "a.txt", "--prompt", "x") == {"over-max-bytes"}
    assert held_by(repo, ".", "--bundle", "../out.tar.gz") == {"over-max-bytes"}


def test_a_secret_file_is_secret_as_a_prompt_file_and_a_token_as_a_file_name(repo, lanes):
    repo.write({".env": "A=1\n", f"logs/{token()}.txt": "hello\n"})
    assert "secret-file" in held_by(repo, "--prompt-file", ".env")
    assert held_by(repo, "logs") == {"file-name"}
    assert token()[4:] not in str(repo.ledger())


def test_a_path_through_a_link_and_back_is_the_file_that_it_opens(repo, lanes):
    repo.write({"a.txt": "hello\n", "private/a.txt": token(), "private/inner/b.txt": "b\n"})
    (repo.root / "link").symlink_to("private/inner")
    assert held_by(repo, "link/../a.txt") == {"github-token"}


def test_an_ignored_secret_file_in_build_output_counts(repo, lanes):
    repo.write({".gitignore": "dist/\nnode_modules/\n", "node_modules/a/.env": "A=1\n"})
    assert repo.run(*NIGHTLY, ".").returncode == 0
    repo.write({"dist/server/.env": "A=1\n"})
    assert held_by(repo, ".") == {"secret-file"}


def test_missing_and_outside_paths_are_unknown(repo, lanes):
    (repo.root.parent / "outside.txt").write_text("hello")
    assert held_by(repo, "missing.txt", "--prompt", PUBLIC)
    assert held_by(repo, "../outside.txt", "--prompt", PUBLIC)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["route", "--prompt", "a"], "--surface"),
        (["route", "--surface", "nighty"], 'Did you mean "nightly"?'),
        ([*NIGHTLY, "--seconds", "nan"], "seconds"),
        ([*NIGHTLY, "--seconds", "-1"], "seconds"),
        ([*NIGHTLY, "--prompt-file", "nope.txt"], "nope.txt: no such file"),
        ([*NIGHTLY, ".", "--prompt-file", ""], "cannot read the prompt file"),
        ([*NIGHTLY, ".", "--policy", ""], "not a regular file"),
        ([*NIGHTLY, ".", "--exclude", "./src"], "never matches"),
        ([*NIGHTLY, "--policy", "nope.json"], "spillgate init"),
        ([*NIGHTLY, "--bundle", "turn_deadline.json"], "is not a .tar.gz"),
    ],
)
def test_what_cannot_be_decided_exits_2(repo, lanes, args, words):
    done = repo.run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert lanes.remote.requests == []


@pytest.mark.parametrize("obstacle", ["file", "linked folder", "linked ledger", "folder as ledger"])
def test_nothing_offloads_without_a_ledger(repo, lanes, tmp_path, obstacle):
    state = repo.root / ".spillgate"
    if obstacle == "file":
        state.write_text("")
    elif obstacle == "linked folder":
        state.symlink_to(tmp_path)
    elif obstacle == "linked ledger":
        state.mkdir()
        (state / "ledger.jsonl").symlink_to(tmp_path / "victim")
    else:
        (state / "ledger.jsonl").mkdir(parents=True)
    done = repo.run(*NIGHTLY, "--prompt", PUBLIC)
    assert (done.returncode, done.stdout) == (2, "")
    assert os.listdir(tmp_path) == ["repo"]


def test_text_output_gives_the_probes_cause_and_suggests_splitting(repo, lanes):
    lanes.remote.replies["*"] = (500, {})
    text = repo.run("route", "--surface", "sidebar", "--prompt", PUBLIC).stdout
    assert "status 500" in text
    assert "splitting" in text


def test_it_works_outside_git(repo, lanes):
    (repo.root / ".git").rename(repo.root.parent / "moved")
    repo.write(CODE)
    assert repo.run(*NIGHTLY, ".", cwd="src").returncode == 0


def test_one_gate_serves_many_threads_with_few_probes(repo, lanes):
    gate = Gate.load(repo.root)
    jobs = [Job("nightly", token(n) if n % 2 else PUBLIC) for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        decisions = list(pool.map(gate.route, jobs))
    assert isinstance(decisions[0], Decision)
    assert [decision.lane for decision in decisions] == ["remote", "local"] * 100
    assert {record["id"] for record in repo.ledger()} == {decision.id for decision in decisions}
    assert len(lanes.local.requests) < 50


def test_a_gate_offloads_nothing_once_its_policy_changes(repo, lanes):
    gate, job = Gate.load(repo.root), Job("nightly", PUBLIC)
    repo.policy(**lanes.keys)
    assert gate.route(job).lane == "remote"
    repo.policy(**lanes.keys, wait_budget_ms=1)
    assert gate.route(job).findings[0].rule == "policy-changed"
    repo.policy(**lanes.keys)
    assert gate.route(job).lane == "local"


def test_a_secret_file_that_cannot_be_examined_holds_everything_back(repo, lanes, monkeypatch):
    repo.write({".env": "A=1\n"})

    def failing(call):
        def fail(path, *args, **options):
            if str(path).endswith(".env"):
                raise OSError(errno.EIO, "Input/output error")
            return call(path, *args, **options)

        return fail

    for name in ("stat", "open"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))
    assert Gate.load(repo.root).route(Job("nightly", PUBLIC)).secret_class == "unknown"


def test_the_python_api(repo, lanes):
    repo.write(CODE)
    assert Gate.load(repo.root / "src").route(Job("nightly", paths=["src/app.py"])).lane == "remote"
    assert spillgate.classify(token(), repo.root).secret_class == "secret"
    assert spillgate.classify(PUBLIC, repo.root).secret_class == "non_secret"
    assert all(getattr(spillgate, name) for name in spillgate.__all__)
    with pytest.raises(SpillgateError, match="must be a list"):
        Job("nightly", paths="src")
