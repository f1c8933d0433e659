"""Tries the ways in which a model file gets broken against its golden's inventory."""

import warnings
from collections.abc import Iterator

from simcli.base.errors import SimcliWarning
from simcli.harness.judge.inventory import changes_between
from simcli.harness.record.recording import Recording
from simcli.model.scene import Scene


def try_sabotage(scene: Scene, golden: Recording | None) -> list[tuple[str, bool]]:
    """Each change in words, and whether it was caught."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SimcliWarning)  # those of the file itself were given when it was loaded
        return list(_outcomes(scene, golden))


def _outcomes(scene: Scene, golden: Recording | None) -> Iterator[tuple[str, bool]]:
    if scene.path is None or golden is None or (expected := golden.inventory()) is None:
        return
    from simcli.assets.models import ModelFile
    from simcli.assets.models.inventory import inventory_of
    from simcli.assets.models.sabotage import sabotaged

    for words, broken in sabotaged(ModelFile(scene.path)):
        yield words, bool(changes_between(expected, inventory_of(broken)))
