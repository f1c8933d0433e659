"""What a back end is given and what it returns. `docs/internals/rendering.md` states the rules of drawing."""

import math
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from simcli.base.arrays import F32, F64, I32, U8, Vec2, Vec3, Vec4
from simcli.model.geometry import Instances, Material, Mesh, Shader

Space = Literal["world", "view", "sky"]


@dataclass(frozen=True, eq=False)
class View:
    """View space has +X to the right of the screen and +Y up, and looks along −Z."""

    position: Vec3
    rotation: F64
    """(3, 3): view = rotation · (world − position). Its rows are right, up and backward."""
    focal: float
    """1 / tan(vertical field of view / 2)."""
    near: float
    far: float
    half_height: float | None = None
    """Makes the view orthographic, with this many units from its centre to its top edge."""
    stretch: float = 1.0
    """In perspective, how much more it magnifies across than down: fx / fy."""
    shift: Vec2 = (0.0, 0.0)
    """In perspective, how far right of and below the picture's middle the gaze lies, in halves of its height."""


@dataclass(frozen=True)
class Cone:
    axis: Vec3
    inner: float
    """The cosine of the angle from the axis at which a spot starts to fade."""
    outer: float


@dataclass(frozen=True)
class Light:
    """Back ends read the first four fields. `render.lighting` turns the others into shaders."""

    color: Vec3
    """Linear RGB times intensity."""
    towards: Vec3 | None = None
    """For a directional light, the unit vector from a surface to the light."""
    position: Vec3 | None = None
    """For a point light, where it is. It fades by max(0, 1 − distance² / range²)²."""
    range: float = math.inf
    cone: Cone | None = None
    inverse_square: bool = False
    """It fades as in glTF, by max(0, 1 − distance⁴ / range⁴) / distance²."""
    shadows: bool = False


@dataclass(frozen=True, eq=False)
class Batch:
    mesh: Mesh
    material: Material
    transform: F64 = field(default_factory=lambda: np.eye(3, 4))
    """(3, 4) affine, applied after each instance's own. One that mirrors keeps the outside of a mesh its front."""
    instances: Instances | None = None
    object_id: int = 0
    """Goes to the id buffer. A blended batch with id 0 leaves the ids under it as they are."""
    space: Space = "world"
    """Where `transform` leads. `view` and `sky` batches are unlit.

    `sky` has the world's axes about the eye. It is always seen in perspective, is not cut by `near` or `far`, and
    lies at one depth behind all else, so of two opaque or masked sky batches the earlier one shows.
    """
    depth_test: bool = True
    """Only a blended batch may turn this off."""

    @property
    def is_lit(self) -> bool:
        return self.space == "world" and not self.material.unlit and self.mesh.normals is not None

    @property
    def has_triangles(self) -> bool:
        return len(self.mesh.triangles) > 0 and (self.instances is None or len(self.instances.transforms) > 0)


@dataclass(frozen=True, eq=False)
class DrawList:
    """Opaque and masked batches come first, then blended ones, which are already in back-to-front order."""

    size: tuple[int, int]
    """Width and height in pixels."""
    view: View
    batches: tuple[Batch, ...]
    lights: tuple[Light, ...] = ()
    ambient: Vec3 = (0.25, 0.25, 0.25)
    background: Vec3 = (0.0, 0.0, 0.0)
    """Linear RGB."""
    antialias: int = 1
    cull: bool = True
    """Whether what lies outside the view may be skipped early. It never changes a pixel."""
    time: float = 0.0
    frame: int = 0
    passes: tuple[Shader, ...] = ()
    """Full-screen shaders, run in order over the finished picture."""
    frame_time: float = 1 / 60
    """Seconds from one frame to the next."""
    mouse: Vec4 = (0.0, 0.0, 0.0, 0.0)
    """Shadertoy's `iMouse`, in pixels from the bottom left."""
    shadow_maps: tuple[tuple["DrawList", ...], ...] = ()
    """Columns of squares of one size. Their depths are drawn first, into the picture `u_shadows` of materials."""
    depth_only: bool = False
    """The frame's colour is not wanted."""

    @property
    def shadows_size(self) -> tuple[int, int]:
        side = self.shadow_maps[0][0].size[0]
        return side * len(self.shadow_maps), side * max(map(len, self.shadow_maps))

    @property
    def has_shaders(self) -> bool:
        return bool(self.passes) or any(batch.material.shader for batch in self.batches)

    @property
    def ceiling(self) -> float:
        """The most light that a sample of the scene holds: 1, or the largest half float."""
        return 65504.0 if any(shader.hdr for shader in self.passes) else 1.0


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture. Row 0 is the top row."""

    color: U8
    """(height, width, 4) sRGB; alpha is 255."""
    depth: F32 | None = None
    """(height, width) distance along the gaze to the nearest solid surface; infinite for sky and background."""
    ids: I32 | None = None
    """(height, width) id of the object seen; 0 for sky and background."""
    intrinsics: F64 | None = None
    """(3, 3) K, as in OpenCV. The renderer adds it and the pose to what a back end returns."""
    camera_to_world: F64 | None = None
    """(4, 4), from axes that point right, down and ahead."""


class Backend(Protocol):
    """Turns draw lists into frames. One thread uses it at a time; the arrays that it returns are the caller's."""

    @property
    def name(self) -> str:
        """`numpy`, `compiled` (or `numba`, if asked for by that name) or `gl`."""

    @property
    def driver(self) -> str:
        """For `gl`, the renderer and version that really run; otherwise empty."""

    def draw(self, draw_list: DrawList, *, depth: bool = False, ids: bool = False) -> Frame: ...

    def close(self) -> None: ...
