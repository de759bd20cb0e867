"""A YAML manifest of jobs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec import NODEFAULT, Meta

from spillgate.decision.job import Job
from spillgate.display import printable, quoted, suggestion
from spillgate.documents.node import Node
from spillgate.documents.shape import Mismatch, conform, dotted
from spillgate.documents.yaml_file import parse_yaml
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.policy.glob_mistakes import glob_mistake
from spillgate.policy.model import Policy, Strict, Text
from spillgate.repo.git import Repo

MAX_MANIFEST_BYTES = 10_000_000


class _Entry(Strict, frozen=True):
    name: Text
    surface: Text
    prompt: str = ""
    prompt_file: Text | None = None
    paths: tuple[Text, ...] = ()
    exclude: tuple[Text, ...] = ()
    seconds: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    tools: tuple[Text, ...] = ()
    secrets: bool = False
    offline: bool = False
    withhold: bool = False


class _Manifest(Strict, frozen=True):
    jobs: tuple[_Entry, ...]


def load_manifest(path: Path, repo: Repo, policy: Policy, *, warm: bool, no_local: bool) -> dict[str, Job]:
    """The jobs by name. Any bad entry fails them all, with its line."""
    name = printable(repo.relative(path.absolute()) or str(path))
    try:
        documents = parse_yaml(decode_text(read_regular(path, MAX_MANIFEST_BYTES)))
        if len(documents) != 1:
            raise Unreadable("a manifest is one YAML document, with a list under `jobs`")
    except Unreadable as error:
        raise SpillgateError(f"{name}:{error.line}: {error}") from None
    root = documents[0]
    data, mismatches = conform(root.plain(), _Manifest)
    entries = [] if data is NODEFAULT else data.get("jobs", [])
    mismatches += _mistakes(entries, repo, policy)
    problems = [(_line(root, mismatch), f"{mismatch.message}. {mismatch.help}") for mismatch in mismatches]
    problems += [
        (key.line, f"repeated key {quoted(key.value)}") for node in root.walk() for key in node.repeated
    ]
    if problems:
        lines = (f"  {name}:{line}: {problem}" for line, problem in sorted(problems))
        raise SpillgateError("\n".join(["the manifest is invalid, so nothing offloads:", *lines]))
    return {entry.pop("name"): Job(**entry, warm=warm, no_local=no_local) for entry in entries}


def _line(root: Node, mismatch: Mismatch) -> int:
    node = root.nearest(*mismatch.where)
    return (node.key or node).line


def _mistakes(entries: list[Any], repo: Repo, policy: Policy) -> Iterator[Mismatch]:
    names = set()
    for index, entry in enumerate(entries):
        if entry is NODEFAULT:
            continue
        found: list[tuple[tuple[str | int, ...], str, str]] = []
        if name := entry.get("name"):
            if name.casefold() in names:
                found.append((("name",), "is taken", "Give each job its own name."))
            # The name becomes a file name and a matrix value.
            if not (name.isprintable() and re.fullmatch(r"\w(?:[\w .,:()+@-]|[^\0-\x7f]){0,59}", name)):
                found.append(
                    (("name",), "is not a plain name", "Use up to 60 letters, digits, spaces and ._-+@:,().")
                )
            names.add(name.casefold())
        if (surface := entry.get("surface")) and surface not in policy.surfaces:
            found.append(
                (
                    ("surface",),
                    f"{quoted(surface)} is not in the policy",
                    suggestion(surface, policy.surfaces),
                )
            )
        if (prompt_file := entry.get("prompt_file")) and not (repo.root / prompt_file).is_file():
            found.append((("prompt_file",), "is not a file", "Write it from the repository root."))
        for place, glob in enumerate(entry.get("exclude", ())):
            if glob is not NODEFAULT and (mistake := glob_mistake(glob)):
                found.append((("exclude", place), *mistake))
        for keys, what, remedy in found:
            where = ("jobs", index, *keys)
            yield Mismatch(where, f"{dotted(where)} {what}", remedy)
