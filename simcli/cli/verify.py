"""`simcli verify`"""

from typing import Any

import click

from simcli.cli.options import code_option, jobs_option, set_option, ticks_option


@click.command("verify", short_help="Find what is not deterministic in a scene's code.")
@click.argument("name", metavar="SCENE")
@ticks_option
@click.option("--json", "json_file", metavar="FILE", help="Write the outcome as JSON; - is standard output.")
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
    from simcli.pipeline.dumping import text_output

    verification = verify(name, **options)
    click.echo(verification.to_text(), err=json_file == "-")
    if json_file is not None:
        with text_output(json_file) as write:
            write(verification.to_json())
    click.get_current_context().exit(int(verification.status == "fail"))
