"""Gives a command its renderers: on this machine or on a cluster, for one scene or for a suite."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from simcli.base.errors import InputError
from simcli.formats.text import read_text
from simcli.model.scene import Scene
from simcli.model.spec.document import SceneSpec
from simcli.pipeline.choice import guess_seconds
from simcli.pipeline.rendering import Renderer
from simcli.scene.document import parse_document
from simcli.scene.places import Source


@contextlib.contextmanager
def open_renderers(scheduler: str | None = None, suite: Sequence[Path] = ()) -> Iterator[Callable[..., Renderer]]:
    """Yields what opens a renderer, and is called like `Renderer`.

    `suite` lists the scenes to come, in order, so that `software` weighs starting numba against all of them.
    """
    later, total = {}, 0.0
    for path in reversed(suite):
        later[path] = total
        total += _guess_from_file(path) if path != suite[0] else 0.0

    with contextlib.ExitStack() as stack:
        opener: Callable[..., Renderer] = Renderer
        if scheduler is not None:
            from simcli.pipeline.cluster import connect

            opener = stack.enter_context(connect(scheduler))

        def open_renderer(scene: Scene, backend: str = "software", **options: Any) -> Renderer:
            return opener(scene, backend, later=later.get(scene.path, 0.0) if scene.path else 0.0, **options)

        yield open_renderer


def _guess_from_file(path: Path) -> float:
    """Loads no asset and runs no code. What is wrong with a file is reported when its turn comes."""
    usual = SceneSpec()
    try:
        is_toml = path.suffix.lower() == ".toml"
        tables = parse_document(Source(str(path), path.parent, read_text(path))) if is_toml else {}
        looks, frames = tables.get("render", {}), tables.get("time", {}).get("frames", usual.time.frames)
        width, height = map(int, looks.get("size", usual.render.size))
        seconds = guess_seconds((width, height), int(looks.get("antialias", 1))) * int(frames)
        return max(seconds, 0.0) if tables.get("golden", {}).get("enabled", True) else 0.0
    except (InputError, OSError, AttributeError, TypeError, ValueError, OverflowError):
        return 0.0
