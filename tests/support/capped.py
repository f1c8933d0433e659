"""Runs commands in processes that are short of memory and CPU time. They are forked, to share the cost of imports."""

import contextlib
import importlib
import json
import os
import subprocess
import sys

from tests.support import ROOT
from tests.support.processes import running

MEMORY_TO_SPARE, CPU_SECONDS = 400 << 20, 8


@contextlib.contextmanager
def capped_simcli():
    """Yields run(folder, arguments) -> (exit status, standard error)."""
    variables = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}  # threads would reserve address space
    with running(
        sys.executable, "-m", __name__, env=variables, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:

        def run(folder, arguments):
            print(json.dumps([str(folder), arguments]), file=server.stdin, flush=True)
            return tuple(json.loads(server.stdout.readline()))

        yield run


def _serve():
    for name in ("pipeline.loading", "pipeline.pictures", "assets.models"):
        importlib.import_module(f"simcli.{name}")
    for line in sys.stdin:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            _become_simcli(*json.loads(line), writing)
        os.close(writing)
        with os.fdopen(reading, encoding="utf-8") as errors:
            said = errors.read()
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), said]), flush=True)


def _become_simcli(folder, arguments, errors):
    import resource
    from pathlib import Path

    from simcli.cli import main

    in_use = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY_TO_SPARE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(errors, 2)
    sys.argv[1:] = arguments
    main()


if __name__ == "__main__":
    _serve()
