import contextlib
import dataclasses
import json
import shutil
from pathlib import Path

import pytest

from simcli.harness.commands.check import check_file
from simcli.harness.commands.settings import Settings
from simcli.harness.record.logs import measure_text
from simcli.harness.record.recording import open_recording
from simcli.pipeline.rendering import Renderer
from tests.support import ROOT
from tests.support.goldens import (
    SHADED,
    contents,
    edit,
    edit_manifest,
    scene_with_golden,
    sets,
    verdict_of,
    write_scene,
)

GLOW = "uniform float u_time;\nout vec4 color;\nvoid main() { color = vec4(0.2 + 9.0 * u_time, 0.4, 0.1, 1.0); }\n"


def driver_that(spoil):
    """Stands in for GL with software frames that `spoil` has changed."""

    class Driver(contextlib.nullcontext):
        driver = "a stand-in"

        def __init__(self, scene):
            super().__init__(self)
            self.real = Renderer(scene, "numpy")

        def map(self, snapshots, finish, **buffers):
            def spoiled(snapshot, frame):
                return finish(snapshot, dataclasses.replace(frame, color=spoil(snapshot.state.tick, frame)))

            return self.real.map(snapshots, spoiled, ids=True)

    return lambda scene, backend, **rest: Driver(scene) if backend == "gl" else Renderer(scene, backend, **rest)


def test_noise_passes_and_a_wrong_object_in_a_frame_without_a_picture_fails(simcli):
    def noisy(_, frame):
        return frame.color ^ (frame.color < 255)

    def wrong(tick, frame):
        color = frame.color.copy()
        color[(frame.ids == 2) & (tick == 4), :3] = 0
        return color

    path = scene_with_golden(simcli)
    assert check_file(path, Settings(backend="gl", open_renderer=driver_that(noisy))).status == "pass"
    verdict = check_file(path, Settings(backend="gl", open_renderer=driver_that(wrong)))
    assert (verdict.cause, verdict.differing_frames, verdict.objects) == ("rendering", ((4, 4),), ("crate",))
    assert (verdict.accept, verdict.reproduce) == (None, "simcli render scenes/yard.toml --frames 4, --backend gl")
    assert Path("simcli-results/test/yard", verdict.pictures[0].diff).is_file()


@pytest.mark.gl
def test_gl_updates_with_software_pixels_and_still_checks_them_exactly(simcli):
    write_scene()
    simcli("test", "--update", "--golden", "software")
    assert verdict_of(simcli, "--update", "--backend", "gl", status=0)["driver"]
    assert contents("golden") == contents("software")
    assert verdict_of(simcli, "--backend", "gl", *sets("object.crate.color=#c63232"))["objects"] == ["crate"]


def test_a_new_shader_scene_gets_an_exact_software_golden(simcli):
    write_scene(SHADED, "shaded")
    Path("scenes/glow.frag").write_text(GLOW)
    assert not verdict_of(simcli, "--update", status=0)["driver"]
    edit("scenes/glow.frag", "0.4,", "abs(u_time - 1.0 / 60.0) < 0.001 ? 0.41 : 0.4,")
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["differing_frames"], verdict["objects"]) == ("rendering", [[1, 1]], ["box"])
    simcli("accept")
    simcli("test", "--backend", "numpy")


def test_of_a_shaders_files_only_those_that_changed_are_named(simcli):
    write_scene(SHADED.replace('"glow.frag"', '{ fragment = "glow.frag", vertex = "sway.vert" }'))
    Path("scenes/glow.frag").write_text('#include "tint.glsl"\n' + GLOW.replace("0.1,", "BLUE,"))
    Path("scenes/tint.glsl").write_text("#define BLUE 0.1\n")
    Path("scenes/sway.vert").write_text(
        "in vec3 a_position; void main() { gl_Position = vec4(a_position.xy, 0, 2.0); }"
    )
    simcli("test", "--update")
    for file, old, new in (("glow.frag", "0.4", "0.8"), ("sway.vert", "2.0", "3.0"), ("tint.glsl", "0.1", "0.9")):
        edit(f"scenes/{file}", old, new)
        assert f"changed:   code {file} (box.shader)\n" in simcli("test", status=1).stdout
        simcli("accept")

    inputs = Path("golden/yard/inputs.json")  # as the first release wrote it
    inputs.write_text(
        json.dumps({key: json.loads(inputs.read_text())[key] for key in ("settings", "objects", "script")})
    )
    edit_manifest(files=open_recording(inputs.parent).manifest.files | {inputs.name: measure_text(inputs)[0]})
    assert verdict_of(simcli, "--update", status=0)["golden"] == "unchanged"
    edit("scenes/glow.frag", "0.8", "0.4")
    assert "changed:   code glow.frag, sway.vert (box.shader)\n" in simcli("test", status=1).stdout


def test_a_shader_error_is_printed_once(simcli):
    write_scene(SHADED)
    Path("scenes/glow.frag").write_text(GLOW.replace("0.4", "greeen"))
    result = simcli("test", status=2)
    assert result.output.count("glow.frag") == result.stderr.count("glow.frag") == 1 and "yard  ERROR" in result.stdout


def test_a_shader_scene_takes_the_tolerance_keys(simcli):
    write_scene(SHADED + "[golden]\ntolerance_levels = 12\n", "shaded")
    Path("scenes/glow.frag").write_text(GLOW)
    simcli("test", "--update")
    edit("scenes/glow.frag", "0.4,", "0.44,")
    assert "within the tolerance, and the inputs have changed" in simcli("test").stdout
    simcli("test", *sets("golden.tolerance_levels=2"), status=1)


@pytest.fixture
def released(simcli):
    """A golden that the first release drew with GL."""
    shutil.copytree(ROOT / "tests/frozen/release-1/shaders", "scenes")
    shutil.copytree(ROOT / "tests/frozen/release-1/golden/glow", "golden/glow")


@pytest.mark.gl
def test_a_released_gl_golden_stays_one_until_it_is_upgraded(simcli, released):
    assert "--upgrade" in simcli("test", "--backend", "numpy", status=2).stderr
    edit("scenes/glow.frag", "0.4,", "0.41,")
    passed = simcli("test").stdout
    assert "within the tolerance, and the inputs have changed" in passed and "glow.frag" in passed
    edit("scenes/glow.frag", "0.41,", "0.8,")
    assert verdict_of(simcli)["objects"] == ["box"]
    assert verdict_of(simcli, "--update", status=0)["backend"] == "gl"
    assert verdict_of(simcli, "--update", "--upgrade", status=0)["golden"] == "updated"
    assert (verdict := verdict_of(simcli, status=0))["backend"] == "software" and not verdict["driver"]
    simcli("test", "--backend", "gl")
    edit("scenes/glow.frag", "0.8,", "0.81,")
    simcli("test", status=1)


@pytest.mark.gl
def test_another_drivers_rounding_neither_fails_nor_rewrites_such_a_golden(simcli, released):
    edit_manifest("glow", driver="another driver")
    before = contents("golden", times=True)

    class Rounding(Renderer):
        def map(self, snapshots, finish, **buffers):
            def rounded(snapshot, frame):
                return finish(snapshot, dataclasses.replace(frame, color=frame.color ^ (frame.color < 255)))

            return super().map(snapshots, rounded, **buffers)

    assert check_file(Path("scenes/glow.toml"), Settings(update=True, open_renderer=Rounding)).golden == "unchanged"
    assert contents("golden", times=True) == before
    edit("scenes/glow.frag", "0.4,", "0.8,")
    assert "driver another driver -> " in simcli("test", status=1).stdout
