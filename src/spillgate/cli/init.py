"""`spillgate init`"""

import json
import os
from collections.abc import Iterator
from typing import Any

import click

from spillgate.cli.options import echo_json, echo_text, format_option, policy_option
from spillgate.display import counted, printable, quoted
from spillgate.errors import SpillgateError
from spillgate.policy.load import PolicyFile
from spillgate.repo.git import Repo
from spillgate.setup.starter import Starter, fit_policy, policy_bytes
from spillgate.setup.starter_runtime import USUAL_PORTS, find_runtime

_HOOK = """\
repos:
  - repo: https://github.com/your-org/spillgate
    rev: v0.1.0
    hooks:
      - id: spillgate"""
_WORKFLOW = """\
on: pull_request
permissions:
  contents: read
jobs:
  spillgate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: your-org/spillgate@v0.1.0"""


@click.command("init")
@click.option(
    "--local", metavar="URL", help="The local runtime. Default: one found on a usual loopback port."
)
@click.option("--model", metavar="NAME", help="The local model. Default: the runtime's, if it has just one.")
@click.option("--remote", metavar="URL", help="Declare an overflow host. Without one, nothing ever leaves.")
@click.option("--remote-path", multiple=True, metavar="GLOB", help="Files that may go to it. Repeatable.")
@click.option("--allow-existing", is_flag=True, help="Allow the findings that --fix cannot settle.")
@policy_option
@format_option()
def command(
    local: str | None,
    model: str | None,
    remote: str | None,
    remote_path: tuple[str, ...],
    allow_existing: bool,
    policy_path: str | None,
    output_format: str,
) -> None:
    """Write a policy fitted to this repository. It never overwrites one.

    \b
    Examples:
      spillgate init
      spillgate init --local http://127.0.0.1:11434/v1 --model qwen3-coder
    """
    if remote_path and not remote:
        raise click.UsageError("--remote-path needs --remote.")
    repo = Repo.find()
    file = PolicyFile.locate(repo, policy_path)
    if os.path.lexists(file.path):
        raise SpillgateError(
            f"{printable(file.name)} already exists; edit it, or run `spillgate check --fix`"
        )
    runtime = None if local else find_runtime(USUAL_PORTS)
    url, models = runtime or (local, [])
    lane = {"url": url, "model": model or (models[0] if len(models) == 1 else None)}
    overflow = {"url": remote, "paths": list(remote_path)} if remote else {}
    starter = fit_policy(repo, {key: value for key, value in lane.items() if value}, overflow)
    policy = starter.policy | ({"allow": starter.allow} if allow_existing and starter.allow else {})
    with file.path.open("xb") as out:
        out.write(policy_bytes(policy))
    if output_format == "json":
        snippets = {"hook": _HOOK, "workflow": _WORKFLOW}
        echo_json({"path": file.name, **starter._asdict(), "policy": policy, **snippets})
    else:
        lines = [f"Wrote {printable(file.name)}.", *_summary(starter, models), *_next_steps(starter, policy)]
        echo_text("\n".join(lines))


def _summary(starter: Starter, models: list[str]) -> Iterator[str]:
    local, remote = starter.policy.get("local", {}), starter.policy.get("remote")
    yield f"  secret files  {printable(', '.join(starter.policy['secret_globs']))}"
    if starter.submodules:
        yield "  submodules    kept on this machine; remove the glob of any that may leave"
    yield f"  agents        {', '.join(starter.agents) or 'none found'}"
    yield f"  router        {starter.policy['router_url']}"
    yield f"  local         {local.get('url', 'no runtime found; set local.url before `check --fix`')}"
    if "model" in local:
        yield f"  model         {quoted(local['model'])}"
    elif models:
        yield f"  model         set local.model to one of {', '.join(map(quoted, models[:8]))}"
    opened = "no files until remote.paths lists some" if remote and not remote["paths"] else "remote.paths"
    yield f"  remote        {f'may get {opened}' if remote else 'none, so nothing leaves'}"


def _next_steps(starter: Starter, policy: dict[str, Any]) -> Iterator[str]:
    yield from ("", "Add to .pre-commit-config.yaml:", "", _HOOK)
    yield from ("", "Add as .github/workflows/spillgate.yml:", "", _WORKFLOW, "")
    if starter.allow and "allow" not in policy:
        yield "There are findings that `spillgate check` will explain and cannot fix."
        yield from ("To accept them for now, add this to the policy:", "", '"allow": [')
        yield from (",\n".join(f"  {json.dumps(entry)}" for entry in starter.allow), "]", "")
    if starter.fixable:
        yield f"Next: `spillgate check --fix` settles {counted(starter.fixable, 'finding')}."
    else:
        yield "Next: `spillgate check`."
