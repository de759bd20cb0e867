"""GitLab pipelines."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from spillgate.agents.ci.commands import cover_of
from spillgate.agents.ci.gate import Cover
from spillgate.agents.ci.job import Job
from spillgate.agents.ci.relevance import leads_to_agent
from spillgate.agents.destination import Destination
from spillgate.agents.files import reader_of_package
from spillgate.agents.launch import Launch
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.shell import Shell
from spillgate.agents.variables import Env
from spillgate.agents.workspace import Workspace, join

_MAX_NESTING = 10
_MAX_INCLUDED = 150


def destinations(launch: Launch) -> Iterator[Destination]:
    workspace, path = launch.workspace, launch.at.path
    if not leads_to_agent(workspace, path):
        return
    root = _files(workspace, ".gitlab-ci.yml") if path != ".gitlab-ci.yml" else {}
    # A file that the main pipeline includes is judged as a part of it.
    if path not in root:
        yield from _Pipeline(workspace, merged(*_files(workspace, path).values())).destinations()


def _files(workspace: Workspace, path: str) -> dict[str, Setting]:
    """A pipeline and the local files that it includes, strongest first."""
    files: dict[str, Setting] = {}
    pending = [path]
    while pending and len(files) < _MAX_INCLUDED:
        if (current := pending.pop()) not in files:
            files[current] = (workspace.load if leads_to_agent(workspace, current) else workspace.peek)(
                current, "yaml"
            )
            listed = files[current]["include"]
            for entry in [listed] if listed.is_mapping else listed:
                name = join("", (entry["local"] or entry).text.lstrip("/"))
                pending += (
                    sorted(p for p in workspace.paths if fnmatchcase(p, name)) if "*" in name else [name]
                )
    return files


class _Pipeline:
    def __init__(self, workspace: Workspace, config: Setting) -> None:
        self.workspace = workspace
        self.config = config
        self.covers: dict[str, Cover] = {}

    def destinations(self) -> Iterator[Destination]:
        entries = self.config.entries()
        parents = {name for entry in entries.values() for name in entry["extends"].texts()}
        # A hidden job is a template. One that nothing here extends may be used from another project.
        names = [name for name in entries if not (name.startswith(".") and name in parents)]
        jobs = {name: job for name in names if (job := self._extended(name, frozenset()))["script"]}
        used = {job["script"].line for name, job in jobs.items() if not name.startswith(".")}
        pending = {
            name: job for name, job in jobs.items() if name[:1] != "." or job["script"].line not in used
        }
        while pending:
            name = next((name for name, job in pending.items() if not pending.keys() & _needs(job)), "")
            name = name or next(iter(pending))
            yield from self._job(name, pending.pop(name))

    def _extended(self, name: str, seen: frozenset[str]) -> Setting:
        job = self.config[name]
        parents = [] if len(seen) > _MAX_NESTING else [p for p in job["extends"].texts() if p not in seen]
        return merged(job, *(self._extended(parent, seen | {name}) for parent in reversed(parents)))

    def _job(self, name: str, config: Setting) -> list[Destination]:
        def setting(key: str) -> Setting:
            return next((owner[key] for owner in owners if owner[key].exists), UNSET)

        owners = (config, self.config["default"], self.config)
        env = Env()
        for block in (self.config["variables"], config["variables"]):
            env.update(env.define({key: value["value"] or value for key, value in block.entries().items()}))
        has_checkout = env["GIT_STRATEGY"].text not in ("none", "empty")
        services = frozenset(alias for service in setting("services") for alias in _aliases(service))
        job = Job(self.workspace, name, frozenset([""] * has_checkout), bool(_needs(config)), services)
        whens = [config["when"].text, *(rule["when"].text for rule in config["rules"])]
        needed = () if {"always", "on_failure"} & set(whens) else _needs(config)
        inherited = cover = max(
            (self.covers.get(other, Cover.NOTHING) for other in needed), default=Cover.NOTHING
        )
        shell = Shell(self.workspace, env, "")
        for line in (*self._lines(setting("before_script")), *self._lines(config["script"])):
            calls = job.script(shell, line, cover, errexit=True)
            # A failure on the left of `&&` does not stop a job, so only a line of one command is sure to.
            cover = max(
                cover, cover_of(shell.succeeded) if len(calls) == 1 or "&&" not in line.text else cover
            )
        for line in self._lines(setting("after_script")):
            job.script(Shell(self.workspace, env, ""), line, inherited, errexit=True)
        job.notice(shell.exported, cover)
        image = env.expand(setting("image")["name"] or setting("image"))
        if reader := reader_of_package(image.text):
            job.offer(reader, image, shell.exported, cover)
        may_fail = any(
            owner["allow_failure"] and not owner["allow_failure"].is_off
            for owner in (config, *config["rules"])
        )
        self.covers[name] = inherited if may_fail else cover
        return job.finish()

    def _lines(self, script: Setting, depth: int = 0) -> Iterator[Setting]:
        """A script's lines, with nested lists flattened and `!reference [job, key]` followed."""
        keys = script.texts()
        if not script.text and len(keys) > 1 and self.config[tuple(keys)].exists:
            script = self.config[tuple(keys)]
        for item in script if depth < _MAX_NESTING else ():
            yield from [item] if item.text else self._lines(item, depth + 1)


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
