"""Follows a trajectory that another program wrote."""

import weakref

import numpy as np

from simcli import maths
from simcli.model.scene import Scene
from simcli.sim.controllers.pose_log import Log, LogOptions, Track
from simcli.sim.input import Input
from simcli.sim.plugins import Actor, Controller
from simcli.sim.world import World

# A loaded scene never changes, so its logs are read once, and last as long as its controllers' options do.
_LOGS: weakref.WeakKeyDictionary[LogOptions, Log] = weakref.WeakKeyDictionary()


class Replay(Controller):
    """Takes its pose from a log. Between rows it is interpolated, and beyond them it stays put."""

    Options = LogOptions
    options: LogOptions

    def __init__(self, options: LogOptions) -> None:
        super().__init__(options)
        self._tracks: dict[str, Track] = {}

    def start(self, me: Actor, world: World) -> None:
        self._pose(me, world, world.tick)

    def step(self, me: Actor, input: Input, world: World) -> None:
        self._pose(me, world, world.tick + 1)

    def _pose(self, me: Actor, world: World, tick: int) -> None:
        clock = world.scene.spec.time
        if me.name not in self._tracks:
            self._tracks[me.name] = self._log(world.scene).track(self.options, self.options.entity or me.name, clock)
        track = self._tracks[me.name]
        now = tick if track.by_tick else clock.seconds(tick)
        row = max(int(track.times.searchsorted(now, "right")) - 1, 0)
        after = min(row + 1, len(track.times) - 1)
        share = max(0.0, (now - track.times[row]) / (track.times[after] - track.times[row])) if after > row else 0.0
        position = track.positions[row] + (track.positions[after] - track.positions[row]) * share
        me.position = np.where(np.isnan(position), me.position, position)
        if track.quaternions is not None:
            early, late = track.quaternions[row], track.quaternions[after]
            late = -late if maths.dot(early, late) < 0 else late
            rotation = maths.rotation_from_quaternion(*early + (late - early) * share)
        else:
            angles = track.angles[row] + maths.wrap_degrees(track.angles[after] - track.angles[row]) * share
            if track.mounting is None:
                own = (me.heading, me.pitch, me.roll)
                me.heading, me.pitch, me.roll = np.where(np.isnan(angles), own, angles).tolist()
                return
            rotation = maths.orientation(*np.nan_to_num(angles).tolist())
        if track.mounting is not None:
            rotation = maths.matmul(rotation, track.mounting)
        me.heading, me.pitch, me.roll = maths.angles_of(rotation)

    def _log(self, scene: Scene) -> Log:
        if self.options not in _LOGS:
            file = self.options.file
            everyone = (plugin.options for plugin in scene.controllers.values())
            readers = [each for each in (self.options, *everyone) if isinstance(each, LogOptions) and each.file == file]
            _LOGS.update(dict.fromkeys(readers, Log(file, readers)))
        return _LOGS[self.options]
