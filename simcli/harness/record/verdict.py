"""A finding as it is saved and published. The fields are the JSON's; text, JUnit and HTML are made from them."""

from dataclasses import dataclass
from typing import Literal

from simcli.harness.record.spans import Span

Status = Literal["pass", "fail"]
Cause = Literal["simulation", "rendering", "missing"]
ChangeKind = Literal["gone", "new", "moved", "recoloured", "depth", "relabelled"]
Plane = Literal["color", "depth", "ids"]
InputKind = Literal["scene", "script", "asset", "code", "simcli", "driver"]


@dataclass(frozen=True)
class Divergence:
    """Where the state first left the golden's path."""

    tick: int
    entity: str
    field: str | None = None
    """None if the entity itself is missing or new."""
    expected: float | None = None
    actual: float | None = None
    """The values are None for a set of bodies, for text, and where there is no finite value."""
    after: tuple[str, ...] = ()
    """The script lines that led to it."""


@dataclass(frozen=True)
class ObjectChange:
    """How one object's pixels changed over the whole sequence. The counts are those of the first of its frames."""

    name: str
    kind: ChangeKind
    frames: tuple[Span, ...]
    expected_pixels: int
    actual_pixels: int


@dataclass(frozen=True)
class InputChange:
    """Something that is not as it was when the golden was made. None stands for absent, or at its default."""

    kind: InputKind
    key: str
    expected: str | None
    actual: str | None


@dataclass(frozen=True)
class FrameImages:
    """The images kept of one frame, as paths with `/` from the scene's results folder."""

    frame: int
    differs: bool
    expected: str | None = None
    actual: str | None = None
    diff: str | None = None
    shows: Plane = "color"
    """Depth or ids, where only they differ."""
    absent: str = ""
    """Why there is no expected picture, if there is more to say than that the golden stores none."""


@dataclass(frozen=True)
class ScriptLine:
    tick: int
    text: str


@dataclass(frozen=True)
class Invocation:
    """The options that a command needs to find the same scene and golden again."""

    overrides: tuple[str, ...] = ()
    golden: str = ""
    """The folder of goldens, unless it is the usual one."""
    allow_blank: bool = False
    full: bool = False
    """Whether it is the full view of a model."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The outcome of one scene."""

    name: str
    status: Status
    cause: Cause | None = None
    """None for a pass, and for a scene that could not be run."""
    first_tick: int | None = None
    first_frame: int | None = None
    objects: tuple[str, ...] = ()
    summary: str = ""
    """The finding in one line."""
    details: tuple[str, ...] = ()
    """Further findings, a line each."""
    exit_status: int = 0
    """0 for a pass, 1 for a failure, 2 or 3 if the scene could not be run; `summary` is then the error."""
    golden: Literal["created", "updated", "unchanged"] | None = None
    """What an update did."""
    scene: str = ""
    """The scene's file, with `/`, from the working folder if it lies in there."""
    backend: str = ""
    driver: str = ""
    frames: int = 0
    ticks_per_frame: int = 1
    """0 if a frame may follow any tick."""
    ticks: int = 0
    golden_frames: int | None = None
    differing_frames: tuple[Span, ...] = ()
    divergence: Divergence | None = None
    object_changes: tuple[ObjectChange, ...] = ()
    input_changes: tuple[InputChange, ...] = ()
    failed_expectations: tuple[str, ...] = ()
    pictures: tuple[FrameImages, ...] = ()
    script: tuple[ScriptLine, ...] = ()
    """The input events of a failed scene."""
    reproduce: str | None = None
    """A shell command that shows the first difference."""
    accept: str | None = None
    """A shell command that makes this result the golden; None if it cannot become one."""
    invocation: Invocation | None = None


@dataclass(frozen=True)
class SuiteResult:
    """The outcome of a suite."""

    scenes: tuple[Verdict, ...]
    stale: tuple[str, ...] = ()
    """Goldens that belong to none of the scenes."""

    @property
    def exit_status(self) -> int:
        return max((verdict.exit_status for verdict in self.scenes), default=1)

    @property
    def status(self) -> Status:
        return "fail" if self.exit_status else "pass"


@dataclass(frozen=True)
class ShardInfo:
    index: int
    count: int
    suite: tuple[str, ...]
    """The scenes of all the shards, so that a merge can tell that nothing is missing."""


@dataclass(frozen=True)
class ShardRun(SuiteResult):
    shard: ShardInfo | None = None
    """None if the whole suite was run."""

    @property
    def exit_status(self) -> int:
        """With more shards than scenes, some have nothing to do. Only an empty suite is a failure."""
        return 0 if not self.scenes and self.shard and self.shard.suite else super().exit_status
