"""What several test modules share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_LARGE_SCENES = ("blocks", "ember", "marbles", "orbit", "space", "stroll")
EACH_BUNDLED_SCENE = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * (path.stem in _LARGE_SCENES))
    for path in sorted((ROOT / "scenes").glob("*.toml"))
]
"""For tests that draw them."""


def missing(reason):
    """Skips a test that needs something this machine lacks, except in CI, where it must run."""
    if os.environ.get("SIMCLI_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
