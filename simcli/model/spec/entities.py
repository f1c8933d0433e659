"""The tables for the camera, objects and sets of bodies."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from simcli import maths
from simcli.base.arrays import Vec3
from simcli.model.geometry import AlphaMode
from simcli.model.gravity import DiscSpec, PlummerSpec
from simcli.model.options import REQUIRED, option
from simcli.model.spec.imports import ImportOptions
from simcli.model.spec.looks import FlareSpec, ShaderSpec, TextureSpec, TrailSpec
from simcli.model.values import BLACK, WHITE, Color, EntityName, Key, PluginTable

CAMERA = "camera"
DEFAULT_MODE = "default"

Ease = Literal["linear", "in", "out", "in-out", "step"]
Property = Literal[
    "position", "x", "y", "z", "heading", "pitch", "roll",
    "rotation", "rotation_x", "rotation_y", "rotation_z", "scale", "color", "opacity",
]  # fmt: skip

ShapeName = Literal["cube", "sphere", "cylinder", "capsule", "cone", "plane", "disc", "lines", "terrain", "blocks"]

_SOLID_SHAPES = ("cube", "cylinder", "capsule", "cone", "plane", "terrain", "blocks")
_ORIGIN = (0.0, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class Keyframe:
    """A value at a time."""

    time: float = option(REQUIRED, "In seconds.", minimum=0)
    value: float | Vec3 | Color = option(REQUIRED, "A number, three numbers or a colour, as the property needs.")
    ease: Ease | None = option(None, "How this value is approached; the animation's `ease` by default.")


@dataclass(frozen=True, kw_only=True)
class AnimationSpec:
    """A wave that is added to a property, or keyframes that replace it. Several apply in file order."""

    property: Property = option(REQUIRED, "What changes.")
    wave: Literal["sin", "cos", "triangle", "square", "ramp"] | None = option(
        None, "`ramp` rises by `amplitude` every period and never returns, which makes a steady spin."
    )
    amplitude: float | Vec3 = option(1.0, "The wave's height. For `color` it is in linear light, where white is 1.")
    period: float = option(1.0, "The wave's length in seconds.", above=0)
    phase: float = option(0.0, "Degrees into the wave at time 0.")
    keys: tuple[Keyframe, ...] = option((), "Keyframes, in order of time.")
    ease: Ease = option("linear", "How keyframes are joined.")
    loop: bool = option(False, "Start the keyframes again after the last.")


@dataclass(frozen=True, kw_only=True)
class PlacedSpec:
    position: Vec3 = option(_ORIGIN, "Where it is, relative to its parent.")
    heading: float = option(0.0, "Degrees; 0 faces +Z, and positive turns left.")
    pitch: float = option(0.0, "Degrees; positive looks up.")
    roll: float = option(0.0, "Degrees; positive banks right.")


@dataclass(frozen=True, kw_only=True)
class EntitySpec(PlacedSpec):
    parent: EntityName | None = option(None, "The entity that it moves, turns and scales with.")
    joint: str | None = option(None, "A joint or other node of the parent's model, which it then moves and turns with.")
    controller: PluginTable | None = option(None, "What steers it: a `type`, and that controller's options.")
    animate: tuple[AnimationSpec, ...] = option((), "Waves and keyframes.")


@dataclass(frozen=True, kw_only=True)
class CameraMode:
    """Another controller for the camera, which a key or the script's `camera NAME` switches to."""

    name: str = option(REQUIRED, "Its name. The camera's own controller is `default`.")
    controller: PluginTable | None = option(None, "What steers the camera in this mode.")
    key: Key | None = option(None, "The key that switches to it.")


class Pinhole(NamedTuple):
    """Focal lengths and the principal point, in pixels. The first pixel's centre is (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float

    def resized(self, old: tuple[int, int], new: tuple[int, int]) -> "Pinhole":
        """It grows with the height, as a field of view does. A wider picture shows more on both sides."""
        if old == new:
            return self
        scale = new[1] / old[1]
        cx, cy = ((at - (was - 1) / 2) * scale + (now - 1) / 2 for at, was, now in zip(self[2:], old, new, strict=True))
        return Pinhole(self.fx * scale, self.fy * scale, cx, cy)


@dataclass(frozen=True, kw_only=True)
class CameraSpec(EntitySpec):
    """The eye. A scene without this table gets a camera that frames its objects."""

    look_at: Vec3 | None = option(None, "A point to face at tick 0, in place of `heading` and `pitch`.")
    frame: bool = option(False, "Choose `position`, `near`, `far` and `half_height` so that all is in view at tick 0.")
    from_model: int | str | None = option(
        None, "`pbr`: look through this camera of `parent`'s model, by name or index."
    )
    projection: Literal["perspective", "orthographic"] = option("perspective", "The kind of lens.")
    fov: float = option(60.0, "The vertical field of view, in degrees.", minimum=1e-6, below=180)
    fx: float | None = option(
        None, "In place of `fov`: the focal length across, in pixels. `fy` by default.", minimum=1e-3, maximum=1e9
    )
    fy: float | None = option(None, "The focal length down, in pixels. `fx` by default.", minimum=1e-3, maximum=1e9)
    cx: float | None = option(
        None, "The principal point's column, counted from 0. The middle by default.", minimum=-1e5, maximum=1e5
    )
    cy: float | None = option(None, "Its row, counted from 0 at the top.", minimum=-1e5, maximum=1e5)
    half_height: float = option(10.0, "Units from the centre of an orthographic view to its top edge.", above=0)
    near: float = option(0.1, "Nothing nearer is drawn.", above=0)
    far: float = option(1000.0, "Nothing farther is drawn.", above=0)
    mode: tuple[CameraMode, ...] = option((), "Further controllers to switch between.")

    @property
    def is_calibrated(self) -> bool:
        return (self.fx, self.fy, self.cx, self.cy) != (None,) * 4

    def pinhole(self, size: tuple[int, int]) -> Pinhole:
        """The perspective lens, for a picture of the scene's own size."""
        sine, cosine = maths.sin_cos_degrees(self.fov / 2)
        fy = self.fy or self.fx or float(cosine / sine) * size[1] / 2
        cx, cy = ((side - 1) / 2 if at is None else at for at, side in zip((self.cx, self.cy), size, strict=True))
        return Pinhole(self.fx or fy, fy, cx, cy)

    def fit(self, size: tuple[int, int]) -> float:
        """The magnification that keeps what is framed inside a picture that is taller than it is wide."""
        return min(1.0, size[0] / size[1]) if self.frame and not self.is_calibrated else 1.0


@dataclass(frozen=True, kw_only=True)
class NoiseSpec:
    """Heights from 0 to 1, made of seeded noise."""

    seed: int = option(0, "Chooses the landscape.")
    features: float = option(4.0, "Hills along the longer side.", above=0, maximum=1e6)
    octaves: int = option(4, "Layers of ever finer detail.", minimum=1, maximum=12)


@dataclass(frozen=True, kw_only=True)
class SpawnSpec:
    """Makes the object a template. It is not in the world itself; its copies are named `NAME.1`, `NAME.2` and so on."""

    key: Key | None = option(None, "The key that fires a copy along the gaze.")
    source: EntityName = option(EntityName(CAMERA), "The entity that fires it.")
    speed: float = option(10.0, "Its speed along the gaze.")
    offset: Vec3 = option(_ORIGIN, "Where it starts: to the right of, above and ahead of the source.")
    lifetime: float | None = option(None, "Seconds until it vanishes.", above=0)


@dataclass(frozen=True, kw_only=True)
class _Named:
    name: str = option("", "Unique. By default the shape or the model's file name, numbered if need be.")


@dataclass(frozen=True, kw_only=True)
class ObjectSpec(EntitySpec, _Named):
    """A thing in the world. With neither `shape` nor `model` it is not drawn, but can be a mass or a parent."""

    shape: ShapeName | None = option(None, "Its form.")
    model: Path | None = option(None, "An OBJ, glTF, GLB, STL or PLY file.")
    import_: ImportOptions = option(ImportOptions(), "Mends the model's axes, winding and units.")
    clip: int | str | None = option(None, "The animation of its model to play, by name or index.")
    clip_speed: float = option(1.0, "Seconds of the clip to a second of the scene. Below 0 it plays backwards.")
    clip_loop: bool = option(True, "Start the clip again at its end. Otherwise it holds its last pose.")
    clip_time: float = option(0.0, "Seconds into the clip at which it starts.", minimum=0)
    clip_fade: float = option(0.0, "Seconds that one clip takes to blend into the next.", minimum=0)
    scale: float | Vec3 = option(1.0, "Applied before it is turned and moved.")
    rotation: Vec3 = option(_ORIGIN, "Degrees about X, Y and Z, applied before heading, pitch and roll.")
    rotation_order: Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"] = option("xyz", "Which of those comes first.")

    color: Color = option(WHITE, "Multiplies the texture or the model's own colours.")
    texture: TextureSpec | None = option(None, "Its texture; on a model, in place of the model's own.")
    vertex_colors: tuple[Color, ...] = option((), "One for each corner of a cube or plane, or each point of lines.")
    emissive: Color = option(BLACK, "Light of its own, added to the lit colour.")
    metallic: float | None = option(None, "`pbr`: 1 for a metal. By default 0, or the model's.", minimum=0, maximum=1)
    roughness: float | None = option(None, "`pbr`: 0 is a mirror. By default 1, or the model's.", minimum=0, maximum=1)
    normal_map: TextureSpec | None = option(None, "`pbr`: the bumps of a shape, as in glTF.")
    lights: float = option(0.0, "`pbr`: 1 turns on the model's own lights, and other numbers scale them.", minimum=0)
    casts_shadow: bool = option(True, "Whether it blocks the lights that have `shadows`.")
    opacity: float = option(1.0, "Multiplies alpha.", minimum=0, maximum=1)
    alpha: AlphaMode | None = option(None, "What alpha does; `blend` if `color` or `opacity` is see-through.")
    alpha_cutoff: float = option(0.5, "Under `mask`, less alpha than this is cut away.", minimum=0, maximum=1)
    unlit: bool = option(False, "Ignore the lights.")
    double_sided: bool = option(False, "Draw back faces too.")
    visible: bool = option(True, "Whether it is drawn.")
    wireframe: bool = option(False, "Draw only the edges of its triangles.")
    line_width: float = option(1.0, "Of lines and wireframe, in pixels.", above=0, maximum=1000)
    shader: ShaderSpec | None = option(None, "Your own GLSL for its surface.")
    trail: TrailSpec | None = option(None, "Draws its past and predicted path.")
    flare: FlareSpec | None = option(None, "Gives it a lens flare.")

    segments: int = option(48, "`sphere`, `cylinder`, `capsule`, `cone`: faces around it.", minimum=3)
    rim: float = option(0.08, "`disc`: the share of its radius that fades out.", above=0, maximum=1)
    points: tuple[Vec3, ...] = option((), "`lines`: the points to join.")
    heightmap: Path | None = option(None, "`terrain`, `blocks`: an 8- or 16-bit image, or a CSV grid.")
    heights: tuple[tuple[float, ...], ...] = option((), "`terrain`, `blocks`: rows of heights, from −Z to +Z.")
    noise: NoiseSpec | None = option(None, "`terrain`, `blocks`: generated heights.")
    cells: tuple[int, int] = option((64, 64), "`terrain`, `blocks`: cells in X and Z, if flat or noise.", minimum=1)
    size: Vec3 | None = option(None, "`terrain`: extent in X, height of 1, extent in Z. By default a unit a cell.")
    levels: float = option(1.0, "`blocks`: how many blocks a height of 1 stands for.", above=0)
    height_colors: tuple[Color, ...] = option((), "`terrain`, `blocks`: a ramp from the lowest point to the highest.")
    faceted: bool = option(False, "`terrain`: light each triangle flat.")

    mass: float | None = option(None, "With a mass it takes part in gravity; 0 is pulled but does not pull.", minimum=0)
    velocity: Vec3 = option(_ORIGIN, "Its velocity at tick 0. Without a mass it keeps it.")
    fixed: bool = option(False, "A fixed mass pulls but never moves.")
    radius: float | None = option(None, "For contact between masses. By default half its longest side.", minimum=0)
    face_velocity: bool = option(False, "Turn it to point the way it moves.")
    solid: bool | None = option(
        None, "Whether it stands in the way. By default all but spheres, discs, lines and models."
    )
    restitution: float | None = option(None, "Of a ball's bounce off it; the scene's by default.", minimum=0, maximum=1)
    friction: float = option(0.0, "Coulomb's coefficient, for a ball that slides on it.", minimum=0)
    trigger: bool = option(False, "Makes it a volume that logs who enters and leaves: its sphere, or else its box.")
    select_key: Key | None = option(None, "Hands the keys to its controller. Backquote hands them back to the camera.")
    spawn: SpawnSpec | None = option(None, "Makes it a template for projectiles.")

    @property
    def is_solid(self) -> bool:
        return self.shape in _SOLID_SHAPES and not self.trigger if self.solid is None else self.solid


@dataclass(frozen=True, kw_only=True)
class BodiesSpec(PlacedSpec, _Named):
    """Many masses at once, from one of `file`, `disc` and `plummer`. In a golden they count as one entity."""

    helps: ClassVar[dict[str, str]] = {
        "name": "Unique. By default the file's or the generator's name.",
        "position": "Moves the whole set.",
    }

    file: Path | None = option(None, "A CSV with mass, x, y, z, vx, vy, vz, and optionally name and radius.")
    disc: DiscSpec | None = option(None, "A rotating disc.")
    plummer: PlummerSpec | None = option(None, "A Plummer sphere.")
    velocity: Vec3 = option(_ORIGIN, "Added to every body's velocity.")
    radius: float = option(0.0, "Of each body, for drawing and contact.", minimum=0)
    shape: Literal["disc", "sphere"] = option("disc", "How each body is drawn.")
    min_pixels: float = option(3.0, "A body is drawn at least this many pixels across.", minimum=0, maximum=1000)
    color: Color = option(WHITE, "Multiplies `colors`.")
    colors: tuple[Color, ...] = option((), "A ramp from the innermost body at tick 0 to the outermost.")
    glow: bool = option(False, "Draw discs as soft lights that add up.")
    trail: TrailSpec | None = option(None, "Draws each body's past path.")
    visible: bool = option(True, "Whether they are drawn.")
