"""Picks the back end for `software`: `compiled`, unless numpy would finish before the compiler.

The two give the same bytes, so no picture can tell.
"""

import threading

from simcli.base.errors import warn
from simcli.compiler import CompileError, build_all
from simcli.model.drawlist import DrawList
from simcli.render.software.compiled import routines_for

# Work is counted in samples. A triangle costs numpy about as much as one, and a batch as some thousands.
_BATCH_WORK = 7000
_SHADED_SAMPLE_WORK = 50
_COMPILING_WORK = 4_000_000


class BackendChoice:
    """Any thread may use it."""

    _spent = 0
    """By numpy in this process, in place of compiling. Many small jobs add up to a large one."""

    def __init__(self, frames: int) -> None:
        self.name = "numpy"
        """The latest choice."""
        self._left, self._has_failed = frames, False
        self._lock = threading.Lock()

    def settle(self, draw_list: DrawList) -> str:
        """The back end for that frame. If it is `compiled`, all that it needs has been built."""
        with self._lock:
            self.name = "compiled" if not self._has_failed and self._builds(draw_list) else "numpy"
            self._left -= 1
            return self.name

    def _builds(self, draw_list: DrawList) -> bool:
        needed = routines_for(draw_list)
        try:
            if not all(routine.is_compiled(key) for routine, key in needed):
                work = _work_of(draw_list)
                if BackendChoice._spent + work * max(self._left, 1) < _COMPILING_WORK:
                    BackendChoice._spent += work
                    return False
            build_all(needed)
        except CompileError as error:
            self._has_failed = True
            warn(f"{error.problem}, so numpy draws the same pixels more slowly")
        return not self._has_failed


def _work_of(draw_list: DrawList) -> int:
    width, height = draw_list.size
    work = width * height * draw_list.antialias * draw_list.antialias
    work *= _SHADED_SAMPLE_WORK if draw_list.has_shaders else 1
    for batch in draw_list.batches:
        work += _BATCH_WORK + len(batch.mesh.triangles) * (len(batch.instances.transforms) if batch.instances else 1)
    return work
