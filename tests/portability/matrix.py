"""The rows of the matrix, and how one is run."""

import functools
import json
import os
import platform
import re
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tests.portability import setups
from tests.portability.setups import ROOT
from tests.portability.tools import Broken, attempt

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OLDEST_PYTHON = PROJECT["requires-python"].removeprefix(">=")
NEWEST_PYTHON = "3.13"
IS_X86 = platform.machine() in ("x86_64", "AMD64")
BUNDLED = tuple(sorted(path.stem for path in (ROOT / "scenes").glob("*.toml")))
FURTHER_SUITES = {
    "tests/portability/scenes": "tests/portability/golden",
    "tests/frozen/format-1/scenes": "tests/frozen/format-1/golden",
}
SOFTWARE_SUITES = {"tests/portability/hashes/scenes": "tests/portability/hashes/golden"}
"""Shaders that magnify rounding, which no driver is expected to match."""


@dataclass(frozen=True)
class Row:
    name: str
    setup: Callable[[], setups.Setup]
    engine: str
    holds: Callable[[dict], bool] = lambda facts: True
    """Whether the run really took place where the name says."""
    jobs: int = 2
    bundled: tuple[str, ...] = BUNDLED
    """With none, no scene at all is checked."""
    sampled: bool = False
    """Whether the bundled scenes are checked at their key frames only."""


def is_old_cpu(facts):
    return not (facts["numpy_extensions"] or facts["glibc_fma"] or facts["compiled_for"] not in (None, "x86-64"))


def is_avx2(facts):
    return facts["compiled_for"] == "x86-64-v3"


def is_bare_arm64(facts):
    return facts["machine"] == "aarch64" and not facts["opengl"] and "moderngl" not in facts["versions"]


def is_narrow_llvmpipe(facts):
    return all("128 bits" in verdict["driver"] for verdict in facts["verdicts"] if verdict["driver"])


def is_at_the_floors(facts):
    """Each dependency is of the series that pyproject.toml names as its oldest, or that floor is not true."""
    floors = (re.match(r"([\w-]+)>=([\d.]+)", text).groups() for text in PROJECT["dependencies"])
    return all(f"{facts['versions'].get(name, floor)}.".startswith(f"{floor}.") for name, floor in floors)


def full():
    def both(name, setup, *holds, jobs=2):
        return [Row(name, setup, engine, *holds, jobs=jobs) for engine in ("numpy", "compiled")]

    def python(version, resolution):
        return functools.partial(setups.other_python, version, resolution)

    return [
        *both("native", setups.native),
        *(Row("native", setups.native, "compiled", jobs=jobs) for jobs in (1, 7)),
        *(both("old CPU", setups.old_cpu, is_old_cpu) if IS_X86 else ()),
        *([Row("held to AVX2", setups.held_to_avx2, "compiled", is_avx2)] if IS_X86 else ()),
        Row("ARM64, operations", setups.emulated_arm64, "compiled", is_bare_arm64, bundled=()),
        *(replace(row, sampled=True) for row in both("ARM64, key frames", setups.emulated_arm64, is_bare_arm64)),
        *both("oldest dependencies, wheel", python(OLDEST_PYTHON, "lowest"), is_at_the_floors, jobs=1),
        *both("newest dependencies, wheel", python(NEWEST_PYTHON, "highest"), jobs=7),
        Row("CRLF checkout", setups.crlf_checkout, "compiled"),
        Row("ASCII locale", setups.ascii_locale, "compiled"),
        Row("native", setups.opengl, "gl"),
        *([Row("Mesa held to SSE2", setups.opengl_on_sse2, "gl", is_narrow_llvmpipe)] if IS_X86 else ()),
        *both("ARM64, every frame", setups.emulated_arm64, is_bare_arm64),
    ]


def quick():
    """The rows that differ most from the native one, which the tests cover. The slow ones run fewer scenes."""
    # Without SIMD these two take minutes, and the further scenes have their features.
    light = tuple(name for name in BUNDLED if name not in ("ember", "stroll"))
    chosen = {("old CPU", "compiled"): light, ("CRLF checkout", "compiled"): ("tank", "walk")}
    chosen["ARM64, key frames", "numpy"] = ("cubes", "tank", "walk")
    chosen["ARM64, operations", "compiled"] = ()
    rows = (row for row in full() if (row.name, row.engine) in chosen)
    return [replace(row, bundled=chosen[row.name, row.engine]) for row in rows]


def run(row, setup):
    """What `inside.py` reports, with all that was printed as `output`."""
    suites = [] if row.sampled else [[*row.bundled, "--golden", str(setup.checkout / "golden")]]
    sampled = [str(setup.checkout / "golden" / name) for name in row.bundled if row.sampled]
    further = FURTHER_SUITES | ({} if row.engine == "gl" else SOFTWARE_SUITES)
    suites += [[str(setup.checkout / a), "--golden", str(setup.checkout / b)] for a, b in further.items()]
    results = setups.WORK / "results" / re.sub(r"\W+", "-", f"{row.name} {row.engine} {row.jobs}")
    suites = [[*suite, "--jobs", str(row.jobs), "--results", str(results)] for suite in suites if row.bundled]
    variables = {**os.environ, "PYTHONPATH": str(setup.packages), "OPENBLAS_NUM_THREADS": "1", **setup.variables}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as empty:
        order, answer = Path(empty, "order.json"), Path(empty, "answer.json")
        wanted = {"engine": row.engine, "suites": suites, "sampled": sampled, "answer": str(answer)}
        order.write_text(json.dumps(wanted), encoding="utf-8")
        done = attempt(*setup.python, "-P", Path(__file__).with_name("inside.py"), order, env=variables, cwd=empty)
        if done.returncode:
            raise Broken(done.stdout + done.stderr)
        report = json.loads(answer.read_bytes())
    as_claimed = Path(report["simcli"]).parent == setup.packages and bool(report["compiled_for"]) == (
        row.engine != "numpy"
    )
    if not (as_claimed and row.holds(report)):
        raise Broken(f"this is not what the row claims to test: {report | {'verdicts': '...'}}\n{done.stderr}")
    return report | {"output": done.stdout + done.stderr}
