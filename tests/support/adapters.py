"""Drives an adapter by a script, with no host between."""

import os
import pickle
import pkgutil
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

from tests.support import ROOT


def inputs(script, ticks):
    from simcli import build_scene
    from simcli.sim.input import Timeline, first_controls, fold_events

    timeline = Timeline(build_scene({"time": {"frames": 1000}, "input": {"script": script}}).events)
    controls = first_controls((640, 360))
    for tick in range(ticks):
        controls, input = fold_events(controls, timeline.at(tick))
        yield input


def drive(kind, script="", ticks=0, *, apart=False, libraries=(), dt=1 / 60, size=None, **options):
    """Each tick's `states` and `pictures`, and the `warnings`. `apart` is for one that patches modules or opens GL."""
    job = kind, list(inputs(script, ticks)), dt, size, options
    if not apart:
        return _run(*job)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, (*libraries, ROOT)))}
    subprocess.run([sys.executable, "-m", __name__], input=pickle.dumps(job), env=environment, check=True, timeout=120)
    with Path("result.pickle").open("rb") as file:
        if isinstance(result := pickle.load(file), Exception):
            raise result
    return result


def _run(kind, inputs, dt, size, options):
    from simcli.base.errors import SimcliWarning
    from simcli.engines.adapters import BUILT_IN

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        engine = pkgutil.resolve_name(BUILT_IN[kind])(dt, size, **options)
        run = SimpleNamespace(states=[engine.state()], pictures=[engine.draw()])
        for input in inputs:
            engine.step(input, dt)
            run.states.append(engine.state())
            run.pictures.append(engine.draw())
        engine.close()
    run.warnings = [str(each.message) for each in caught if each.category is SimcliWarning]
    return run


if __name__ == "__main__":
    with Path("result.pickle").open("wb") as file:
        try:
            pickle.dump(_run(*pickle.load(sys.stdin.buffer)), file)
        except Exception as error:
            pickle.dump(error, file)
