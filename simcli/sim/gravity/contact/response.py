"""What bodies do when they touch. Free bodies keep their total momentum and their centre of mass."""

import dataclasses

import numpy as np

from simcli import maths
from simcli.base.arrays import F64, I64, Bools
from simcli.model.gravity import Bodies, GravitySpec
from simcli.sim.gravity.contact.clumps import Clumps
from simcli.sim.gravity.contact.pairs import Neighbours
from simcli.sim.gravity.contact.paths import Paths, Touches, relative, size
from simcli.sim.gravity.system import dot

_ROUNDS_FOR_RESTING = 40
_ROUNDS_FOR_IMPACTS = 500
_SAME_MOMENT = 1e-3
_FEW = 64  # bodies, whose touches are taken in strict order; a crowd's go side by side
_FEW_THAT_STICK = 512  # sticking takes at most a round for each body, so more can afford strict order


class Collisions:
    """Deals with the touches of one step in order of time, in rounds, since each may lead to another."""

    def __init__(self, spec: GravitySpec, bodies: Bodies, paths: Paths) -> None:
        self._spec = spec
        self.paths = paths
        self.bodies = bodies
        """Replaced when masses change or bodies become fixed or vanish. Its positions and velocities are stale."""
        self.events: dict[tuple[int, int], None] = {}
        """Pairs of ids, each once, in the order in which they met."""
        self._resting: list[I64] = []
        self._clumps = Clumps(bodies.mass) if spec.contact == "stop" else None

    def resolve(self, touches: Touches) -> None:
        merging = self._spec.contact == "merge"
        done = 0  # rounds, but for those in which clumps grow: there cannot be more of them than bodies
        while merging or done < _ROUNDS_FOR_IMPACTS:
            bodies = self.bodies
            involved = touches.pairs[~bodies.fixed[touches.pairs] | merging]
            if len(bodies.ids) <= (_FEW_THAT_STICK if self._clumps else _FEW):
                touches = touches.only(touches.moment <= touches.moment[0] + _SAME_MOMENT)
            touches = self._independent(touches)
            (self._merge if merging else self._collide)(touches)
            clumped = self._stick(self._clumps, touches) if self._clumps else np.zeros(0, np.int64)
            done += not (self._clumps and self._share_of_first(touches.pairs).any())
            touches = self.find(np.isin(self.bodies.ids, bodies.ids[np.concatenate([involved, clumped])]))
            if not (len(touches.moment) if merging or done < _ROUNDS_FOR_RESTING else touches.impact.any()):
                return
        self._halt(touches.only(touches.impact))

    def find(self, among: Bools | None = None) -> Touches:
        paths, bodies = self.paths, self.bodies
        pairs = Neighbours(bodies).near(paths.at(slice(None), paths.since), paths.end, bodies.radius, among)
        if self._clumps:
            pairs = pairs[:, np.not_equal(*self._clumps.label[pairs])]
        touches = paths.touches(self._spec, bodies, pairs)
        if self._spec.contact == "stop" or self._spec.restitution == 0:  # a pair that has met stays together
            met = np.array([ids in self.events for ids in self._ids(touches.pairs)], np.bool_)
            return touches._replace(impact=touches.impact & ~met)
        return touches

    def settle(self, velocity: F64) -> F64:
        """Takes out the speed that the step's last kick gave resting bodies into each other."""
        if not self._resting:
            return velocity
        pairs = np.unique(np.hstack(self._resting), axis=1)
        pairs = pairs[:, ~self.bodies.fixed[pairs[1]]]
        normal = relative(self.paths.end, pairs)
        normal /= size(normal)
        velocity = velocity.copy()
        if self._clumps and len(rows := self._clumps.around(pairs[1])):
            velocity[:, rows] = self._clumps.shared(velocity, rows)
        least = 0.0
        for _ in range(_ROUNDS_FOR_RESTING):
            closing = -dot(normal, relative(velocity, pairs))
            if not (closing > least).any():
                break
            least = max(least, 1e-4 * float(closing.max()))
            pressing = Touches(pairs, np.zeros(len(closing)), normal, closing > 0).only(closing > least)
            chosen = self._independent(pressing)
            self._share_out(velocity, chosen.pairs, self._rebound(velocity, chosen, 0.0))
        return velocity

    def _independent(self, touches: Touches) -> Touches:
        """The earliest touches that change no body twice, and pass over no earlier touch of a body or its clump."""
        moves_first = (self._share_of_first(touches.pairs) > 0).tolist()
        clumps = self._clumps.label[touches.pairs] if self._clumps else touches.pairs
        changed: set[int] = set()
        busy_from: dict[int, float] = {}
        chosen = []
        for index, (rows, labels, moment) in enumerate(
            zip(touches.pairs.T.tolist(), clumps.T.tolist(), touches.moment.tolist(), strict=True)
        ):
            moved = slice(0 if moves_first[index] else 1, None)
            if changed.isdisjoint(rows) and moment < min(busy_from.get(labels[0], 2.0), busy_from.get(labels[1], 2.0)):
                chosen.append(index)
                changed.update(rows[moved])
            for label in labels[moved]:
                busy_from.setdefault(label, moment + _SAME_MOMENT)
        return touches.only(np.array(chosen, np.int64))

    def _ids(self, pairs: I64) -> list[tuple[int, int]]:
        return list(zip(*self.bodies.ids[pairs].tolist(), strict=True))

    def _share_of_first(self, pairs: I64) -> F64:
        mass = self.bodies.mass[pairs]
        return np.where(self.bodies.fixed[pairs[0]], 0.0, mass[1] / (mass[0] + mass[1]))

    def _rebound(self, vectors: F64, touches: Touches, restitution: F64 | float) -> F64:
        """How the second body's motion changes relative to the first's."""
        motion = relative(vectors, touches.pairs)
        if self._spec.contact != "bounce":
            return -motion
        return touches.normal * ((1.0 + restitution) * np.maximum(-dot(touches.normal, motion), 0.0))

    def _share_out(self, vectors: F64, pairs: I64, change: F64) -> None:
        share = self._share_of_first(pairs)
        moved = share > 0
        vectors[:, pairs[0, moved]] -= (change * share)[:, moved]
        vectors[:, pairs[1]] += change * (1.0 - share)

    def _deflect(self, touches: Touches) -> None:
        paths, pairs = self.paths, touches.pairs
        restitution = np.where(touches.impact, self._spec.restitution, 0.0)
        change, share = self._rebound(paths.travel, touches, restitution), self._share_of_first(pairs)
        moved = share > 0
        paths.bend(pairs[0, moved], touches.moment[moved], -(change * share)[:, moved])
        paths.bend(pairs[1], touches.moment, change * (1.0 - share))
        self._share_out(paths.velocity, pairs, self._rebound(paths.velocity, touches, restitution))
        self._share_out(paths.coasting, pairs, self._rebound(paths.coasting, touches, restitution) * touches.impact)

    def _collide(self, touches: Touches) -> None:
        self._deflect(touches)
        pinned = self.bodies.fixed[touches.pairs[0]] & (self._spec.contact == "stop")
        self.events |= dict.fromkeys(self._ids(touches.pairs[:, touches.impact | pinned]))
        self._resting.append(touches.pairs[:, ~touches.impact | (self._spec.contact == "stop")])
        self._pin(touches.pairs[1, pinned])

    def _stick(self, clumps: Clumps, touches: Touches) -> I64:
        """Passes what the pairs did on to their whole clumps, and returns the rows of those."""
        paths = self.paths
        clumps.join(touches.pairs[:, self._share_of_first(touches.pairs) > 0])
        if len(rows := clumps.around(touches.pairs[1])):
            free = clumps.most(self.bodies.fixed.astype(float), rows) == 0
            change = clumps.shared(paths.travel, rows) * free - paths.travel[:, rows]
            paths.bend(rows, clumps.most(paths.since, rows), change)
            for vectors in (paths.velocity, paths.coasting):
                vectors[:, rows] = clumps.shared(vectors, rows) * free + 0.0
            self._pin(rows[~free])
        return rows

    def _pin(self, rows: I64) -> None:
        if len(rows):
            fixed = self.bodies.fixed.copy()
            fixed[rows] = True
            self.bodies = dataclasses.replace(self.bodies, fixed=fixed)

    def _merge(self, touches: Touches) -> None:
        self._deflect(touches)
        paths, bodies, pairs = self.paths, self.bodies, touches.pairs
        self.events |= dict.fromkeys(self._ids(pairs))
        self._share_out(paths.end, pairs, -relative(paths.end, pairs))
        survivors, absorbed = pairs[:, bodies.mass[pairs[1]] != 0]
        mass, radius = bodies.mass.copy(), bodies.radius.copy()
        volume = radius * radius * radius
        np.add.at(mass, survivors, bodies.mass[absorbed])
        np.add.at(volume, survivors, volume[absorbed])
        grown = survivors[radius[absorbed] > 0]
        radius[grown] = maths.power(volume[grown], 1.0 / 3.0)
        kept = np.delete(np.arange(len(mass)), pairs[1])
        columns = vars(dataclasses.replace(bodies, mass=mass, radius=radius))
        self.bodies = Bodies(**{name: column[kept] for name, column in columns.items()})
        paths.keep(kept)

    def _halt(self, touches: Touches) -> None:
        """A body still bouncing when the rounds run out stays where it is, so that it passes through nothing."""
        rows = np.unique(touches.pairs)
        self.paths.end[:, rows] = self.paths.at(rows, self.paths.since[rows])
