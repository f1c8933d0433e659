"""Follows balls through one tick among triangles, by conservative advancement (Mirtich, 1996).

A plane separates each ball from each triangle, so a ball can safely fly until its parabola meets one of those planes.
Against a face that is the exact moment of impact, and nothing is ever stepped over, at any speed.
"""

import itertools
from dataclasses import dataclass, field

import numpy as np

from simcli.base.arrays import F64, I64, Bools
from simcli.maths import cross, dot, length, transform_points
from simcli.sim.collision.hull import nearest
from simcli.sim.collision.solids import NearFaces

_MOST_STEPS = 48
"""A ball that has not done rattling by then waits out the tick where it is."""
_MOST_CONTACTS = 4


@dataclass(frozen=True)
class Materials:
    """A row for each solid."""

    restitution: F64
    friction: F64
    velocity_field: F64 | None
    """(n, 3, 4): gives the velocity of a point of it. None if nothing moves."""


@dataclass
class Flight:
    """A row for each ball. `position` and `velocity` are changed in place."""

    position: F64
    velocity: F64
    acceleration: F64
    radius: F64
    dt: float
    sticky: bool
    """Whether a ball stops at the first thing that it touches."""
    hits: dict[tuple[int, int], None] = field(default_factory=dict)
    """Pairs of a ball and a solid."""

    def __post_init__(self) -> None:
        far, count = np.abs(self.position).max(axis=1), len(self.radius)
        self._skin = 1e-6 * self.radius + 1e-13 * far
        """A gap below this is a touch."""
        self.kick = length(self.acceleration) * self.dt
        """The speed that a ball gains in one tick."""
        self.noise = 1e-9 * (self.kick + length(self.velocity)) + 1e-14 * far / self.dt
        """A speed that is only rounding."""
        self._left = np.full(count, self.dt)
        # Friction keeps a `held` ball at rest. A `stuck` one has met something while the flight is sticky.
        self.touched, self.held, self.stuck = np.zeros((3, count), np.bool_)
        self.support = np.zeros((count, 3))
        """The direction in which surfaces push each ball at the end of the tick, or zero."""

    def fly(self, faces: NearFaces, materials: Materials) -> None:
        for _ in range(_MOST_STEPS):
            if not len(faces.query):
                return
            faces = self._step(faces, materials)
        self.touched[faces.query] = True

    def _step(self, faces: NearFaces, materials: Materials) -> NearFaces:
        """Resolves the contacts, flies each ball as far as is safe, and returns the faces that still matter."""
        balls, starts, owner = _groups(faces.query)
        position, left, skin = self.position[balls], self._left[balls], self._skin[faces.query]
        corners, clearance = faces.corners, self.radius[faces.query] + faces.margin
        if (fields := materials.velocity_field) is not None:
            corners = corners - transform_points(fields[faces.solid, None], corners) * left[owner, None, None]
        centre = position.take(owner, axis=0)
        distance, normal = nearest(centre, corners)
        gap, drift = distance - clearance, np.zeros_like(normal)
        if fields is not None:
            drift = transform_points(fields[faces.solid], centre - normal * (distance - faces.margin)[:, None])

        # What lies behind the plane of the nearest face is part of that surface. Its edges must not trip a ball.
        first = _least(gap, starts, owner)
        plane = normal.take(first[owner], axis=0)
        heights = dot(centre[:, None] - corners, plane[:, None])
        height = np.minimum(np.minimum(heights[:, 0], heights[:, 1]), heights[:, 2]) - clearance
        behind, touching = height > -skin, gap < skin
        normal = np.where((behind & touching)[:, None], plane, normal)
        sunk = gap[first] < -skin[first]
        position = position - normal[first] * np.where(sunk, gap[first], 0.0)[:, None]

        velocity, acceleration, until = self.velocity[balls], self.acceleration[balls], left.copy()
        self.held[balls], self.support[balls] = False, 0.0
        if len(pairs := np.flatnonzero(touching & ~sunk[owner])):
            contacts = _Contacts(self, materials, faces.query[pairs], faces.solid[pairs], normal[pairs], drift[pairs])
            rows = np.searchsorted(balls, contacts.balls)
            velocity[rows] = contacts.rebound(velocity[rows])
            velocity[rows], acceleration[rows], stopping = contacts.rest(velocity[rows], acceleration[rows])
            until[rows] = np.minimum(until[rows], stopping)
        self.touched[balls[sunk]] = True

        relative, pull, floor = velocity.take(owner, axis=0) - drift, acceleration.take(owner, axis=0), skin / 2
        arrival = _arrival(np.where(touching, floor, gap), dot(normal, relative), dot(normal, pull))
        later = _arrival(np.where(height < skin, floor, height), dot(plane, relative), dot(plane, pull))
        span = np.minimum(until, np.minimum.reduceat(np.where(behind, np.maximum(arrival, later), arrival), starts))
        span = np.where(sunk | self.stuck[balls], 0.0, span)
        self.position[balls] = position + (velocity + acceleration * (span / 2)[:, None]) * span[:, None]
        self.velocity[balls] = velocity + acceleration * span[:, None]
        self._left[balls] = rest = np.where(self.stuck[balls], 0.0, left - span)

        speed = (
            length(velocity)[owner] + 3 * np.maximum.reduceat(length(drift), starts)[owner] + 2 * self.kick[faces.query]
        )
        kept = (rest > 0)[owner] & (
            (gap <= speed * left[owner] + skin) | sunk[owner] | (np.arange(len(gap)) == first[owner])
        )
        return NearFaces(*(column.compress(kept, axis=0) for column in faces))


class _Contacts:
    """The balls that touch something, with a row for each pair of a ball and a face."""

    def __init__(self, flight: Flight, materials: Materials, ball: I64, solid: I64, normal: F64, drift: F64) -> None:
        """`drift` is the velocity of the face where it is touched."""
        self._flight, self._materials = flight, materials
        self._solid, self._normal, self._drift = solid, normal, drift
        self.balls, self._starts, self._owner = _groups(ball)
        self._noise = flight.noise[self.balls]

    def rebound(self, velocity: F64) -> F64:
        """An impact, in the frame of the face that is met hardest, with Coulomb friction on its impulse."""
        flight, balls = self._flight, self.balls
        closing = dot(self._normal, velocity[self._owner] - self._drift)
        hardest = _least(closing, self._starts, self._owner)
        solid, drift, met = self._solid[hardest], self._drift[hardest], closing[hardest] < -self._noise
        if not met.any():
            return velocity
        slid = _allowed(relative := velocity - drift, self._normals(np.ones(len(closing), np.bool_)))
        impulse, restitution = slid - relative, self._materials.restitution[solid]
        # A ball that would be down again within two ticks stays down, so it comes to rest.
        size, kick = length(impulse), flight.kick[balls]
        impulse = impulse * np.where(size * restitution > kick, restitution, 0.0)[:, None]
        grip, speed = self._materials.friction[solid] * (size + length(impulse)), length(slid)
        slid = slid * np.where(speed > grip, 1 - grip / speed, 0.0)[:, None]
        is_hit = met if flight.sticky else met & (size > kick)
        flight.hits |= dict.fromkeys(zip(balls[is_hit].tolist(), solid[is_hit].tolist(), strict=True))
        flight.touched[balls[met]] = True
        flight.stuck[balls] = met & flight.sticky
        leaving = self._along_grooves(slid + impulse, met)
        return np.where(met[:, None], 0.0 if flight.sticky else drift + leaving, velocity)

    def _along_grooves(self, velocity: F64, met: Bools) -> F64:
        """A ball that barely leaves one side of a groove follows the groove. It would rock ever faster, for ever."""
        owner, barely = self._owner, self._flight.kick[self.balls] / 4
        clings = met[owner] & (dot(self._normal, velocity[owner]) <= barely[owner])
        if len(normals := self._normals(clings)) < 2:
            return velocity
        first, second, *others = normals
        if not (square := dot(crease := cross(first, second), crease)).any():
            return velocity
        along = crease * np.where(square > 0, dot(crease, velocity) / square, 0.0)[:, None]
        for normal in others:
            along[np.abs(dot(normal, along)) > self._noise] = 0.0
        return np.where(square[:, None] > 0, along, velocity)

    def rest(self, velocity: F64, acceleration: F64) -> tuple[F64, F64, F64]:
        """The velocity and acceleration under resting contact, and the time until friction stops the sliding."""
        flight, balls, owner = self._flight, self.balls, self._owner
        resting = dot(self._normal, velocity[owner] - self._drift) <= self._noise[owner]
        pressed = _least(np.where(resting, dot(self._normal, acceleration[owner]), np.inf), self._starts, owner)
        free = _allowed(acceleration, self._normals(resting))
        load, pull = length(free - acceleration), length(free)
        grip, drift = self._materials.friction[self._solid[pressed]] * load, self._drift[pressed]
        speed = length(sliding := velocity - drift)
        # Friction keeps its direction for a step. A creeping ball that is pulled aside would zigzag without end.
        swerves = length(cross(free, sliding)) > 1e-3 * grip * speed
        is_slow = (load > 0) & (speed <= self._noise + np.where(swerves, 0.25, 1e-3) * grip * flight.dt)
        held = is_slow & (pull <= grip + 1e-9 * load)
        way = np.where(is_slow[:, None], free / pull[:, None], sliding / speed[:, None])
        net = np.where(held[:, None], 0.0, free - np.where(grip[:, None] > 0, way * grip[:, None], 0.0))
        braking = np.where(is_slow | (grip == 0), 0.0, -dot(net, way))
        flight.touched[balls[load > 0]], flight.held[balls] = True, held
        flight.support[balls] = np.where(load[:, None] > 0, (free - acceleration) / load[:, None], 0.0)
        return np.where(is_slow[:, None], drift, velocity), net, np.where(braking > 0, speed / braking, np.inf)

    def _normals(self, among: Bools) -> list[F64]:
        """Each ball's first normal among those pairs, then its next different one, and so on; zero for none."""
        found: list[F64] = []
        while among.any() and len(found) < _MOST_CONTACTS:
            chosen = _least(np.where(among, 0.0, 1.0), self._starts, self._owner)
            found.append(np.where(among[chosen, None], self._normal.take(chosen, axis=0), 0.0))
            among = among & (dot(self._normal, found[-1].take(self._owner, axis=0)) < 1 - 1e-12)
        return found


def _allowed(vector: F64, normals: list[F64]) -> F64:
    """The nearest vector that points into none of the planes: itself, along one, along a crease of two, or zero."""
    choices = [vector, *(vector - normal * dot(normal, vector)[:, None] for normal in normals)]
    for first, second in itertools.combinations(normals, 2):
        square = dot(crease := cross(first, second), crease)
        choices.append(crease * np.where(square > 0, dot(crease, vector) / square, 0.0)[:, None])
    best, least, slack = np.zeros_like(vector), dot(vector, vector), -1e-12 * length(vector)
    for choice in choices:
        change = choice - vector
        if not (better := (cost := dot(change, change)) < least).any():
            continue
        for normal in normals:
            better &= dot(normal, choice) >= slack
        best, least = np.where(better[:, None], choice, best), np.where(better, cost, least)
    return best


def _arrival(gap: F64, speed: F64, acceleration: F64) -> F64:
    """When gap + speed t + acceleration t² / 2 first comes to 0, in the form that does not cancel."""
    root = np.sqrt(speed * speed - 2 * acceleration * gap)
    time = np.where(speed > 0, (speed + root) / -acceleration, 2 * gap / (root - speed))
    return np.where(time >= 0, time, np.inf)


def _groups(values: I64) -> tuple[I64, I64, I64]:
    """Of ascending values: the distinct ones, the row at which each starts, and the group that owns each row."""
    is_first = np.ones(len(values), np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    (starts,) = is_first.nonzero()
    return values[starts], starts, is_first.cumsum() - 1


def _least(keys: F64, starts: I64, owner: I64) -> I64:
    """The first row with the least key, for each owner."""
    is_least = ~(keys > np.minimum.reduceat(keys, starts)[owner])
    return np.minimum.reduceat(np.where(is_least, np.arange(len(keys)), len(keys)), starts)
