"""What can be recorded."""

from collections.abc import Callable, Generator
from typing import Protocol

from simcli.harness.judge.expectations import Unmet
from simcli.harness.record.stills import FrameDigester, Still
from simcli.harness.record.writer import Description, Tick


class Source(Protocol):
    runs_once: bool
    """Whether one run must do for a verdict. If not, it is first run only as far as it matches."""

    def describe(self) -> Description:
        """This digests every asset, so a test that passes does without it."""

    def play(self, observe: Callable[[Tick], None], digester: FrameDigester) -> Generator[Still, None, None]:
        """One run. It shows `observe` each tick in order, which may be ahead of the frames that it yields."""

    def unmet(self) -> list[Unmet]:
        """The expectations that fail. It takes what it can from the latest run, and runs on as far as they reach."""
