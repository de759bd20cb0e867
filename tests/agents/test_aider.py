import pytest
from agents.trees import AWAY, V1, places, verdict

CONF = ".aider.conf.yml"
LOCAL = f"model: openai/coder\nopenai-api-base: {V1}\n"


@pytest.mark.parametrize(
    ("conf", "expected"),
    [
        (LOCAL, ""),
        (LOCAL + "sonnet: true\n", ""),
        ("model: ollama_chat/deepseek-r1\n", ""),
        ("model: fast\nalias: ['fast:ollama/qwen:7b']\n", ""),
        (f"model: sonnet\nset-env: [ANTHROPIC_API_BASE={V1}]\n", ""),
        (f"openai-api-base: {V1}\n", "remote-default openrouter.ai"),
        ("4o: true\n", "remote-default api.openai.com"),
        ("model: lm_studio/coder\n", "remote-default api.openai.com"),
        ("model: openai/a\nweak-model: openai/b\n", "remote-default api.openai.com"),
        ("model: newcloud/coder\n", "remote-default"),
        (f"model: gemini/flash\nopenai-api-base: {V1}\n", "remote-default generativelanguage.googleapis.com"),
        (LOCAL + "editor-model: r1\n", "remote-fallback api.deepseek.com"),
        (
            f"model: openai/a\nweak-model: openai/b\nopenai-api-base: {AWAY}\n",
            "remote-endpoint llm.example.com",
        ),
        (f"model: openai/coder\napi-base: {V1}\n", "ignored-override api.openai.com"),
        ("model: ollama/kimi:1t-cloud\n", "remote-model ollama.com"),
        ("model: [\n", "config-unreadable"),
    ],
)
def test_one_file(conf, expected):
    assert verdict({CONF: conf}) == expected


def test_dotenv_beats_the_config():
    assert places({CONF: LOCAL, ".env": "A=1\nAIDER_MODEL=sonnet\n"}) == [".env:2"]
    assert places({CONF: LOCAL, ".env": f"OPENAI_BASE_URL={AWAY}\n"}) == [".env:1"]


def test_a_template_redirects_nothing():
    assert places({CONF: "model: openai/coder\n", ".env.example": f"OPENAI_API_BASE={V1}\n"}) == [f"{CONF}:1"]


def test_a_subfolder_builds_on_the_root():
    assert verdict({CONF: LOCAL, f"web/{CONF}": "model: openai/other\n"}) == ""
    assert places({CONF: LOCAL, f"web/{CONF}": "weak-model: haiku\n"}) == [f"web/{CONF}:1"]


def test_the_named_env_file_and_the_model_settings_count():
    conf = "model: openai/coder\nenv-file: ops/llm.env\n"
    assert verdict({CONF: conf, "ops/llm.env": f"OPENAI_API_BASE={V1}\n"}) == ""
    settings = (
        "- name: openai/coder\n  weak_model_name: claude-haiku\n- name: unused\n  weak_model_name: r1\n"
    )
    assert places({CONF: LOCAL, ".aider.model.settings.yml": settings}) == [".aider.model.settings.yml:2"]
    settings = f"- name: aider/extra_params\n  extra_params:\n    api_base: {AWAY}\n"
    assert places({CONF: LOCAL, ".aider.model.settings.yml": settings}) == [".aider.model.settings.yml:3"]
