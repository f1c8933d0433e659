"""`simcli info`"""

from pathlib import Path

import click


@click.command("info", short_help="Measure a model file.")
@click.argument("model", type=click.Path(path_type=Path))
@click.option("--json", "json_file", metavar="FILE", help="Write the measures as JSON; - is standard output.")
def command(model: Path, json_file: str | None) -> None:
    """Count the triangles and textures of MODEL (OBJ, glTF, GLB, STL or PLY) and measure its bounds and area."""
    import dataclasses
    import json

    from simcli.assets.models import load_model
    from simcli.assets.models.summary import summarise
    from simcli.formats.atomic import write_atomically

    summary = summarise(load_model(model))
    report = json.dumps(dataclasses.asdict(summary))
    if json_file == "-":
        click.echo(report)
        return
    if json_file is not None:
        write_atomically(Path(json_file), f"{report}\n".encode())
    click.echo(f"triangles  {summary.triangles:,}\ntextures   {summary.textures}\narea       {summary.area:.6g}")
    for axis, low, high in zip("xyz", *summary.bounds, strict=True):
        click.echo(f"{axis}          {low:.6g} to {high:.6g} (size {high - low:.6g})")
