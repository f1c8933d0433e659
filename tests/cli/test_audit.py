import json

from PIL import Image

from tests.support.goldens import YARD, contents, edit, scene_with_golden, write_scene

UNSEEN = '[[object]]\nname = "ghost"\nshape = "cube"\nposition = [0, 0, -50]\n'


def changes(simcli, *flags, status):
    (scene,) = json.loads(simcli("audit", "--json", "-", *flags, status=status).stdout)["scenes"]
    return {(change["change"], change["subject"]): change for change in scene["changes"]}


def test_a_sound_golden_catches_every_change(simcli):
    scene_with_golden(simcli)
    before = contents(".")
    caught = {key: change["caught_by"] for key, change in changes(simcli, status=0).items()}
    assert caught == {
        **{(kind, name): "pixels" for kind in ("hide", "tint") for name in ("ground", "crate", "coin")},
        **{("drop", line): "state" for line in ("2 press W", "5 mouse 40 0", "9 release W")},
        ("nudge", "camera"): "state",
    }
    assert contents(".") == before


def test_an_unseen_object_and_an_idle_key_are_listed(simcli):
    scene_with_golden(simcli, YARD.replace("9 release W", "7..8 hold Q\n9 release W") + UNSEEN)
    assert simcli("audit", status=1).stdout.splitlines() == [
        "yard  10 of 13 changes caught",
        "    missed: hiding ghost",
        "    missed: tinting ghost by 16 levels",
        "    missed: dropping `7..8 hold Q`",
    ]


def test_expectations_alone_catch_only_what_they_state(simcli):
    write_scene(YARD + '[golden]\nenabled = false\n[[expect]]\nobject = "coin"\nvisible = true\n')
    caught = {key: change["caught_by"] for key, change in changes(simcli, status=1).items() if change["caught_by"]}
    assert caught == {("hide", "coin"): "expectation"}


def test_the_gl_tolerance_misses_what_only_the_state_shows(simcli):
    scene_with_golden(simcli, YARD.replace("speed = 3", "speed = 0.0001"))
    found = changes(simcli, "--gl-tolerance", status=0)
    assert (found["drop", "2 press W"]["within_gl_tolerance"], found["hide", "coin"]["within_gl_tolerance"]) == (
        True,
        False,
    )


def test_a_failing_scene_or_a_missing_golden_proves_nothing(simcli):
    path = write_scene()
    assert "there is no golden" in simcli("audit", status=1).stderr
    simcli("test", "--update")
    edit(path, "#f0c020", "#f0c030")
    assert "it fails as it is" in simcli("audit", status=1).stderr


def test_objects_tried_together_fare_as_each_would_alone(simcli):
    """`twin` hides the loss of `mask`, `pane` shows `jar` without its id, and `soot` takes no tint."""
    cubes = {
        "mask": "position = [0, 0, 0]\nunlit = true\nscale = [1, 1, 0.01]",
        "twin": "position = [0, 0, 1]\nunlit = true\nscale = [1, 1, 0.01]",
        "pane": 'position = [2, 0, 0]\ncolor = "#88ccff40"',
        "jar": "position = [2, 0, 2]\nscale = 0.5",
        "soot": 'position = [-2, 0, 0]\ntexture = "black.png"',
        "left": "position = [-2, 1.5, 0]",
        "ghost": "position = [0, 0, -50]",
    }
    text = 'time.frames = 1\nrender.size = [48, 32]\ncamera = { position = [0, 0, -5], projection = "orthographic", '
    text += "half_height = 2.5 }\n"
    write_scene(
        text + "".join(f'[[object]]\nname = "{name}"\nshape = "cube"\n{keys}\n' for name, keys in cubes.items())
    )
    Image.new("RGB", (2, 2)).save("scenes/black.png")
    simcli("test", "--update")
    missed = {key for key, change in changes(simcli, status=1).items() if not change["caught_by"]}
    alone = {
        name for name in cubes if not simcli("test", "--set", f"object.{name}.visible=false", status=None).exit_code
    }
    assert {name for kind, name in missed if kind == "hide"} == alone == {"mask", "twin", "ghost"}
    assert {name for kind, name in missed if kind == "tint"} == {"twin", "soot", "ghost"}
