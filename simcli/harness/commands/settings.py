"""How a test is run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from simcli.model.state import Snapshot
from simcli.pipeline.rendering import Renderer

DEFAULT_GOLDEN = Path("golden")
DEFAULT_RESULTS = Path("simcli-results")

Progress = Callable[[Iterable[Snapshot], int, str], Iterator[Snapshot]]
"""Passes on a run's snapshots, given their number and the scene's name."""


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
