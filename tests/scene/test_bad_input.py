"""Each mistake gives exit 2 and one message, with the file, the place and a remedy."""

import pytest

CUBE = '[[object]]\nname = "box"\nshape = "cube"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CUBE + 'colour = "red"', "line 4, object[0].colour: unknown key 'colour'. Did you mean 'color'?"),
        (CUBE + "[[object]]\n\nscale = [1, 2]", "line 6, object[1].scale: expected a number or a list of 3 numbers"),
        ("[camra]", "line 1, camra: unknown key 'camra'. Did you mean 'camera'?"),
        ('[camera]\nfov = "60"', "line 2, camera.fov: expected a number, found '60'. Leave out the quotes."),
        ("[camera]\nfov = true", "expected a number, found true"),
        ("[camera]\nfov = 180", "180 is out of range. It must be less than 180."),
        ("[camera]\nposition = [0, nan, 0]", "line 2, camera.position[1]: nan is not a finite number"),
        ("[time]\nframes = inf", "time.frames: expected a whole number, found inf"),
        ("[time]\nframes = 1.5", "expected a whole number, found 1.5"),
        ("[camera]\nnear = 5\nfar = 2", "far (2) is not beyond near (5)"),
        ("[time]\ntick_rate = 60\ndt = 0.1", "line 3, time.dt: 'tick_rate' and 'dt' exclude each other"),
        ("[light]\nintensity = 1", "Write it with double brackets: [[light]]."),
        ("[[light]]\ndirection = [0, 0, 0]", "the direction is zero"),
        ('[gravity]\nintegrator = "leapfog"', "Did you mean 'leapfrog'?"),
        ('[camera]\ncontroller = { type = "fly", sped = 3 }', "line 2, camera.controller.sped: unknown key 'sped'"),
        ('[camera]\ncontroller = { type = "flyy" }', "unknown controller 'flyy'. Did you mean 'fly'?"),
        ('[camera]\ncontroller = { type = "chase" }', "'target' is missing"),
        (
            '[camera]\ncontroller = { type = "chase", target = "bx" }\n' + CUBE,
            "no object named 'bx'. Did you mean 'box'?",
        ),
        ('[input.bindings]\nfoward = "I"', "no controller has the action 'foward'. Did you mean 'forward'?"),
        (CUBE + 'color = "#12345"', "'#12345' is not a colour"),
        (CUBE + 'texture = "gone.png"', "line 4, object[0].texture.file: there is no file 'gone.png'"),
        (CUBE + 'texture = "tex\\new.png"', "Write paths with /"),
        (CUBE + 'texture = "tex\\stone.png"', "Write paths with /"),
        (CUBE + "size = [1, 1, 1]", "Use `scale` to size other shapes."),
        (CUBE + CUBE, "line 5, object[1].name: the name 'box' is used twice"),
        ('[[object]]\nname = "camera"', "is reserved"),
        ('[input]\nscript = "0 press W\\n\\n3 jump"', "line 2, input.script: line 3: unknown event 'jump'"),
        ('[input]\nscript = "0 .. 5 hold W"', "Write the range with no spaces"),
        ("[camera]\nnear = .5", "Put a digit on each side of the point"),
        (CUBE + '[[object]]\nparent = "box"\ncontroller = "drive"', "line 5, object[1].parent: `drive` works in world"),
        ('[[object]]\nname = "=1+1"', "not safe in a spreadsheet"),
        ('[[object]]\nname = "a\\tb"', "holds a control character"),
        (CUBE + 'parent = "b"\n[[object]]\nname = "b"\nparent = "box"', "the parents form a cycle: box → b → box"),
        (CUBE + "mass = -1", "It must be at least 0."),
        (CUBE + 'animate = [{ property = "color", keys = [{ time = 0, value = 3 }] }]', "Give it a colour."),
        ('[[object]]\nshape = "terrain"\nheights = [[1, 2], [3]]', "this row has 1 heights and the first has 2"),
        ("[[bodies]]", "the bodies have no source"),
        ("format = 2\n[novelty]", "format 2, which is newer than this simcli reads (1). Upgrade simcli."),
        ("[camera]\nfov = 60,5", "Write decimals with a point."),
        ("[render]\nbackground = “red”", "Use straight quotes."),
        ("[render]\nbackground = #ff0000", "line 2, column 14: not valid TOML"),
        (
            '[input]\nscript = """\n0 press W\n\n5 jump\n"""',
            "line 5 (line 3 of the script): unknown event 'jump' in '5 jump'",
        ),
    ],
)
def test_scene_mistakes(simcli, tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text, encoding="utf-8")
    result = simcli("dump", "s.toml", "-o", "out.csv", status=2)
    assert result.stderr.startswith("error: s.toml: ")
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("press W", "'press' is not a time"),
        ("-1 press W", "'-1' is not a time"),
        ("1.5 press W", "'1.5' is not a time"),
        ("3 pres W", "Did you mean 'press'?"),
        ("3 press", "the key is missing"),
        ("3 press Spce", "Did you mean 'Space'?"),
        ("3 hold W", "`hold` takes a range"),
        ("9..3 hold W", "the range ends before it starts"),
        ("3 mouse 1", "Write `mouse DX DY`."),
        ("3 mouse 1 nan", "'nan' is not a finite number"),
        ("3 mouse 1,5 2", "use a decimal point"),
        ("0..9999999999 mouse 1 1", "over the limit"),
        ("3 camera side", "there is no camera mode named 'side'"),
        ("3 velocity bx 1 2 3", "Did you mean 'box'?"),
        ("3 impulse box 1 2 3", "has no mass"),
        ("3 spawn box", "there is no object with a `spawn` table named 'box'"),
        ("3 remove camera", "there is no entity named 'camera'"),
    ],
)
def test_script_mistakes(simcli, tmp_path, line, message):
    (tmp_path / "s.toml").write_text(CUBE + '[input]\nfile = "s.input"')
    (tmp_path / "s.input").write_text(f"# a comment\n{line}\n")
    stderr = simcli("dump", "s.toml", status=2).stderr
    assert stderr.startswith("error: s.input: line 2: ")
    assert message in stderr


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("camera.fov", "expected KEY=VALUE"),
        ("camera.fvo=3", "--set camera.fvo: unknown key 'fvo'. Did you mean 'fov'?"),
        ("camera.fov=wide", "--set camera.fov: expected a number, found 'wide'"),
        ("object.crat.scale=2", "Did you mean 'crate'?"),
        ("camera.pitch.x=2", "has no part 'x'"),
    ],
)
def test_override_mistakes(simcli, override, message):
    assert message in simcli("dump", "walk", "--set", override, status=2).stderr


def test_an_unknown_scene(simcli):
    assert "Did you mean 'walk'?" in simcli("dump", "wlak", status=2).stderr
