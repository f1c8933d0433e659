"""The command line. Each command is a thin module that imports nothing heavy until it runs."""

import errno
import importlib
import os
import sys
import warnings
from typing import Any

import click

from simcli.base.errors import InputError, SetupError, SimcliError, SimcliWarning, reason_of
from simcli.base.terminal import printable_lines
from simcli.base.version import __version__
from simcli.cli import process
from simcli.cli.expansion import expand_paths

_COMMANDS = (
    "render", "play", "dump", "plot", "test", "accept", "diff", "audit", "verify", "compare", "merge",
    "info", "inputs", "list", "init", "schema", "warm", "doctor",
)  # fmt: skip
_MACHINE_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EMFILE, errno.ENOMEM}
_CLOSED_PIPE = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]  # once that command is imported, `list` here is its module

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"simcli.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        return name, command, expand_paths(command, words) if command and sys.platform == "win32" else words

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                _show_warnings_plainly()
                try:
                    return super().invoke(ctx)
                finally:
                    if not isinstance(sys.exception(), KeyboardInterrupt):  # a stalled pipe must not hold that up
                        sys.stdout.flush()
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(process.INTERRUPTED)
        except (SimcliError, OSError, MemoryError) as error:
            if _is_closed_pipe(error):
                _abandon_standard_output()
                ctx.exit(_CLOSED_PIPE)
            explained = _explain(error)
            click.echo(printable_lines(f"error: {explained}"), err=True)
            if isinstance(error, OSError) and error.filename is None:
                _abandon_standard_output()
            ctx.exit(explained.exit_status)


def _is_closed_pipe(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EPIPE, errno.EINVAL)
    return isinstance(error, BrokenPipeError)


def _explain(error: SimcliError | OSError | MemoryError) -> SimcliError:
    if isinstance(error, SimcliError):
        return error
    if isinstance(error, MemoryError):
        return SetupError("out of memory", remedy="Use a smaller size or scene, or fewer --jobs.")
    problem = reason_of(error)
    if error.errno in _MACHINE_FAULTS:
        return SetupError(problem, file=error.filename, remedy="Free some space, or write somewhere else.")
    return InputError(problem, file=error.filename, remedy="Check the path and its permissions.")


def _abandon_standard_output() -> None:
    """Keeps the interpreter from failing again when it flushes at exit."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _show_warnings_plainly() -> None:
    shown: set[str] = set()
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *details: Any, **more: Any) -> None:
        if not issubclass(category, SimcliWarning):
            show_others(message, category, *details, **more)
        elif str(message) not in shown:
            shown.add(str(message))
            click.echo(printable_lines(f"warning: {message}"), err=True)

    warnings.simplefilter("always", SimcliWarning)
    warnings.showwarning = show


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="simcli")
def cli() -> None:
    """Replay scripted input through a deterministic simulation, render it offscreen, and check it against goldens."""


def main() -> None:
    process.run(lambda: cli(prog_name="simcli", windows_expand_args=False))
