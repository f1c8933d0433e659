"""What several test modules share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(reason):
    """Skips a test that needs something this machine lacks, except in CI, where it must run."""
    if os.environ.get("SIMCLI_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
