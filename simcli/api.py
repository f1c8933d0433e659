"""The public calls that join several inner ones. `simcli/__init__.py` lists the whole API."""

import itertools
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from simcli.base.errors import InputError
from simcli.harness.record.verdict import Verdict
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import State
from simcli.pipeline import rendering
from simcli.pipeline.loading import find_scene, load_scene
from simcli.pipeline.trajectory import trajectory_arrays
from simcli.scene.script import read_standalone_script
from simcli.sim.input import Input, first_controls, inputs_by_tick
from simcli.sim.simulation import Simulation

SceneLike = Scene | str | os.PathLike[str]
Size = tuple[int, int]


class Renderer:
    """Draws states of one scene, and keeps its buffers from one to the next. Use it in a `with` block."""

    def __init__(
        self, scene: SceneLike, *, backend: str = "software", size: Size | None = None, jobs: int | None = None
    ) -> None:
        scene = _loaded(scene)
        jobs = None if jobs is None else _count(jobs, "jobs", 1)
        self._simulation = Simulation(scene)
        self._renderer = rendering.Renderer(scene, backend, size=_size(size), jobs=jobs, frames=scene.spec.time.frames)

    @property
    def driver(self) -> str:
        """For `gl`, the renderer and version that really run; otherwise empty."""
        return self._renderer.driver

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._renderer.close()

    def draw(self, state: State, *, depth: bool = True, ids: bool = True) -> Frame:
        return self._renderer.draw(self._simulation.snapshot(_state(state)), depth, ids)

    def draw_many(self, states: Iterable[State], *, depth: bool = True, ids: bool = True) -> Iterator[Frame]:
        """A frame for each state, in order, drawn several at once."""
        snapshots = (self._simulation.snapshot(_state(state)) for state in states)
        return self._renderer.map(snapshots, lambda _, frame: frame, depth, ids)


def draw(scene: SceneLike, state: State | None = None, *, backend: str = "software", size: Size | None = None) -> Frame:
    """Colour, depth and object ids of one state, by default tick 0."""
    scene = _loaded(scene)
    simulation = Simulation(scene, ticks=0)
    snapshot = simulation.snapshot(simulation.start() if state is None else _state(state))
    with rendering.Renderer(scene, backend, size=_size(size)) as renderer:
        return renderer.draw(snapshot, depth=True, ids=True)


def trajectory(
    scene: SceneLike,
    *,
    ticks: int | None = None,
    every: int = 1,
    entities: str | Sequence[str] = (),
    columns: str | Sequence[str] = (),
) -> dict[str, dict[str, NDArray[Any]]]:
    """What `simcli dump` writes, as arrays by entity and column."""
    return trajectory_arrays(
        _loaded(scene),
        ticks=None if ticks is None else _count(ticks, "ticks", 0),
        every=_count(every, "every", 1),
        entities=(entities,) if isinstance(entities, str) else entities,
        columns=(columns,) if isinstance(columns, str) else columns,
    )


def read_script(path: str | os.PathLike[str], *, ticks: int | None = None, tick_rate: float = 60) -> Iterator[Input]:
    """The input of each step under a script file, for a loop of your own. By default up to its last event."""
    spec, events = read_standalone_script(path, tick_rate)
    count = spec.time.frames if ticks is None else _count(ticks, "ticks", 0)
    return itertools.islice(inputs_by_tick(events, first_controls(spec.render.size).cursor), count)


def check_scene(
    scene: SceneLike,
    *,
    golden: str | os.PathLike[str] = "golden",
    results: str | os.PathLike[str] = "simcli-results",
    backend: str | None = None,
    update: bool = False,
    allow_blank: bool = False,
) -> Verdict:
    """What `simcli test` does for one scene. A difference is a verdict, not an exception."""
    from simcli.harness.commands import check
    from simcli.harness.commands.check import load_for_golden
    from simcli.harness.commands.settings import Settings

    settings = Settings(
        golden=Path(golden), results=Path(results), backend=backend, update=update, allow_blank=allow_blank
    )
    if not isinstance(scene, Scene):
        path = find_scene(scene)
        scene = load_for_golden(path, settings, settings.golden / path.stem)
    return check.check_scene(scene, settings)


def _loaded(scene: SceneLike) -> Scene:
    return scene if isinstance(scene, Scene) else load_scene(scene)


def _state(state: object) -> State:
    if not isinstance(state, State):
        remedy = "Get one from simcli.Simulation(scene): start(), advance() or states()."
        raise InputError(f"expected a State, found {type(state).__name__}", place="state", remedy=remedy)
    return state


def _size(size: Any) -> Size | None:
    if size is None:
        return None
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise InputError(f"{size!r} is not a size", place="size", remedy="Give (width, height) in pixels.")
    return _count(size[0], "size", 1), _count(size[1], "size", 1)


def _count(value: object, name: str, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{value!r} is out of range", place=name, remedy=f"Use a whole number, {least} or more.")
    return int(value)
