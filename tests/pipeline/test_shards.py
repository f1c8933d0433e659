import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcli.base.errors import InputError
from simcli.pipeline.selection import Shard


@given(st.integers(0, 50), st.integers(1, 12))
def test_shards_are_disjoint_complete_and_even(length, count):
    parts = [Shard(index, count).pick(range(length)) for index in range(1, count + 1)]
    assert sorted(item for part in parts for item in part) == list(range(length))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_a_shard_reads_as_it_prints():
    assert Shard.parse(" 2 / 8 ") == Shard(2, 8)
    assert str(Shard(2, 8)) == "2/8"


@pytest.mark.parametrize("text", ["", "2", "0/8", "9/8", "1/0", "-1/8", "1/2/3", "1.0/2", "١/٢"])
def test_what_is_not_a_shard(text):
    with pytest.raises(InputError, match="such as 2/8"):
        Shard.parse(text)
