"""Draws a scene's frames, several at once."""

import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from simcli.base.cores import core_count
from simcli.model.drawlist import Backend, DrawList, Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.backends import open_backend, resolve_backend
from simcli.render.staging import Stage

T = TypeVar("T")
Item = TypeVar("Item")


class Renderer:
    """Holds a scene's buffers on one back end. Use it in a `with` block, or `close` it."""

    def __init__(
        self,
        scene: Scene,
        backend: str = "software",
        *,
        size: tuple[int, int] | None = None,
        jobs: int | None = None,
        frames: int = 1,
    ) -> None:
        """`frames` is how many are expected, which guides `software` in its choice."""
        self._stage = Stage(scene, size)
        self._jobs = jobs or core_count()
        self._frames = max(1, frames)
        self.name = resolve_backend(backend, scene, self._stage.size, self._frames, self._jobs)
        self._backend = open_backend(self.name, self._jobs)
        self.driver = self._backend.driver

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def draw(self, snapshot: Snapshot, depth: bool = False, ids: bool = False) -> Frame:
        return self._backend.draw(self._stage.draw_list(snapshot), depth=depth, ids=ids)

    def map(
        self,
        snapshots: Iterable[Snapshot],
        finish: Callable[[Snapshot, Frame], T],
        depth: bool = False,
        ids: bool = False,
    ) -> Iterator[T]:
        """Draws each snapshot and has a worker thread `finish` it. Results come in order; few frames are held."""
        if self.name == "gl":
            return _in_order(lambda pair: finish(*pair), self._draw_on_gl(snapshots, depth, ids), self._jobs)
        if self._jobs == 1 or self._frames < self._jobs:
            return (finish(snapshot, self.draw(snapshot, depth, ids)) for snapshot in snapshots)
        return self._map_on_threads(snapshots, finish, depth, ids)

    def _map_on_threads(
        self, snapshots: Iterable[Snapshot], finish: Callable[[Snapshot, Frame], T], depth: bool, ids: bool
    ) -> Iterator[T]:
        """Whole frames side by side keep the cores busier than one frame split among them."""
        idle: queue.SimpleQueue[Backend] = queue.SimpleQueue()
        for _ in range(self._jobs):
            idle.put(open_backend(self.name, 1))

        def work(snapshot: Snapshot) -> T:
            backend = idle.get()
            try:
                frame = backend.draw(self._stage.draw_list(snapshot), depth=depth, ids=ids)
            finally:
                idle.put(backend)
            return finish(snapshot, frame)

        try:
            yield from _in_order(work, snapshots, self._jobs)
        finally:
            while not idle.empty():
                idle.get().close()

    def _draw_on_gl(self, snapshots: Iterable[Snapshot], depth: bool, ids: bool) -> Iterator[tuple[Snapshot, Frame]]:
        waiting: deque[Snapshot] = deque()

        def draw_lists() -> Iterator[DrawList]:
            for snapshot in snapshots:
                waiting.append(snapshot)
                yield self._stage.draw_list(snapshot)

        backend: Any = self._backend
        for frame in backend.draw_many(draw_lists(), depth=depth, ids=ids):
            yield waiting.popleft(), frame


def _in_order(work: Callable[[Item], T], items: Iterable[Item], jobs: int) -> Iterator[T]:
    pending: deque[Future[T]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
