"""`simcli compare`: two images, arrays or CSV files, or two folders of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from simcli.base.errors import InputError
from simcli.cli.options import write_json
from simcli.cli.reporting import Reporter, report_options

_RESULTS = Path("simcli-results/compare")
_INEXACT = ("tolerance_levels", "allow_pixels", "abs_tolerance", "rel_tolerance", "degrees", "radians")


def _regions(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[tuple[int, ...]]:
    for text in texts:
        parts = [part.strip() for part in text.split(",")]
        if (
            len(parts) != 4
            or not all(part.isdecimal() and len(part) < 10 for part in parts)
            or 0 in map(int, parts[2:])
        ):
            raise click.BadParameter(f"{text!r} is not left, top, width and height in pixels, such as 0,0,120,16.")
    return [tuple(map(int, text.split(","))) for text in texts]


def _amounts(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    amounts = {}
    for text in texts:
        column, _, number = text.rpartition("=")
        try:
            amount = float(number)
        except ValueError:
            amount = -1
        if not 0 <= amount < float("inf"):
            raise click.BadParameter(f"{text!r} is not a tolerance such as 1e-6 or heading=0.01.")
        amounts[column or "*"] = amount
    return amounts


def _columns(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, metavar="COLUMN", multiple=True, help=help)


def _patterns(name: str, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, metavar="PATTERN", multiple=True, help=help)


@click.command("compare")
@click.argument("expected")
@click.argument("actual")
@click.option("--exact", is_flag=True, help="Pixels must be equal as 16-bit RGBA, and numbers must be equal.")
@click.option(
    "--tolerance-levels",
    type=click.IntRange(min=0),
    metavar="N",
    help="How far a channel may be off, out of 255 (65535 in 16-bit images).  [default: 4]",
)
@click.option("--allow-pixels", type=click.IntRange(min=0), metavar="N", help="How many pixels of an image may fail.")
@click.option("--ignore-region", metavar="X,Y,W,H", multiple=True, callback=_regions, help="Pixels not to compare.")
@click.option("--ignore-mask", metavar="IMAGE", help="An image that is white where pixels are not compared.")
@click.option("--ignore-invisible", is_flag=True, help="Compare colour only as far as alpha lets it show.")
@_patterns("--labels", "Images that hold ids, and must be equal.  [default: told from name and content]")
@_patterns("--not-labels", "Images that hold no ids, whatever they seem.")
@_patterns("--include", "Other files in the folders to compare, as tables or else as bytes, as in '*.txt'.")
@click.option(
    "--abs-tolerance",
    metavar="[COLUMN=]AMOUNT",
    multiple=True,
    callback=_amounts,
    help="How far a number may be off, in its own units. An array's file may stand for COLUMN.  [default: rounding]",
)
@click.option(
    "--rel-tolerance",
    metavar="[COLUMN=]FRACTION",
    multiple=True,
    callback=_amounts,
    help="How much further, as a fraction of the expected number.  [default: rounding; 0 with --abs-tolerance]",
)
@_columns("--key", "A column that identifies a row.  [default: tick or time, and name]")
@_columns("--ignore-column", "A column not to compare.")
@_columns("--degrees", "A column of angles that wrap at 360.  [default: heading, pitch, roll, yaw]")
@_columns("--radians", "A column of angles that wrap at 2 pi.")
@report_options
@click.option(
    "--results",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default=_RESULTS.as_posix(),
    show_default=True,
    help="Where failures leave their pictures, and what `accept` needs.",
)
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Pairs compared at once.  [default: all cores]")
def command(expected: str, actual: str, results: Path, jobs: int | None, **options: Any) -> None:
    """Compare two images, arrays or CSV files, or two folders of them.

    By default, what differs between graphics drivers passes, and a change to the scene fails.
    """
    import json

    from simcli.harness.commands.compare import compare_paths

    reporter = Reporter.taking_from(options)
    labels = dict.fromkeys(options["labels"], True) | dict.fromkeys(options["not_labels"], False)
    comparison = compare_paths(
        expected, actual, *_rules(options), results=results, jobs=jobs, include=options["include"], labels=labels
    )
    errors = [file.summary for file in comparison.files if file.cause == "unreadable"]
    if len(comparison.files) > 1 or not errors:
        reporter.say(comparison.to_text())
    if reporter.json is not None:
        write_json(reporter.json, json.dumps(comparison.to_json(), indent=2) + "\n")
    reporter.outputs("compare", results.parent if results == _RESULTS else results).write(
        [comparison], comparison.passed
    )
    if errors:
        raise InputError(errors[0])
    click.get_current_context().exit(comparison.exit_status)


def _rules(options: dict[str, Any]) -> tuple[Any, Any]:
    from simcli.formats.images import read_rgba8
    from simcli.harness.judge.images import ImageRule
    from simcli.harness.judge.tables import TableRule

    given = {name: value for name, value in options.items() if value not in (None, (), {})}
    if options["exact"] and (clash := next((name for name in _INEXACT if name in given), None)):
        raise click.UsageError(f"--exact cannot be combined with --{clash.replace('_', '-')}.")
    mask = None if options["ignore_mask"] is None else read_rgba8(options["ignore_mask"])
    image_rule = ImageRule(
        ignore_regions=options["ignore_region"],
        ignore_mask=None if mask is None else (mask[..., :3].max(axis=2) > 127) & (mask[..., 3] > 127),
        **{name: given[name] for name in ("exact", "ignore_invisible", *_INEXACT[:2]) if name in given},
    )
    table_options = {name: options[name] for name in ("exact", "key", *_INEXACT[2:])}
    return image_rule, TableRule(ignore_columns=options["ignore_column"], **table_options)
