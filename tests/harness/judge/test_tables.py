import contextlib
import warnings

import numpy as np
import pytest

from simcli.base.errors import InputError, SimcliWarning
from simcli.harness.judge.tables import TableRule, compare_tables
from tests.support.fuzz import mutations

RUN = "tick,name,x,heading\n0,a,1.5,180\n0,b,2.5,10\n1,a,1.75,179.5\n1,b,3.5,20\n"


@pytest.fixture
def compare(tmp_path):
    def run(expected, actual, **rule):
        for name, text in (("e.csv", expected), ("a.csv", actual)):
            (tmp_path / name).unlink(missing_ok=True)
            (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return compare_tables(tmp_path / "e.csv", tmp_path / "a.csv", TableRule(**rule))

    return run


def test_order_and_spelling_do_not_matter(compare):
    other = "Run 2\n\nHeading;X;Name;Tick\n20;3,5;b;1,0\n179,5;1,75;a;1\n10;25E-1;b;0\n180;1,5;a;0\n"
    assert compare(RUN, other, exact=True).summary == "4 rows of 4 columns agree"


@pytest.mark.parametrize(("labels", "passes"), [((0, 1, 2, 3), True), ((1, 2, 3, 4), True), ((0, 1, 2, 7), False)])
def test_the_row_numbers_that_pandas_and_r_write_are_no_column(compare, labels, passes):
    numbered = "".join(f"{label},{line}\n" for label, line in zip(("", *labels), RUN.splitlines(), strict=True))
    assert compare(RUN, numbered).passed == compare(numbered, RUN).passed == passes


def test_the_first_row_and_column_are_reported(compare):
    difference = compare(RUN, RUN.replace("3.5", "3.6").replace(",10", ",11").replace(",20", ",22"))
    assert difference.summary == "heading differs from tick 0, name b (11, expected 10) in 2 rows; also x"
    assert [(each.column, each.expected_line) for each in difference.divergences] == [("heading", 3), ("x", 5)]
    assert difference.passing_abs_tolerance == {"heading": 2, "x": 0.11}


@pytest.mark.parametrize(
    ("column", "expected", "actual", "rule", "passes"),
    [
        ("x", "1000.5", "1000.50001", {}, True),
        ("x", "1000.5", "1000.501", {}, False),
        ("x", "1000.5", "1000.50001", {"exact": True}, False),
        ("x", "1000.5", "1000.50001", {"abs_tolerance": 1e-6}, False),
        ("x", "0", "1e-12", {}, True),
        ("x", "0", "-0.0", {"exact": True}, True),
        ("x", "100", "101", {"rel_tolerance": 0.011}, True),
        ("x", "100", "102", {"rel_tolerance": 0.011, "abs_tolerance": {"X": 1}}, True),
        ("x", "100", "102", {"abs_tolerance": {"*": 5, "x": 1}}, False),
        ("x", "1", "9", {"ignore_columns": ["x"]}, True),
        ("x", "1e308", "-1e308", {"rel_tolerance": 1}, False),
        ("seed", "1000000000", "1000000001", {}, False),
        ("hash", "12345678901234567890", "12345678901234567891", {}, False),
        ("hash", "12e4567", "13e4567", {}, False),
        ("x", "nan", "", {}, True),
        ("x", "nan", "1", {"abs_tolerance": 1e9}, False),
        ("x", "inf", "Infinity", {}, True),
        ("x", "inf", "-inf", {}, False),
        ("state", "idle", "walk", {}, False),
        ("state", "idle", "", {}, False),
        ("heading", "180", "-180", {}, True),
        ("heading", "180", "-180", {"exact": True}, False),
        ("camera.Yaw (deg)", "179.99", "-179.99", {"abs_tolerance": 0.03}, True),
        ("heading", "179.9", "-179.9", {"abs_tolerance": 0.03}, False),
        ("yaw_rate", "180", "-180", {}, False),
        ("scroll", "0", "360", {}, False),
        ("phase", "0", "720", {"degrees": ["phase"]}, True),
        ("roll_rad", "3.14159", "-3.14159", {"abs_tolerance": 1e-5}, True),
        ("heading", "3.14159", "-3.14159", {"abs_tolerance": 1e-5, "radians": "heading"}, True),
    ],
)
def test_cells(compare, column, expected, actual, rule, passes):
    assert compare(f"tick,{column}\n0,{expected}\n", f"tick,{column}\n0,{actual}\n", **rule).passed == passes


@pytest.mark.parametrize(
    ("actual", "summary"),
    [
        (RUN.replace("1,a,1.75,179.5\n", ""), "1 missing row, from tick 1, name a"),
        (RUN + "1,b,3.5,20\n", "1 extra row, from tick 1, name b"),
        (RUN.replace("x", "y"), "1 missing column: x; 1 extra column: y"),
        ("tick,name,x,heading\n", "4 missing rows, from tick 0, name a"),
    ],
)
def test_rows_and_columns_that_only_one_has(compare, actual, summary):
    assert compare(RUN, actual).summary == summary


def test_tables_without_rows_fail(compare):
    difference = compare("tick,name\n", "tick,name\n")
    assert (difference.passed, difference.summary) == (False, "there is nothing to compare")


def test_keys(compare):
    assert compare("k,v\np,1\nq,2\n", "k,v\nq,2\np,1\n", key=["K"]).passed
    assert not compare("k,v\np,1\nq,2\n", "k,v\nq,2\np,1\n").passed
    assert "line 2" in compare("1,2\n3,4\n", "1,2\n3,5\n").summary


def test_times_match_through_rounding_but_not_across_steps(compare):
    def run(times):
        return "time,x\n" + "".join(f"{time},{index}\n" for index, time in enumerate(times))

    times = np.arange(200) / 60
    assert compare(run(times), run(np.float32(times).tolist())).passed
    assert not compare(run(times), run(times.round(3))).passed
    assert compare(run(times), run(times.round(3)), abs_tolerance={"time": 1e-3}).passed
    assert not compare(run(times + 1.7e9), run(times + 1.7e9 + 0.005)).passed


@pytest.mark.slow
def test_damaged_tables_give_a_verdict_or_an_input_error(compare):
    for data in mutations([RUN.encode()], 600):
        with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore", category=SimcliWarning):
            warnings.simplefilter("error", RuntimeWarning)
            assert compare(data, RUN).summary
            assert compare(data, data).divergences == ()
