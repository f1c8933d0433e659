from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simcli.assets.models.lines import blocks
from simcli.base.errors import InputError


def values(words):
    return next(blocks(" ".join(words), Path("a"))).values()


@pytest.mark.parametrize("decimals", [0, 1, 6, 11, 12, 13, 17])
def test_numbers_have_the_bits_that_python_reads(decimals):
    words = [f"{x:.{decimals}f}" for x in np.random.default_rng(1).uniform(-9999, 9999, 5000)] + ["-0", "-.5", "7."]
    assert values(words).tobytes() == np.array([float(word) for word in words]).tobytes()


@settings(max_examples=300)
@given(st.lists(st.text("019.-", min_size=1, max_size=4), min_size=1, max_size=3))
def test_only_what_python_takes_for_a_number_is_one(words):
    try:
        expected = [float(word) for word in words]
    except ValueError:
        with pytest.raises(InputError, match="is not a number"):
            values(words)
    else:
        assert values(words).tolist() == expected
