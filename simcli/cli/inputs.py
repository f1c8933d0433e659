"""`simcli inputs`"""

import click

from simcli.cli.options import code_option, set_option, ticks_option


@click.command("inputs")
@click.argument("name", metavar="SCENE")
@ticks_option
@click.option("-o", "--output", default="-", metavar="FILE", help="Standard output by default.")
@set_option
@code_option
def command(name: str, ticks: int | None, output: str, overrides: tuple[str, ...], allow_code: bool) -> None:
    """Write a scene's input as CSV, for another engine to play."""
    from simcli.base import limits
    from simcli.pipeline.dumping import text_output, write_inputs
    from simcli.pipeline.loading import load_scene

    scene = load_scene(name, overrides=overrides, allow_code=allow_code)
    limits.TICKS.check(ticks or 0, place="--ticks")
    with text_output(output) as write:
        write_inputs(scene, scene.spec.time.last_tick if ticks is None else ticks, write)
