"""The variables that point SDKs and Claude Code at a router, and take their real keys away."""

import re
from collections.abc import Mapping

from spillgate.lanes.http import key_from
from spillgate.policy.model import LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE
from spillgate.providers import KEY_VARIABLES
from spillgate.runner.agent_model import AgentModel

PLACEHOLDER_KEY = "spillgate-placeholder"
LANE_KEYS = (LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE)
_ROUTED_KEYS = ("OPENAI_API_KEY", "CODEX_API_KEY", "ANTHROPIC_API_KEY")
# With any of these, Claude Code does not call ANTHROPIC_BASE_URL.
_CLAUDE_BYPASSES = (
    "ANTHROPIC_UNIX_SOCKET", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_GATEWAY", "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
)  # fmt: skip
# Claude Code 2.1 starts with 13,000 tokens and keeps a reserve. Told of 32,768, it compacts on every turn.
_SMALLEST_CLAUDE_CONTEXT = 60_000
# A shorter one, such as `none` or `local`, is a stand-in that other variables hold by chance.
_SHORTEST_KEY = 8


def base_urls(url: str) -> dict[str, str]:
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE", "AIDER_OPENAI_API_BASE"), f"{url}/v1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "OLLAMA_API_BASE"), url),
    }


def keys() -> dict[str, str]:
    """Most are empty, because even a placeholder would make an agent choose that vendor."""
    return dict.fromkeys((*KEY_VARIABLES, *LANE_KEYS), "") | dict.fromkeys(_ROUTED_KEYS, PLACEHOLDER_KEY)


def no_proxy(environment: Mapping[str, str]) -> dict[str, str]:
    """A proxy would be sent every request before the router had judged it."""
    bypassed = environment.get("no_proxy") or environment.get("NO_PROXY")
    return dict.fromkeys(("NO_PROXY", "no_proxy"), f"{bypassed},127.0.0.1" if bypassed else "127.0.0.1")


def router_variables(url: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What to lay over `environment`."""
    return {
        **{name: "" for name, value in environment.items() if _holds_a_lanes_key(value)},
        **{name: value for name, value in keys().items() if value or name in environment},
        **base_urls(url),
        **no_proxy(environment),
    }


def claude_variables(model: AgentModel, environment: Mapping[str, str]) -> dict[str, str]:
    told = {f"ANTHROPIC_DEFAULT_{tier.upper()}_MODEL": name for tier, name in model.tiers}
    if model.output_tokens:
        told["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(model.output_tokens)
    if model.context_tokens and model.context_tokens >= _SMALLEST_CLAUDE_CONTEXT:
        # Its default model would have a million tokens, whatever the next variable says.
        told["CLAUDE_CODE_DISABLE_1M_CONTEXT"] = "1"
        told["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(model.context_tokens)
    return {
        **{name: value for name, value in told.items() if name not in environment},
        **{name: "" for name in _CLAUDE_BYPASSES if name in environment},
        # Without this, a repository's settings file overrides ANTHROPIC_BASE_URL.
        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _holds_a_lanes_key(value: str) -> bool:
    """As a word of its own: the key `lm-studio` is also a folder on its users' PATH."""
    lane_keys = (key for key in map(key_from, LANE_KEYS) if key and len(key) >= _SHORTEST_KEY)
    return any(re.search(rf"(?<![\w./-]){re.escape(key)}(?![\w/-])", value) for key in lane_keys)
