"""How a test is run."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from simcli.harness.record.results import DEFAULT_RESULTS
from simcli.harness.sources.scene import Progress, SceneSource
from simcli.model.scene import Scene
from simcli.pipeline.rendering import Renderer

DEFAULT_GOLDEN = Path("golden")


@dataclass(frozen=True, kw_only=True)
class Settings:
    golden: Path = DEFAULT_GOLDEN
    """Holds a folder for each scene."""
    results: Path = DEFAULT_RESULTS
    backend: str | None = None
    """None is `software`, or `gl` for a scene that only GL can draw."""
    jobs: int | None = None
    update: bool = False
    allow_blank: bool = False
    overrides: tuple[str, ...] = ()
    allow_code: bool = True
    progress: Progress | None = None
    open_renderer: Callable[..., Renderer] = Renderer
    """Called as `(scene, backend, jobs=, frames=)`. The result is entered, and only its `driver` and `map` are used."""

    @contextlib.contextmanager
    def open_source(self, scene: Scene, backend: str) -> Iterator[SceneSource]:
        with self.open_renderer(scene, backend, jobs=self.jobs, frames=scene.spec.time.frames) as renderer:
            yield SceneSource(scene, renderer, self.jobs, self.progress)
