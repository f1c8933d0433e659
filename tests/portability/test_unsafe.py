import pytest

from tests.portability.unsafe import unsafe_operations
from tests.support import ROOT

# Everything in the package is checked unless it is named here.
EXEMPT = {
    "they only show or judge results": ("cli/", "harness/", "pipeline/plotting.py"),
    "OpenGL is never exact": ("render/gl/",),
    "they pass on what another engine computed, and stand in for its clock": ("engines/adapters/",),
    "they pace a window, and what is played is kept as a script": ("play/session.py", "play/window.py"),
    "previews are never compared": ("formats/animation.py",),
    "they decide where and when, never what": (
        "base/cache.py", "compiler/objects.py", "formats/atomic.py", "pipeline/choice.py", "pipeline/cluster/",
    ),
}  # fmt: skip
CHECKED_AFTER_ALL = (
    *(f"harness/record/{name}.py" for name in ("digests", "inputs", "logs", "object_stats", "writer")),
    "harness/sources/",
    "harness/commands/starter/",
)

IMPORTS = "import math, os, time, random, operator, statistics, cmath; import numpy as np; from PIL import Image\n"
UNSAFE = """
    math.sin(x); math.cos(x); math.tan(x); math.atan2(x, y); math.exp(x); math.log(x); math.pow(x, 2); math.hypot(x, y)
    np.sin(x); np.arctan2(x, y); np.exp(x); np.log2(x); np.power(x, 2); np.hypot(x, y); np.cbrt(x); map(np.cos, x)
    x**2; 2**x; 2.0**3; 10**-3; x **= 2; pow(x, 2); operator.pow(x, 2); 1j; complex(x, y); cmath.sqrt(x)
    x @ y; x @= y; x.dot(y); np.dot(x, y); np.matmul(x, y); np.einsum("i,i", x, y); np.linalg.norm(x); np.cross(x, y)
    sum(x); sum(v * v for v in x); x.sum(); x[0].sum(axis=1); x.sum(dtype=np.float64); np.sum(x); np.add.reduce(x)
    np.add.reduceat(x, y); x.mean(); np.mean(x); x.std(); math.sumprod(x, y); statistics.fmean(x); np.convolve(x, y)
    np.argsort(x); x.argsort(); np.argsort(x, kind="quicksort"); np.argpartition(x, 3); x.argpartition(3)
    np.interp(x, y, y); np.linspace(0, 1, 5); np.arange(0, 1, 0.1); np.arange(0, x, x / 4); np.arange(3, dtype=float)
    np.random.default_rng(1).normal(); np.random.rand(); random.random(); os.urandom(4); hash("x")
    time.time(); time.perf_counter(); Image.blend(x, y, 0.5); x.resize((4, 4))
    x.add("fadd fast float"); x.add("fmul contract"); x.intrinsic("fmuladd"); x.declare("@llvm.sin.f32")
"""
SAFE = """
    x * x + y / 3 - x % 2; math.sqrt(x); np.floor(np.rint(x)); math.fsum(x); np.cumsum(x); np.add.at(x, y, 1); 2**31
    np.argsort(x, kind="stable"); np.lexsort(x); np.arange(x // 2) / 4.0; np.maximum.reduce(x)
    sum(len(v) for v in x); sum(v > 0 for v in x); sum(map(len, x)); x.sum(dtype=np.int64); x.time; f(**x)
"""


def cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(";")]


def test_nothing_unsafe_feeds_state_or_software_pixels():
    exempt = tuple(name for names in EXEMPT.values() for name in names)
    files = {path.relative_to(ROOT / "simcli").as_posix(): path for path in (ROOT / "simcli").rglob("*.py")}
    assert all(any(name.startswith(start) for name in files) for start in exempt + CHECKED_AFTER_ALL)
    found = [
        f"simcli/{name}:{line}: {problem}"
        for name, path in sorted(files.items())
        if name.startswith(CHECKED_AFTER_ALL) or not name.startswith(exempt)
        for line, problem in unsafe_operations(path.read_text(encoding="utf-8"))
    ]
    assert not found, "\n".join(["See docs/reference/determinism.md for what to use instead.", *found])


def test_each_unsafe_operation_is_caught():
    assert [case for case in cases(UNSAFE) if {line for line, _ in unsafe_operations(IMPORTS + case)} != {2}] == []


def test_safe_operations_pass():
    assert [case for case in cases(SAFE) if unsafe_operations(IMPORTS + case)] == []
    assert not unsafe_operations("from simcli import maths\nmaths.dot(maths.sin(x), y)")
    assert not unsafe_operations("def f(time, random): return time.step, random.uniform(3)")


@pytest.mark.parametrize(
    "source",
    [
        "from math import sin as s\ns(1)",
        "import numpy\nnumpy.exp(1)",
        "import numpy.linalg as la\nla.inv(x)",
        "from numpy import argsort as order\norder(x)",
        "from datetime import datetime\ndatetime.now()",
        "from time import monotonic\nmonotonic()",
    ],
)
def test_another_name_hides_nothing(source):
    assert [line for line, _ in unsafe_operations(source)] == [2]


def test_an_excuse_needs_a_reason_and_covers_only_its_own_kind():
    assert not unsafe_operations("x.sum()  # whole numbers: pixels")
    assert unsafe_operations("x.sum()  # whole numbers:") == [(1, "a sum in no fixed order")]
    assert unsafe_operations("x @ y.sum()  # whole numbers: pixels") == [(1, "a matrix product")]
    assert unsafe_operations("x + y  # whole numbers: pixels") == [(1, "an excuse for nothing")]
    assert not unsafe_operations("import time\ntime.time()  # speed only: which engine draws")
    assert (2, "a clock") in unsafe_operations("import time\ntime.time()  # whole numbers: seconds")
