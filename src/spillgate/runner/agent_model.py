"""Which model an agent should ask for.

An agent shapes its requests by the model's name, so renaming it in the router comes too late: under its
own default, Codex sends items that llama.cpp and Ollama reject.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spillgate.lanes.http import ProbeFailed
from spillgate.lanes.local_probe import LocalProbe
from spillgate.lanes.runtime_client import RuntimeClient
from spillgate.policy.model import LaneSettings, Policy

CLAUDE_TIERS = ("haiku", "sonnet", "opus", "fable")
_LONGEST_REPLY_TOKENS = 32_000


class AgentModel(NamedTuple):
    name: str | None = None
    """One that every usable lane takes for its main model. None if the policy leaves a lane's open."""
    local_name: str | None = None
    tiers: tuple[tuple[str, str], ...] = ()
    """Such a name for each of Claude Code's tiers that has one."""
    context_tokens: int | None = None
    """Only for a job that stays local. Any other may outgrow the runtime, and go on remotely."""

    @property
    def output_tokens(self) -> int | None:
        return self.context_tokens and min(self.context_tokens // 4, _LONGEST_REPLY_TOKENS)


def agent_model(policy: Policy, *, no_local: bool, local_only: bool) -> AgentModel:
    local = None if no_local or not policy.local.url else policy.local
    remote = None if local_only else policy.remote
    local_name = (local.main_model or _only_model(policy)) if local else None
    main: list[tuple[LaneSettings, str | None]] = [(local, local_name)] if local else []
    main += [(remote, remote.main_model)] if remote else []
    tiers = {}
    for tier in CLAUDE_TIERS:
        # Claude Code knows what each of Anthropic's models accepts, so the remote's name is tried first.
        wanted = [
            (lane, lane.model_for(f"claude-{tier}-5") if lane.model else name) for lane, name in main[::-1]
        ]
        if name := _shared_name(wanted):
            tiers[tier] = name
    context_tokens = LocalProbe(policy).read().context_tokens if local and not remote else None
    return AgentModel(_shared_name(main), local_name, tuple(tiers.items()), context_tokens)


def _shared_name(wanted: Sequence[tuple[LaneSettings, str | None]]) -> str | None:
    """The first of these models whose name the router turns into the wanted one on every lane."""
    for _, name in wanted:
        if name and all((lane.model_for(name) or name) == model for lane, model in wanted):
            return name
    return None


def _only_model(policy: Policy) -> str | None:
    with suppress(ProbeFailed):
        match RuntimeClient(policy).models():
            case [{"id": str(name)}] if name.isprintable():
                return name or None
    return None
