"""Command lines in CI scripts: what they really start, and what a `spillgate route` among them clears."""

import re

from spillgate.agents.ci.clearance import Cover
from spillgate.agents.setting import Setting
from spillgate.agents.shell import Call
from spillgate.agents.variables import Env, assignment, assignments

_WRAPPERS = (
    r"(sudo|env|exec|time|nohup|nice|command|stdbuf|xargs|timeout|gtimeout|npx|bunx|uvx|pnpx|retry|xvfb-run"
    r"|(npm|pnpm|yarn|bun) (exec|dlx|x)|(uv|pipx|poetry|pdm|pipenv|uv tool) run|python[\d.]* -m|dotenvx? run)"
)
_WRAPPER_OPTIONS = ("--from", "--with", "--python", "-p", "--package", "--spec", "-u", "-I", "-s", "--signal")
_ROUTE_SWITCHES = ("--secrets", "--offline", "--warm", "--no-local", "--withhold")
_WHOLE = r"\.?/?|\$\{(PWD|GITHUB_WORKSPACE|github_workspace|CI_PROJECT_DIR)\}/?"


def program(word: Setting) -> str:
    """A command's name, without its folder or version."""
    return re.sub(r"(@[\w.^~${}-]+|==[\w.]+|\.exe|\.cmd)$", "", word.text).rpartition("/")[2]


def line_of(words: tuple[Setting, ...]) -> str:
    return " ".join([program(words[0]), *(word.text for word in words[1:])]) if words else ""


def unwrapped(call: Call) -> Call:
    """The call without the commands that only start another: `sudo`, `env`, `npx` and the like."""
    words, env = call.words, Env(call.env)
    while wrapper := re.match(rf"{_WRAPPERS} ", line_of(words[:4])):
        if wrapper[1] == "command" and words[1].text in ("-v", "-V"):
            break
        words = words[wrapper[1].count(" ") + 1 :]
        while len(words) > 1 and re.match(r"-|[\d.]+[smh]?$|[\w.]+=[^=]|\$\{\w+\}[smh]?$", words[0].text):
            if re.match(r"[\w.]+=", words[0].text):
                env.update([assignment(words[0])])
            words = words[2 if words[0].text in _WRAPPER_OPTIONS and len(words) > 2 else 1 :]
    return call._replace(words=words or call.words, env=env)


def container_env(call: Call) -> Env:
    """What `docker run -e` hands on."""
    given = (
        word for flag, word in zip(call.words, call.words[1:], strict=False) if flag.text in ("-e", "--env")
    )
    return call.env.define(assignments(given))


def covers_checkout(paths: list[str], leaves_out: bool) -> Cover:
    """A decision that may exclude or withhold files clears only its bundle."""
    whole = not leaves_out and any(path and re.fullmatch(_WHOLE, path) and path != "/" for path in paths)
    return Cover.CHECKOUT if whole else Cover.SOME_FILES


def cover_of(calls: tuple[Call, ...]) -> Cover:
    """What has been cleared once all of `calls` have succeeded."""
    return max(map(_route_cover, map(unwrapped, calls)), default=Cover.NOTHING)


def _route_cover(call: Call) -> Cover:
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
