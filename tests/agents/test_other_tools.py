"""A table for each tool: the files, then the findings as rule and host."""

import pytest
from agents.trees import AWAY, ROUTER, V1, verdict

ENDPOINT, MCP, CLOUD = (
    "remote-endpoint llm.example.com",
    "remote-mcp llm.example.com",
    "remote-model ollama.com",
)
OPENAI = "remote-default api.openai.com"


def table(*rows):
    return pytest.mark.parametrize(("content", "expected"), rows)


PROVIDER = 'model_provider = "box"\n[model_providers.box]\nbase_url = "{}"\n'


@table(
    ('model = "gpt-5"\nreview_model = "gpt-5"\n', OPENAI),
    (PROVIDER.format(V1), "ignored-override api.openai.com"),
    (PROVIDER.format(AWAY), OPENAI),
    (f'openai_base_url = "{V1}"\n', "ignored-override api.openai.com"),
    ('profile = "p"\n[profiles.p]\nmodel_provider = "ollama"\n', "ignored-override api.openai.com"),
    (
        f'[mcp_servers.a]\nurl = "{AWAY}"\n[mcp_servers.b]\nurl = "{AWAY}"\nenabled = false\n',
        f"{OPENAI}; {MCP}",
    ),
)
def test_codex(content, expected):
    assert verdict({".codex/config.toml": content}) == expected


def test_codex_home_makes_the_project_file_the_users():
    assert (
        verdict({".codex/config.toml": PROVIDER.format(V1), ".envrc": "export CODEX_HOME=$PWD/.codex"}) == ""
    )


@table(
    ("models: [{provider: ollama, model: a}, {provider: llama.cpp}, {uses: ollama/qwen}]", ""),
    (f"models: [{{uses: openai/gpt, override: {{apiBase: '{V1}'}}}}]", ""),
    ("models: [{uses: anthropic/claude}]", "remote-default api.anthropic.com"),
    ("models: [{provider: voyage, roles: [embed]}]", "remote-fallback api.voyageai.com"),
    ("models: [{provider: ollama, model: 'glm:cloud'}]", CLOUD),
    (f"x: &x {{provider: openai, apiBase: '{AWAY}'}}\nmodels: [{{<<: *x}}, {{<<: *x}}]", ENDPOINT),
    ("models:\n- provider: openai\n  apiBase: ${{ secrets.BOX }}", "endpoint-unresolved"),
    (f"data: [{{destination: '{AWAY}'}}, {{destination: 'file:///tmp/x'}}]", "remote-share llm.example.com"),
    (f"mcpServers: [{{name: a, url: '{AWAY}'}}]", MCP),
)
def test_continue(content, expected):
    assert verdict({".continue/agents/team.yaml": content}) == expected


@table(
    ({"embeddingsProvider": {"provider": "transformers.js"}, "reranker": {"name": "llm"}}, ""),
    ({"tabAutocompleteModel": {"provider": "mistral"}}, "remote-fallback api.mistral.ai"),
    ({"reranker": {"name": "cohere", "params": {"model": "r"}}}, "remote-fallback api.cohere.ai"),
)
def test_continue_in_json(content, expected):
    assert verdict({".continuerc.json": content}) == expected


def opencode(url=V1, **keys):
    return {"model": "box/m", "provider": {"box": {"options": {"baseURL": url}, "models": {"m": {}}}}} | keys


@table(
    (opencode(), ""),
    (opencode(model="", enabled_providers=["box"]), ""),
    (opencode(small_model="openai/gpt", disabled_providers=["openai"]), ""),
    (opencode(model=""), "remote-default opencode.ai"),
    (opencode(AWAY, small_model="box/m"), ENDPOINT),
    (opencode("{env:BOX}"), "endpoint-unresolved"),
    (opencode(agent={"plan": {"model": "openrouter/openai/x"}}), "remote-fallback openrouter.ai"),
    (opencode(share="auto"), "remote-share opncd.ai"),
    ({"model": "ollama/m", "provider": {"ollama": {"options": {"baseURL": AWAY}}}}, ENDPOINT),
    ({"model": "ollama/m", "provider": {"ollama": {"models": {"m": {"id": "x:cloud"}}}}}, CLOUD),
    ({"model": "openai/m", "provider": {"openai": {"baseURL": V1}}}, "ignored-override api.openai.com"),
    ('{/* ours */ "model": "openai/gpt",}', OPENAI),
)
def test_opencode(content, expected):
    assert verdict({"opencode.jsonc": content}) == expected


def test_opencode_merges_folders_and_reads_markdown_agents():
    agent = "---\ndescription: reviews: carefully\nmodel: {}\n---\nmodel: openai/prose\n"
    files = {"opencode.json": opencode(), "web/.opencode/opencode.json": {"small_model": "box/m"}}
    assert verdict(files | {".opencode/agents/review.md": agent.format("box/m")}) == ""
    assert (
        verdict(files | {".opencode/agents/review.md": agent.format("xai/g")}) == "remote-fallback api.x.ai"
    )


def test_kilo_has_its_own_files_and_default():
    assert verdict({".kilo/kilo.jsonc": {}}) == "remote-default api.kilo.ai"
    assert verdict({"kilo.json": opencode()}) == ""


@table(
    ("gemini-api-key", ""),
    ("oauth-personal", "ignored-override cloudcode-pa.googleapis.com"),
    ("vertex-ai", "ignored-override aiplatform.googleapis.com"),
)
def test_geminis_sign_in_decides_which_variable_counts(content, expected):
    settings = {"security": {"auth": {"selectedType": content}}}
    assert (
        verdict({".gemini/settings.json": settings, ".env": f"GOOGLE_GEMINI_BASE_URL={ROUTER}"}) == expected
    )


def test_gemini_loads_only_the_nearest_env_file():
    files = {".gemini/settings.json": {}, ".gemini/.env": "A=1", ".env": f"GOOGLE_GEMINI_BASE_URL={ROUTER}"}
    assert verdict(files) == "remote-default generativelanguage.googleapis.com"


def qwen(*models, **keys):
    auth = {"security": {"auth": {"selectedType": "openai"}}}
    return auth | {"model": {"name": "m"}, "modelProviders": {"openai": list(models)}} | keys


@table(
    (qwen({"id": "m", "baseUrl": V1}), ""),
    (qwen(env={"OPENAI_BASE_URL": V1}), ""),
    ({"env": {"OPENAI_BASE_URL": V1, "OPENAI_MODEL": "m"}}, ""),
    ({"env": {"OPENAI_BASE_URL": V1}}, "remote-default portal.qwen.ai"),
    (qwen(), "remote-default dashscope.aliyuncs.com"),
    (qwen({"id": "m", "baseUrl": AWAY}, env={"OPENAI_BASE_URL": V1}), ENDPOINT),
    (qwen({"id": "m", "baseUrl": V1}, {"id": "big"}), "remote-fallback dashscope.aliyuncs.com"),
    (qwen({"id": "m", "baseUrl": V1}, fastModel="x:cloud"), CLOUD),
    (
        qwen({"id": "m", "baseUrl": V1}, telemetry={"enabled": True, "otlpEndpoint": AWAY}),
        "remote-share llm.example.com",
    ),
)
def test_qwen(content, expected):
    assert verdict({".qwen/settings.json": content}) == expected


def crush(url=V1, **slots):
    models = {slot: {"provider": "box", "model": model} for slot, model in slots.items()}
    return {"providers": {"box": {"base_url": url, "models": [{"id": "m"}]}}, "models": models}


@table(
    (crush(large="m", small="m"), ""),
    (crush() | {"options": {"disable_default_providers": True}}, ""),
    (crush(), "remote-default"),
    (crush(large="m"), "remote-fallback"),
    (crush(large="typo", small="m"), "remote-default"),
    (crush(AWAY, large="m", small="m"), ENDPOINT),
    ({"models": {"large": {"provider": "openai", "model": "gpt"}}}, OPENAI),
    (
        {"providers": {"ollama": {"type": "ollama"}}, "models": {"large": {"provider": "ollama"}}},
        "remote-fallback",
    ),
)
def test_crush(content, expected):
    assert verdict({"crush.json": content}) == expected


CRUSHRC = 'URL="{}"\nprovider add box \\\n  --base-url "$URL"\nmodel add box/m\nmodel large box/m\n'


@table(
    (CRUSHRC.format(V1) + "model small box/m\n", ""),
    (CRUSHRC.format(V1), "remote-fallback"),
    (CRUSHRC.format(AWAY) + "option default-providers false\n", ENDPOINT),
    (CRUSHRC.format(V1) + f"model small box/m\nmcp add docs --type http --url {AWAY}\n", MCP),
)
def test_crushrc(content, expected):
    assert verdict({".crushrc": content}) == expected


ZED = {"agent": {"default_model": {"provider": "ollama"}}, "language_models": {"ollama": {"api_url": ROUTER}}}


@table(
    (ZED, "ignored-override"),
    (ZED | {"disable_ai": True}, ""),
    ({"agent": {"default_model": {"provider": "zed.dev"}}}, "remote-default cloud.zed.dev"),
    ({"context_servers": {"a": {"command": {"path": "npx", "args": ["mcp-remote", AWAY]}}}}, MCP),
)
def test_zed(content, expected):
    assert verdict({".zed/settings.json": content}) == expected


def test_zeds_user_settings_do_redirect_it():
    assert verdict({"dotfiles/.config/zed/settings.json": ZED}) == ""


@table(
    (
        {"tabby.endpoint": ROUTER, "twinny.ollamaHostname": "0.0.0.0", "github.copilot.enable": {"*": False}},
        "",
    ),
    ({"tabby.endpoint": AWAY}, ENDPOINT),
    ({"github.copilot.enable": {"*": True, "yaml": True}}, "remote-default api.githubcopilot.com"),
    ({"github.copilot.chat.byok.ollamaEndpoint": ROUTER}, "ignored-override api.githubcopilot.com"),
    ({"cline.apiProvider": "ollama"}, "ignored-override"),
    ({"terminal.integrated.env.osx": {"ANTHROPIC_BASE_URL": AWAY}}, ENDPOINT),
    ({"mcp": {"servers": {"a": {"url": AWAY}}}}, MCP),
)
def test_vs_code(content, expected):
    assert verdict({".vscode/settings.json": content}) == expected
    assert verdict({"team.code-workspace": {"settings": content}}) == expected
    assert verdict({".devcontainer.json": {"customizations": {"vscode": {"settings": content}}}}) == expected


@table(
    ("GOOSE_PROVIDER: ollama\nOLLAMA_HOST: localhost\n", ""),
    (f"GOOSE_PROVIDER: openai\nOPENAI_HOST: {ROUTER}\n", ""),
    ("GOOSE_PROVIDER: ollama\nGOOSE_LEAD_PROVIDER: anthropic\n", "remote-fallback api.anthropic.com"),
    ("title: recipe\nsettings:\n  goose_provider: openai\n", OPENAI),
    (f"extensions:\n- type: streamable_http\n  uri: {AWAY}\n", MCP),
)
def test_goose(content, expected):
    assert verdict({"recipes/nightly.yaml": content}) == expected


@table(
    (f'[core]\n[llm]\nmodel = "openai/m"\nbase_url = "{V1}"\n[llm.draft]\nmodel = "openai/n"\n', ""),
    ('[llm]\nmodel = "gpt-4o"\n', ""),
    ('[core]\n[llm]\nmodel = "gpt-4o"\n', OPENAI),
    ('[sandbox]\n[llm]\nmodel = "ollama/m"\n[llm.big]\nmodel = "xai/g"\n', "remote-fallback api.x.ai"),
    (f'[core]\n[llm]\nmodel = "ollama/m"\n[mcp]\nsse_servers = ["{AWAY}"]\n', MCP),
)
def test_openhands(content, expected):
    assert verdict({"config.toml": content}) == expected


@table(
    (f'[config]\nmodel = "ollama/m"\n[ollama]\napi_base = "{ROUTER}"\n', ""),
    ('[config]\nmodel = "ollama/m"\nfallback_models = []\n', ""),
    ('[config]\nmodel = "ollama/m"\n', "remote-fallback api.openai.com"),
    ('[config]\nmodel = "gpt-4o"\nfallback_models = ["o3"]\n', OPENAI),
    (f'[openai]\napi_base = "{AWAY}"\n', ENDPOINT),
    (f'[openai]\napi_base = "{V1}"\n[openrouter]\nkey = "x"\n', "remote-endpoint openrouter.ai"),
)
def test_pr_agent(content, expected):
    assert verdict({".pr_agent.toml": content}) == expected
    assert (
        verdict(
            {
                "pyproject.toml": content.replace("[config", "[tool.pr-agent.config").replace(
                    "[o", "[tool.pr-agent.o"
                )
            }
        )
        == expected
    )


def litellm(params, rest=""):
    return f"model_list:\n- model_name: a\n  litellm_params: {{{params}}}\n{rest}"


@table(
    (litellm("model: ollama/m"), ""),
    (litellm("model: m, api_base: os.environ/BOX", f"environment_variables: {{BOX: '{V1}'}}"), ""),
    (litellm("model: m, custom_llm_provider: ollama"), ""),
    (litellm("model: hosted_vllm/m"), OPENAI),
    (litellm("model: '*'"), "remote-default"),
    (litellm("model: m, api_base: os.environ/BOX"), "endpoint-unresolved"),
    (litellm("model: groq/m, api_base: os.environ/BOX, api_key: x"), "endpoint-unresolved"),
    (litellm("model: xai/g", "router_settings: {fallbacks: [{b: [a]}]}"), "remote-fallback api.x.ai"),
    (
        litellm("model: ollama/m", "litellm_settings: {callbacks: [langfuse]}"),
        "remote-share cloud.langfuse.com",
    ),
    (
        litellm(
            "model: m, litellm_credential_name: c",
            f"credential_list: [{{credential_name: c, credential_values: {{api_base: '{AWAY}'}}}}]",
        ),
        ENDPOINT,
    ),
)
def test_litellm(content, expected):
    assert verdict({"gateway/any-name.yml": content}) == expected


@table(
    ({"url": "http://localhost:3000/mcp"}, ""),
    ({"url": AWAY, "disabled": True}, ""),
    ({"command": "uvx", "args": ["--from", "git+https://example.com/x", "server"]}, ""),
    ({"command": "npx", "args": ["mcp-remote", "--header", "https://example.com", ROUTER]}, ""),
    ({"url": "${URL:-https://llm.example.com}"}, MCP),
    ({"url": "${input:url}"}, "endpoint-unresolved"),
    ({"serverUrl": AWAY}, MCP),
    ({"command": "cmd", "args": ["/c", f"npx -y mcp-remote@latest {AWAY}"]}, MCP),
    ({"command": "npx", "args": ["mcp-remote", "${URL}"], "env": {"URL": AWAY}}, MCP),
    ({"command": "npx", "args": ["supergateway", "--sse", AWAY]}, MCP),
)
@pytest.mark.parametrize(
    "path", [".mcp.json", "web/.cursor/mcp.json", ".kiro/settings/mcp.json", "my-mcp.json"]
)
def test_mcp_lists(path, content, expected):
    assert verdict({path: {"mcpServers": {"docs": content}}}) == expected


def test_claudes_settings_can_turn_an_mcp_server_off():
    settings = {"env": {"ANTHROPIC_BASE_URL": ROUTER}, "disabledMcpjsonServers": ["docs"]}
    assert (
        verdict({".mcp.json": {"mcpServers": {"docs": {"url": AWAY}}}, ".claude/settings.json": settings})
        == ""
    )


def test_cursors_cloud_agents():
    assert verdict({".cursor/environment.json": {"install": "make"}}) == "remote-default api2.cursor.sh"
