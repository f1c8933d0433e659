"""`simcli verify`"""

from typing import Any

import click

from simcli.cli.options import code_option, jobs_option, json_option, set_option, ticks_option, write_json


@click.command("verify", short_help="Find what is not deterministic in a scene's code.")
@click.argument("name", metavar="SCENE")
@ticks_option
@json_option("the outcome")
@set_option
@jobs_option
@code_option
def command(name: str, json_file: str | None, **options: Any) -> None:
    """Find what is not deterministic in the engine, controllers and forces of SCENE.

    It runs again in other processes and with other hash seeds, rewinds to saved states and replays, and imitates an
    older CPU. Each run must give the states of the first, bit for bit, or for an engine within its tolerances. An
    engine's pictures are checked too, to tell whether they can be `exact` or need `tolerant`.
    """
    from simcli.harness.commands.verify.trials import verify

    verification = verify(name, **options)
    click.echo(verification.to_text(), err=json_file == "-")
    write_json(json_file, verification.to_json())
    click.get_current_context().exit(int(verification.status == "fail"))
