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


@pytest.mark.parametrize("exact", [False, True])
def test_an_accent_is_the_same_composed_or_decomposed(compare, exact):
    composed = "tick,name,r\u00f4le,x\n0,Zo\u00eb,h\u00e9ros,1\n"
    decomposed = "tick,name,ro\u0302le,x\n0,Zoe\u0308,he\u0301ros,1\n"
    assert compare(composed, decomposed, exact=exact).summary == "1 row of 4 columns agree"
    assert compare(composed, decomposed.replace("\u0308", ""), exact=exact).missing_rows == 1
    assert not compare(composed, decomposed.replace("\u0301", "\u0300"), exact=exact).passed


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


def column_of(name, values):
    return f"tick,{name}\n" + "".join(f"{tick},{value}\n" for tick, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "real", "noise"),
    [
        (1.7e9 + np.arange(50) / 20, 0.001, 5e-7),
        (5_400_000 + np.arange(50) * 0.5, 0.001, 1e-8),
        (5_400_000 + np.arange(50.0), 0.001, 1e-8),
        (48.137154 + np.arange(50) * 1e-6, 1e-7, 1e-10),
        (np.full(50, 5_400_000.25), 0.001, 1e-8),
        (np.append(0, 5_400_000 + np.arange(49) * 0.5), 0.001, 1e-8),
        (np.append(3e5 + np.arange(25) / 4, 7e5 + np.arange(25) / 4), 0.001, 1e-8),
        (1.5e11 * np.cos(np.arange(50) / 7), 1e6, 100),
    ],
    ids=["unix", "utm", "whole utm", "latitude", "parked", "no fix yet", "two places", "orbit"],
)
def test_a_tolerance_follows_how_much_the_column_varies(compare, values, real, noise):
    row = np.arange(50) == 30
    assert compare(column_of("x", values), column_of("x", values + noise * row)).passed
    assert "x differs from tick 30" in compare(column_of("x", values), column_of("x", values + real * row)).summary


@pytest.mark.parametrize(("origin", "passes"), [(9.81, True), (700.3, True), (5_400_000.3, False)])
def test_a_32_bit_copy_passes_unless_it_loses_much(compare, origin, passes):
    values = origin + np.arange(20) / 100
    assert compare(column_of("x", values), column_of("x", np.float32(values).tolist())).passed == passes


@pytest.mark.parametrize("number", [10**9, 2**53 - 1, 2**53, 1403636580838555648, 2**64 - 1, 10**40])
def test_whole_numbers_of_any_size_are_compared_digit_for_digit(compare, number):
    expected = column_of("n", [0, number])
    for step in (1, 962, 10**5):
        actual = column_of("n", [0, number + step])
        assert not compare(expected, actual).passed and not compare(expected, actual, exact=True).passed
        assert compare(expected, actual, abs_tolerance=compare(expected, actual).passing_abs_tolerance).passed


@pytest.mark.parametrize(
    ("name", "start", "interval"),
    [("time", 0.0, 0.05), ("t", 1.7e9, 0.05), ("timestamp", 1.7e12, 50.0), ("Time [ns]", 1403636580838555648, 5000000)],
)
def test_times_pair_up_within_a_hundredth_of_the_interval(compare, name, start, interval):
    def run(shift):
        times = (start + type(interval)((index + shift) * interval) for index in range(40))
        return f"{name},x\n" + "".join(f"{time},{index}\n" for index, time in enumerate(times))

    assert compare(run(0), run(0.005)).passed and not compare(run(0), run(0.005), exact=True).passed
    assert compare(run(0), run(0.1)).missing_rows == compare(run(0), run(1200)).missing_rows == 40


def test_times_with_no_interval_or_a_long_one_do_not_pair_up_across_a_minute(compare):
    assert not compare("time,x\n1700000000.5,1\n", "time,x\n1700000060.5,1\n").passed
    assert not compare("t,x\n1700000000,1\n1700086400,2\n", "t,x\n1700000060,1\n1700086460,2\n").passed


def test_each_entity_has_its_own_interval(compare):
    def run(jitter):
        rows = (f"{k / 10 + i * 1e-5 + jitter},{name},{k}\n" for k in range(9) for i, name in enumerate("abc"))
        return "time,name,x\n" + "".join(rows)

    assert compare(run(0), run(1e-4)).passed


@pytest.mark.parametrize(
    ("names", "passes"),
    [
        ("qx,qy,qz,qw", True),
        ("Cam.Rotation.W,Cam.Rotation.X,Cam.Rotation.Y,Cam.Rotation.Z", True),
        ("q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []", True),
        ("quat[0],quat[1],quat[2],quat[3]", True),
        ("q0,q1,q2,q3", True),
        ("rx,ry,rz,rw", True),
        ("camQx,camQy,camQz,camQw", True),
        ("x,y,z,w", False),
        ("qx,qy,qz,mass", False),
    ],
)
def test_q_and_minus_q_are_one_rotation(compare, names, passes):
    expected, actual = f"t,{names}\n0,0.1,-0.7,0.1,0.7\n", f"t,{names}\n0,-0.1,0.7,-0.1,-0.7\n"
    assert compare(expected, actual).passed == passes
    assert not compare(expected, actual, exact=True).passed


def test_other_rotations_and_joint_angles_still_differ(compare):
    expected = "t,qx,qy,qz,qw\n0,0,0,0.6,0.8\n"
    assert compare(expected, expected.replace("0.8", "-0.8")).summary.startswith("qw differs")
    assert compare(expected, expected.replace("0.6", "-0.6")).summary.startswith("qz differs")
    for names in ("q0,q1,q2,q3", "q[1],q[2],q[3],q[4]"):
        assert not compare(f"t,{names}\n0,1,2,3,4\n", f"t,{names}\n0,-1,-2,-3,-4\n").passed


@pytest.mark.parametrize(
    "text",
    [
        "metric,value\nfps,60\n# of draw calls,{}\n",
        "path,bytes\n//server/a.png,{}\n",
        "//server/a.png,{}\nb.png,2\n",
        "//server/a.png,{}\n//server/b.png,2\n",
        "path,owner,note\nb,ann,old\n//a,user{},\n",
        "path\nb.png\n//server/{}.png\n",
        "key,value\nauthor,user{}\nname,crate\nkind,box\n",
    ],
)
def test_a_full_row_is_never_dropped(compare, text):
    assert compare(text.format(1), text.format(1)).passed
    assert not compare(text.format(1), text.format(7)).passed


def test_comments_are_still_skipped(compare):
    assert compare(RUN, "# seed,7,of,9\n" + RUN.replace("1,a", "# 0,c,1,2\n// lap, two\n1,a")).passed


TUM = "1305031098.6659 1.3 0.6 1.6 0 0 0.6 0.8\n1305031098.6758 1.4 0.6 1.6 0 0 0.6 0.8\n"
KITTI = "1 0 0 0 0 1 0 0 0 0 1 0\n0.8 0 0.6 0.1 0 1 0 0 -0.6 0 0.8 1.4\n"


def test_trajectory_files_without_a_header_get_their_names(compare):
    assert compare(TUM, "# timestamp tx ty tz qx qy qz qw\n" + TUM.replace("0.6 0.8", "-0.6 -0.8")).passed
    assert compare(TUM, TUM.replace("1.4", "1.5")).summary.startswith("tx differs from timestamp 1305031098.6758")
    assert compare(TUM, TUM.replace("1.4", "1.5"), abs_tolerance={"column 2": 0.2}).passed
    assert compare(KITTI, KITTI.replace("1.4", "1.5")).summary.startswith("tz differs from line 2")


@pytest.mark.slow
def test_damaged_tables_give_a_verdict_or_an_input_error(compare):
    for data in mutations([RUN.encode()], 600):
        with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore", category=SimcliWarning):
            warnings.simplefilter("error", RuntimeWarning)
            assert compare(data, RUN).summary
            assert compare(data, data).divergences == ()
