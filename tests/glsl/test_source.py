import pytest

from simcli.base.errors import InputError
from simcli.glsl.parsing.preprocessor import preprocess
from simcli.glsl.source import expand


def expanded(text, **files):
    def read(path):
        name = path.replace("\\", "/").replace("/", "_").removesuffix(".glsl")
        if name not in files:
            raise InputError("no such file", file=path)
        return files[name]

    return expand(text, "a.frag", read)


def tokens(text, **files):
    return " ".join(token.text for token in preprocess(expanded(text, **files))[0])


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("#define A B + A\n#define B A\nA", "A + A"),
        ("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"),
        ("#define J(a, b) a ## b\n#define ONE 1\nJ(vec, 3) J(, x) J(ONE, 2) J(O, NE)", "vec3 x ONE2 1"),
        ("#define F(a, b) b a\nF((1, 2),\n3) F", "3 ( 1 , 2 ) F"),
        ("#define A (x) x\nA", "( x ) x"),
        ("#define A 1 /* one\n two */ + \\\n 2\nA __LINE__", "1 + 2 4"),
        ("#line 40 3\n__LINE__ __FILE__ __VERSION__", "40 3 330"),
        ("#if 1 || 1 / 0\na\n#elif 1 / 0\nb\n#else\nc\n#endif", "a"),
        ("#if -7 / 2 == -3 && -7 % 2 == -1 && 010 + 0x10 == 24 && !defined X && !Y\na\n#endif", "a"),
        ("#if 0\n#if 1\n' #nonsense\n#else\nb\n#endif\n#else\nc\n#endif", "c"),
        ("\ufeff// é \\\r\na\rb", "a b"),
    ],
)
def test_the_preprocessor_follows_c(text, result):
    assert tokens(text) == result


def test_an_include_is_found_beside_the_file_that_names_it():
    assert tokens('#include "lib/a.glsl"\nz', lib_a="#include <../b.glsl>\ny", b="#version 330\nx") == "x y z"


def test_guards_and_cycles_include_a_file_once():
    files = {"a": '#pragma once\n#include "b.glsl"\na', "b": '#ifndef B\n#define B\n#include "a.glsl"\nb\n#endif'}
    text = '#if 0\n#include "a.glsl"\n#endif\n' + '#include "a.glsl"\n#include "b.glsl"\n' * 2
    assert tokens(text, **files) == "b a"


def test_a_missing_include_matters_only_where_it_is_reached():
    assert tokens('#ifdef X\n#include "gone.glsl"\n#endif\na') == "a"
    with pytest.raises(InputError, match=r"a\.frag: line 2: cannot include gone\.glsl: no such file"):
        tokens('\n#include "gone.glsl"')


def test_an_error_names_the_included_file_and_its_true_line():
    source = expanded('#version 330\n#include "b.glsl"', b="/*\n*/\n#line 90\n#error no good // why")
    with pytest.raises(InputError) as caught:
        preprocess(source.wrapped("int a;\nint b;", "int c;"))
    assert str(caught.value) == "b.glsl: line 4: no good\n  4 | #error no good // why"
