"""Seeded sets of bodies: a Plummer sphere and a disc. Their centre of mass is at rest at the origin."""

import math
from typing import NamedTuple

import numpy as np

from simcli import maths
from simcli.base import limits
from simcli.base.arrays import F64
from simcli.model.gravity import DiscSpec, PlummerSpec

_PLUMMER_SHARE = 0.99  # of the mass; the rest would lie beyond 12 radii, out to any distance
_SCALE_LENGTH = 0.3  # of the disc's radius: its surface density falls by a factor of e over this
_SHARE_IN_ARMS = 0.75
_ARM_WIDTH = 0.085  # the standard deviation, as a share of the angle from one arm to the next
_RINGS, _SPOKES = 128, 96


class Cluster(NamedTuple):
    mass: F64
    position: F64
    velocity: F64


def plummer(spec: PlummerSpec, G: float) -> Cluster:
    """Drawn as by Aarseth, Hénon and Wielen (Astronomy and Astrophysics 37, 183, 1974)."""
    limits.BODIES.check(spec.count)
    random = maths.Random(spec.seed)
    root = maths.power((1.0 - random.uniform(spec.count)) * _PLUMMER_SHARE, 1.0 / 3.0)
    distance = root / np.sqrt(1.0 - root * root)
    position = random.directions(spec.count) * (distance * spec.radius)[:, None]
    escape = np.sqrt(2.0 * abs(G) * spec.mass / spec.radius / np.sqrt(1.0 + distance * distance))
    # A share q of the escape speed has the density q² (1 − q²)^3.5.
    shares = np.arange(1025) / 1024.0
    rest = 1.0 - shares * shares
    speed = escape * _draw(random, spec.count, shares, shares * shares * rest * rest * rest * np.sqrt(rest))
    velocity = random.directions(spec.count) * speed[:, None]
    return _centred(np.full(spec.count, spec.mass / spec.count), position, velocity)


def disc(spec: DiscSpec, G: float, softening: float = 0.0) -> Cluster:
    """An exponential disc on near-circular orbits, under the softening that it will be run with."""
    limits.BODIES.check(spec.count)
    random = maths.Random(spec.seed)
    count = spec.count - (spec.central_mass > 0)
    radii = spec.inner_radius + (1.0 - spec.inner_radius) * (np.arange(_RINGS + 1) / _RINGS)
    fading_rim = np.minimum(1.0, (_RINGS - np.arange(_RINGS + 1)) / (0.2 * _RINGS))
    density = radii * maths.exp(-radii / _SCALE_LENGTH) * fading_rim
    distance = _draw(random, count, radii, density)
    sine, cosine = maths.sin_cos(_angles(spec, random, distance))
    height = random.normal(count) * spec.thickness * np.minimum(1.0, 4.0 * distance)
    position = np.stack([distance * sine, height, distance * cosine], axis=-1)

    blur = softening / spec.radius
    square = distance * distance + height * height + blur * blur
    pull = spec.central_mass * distance / (square * np.sqrt(square))
    pull += spec.mass * _look_up(distance, radii, _pull_of_disc(radii, density, blur, spec.thickness))
    speed = np.sqrt(np.maximum(0.0, abs(G) / spec.radius * pull * distance))
    direction = np.stack([cosine, np.zeros(count), -sine], axis=-1)
    velocity = (direction + random.normal(3 * count).reshape(count, 3) * spec.dispersion) * speed[:, None]

    orbiting = _centred(np.full(count, spec.mass / max(count, 1)), position * spec.radius, velocity, spec.central_mass)
    return Cluster(*(values[-spec.count :] for values in orbiting))


def _angles(spec: DiscSpec, random: maths.Random, distance: F64) -> F64:
    count = len(distance)
    turns = random.uniform(count)
    if not spec.arms:
        return math.tau * turns
    # A logarithmic spiral, eased so that it also holds for a disc without a hole.
    inner = spec.inner_radius + 0.1
    along = maths.log((distance + 0.1) / inner) / maths.log(1.1 / inner)
    in_arm = (np.floor(turns * spec.arms) + random.normal(count) * _ARM_WIDTH) / spec.arms
    turns = np.where(random.uniform(count) < _SHARE_IN_ARMS, in_arm, turns)
    return math.tau * turns - maths.radians(spec.winding) * along


def _pull_of_disc(radii: F64, density: F64, softening: float, thickness: float) -> F64:
    """The inward pull at each radius of a smooth disc of mass 1. A disc does not pull as a ball would."""
    cosine = maths.cos(math.pi * (np.arange(_SPOKES) + 0.5) / _SPOKES)[:, None, None]
    ring, here = radii[:, None], radii
    blur = softening * softening + thickness * thickness + 0.0004  # the last term hides the gaps between rings
    square = here * here + ring * ring - 2.0 * here * ring * cosine + blur
    by_ring = maths.total((here - ring * cosine) / (square * np.sqrt(square))) / _SPOKES
    return maths.total(by_ring * density[:, None]) / maths.total(density)


def _draw(random: maths.Random, count: int, values: F64, density: F64) -> F64:
    """Samples a density that is known at evenly spaced values."""
    below = np.concatenate([[0.0], np.cumsum(density[1:] + density[:-1])])
    return _look_up(random.uniform(count) * below[-1], below, values)


def _look_up(at: F64, keys: F64, values: F64) -> F64:
    upper = np.clip(np.searchsorted(keys, at, side="right"), 1, len(keys) - 1)
    gap = keys[upper] - keys[upper - 1]
    share = (at - keys[upper - 1]) / np.where(gap > 0, gap, 1.0)
    return values[upper - 1] + (values[upper] - values[upper - 1]) * share


def _centred(mass: F64, position: F64, velocity: F64, central_mass: float | None = None) -> Cluster:
    if central_mass is not None:
        mass = np.concatenate([[central_mass], mass])
        position, velocity = (np.vstack([np.zeros(3), vectors]) for vectors in (position, velocity))
    share = mass[:, None] / (maths.total(mass) or 1.0)
    return Cluster(mass, position - maths.total(position * share), velocity - maths.total(velocity * share))
