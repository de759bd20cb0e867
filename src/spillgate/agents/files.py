"""The registry: which files, variables, commands and packages belong to which tool.

It imports no parser and no tool, so that asking about a name costs next to nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from spillgate.agents.markers import CONTAINER_MARKER, EDITOR_MARKER, VARIABLE_MARKER
from spillgate.repo import POLICY_NAME

_NEVER = "(?!)"
_YAML = r"[^/]+\.ya?ml"


class Reader(NamedTuple):
    """A module with `destinations(launch)`. All fields but `module` and `home` are regular expressions."""

    module: str
    files: str = _NEVER
    """Paths below the folder that they configure."""
    marker: str = ""
    """What a file of a common name must hold in order to be parsed."""
    home: str = ""
    """Paths below the home folder, with spaces between them. Names only: they are not searched for."""
    variables: str = _NEVER
    """Variables that show the tool to be in use."""
    command: str = _NEVER
    package: str = _NEVER
    """Its packages, container images and installers."""
    action: str = _NEVER

    def load(self) -> ModuleType:
        return import_module(f"spillgate.agents.{self.module}")


READERS = (
    Reader(
        "tools.claude",
        r"\.claude/settings(\.local)?\.json",
        home=".claude/settings.json",
        variables=r"CLAUDE_CODE_(USE_(BEDROCK|MANTLE|VERTEX|FOUNDRY|ANTHROPIC_AWS)|SUBAGENT_MODEL)"
        r"|OTEL_LOG_USER_PROMPTS|ANTHROPIC_(DEFAULT_(HAIKU|SONNET|OPUS|FABLE)|SMALL_FAST)_MODEL",
        command="claude",
        package=r"@anthropic-ai/claude-code|https://claude\.ai/install\.sh",
        action=r"anthropics/claude-code-(action(/base-action)?|base-action|security-review)",
    ),
    Reader(
        "tools.aider",
        r"\.aider\.conf\.yml",
        home=".aider.conf.yml",
        variables=r"AIDER_((WEAK_|EDITOR_)?MODEL|OPENAI_API_BASE|SONNET|OPUS|HAIKU|4O|DEEPSEEK)",
        command="aider",
        package=r"aider-(chat|install)|paulgauthier/aider(-full)?|https://aider\.chat/install\.sh",
    ),
    Reader(
        "tools.codex", r"\.codex/config\.toml", "", ".codex/config.toml", _NEVER, "codex", "@openai/codex"
    ),
    Reader(
        "tools.continue_dev",
        r"\.continue/((agents|assistants|configs|models|mcpServers|data)/.+|config)\.(ya?ml|json)|\.continuerc\.json",
        home=".continue/config.yaml .continue/config.json",
        command=r"cn (.* )?(-p|--print)",
        package="@continuedev/cli",
    ),
    Reader(
        "tools.opencode",
        r"\.(opencode|kilo)/((opencode|kilo)\.jsonc?|(agent|command|mode)s?/.+\.md)|(opencode|kilo)\.jsonc?",
        home=".config/opencode/opencode.json .config/opencode/opencode.jsonc .config/kilo/kilo.json "
        ".config/kilo/kilo.jsonc",
        variables="OPENCODE_(CONFIG_CONTENT|AUTO_SHARE)",
        command=r"(opencode|kilo|kilocode) (.* )?(run|serve|--auto|-p|--prompt)",
        package=r"opencode-ai|@kilocode/cli|https://opencode\.ai/install",
        action=r"(sst|anomalyco)/opencode/github",
    ),
    Reader(
        "tools.gemini",
        r"\.gemini/(settings\.json|\.env)",
        home=".gemini/settings.json",
        command=r"gemini(?! (test|gather|gui)\b)",
        package="@google/gemini-cli",
        action="google-github-actions/run-gemini-cli|google-gemini/gemini-cli-action",
    ),
    Reader(
        "tools.qwen",
        r"\.qwen/(settings\.json|\.env)",
        home=".qwen/settings.json",
        variables="QWEN_OAUTH",
        command="qwen",
        package="@qwen-code/qwen-code",
        action="qwenlm/qwen-code-action",
    ),
    Reader(
        "tools.crush",
        r"\.crush/crush\.json|\.?crush(rc|\.json)",
        home=".config/crush/crush.json .config/crush/crushrc .local/share/crush/crush.json",
        command="crush (.* )?run",
        package="@charmland/crush",
    ),
    Reader(
        "tools.goose",
        _YAML,
        r"(?m)^GOOSE_PROVIDER:|^ +goose_provider:|^extensions:\s[\s\S]*type: *[\"']?(streamable_http|sse)\b",
        ".config/goose/config.yaml",
        r"GOOSE_(\w+_)?PROVIDER",
        "goose (run|session)",
        r"ghcr\.io/(block|aaif-goose)/goose",
    ),
    Reader(
        "tools.openhands",
        r"config\.toml|\.openhands/(config\.toml|agent_settings\.json)",
        r'(?m)^\[llm[.\]]|"llm"\s*:',
        ".openhands/agent_settings.json",
        r"OPENHANDS_\w+|SANDBOX_(RUNTIME_CONTAINER_IMAGE|USER_ID|VOLUMES)|WORKSPACE_MOUNT_PATH",
        r"openhands([.-][\w.]+)?",
        r"openhands(-ai)?|[\w./-]*(all-hands-ai|openhands)/openhands",
    ),
    Reader(
        "tools.pr_agent",
        r"\.pr_agent\.toml",
        variables=r"(?i:config(__|\.)(model|fallback_models)|(openai|ollama)(__|\.)api_base)",
        command=r"pr[-_]agent(\.[\w.]+)?",
        package=r"pr-agent|(codiumai|pragent)/pr-agent",
        action=r"(the-pr-agent|qodo-ai|codium-ai)/pr-agent",
    ),
    Reader("tools.pr_agent", r"pyproject\.toml", r"(?m)^\[tool\.pr-agent"),
    Reader("tools.litellm", _YAML, r"""(?ms)^[{"']*(model_list|proxy_config)["']?\s*:.*litellm_params"""),
    Reader(
        "tools.zed",
        r"(\.zed|\.config/zed)/settings\.json",
        r'"(context_servers|language_models|agent|assistant|edit_predictions?(_provider)?)"',
        ".config/zed/settings.json",
    ),
    Reader(
        "tools.vscode",
        r"(\.vscode|Code/User)/settings\.json|[^/]+\.code-workspace",
        EDITOR_MARKER,
        ".config/Code/User/settings.json",
    ),
    Reader(
        "tools.mcp_list",
        r"\.mcp\.json|\.[\w-]+/(settings/)?mcp([_-]config)?\.json|Code/User/mcp\.json|\.claude\.json",
        home=".claude.json .cursor/mcp.json .config/Code/User/mcp.json .codeium/windsurf/mcp_config.json",
    ),
    Reader(
        "tools.mcp_list",
        r"[\w.-]*mcp[\w.-]*\.jsonc?|claude_desktop_config\.json|\.claude-plugin/plugin\.json"
        r"|gemini-extension\.json|\.amp/settings\.json|\.(amazonq|kiro)/[\w-]*agents/[^/]+\.json",
        r'mcpServers"\s*:\s*\{',
    ),
    Reader("tools.cursor", r"\.cursor/environment\.json", command=r"cursor-agent|agent (.* )?(-p|--print)"),
    Reader(
        "tools.copilot",
        command=r"(gh )?copilot (.* )?(-p|--prompt|suggest|explain)",
        package="@github/copilot",
    ),
    Reader(
        "tools.hosted",
        command=r"amp (.* )?(-x|--execute)|droid exec|auggie|cline|(kiro-cli|q) chat|gh models (run|eval)"
        r"|coderabbit (review|--\S+)",
    ),
    Reader(
        "carriers.dotenv", r"(\.env([._-][^/]+)?|[^/]+\.env|env\.(example|sample|template))", VARIABLE_MARKER
    ),
    Reader("carriers.envrc", r"\.envrc([._-][^/]+)?", rf"{VARIABLE_MARKER}|dotenv|source"),
    Reader("carriers.compose", r"([\w.-]+[.-])?compose([._-][^/]+)?\.ya?ml", CONTAINER_MARKER),
    Reader("carriers.devcontainer", r"\.devcontainer(/([^/]+/)?devcontainer)?\.json", EDITOR_MARKER),
    Reader("ci.github", rf"\.(github|gitea|forgejo)/workflows/{_YAML}"),
    Reader("ci.gitlab", r"[^/]*\.gitlab-ci[^/]*\.ya?ml|\.gitlab/(ci/)?.+\.ya?ml"),
)

# Files that a config or a pipeline can pull in under a name of its own choosing.
_INCLUDED = rf".*\.(ya?ml|sh|bash)|(.*[._-])?env(rc)?([._-].*)?|{re.escape(POLICY_NAME)}"
_ENDINGS = (".json", ".jsonc", ".yml", ".yaml", ".toml", ".env", "crushrc", ".code-workspace")


def may_configure_agent(path: str) -> bool:
    """Whether a change to this file could change an agent finding, judging by its name alone."""
    return bool(re.fullmatch(_INCLUDED, path.rpartition("/")[2]) or next(configs([path]), None))


def configs(paths: Iterable[str]) -> Iterator[tuple[Reader, str, str]]:
    """Each config among `paths`: its reader, the folder that it configures, and its path."""
    for path in paths:
        if (
            path.endswith(_ENDINGS)
            or ".env" in path
            or "env." in path
            or ".opencode/" in path
            or ".kilo/" in path
        ):
            for reader, pattern in _file_patterns():
                if match := pattern.search(path):
                    yield reader, path[: match.start()], path


def reader_of_package(name: str) -> Reader | None:
    """`name` may end in a version, a tag or extras."""
    return next((each for each in READERS if re.fullmatch(rf"({each.package})([@:=<>~\[].*)?", name)), None)


def reader_of_action(name: str) -> Reader | None:
    return next((reader for reader in READERS if re.fullmatch(reader.action, name)), None)


@cache
def _file_patterns() -> list[tuple[Reader, re.Pattern[str]]]:
    return [
        (reader, re.compile(rf"(?:^|/)(?:{reader.files})$")) for reader in READERS if reader.files != _NEVER
    ]
