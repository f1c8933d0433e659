"""What a scene can tell about a failure, and its recordings cannot."""

from collections.abc import Collection
from typing import Protocol


class Witness(Protocol):
    @property
    def fitted(self) -> Collection[str]:
        """The camera's keys that framing chose."""

    def covers(self, name: str, frame: int) -> Collection[str] | None:
        """The objects whose pixels in that frame depend on this one being drawn. None if that cannot be told."""

    def may_reach(self, event: str, entities: Collection[str]) -> bool:
        """Whether a script event, such as `press W`, can have changed any of these."""
