"""Sorts the differences between two sets of inputs by what they can do."""

import functools
from collections.abc import Collection, Iterator

from simcli.harness.record.inputs import Inputs, bare_key, changed_keys, input_changes
from simcli.harness.record.verdict import InputChange
from simcli.model.spec.entities import CAMERA

PAINT = ("color", "unlit", "emissive", "texture", "vertex_colors", "height_colors", "materials")
SURFACE = (*PAINT, "opacity", "alpha", "double_sided", "shader", "faceted", "line_width")
ADORNMENTS = ("trail", "flare")
INHERITED = ("scale", "rotation", "animate", "clip")
_UNDRAWN = ("mass", "velocity", "fixed", "solid", "select_key", "spawn", "restitution", "friction", "face_velocity")
_LENS = ("fov", "fx", "fy", "cx", "cy", "projection", "half_height", "near", "far")
_FITTED = ("position", "look_at", "half_height", "near", "far")


class Edits:
    """Camera keys that framing chose are nobody's edits. Unless told which those are, it takes all that may be."""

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
        """The objects that may take up other room."""
        return [name for name in self.objects if not all(k.startswith(SURFACE + ADORNMENTS) for k in self.drawn(name))]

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
        idle = (*SURFACE, *ADORNMENTS, "visible", "solid", "wireframe", "segments")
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
