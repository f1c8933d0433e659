import threading

import pytest

from simcli.sim.gravity.threads import share


def test_every_task_runs_once_and_threads_run_together():
    done, meeting = [], threading.Barrier(3, timeout=30)

    def work(task):
        if task < 3:
            meeting.wait()
        done.append(task)

    share(work, range(50), jobs=3)
    assert sorted(done) == list(range(50))


def test_an_interruption_drops_the_waiting_tasks():
    done = []

    def work(task):
        done.append(task)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        share(work, range(50), jobs=2)
    assert len(done) <= 2
