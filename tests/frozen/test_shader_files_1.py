"""The files in shader-files-1/ are never regenerated once released. They came from `simcli test --update`."""

import shutil
from pathlib import Path

from tests.support.goldens import contents


def test_stored_digests_of_a_shaders_files_still_name_the_one_that_changed(simcli, tmp_path):
    shutil.copytree(Path(__file__).with_name("shader-files-1"), tmp_path, dirs_exist_ok=True)
    before = contents("golden", times=True)
    simcli("test")
    simcli("test", "--update", "--upgrade")
    assert contents("golden", times=True) == before
    Path("scenes/inks.glsl").write_text(Path("scenes/inks.glsl").read_text().replace("0.9", "0.5"))
    assert "changed:   code inks.glsl (box.shader)\n" in simcli("test", status=1).stdout
