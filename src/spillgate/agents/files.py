"""Picking agent configs out of a list of paths, by name alone. It imports no parser and no tool."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from spillgate.agents.markers import CONTAINER_MARKER, EDITOR_MARKER, VARIABLE_MARKER
from spillgate.agents.registry import TOOLS, VS_CODE_USER, YAML_FILE, Reader
from spillgate.repo.git import POLICY_NAME

# These can hand variables or a command to any of the tools.
_OTHER_FILES = (
    Reader(
        "environments.dotenv",
        r"\.env([._-][^/]+)?|[^/]+\.env(\.\w+)?|env\.(example|sample|template)",
        VARIABLE_MARKER,
    ),
    Reader("environments.envrc", r"\.envrc([._-][^/]+)?", rf"{VARIABLE_MARKER}|dotenv|source"),
    Reader("environments.compose", r"([\w.-]+[.-])?compose([._-][^/]+)?\.ya?ml", CONTAINER_MARKER),
    Reader("environments.devcontainer", r"\.devcontainer(/([^/]+/)?devcontainer)?\.json", EDITOR_MARKER),
    Reader(
        "tools.vscode",
        r"(\.vscode|Code/User)/settings\.json|[^/]+\.code-workspace",
        EDITOR_MARKER,
        home=tuple(f"{folder}/settings.json" for folder in VS_CODE_USER),
    ),
    Reader("ci.github", rf"\.(github|gitea|forgejo)/workflows/{YAML_FILE}", "jobs"),
    Reader("ci.gitlab", r"[^/]*\.gitlab-ci[^/]*\.ya?ml|\.gitlab(-ci)?/.+\.ya?ml", "script|include"),
)
READERS = (*TOOLS, *_OTHER_FILES)

# Files that a config or a pipeline can pull in under a name of its own choosing.
_INCLUDED = rf".*\.(ya?ml|sh|bash)|(.*[._-])?env(rc)?([._-].*)?|.*settings.*\.json|{re.escape(POLICY_NAME)}"
_ENDINGS = (".json", ".jsonc", ".yml", ".yaml", ".toml", "crushrc", ".code-workspace")
_CONFIG_FOLDER = r"(?<![^/])(\.[^/]*|Code)/"


def may_configure_agent(path: str) -> bool:
    """Whether a change to this file could change an agent finding."""
    return bool(re.fullmatch(_INCLUDED, path.rpartition("/")[2]) or next(find_configs([path]), None))


def find_configs(paths: Iterable[str]) -> Iterator[tuple[Reader, str, str]]:
    """Each config among `paths`: its reader, the folder that it configures, and its path."""
    for path in paths:
        is_hidden = path.startswith(".") or "/." in path
        if not (is_hidden or path.endswith(_ENDINGS) or "env" in path):
            continue
        folders = re.finditer(_CONFIG_FOLDER, path) if is_hidden or "Code/" in path else ()
        matched: set[str] = set()
        for start in (*(folder.start() for folder in folders), path.rfind("/") + 1):
            for reader in _readers_of(path[start:]):
                if reader.module not in matched:
                    matched.add(reader.module)
                    yield reader, path[:start].removesuffix("/"), path


@lru_cache(maxsize=1024)
def _readers_of(name: str) -> list[Reader]:
    if not _any_config().fullmatch(name):
        return []
    return [reader for reader in READERS if re.fullmatch(reader.files, name)]


@cache
def _any_config() -> re.Pattern[str]:
    return re.compile("|".join(reader.files for reader in READERS))
