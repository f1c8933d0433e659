"""The settings and the arrays of the gravity core."""

from dataclasses import dataclass
from typing import Literal

from simcli.base.arrays import F64, I64, Bools, Vec3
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
    tolerance: float = option(1e-9, "The error that `adaptive` aims for in each step.", above=0, below=1)
    solver: Literal["direct", "tree"] = option("direct", "Sum every pair, or use a Barnes–Hut tree.")
    opening_angle: float = option(
        0.5, "For `tree`: cell size over distance. Smaller is more exact.", above=0, maximum=1
    )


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
