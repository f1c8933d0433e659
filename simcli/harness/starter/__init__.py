"""The files that `simcli init` writes."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from simcli.formats.atomic import write_atomically
from simcli.formats.text import read_text
from simcli.pipeline.loading import CONTROLLERS
from simcli.scene.schema import scene_schema

WORKFLOW = ".github/workflows/simcli.yml"

_TEMPLATES = {
    "scenes/starter.toml": "starter.toml",
    "scenes/starter.input": "starter.input",
    "tests/test_starter.py": "test_starter.py.in",
    WORKFLOW: "workflow.yml",
    ".gitignore": "gitignore",
}
_BLANK = '"" # FILL IN: where pip finds simcli, such as git+https://HOST/OWNER/simcli.git@COMMIT'


def write_starter(folder: Path, source: str | None) -> Iterator[tuple[str, bool]]:
    """Each file's name, and whether it was written. One that is there already is left as it is."""
    texts = {name: read_text(Path(__file__).with_name("files") / template) for name, template in _TEMPLATES.items()}
    texts[WORKFLOW] = texts[WORKFLOW].replace(_BLANK, json.dumps(source)) if source else texts[WORKFLOW]
    texts["scenes/scene.schema.json"] = json.dumps(scene_schema(CONTROLLERS), indent=2, ensure_ascii=False) + "\n"
    for name, text in texts.items():
        if is_new := not os.path.lexists(folder / name):
            write_atomically(folder / name, text, follow_links=False)
        yield name, is_new
