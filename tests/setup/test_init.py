import json
import shlex

import pytest
import yaml
from click.testing import CliRunner
from support import PROJECT, Scratch, token

from spillgate.cli import init, spillgate
from spillgate.errors import SpillgateError

REMOTE = ("--remote", "https://llm.example.com/v1", "--remote-path", "**")
AGENTS = {
    ".claude/settings.json": "{}\n",
    ".aider.conf.yml": "auto-commits: false\n",
    "web/opencode.json": '{"model": "anthropic/claude"}\n',
}


@pytest.fixture
def run_init(monkeypatch):
    """Runs `init` in this process, so that it searches only ports that the test opened."""

    def run(repo, *args, servers=()):
        monkeypatch.chdir(repo.root)
        monkeypatch.setattr(init, "USUAL_PORTS", [server.server_port for server in servers])
        return CliRunner().invoke(spillgate, ["init", *args], catch_exceptions=False)

    return run


def written(repo):
    return json.loads((repo.root / "turn_deadline.json").read_text())


def listing(*names, owner="library"):
    return {
        "/v1/models": (200, {"object": "list", "data": [{"id": name, "owned_by": owner} for name in names]})
    }


def test_init_then_fix_leaves_three_agents_clean(repo, stub, run_init):
    repo.write(AGENTS | {".gitignore": "*.key\n", "certs/tls.key": "", ".env.example": ""})
    runtime = stub(listing("coder", "nomic-embed-text", "big:cloud"))
    done = run_init(repo, servers=[stub({"*": (200, "a web app")}), runtime])
    assert "Aider, Claude Code, OpenCode" in done.output and "settles 3 findings" in done.output
    policy = written(repo)
    assert policy["local"] == {"url": f"{runtime.url}/v1", "model": "coder"}
    assert "*.key" in policy["secret_globs"] and "remote" not in policy
    assert repo.run("check", "--fix", "--strict").returncode == 0
    assert all(policy["router_url"] in (repo.root / path).read_text() for path in AGENTS)


def test_it_does_not_choose_among_models_or_take_a_gateway_for_a_runtime(repo, stub, run_init, tmp_path):
    assert 'one of "a", "b"' in run_init(repo, servers=[stub(listing("a", "b"))]).output
    assert "model" not in written(repo)["local"]
    other = Scratch(tmp_path / "other")
    run_init(other, servers=[stub(listing("gpt-4o", owner="openai"))])
    assert "local" not in written(other)
    assert written(other)["router_url"] != written(repo)["router_url"]


def test_a_named_runtime_is_asked_for_its_model(repo, stub, run_init):
    run_init(repo, "--local", f"{stub(listing('coder')).url}/v1")
    assert written(repo)["local"]["model"] == "coder"


def test_its_advice_on_committed_credentials_works(repo, run_init):
    repo.commit({"old.py": f"key = '{token()}'\n", ".env": f"KEY={token(1)}\n"})
    advice = next(line for line in run_init(repo).output.splitlines() if "--known" in line)
    assert repo.run("check").returncode == 1
    assert repo.run(*shlex.split(advice)[1:]).returncode == repo.run("check").returncode == 0


def test_it_never_overwrites(repo, run_init):
    repo.write({"turn_deadline.json": "mine"})
    with pytest.raises(SpillgateError, match="already exists"):
        run_init(repo)
    assert (repo.root / "turn_deadline.json").read_text() == "mine"


def test_submodules_stay_local(repo, run_init):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.commit()},vendor/lib")
    run_init(repo)
    assert "vendor/lib/**" in written(repo)["secret_globs"]


def test_a_remote_is_declared_on_request_and_a_bad_one_writes_nothing(repo, run_init):
    with pytest.raises(SpillgateError, match="unencrypted"):
        run_init(repo, "--remote", "http://llm.example.com")
    assert not (repo.root / "turn_deadline.json").exists()
    run_init(repo, "--remote", "https://llm.example.com/v1", "--remote-path", "docs/**")
    assert written(repo)["remote"] == {"url": "https://llm.example.com/v1", "paths": ["docs/**"]}


@pytest.mark.parametrize("option", ["--remote-model", "--model"])
def test_the_remote_takes_a_model(repo, run_init, option):
    run_init(repo, *REMOTE, option, "large")
    assert written(repo)["remote"]["model"] == "large" and "local" not in written(repo)


def test_existing_credentials_are_allowed_by_value(repo, run_init):
    repo.commit({"old.py": f"key = '{token()}'\n"})
    assert token()[4:] not in run_init(repo, "--allow-existing").output
    repo.commit()
    assert "allow" not in written(repo) and repo.findings() == []
    assert repo.json("classify", "old.py")["secret_class"] == "secret"
    repo.stage({"old.py": f"key = '{token()}'\nkey = '{token(1)}'\n"})
    assert repo.findings() == repo.findings("--staged") == [("secret-committed", "old.py", 2)]


@pytest.mark.parametrize(
    ("args", "files", "verdict", "step"),
    [
        ((), {}, "would not offload, because the policy has no remote", '"remote": {'),
        (REMOTE[:2], {}, "would not offload, because remote.paths lists no files", "set remote.paths"),
        (REMOTE, {}, "would offload: nothing in it is held", "--sandbox -- claude"),
        (REMOTE, {"logo.png": b"\x89PNG\0\xff"}, "would offload under `run --sandbox`", "spillgate review"),
    ],
    ids=range(4),
)
def test_it_ends_with_whether_the_checkout_would_offload(repo, run_init, args, files, verdict, step):
    repo.commit({"README.md": "# Hello\n"} | files)
    ending = run_init(repo, *args).output.rpartition("This checkout ")[2]
    assert ending.startswith(verdict) and step in ending


def test_committed_test_keys_are_left_for_review_and_other_keys_get_a_glob(repo, run_init):
    repo.commit({"tests/certs/server.key": "made up\n", "deploy/prod.p12": "real\n"})
    run_init(repo)
    assert written(repo)["secret_globs"] == [".env", ".env.local", "*.p12"]


def test_the_nightly_workflow_is_the_tested_example(repo, run_init):
    offered = yaml.safe_load(json.loads(run_init(repo, *REMOTE, "--format", "json").output)["nightly"])
    example = yaml.safe_load((PROJECT / "examples/ci/.github/workflows/nightly.yml").read_text())
    ours, theirs = (
        [step | {"uses": None} for step in workflow["jobs"]["nightly"]["steps"]]
        for workflow in (offered, example)
    )
    assert ours == theirs


def test_allow_entries_are_offered_and_written_only_on_request(repo, run_init):
    repo.write({".codex/config.toml": ""})
    offered = json.loads(run_init(repo, "--format", "json").output)["allow"]
    assert [(entry["rule"], entry["host"]) for entry in offered] == [("remote-default", "api.openai.com")]
    assert repo.run("check").returncode == 1
    (repo.root / "turn_deadline.json").unlink()
    run_init(repo, "--allow-existing")
    assert written(repo)["allow"] == offered and repo.findings() == []
