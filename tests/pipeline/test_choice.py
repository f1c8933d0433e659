import itertools

import pytest

from simcli.base.errors import SimcliWarning
from simcli.pipeline import choice
from simcli.pipeline.choice import Choice
from simcli.pipeline.loading import build_scene, load_scene
from simcli.pipeline.renderers import open_renderers
from simcli.pipeline.rendering import Renderer
from simcli.sim.simulation import Simulation
from tests.support.goldens import write_scene

SIZE = (640, 360)
EMPTY = build_scene({})


@pytest.fixture
def delay(monkeypatch):
    """Sets how many seconds numba takes to start, on a machine of the usual pace."""
    monkeypatch.setattr(choice, "_pace", lambda: 1.0)
    return lambda seconds: monkeypatch.setattr(choice, "_numba_delay", lambda: seconds)


def numpy_frames(chosen, frames, cost):
    """How many frames numpy draws before numba takes over."""
    for drawn in range(frames):
        if chosen.name == "numba":
            return drawn
        chosen.record(cost)
    return frames


@pytest.mark.parametrize(
    ("seconds", "frames", "cost", "by_numpy"),
    [
        (8, 60, 0.05, 60),
        (8, 60, 0.5, 2),
        (8, 300, 0.01, 300),
        (8, 5000, 0.05, 0),
        (0.4, 1, 0.05, 1),
        (0.4, 60, 0.05, 0),
    ],
)
def test_numba_starts_only_where_it_pays(delay, seconds, frames, cost, by_numpy):
    delay(seconds)
    assert numpy_frames(Choice(EMPTY, SIZE, frames, jobs=1), frames, cost) == by_numpy


def test_a_slow_first_frame_or_a_slow_machine_is_no_reason_to_compile(delay, monkeypatch):
    delay(8)
    chosen = Choice(EMPTY, SIZE, 60, jobs=1)
    chosen.record(3.0)
    assert numpy_frames(chosen, 59, 0.05) == 59
    monkeypatch.setattr(choice, "_pace", lambda: 10.0)
    assert numpy_frames(Choice(EMPTY, SIZE, 60, jobs=1), 60, 0.5) == 60


def test_a_job_that_outruns_its_word_turns_to_numba_once_it_has_lost_as_much(delay):
    delay(8)
    assert 80 <= numpy_frames(Choice(EMPTY, SIZE, 1, jobs=1), 1000, 0.1) <= 100


def test_a_broken_numba_leaves_the_work_to_numpy(delay, monkeypatch):
    delay(0)
    monkeypatch.setattr(choice, "numba_problem", lambda: "ImportError: no LLVM")
    chosen = Choice(EMPTY, SIZE, 60, jobs=1)
    with pytest.warns(SimcliWarning, match="no LLVM") as warned:
        assert [chosen.settle(), chosen.settle(), chosen.name] == ["numpy"] * 3
    assert len(warned) == 1


def test_a_suite_counts_as_one_job(delay, tmp_path):
    delay(8)
    suite = [write_scene("", f"scene{number}", tmp_path) for number in range(12)]
    bad = ("[[", "render = 3", "render.size = 'big'", "time.frames = inf", "time.frames = -1_000_000")
    suite[1:1] = [write_scene(text, f"bad{number}", tmp_path) for number, text in enumerate(bad)]
    with open_renderers(suite=suite) as open_renderer:
        names = [open_renderer(load_scene(path), frames=120, jobs=1).name for path in (suite[0], suite[-1])]
    assert names == ["numba", "numpy"]


def test_the_change_of_engine_changes_no_pixel(delay, tmp_path):
    scene = load_scene(write_scene(folder=tmp_path))
    snapshots = list(Simulation(scene).snapshots(range(12)))
    delay(100)
    with Renderer(scene, frames=12, jobs=2) as software, Renderer(scene, "numpy") as reference:
        assert software.name == "numpy"
        delay(0)
        drawn = list(software.map(snapshots, lambda _, frame: frame.color.tobytes()))
        assert software.name == "numba"
        assert drawn == [reference.draw(snapshot).color.tobytes() for snapshot in snapshots]


def test_few_frames_are_drawn_ahead(tmp_path):
    scene, taken = load_scene(write_scene(folder=tmp_path)), itertools.count()
    snapshots = Simulation(scene).snapshots(taken)
    with Renderer(scene, "numpy", frames=1000, jobs=2) as renderer:
        ticks = renderer.map(snapshots, lambda snapshot, _: snapshot.state.tick)
        assert list(itertools.islice(ticks, 4)) == [0, 1, 2, 3]
    assert next(taken) <= 10
