"""What a text says of its own origin: the files that its lines are from, and the calls that it reports."""

import codecs
import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from spillgate.secrets.engine import Matcher, cached_matcher

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_LINE_NUMBER = re.compile(r"\n *\d+(?:[\t→]|: )")
_DIFF_SIDE = re.compile(r"^[abciow12]/")
_NAME = r"([^\t\n]{1,500}?)"
_DIFFED = r"([^\t\n]{1,500}+)(?:\t.*+)?"
_BARE = r"([^\s:/]{0,200}+/[^\n:]{1,500}+|[^\s:]{1,500}+)"
_HUNK = r"(?:@@|[-+][^-+]|GIT binary patch)"
# After a name and a colon: a count, a remark, or what `file` says.
_NO_CONTENT = (
    r"\d{0,6}\n| (?!line \d)\S| +(?:[\w-]+ text|very short file|empty|data|directory|symbolic link|PEM)\b"
)


class Claims(NamedTuple):
    names: set[str]
    """Of the files that some lines are from. One that is certainly a path has a slash."""
    calls: list[tuple[str, str]]
    """The tool and arguments of what the user ran or attached."""
    folders: list[str]
    """Where the agent says that it works."""
    codex_folders: list[str]


def _prefix(claims: Claims, name: str) -> None:
    claims.names.add(_unquoted(name))


def _header(claims: Claims, name: str) -> None:
    claims.names.add(name if "/" in name else f"./{name}")


def _diff_side(claims: Claims, name: str) -> None:
    for form in (_unquoted(name), _DIFF_SIDE.sub("", _unquoted(name))):
        _header(claims, form)


def _ran(claims: Claims, script: str) -> None:
    claims.calls.append(("shell", json.dumps({"command": script})))


def _attached(claims: Claims, arguments: str) -> None:
    claims.calls.append(("Read", arguments))


def _works_in(claims: Claims, folder: str) -> None:
    # After a `cd`, Claude Code adds where it was before.
    claims.folders.append(folder.partition(" (was ")[0].strip())


def _codex_works_in(claims: Claims, folder: str) -> None:
    claims.folders.append(folder)
    claims.codex_folders.append(folder)


# What the one group of a pattern is, a cheap trigger, and the pattern. A file needs content after its name.
_FORMS: Sequence[tuple[Callable[[Claims, str], None], str, str]] = (
    # Diffs: unified, also with lines filtered out; git's; context; diff -r.
    (_diff_side, r"\n--- ", rf"\n--- {_DIFFED}(?=\n(?:\+\+\+ .*\n)?{_HUNK}|\n\*{{9}})"),
    (_diff_side, r"\n\+\+\+ ", rf"\n\+\+\+ {_DIFFED}(?=\n{_HUNK})"),
    (_diff_side, r"\ndiff --", rf'\ndiff --git .* ("?b/.*)(?=\n(?:(?!diff )[a-z].*\n){{0,6}}{_HUNK})'),
    (_diff_side, r"\n--- ", rf"\n\*\*\* {_DIFFED}(?=\n--- .*\n\*{{9}})"),
    (_diff_side, r"\ndiff -", r"\ndiff (?:-\S+ )+(\S+)(?= \S+\n\d[\d,]*[acd]\d)"),
    (_diff_side, r"\ndiff -", r"\ndiff (?:-\S+ )+\S+ (\S+)(?=\n\d[\d,]*[acd]\d)"),
    # grep; git grep with its revision; ripgrep's headings and JSON; OpenCode's grep and Aider's map.
    (_prefix, r"\n([^\s:]+|[^\s:/]*/[^\n:]+):[^\n]", rf"\n{_BARE}:(?!{_NO_CONTENT})"),
    (_prefix, r"\n[^\s:]+:[^\s:]*[./][^\n:]*:", rf"\n[\w/.~^@{{}}-]++:{_BARE}:(?!{_NO_CONTENT})"),
    (_prefix, r"\n\d+[:-]", rf"\n{_BARE}(?=\n\d+[:-])"),
    (_header, r'\{"path":\{', r'"type":"(?:match|context)","data":\{"path":\{"text":"([^"]+)'),
    (_prefix, r":\n(  Line \d|⋮|│)", rf"\n{_BARE}:(?=\n(?:  Line \d|⋮|│))"),
    # head and tail; the banners of loops; more; bat; a traceback, which shows the line.
    (_header, r" <==\n", rf"\n==> {_NAME} <==(?=\n.)"),
    (_prefix, r"\n==", r"\n={2,} ?(?:(?i:file):? )?([^\s=]+) ?={2,}(?=\n[^=\n])"),
    (_prefix, r" ---+\n", r"\n-{3,} (?:(?i:file):? )?(\S+) -{3,}(?=\n[^-\n])"),
    (_header, r"\n::::", rf"\n:{{8,}}\n{_NAME}\n:{{8,}}"),
    (_header, r"│ File: ", r"│ File: (\S+)"),
    (_header, r'  File "', r'  File "([^"\n]+)", line \d+.*\n    '),
    # A file that Aider, Claude Code, OpenCode or an editor puts in a message.
    (_prefix, r"\n(```|<source>|<code|<pre>)", rf"\n{_BARE}\n(?:````?|<(?:source|code|pre)\w*>)\n"),
    (_prefix, r"\n```", r"\n```(?:\w+ )?([^\s`]*[./][^\s`]*)(?: \([\d-]+\))?\n"),
    (_header, r"\nContents of ", rf"\nContents of {_NAME}(?: \(.*\))?:\n"),
    (_header, r"\nNote: ", rf"\nNote: {_NAME} (?:changed on disk|was modified).*\n *\d"),
    (_header, r"The user selected", rf"The user selected the lines \d+ to \d+ from {_NAME}:\n"),
    (_header, r"</path>", rf"<path>{_NAME}</path>\n(?:<type>file</type>\n)?<content>"),
    (_header, r'<file\w* path="', r'<file\w* path="([^"\n]+)">'),
    # How Claude Code, OpenCode, Codex, Aider and Cline report a call in plain text, and where they work.
    (_attached, r"Called the Read", r"Called the Read tool with the following input: (\{.*\})"),
    (_ran, r"</bash-input>", r"(?s)<bash-input>(.{1,20000}?)</bash-input>"),
    (_ran, r"<user_shell_command>", r"(?s)<user_shell_command>\s*<command>(.{1,20000}?)</command>"),
    (_ran, r"And got this output", r"(?s)I ran this command:\n\n(.{1,20000}?)\n\nAnd got this output:"),
    (_ran, r"\nOutput from ", r"\nOutput from (.+)"),
    (_ran, r"\[execute_command for", r"(?s)\[execute_command for '(.{1,20000}?)'\] Result:"),
    (_header, r"\[read_file for", r"\[read_file for '(.+?)'\] Result:"),
    (_works_in, r"orking directory: ", r"orking directory: ((?:/|\w:\\)[^\0\n]{0,1000})"),
    (_codex_works_in, r"<cwd>", r"<environment_context>\s*<cwd>([^\0\n<]{1,1000})</cwd>"),
)


def claims_of(text: str) -> Claims | None:
    if "\x1b" in text or "\r" in text:
        text = _COLOUR.sub("", text).replace("\r\n", "\n")
    text = f"\n{text}\n"
    # Agents save a long output to a file, and their tools number the lines when they read it back.
    if _LINE_NUMBER.search(text, 0, 500):
        text += _LINE_NUMBER.sub("\n", text)
    triggered = _triggers().search(text.encode(errors="replace"))
    if not triggered:
        return None
    claims = Claims(set(), [], [], [])
    for index in sorted({match[0] for match in triggered}):
        note, _, pattern = _FORMS[index]
        for value in dict.fromkeys(re.findall(pattern, text)):
            note(claims, value)
    return claims


@cache
def _triggers() -> Matcher:
    return cached_matcher(dict(enumerate(trigger for _, trigger, _ in _FORMS)))


def _unquoted(name: str) -> str:
    """git quotes an unusual name as C would."""
    if not name.startswith('"'):
        return name
    try:
        return codecs.escape_decode(name.strip('"').encode())[0].decode(errors="replace")
    except ValueError:
        return name
