"""What one router is started with."""

import socket
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from spillgate.decision.job import Job
from spillgate.errors import SpillgateError
from spillgate.policy.model import Policy


class Settings(NamedTuple):
    job: Job
    """What every request has in common: the default surface, and what is known of job and machine."""
    port: int | None = None
    """An embedded router's port, 0 for a free one. Without it the router listens on `router_url`."""
    local_only: bool = False
    """The job was vetoed at its start."""
    copy: Path | None = None
    """The scratch copy of cleared files that the agent works in."""
    folder: Path | None = None
    """Where the agent starts, if that is known."""
    one_job: bool = False
    """Every request comes from the one command that `run` started."""
    sandboxed: bool = False
    listener: socket.socket | None = None
    """A socket that listens already, inside a sandbox. The router then opens no other."""

    def has_local_lane(self, policy: Policy) -> bool:
        return policy.local.url is not None and not self.job.no_local

    def standing_hold(self, policy: Policy) -> str | None:
        """The rule that makes every request `unknown`, if one does."""
        if policy.remote is None:
            return None
        if self.port is None and policy.router_url is None:
            return "no-router-url"
        return "narrow-remote-paths" if policy.remote.is_narrow and self.copy is None else None

    def has_remote_lane(self, policy: Policy) -> bool:
        return policy.remote is not None and not self.local_only and self.standing_hold(policy) is None


def default_surface(policy: Policy) -> str:
    for name, surface in policy.surfaces.items():
        if surface.job_class == "tool-loop":
            return name
    raise SpillgateError("the policy has no tool-loop surface to serve by default; name one with --surface")


def require_runtime_elsewhere(policy: Policy, router_url: str | None) -> None:
    if policy.local.url and router_url and urlsplit(policy.local.url)[:2] == urlsplit(router_url)[:2]:
        raise SpillgateError("local.url is the router's own address; point it at the model runtime")
