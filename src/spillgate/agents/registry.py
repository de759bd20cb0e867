"""The registry: which files, variables, commands and packages belong to which tool."""

import re

from spillgate.agents.reader import YAML_FILE, Reader
from spillgate.agents.services import SERVICES

VS_CODE_USER = tuple(
    f"{base}/Code/User" for base in (".config", "Library/Application Support", "AppData/Roaming")
)
MODEL_PATHS = (
    r"/chat/completions|/v1/(messages|responses|completions|claude_code)\b|[gG]enerateContent"
    r"|(11434|(?i:ollama)\S{0,60})/api/(generate|chat)\b|api-inference\.huggingface\.co|/ai/run/"
    r"|jules\.googleapis\.com|api\.devin\.ai|api\.cursor\.com/v\d/agents"
)
# A lone word after the name is a subcommand of some other program, since a prompt would be quoted.
_NO_SUBCOMMAND = r"(?! [a-z][\w-]*(\s|$))"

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
        command=rf"codex( (exec|e|review|resume|cloud)|{_NO_SUBCOMMAND})",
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
        keys=r"(small_)?model|providers?|mcp|agents?|permissions?|instructions|plugins?|tools|share|commands?"
        r"|(en|dis)abled_providers|lsp|formatter|mode|keybinds|skills|default_agent|autoshare|policies",
        variables="OPENCODE_(CONFIG_CONTENT|AUTO_SHARE)",
        command=rf"opencode2?{_NO_SUBCOMMAND}"
        r"|(opencode2?|kilo|kilocode) (.* )?(run|serve|web|--auto|--prompt)",
        package=r"opencode-ai|@opencode(-ai)?/cli|@kilocode/cli|https://opencode\.ai/install",
        action=r"(sst|anomalyco)/opencode/github",
        follows_run=True,
    ),
    Reader(
        "tools.gemini",
        files=r"\.gemini/(settings\.json|\.env)",
        home=(".gemini/settings.json", ".gemini/.env"),
        command=rf"gemini{_NO_SUBCOMMAND}",
        package="@google/gemini-cli",
        action="google-github-actions/run-gemini-cli|google-gemini/gemini-cli-action",
    ),
    Reader(
        "tools.qwen",
        files=r"\.qwen/(settings\.json|\.env)",
        home=(".qwen/settings.json", ".qwen/.env"),
        variables="QWEN_OAUTH",
        command=rf"qwen{_NO_SUBCOMMAND}",
        package="@qwen-code/qwen-code",
        action="qwenlm/qwen-code-action",
    ),
    Reader(
        "tools.crush",
        files=r"\.crush/crush\.json|\.?crush(rc|\.json)",
        home=(".config/crush/crush.json", ".config/crush/crushrc", ".local/share/crush/crush.json"),
        keys="providers|models|mcp|lsp|options|permissions|tools|hooks|env",
        command="crush (.* )?(run|--yolo)",
        program="crush",
        package="@charmland/crush",
    ),
    Reader(
        "tools.goose",
        files=YAML_FILE,
        marker="GOOSE_PROVIDER|goose_provider|extensions:",
        home=(".config/goose/config.yaml",),
        variables=r"GOOSE_(\w+_)?PROVIDER",
        command=r"goose (session|run (.* )?(-[ti]|--(text|instructions|recipe|no-session|provider)\S*))",
        program="goose",
        package=r"ghcr\.io/(block|aaif-goose)/goose|https://github\.com/(block|aaif-goose)/goose/releases/\S+",
    ),
    Reader(
        "tools.openhands",
        files=r"config\.toml|\.openhands/(config\.toml|agent_settings\.json)",
        marker=r'(?m)^\[llm[.\]]|"llm"\s*:',
        home=(".openhands/agent_settings.json",),
        variables=r"OPENHANDS_\w+|SANDBOX_(RUNTIME_CONTAINER_IMAGE|USER_ID|VOLUMES)|WORKSPACE_(BASE|MOUNT_PATH)",
        command=r"openhands([.-][\w.]+)?",
        package=r"openhands(-ai)?|(ghcr\.io/|docker\.[\w.-]+/)?(all-hands-ai|openhands)/openhands",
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
        "tools.copilot",
        command=r"(gh )?copilot (?!(app|env|svc|job|task|pipeline|deploy|init) )(.* )?"
        r"(-[pi]|--prompt\S*|--allow-(all|tool)\S*|--yolo|suggest|explain)",
        program="copilot",
        package=r"@github/copilot|https://gh\.io/copilot-install",
    ),
    Reader(
        "tools.pi",
        files=r"\.pi/(agent/)?(settings|models)\.json",
        home=(".pi/agent/settings.json", ".pi/agent/models.json"),
        command=r"pi (.* )?(-p|--print|--provider|--model)",
        program="pi",
        package=r"@[\w-]+/pi-coding-agent",
    ),
    Reader(
        "tools.taskmaster",
        files=r"\.taskmaster/config\.json|\.taskmasterconfig",
        command=r"task-master(-ai)? (parse-prd|expand|research|analyze-complexity|add-task|update(-\w+)?)",
    ),
    Reader(
        "tools.openclaw",
        files=r"(\.openclaw/)?openclaw\.json5?|(\.clawdbot/)?clawdbot\.json",
        keys=r"agents?|models|gateway|channels|auth|plugins|skills|tools|wizard|meta",
        home=(".openclaw/openclaw.json",),
        command=r"openclaw (agent|tui|start|gateway(?! (?!run)[a-z]))",
    ),
    Reader(
        "tools.vibe",
        files=r"\.vibe/config\.toml",
        home=(".vibe/config.toml",),
        command=r"vibe (.* )?(-p|--prompt)",
        program="vibe",
        package=r"mistral-vibe|https://mistral\.ai/vibe/install\.sh",
    ),
    Reader(
        "tools.hermes",
        files=r"\.hermes/(profiles/[^/]+/)?config\.ya?ml",
        home=(".hermes/config.yaml",),
        command=r"hermes (chat|-z)",
    ),
    Reader(
        "tools.claude_code_router",
        files=r"\.?claude-code-router/config\.json",
        home=(".claude-code-router/config.json",),
        command=r"(ccr|claude-code-router) (start|restart|code)",
    ),
    Reader(
        "tools.factory",
        files=r"\.factory/(settings(\.local)?|config)\.json",
        home=(".factory/settings.json",),
        command="droid exec",
        program="droid",
        package=r"https://app\.factory\.ai/cli",
        action=r"factory-ai/droid-[\w/-]+",
    ),
    Reader("tools.ollama", command=r"ollama (run|launch|pull)"),
    Reader("tools.llm", command=r"llm( prompt| (.* )?(-[mst]|--model|--system)|(?= ['\"$<>])( \S+)?)"),
    Reader(
        "tools.http_call", command=rf"(curl|wget|https?|Invoke-(RestMethod|WebRequest)) .*({MODEL_PATHS})\S*"
    ),
    *SERVICES,
)


def reader_of_package(name: str) -> Reader | None:
    """`name` may end in a version, a tag or extras."""
    return next((each for each in TOOLS if re.fullmatch(rf"({each.package})([@:=<>~\[].*)?", name)), None)


def reader_of_action(name: str) -> Reader | None:
    return next((reader for reader in TOOLS if re.fullmatch(reader.action, name)), None)
