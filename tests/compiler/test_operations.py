import os
import subprocess
import sys

import numpy as np
import pytest

from simcli.compiler import Array, constant, lane_index, routine
from tests.compiler import edges
from tests.support import ROOT


@pytest.mark.parametrize("dtype", edges.TYPES)
def test_each_operation_equals_numpy_on_edge_values(dtype, engine):
    assert edges.mismatches(dtype, engine) == []


@pytest.mark.parametrize("dtype", edges.TYPES)
def test_uniform_operands_give_the_same(dtype):
    assert edges.mismatches(dtype, "compiled", varying=False) == []


@pytest.mark.slow
def test_the_oldest_processor_gives_the_same():
    command = [sys.executable, "-m", "tests.compiler.edges"]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {"SIMCLI_CPU": "generic"}, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("equal\n", "")


@pytest.mark.parametrize("dtype", ["float32", "int32", "uint32", "bool"])
def test_constants_fold_to_the_same_outside_any_routine(dtype):
    a, b = (values[::29] for values in edges.operands(dtype))
    for name, (traced, reference) in edges.operations(dtype).items():
        folded = np.array([traced(constant(x), constant(y)).constant for x, y in zip(a, b, strict=True)])
        with np.errstate(all="ignore"):
            assert edges.same_bits(folded, reference(a, b)).all(), name


def test_types_are_promoted_as_in_numpy():
    for first in edges.TYPES[:-1]:
        for second in (1, 1.5, True, *(np.dtype(name).type(1) for name in edges.TYPES)):
            assert (constant(2, first) + second).dtype == (np.ones(1, first) + second).dtype


def test_a_value_cannot_steer_python():
    @routine(Array(np.float32))
    def wrong(values):
        return 1 if values[lane_index()] > 0 else 0

    with pytest.raises(TypeError, match="known only at run time"):
        wrong.build("numpy")
