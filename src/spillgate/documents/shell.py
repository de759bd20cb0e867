"""Shell scripts, read as text and never run: their commands, and what each one depends on."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash

from spillgate.documents.node import MAX_DEPTH, Node
from spillgate.documents.shell_syntax import COMPUTED, joined_by, keyword_start, parts_of, text_of, word_of
from spillgate.errors import Unreadable

MAX_COMMANDS = 3000
_COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignment")
_SEQUENCES = ("compound_statement", "subshell", "do_group", "else_clause", "case_item")


@dataclass(eq=False)
class Command:
    """`words` have lost their quotes but keep `$VARIABLES`. An assignment is one word, `NAME=value`.

    The head of a loop is a command too, `for NAME in WORD...`, and `$(<FILE)` reads as `cat <FILE`.
    """

    words: list[Node]
    after: "tuple[Command, ...]"
    """The commands that must have succeeded for this one to run."""
    branch: tuple[int, ...]
    """The conditional parts and subshells that it stands in, outermost first."""
    is_captured: bool = False
    """Whether it stands in `$(...)` or `<(...)`, so that its output is not shown."""
    inputs: list[Node] = field(default_factory=list)
    """The files after `<`."""
    outputs: list[Node] = field(default_factory=list)
    """The files that its standard output is written or appended to."""
    here_text: str = ""
    """Its here-document or here-string."""
    piped_to: "Command | None" = None


class Script(NamedTuple):
    commands: list[Command]
    before_end: tuple[Command, ...]
    """The commands that must have succeeded for the script to reach its end."""
    may_quit_well: bool
    """Whether it can exit with 0 before its end."""
    is_understood: bool
    """False if a part of it is not valid Bash."""


def parse_shell(text: str, *, errexit: bool = False) -> Script:
    """`errexit` says that the shell stops at the first failure, as under `set -e`."""
    # One byte per character, so that the parser's offsets are offsets in `text`.
    source = (
        text.replace("\\\r\n", " \\\n").replace("\r\n", " \n").replace("\r", "\n").encode("ascii", "replace")
    )
    root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(source).root_node
    reader = _Reader(text, errexit)
    before_end, _ = reader.sequence(parts_of(root), (), (), 0)
    # A script that was not understood proves nothing.
    proven = () if root.has_error else before_end
    return Script(reader.commands, proven, any(map(_may_exit_well, reader.commands)), not root.has_error)


def parse_assignments(text: str) -> Node:
    """A mapping of each variable to the last value that the script gives it."""
    variables = {}
    for word in (word for command in parse_shell(text).commands for word in command.words):
        name, equals, value = str(word.value).partition("=")
        if equals and text.startswith(f"{name}=", word.start):
            skip = len(name) + 1
            variables[name] = Node(value, word.line, word.column + skip, word.start + skip, word.end)
    return Node(variables, 1, 1, 0, len(text))


def _may_exit_well(command: Command) -> bool:
    name, *status = (str(word.value) for word in command.words)
    return name == "exit" and not re.fullmatch(r"[1-9]\d?", "".join(status))


_After = tuple[Command, ...]
_Branch = tuple[int, ...]


class _Reader:
    def __init__(self, text: str, errexit: bool) -> None:
        self.text = text
        self.errexit = errexit
        self.commands: list[Command] = []
        self._captures = 0
        self._spans: list[tuple[int, int]] = []
        """For each command: where it starts, and in how many substitutions it stands."""

    def visit(self, syntax: tree_sitter.Node, after: _After, branch: _Branch, depth: int) -> _After:
        """Collects the commands, and returns those known to have succeeded if `syntax` did."""
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested more than {MAX_DEPTH} levels deep", syntax.start_point.row + 1)
        kind, parts, depth = syntax.type, parts_of(syntax), depth + 1
        if kind in _SEQUENCES:
            inner = branch if kind == "compound_statement" else (*branch, syntax.id)
            return self.sequence(parts, after, inner, depth)[1]
        if kind == "list" and len(parts) == 2:
            first = self._tested(parts[0], after, branch, depth)
            if joined_by(syntax, "&&"):
                return self.visit(parts[1], first, branch, depth)
            self.visit(parts[1], after, (*branch, syntax.id), depth)
            return first if self._exits(parts[1]) else after
        if kind in ("if_statement", "elif_clause") and parts:
            return self._conditional(syntax, after, branch, depth)
        if kind == "redirected_statement":
            return self._redirected(parts, after, branch, depth)
        if kind == "for_statement":
            head = [child for child in syntax.children if child.type not in ("do_group", ";", "comment")]
            self._add([word_of(part, self.text) for part in head], syntax, after, (*branch, syntax.id))
        count = len(self.commands)
        self._captures += kind in COMPUTED
        if kind in COMPUTED and [part.type for part in parts] == ["file_redirect"]:
            cat = replace(word_of(parts[0], self.text), value="cat")
            self._redirect([self._add([cat], syntax, after, (*branch, syntax.id))], parts[0])
        for part in parts:
            if kind not in _COMMANDS or part.type != "variable_assignment":
                self._tested(part, after, (*branch, syntax.id), depth)
            elif value := part.child_by_field_name("value"):
                self._tested(value, after, (*branch, syntax.id), depth)
        self._captures -= kind in COMPUTED
        if kind == "pipeline":
            for source, sink in pairwise([self._within(part, count) for part in parts]):
                _pipe(source, sink)
        return (*after[-MAX_DEPTH:], self._command(syntax, after, branch)) if kind in _COMMANDS else after

    def sequence(
        self, parts: list[tree_sitter.Node], after: _After, branch: _Branch, depth: int
    ) -> tuple[_After, _After]:
        """What has succeeded if the sequence reaches its end, and what has if its last part succeeds too."""
        last = after
        for part in parts:
            last = self.visit(part, after, branch, depth)
            if part.next_sibling and part.next_sibling.type == "&":
                last = after
            elif self._stops_on_failure(part):
                after = last
        return after, last

    def _tested(self, syntax: tree_sitter.Node, after: _After, branch: _Branch, depth: int) -> _After:
        """Visits a part in which `set -e` may have no effect, such as a condition or a function."""
        errexit, self.errexit = self.errexit, False
        succeeded = self.visit(syntax, after, branch, depth)
        self.errexit = errexit
        return succeeded

    def _stops_on_failure(self, syntax: tree_sitter.Node) -> bool:
        if syntax.type == "redirected_statement":
            syntax = syntax.children[0]
        if syntax.type == "list":
            return joined_by(syntax, "||")
        return syntax.type == "if_statement" or (self.errexit and syntax.type in _COMMANDS)

    def _conditional(self, syntax: tree_sitter.Node, after: _After, branch: _Branch, depth: int) -> _After:
        test, *rest = parts_of(syntax)
        body = [part for part in rest if part.type not in ("elif_clause", "else_clause")]
        # In `if a; b; then`, only b decides.
        alone = all(part.start_byte > keyword_start(syntax, "then") for part in body)
        negated = test.type == "negated_command"
        passed = self._tested(parts_of(test)[0] if negated else test, after, branch, depth)
        held, failed = (after, after) if not alone else (after, passed) if negated else (passed, after)
        self.sequence(body, held, (*branch, syntax.id), depth)
        for clause in rest[len(body) :]:
            self.visit(clause, failed, (*branch, clause.id), depth)
        return failed if body and self._exits(body[-1]) else after

    def _redirected(
        self, parts: list[tree_sitter.Node], after: _After, branch: _Branch, depth: int
    ) -> _After:
        count = len(self.commands)
        succeeded = self.visit(parts[0], after, branch, depth)
        # tree-sitter-bash hangs the redirections of a list's or a pipeline's last command on the whole.
        last = parts[0]
        while last.type in ("list", "pipeline") and parts_of(last):
            last = parts_of(last)[-1]
        commands = self._within(last, count)
        for redirect in parts[1:]:
            self._redirect(commands, redirect)
            self.visit(redirect, after, branch, depth)
            # It also puts what follows `<<EOF` on its line inside the redirection.
            for rest in (part for part in parts_of(redirect) if part.type == "pipeline"):
                _pipe(commands, self._within(rest, count))
        return succeeded

    def _redirect(self, commands: list[Command], syntax: tree_sitter.Node) -> None:
        targets = [word_of(part, self.text) for part in syntax.children_by_field_name("destination")]
        operator = self.text[syntax.start_byte : targets[0].start].strip() if targets else ""
        for command in commands:
            command.words += targets[1:]
            if operator in ("<", "0<"):
                command.inputs.append(targets[0])
            elif re.fullmatch(r"[1&]?>[>|]?", operator) and not command.piped_to:
                command.outputs.append(targets[0])
        for part in parts_of(syntax):
            if part.type == "file_redirect":
                self._redirect(commands, part)
            elif part.type == "heredoc_body" or syntax.type == "herestring_redirect":
                for command in commands:
                    command.here_text = text_of(part, self.text)

    def _within(self, syntax: tree_sitter.Node, first: int) -> list[Command]:
        """Of the commands from number `first` on, those of `syntax`, without its substitutions."""
        return [
            command
            for command, (start, captures) in zip(self.commands[first:], self._spans[first:], strict=True)
            if syntax.start_byte <= start < syntax.end_byte and captures == self._captures
        ]

    def _exits(self, syntax: tree_sitter.Node) -> bool:
        if syntax.type == "compound_statement" and parts_of(syntax):
            syntax = parts_of(syntax)[-1]
        return syntax.type == "command" and text_of(syntax.children[0], self.text) == "exit"

    def _command(self, syntax: tree_sitter.Node, after: _After, branch: _Branch) -> Command:
        parts = [syntax] if syntax.type == "variable_assignment" else syntax.children
        words = [word_of(part, self.text) for part in parts if not part.type.endswith("redirect")]
        line = " ".join(str(word.value) for word in words)
        if switch := re.match(r"set\b.*? ([+-])(?:[a-z]*e|o errexit)", line):
            self.errexit = switch[1] == "-"
        command = self._add(words, syntax, after, branch)
        for redirect in (part for part in parts if part.type.endswith("redirect")):
            self._redirect([command], redirect)
        return command

    def _add(self, words: list[Node], syntax: tree_sitter.Node, after: _After, branch: _Branch) -> Command:
        if len(self.commands) >= MAX_COMMANDS:
            raise Unreadable(f"a script has more than {MAX_COMMANDS:,} commands", syntax.start_point.row + 1)
        self.commands.append(Command(words, after, branch, is_captured=self._captures > 0))
        self._spans.append((syntax.start_byte, self._captures))
        return self.commands[-1]


def _pipe(sources: list[Command], sinks: list[Command]) -> None:
    for source in sources if sinks else ():
        source.piped_to = source.piped_to or sinks[0]
