"""Scripts that stand under well-known keys, at any depth of a config."""

import re
from collections.abc import Iterator

from spillgate.agents.configs import Configs
from spillgate.agents.destination import Destination
from spillgate.agents.scripts.clearance import Cover, System
from spillgate.agents.scripts.commands import cover_of
from spillgate.agents.scripts.follow import follow_script
from spillgate.agents.scripts.shell import Shell
from spillgate.agents.scripts.trace import Trace
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env, unknown, variables_in

_SCRIPT_KEYS = (
    "run",
    "command",
    "script",
    "bash",
    "pwsh",
    "powershell",
    "entry",
    "cmd",
    "cmds",
    "commands",
    "sh",
)
_VARIABLE_KEYS = ("variables", "vars", "environment", "env")
# Azure's $(NAME), CircleCI's << NAME >>, and the {{NAME}} of Task and mise.
_TEMPLATE = r"\$\(([\w.]+)\)|<< *([\w.-]+) *>>|\$?\{\{ *\.?([\w.]*)[^{}]*\}\}"


def task_trace(configs: Configs, name: str) -> Trace:
    return Trace(configs, name, System.TASK, frozenset(["HEAD"]))


def follow_task(configs: Configs, script: Setting, env: Env, folder: str | None) -> list[Destination]:
    trace, shell = task_trace(configs, str(script.keys[-1:])), Shell(configs, env, folder)
    follow_script(trace, shell, script, Cover.NOTHING, errexit=False)
    trace.notice(
        Env((name, value) for name, value in shell.exported.items() if name not in env), Cover.NOTHING
    )
    return trace.finish()


def follow_keyed(trace: Trace, node: Setting, env: Env, folder: str | None) -> Iterator[Destination]:
    """Each mapping's variables reach the scripts within it. Each list of `steps` is a job of its own."""
    if node["steps"]:
        name = ".".join(node.trail)
        job = Trace(trace.configs, name, trace.system, trace.checkouts, is_hosted=trace.is_hosted)
        yield from _within(job, node, env, folder)
        yield from job.finish()
    else:
        yield from _within(trace, node, env, folder)


def _within(trace: Trace, node: Setting, env: Env, folder: str | None) -> Iterator[Destination]:
    own = Env()
    for block in (node[key] for key in _VARIABLE_KEYS):
        listed = {item["name"].text: item["value"] for item in block if item["name"]}
        own.update({name: filled(value, env) for name, value in (listed or variables_in(block)).items()})
    env = env.overlaid(own)
    trace.begin_step(() if node["steps"] else own)
    members = node.entries().items() if node.is_mapping else (("", item) for item in node if not item.text)
    for key, member in members:
        if key in _SCRIPT_KEYS and not member.is_mapping:
            shell, cover = Shell(trace.configs, env, folder), Cover.NOTHING
            for line in (item["cmd"] or item for item in member):
                arguments = " ".join(node["args"].texts() if key == "entry" else ())
                script = filled(line.with_text(f"{line.text} {arguments}".strip()), env)
                # Only Azure's scripts go on after a failure.
                follow_script(
                    trace, shell, script, cover, errexit=key in ("run", "command") or not member.text
                )
                cover = max(cover, cover_of(shell.succeeded))
            trace.notice(shell.exported, cover)
        elif key not in _VARIABLE_KEYS:
            yield from follow_keyed(trace, member, env, folder)


def filled(value: Setting, env: Env) -> Setting:
    """With each template replaced by its variable's value, or by a stand-in."""

    def value_of(template: re.Match[str]) -> str:
        name = next(filter(None, template.groups()), "")
        return env[name].text or unknown(name)

    return value.with_text(re.sub(_TEMPLATE, value_of, value.text))
