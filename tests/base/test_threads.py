import threading
from contextlib import closing

import pytest

from simcli.base.threads import Threads


def test_every_task_runs_once_and_threads_run_together():
    done, meeting = [], threading.Barrier(3, timeout=30)

    def work(task):
        if task < 3:
            meeting.wait()
        done.append(task)

    with closing(Threads(3)) as threads:
        threads.run(work, range(50))
    assert sorted(done) == list(range(50))


def test_an_interruption_drops_the_waiting_tasks():
    done = []

    def work(task):
        done.append(task)
        raise KeyboardInterrupt

    with closing(Threads(2)) as threads, pytest.raises(KeyboardInterrupt):
        threads.run(work, range(50))
    assert len(done) <= 2


def test_threads_are_kept_between_runs_and_end_when_closed():
    seen, meeting = set(), threading.Barrier(2, timeout=30)

    def work(_):
        meeting.wait()
        seen.add(threading.current_thread())

    with closing(Threads(2)) as threads:
        for _ in range(3):
            threads.run(work, range(2))
    (helper,) = seen - {threading.current_thread()}
    assert not helper.is_alive()
