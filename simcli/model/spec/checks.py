"""The tables that `simcli test` reads."""

from dataclasses import dataclass
from typing import Literal

from simcli.base.arrays import Vec3
from simcli.model.options import option

Tolerance = float | dict[str, float | dict[str, float]]
HappeningKind = Literal["spawn", "hit", "merge", "remove", "land", "enter", "leave"]


@dataclass(frozen=True, kw_only=True)
class GoldenSpec:
    """What the scene's golden keeps, and what may differ from it."""

    enabled: bool = option(True, "Whether the scene has a golden. Without one, only `[[expect]]` is checked.")
    key_frames: tuple[int, ...] | None = option(
        None, "Frames kept as pictures. By default the first, the middle and the last.", minimum=0
    )
    pixels: Literal["exact", "tolerant"] | None = option(
        None,
        "`exact` compares digests. `tolerant` stores the frames, and lets driver noise pass. "
        "By default `exact`, unless one of the next four keys is given.",
    )
    store_every: int | None = option(
        None, "A tolerant golden stores, and compares, every n-th frame and the key frames. 1 by default.", minimum=1
    )
    tolerance_levels: int | None = option(None, "How far a channel may be off, of 255. 4 by default.", minimum=0)
    allow_pixels: int | None = option(None, "How many pixels of a frame may fail. 0 by default.", minimum=0)
    depth_tolerance: float | None = option(
        None, "How far an engine's depth may be off, in metres. A thousandth of the depth by default.", minimum=0
    )
    ignore_regions: tuple[tuple[int, int, int, int], ...] = option(
        (), "Pixels not to compare: each a left, top, width and height.", minimum=0
    )
    abs_tolerance: Tolerance = option(0.0, "How far a number of the state may be off, or that by field.", minimum=0)
    rel_tolerance: Tolerance = option(0.0, "How much further, as a share of the expected number.", minimum=0)

    @property
    def has_pixel_tolerances(self) -> bool:
        keys = (self.store_every, self.tolerance_levels, self.allow_pixels, self.depth_tolerance)
        return any(value is not None for value in keys)

    @property
    def tolerant(self) -> bool:
        return self.pixels == "tolerant" or (self.pixels is None and self.has_pixel_tolerances)

    def problem(self) -> str | None:
        if any(0 in region[2:] for region in self.ignore_regions):
            return "an ignored region is a left, a top, and a width and height above 0"
        return None


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """A range for a field, with both ends included."""

    min: float | None = option(None, "The least that it may be.")
    max: float | None = option(None, "The most that it may be.")

    def problem(self) -> str | None:
        return "give min, max or both" if self.min is None and self.max is None else None


@dataclass(frozen=True, kw_only=True)
class ExpectSpec:
    """Something that must hold, with no golden needed."""

    object: str | None = option(None, "The camera, object, spawned copy, body or engine's entity that it is about.")
    tick: int | None = option(None, "When. The last tick by default.", minimum=0)
    by_tick: int | None = option(None, "In place of `tick`: it must hold at some tick up to this one.", minimum=0)
    position: Vec3 | None = option(None, "Where it must be.")
    velocity: Vec3 | None = option(None, "How it must move.")
    fields: dict[str, bool | float | str | Bounds] = option(
        {}, "Values of any columns of `simcli dump`, such as `heading`: each a number, a flag, text, or min and max."
    )
    within: float = option(1e-6, "How far off each of these numbers may be.", minimum=0)
    visible: bool | None = option(None, "Whether any pixel of it must show, or none may.")
    event: HappeningKind | None = option(None, "What must happen to it: at `tick`, or else by `by_tick` or the end.")
    other: str | None = option(None, "The other party of the event, such as the floor or the trigger.")
    count: int | None = option(None, "How often the event must happen. By default at least once.", minimum=0)
    energy_drift: float | None = option(
        None, "The most that the total energy may stray up to that tick, as a share of its start.", minimum=0
    )

    @property
    def states_values(self) -> bool:
        return bool(self.position or self.velocity or self.fields)

    def problem(self) -> str | None:
        """Why these keys make no sense together, if they do not. The loader reports it with the file and line."""
        about_an_object = self.states_values or self.visible is not None or self.event is not None
        if self.event is None and (self.other, self.count) != (None, None):
            return "other and count go with an event"
        if not about_an_object and self.energy_drift is None:
            return "nothing is expected: give position, velocity, fields, visible, event or energy_drift"
        if about_an_object and self.object is None:
            return "'object' is missing"
        if not about_an_object and self.object is not None:
            return "energy_drift is about the whole scene, so it takes no 'object'"
        if self.by_tick is not None and (self.tick, self.visible, self.energy_drift) != (None, None, None):
            return "by_tick goes with position, velocity, fields and event, and not with tick, visible or energy_drift"
        return None
