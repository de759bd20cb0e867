"""GitLab pipelines."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from spillgate.agents.ci.order import needed_first
from spillgate.agents.configs import Configs, join
from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.registry import reader_of_package
from spillgate.agents.scripts.clearance import Cover, Form, System
from spillgate.agents.scripts.commands import cover_of
from spillgate.agents.scripts.follow import follow_script
from spillgate.agents.scripts.relevance import leads_to_agent
from spillgate.agents.scripts.shell import Shell
from spillgate.agents.scripts.trace import Start, Trace
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env

# GitLab's own limit on included files.
_MAX_LAYERS = 150


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    root = _files(configs, ".gitlab-ci.yml") if path != ".gitlab-ci.yml" else {}
    # A file that the main pipeline includes is judged as a part of it.
    if path not in root:
        yield from _Pipeline(configs, merged(*_files(configs, path).values())).destinations()


def _files(configs: Configs, path: str) -> dict[str, Setting]:
    """A pipeline and the local files that it includes, strongest first."""
    files: dict[str, Setting] = {}
    pending = [path]
    while pending and len(files) < _MAX_LAYERS:
        if (current := pending.pop()) not in files:
            files[current] = (configs.load if leads_to_agent(configs, current) else configs.peek)(
                current, "yaml"
            )
            listed = files[current]["include"]
            for entry in [listed] if listed.is_mapping else listed:
                name = join("", (entry["local"] or entry).text.lstrip("/"))
                pending += sorted(p for p in configs.paths if fnmatchcase(p, name)) if "*" in name else [name]
    return files


class _Pipeline:
    def __init__(self, configs: Configs, config: Setting) -> None:
        self.configs = configs
        self.config = config
        self.covers: dict[str, Cover] = {}

    def destinations(self) -> Iterator[Destination]:
        entries = self.config.entries()
        parents = {name for entry in entries.values() for name in entry["extends"].texts()}
        # A hidden job is a template. One that nothing here extends may be used from another project.
        names = [name for name in entries if not (name.startswith(".") and name in parents)]
        jobs = {name: job for name in names if (job := self._extended(name))["script"]}
        visible = (job["script"] for name, job in jobs.items() if not name.startswith("."))
        used = {(line.path, line.line) for script in visible for line in self._lines(script)}
        pending = {
            name: job
            for name, job in jobs.items()
            if not name.startswith(".") or used.isdisjoint((s.path, s.line) for s in job["script"])
        }
        for name in needed_first({name: _needs(job) for name, job in pending.items()}):
            yield from self._job(name, pending[name])

    def _extended(self, name: str) -> Setting:
        """The job over its templates, of which later ones are stronger."""
        layers: dict[str, Setting] = {}
        pending = [name]
        while pending and len(layers) < _MAX_LAYERS:
            if (current := pending.pop()) not in layers:
                layers[current] = self.config[current]
                pending += layers[current]["extends"].texts()
        return merged(*layers.values())

    def _job(self, name: str, config: Setting) -> list[Destination]:
        inherited = merged(config, self.config["default"], self.config)
        env = Env()
        for block in (self.config["variables"], config["variables"]):
            env.update(env.define({key: value["value"] or value for key, value in block.entries().items()}))
        checkouts = frozenset([] if env["GIT_STRATEGY"].text in ("none", "empty") else ["HEAD"])
        services = frozenset(alias for service in inherited["services"] for alias in _aliases(service))
        trace = Trace(self.configs, name, System.GITLAB, checkouts, services, has_bundle=bool(_needs(config)))
        trace.is_hosted = any(tag.startswith("saas-") for tag in inherited["tags"].texts())
        trace.begin_step(config["variables"].entries())
        trace.supplies.serves_a_model = any("ollama" in service for service in services)
        cover = at_start = self._cover_at_start(config)
        shell = Shell(self.configs, env, "")
        for line in (*self._lines(inherited["before_script"]), *self._lines(config["script"])):
            follow_script(trace, shell, line, cover, errexit=True)
            cover = max(cover, cover_of(shell.succeeded))
        for line in self._lines(inherited["after_script"]):
            follow_script(trace, Shell(self.configs, env, ""), line, at_start, errexit=True)
        trace.notice(shell.exported, cover)
        image = env.expand(inherited["image", "name"] or inherited["image"])
        # An agent's own image may start it under any name.
        if (reader := reader_of_package(image.text)) and reader not in trace.named:
            trace.run(reader, Start(trace.clearance(image, cover, Form.INSTALLATION), shell.exported))
        allowances = (owner["allow_failure"] for owner in (config, *config["rules"]))
        may_fail = any(allowance and not allowance.is_off for allowance in allowances)
        self.covers[name] = at_start if may_fail or shell.may_quit_well else cover
        return trace.finish()

    def _cover_at_start(self, job: Setting) -> Cover:
        if any(owner["when"].text in ("always", "on_failure") for owner in (job, *job["rules"])):
            return Cover.NOTHING
        return max((self.covers.get(other, Cover.NOTHING) for other in _needs(job)), default=Cover.NOTHING)

    def _lines(self, script: Setting) -> Iterator[Setting]:
        """A script's lines, with nested lists flattened and `!reference [job, key]` followed."""
        keys = tuple(script.texts())
        if len(keys) > 1 and (target := self.config[keys]).exists:
            with self.configs.following(script.path, ".".join(keys)) as may_follow:
                yield from self._lines(target) if may_follow else ()
        else:
            for item in script:
                yield from [item] if item.text else self._lines(item)


def _needs(job: Setting) -> set[str]:
    """An optional job may not have run at all."""
    return {(entry["job"] or entry).text for entry in job["needs"] if not entry["optional"].is_on}


def _aliases(service: Setting) -> list[str]:
    image = re.sub(r"[:@][^/]*$", "", (service["name"] or service).text)
    return [
        image.replace("/", "-"),
        image.replace("/", "__"),
        *service["alias"].text.replace(",", " ").split(),
    ]
