"""What the scripted model does, turn by turn, whichever lane and API it is asked through."""

import json
import re
from typing import NamedTuple

# Each agent's shell tool, and its arguments for a command.
SHELL_TOOLS = {
    "Bash": lambda command: {"command": command},
    "exec_command": lambda command: {"cmd": command},
    "bash": lambda command: {"command": command},
    "shell": lambda command: {"command": command},
}


class Step(NamedTuple):
    """One reply. With neither `run` nor `call` it ends the agent's turn."""

    run: str | None = None
    """A command for the agent's shell tool."""
    call: tuple[str, dict] | None = None
    """Any other tool: its name and arguments."""
    say: str = ""
    busy: bool = False
    """The local runtime has a long queue when the agent asks for this step."""


class Answer(NamedTuple):
    step: int | None
    """None for a side request, such as one for a title."""
    thought: str
    text: str
    call: tuple[str, dict] | None = None


def answer(steps, body, needs_tools):
    """Each reply names its step, so the history shows which is next, and a retry gets the same one."""
    tools = [tool.get("function", tool).get("name") for tool in body.get("tools") or ()]
    if needs_tools and not tools:
        return Answer(None, "", "A small fix")
    done = re.findall(r"This is step (\d+) of the script", json.dumps(body))
    index = min(max(map(int, done), default=-1) + 1, len(steps) - 1)
    return answer_at(steps, index, tools)


def answer_at(steps, index, tools):
    step = steps[index]
    call = step.call
    if step.run:
        shell = next(name for name in SHELL_TOOLS if name in tools)
        call = shell, SHELL_TOOLS[shell](step.run)
    text = f"This is step {index} of the script.\n\n{step.say}".strip()
    return Answer(index, f"Thinking about move {index}.", text, call)
