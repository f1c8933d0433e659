"""The tables that `simcli test` reads."""

from dataclasses import dataclass

from simcli.base.arrays import Vec3
from simcli.model.options import option


@dataclass(frozen=True, kw_only=True)
class GoldenSpec:
    """What the scene's golden keeps."""

    enabled: bool = option(True, "Whether the scene has a golden. Without one, only `[[expect]]` is checked.")
    key_frames: tuple[int, ...] | None = option(
        None, "Frames kept as pictures. By default the first, the middle and the last.", minimum=0
    )


@dataclass(frozen=True, kw_only=True)
class ExpectSpec:
    """Something that must hold, with no golden needed."""

    object: str | None = option(None, "The camera, object, spawned copy or body that it is about.")
    tick: int | None = option(None, "When. The last tick by default.", minimum=0)
    position: Vec3 | None = option(None, "Where it must be.")
    velocity: Vec3 | None = option(None, "How it must move.")
    fields: dict[str, float] = option({}, "Values of any columns of `simcli dump`, such as `heading`.")
    within: float = option(1e-6, "How far off each of these may be.", minimum=0)
    visible: bool | None = option(None, "Whether any pixel of it must show, or none may.")
    energy_drift: float | None = option(
        None, "The most that the total energy may stray up to that tick, as a share of its start.", minimum=0
    )

    @property
    def states_values(self) -> bool:
        return bool(self.position or self.velocity or self.fields)

    def problem(self) -> str | None:
        """Why these keys make no sense together, if they do not. The loader reports it with the file and line."""
        about_an_object = self.states_values or self.visible is not None
        if not about_an_object and self.energy_drift is None:
            return "nothing is expected: give position, velocity, fields, visible or energy_drift"
        if about_an_object and self.object is None:
            return "'object' is missing"
        if not about_an_object and self.object is not None:
            return "energy_drift is about the whole scene, so it takes no 'object'"
        return None
