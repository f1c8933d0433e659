"""What runs on a worker. Arguments come pickled, so neither the scheduler nor another build of simcli opens them."""

import asyncio
import pickle
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from simcli.pipeline.fingerprints import build_id
from simcli.pipeline.rendering import Renderer

_IDLE_SECONDS = 600.0


class SceneMissing(NamedTuple):
    """The answer of a worker that has not been sent the scene."""

    address: str


@dataclass
class _Held:
    renderer: Renderer
    used: float


# Not Dask's own store, which drops copies as it sees fit and cannot replace what a lost worker held.
_scenes: dict[str, _Held] = {}


def identify() -> str:
    return build_id()


async def hold(token: str, packed: bytes) -> str:
    """Opens a renderer, and returns its driver. This runs on the worker's event loop, which must not be held up."""
    return await asyncio.to_thread(_hold, token, packed)


def _hold(token: str, packed: bytes) -> str:
    for other, held in list(_scenes.items()):
        if time.monotonic() - held.used > _IDLE_SECONDS:  # its client was killed, or else will send it again
            release(other)
    scene, backend, options = pickle.loads(packed)
    renderer = Renderer(scene, backend, jobs=1, **options)
    return _scenes.setdefault(token, _Held(renderer, time.monotonic())).renderer.driver


def release(token: str) -> None:
    """A task may still be drawing, so the renderer is left to close when the last reference to it goes."""
    _scenes.pop(token, None)


def draw(token: str, packed: bytes) -> list[Any] | SceneMissing:
    if (held := _scenes.get(token)) is None:
        from distributed import get_worker

        return SceneMissing(get_worker().address)
    held.used = time.monotonic()
    snapshots, finish, depth, ids = pickle.loads(packed)
    return [finish(snapshot, held.renderer.draw(snapshot, depth, ids)) for snapshot in snapshots]
