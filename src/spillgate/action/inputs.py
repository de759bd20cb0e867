"""The Action's inputs, which are all text."""

import os
import re
from typing import NamedTuple

from spillgate.decision.job import Job
from spillgate.display import quoted, suggestion
from spillgate.errors import SpillgateError

_COMMANDS = ("check", "route", "run", "serve")
_WORD = r"""(?:"[^"]*"|'[^']*'|\S)+"""
_TOOL = r"(?:\([^)]*\)|[^\s,])+"


class Inputs(NamedTuple):
    command: str
    run: str
    working_directory: str
    surface: str
    paths: list[str]
    exclude: list[str]
    prompt: str
    prompt_file: str | None
    seconds: float | None
    tools: list[str]
    jobs: str | None
    policy: str | None
    bundle: str | None
    sarif_file: str | None
    withhold: bool
    no_local: bool
    warm: bool
    secrets: bool
    offline: bool
    strict: bool

    @classmethod
    def from_environment(cls) -> "Inputs":
        command = _text("command") or "check"
        if command not in _COMMANDS:
            raise SpillgateError(f"there is no command {quoted(command)}. {suggestion(command, _COMMANDS)}")
        if (command == "run") != bool(_text("run")):
            raise SpillgateError("`command: run` and the input run, which is its command line, go together")
        if _text("jobs") and command in ("run", "serve"):
            raise SpillgateError("the input jobs needs `command: route`")
        if _flag("withhold") and command not in ("route", "run"):
            raise SpillgateError(
                f"withhold does not work with `command: {command}`, since later steps can read the checkout"
            )
        return cls(
            command=command,
            run=_text("run"),
            working_directory=_text("working-directory") or ".",
            surface=_text("surface"),
            # An unset variable must not shrink the payload.
            paths=_words("paths") or ["."],
            exclude=_words("exclude"),
            prompt=_text("prompt"),
            prompt_file=_text("prompt-file") or None,
            seconds=_number("seconds"),
            tools=re.findall(_TOOL, _text("tools")),
            jobs=_text("jobs") or None,
            policy=_text("policy") or None,
            bundle=_text("bundle") or None,
            sarif_file=_text("sarif-file") or None,
            withhold=_flag("withhold"),
            no_local=_flag("no-local"),
            warm=_flag("warm"),
            secrets=_flag("secrets"),
            offline=_flag("offline"),
            strict=_flag("strict"),
        )

    def job(self) -> Job:
        if not self.surface:
            raise SpillgateError(f"the command {self.command} needs the input surface")
        return Job(
            self.surface,
            self.prompt,
            [os.path.join(os.getcwd(), path) for path in self.paths],
            self.exclude,
            prompt_file=self.prompt_file and os.path.join(os.getcwd(), self.prompt_file),
            seconds=self.seconds,
            tools=self.tools,
            secrets=self.secrets,
            offline=self.offline,
            warm=self.warm,
            no_local=self.no_local,
            withhold=self.withhold or self.command == "run",
        )


def _text(name: str) -> str:
    return os.environ.get(f"SPILLGATE_INPUT_{name.upper().replace('-', '_')}", "").strip()


def _words(name: str) -> list[str]:
    """One per line; or, on a single line, split at spaces outside quotes."""
    text = _text(name)
    if "\n" in text or os.path.lexists(os.path.join(_text("working-directory"), text)):
        return [line.strip() for line in text.splitlines() if line.strip()]
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", word) for word in re.findall(_WORD, text)]


def _flag(name: str) -> bool:
    text = _text(name).lower()
    if text not in ("true", "false", ""):
        raise SpillgateError(f"the input {name} is {quoted(text)}, but must be true or false")
    return text == "true"


def _number(name: str) -> float | None:
    try:
        return float(_text(name)) if _text(name) else None
    except ValueError:
        raise SpillgateError(f"the input {name} is {quoted(_text(name))}, but must be a number") from None
