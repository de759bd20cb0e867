"""From a provider's or a model's name to its host, and how LiteLLM picks a provider.

Source: get_llm_provider_logic.py and the provider folders of LiteLLM.
"""

import re
from itertools import chain
from typing import NamedTuple

from spillgate import providers
from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.markers import CHANGE_WORDS, HOSTED_MODELS, SDKS
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env, is_unknown
from spillgate.display import quoted
from spillgate.policy.hosts import host_of

OPENAI = providers.OPENAI.host
ANTHROPIC = providers.ANTHROPIC.host
GEMINI = providers.GEMINI.host
VERTEX = providers.VERTEX.host
BEDROCK = providers.BEDROCK.host
LOOPBACK = providers.LOOPBACK

# Some hosts in the table of providers serve a website or other APIs too.
_API_PATH = r"(?<!cloudflare\.com/client)/(v\d|inference|openai|anthropic|chat/|api/(chat|generate))"
_MODEL_ONLY_HOSTS = (
    r"models\.(inference\.ai\.azure\.com|github\.ai)|generativelanguage\.googleapis\.com"
    r"|api\.(openai|anthropic|deepseek)\.com|api-inference\.huggingface\.co"
)
_DIFF = r"git\b.{0,60}\bdiff\b|\bDIFF\b"
_IMPORT = r"""\b(import|from|require\()\s*['"]?"""
_STARTS = r"""['"`]%s(['"],\s*\[?\s*['"]| )(-p|--print|exec)\b"""
_VENDORS_AGENTS = {"claude": "anthropic", "codex": "openai", "gemini": "gemini"}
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
    known = providers.provider_named(provider)
    return known.host if known else None


def host_of_model(name: str) -> str | None:
    """The host of a model that only its vendor serves, or of the gateway that its name starts with."""
    for provider, pattern in HOSTED_MODELS.items():
        if re.match(rf"(?i)([\w.-]+[/:])*({pattern})", name):
            gateway = default_host(name.partition("/")[0]) if "/" in name else None
            return gateway or default_host(provider)
    return None


def host_of_key(name: str) -> str | None:
    """The vendor whose key a variable or an input is named after."""
    words = re.sub(r"(?i)[_-](api[_-]?|oauth_|auth_)?(key|token).*", "", name).upper().replace("-", "_")
    for provider in providers.PROVIDERS:
        names = [*provider.prefixes.split(), *provider.ids.upper().split()]
        if provider.host != LOOPBACK and any(
            words.replace("_", "") == each.replace("_", "") or name in provider.key_variables
            for each in names
        ):
            return provider.host
    return host_of_key(name.partition("_")[2]) if "_" in words else None


def model_apis_in(text: str) -> list[str]:
    """The URLs of vendors' model APIs."""
    return [
        url[0]
        for url in re.finditer(r"https://([\w.-]+)[\w./:-]*", text)
        if (providers.provider_at(url[1]) and re.search(_API_PATH, url[0]))
        or re.fullmatch(_MODEL_ONLY_HOSTS, url[1])
    ]


def host_called_by(source: str) -> str | None:
    """The vendor whose API a program's code names, whose SDK it imports, or whose agent it starts."""
    imported = (name for name, packages in SDKS.items() if re.search(rf"{_IMPORT}({packages})\b", source))
    started = (vendor for name, vendor in _VENDORS_AGENTS.items() if re.search(_STARTS % name, source))
    return next(chain(map(host_of, model_apis_in(source)), map(default_host, (*imported, *started))), None)


def sends_changes(name: str, source: str) -> bool:
    """Whether a program shows a hosted model a diff or a commit, which an application has no reason to do."""
    is_about_changes = re.search(CHANGE_WORDS, name) or re.search(_DIFF, source)
    return bool(is_about_changes and host_called_by(source))


def router_base(configs: Configs, host: str | None) -> str | None:
    """The base URL at which the router stands in for a vendor, if it speaks that vendor's API."""
    return {OPENAI: f"{configs.router}/v1", ANTHROPIC: configs.router}.get(host or "")


def provider_destination(
    tool: str, provider: Setting, url: Setting, model: Setting, role: Role
) -> Destination:
    """For a slot that names a provider, and may give it a base URL."""
    why = f"the provider {quoted(provider.text)} has no base URL"
    return Destination(tool, provider, url, default_host(provider.text), why, role, model)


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
