"""What a text says of its own origin: the files that its lines are from, and the calls that it reports."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_NAME = r"([^\n]{1,500}?)"
_BARE = r"([^\s:]{1,500}+|[^\s:/]{0,200}+/[^\n:]{1,500}+)"
# After a name and a colon: a count, a remark, or what `file` says.
_NO_CONTENT = (
    r"\d{0,4}\n| (?!line \d)\S| +(?:[\w-]+ text|very short file|empty|data|directory|symbolic link|PEM)\b"
)
# A literal that the text must hold, and a pattern whose groups are paths. Each needs content to follow.
_FORMS = (
    # Unified and context diffs; git's binary patches; diff -r.
    ("\n@@", rf"--- {_NAME}(?:\t.*)?\n\+\+\+ {_NAME}(?:\t.*)?\n@@"),
    ("\n*********", rf"\*\*\* {_NAME}(?:\t.*)?\n--- {_NAME}(?:\t.*)?\n\*{{9}}"),
    ("GIT binary patch", rf'diff --git {_NAME} ("?b/.*)\n(?:(?!diff ).*\n){{1,6}}GIT binary patch'),
    ("\ndiff ", r"diff (?:-\S+ )+(\S+) (\S+)\n\d[\d,]*[acd]\d"),
    # grep, and git grep with its revision.
    (":", rf"{_BARE}:(?!{_NO_CONTENT})"),
    (":", rf"[\w/.~^@{{}}-]++:(?=[^\s:]*[./]){_BARE}:(?!{_NO_CONTENT})"),
    # ripgrep's headings and JSON; OpenCode's grep; Aider's map of the repository.
    (":", rf"{_BARE}(?=\n\d+[:-])"),
    ('{"path":', r'\{"type":"(?:match|context)","data":\{"path":\{"text":"([^"]+)'),
    (":\n", rf"{_BARE}:(?=\n(?:  Line \d|⋮|│))"),
    # head and tail; the banners of loops; more; bat.
    ("==> ", rf"==> {_NAME} <==(?=\n.)"),
    ("==", r"={2,} ?(?:(?i:file):? )?([^\s=]+) ?={2,}(?=\n[^=\n])"),
    ("--- ", r"-{3,} (?:(?i:file):? )?(\S+) -{3,}(?=\n\n?[^-\n])"),
    ("::::\n", rf":{{8,}}\n{_NAME}\n:{{8,}}"),
    ("│ File: ", r" +│ File: (\S+)"),
    # Python shows the line.
    ('  File "', r' +File "([^"\n]+)", line \d+.*\n    '),
    # A file that Aider, Claude Code, OpenCode or an editor puts in a message.
    ("\n```", rf"{_BARE}\n```"),
    ("\n<", rf"{_BARE}\n<(?:source|code|pre|codeblock|sourcecode)>\n"),
    ("```", r"```(?:\w+ )?([^\s`]*[./][^\s`]*)(?: \([\d-]+\))?\n"),
    ("Contents of ", rf"Contents of {_NAME}(?: \(.*\))?:\n"),
    ("Note: ", rf"Note: {_NAME} (?:changed on disk|was modified).*\n *\d"),
    ("The user selected", rf".{{0,40}}The user selected the lines \d+ to \d+ from {_NAME}:\n"),
    ("<path>", rf"<path>{_NAME}</path>\n(?:<type>file</type>\n)?<content>"),
    (' path="', r'<file\w* path="([^"\n]+)">'),
)
_ATTRIBUTIONS = [(hint, re.compile(rf"\n{pattern}")) for hint, pattern in _FORMS]
_DIFF_SIDE = re.compile(r"^[abciow12]/")
# What the user ran or attached, as Claude Code, OpenCode, Codex and Aider tell the model of it.
_CALLED = re.compile(r"Called the (\w+) tool with the following input: (\{.*\})")
_RAN = tuple(map(re.compile, (
    r"(?s)<bash-input>(.{1,5000}?)</bash-input>",
    r"(?s)<user_shell_command>\s*<command>(.{1,5000}?)</command>",
    r"(?s)I ran this command:\n\n(.{1,5000}?)\n\nAnd got this output:",
)))  # fmt: skip
_WORKING_FOLDER = re.compile(r"orking directory: (/[^\0\n]*|\w:\\.*)")
_CODEX_FOLDER = re.compile(r"<environment_context>\s*<cwd>([^\0\n<]+)</cwd>")
# What agents put around a command's output, or in the place of none.
_WRAPPING = re.compile(
    r"(?i)(error: )?exit code:? \d+|(chunk id|wall time|original token count):.*|process exited with code \d+"
    r"|output:|\([\w ]*no (output|content)\)|</?\w+>(\d+</\w+>)?|none|undefined|"
)
_NOT_FOUND = re.compile(r"(?i)no such file or directory|file (does not exist|not found)")


def attributed_names(text: str) -> set[str]:
    text = f"\n{_COLOUR.sub('', text)}\n"
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    names: set[str] = set()
    for hint, pattern in _ATTRIBUTIONS:
        found = pattern.findall(text) if hint in text else []
        if pattern.groups == 1:
            names.update(map(_unquoted, set(found)))
        else:
            for pair in found:
                sides = set(map(_unquoted, pair))
                names |= sides if len(sides) == 1 else {_DIFF_SIDE.sub("", name) for name in sides}
    return names


def reported_calls(text: str) -> Iterator[tuple[str, str]]:
    """The tool and arguments of each."""
    yield from _CALLED.findall(text)
    for pattern in _RAN:
        yield from (("shell", json.dumps({"command": script})) for script in pattern.findall(text))


def working_folders(text: str) -> list[str]:
    """Where an agent tells its model that it works."""
    return [*map(str.strip, _WORKING_FOLDER.findall(text)), *codex_folders(text)]


def codex_folders(text: str) -> list[str]:
    return _CODEX_FOLDER.findall(text)


def output_of(result: str) -> str:
    """Earlier versions of Codex give a command's output inside JSON."""
    if result.startswith('{"output":'):
        with suppress(ValueError, RecursionError):
            return str(json.loads(result)["output"])
    return result


def is_empty(result: str) -> bool:
    return not _lines(result)


def is_not_found(result: str) -> bool:
    lines = _lines(result)
    return bool(lines) and all(map(_NOT_FOUND.search, lines))


def _lines(result: str) -> list[str]:
    return [line for line in result.split("\n", 20) if not _WRAPPING.fullmatch(line.strip())]


def _unquoted(name: str) -> str:
    """git quotes an unusual name as C would."""
    if not name.startswith('"'):
        return name
    try:
        return codecs.escape_decode(name.strip('"').encode())[0].decode(errors="replace")
    except ValueError:
        return name
