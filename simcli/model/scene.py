"""A loaded scene: what its file says, its assets, and its input events. Nothing in it changes during a run."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from simcli.base.arrays import F32, F64, I64
from simcli.model.geometry import Image, Model, Shader
from simcli.model.inventory import Inventory
from simcli.model.spec.document import EngineSpec, SceneSpec
from simcli.model.spec.entities import CAMERA, CameraSpec, ObjectSpec

Verb = Literal[
    "press", "release", "mouse", "cursor", "wheel", "doubleclick", "value",
    "pause", "resume", "camera", "velocity", "position", "impulse", "spawn", "remove", "clip",
]  # fmt: skip


@dataclass(frozen=True)
class Event:
    """One thing that the script does. A line can give several: `hold` is a press and a release."""

    tick: int
    verb: Verb
    subject: str = ""
    """The key, analogue input, camera mode or entity."""
    numbers: tuple[float, ...] = ()
    """For `clip`: its index or −1, its speed, and whether it loops."""
    line: int = field(default=0, compare=False)
    """Its line in the file that holds the script."""
    text: str = field(default="", compare=False)
    """That line, without its comment and with single spaces."""


@dataclass(frozen=True, eq=False)
class Ground:
    """The heights of a terrain or a block field, in the object's own space. Rows run from −Z to +Z."""

    kind: Literal["terrain", "blocks"]
    heights: F64
    """At a terrain's corners, or the level of each column's top block (negative for a hole)."""
    extent: tuple[float, float]
    """In X and Z, centred on the origin."""


@dataclass(frozen=True, eq=False)
class Shape:
    """An object's assets."""

    model: Model
    bounds: F64
    """(2, 3), in the object's own space."""
    ground: Ground | None = None
    shader: Shader | None = None


@dataclass(frozen=True, eq=False)
class BodySet:
    """One `[[bodies]]` table at tick 0. Body i has the entity id `first_id + i`."""

    name: str
    first_id: int
    names: tuple[str, ...]
    mass: F64
    position: F64
    velocity: F64
    radius: F64
    colors: F32 | None

    def rows_in(self, ids: I64) -> slice:
        """Where the members that are left stand among ascending entity ids."""
        start, stop = ids.searchsorted((self.first_id, self.first_id + len(self.names))).tolist()
        return slice(start, stop)


@dataclass(frozen=True)
class Plugin:
    """A controller or force class, with its validated options."""

    cls: type[Any]
    options: Any
    bindings: dict[str, tuple[str, ...]]
    """The keys of each action."""
    source: str | None = None
    """The text of the user's module; None for a built-in controller."""
    neighbours: dict[str, str] = field(default_factory=dict)
    """The text of the files beside that module which it imports, by relative path."""


@dataclass(frozen=True)
class Engine:
    """The user's program. It is not imported or started until a run needs it."""

    spec: EngineSpec
    folder: Path
    file: str
    """The scene's, for messages."""
    files: tuple[Path, ...]
    """Its module or script, and the files that its options and arguments name."""

    @property
    def module_folders(self) -> list[Path]:
        where = self.spec.type.rpartition(":")[0] if isinstance(self.spec.type, str) else ""
        return [(self.folder / where).parent] if where.endswith(".py") else []


@dataclass(frozen=True, eq=False)
class Scene:
    """Object ids, as in the id buffer, count the objects and then the body sets from 1, in file order."""

    name: str
    path: Path | None
    spec: SceneSpec
    shapes: dict[str, Shape]
    """By object name, for the objects that have a shape or a model."""
    body_sets: tuple[BodySet, ...] = ()
    sky: Model | None = None
    passes: tuple[Shader, ...] = ()
    events: tuple[Event, ...] = ()
    """In the order in which they apply."""
    controllers: dict[tuple[str, str], Plugin] = field(default_factory=dict)
    """By entity and mode. Rendering needs neither these nor the forces."""
    forces: dict[str, Plugin] = field(default_factory=dict)
    engine: Engine | None = None
    inventory: Inventory | None = None
    """What a model file holds, in the scene that its golden checks."""
    fitted: tuple[str, ...] = ()
    """The camera's keys that framing chose."""
    environment: Image | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """By object id, with the camera in place 0."""
        return (CAMERA, *(spec.name for spec in self.spec.object), *(bodies.name for bodies in self.body_sets))

    @cached_property
    def grounds(self) -> dict[str, Ground]:
        return {name: shape.ground for name, shape in self.shapes.items() if shape.ground}

    @cached_property
    def entity_specs(self) -> tuple[CameraSpec | ObjectSpec, ...]:
        """The camera and the objects, by object id."""
        return (self.spec.camera, *self.spec.object)

    @property
    def needs_gl(self) -> bool:
        return bool(self.passes) or any(shape.shader for shape in self.shapes.values())
