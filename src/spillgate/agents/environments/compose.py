"""Docker Compose files."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.configs import join
from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import in_container, under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.registry import reader_of_package
from spillgate.agents.scripts.keyed import follow_task
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.variables import Env, variables_in


def destinations(launch: Launch) -> Iterator[Destination]:
    path = launch.at.path
    base = re.sub(r"\.override(?=\.ya?ml$)", "", path)
    files = [launch.configs.load(name, "yaml") for name in dict.fromkeys((path, base))]
    outside = launch.dotenv(launch.paths(".env")).overlaid(launch.env)
    # A variable that is not set takes its default, so the machine's own variables count for nothing else.
    inside = replace(launch, env=Env())
    for name in files[0]["services"].entries():
        layers = [file["services", name] for file in reversed(files)]
        variables = inside.dotenv(reversed([path for layer in layers for path in env_files(layer)]))
        for layer in layers:
            given = variables_in(layer["environment"]).items()
            variables.update({key: outside.expand(value) for key, value in given})
        found = list(under_variables(inside, variables))
        image = outside.expand(files[0]["services", name, "image"])
        if reader := reader_of_package(image.text):
            command = merged(*layers)["command"]
            args = tuple(
                part.with_text(word) for part in map(outside.expand, command) for word in part.text.split()
            )
            found += replace(inside, at=image, env=variables, args=args, is_command=True).destinations(reader)
        elif line := _command_line(files[0]["services", name]):
            found += follow_task(launch.configs, outside.expand(line), variables, launch.folder)
        own = (each for each in found if (each.url or each.at).path == path)
        yield from in_container(own, service_names(merged(*files)))


def _command_line(service: Setting) -> Setting:
    """Either key holds a line for a shell to split, or a list of words."""
    parts = [part for part in (service["entrypoint"], service["command"]) if part]
    text = " ".join(part.text or shlex.join(part.texts()) for part in parts)
    return parts[0].with_text(text) if parts else UNSET


def env_files(service: Setting) -> list[str]:
    folder = posixpath.dirname(service.path)
    return [join(folder, (entry["path"] or entry).text) for entry in service["env_file"]]


def service_names(compose: Setting) -> frozenset[str]:
    names = set(compose["services"].entries())
    for service in compose["services"]:
        names.update(service["container_name"].texts(), service["hostname"].texts())
        names.update(alias for network in service["networks"] for alias in network["aliases"].texts())
    return frozenset(names)
