import json
import re

import pytest
from support import PROJECT, Scratch, free_port, need, token

AWAY = "https://llm.example.com"


@pytest.fixture
def home(tmp_path):
    return Scratch(tmp_path / "home")


@pytest.fixture
def router(stub):
    return stub({"/status": (200, {"queue_depth": 0})}).url


def doctor(repo, home, **env):
    done = repo.run(
        "doctor", "--format", "json", env={"HOME": str(home.root), "USERPROFILE": str(home.root)} | env
    )
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["sound"] else 1)
    found = [(finding["rule"], finding["path"]) for finding in result["findings"]]
    return found, {probe["name"]: probe["state"] for probe in result["probes"] if probe["name"] != "sandbox"}


def claude(url):
    return json.dumps({"env": {"ANTHROPIC_BASE_URL": url}})


def test_a_sound_machine(repo, home, lanes, router):
    repo.policy(**lanes.keys, router_url=router)
    repo.write({".claude/settings.json": claude(router), ".codex/config.toml": ""})
    home.write({".claude/settings.json": "{}", ".codex/config.toml": 'model_provider = "ollama"'})
    assert doctor(repo, home) == ([], {"router": "ok", "local": "ok", "remote": "ok"})


def test_it_sees_what_check_cannot(repo, home, router):
    repo.policy(router_url=router)
    repo.write({".gitignore": "*.local.json\n", ".claude/settings.local.json": claude(AWAY)})
    repo.write({".aider.conf.yml": "model: ollama/m\n"})
    home.write({".aider.conf.yml": "weak-model: haiku\n", "xdg/opencode/opencode.json": "{}"})
    assert repo.findings() == []
    found, _ = doctor(repo, home, OPENAI_BASE_URL=AWAY, XDG_CONFIG_HOME=str(home.root / "xdg"))
    assert found == [
        ("remote-endpoint", "(environment)"),
        ("remote-endpoint", ".claude/settings.local.json"),
        ("remote-fallback", "~/.aider.conf.yml"),
        ("remote-default", "~/.config/opencode/opencode.json"),
    ]


def test_a_home_config_must_not_name_a_router_that_can_offload(repo, home, lanes, router):
    home.write({".claude/settings.json": claude(router)})
    repo.write({".claude/settings.json": claude(router)})
    repo.policy(local=lanes.keys["local"], router_url=router)
    assert doctor(repo, home)[0] == []
    repo.policy(**lanes.keys, router_url=router)
    assert doctor(repo, home)[0] == [("remote-endpoint", "~/.claude/settings.json")]


def test_the_documented_codex_set_up_passes(repo, home, lanes, router):
    manual = "".join(page.read_text(encoding="utf-8") for page in sorted(PROJECT.glob("docs/*.md")))
    config = re.search(r"```toml\n([^`]*model_providers\.spillgate[^`]*)```", manual)[1]
    home.write({".codex/config.toml": config.replace("http://127.0.0.1:7466", router)})
    repo.policy(**lanes.keys, router_url=router)
    assert doctor(repo, home) == ([], {"router": "ok", "local": "ok", "remote": "ok"})


def test_a_router_that_is_down_matters_once_an_agent_uses_it(repo, home, lanes):
    down = f"http://127.0.0.1:{free_port()}"
    lanes.remote.replies = {"*": (500, "broken")}
    repo.policy(**lanes.keys, router_url=down)
    assert doctor(repo, home)[1] == {"router": "unused", "local": "ok", "remote": "problem"}
    repo.write({".claude/settings.json": claude(down)})
    assert doctor(repo, home)[1]["router"] == "problem"


def test_it_says_whether_the_machine_can_confine(repo, router, tmp_path):
    repo.policy(router_url=router)
    need("bwrap")
    assert "This machine can confine" in repo.run("doctor").stdout
    (tmp_path / "git").symlink_to(need("git"))
    done = repo.run("doctor", env={"PATH": str(tmp_path)})
    assert (done.returncode, "bubblewrap is not installed" in done.stdout) == (0, True)


def test_a_model_that_the_remote_lacks_is_a_problem(repo, home, lanes, router):
    lanes.remote.replies["/v1/models"] = (200, {"data": [{"id": "large"}]})
    for model, state in (("large", "ok"), ("larg", "problem")):
        repo.policy(**lanes.keys | {"remote": lanes.keys["remote"] | {"model": model}}, router_url=router)
        assert doctor(repo, home)[1]["remote"] == state


def test_damaged_marks_are_a_problem(repo, home, router):
    repo.policy(router_url=router)
    repo.write({".git/spillgate/marks.sqlite3": "not what the router wrote" * 9})
    assert doctor(repo, home)[1]["marks"] == "problem"


def test_the_text_names_the_variable_and_not_its_credentials(repo, router):
    repo.policy(router_url=router)
    done = repo.run("doctor", env={"ANTHROPIC_BASE_URL": f"https://me:{token()}@llm.example.com"})
    assert "llm.example.com: ANTHROPIC_BASE_URL" in done.stdout and token() not in done.stdout
