"""Command lines: what they really start, and what a `spillgate route` among them clears."""

import re
from collections.abc import Iterable

from spillgate.agents.scripts.clearance import Cover
from spillgate.agents.scripts.shell import Invocation
from spillgate.agents.setting import Setting
from spillgate.agents.variables import assignments
from spillgate.documents.wrappers import program, wrapped_at

_ROUTE_SWITCHES = ("--secrets", "--offline", "--warm", "--no-local", "--withhold")
_WHOLE = r"\.?/?|\$\{(PWD|GITHUB_WORKSPACE|github__0workspace|CI_PROJECT_DIR)\}/?"


def texts(words: Iterable[Setting]) -> list[str]:
    return [word.text for word in words]


def line_of(words: tuple[Setting, ...]) -> str:
    """For matching. A word with spaces is quoted, so that a prompt does not read as a subcommand."""
    arguments = (f"'{word}'" if re.search(r"\s", word) else word for word in texts(words[1:]))
    return " ".join([program(words[0].text), *arguments]).replace("\n", " ") if words else ""


def unwrapped(call: Invocation) -> Invocation:
    """The call without the commands that only start another: `sudo`, `env`, `npx` and the like."""
    start = wrapped_at(texts(call.words))
    given = assignments(word for word in call.words[:start] if re.match(r"[\w.]+=", word.text))
    return call._replace(words=call.words[start:], env=call.env.overlaid(given))


def covers_checkout(paths: list[str], leaves_out: bool) -> Cover:
    """A decision that may exclude or withhold files clears only its bundle."""
    whole = not leaves_out and any(path and re.fullmatch(_WHOLE, path) and path != "/" for path in paths)
    return Cover.CHECKOUT if whole else Cover.SOME_FILES


def cover_of(calls: tuple[Invocation, ...]) -> Cover:
    """What has been cleared once all of `calls` have succeeded."""
    return max(map(_route_cover, map(unwrapped, calls)), default=Cover.NOTHING)


def _route_cover(call: Invocation) -> Cover:
    arguments = [word.text for word in call.words[2:]]
    flags = {argument.partition("=")[0] for argument in arguments}
    # With --jobs, exit 0 says only that every job was decided.
    if line_of(call.words[:2]) != "spillgate route" or flags & {"--jobs", "--help", "-h"}:
        return Cover.NOTHING
    paths = [
        argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if not re.fullmatch(r"--[\w-]+", before) or before in _ROUTE_SWITCHES
    ]
    if call.folder:
        paths = [path for path in paths if path.startswith("$") and "PWD" not in path]
    return covers_checkout(paths, bool(flags & {"--exclude", "--withhold"}))
