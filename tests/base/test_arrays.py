import numpy as np
import pytest

from simcli.base.arrays import in_pieces


@pytest.mark.parametrize("count", [0, 1, 8192, 8193, 30_000])
def test_work_in_pieces_gives_what_the_whole_gives(count):
    def differences(rows):
        return np.diff(rows).astype(np.float32)

    rows = np.random.default_rng(0).random((count, 3))
    np.testing.assert_array_equal(in_pieces(differences, rows), differences(rows), strict=True)
