"""Gives a command its renderers: on this machine or on a cluster."""

import contextlib
from collections.abc import Callable, Iterator

from simcli.pipeline.rendering import Renderer


@contextlib.contextmanager
def open_renderers(scheduler: str | None = None) -> Iterator[Callable[..., Renderer]]:
    """Yields what opens a renderer, and is called like `Renderer`."""
    if scheduler is None:
        yield Renderer
        return
    from simcli.pipeline.cluster import connect

    with connect(scheduler) as open_renderer:
        yield open_renderer
