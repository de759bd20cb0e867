"""Holds a request against the types that the provider's own SDK declares for it."""

import collections.abc
import functools
import types
import typing
from typing import NotRequired, Required, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict


class Leniency(typing.NamedTuple):
    """Where the servers are known to take more than their SDK declares."""

    extra: frozenset[str] = frozenset()
    optional: frozenset[str] = frozenset()


def mismatch(value, kind, leniency, path=()):
    """The path of the first part that does not fit, and what is wrong with it. None if all fits."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Required, NotRequired, typing.Annotated):
        return mismatch(value, arguments[0], leniency, path)
    if origin in (typing.Union, types.UnionType):
        problems = [mismatch(value, option, leniency, path) for option in arguments]
        return None if None in problems else max(problems, key=_closeness)
    if origin is typing.Literal:
        return None if value in arguments else (path, "is not an allowed value")
    if is_typeddict(kind):
        return _object_mismatch(value, kind, leniency, path)
    if origin is dict:
        return None if isinstance(value, dict) else (path, "is not an object")
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        if not isinstance(value, list):
            return path, "is not a list"
        return _first(mismatch(item, arguments[0], leniency, (*path, i)) for i, item in enumerate(value))
    accepted = {float: (int, float), typing.Any: object}.get(kind, kind)
    return None if isinstance(value, accepted) else (path, "has the wrong type")


def _object_mismatch(value, kind, leniency, path):
    if not isinstance(value, dict):
        return path, "is not an object"
    fields = _fields(kind)
    for name in ("type", "role"):
        if name in value and (name not in fields or mismatch(value[name], fields[name], leniency)):
            return path, f"has an unknown {name}, {value[name]!r}"
    for name, field in fields.items():
        if get_origin(field) is Required and name not in value and name not in leniency.optional:
            return (*path, name), "is required"
    for name in value.keys() - fields.keys() - leniency.extra:
        return (*path, name), "is unknown"
    given = (name for name in value if name in fields)
    return _first(
        mismatch(value[name], fields[name], leniency, (*path, name))
        for name in given
        if value[name] is not None or get_origin(fields[name]) is Required
    )


@functools.cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)


def _first(problems):
    return next(filter(None, problems), None)


def _closeness(problem):
    path, words = problem
    return len(path), words.startswith("has an unknown")
