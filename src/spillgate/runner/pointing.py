"""Starting a command so that the agents in it call a router."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import mkdtemp

from spillgate.runner import aider, codex, opencode
from spillgate.runner.agent_model import AgentModel
from spillgate.runner.environment import LANE_KEYS, claude_variables, router_variables

_LAUNCHERS = ("npx", "bunx", "pnpx", "uvx", "pipx")
_PACKAGES = {"aider-chat": "aider"}


def point_at_router(
    url: str,
    model: AgentModel,
    command: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    scratch: Path,
    empty_home: bool = False,
) -> tuple[list[str], dict[str, str]]:
    """The command and its whole environment. It works in `folder`, and can write to `scratch`."""
    home = None if empty_home else Path.home()
    options = {"codex": codex.options(url, model), "aider": aider.options(url, model, environment, command)}
    pointed = _with_options(command, options)
    told = _variables(url, model, environment, folder, scratch, home)
    if pointed == list(command):
        # It may be a script or an SDK that starts Codex.
        told |= codex.variables(url, model, scratch) | codex.wrapper(url, model, environment, scratch)
    return pointed, {name: value for name, value in {**environment, **told}.items() if name not in LANE_KEYS}


def variables_for_later_steps(url: str, model: AgentModel, folder: Path) -> dict[str, str]:
    """For a CI job, whose later command lines are out of our reach."""
    scratch = Path(mkdtemp(prefix="spillgate-", dir=os.environ.get("RUNNER_TEMP")))
    told = _variables(url, model, os.environ, folder, scratch, Path.home())
    return told | codex.variables(url, model, scratch)


def _variables(
    url: str,
    model: AgentModel,
    environment: Mapping[str, str],
    folder: Path,
    scratch: Path,
    home: Path | None,
) -> dict[str, str]:
    told = router_variables(url, environment)
    keyless = {**environment, **told}
    return (
        told
        | claude_variables(model, environment)
        | aider.variables(url, model, environment, scratch)
        | opencode.variables(url, model, keyless, folder.resolve(), scratch, home)
    )


def _with_options(command: Sequence[str], options: Mapping[str, list[str]]) -> list[str]:
    """Ours come first, so that the user's own win."""
    names = [Path(word).stem.lower().partition("@")[0] for word in command]
    for index, name in enumerate(names if names[0] in _LAUNCHERS else names[:1]):
        if added := options.get(_PACKAGES.get(name, name)):
            return [*command[: index + 1], *added, *command[index + 1 :]]
    return list(command)
