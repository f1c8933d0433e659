"""Sizes past which simcli refuses, so that a slip in a file cannot exhaust the machine."""

import os
from dataclasses import dataclass

from simcli.base.errors import InputError


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    remedy: str

    def check(self, amount: float, *, file: str | os.PathLike[str] | None = None, place: str = "") -> None:
        """Call this before allocating anything of that size."""
        if amount > self.most:
            shown = f"{int(amount):,}" if amount < 1e18 else "far too many"
            problem = f"{shown} {self.what} is over the limit of {self.most:,}"
            raise InputError(problem, file=file, place=place, remedy=self.remedy)


IMAGE_SIDE = Limit("pixels a side", 16_384, "Use a smaller image.")
FRAME_SIDE = Limit("samples a side (size times antialias)", 16_384, "Lower the size or antialias.")
FRAME_SAMPLES = Limit("samples a frame (size times antialias)", 140_000_000, "Lower the size or antialias.")
TEXELS = Limit("texels", 8192 * 8192, "Scale the texture down.")
TEXELS_IN_ALL = Limit("texels in all textures", 16 * 8192 * 8192, "Use fewer or smaller textures.")
FRAMES = Limit("frames", 1_000_000, "Shorten the scene, or raise ticks_per_frame.")
TICKS = Limit("ticks", 10_000_000_000, "Shorten the run, or use a larger step.")
BODIES = Limit("bodies", 2_000_000, "Use fewer bodies.")
OBJECTS = Limit("objects", 60_000, "Use [[bodies]] or a block field for large sets.")
TRIANGLES = Limit("triangles", 50_000_000, "Simplify the geometry.")
LIGHTS = Limit("lights", 16, "Use fewer lights.")
NESTING = Limit("levels of nesting", 200, "Flatten the structure.")
FILE_BYTES = Limit("bytes in one file", 2**31, "Split the file, or use a smaller one.")
IMAGE_PIXELS = Limit("pixels", 140_000_000, "Use a smaller image.")
TABLE_CELLS = Limit("cells", 100_000_000, "Split the file, or keep fewer rows.")
ANIMATION_PIXELS = Limit("pixels in an animation", 500_000_000, "Use fewer frames or a smaller size.")
EVENTS = Limit("input events", 2_000_000, "Shorten the script or its ranges.")
HEIGHTS = Limit("heights", 4097 * 4097, "Use a coarser grid.")
CONCAVE_CORNERS = Limit("corners in a concave face", 10_000, "Export the model with its faces triangulated.")
ARTIFACT_BYTES = Limit("bytes of results in a zip file", 4_000_000_000, "Unpack it, and name the folder.")
WEBP_SIDE = Limit("pixels a side in a WebP file", 16_383, "Use a smaller size.")
DRAWN_TRIANGLES = Limit("triangles a frame, counting every instance", 2_000_000_000, "Use fewer or simpler copies.")
PREDICTED_POINTS = Limit("predicted points (trails times the longest `future`)", 5_000_000, "Predict less far ahead.")
TRAIL_POINTS = Limit("points in trails (bodies times `past`)", 1_000_000, "Use shorter trails, or fewer bodies.")
DECODED_BYTES = Limit("bytes of decompressed data", 2**31, "Simplify the model, or split it.")
MORPH_DELTAS = Limit("morphed vertices (vertices times targets)", 200_000_000, "Use fewer vertices or morph targets.")
KEYFRAME_VALUES = Limit("numbers in the keyframes of clips", 100_000_000, "Use fewer or shorter clips.")
FIELDS = Limit("fields in an engine's state", 100_000, "Give a digest or a summary of a large array.")
CHECKOUT_BYTES = Limit("bytes to read from a git revision", 2_000_000_000, "Check it out, and name the folder.")
NEAR_PAIRS = Limit(
    "pairs of a ball and a face within its reach", 5_000_000, "Raise the tick rate, or simplify the solids."
)
ENGINE_OUTPUT = Limit("bytes that an engine prints in one tick", 32_000_000, "Log less.")


def depth_of(document: object) -> int:
    """The levels of nesting in parsed TOML or JSON."""
    level, depth = [document], 0
    while holders := [node for node in level if isinstance(node, dict | list)]:
        level = [child for node in holders for child in (node.values() if isinstance(node, dict) else node)]
        depth += 1
    return depth
