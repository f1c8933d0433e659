"""Gives a command its renderers: on this machine, or on a cluster."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from simcli.pipeline.rendering import Renderer


@contextlib.contextmanager
def open_renderers(scheduler: str | None = None, suite: Sequence[Path] = ()) -> Iterator[Callable[..., Renderer]]:
    """Yields what opens a renderer, called like `Renderer`."""
    yield Renderer
