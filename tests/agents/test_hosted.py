"""Hosted tools, the tools that a provider's name configures, and tools that are not known."""

import pytest
from agents.trees import AWAY, V1, findings, places, verdict

from spillgate.agents.services import SERVICES

LOCAL = {"provider": "ollama", "modelId": "m"}
HERMES = f"model: {{provider: custom, default: m, base_url: '{V1}'}}\n"
CLAW = {"models": {"providers": {"box": {"baseUrl": V1}}}}
DROID = {"model": "custom:m", "customModels": [{"model": "m", "baseUrl": V1}]}
VIBE = (
    'active_model = "m"\n[[models]]\nname = "m"\nprovider = "box"\n[[providers]]\nname = "box"\napi_base = '
)


def claw(**defaults):
    return CLAW | {"agents": {"defaults": defaults}}


def opencode(url=V1, **more):
    provider = {"package": "aisdk:@ai-sdk/openai-compatible", "settings": {"baseURL": url}}
    return {"model": "ollama/m", "providers": {"ollama": provider}} | more


def rules(*pairs):
    return [{"action": "provider.use", "resource": name, "effect": effect} for name, effect in pairs]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (".coderabbit.yaml", "language: fr\n", "remote-default coderabbit.ai"),
        (".coderabbit.yaml", "reviews: [", "remote-default coderabbit.ai"),
        (".coderabbit.yml", "reviews: {auto_review: {enabled: false}}", ""),
        (".github/workflows/copilot-setup-steps.yml", "jobs: {}", "remote-default api.githubcopilot.com"),
        (".gemini/config.yaml", "code_review: {disable: true}", ""),
        (".gemini/config.yaml", "code_review: {pull_request_opened: {code_review: false}}", ""),
        (
            ".gemini/config.yaml",
            "code_review: {pull_request_opened: {code_review: false, summary: true}}",
            "remote-default cloudaicompanion.googleapis.com",
        ),
        ("greptile.json", {"strictness": 2}, "remote-default greptile.com"),
        (".greptile/config.json", {"skipReview": "AUTOMATIC"}, ""),
        (
            ".vscode/settings.json",
            {"github.copilot.nextEditSuggestions.enabled": True},
            "remote-default api.githubcopilot.com",
        ),
        (".amp/settings.json", {}, "remote-default ampcode.com"),
        (".junie/config.json", {}, "remote-default junie.jetbrains.com"),
        (".junie/guidelines.md", "Write tests.", ""),
        (".kiro/hooks/a.kiro.hook", {"enabled": True}, "remote-default kiro.dev"),
        (".kiro/hooks/a.kiro.hook", {"enabled": False}, ""),
        (".factory/settings.json", {}, "remote-default api.factory.ai"),
        (".factory/settings.json", DROID, "remote-share api.factory.ai"),
        (".factory/settings.json", DROID | {"cloudSessionSync": False}, ""),
        (".pi/settings.json", {"theme": "dark"}, "remote-default"),
        (".pi/settings.json", {"defaultProvider": "ollama"}, ""),
        (
            ".pi/settings.json",
            {"defaultProvider": "ollama", "enabledModels": ["xai/*"]},
            "remote-fallback api.x.ai",
        ),
        (".pi/agent/models.json", {"providers": {"a": {"baseUrl": V1, "models": [{"id": "m"}]}}}, ""),
        (
            ".pi/agent/models.json",
            {"providers": {"ollama": {"baseUrl": AWAY}}},
            "remote-endpoint llm.example.com",
        ),
        (".taskmaster/config.json", {"models": dict.fromkeys(["main", "research", "fallback"], LOCAL)}, ""),
        (
            ".taskmasterconfig",
            {"models": {"main": LOCAL, "research": LOCAL}},
            "remote-fallback api.anthropic.com",
        ),
        ("openclaw.json", claw(model="box/m"), ""),
        (
            "openclaw.json",
            claw(model={"primary": "box/m", "fallbacks": ["xai/g"]}),
            "remote-fallback api.x.ai",
        ),
        ("openclaw.json", claw(model="a", models={"box/m:cloud": {"alias": "a"}}), "remote-model ollama.com"),
        ("openclaw.json", {"gateway": {}}, "remote-default"),
        (".openclaw/openclaw.json", {"maxConcurrent": 4}, "remote-default"),
        ("Makefile", "a:\n\topenclaw gateway --port 1\n", "remote-default"),
        ("Makefile", "a:\n\topenclaw gateway status\n", ""),
        ("openclaw.json", "{\n\t// ours\n\tagent:{model:'xai/g', /* a */},\n}", "remote-default api.x.ai"),
        (".vibe/config.toml", "", "remote-default api.mistral.ai"),
        (".vibe/config.toml", 'active_model = "local"', ""),
        (".vibe/config.toml", f'{VIBE}"{V1}"', ""),
        (".vibe/config.toml", f'{VIBE}"{AWAY}"', "remote-endpoint llm.example.com"),
        (".hermes/config.yaml", HERMES + "auxiliary: {vision: {provider: auto}}", ""),
        (".hermes/config.yaml", HERMES + "fallback_providers: [{provider: xai}]", "remote-fallback api.x.ai"),
        (".hermes/config.yaml", "model: some/model", "remote-default"),
        (
            ".hermes/config.yaml",
            f"model: {{provider: 'custom:box'}}\ncustom_providers: [{{name: box, base_url: '{V1}'}}]",
            "",
        ),
        (".claude-code-router/config.json", {"Providers": [{"api_base_url": V1, "models": ["m"]}]}, ""),
        (
            ".claude-code-router/config.json",
            {"Providers": [{"api_base_url": AWAY}]},
            "remote-endpoint llm.example.com",
        ),
        ("opencode.json", opencode(), ""),
        ("opencode.json", opencode(AWAY), "remote-endpoint llm.example.com"),
        ("opencode.json", opencode(model="ollama/m:cloud#high"), "remote-model ollama.com"),
        ("opencode.json", opencode(agents={"title": {"model": "xai/g"}}), "remote-fallback api.x.ai"),
        ("opencode.json", opencode(agents={"title": {"model": "xai/g", "disabled": True}}), ""),
        ("opencode.json", opencode(mcp={"servers": {"a": {"url": AWAY}}}), "remote-mcp llm.example.com"),
        ("opencode.json", opencode(model=None, policies=rules(("*", "deny"), ("ollama", "allow"))), ""),
        (
            "opencode.json",
            opencode(model=None, policies=rules(("xai", "deny"))),
            "remote-default opencode.ai",
        ),
    ],
)
def test_a_config(path, content, expected):
    assert verdict({path: content}) == expected


@pytest.mark.parametrize("name", ["crush", "opencode", "kilo", "openclaw"])
def test_a_package_manifest_that_shares_a_tools_name(name):
    assert verdict({f"bucket/{name}.json": {"version": "1.0", "bin": f"{name}.exe", "autoupdate": {}}}) == ""


def test_every_hosted_tool_cites_its_source():
    assert all(reader.service.source for reader in SERVICES)


@pytest.mark.parametrize(
    ("path", "content", "host"),
    [
        (".helper/config.yml", "# ours\nmodel: claude-sonnet-4-5\n", "api.anthropic.com"),
        ("web/.helper/llm/a.json", '{\n"defaultModel": "openrouter/openai/gpt-5"}', "openrouter.ai"),
        (".helper.toml", '\nurl = "https://api.groq.com/openai/v1"', "api.groq.com"),
        (".config/helper/a.toml", '\nprovider = "deepseek"', "api.deepseek.com"),
    ],
)
def test_an_unknown_tool_gets_a_warning(path, content, host):
    assert verdict({path: content}) == f"unknown-agent {host}"
    assert places({path: content}) == [f"{path}:2"]
    assert "cannot work out" in findings({path: content})[0].message


@pytest.mark.parametrize(
    "files",
    [
        {".helper/config.yml": "model: gpt-oss:20b\n# model: gpt-4o\n"},
        {".helper/config.yml": "docs: https://openrouter.ai/docs\n"},
        {"app/config.yml": "model: gpt-4o\n"},
        {".github/ISSUE_TEMPLATE/bug.yml": "model: gpt-4o\n"},
        {
            ".claude/notes.json": {"model": "gpt-4o"},
            ".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": V1}},
        },
    ],
)
def test_what_is_no_unknown_tool(files):
    assert verdict(files) == ""


def test_one_warning_for_a_tools_folder():
    assert (
        verdict({f".helper/{name}.yml": "model: gpt-4o" for name in "ab"}) == "unknown-agent api.openai.com"
    )


@pytest.mark.parametrize("scope", [(), ("--staged",)])
def test_a_config_folder_that_is_a_link(repo, scope):
    repo.policy()
    repo.commit({"shared/claude/settings.json": "{}"})
    (repo.root / ".claude").symlink_to("shared/claude")
    repo.git("add", "--all")
    assert repo.findings("--only", "agents", *scope) == [("remote-default", "shared/claude/settings.json", 1)]
