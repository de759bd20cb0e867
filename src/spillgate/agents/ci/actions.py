"""GitHub Actions that are agents. Source: each action's action.yml."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.markers import AGENT_WORDS, MODEL_KEYS
from spillgate.agents.models import ANTHROPIC, LOOPBACK, OPENAI, default_host, host_of_key, host_of_model
from spillgate.agents.registry import reader_of_action, reader_of_package
from spillgate.agents.scripts.programs import ROUTINE_WORK, model_key
from spillgate.agents.setting import UNSET
from spillgate.agents.variables import Env
from spillgate.display import quoted

# Inputs that an action turns into a variable or an option of the tool that it wraps.
_VARIABLES = {
    "use_bedrock": "CLAUDE_CODE_USE_BEDROCK",
    "use_vertex": "CLAUDE_CODE_USE_VERTEX",
    "use_foundry": "CLAUDE_CODE_USE_FOUNDRY",
    "use_vertex_ai": "GOOGLE_GENAI_USE_VERTEXAI",
    "use_gemini_code_assist": "GOOGLE_GENAI_USE_GCA",
    "gemini_model": "GEMINI_MODEL",
    "openai_base_url": "OPENAI_BASE_URL",
    "openai_model": "OPENAI_MODEL",
}
_OPTIONS = {"settings": "--settings", "model": "--model", "mcp_config": "--mcp-config"}
_NOT_AN_AGENT = r"setup|install|lint|validat|cache|sync|publish|deploy|release(?!.?notes)|docker"
_TASK_WORDS = (
    r"model|prompt|api_?key|provider|(?<!p)review|summar|translat|triage|commit|label|notes|agent|code-action"
)
_KEYED_WORK = r"^\S*((?<!p)review|code-action)\S* .*api_key"
_HANDS_KEYS_ON = (
    r"ssh|scp|vercel|netlify|heroku|wrangler|flyctl|terraform|pulumi|helm|azure/|aws-|cloud|envfile"
)
_RUNTIMES = r"ollama|llama[.-]?cpp|llamafile|local-?(ai|llm)"
_URL_INPUT = r"(?!git).*(base_?url|api_?base|api_?url|endpoint(_url)?|ollama_(host|url)|llm_url)"


def action_destinations(launch: Launch, inputs: Env, own_env: Env) -> Iterator[Destination]:
    """`launch.at` is the step's `uses`. The names of `inputs` are in lower case, with underscores."""
    name, _, version = launch.at.text.lower().partition("@")
    if name == "openai/codex-action":
        url, why = inputs["responses_api_endpoint"], "responses-api-endpoint is not set"
        yield Destination("Codex", launch.at, url, OPENAI, why, model=inputs["model"])
    elif name == "actions/ai-inference":
        yield _inference(launch, inputs, version)
    elif reader := reader_of_action(name) or reader_of_package(name.removeprefix("docker://")):
        yield from _with_inputs(launch, inputs, anywhere=name.endswith("pr-agent")).destinations(reader)
        yield from _side_channels(launch, inputs, name, version)
    else:
        yield from _third_party(launch, inputs, own_env, name)


def _with_inputs(launch: Launch, inputs: Env, anywhere: bool) -> Launch:
    """`anywhere`: the tool fetches its config through the API, and needs no checkout."""
    env = launch.env.overlaid({name: inputs[key] for key, name in _VARIABLES.items() if inputs[key]})
    args = [
        word for key, flag in _OPTIONS.items() if inputs[key] for word in (UNSET.with_text(flag), inputs[key])
    ]
    extra = inputs["claude_args"]
    try:
        args += map(extra.with_text, shlex.split(extra.text))
    except ValueError:
        args += map(extra.with_text, extra.text.split())
    return replace(launch, env=env, args=tuple(args), folder="" if anywhere else launch.folder)


def _side_channels(launch: Launch, inputs: Env, name: str, version: str) -> Iterator[Destination]:
    classifies = not inputs["classify_inline_comments"].is_off and not re.match(r"beta|v0", version)
    if name == "anthropics/claude-code-action" and inputs["anthropic_api_key"] and classifies:
        why = "whatever the base URL, comments go there unless classify_inline_comments is false"
        yield Destination("Claude Code", launch.at, default=ANTHROPIC, why=why, role=Role.SECONDARY)
    if name.endswith("/opencode/github") and not inputs["share"].is_off:
        why, advice = "it shares sessions, by default so in a public repository", "Set share to false."
        at = inputs["share"] or launch.at
        yield Destination("OpenCode", at, default="opncd.ai", why=why, role=Role.SHARE, advice=advice)


def _inference(launch: Launch, inputs: Env, version: str) -> Destination:
    found = Destination("actions/ai-inference", launch.at, model=inputs["model"])
    if re.match(r"v[3-9]|main", version):
        ignored = inputs["endpoint"] if launch.configs.is_local(inputs["endpoint"].text) else UNSET
        return found._replace(default=default_host("copilot"), why="it always uses Copilot", ignored=ignored)
    return found._replace(url=inputs["endpoint"], default=default_host("github"), why="endpoint is not set")


def _third_party(launch: Launch, inputs: Env, own_env: Env, name: str) -> Iterator[Destination]:
    """An agent is given a vendor's key, a hosted model or a prompt, or is named like one and has a task."""
    title = name.partition("/")[2].replace(".github/workflows/", "")
    is_named = re.search(AGENT_WORDS, title) and not re.search(_NOT_AN_AGENT, title)
    given = _lower_case(own_env).overlaid(inputs)
    model = given.first(*(key for key in given if re.search(r"model(_id|_name)?$", key)))
    # A deployment or a test is handed keys too, but no model or prompt.
    has_prompt = any(re.search(r"(^|_)prompt(_file)?$", key) for key in inputs)
    has_task = model or has_prompt or re.search("(?<!p)review|summar", title)
    is_routine = re.search(rf"{ROUTINE_WORK}|{_HANDS_KEYS_ON}", name) and not re.search(AGENT_WORDS, title)
    if (is_routine and not has_task) or name.startswith("actions/"):
        return
    inherited = _lower_case(launch.env if is_named else Env())
    values = given.overlaid(inherited, given).items()
    keys = [key if re.fullmatch(MODEL_KEYS, key) else model_key(key, value) for key, value in values if value]
    words = " ".join([title, *given])
    is_asked = has_prompt or (is_named and re.search(_TASK_WORDS, words)) or re.search(_KEYED_WORK, words)
    if not (any(keys) or is_asked or host_of_model(model.text)):
        return
    provider = given.first(*(key for key in given if key.endswith("provider"))).text
    hosts = [default_host(provider), *map(host_of_key, filter(None, keys)), host_of_model(model.text)]
    # Without a key, an action that is named after a runtime starts it on the runner.
    host = next(filter(None, hosts), LOOPBACK if re.search(_RUNTIMES, title) and not any(keys) else None)
    urls = [value for key, value in given.items() if value and re.fullmatch(_URL_INPUT, key)]
    # Of the job's variables, only the base URL of its own vendor can be expected to redirect it.
    shared = inherited[{OPENAI: "openai_base_url", ANTHROPIC: "anthropic_base_url"}.get(host or "", "")]
    for url in urls or [shared]:
        yield Destination(f"The action {quoted(name)}", launch.at, url, host, model=model)


def _lower_case(variables: Env) -> Env:
    return Env({name.lower(): value for name, value in variables.items()})
