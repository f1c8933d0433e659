"""What a shard of a suite records, so that a merge can tell that nothing is missing."""

from dataclasses import dataclass

from simcli.harness.record.verdict import Run


@dataclass(frozen=True)
class Part:
    index: int
    count: int
    suite: tuple[str, ...]
    """The scenes of all the shards."""


@dataclass(frozen=True)
class ShardRun(Run):
    shard: Part | None = None
    """None if the whole suite was run."""

    @property
    def exit_status(self) -> int:
        """With more shards than scenes, some have nothing to do. Only an empty suite is a failure."""
        return 0 if not self.scenes and self.shard and self.shard.suite else super().exit_status
