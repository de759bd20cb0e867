"""What holds for every tool: hosts, messages, identities, encodings and odd input."""

import json
import random
import subprocess
import sys

import pytest
from agents.trees import AWAY, ROUTER, V1, as_bytes, findings, verdict
from support import random_text, token

from spillgate.agents.files import may_configure_agent
from spillgate.output.data import finding_json

SAMPLES = {
    ".claude/settings.json": {"model": "é", "env": {"ANTHROPIC_BASE_URL": AWAY}},
    ".aider.conf.yml": "# é\nmodel: gpt-4o\nset-env: [A=1]\nalias: ['a:b']\n",
    ".codex/config.toml": f'# é\nmodel = "gpt"\n[mcp_servers.a]\nurl = "{AWAY}"\n',
    ".continue/agents/a.yaml": {"models": [{"provider": "openai", "roles": ["chat"]}, {"uses": "a/b"}]},
    "opencode.json": {"model": "a/b", "provider": {"a": {"models": {"b": {}}}}, "mcp": {"a": {"url": AWAY}}},
    ".opencode/agent/a.md": "---\nmodel: openai/gpt\n---\n",
    ".qwen/settings.json": {"modelProviders": {"openai": [{"id": "a"}]}, "telemetry": {"enabled": True}},
    "crush.json": {"providers": {"a": {"models": [{"id": "b"}]}}, "models": {"large": {"provider": "a"}}},
    ".crushrc": f"# é\nprovider add a \\\n --base-url {AWAY}\nmodel large a/b\n",
    ".pr_agent.toml": '[config]\nmodel = "o3"\nfallback_models = ["xai/g"]\n',
    ".mcp.json": {"mcpServers": {"a": {"command": "npx", "args": ["mcp-remote", AWAY]}}},
    "proxy.yaml": "model_list:\n- model_name: é\n  litellm_params:\n    model: xai/g\n",
    ".env": f'A="é"\n\nOPENAI_BASE_URL={AWAY}\n',
    ".envrc": f'A="é"\nif true; then\n  export OPENAI_BASE_URL={AWAY}\nfi\n',
    "compose.yaml": f"services:\n  a:\n    env_file: [x]\n    environment:\n    - OPENAI_BASE_URL={AWAY}\n",
    ".github/workflows/a.yml": "jobs:\n  a:\n    steps:\n    - run: |\n        env A=é npx claude -p $B\n",
    ".gitlab-ci.yml": "a:\n  needs: [b]\n  script:\n  - spillgate run -- sh -c 'gemini -p é'\n",
}


def pointed_at(url, **policy):
    return verdict({".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": url}}}, **policy)


@pytest.mark.parametrize("url", ["http://[::1]:80", "HTTP://LocalHost", "http://127.0.0.1:1/a?b=example.com"])
def test_local_urls(url):
    assert pointed_at(url) == ""


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost.example.com",
        "http://127.0.0.1@example.com",
        "http://localhost:80@example.com",
        "http://example.com/localhost",
        "http://example.com\\@localhost",
        "http://192.168.1.5:11434",
    ],
)
def test_urls_that_only_look_local(url):
    assert pointed_at(url).startswith("remote-endpoint")


def test_the_policy_says_what_else_is_local_and_what_is_a_bypass():
    assert pointed_at("http://192.168.1.5:11434", local_hosts=["192.168.1.0/24"]) == ""
    tunnel = {"url": "http://127.0.0.1:9000/v1"}
    assert pointed_at("http://localhost:9000", remote=tunnel) == "remote-endpoint localhost"
    assert pointed_at(ROUTER, remote=tunnel) == ""


def test_no_finding_shows_a_credential():
    secret, short = token(), random_text(7).lower()
    files = {
        ".env": f"OPENAI_BASE_URL=https://me:{short}@example.com/{secret}?key={secret}\nAIDER_MODEL={secret}\n",
        ".envrc": f"export ANTHROPIC_BASE_URL=$(fetch --password {short})\n",
        ".mcp.json": {"mcpServers": {secret: {"url": secret}}},
        ".aider.conf.yml": f"model: *{secret}\n",
        ".codex/config.toml": f"{secret} = 1\n{secret} = 2\n[{secret}]",
    }
    found = findings(files)
    shown = json.dumps([finding_json(finding) for finding in found]).lower()
    assert {finding.path for finding in found} == set(files)
    assert short not in shown and secret[4:].lower() not in shown


def test_an_identity_survives_a_move_and_tells_causes_apart():
    def identities(*names):
        text = "models:\n" + "".join(f"- name: {name}\n  provider: openai\n" for name in names)
        return [finding.identity for finding in findings({".continue/agents/a.yaml": text})]

    assert identities("b", "a")[1] == identities("a")[0]
    assert len(set(identities("a", "a", "b"))) == 3


def test_staging_one_file_judges_the_others_that_it_affects(repo):
    repo.policy()
    repo.commit({".aider.conf.yml": "model: openai/coder\n", ".envrc": f"export OPENAI_API_BASE={V1}\n"})
    repo.stage({".envrc": "use flake\n"})
    assert repo.findings("--staged", "--only", "agents") == [("remote-default", ".aider.conf.yml", 1)]


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(path, encoding):
    clean = findings({path: SAMPLES[path]})
    saved = as_bytes(SAMPLES[path]).decode().replace("\n", "\r\n").encode(encoding)
    assert clean and findings({path: saved}) == clean
    assert may_configure_agent(f"sub/{path}")


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_files_never_raise_and_findings_stay_inside_them(path):
    rng = random.Random(path)
    text = as_bytes(SAMPLES[path]).decode()
    pieces = [
        "",
        "[]",
        "{}",
        "null",
        "1",
        '"',
        "\n",
        " ",
        "$",
        "${",
        "${{",
        ":",
        "- ",
        "=",
        "&& ",
        "\\",
        "\0",
    ]
    for _ in range(120):
        start = rng.randrange(len(text))
        damaged = text[:start] + rng.choice(pieces) + text[start + rng.randrange(12) :]
        for finding in findings({path: damaged}):
            assert 1 <= finding.line <= damaged.count("\n") + 2 and finding.help, damaged


@pytest.mark.parametrize(
    "path",
    [
        ".vscode/settings.json",
        ".zed/settings.json",
        ".devcontainer/devcontainer.json",
        ".github/workflows/ci.yml",
        ".gitlab-ci.yml",
        ".env",
        "chart/templates/a.yaml",
        "compose.yaml",
        "config.toml",
        "pyproject.toml",
    ],
)
def test_an_ordinary_file_gets_no_finding_even_if_it_does_not_parse(path):
    assert verdict({path: b"{{ caf\xe9: [", ".aider.conf.yml": "model: ollama/m"}) == ""


def test_source_files_cannot_configure_an_agent():
    assert not any(
        map(
            may_configure_agent, ["src/app.py", "README.md", ".spillgate-reviewed.json", "src/environment.ts"]
        )
    )


def test_asking_about_a_name_imports_no_parser():
    code = (
        "import sys; from spillgate.agents.files import may_configure_agent as may; may('a.yml');"
        "print([name for name in sys.modules if '.tools' in name or name in ('yaml', 'tree_sitter')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_config_that_was_deleted_but_is_still_tracked_is_gone(repo):
    repo.policy()
    repo.commit({".claude/settings.json": "{}"})
    (repo.root / ".claude/settings.json").unlink()
    assert repo.findings("--only", "agents") == []


def chain_of_scripts(length, calls):
    files = {f"{n}.sh": f"./{n + 1}.sh\n" * calls for n in range(length)}
    return files | {f"{length}.sh": "claude -p hi", ".gitlab-ci.yml": "a: {script: [./0.sh]}"}


@pytest.mark.parametrize(
    "files",
    [
        chain_of_scripts(30, calls=1),
        chain_of_scripts(4, calls=6),
        {".envrc": "export OPENAI_BASE_URL=\n" + "a\n" * 4000},
    ],
)
def test_past_a_limit_comes_a_refusal(files):
    assert "config-unreadable" in verdict(files)


def test_cycles_end():
    files = {
        "a.sh": "source a.sh\n./a.sh\nclaude -p hi",
        ".gitlab-ci.yml": "include: .gitlab-ci.yml\n"
        "a: {extends: a, needs: [a], script: [./a.sh, [a, script]]}",
    }
    assert verdict(files) == "ungated-agent api.anthropic.com"
