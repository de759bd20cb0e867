"""What makes a well-typed policy invalid."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from spillgate.display import quoted, suggestion
from spillgate.documents.shape import KeyPath
from spillgate.policy.glob_mistakes import glob_mistake
from spillgate.policy.hosts import host_of, is_cloud_model, is_local, is_loopback, local_host_mistake
from spillgate.policy.model import LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE
from spillgate.policy.patterns import pattern_mistake
from spillgate.policy.rule_ids import SUPPRESSIBLE

Data = dict[str, Any]


class Fault(NamedTuple):
    """`what` continues a sentence that starts with the key and, unless `hide` is set, its value."""

    where: KeyPath
    what: str
    help: str
    rule: str = "policy-invalid"
    hide: bool = False


def faults(data: Data) -> Iterator[Fault]:
    """`data` holds only values of the right type, but any of them may be absent."""
    yield from _surfaces(data)
    yield from _globs(data)
    yield from _urls(data)
    yield from _sandbox(data.get("sandbox", {}))
    for index, entry in _items(data, "local_hosts", str):
        if mistake := local_host_mistake(entry):
            remedy = "List only machines of your own, as gpu.lan or 10.0.0.0/24, with no scheme or port."
            yield Fault(("local_hosts", index), mistake, remedy)
    model = data.get("local", {}).get("model") or ""
    if any(map(is_cloud_model, model.values() if isinstance(model, dict) else [model])):
        yield Fault(("local", "model"), "runs in Ollama's cloud", "Name a model that runs on your machine.")
    for name, pattern in data.get("secret_patterns", {}).items():
        if mistake := pattern_mistake(pattern):
            yield Fault(("secret_patterns", name), mistake, "Correct the expression.")
    for index, entry in _items(data, "allow_emails", str):
        if "@" not in entry:
            yield Fault(("allow_emails", index), "matches no address", "Write it like *@example.org.")
    for index, entry in _items(data, "allow", dict):
        if (rule := entry.get("rule")) and rule not in SUPPRESSIBLE:
            remedy = suggestion(rule, SUPPRESSIBLE)
            yield Fault(("allow", index, "rule"), "is not a rule that can be allowed", remedy)
        if entry.get("reason", "-").isspace():
            yield Fault(("allow", index, "reason"), "is blank", "Say why this is acceptable.")


def _items(data: Data, key: str, kind: type) -> list[tuple[int, Any]]:
    return [(index, item) for index, item in enumerate(data.get(key, ())) if isinstance(item, kind)]


def _surfaces(data: Data) -> Iterator[Fault]:
    for name, surface in data.get("surfaces", {}).items():
        where = ("surfaces", name)
        if name in ("", "v1") or "/" in name:
            remedy = "Choose a name that is not empty, has no /, and is not v1."
            yield Fault(where, "has a name that cannot be part of a router URL", remedy, hide=True)
        if surface.get("class") not in ("offline", None) and surface.get("deadline_ms") is None:
            remedy = 'Add "deadline_ms". Only an offline surface may omit it.'
            yield Fault((*where, "deadline_ms"), "is missing", remedy, hide=True)


def _globs(data: Data) -> Iterator[Fault]:
    globs: list[tuple[KeyPath, str]] = [
        *((("secret_globs", index), glob) for index, glob in _items(data, "secret_globs", str)),
        *(
            (("remote", "paths", index), glob)
            for index, glob in _items(data.get("remote") or {}, "paths", str)
        ),
        *((("allow", index, "path"), entry.get("path", "*")) for index, entry in _items(data, "allow", dict)),
    ]
    for where, glob in globs:
        if mistake := glob_mistake(glob):
            yield Fault(where, *mistake, rule="glob-invalid")


def _sandbox(sandbox: Data) -> Iterator[Fault]:
    for index, path in _items(sandbox, "read", str):
        where = ("sandbox", "read", index)
        if not path.startswith(("/", "~/")) or ".." in path.split("/") or re.search(r"[\0*?$]", path):
            yield Fault(
                where, "is not a plain path", "Write it from / or ~/, as /opt/jdk or ~/.m2/repository."
            )
        elif not path.lstrip("~").strip("/."):
            yield Fault(where, "would show the command everything", "Name the folders that it needs.")
    for index, name in _items(sandbox, "env", str):
        where = ("sandbox", "env", index)
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            yield Fault(
                where, "is not the name of a variable", "Write the name alone, as JAVA_HOME.", hide=True
            )
        elif name in (LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE):
            yield Fault(where, "is a lane's key", "Remove it. The router adds the key to each request.")


def _urls(data: Data) -> Iterator[Fault]:
    local_hosts = [entry for _, entry in _items(data, "local_hosts", str)]
    for lane, key in (("local", "url"), ("local", "status_url"), ("remote", "url"), ("remote", "probe_url")):
        url = (data.get(lane) or {}).get(key)
        if not url:
            continue
        where = (lane, key)
        if fault := _malformed(where, url):
            yield fault
        elif is_local(host_of(url), local_hosts):
            continue
        elif lane == "local":
            remedy = f"Use a loopback address, or add {quoted(host_of(url))} to local_hosts if it is yours."
            yield Fault(where, "is not on a local host", remedy)
        elif urlsplit(url).scheme != "https":
            yield Fault(where, "would send prompts unencrypted", "Use https.")
    if url := data.get("router_url"):
        parts = None if (fault := _malformed(("router_url",), url)) else urlsplit(url)
        if fault:
            yield fault
        elif parts and (
            parts.scheme != "http" or parts.path.strip("/") or not is_loopback(host_of(url) or "")
        ):
            yield Fault(("router_url",), "is not a loopback origin", "Write it like http://127.0.0.1:7466.")


def _malformed(where: KeyPath, url: str) -> Fault | None:
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and host_of(url) and parts.port != 0 and url == url.strip()
    except ValueError:
        whole = False
    if "@" in url or (whole and _has_credential(parts.query)):
        variable = REMOTE_KEY_VARIABLE if where[0] == "remote" else LOCAL_KEY_VARIABLE
        return Fault(where, "holds a credential", f"Remove it, rotate it, and set {variable}.", hide=True)
    if not whole or not url.isascii():
        return Fault(where, "is not an http or https URL", "Write it like https://host:port/v1.")
    if parts.fragment or (parts.query and not str(where[-1]).endswith(("probe_url", "status_url"))):
        return Fault(where, "has a query or a fragment", "Write the base URL alone.")
    return None


def _has_credential(query: str) -> bool:
    return any(re.search("key|token|secret|pass|auth|sig|code", name.lower()) for name, _ in parse_qsl(query))
