"""Where each vendor is called, and with which header."""

import pytest

from spillgate.lanes.remote_apis import RemoteApis
from spillgate.policy.model import Remote
from spillgate.providers import KEY_VARIABLES, hosted_tools_of_model, provider_at, provider_named

BEARER = "authorization"
AZURE, BEDROCK = "https://team.services.ai.azure.com", "https://bedrock-runtime.eu-west-1.amazonaws.com"
GEMINI = "https://generativelanguage.googleapis.com"


@pytest.mark.parametrize(
    ("url", "api", "base", "header"),
    [
        ("https://api.anthropic.com", "messages", "https://api.anthropic.com/v1", "x-api-key"),
        ("https://eu.api.openai.com/v1/", "responses", "https://eu.api.openai.com/v1", BEARER),
        ("https://openrouter.ai/api", "messages", "https://openrouter.ai/api/v1", BEARER),
        ("https://api.deepseek.com/v1", "messages", "https://api.deepseek.com/anthropic/v1", "x-api-key"),
        ("https://api.deepseek.com/anthropic", "chat", "https://api.deepseek.com/v1", BEARER),
        ("https://api.groq.com", "chat", "https://api.groq.com/openai/v1", BEARER),
        (GEMINI, "chat", f"{GEMINI}/v1beta/openai", BEARER),
        (f"{BEDROCK}/openai/v1", "messages", f"{BEDROCK}/anthropic/v1", BEARER),
        (f"{AZURE}/openai/deployments/d", "chat", f"{AZURE}/openai/deployments/d", "api-key"),
        (f"{AZURE}/openai/deployments/d", "messages", f"{AZURE}/anthropic/v1", "x-api-key"),
        ("https://llm.example.com/x", "messages", "https://llm.example.com/x", "x-api-key"),
        ("https://llm.example.com/x", "chat", "https://llm.example.com/x", BEARER),
    ],
)
def test_base_url_and_the_one_header(url, api, base, header):
    apis = RemoteApis(Remote(url=url))
    assert (apis.base_url(api), list(apis.key_header(api, "k"))) == (base, [header])


def test_the_apis_are_the_policys_else_the_hosts_else_all():
    def spoken(url, model=None, **keys):
        return RemoteApis(Remote(url=url, **keys)).spoken(model)

    assert spoken("https://api.anthropic.com", apis=("chat",)) == ("chat",)
    assert (spoken("https://api.anthropic.com"), spoken(GEMINI)) == (("messages",), ("chat",))
    assert (spoken(AZURE, "Claude-Opus"), spoken(AZURE, "gpt-5")) == (("messages",), ("chat", "responses"))
    assert len(spoken("https://llm.example.com")) == 3


def test_look_ups():
    assert provider_at("api.openai.com.example.com") is None and provider_at("localhost") is None
    assert provider_named("Together_AI") is provider_at("api.together.xyz")
    assert {"CODESTRAL_API_KEY", "NVIDIA_NIM_API_KEY", "TOGETHER_AI_API_KEY"} <= set(KEY_VARIABLES)
    searching = [
        "openai/gpt-5:online",
        "x:free:online",
        "groq/compound-mini",
        "gpt-4o-search-preview",
        "sonar-pro",
    ]
    assert all("web_search" in hosted_tools_of_model(name) for name in searching)
    assert not any(map(hosted_tools_of_model, ["gpt-5", "compounder", "online-7b", "claude-sonnet-5"]))
