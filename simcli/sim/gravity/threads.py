"""Shares calls out among threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

Task = TypeVar("Task")


def share(work: Callable[[Task], None], tasks: Iterable[Task], jobs: int) -> None:
    """Each thread, this one included, takes the next task when it is free. An error or Ctrl-C drops those waiting."""
    waiting = deque(tasks)
    errors: list[BaseException] = []

    def take_tasks() -> None:
        try:
            while (task := _next(waiting)) is not None:
                work(task)
        except BaseException as error:
            waiting.clear()
            errors.append(error)

    others = [threading.Thread(target=take_tasks) for _ in range(min(jobs, len(waiting)) - 1)]
    for thread in others:
        thread.start()
    take_tasks()
    for thread in others:
        thread.join()
    if errors:
        raise errors[0]


def _next(waiting: deque[Task]) -> Task | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
