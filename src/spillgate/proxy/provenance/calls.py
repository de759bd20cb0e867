"""From the arguments of any agent's tool to what the call reads. Their keys say what they are."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from spillgate.proxy.provenance import credentials
from spillgate.proxy.provenance.code import read_code
from spillgate.proxy.provenance.reads import Access, Folders, Reads, Use, distinct, entered
from spillgate.proxy.provenance.shell import read_script

# Written, shown, searched for or left out, but not opened. A name in one of them is a mere mention.
_MENTION_KEY = re.compile(
    r"(?i)contents?|(file_?|insert_?)?text|(new|old)_?(str|string|text|source)|description|prompt|message|body"
    r"|explanation|justification|step|active_?form|plan|thought|summary|reason|questions?|title|subject|label"
    r"|header|diff|todos?|findings|objective|task|prefix_rule|type|pattern|query|regex|glob|include|url"
    r"|(exclude|ignore).*"
)
_SCRIPT_KEY = re.compile(r"(?i)commands?|cmd|command_?line|chars")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "directory")
_PATH_KEY = re.compile(r"(?i).*(paths?|files?|file_?name|dir|directory|uri)")
_LISTING_TOOL = re.compile(
    r"(?i)(.*__)?(glob|ls|list|list_?(dir|directory|files)|find_?files?|directory_tree)"
)
_SEARCHING_TOOL = re.compile(r"(?i)grep|search")
# Codex's code mode calls its shell tool from JavaScript.
_SCRIPT_IN_CODE = re.compile(r"""\b(?:cmd|command)"?: *("(?:[^"\\\n]|\\.)*+")""")


def read_call(tool: str, arguments: str, folders: Folders) -> Reads:
    """`arguments` is JSON or free text. Raises `TooManyNames`."""
    reads = Reads(folders, fetches=credentials.is_fetching_tool(tool))
    parsed: object = arguments
    with suppress(ValueError):
        parsed = json.loads(arguments)
    for key in _FOLDER_KEYS if isinstance(parsed, dict) else ():
        if isinstance(parsed, dict) and isinstance(parsed.get(key), str):
            folders = entered(folders, parsed[key])
    for key, text in _strings(parsed, ""):
        if _SCRIPT_KEY.fullmatch(key):
            reads.folders = distinct(read_script(text, folders, reads))
        elif key in _FOLDER_KEYS:
            reads.add(Access(Use.SEARCHES if _SEARCHING_TOOL.search(tool) else Use.LISTS, ".", folders))
        elif _PATH_KEY.fullmatch(key):
            reads.add(_named(tool, text.removeprefix("file://"), folders))
        else:
            _read_free_text(text, folders, reads)
    return reads


def _named(tool: str, name: str, folders: Folders) -> Access:
    access = Access(Use.OPENS, name, folders, is_glob="*" in name)
    # Given a folder, OpenCode's `read` lists it.
    lists = _LISTING_TOOL.fullmatch(tool) or (
        tool.lower() == "read" and all(map(os.path.isdir, access.paths()))
    )
    return access._replace(use=Use.LISTS) if lists else access


def _read_free_text(text: str, folders: Folders, reads: Reads) -> None:
    for literal in _SCRIPT_IN_CODE.findall(text):
        with suppress(ValueError):
            read_script(json.loads(literal), folders, reads)
            text = text.replace(literal, "")
    reads.add(Access(Use.MAY_OPEN, text, folders))
    reads.fetches |= credentials.is_fetch(text.partition("\n")[0])
    read_code(text, folders, reads)


def _strings(node: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for inner_key, value in node.items():
            yield from _strings(value, inner_key)
    elif isinstance(node, list) and key in ("command", "cmd"):
        yield key, shlex.join(map(str, node))
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item, key)
    elif isinstance(node, str) and not _MENTION_KEY.fullmatch(key):
        yield key, node
