"""The variables that point SDKs and Claude Code at a router, and take their real keys away."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from spillgate.documents.syntax import parse
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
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
    if model.context_tokens:
        # Its default model would have a million tokens, whatever the next variable says.
        told["CLAUDE_CODE_DISABLE_1M_CONTEXT"] = "1"
        told["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(model.context_tokens)
        told["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(model.output_tokens)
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


# Emptied, because even a placeholder would make an agent choose that vendor and send it the prompt.
_OTHER_VENDORS = """
    AZURE AZURE_OPENAI CEREBRAS COHERE DASHSCOPE DEEPINFRA DEEPSEEK FIREWORKS GEMINI GOOGLE
    GOOGLE_GENERATIVE_AI GROQ MISTRAL MOONSHOT OPENCODE OPENROUTER PERPLEXITY TOGETHER TOGETHERAI XAI
"""
_BYPASSES = (
    "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
)  # fmt: skip
_OPENCODE_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")


def codex_settings(url: str) -> dict[str, str]:
    return {
        "model_provider": "spillgate",
        "model_providers.spillgate.name": "spillgate",
        "model_providers.spillgate.base_url": f"{url}/v1",
        "model_providers.spillgate.env_key": "OPENAI_API_KEY",
        # It is on by default, and a tool that the provider runs would hold every request back.
        "web_search": "disabled",
    }


def agent_environment(url: str) -> dict[str, str]:
    """For the later steps of a CI job, whose command lines are out of our reach."""
    scratch = mkdtemp(prefix="spillgate-", dir=os.environ.get("RUNNER_TEMP"))
    return variables(url, Path()) | codex_home(url, Path(scratch))


def codex_home(url: str, scratch: Path) -> dict[str, str]:
    """Codex reads no base URL from a variable or from a repository, so it gets a home that has one."""
    home = scratch / "codex"
    home.mkdir()
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in codex_settings(url).items())
    (home / "config.toml").write_text("".join(lines))
    return {"CODEX_HOME": str(home)}


def variables(url: str, folder: Path) -> dict[str, str]:
    """What to lay over this process's environment, so that an agent in `folder` calls the router."""
    vendor_keys = (f"{vendor}_API_KEY" for vendor in _OTHER_VENDORS.split())
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        **{name: "" for name in (*vendor_keys, *_BYPASSES, *_holders_of_remote_key()) if name in os.environ},
        **base_urls(url),
        **dict.fromkeys(_ROUTED_KEYS, PLACEHOLDER_KEY),
        # Without this, a repository's settings file overrides ANTHROPIC_BASE_URL.
        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENCODE_CONFIG_CONTENT": _opencode_config(url, folder),
        # A proxy would be sent every request before the router had judged it.
        **dict.fromkeys(("NO_PROXY", "no_proxy"), f"{bypassed},127.0.0.1" if bypassed else "127.0.0.1"),
    }


def _holders_of_remote_key() -> list[str]:
    key = key_from(REMOTE_KEY_VARIABLE)
    return [name for name, value in os.environ.items() if key and key in value.split()]


def _opencode_config(url: str, folder: Path) -> str:
    """OpenCode has no variable for a base URL, but this one is merged over its config files."""
    try:
        config = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
        providers = config.setdefault("provider", {})
        for name in sorted({"openai", "anthropic", *providers, *_opencode_providers(folder.resolve())}):
            providers.setdefault(name, {}).setdefault("options", {})["baseURL"] = f"{url}/v1"
    except (ValueError, TypeError, AttributeError):
        raise SpillgateError("OPENCODE_CONFIG_CONTENT is not an OpenCode config in plain JSON") from None
    return json.dumps(config)


def _opencode_providers(folder: Path) -> set[str]:
    names: set[str] = set()
    for above in (folder, *folder.parents, Path(os.path.expanduser("~/.config/opencode"))):
        for file in _OPENCODE_FILES:
            # OpenCode does not start on a file that it cannot read.
            with suppress(Unreadable):
                config = parse(decode_text(read_regular(above / file)), "jsonc").value
                declared = config.get("provider") if isinstance(config, dict) else None
                names.update(declared.value if declared and isinstance(declared.value, dict) else ())
    return names
