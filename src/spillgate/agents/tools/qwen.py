"""Qwen Code. Source: docs/users/configuration/auth.md in QwenLM/qwen-code."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import ANTHROPIC, GEMINI, LOOPBACK, VERTEX
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.tools.gemini import auth_type, model_name, other_egress, settings_and_env
from spillgate.agents.variables import Env

TOOL = "Qwen Code"
_HOSTS = {"openai": "dashscope.aliyuncs.com", "anthropic": ANTHROPIC, "gemini": GEMINI, "vertex-ai": VERTEX}
_ROUTER_PATHS = {"openai": "/v1", "anthropic": ""}


def destinations(launch: Launch) -> Iterator[Destination]:
    settings, env = settings_and_env(launch, ".qwen")
    env = Env(settings["env"].entries()).overlaid(env)
    auth = launch.option("--auth-type") or auth_type(settings) or _inferred_auth(env)
    prefix = auth.text.upper()
    model = launch.option("--model", "-m") or model_name(settings) or env[f"{prefix}_MODEL"]
    listed = {kind: _models(block) for kind, block in settings["modelProviders"].entries().items()}
    shared_url = launch.option("--openai-base-url") or env[f"{prefix}_BASE_URL"]
    shared_url = shared_url or settings["security", "auth", "baseUrl"]
    if auth.text not in _HOSTS:
        yield _hosted_login(launch, settings, auth)
    elif not any(entry["id"].text == model.text or not model for entry in listed.get(auth.text, ())):
        url = shared_url or settings["env", f"{prefix}_BASE_URL"]
        yield _destination(launch, auth.text, model or auth, env.expand(url), Role.MAIN)
    for kind, entries in listed.items():
        for entry in entries:
            url = entry["baseUrl"] or (shared_url if kind == auth.text else UNSET) or entry["baseUrl"]
            role = Role.MAIN if entry["id"].text == model.text or not model else Role.SECONDARY
            yield _destination(launch, kind, entry["id"], env.expand(url), role)
    if settings["fastModel"]:
        yield Destination(TOOL, settings["fastModel"], default=LOOPBACK, model=settings["fastModel"])
    yield from other_egress(TOOL, settings, env)


def _models(block: Setting) -> list[Setting]:
    return [*(block["models"] if block.is_mapping else block)]


def _inferred_auth(env: Env) -> Setting:
    """It wants a key as well, but no repository should hold that."""
    if env["QWEN_OAUTH"]:
        return env["QWEN_OAUTH"].with_text("qwen-oauth")
    for kind in _ROUTER_PATHS:
        if (url := env[f"{kind.upper()}_BASE_URL"]) and env[f"{kind.upper()}_MODEL"]:
            return url.with_text(kind)
    return UNSET


def _destination(launch: Launch, kind: str, model: Setting, url: Setting, role: Role) -> Destination:
    found = Destination(TOOL, model, url, _HOSTS.get(kind), role=role, model=model)
    if kind not in _ROUTER_PATHS:
        return found._replace(advice="The router does not speak this API. Use a model of the type openai.")
    return found._replace(edits=(Edit(url, launch.configs.router + _ROUTER_PATHS[kind]),))


def _hosted_login(launch: Launch, settings: Setting, auth: Setting) -> Destination:
    model, listed = launch.configs.model, settings["modelProviders", "openai"]
    entry = {"id": model, "baseUrl": f"{launch.configs.router}/v1", "envKey": "SPILLGATE_PLACEHOLDER"}
    edits = (
        Edit(settings["security", "auth", "selectedType"], "openai"),
        Edit(settings["model"] if settings["model"].text else settings["model", "name"], model),
        Edit(listed.next_item, {**entry}),
        Edit(settings["env", "SPILLGATE_PLACEHOLDER"], "none"),
    )
    at, why = auth or launch.origin(settings), "no provider replaces its hosted sign-in"
    return Destination(TOOL, at, default="portal.qwen.ai", why=why, edits=edits)
