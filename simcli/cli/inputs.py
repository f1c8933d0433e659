"""`simcli inputs`"""

import click

from simcli.cli.options import code_option, set_option, ticks_option


@click.command("inputs")
@click.argument("name", metavar="SCENE|SCRIPT")
@ticks_option
@click.option("--pressed", is_flag=True, help="Add a column of the keys that went down in each tick.")
@click.option("--tick-rate", type=float, metavar="N", help="Ticks a second, for a script file.  [default: 60]")
@click.option("-o", "--output", default="-", metavar="FILE", help="Standard output by default.")
@set_option
@code_option
def command(
    name: str,
    ticks: int | None,
    tick_rate: float | None,
    pressed: bool,
    output: str,
    overrides: tuple[str, ...],
    allow_code: bool,
) -> None:
    """Write the input of a scene, or of a script file alone, as CSV for another engine to play."""
    import os

    from simcli.base import limits
    from simcli.pipeline.dumping import text_output, write_inputs
    from simcli.pipeline.loading import MODEL_SUFFIXES, load_scene
    from simcli.scene.script import read_standalone_script
    from simcli.scene.shaders import SHADER_SUFFIXES

    if os.path.isfile(name) and not name.lower().endswith((".toml", *MODEL_SUFFIXES, *SHADER_SUFFIXES)):  # noqa: PTH113
        if overrides:
            raise click.UsageError("--set is for a scene, not for a script file.")
        spec, events = read_standalone_script(name, 60 if tick_rate is None else tick_rate)
    elif tick_rate is not None:
        raise click.UsageError("--tick-rate is for a script file. For a scene, use --set time.tick_rate=N.")
    else:
        scene = load_scene(name, overrides=overrides, allow_code=allow_code)
        spec, events = scene.spec, scene.events
    limits.TICKS.check(last := spec.time.last_tick if ticks is None else ticks, place="--ticks")
    with text_output(output) as write:
        write_inputs(spec, events, last, write, pressed)
