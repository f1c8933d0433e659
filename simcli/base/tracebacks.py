"""Shows an exception from users' code without simcli's own frames around it."""

import traceback
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in report.stack if not _is_machinery(frame.filename)]
    report.stack = traceback.StackSummary.from_list(theirs)
    return "".join(report.format()).rstrip()


def _is_machinery(file: str) -> bool:
    return Path(file).is_relative_to(_PACKAGE) or "importlib" in file or file.endswith("contextlib.py")
