"""A renderer whose frames are drawn by a cluster's workers."""

import contextlib
import functools
import io
import itertools
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeVar

from simcli.base.errors import SimcliError
from simcli.model.drawlist import Frame
from simcli.model.scene import Scene
from simcli.model.state import Snapshot
from simcli.pipeline.backends import check_backend
from simcli.pipeline.cluster import worker
from simcli.pipeline.cluster.link import Link
from simcli.pipeline.fingerprints import bare_scene, bare_snapshot, build_id
from simcli.pipeline.rendering import Renderer
from simcli.render.staging import checked_size

T = TypeVar("T")

_PIXELS_A_TASK = 2_000_000
_BODIES_A_TASK = 100_000
_MOST_FRAMES_A_TASK = 8
_TASKS_A_THREAD = 3


@contextlib.contextmanager
def connect(address: str) -> Iterator[Callable[..., Renderer]]:
    """Yields what opens a renderer on the cluster, and is called like `Renderer`."""
    with contextlib.closing(Link(address)) as link:
        _check_builds(link, link.threads())
        yield functools.partial(ClusterRenderer, link)


class _Task(NamedTuple):
    packed: bytes
    future: Any
    sendings: int
    """How many times the scene had been sent out when this was submitted."""


class ClusterRenderer(Renderer):
    """`finish` must be picklable, and part of simcli."""

    def __init__(
        self,
        link: Link,
        scene: Scene,
        backend: str = "software",
        *,
        size: tuple[int, int] | None = None,
        jobs: int | None = None,
        frames: int = 1,
    ) -> None:
        """`jobs` has no effect, since each worker has its own number of threads."""
        check_backend(backend, scene)
        width, height = checked_size(scene, size)
        self._link, self._name, self._token = link, backend, os.urandom(16).hex()
        self._threads = link.threads()
        threads = sum(self._threads.values())
        self._packed = _pack(bare_scene(scene), backend, {"size": size, "frames": -(-frames // len(self._threads))})
        bodies = sum(len(each.names) for each in scene.body_sets)
        fitting = (_PIXELS_A_TASK // (width * height), _BODIES_A_TASK // max(bodies, 1), frames // (4 * threads))
        self._frames_a_task = max(1, min(_MOST_FRAMES_A_TASK, *fitting))
        self._holders: dict[str, int] = {}
        self._sendings = 0
        self.driver = ""
        try:
            while not self._holders:
                self._send_scene(link.threads())
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        count = len(self._holders)
        return f"{self._name} on {count} worker{'s' * (count != 1)}"

    def close(self) -> None:
        with contextlib.suppress(SimcliError):
            self._link.run(self._threads.keys() | self._holders.keys(), worker.release, self._token)

    def draw(self, snapshot: Snapshot, depth: bool = False, ids: bool = False) -> Frame:
        (frame,) = self.map([snapshot], _as_it_is, depth, ids)
        return frame

    def map(
        self,
        snapshots: Iterable[Snapshot],
        finish: Callable[[Snapshot, Frame], T],
        depth: bool = False,
        ids: bool = False,
    ) -> Iterator[T]:
        """Holds a few tasks for each of the cluster's threads, however long the run."""
        bare, pending = map(bare_snapshot, snapshots), deque[_Task]()
        while some := list(itertools.islice(bare, self._frames_a_task)):
            pending.append(self._submit(_pack(some, finish, depth, ids)))
            while len(pending) > _TASKS_A_THREAD * sum(self._threads.values()):
                yield from self._first_result(pending)
        while pending:
            yield from self._first_result(pending)

    def _submit(self, packed: bytes) -> _Task:
        return _Task(packed, self._link.submit(worker.draw, self._token, packed), self._sendings)

    def _first_result(self, pending: deque[_Task]) -> list[Any]:
        """A worker that joined late, or was restarted, is sent the scene when it first answers that it lacks it."""
        task = pending.popleft()
        while isinstance(answer := self._link.result(task.future), worker.SceneMissing):
            if self._holders.get(answer.address, 0) <= task.sendings:
                self._send_scene([answer.address])
                self._threads = self._link.threads()
            task = self._submit(task.packed)
        return answer

    def _send_scene(self, workers: Iterable[str]) -> None:
        answers = self._link.run(_check_builds(self._link, workers), worker.hold, self._token, self._packed)
        self._sendings += 1
        for address, driver in answers.items():
            if isinstance(driver, SimcliError):
                driver.problem = f"on the worker {address}: {driver.problem}"
                raise driver
            if isinstance(driver, BaseException):
                raise self._link.error(f"the worker {address} cannot open the scene ({driver!r})", "See its log.")
            if self._holders and driver != self.driver:
                problem = f"the worker {address} draws with {driver}, and another with {self.driver}"
                raise self._link.error(problem, "Give all workers one driver, or use --backend software.")
            self.driver, self._holders[address] = driver, self._sendings


def _check_builds(link: Link, workers: Iterable[str]) -> list[str]:
    """Returns those that are still there."""
    answers = link.run(workers, worker.identify)
    for address, theirs in answers.items():
        if theirs != build_id():
            found = f"has simcli {theirs}" if isinstance(theirs, str) else f"cannot import simcli ({theirs!r})"
            raise link.error(
                f"the worker {address} {found}", f"Install this same simcli, {build_id()}, on every worker."
            )
    return list(answers)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A Windows path cannot be unpickled on Linux, nor the reverse, and workers open no file anyway."""
        return (PurePosixPath, (value.name,)) if isinstance(value, Path) else NotImplemented


def _pack(*values: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file, protocol=5).dump(values)
    return file.getvalue()


def _as_it_is(_: Snapshot, frame: Frame) -> Frame:
    return frame
