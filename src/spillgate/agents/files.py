"""The registry: which files, variables, commands and packages belong to which tool.

It imports no parser and no tool, so that asking about a name costs next to nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from spillgate.repo import POLICY_NAME


class Reader(NamedTuple):
    """All but `module` and `home` are regular expressions that must match in full."""

    module: str
    files: str = ""
    """Paths below the folder that they configure."""
    home: tuple[str, ...] = ()
    """Paths below the home folder."""
    variables: str = ""
    """Variables that only this tool reads, and that choose its model."""
    command: str = ""
    package: str = ""
    """Its package, container image or installer."""

    def load(self) -> ModuleType:
        return import_module(f"spillgate.agents.{self.module}")


READERS = (
    Reader(
        "tools.claude",
        r"\.claude/settings(?:\.local)?\.json",
        (".claude/settings.json",),
        r"CLAUDE_CODE_(USE_(BEDROCK|MANTLE|VERTEX|FOUNDRY|ANTHROPIC_AWS)|SUBAGENT_MODEL)|OTEL_LOG_USER_PROMPTS"
        r"|ANTHROPIC_(DEFAULT_(HAIKU|SONNET|OPUS|FABLE)|SMALL_FAST)_MODEL",
        "claude",
        r"@anthropic-ai/claude-code|https://claude\.ai/install\.sh",
    ),
    Reader(
        "tools.aider",
        r"\.aider\.conf\.yml",
        (".aider.conf.yml", ".aider.model.settings.yml", ".env"),
        r"AIDER_((WEAK_|EDITOR_)?MODEL|OPENAI_API_BASE|SONNET|OPUS|HAIKU|4O|DEEPSEEK)",
        "aider",
        r"aider-(chat|install)|paulgauthier/aider(-full)?|https://aider\.chat/install\.sh",
    ),
)

# Files that a config can pull in under a name of its own choosing.
_INCLUDED = rf"[^/]*\.(?:ya?ml|sh|bash|env)|\.?env(?:rc)?(?:[._-][^/]*)?|{re.escape(POLICY_NAME)}"


def may_configure_agent(path: str) -> bool:
    """Whether a change to this file could change an agent finding, judging by its name alone."""
    return bool(re.fullmatch(_INCLUDED, path.rpartition("/")[2]) or next(configs([path]), None))


def configs(paths: Iterable[str]) -> Iterator[tuple[Reader, str, str]]:
    """Each config among `paths`: its reader, the folder that it configures, and its path."""
    for path in filter(_could_be_config, paths):
        for reader, pattern in _file_patterns():
            if match := pattern.search(path):
                yield reader, path[: match.start()], path


def _could_be_config(path: str) -> bool:
    """Spares a large tree the patterns."""
    name = path[path.rfind("/") + 1 :]
    endings = (".json", ".jsonc", ".yml", ".yaml", ".toml", ".env", "crushrc", ".code-workspace")
    return (
        name.endswith(endings)
        or name.startswith((".env", "env."))
        or ".opencode/" in path
        or ".kilo/" in path
    )


@cache
def _file_patterns() -> list[tuple[Reader, re.Pattern[str]]]:
    return [(reader, re.compile(rf"(?:^|/)(?:{reader.files})$")) for reader in READERS if reader.files]
