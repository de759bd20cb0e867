"""Remembering judgements: source repeats its identifiers, and an agent sends its whole history each turn."""

from collections.abc import Callable, Hashable
from typing import TypeVar, TypeVarTuple

_Arguments = TypeVarTuple("_Arguments")
_Answer = TypeVar("_Answer")
_MOST_ANSWERS = 20_000


def remembered(judge: Callable[[*_Arguments], _Answer]) -> Callable[[*_Arguments], _Answer]:
    """Like `lru_cache`, but it keeps only a hash of the arguments, since they may be secret."""
    answers: dict[Hashable, _Answer] = {}

    def recall(*arguments: *_Arguments) -> _Answer:
        key = hash(arguments)
        answer = answers.get(key)
        if answer is None:
            if len(answers) >= _MOST_ANSWERS:
                answers.clear()
            answer = answers[key] = judge(*arguments)
        return answer

    return recall
