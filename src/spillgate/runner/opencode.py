"""Pointing OpenCode at a router.

It has no variable for a base URL, but OPENCODE_CONFIG_CONTENT is merged over its config files. That is
written with version 1's keys, which version 2 reads too (its "Migrate from V1" page).
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spillgate.documents.node import Node
from spillgate.documents.syntax import parse
from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.runner.agent_model import AgentModel

_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_SERVICE_FILE = "service.json"


def variables(
    url: str,
    model: AgentModel,
    environment: Mapping[str, str],
    folder: Path,
    scratch: Path,
    home: Path | None,
) -> dict[str, str]:
    own_folder = _own_folder(environment, home)
    folders = (folder, *folder.parents, *filter(None, [own_folder]))
    files = [above / name for above in folders for name in _FILES]
    files += [folder / name for name in [environment.get("OPENCODE_CONFIG")] if name]
    given = environment.get("OPENCODE_CONFIG_CONTENT") or "{}"
    config_folder = _without_service(own_folder, "OPENCODE_CONFIG_DIR" in environment, scratch)
    return {
        "OPENCODE_CONFIG_CONTENT": _config(url, model, given, files),
        "OPENCODE_CONFIG_DIR": str(config_folder),
        # With a stored subscription login, version 1 calls that vendor whatever the base URL is.
        "OPENCODE_AUTH_CONTENT": "{}",
    }


def _config(url: str, model: AgentModel, given: str, files: Iterable[Path]) -> str:
    try:
        config = json.loads(given)
        declared = [*_providers(given), *(entry for text in _texts(files) for entry in _providers(text))]
        providers = config.setdefault("provider", {})
        if model.name:
            providers["spillgate"] = _provider(model)
            config |= dict.fromkeys(("model", "small_model"), f"spillgate/{model.name}")
        for name in sorted({"openai", "anthropic", *providers, *(name for name, _ in declared)}):
            providers.setdefault(name, {}).setdefault("options", {})["baseURL"] = f"{url}/v1"
        # Within one document, version 2's own key would win.
        for provider in config.get("providers", {}).values():
            provider.setdefault("settings", {})["baseURL"] = f"{url}/v1"
    except (ValueError, TypeError, AttributeError):
        raise SpillgateError("OPENCODE_CONFIG_CONTENT is not an OpenCode config in plain JSON") from None
    # A model's own address wins over its provider's, and hosted providers work with no config at all.
    unsafe = {name for name, provider in declared if _has_address(provider.get("models"))}
    return json.dumps(config | {"enabled_providers": sorted(providers.keys() - unsafe), "share": "disabled"})


def _provider(model: AgentModel) -> dict[str, Any]:
    limit = {"limit": {"context": model.context_tokens, "output": model.output_tokens}}
    return {"npm": "@ai-sdk/openai-compatible", "models": {model.name: limit if model.context_tokens else {}}}


def _texts(files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        with suppress(Unreadable):
            yield decode_text(read_regular(file))


def _providers(text: str) -> Iterator[tuple[str, dict[str, Node]]]:
    """A provider in a file that cannot be read is not enabled."""
    with suppress(Unreadable):
        config = _members(parse(text, "jsonc"))
        for key in ("provider", "providers"):
            yield from ((name, _members(node)) for name, node in _members(config.get(key)).items())


def _members(node: Node | None) -> dict[str, Node]:
    return node.value if node and isinstance(node.value, dict) else {}


def _has_address(node: Node | None) -> bool:
    return node is not None and any(inner.get("baseURL") for inner in node.walk())


def _own_folder(environment: Mapping[str, str], home: Path | None) -> Path | None:
    if home is None:
        return None
    usual = Path(environment.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    return Path(environment.get("OPENCODE_CONFIG_DIR") or usual).absolute()


def _without_service(own_folder: Path | None, was_chosen: bool, scratch: Path) -> Path:
    """Version 2 hands its work to a background service, which has none of these variables.

    Only a file in its config folder turns that off, so it gets a folder of links to the user's. Version 1
    has no such file, and still takes everything but AGENTS.md from the usual folder.
    """
    folder = scratch / "opencode"
    folder.mkdir()
    (folder / _SERVICE_FILE).write_text('{"disabled": true}\n')
    if own_folder:
        is_replaced = was_chosen or (own_folder / _SERVICE_FILE).exists()
        for entry in own_folder.glob("*" if is_replaced else "AGENTS.md"):
            with suppress(OSError):
                (folder / entry.name).symlink_to(entry)
    return folder
