"""What the hooks call. It works out from its environment what git or pre-commit is asking."""

import os
import sys

import click

from spillgate.checks.rules import GROUPS
from spillgate.checks.run import run_checks
from spillgate.checks.scope import Scope, limited_to, pushed_scope, staged_scope, whole_scope
from spillgate.cli.check import only_option, report_format_option, show, strict_option
from spillgate.cli.options import policy_option
from spillgate.policy.load import PolicyFile
from spillgate.repo.git import Repo


class _FilesAreNotOptions(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """pre-commit puts no `--` before file names, so a file called --help would end the check."""
        spelt_out = [f"./{arg}" if arg.startswith("-") and os.path.lexists(arg) else arg for arg in args]
        return super().parse_args(ctx, spelt_out)


@click.command("hook", cls=_FilesAreNotOptions, add_help_option=False)
@click.argument("paths", nargs=-1)
@click.option("--push-to", metavar="REMOTE", help="Read git's pre-push lines from standard input.")
@only_option
@strict_option
@policy_option
@report_format_option
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[str, ...],
    push_to: str | None,
    only: tuple[str, ...],
    strict: bool,
    policy_path: str | None,
    output_format: str,
) -> None:
    repo = Repo.find()
    file = PolicyFile.locate(repo, policy_path)
    scopes = _pushed(repo, push_to) if push_to else [_asked_by_pre_commit(repo, paths)]
    reports = [run_checks(scope, file, only or GROUPS) for scope in scopes if scope]
    for report in reports:
        show(report, output_format)
    ctx.exit(1 if any(report.fails(strict) for report in reports) else 0)


def _pushed(repo: Repo, remote: str) -> list[Scope | None]:
    updates = [line.rsplit(maxsplit=3) for line in sys.stdin if line.strip()]
    # An id of zeros is a deleted branch.
    tips = {tip: known for _, tip, _, known in updates if tip.strip("0")}
    return [pushed_scope(repo, tip, known, remote) for tip, known in tips.items()]


def _asked_by_pre_commit(repo: Repo, paths: tuple[str, ...]) -> Scope | None:
    if tip := os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):
        known, remote = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_REMOTE_NAME")
        return pushed_scope(repo, tip, known, remote)
    staged = staged_scope(repo)
    if "GIT_INDEX_FILE" in os.environ:
        return staged
    # By hand: `run` passes the staged files; `run --all-files` and `run --files` mean the working tree.
    named = limited_to(whole_scope(repo), paths)
    as_staged = named.paths == {change.path for change in staged.changes or () if not change.is_deleted}
    is_set_aside = not repo.git("diff", "--name-only", "--no-ext-diff")
    return staged if paths and as_staged and is_set_aside and named.paths < set(staged.tree.paths) else named
