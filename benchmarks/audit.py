"""`simcli audit` of 600 objects beside 60, as whole processes."""

import tempfile
from pathlib import Path

from benchmarks.measure import SIMCLI, Cost, Row, run_process


def run() -> list[Row]:
    """Time that grows in step with the objects gives a ratio of 1 or more."""
    few, many = _audit(60), _audit(600)
    return [
        Row("audit of 600 objects", many, "ten audits of 60", Cost(10 * few.seconds), 1.0, "all changes are caught")
    ]


def _audit(count: int) -> Cost:
    cubes = (
        f'[[object]]\nshape = "cube"\nscale = 0.5\nposition = [{number % 30}, {number // 30}, 0]\n'
        for number in range(count)
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wall.toml").write_text("time.frames = 10\n" + "".join(cubes), encoding="utf-8")
        run_process([*SIMCLI, "test", "wall.toml", "--update"], cwd=folder)
        return run_process([*SIMCLI, "audit", "wall.toml"], cwd=folder, repeats=3)
