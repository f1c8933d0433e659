"""The tables that `simcli test` reads."""

from dataclasses import dataclass

from simcli.base.arrays import Vec3
from simcli.model.options import option


@dataclass(frozen=True, kw_only=True)
class GoldenSpec:
    """What the scene's golden keeps."""

    key_frames: tuple[int, ...] | None = option(None, "Frames kept as pictures. By default a few.", minimum=0)


@dataclass(frozen=True, kw_only=True)
class ExpectSpec:
    """Something that must hold, with no golden needed."""

    object: str | None = option(None, "The entity that it is about.")
    tick: int | None = option(None, "When. The last tick by default.", minimum=0)
    position: Vec3 | None = option(None, "Where it must be.")
    within: float = option(1e-6, "How far off it may be.", minimum=0)
    visible: bool | None = option(None, "Whether any pixel of it must show.")
    energy_drift: float | None = option(None, "The most that the total energy may change, as a share.", minimum=0)

    def problem(self) -> str | None:
        """Why these keys make no sense together, if they do not. The loader reports it with the file and line."""
        return None
