import contextlib
import math
import warnings

import numpy as np
import pytest

from simcli.base.errors import InputError, SimcliWarning
from simcli.base.limits import Limit
from simcli.formats.table import read_grid, read_table
from tests.support.fuzz import mutations

CLEAN = "name,mass,x\nBig Sun,1988500.5,-0.25\nÉris,1.234,1e-3\n"
SEMICOLONS = "name;mass;x\nBig Sun;1988500,5;-0,25\nÉris;1,234;1E-03\n"
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " ,\t"),
    "semicolons with points": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "tabs with decimal commas": SEMICOLONS.replace(";", "\t"),
    "quoted decimal commas": 'name,mass,x\nBig Sun,"1988500,5","-0,25"\nÉris,"1,234","0,001"\n',
    "thousands commas": CLEAN.replace("1988500.5", '"1,988,500.5"'),
    "thousands points": SEMICOLONS.replace("1988500", "1.988.500"),
    "thousands spaces": SEMICOLONS.replace("1988500", "1\u202f988\xa0500"),
    "thousands apostrophes": CLEAN.replace("1988500", "1’988’500"),
    "minus signs and Fortran": CLEAN.replace("-0.25", "−0.25").replace("1e-3", "1.0D-03"),
    "declared": "sep=;\n" + SEMICOLONS,
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "header spelled otherwise": CLEAN.replace("name,mass,x", " NAME , Ma ss,X"),
    "title": "Planets, moons; and more\nExported,2024\n\n" + CLEAN,
    "title as wide as the table": "Sun, planets, moons\n\n" + CLEAN,
    "padded title": "Bodies, 2024;;\n;;\n" + SEMICOLONS,
    "comments": '# made by "hand, twice\n' + CLEAN.replace("\nÉ", "\n# Pluto, once\n#gone\nÉ"),
    "header in a comment": "# bodies\n# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},,\n" for line in CLEAN.splitlines()),
    "trailing delimiters on rows only": CLEAN.replace("25\n", "25,\n"),
    "no last line end": CLEAN.rstrip(),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.csv").unlink(missing_ok=True)  # some file systems flush a file that is overwritten
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize("expect", [(), ("mass", "x")])
@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_read_like_the_clean_file(saved, form, expect):
    table = read_table(saved(FORMS[form]), expect=expect)
    assert len(table.columns) == 3
    assert table.texts("name") == ["Big Sun", "Éris"]
    assert table.numbers("mass").tolist() == [1988500.5, 1.234]
    assert table.numbers("x").tolist() == [-0.25, 0.001]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;b\n1,500;2\n", [1.5]),
        ("a;b\n1.500;2,5\n", [1500]),
        ("a;b\n1.500;2.5\n", [1.5]),
        ("a;b\n1,500;2.5\n", [1500]),
        ('a,b\n"1,500",2.5\n', [1500]),
        ("a\tb\n1,500\t0,250\n", [1.5]),
        ("a;version\n1.500;1.2\n2,5;1.3\n", [1500, 2.5]),
        ("a\n1,5\n2,25\n", [1.5, 2.25]),
        ("# a b\n  1.5   2\n3 4\n", [1.5, 3]),
        ('a,b\n1,"two\nlines"\n2,x\n', [1, 2]),
        ("b,a\n#1,5\n#2,6\n", [5, 6]),
    ],
)
def test_the_whole_file_settles_how_a_cell_reads(saved, text, values):
    assert read_table(saved(text), expect=["a"]).numbers("a").tolist() == values


def test_a_point_that_might_group_thousands_is_a_warning(saved):
    with pytest.warns(SimcliWarning, match="line 2: took the point in '1.500'"):
        assert read_table(saved("a;b\n1.500;2\n")).numbers("a").tolist() == [1.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\n1,500\t2\n", "line 2, column a: '1,500' could be 1.5 or 1500"),
        ("a,b\n1,2\n\n3\n4,5\n", "line 4: the header on line 1 has 2 cells, but this row has 1"),
        ("a,b\n1,2\n3,5,4\n6,7\n", "line 3: .* this row has 3"),
        ("a,b,a\n1,2,3\n", "two columns are named 'a'"),
        ("A,b, A_\n1,2,3\n", "could both be 'a'"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quote is never closed"),
        ('b,a\n"x\ny",1\nz,1_0\n', "line 4, column a: '1_0' is not a number"),
        ("a,b\n#DIV/0!,1\n2,3\n", "line 2, column a: '#DIV/0!' is not a number"),
        ("a,b\n,1\n", "line 2, column a: the cell is empty"),
        ("a,b\n1e999,1\n", "not a finite number"),
        ("a;b\n1.2.2024;1\n", "not a number"),
        ("aa,b\n1,2\n", "no column 'a'. Did you mean 'aa'"),
        ("\n,,\n", "the file is empty"),
    ],
)
def test_faults_are_located(saved, text, message):
    with pytest.raises(InputError, match=f"t.csv: .*{message}"):
        read_table(saved(text), expect=["a", "b"]).numbers("a")


def test_numbers_that_are_not_finite(saved):
    table = read_table(saved("a,b\nNaN,1\n-nan(ind),1\n,1\n-1.#INF,1\nInfinity,1\n"))
    np.testing.assert_array_equal(table.numbers("a", finite=False), [math.nan] * 3 + [-math.inf, math.inf])


def test_without_a_header_no_row_is_lost(saved):
    table = read_table(saved("a,1\nb,2\nc,none\nd,4\n"))
    assert (table.columns, table.lines) == (("column 1", "column 2"), [1, 2, 3, 4])


def test_a_full_row_behind_a_mark_is_data_but_a_scene_skips_it_aloud(saved):
    path = saved("name,mass\nSun,9\n# Pluto,1\n# a remark\n//Eris,2\n")
    assert read_table(path, for_scene=False).texts("name") == ["Sun", "# Pluto", "//Eris"]
    with pytest.warns(SimcliWarning, match="line 3 is a full row, but is skipped as a comment, and so are 1 more"):
        assert read_table(path, for_scene=True).texts("name") == ["Sun"]


def test_a_comment_that_is_wider_than_the_rows_is_no_header(saved):
    table = read_table(saved("# written by the tracker, as x and y\n1 2\n3 4\n"), expect=["x", "y"])
    assert (table.has_header, table.lines) == (False, [2, 3])


def test_floats_read_back_exactly(saved):
    values = np.random.default_rng(0).normal(size=500) * np.logspace(-30, 30, 500)
    text = "i,a\n" + "".join(f"0,{value!r}\n" for value in values.tolist())
    for form in (text, text.replace(",", ";").replace(".", ",")):
        assert read_table(saved(form)).numbers("a").tolist() == values.tolist()


GRIDS = [
    "1,2.5,3\n400,500,600\n",
    "Heights in m, 2024\n\n1;2,5;3;\n;;;\n400;500;600;\n",
    "# 2 x 3\n1 2.5   3\n400 500 600\n",
    "west,middle,east\n1,2.5,3\n400,500,600",
    "\t1\t2,5\t3\n\t400\t500\t600\n",
]


@pytest.mark.parametrize("text", GRIDS)
def test_grids(saved, text):
    assert read_grid(saved(text)).tolist() == [[1, 2.5, 3], [400, 500, 600]]


@pytest.mark.parametrize("first", ["1,2", "x,2,3", "x,y,3", "#N/A,2,3", ",2,3", "2024", "1,2,3,4", "#N/A,#N/A,#N/A"])
def test_a_damaged_first_row_of_a_grid_is_not_taken_for_a_title(saved, first):
    with pytest.raises(InputError, match="line 1"):
        read_grid(saved(f"{first}\n4,5,6\n7,8,9\n"))


def test_limits_come_before_parsing(saved):
    assert len(read_table(saved("a,b\n" + "1,2\n\n,\n" * 5), row_limit=Limit("bodies", 5, ""))) == 5
    with pytest.raises(InputError, match="6 bodies is over the limit"):
        read_table(saved("a,b\n" + "1,2\n" * 5 + '"open'), row_limit=Limit("bodies", 5, ""))
    assert read_grid(saved("1,2,3,\n" * 3), limit=Limit("heights", 9, "")).size == 9
    with pytest.raises(InputError, match="heights is over the limit"):
        read_grid(saved("1 2 3 4 5 6\n" * 6), limit=Limit("heights", 9, ""))


@pytest.mark.slow
def test_damaged_files_give_a_result_or_an_input_error(saved):
    seeds = [text.encode() for text in (*FORMS.values(), *GRIDS)] + [CLEAN.encode("utf-16")]
    read = 0
    for data in mutations(seeds, 10_000):
        path = saved(data)
        with warnings.catch_warnings(action="ignore", category=SimcliWarning):
            with contextlib.suppress(InputError):
                table = read_table(path, expect=["mass", "x"])
                assert len(table.numbers("mass")) == len(table)
                read += 1
            with contextlib.suppress(InputError):
                assert np.isfinite(read_grid(path)).all()
    assert 1000 < read < 9000
