"""From a scene's tables to a `Scene`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from simcli.base import limits
from simcli.base.arrays import quietly
from simcli.base.errors import suggest, warn
from simcli.formats.text import read_text
from simcli.model.scene import BodySet, Event, Plugin, Scene, Shape
from simcli.model.spec.document import SCENE_FORMAT, SceneSpec
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE
from simcli.model.spec.looks import TextureSpec
from simcli.scene.assets import AssetLoader
from simcli.scene.body_sets import load_body_sets
from simcli.scene.consistency import check_references, check_scene, check_totals
from simcli.scene.engine import load_engine
from simcli.scene.model_checks import check_clips_and_joints, check_lighting, rig_of
from simcli.scene.names import UniqueNames, name_objects
from simcli.scene.places import Place, SceneText
from simcli.scene.plugins import PluginKind, PluginLoader
from simcli.scene.script import ScriptContext, parse_script
from simcli.scene.validation import read_table, read_value


@quietly
def read_scene(
    document: Mapping[str, Any],
    source: SceneText,
    *,
    name: str,
    path: Path | None,
    controller_kind: PluginKind,
    force_kind: PluginKind,
    allow_code: bool,
) -> Scene:
    root = Place(source)
    _check_before_reading(document, root)
    spec, unique = name_objects(read_table(SceneSpec, document, root), root)
    check_references(spec, root)
    check_scene(spec, document, root)
    check_totals(spec, root)

    plugins = PluginLoader(allow_code, spec.input.bindings)
    controllers = _load_controllers(spec, plugins, controller_kind, root)
    forces = _load_forces(spec, plugins, force_kind, unique, root)
    check_references(spec, root)
    if spec.engine is None:  # an engine asks for any action that the scene binds
        _check_bindings(spec, [*controllers.values(), *forces.values()], controller_kind, root / "input" / "bindings")

    body_sets = load_body_sets(spec, unique, root / "bodies")
    assets = AssetLoader(pbr=spec.render.shading == "pbr")
    shapes = {
        item.name: assets.shape(item, root / "object" / index)
        for index, item in enumerate(spec.object)
        if item.shape or item.model
    }
    check_clips_and_joints(spec, shapes, root)
    events = _load_script(spec, body_sets, shapes, root / "input" / "script")
    engine = load_engine(spec, events, root, allow_code)
    sky = assets.sky(spec.sky, root / "sky") if spec.sky else None
    passes = tuple(assets.screen_pass(item, root / "pass" / index) for index, item in enumerate(spec.pass_))
    check_lighting(spec, shapes, root)
    panorama = spec.render.environment and assets.texture(TextureSpec(file=spec.render.environment), root / "render")
    scene = Scene(name, path, spec, shapes, body_sets, sky, passes, events, controllers, forces, engine)
    return replace(scene, environment=panorama.image) if panorama else scene


def warn_of_unplayed(scene: Scene) -> None:
    """An event acts on the step that follows its tick, so one at the last tick is already too late."""
    looks = [tick for each in scene.spec.expect for tick in (each.tick, each.by_tick) if tick]
    last = max(scene.spec.time.last_tick, *looks, 0)
    played = {event.line for event in scene.events if event.tick < last}
    if late := list({event.line: event.text for event in scene.events if event.line not in played}.values()):
        lines = ", ".join(f"`{text}`" for text in late[:3]) + f" and {len(late) - 3:,} more" * (len(late) > 3)
        verb = "is" if len(late) == 1 else "are"
        warn(f"{scene.name}: the run ends at tick {last}, so {lines} {verb} never played. Raise time.frames.")


def _check_before_reading(document: Mapping[str, Any], root: Place) -> None:
    """A newer scene is refused as such, before its new keys are reported as unknown."""
    if (version := read_value(document.get("format", SCENE_FORMAT), int, root / "format")) > SCENE_FORMAT:
        problem = f"the scene has format {version}, which is newer than this simcli reads ({SCENE_FORMAT})"
        raise (root / "format").error(problem, "Upgrade simcli.")
    if isinstance(objects := document.get("object"), list | tuple):
        (root / "object").within(limits.OBJECTS, len(objects))


def _load_controllers(
    spec: SceneSpec, plugins: PluginLoader, kind: PluginKind, root: Place
) -> dict[tuple[str, str], Plugin]:
    holders = [
        (CAMERA, DEFAULT_MODE, spec.camera.controller, root / "camera"),
        *(
            (CAMERA, mode.name, mode.controller, root / "camera" / "mode" / i)
            for i, mode in enumerate(spec.camera.mode)
        ),
        *((item.name, DEFAULT_MODE, item.controller, root / "object" / i) for i, item in enumerate(spec.object)),
    ]
    parents = {CAMERA: spec.camera.parent, **{item.name: item.parent for item in spec.object}}
    controllers = {}
    for name, mode, table, place in holders:
        if table is not None:
            controllers[name, mode] = plugin = plugins.load(kind, table, place / "controller")
            if parents[name] and getattr(plugin.cls, "in_world_space", False):
                problem = f"`{table['type']}` works in world space, so {name!r} cannot have a parent"
                raise (place / "parent").error(problem, "Remove the parent.")
    return controllers


def _load_forces(
    spec: SceneSpec, plugins: PluginLoader, kind: PluginKind, unique: UniqueNames, root: Place
) -> dict[str, Plugin]:
    forces = {}
    for index, table in enumerate(spec.force):
        place = root / "force" / index
        force = plugins.load(kind, table, place, also=("name",))
        wish = read_value(table.get("name", force.cls.__name__.lower()), str, place / "name")
        if (name := unique.claim(wish, "force")) != wish and "name" in table:
            raise (place / "name").error(f"the name {wish!r} is taken or not allowed", "Choose another.")
        forces[name] = force
    return forces


def _check_bindings(spec: SceneSpec, used: list[Plugin], kind: PluginKind, place: Place) -> None:
    classes: list[Any] = [*kind.built_in.values(), *(plugin.cls for plugin in used)]
    actions = sorted({action for cls in classes for action in cls.actions})
    for action in spec.input.bindings:
        if action not in actions:
            raise (place / action).error(f"no controller has the action {action!r}", suggest(action, actions))


def _load_script(
    spec: SceneSpec, body_sets: tuple[BodySet, ...], shapes: Mapping[str, Shape], place: Place
) -> tuple[Event, ...]:
    def mass_of(name: str) -> float | None:
        return next((float(found.mass[found.names.index(name)]) for found in body_sets if name in found.names), None)

    context = ScriptContext(spec, mass_of, lambda name: rig_of(shapes, name))
    if spec.input.file is not None:
        if not (text := read_text(spec.input.file)).strip():
            warn(f"{spec.input.file}: the script is empty")
        return parse_script(text, context, str(spec.input.file))
    source = place.source
    script, line = spec.input.script or "", None if place.is_overridden else source.line_of(place.path)
    opening = source.text.split("\n")[line - 1] if line else ""
    # Lines that were joined with \n are not lines of the file.
    if line is None or ("\n" in script and '"""' not in opening and "'''" not in opening):
        return parse_script(script, context, f"{source.file}: {place}")
    return parse_script(script, context, source.file, line + opening.endswith(('"""', "'''")))
