"""The rules that judge a destination, whichever tool it came from."""

import json
import re
from itertools import groupby

from spillgate.agents.configs import ENVIRONMENT, UNNAMED_MODEL
from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.setting import Setting
from spillgate.agents.variables import as_written, is_unknown
from spillgate.checks.finding import Finding
from spillgate.display import masked, printable, quoted
from spillgate.policy.hosts import host_of, is_cloud_model, is_local, is_loopback, local_host_mistake
from spillgate.policy.model import Policy

_PRIVATE_NAMES = (
    r"[^.]+|[\d.]+|.*:.*|.+\.(local|lan|internal|home|home\.arpa|corp|intranet|localdomain|svc|ts\.net)"
)
_RULE_BY_ROLE = {Role.SECONDARY: "remote-fallback", Role.MCP: "remote-mcp", Role.SHARE: "remote-share"}


def judge(found: Destination, policy: Policy) -> Finding | None:
    host = host_of(found.url.text) if found.url else found.default
    if found.is_guess:
        message = f"cannot work out where this tool sends prompts: {found.why}"
        advice = (
            "Check the tool's settings yourself. Then add an allow entry for this file, with what you found."
        )
        return finding_at(found.at, "unknown-agent", message, advice, host)
    if found.url and _is_unresolved(found.url.text, host):
        return _cloud_model(found) or _unresolved(found)
    stays = is_local(host, (*policy.local_hosts, *found.neighbours))
    if found.ignored and not stays:
        message = f"{found.tool} ignores {found.ignored.name} here and {_sends(found, host)}: {found.why}"
        return finding_at(found.ignored, "ignored-override", message, remedy(found), host, found.cause)
    if found.url and (not stays or (found.role is not Role.MCP and is_policy_remote(found.url.text, policy))):
        return _remote_url(found, host, policy)
    if not stays:
        rule, message = _RULE_BY_ROLE.get(found.role, "remote-default"), f"{found.tool} {_sends(found, host)}"
        return finding_at(found.at, rule, f"{message}: {found.why}", remedy(found), host, found.cause)
    return _cloud_model(found)


def _cloud_model(found: Destination) -> Finding | None:
    if is_cloud_model(found.model.text):
        message = f"{found.tool} {_sends(found, 'ollama.com')}: {quoted(found.model.text)} is a cloud model"
        advice = f"Set {found.model.name} to a model that is on this machine. Ollama forwards cloud tags."
        return finding_at(found.model, "remote-model", message, advice, "ollama.com")
    return None


def is_policy_remote(url: str, policy: Policy) -> bool:
    """Whether `url` is the policy's overflow host. Only its port tells a local one from the runtime."""
    if policy.remote is None:
        return False
    remote = host_of(policy.remote.url)
    return (
        same_server(url, policy.remote.url)
        if is_local(remote, policy.local_hosts)
        else host_of(url) == remote
    )


def same_server(url: str, other: str) -> bool:
    hosts = {host_of(url) or "", host_of(other) or ""}
    ports = {"".join(re.findall(r":(\d+)(?:/|$)", each)[:1]) for each in (url, other)}
    return len(ports) == 1 and (len(hosts) == 1 or all(map(is_loopback, hosts)))


def finding_at(
    at: Setting, rule: str, message: str, advice: str, host: str | None, cause: tuple[str, ...] = ()
) -> Finding:
    return Finding(
        at.path, at.line, at.column, rule, as_written(message), as_written(advice), host, cause or at.trail
    )


def shown(host: str) -> str:
    return printable(masked(host[:253]))


def remedy(found: Destination) -> str:
    """The edits in words, file by file, and then the advice."""
    sentences = []
    for path, edits in groupby(found.edits, lambda edit: edit.setting.path):
        where = "the environment" if path == ENVIRONMENT else printable(path)
        sentences += [f"In {where}, set {', and '.join(map(_described, edits))}."] if path else []
    if any(UNNAMED_MODEL in sentence for sentence in sentences):
        sentences.append("`spillgate check --fix` does so once the policy has a local.model.")
    return " ".join([*sentences, found.advice]).strip() or "Point it at the router."


def _described(edit: Edit) -> str:
    return f"{edit.setting.name} to {printable(masked(json.dumps(edit.value)))}"


def _sends(found: Destination, host: str | None) -> str:
    return f"sends {found.role.value} to {shown(host) if host else 'a hosted service'}"


def _is_unresolved(url: str, host: str | None) -> bool:
    """A variable in the port, the path or under a visible domain leaves no doubt about the host."""
    return is_unknown(url) and (host is None or (is_unknown(host) and not re.search(r"\.\w+\.\w+$", host)))


def _unresolved(found: Destination) -> Finding:
    variable = re.findall(r"\$\{[^}]*\}?", found.url.text)[0]
    message = f"{found.tool} sends {found.role.value} to a host that is taken from {quoted(variable)}"
    advice = f"Write the URL into {found.url.name}, or give the variable a value in a committed file."
    return finding_at(
        found.url, "endpoint-unresolved", f"{message}, which has no visible value", advice, None
    )


def _remote_url(found: Destination, host: str | None, policy: Policy) -> Finding:
    why, advice = f"{found.url.name} points there", remedy(found)
    if host is None:
        why = f"{found.url.name} is not a URL that all clients read alike"
    elif is_policy_remote(found.url.text, policy):
        why = f"{found.url.name} points straight at remote.url, past the router"
    elif _may_be_ones_own(host):
        advice += f" If that machine is yours, add {quoted(host)} to local_hosts in the policy instead."
    rule = _RULE_BY_ROLE.get(found.role, "remote-endpoint")
    return finding_at(found.url, rule, f"{found.tool} {_sends(found, host)}: {why}", advice.strip(), host)


def _may_be_ones_own(host: str) -> bool:
    """A private address, or a name that only a private network resolves."""
    return bool(re.fullmatch(_PRIVATE_NAMES, host)) and local_host_mistake(host) is None
