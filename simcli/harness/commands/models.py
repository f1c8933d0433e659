"""Chooses between the two goldens of a model file: the turntable of the first release, and the full one."""

import contextlib
from pathlib import Path

from simcli.base.errors import warn
from simcli.harness.commands.settings import Settings
from simcli.harness.record.recording import UnusableGolden
from simcli.harness.record.store import find_golden
from simcli.model.scene import Scene
from simcli.pipeline.loading import is_model_file, load_scene

_CHECKS_LESS = (
    "an older model golden checks only a turntable in diffuse light. "
    "`simcli test --update --upgrade` would also check materials, rigs, clips and the underside"
)


def load_for_golden(path: Path, settings: Settings, golden: Path, *, advise: bool = False) -> Scene:
    """A model's golden keeps its kind until it is upgraded. The advice is the same for all, so it is shown once."""
    full = is_model_file(path)
    if full and not (settings.update and settings.upgrade):
        with contextlib.suppress(UnusableGolden):
            full = find_golden(golden).manifest.has_inventory
        if advise and not full:
            warn(_CHECKS_LESS)
    return load_scene(path, overrides=settings.overrides, allow_code=settings.allow_code, full=full)
