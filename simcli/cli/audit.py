"""`simcli audit`"""

from typing import Any

import click

from simcli.cli.options import code_option, golden_option, jobs_option, json_option, set_option, write_json


@click.command("audit", short_help="Find changes that a scene's checks would miss.")
@click.argument("scenes", metavar="[SCENE]...", nargs=-1)
@golden_option
@click.option("--gl-tolerance", is_flag=True, help="Also list the changes whose pictures pass the tolerance for GL.")
@json_option("every change")
@set_option
@jobs_option
@code_option
def command(scenes: tuple[str, ...], gl_tolerance: bool, json_file: str | None, **options: Any) -> None:
    """Hide and tint each object of each SCENE, nudge the camera, and drop each line of the script.

    Lists the changes that the golden and the expectations would miss, and exits with 1 if there are any.
    """
    from simcli.base.terminal import printable_lines
    from simcli.harness.commands.audit import audit_file, audits_json, describe_audit
    from simcli.harness.commands.settings import Settings
    from simcli.harness.commands.suite import find_suite
    from simcli.harness.report.text import describe_skipped

    settings, audits = Settings(**options), []
    suite = find_suite(scenes, settings.golden)
    for path, name in suite.names.items():
        audits.append(audit := audit_file(path, settings, name, gl_tolerance=gl_tolerance))
        if audit.error:
            click.echo(printable_lines(f"error: {audit.error}"), err=True)
        else:
            click.echo("\n".join(describe_audit(audit)), err=json_file == "-")
    for line in describe_skipped(suite.skipped):
        click.echo(line, err=json_file == "-")
    if not audits:
        click.echo("no scenes to audit", err=True)
    write_json(json_file, audits_json(audits))
    click.get_current_context().exit(max((audit.exit_status for audit in audits), default=1))
