"""`simcli plot`"""

from pathlib import Path

import click

from simcli.cli import options


@click.command("plot")
@click.argument("source", metavar="SCENE|CSV")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="PNG, SVG or PDF; out/NAME-plot.png by default.",
)
@options.entities_option
@click.option(
    "--plane", type=click.Choice(["xz", "xy", "zy"]), help="Of the paths; the one with most motion by default."
)
@click.option(
    "--series",
    multiple=True,
    callback=options.split_names,
    metavar="COLUMNS",
    help="Also plot these against time, as in y,energy,pole.angle.",
)
@options.ticks_option
@options.every_option
@options.set_option
@options.code_option
def command(
    source: str,
    output: Path | None,
    entities: tuple[str, ...],
    plane: str | None,
    series: tuple[str, ...],
    ticks: int | None,
    every: int,
    overrides: tuple[str, ...],
    allow_code: bool,
) -> None:
    """Plot paths and time series from a scene or a CSV."""
    from simcli.pipeline.loading import load_scene
    from simcli.pipeline.plotting import check_can_plot, plot, read_tracks, run_tracks

    path = Path(source)
    output = output or Path("out", f"{path.stem}-plot.png")
    check_can_plot(output)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        if ticks is not None or every != 1 or overrides:
            raise click.UsageError("--ticks, --every and --set are for scenes, not for a CSV.")
        tracks = read_tracks(path, entities, series)
    else:
        scene = load_scene(source, overrides=overrides, allow_code=allow_code)
        tracks = run_tracks(scene, ticks, every, entities, series)
        if not entities and len(tracks) > 1 and scene.spec.camera.projection == "orthographic":
            tracks.pop("camera", None)  # a map view stands far off its subject
    plot(tracks, path.stem, plane, series, output)
    click.echo(f"{path.stem}: plot to {output.as_posix()}")
