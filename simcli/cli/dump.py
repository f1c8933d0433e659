"""`simcli dump`"""

import contextlib
import itertools
from pathlib import Path

import click

from simcli.cli import options


@click.command("dump")
@click.argument("name", metavar="SCENE")
@options.ticks_option
@options.every_option
@click.option("-o", "--output", default="-", metavar="FILE", help="Standard output by default.")
@options.entities_option
@click.option(
    "--columns", multiple=True, callback=options.split_names, metavar="NAMES",
    help="Only these after tick, time and name, as in x,y,mass,energy or qx,qy,qz,qw.",
)  # fmt: skip
@click.option("--conserved", is_flag=True, help="Add the total energy, momentum and angular momentum.")
@click.option(
    "--events", metavar="FILE", help="Also write spawns, hits, landings, triggers, merges and removals as CSV."
)
@options.jobs_option
@options.set_option
@options.code_option
def command(
    name: str,
    ticks: int | None,
    every: int,
    output: str,
    entities: tuple[str, ...],
    columns: tuple[str, ...],
    conserved: bool,
    events: str | None,
    jobs: int | None,
    overrides: tuple[str, ...],
    allow_code: bool,
) -> None:
    """Write a scene's trajectory as CSV."""
    from simcli.base import limits
    from simcli.base.cores import core_count
    from simcli.pipeline.dumping import logging_events, text_output, write_trajectory
    from simcli.pipeline.loading import load_scene
    from simcli.pipeline.trajectory import ColumnReader
    from simcli.sim.simulation import Simulation

    if events and Path(events).resolve() == Path(output).resolve():
        raise click.UsageError("--events and --output need different files.")
    scene = load_scene(name, overrides=overrides, allow_code=allow_code)
    last = scene.spec.time.last_tick if ticks is None else ticks
    limits.TICKS.check(last, place="--ticks")
    if scene.engine:
        from simcli.pipeline.engine_table import write_engine_table

        if conserved or events:
            raise click.UsageError("--conserved and --events are for simcli's own physics, not for an engine.")
        with text_output(output) as write:
            write_engine_table(scene, last, every, entities, columns, write)
        return
    simulation = Simulation(scene, jobs=jobs or core_count(), ticks=last, trails=False)
    reader = ColumnReader(simulation, entities, columns, conserved)
    sampled = range(0, last + 1, every)
    with contextlib.ExitStack() as files:
        write = files.enter_context(text_output(output))
        states = simulation.states(sampled)
        if events:
            to_the_end = simulation.states(itertools.chain(sampled, [last] if last % every else []))
            logged = logging_events(scene, to_the_end, files.enter_context(text_output(events)))
            states = (state for state in logged if state.tick % every == 0)
        write_trajectory(reader, states if output == "-" else options.progress(states, len(sampled), scene.name), write)
