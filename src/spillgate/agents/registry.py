"""The registry: which files, variables, commands and packages belong to which tool."""

import re
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

_NEVER = "(?!)"
VS_CODE_USER = tuple(
    f"{base}/Code/User" for base in (".config", "Library/Application Support", "AppData/Roaming")
)
MODEL_PATHS = r"/chat/completions|/v1/(messages|responses)\b|[gG]enerateContent|/api/generate\b"
YAML_FILE = r"[^/]+\.ya?ml"


class Reader(NamedTuple):
    """A module with `destinations(launch)`. The strings after `module` are regular expressions."""

    module: str
    files: str = _NEVER
    """Paths below the folder that they configure."""
    marker: str = ""
    """What a file of a common name must hold in order to be parsed."""
    home: tuple[str, ...] = ()
    """Paths below the home folder."""
    variables: str = _NEVER
    """Variables that show the tool to be in use."""
    command: str = _NEVER
    package: str = _NEVER
    """Its packages, container images and installers."""
    action: str = _NEVER
    follows_run: bool = False
    """Whether `spillgate run` redirects it by more than the shared base-URL variables."""

    def load(self) -> ModuleType:
        return import_module(f"spillgate.agents.{self.module}")


TOOLS = (
    Reader(
        "tools.claude",
        files=r"\.claude/settings(\.local)?\.json",
        home=(".claude/settings.json",),
        variables=r"CLAUDE_CODE_(USE_(BEDROCK|MANTLE|VERTEX|FOUNDRY|ANTHROPIC_AWS)|SUBAGENT_MODEL)"
        r"|OTEL_LOG_USER_PROMPTS|ANTHROPIC_(DEFAULT_(HAIKU|SONNET|OPUS|FABLE)|SMALL_FAST)_MODEL",
        command="claude",
        package=r"@anthropic-ai/claude-code|https://claude\.ai/install\.sh",
        action=r"anthropics/claude-code-(action(/base-action)?|base-action|security-review)",
        follows_run=True,
    ),
    Reader(
        "tools.aider",
        files=r"\.aider\.(conf|model\.settings)\.yml",
        home=(".aider.conf.yml", ".aider.model.settings.yml", ".env"),
        variables=r"AIDER_((WEAK_|EDITOR_)?MODEL|OPENAI_API_BASE|SONNET|OPUS|HAIKU|4O|DEEPSEEK)",
        command="aider",
        package=r"aider-(chat|install)|paulgauthier/aider(-full)?|https://aider\.chat/install\.sh",
        follows_run=True,
    ),
    Reader(
        "tools.codex",
        files=r"\.codex/config\.toml",
        home=(".codex/config.toml",),
        command="codex",
        package="@openai/codex",
        follows_run=True,
    ),
    Reader(
        "tools.continue_dev",
        files=r"\.continue/((agents|assistants|configs|models|mcpServers|data)/.+|config)\.(ya?ml|json)"
        r"|\.continuerc\.json",
        home=(".continue/config.yaml", ".continue/config.json", ".continue/.env"),
        command=r"cn (.* )?(-p|--print|remote)",
        package="@continuedev/cli",
    ),
    Reader(
        "tools.opencode",
        files=r"(\.(opencode|kilo)/)?(opencode|kilo)\.jsonc?|\.(opencode|kilo)/(agent|command|mode)s?/.+\.md",
        home=tuple(f".config/{id}/{id}.{end}" for id in ("opencode", "kilo") for end in ("json", "jsonc")),
        variables="OPENCODE_(CONFIG_CONTENT|AUTO_SHARE)",
        command=r"(opencode|kilo|kilocode) (.* )?(run|serve|--auto|-p|--prompt)",
        package=r"opencode-ai|@kilocode/cli|https://opencode\.ai/install",
        action=r"(sst|anomalyco)/opencode/github",
        follows_run=True,
    ),
    Reader(
        "tools.gemini",
        files=r"\.gemini/(settings\.json|\.env)",
        home=(".gemini/settings.json", ".gemini/.env"),
        command=r"gemini(?! (test|gather|gui)\b)",
        package="@google/gemini-cli",
        action="google-github-actions/run-gemini-cli|google-gemini/gemini-cli-action",
    ),
    Reader(
        "tools.qwen",
        files=r"\.qwen/(settings\.json|\.env)",
        home=(".qwen/settings.json", ".qwen/.env"),
        variables="QWEN_OAUTH",
        command="qwen",
        package="@qwen-code/qwen-code",
        action="qwenlm/qwen-code-action",
    ),
    Reader(
        "tools.crush",
        files=r"\.crush/crush\.json|\.?crush(rc|\.json)",
        home=(".config/crush/crush.json", ".config/crush/crushrc", ".local/share/crush/crush.json"),
        command="crush (.* )?run",
        package="@charmland/crush",
    ),
    Reader(
        "tools.goose",
        files=YAML_FILE,
        marker="GOOSE_PROVIDER|goose_provider|extensions:",
        home=(".config/goose/config.yaml",),
        variables=r"GOOSE_(\w+_)?PROVIDER",
        command="goose (run|session)",
        package=r"ghcr\.io/(block|aaif-goose)/goose",
    ),
    Reader(
        "tools.openhands",
        files=r"config\.toml|\.openhands/(config\.toml|agent_settings\.json)",
        marker=r'(?m)^\[llm[.\]]|"llm"\s*:',
        home=(".openhands/agent_settings.json",),
        variables=r"OPENHANDS_\w+|SANDBOX_(RUNTIME_CONTAINER_IMAGE|USER_ID|VOLUMES)|WORKSPACE_(BASE|MOUNT_PATH)",
        command=r"openhands([.-][\w.]+)?",
        package=r"openhands(-ai)?|[\w./-]*(all-hands-ai|openhands)/openhands",
    ),
    Reader(
        "tools.pr_agent",
        files=r"\.pr_agent\.toml",
        variables=r"(?i:config(__|\.)(model|fallback_models)|(openai|ollama)(__|\.)api_base)",
        command=r"pr[-_]agent(\.[\w.]+)?",
        package=r"pr-agent|(codiumai|pragent)/pr-agent",
        action=r"(the-pr-agent|qodo-ai|codium-ai)/pr-agent",
    ),
    Reader("tools.pr_agent", files=r"pyproject\.toml", marker=r"(?m)^\[tool\.pr-agent"),
    Reader("tools.litellm", files=YAML_FILE, marker="litellm_params"),
    Reader(
        "tools.zed",
        files=r"(\.zed|\.config/zed)/settings\.json",
        marker=r'"(context_servers|language_models|agent|assistant|edit_predictions?(_provider)?)"',
        home=(".config/zed/settings.json",),
    ),
    Reader(
        "tools.mcp_list",
        files=r"\.mcp\.json|(\.[\w-]+(/settings|/windsurf)?|Code/User)/mcp([_-]config)?\.json|\.claude\.json",
        home=(
            ".claude.json",
            ".cursor/mcp.json",
            ".codeium/windsurf/mcp_config.json",
            *(f"{folder}/mcp.json" for folder in VS_CODE_USER),
        ),
    ),
    Reader(
        "tools.mcp_list",
        files=r"[\w.-]*mcp[\w.-]*\.jsonc?|claude_desktop_config\.json|\.claude-plugin/plugin\.json"
        r"|gemini-extension\.json|\.amp/settings\.json|\.(amazonq|kiro)/[\w-]*agents/[^/]+\.json",
        marker=r'mcpServers"\s*:\s*\{',
    ),
    Reader(
        "tools.cursor", files=r"\.cursor/environment\.json", command=r"cursor-agent|agent (.* )?(-p|--print)"
    ),
    Reader("tools.copilot", command=r"(gh )?copilot (.* )?(-p|--prompt|suggest)", package="@github/copilot"),
    Reader("tools.http_call", command=rf"(curl|wget|http) .*({MODEL_PATHS})\S*"),
    Reader(
        "tools.hosted",
        command=r"amp (.* )?(-x|--execute)|droid exec|auggie|cline|(kiro-cli|q) chat|gh models (run|eval)"
        r"|coderabbit (review|--\S+)",
        action=r"github/ai-(moderator|assessment-comment-labeler)|cursor/[\w-]*agent[\w-]*",
    ),
)


def reader_of_package(name: str) -> Reader | None:
    """`name` may end in a version, a tag or extras."""
    return next((each for each in TOOLS if re.fullmatch(rf"({each.package})([@:=<>~\[].*)?", name)), None)


def reader_of_action(name: str) -> Reader | None:
    return next((reader for reader in TOOLS if re.fullmatch(reader.action, name)), None)
