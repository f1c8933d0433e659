import tracemalloc

import numpy as np
import pytest

from simcli.compiler import (
    LANE,
    Array,
    CompileError,
    Local,
    Range,
    Routine,
    Var,
    lane_index,
    reference,
    routine,
    table,
    unchecked,
)


def wild_indices(dtype):
    facts = np.iinfo(dtype)
    return np.array(
        [k for k in (*range(-3, 14), facts.min, facts.max, facts.max - 2, 1 << 30) if k >= facts.min], dtype
    )


@pytest.mark.parametrize(("dtype", "index_type"), [("f4", "i4"), ("f8", "i8"), ("u1", "u4"), ("bool", "i4")])
def test_what_is_out_of_range_reads_as_zero(dtype, index_type, engine):
    def read(values, indices, out):
        lane = lane_index()
        index = indices[lane]
        found = (
            values[index],
            *values.gather(index, 3),
            *values.gather(index, 2, 4),
            values[lane - 2],
            values[indices[0]],
        )
        for column, value in enumerate(found):
            out[lane * 8 + column] = value

    kernel = Routine(read, (Array(dtype), Array(index_type), Array(dtype, writable=True))).build(engine)
    indices = wild_indices(index_type)
    for size in (0, 2, 11):
        values, out = np.arange(1, 40).astype(dtype)[9 : 9 + size], np.ones((len(indices), 8), dtype)
        kernel(values, indices, out, lanes=range(len(indices)))

        def run(start, count, skip=0, values=values):
            return values[start + skip :][:count].tolist() if 0 <= start <= len(values) - count - skip else [0] * count

        starts = indices.tolist()
        assert out.tolist() == [
            run(k, 1) + run(k, 3) + run(k, 2, 4) + run(lane - 2, 1) + run(starts[0], 1) for lane, k in enumerate(starts)
        ]


def test_what_is_out_of_range_is_not_written_and_the_last_lane_wins(engine):
    @routine(Array(np.int32), *[Array(np.int32, writable=True)] * 3)
    def write(indices, scattered, shifted, single):
        scattered[indices[lane_index()] >> 1] = lane_index()
        shifted[lane_index() - 3] = lane_index()
        single[indices[0]] = single[indices[5]] = 9

    indices, guarded = wild_indices(np.int32), np.full((3, 12), -1, np.int32)
    write.build(engine)(indices, *guarded[:, 4:8], lanes=range(len(indices)))
    assert guarded[:, 4:8].tolist() == [[4, 6, 8, 10], [3, 4, 5, 6], [-1, -1, 9, -1]]
    assert (guarded[:, :4] == -1).all()
    assert (guarded[:, 8:] == -1).all()


def test_tables_and_private_arrays_are_checked_too(engine):
    @routine(Array(np.float32, writable=True))
    def look_up(out):
        lane, own = lane_index(), Local(np.float32, 3)
        own[lane - 1] = table(np.array([0.5, 1.5, 2.5], np.float32))[lane] + 10
        out[lane] = own[lane - 1] + own[1] * 100 + own[3]

    out = np.zeros(5, np.float32)
    look_up.build(engine)(out, lanes=range(5))
    assert out.tolist() == [0, 11.5, 1262.5, 10, 0]


def test_records_and_whole_vectors(engine):
    row = np.dtype(
        [("on", np.bool_), ("scale", np.float32, 2), ("total", np.int64), ("out", reference("f4", writable=True))], True
    )

    @routine(Array(row, writable=True), np.int64)
    def fill(rows, index):
        record = rows[index]
        vector = LANE.astype(np.float32) * record.scale[1]
        record.out.store_rows(0, 4, [vector + k for k in range(4)])
        record.out.store((64, 80), record.out.load(4, 0))
        record.total = (vector > 25).bits() + record.on
        return vector.lane(3).astype(np.int32)

    rows, out = np.zeros(2, row), np.zeros(88, np.float32)
    rows[1] = True, (0, 10), 0, (out.ctypes.data, len(out), 0)
    kernel = fill.build(engine)
    assert kernel(rows, 1) == 30
    assert rows["total"].tolist() == [0, 0xFFF9]
    assert out[:64].tolist() == [lane * 10 + k for lane in range(16) for k in range(4)]
    assert out[64:].tolist() == [*out[4:12], *[0] * 8, *out[:8]]
    for wrong in (0, 2, -1):
        with pytest.raises(IndexError):
            kernel(rows, wrong)


def test_a_prefetch_takes_any_index_and_changes_nothing(engine):
    @routine(Array(np.int32), Array(np.int32, writable=True))
    def ask(indices, out):
        out.prefetch(indices[lane_index()])
        out.prefetch(-1 << 40)
        out[lane_index()] += 1

    out = np.arange(4, dtype=np.int32)
    ask.build(engine)(np.array([0, -1, 2**31 - 1, -(2**31)], np.int32), out, lanes=range(4))
    assert out.tolist() == [1, 2, 3, 4]
    assert [op.name for op in ask.program().main.code].count("prefetch") == 2


def test_unchecked_code_can_be_audited(engine, monkeypatch):
    monkeypatch.setenv("SIMCLI_BOUNDSCHECK", "1")

    @routine(Array(np.int32), np.int64)
    def peek(values, index):
        with unchecked():
            return values[index]

    assert peek.build(engine)(np.arange(3, dtype=np.int32), 2) == 2
    with pytest.raises(IndexError):
        peek.build(engine)(np.arange(3, dtype=np.int32), 3)


def test_arrays_of_the_wrong_kind_are_refused(engine):
    @routine(Array(np.float32, writable=True))
    def clear(out):
        out[lane_index()] = 0

    frozen = np.frombuffer(bytes(16), np.float32)
    for wrong in (np.zeros(4), np.zeros(8, np.float32)[::2], frozen):
        with pytest.raises(TypeError):
            clear.build(engine)(wrong, lanes=range(4))


def test_memory_on_numpy_is_bounded_however_many_lanes_and_values():
    @routine(Array(np.float32, writable=True))
    def hungry(out):
        lane, own, total = lane_index(), Local(np.float32, 4000), Var(0, np.float32)
        for k in Range(2):
            own[lane % 4000 + k.astype(np.int32)] = 1
        for k in range(300):
            total += (lane + k).astype(np.float32) * 0 + own[lane % 4000]
        out[lane] = total

    kernel, out = hungry.build("numpy"), np.zeros(20_000, np.float32)
    tracemalloc.start()
    kernel(out, lanes=range(len(out)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (out == 300).all()
    assert peak < 80 << 20


def test_private_arrays_are_limited_to_what_a_stack_holds(engine):
    @routine(Array(np.float32, writable=True))
    def vast(out):
        out[lane_index()] = Local(np.float32, 20_000)[lane_index()]

    with pytest.raises(CompileError, match="65,536 bytes for each lane"):
        vast.build(engine)
