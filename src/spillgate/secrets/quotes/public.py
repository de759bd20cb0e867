"""Text that is not private although a secret file has it too."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from spillgate.errors import SpillgateError
from spillgate.files import read_regular
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree
from spillgate.secrets.layers import Layers
from spillgate.secrets.quotes.phrases import Phrase, fold
from spillgate.secrets.text import compiled

_KEY_SHAPED = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)[A-Za-z0-9]{12,}+"


class PublicText:
    def __init__(self, texts: Iterable[bytes], others: "PublicText | None" = None) -> None:
        forms = [layer.data for text in texts for layer in Layers(text)]
        self._text: bytes = b"\n".join([*forms, others._text if others else b""])
        self._words: bytes = b"\n".join(
            [*(_spaced(fold(form).split()) for form in forms), others._words if others else b""]
        )

    def has_value(self, value: bytes) -> bool:
        return value in self._text

    def others(self, phrases: Iterable[Phrase]) -> Iterator[Phrase]:
        """The phrases that it does not have."""
        return (phrase for phrase in phrases if _spaced(phrase) not in self._words)


def template_texts(repo: Repo, base: GitTree | None, paths: Iterable[str]) -> Iterator[bytes]:
    """On a pull request they are the base's, so that it cannot publish a setting by adding it to one."""
    for path in paths:
        name = path.removeprefix(f"{repo.root}/")
        with suppress(SpillgateError):
            data = base.read(name) if base else read_regular(path)
            # Until it is committed, it may be a copy of the secret file that nobody has cleaned yet.
            without_keys = compiled(_KEY_SHAPED).sub(b"", data)
            yield without_keys
            if without_keys != data and (base or GitTree(repo, "HEAD").read(name).split() == data.split()):
                yield data


def prose_comments(settings: bytes) -> bytes:
    """Without any that could be a setting or a key."""
    comments = b"\n".join(compiled(r"(?m)^#[^=\n]*$").findall(settings))
    return compiled(_KEY_SHAPED).sub(b"", comments)


def _spaced(words: Phrase) -> bytes:
    return b" %s " % b" ".join(words)
