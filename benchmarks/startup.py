"""How soon the command line answers."""

import sys

from benchmarks.measure import SIMCLI, Row, run_processes


def run() -> list[Row]:
    ours, theirs = run_processes([*SIMCLI, "--help"], [sys.executable, "-c", "import numpy"], repeats=15)
    return [Row("`simcli --help`", ours, '`python -c "import numpy"`', theirs, 1.0)]
