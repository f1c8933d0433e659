"""Runs public collections of shaders: `python -m tests.glsl [SWEEP...]`. Exits with 1 if one misses its target."""

import argparse
import importlib
import os
import re
import sys
import tempfile
import traceback
from collections import Counter

from tests.glsl.running import ENGINES
from tests.portability.tools import Broken, Unavailable

# Each with the spacing of the cases in its sample.
SWEEPS = {"transitions": 9, "piglit": 83, "glslang": 53, "programs": 51, "mutants": 101}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.glsl", description=__doc__)
    parser.add_argument("sweeps", nargs="*", metavar="SWEEP", help=f"any of {', '.join(SWEEPS)}; all by default")
    parser.add_argument("--sample", action="store_true", help="run a few cases of each, as CI does")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run only the cases whose names have this")
    parser.add_argument("--engine", choices=ENGINES, help="both by default")
    options = parser.parse_args()
    if unknown := set(options.sweeps) - set(SWEEPS):
        parser.error(f"there is no sweep {unknown.pop()!r}")
    # Thousands of shaders that run once would push everything else out of the cache.
    with tempfile.TemporaryDirectory() as os.environ["SIMCLI_CACHE_DIR"]:
        try:
            return not all([sweep(name, options) for name in options.sweeps or SWEEPS])  # noqa: C419
        except (Unavailable, Broken) as problem:
            return f"not run: {problem}"


def sweep(name, options):
    """A case has passed, failed, or been left out. One that is broken, by a crash say, fails the whole sweep.

    A known miss lowers the share that is printed, but does not fail the run.
    """
    module, tally, left_out = importlib.import_module(f"tests.glsl.{name}"), Counter(), Counter()
    chosen = [pair for pair in module.cases().items() if re.search(options.only, pair[0])]
    for title, case in chosen[:: SWEEPS[name] if options.sample else 1]:
        try:
            status, reason = module.judge(case, [options.engine] if options.engine else ENGINES)
        except Unavailable:
            raise
        except Exception:
            status, reason = "broken", traceback.format_exc(-3)
        if status == "failed" and (why := getattr(module, "KNOWN_MISSES", {}).get(title)):
            status, reason = "known", f"{reason}: {why}"
        tally[status] += 1
        if status in ("failed", "known", "broken"):
            print(f"{status}: {title}: {reason}", flush=True)
        elif reason:
            left_out[f"{status}: {reason}"] += 1
    for reason, count in left_out.most_common():
        print(f"{count:6,} {reason}")
    judged = tally.total() - tally["left out"]
    share = tally["passed"] / max(judged, 1)
    print(f"{name}: {tally['passed']:,} of {judged:,} passed, {share:.1%}; the target is {module.TARGET:.0%}\n")
    return tally["passed"] + tally["known"] >= module.TARGET * judged and not tally["broken"]


if __name__ == "__main__":
    sys.exit(main())
