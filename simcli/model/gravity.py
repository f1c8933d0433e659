"""The settings and the arrays of the gravity core."""

from dataclasses import dataclass
from typing import Literal

from simcli.base.arrays import F64, I64, Bools, Vec3
from simcli.base.errors import InputError
from simcli.model.options import option


@dataclass(frozen=True, kw_only=True)
class GravitySpec:
    """How masses move."""

    G: float = option(1.0, "The gravitational constant.")
    integrator: Literal["leapfrog", "symplectic-euler", "yoshida4", "adaptive"] = option(
        "leapfrog", "How time is stepped."
    )
    softening: float = option(0.0, "r² becomes r² + softening².", minimum=0)
    substeps: int = option(1, "Integrator steps in one tick.", minimum=1, maximum=100_000_000)
    field: Vec3 = option((0.0, 0.0, 0.0), "A uniform acceleration on every mass that is not fixed.")
    contact: Literal["pass", "stop", "merge", "bounce"] = option("pass", "What happens when two masses touch.")
    restitution: float = option(1.0, "The share of the closing speed that a bounce returns.", minimum=0, maximum=1)
    solids: bool | None = option(
        None, "Whether masses meet solid objects, and walkers their true shapes. Left out, passing through one warns."
    )
    tolerance: float = option(1e-16, "The relative error that `adaptive` allows in each step.", above=0, below=1)
    solver: Literal["direct", "tree"] = option("direct", "Sum every pair, or use a Barnes–Hut tree.")
    opening_angle: float = option(
        0.5, "For `tree`: cell size over distance. Smaller is more exact.", above=0, maximum=1
    )

    def __post_init__(self) -> None:
        if self.integrator == "adaptive" and self.solver == "tree":
            raise InputError(
                'integrator "adaptive" cannot be used with solver "tree", whose forces jump as cells open',
                remedy='Use integrator = "leapfrog", or solver = "direct".',
            )


@dataclass(frozen=True, kw_only=True)
class ClusterSpec:
    """What every generated set of bodies has."""

    count: int = option(1000, "How many bodies, in all.", minimum=1)
    seed: int = option(0, "Another seed gives other bodies.")


@dataclass(frozen=True, kw_only=True)
class PlummerSpec(ClusterSpec):
    """A round star cluster in equilibrium."""

    mass: float = option(1.0, "The mass of all the bodies together.", above=0)
    radius: float = option(1.0, "The Plummer radius. Half of the mass lies within 1.3 of these.", above=0)


@dataclass(frozen=True, kw_only=True)
class DiscSpec(ClusterSpec):
    """A disc in the XZ plane that turns anticlockwise seen from above."""

    mass: float = option(0.1, "The mass of all the orbiting bodies together. With 0 they do not pull.", minimum=0)
    central_mass: float = option(1.0, "The first body, at the centre. With 0 there is none.", minimum=0)
    radius: float = option(1.0, "The outer edge.", above=0)
    inner_radius: float = option(0.08, "The inner edge, as a share of the radius.", minimum=0, below=1)
    thickness: float = option(0.02, "The standard deviation of height, as a share of the radius.", minimum=0)
    dispersion: float = option(0.03, "Random speed along each axis, as a share of the circular speed.", minimum=0)
    arms: int = option(0, "How many spiral arms.", minimum=0, maximum=64)
    winding: float = option(300.0, "The degrees by which an arm trails, from the inner edge to the outer.")


@dataclass(frozen=True, eq=False)
class Bodies:
    """Everything with a mass, one row each. The arrays are never changed once built."""

    ids: I64
    """Stable and ascending."""
    position: F64
    velocity: F64
    mass: F64
    """0 is pulled but does not pull."""
    radius: F64
    """For contact."""
    fixed: Bools
    """Pulls, but never moves."""
    is_ball: Bools
    """False for a fixed solid, which other masses meet in its true shape and never by its radius."""
