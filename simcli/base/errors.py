"""The errors and warnings that users see. Each error carries the exit status of the command line."""

import difflib
import os
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


class SimcliError(Exception):
    """A failure with one message for the user: `file: place: problem. Remedy.`"""

    exit_status = 2

    def __init__(
        self, problem: str, *, file: str | os.PathLike[str] | None = None, place: str = "", remedy: str = ""
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.file = "" if file is None else os.fspath(file)
        self.place = place
        self.remedy = remedy

    def __str__(self) -> str:
        message = ": ".join(part for part in (self.file, self.place, self.problem) if part)
        return f"{message}. {self.remedy}" if self.remedy else message


class InputError(SimcliError):
    """A file, option or argument is wrong."""


class SimulationError(SimcliError):
    """A run cannot go on: its state stopped being finite, or users' code raised."""


class SetupError(SimcliError):
    """The machine lacks something: EGL, an extra, disk space."""

    exit_status = 3


class SimcliWarning(UserWarning):
    """Something was mended or left out, and the run went on."""


def warn(message: str) -> None:
    warnings.warn(message, SimcliWarning, stacklevel=2)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for an unknown name: the nearest choice, or the choices themselves."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(word.casefold()[:100], by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def reason_of(error: Exception) -> str:
    """What went wrong, without the file's name, to stand within another message."""
    return error.problem if isinstance(error, SimcliError) else (getattr(error, "strerror", None) or str(error)).lower()


def users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in report.stack if not _is_machinery(frame.filename)]
    report.stack = traceback.StackSummary.from_list(theirs)
    return "".join(report.format()).rstrip()


def _is_machinery(file: str) -> bool:
    return Path(file).is_relative_to(_PACKAGE) or "importlib" in file or file.endswith("contextlib.py")
