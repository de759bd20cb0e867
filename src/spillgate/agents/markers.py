"""Regular expressions that tell a file with agent settings from an ordinary one of the same kind."""

from spillgate.agents.registry import MODEL_PATHS, TOOLS
from spillgate.providers import VARIABLE_PREFIXES

# Variables with these prefixes mostly belong to something other than a model.
_AMBIGUOUS = ("OR", "CO", "ARK", "GOOGLE", "AZURE", "POE", "KILO", "OPENCODE", "HELICONE", "HUGGINGFACE")
_VENDORS = "|".join(prefix for prefix in VARIABLE_PREFIXES if prefix not in _AMBIGUOUS)
URL_VARIABLES = (
    rf"({_VENDORS}|LLM)_(API_BASE|BASE_URL)|(OPENAI|ANTHROPIC|OLLAMA|LITELLM)_HOST|CODE_ASSIST_ENDPOINT"
    r"|(OPENAI|ANTHROPIC|OLLAMA|GEMINI)_API_(ENDPOINT|URL|BASE_URL)|AZURE_API_BASE"
    r"|(CODEX_OSS|GOOGLE_GEMINI|GOOGLE_VERTEX|COPILOT_PROVIDER|ANTHROPIC_[A-Z_]+)_BASE_URL"
)
"""Base URLs that the supported agents read."""

AGENT_WORDS = (
    r"(?<![a-z])(ai|llms?|genai|(chat)?gpt\d?|open_?ai|claude|anthropic|codex|gemini|copilot|aider|opencode"
    r"|openhands|ollama|qwen|deepseek|goose|jules|devin|junie|coderabbit|(pr|review|triage|coding)[-_]agent|cursor|openrouter|groq"
    r"|grok|mistral|kimi|glm|bedrock|droid|kiro|greptile|pullfrog|qodo|cline|kilocode|cagent)(?![a-z])"
)
"""What the names of agents' actions and scripts hold."""
CHANGE_WORDS = r"(?<!p)review|commit"
"""What the names of programs that work on a change hold."""
_OTHER_KEY_NAMES = (
    r"claude|claude_code|(lite)?llm|ai|(chat)?gpt|open_ai|open_router|glm|grok|qwen|opencode|cursor|devin|jules"
    r"|(gh|github)_models"
)
MODEL_KEYS = (
    rf"(?i:(?<![a-z])(?=[a-z]\w{{1,24}}[_-](?:api|key|o?auth|token|secret|bearer))(({_VENDORS}|{_OTHER_KEY_NAMES})"
    r"[_-](api[_-]?(keys?|token)|key|o?auth[_-]token|token)|(ai|llm)_[a-z]+_api_key"
    r"|(openai|gemini|groq)_(secret|api)(?![_-])|aws_bearer_token_bedrock)(?![a-z]))"
)
HOSTED_MODELS = {
    "bedrock": r"((us|eu|apac|global)\.)?(anthropic\.claude|amazon\.(nova|titan))-",
    "anthropic": r"claude-(\d|opus|sonnet|haiku|fable|instant)",
    "openai": r"gpt-[3-9]|chatgpt-|o[134](-mini|-pro|-preview)",
    "gemini": r"gemini-(\d|pro|flash)",
    "xai": r"grok-(\d|code|beta)",
    "deepseek": r"deepseek-(chat|reasoner)",
    "mistral": r"(mistral-(large|medium|small)|codestral)-latest",
    "dashscope": r"qwen\d?-(coder-)?(max|plus|turbo)",
}
"""By provider: the names of models that only their vendor serves."""
SDKS = {
    "openai": r"(ruby-|langchain[-_]|@langchain/|@ai-sdk/)?openai(-agents)?|@openai/(agents|codex-sdk)",
    "anthropic": r"(langchain[-_])?anthropic|@anthropic-ai/(claude-agent-)?sdk|claude-(agent|code)-sdk",
    "gemini": r"google-gen(erative)?ai|@google/(generative-ai|genai)|langchain[-_]google[-_]genai",
    "groq": r"groq(-sdk)?",
    "mistral": r"(@mistralai/)?mistralai",
    "azure": r"azure-ai-inference|@azure-rest/ai-inference",
    "dashscope": r"dashscope",
}
"""By provider: the packages through which programs call it."""

_VARIABLES = "|".join(tool.variables for tool in TOOLS)
# In a file, a command may go on over several lines.
_COMMANDS = "|".join(tool.command.replace(".*", "(?s:.{0,400})") for tool in TOOLS)
_PACKAGES = "|".join(tool.package for tool in TOOLS)
_ACTIONS = "|".join(tool.action for tool in TOOLS)
_MODELS = "|".join(HOSTED_MODELS.values())
_SDKS = "|".join(SDKS.values())

# The lookaheads at the start of the markers spare most places the long lists, which triples their speed.
VARIABLE_MARKER = (
    rf"\b(?=[A-Z]{{3}}|[co]\w+(__|\.))({URL_VARIABLES}|{_VARIABLES})\b|MODEL.{{0,200}}[:-]cloud\b"
)
CONTAINER_MARKER = (
    rf"{VARIABLE_MARKER}|image\W?:.{{0,200}}({_PACKAGES})|(command|entrypoint)\W?:(?s:.{{0,80}}){AGENT_WORDS}"
)
EDITOR_MARKER = (
    rf'{VARIABLE_MARKER}|"(mcp|github\.copilot|(roo-)?cline|kilo-code|tabby|twinny|cody|llama-vscode)[."]'
)
COMMAND_MARKER = (
    rf"(?=[a-zI@])((?<![\w.])(?<![\w-]-)|(?<=\\n))"
    rf"({_COMMANDS}|{_PACKAGES}|https://\S{{0,200}}({MODEL_PATHS})\S*)(?![\w./-])"
)
PROGRAM_MARKER = rf"{MODEL_KEYS}|(?i:{AGENT_WORDS})"
"""What a program that calls a model is sure to hold."""
CI_MARKERS = (
    MODEL_KEYS,
    rf"uses\W?:(?i:.{{0,200}}({AGENT_WORDS}|{_ACTIONS}|(?<!dependency)[/-]review\b|code-action))",
    rf"[mM](odel|ODEL)\S{{0,60}}[:=].{{0,80}}({_MODELS})|models: *read",
    "GOOGLE_API_KEY|HF_TOKEN",
    r"[ /](ai|llm|gpt)[_-][\w-]{1,40}\.(py|[cm]?[jt]s)\b",
    r"prompt([_-]file)?\W?:",
    rf" (install|add|i) (.{{0,200}}[ '\"])?({_SDKS})(?![\w-])",
)
"""With the markers of variables and commands: what a CI file that uses a model holds."""
UNKNOWN_TOOL_MARKER = (
    r"""(?i:model|llm|engine)[\w-]{0,30}["']?\s*[:=][\s"'\[]*"""
    rf"(?P<model>([\w.-]{{1,40}}[/:]){{0,3}}({_MODELS}))"
)
