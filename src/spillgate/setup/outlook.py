"""Whether a checkout would offload, as far as its files and the policy decide that."""

from typing import NamedTuple

from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.setup.holds import Checkout, Hold


class Outlook(NamedTuple):
    holds: list[Hold]
    is_over_cap: bool
    offloads_in_sandbox: bool

    @property
    def offloads(self) -> bool:
        """As a whole, with nothing withheld."""
        return self.offloads_in_sandbox and not self.holds and not self.is_over_cap


def look_ahead(repo: Repo, policy: Policy) -> Outlook:
    checkout = Checkout(repo, policy)
    holds = checkout.holds()
    if policy.remote and not policy.remote.paths:  # That one cause would drown the others.
        holds = [hold for hold in holds if hold.cause != "outside-remote-paths"]
    return Outlook(holds, checkout.is_over_cap, policy.remote is not None and checkout.cleared_bytes > 0)
