"""`simcli accept`"""

from pathlib import Path
from typing import Any

import click

from simcli.cli.options import code_option, golden_option, set_option


@click.command("accept", short_help="Make the results of a failed test the goldens.")
@click.argument("scenes", metavar="[SCENE]...", nargs=-1)
@golden_option
@click.option(
    "--results",
    type=click.Path(path_type=Path),
    default="simcli-results",
    show_default=True,
    metavar="DIR|ZIP",
    help="The results of `simcli test`, such as a downloaded CI artifact.",
)
@click.option(
    "--expected",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Accept a failed `simcli compare`, overwriting this folder or file. Each SCENE is then a file in it.",
)
@click.option("--allow-blank", is_flag=True, help="Accept a golden whose frames are one flat colour.")
@set_option
@code_option
def command(scenes: tuple[str, ...], expected: Path | None, **options: Any) -> None:
    """Make the saved result of each SCENE its golden, without running it again. The default is all that failed.

    A result that was made from another scene file, script or asset than the present one is refused.

    Where the results are only those of `simcli compare`, its actual files replace the expected ones, which are saved.
    """
    from simcli.base.terminal import printable
    from simcli.harness.commands.accept import accept
    from simcli.harness.commands.compare.accept import accept_compared, compared_path
    from simcli.harness.commands.settings import Settings
    from simcli.harness.record.results import VERDICT

    settings, statuses = Settings(**options), []
    compared = compared_path(settings.results)
    # Unless it is asked for by name, a comparison is accepted only where no test could be meant.
    alone = compared and settings.results.is_dir() and not any(settings.results.glob(f"**/{VERDICT}"))
    if compared and not (expected or alone or scenes):
        click.echo(printable(f"a failed comparison is not accepted without --expected {compared}"), err=True)
    files = expected is not None or alone
    for acceptance in accept_compared(scenes, expected, settings.results) if files else accept(scenes, settings):
        statuses.append(acceptance.exit_status)
        refused = acceptance.exit_status > 1
        line = f"error: {acceptance.outcome}" if refused else f"{acceptance.name}  {acceptance.outcome}"
        click.echo(printable(line), err=bool(acceptance.exit_status))
    if not statuses:
        click.echo(f"nothing to accept in {settings.results}", err=True)
    click.get_current_context().exit(max(statuses, default=1))
