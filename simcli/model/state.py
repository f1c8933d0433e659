"""The world at one tick. A state is a value: picklable, never changed, and all that the next tick depends on."""

from dataclasses import dataclass, field
from typing import Any

from simcli.base.arrays import F64, Vec2, Vec3, Vec4
from simcli.model.gravity import Bodies
from simcli.model.rig import AT_REST, Playback, Pose
from simcli.model.spec.checks import HappeningKind
from simcli.model.spec.entities import CAMERA, DEFAULT_MODE


@dataclass(frozen=True, slots=True)
class Motion:
    """What controllers and gravity change: a pose relative to the parent, before animation."""

    position: Vec3
    angles: Vec3
    velocity: Vec3 = (0.0, 0.0, 0.0)
    growth: float = 1.0
    """How much merges have enlarged it."""


@dataclass(frozen=True, slots=True, eq=False)
class Entity:
    """The camera, an object, or a spawned copy of one, in world space."""

    id: int
    name: str
    object_id: int
    """Its place in `Scene.names`. A copy has its template's."""
    born: int
    motion: Motion
    position: Vec3
    velocity: Vec3
    angles: Vec3
    """Heading, pitch and roll, in degrees."""
    rotation: F64
    transform: F64
    """(3, 4), with scale."""
    color: Vec4
    """Linear RGBA."""
    playback: Playback | None = None
    pose: Pose = AT_REST
    """That of its model."""


@dataclass(frozen=True, slots=True)
class Drag:
    """The latest press of the left mouse button, and where the cursor last was while it was down."""

    tick: int
    start: Vec2
    end: Vec2


@dataclass(frozen=True, slots=True)
class Controls:
    """What past input has left behind."""

    cursor: Vec2
    held: frozenset[str] = frozenset()
    focus: str = CAMERA
    camera_mode: str = DEFAULT_MODE
    paused: bool = False
    drag: Drag | None = None
    values: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Happening:
    """A line of the event log."""

    tick: int
    kind: HappeningKind
    name: str
    other: str = ""


@dataclass(frozen=True, eq=False)
class State:
    tick: int
    entities: dict[str, Entity]
    """The camera, the objects in file order, then spawned copies."""
    bodies: Bodies
    """Everything with a mass: objects, the members of body sets, then spawned copies."""
    controls: Controls
    zoom: float = 1.0
    """The camera's magnification."""
    memory: Any = None
    """What the integrator carries from tick to tick."""
    plugin_states: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """Controllers' own state by entity and mode, and forces' by name and `default`."""
    spawned: dict[str, int] = field(default_factory=dict)
    """How many copies each template has had."""
    trails: dict[str, F64] = field(default_factory=dict)
    """Recent positions by entity, the present one last."""
    happenings: tuple[Happening, ...] = ()
    """What happened since the state that this one was advanced from."""
    set_trails: dict[str, tuple[F64, ...]] = field(default_factory=dict)
    """By set of bodies, each recent tick's (members, 3) positions, the present ones last. One that is gone has NaN."""

    def __getitem__(self, name: str) -> Entity:
        return self.entities[name]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that a frame needs from the simulation."""

    state: State
    futures: dict[str, F64] = field(default_factory=dict)
    """Predicted positions by entity, the present one first."""
