"""`simcli info`"""

from pathlib import Path

import click

from simcli.cli.options import json_option, write_json


@click.command("info", short_help="Measure a model file, and list what it holds.")
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--clip", metavar="NAME_OR_INDEX", help="Measure the model in a pose of this animation.")
@click.option(
    "--time", type=float, metavar="SECONDS", help="The moment of the clip, which is not looped; 0 by default."
)
@json_option("the measures")
def command(model: Path, clip: str | None, time: float | None, json_file: str | None) -> None:
    """Measure MODEL (OBJ, glTF, GLB, STL or PLY), and list its nodes, meshes, materials, skins and clips."""
    import dataclasses
    import json
    import math

    from simcli.assets.models import ModelFile
    from simcli.assets.models.inventory import inventory_of
    from simcli.assets.models.inventory.listing import listing
    from simcli.assets.models.summary import summarise, summarise_pose

    if time is not None and (clip is None or not math.isfinite(time)):
        raise click.UsageError("--time needs --clip." if clip is None else "--time must be a finite number.")
    file = ModelFile(model)
    whole = file.model(to_draw=False)
    summary = summarise(whole) if clip is None else summarise_pose(whole, clip, time or 0.0, model)
    inventory = inventory_of(file)
    write_json(json_file, json.dumps(dataclasses.asdict(summary) | {"inventory": inventory}) + "\n")
    if json_file == "-":
        return
    click.echo(f"triangles  {summary.triangles:,}\ntextures   {summary.textures}\narea       {summary.area:.6g}")
    for axis, low, high in zip("xyz", *summary.bounds, strict=True):
        click.echo(f"{axis}          {low:.6g} to {high:.6g} (size {high - low:.6g})")
    click.echo("\n".join(listing(inventory)))
