"""Holding plain data to a typed model, and reporting every mismatch instead of the first."""

import copy
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec import NODEFAULT

from spillgate.display import quoted, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

KeyPath = tuple[str | int, ...]
_TYPE_NAMES = {"string": "text", "boolean": "true or false", "array": "a list", "object": "an object"}
_NOT_EMPTY = {
    "minLength": "text that is not empty",
    "minItems": "a list with at least one entry",
    "minProperties": "an object with at least one entry",
}


class Mismatch(NamedTuple):
    where: KeyPath
    message: str
    help: str


def dotted(where: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{quoted(step)[1:-1]}" for step in where)
    return "".join(steps).removeprefix(".") or "the file"


def conform(data: Any, model: Any) -> tuple[Any, list[Mismatch]]:
    """The parts of `data` that fit `model` (`NODEFAULT` if none does), and what is wrong with the rest."""
    try:
        msgspec.convert(data, model)
    except (msgspec.ValidationError, UnicodeError):
        pass
    else:
        return data, []
    fitting = [copy.deepcopy(data)]
    found: list[Mismatch] = []
    for error in _causes(_errors(data, model)):
        where = tuple(error.absolute_path)
        if error.validator == "additionalProperties":
            unfit = list(_unknown_keys(error, where))
        elif error.validator == "required":
            found += _missing_keys(error, where)
            continue
        else:
            unfit = [_wrong_value(error, where)]
        found += unfit
        for mismatch in unfit:
            _remove(fitting, (0, *mismatch.where))
    return fitting[0], list(dict.fromkeys(found))


def _errors(data: Any, model: Any) -> "Iterable[ValidationError]":
    from jsonschema import Draft202012Validator as Standard
    from jsonschema.validators import extend

    # JSON Schema counts 2.0 as a whole number, and msgspec does not.
    types = Standard.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    validator = extend(Standard, type_checker=types)  # type: ignore[no-untyped-call]
    return list(validator(msgspec.json.schema(model)).iter_errors(data))


def _causes(errors: "Iterable[ValidationError]") -> "Iterator[ValidationError]":
    """Where several types are allowed, the errors for the type that the value has, or else for the first."""
    for error in errors:
        if not error.context:
            yield error
            continue
        choices = [each for each in error.context if each.validator_value != "null"]
        of_its_type = [each for each in choices if each.relative_path or each.validator != "type"]
        yield from _causes(of_its_type or choices[:1])


def _remove(data: Any, where: KeyPath) -> None:
    parent = reduce(getitem, where[:-1], data)
    if isinstance(parent, list):
        parent[int(where[-1])] = NODEFAULT  # The other items keep their index.
    else:
        parent.pop(where[-1], None)


def _unknown_keys(error: Any, where: KeyPath) -> Iterator[Mismatch]:
    known = error.schema["properties"]
    for key in (key for key in error.instance if key not in known):
        yield Mismatch((*where, key), f"unknown key {quoted(key)} in {dotted(where)}", suggestion(key, known))


def _missing_keys(error: Any, where: KeyPath) -> Iterator[Mismatch]:
    """A key that is only misspelt is reported once, as an unknown key."""
    hints = {mismatch.help for mismatch in _unknown_keys(error, where)}
    for key in error.validator_value:
        if key not in error.instance and suggestion(key, [key]) not in hints:
            wanted = _wanted(error.schema["properties"][key])
            yield Mismatch(where, f'{dotted(where)} lacks the key "{key}"', f"Add it, as {wanted}.")


def _wrong_value(error: Any, where: KeyPath) -> Mismatch:
    value, choices = error.instance, error.schema.get("enum")
    remedy = (
        suggestion(value, map(str, choices)) if choices and isinstance(value, str) else "Correct the value."
    )
    return Mismatch(where, f"{dotted(where)} is {quoted(value)}, but must be {_wanted(error.schema)}", remedy)


def _wanted(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " or ".join(map(quoted, schema["enum"]))
    if "maximum" in schema:
        least = schema["minimum"] if "minimum" in schema else schema["exclusiveMinimum"] + 1
        return f"a {'whole ' * (schema['type'] == 'integer')}number from {least:,} to {schema['maximum']:,}"
    not_empty = (words for keyword, words in _NOT_EMPTY.items() if keyword in schema)
    return next(not_empty, None) or _TYPE_NAMES[schema.get("type", "object")]
