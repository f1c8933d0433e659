"""Chooses between the two goldens of a model file: the turntable of the first release, and the full one."""

import contextlib
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import warn
from simcli.harness.commands.settings import Settings
from simcli.harness.record.recording import UnusableGolden
from simcli.harness.record.store import find_golden
from simcli.harness.record.verdict import Verdict
from simcli.harness.wording import some_of
from simcli.model.scene import Scene
from simcli.pipeline.loading import is_model_file, load_scene

_IGNORED_SKINS = "0.1.0"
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


def with_corrections(verdict: Verdict, scene: Scene, golden: Path) -> Verdict:
    """Says so where a failure may come from the skins that the first release left at their nodes."""
    names = [name for name, shape in scene.shapes.items() if shape.model.rig and shape.model.rig.displaces]
    with contextlib.suppress(UnusableGolden):
        if verdict.status == "fail" and names and find_golden(golden).manifest.simcli == _IGNORED_SKINS:
            note = (
                f"simcli {_IGNORED_SKINS} made this golden, and ignored the skin of {some_of(names)}; that is corrected"
            )
            return replace(verdict, details=(*verdict.details, note))
    return verdict
