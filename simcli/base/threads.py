"""Threads that share a job: one draw or one sum of forces, or a stream of frames."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")


class Threads:
    """Started when first needed and kept until `close`: starting them for each sum of forces adds up to a tenth."""

    def __init__(self, jobs: int) -> None:
        self.jobs = max(jobs, 1)
        self._pool: ThreadPoolExecutor | None = None

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task], most_threads: int | None = None) -> None:
        """Each thread, this one included, takes the next task when it is free. An error or Ctrl-C drops the rest."""
        pending = list(tasks)[::-1]

        def drain() -> None:
            try:
                # Degenerate input gives infinities and NaN, which callers clamp or check for.
                with np.errstate(all="ignore"):
                    while True:
                        try:
                            task = pending.pop()
                        except IndexError:
                            return
                        work(task)
            finally:
                pending.clear()

        helpers = []
        try:
            for _ in range(min(self.jobs, len(pending), most_threads or self.jobs) - 1):
                self._pool = self._pool or ThreadPoolExecutor(self.jobs - 1, "simcli")
                helpers.append(self._pool.submit(drain))
            drain()
        finally:
            pending.clear()
            if helpers:
                wait(helpers)
        for helper in helpers:
            helper.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None


def map_in_order(work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int) -> Iterator[Result]:
    """Gives results in order, working only a few tasks ahead of their reader."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a thread that is compiling
