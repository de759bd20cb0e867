"""Regular expressions that tell a file with agent settings from an ordinary one of the same kind."""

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

VARIABLE_MARKER = (
    rf"\b({URL_VARIABLES})\b|\b(AIDER|CLAUDE_CODE|GOOSE|OPENCODE|OPENHANDS|QWEN|GOOGLE_GENAI|OTEL_LOG)_"
    r"|\b(ANTHROPIC_\w*|LLM_|OPENAI_|GEMINI_)MODEL|MODEL.{0,200}[:-]cloud\b|(?i:\b(config(__|\.)model|__api_base))"
)
CONTAINER_MARKER = rf"{VARIABLE_MARKER}|image\W?:.{{0,200}}(aider|openhands|pr-agent|/goose)"
EDITOR_MARKER = (
    rf'{VARIABLE_MARKER}|"(mcp|github\.copilot|(roo-)?cline|kilo-code|tabby|twinny|cody|llama-vscode)[."]'
)

AGENT_WORDS = (
    r"(?<![a-z])(ai|llm|(chat)?gpt\d?|openai|claude|anthropic|codex|gemini|copilot|aider|opencode|openhands"
    r"|ollama|qwen|deepseek|goose|jules|devin|junie|coderabbit|pr[-_]agent|cursor)(?![a-z])"
)
MODEL_KEYS = rf"(?i:({_VENDORS}|claude|codex|llm|claude_code)[_-](api[_-]?key|key|oauth[_-]token|token))"
MODEL_PATHS = r"/chat/completions|/v1/(messages|responses)\b|[gG]enerateContent|/api/generate\b"
CI_MARKER = (
    rf"{VARIABLE_MARKER}|{MODEL_PATHS}|{MODEL_KEYS}|(?i:uses\W?:.{{0,200}}{AGENT_WORDS})"
    r"|((?<![\w.-])|\\n)(claude|codex|aider|opencode|gemini|qwen|openhands|pr[-_]agent|cursor-agent|copilot|kilo(code)?"
    r"|auggie|cline|coderabbit|continuedev|(goose|crush) (run|session)|(amp|cn|agent) -|cn remote"
    r"|droid exec|gh models|(kiro-cli|q) chat)\b"
)
