"""Picking agent configs out of a list of paths, by name alone. It imports no parser and no tool."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from spillgate.agents.markers import CONTAINER_MARKER, EDITOR_MARKER, VARIABLE_MARKER
from spillgate.agents.reader import YAML_FILE, Reader
from spillgate.agents.registry import TOOLS, VS_CODE_USER
from spillgate.policy.model import NO_POLICY
from spillgate.repo.git import POLICY_NAME
from spillgate.repo.trees import Tree

if TYPE_CHECKING:
    from spillgate.agents.configs import Configs

_COMPOSE_FILE = r"([\w.-]+[.-])?compose([._-][^/]+)?\.ya?ml"
_MAY_NAME_A_SERVICE = r"http://(?!localhost|127\.)|https://[\w-]+[:/]|_HOST\b"
# These can hand variables or a command to any of the tools.
_OTHER_FILES = (
    Reader(
        "environments.dotenv",
        r"\.env([._-][^/]+)?|[^/]+\.env(\.\w+)?|env\.(example|sample|template)",
        VARIABLE_MARKER,
    ),
    Reader("environments.envrc", r"\.envrc([._-][^/]+)?", rf"{VARIABLE_MARKER}|dotenv|source"),
    Reader("environments.compose", _COMPOSE_FILE, CONTAINER_MARKER),
    Reader("environments.devcontainer", r"\.devcontainer(/([^/]+/)?devcontainer)?\.json", EDITOR_MARKER),
    Reader(
        "tools.vscode",
        r"(\.vscode|Code/User)/settings\.json|[^/]+\.code-workspace",
        EDITOR_MARKER,
        home=tuple(f"{folder}/settings.json" for folder in VS_CODE_USER),
    ),
    Reader("tasks.mise", r"\.?mise(\.\w+)?\.toml|\.(config/)?mise/config\.toml"),
    Reader("ci.github", rf"\.(github|gitea|forgejo)/workflows/{YAML_FILE}", "jobs"),
    Reader("ci.gitlab", r"[^/]*\.gitlab-ci[^/]*\.ya?ml|\.gitlab(-ci)?/.+\.ya?ml", "script|include"),
    Reader(
        "ci.pipelines",
        r"\.circleci/[^/]+\.ya?ml|\.?azure-pipelines?([._-][^/]*|/.+)?\.ya?ml|\.(azuredevops|pipelines)/.+\.ya?ml"
        r"|(bitbucket-pipelines|\.drone|\.travis|\.woodpecker(/[^/]+)?|\.buildkite/[^/]+)\.ya?ml",
    ),
)
_GIT_HOOKS = r"pre-(commit|push|merge-commit)|(prepare-)?commit-msg|post-(commit|merge|checkout)"
# Most commits to these have nothing to do with agents, so their text decides whether a change matters.
TASK_FILES = (
    Reader("tasks.make", r"(GNUm|[Mm])akefile(\.[\w-]+)?|[^/]+\.mk"),
    Reader("tasks.just", r"\.?[Jj]ustfile|[^/]+\.just"),
    Reader("tasks.dockerfile", r"([\w.-]+\.)?(Docker|Container)file([._-][\w.-]+)?(?<!ignore)"),
    Reader("tasks.script", rf"({_GIT_HOOKS})(\.sh)?|(\.mise-tasks|\.(config/)?mise/tasks)/.+"),
    Reader(
        "tasks.listed",
        r"(package|deno|composer)\.json|(\.pre-commit-config|\.?lefthook(-local)?|[Tt]askfile(\.dist)?)\.ya?ml",
    ),
)
# A dot-file or a config in a dot-folder, unless it is known to be no agent's.
UNKNOWN_TOOL = Reader(
    "tools.unknown",
    r"\.(?!(git\w*|idea|vs\w*|devcontainer|circleci|venv|yarn|changeset|next|cache|obsidian|terraform)/)"
    r"(?!spillgate)[\w-]+(/[^/]+){0,2}\.(jsonc?|ya?ml|toml)",
)
READERS = (*TOOLS, *_OTHER_FILES, *TASK_FILES, UNKNOWN_TOOL)

# Files that a config or a pipeline can pull in under a name of its own choosing.
_INCLUDED = rf".*\.(ya?ml|sh|bash)|(.*[._-])?env(rc)?([._-].*)?|.*settings.*\.json|{re.escape(POLICY_NAME)}"
_ENDINGS = (
    ".json",
    ".jsonc",
    ".yml",
    ".yaml",
    ".toml",
    ".json5",
    ".code-workspace",
    ".mk",
    ".just",
    "crushrc",
)
_NAME_PARTS = re.compile(r"env|file|commit|pre-push|post-")
_CONFIG_FOLDER = r"(?<![^/])(\.[^/]*|Code)/"


def may_affect_agents(changed: Collection[str], tree: Tree) -> bool:
    """Whether a change that leads to `tree` could bring in an agent finding."""
    tasks = _named(changed, "|".join(reader.files for reader in TASK_FILES))
    compose_files = _named(changed, _COMPOSE_FILE)
    if any(map(may_configure_agent, set(changed) - tasks - compose_files)):
        return True
    if not tasks and not compose_files:
        return False
    from spillgate.agents.configs import Configs

    configs = Configs(tree, NO_POLICY)
    if compose_files and _compose_matters(configs, compose_files):
        return True
    if tasks:
        from spillgate.agents.scripts.relevance import leads_to_agent

        if any(leads_to_agent(configs, path, in_ci=False) for path in tasks):
            return True
    return bool(configs.unreadable)


def _named(paths: Collection[str], names: str) -> set[str]:
    return {path for path in paths if re.fullmatch(names, path.rpartition("/")[2])}


def _compose_matters(configs: "Configs", changed: set[str]) -> bool:
    """A Compose file sets an agent up itself, or makes a service local that some other config names."""
    if any(configs.mentions(path, mark) for path in changed for mark in (CONTAINER_MARKER, "litellm_params")):
        return True
    return any(
        configs.mentions(path, VARIABLE_MARKER if reader in TASK_FILES else reader.marker)
        for reader, _, path in find_configs(configs.listed)
        if not reader.module.startswith("ci.") and configs.mentions(path, _MAY_NAME_A_SERVICE)
    )


def may_configure_agent(path: str) -> bool:
    """Whether a change to this file could change an agent finding."""
    name = path.rpartition("/")[2]
    is_linked_folder = name.startswith(".") and f"\\{name}/" in _any_config().pattern
    return bool(is_linked_folder or re.fullmatch(_INCLUDED, name) or next(find_configs([path]), None))


def find_configs(paths: Iterable[str]) -> Iterator[tuple[Reader, str, str]]:
    """Each config among `paths`: its reader, the folder that it configures, and its path."""
    for path in paths:
        is_hidden = path.startswith(".") or "/." in path
        if not (is_hidden or path.endswith(_ENDINGS) or _NAME_PARTS.search(path)):
            continue
        folders = re.finditer(_CONFIG_FOLDER, path) if is_hidden or "Code/" in path else ()
        matched: set[Reader] = set()
        for start in (*(folder.start() for folder in folders), path.rfind("/") + 1):
            for reader in _readers_of(path[start:]):
                if reader not in matched:
                    matched.add(reader)
                    yield reader, path[:start].removesuffix("/"), path


@lru_cache(maxsize=1024)
def _readers_of(name: str) -> list[Reader]:
    if not _any_config().fullmatch(name):
        return []
    return [reader for reader in READERS if re.fullmatch(reader.files, name)]


@cache
def _any_config() -> re.Pattern[str]:
    return re.compile("|".join(reader.files for reader in READERS))
