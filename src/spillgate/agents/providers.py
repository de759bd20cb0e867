"""Model providers: where each one is by default, and how LiteLLM picks one from a model's name."""

import re
from typing import NamedTuple

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env, is_unknown
from spillgate.display import quoted

OPENAI = "api.openai.com"
ANTHROPIC = "api.anthropic.com"
GEMINI = "generativelanguage.googleapis.com"
VERTEX = "aiplatform.googleapis.com"
BEDROCK = "bedrock-runtime.amazonaws.com"
LOOPBACK = "localhost"

# By provider id, in lower case and without punctuation, since each tool spells them its own way.
_HOSTS = {
    OPENAI: "openai textcompletionopenai",
    ANTHROPIC: "anthropic claude claudecode",
    GEMINI: "gemini google geminicli",
    VERTEX: "vertexai vertexaibeta googlevertex googlevertexanthropic gcpvertexai",
    BEDROCK: "bedrock amazonbedrock awsbedrock bedrockconverse",
    LOOPBACK: """ollama ollamachat lmstudio llamacpp llamafile lemonade docker dockermodelrunner omlx local
        huggingfacetgi huggingfacetei textgenwebui msty llamastack flowise clawrouter transformersjs""",
    "openai.azure.com": "azure azureai azureopenai",
    "openrouter.ai": "openrouter",
    "opencode.ai": "opencode opencodego",
    "api.kilo.ai": "kilo kilocode",
    "ollama.com": "ollamacloud",
    "api.deepseek.com": "deepseek",
    "api.mistral.ai": "mistral",
    "codestral.mistral.ai": "codestral textcompletioncodestral",
    "api.groq.com": "groq",
    "api.x.ai": "xai",
    "api.together.xyz": "together togetherai",
    "api.fireworks.ai": "fireworks fireworksai",
    "api.cerebras.ai": "cerebras",
    "api.sambanova.ai": "sambanova",
    "api.cohere.ai": "cohere coherechat",
    "api.voyageai.com": "voyage",
    "api.deepinfra.com": "deepinfra",
    "integrate.api.nvidia.com": "nvidia nvidianim",
    "router.huggingface.co": "huggingface huggingfaceinferenceapi",
    "dashscope.aliyuncs.com": "dashscope alibaba",
    "api.moonshot.ai": "moonshot moonshotai",
    "api.z.ai": "zai zaicodingplan",
    "api.minimax.io": "minimax",
    "models.github.ai": "github githubmodels",
    "api.githubcopilot.com": "githubcopilot copilot copilotchat",
    "chatgpt.com": "chatgpt",
    "api.perplexity.ai": "perplexity",
    "ai-gateway.vercel.sh": "vercel vercelaigateway",
    "llm-proxy.app.all-hands.dev": "openhands",
    "cloud.zed.dev": "zeddev",
}
_HOST_BY_ID = {provider: host for host, ids in _HOSTS.items() for provider in ids.split()}
_BARE_NAMES = {
    "anthropic": r"claude",
    "vertex_ai": r"gemini",
    "bedrock": r"(\w+\.)?(anthropic|amazon|meta)\.",
    "cohere": r"command",
    "deepseek": r"deepseek-(chat|reasoner)$",
}
_URL_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "ollama_chat": ("OLLAMA_API_BASE",),
    "huggingface": ("HF_API_BASE", "HUGGINGFACE_API_BASE"),
}
# LiteLLM has no default for these, and its OpenAI client then falls back to its own.
_NEED_A_URL = ("lm_studio", "hosted_vllm", "litellm_proxy", "openai_like", "custom_openai")


def default_host(provider: str) -> str | None:
    return _HOST_BY_ID.get(re.sub(r"[\W_]", "", provider.lower()))


def router_base(configs: Configs, host: str | None) -> str | None:
    """The base URL at which the router stands in for a vendor, if it speaks that vendor's API."""
    return {OPENAI: f"{configs.router}/v1", ANTHROPIC: configs.router}.get(host or "")


class Route(NamedTuple):
    """Where LiteLLM sends a model. Aider, OpenHands and PR-Agent all go through it."""

    model: Setting
    provider: str

    @classmethod
    def of(cls, model: Setting) -> "Route":
        prefix, slash, _ = model.text.partition("/")
        bare = (name for name, pattern in _BARE_NAMES.items() if re.match(pattern, prefix))
        return cls(model, prefix if slash or is_unknown(prefix) else next(bare, "openai"))

    @property
    def host(self) -> str | None:
        return OPENAI if self.provider in _NEED_A_URL else default_host(self.provider)

    @property
    def variables(self) -> tuple[str, ...]:
        return _URL_VARIABLES.get(self.provider, (f"{self.provider.upper()}_API_BASE",))

    def destination(self, tool: str, env: Env, role: Role = Role.MAIN, url: Setting = UNSET) -> Destination:
        url = url or env.first(*self.variables)
        if not url and is_unknown(self.provider):
            url = self.model.with_text(self.provider)
        why = f"the model {quoted(self.model.text)} has no base URL"
        return Destination(tool, self.model, url, self.host, why, role, self.model)

    def redirect(self, configs: Configs, url: Setting) -> tuple[Edit, ...]:
        """Sets `url` to the router. A model whose API the router does not speak is replaced as well."""
        if base := router_base(configs, self.host):
            return (Edit(url, base),)
        return Edit(self.model, self.through_router(configs)), Edit(url, f"{configs.router}/v1")

    def through_router(self, configs: Configs) -> str:
        """A self-hosted model keeps its name, and a vendor's gives way to the policy's."""
        is_own = self.host == LOOPBACK or self.provider in _NEED_A_URL
        return f"openai/{self.model.text.partition('/')[2] if is_own else configs.model}"
