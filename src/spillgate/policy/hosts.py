"""What counts as local. Every part of spillgate asks here."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from spillgate.providers import is_vendor_host

_THIS_MACHINE = (
    "localhost", "localhost.localdomain", "host.docker.internal", "host.containers.internal",
    "model-runner.docker.internal",
)  # fmt: skip
_PRIVATE_RANGES = (
    "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
    "fc00::/7", "fe80::/10", "::1/128",
)  # fmt: skip


def host_of(url: str) -> str | None:
    """The host of a URL, or of a bare `host:port`. None when clients could disagree about it."""
    url = url.strip()
    if re.search(r"[\\\s]", url):
        return None
    try:
        host = urlsplit(url if re.match(r"[A-Za-z][\w+.-]*://", url) else f"//{url}").hostname
    except ValueError:
        return None
    return host.removesuffix(".") if host else None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def is_local(host: str | None, local_hosts: Iterable[str] = ()) -> bool:
    """`host` comes from `host_of`. `local_hosts` are names and CIDR ranges."""
    if not host:
        return False
    address = _address(host)
    if address is None:
        names = (name.lower().removesuffix(".") for name in local_hosts)
        return host in _THIS_MACHINE or host.endswith(".localhost") or host in names
    if address.is_loopback or address.is_unspecified:
        return True
    return any(address in network for network in map(_network, local_hosts) if network)


def is_cloud_model(name: str) -> bool:
    """Whether a local Ollama would forward this model's requests to ollama.com."""
    _, colon, tag = name.rpartition(":")
    # Claude Code strips its context-size suffix before it sends the name.
    tag = tag.strip().lower().removesuffix("[1m]")
    return bool(colon) and (tag == "cloud" or (tag.endswith("-cloud") and "/" not in tag))


def local_host_mistake(entry: str) -> str | None:
    """Why an entry cannot stand in `local_hosts`, if it cannot."""
    if network := _network(entry):
        ranges = map(ipaddress.ip_network, _PRIVATE_RANGES)
        private = any(network[0] in inside and network[-1] in inside for inside in ranges)
        return None if private else "is a public address range"
    name = entry.lower().removesuffix(".")
    # A last label that is a number makes resolvers read the whole name as an address.
    if not re.fullmatch(r"([\w-]+\.)*(?!\d+$|0x)[\w-]+", name, re.ASCII):
        return "is neither a host name nor a CIDR range"
    if is_vendor_host(name):
        return "is a vendor's host"
    return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _network(entry: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return None
