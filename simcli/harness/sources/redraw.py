"""Draws frames of which a golden keeps only digests. A picture counts only if it has the golden's digest.

No code runs that today's scene does not name: whatever other code steered takes its poses from the trajectory.
"""

import contextlib
import dataclasses
import itertools
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from simcli.base.errors import InputError, SimcliError
from simcli.formats.text import read_text
from simcli.harness.record.digests import Table
from simcli.harness.record.history import Repository
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import Still, Study
from simcli.harness.sources.inputs import inputs_of
from simcli.harness.sources.scene import SceneSource
from simcli.harness.sources.tables import Tables, files_of, folder_of, tables_of
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import Snapshot
from simcli.pipeline.engine_run import posed
from simcli.pipeline.loading import CONTROLLERS, build_scene
from simcli.scene.document import parse_document
from simcli.scene.places import Source

OpenSource = Callable[[Scene], AbstractContextManager[Any]]

_FAILURES = (SimcliError, OSError, ValueError, LookupError, TypeError, AttributeError)
"""Old keys may no longer make a scene in any number of ways, and none of them may cost the verdict."""


def redraw(
    scene: Scene, golden: Recording, frames: Collection[int], open_source: OpenSource
) -> tuple[dict[int, Still], str]:
    """The frames that could be had, and why the others could not."""
    if golden.manifest.of_engine and not golden.inputs().objects:
        return {}, "Only the engine as it was could draw this frame. More key frames, or a tolerant golden, store it"
    wanted = {
        n: still.digest for n, still in enumerate(itertools.islice(golden.stills(), max(frames) + 1)) if n in frames
    }
    found: dict[int, Still] = {}
    reason = ["Redrawn from the golden's keys, this frame is not the golden's, so simcli itself may have changed"]
    with warnings.catch_warnings(), contextlib.closing(_past_scenes(scene, golden, reason)) as scenes:
        warnings.simplefilter("ignore")
        for tables, folder in scenes:
            for follows in (True,) if golden.manifest.of_engine else (False, True):
                with contextlib.suppress(*_FAILURES):
                    past = build_scene(_without_other_code(tables, scene, follows), name=scene.name, folder=folder)
                    with open_source(past) as source:
                        found |= _draw(source, golden, {n: wanted[n] for n in wanted.keys() - found}, follows)
                if found.keys() == wanted.keys():
                    return found, ""
    return found, reason[-1]


def _past_scenes(scene: Scene, golden: Recording, reason: list[str]) -> Any:
    """Tables with their folder, the cheapest first. It adds to `reason` what stands in the way."""
    inputs = golden.inputs()
    with contextlib.suppress(*_FAILURES):
        yield tables_of(inputs, scene, lambda path: path), folder_of(scene)
    changes = [change for change in input_changes(inputs, inputs_of(scene)) if change.kind in ("asset", "code")]
    files = ", ".join(dict.fromkeys((change.expected or change.actual or "").partition(" ")[2] for change in changes))
    needs = f"Redrawing needs the old {files}" if changes else "The golden's keys alone do not redraw this frame"
    try:
        repository = Repository.around(golden.folder)
        if (commit := repository.last_change(golden.folder / MANIFEST)) is None:
            raise InputError("the golden is not committed")
        with tempfile.TemporaryDirectory(prefix="simcli-") as scratch:

            def locate(path: Path) -> Path:
                is_ours = path.resolve().is_relative_to(repository.root)
                return Path(scratch, repository.inside(path)) if is_ours else path

            folders = {folder_of(scene), *(path.parent for path in files_of(scene))}
            repository.check_out(commit, [f for f in folders if locate(f) != f] or [golden.folder], Path(scratch))
            shallow = "the clone is shallow, so the commit that wrote the golden may be missing (fetch-depth: 0)"
            reason.append(
                f"{needs}, and {shallow if repository.is_shallow else f'commit {commit[:10]} does not give it'}"
            )
            yield tables_of(inputs, scene, locate), locate(folder_of(scene))
            if scene.path and scene.path.suffix == ".toml" and (file := locate(scene.path)).is_file():
                yield parse_document(Source(str(file), file.parent, read_text(file))), file.parent
    except _FAILURES as error:
        reason += [f"{needs}, and {getattr(error, 'problem', error)}"] * bool(changes)


def _without_other_code(tables: Tables, scene: Scene, follows: bool) -> Tables:
    """Each class is today's, as it is already loaded. With `follows` no object is steered at all."""
    plugins = (*scene.controllers.values(), *scene.forces.values())
    classes = {plugin.cls.__qualname__: plugin.cls for plugin in plugins if plugin.source is not None}

    def known(table: Any) -> Tables | None:
        table = table if isinstance(table, dict) else {"type": table}
        if isinstance(kind := table["type"], str) and kind in CONTROLLERS.built_in:
            return table
        return None if follows else table | {"type": kind if isinstance(kind, type) else classes[kind.split(":")[-1]]}

    def steered(holder: Tables) -> Tables:
        if "controller" not in holder:
            return holder
        if table := known(holder["controller"]):
            return holder | {"controller": table}
        return {key: value for key, value in holder.items() if key not in ("controller", "select_key")}

    kept = {key: value for key, value in tables.items() if key not in ("engine", "expect")}
    kept["object"] = [steered(item) for item in tables.get("object", ())]
    kept["force"] = [table for force in tables.get("force", ()) if (table := known(force))]
    if camera := tables.get("camera"):
        kept["camera"] = steered(camera) | {"mode": [steered(mode) for mode in camera.get("mode", ())]}
    if follows:
        kept["input"] = {key: value for key, value in tables.get("input", {}).items() if key != "bindings"}
    return kept


def _draw(source: SceneSource, golden: Recording, wanted: dict[int, str | None], follows: bool) -> dict[int, Still]:
    scene, frames = source.scene, sorted(wanted)
    snapshots = _following(scene, golden, frames) if follows else source.simulation().snapshots(frames)
    stills = source.draw(snapshots, Study(True, frozenset(frames), ignored=scene.spec.golden.ignore_regions))
    return {frame: still for frame, still in zip(frames, stills, strict=False) if still.digest == wanted[frame]}


def _following(scene: Scene, golden: Recording, frames: list[int]) -> Iterator[Snapshot]:
    """A scene's trajectory is in world space and after animation, so only what has neither can be posed from it."""
    ticks = {frame * scene.spec.time.ticks_per_frame for frame in frames}
    specs = dict(zip(scene.names, scene.entity_specs, strict=False))

    def poses(table: Table) -> Table:
        if golden.manifest.of_engine:
            return table
        free = {name: spec for name, spec in specs.items() if name in table and not (spec.parent or spec.animate)}
        turned = {name for name, spec in free.items() if any(getattr(spec, "rotation", ()))}
        return {name: {key: table[name][key] for key in "xyz"} if name in turned else table[name] for name in free}

    tables = (table for _, table in itertools.islice(golden.states(), max(ticks) + 1))
    for tick, (table, snapshot) in enumerate(posed(scene, tables, poses)):
        if tick in ticks:
            drawn = snapshot()
            zoom = drawn.state.zoom if golden.manifest.of_engine else table[CAMERA]["zoom"]
            yield dataclasses.replace(drawn, state=dataclasses.replace(drawn.state, zoom=zoom))
