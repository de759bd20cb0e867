"""Regular expressions that tell a file with agent settings from an ordinary one of the same kind."""

from spillgate.agents.registry import TOOLS

_VENDORS = (
    "OPENAI|ANTHROPIC|OLLAMA|GEMINI|OPENROUTER|DEEPSEEK|MISTRAL|CODESTRAL|GROQ|XAI|TOGETHER_AI|FIREWORKS"
    "|CEREBRAS|NVIDIA_NIM|DASHSCOPE|MOONSHOT|LM_STUDIO|HOSTED_VLLM|LLAMAFILE|LITELLM_PROXY|OPENAI_LIKE"
)
URL_VARIABLES = (
    rf"({_VENDORS}|AZURE|LLM)_API_BASE|(OPENAI|ANTHROPIC|OLLAMA|LITELLM)_HOST|CODE_ASSIST_ENDPOINT"
    r"|(OPENAI|ANTHROPIC|OLLAMA|GEMINI)_API_(ENDPOINT|URL|BASE_URL)"
    r"|(OPENAI|OLLAMA|LLM|CODEX_OSS|GOOGLE_GEMINI|GOOGLE_VERTEX|COPILOT_PROVIDER|ANTHROPIC(_[A-Z_]+)?)_BASE_URL"
)
"""Base URLs that the supported agents read."""

AGENT_WORDS = (
    r"(?<![a-z])(ai|llm|(chat)?gpt\d?|openai|claude|anthropic|codex|gemini|copilot|aider|opencode|openhands"
    r"|ollama|qwen|deepseek|goose|jules|devin|junie|coderabbit|pr[-_]agent|cursor)(?![a-z])"
)
"""What the names of agents' actions hold."""
MODEL_KEYS = rf"(?i:({_VENDORS}|claude|codex|llm|claude_code)[_-](api[_-]?key|key|oauth[_-]token|token))"

_VARIABLES = "|".join(tool.variables for tool in TOOLS)
# In a file, a command may go on over several lines.
_COMMANDS = "|".join(tool.command.replace(".*", "(?s:.{0,400})") for tool in TOOLS)
_PACKAGES = "|".join(tool.package for tool in TOOLS)
_ACTIONS = "|".join(tool.action for tool in TOOLS)

VARIABLE_MARKER = rf"\b({URL_VARIABLES}|{_VARIABLES})\b|MODEL.{{0,200}}[:-]cloud\b"
CONTAINER_MARKER = rf"{VARIABLE_MARKER}|image\W?:.{{0,200}}({_PACKAGES})"
EDITOR_MARKER = (
    rf'{VARIABLE_MARKER}|"(mcp|github\.copilot|(roo-)?cline|kilo-code|tabby|twinny|cody|llama-vscode)[."]'
)
CI_MARKER = (
    rf"{VARIABLE_MARKER}|\b{MODEL_KEYS}|(?i:uses\W?:.{{0,200}}({AGENT_WORDS}|{_ACTIONS}))"
    rf"|((?<![\w.-])|\\n)({_COMMANDS}|{_PACKAGES})(?!\w)"
)
