"""The tables that say how things look."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal

from simcli.base.arrays import Vec2, Vec3
from simcli.model.geometry import Wrap
from simcli.model.options import REQUIRED, option
from simcli.model.values import BLACK, WHITE, Color, EntityName

PASS_UNIFORMS = (
    "u_time", "u_frame", "u_resolution", "u_view", "u_projection", "u_camera_position", "u_near", "u_far",
    "u_ambient", "u_light_towards", "u_light_color", "u_picture", "u_depth",
)  # fmt: skip
"""What a pass's `name` must not hide."""


@dataclass(frozen=True, kw_only=True)
class RenderSpec:
    """The picture."""

    size: tuple[int, int] = option((640, 360), "Width and height in pixels.", minimum=1)
    background: Color = option(Color(0x20, 0x30, 0x40), "The colour where nothing is drawn.")
    ambient: float = option(0.25, "Light that reaches every surface.", minimum=0, maximum=1e6)
    ambient_color: Color = option(WHITE, "The colour of that light.")
    antialias: int = option(1, "Samples per pixel side; 1 is off.", minimum=1, maximum=8)
    cull: bool = option(True, "Skip what lies outside the view. It never changes a pixel.")
    shading: Literal["diffuse", "pbr"] = option("diffuse", "`pbr` is glTF's metallic-roughness model, with its maps.")
    environment: Path | None = option(None, "`pbr`: a panorama that `ambient` comes from. By default a grey studio.")
    tone_mapping: Literal["none", "neutral", "aces"] = option("none", "How light above 1 is brought into range.")
    exposure: float = option(1.0, "Multiplies the picture before tone mapping.", minimum=0, maximum=1e6)
    shadow_size: int = option(1024, "Texels a side of each shadow map.", minimum=64, maximum=2048)


@dataclass(frozen=True, kw_only=True)
class LightSpec:
    """A directional light; with a `position`, a point light; with a `cone` too, a spot. By default there is one."""

    direction: Vec3 = option((-0.3, -0.8, -0.5), "The way the light travels; any length.")
    position: Vec3 | None = option(None, "Where a point light is.")
    intensity: float = option(0.75, "Its strength on a surface that faces it.", minimum=0, maximum=1e6)
    color: Color = option(WHITE, "Its colour.")
    range: float | None = option(None, "The distance at which a point light has faded out.", above=0)
    parent: EntityName | None = option(None, "An object, or `camera`, that it moves and turns with.")
    cone: float | Vec2 | None = option(
        None, "A spot's degrees from `direction` to its edge; or to where it starts to fade, and to its edge.",
        minimum=0, maximum=90,
    )  # fmt: skip
    shadows: bool = option(False, "Whether it casts shadows.")


@dataclass(frozen=True, kw_only=True)
class TextureSpec:
    """An image file or a generated pattern. A bare string stands for `file`."""

    shorthand: ClassVar[str] = "file"

    file: Path | None = option(None, "An image file.")
    pattern: Literal["checker", "noise", "planet"] | None = option(
        None, "`noise` tiles; `planet` is noise that wraps a sphere without a seam."
    )
    colors: tuple[Color, ...] = option((BLACK, WHITE), "The squares' colours, or a ramp from low noise to high.")
    size: int = option(256, "Texels a side. A `planet` is twice as wide.", minimum=1, maximum=4096)
    cells: int = option(8, "Squares or noise features a side.", minimum=1, maximum=4096)
    octaves: int = option(4, "Layers of ever finer noise.", minimum=1, maximum=12)
    bands: float = option(1.0, "Stretches a `planet` along its latitudes by this factor.", above=0, maximum=1000)
    seed: int = option(0, "Chooses the noise.")
    filter: Literal["trilinear", "bilinear", "nearest", "crisp"] = option(
        "trilinear", "`crisp` is `nearest` close up and `trilinear` far away."
    )
    color_space: Literal["srgb", "linear"] = option(
        "srgb", "`linear` is for data such as a normal map: a byte reads as byte / 255."
    )
    wrap: Wrap = option("repeat", "What lies beyond the texture's edge.")
    repeat: float | Vec2 = option(1.0, "How many times it spans the shape.", minimum=-1e6, maximum=1e6)

    @property
    def picture(self) -> "TextureSpec":
        """Equal for textures that have the same texels."""
        return replace(self, filter="trilinear", wrap="repeat", repeat=1.0)


@dataclass(frozen=True, kw_only=True)
class ShaderSpec:
    """Your own GLSL. A bare string stands for `fragment`."""

    shorthand: ClassVar[str] = "fragment"

    fragment: Path = option(REQUIRED, "The fragment shader's file.")
    vertex: Path | None = option(None, "The vertex shader's file; not for a `[[pass]]`.")
    uniforms: dict[str, float | tuple[float, ...] | Color] = option({}, "Values by name; a colour is a linear vec4.")
    textures: dict[str, TextureSpec] = option({}, "Samplers by name.")
    hdr: bool = option(False, "For a `[[pass]]`: its result, and the scene's, is kept as floats and not clamped.")
    name: str = option("", "For a `[[pass]]`: later passes read its result as the sampler `u_NAME`.")


@dataclass(frozen=True, kw_only=True)
class SkySpec:
    """Two cubes that travel with the eye: an opaque star field, and a mostly clear layer of bright stars inside it."""

    color: Color = option(Color(3, 4, 12), "The colour between the stars.")
    horizon: Color | None = option(None, "A glow that rises from the horizon.")
    nebula: tuple[Color, ...] = option((), "The colours of faint clouds.")
    stars: int = option(6000, "How many stars there are.", minimum=0, maximum=1_000_000)
    seed: int = option(0, "Chooses the stars and the clouds.")
    outer: TextureSpec | None = option(None, "Your own texture for each face of the outer cube.")
    inner: TextureSpec | None = option(None, "Your own texture for each face of the inner cube, masked by its alpha.")


@dataclass(frozen=True, kw_only=True)
class FlareSpec:
    """A lens flare, shown while the object's centre is in view and nothing solid is in the way."""

    color: Color = option(Color(255, 226, 170), "The colour of the glare.")
    size: float = option(0.5, "The glare's radius, as a share of half the picture's height.", above=0, maximum=100)
    ghosts: int = option(6, "Reflections along the line through the picture's centre.", minimum=0, maximum=32)


@dataclass(frozen=True, kw_only=True)
class TrailSpec:
    """Fading curves along the object's path."""

    past: int = option(120, "Ticks of where it has been.", minimum=0, maximum=100_000)
    future: int = option(0, "Ticks of where gravity will take it, if nothing interferes.", minimum=0, maximum=100_000)
    width: float = option(2.0, "In pixels.", above=0, maximum=1000)
    color: Color | None = option(None, "The object's own colour by default.")
