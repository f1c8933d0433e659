"""Runs a Python class as an engine. As a program, this is the engine's process.

The script is known ahead, so that process runs freely and streams its steps back: no tick waits for a round trip.
"""

import contextlib
import faulthandler
import inspect
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Collection, Generator, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from simcli.base.errors import InputError, SimcliError, SimcliWarning, SimulationError, suggest, users_traceback, warn
from simcli.base.memory import keep_freed_memory
from simcli.engines.adapters import BUILT_IN
from simcli.engines.job import EngineStep, Job, ReplyChecker, at_tick
from simcli.engines.process import EngineProcess
from simcli.scene.places import Place, SceneText
from simcli.scene.user_code import FORMS, UserCode

_SHOW_STACK = getattr(signal, "SIGUSR1", None)


def run_class(job: Job, environment: Mapping[str, str]) -> Generator[EngineStep, None, None]:
    """A class that was given itself, not by name, runs in this process, where no time limit can stop it."""
    if isinstance(job.engine.spec.type, type):
        yield from _steps(job)
        return
    # It must find the same modules as this process, and no others.
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    command, tick = [sys.executable, "-u", "-P", "-m", "simcli.engines.python"], 0
    with (
        at_tick(job, lambda: tick),
        EngineProcess(command, job.engine, {**environment, "PYTHONPATH": path}, _SHOW_STACK) as child,
    ):
        with contextlib.suppress(OSError):  # it has ended already, and the first read says how
            pickle.dump(job, child.input)
            child.input.flush()
        while (message := child.timed(lambda: _receive(child.output))) is not None:
            if isinstance(message, SimcliError):
                raise message
            if isinstance(message, str):
                warn(message)
            else:
                yield message
                tick = min(tick + 1, job.last_tick)
        child.finish(lambda: None)


def _receive(channel: IO[bytes]) -> EngineStep | SimcliError | str | None:
    try:
        return pickle.load(channel)
    except pickle.UnpicklingError:  # cut short
        raise EOFError from None


def _steps(job: Job) -> Iterator[EngineStep]:
    replies, tick = ReplyChecker(job), 0
    with at_tick(job, lambda: tick), _explaining():
        engine = _build(job)
        state, draw = (getattr(engine, name, None) for name in ("state", "draw"))
        try:
            for tick, command in job.inputs():
                if tick:
                    engine.step(command, job.dt)
                yield replies.step(
                    tick,
                    state() if callable(state) else engine.state if state is not None else None,
                    draw() if draw and replies.wants_picture(tick) else None,
                )
        except BaseException:
            with contextlib.suppress(Exception):  # the first error is the one to tell
                engine.close()
            raise
        if hasattr(engine, "close"):
            engine.close()


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except SimcliError:
        raise
    except (Exception, SystemExit) as error:
        raise SimulationError(f"the engine raised\n{users_traceback(error)}") from error


def _build(job: Job) -> Any:
    spec = job.engine.spec
    place = Place(SceneText(job.engine.file, job.engine.folder)) / "engine"
    cls = spec.type if isinstance(spec.type, type) else UserCode().find(_reference(spec.type, place), place / "type")[0]
    if not callable(cls):
        raise (place / "type").error(f"{spec.type!r} is not a class", FORMS)
    given = (job.dt, job.size) if spec.type in BUILT_IN else ()
    try:
        inspect.signature(cls).bind(*given, **spec.options)
    except TypeError as error:
        raise _misfit(
            spec.options, list(inspect.signature(cls).parameters.values())[len(given) :], error, place
        ) from None
    except ValueError:  # a class from C, which keeps its signature to itself
        pass
    if not hasattr(engine := cls(*given, **spec.options), "step"):
        raise InputError("the engine has no `step`", remedy="Give it the method step(self, input, dt).")
    return engine


def _reference(name: str, place: Place) -> str:
    if ":" in name or name in BUILT_IN:
        return BUILT_IN.get(name, name)
    from importlib.metadata import entry_points

    installed = {point.name: f"{point.module}:{point.attr}" for point in entry_points(group="simcli.engines")}
    if name not in installed:
        raise (place / "type").error(f"unknown engine {name!r}", f"{suggest(name, [*BUILT_IN, *installed])} {FORMS}")
    return installed[name]


def _serve() -> None:
    """Takes standard input and output for itself. The engine reads nothing, and what it prints is the log."""
    orders, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if _SHOW_STACK:
        faulthandler.register(_SHOW_STACK)
    keep_freed_memory()
    job: Job = pickle.load(orders)
    finished = threading.Event()
    threading.Thread(target=_end_if_orphaned, args=(orders.fileno(), finished), daemon=True).start()
    # As for `python game.py`, what lies beside the engine can be imported at any time.
    sys.path[:0] = [str(folder) for folder in (*job.engine.module_folders, job.engine.folder)]
    sys.dont_write_bytecode = True  # a bytecode cache misses an edit made within the same second

    def send(message: object) -> None:
        channel.write(pickle.dumps(message))
        channel.flush()

    def show(message: Warning | str, category: type[Warning], *details: Any, **more: Any) -> None:
        send(str(message)) if issubclass(category, SimcliWarning) else show_others(message, category, *details, **more)

    show_others, warnings.showwarning = warnings.showwarning, show
    try:
        for step in _steps(job):
            send(step)
        finished.set()
        send(None)
    except SimcliError as error:
        send(error)


def _end_if_orphaned(orders: int, finished: threading.Event) -> None:
    """The pipe closes if simcli is killed outright, and then no one else would stop an engine that hangs."""
    os.read(orders, 1)
    if not finished.is_set():
        os._exit(1) if sys.platform == "win32" else os.killpg(0, signal.SIGKILL)


def _misfit(
    options: Collection[str], parameters: list[inspect.Parameter], error: TypeError, place: Place
) -> InputError:
    named = {each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    place /= "options"
    if not any(each.kind == each.VAR_KEYWORD for each in parameters):
        for key in (key for key in options if key not in named):
            return place.error(f"unknown option {key!r}", suggest(key, named))
    for key in (key for key, each in named.items() if each.default is each.empty and key not in options):
        return place.error(f"the option {key!r} is missing", f"Add options.{key} under [engine].")
    return place.error(f"the options do not fit the class: {error}", "Have the class take them by name.")


if __name__ == "__main__":
    _serve()
