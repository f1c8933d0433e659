"""How a test is run."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from simcli.harness.record.results import DEFAULT_RESULTS
from simcli.harness.sources.scene import Progress, SceneSource
from simcli.model.scene import Scene
from simcli.pipeline.rendering import Renderer

if TYPE_CHECKING:
    from simcli.harness.sources.engine import EngineSource

DEFAULT_GOLDEN = Path("golden")


@dataclass(frozen=True, kw_only=True)
class Settings:
    golden: Path = DEFAULT_GOLDEN
    """Holds a folder for each scene."""
    results: Path = DEFAULT_RESULTS
    backend: str | None = None
    """None is `software`, or `gl` where GL drew the golden."""
    jobs: int | None = None
    update: bool = False
    upgrade: bool = False
    """Whether an update also rewrites older goldens with today's fuller checks."""
    allow_blank: bool = False
    overrides: tuple[str, ...] = ()
    allow_code: bool = True
    progress: Progress | None = None
    open_renderer: Callable[..., Renderer] = Renderer
    """Called as `(scene, backend, jobs=, frames=)`. The result is entered, and only its `driver` and `map` are used."""

    @contextlib.contextmanager
    def open_source(
        self, scene: Scene, backend: str, environment: Mapping[str, str] | None = None
    ) -> "Iterator[SceneSource | EngineSource]":
        with self.open_renderer(scene, backend, jobs=self.jobs, frames=scene.spec.time.frames) as renderer:
            if not scene.engine:
                yield SceneSource(scene, renderer, self.jobs, self.progress)
                return
            from simcli.harness.sources.engine import EngineSource

            scenery = replace(scene, engine=None, spec=replace(scene.spec, expect=()))
            yield EngineSource(scene, SceneSource(scenery, renderer, self.jobs, self.progress), environment)
