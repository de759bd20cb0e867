"""The command line. Each command is a module of its own, imported only when it is called."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from spillgate.errors import SpillgateError

COMMANDS = (
    "init",
    "check",
    "classify",
    "review",
    "route",
    "run",
    "serve",
    "queue",
    "release",
    "audit",
    "doctor",
    "explain",
)
# Entry points of the hooks and the Action, which people do not type.
_PLUMBING = ("hook", "action")
_NO_ROOM = ("failed to map segment", "can't start new thread")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS + _PLUMBING:
            return None
        command: click.Command = import_module(f"spillgate.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="spillgate", message="spillgate %(version)s")
@click.pass_context
def spillgate(ctx: click.Context) -> None:
    """Keep coding agents local unless the work was shown to be safe to send out.

    \b
    Example:
      spillgate init && spillgate check
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False


def main() -> None:
    # Most commands are over in a blink, and the collector's passes over fresh imports find nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # Every failure is exit 2, because exit 0 and 1 are answers.
    try:
        sys.exit(_run())
    except (KeyboardInterrupt, click.Abort):
        sys.exit(130)
    except Exception as error:
        if os.environ.get("SPILLGATE_DEBUG"):
            raise
        # The message of an unforeseen error may quote a payload.
        kind = None if _is_lack_of_memory(error) else type(error).__name__
    if kind:
        print(f"spillgate: internal error ({kind}); SPILLGATE_DEBUG=1 shows where", file=sys.stderr)
    else:
        print("spillgate: ran out of memory; raise the limit, or name fewer files", file=sys.stderr)
    sys.exit(2)


def _is_lack_of_memory(error: Exception) -> bool:
    """glibc's loader and Python's `threading` say so only in words."""
    return isinstance(error, MemoryError) or any(words in str(error) for words in _NO_ROOM)


def _run() -> int:
    """Runs the command. click must not print its own errors, since they quote the arguments."""
    message = io.StringIO()
    try:
        status: int | None = spillgate.main(
            prog_name="spillgate", standalone_mode=False, windows_expand_args=False
        )
        return status or 0
    except click.ClickException as error:
        error.show(message)
    except (SpillgateError, OSError) as error:
        message.write(f"spillgate: {error}")
    except UnicodeEncodeError:
        message.write("spillgate: this locale cannot spell a file's name; set LANG=C.UTF-8")
    from spillgate.console import echo

    echo(message.getvalue().rstrip(), err=True)
    return 2
