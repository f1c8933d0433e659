"""`make portability`: checks every golden in every environment, and prints one table."""

import argparse
import os
import sys
import time

from tests.portability import matrix
from tests.portability.tools import Broken, Unavailable

LINE = "{:<27} {:<8} {:<5} {:<8} {:<7} {:<7} {:<8} {:>7}  {}"


def outcome(row, prepare_only):
    """The row's cells, and the explanation if it failed."""
    unknown = ["-"] * 4
    try:
        setup = row.setup()
        if prepare_only:
            return unknown, "ready", ""
        report = matrix.run(row, setup)
    except Unavailable as reason:
        return unknown, f"not run: {reason}", str(reason) if os.environ.get("SIMCLI_REQUIRE_ALL") else ""
    except Broken as reason:
        return unknown, "BROKEN", str(reason)
    where = [report["machine"], report["python"], report["versions"]["numpy"], report["versions"]["llvmlite"]]
    if differing := [verdict["name"] for verdict in report["verdicts"] if verdict["status"] != "pass"]:
        return where, f"DIFFERENT: {', '.join(differing)}", report["output"]
    if report["assets"]:
        return where, "DIFFERENT: decoded assets", "\n".join(report["assets"])
    if report["operations"]:
        return where, "DIFFERENT: operations on edge values", "\n".join(report["operations"])
    scenes = f"{len(report['verdicts'])} scenes"
    return where, f"{scenes} within tolerance" if row.engine == "gl" else f"{scenes} and all operations exact", ""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.portability", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose name or engine holds all of these")
    parser.add_argument("--quick", action="store_true", help="the part that CI runs")
    parser.add_argument("--prepare", action="store_true", help="download and install, but run nothing")
    options = parser.parse_args()
    rows = matrix.quick() if options.quick else matrix.full()
    rows = [row for row in rows if all(word.lower() in f"{row.name} {row.engine}".lower() for word in options.words)]
    if not rows:
        parser.error("no row has those words")

    print(LINE.format("Where", "Engine", "Jobs", "Machine", "Python", "numpy", "llvmlite", "Seconds", "Result"))
    problems = []
    for row in rows:
        start = time.monotonic()
        where, result, problem = outcome(row, options.prepare)
        print(LINE.format(row.name, row.engine, row.jobs, *where, round(time.monotonic() - start), result), flush=True)
        if problem:
            problems.append(f"\n{row.name}, {row.engine}:\n{problem}")
    return "\n".join(problems) or 0


if __name__ == "__main__":
    sys.exit(main())
