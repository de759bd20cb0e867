"""What in a tool call's arguments could be a path."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

_LONGEST_PATH = 1024
# Arguments that are written or shown, not opened. A name in one of them is a mere mention.
_PROSE_KEY = re.compile(
    r"(?i)contents?|(file_?)?text|(new|old)_?(str|string|text|source)|description|prompt|message|explanation"
    r"|justification|step|active_?form|plan|thought|summary|reason|question|title|subject"
)
_PATH_KEY = re.compile(r"(?i)path|file")
_SEARCH_KEYS = ("pattern", "query", "regex")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "directory")
_PATCH = re.compile(r"(?s)\*\*\* Begin Patch\n.*?(?:\n\*\*\* End Patch|\Z)")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* [\w ]+: (.+)")
_WORD = re.compile(r"""(?:\b[A-Za-z]:(?=[\\/]))?(?:\\ |[^\s"'`;|&<>(){}\[\]=,:@])++""")
_QUOTED = re.compile(r""""([^"\n]++)"|'([^'\n]++)'""")
_CHANGE_FOLDER = re.compile(r"""(?:\bcd|\bpushd|\s-C) ++["']?([^\s"';|&)]+)""")
_HOME = re.compile(r"""\$HOME\b"?|\$\{HOME\}"?|%USERPROFILE%""")
_ATTRIBUTE = re.compile(r"[\w$?!.]*[\w?!]\.(key|env)")


class Mentions(NamedTuple):
    names: set[str]
    if_present: set[str]
    """Most likely a phrase, or code such as `event.key`, so a file only if there is one of that name."""
    folders: list[str]
    """Where the call goes, in order."""


def mentions(arguments: object) -> Mentions:
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = json.loads(arguments)
    found = Mentions(set(), set(), [])
    for key, value in _strings(arguments):
        text = _HOME.sub("~", _PATCH.sub(_patched_files, value))
        operands = set() if key in _SEARCH_KEYS else _names_in(_QUOTED.sub(" ", text.partition("\n")[0]))
        for name in _names_in(text):
            is_code = _ATTRIBUTE.fullmatch(name) and (name not in operands or name == "process.env")
            is_phrase = " " in name and not _PATH_KEY.search(key)
            (found.if_present if is_code or is_phrase else found.names).add(name)
        found.folders.extend([text] if key in _FOLDER_KEYS else _CHANGE_FOLDER.findall(text))
    return found


def _strings(node: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for inner_key, value in node.items():
            yield from _strings(value, inner_key)
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item, key)
    elif isinstance(node, str) and not _PROSE_KEY.fullmatch(key):
        yield key, node


def _patched_files(patch: re.Match[str]) -> str:
    return " ".join(_PATCHED_FILE.findall(patch[0]))


def _names_in(text: str) -> set[str]:
    """Each word and quoted part of a command, and the whole text in case it is one path with spaces."""
    words = set(_WORD.findall(text))
    phrases = {text, *map("".join, _QUOTED.findall(text))}
    parts = words | {phrase for phrase in phrases if "\n" not in phrase}
    names = {part.replace("\\ ", " ").replace("\\", "/") for part in parts if len(part) <= _LONGEST_PATH}
    return (names | {name.rstrip("*?") for name in names}) - {""}
