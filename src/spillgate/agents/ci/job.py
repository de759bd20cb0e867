"""One CI job, followed step by step, whichever system runs it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from spillgate.agents.carriers.carried import shared_variables
from spillgate.agents.ci.commands import container_env, cover_of, line_of, program, unwrapped
from spillgate.agents.ci.gate import Cover, Gate
from spillgate.agents.ci.relevance import leads_to_agent
from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.providers import ANTHROPIC, OPENAI
from spillgate.agents.registry import READERS, Reader, reader_of_package
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.shell import Call, Shell
from spillgate.agents.variables import Env
from spillgate.agents.workspace import Workspace
from spillgate.documents.node import Node
from spillgate.documents.shell import parse_shell

_ROUTER_VARIABLES = {"ANTHROPIC_BASE_URL": "", "OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"}
_SENDS_NOTHING = (
    r"(?!gh )\S+ (--version|-[vVh]$|(\S+ )?--help|version|help|update|upgrade|install|mcp|plugins?|config"
    r"|login|logout|auth|doctor|extensions?|setup-token|(--list-)?models|features|completion|skills?)( |$)"
)
_INSTALLS = r"(npm|pnpm|yarn|bun|pip3?|pipx|uv|brew|go|cargo)\b.* (i|install|add) |(curl|wget) "
_RUNS_OWN_CODE = (
    r"(node|bun|deno|tsx|ts-node|python[\d.]*|ruby|make|just|task) |(ba)?sh [^-]|(npm|pnpm|yarn) run "
)
_CLONES = r"(git (-\S+ (\S+ )?)*(clone|fetch)|gh (repo clone|pr checkout))\b"
_MAX_NESTING = 5


@dataclass
class Job:
    workspace: Workspace
    name: str
    checkouts: frozenset[str] = frozenset()
    has_bundle: bool = False
    neighbours: frozenset[str] = frozenset()
    found: list[Destination] = field(default_factory=list)
    _variables: list[Destination] = field(default_factory=list)
    _installed: dict[Reader, tuple[Setting, Call | None, Gate]] = field(default_factory=dict)
    _started: set[Reader] = field(default_factory=set)

    def gate(self, step: Setting, cover: Cover, is_wrapped: bool = False) -> Gate:
        return Gate(step, self.name, cover, self.has_bundle and not self.checkouts, is_wrapped)

    def launch(self, at: Setting, env: Env, folder: str | None = "", args: Iterable[Setting] = ()) -> Launch:
        return Launch(
            self.workspace, at, folder if self.checkouts else None, env, tuple(args), is_command=True
        )

    def report(self, found: Iterable[Destination], gate: Gate) -> None:
        for destination in found:
            if destination.role in (Role.MCP, Role.SHARE):
                self.found.append(destination._replace(edits=()))
            else:
                self.found.append(destination._replace(gate=gate, neighbours=self.neighbours))

    def notice(self, env: Env, cover: Cover) -> None:
        """A step's variables matter even where the program that reads them is not known."""
        found = shared_variables(self.launch(UNSET, env), env)
        gate = self.gate(UNSET, cover)
        self._variables += (each._replace(gate=gate, neighbours=self.neighbours, edits=()) for each in found)

    def offer(self, reader: Reader, at: Setting, env: Env, cover: Cover) -> None:
        """The job's image holds an agent, which the script may start under any name."""
        if reader not in self._started:
            self._start(reader, self.launch(at, env), self.gate(at, cover))

    def script(self, shell: Shell, source: Setting, cover: Cover, errexit: bool) -> list[Call]:
        """Follows a script that stands in the CI file as `source`."""
        calls = self._parse(shell, source, errexit, ())
        for call in calls:
            self._call(call, cover, False, 0)
        return calls

    def finish(self) -> list[Destination]:
        """An agent that is installed but never named is taken to be started by the job's last script."""
        for reader, (at, call, gate) in self._installed.items():
            if call and reader not in self._started:
                launch = self.launch(at, call.env, call.folder)
                self._start(reader, launch, gate._replace(step=at))
        return self.found + self._variables

    def _start(self, reader: Reader, launch: Launch, gate: Gate) -> None:
        found = launch.destinations(reader)
        if gate.is_wrapped and reader.follows_run:
            found = (each for each in found if _escapes_run(each, gate.step))
        self.report(found, gate)

    def _parse(self, shell: Shell, source: Setting, errexit: bool, after: tuple[Call, ...]) -> list[Call]:
        start = self.workspace.text(source.path)[source.node.start :][:200] if source.node else ""
        style = re.match(r"(?:[&!]\S+ +)*([|>]?)", start)[1]  # type: ignore[index]
        blank = re.match(r"\n*", str(source.node.value)).end() if source.node else 0  # type: ignore[union-attr]

        def place(word: Node) -> Setting:
            line = source.line + bool(style) + (blank + word.line - 1 if style == "|" else 0)
            return replace(source.holding(word), line=line, column=word.column if style else source.column)

        with self.workspace.reading(source.path):
            return shell.run(parse_shell(source.text, errexit=errexit), place, after)
        return []

    def _call(self, call: Call, inherited: Cover, is_wrapped: bool, depth: int) -> None:
        call = unwrapped(call)
        words, line = call.words, line_of(call.words)
        cover = max(inherited, cover_of(call.after))
        gate = self.gate(words[0], cover, is_wrapped)
        if line.startswith("spillgate run ") and depth < _MAX_NESTING:
            start = next(
                (index + 1 for index, word in enumerate(words[:-1]) if word.text == "--"), len(words) - 1
            )
            env = call.env.overlaid(router_variables(self.workspace, words[0]))
            self._call(call._replace(words=words[start:], env=env), cover, True, depth + 1)
        elif re.match(r"(docker|podman) run ", line):
            self._container(call, gate._replace(is_wrapped=False))
        elif reader := _reader_of_command(words, line):
            self._started.add(reader)
            if not re.match(_SENDS_NOTHING, line):
                launch = self.launch(words[0].saying(program(words[0])), call.env, call.folder, words[1:])
                self._start(reader, launch, gate)
        elif re.match(_INSTALLS, line):
            for word in words:
                if reader := reader_of_package(word.text):
                    self._installed.setdefault(reader, (word, None, gate))
        elif re.match(_CLONES, line) and ("fetch" not in line or not self.checkouts):
            self.checkouts |= {line}
        else:
            self._other_program(call, gate, depth)

    def _container(self, call: Call, gate: Gate) -> None:
        for index, word in enumerate(call.words):
            runs_other = re.match(r"(ba)?sh|pytest|ls|cat", line_of(call.words[index + 1 :]))
            if "/" in word.text and not runs_other and (reader := reader_of_package(word.text)):
                launch = self.launch(word, container_env(call), call.folder, call.words[index + 1 :])
                self._start(reader, launch, gate)

    def _other_program(self, call: Call, gate: Gate, depth: int) -> None:
        words, line = call.words, line_of(call.words)
        if re.match(_RUNS_OWN_CODE, line) or words[0].text.startswith("./") or gate.is_wrapped:
            self._installed = {reader: (at, call, gate) for reader, (at, _, _) in self._installed.items()}
            self.notice(call.env, gate.cover)
        if depth >= _MAX_NESTING:
            return
        shell = Shell(self.workspace, call.env, call.folder)
        is_shell = re.match(r"(ba|z|da)?sh ", line)
        script = next((word for word in words[bool(is_shell) :] if not word.text.startswith("-")), UNSET)
        if is_shell and re.match(r"\S+( -\w+)* -\w*c ", line):
            calls = self._parse(shell, replace(script, node=None), False, call.after)
        elif (path := shell.path(script.text)).endswith((".sh", ".bash")) and leads_to_agent(
            self.workspace, path
        ):
            calls = shell.run_file(path, call.after)
        else:
            return
        for inner in calls:
            self._call(inner, gate.cover, gate.is_wrapped, depth + 1)


def _escapes_run(found: Destination, step: Setting) -> bool:
    """`spillgate run` overrides a tool's files and defaults, but not its options or another vendor's model."""
    if found.url:
        return found.url.path == step.path
    return bool(found.model) and found.default not in (OPENAI, ANTHROPIC)


def router_variables(workspace: Workspace, at: Setting) -> Env:
    return Env({name: at.saying(workspace.router + path) for name, path in _ROUTER_VARIABLES.items()})


def _reader_of_command(words: tuple[Setting, ...], line: str) -> Reader | None:
    by_name = (reader for reader in READERS if reader.command and re.match(rf"({reader.command})( |$)", line))
    by_package = None if words[0].text.startswith("http") else reader_of_package(words[0].text)
    return next(by_name, by_package)
