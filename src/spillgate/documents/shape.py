"""Holding plain data to a typed model, and reporting every mismatch instead of the first."""

from typing import Any, NamedTuple

from msgspec import NODEFAULT, inspect

from spillgate.display import quoted, suggestion

KeyPath = tuple[str | int, ...]


class Mismatch(NamedTuple):
    where: KeyPath
    message: str
    help: str


def dotted(where: KeyPath) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{quoted(step)[1:-1]}" for step in where)
    return "".join(steps).removeprefix(".") or "the file"


def conform(data: Any, model: Any) -> tuple[Any, list[Mismatch]]:
    """The parts of `data` that fit `model` (`NODEFAULT` if none does), and what is wrong with the rest."""
    found: list[Mismatch] = []
    return _fit(data, inspect.type_info(model), (), found), found


def _fit(value: Any, kind: inspect.Type, where: KeyPath, found: list[Mismatch]) -> Any:
    if isinstance(kind, inspect.UnionType):
        if value is None and kind.includes_none:
            return None
        kind = kind.types[0]
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        return _fit_struct(value, kind, where, found)
    if (
        isinstance(kind, inspect.DictType)
        and isinstance(value, dict)
        and len(value) >= (kind.min_length or 0)
    ):
        members = {key: _fit(member, kind.value_type, (*where, key), found) for key, member in value.items()}
        return {key: member for key, member in members.items() if member is not NODEFAULT}
    if isinstance(kind, inspect.CollectionType) and isinstance(value, list):
        # Unfit items stay as NODEFAULT, so that the others keep their index.
        return [_fit(item, kind.item_type, (*where, index), found) for index, item in enumerate(value)]
    fits, wanted = _judge(value, kind)
    if fits:
        return value
    remedy = "Correct the value."
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str):
        remedy = suggestion(value, map(str, kind.values))
    found.append(Mismatch(where, f"{dotted(where)} is {quoted(value)}, but must be {wanted}", remedy))
    return NODEFAULT


def _fit_struct(
    value: dict[str, Any], kind: inspect.StructType, where: KeyPath, found: list[Mismatch]
) -> Any:
    fields = {field.encode_name: field for field in kind.fields}
    kept = {}
    hints = ""
    for key, member in value.items():
        if key not in fields:
            hint = suggestion(key, fields)
            hints += hint if hint.endswith("?") else ""
            found.append(Mismatch((*where, key), f"unknown key {quoted(key)} in {dotted(where)}", hint))
        elif (fitted := _fit(member, fields[key].type, (*where, key), found)) is not NODEFAULT:
            kept[key] = fitted
    for name, field in fields.items():
        if field.required and name not in value and f'"{name}"' not in hints:
            wanted = _judge(None, field.type)[1]
            found.append(Mismatch(where, f'{dotted(where)} lacks the key "{name}"', f"Add it, as {wanted}."))
    return kept


def _judge(value: Any, kind: inspect.Type) -> tuple[bool, str]:
    """Whether a value fits a type that has no parts, and the type in words."""
    if isinstance(kind, inspect.LiteralType):
        fits = any(type(value) is type(choice) and value == choice for choice in kind.values)
        return fits, " or ".join(map(quoted, kind.values))
    if isinstance(kind, inspect.IntType | inspect.FloatType):
        whole = isinstance(kind, inspect.IntType)
        least = kind.ge if kind.gt is None else kind.gt + 1
        fits = type(value) in ((int,) if whole else (int, float)) and least <= value <= kind.le
        return fits, f"a {'whole ' * whole}number from {least:,} to {kind.le:,}"
    if isinstance(kind, inspect.StrType):
        fits = isinstance(value, str) and len(value) >= (kind.min_length or 0)
        return fits, "text that is not empty" if kind.min_length else "text"
    if isinstance(kind, inspect.BoolType):
        return isinstance(value, bool), "true or false"
    if isinstance(kind, inspect.DictType) and kind.min_length:
        return False, "an object with at least one entry"
    return False, "a list" if isinstance(kind, inspect.CollectionType) else "an object"
