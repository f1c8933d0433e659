"""The thread that a context lives on.

A context is current per thread, so one on a thread of its own never disturbs another in the process, whatever made that
one, and the caller's thread is free while a frame is drawn and read back.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_Job = tuple[Future[Any], Callable[[], Any]]


class Worker:
    """Unlike an executor it takes no lock to stop, so the garbage collector may stop it at any moment."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._stopped = False
        self._thread = threading.Thread(target=self._serve, name="simcli-gl", daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        if self._stopped or not self._thread.is_alive():
            future.set_exception(RuntimeError("the gl back end is closed, or belongs to another process"))
        else:
            self._jobs.put((future, work))
        return future

    def stop(self, last_work: Callable[[], None] = lambda: None) -> None:
        """Waits for what has been submitted."""
        self.submit(last_work)
        self._stopped = True
        self._jobs.put(None)
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _serve(self) -> None:
        while _run(self._jobs.get()):
            pass


def _run(job: _Job | None) -> bool:
    if job is None:
        return False
    future, work = job
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)
    return True
