"""What agents make of a tool's output, and whether a result holds any."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

# What agents put around a command's output, or in the place of none.
_WRAPPING = re.compile(
    r"(?i)(error: )?exit code:? \d+|(chunk id|wall time|original token count):.*|process exited with code \d+"
    r"|output:|\([\w ]*no (output|content)\)|</?\w+>(\d+</\w+>)?|none|undefined"
    r"|\S*sh: (line )?(\d+: )?([\w.-]+: (command )?not found|command not found: [\w.-]+)|"
)
_NOT_FOUND = re.compile(r"(?i)no such file or directory|file (does not exist|not found)")


def output_of(result: str) -> str:
    """Earlier versions of Codex give a command's output inside JSON."""
    if result.startswith('{"output":'):
        with suppress(ValueError, RecursionError):
            return str(json.loads(result)["output"])
    return result


def is_empty(result: str, echoed: Collection[str]) -> bool:
    return all(line.strip() in echoed for line in _lines(result))


def is_not_found(result: str, echoed: Collection[str]) -> bool:
    lines = (line for line in _lines(result) if line.strip() not in echoed)
    return all(map(_NOT_FOUND.search, lines)) and any(_lines(result))


def _lines(result: str) -> Iterator[str]:
    lines = (line[0] for line in re.finditer(".+", result))
    return (line for line in lines if not _WRAPPING.fullmatch(line.strip()))
