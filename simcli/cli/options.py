"""Options and terminal behaviour that several commands share."""

import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from simcli.base.terminal import printable

if TYPE_CHECKING:
    from simcli.pipeline.selection import Shard

T = TypeVar("T")
Command = TypeVar("Command", bound=Callable[..., Any])

BACKEND = click.Choice(["software", "numpy", "compiled", "numba", "gl"])
backend_option = click.option(
    "--backend",
    type=BACKEND,
    default="software",
    show_default=True,
    help="`software` picks numpy or compiled (also called numba), which give the same bytes.",
)
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Threads to use; all cores by default."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a scene key, as in camera.fov=40."
)
code_option = click.option(
    "--no-code", "allow_code", flag_value=False, default=True, help="Refuse scenes that would run Python code."
)
ticks_option = click.option(
    "--ticks", type=click.IntRange(0), metavar="N", help="The last tick; the scene's own by default."
)
every_option = click.option("--every", type=click.IntRange(1), default=1, metavar="K", help="Only every K-th tick.")


FOLDER = click.Path(file_okay=False, path_type=Path)
golden_option = click.option(
    "--golden", type=FOLDER, default="golden", show_default=True, metavar="DIR", help="Holds a golden for each scene."
)


def results_option(*flags: str, help: str) -> Callable[[Command], Command]:
    return click.option(*flags, type=FOLDER, default="simcli-results", show_default=True, metavar="DIR", help=help)


def json_option(what: str) -> Callable[[Command], Command]:
    return click.option("--json", "json_file", metavar="FILE", help=f"Write {what} as JSON; - is standard output.")


def write_json(file: str | None, text: str) -> None:
    """Writes what `--json` asked for, if it was given."""
    from simcli.formats.atomic import write_atomically

    if file == "-":
        # The same JSON, but a name in it cannot be taken for a command by a CI runner that reads the log.
        click.echo(text.replace("##", "#\\u0023"), nl=False)
    elif file is not None:
        write_atomically(file, text)


def split_names(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """For options that may be repeated, or given a list with commas. `\\,` is a comma within a name."""
    names = (name for value in values for name in re.split(r"(?<!\\),", value))
    return tuple(name.strip().replace("\\,", ",") for name in names if name.strip())


entities_option = click.option(
    "--entities", multiple=True, callback=split_names, metavar="NAMES", help="Only these, as in camera,moon*."
)


def _shard(_context: click.Context, _parameter: click.Parameter, text: str | None) -> "Shard | None":
    from simcli.pipeline.selection import Shard

    return None if text is None else Shard.parse(text)


shard_option = click.option("--shard", callback=_shard, metavar="I/N", help="Do only part I of N, as in 2/8.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Draw on the workers of this Dask scheduler, as in tcp://host:8786."
)


def progress(items: Iterable[T], length: int, label: str) -> Iterator[T]:
    """A bar on a terminal, which clears itself; nothing in a pipe."""
    if not sys.stderr.isatty():
        return iter(items)
    shown = _with_bar(items, length, label)
    click.get_current_context().call_on_close(shown.close)  # so that an error finds a clean line, and a cursor
    return shown


def _with_bar(items: Iterable[T], length: int, label: str) -> Generator[T, None, None]:
    bar = click.progressbar(
        items, length, printable(label), file=sys.stderr, show_pos=True, update_min_steps=max(1, length // 500)
    )
    try:
        with bar:
            yield from bar
    finally:
        click.echo("\x1b[1A\x1b[2K", nl=False, err=True)
