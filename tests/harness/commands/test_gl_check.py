import contextlib
import dataclasses
from pathlib import Path

import pytest

from simcli.harness.commands.check import check_file
from simcli.harness.commands.settings import Settings
from simcli.pipeline.rendering import Renderer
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


@pytest.fixture
def shaded(simcli):
    write_scene(SHADED, "shaded")
    Path("scenes/glow.frag").write_text(GLOW)
    return verdict_of(simcli, "--update", status=0)


@pytest.mark.gl
def test_a_scene_with_a_shader_stores_every_frame_and_the_driver(simcli, shaded):
    assert len(list(Path("golden/shaded").glob("frame_*.png"))) == 4
    assert shaded["driver"] in Path("golden/shaded/manifest.json").read_text()
    simcli("test", "--backend", "numpy", status=2)

    edit("scenes/glow.frag", "0.4,", "abs(u_time - 1.0 / 60.0) < 0.001 ? 0.9 : 0.4,")
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["differing_frames"], verdict["objects"]) == ("rendering", [[1, 1]], ["box"])
    assert [picture["frame"] for picture in verdict["pictures"] if picture["diff"]] == [1]
    simcli("accept")
    simcli("test")


@pytest.mark.gl
def test_another_drivers_rounding_neither_fails_nor_rewrites_such_a_golden(simcli, shaded):
    edit_manifest("shaded", driver="another driver")
    before = contents("golden", times=True)

    class Rounding(Renderer):
        def map(self, snapshots, finish, **buffers):
            def rounded(snapshot, frame):
                return finish(snapshot, dataclasses.replace(frame, color=frame.color ^ (frame.color < 255)))

            return super().map(snapshots, rounded, **buffers)

    assert check_file(Path("scenes/shaded.toml"), Settings(update=True, open_renderer=Rounding)).golden == "unchanged"
    assert contents("golden", times=True) == before
    edit("scenes/glow.frag", "0.4,", "0.8,")
    assert "driver another driver -> " in simcli("test", status=1).stdout
