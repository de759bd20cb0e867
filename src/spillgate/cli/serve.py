"""`spillgate serve`"""

import signal
import time
from contextlib import suppress
from pathlib import Path

import click
import msgspec

from spillgate.cli.options import echo_json, format_option, policy_option
from spillgate.decision.gate import Gate
from spillgate.decision.job import Job
from spillgate.display import quoted
from spillgate.files import replacing
from spillgate.proxy import SIGNAL_CHECK_S, require_aiohttp
from spillgate.proxy.report import Served, notice
from spillgate.proxy.settings import Settings, default_surface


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
    """Route each request of an agent to its lane.

    \b
    Example:
      spillgate serve &
      OPENAI_BASE_URL=http://127.0.0.1:7466/v1 my-agent
    """
    require_aiohttp()
    from spillgate.proxy.server import running

    if ready_file:
        ready_file.unlink(missing_ok=True)
    gate = Gate.load(policy=policy_path)
    job = Job(surface or default_surface(gate.policy), no_local=no_local)
    show = _show_json if output_format == "json" else _show_line
    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(gate, Settings(job, port, local_only), show) as url:
        notice(f"serving surface {quoted(job.surface)} on {url}/v1")
        try:
            if ready_file:
                with replacing(ready_file) as file:
                    file.write(url.encode())
            while True:
                time.sleep(SIGNAL_CHECK_S)
        finally:
            if ready_file:
                ready_file.unlink(missing_ok=True)


def _show_line(served: Served) -> None:
    click.echo(served.line())


def _show_json(served: Served) -> None:
    echo_json(msgspec.to_builtins(served._asdict()))
