import json

import pytest
from agents.trees import AWAY, ROUTER, V1, Files, as_bytes, findings, policy

from spillgate.checks.finding import Finding
from spillgate.checks.fix import plan_fixes

RUNTIME = {"url": "http://127.0.0.1:11434/v1"}
NAMED = RUNTIME | {"model": "coder"}


def fixed(files, local=RUNTIME):
    return plan_fixes(Files(files), policy(local=local), None, findings(files, local=local))


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            ".aider.conf.yml",
            "# ours\nmodel: gpt-4o # why\n# end\n",
            f"# ours\nmodel: gpt-4o # why\nopenai-api-base: {V1}\n# end\n",
        ),
        (".aider.conf.yml", "sonnet: true", f"sonnet: true\nset-env:\n  - ANTHROPIC_API_BASE={ROUTER}"),
        (
            ".claude/settings.json",
            '{\n\t"model": "opus"\n}\n',
            f'{{\n\t"model": "opus",\n\t"env": {{\n\t\t"ANTHROPIC_BASE_URL": "{ROUTER}"\n\t}}\n}}\n',
        ),
        (
            ".env",
            f"A=1\nexport OPENAI_BASE_URL='{AWAY}' # why\n",
            f"A=1\nexport OPENAI_BASE_URL='{V1}' # why\n",
        ),
        (".envrc", f'export ANTHROPIC_BASE_URL="{AWAY}"\n', f'export ANTHROPIC_BASE_URL="{ROUTER}"\n'),
        (
            ".pr_agent.toml",
            '[config]\nresponse_language = "fr"\n',
            f'[config]\nresponse_language = "fr"\n\n[openai]\napi_base = "{V1}"\n',
        ),
    ],
)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_only_the_setting_changes(path, before, after, newline, encoding):
    before, after = (
        text.replace("\n", newline if "\n" in before else "\n").encode(encoding) for text in (before, after)
    )
    assert fixed({path: before}) == {path: after}


NEED_A_MODEL = [
    (".aider.conf.yml", "auto-commits: false\n"),
    (".aider.conf.yml", "model: openrouter/a/b\nweak-model: flash\n"),
    (".aider.conf.yml", "deepseek: true\n"),
    (".continue/agents/a.yaml", "models:\n- name: a\n  provider: mistral\n  model: large\n"),
    ("opencode.json", {}),
    ("opencode.json", {"model": "xai/g", "small_model": "groq/h", "enabled_providers": ["xai", "groq"]}),
    (".qwen/settings.json", {"mcpServers": {}}),
    ("crush.json", {}),
    (".pr_agent.toml", '[config]\nmodel = "xai/g"\nfallback_models = ["groq/h"]\n'),
]
NEED_NONE = [
    (".env", "AIDER_MODEL=gpt-4o\nAIDER_WEAK_MODEL=haiku"),
    (".envrc", "export CLAUDE_CODE_USE_VERTEX=1\n"),
    (".claude/settings.json", ""),
    (".claude/settings.json", {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}),
    (".aider.conf.yml", "model: gpt-4o\nweak-model: haiku\nset-env:\n- A=1\n"),
    (".aider.conf.yml", f"model: ollama/m\nweak-model: gpt-4o\nset-env: OPENAI_API_BASE={AWAY}\n"),
    (".aider.conf.yml", "model: ollama/m\nset-env: [OLLAMA_API_BASE=http://llm.example.com]\n"),
    (
        ".continue/agents/a.yaml",
        f"x: &x\n  provider: ollama\n  apiBase: {AWAY}\nmodels:\n- <<: *x\n- <<: *x\n",
    ),
    (".continue/agents/a.yaml", "models:\n  - uses: anthropic/claude\n  - {provider: openai}\n"),
    ("opencode.jsonc", '{\n  "model": "anthropic/claude", // ours\n}\n'),
    (
        "opencode.json",
        {"model": "a/b", "provider": {"a": {"options": {"baseURL": AWAY}, "models": {"b": {}}}}},
    ),
    (".qwen/settings.json", {"security": {"auth": {"selectedType": "openai"}}}),
    ("crush.json", {"providers": {"a": {"base_url": AWAY, "models": [{"id": "b"}]}}}),
    (".pr_agent.toml", '[config]\nmodel = "ollama/m" # ours\n\n[ignore]\nglob = []\n'),
    ("config.toml", '[core]\n[llm]\nmodel = "gpt-4o"'),
]


@pytest.mark.parametrize(("path", "content"), NEED_A_MODEL + NEED_NONE)
def test_a_fix_settles_the_findings_and_is_idempotent(path, content):
    assert findings({path: content})
    after = fixed({path: content}, NAMED if (path, content) in NEED_A_MODEL else RUNTIME)
    assert list(after) == [path] and findings(after) == []
    assert fixed(after, NAMED) == {}


@pytest.mark.parametrize(("path", "content"), NEED_A_MODEL)
def test_it_never_invents_a_model(path, content):
    assert fixed({path: content}) == {}


@pytest.mark.parametrize(
    "files",
    [
        {".codex/config.toml": 'model = "gpt"\n'},
        {".gemini/settings.json": {}},
        {".mcp.json": {"mcpServers": {"a": {"url": AWAY}}}},
        {"compose.yaml": f"services: {{a: {{environment: [OPENAI_BASE_URL={AWAY}]}}}}"},
        {".gitlab-ci.yml": f"a: {{script: [claude -p hi], variables: {{ANTHROPIC_BASE_URL: '{AWAY}'}}}}"},
        {".crushrc": f"provider add a --base-url {AWAY}\n"},
        {"a.env": f"OPENAI_BASE_URL={AWAY}", "compose.yaml": "services: {a: {env_file: a.env}}"},
        {".aider.conf.yml": "model: [\n"},
        {".claude/settings.json": {"env": ["A=1"]}},
    ],
)
def test_what_cannot_be_redirected_is_left_alone(files):
    assert findings(files) and fixed(files, NAMED) == {}


def test_nothing_is_pointed_at_a_router_without_a_runtime():
    assert fixed({".claude/settings.json": {}}, local={}) == {}


def test_only_the_given_findings_are_fixed():
    files = {".claude/settings.json": {}, ".aider.conf.yml": "model: gpt-4o\n"}
    assert list(plan_fixes(Files(files), policy(local=RUNTIME), None, findings(files)[:1])) == [
        ".aider.conf.yml"
    ]


@pytest.mark.parametrize("globs", [[], [".env"]])
def test_each_missing_glob_is_added_once(globs):
    tree = Files({"policy.json": as_bytes({"secret_globs": globs})})
    gaps = [
        Finding(path, 1, 1, "glob-gap", "", "", identity=f"*{path[1:]}")
        for path in ("a.key", "b.key", "c.p12")
    ]
    edits = plan_fixes(tree, policy(), "policy.json", gaps)
    assert (
        edits["policy.json"].decode()
        == json.dumps({"secret_globs": [*globs, "*.key", "*.p12"]}, indent=2) + "\n"
    )
