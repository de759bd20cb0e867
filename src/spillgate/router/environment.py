"""The variables that point an agent at a router."""

import json
import os
from contextlib import suppress
from pathlib import Path

from spillgate.documents.syntax import parse
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.policy.model import REMOTE_KEY_VARIABLE
from spillgate.routing.http import key_from

PLACEHOLDER_KEY = "spillgate-placeholder"
_ROUTED_KEYS = ("OPENAI_API_KEY", "CODEX_API_KEY", "ANTHROPIC_API_KEY")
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


def base_urls(url: str) -> dict[str, str]:
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE", "AIDER_OPENAI_API_BASE"), f"{url}/v1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "OLLAMA_API_BASE"), url),
    }


def agent_environment(url: str, folder: Path = Path()) -> dict[str, str]:
    """What to lay over this process's environment, so that an agent in `folder` calls the router at `url`."""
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
