"""`spillgate serve`"""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_json
from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.display import quoted
from spillgate.errors import SpillgateError
from spillgate.files import replacing
from spillgate.lanes.http import key_from
from spillgate.policy.model import REMOTE_KEY_VARIABLE
from spillgate.proxy import SIGNAL_CHECK_S, require_aiohttp
from spillgate.proxy.report import Served, notice
from spillgate.proxy.settings import Settings, default_surface, require_runtime_elsewhere


@click.command("serve")
@click.option("--surface", metavar="NAME", help="The surface of /v1. Default: the first tool-loop one.")
@click.option("--port", type=click.IntRange(0, 65535), help="Listen here, not on router_url; 0 picks a port.")
@click.option(
    "--ready-file", type=click.Path(dir_okay=False, path_type=Path), help="Gets the URL once ready."
)
@click.option("--no-local", is_flag=True, help="This machine has no runtime, as on a hosted runner.")
@click.option("--local-only", is_flag=True, help="Keep every request local.")
@policy_option
@format_option()
def command(
    surface: str | None,
    port: int | None,
    ready_file: Path | None,
    no_local: bool,
    local_only: bool,
    policy_path: str | None,
    output_format: str,
) -> None:
    """Start the router, which picks a lane for each request.

    SIGHUP loads a changed policy, and requests under way finish under the old one.

    \b
    Example:
      spillgate serve &
      OPENAI_BASE_URL=http://127.0.0.1:7466/v1 my-agent
    """
    require_aiohttp()
    from spillgate.proxy.server import Reloads, running

    def load() -> tuple[Gate, Settings]:
        gate = Gate.load(policy=policy_path)
        job = Job(surface or default_surface(gate.policy), no_local=no_local)
        gate.surface(job.surface)
        return gate, Settings(job, port, local_only)

    if ready_file:
        ready_file.unlink(missing_ok=True)
    hung_up = _on_signals()
    gate, settings = load()
    if settings.has_remote_lane(gate.policy) and not key_from(REMOTE_KEY_VARIABLE):
        notice(f"{REMOTE_KEY_VARIABLE} is not set, so the remote is called without a key")
    show, reloads = _show_json if output_format == "json" else _show_line, Reloads()
    with suppress(KeyboardInterrupt), running(gate, settings, show, reloads) as url:
        notice(f"serving surface {quoted(settings.job.surface)} on {url}/v1")
        try:
            if ready_file:
                with replacing(ready_file) as file:
                    file.write(url.encode())
            while True:
                time.sleep(SIGNAL_CHECK_S)
                if hung_up:
                    hung_up.clear()
                    _reload(load, reloads.put, gate.policy.router if port is None else None)
        finally:
            if ready_file:
                ready_file.unlink(missing_ok=True)


def _on_signals() -> list[int]:
    """The list to which each SIGHUP is added."""
    hung_up: list[int] = []
    had_terminal = os.isatty(2)

    def on_hang_up(number: int, _: object) -> None:
        # A terminal that closes sends SIGHUP as well.
        if had_terminal and not os.isatty(2):
            raise KeyboardInterrupt
        hung_up.append(number)

    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, on_hang_up)
    return hung_up


def _reload(
    load: Callable[[], tuple[Gate, Settings]], put: Callable[[tuple[Gate, Settings]], None], url: str | None
) -> None:
    """The policy in force stays if the new one cannot be used."""
    try:
        gate, settings = load()
        if url not in (None, gate.policy.router):
            raise SpillgateError("a new router_url takes a restart")
        require_runtime_elsewhere(gate.policy, url)
    except SpillgateError as error:
        notice(f"the policy was not loaded: {error}")
        return
    put((gate, settings))


def _show_line(served: Served) -> None:
    echo(served.line())


def _show_json(served: Served) -> None:
    echo_json(msgspec.to_builtins(served._asdict()))
