"""The command line, held on Linux to rules of Windows: no fork, no flock, and no moving or deleting what is open.

Usage: python foreign.py COMMANDS, a JSON list of (exit status, arguments).
"""

import contextlib
import json
import os
import sys
import types
import warnings
from pathlib import Path

for name in ("fork", "O_TMPFILE", "getuid", "sched_getaffinity"):
    delattr(os, name)

from simcli.cli import main  # noqa: E402
from simcli.harness.record import locking, swapping  # noqa: E402

locking.sys = swapping.sys = types.SimpleNamespace(platform="win32")
broken_rules = []


def open_files():
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if (file := descriptor.readlink()).is_file():
                yield file


def watch(event, arguments):
    if event in ("os.rename", "os.remove", "shutil.rmtree"):
        for path in arguments[: 2 if event == "os.rename" else 1]:
            place = Path(os.fsdecode(path)).absolute()
            # filelock follows the rules of the system that it really runs on.
            held = (file for file in open_files() if file.is_relative_to(place) and "lock" not in file.name)
            broken_rules.extend(f"{event} of {place} while {file} is open" for file in held)


if __name__ == "__main__":
    sys.addaudithook(watch)
    warnings.filterwarnings("error", category=EncodingWarning, module=r"simcli\.")
    for expected, arguments in json.loads(sys.argv[1]):
        sys.argv[1:] = arguments
        try:
            main()
        except SystemExit as done:
            assert done.code == expected, f"{arguments} gave {done.code}"
    assert not broken_rules, "\n".join(broken_rules)
