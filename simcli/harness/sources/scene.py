"""Runs a scene tick by tick for a test."""

from collections.abc import Callable, Iterator

from simcli.base.arrays import F64
from simcli.base.cores import core_count
from simcli.harness.commands.settings import Progress
from simcli.harness.judge.expectations import Watch
from simcli.harness.record.digests import Table, state_table
from simcli.model.scene import Scene
from simcli.model.state import Snapshot, State
from simcli.sim.readout import entity_fields, set_fields
from simcli.sim.simulation import Simulation

Sets = dict[str, dict[str, F64]]


class Replay:
    """One run. Its `watch` sees every state, so the expectations cost no run of their own."""

    def __init__(self, scene: Scene, jobs: int | None = None, progress: Progress | None = None) -> None:
        self.scene, self._progress = scene, progress
        self.simulation = Simulation(scene, jobs=jobs or core_count(), ticks=scene.spec.time.last_tick)
        self.watch = Watch(scene, self.simulation)

    def snapshots(self, observe: Callable[[int, Table, Sets], None]) -> Iterator[Snapshot]:
        """Those of every frame. On the way, `observe` is given each tick's values."""
        snapshots, scene = self._run(observe), self.scene
        return self._progress(snapshots, scene.spec.time.frames, scene.name) if self._progress else snapshots

    def _run(self, observe: Callable[[int, Table, Sets], None]) -> Iterator[Snapshot]:
        time = self.scene.spec.time
        for state in self.simulation.states(range(time.last_tick + 1)):
            observe(state.tick, *read_state(self.scene, state))
            self.watch.see(state)
            if state.tick % time.ticks_per_frame == 0:
                yield self.simulation.snapshot(state)


def read_state(scene: Scene, state: State) -> tuple[Table, Sets]:
    sets = set_fields(scene, state) if scene.body_sets else {}
    return state_table(entity_fields(scene, state), sets), sets
