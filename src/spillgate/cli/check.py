"""`spillgate check`"""

import click

from spillgate.checks.report import Report
from spillgate.checks.rules import GROUPS
from spillgate.checks.run import run_checks
from spillgate.checks.scope import Scope, base_scope, limited_to, staged_scope, whole_scope
from spillgate.cli.options import format_option, policy_option
from spillgate.console import echo, echo_annotations, echo_json
from spillgate.output.text import render_text
from spillgate.policy.load import PolicyFile
from spillgate.repo.git import Repo

only_option = click.option(
    "--only", multiple=True, type=click.Choice(GROUPS), help="Run this group. Repeatable."
)
strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")
report_format_option = format_option("github", "sarif", "gitlab")


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--staged", is_flag=True, help="Read the index, and fail only on what the commit brings in.")
@click.option(
    "--base", metavar="REF", help="Fail only on what came in since REF; list what the policy newly lets out."
)
@only_option
@click.option("--fix", is_flag=True, help="Point agents at the router and add missing globs.")
@click.option("--diff", "preview", is_flag=True, help="Show what --fix would change, and change nothing.")
@strict_option
@policy_option
@report_format_option
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[str, ...],
    staged: bool,
    base: str | None,
    only: tuple[str, ...],
    fix: bool,
    preview: bool,
    strict: bool,
    policy_path: str | None,
    output_format: str,
) -> None:
    """Check the policy, the secrets and the agent configs. Exit 1 on errors.

    \b
    Examples:
      spillgate check
      spillgate check --base origin/main --format github
    """
    if staged and (fix or preview):
        raise click.UsageError("--fix edits the working tree, which --staged does not read. Drop --staged.")
    repo = Repo.find()
    file = PolicyFile.locate(repo, policy_path)

    def look() -> tuple[Scope, Report]:
        if base is not None:
            scope = base_scope(repo, base, staged)
        else:
            scope = staged_scope(repo) if staged else whole_scope(repo)
        scope = limited_to(scope, paths)
        return scope, run_checks(scope, file, only or GROUPS)

    scope, report = look()
    if fix or preview:
        from spillgate.cli.fixing import apply_fixes

        if apply_fixes(scope, file, report, preview, to_stderr=output_format != "text"):
            _, report = look()
    show(report, output_format, to_stderr=preview and output_format == "text")
    ctx.exit(1 if report.fails(strict) else 0)


def show(report: Report, output_format: str, to_stderr: bool = False) -> None:
    if output_format == "text":
        echo(render_text(report), err=to_stderr)
    elif output_format == "github":
        from spillgate.output.github import render_github

        echo_annotations(render_github(report))
    else:
        from spillgate.output.data import as_gitlab, as_json, as_sarif

        echo_json({"json": as_json, "sarif": as_sarif, "gitlab": as_gitlab}[output_format](report))
