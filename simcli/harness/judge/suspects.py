"""Finds the objects that the edited inputs could have changed, since a frame depends only on inputs and state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from simcli.harness.judge.edits import ADORNMENTS, PAINT, SURFACE, Edits

Sign = Literal["outlines", "objects", "anything", "background"]
"""What a setting has to change, if it is the reason."""

_SETTINGS: tuple[tuple[str, tuple[str, ...], Sign | None], ...] = (
    ("the size", ("render.size",), None),
    ("the antialiasing", ("render.antialias",), None),
    ("ticks_per_frame", ("time.ticks_per_frame",), None),
    ("the lens", ("camera.fov", "camera.half_height", "camera.near", "camera.far"), "outlines"),
    ("the lens", ("camera.projection", "camera.fx", "camera.fy", "camera.cx", "camera.cy"), None),
    ("the light", ("light", "render.ambient"), "objects"),
    ("the shading", ("render.shading", "render.tone", "render.exposure"), "anything"),
    ("ignore_regions", ("golden.ignore_regions",), None),
    ("a full-screen shader", ("pass",), "anything"),
    ("the background", ("render.background",), "background"),
    ("the sky", ("sky",), "background"),
)
_VIEW = tuple(f"camera.{key}" for key in ("position", "look_at", "heading", "pitch", "roll", "controller"))
"""An engine's state does not hold the camera that the scene gives it."""


@dataclass(frozen=True)
class Suspects:
    objects: frozenset[str]
    """Those whose own inputs, or an ancestor's, changed."""
    painted: frozenset[str]
    """Those among them of which only colours changed."""
    resurfaced: frozenset[str]
    """Likewise, or anything else that leaves their shape alone."""
    far_reaching: frozenset[str]
    """Those among them that also draw outside their own pixels."""
    adornments: dict[str, str]
    """`trail` or `flare`, for those among them of which nothing else changed."""
    depths: Mapping[str, int]
    """How many ancestors each of them has."""
    overlaid: bool
    """Whether a trail or a flare may have changed with them, and so the colours of any other object."""
    settings: Mapping[str, Sign | None]
    """The changed settings in words. One without a sign always shows."""
    soft_edges: bool
    """Whether pixels along an edge may mix both sides."""
    reframed: bool = False
    other_driver: bool = False

    @property
    def whole_picture(self) -> bool:
        """Whether a setting that can touch every object has changed."""
        return any(sign != "background" for sign in self.settings.values())

    @property
    def backdrop(self) -> bool:
        return "background" in self.settings.values()


def find_suspects(edits: Edits, own_pixels: bool, other_driver: bool) -> Suspects:
    objects = edits.actual.objects
    drawn = {name: keys for name in edits.objects if (keys := edits.drawn(name))}
    far_reaching = {
        n for n, keys in drawn.items() if any(k.startswith(ADORNMENTS) for k in (*keys, *objects.get(n, ())))
    }
    has_flares = any(key.startswith("flare") for keys in objects.values() for key in keys)
    heirs = {name for name in objects if edits.carrier(name)}
    painted, resurfaced = (
        frozenset(name for name, keys in drawn.items() if all(key.startswith(starts) for key in keys)) - heirs
        for starts in (PAINT, SURFACE)
    )
    return Suspects(
        objects=frozenset(heirs.union(drawn)),
        painted=painted,
        resurfaced=resurfaced,
        far_reaching=frozenset(far_reaching),
        adornments={n: part for n in far_reaching for part in ADORNMENTS if all(k.startswith(part) for k in drawn[n])},
        depths={name: len([*edits.ancestors(name)]) for name in heirs.union(drawn)},
        overlaid=bool(far_reaching or (drawn.keys() - painted and has_flares)),
        settings=_settings(edits),
        soft_edges=own_pixels or "render.antialias" in edits.actual.settings,
        reframed=edits.reframed,
        other_driver=other_driver,
    )


def _settings(edits: Edits) -> dict[str, Sign | None]:
    now = edits.actual.settings
    found = {words: sign for words, starts, sign in _SETTINGS if any(k.startswith(starts) for k in edits.settings)}
    if ("camera.half_height" if "camera.projection" in now else "camera.fov") in edits.settings:
        found["the lens"] = None
    if any(key.startswith("engine") for key in now) and any(key.startswith(_VIEW) for key in edits.settings):
        found["the view"] = None
    return found
