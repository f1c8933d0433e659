"""Runs a program that owns its main loop, a piece at a time."""

import contextlib
import importlib.util
import inspect
import random
import runpy
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from simcli.base.errors import SimulationError
from simcli.engines.adapters.adapter import OPTIONS
from simcli.scene.files import locate_file


class ProgramThread:
    """A thread keeps the program's stack between ticks. It and the host's thread take turns, never running together."""

    def __init__(self, name: str, arguments: Sequence[str]) -> None:
        self.name, self.running = name, True
        self.frame: FrameType | None = None
        """Where it stands, while it is paused."""
        self._is_module = _is_module(name)
        self._target = name if self._is_module else str(locate_file(name, OPTIONS / "program").resolve())
        self.folder = Path.cwd() if self._is_module else Path(self._target).parent
        self._arguments = arguments
        self._host, self._thread = threading.get_ident(), threading.Thread(target=self._run, daemon=True)
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)
        self._error: BaseException | None = None
        threading.stack_size(16 << 20)  # as much as a main thread has
        self._thread.start()

    def is_calling(self) -> bool:
        return threading.get_ident() == self._thread.ident

    def host_is_calling(self) -> bool:
        return threading.get_ident() == self._host

    @contextlib.contextmanager
    def on_its_behalf(self) -> Iterator[None]:
        """Lets the host run the program's code, such as a property, under the program's clock."""
        host, self._host = self._host, 0
        try:
            yield
        finally:
            self._host = host

    def resume(self) -> None:
        """Returns when the program pauses or ends, and raises what it raised."""
        self._go.release()
        self._paused.acquire()
        if isinstance(self._error, SystemExit):
            raise SimulationError(f"{self.name} exited with {self._error.code!r}")
        if self._error:
            raise self._error

    def pause(self) -> None:
        self.frame = inspect.currentframe()
        self._paused.release()
        self._go.acquire()

    def _run(self) -> None:
        self._go.acquire()
        sys.argv = [self._target, *self._arguments]
        sys.path.insert(0, str(self.folder))
        install = signal.signal  # which only the main thread may call
        signal.signal = lambda number, handler: (  # type: ignore[assignment]
            signal.getsignal(number) if self.is_calling() else install(number, handler)
        )
        try:
            if self._is_module:
                runpy.run_module(self._target, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(self._target, run_name="__main__")
        except SystemExit as error:
            self._error = error if error.code else None
        except BaseException as error:
            trace = error.__traceback__
            while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
                trace = trace.tb_next
            self._error = error.with_traceback(trace)
        self.running = False
        self._paused.release()


def _is_module(name: str) -> bool:
    if all(map(str.isidentifier, name.split("."))) and not name.endswith((".py", ".pyw")) and not Path(name).is_file():
        with contextlib.suppress(ModuleNotFoundError):
            return importlib.util.find_spec(name) is not None
    return False


def seed_randomness(seed: int) -> None:
    """Seeds the shared generators, and those that the program makes or reseeds without a seed."""
    seeds = random.Random(seed)
    random.seed(seed)
    np.random.seed(seed)

    def with_a_seed(function: Any, keyword: str, position: int = 0) -> Any:
        def seeded(*arguments: Any, **keywords: Any) -> Any:
            given = arguments[position] if len(arguments) > position else keywords.pop(keyword, None)
            given = seeds.getrandbits(32) if given is None else given
            return function(*arguments[:position], given, *arguments[position + 1 :], **keywords)

        return seeded

    random.seed = with_a_seed(random.seed, "a")
    random.Random.seed = with_a_seed(random.Random.seed, "a", 1)  # type: ignore[method-assign]
    np.random.seed = with_a_seed(np.random.seed, "seed")
    np.random.default_rng = with_a_seed(np.random.default_rng, "seed")
