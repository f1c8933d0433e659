"""Classifies the edits between two sets of inputs, and finds the objects whose pixels they could change."""

import functools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from simcli.harness.record.inputs import Inputs, bare_key, changed_keys, input_changes
from simcli.harness.record.verdict import InputChange
from simcli.model.spec.entities import CAMERA

PAINT = ("color", "unlit", "emissive", "texture", "vertex_colors", "height_colors", "materials")
SURFACE = (*PAINT, "opacity", "alpha", "double_sided", "shader", "faceted", "line_width")
EFFECTS = ("trail", "flare")
INHERITED = ("scale", "rotation", "animate", "clip")
_UNDRAWN = ("mass", "velocity", "fixed", "solid", "select_key", "spawn", "restitution", "friction", "face_velocity")
_LENS = ("fov", "fx", "fy", "cx", "cy", "projection", "half_height", "near", "far")
_FITTED = ("position", "look_at", "half_height", "near", "far")
Sign = Literal["outlines", "objects", "anything", "background"]
"""What must have changed in the picture for a setting to be the cause."""

_SETTINGS: tuple[tuple[str, tuple[str, ...], Sign | None], ...] = (
    ("the size", ("render.size",), None),
    ("the antialiasing", ("render.antialias",), None),
    ("ticks_per_frame", ("time.ticks_per_frame",), None),
    ("the lens", ("camera.fov", "camera.half_height", "camera.near", "camera.far"), "outlines"),
    ("the lens", ("camera.projection", "camera.fx", "camera.fy", "camera.cx", "camera.cy"), None),
    ("the light", ("light", "render.ambient"), "objects"),
    ("the shading", ("render.shading", "render.tone", "render.exposure"), "anything"),
    ("ignore_regions", ("golden.ignore_regions",), None),
    ("a full-screen shader", ("pass",), "anything"),
    ("the background", ("render.background",), "background"),
    ("the sky", ("sky",), "background"),
)
_VIEW = tuple(f"camera.{key}" for key in ("position", "look_at", "heading", "pitch", "roll", "controller"))
"""An engine's state does not hold the camera that the scene gives it."""


class Edits:
    """Leaves out the camera keys that automatic framing set: those in `fitted` or, by default, any that it can set."""

    def __init__(self, expected: Inputs, actual: Inputs, fitted: Collection[str] | None = None) -> None:
        self.expected, self.actual = expected, actual
        self.objects = {
            name: [*map(bare_key, changed_keys(expected.objects.get(name, {}), actual.objects.get(name, {})))]
            for name in expected.objects | actual.objects
            if expected.objects.get(name) != actual.objects.get(name)
        }
        settings = [*map(bare_key, changed_keys(expected.settings, actual.settings))]
        framed = all("camera.frame" in side.settings for side in (expected, actual))
        starts = tuple(f"camera.{key}" for key in (_FITTED if fitted is None else fitted) if framed)
        self._refitted = [key for key in settings if key.startswith(starts)]
        written = [key for key in settings if key not in self._refitted]
        if not (any(key.startswith("camera.") for key in written) or self.objects):
            self._refitted, written = [], settings  # nothing else can have moved them
        self.settings = written

    @property
    def changes(self) -> list[InputChange]:
        return [change for change in input_changes(self.expected, self.actual) if change.key not in self._refitted]

    @functools.cached_property
    def reshaped(self) -> list[str]:
        """The objects whose edits may have changed their shape or place."""
        return [name for name in self.objects if not all(k.startswith(SURFACE + EFFECTS) for k in self.drawn(name))]

    @property
    def reframed(self) -> bool:
        """Whether the camera stands elsewhere only because what it frames has changed."""
        moves = (key.removeprefix("camera.") for key in self._refitted)
        return any(not key.startswith(("near", "far")) for key in moves) and not self._places_camera

    def drawn(self, name: str) -> list[str]:
        """The object's edited keys that can change a picture whose state is the same."""
        keys = self.actual.objects.get(name, {})
        undrawn = _UNDRAWN + ("controller",) * ("code:controller" not in keys) + ("radius",) * ("shape" in keys)
        undrawn += ("alpha_cutoff",) * (keys.get("alpha") != "mask")
        is_set = any(key.startswith(("asset:bodies", "disc", "plummer")) for key in keys)
        return [key for key in self.objects.get(name, ()) if is_set or not key.startswith(undrawn)]

    def moves(self, name: str) -> bool:
        """Whether an edit of the entity can change its own state."""
        if name == CAMERA:
            return any(key.startswith("camera.") and not key[7:].startswith(_LENS) for key in self.settings)
        idle = (*SURFACE, *EFFECTS, "visible", "solid", "wireframe", "segments")
        return any(not key.startswith(idle) for key in self.objects.get(name, ()))

    def ancestors(self, name: str) -> Iterator[str]:
        """The nearest first."""
        seen = {name}
        while True:
            keys = self.actual.objects.get(name, {})
            parent = self.actual.settings.get("camera.parent") if name == CAMERA else keys.get("parent")
            if parent is None or parent in seen:
                return
            seen.add(name := parent)
            yield name

    def carrier(self, name: str) -> str | None:
        """The farthest ancestor with an edit that moves its children."""
        edited = (a for a in self.ancestors(name) if any(k.startswith(INHERITED) for k in self.objects.get(a, ())))
        return [None, *edited][-1]

    @property
    def _places_camera(self) -> bool:
        """A controller's options only act later, so they are not why the camera starts elsewhere."""
        placing = ("position", "look_at", "heading", "pitch", "roll", "parent", "animate")
        return any(key.startswith(tuple(f"camera.{each}" for each in placing)) for key in self.settings)


@dataclass(frozen=True)
class Suspects:
    objects: frozenset[str]
    """Those whose own inputs, or an ancestor's, changed."""
    recoloured_only: frozenset[str]
    """Those among them of which only colours changed."""
    same_shape: frozenset[str]
    """Those among them whose edits leave their shape alone."""
    far_reaching: frozenset[str]
    """Those among them that also draw outside their own pixels."""
    effects: dict[str, str]
    """`trail` or `flare`, for those among them of which nothing else changed."""
    depths: Mapping[str, int]
    """How many ancestors each of them has."""
    overlaid: bool
    """Whether a trail or a flare may have changed with them, and so the colours of any other object."""
    settings: Mapping[str, Sign | None]
    """The changed settings in words, each with its `Sign`, or None if it always changes the picture."""
    soft_edges: bool
    """Whether pixels along an edge may mix both sides."""
    reframed: bool = False
    other_driver: bool = False

    @property
    def whole_picture(self) -> bool:
        """Whether a setting that can touch every object has changed."""
        return any(sign != "background" for sign in self.settings.values())

    @property
    def backdrop(self) -> bool:
        return "background" in self.settings.values()


def find_suspects(edits: Edits, own_pixels: bool, other_driver: bool) -> Suspects:
    objects = edits.actual.objects
    drawn = {name: keys for name in edits.objects if (keys := edits.drawn(name))}
    far_reaching = {n for n, keys in drawn.items() if any(k.startswith(EFFECTS) for k in (*keys, *objects.get(n, ())))}
    has_flares = any(key.startswith("flare") for keys in objects.values() for key in keys)
    descendants = {name for name in objects if edits.carrier(name)}
    recoloured_only, same_shape = (
        frozenset(name for name, keys in drawn.items() if all(key.startswith(starts) for key in keys)) - descendants
        for starts in (PAINT, SURFACE)
    )
    return Suspects(
        objects=frozenset(descendants.union(drawn)),
        recoloured_only=recoloured_only,
        same_shape=same_shape,
        far_reaching=frozenset(far_reaching),
        effects={n: part for n in far_reaching for part in EFFECTS if all(k.startswith(part) for k in drawn[n])},
        depths={name: len([*edits.ancestors(name)]) for name in descendants.union(drawn)},
        overlaid=bool(far_reaching or (drawn.keys() - recoloured_only and has_flares)),
        settings=_settings(edits),
        soft_edges=own_pixels or "render.antialias" in edits.actual.settings,
        reframed=edits.reframed,
        other_driver=other_driver,
    )


def _settings(edits: Edits) -> dict[str, Sign | None]:
    now = edits.actual.settings
    found = {words: sign for words, starts, sign in _SETTINGS if any(k.startswith(starts) for k in edits.settings)}
    if ("camera.half_height" if "camera.projection" in now else "camera.fov") in edits.settings:
        found["the lens"] = None
    if any(key.startswith("engine") for key in now) and any(key.startswith(_VIEW) for key in edits.settings):
        found["the view"] = None
    return found
