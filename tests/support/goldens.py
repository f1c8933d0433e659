"""Small scenes, and ways to look at goldens, for the tests of the harness."""

import json
import shutil
import subprocess
from pathlib import Path

from simcli.harness.record.logs import measure_text
from simcli.harness.record.recording import open_recording

YARD = """
[time]
frames = 12

[render]
size = [96, 64]

[camera]
position = [0, 2, -6]
pitch = -15
controller = { type = "fly", speed = 3 }

[[object]]
name = "ground"
shape = "cube"
position = [0, -1, 0]
scale = [12, 1, 12]
color = "#40a040"

[[object]]
name = "crate"
shape = "cube"
position = [2, 0, 1]
color = "#c83232"

[[object]]
name = "coin"
shape = "sphere"
position = [-1.5, 0, -1]
scale = 0.4
color = "#f0c020"

[input]
script = '''
2 press W
5 mouse 40 0
9 release W
'''
"""

SHORT_YARD = YARD.replace("frames = 12", "frames = 2")

CLUSTER = """
[time]
frames = 5
ticks_per_frame = 3

[render]
size = [48, 32]

[camera]
position = [0, 0, -8]

[[bodies]]
name = "swarm"
file = "swarm.csv"
"""
SWARM = "name,mass,x,y,z,vx,vy,vz\nann,1,-1,0,0,0,0.4,0\nbob,1,1,0,0,0,-0.4,0\ncy,0,0,3,0,0.5,0,0\n"

SHADED = """
[time]
frames = 4

[render]
size = [48, 32]

[camera]
position = [0, 0, -3]

[[object]]
name = "box"
shape = "cube"
shader = "glow.frag"
"""


def write_scene(text=YARD, name="yard", folder="scenes"):
    path = Path(folder) / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


_made = {}


def scene_with_golden(simcli, text=YARD, name="yard"):
    """Each text is run once in a test session, and its golden copied after that."""
    path, folder = write_scene(text, name), Path("golden", name)
    if text not in _made:
        simcli("test", path, "--update")
        _made[text] = {file.name: file.read_bytes() for file in folder.iterdir()}
    folder.mkdir(parents=True, exist_ok=True)
    for file, data in _made[text].items():
        (folder / file).write_bytes(data)
    return path


def run_once(simcli, folder, *words, status=0):
    """Runs a command that fills `folder`. If it has run on the same `scenes/` before, its files are copied."""
    key = (words, status, *contents("scenes").items())
    if key not in _made:
        simcli(*words, status=status)
        _made[key] = contents(folder)
        return
    for name, file in _made[key].items():
        if file:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(file[0])


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def contents(folder, times=False):
    """Everything under a folder, hidden files and empty folders too."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and (path.read_bytes(), times and path.stat().st_mtime_ns)
        for path in sorted(Path(folder).rglob("*"))
    }


def verdict_of(simcli, *arguments, status=1):
    """The first scene's verdict."""
    return json.loads(simcli("test", *arguments, "--json", "-", status=status).stdout)["scenes"][0]


def sets(*overrides):
    return [word for override in overrides for word in ("--set", override)]


def edit_manifest(name="yard", **changes):
    path = Path("golden", name, "manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes, indent=2))


def git(*words):
    """`commit` takes everything in the working folder."""
    if words == ("commit",):
        git("add", "--all")
        words = (
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "--no-gpg-sign",
            "-m",
            "A change",
        )
    subprocess.run(["git", *words], check=True, capture_output=True)


def hide_the_inputs(simcli, *overrides):
    """Gives the golden the changed scene's inputs, as if the renderer itself had changed."""
    verdict_of(simcli, *sets(*overrides))
    shutil.copy("simcli-results/test/yard/actual/inputs.json", "golden/yard")
    files = open_recording(Path("golden/yard")).manifest.files
    edit_manifest(files=files | {"inputs.json": measure_text(Path("golden/yard/inputs.json"))[0]})
