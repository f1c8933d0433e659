"""Watches the states that `play` goes through. As a program, it is `simcli` with their digests written to a file."""

import sys
from pathlib import Path

from simcli.harness.record.digests import digest_text
from simcli.pipeline.engine_run import EngineRun
from simcli.play.runs import LiveEngineRun, SimulatedRun
from simcli.sim.readout import entity_fields
from simcli.sim.simulation import Simulation

FIELD = """
render.size = [160, 90]
camera = { position = [0, 2, -8], controller = { type = "fly", speed = 3 } }
input.script = "0..20 hold A  # the scene's own"

[[object]]
name = "box"
shape = "cube"
velocity = [0.5, 0, 0]

[[object]]
name = "shot"
shape = "sphere"
spawn = { key = "MouseLeft" }
"""


def _digest(scene, state):
    return digest_text(repr((entity_fields(scene, state), state.controls.cursor, sorted(state.controls.held))))


def watch(scene_now, note, patch=setattr):
    """Calls `note(tick, digest)` after every tick that is played."""

    def watched(kind, digest_of):
        step = kind.step
        patch(kind, "step", lambda run, draw: (step(run, draw), note(run.tick, digest_of(run))))

    watched(SimulatedRun, lambda run: _digest(scene_now(), run.state))
    watched(LiveEngineRun, lambda run: digest_text(repr(run.latest.state)))


def replayed(scene, ticks):
    """The digests of ticks 1 to `ticks`, with no part of `play`."""
    if scene.engine:
        with EngineRun(scene, ticks) as run:
            return {step.tick: digest_text(repr(step.state)) for step in run.steps if step.tick}
    return {state.tick: _digest(scene, state) for state in Simulation(scene).states(range(1, ticks + 1))}


if __name__ == "__main__":
    from simcli import load_scene
    from simcli.cli import main

    scene = load_scene(sys.argv[2])
    with Path("digests.txt").open("w", buffering=1) as file:
        watch(lambda: scene, lambda tick, digest: print(tick, digest, file=file))
        main()
