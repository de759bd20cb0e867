"""What `init` says: what it wrote, whether the checkout would offload, and what to run next."""

import json
from collections.abc import Iterator, Mapping

from spillgate.display import counted, printable, quoted
from spillgate.output.holds import OVER_CAP, by_cause, count_files
from spillgate.policy.model import REMOTE_KEY_VARIABLE, Policy
from spillgate.setup.outlook import Outlook
from spillgate.setup.snippets import EXAMPLE_COMMAND
from spillgate.setup.starter import Starter

_PLACES = {
    "hook": ".pre-commit-config.yaml",
    "workflow": ".github/workflows/spillgate.yml",
    "nightly": ".github/workflows/nightly.yml",
}


def summary(starter: Starter, policy: Policy, models: list[str]) -> Iterator[str]:
    local, remote = policy.local, policy.remote
    yield f"  secret files  {printable(', '.join(policy.secret_globs))}"
    if starter.submodules:
        yield "  submodules    kept on this machine; remove the glob of any that may leave"
    yield f"  agents        {', '.join(starter.agents) or 'none found'}"
    yield f"  router        {policy.router}"
    yield f"  local         {local.url or 'no runtime found; set local.url if you have one'}"
    if local.model:
        yield f"  local model   {quoted(local.model)}"
    elif models:
        yield f"  local model   set local.model to one of {', '.join(map(quoted, models[:8]))}"
    yield f"  remote        {remote.url if remote else 'none, so nothing leaves'}"
    if remote:
        yield f"  remote model  {quoted(remote.model) if remote.model else 'whichever the agent asks for'}"


def offers(snippets: Mapping[str, str], allow: list[dict[str, str]]) -> Iterator[str]:
    for name, snippet in snippets.items():
        yield from ("", f"For {_PLACES[name]}:", "", snippet)
    if allow:
        yield from ("", "`spillgate check` has findings about agents that it cannot fix.")
        yield from ("To accept them for now, add this to the policy:", "", '"allow": [')
        yield from (",\n".join(f"  {json.dumps(entry)}" for entry in allow), "]")


def verdict(outlook: Outlook, policy: Policy) -> Iterator[str]:
    if policy.remote is None:
        yield "This checkout would not offload, because the policy has no remote."
    elif not policy.remote.paths:
        yield "This checkout would not offload, because remote.paths lists no files."
    elif outlook.offloads:
        yield "This checkout would offload: nothing in it is held."
    elif outlook.offloads_in_sandbox:
        yield "This checkout would offload under `run --sandbox`, which leaves out what is held."
    else:
        yield "This checkout would not offload, because no file in it is cleared."
    if causes := by_cause(outlook.holds):
        counts = ", ".join(f"{count_files(holds):,} {printable(cause)}" for cause, holds in causes.items())
        yield f"Held: {counted(count_files(outlook.holds), 'file')} ({counts})."
    if outlook.is_over_cap:
        yield OVER_CAP


def next_steps(
    starter: Starter, outlook: Outlook, policy: Policy, credentials: int, sandbox_problem: str | None
) -> list[str]:
    """`credentials` counts those that `check` fails on."""
    steps = []
    if policy.remote is None:
        steps.append('To offload, add to the policy: "remote": {"url": "https://HOST/v1", "paths": ["**"]}')
    elif not policy.remote.paths:
        steps.append('To let the cleared files leave, set remote.paths in the policy to ["**"].')
    if policy.remote:
        if sandbox_problem:
            steps.append(f"The sandbox does not work here yet: {sandbox_problem}.")
        steps.append(
            f"Put the remote's key in {REMOTE_KEY_VARIABLE}, and try a job:\n"
            f"     spillgate run . --surface nightly --no-local --sandbox -- {EXAMPLE_COMMAND}"
        )
    if any(hold.can_be_accepted for hold in outlook.holds):
        steps.append("`spillgate review` shows what is held, and records what you find harmless.")
    if credentials:
        steps.append(
            f"Until then `spillgate check` fails on {counted(credentials, 'credential')} in the files. "
            "To let them pass and keep them local:\n"
            "     spillgate review --accept '**' --known --reason 'Here before spillgate'"
        )
    if starter.fixable:
        steps.append(f"`spillgate check --fix` settles {counted(starter.fixable, 'finding')}.")
    steps.append("Run `spillgate check`, and commit what was written.")
    return ["Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
