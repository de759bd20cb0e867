"""Following a shell script: its variables, folders and pipes, and what each command is given."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from spillgate.documents import wrappers
from spillgate.documents.node import Node
from spillgate.documents.shell import Command, parse_shell
from spillgate.errors import Unreadable
from spillgate.proxy.provenance import credentials, programs
from spillgate.proxy.provenance.code import read_code, read_patches, words_in
from spillgate.proxy.provenance.reads import Access, Folders, Reads, TooManyNames, Use, distinct, entered

_MOST_FORMS = 1000
_MOST_NESTED = 8
_ASSIGNMENT = re.compile(r"(?s)(\w+)=(.*)")
_DECLARATIONS = ("export", "local", "declare", "readonly", "typeset")
_VARIABLE = re.compile(r"\$(?:\{(\w+)[^{}]*\}|(\w+))")
# A folder that is not known, such as `$(pwd)` or `$ROOT`, is taken for the working folder.
_UNKNOWN_FOLDER = re.compile(r"^\$(?!\{?HOME\b)(?:\{\w+\}|\w+|\([^()]*\))(?=/|$)")
_OR_DEFAULT = re.compile(r"\$(?:\{\w+(?::?-([^{}$]*))?\}|\w+)")
_BRACES = re.compile(r"(?<!\$)\{([^{}\s]*,[^{}\s]*)\}")
_QUOTED = re.compile(r"""\\.|"[^"]*"|'[^']*'""")
_VALUE_CUT_OUT = re.compile(r"-[dF] ?=.*(-f ?2|\$2)|-f ?2.*-d ?=|[.\]]\*=")
_LOGS_IN = re.compile(r"--password-stdin|--with-token|^grep -\w*[qc]")


class _Word(NamedTuple):
    text: str
    is_glob: bool = False
    is_literal: bool = False


def read_script(script: str, folders: Folders, reads: Reads) -> Folders:
    """Returns where the script ends up."""
    return _Shell(reads).run(script, folders, 0)


class _Shell:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._variables: dict[str, list[_Word]] = {}
        self._has_captured_credential = False

    def run(self, script: str, folders: Folders, depth: int) -> Folders:
        script = read_patches(script, folders, self._reads)
        try:
            parsed = parse_shell(script) if depth < _MOST_NESTED else None
        except Unreadable:
            parsed = None
        if parsed is None or not parsed.is_understood or os.name == "nt":
            read_code(script, folders, self._reads)
        for command in parsed.commands if parsed else ():
            words = [word for node in command.words for word in self._expand(node, script)]
            for node in command.inputs:
                for word in self._expand(node, script):
                    self._add(Use.OPENS, word, folders)
            if self._has_captured_credential and not command.is_captured:
                self._has_captured_credential = False
                # It is only used, or it is known by its variable's name from here on.
                is_unshown = (credentials.is_credential_assignment(w.text) or w.text == "curl" for w in words)
                self._reads.fetches |= not any(is_unshown)
            if [word.text for word in words[:2]] == ["env", "-C"] and len(words) > 2:
                folders = distinct((*entered(folders, words[2].text), *folders))
            folders = self._follow(command, self._set_variables(words, folders), folders, depth)
        self._reads.fetches |= self._has_captured_credential
        return folders

    def _expand(self, node: Node, script: str) -> list[_Word]:
        source = script[node.start : node.end]
        unquoted = _QUOTED.sub("", source)
        word = _Word(str(node.value), bool(re.search(r"[*?\[]", unquoted)), source.startswith("'"))
        forms = list(islice(self._forms(word, has_braces="{" in unquoted), _MOST_FORMS))
        if len(forms) == _MOST_FORMS:
            raise TooManyNames
        return forms

    def _forms(self, word: _Word, has_braces: bool, start: int = 0) -> Iterator[_Word]:
        text = word.text
        if has_braces and (braces := _BRACES.search(text)):
            for choice in braces[1].split(","):
                yield from self._forms(word._replace(text=text.replace(braces[0], choice, 1)), True)
            return
        for found in () if word.is_literal else _VARIABLE.finditer(text, start):
            if values := self._variables.get(found[1] or found[2]):
                for value in values:
                    done = text[: found.start()] + value.text
                    form = _Word(done + text[found.end() :], word.is_glob or value.is_glob)
                    yield from self._forms(form, False, len(done))
                return
        yield word

    def _set_variables(self, words: list[_Word], folders: Folders) -> list[_Word]:
        """Returns the words from the program on."""
        texts = [word.text for word in words]
        if texts[:1] == ["for"] and len(words) > 3:
            self._variables[texts[1]] = words[3:]
            return []
        if texts[:1] and texts[0] in _DECLARATIONS:
            self._reads.variables += filter(
                credentials.is_credential_variable, texts if "-p" in texts else ()
            )
            start = len(words)
        else:
            start = next((at for at, text in enumerate(texts) if not _ASSIGNMENT.match(text)), len(words))
            start += wrappers.wrapped_at(texts[start:])
        for word in words[: start + 1]:
            assignment = _ASSIGNMENT.match(word.text) if start == len(words) else None
            if assignment and not credentials.is_credential_assignment(word.text):
                value = assignment[2]
                items = value[1:-1].split() if value.startswith("(") else [value]
                self._variables[assignment[1]] = [_Word(item, "*" in item) for item in items]
            for name in words_in(word.text):
                self._add(Use.RUNS, _Word(name), folders)
        return words[start:]

    def _follow(self, command: Command, words: list[_Word], folders: Folders, depth: int) -> Folders:
        if not words:
            return folders
        texts = [word.text for word in words]
        program, arguments = wrappers.program(texts[0]), words[1:]
        if texts == ["cd", "-"]:
            return distinct((*self._reads.folders, *folders))
        if program in ("cd", "pushd"):
            name = next((word.text for word in arguments if not word.text.startswith("-")), "~")
            targets = entered(folders, _UNKNOWN_FOLDER.sub(".", name))
            # It may be in a subshell or under a condition, and `popd` may undo it.
            return distinct((*targets, *folders)) if command.branch or program == "pushd" else targets
        self._reads.add(Access(Use.LISTS, ".", folders))
        self._note_credentials(command, program, words)
        self._note_input_and_output(command, program, folders, depth)
        for at in range(len(texts)):
            # Also further on, as in `docker exec web sh -c ...`.
            if (at == 0 or texts[at].endswith("sh")) and (script := wrappers.inline_script(texts[at:])):
                self.run(arguments.pop(at + script - 1).text, folders, depth + 1)
                break
        self._note_operands(command, program, arguments, folders)
        return folders

    def _note_operands(self, command: Command, program: str, words: list[_Word], folders: Folders) -> None:
        texts = [word.text for word in words]
        if program in ("git", "make", "tar") and "-C" in texts[:-1]:
            folders = entered(folders, _UNKNOWN_FOLDER.sub(".", texts[texts.index("-C") + 1]))
            self._reads.add(Access(Use.LISTS, ".", folders))
        later = _later_in_pipeline(command)
        is_substituted = command.is_captured and program not in programs.PRINTERS
        opener = next(
            (name for name in map(_opener, later) if name is not None), "" if is_substituted else None
        )
        operands = programs.operands(program, texts, opener, {line.partition(" ")[0] for line in later})
        uses = [(use, words[at]) for use, at in operands.uses]
        for use, word in [*uses, (operands.folder_use, _Word("."))] if operands.folder_use else uses:
            self._add(use, word, folders, operands.only, operands.skip)
            if use is Use.MAY_OPEN and re.search(r"[\s(]|\benv\.", word.text):
                read_code(word.text, folders, self._reads)
            elif use is Use.MAY_OPEN:
                for name in words_in(word.text):
                    self._add(use, word._replace(text=name), folders)

    def _note_input_and_output(self, command: Command, program: str, folders: Folders, depth: int) -> None:
        receivers = {program, *(line.partition(" ")[0] for line in _later_in_pipeline(command))}
        given = command.here_text
        if program in programs.PRINTERS:
            given = " ".join(str(word.value) for word in command.words[1:])
        if not given:
            return
        self._reads.echoed.update(map(str.strip, _OR_DEFAULT.sub(r"\1", given).splitlines()))
        if not receivers.isdisjoint(("sh", "bash", "zsh")):
            self.run(given, folders, depth + 1)
        elif command.here_text and not receivers <= programs.WRITERS:
            read_code(given, folders, self._reads)
        # The call itself holds what it writes there.
        for target in command.outputs:
            self._add(Use.RUNS, _Word(str(target.value)), folders)

    def _note_credentials(self, command: Command, program: str, words: list[_Word]) -> None:
        later, outputs = _later_in_pipeline(command), [str(node.value) for node in command.outputs]
        self._reads.keeps_output |= command.is_captured or bool(outputs)
        if outputs == ["/dev/null"] or any(
            _LOGS_IN.search(line) or line.partition(" ")[0] in programs.SILENT for line in later
        ):
            return
        texts = [word.text for word in words]
        names: list[str] = []
        if program == "cat" and not outputs and not later and not command.is_captured and command.here_text:
            names = credentials.expanded_in(command.here_text)
        elif program in programs.PRINTERS:
            names = [
                name for word in words if not word.is_literal for name in credentials.expanded_in(word.text)
            ]
        elif program in programs.SEARCHERS:
            names = [text.strip("^=") for text in texts[1:]] if any(map(_VALUE_CUT_OUT.search, later)) else []
        elif "printenv" in texts or program == "printenv":
            names = texts[1:]
        elif credentials.is_fetch(" ".join(unspaced := [text for text in texts if " " not in text])) or (
            not programs.takes_files(program) and credentials.asks_by_name(unspaced)
        ):
            self._has_captured_credential |= command.is_captured
            self._reads.fetches |= not command.is_captured
        self._reads.variables += filter(credentials.is_credential_variable, names)

    def _add(
        self, use: Use, word: _Word, folders: Folders, only: tuple[str, ...] = (), skip: tuple[str, ...] = ()
    ) -> None:
        if "://" not in word.text:
            self._reads.add(
                Access(use, _UNKNOWN_FOLDER.sub(".", word.text), folders, word.is_glob, only, skip)
            )


def _later_in_pipeline(command: Command) -> list[str]:
    lines = []
    later = command.piped_to
    while later:
        lines.append(" ".join(str(word.value) for word in later.words))
        later = later.piped_to
    return lines


def _opener(line: str) -> str | None:
    """If a command takes each line of its input for a file's name: the program that may show the file."""
    words = line.split()
    if "xargs" in words[:2]:
        program = words[wrappers.wrapped_at(words)]
        return None if programs.shows_no_content(program) else program
    return None if {"read", "parallel", "cpio", "tar"}.isdisjoint(words[:2]) else ""
