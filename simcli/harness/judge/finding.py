"""What differs between a run and its golden, and why. A finding holds facts; `report/prose.py` has the words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from simcli.harness.judge.causes import CauseFinder, Causes, Pairs
from simcli.harness.judge.edits import Edits, find_suspects
from simcli.harness.judge.expectations import Unmet
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.judge.inventory import changes_between
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.script import blame_loop, blame_script
from simcli.harness.judge.state import SetChange, StateFinding, compare_states, set_changes
from simcli.harness.record.inputs import Inputs
from simcli.harness.record.manifest import Manifest
from simcli.harness.record.recording import Recording
from simcli.harness.record.verdict import Divergence, InputChange, ScriptLine
from simcli.harness.record.writer import Description
from simcli.model.spec.entities import CAMERA

_SIMULATED = ("mass", "velocity", "controller", "animate", "spawn")


@dataclass(frozen=True, kw_only=True)
class Finding:
    expected: Manifest | None = None
    actual: Manifest | None = None
    golden_problem: str = ""
    """Why the golden cannot be used."""
    content: tuple[str, ...] = ()
    """How a model file's inventory differs, in words."""
    state: StateFinding = field(default_factory=StateFinding)
    divergence: Divergence | None = None
    """The entity and the field to report, at `state.significant`."""
    entities: tuple[str, ...] = ()
    """Those that differ first, parents before their children."""
    carrier: str | None = None
    """The ancestor of the divergence's entity whose edit moved it."""
    dropped: tuple[str, ...] = ()
    """The golden's script lines whose removal led to the divergence."""
    set_changes: tuple[SetChange, ...] = ()
    frames: FrameFinding = field(default_factory=FrameFinding)
    same_state: int = 0
    """How many frames come before the state differs."""
    causes: Causes = field(default_factory=Causes)
    """Of the differences in those frames."""
    reframed: bool = False
    """Whether an automatic camera has moved. `state` leaves it out."""
    reshaped: tuple[str, ...] = ()
    """The objects whose edits can have moved it."""
    input_changes: tuple[InputChange, ...] = ()
    script: tuple[ScriptLine, ...] = ()
    """For a loop, the inputs around the divergence."""
    unmet: Sequence[Unmet] = ()
    own_pixels: bool = False
    """Whether an engine drew the pictures, not simcli."""
    has_program: bool = False
    """Whether the engine is a command, which the inputs do not cover."""

    @property
    def other_length(self) -> bool:
        return bool(self.expected and self.actual and self.expected.length != self.actual.length)

    @property
    def matches(self) -> bool:
        differs = self.content or self.state.first or self.reframed or self.frames.failed
        return not (self.golden_problem or differs or self.other_length)


def explain(
    expected: Recording,
    actual: Recording,
    frames: FrameFinding,
    policy: Policy,
    about: Description | None = None,
    redrawn: Pairs | None = None,
) -> Finding:
    """The recordings alone decide the verdict. `about` and `redrawn` only make the explanation more precise."""
    old, new, inspector = expected.manifest, actual.manifest, about.inspector if about else None
    edits = Edits(expected.inputs(), actual.inputs(), inspector.fitted if inspector else None)
    own_pixels = new.of_engine and not edits.actual.objects
    suspects = find_suspects(edits, own_pixels, bool(old.driver and new.driver and old.driver != new.driver))
    finder = CauseFinder(expected, actual, frames, edits, redrawn or {}, inspector)
    on_camera = {name for name in (CAMERA, *new.listed) if edits.reframed and CAMERA in (name, *edits.ancestors(name))}
    # Scenery that was added or removed is reported as pixels. Only if no pixel shows it does it count as state.
    for left_out in (_scenery(old, edits.expected, new) | _scenery(new, edits.actual, old), set()):
        state = compare_states(expected, actual, policy, left_out | (set() if new.of_engine else on_camera))
        same_state = actual.frames_before(state.first.tick) if state.first else new.frames
        causes = finder.trace(suspects, same_state, 0 if policy.image.exact else policy.image.tolerance_levels)
        if not left_out or any(change.name in left_out for change in causes.changes):
            break
    makers = (
        InputChange("simcli", "version", old.simcli, new.simcli),
        InputChange("driver", "driver", old.driver, new.driver),
    )
    finding = Finding(
        expected=old,
        actual=new,
        content=tuple(changes_between(expected.inventory(), actual.inventory())),
        state=state,
        frames=frames,
        same_state=same_state,
        causes=causes,
        reframed=bool(
            on_camera and ((new.of_engine and frames.failed) or compare_states(expected, actual, policy, ()).first)
        ),
        reshaped=tuple(edits.reshaped),
        own_pixels=own_pixels,
        has_program="engine.command" in edits.actual.settings,
        input_changes=(*edits.changes, *(m for m in makers if m.expected != m.actual)),
    )
    if not (split := state.significant):
        return finding
    if new.ticks_per_frame:
        blamed = blame_script(
            split.tick,
            edits,
            about.script if about else (),
            lambda event: not inspector or inspector.may_reach(event, split.fields),
            look_back=new.of_engine,
        )
    else:
        blamed = blame_loop(split.tick, expected, actual)
    depths = {name: sum(each in split.real for each in edits.ancestors(name)) for name in split.real}
    lead = split.lead(lambda name: (depths[name], not edits.moves(name), name == CAMERA))
    named = split.real if new.of_engine or not state.first else state.first.fields
    members = about.members if about else {}
    sets = {name: members.get(name, ()) for name in split.fields if "index" in split.actual.get(name, ())}
    return replace(
        finding,
        divergence=replace(lead, after=blamed.lines),
        entities=tuple(sorted(named, key=lambda name: sum(each in named for each in edits.ancestors(name)))),
        carrier=None if edits.moves(lead.entity) else edits.carrier(lead.entity),
        dropped=blamed.dropped,
        input_changes=(*finding.input_changes, *blamed.changes),
        script=blamed.recent,
        set_changes=tuple(set_changes(expected, actual, sets)),
    )


def _scenery(manifest: Manifest, inputs: Inputs, other: Manifest) -> set[str]:
    """The objects that only the first run has, and that take no part in its simulation."""
    posed = (name for name in inputs.objects if "heading" in manifest.listed.get(name, ()) and name not in other.listed)
    return {name for name in posed if not any(key.startswith(_SIMULATED) for key in inputs.objects[name])}
