"""How the `simcli` process starts and ends. None of this applies to a program that uses simcli as a library."""

import _thread
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from simcli.base.memory import keep_freed_memory

INTERRUPTED = 128 + signal.SIGINT


def run(command: Callable[[], object]) -> None:
    _prepare_streams()
    _tune()
    received = _interrupt_on_signals()
    try:
        command()
    except BaseException:
        if received:
            # Partial files are gone by now. An orderly exit would wait for threads, and for a stalled pipe.
            os._exit(128 + received[0])
        raise
    finally:
        gc.freeze()  # or the interpreter looks through every imported object for garbage as it exits


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _tune() -> None:
    # simcli uses no BLAS, and starting its threads slows down importing numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects that last, and by default the collector walks through them all again and again.
    gc.set_threshold(2000, 100, 100)
    keep_freed_memory()


def _interrupt_on_signals() -> list[int]:
    """Makes a polite kill, or a closed terminal, clean up as Ctrl-C does. The list gathers the signals received."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def report_unraisable(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt and received:  # it fell into a callback from LLVM, or a finaliser
            threading.Timer(0.02, _thread.interrupt_main, received[:1]).start()
        else:
            sys.__unraisablehook__(unraisable)

    sys.unraisablehook = report_unraisable
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    return received
