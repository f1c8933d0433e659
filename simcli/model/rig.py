"""What lets a model move: its node tree, skins, morph targets and clips."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from simcli.base.arrays import F32, F64, I64
from simcli.base.errors import InputError, suggest

Channel = Literal["translation", "rotation", "scale", "weights"]
Interpolation = Literal["step", "linear", "cubic"]


@dataclass(frozen=True, eq=False)
class Tracks:
    """The curves of a clip that are of one kind, end to end, so that they are all sampled at once."""

    channel: Channel
    interpolation: Interpolation
    nodes: I64
    starts: I64
    """The keys of `nodes[i]` run from `starts[i]` to `starts[i + 1]`."""
    times: F64
    values: F64
    """(keys, width). A cubic curve has (keys, 3, width): the slope in, the value and the slope out."""


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    duration: float
    tracks: tuple[Tracks, ...]


@dataclass(frozen=True, eq=False)
class Skin:
    joints: I64
    inverse_binds: F64
    """(joints, 3, 4), from the mesh's space to each joint's."""


@dataclass(frozen=True, eq=False)
class MorphTarget:
    """What a weight of 1 adds to the vertices that it moves."""

    vertices: I64
    positions: F32 | None
    normals: F32 | None
    tangents: F32 | None


@dataclass(frozen=True, eq=False)
class Rig:
    """Nodes have the indices that they have in the file."""

    names: tuple[str, ...]
    parents: I64
    """−1 for a node at the top."""
    levels: tuple[I64, ...]
    """The nodes at each depth, from the top down."""
    rest: F64
    """(nodes, 3, 4), each relative to its parent."""
    translation: F64
    rotation: F64
    scale: F64
    """With the two above, the factors of `rest`, for the nodes that a clip moves."""
    weights: dict[int, F64] = field(default_factory=dict)
    """The morph weights at rest, of the nodes for which a clip changes them."""
    skins: tuple[Skin, ...] = ()
    clips: tuple[Clip, ...] = ()
    root: F64 = field(default_factory=lambda: np.eye(3, 4))
    """From the file's space to the model's, as the import options have it."""
    displaces: bool = False
    """Whether a skin at rest takes its mesh away from where the mesh's own node would put it."""


@dataclass(frozen=True, slots=True)
class Pose:
    """A moment of a clip."""

    clip: int | None = None
    """None is the pose at rest."""
    time: float = 0.0
    fading: "Pose | None" = None
    """The pose that this one is taking over from."""
    share: float = 1.0
    """How far it has taken over."""


AT_REST = Pose()


@dataclass(frozen=True, slots=True)
class Playback:
    """How an entity plays a clip, which gives its pose at any later tick."""

    clip: int | None
    speed: float
    loop: bool
    since: int
    time: float
    """Seconds into the clip at the tick `since`."""
    fading: "Playback | None" = None
    """What it played before."""
    switched: int = 0
    """The tick at which that began to fade."""


def find_clip(rig: Rig | None, wanted: str | int) -> int:
    """By name, or else by index. The caller adds the file and the place to the error."""
    names = [clip.name for clip in rig.clips] if rig else []
    if wanted and wanted in names:
        return names.index(wanted)
    if str(wanted) in (numbers := [str(index) for index in range(len(names))]):
        return numbers.index(str(wanted))
    if not names:
        raise InputError("the model has no clips", remedy="Export it as glTF or GLB with its animations.")
    choices = (name or number for name, number in zip(names, numbers, strict=True))
    raise InputError(f"the model has no clip {wanted!r}", remedy=suggest(str(wanted), choices))
