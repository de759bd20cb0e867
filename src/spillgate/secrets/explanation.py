"""Why each candidate of a payload was held or cleared, for `classify --why`."""

from typing import NamedTuple

from spillgate.secrets import allowances
from spillgate.secrets.candidate import Candidate
from spillgate.secrets.find.bindings import bindings
from spillgate.secrets.judge import NO_SHAPE, Judgement
from spillgate.secrets.layers import Layers
from spillgate.secrets.rules.files import rules
from spillgate.secrets.scan import Scanner, candidates, placed
from spillgate.secrets.vocabulary import graded

DISMISSED = "dismissed"
_NOT_TRIGGERED = Judgement(False, "ordinary-text")


class Explanation(NamedTuple):
    """It holds no value. Nor does it hold a name, which could be part of one: `word` is the vocabulary's."""

    line: int
    column: int
    rule: str
    word: str
    link: str
    is_held: bool
    reason: str

    def __str__(self) -> str:
        found = ", ".join(filter(None, (self.rule, self.link, self.word and f"after `{self.word}`")))
        verb = "held" if self.is_held else "cleared"
        return f"{verb} by {self.reason} ({found}). {_sentence_for(self.reason)}"


def explain(scanner: Scanner, data: bytes, path: str | None = None) -> list[Explanation]:
    """In the order of the text. Of several judgements on one value, one that holds it is given."""
    layers = Layers(data)
    judgements: list[tuple[Candidate, Judgement]] = []
    places = []
    for layer in layers:
        judged = {found: scanner.judgement_on(found, path) for found in candidates(layer, layers)}
        # A scan skips names whose values are plainly code or prose, but a reader will wonder about them.
        for found in bindings(layer.data, 0, len(layer.data)):
            if found not in judged and found.value and found.link in ("assignment", "pair", "element"):
                judgement = scanner.judgement_on(found, path)
                judged[found] = _NOT_TRIGGERED if judgement.is_held else judgement
        for found, judgement in sorted(judged.items(), key=lambda each: not each[1].is_held):
            span = layer.span_in_payload(found.start, found.end)
            places.append((*span, str(len(judgements)), layer.data[found.start : found.end]))
            judgements.append((found, judgement))
    explanations = []
    for match in placed(places, layers.text):
        found, judgement = judgements[int(match.rule)]
        explanations.append(
            Explanation(match.line, match.column, found.rule, _word(found), found.link, *judgement)
        )
    return explanations


def _word(found: Candidate) -> str:
    return found.name if found.link in ("same-line", "nearby") else graded(found.name)[1]


def _sentence_for(reason: str) -> str:
    others = {
        NO_SHAPE.reason: "It is too short or too plain for a credential in that place.",
        _NOT_TRIGGERED.reason: "It reads as ordinary code or prose, so a scan passes over it.",
        DISMISSED: "A review, a pragma or the baseline says that it is harmless.",
        **allowances.SENTENCES,
    }
    return others.get(reason) or (rules().exemptions | rules().shapes)[reason].sentence
