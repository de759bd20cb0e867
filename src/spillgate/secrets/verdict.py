"""What the classifier answers."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from spillgate.display import printable

SecretClass = Literal["secret", "unknown", "non_secret"]

RULES = {
    "secret-file": (
        "The file is under secret_globs, is secret by its name, or is such a file that was moved.",
        "Leave it out with --withhold. A harmless file that is secret only by its name can be accepted with "
        "`spillgate review --including secret-file`. Otherwise free it with a `!` glob in secret_globs.",
    ),
    "protected-content": (
        "The text quotes a secret file, or holds the value of a secret environment variable.",
        "Remove the quote. If it is harmless, accept it with `spillgate review` or add it to known_fakes.",
    ),
    "protected-unreadable": (
        "A secret file or folder, or a submodule's policy, cannot be read, so any text could be a quote.",
        "Make it readable, or move it out of the repository.",
    ),
    "protected-unsupported": (
        "A secret file is in a format that cannot be indexed, such as PDF, so any text could be a quote.",
        "Move it out of the repository, or run `spillgate review --accept FILE --including "
        "protected-unsupported`. The file then stays secret, but quotes of it are not recognised.",
    ),
    "protected-too-large": (
        "The secret files hold more than 128 MB of text, so not all of it can be recognised.",
        "Move the largest out of the repository, and restart a running router.",
    ),
    "binary": (
        "It is not text, or it holds an image, a document or an archive that cannot be read as text.",
        "Leave the file out with --withhold, or accept it with `spillgate review`.",
    ),
    "over-limit": (
        "It is too large, too deeply encoded or too slow to scan to its end.",
        "Leave the file out with --withhold, or accept it with `spillgate review`.",
    ),
    "unreadable": (
        "The file is missing, cannot be opened or is not a regular file, or a named folder has no files.",
        "Correct the path or its permissions, or leave the file out with --withhold.",
    ),
    "outside-repository": (
        "The path, or the link that it is, leads out of the repository or into .git or .spillgate.",
        "Copy the file into the repository, or leave it out with --withhold.",
    ),
    "empty": (
        "There is nothing in it, so nothing was shown to be safe.",
        "Give a prompt, or files with text.",
    ),
    "out-of-memory": (
        "spillgate ran out of memory while it scanned this.",
        "Raise the limit on memory, or leave the file out with --withhold.",
    ),
    "scan-failed": (
        "The scanner failed, so nothing was shown to be safe.",
        "Try again. If it keeps failing, report it as a bug.",
    ),
}
"""What each of the classifier's own rules means, and its remedy."""


class Hit(NamedTuple):
    """Why a payload is not `non_secret`: the rule and the place, never the value."""

    rule: str
    line: int | None = None
    column: int | None = None
    source: str | None = None
    """The secret file or `$VARIABLE` that is quoted, or that could not be indexed."""


class Verdict(NamedTuple):
    secret_class: SecretClass
    hits: tuple[Hit, ...] = ()


def worst(classes: Iterable[SecretClass]) -> SecretClass:
    """The class of a payload, from those of its parts. No parts at all is `unknown`."""
    seen = set(classes)
    if "secret" in seen:
        return "secret"
    return "non_secret" if seen == {"non_secret"} else "unknown"


def index_problem(of_plain_text: Verdict) -> str | None:
    """If a secret file that is not indexed holds even that text: which one, and the remedy."""
    for hit in of_plain_text.hits:
        if hit.source and hit.rule in RULES:
            return f"all work stays local because of {printable(hit.source)}. {' '.join(RULES[hit.rule])}"
    return None
