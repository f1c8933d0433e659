"""Threads that share the work of one draw."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")


class Workers:
    def __init__(self, jobs: int) -> None:
        self.jobs = max(jobs, 1)
        self._pool: ThreadPoolExecutor | None = None

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """Does every task, in no fixed order. The calling thread takes its share."""
        pending = list(tasks)[::-1]

        def drain() -> None:
            # Degenerate geometry gives infinities and NaN, which the rules clamp before they index anything.
            with np.errstate(all="ignore"):
                while True:
                    try:
                        task = pending.pop()
                    except IndexError:
                        return
                    work(task)

        helpers = []
        for _ in range(min(self.jobs, len(pending)) - 1):
            self._pool = self._pool or ThreadPoolExecutor(self.jobs - 1, "simcli-draw")
            helpers.append(self._pool.submit(drain))
        try:
            drain()
        finally:
            pending.clear()
            wait(helpers)
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None
