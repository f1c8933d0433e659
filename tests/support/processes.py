"""Runs simcli as a process of its own, for what cannot be seen from inside one: signals, pipes and permissions."""

import contextlib
import os
import subprocess
import sys
import time

SIMCLI = (sys.executable, "-m", "simcli")


def run_simcli(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [*SIMCLI, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), text=True, timeout=120, **options)


@contextlib.contextmanager
def running(*command, env=None, **options):
    """The process is killed at the end of the block, if it is still there."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with subprocess.Popen(list(map(str, command)), env=os.environ | (env or {}), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found


def without_module(name, folder):
    """An environment in which importing that module fails."""
    (folder / "hidden" / name).mkdir(parents=True)
    (folder / "hidden" / name / "__init__.py").write_text("raise ImportError('not built for this machine')")
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder / "hidden"), os.environ.get("PYTHONPATH"))))}
