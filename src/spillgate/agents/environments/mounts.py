"""Configs that a Compose file hands to a container, where other services are local and the router is not."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from spillgate.agents.configs import Configs, join, upward
from spillgate.agents.destination import Destination
from spillgate.agents.environments.compose import env_files, service_names
from spillgate.agents.environments.effects import in_container
from spillgate.agents.variables import Env


class ComposeMounts:
    def __init__(self, configs: Configs, compose_files: list[str]) -> None:
        self._configs = configs
        self._compose_files = compose_files

    def applied(self, found: Destination) -> Destination:
        path = re.sub(r"[._-](example|sample|template|dist)$", "", found.place.path)
        handed, visible = self._services
        # A whole project is mounted for many reasons. A tool's own file or folder is for that tool.
        own = [place for place in upward(path) if place == path or re.search(r"(^|/)\.", place)]
        neighbours = found.neighbours.union(
            *(each[place] for each in (handed, visible) for place in upward(path))
        )
        if any(handed[place] for place in own):
            return next(in_container([found], neighbours))
        return found._replace(neighbours=neighbours)

    @cached_property
    def _services(self) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
        """By path: the services beside a container that is handed it, and beside one that may see it."""
        handed, visible = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for file in self._compose_files:
            compose, folder = self._configs.peek(file, "yaml"), posixpath.dirname(file)
            names = service_names(compose)
            visible[join(folder, ".env")] |= names
            sources = [entry["file"] for entry in compose["configs"]]
            for service in compose["services"]:
                sources += (volume["source"] or volume for volume in service["volumes"])
                if context := service["build", "context"] or service["build"]:
                    visible[join(folder, context.text)] |= names
                for path in env_files(service):
                    handed[path] |= names
            for source in filter(None, map(Env().expand, sources)):
                handed[join(folder, re.sub(r"^\$\{?PWD\}?", ".", source.text).partition(":")[0])] |= names
        return handed, visible
