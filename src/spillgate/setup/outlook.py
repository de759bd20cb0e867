"""Whether a checkout would offload, as far as its files and the policy decide that."""

from typing import NamedTuple

from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.setup.holds import FileHold, Inspection


class Outlook(NamedTuple):
    holds: list[FileHold]
    is_over_cap: bool
    offloads_in_sandbox: bool

    @property
    def offloads(self) -> bool:
        """As a whole, with nothing withheld."""
        return self.offloads_in_sandbox and not self.holds and not self.is_over_cap


def look_ahead(repo: Repo, policy: Policy) -> Outlook:
    inspection = Inspection(repo, policy)
    holds = inspection.holds()
    if policy.remote and not policy.remote.paths:  # That one cause would drown the others.
        holds = [hold for hold in holds if hold.cause != "outside-remote-paths"]
    can_leave = policy.remote is not None and inspection.cleared_bytes > 0
    return Outlook(holds, inspection.is_over_cap, can_leave)
