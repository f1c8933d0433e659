import itertools
from pathlib import Path

import numpy as np
import pytest

from simcli.assets.models.lines import blocks
from simcli.base.errors import InputError


def values(words):
    return next(blocks(" ".join(words), Path("a"))).values()


@pytest.mark.parametrize("decimals", [0, 1, 6, 11, 12, 13, 17])
def test_numbers_have_the_bits_that_python_reads(decimals):
    words = [f"{x:.{decimals}f}" for x in np.random.default_rng(1).uniform(-9999, 9999, 5000)] + ["-0", "-.5", "7."]
    assert values(words).tobytes() == np.array([float(word) for word in words]).tobytes()


def test_only_what_python_takes_for_a_number_is_one():
    spellings = ["".join(letters) for size in range(1, 5) for letters in itertools.product("09.-", repeat=size)]
    short = [word for word in spellings if len(word) < 3]
    for words in [*zip(spellings), *(("1.5", word, "-2") for word in spellings), *itertools.product(short, short)]:
        try:
            expected = [float(word) for word in words]
        except ValueError:
            with pytest.raises(InputError, match="is not a number"):
                values(words)
        else:
            assert values(words).tolist() == expected
