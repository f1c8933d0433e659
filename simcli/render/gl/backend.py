"""The `gl` back end."""

import functools
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

from simcli.base.errors import SimcliError
from simcli.model.drawlist import DrawList, Frame
from simcli.render.gl.context import open_context
from simcli.render.gl.renderer import GlRenderer
from simcli.render.gl.transfer import Transfer
from simcli.render.gl.worker import Worker


class GlBackend:
    """Raises SetupError where OpenGL 3.3 cannot start."""

    name = "gl"

    def __init__(self) -> None:
        self._worker = Worker()
        try:
            self._renderer = self._worker.submit(lambda: GlRenderer(open_context())).result()
        except BaseException:
            self._worker.stop()
            raise
        self.driver = self._renderer.driver
        self._release = weakref.finalize(self, self._worker.stop, self._renderer.close)

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame:
        return self._worker.submit(functools.partial(self._renderer.draw, draw_list, depth, ids)).result()

    def draw_many(self, draw_lists: Iterable[DrawList], *, depth: bool = False, ids: bool = False) -> Iterator[Frame]:
        """The frames in order. Each is fetched only after the next has been sent, while the caller uses the last."""
        sent: deque[Future[Transfer]] = deque()
        fetched: deque[Future[Frame]] = deque()

        def fetch_oldest() -> None:
            transfer = sent.popleft()
            fetched.append(self._worker.submit(lambda: transfer.result().finish()))

        for draw_list in draw_lists:
            sent.append(self._worker.submit(functools.partial(self._renderer.start, draw_list, depth, ids)))
            if len(sent) > 1:
                fetch_oldest()
            if len(fetched) > 1:
                yield fetched.popleft().result()
        while sent:
            fetch_oldest()
        while fetched:
            yield fetched.popleft().result()

    def close(self) -> None:
        self._release()


@functools.cache
def gl_problem() -> str | None:
    """Why the `gl` back end cannot run, with the remedy, or None."""
    try:
        GlBackend().close()
    except SimcliError as error:
        return str(error)
    return None
