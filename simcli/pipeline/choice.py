"""The choice that `software` stands for: numpy, unless numba would save more time than it takes to start.

A guess from the scene's size settles the clear cases. In the others numpy draws the first frames, their cost is
measured, and numba takes over if the rest is worth it. The two give the same bytes, so no picture can tell.
"""

import functools
import statistics
import sys
import threading
import time
from collections import deque

from simcli.base import cache
from simcli.base.errors import warn
from simcli.model.scene import Scene
from simcli.pipeline.backends import numba_problem

# Seconds on one core of a machine on which `_pace` is 1.
_NUMPY_PER_FRAME = 4e-3
_NUMPY_PER_BATCH = 1.2e-3
_NUMPY_PER_SAMPLE = 1.8e-7
_NUMPY_PER_TRIANGLE = 1.6e-7
_NUMBA_TO_IMPORT = 0.22
_NUMBA_TO_LOAD = 0.06
_NUMBA_TO_COMPILE = 6.3
_YARDSTICK = 6.5e-4

_SHARE_SAVED = 0.9
_NUMPY_GAIN_FROM_THREADS = 1.5
_WORST_GUESS = 2.5


class Choice:
    """Any thread may use it."""

    def __init__(self, scene: Scene, size: tuple[int, int], frames: int, jobs: int, later: float = 0.0) -> None:
        """`later` is the `guess_seconds` of all that the process will draw after this scene."""
        self._guess = guess_seconds(size, scene.spec.render.antialias) + _geometry_seconds(scene)
        self._frames, self._later = frames, later
        self._gain = _NUMPY_GAIN_FROM_THREADS if jobs > 1 else 1.0
        self._costs: deque[float] = deque(maxlen=31)
        self._drawn = 0
        self._lock = threading.Lock()
        # The longer the job, the less a trial costs, and so the more a guess must promise to do without one.
        # With a full cache, a trial costs about as much as starting numba, so the guess stands.
        doubt = min(_WORST_GUESS, 1 + frames / 10) if _numba_delay() >= _NUMBA_TO_COMPILE else 1.0
        self._wants_numba = self._pays((self._guess * frames + later) / doubt)
        self._lacks_numba = False
        if not cache.numba_is_installed():
            self._wants_numba = True
            self.settle()  # says that it is missing, however small the job

    @property
    def name(self) -> str:
        return "numba" if self._wants_numba and not self._lacks_numba else "numpy"

    def settle(self) -> str:
        """The back end for the next frame. If that is numba, it has been imported."""
        with self._lock:
            if self.name == "numba" and (problem := numba_problem()):
                self._lacks_numba = True
                warn(f"numba cannot be imported ({problem}), so numpy draws the same pixels more slowly")
            return self.name

    def record(self, seconds: float) -> None:
        """Takes the processor time of a frame that numpy drew."""
        with self._lock:
            self._drawn += 1
            self._costs.append(seconds)
            # One frame says little, since the first also prepares the textures.
            if self._wants_numba or len(self._costs) < 2:
                return
            cost = statistics.median_low(self._costs) / _pace()
            # A job that has outrun what it announced is taken to be half done.
            left = self._frames - self._drawn if self._drawn <= self._frames else self._drawn
            correction = min(max(cost / self._guess, 1 / _WORST_GUESS), _WORST_GUESS)
            self._wants_numba = left > 0 and self._pays(cost * left + self._later * correction)

    def _pays(self, numpy_seconds: float) -> bool:
        return numpy_seconds / self._gain * _SHARE_SAVED >= _numba_delay()


def guess_seconds(size: tuple[int, int], antialias: int) -> float:
    """What a frame of that size may cost numpy on one core, leaving aside its geometry."""
    samples = size[0] * size[1] * antialias * antialias
    return _NUMPY_PER_FRAME + _NUMPY_PER_SAMPLE * samples


def _geometry_seconds(scene: Scene) -> float:
    count = 0
    for shape in scene.shapes.values():
        for part in shape.model.parts:
            count += len(part.mesh.triangles) * (len(part.instances.transforms) if part.instances else 1)
    for spec, bodies in zip(scene.spec.bodies, scene.body_sets, strict=True):
        count += len(bodies.names) * spec.visible * (150 if spec.shape == "sphere" else 20)  # blended ones cost more
    return _NUMPY_PER_TRIANGLE * count + _NUMPY_PER_BATCH * sum(len(each.model.parts) for each in scene.shapes.values())


def _numba_delay() -> float:
    if "simcli.render.software.compiled" in sys.modules:
        return 0.0
    to_import = 0.0 if "numba" in sys.modules else _NUMBA_TO_IMPORT
    return to_import + (_NUMBA_TO_LOAD if cache.is_warm("render", "draw_bands") else _NUMBA_TO_COMPILE)


@functools.cache
def _pace() -> float:
    """How slowly this machine runs Python, which is most of what starting numba consists of."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for number in range(20_000):
            number ^= 1
        times.append(time.perf_counter() - start)
    return min(times) / _YARDSTICK
