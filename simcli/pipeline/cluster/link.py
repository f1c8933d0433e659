"""The connection to a scheduler. Whatever goes wrong with the cluster comes out as one `SetupError`."""

import contextlib
import logging
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from simcli.base.errors import InputError, SetupError, SimcliError

PATIENCE = 10.0
"""Seconds to wait for the scheduler's answer, and for a first worker."""
_PATIENCE_ONCE_STARTED = 3
"""Times as long, for a cluster to replace the last of its workers."""
_POLL_SECONDS = 0.5
_ADDRESS = re.compile(r"(?:[a-z]+://)?(?:[\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,5})")


class Link:
    def __init__(self, address: str) -> None:
        if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 1 << 16:
            remedy = "Write it as the scheduler prints it, such as tcp://host:8786."
            raise InputError(f"{address!r} is not an address", place="--scheduler", remedy=remedy)
        try:
            import distributed
        except ImportError as error:
            remedy = "Install simcli with its `dask` extra, or run `pip install distributed`."
            raise SetupError(f"--scheduler needs Dask, which cannot be imported ({error})", remedy=remedy) from None
        self.address = address
        self._log = logging.getLogger("distributed")
        self._log_level = self._log.level
        self._log.setLevel(logging.CRITICAL + 1)  # it prints a traceback for every lost connection
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="distributed")
                self._client = distributed.Client(address, timeout=PATIENCE, set_as_default=False, name="simcli")
        except Exception as error:
            self._log.setLevel(self._log_level)
            remedy = "Check the address, and that `dask scheduler` runs there."
            raise self.error(f"no scheduler answers ({_first_line(error)})", remedy) from None

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._client.close(timeout=2)
        self._log.setLevel(self._log_level)

    def error(self, problem: str, remedy: str) -> SetupError:
        return SetupError(problem, place=self.address, remedy=remedy)

    def threads(self, patience: float = 1.0) -> dict[str, int]:
        """By the address of each worker, of which there is at least one."""
        deadline = time.monotonic() + patience * PATIENCE
        with self._explaining():
            while not (threads := self._client.nthreads()):
                if time.monotonic() > deadline:
                    raise self.error("the scheduler has no workers", f"Start some with `dask worker {self.address}`.")
                time.sleep(_POLL_SECONDS / 5)
        return threads

    def run(self, workers: Iterable[str], function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """Each worker's result or exception. Workers that have gone are left out."""
        with self._explaining():
            present = self._client.nthreads()
            if not (wanted := [address for address in workers if address in present]):
                return {}
            answers = self._client.run(function, *arguments, workers=wanted, on_error="return")
        return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._explaining(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def result(self, future: Any) -> Any:
        """Dask runs a lost worker's tasks again elsewhere, but would wait for ever if none is left."""
        with self._explaining():
            while True:
                try:
                    return future.result(timeout=_POLL_SECONDS)
                except TimeoutError:
                    if future.status == "error":
                        raise
                    self.threads(_PATIENCE_ONCE_STARTED)

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except SimcliError:
            raise
        except Exception as error:
            remedy = "See the logs of the scheduler and the workers; each needs simcli installed."
            raise self.error(f"the cluster failed ({_first_line(error)})", remedy) from None


def _first_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0].rstrip(": .")
