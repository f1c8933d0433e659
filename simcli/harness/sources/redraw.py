"""Draws frames of which a golden keeps only digests. A picture counts only if it has the golden's digest.

No code runs that today's scene does not name: whatever other code steered takes its poses from the trajectory.
"""

import contextlib
import dataclasses
import itertools
import re
import tempfile
import tomllib
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from simcli.base.errors import InputError, SimcliError
from simcli.base.paths import paths_in
from simcli.formats.text import read_text
from simcli.harness.record.digests import ValuesByName
from simcli.harness.record.git import Repository
from simcli.harness.record.inputs import Inputs, bare_key, input_changes, leaves, recorded
from simcli.harness.record.manifest import MANIFEST
from simcli.harness.record.recording import Recording
from simcli.harness.record.stills import FrameDigester, Still
from simcli.harness.sources.inputs import inputs_of
from simcli.harness.sources.scene import SceneSource
from simcli.model.scene import Scene
from simcli.model.spec.entities import CAMERA
from simcli.model.state import Snapshot
from simcli.model.values import Color
from simcli.pipeline.engine_run import follow_poses
from simcli.pipeline.loading import CONTROLLERS, build_scene
from simcli.scene.document import parse_document
from simcli.scene.places import SceneText

OpenSource = Callable[[Scene], AbstractContextManager[Any]]

_FAILURES = (SimcliError, OSError, ValueError, LookupError, TypeError, AttributeError)
"""Old keys may no longer make a scene in any number of ways, and none of them may end the test."""
Document = dict[str, Any]

_BODY_KEYS = ("file", "disc", "plummer")
_BARE_WORD = re.compile(r"(?<=[\[ ])(?!(?:true|false)[,\]])([^\d\s\[\]\-][^,\[\]]*)")
_EVENT = re.compile(r"(\w+) ?(.*?)((?:(?:^| |(?<= ))-?[\d.]+(?:e[-+]?\d+)?)*)")
_NO_NUMBERS = ("press", "release", "camera", "remove")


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
        for document, folder in scenes:
            for follows in (True,) if golden.manifest.of_engine else (False, True):
                with contextlib.suppress(*_FAILURES):
                    past = build_scene(_without_other_code(document, scene, follows), name=scene.name, folder=folder)
                    with open_source(past) as source:
                        found |= _draw(source, golden, {n: wanted[n] for n in wanted.keys() - found}, follows)
                if found.keys() == wanted.keys():
                    return found, ""
    return found, reason[-1]


def _past_scenes(scene: Scene, golden: Recording, reason: list[str]) -> Any:
    """Candidates for the golden's scene, as tables and a folder, the cheapest first. Appends obstacles to `reason`."""
    inputs = golden.inputs()
    with contextlib.suppress(*_FAILURES):
        yield _document_of(inputs, scene, lambda path: path), _folder_of(scene)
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

            folders = {_folder_of(scene), *(path.parent for path in paths_in(scene.spec))}
            repository.check_out(commit, [f for f in folders if locate(f) != f] or [golden.folder], Path(scratch))
            shallow = "the clone is shallow, so the commit that wrote the golden may be missing (fetch-depth: 0)"
            reason.append(
                f"{needs}, and {shallow if repository.is_shallow else f'commit {commit[:10]} does not give it'}"
            )
            yield _document_of(inputs, scene, locate), locate(_folder_of(scene))
            if scene.path and scene.path.suffix == ".toml" and (file := locate(scene.path)).is_file():
                yield parse_document(SceneText(str(file), file.parent, read_text(file))), file.parent
    except _FAILURES as error:
        reason += [f"{needs}, and {getattr(error, 'problem', error)}"] * bool(changes)


def _without_other_code(document: Document, scene: Scene, follows: bool) -> Document:
    """Each class is today's, as it is already loaded. With `follows` no object is steered at all."""
    plugins = (*scene.controllers.values(), *scene.forces.values())
    classes = {plugin.cls.__qualname__: plugin.cls for plugin in plugins if plugin.source is not None}

    def known(table: Any) -> Document | None:
        table = table if isinstance(table, dict) else {"type": table}
        if isinstance(kind := table["type"], str) and kind in CONTROLLERS.built_in:
            return table
        return None if follows else table | {"type": kind if isinstance(kind, type) else classes[kind.split(":")[-1]]}

    def steered(holder: Document) -> Document:
        if "controller" not in holder:
            return holder
        if table := known(holder["controller"]):
            return holder | {"controller": table}
        return {key: value for key, value in holder.items() if key not in ("controller", "select_key")}

    kept = {key: value for key, value in document.items() if key not in ("engine", "expect")}
    kept["object"] = [steered(item) for item in document.get("object", ())]
    kept["force"] = [table for force in document.get("force", ()) if (table := known(force))]
    if camera := document.get("camera"):
        kept["camera"] = steered(camera) | {"mode": [steered(mode) for mode in camera.get("mode", ())]}
    if follows:
        kept["input"] = {key: value for key, value in document.get("input", {}).items() if key != "bindings"}
    return kept


def _draw(source: SceneSource, golden: Recording, wanted: dict[int, str | None], follows: bool) -> dict[int, Still]:
    scene, frames = source.scene, sorted(wanted)
    snapshots = _following(scene, golden, frames) if follows else source.simulation().snapshots(frames)
    stills = source.draw(snapshots, FrameDigester(True, frozenset(frames), ignored=scene.spec.golden.ignore_regions))
    return {frame: still for frame, still in zip(frames, stills, strict=False) if still.digest == wanted[frame]}


def _following(scene: Scene, golden: Recording, frames: list[int]) -> Iterator[Snapshot]:
    """A scene's trajectory is in world space and after animation, so only what has neither can be posed from it."""
    ticks = {frame * scene.spec.time.ticks_per_frame for frame in frames}
    specs = dict(zip(scene.names, scene.entity_specs, strict=False))

    def poses(table: ValuesByName) -> ValuesByName:
        if golden.manifest.of_engine:
            return table
        free = {name: spec for name, spec in specs.items() if name in table and not (spec.parent or spec.animate)}
        turned = {name for name, spec in free.items() if any(getattr(spec, "rotation", ()))}
        return {name: {key: table[name][key] for key in "xyz"} if name in turned else table[name] for name in free}

    document = (table for _, table in itertools.islice(golden.states(), max(ticks) + 1))
    for tick, (table, snapshot) in enumerate(follow_poses(scene, document, poses)):
        if tick in ticks:
            drawn = snapshot()
            zoom = drawn.state.zoom if golden.manifest.of_engine else table[CAMERA]["zoom"]
            yield dataclasses.replace(drawn, state=dataclasses.replace(drawn.state, zoom=zoom))


def _document_of(inputs: Inputs, scene: Scene, locate: Callable[[Path], Path]) -> Document:
    """A golden has only the name of a file and the digest of a long value, so these are taken from today's scene."""
    items = {item.name: item for item in scene.spec.object}
    items |= dict(zip((bodies.name for bodies in scene.body_sets), scene.spec.bodies, strict=True))  # type: ignore[arg-type]
    folders = list(dict.fromkeys([_folder_of(scene), *(path.parent for path in paths_in(scene.spec))]))

    def table(keys: Mapping[str, str], today: Any) -> Document:
        tree: Document = {}
        known = dict(leaves("", today)) if today else {}
        for key, text in keys.items():
            if key == bare_key(key):
                same = key in known and recorded(known[key]) == text
                _put(tree, key.split("."), _written(known[key], locate) if same else _parsed(text, folders, locate))
        return _with_lists(tree)

    document = table(inputs.settings, scene.spec)
    for name, keys in inputs.objects.items():
        kind = "bodies" if any(key.partition(".")[0] in _BODY_KEYS for key in keys) else "object"
        document.setdefault(kind, []).append({"name": name} | table(keys, items.get(name)))
    document.setdefault("input", {})["script"] = "\n".join(_lines(inputs))
    if "position" in (camera := document.setdefault("camera", {})):  # it is recorded as it was framed
        for key in ("frame", *(("heading", "pitch") if "look_at" in camera else ())):
            camera.pop(key, None)
    return document


def _folder_of(scene: Scene) -> Path:
    return scene.path.parent if scene.path else Path()


def _put(tree: Document, path: list[str], value: Any) -> None:
    for part in path[:-1]:
        tree = tree.setdefault(part, {})
    tree[path[-1]] = value


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    items = {key: _with_lists(value) for key, value in node.items()}
    return list(items.values()) if items and list(items) == list(map(str, range(len(items)))) else items


def _written(value: Any, locate: Callable[[Path], Path]) -> Any:
    if isinstance(value, Color | Path):
        return str(value) if isinstance(value, Color) else locate(value).absolute().as_posix()
    if isinstance(value, Mapping):
        return {}
    return [_written(item, locate) for item in value] if isinstance(value, tuple | list) else value


def _parsed(text: str, folders: list[Path], locate: Callable[[Path], Path]) -> Any:
    with contextlib.suppress(ValueError):
        quoted = _BARE_WORD.sub(r'"\1"', text) if text.startswith("[") else text
        return tomllib.loads(f"value = {quoted}")["value"]
    if "." in text and text == Path(text).name:
        for folder in map(locate, folders):
            for place in (folder, *(folder.iterdir() if folder.is_dir() else ())):
                if (place / text).is_file():
                    return (place / text).absolute().as_posix()
    return text


def _lines(inputs: Inputs) -> Iterator[str]:
    for tick, events in inputs.script.items():
        for event in events.split("; "):
            verb, _, subject = event.partition(" ")
            numbers = ""
            if verb == "clip":
                subject, *playback = subject.rsplit(" ", 3)
                numbers = " ".join(playback)
            elif verb not in _NO_NUMBERS and (found := _EVENT.fullmatch(event)):
                subject, numbers = found[2], found[3]
            yield " ".join(filter(None, (tick, verb, subject and f'"{subject}"', numbers.strip())))
