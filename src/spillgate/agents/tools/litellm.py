"""The LiteLLM proxy. Its config has no fixed name, and is known by its `model_list`.

Source: main.py, router.py and proxy/proxy_server.py in LiteLLM.
"""

import posixpath
from collections.abc import Iterator

from spillgate.agents.configs import join
from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import Route
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env

TOOL = "LiteLLM"
_TOP_LEVEL_KEY = r"(?m)^\W?(model_list|proxy_config)\W?:"
_FALLBACK_KEYS = ("fallbacks", "context_window_fallbacks", "content_policy_fallbacks", "default_fallbacks")
# Loggers that get whole prompts: the variable that moves each one, and its default host.
_LOGGERS = {
    "langfuse": ("LANGFUSE_HOST", "cloud.langfuse.com"),
    "langfuse_otel": ("LANGFUSE_HOST", "cloud.langfuse.com"),
    "langsmith": ("LANGSMITH_BASE_URL", "api.smith.langchain.com"),
    "helicone": ("HELICONE_API_BASE", "api.hconeai.com"),
    "lunary": ("LUNARY_API_URL", "api.lunary.ai"),
    "braintrust": ("BRAINTRUST_API_BASE", "api.braintrustdata.com"),
    "arize": ("ARIZE_ENDPOINT", "otlp.arize.com"),
    "promptlayer": ("", "api.promptlayer.com"),
    "datadog": ("DD_BASE_URL", "datadoghq.com"),
    "s3": ("", "s3.amazonaws.com"),
    "s3_v2": ("", "s3.amazonaws.com"),
    "gcs_bucket": ("", "storage.googleapis.com"),
}


def destinations(launch: Launch) -> Iterator[Destination]:
    document = launch.configs.load_if(launch.at.path, "yaml", _TOP_LEVEL_KEY)
    # A Helm chart's values hold the same config one level down.
    if (config := document["proxy_config"] or document)["model_list"]:
        yield from _proxy(launch, config)


def _proxy(launch: Launch, config: Setting) -> Iterator[Destination]:
    folder = posixpath.dirname(launch.at.path)
    included = [launch.configs.load(join(folder, name), "yaml") for name in config["include"].texts()]
    whole = merged(*included, config)
    env = launch.dotenv(launch.paths(".env", parents=True)).overlaid(launch.env)
    env = env.overlaid(env.define(whole["environment_variables"].entries()))
    spares = _fallback_names(whole)
    for deployment in (entry for file in (config, *included) for entry in file["model_list"]):
        if deployment["litellm_params", "model"]:
            role = Role.SECONDARY if deployment["model_name"].text in spares else Role.MAIN
            yield _deployment(launch, whole, deployment["litellm_params"], env, role)
    yield from mcp_servers(TOOL, whole["mcp_servers"], env)
    for url in filter(
        None, (route["target"] for route in whole["general_settings", "pass_through_endpoints"])
    ):
        yield Destination(TOOL, url, env.expand(url), advice="Remove this pass-through endpoint.")
    yield from _loggers(whole["litellm_settings"], env)


def _deployment(launch: Launch, config: Setting, params: Setting, env: Env, role: Role) -> Destination:
    name = params["litellm_credential_name"].text
    credentials = (entry for entry in config["credential_list"] if entry["credential_name"].text == name)
    shared = merged(params, *(entry["credential_values"] for entry in credentials))
    url = env.expand(shared["api_base"] or shared["base_url"])
    model, provider = env.expand(params["model"]), params["custom_llm_provider"].text
    route = Route(model, provider or "*") if provider or model.text == "*" else Route.of(model)
    advice = (
        f'Delete this deployment, or give it model "openai/{launch.configs.model}" and api_base '
        f'"{launch.configs.router}/v1".'
    )
    return route.destination(TOOL, env, role, url)._replace(advice=advice)


def _fallback_names(config: Setting) -> set[str]:
    lists = (
        config[section, key] for section in ("router_settings", "litellm_settings") for key in _FALLBACK_KEYS
    )
    rules = [rule for listed in lists for rule in listed]
    return {name.text for rule in rules for targets in rule for name in targets}


def _loggers(settings: Setting, env: Env) -> Iterator[Destination]:
    if settings["turn_off_message_logging"].is_on:
        return
    for logger in (
        name for key in ("callbacks", "success_callback", "failure_callback") for name in settings[key]
    ):
        if logger.text in _LOGGERS:
            variable, host = _LOGGERS[logger.text]
            advice = "Remove the callback, or set litellm_settings.turn_off_message_logging to true."
            why = f"the {logger.text} callback logs them"
            yield Destination(
                TOOL, logger, env[variable], host, why, Role.SHARE, advice=advice, cause=("log",)
            )
