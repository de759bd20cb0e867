"""Whether a checkout would offload, as far as its files and the policy decide that."""

from typing import NamedTuple

from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.setup.holds import Checkout, Hold


class Outlook(NamedTuple):
    holds: list[Hold]
    cleared_bytes: int
    offloads: bool
    """As a whole, with nothing withheld."""
    offloads_in_sandbox: bool


def look_ahead(repo: Repo, policy: Policy) -> Outlook:
    checkout = Checkout(repo, policy)
    holds, size, remote = checkout.holds(), checkout.cleared_bytes, policy.remote
    if remote and not remote.paths:  # That one cause would drown the others.
        holds = [hold for hold in holds if hold.cause != "outside-remote-paths"]
    can_leave = remote is not None and size > 0
    return Outlook(
        holds, size, bool(remote and can_leave and not holds and size <= remote.max_bytes), can_leave
    )
