"""Watches over an engine's process: its time limit, its log, and that nothing of it outlives the run."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Self, TypeVar

from simcli.base import limits
from simcli.base.errors import InputError, SimulationError, reason_of, warn
from simcli.model.scene import Engine

T = TypeVar("T")

_POLL_SECONDS = 0.05
_LOG_BYTES, _LOG_LINES = 8000, 30
_START_FACTOR = 3


class EngineProcess:
    """Use it in a `with` block. Reads block, and a watchdog ends them by killing the process."""

    def __init__(
        self, command: Sequence[str], engine: Engine, environment: Mapping[str, str], stack_signal: int | None = None
    ) -> None:
        """`stack_signal` is a signal that makes it log where it hangs."""
        self._spec, self._stack_signal = engine.spec, stack_signal
        try:
            self._process = subprocess.Popen(
                command,
                cwd=engine.folder,
                env={"PYTHONHASHSEED": "0", **os.environ, **environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # so that its own children can be killed with it
            )
        except (OSError, ValueError) as error:
            reason = reason_of(error)
            remedy = "Build it first. A path starts in the scene's folder, as in ./game."
            raise InputError(f"cannot start {command[0]!r}: {reason}", remedy=remedy) from None
        assert self._process.stdin and self._process.stdout
        self.input: IO[bytes] = self._process.stdin
        self.output: IO[bytes] = self._process.stdout
        self._log, self._logged = bytearray(), 0
        self._allowed, self._left = engine.spec.timeout * _START_FACTOR, float("inf")
        self._killed_for = ""
        self._done = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._watch, self._drain)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        for pipe in (self.input, self.output):
            with contextlib.suppress(OSError):
                pipe.close()

    def timed(self, exchange: Callable[[], T]) -> T:
        """Only the time spent waiting for the engine counts."""
        self._left, self._logged = self._allowed, 0
        try:
            return exchange()
        except (EOFError, BrokenPipeError):
            raise self._ending() from None
        finally:
            self._allowed, self._left = self._spec.timeout, float("inf")

    def log(self, data: bytes) -> None:
        self._log = (self._log + data[-_LOG_BYTES:])[-_LOG_BYTES:]
        self._logged += len(data)
        if self._spec.log:
            sys.stderr.write(data.decode(errors="replace"))
        if self._logged > limits.ENGINE_OUTPUT.most:
            self._kill(f"printed more than {limits.ENGINE_OUTPUT.most:,} bytes in one tick")

    def finish(self, drain: Callable[[], object]) -> None:
        """Closes its input, and waits for it to end well."""
        with contextlib.suppress(OSError):
            self.input.close()
        self.timed(lambda: (drain(), self._process.wait()))
        if self._killed_for:
            warn(f"the engine was still running {self._spec.timeout:g} s after its input closed, and was stopped")
        elif self._process.returncode:
            raise self.error(f"the engine {_describe_exit(self._process.returncode)} after its last tick")

    def error(self, problem: str, remedy: str = "") -> SimulationError:
        """With the end of the log."""
        self._stop()
        lines = [line[:300] for line in self._log.decode(errors="replace").splitlines()[-_LOG_LINES:]]
        log = "".join(f"\n  {line}" for line in lines)
        return SimulationError(f"{problem}.{f' {remedy}' * bool(remedy)}{f' Its log ends:{log}' * bool(log)}")

    def _ending(self) -> SimulationError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if self._killed_for:
            return self.error(f"the engine {self._killed_for}")
        if (status := self._process.returncode) is None:
            return self.error("the engine closed its input or its output")
        return self.error(f"the engine {_describe_exit(status)} before it replied")

    def _watch(self) -> None:
        """Counts its own polls and not the clock, so that a laptop's sleep is no time-out."""
        while not self._done.wait(_POLL_SECONDS) and self._process.poll() is None:
            self._left -= _POLL_SECONDS
            if self._left < -_POLL_SECONDS:
                if self._stack_signal:
                    self._process.send_signal(self._stack_signal)
                    self._done.wait(0.3)
                remedy = "" if self._stack_signal else "flush each reply, or "
                self._kill(f"gave no reply within {self._allowed:g} s; {remedy}raise engine.timeout if it is only slow")
        self._kill("")  # its children may hold the pipes open

    def _drain(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while data := os.read(errors.fileno(), 1 << 16):
                self.log(data)

    def _kill(self, reason: str) -> None:
        self._killed_for = self._killed_for or reason
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _stop(self) -> None:
        if not self._done.is_set():
            self._kill("")
            self._done.set()
            self._process.wait()
            for thread in self._threads:
                thread.join(1)


def _describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed ({signal.strsignal(-status) or f'signal {-status}'})"
