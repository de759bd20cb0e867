"""The one table of model vendors: their hosts, key variables, APIs and hosted tools."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

Api = Literal["chat", "responses", "messages"]
"""OpenAI's Chat Completions and Responses, and Anthropic's Messages."""
Need = Literal[
    "reasoning_text",
    "thought_signature",
    "max_completion_tokens",
    "plain_schemas",
    "no_patterns",
    "short_call_ids",
]
"""What a server asks of a request beyond its API's usual rules. `proxy/outgoing/` supplies each."""

APIS: tuple[Api, ...] = ("chat", "responses", "messages")
API_PATHS: dict[Api, str] = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
LOOPBACK = "localhost"


class ApiBase(NamedTuple):
    """Where a vendor serves one API, and the one header that carries the key."""

    path: str
    key_header: str = "authorization"


class Provider(NamedTuple):
    """Each field that holds several names holds them as words."""

    host: str
    """Where tools send prompts by default."""
    ids: str
    """What tools call it, in lower case and without punctuation, since each spells it its own way."""
    domains: str = ""
    """Its hosts are these, and any under them."""
    prefixes: str = ""
    """X stands for the variables X_API_KEY and X_API_BASE."""
    other_keys: str = ""
    apis: Mapping[Api, ApiBase] = {}
    """The first is the one to translate into. Empty when they have not been checked."""
    apis_follow_model: bool = False
    """It serves Claude through Messages alone, and other models through the other APIs alone."""
    api_hosts: str = ""
    """A pattern for the hosts that serve `apis`, if `host` is not the only one."""
    needs: tuple[Need, ...] = ()
    model_tools: Mapping[str, str] = {}
    """By a pattern of model names: the tools that the vendor runs for them, unasked."""
    field_tools: Mapping[str, str] = {}
    """By a top-level field of a request: the tool that it has the vendor run."""

    @property
    def key_variables(self) -> tuple[str, ...]:
        return (*(f"{prefix}_API_KEY" for prefix in self.prefixes.split()), *self.other_keys.split())


def _openai_apis(path: str, key_header: str = "authorization") -> dict[Api, ApiBase]:
    return {"chat": ApiBase(path, key_header), "responses": ApiBase(path, key_header)}


# Source: the openai SDK. Its reasoning models refuse `max_tokens` (completion_create_params.py).
OPENAI = Provider(
    "api.openai.com", "openai textcompletionopenai", "openai.com", "OPENAI CODEX",
    apis={"responses": ApiBase("/v1"), "chat": ApiBase("/v1")},
    api_hosts=r"(\w+\.)?api\.openai\.com", needs=("max_completion_tokens",),
    model_tools={r"-search-(preview|api)|deep-research": "web_search"},
    field_tools={"web_search_options": "web_search"},
)  # fmt: skip
# Source: the anthropic SDK. Its rules for signed thinking are the Messages API's usual ones.
ANTHROPIC = Provider(
    "api.anthropic.com", "anthropic claude claudecode", "anthropic.com claude.ai claude.com",
    "ANTHROPIC ANTHROPIC_AWS", "ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN",
    apis={"messages": ApiBase("/v1", "x-api-key")}, field_tools={"mcp_servers": "mcp"},
)  # fmt: skip
# Source: ai.google.dev/gemini-api/docs, "OpenAI compatibility" and "Thought signatures".
GEMINI = Provider(
    "generativelanguage.googleapis.com", "gemini google geminicli", "google.com googleapis.com",
    "GEMINI GOOGLE GOOGLE_GENERATIVE_AI PALM",
    apis={"chat": ApiBase("/v1beta/openai")}, needs=("thought_signature", "plain_schemas"),
)  # fmt: skip
VERTEX = Provider(
    "aiplatform.googleapis.com", "vertexai vertexaibeta googlevertex googlevertexanthropic gcpvertexai"
)
# Source: the Bedrock user guide's pages on each API, and both SDKs' Bedrock clients for the header.
BEDROCK = Provider(
    "bedrock-runtime.amazonaws.com", "bedrock amazonbedrock awsbedrock bedrockconverse", "amazonaws.com",
    other_keys="AWS_BEARER_TOKEN_BEDROCK",
    apis={**_openai_apis("/openai/v1"), "messages": ApiBase("/anthropic/v1")},
    api_hosts=r"bedrock-runtime\.[\w-]+\.amazonaws\.com", apis_follow_model=True,
)  # fmt: skip

PROVIDERS = (
    OPENAI, ANTHROPIC, GEMINI, VERTEX, BEDROCK,
    # Source: as for Bedrock. It answers 401 when it gets two headers with the key.
    Provider(
        "bedrock-mantle.api.aws", "bedrockmantle", "api.aws", "BEDROCK_MANTLE",
        apis={**_openai_apis("/v1"), "messages": ApiBase("/anthropic/v1")},
        api_hosts=r"bedrock-mantle\.[\w-]+\.api\.aws", apis_follow_model=True,
    ),
    # Source: lib/azure.py in the openai SDK, and foundry.py in the anthropic SDK.
    Provider(
        "openai.azure.com", "azure azureai azureopenai", "azure.com microsoft.com",
        "AZURE AZURE_AI AZURE_OPENAI ANTHROPIC_FOUNDRY", "AZURE_AD_TOKEN AZURE_OPENAI_AD_TOKEN",
        apis={**_openai_apis("/openai/v1", "api-key"), "messages": ApiBase("/anthropic/v1", "x-api-key")},
        api_hosts=r"[\w-]+\.(openai|services\.ai|cognitiveservices)\.azure\.com", apis_follow_model=True,
        needs=("max_completion_tokens",), field_tools={"data_sources": "file_search"},
    ),
    # Source: openrouter.ai/docs, "API reference" and "Web search".
    Provider(
        "openrouter.ai", "openrouter", "openrouter.ai", "OPENROUTER OR",
        apis=dict.fromkeys(APIS, ApiBase("/api/v1")), api_hosts=r"(\w+\.)?openrouter\.ai",
        model_tools={r":online(:|$)": "web_search"}, field_tools={"plugins": "plugins"},
    ),
    # Source: api-docs.deepseek.com, "Anthropic API" and "Thinking Mode".
    Provider(
        "api.deepseek.com", "deepseek", "deepseek.com", "DEEPSEEK",
        apis={**_openai_apis("/v1"), "messages": ApiBase("/anthropic/v1", "x-api-key")},
        needs=("reasoning_text",),
    ),
    # Source: the groq SDK, which has no Responses client.
    Provider(
        "api.groq.com", "groq", "groq.com", "GROQ", apis={"chat": ApiBase("/openai/v1")},
        model_tools={r"(^|/)compound(-|$)": "web_search web_fetch code_interpreter"},
        field_tools={"compound_custom": "web_search", "search_settings": "web_search"},
    ),
    # Source of the rest: the provider folders of LiteLLM, which Aider, OpenHands and PR-Agent use.
    Provider(
        "api.perplexity.ai", "perplexity", "perplexity.ai", "PERPLEXITY PERPLEXITYAI",
        model_tools={r"(^|/)sonar(-|$)": "web_search"},
    ),
    Provider("api.x.ai", "xai", "x.ai", "XAI", field_tools={"search_parameters": "web_search"}),
    Provider(
        "dashscope.aliyuncs.com", "dashscope alibaba", "aliyuncs.com qwen.ai", "DASHSCOPE QWENCLOUD",
        field_tools={"enable_search": "web_search"},
    ),
    Provider("opencode.ai", "opencode opencodego", "opencode.ai", "OPENCODE"),
    Provider("api.kilo.ai", "kilo kilocode", "kilo.ai kilocode.ai", "KILO KILOCODE"),
    Provider("ollama.com", "ollamacloud", "ollama.ai ollama.com", "OLLAMA"),
    Provider("api.mistral.ai", "mistral", "mistral.ai", "MISTRAL MISTRAL_AZURE", needs=("short_call_ids",)),
    Provider("codestral.mistral.ai", "codestral textcompletioncodestral", "", "CODESTRAL"),
    Provider(
        "api.together.xyz", "together togetherai", "together.ai together.xyz",
        "TOGETHER TOGETHERAI TOGETHER_AI", "TOGETHER_AI_TOKEN",
    ),
    Provider(
        "api.fireworks.ai", "fireworks fireworksai", "fireworks.ai",
        "FIREWORKS FIREWORKSAI FIREWORKS_AI", "FIREWORKS_AI_TOKEN",
    ),
    Provider("api.cerebras.ai", "cerebras", "cerebras.ai", "CEREBRAS"),
    Provider("api.sambanova.ai", "sambanova", "sambanova.ai", "SAMBANOVA"),
    Provider("api.cohere.ai", "cohere coherechat", "cohere.ai cohere.com", "COHERE CO"),
    Provider("api.voyageai.com", "voyage", "voyageai.com", "VOYAGE VOYAGE_AI", "VOYAGE_AI_TOKEN"),
    Provider("api.deepinfra.com", "deepinfra", "deepinfra.com", "DEEPINFRA"),
    Provider("integrate.api.nvidia.com", "nvidia nvidianim", "nvidia.com", "NVIDIA NVIDIA_NIM"),
    Provider(
        "router.huggingface.co", "huggingface huggingfaceinferenceapi",
        "hf.space huggingface.cloud huggingface.co", "HUGGINGFACE", "HF_TOKEN",
    ),
    Provider("api.moonshot.ai", "moonshot moonshotai", "kimi.com moonshot.ai moonshot.cn", "MOONSHOT KIMI"),
    Provider("api.z.ai", "zai zaicodingplan", "bigmodel.cn z.ai", "ZAI ZHIPU"),
    Provider("api.minimax.io", "minimax", "minimax.io minimaxi.com", "MINIMAX"),
    Provider("models.github.ai", "github githubmodels", "github.ai github.com", other_keys="GITHUB_API_KEY"),
    Provider("api.githubcopilot.com", "githubcopilot copilot copilotchat", "githubcopilot.com"),
    Provider("chatgpt.com", "chatgpt", "chatgpt.com"),
    Provider("ai-gateway.vercel.sh", "vercel vercelaigateway", "vercel.sh", "AI_GATEWAY VERCEL_AI_GATEWAY"),
    Provider("llm-proxy.app.all-hands.dev", "openhands", "all-hands.dev"),
    Provider("cloud.zed.dev", "zeddev", "zed.dev"),
    Provider("api.ai21.com", "ai21 ai21chat", "ai21.com", "AI21"),
    Provider("api.endpoints.anyscale.com", "anyscale", "anyscale.com", "ANYSCALE"),
    Provider("inference.baseten.co", "baseten", "baseten.co", "BASETEN"),
    Provider("llm.chutes.ai", "chutes", "chutes.ai", "CHUTES"),
    Provider("api.cloudflare.com", "cloudflare", "cloudflare.com", other_keys="CLOUDFLARE_API_KEY"),
    Provider("api.continue.dev", "", "continue.dev", other_keys="CONTINUE_API_KEY"),
    Provider("api2.cursor.sh", "", "cursor.com cursor.sh", other_keys="CURSOR_API_KEY"),
    Provider("cloud.databricks.com", "databricks", "databricks.com", other_keys="DATABRICKS_API_KEY"),
    Provider("ai-gateway.helicone.ai", "helicone", "helicone.ai", "HELICONE"),
    Provider("api.hyperbolic.xyz", "hyperbolic", "hyperbolic.xyz", "HYPERBOLIC"),
    Provider("api.lambda.ai", "lambdaai", "lambda.ai", other_keys="LAMBDA_API_KEY"),
    Provider("modal.run", "", "modal.run"),
    Provider("api-inference.modelscope.cn", "modelscope", "modelscope.cn", "MODELSCOPE"),
    Provider("api.studio.nebius.ai", "nebius", "nebius.ai nebius.com", "NEBIUS"),
    Provider("api.novita.ai", "novita novitaai", "novita.ai", "NOVITA"),
    Provider("api.poe.com", "poe", "poe.com", "POE"),
    Provider("api.portkey.ai", "portkey", "portkey.ai", "PORTKEY"),
    Provider("api.replicate.com", "replicate", "replicate.com", "REPLICATE", "REPLICATE_API_TOKEN"),
    Provider("router.requesty.ai", "requesty", "requesty.ai", "REQUESTY"),
    Provider("api.runpod.ai", "", "runpod.ai runpod.net", other_keys="RUNPOD_API_KEY"),
    Provider("api.siliconflow.com", "siliconflow", "siliconflow.cn siliconflow.com", "SILICONFLOW"),
    Provider("sourcegraph.com", "", "sourcegraph.com"),
    Provider("api.venice.ai", "venice", "venice.ai", "VENICE"),
    Provider("ark.cn-beijing.volces.com", "volcengine", "volces.com", "VOLCENGINE ARK"),
    # Servers that people run themselves.
    Provider(
        LOOPBACK,
        """ollama ollamachat lmstudio llamacpp llamafile lemonade docker dockermodelrunner omlx local
        huggingfacetgi huggingfacetei textgenwebui msty llamastack flowise clawrouter transformersjs""",
        prefixes="LM_STUDIO HOSTED_VLLM LLAMAFILE LITELLM_PROXY OPENAI_LIKE",
    ),
)  # fmt: skip

VARIABLE_PREFIXES = tuple(prefix for provider in PROVIDERS for prefix in provider.prefixes.split())
KEY_VARIABLES = tuple(name for provider in PROVIDERS for name in provider.key_variables)
HOSTED_TOOL_FIELDS = {field: tool for provider in PROVIDERS for field, tool in provider.field_tools.items()}
_BY_ID = {name: provider for provider in PROVIDERS for name in provider.ids.split()}


def provider_named(name: str) -> Provider | None:
    """By what a tool calls it, such as `together_ai` or `amazon-bedrock`."""
    return _BY_ID.get(re.sub(r"[\W_]", "", name.lower()))


def provider_at(host: str) -> Provider | None:
    """The vendor whose model API is on this host."""
    for provider in PROVIDERS:
        is_there = host == provider.host or (provider.api_hosts and re.fullmatch(provider.api_hosts, host))
        if is_there and provider.host != LOOPBACK:
            return provider
    return None


def is_vendor_host(host: str) -> bool:
    domains = (domain for provider in PROVIDERS for domain in provider.domains.split())
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


def hosted_tools_of_model(name: str) -> set[str]:
    """On any host, because gateways pass model names on to their vendors."""
    return {
        tool
        for provider in PROVIDERS
        for pattern, tools in provider.model_tools.items()
        if re.search(pattern, name.strip().lower())
        for tool in tools.split()
    }
