"""The files that `simcli init` writes."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from simcli.formats.atomic import write_atomically
from simcli.formats.text import read_text
from simcli.pipeline.loading import CONTROLLERS
from simcli.scene.schema import scene_schema

WORKFLOW = ".github/workflows/simcli.yml"

_FILES = Path(__file__).with_name("files")
_BLANK = '"" # FILL IN: where pip finds simcli, such as git+https://HOST/OWNER/simcli.git@COMMIT'
_BEFORE_THE_CHECKS = "      - name: Check the scenes\n"


@dataclass(frozen=True)
class Starter:
    """Its templates are in the folder of its name."""

    program: tuple[str, ...] = ()
    """The files that lie beside the scene. The first is the one to edit."""
    package: str = ""
    set_up: tuple[str, str] | None = None
    """The name and the command of a further step in the workflow."""
    ignored: str = ""


STARTERS = {
    "scene": Starter(),
    "python": Starter(("starter.py",)),
    "c": Starter(
        ("starter.c", "simcli.h", "Makefile"), set_up=("Build", "make -C scenes"), ignored="/scenes/starter\n"
    ),
    "pygame": Starter(("starter.py",), "pygame"),
    "mujoco": Starter(
        ("starter.xml",),
        "mujoco",
        ("Install OpenGL", "sudo apt-get update && sudo apt-get install --yes libegl1 libgl1 libgl1-mesa-dri"),
    ),
    "gymnasium": Starter(("starter.py",), "gymnasium[classic-control]"),
}


def write_starter(folder: Path, source: str | None, kind: str = "scene") -> Iterator[tuple[str, bool]]:
    """Each file's name, and whether it was written. One that is there already is left as it is."""
    starter = STARTERS[kind]
    names = [f"scenes/{name}" for name in ("starter.toml", "starter.input", *starter.program)]
    texts = {name: _template(kind, Path(name).name) for name in (*names, "tests/test_starter.py")}
    texts[WORKFLOW] = _workflow(starter, source)
    texts[".gitignore"] = read_text(_FILES / "gitignore") + starter.ignored
    texts[".gitattributes"] = read_text(_FILES / "gitattributes")
    texts["scenes/scene.schema.json"] = json.dumps(scene_schema(CONTROLLERS), indent=2, ensure_ascii=False) + "\n"
    for name, text in texts.items():
        if is_new := not os.path.lexists(folder / name):
            write_atomically(folder / name, text, follow_links=False)
        yield name, is_new


def _template(kind: str, name: str) -> str:
    """Python is kept as `.py.in`, so that no tool takes it for a part of simcli."""
    return read_text(_FILES / kind / (f"{name}.in" if name.endswith(".py") else name))


def _workflow(starter: Starter, source: str | None) -> str:
    text = read_text(_FILES / "workflow.yml")
    if starter.package:
        text = text.replace('}" pytest\n', f'}}" pytest "{starter.package}"\n')
    if starter.set_up:
        step = "      - name: {}\n        run: {}\n\n".format(*starter.set_up)
        text = text.replace(_BEFORE_THE_CHECKS, step + _BEFORE_THE_CHECKS)
    return text.replace(_BLANK, json.dumps(source)) if source else text
