"""Commands that only start another, such as `sudo`, `env`, `npx` and `sh -c`."""

import re
from collections.abc import Sequence

# Each wrapper, with those of its options that take the next word as their value.
_WRAPPERS = {
    r"sudo|doas": "-u -g -p -C -D --user --group",
    r"env|cross-env": "-u -C --unset --chdir",
    r"exec|time|nohup|command|builtin|stdbuf|unbuffer|setsid|retry|xvfb-run|bundle exec": "",
    r"caffeinate|tini|dumb-init": "",
    r"nice": "-n",
    r"xargs": "-I -n -P -d -L -a",
    r"g?timeout": "-s -k --signal --kill-after",
    r"npx|bunx|pnpx|(npm|pnpm|yarn|bun) (exec|dlx|x)": "-p --package",
    r"uvx|(uv|pipx|poetry|pdm|pipenv|uv tool) run": "--from --with --python -p --package --spec --extra"
    " --group --project --directory --env-file --with-requirements",
    r"python[\d.]* -m": "",
    r"dotenvx? run": "-f -e",
    # GitHub's agentic workflows start their agent as `node copilot_harness.cjs copilot ...`.
    r"\S+ \S*_(harness|driver)\.c?js": "",
}
# These take options of any kind, and then the command after `--`.
_UP_TO_DASHES = r"(awf|dotenv|(op|doppler|infisical|devbox) run|mise (x|exec)|aws-vault exec) "
_NO_PROGRAM = r"-|[\d.]+[smh]?$|[\w.]+=(?!=)|\$\{\w+\}[smh]?$"


def program(word: str) -> str:
    """A command's name, without its folder or version."""
    return re.sub(r"(@[\w.^~${}-]+|==[\w.]+|\.exe|\.cmd)$", "", word).rpartition("/")[2]


def wrapped_at(words: Sequence[str]) -> int:
    """The index of the program that is really started. Among the words before it, `NAME=value` sets one."""
    index = 0
    while index < (following := _after_wrapper(words, index)) < len(words):
        index = following
    return index


def inline_script(words: Sequence[str]) -> int | None:
    """The index of a word that is itself a script: as after `sh -c`, or a lone word with spaces."""
    if len(words) == 1:
        return 0 if " " in words[0] else None
    if len(words) == 2 and words[0] == "eval":
        return 1
    if words and words[0] in ("script", "su", "flock"):
        return next((n for n in range(2, len(words)) if re.fullmatch(r"-[a-z]*c", words[n - 1])), None)
    if words and re.fullmatch(r"(ba|z|da|k)?sh", program(words[0])):
        index = after_options(words, 1, "-o -eo -euo")
        if index < len(words) and any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in words[1:index]):
            return index
    return None


def after_options(words: Sequence[str], index: int, with_value: str, skipped: str = "-") -> int:
    """The index of the first word from `index` on that is neither an option nor an option's value."""
    while index < len(words) and re.match(skipped, words[index]):
        index += 2 if words[index] in with_value.split() else 1
    return index


def _after_wrapper(words: Sequence[str], index: int) -> int:
    if len(words) < index + 2:
        return index
    head = " ".join([program(words[index]), *words[index + 1 : index + 3], ""])
    if re.match(_UP_TO_DASHES, head) and "--" in words[index:]:
        return words.index("--", index) + 1
    for names, with_value in _WRAPPERS.items():
        if (wrapper := re.match(rf"({names}) ", head)) and not re.match(r"command -[vV]", head):
            return after_options(words, index + wrapper[0].count(" "), with_value, _NO_PROGRAM)
    return index
