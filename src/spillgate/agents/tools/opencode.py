"""OpenCode, and Kilo, which is built on it.

OpenCode 2 reads the keys of version 1 as well as its own, which win (opencode.ai/docs/migrate-v1).
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, OPENAI, default_host
from spillgate.agents.setting import Setting, merged
from spillgate.display import quoted

_SPOKEN_PACKAGES = ("@ai-sdk/openai-compatible", "@ai-sdk/openai", "@ai-sdk/anthropic")
_URL_VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}
_ROUTER_ID = "spillgate"


def destinations(launch: Launch) -> Iterator[Destination]:
    tool = _OpenCode(launch)
    config = tool.config
    if launch.at.path.endswith(".md"):
        if model := launch.configs.load(launch.at.path, "front matter")["model"]:
            yield from tool.slot(model, Role.SECONDARY)
        return
    if model := launch.option("--model", "-m") or config["model"]:
        yield from tool.slot(model, Role.MAIN)
    else:
        yield from tool.unpinned()
    agents = (agent for key in ("agent", "agents", "mode", "command", "commands") for agent in config[key])
    active = (agent for agent in agents if not (agent["disable"].is_on or agent["disabled"].is_on))
    for model in [config["small_model"], *(agent["model"] for agent in active)]:
        yield from tool.slot(model, Role.SECONDARY) if model else ()
    yield from tool.on_offer()
    yield from mcp_servers(tool.name, [*config["mcp"], *config["mcp", "servers"]], launch.env)
    switches = (config["share"], config["autoshare"], launch.env["OPENCODE_AUTO_SHARE"])
    for switch in (switch for switch in switches if switch.text == "auto" or switch.is_on):
        advice = f'Remove {switch.name}, and set "share": "disabled".'
        why = "every session is shared"
        yield Destination(tool.name, switch, default="opncd.ai", why=why, role=Role.SHARE, advice=advice)


class _OpenCode:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        is_kilo = re.search(r"(^|/)(\.kilo/|kilo(code|\.jsonc?)?$)", launch.at.text or launch.at.path)
        self.id, self.name = ("kilo", "Kilo") if is_kilo else ("opencode", "OpenCode")
        places = (f".{self.id}/", "", f"~/.config/{self.id}/")
        names = [f"{place}{self.id}.{ending}" for place in places for ending in ("jsonc", "json")]
        self.config = merged(
            launch.inline(launch.env["OPENCODE_CONFIG_CONTENT"]),
            launch.config("jsonc", *names, parents=True),
            launch.inline(launch.env["OPENCODE_CONFIG"]),
        )
        self.providers = self.config["provider"].entries() | self.config["providers"].entries()
        # Source: opencode.ai/docs/policies. The key under `experimental` is the older one.
        rules = [*self.config["experimental", "policies"], *self.config["policies"]]
        self.rules = [rule for rule in rules if rule["action"].text == "provider.use"]

    def slot(self, model: Setting, role: Role) -> Iterator[Destination]:
        if model.is_mapping:
            model = model.with_text(f"{model['providerID'].text}/{(model['model'] or model['id']).text}")
        # What follows # is a variant of the model.
        model = self.launch.env.expand(model.with_text(model.text.partition("#")[0]))
        provider, slash, name = model.text.partition("/")
        if provider.startswith("${"):
            yield Destination(self.name, model, model, role=role)
        elif role is Role.MAIN or (slash and self._is_enabled(provider)):
            yield self._destination(provider, name, model, role)

    def unpinned(self) -> Iterator[Destination]:
        """With no model it takes any active provider, and its own hosted one needs no key."""
        allowed = [*self.config["enabled_providers"]]
        if (
            not allowed
            and any(rule["resource"].text == "*" for rule in self.rules)
            and not self._is_enabled("?")
        ):
            allowed = [rule["resource"] for rule in self.rules if rule["effect"].text == "allow"]
        for provider in (provider for provider in allowed if self._is_enabled(provider.text)):
            yield self._destination(provider.text, "", provider, Role.MAIN)
        if not allowed:
            at, why = self.launch.origin(self.config), "no model is set, so it may pick any provider"
            edits = self._switch_to_router(self.config["model"])
            yield Destination(self.name, at, default=default_host(self.id), why=why, edits=edits)

    def on_offer(self) -> Iterator[Destination]:
        """What the config adds to the model picker."""
        for name, provider in self.providers.items():
            if not self._is_enabled(name) or provider["disabled"].is_on:
                continue
            for key, model in (provider["models"].entries() or {"": provider}).items():
                found = self._destination(name, key, model.with_text(key), Role.SECONDARY)
                advice = f"Remove the provider, or add {quoted(name)} to disabled_providers."
                yield found._replace(
                    at=provider,
                    role=Role.MAIN if found.url else found.role,
                    edits=() if any(edit.setting.keys == model.keys for edit in found.edits) else found.edits,
                    advice=advice,
                )

    def _is_enabled(self, provider: str) -> bool:
        allowed = self.config["enabled_providers"].texts()
        effects = [rule["effect"].text for rule in self.rules if fnmatchcase(provider, rule["resource"].text)]
        is_denied = effects[-1:] == ["deny"] or provider in self.config["disabled_providers"].texts()
        return not is_denied and provider in (allowed or [provider])

    def _destination(self, name: str, model_key: str, at: Setting, role: Role) -> Destination:
        provider, env = self.providers.get(name, self.config["provider", name]), self.launch.env
        entry = provider["models", model_key]
        if "providers" in provider.keys[:1]:
            place = written = entry["settings", "baseURL"] or provider["settings", "baseURL"]
        else:
            place = provider["options", "baseURL"]
            written = place or entry["provider", "api"] or provider["api"]
        url, host = env.expand(written) or env[_URL_VARIABLES.get(name, "")], default_host(name)
        package = (provider["npm"] or provider["package"]).text.removeprefix("aisdk:") or (
            "" if host else _SPOKEN_PACKAGES[0]
        )
        if host in (OPENAI, ANTHROPIC) or (written and package in _SPOKEN_PACKAGES):
            edits: tuple[Edit, ...] = (Edit(place, self._router),)
        else:
            edits = self._switch_to_router(at) if model_key else ()
        why = f"the provider {quoted(name)} has no baseURL"
        model = entry["modelID"] or entry["id"] or at
        found = Destination(self.name, at, url, host, why, role, model, edits, cause=(name,))
        blocks = (provider, provider["options"], provider["settings"])
        misplaced = (block[key] for block in blocks for key in ("baseURL", "baseUrl", "base_url"))
        for setting in misplaced:
            if not url and self.launch.configs.is_local(setting.text):
                return found._replace(ignored=setting, why=f"only {place.name} redirects it")
        return found

    def _switch_to_router(self, slot: Setting) -> tuple[Edit, ...]:
        model = self.launch.configs.model
        provider = {"npm": _SPOKEN_PACKAGES[0], "options": {"baseURL": self._router}, "models": {model: {}}}
        edits = [Edit(slot, f"{_ROUTER_ID}/{model}"), Edit(self.config["provider", _ROUTER_ID], {**provider})]
        if (allowed := self.config["enabled_providers"]) and _ROUTER_ID not in allowed.texts():
            edits.append(Edit(allowed.next_item, _ROUTER_ID))
        return tuple(edits)

    @property
    def _router(self) -> str:
        return f"{self.launch.configs.router}/v1"
