"""A few cases of the two sweeps that need no download. `make conformance` runs thousands."""

from collections import Counter

import pytest

from simcli.base.errors import InputError
from tests.glsl import mutants, programs
from tests.glsl.running import ENGINES, compiled, draw
from tests.support import ROOT
from tests.support.fuzz import cases


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, cases(10), 2))
def test_the_engines_agree_on_derivatives_in_any_flow(seed):
    assert programs.judge(seed, ENGINES) == ("passed", "")


@pytest.mark.slow
def test_a_damaged_shader_runs_or_is_refused_at_a_line():
    text, outcomes = (ROOT / "benchmarks/glsl/noise.frag").read_text(encoding="utf-8"), Counter()
    for seed in range(cases(150)):
        try:
            draw(compiled(mutants.mutated(text, seed)), "compiled" if seed % 10 else "numpy", (2, 2))
            outcomes["ran"] += 1
        except InputError as error:
            assert error.place or "no main" in error.problem
            outcomes["refused"] += 1
    assert min(outcomes["ran"], outcomes["refused"]) > cases(25)
