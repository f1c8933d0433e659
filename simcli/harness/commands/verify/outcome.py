"""What `verify` found. The fields are the JSON's."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

from simcli.base.terminal import printable
from simcli.harness.record.typed_json import to_json
from simcli.harness.record.verdict import Status
from simcli.harness.wording import count_of, number_pair, some_of

TrialName = Literal["repeat", "hash-seed", "rewind", "undrawn", "older-cpu"]
PixelMode = Literal["exact", "tolerant", "unstable"]


@dataclass(frozen=True)
class Difference:
    """Where a run first left the path of the first run."""

    tick: int
    entity: str | None = None
    """None if the run raised an error."""
    field: str | None = None
    """None if only one of the runs has the entity."""
    expected: float | None = None
    actual: float | None = None
    """The values are None for a set of bodies."""
    entities: tuple[str, ...] = ()
    """All that differ at that tick."""
    error: str | None = None
    frame: int | None = None
    """Set if the states agree, and the pictures do not."""

    @property
    def sentence(self) -> str:
        if self.frame is not None:
            return f"same state; the pictures differ from frame {self.frame}"
        if self.entity is None:
            return f"only one run fails, at tick {self.tick}: {self.error}"
        if self.field is None:
            return f"only one run has {self.entity} at tick {self.tick}"
        values = ""
        if self.actual is not None and self.expected is not None:
            values = " ({}, first run {})".format(*number_pair(self.actual, self.expected))
        others = [name for name in self.entities if name != self.entity]
        also = f"; also {some_of(others)}" if others else ""
        return f"{self.entity}.{self.field} differs from tick {self.tick}{values}{also}"


@dataclass(frozen=True)
class TrialResult:
    name: TrialName
    status: Literal["pass", "fail", "skipped"]
    summary: str
    difference: Difference | None = None
    likely_cause: str | None = None
    suspects: tuple[str, ...] = ()
    """Lines of the scene's code that could have that effect, each as `file:line: text`."""
    pixels: PixelMode | None = None


@dataclass(frozen=True)
class Verification:
    name: str
    ticks: int
    trials: tuple[TrialResult, ...]
    pixels: PixelMode | None = None
    """For an engine with pictures, the strictest `[golden] pixels` that every trial would pass."""
    advice: str = ""

    @property
    def first(self) -> TrialResult | None:
        """The trial that shows the earliest difference."""
        failed = [(trial.difference.tick, place) for place, trial in enumerate(self.trials) if trial.difference]
        return self.trials[min(failed)[1]] if failed else None

    @property
    def status(self) -> Status:
        return "fail" if self.first else "pass"

    def to_json(self) -> str:
        difference = self.first.difference if self.first else None
        return to_json(
            {
                "status": self.status,
                "trial": self.first and self.first.name,
                "first_tick": difference and difference.tick,
                "entity": difference and difference.entity,
                "field": difference and difference.field,
                **dataclasses.asdict(self),
            }
        )

    def to_text(self) -> str:
        if first := self.first:
            finding = first.summary.partition("\n")[0]
            lines = [f"{self.name}  FAIL  {first.name}: {finding}"]
        else:
            lines = [f"{self.name}  PASS  {count_of(self.ticks, 'tick')}, the same in every trial"]
        for trial in self.trials:
            summary, *more = trial.summary.split("\n")
            more += [f"likely cause: {trial.likely_cause}"] if trial.likely_cause else []
            if trial.suspects and not trial.difference:
                more.append("these may still give other bits on another machine; simcli.maths has portable ones:")
            lines.append(f"    {trial.name:9}  {'FAIL' if trial.difference else trial.status}  {summary}")
            lines += [f"        {line}" for line in (*more, *trial.suspects)]
        lines += [f"    {'pixels':9}  {self.advice}"] if self.advice else []
        return "\n".join(map(printable, lines))
