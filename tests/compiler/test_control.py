"""Masked control flow, against plain Python run on one lane at a time."""

import random

import numpy as np
import pytest

from simcli.compiler import (
    Array,
    Block,
    Break,
    Continue,
    Else,
    Exit,
    If,
    Local,
    Loop,
    Range,
    Routine,
    Stop,
    Stopped,
    Var,
    While,
    choose,
    lane_index,
    routine,
    shuffle,
    subroutine,
)

OUT = Array(np.int32, writable=True)


def random_program(seed):
    """Statements as tuples. Variables are numbered, and an exit counts the constructs around it from the outside."""
    draw = random.Random(seed)

    def condition(variables):
        return (
            draw.choice(["lane", "lane", "lane", "uniform", "constant"]),
            draw.randrange(variables),
            draw.randrange(2, 5),
        )

    def statements(depth, variables, around):
        body = []
        for _ in range(draw.randrange(1, 5)):
            kind = draw.choice(
                ["set", "set", "declare", "item", "exit", "exit", *["if", "loop", "block", "call"] * bool(depth)]
            )
            if kind in ("set", "declare", "item"):
                body.append((kind, *(draw.randrange(variables) for _ in range(3)), draw.randrange(1, 50)))
                variables += kind == "declare"
            elif kind == "exit" and around:
                ways = [("block", at) for at, name in enumerate(around) if name == "block"]
                body.append(
                    (
                        kind,
                        condition(variables),
                        *draw.choice(ways + [("break", 0), ("continue", 0)] * ("loop" in around)),
                    )
                )
            elif kind == "if":
                body.append((kind, condition(variables), *(statements(depth - 1, variables, around) for _ in range(2))))
            elif kind != "exit":
                inner = statements(depth - 1, variables, [] if kind == "call" else [*around, kind])
                body.append((kind, condition(variables), inner))
        return body

    return [statement for _ in range(3) for statement in [("block", None, statements(3, 3, ["block"]))]]


class Leave(Exception):
    pass


def run_one_lane(body, cells, items, clock, depth=0):
    cells = list(cells)

    def holds(kind, variable, modulus):
        return {"lane": cells[variable][0], "uniform": clock, "constant": variable}[kind] % modulus == 0

    for kind, *rest in body:
        if kind in ("set", "declare", "item"):
            value = (cells[rest[1]][0] * 3 + cells[rest[2]][0] + rest[3] + items[rest[3] % 4]) % 1009
            if kind == "item":
                items[cells[rest[0]][0] % 4] = value
            elif kind == "set":
                cells[rest[0]][0] = value
            else:
                cells.append([value])
        elif kind == "exit" and holds(*rest[0]):
            raise Leave(*rest[1:])
        elif kind == "if":
            run_one_lane(rest[1] if holds(*rest[0]) else rest[2], cells, items, clock, depth)
        elif kind == "call":
            for _ in range(2):
                run_one_lane(rest[1], cells, items, clock)
        elif kind != "exit":
            turns = 1 if kind == "block" else 3 if rest[0][0] != "lane" else cells[rest[0][1]][0] % 4
            for turn in range(turns):
                try:
                    run_one_lane(
                        rest[1], cells, items, turn if kind == "loop" and rest[0][0] != "lane" else clock, depth + 1
                    )
                except Leave as leave:
                    if leave.args == ("break", 0) and kind == "loop":
                        break
                    if leave.args != (("continue", 0) if kind == "loop" else ("block", depth)):
                        raise


def trace(body, cells, items, clock, around=()):
    cells = list(cells)

    def holds(kind, variable, modulus):
        return {"lane": cells[variable], "uniform": clock, "constant": variable}[kind] % modulus == 0

    for kind, *rest in body:
        if kind in ("set", "declare", "item"):
            value = (cells[rest[1]] * 3 + cells[rest[2]] + rest[3] + items[rest[3] % 4]) % 1009
            if kind == "item":
                items[cells[rest[0]] & 3] = value
            elif kind == "set":
                cells[rest[0]].set(value)
            else:
                cells.append(Var(value))
        elif kind == "exit":
            when = holds(*rest[0])
            Exit(around[rest[2]], when) if rest[1] == "block" else {"break": Break, "continue": Continue}[rest[1]](when)
        elif kind == "if":
            with If(holds(*rest[0])):
                trace(rest[1], cells, items, clock, around)
            with Else():
                trace(rest[2], cells, items, clock, around)
        elif kind == "call":
            callee = subroutine(lambda clock, inner=rest[1]: trace(inner, cells, items, clock))
            callee(clock), callee(clock)
        elif kind == "block":
            with Block() as block:
                trace(rest[1], cells, items, clock, (*around, block))
        elif rest[0][0] == "lane":
            left = Var(cells[rest[0][1]] & 3)
            with While(lambda left=left: left > 0, lambda left=left: left.set(left - 1)):
                trace(rest[1], cells, items, clock, (*around, None))
        else:
            for turn in Range(3):
                trace(rest[1], cells, items, turn, (*around, None))


def check_random_program(seed, engine):
    body, count, expected = random_program(seed), 41, []
    for lane in range(count):
        cells, items = [[lane], [lane // 16], [5]], [0] * 4
        run_one_lane(body, cells, items, seed)
        expected.append([*(cell[0] for cell in cells), *items])

    def program(out, clock, *, key):
        lane = lane_index()
        cells, items = [Var(lane), Var(lane >> 4), Var(5, np.int32)], Local(np.int32, 4)
        trace(body, cells, items, clock)
        for column, value in enumerate([*cells, *(items[k] for k in range(4))]):
            out[lane * 7 + column] = value

    out = np.full((count + 7, 7), -1, np.int32)
    Routine(program, (OUT, np.int64)).build(engine, seed)(out, seed, lanes=range(count))
    assert out[:count].tolist() == expected
    assert (out[count:] == -1).all()


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_do_what_python_does_lane_by_lane(seed, engine):
    check_random_program(seed, engine)


@pytest.mark.slow
def test_more_random_programs(engine):
    for seed in range(6, 26):
        check_random_program(seed, engine)


def test_lanes_are_covered_across_numpy_chunks_and_from_any_start(engine):
    @routine(OUT)
    def collatz(out):
        number, steps = Var(lane_index() % 27 + 1), Var(0, np.int32)
        with While(lambda: number != 1):
            number.set(choose(number & 1 == 0, lambda: (number >> 1,), lambda: (3 * number + 1,))[0])
            steps += 1
        out[lane_index()] = steps

    out = np.full(20_010, -1, np.int32)
    collatz.build(engine)(out, lanes=range(3, 20_001))
    published = [0, 1, 7, 2, 5, 8, 16, 3, 19, 6, 14, 9, 9, 17, 17, 4, 12, 20, 20, 7, 7, 15, 15, 10, 23, 10, 111]
    assert out.tolist() == [published[k % 27] if 3 <= k < 20_001 else -1 for k in range(20_010)]


def test_shuffles_see_inactive_lanes_alike_on_both_engines(engine):
    @routine(OUT)
    def across(out):
        square = Var(lane_index() * lane_index())
        with If(lane_index() % 4 == 1):
            out[lane_index()] = shuffle(square, (1, 1, 3, 3)) - shuffle(square, (0, 0, 2, 2))

    out = np.zeros(40, np.int32)
    across.build(engine)(out, lanes=range(38))
    assert out.tolist() == [2 * k - 1 if k % 4 == 1 else 0 for k in range(40)]


def test_stop_ends_a_loop_that_never_would_even_inside_a_subroutine(engine):
    @routine(np.int32)
    def runaway(bad_lane):
        @subroutine
        def spin(lane):
            turns = Var(0)
            with Loop():
                Break(lane != bad_lane)
                turns += 1
                Stop(7, turns > 1000)

        spin(lane_index())

    kernel = runaway.build(engine)
    assert kernel(20, lanes=range(20)) == 0
    with pytest.raises(Stopped) as stopped:
        kernel(19, lanes=range(20))
    assert stopped.value.code == 7


def test_a_subroutine_stands_once_for_each_signature(engine):
    @subroutine
    def split(values, at, scale):
        return values[at] * scale, (at + 1, None)

    @routine(Array(np.int32), OUT)
    def caller(values, out):
        first, (following, _) = split(values, lane_index(), 2)
        out[lane_index()] = first + split(values, following, 2)[0] + split(values, np.int32(0), 10)[0]

    out = np.zeros(3, np.int32)
    caller.build(engine)(np.array([1, 2, 3], np.int32), out, lanes=range(3))
    assert out.tolist() == [16, 20, 16]
    assert len(caller.program().subroutines) == 2


def test_a_value_cannot_outlive_its_block():
    @routine(OUT)
    def leak(out):
        with If(lane_index() > 1):
            inner = lane_index() * 2
        out[lane_index()] = inner

    with pytest.raises(TypeError, match="carry it out in a Var"):
        leak.build("numpy")
