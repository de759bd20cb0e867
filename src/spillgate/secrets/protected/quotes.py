"""Whether a text quotes a file. There may be many files and one text, so here the text is what is indexed."""

from spillgate.secrets.layers import Layers
from spillgate.secrets.protected.phrases import fold, is_boilerplate, is_distinctive, phrases

_WEIGHT = 20
_FEWEST_WORDS = 3


class Quoter:
    def __init__(self, data: bytes) -> None:
        """Raises `Unreadable` if part of the text cannot be looked through."""
        layers = Layers(data)
        words = [word for layer in layers for word in fold(layer.data).split()]
        if layers.doubts:
            raise layers.doubts[0]
        self._vocabulary = set(words)
        self._words = b" ".join([b"", *words, b""])

    def quotes(self, text: bytes) -> bool:
        """Whether the text has one of the distinctive lines of this one."""
        for line in set(fold(text).split(b"\n")):
            for phrase in phrases([line]) if len(line) >= _WEIGHT else ():
                if (
                    self._vocabulary.issuperset(phrase)
                    and len(phrase) >= _FEWEST_WORDS
                    and is_distinctive(phrase, _WEIGHT)
                    and not is_boilerplate(line)
                    and b" ".join([b"", *phrase, b""]) in self._words
                ):
                    return True
        return False
