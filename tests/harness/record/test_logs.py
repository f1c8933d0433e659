import math

from hypothesis import given
from hypothesis import strategies as st

from simcli.harness.record import logs

NAMES = st.sampled_from(["a", 'é "b"', '"digest": "0000000000000000"'])
TABLES = st.dictionaries(NAMES, st.dictionaries(NAMES, st.floats(allow_nan=False)))
DIGEST = "0123456789abcdef"


def write(path, tables):
    writer = logs.LogWriter(path, "tick")
    for tick, table in enumerate(tables):
        writer.add(tick, DIGEST, table)
    return writer.finish()


@given(tables=st.lists(TABLES, max_size=6))
def test_tables_read_back_exactly(tmp_path_factory, tables):
    path = write(tmp_path_factory.mktemp("log") / "log.jsonl", tables)
    assert [table for _, table in logs.read_tables(path)] == tables
    assert list(logs.read_digests(path)) == [DIGEST] * len(tables)


def test_what_stands_still_is_written_once(tmp_path):
    path = write(tmp_path / "log.jsonl", [{"rock": {"x": 0.1}, "bird": {"x": float(n), "y": 2.0}} for n in range(50)])
    assert (path.read_text().count("rock"), path.read_text().count('"y"'), path.read_text().count("bird")) == (1, 1, 50)


def test_a_long_log_is_packed_and_keeps_its_digest(tmp_path, monkeypatch):
    tables = [{"bird": {"x": math.sqrt(n)}} for n in range(100)]
    plain = write(tmp_path / "plain.jsonl", tables)
    monkeypatch.setattr(logs, "PLAIN_BYTES", 1000)
    packed = write(tmp_path / "packed.jsonl", tables)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["packed.jsonl.gz", "plain.jsonl"]
    assert logs.measure_text(packed) == logs.measure_text(plain)
    assert [table for _, table in logs.read_tables(packed)] == tables
