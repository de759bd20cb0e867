"""The `allow` entries of version 0.1's `init --allow-existing`, which exempt whole files."""

from spillgate.policy.model import Allow

EXISTING_REASON = "was here before spillgate; review it"


def exempts_whole_file(entry: Allow) -> bool:
    return entry.rule == "secret-committed" and entry.reason == EXISTING_REASON
