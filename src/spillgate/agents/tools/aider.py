"""Aider. Source: main.py, args.py and models.py in Aider-AI/aider."""

from collections.abc import Iterator

from spillgate.agents.configs import HOME, join
from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import Route, router_base
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.variables import assignments

TOOL = "Aider"
# Aider's own names for hosted models. Only the provider that each one stands for matters here.
_ALIASES = {
    "anthropic": "sonnet haiku opus",
    "openai": "4 4o mini 4-turbo 3 35turbo 35-turbo o1-mini o1-preview",
    "deepseek": "deepseek r1",
    "gemini": "flash flash-lite gemini gemini-exp gemini-2.5-pro gemini-3-pro-preview",
    "xai": "grok3",
    "openrouter": "quasar optimus",
}
_PROVIDER_BY_ALIAS = {alias: provider for provider, names in _ALIASES.items() for alias in names.split()}
_SHORTCUTS = (
    "opus", "sonnet", "haiku", "4", "4o", "mini", "4-turbo", "35turbo", "deepseek", "o1-mini", "o1-preview",
)  # fmt: skip
_NOT_OPTIONS = ("api-base", "api_base", "base-url", "base_url", "openai_api_base", "openai-base-url")


def destinations(launch: Launch) -> Iterator[Destination]:
    # A file of model settings selects nothing.
    if launch.at.path.endswith(".aider.model.settings.yml"):
        return
    aider = _Aider(launch)
    main = aider.main_model()
    if main:
        yield aider.destination(main, Role.MAIN)
    else:
        edits = aider.switch_to_router(aider.option("model"), f"openai/{launch.configs.model}")
        why = "no model is set, so it picks a hosted one by the API keys that it finds"
        yield Destination(TOOL, launch.origin(aider.config), default="openrouter.ai", why=why, edits=edits)
    for slot in ("weak", "editor"):
        if model := aider.option(f"{slot}-model") or aider.settings_of(main.text)[f"{slot}_model_name"]:
            yield aider.destination(model, Role.SECONDARY)


def _search_path(launch: Launch, name: str) -> list[str]:
    """The working folder, the git root, then home."""
    in_root = [name] if launch.folder else []
    return [*launch.paths(name), *in_root, *launch.paths(f"{HOME}/{name}")]


class _Aider:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.configs = launch.configs
        self.env = launch.env
        self.config = merged(*self._yaml_files(".aider.conf.yml", launch.option("--config", "-c")))
        named = [join(launch.folder or "", file.text) for file in self.option("env-file")]
        self.env = self.env.overlaid(launch.dotenv([*named, *_search_path(launch, ".env")]))
        self.env.update(assignments([*self.option("set-env"), *launch.options("--set-env")]))
        if base := self.option("openai-api-base"):
            self.env["OPENAI_API_BASE"] = base
        self.model_settings = self._yaml_files(
            ".aider.model.settings.yml", self.option("model-settings-file")
        )

    def option(self, name: str) -> Setting:
        """An option's value, or else the place to set it."""
        variable = f"AIDER_{name.upper().replace('-', '_')}"
        written = self.config[name] if self.config.exists else self.launch.new_variable(variable)
        return self.launch.option(f"--{name}") or self.env[variable] or written

    def main_model(self) -> Setting:
        flags = ((name, self.launch.flag(f"--{name}"), self.option(name)) for name in _SHORTCUTS)
        shortcuts = ((flag or key).with_text(name) for name, flag, key in flags if flag or key.is_on)
        return self.option("model") or next(shortcuts, UNSET)

    def settings_of(self, model: str) -> Setting:
        entries = (entry for file in self.model_settings for entry in file)
        return next((entry for entry in entries if model and entry["name"].text == model), UNSET)

    def destination(self, model: Setting, role: Role) -> Destination:
        aliases = dict(alias.partition(":")[::2] for alias in self.option("alias").texts())
        model = model.with_text(aliases.get(model.text, model.text).strip())
        provider = _PROVIDER_BY_ALIAS.get(model.text)
        route = Route(model, provider) if provider else Route.of(model)
        extra = merged(
            *(self.settings_of(name)["extra_params"] for name in ("aider/extra_params", model.text))
        )
        found = route.destination(TOOL, self.env, role, extra["api_base"] or extra["base_url"])
        found = found._replace(edits=self._redirect(route, found.url), cause=(route.provider,))
        for key in _NOT_OPTIONS:
            if not found.url and self.configs.is_local(self.config[key].text):
                return found._replace(ignored=self.config[key], why="it has no option of that name")
        return found

    def switch_to_router(self, model: Setting, name: str) -> tuple[Edit, ...]:
        if model.keys[-1:] and model.keys[-1] in _SHORTCUTS:
            model = self.option("model")
        edits = [Edit(model, name)]
        url = self.env.first("OPENAI_BASE_URL", "OPENAI_API_BASE")
        if not self.configs.is_local(url.text):
            edits.append(Edit(url or self.option("openai-api-base"), f"{self.configs.router}/v1"))
        # The OpenAI client refuses to start without a key, though the router needs none.
        if not (self.option("openai-api-key") or self.env["OPENAI_API_KEY"]):
            edits.append(Edit(self.option("openai-api-key"), "none"))
        return tuple(edits)

    def _redirect(self, route: Route, url: Setting) -> tuple[Edit, ...]:
        base = router_base(self.configs, route.host)
        if not base or route.provider not in ("openai", "anthropic"):
            return self.switch_to_router(route.model, route.through_router(self.configs))
        if url or route.provider == "openai":
            return (Edit(url or self.option("openai-api-base"), base),)
        if not self.config.exists:
            return (Edit(self.launch.new_variable(route.variables[0]), base),)
        variable, listed = f"{route.variables[0]}={base}", self.config["set-env"]
        return (Edit(listed, [listed.text, variable]) if listed.text else Edit(listed.next_item, variable),)

    def _yaml_files(self, name: str, named: Setting) -> list[Setting]:
        paths = [*(self.launch.paths(named.text) if named else ()), *_search_path(self.launch, name)]
        return [self.configs.load(path, "yaml") for path in paths]
