"""Draws a scene's frames, several at once."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self, TypeVar

from simcli.base.cores import core_count
from simcli.base.threads import map_in_order
from simcli.model.drawlist import Backend, DrawList, Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.backends import check_backend, open_backend, require_backend
from simcli.pipeline.choice import BackendChoice
from simcli.render.staging import Stage

T = TypeVar("T")

_SAMPLES_AT_ONCE = 100_000_000


class Renderer:
    """Holds a scene's buffers on one back end. Use it in a `with` block, or `close` it. Any thread may draw."""

    def __init__(
        self,
        scene: Scene,
        backend: str = "software",
        *,
        size: tuple[int, int] | None = None,
        jobs: int | None = None,
        frames: int = 1,
    ) -> None:
        """The number of `frames` expected guides `software`, and how many are drawn at once."""
        check_backend(backend, scene)
        self._stage = Stage(scene, size)
        self._jobs = jobs or core_count()
        (width, height), antialias = self._stage.size, scene.spec.render.antialias
        samples = width * height * antialias * antialias
        # Whole frames side by side keep the cores busier than one frame split among them, but take more memory.
        self._abreast = max(1, min(self._jobs, frames, _SAMPLES_AT_ONCE // samples))
        self._name = backend
        self._choice = BackendChoice(frames) if backend == "software" else None
        self._idle: dict[tuple[str, int], list[Backend]] = {}
        require_backend(backend)
        self._gl: Any = open_backend(backend, 1) if backend == "gl" else None
        self.driver: str = self._gl.driver if self._gl else ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        """The back end that was asked for. Under `software`, the one that drew last: `numpy` or `compiled`."""
        return self._choice.name if self._choice else self._name

    def close(self) -> None:
        idle, self._idle = self._idle, {}
        for backends in (*idle.values(), [self._gl] if self._gl else []):
            for backend in backends:
                backend.close()

    def draw(self, snapshot: Snapshot, depth: bool = False, ids: bool = False) -> Frame:
        return self._draw(snapshot, depth, ids, self._jobs)

    def map(
        self,
        snapshots: Iterable[Snapshot],
        finish: Callable[[Snapshot, Frame], T],
        depth: bool = False,
        ids: bool = False,
    ) -> Iterator[T]:
        """Draws each snapshot and has a worker thread `finish` it. Results come in order; few frames are held."""
        if self._gl:
            return map_in_order(lambda pair: finish(*pair), self._draw_on_gl(snapshots, depth, ids), self._abreast)
        if self._abreast == 1:
            return (finish(snapshot, self.draw(snapshot, depth, ids)) for snapshot in snapshots)
        threads = math.ceil(self._jobs / self._abreast)
        return map_in_order(lambda each: finish(each, self._draw(each, depth, ids, threads)), snapshots, self._abreast)

    def _draw(self, snapshot: Snapshot, depth: bool, ids: bool, threads: int) -> Frame:
        draw_list = self._stage.draw_list(snapshot)
        with contextlib.nullcontext(self._gl) if self._gl else self._borrowed(draw_list, threads) as backend:
            return self._with_camera(backend.draw(draw_list, depth=depth, ids=ids), snapshot)

    def _with_camera(self, frame: Frame, snapshot: Snapshot) -> Frame:
        lens = self._stage.lens(snapshot.state)
        return replace(frame, intrinsics=lens.intrinsics, camera_to_world=lens.camera_to_world)

    @contextlib.contextmanager
    def _borrowed(self, draw_list: DrawList, threads: int) -> Iterator[Backend]:
        """Back ends open on first use, so a run that finds all its frames on disk compiles nothing."""
        name = self._choice.settle(draw_list) if self._choice else self._name
        idle = self._idle.setdefault((name, threads), [])
        try:
            backend = idle.pop()
        except IndexError:
            backend = open_backend(name, threads)
        try:
            yield backend
        finally:
            idle.append(backend)

    def _draw_on_gl(self, snapshots: Iterable[Snapshot], depth: bool, ids: bool) -> Iterator[tuple[Snapshot, Frame]]:
        waiting: deque[Snapshot] = deque()

        def draw_lists() -> Iterator[DrawList]:
            for snapshot in snapshots:
                waiting.append(snapshot)
                yield self._stage.draw_list(snapshot)

        for frame in self._gl.draw_many(draw_lists(), depth=depth, ids=ids):
            snapshot = waiting.popleft()
            yield snapshot, self._with_camera(frame, snapshot)
