"""A real Dask scheduler and workers, each a process in a folder of its own, that listen on loopback only."""

import contextlib
import json
import subprocess
import sys

from tests.support.processes import running, wait_until

_SCHEDULER = """
import asyncio, distributed

async def serve():
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "scheduler_file": "scheduler.json"}
    async with distributed.Scheduler(host="127.0.0.1", port=0, **options) as scheduler:
        await scheduler.finished()

asyncio.run(serve())
"""
_WORKER = """
import asyncio, sys, distributed

def log(line):
    with open("log", "a") as file:
        print(line, file=file)

def logged(function):
    return lambda *arguments: (log(function.__name__), function(*arguments))[1]

exec(sys.argv[2])
if "simcli" not in sys.modules or sys.modules["simcli"]:
    from simcli.pipeline.cluster import worker
    worker.Renderer.draw, worker._hold, worker.release = map(
        logged, (worker.Renderer.draw, worker._hold, worker.release)
    )

async def serve():
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "local_directory": "."}
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", nthreads=1, **options) as me:
        log("ready")
        await me.finished()

asyncio.run(serve())
"""


class Worker:
    def __init__(self, process, folder):
        self.process, self._log = process, folder / "log"

    def count(self, event):
        """How often it has done one of `ready`, `_hold`, `draw` and `release`."""
        return self._log.read_text().split().count(event) if self._log.exists() else 0

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder, self._started = folder, 0

    def __enter__(self):
        super().__enter__()
        try:
            self.scheduler, folder = self._start(_SCHEDULER)
            self.address = wait_until(lambda: _address_in(folder / "scheduler.json"))
        except BaseException:
            self.close()
            raise
        return self

    def add_workers(self, count, prelude=""):
        """`prelude` is Python that each runs first."""
        workers = [Worker(*self._start(_WORKER, self.address, prelude)) for _ in range(count)]
        wait_until(lambda: all(worker.count("ready") for worker in workers))
        return workers

    def _start(self, *arguments):
        self._started += 1
        folder = self._folder / f"machine{self._started}"
        folder.mkdir()
        output = self.enter_context((folder / "output").open("w"))
        process = running(sys.executable, "-c", *arguments, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        return self.enter_context(process), folder


def _address_in(file):
    with contextlib.suppress(OSError, ValueError):
        return json.loads(file.read_text())["address"]
    return None
