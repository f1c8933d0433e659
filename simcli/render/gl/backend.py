"""The `gl` back end, which keeps its context on a thread of its own.

A context is current per thread, so this one never disturbs another in the process, whatever made that one, and the
caller's thread is free while a frame is drawn and read back.
"""

import contextlib
import functools
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from simcli.base.errors import SetupError
from simcli.model.drawlist import DrawList, Frame
from simcli.render.gl.context import open_context
from simcli.render.gl.renderer import Renderer
from simcli.render.gl.transfer import Transfer

_FRAMES_AHEAD = 2


class GlBackend:
    """Raises SetupError where OpenGL 3.3 cannot start."""

    name = "gl"

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "simcli-gl")
        try:
            self._renderer = self._thread.submit(lambda: Renderer(open_context())).result()
        except BaseException:
            self._thread.shutdown(wait=False)
            raise
        self.driver = self._renderer.driver
        self._release = weakref.finalize(self, _release, self._thread, self._renderer)

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame:
        return self._thread.submit(self._renderer.draw, draw_list, depth, ids).result()

    def draw_many(self, draw_lists: Iterable[DrawList], *, depth: bool = False, ids: bool = False) -> Iterator[Frame]:
        """The frames in order. Each is fetched only after the next has been sent, while the caller uses the last."""
        ready: deque[Future[Frame]] = deque()
        sent: deque[Future[Transfer]] = deque()

        def fetch_oldest() -> None:
            transfer = sent.popleft()
            ready.append(self._thread.submit(lambda: transfer.result().finish()))

        try:
            for draw_list in draw_lists:
                sent.append(self._thread.submit(self._renderer.start, draw_list, depth, ids))
                if len(sent) > 1:
                    fetch_oldest()
                if len(ready) >= _FRAMES_AHEAD:
                    yield ready.popleft().result()
        finally:
            # Also for a caller that stops early, since fetching a frame frees its buffers.
            while sent and self._release.alive:
                fetch_oldest()
        while ready:
            yield ready.popleft().result()

    def close(self) -> None:
        self._release()
        self._thread.shutdown()


def _release(thread: ThreadPoolExecutor, renderer: Renderer) -> None:
    # At exit the thread has already stopped, and the context goes with the process.
    with contextlib.suppress(RuntimeError):
        thread.submit(renderer.close)
    thread.shutdown(wait=False)


@functools.cache
def gl_problem() -> str | None:
    """Why the `gl` back end cannot run, with the remedy, or None."""
    try:
        GlBackend().close()
    except SetupError as error:
        return str(error)
    return None
