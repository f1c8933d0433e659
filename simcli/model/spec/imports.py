"""The options that fix the axes, winding and units of a model file as it loads."""

from dataclasses import dataclass
from typing import Literal

from simcli.model.options import option


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """How a model file is brought into the scene's axes and units. The steps apply in this order."""

    flip_axis: Literal["x", "y", "z"] | None = option(
        None, "Mirror along this axis of the file. What faced outwards still does."
    )
    flip_winding: bool = option(False, "Swap the front and the back of every face. Normals follow the new front.")
    up: Literal["x", "y", "z", "-x", "-y", "-z"] = option("y", "The axis of the file that is turned to +Y.")
    heading: float = option(0.0, "Degrees to turn the model to the left.")
    pitch: float = option(0.0, "Degrees to raise its nose.")
    roll: float = option(0.0, "Degrees to bank it to the right.")
    fit: float | None = option(None, "Resize the model so that the longest side of its bounds is this long.", above=0)
    scale: float = option(1.0, "Multiplies the model's size.", above=0)
    origin: Literal["file", "center", "base"] = option(
        "file", "Keep the file's origin, or move it to the centre of the bounds, or to the centre of their underside."
    )
