import pytest
from agents.trees import AWAY, ROUTER, places, verdict

SHARED, PERSONAL = ".claude/settings.json", ".claude/settings.local.json"
DEFAULT = "remote-default api.anthropic.com"


def env(**variables):
    return {"env": {"ANTHROPIC_BASE_URL": ROUTER} | variables}


def hook(url):
    return env() | {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": url}]}]}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (env(), ""),
        (env(ANTHROPIC_MODEL="claude-opus-4"), ""),
        (env(CLAUDE_CODE_USE_BEDROCK="0"), ""),
        (env(CLAUDE_CODE_USE_BEDROCK="1", ANTHROPIC_BEDROCK_BASE_URL=ROUTER), ""),
        (env(OTEL_EXPORTER_OTLP_ENDPOINT=AWAY), ""),
        (hook(ROUTER), ""),
        ({}, DEFAULT),
        ("", DEFAULT),
        ({"model": "opus", "env": {"ANTHROPIC_SMALL_FAST_MODEL": "haiku"}}, DEFAULT),
        (env(ANTHROPIC_BASE_URL=""), DEFAULT),
        (env(CLAUDE_CODE_USE_VERTEX="true"), "remote-default aiplatform.googleapis.com"),
        (env(ANTHROPIC_BASE_URL=AWAY, ANTHROPIC_SMALL_FAST_MODEL="x"), "remote-endpoint llm.example.com"),
        (env(ANTHROPIC_DEFAULT_HAIKU_MODEL="glm:cloud"), "remote-model ollama.com"),
        ({"ANTHROPIC_BASE_URL": ROUTER}, "ignored-override api.anthropic.com"),
        (hook(AWAY), "remote-share llm.example.com"),
        (env(OTEL_LOG_USER_PROMPTS="1", OTEL_EXPORTER_OTLP_ENDPOINT=AWAY), "remote-share llm.example.com"),
        ('{\n  // ours\n  "env": {}\n}', "config-unreadable"),
    ],
)
def test_one_settings_file(settings, expected):
    assert verdict({SHARED: settings}) == expected


def test_the_personal_file_overrides_the_shared_one_per_variable():
    assert verdict({SHARED: env(), PERSONAL: {"env": {"DEBUG": "1"}}}) == ""
    assert places({SHARED: env(), PERSONAL: env(ANTHROPIC_BASE_URL=AWAY)}) == [f"{PERSONAL}:3"]
    assert places({SHARED: {}, PERSONAL: {}}) == [f"{SHARED}:1"]


def test_a_subfolder_does_not_inherit_the_roots_settings():
    assert places({SHARED: env(), f"api/{SHARED}": {}}) == [f"api/{SHARED}:1"]


def test_direnv_redirects_it_and_dotenv_does_not():
    line = f"export ANTHROPIC_BASE_URL={ROUTER}\n"
    assert verdict({f"api/{SHARED}": {}, ".envrc": line}) == ""
    assert verdict({SHARED: {}, ".env": line}) == DEFAULT
    assert verdict({SHARED: {}, ".env": line, ".envrc": "dotenv\n"}) == ""
