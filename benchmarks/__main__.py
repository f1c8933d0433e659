"""Runs the benchmarks and prints one table: `python -m benchmarks [NAME...]`. Exits with 1 if one of them breaks."""

import argparse
import importlib
import platform
import sys
import traceback
from pathlib import Path

from benchmarks.measure import SIMCLI, Cost, Row, run_process
from simcli.base.cores import core_count

_HEADINGS = ("Work", "simcli", "Against", "Its cost", "Ratio", "Target", "Verdict", "Checked")


def main() -> int:
    files = sorted(Path(__file__).parent.glob("*.py"))
    known = [file.stem for file in files if "\ndef run(" in file.read_text(encoding="utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(known)}")
    run_process([*SIMCLI, "warm"])
    rows, broken = [], []
    for name in names:
        print(f"running {name}", file=sys.stderr, flush=True)
        try:
            rows += importlib.import_module(f"benchmarks.{name}").run()
        except Exception:
            traceback.print_exc()
            broken.append(name)
    print(f"{platform.system()} {platform.machine()}, {core_count()} cores, Python {platform.python_version()}\n")
    print(_table([_HEADINGS, *map(_cells, rows)]))
    verdicts = [row.met for row in rows]
    print(f"\n{verdicts.count(True)} met, {verdicts.count(False)} missed. The ratio is its time over simcli's.")
    if broken:
        print(f"These did not run to the end: {', '.join(broken)}")
    return bool(broken)


def _cells(row: Row) -> tuple[str, ...]:
    bounds = ((row.target, "≥ {:.3g}×"), (row.most_seconds, "≤ {:g} s"), (row.most_megabytes, "≤ {:,.0f} MB"))
    return (
        row.work[:1].upper() + row.work[1:],
        _cost(row.ours),
        row.peer,
        _cost(row.theirs) if row.theirs else "",
        f"{row.ratio:.2f}×" if row.theirs else "",
        ", ".join(form.format(bound) for bound, form in bounds if bound is not None),
        {True: "met", False: "MISSED", None: ""}[row.met],
        row.agreement,
    )


def _cost(cost: Cost) -> str:
    time = f"{cost.seconds:.2f} s" if cost.seconds >= 1 else f"{cost.seconds * 1000:.3g} ms"
    return time if cost.megabytes is None else f"{time}, {cost.megabytes:,.0f} MB"


def _table(lines: list[tuple[str, ...]]) -> str:
    """As Markdown, in columns that line up."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines = [lines[0], tuple("-" * width for width in widths), *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


if __name__ == "__main__":
    sys.exit(main())
