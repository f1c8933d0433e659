"""What differs between a run and its golden, and why. A finding holds facts; `report/prose.py` has the words."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from simcli.harness.judge.expectations import Unmet
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.judge.policy import Policy
from simcli.harness.judge.state import (
    SetChange,
    StateFinding,
    compare_states,
    input_before,
    set_changes,
)
from simcli.harness.judge.suspects import Suspects, find_suspects
from simcli.harness.judge.tracing import trace
from simcli.harness.record.inputs import Inputs, changed_keys, input_changes
from simcli.harness.record.manifest import TRAJECTORY, Manifest
from simcli.harness.record.recording import Recording
from simcli.harness.record.verdict import Divergence, InputChange, ObjectChange, ScriptLine
from simcli.model.spec.entities import CAMERA

_SIMULATED = ("mass", "velocity", "controller", "animate", "spawn")


@dataclass(frozen=True, kw_only=True)
class Finding:
    expected: Manifest | None = None
    actual: Manifest | None = None
    trouble: str = ""
    """Why the golden cannot be used."""
    state: StateFinding = field(default_factory=StateFinding)
    divergence: Divergence | None = None
    """What leads at its most telling split."""
    dropped: tuple[str, ...] = ()
    """The golden's script lines whose absence led to it."""
    set_changes: tuple[SetChange, ...] = ()
    frames: FrameFinding = field(default_factory=FrameFinding)
    same_state: int = 0
    """How many frames come before the split."""
    object_changes: tuple[ObjectChange, ...] = ()
    """In those frames."""
    suspects: Suspects | None = None
    input_changes: tuple[InputChange, ...] = ()
    script: tuple[ScriptLine, ...] = ()
    """For a loop, the inputs around the divergence."""
    unmet: Sequence[Unmet] = ()
    own_pixels: bool = False
    """Whether an engine drew the pictures, not simcli."""

    @property
    def other_length(self) -> bool:
        return bool(self.expected and self.actual and self.expected.length != self.actual.length)

    @property
    def matches(self) -> bool:
        return not (self.trouble or self.state.first or self.frames.failed or self.other_length)


def explain(
    expected: Recording,
    actual: Recording,
    frames: FrameFinding,
    policy: Policy,
    script: Sequence[ScriptLine] = (),
    members: Mapping[str, Sequence[str]] | None = None,
) -> Finding:
    """Reads the two folders, and runs nothing. `script` and `members` only add names that recordings do not hold."""
    old, new = expected.manifest, actual.manifest
    old_inputs, new_inputs = expected.inputs(), actual.inputs()
    suspects = find_suspects(old_inputs, new_inputs)
    # Scenery that came or went is a change of pixels. If no pixel tells of it, the state has to.
    for left_out in (_scenery(old, old_inputs, new) | _scenery(new, new_inputs, old), set()):
        state = compare_states(expected, actual, policy, left_out)
        same_state = actual.frames_before(state.first.tick) if state.first else new.frames
        changes = trace(expected, actual, frames, suspects, same_state)
        if not left_out or any(change.name in left_out for change in changes):
            break
    makers = (
        InputChange("simcli", "version", old.simcli, new.simcli),
        InputChange("driver", "driver", old.driver, new.driver),
    )
    finding = Finding(
        expected=old,
        actual=new,
        state=state,
        frames=frames,
        same_state=same_state,
        object_changes=changes,
        suspects=suspects,
        own_pixels=new.of_engine and not new_inputs.objects,
        input_changes=(*input_changes(old_inputs, new_inputs), *(m for m in makers if m.expected != m.actual)),
    )
    if not (split := state.telling):
        return finding
    if new.ticks_per_frame:
        lines, dropped = input_before(split.tick, old_inputs, new_inputs, script, look_back=new.of_engine)
    else:
        finding, lines, dropped = _with_loop_inputs(finding, expected, actual, split.tick)
    lead = split.lead(lambda name: (not _was_edited(name, old_inputs, new_inputs), name == CAMERA))
    sets = {name: (members or {}).get(name, ()) for name in split.fields if "index" in split.actual.get(name, ())}
    return replace(
        finding,
        divergence=replace(lead, after=lines),
        dropped=dropped,
        set_changes=tuple(set_changes(expected, actual, sets)),
    )


def _with_loop_inputs(
    finding: Finding, expected: Recording, actual: Recording, tick: int
) -> tuple[Finding, tuple[str, ...], tuple[str, ...]]:
    """A loop has no script, but each tick may say what led to it. The last that is not the golden's is to blame."""
    given: deque[ScriptLine] = deque(maxlen=100)
    changed: list[InputChange] = []
    for number, *heads in zip(range(tick + 1), expected.heads(TRAJECTORY), actual.heads(TRAJECTORY), strict=False):
        before, after = (None if head.get("input") is None else str(head["input"]) for head in heads)
        given += [ScriptLine(number - 1, after)] if after else []
        changed = [InputChange("script", str(number), before, after)] if before != after else changed
    finding = replace(finding, input_changes=(*finding.input_changes, *changed), script=tuple(given))
    if changed and not changed[0].actual:
        return finding, (), (changed[0].expected or "",)
    return finding, (changed[0].actual or "",) if changed else tuple(line.text for line in given)[-1:], ()


def _scenery(manifest: Manifest, inputs: Inputs, other: Manifest) -> set[str]:
    """The objects that only the first run has, and that take no part in its simulation."""
    posed = (name for name in inputs.objects if "heading" in manifest.listed.get(name, ()) and name not in other.listed)
    return {name for name in posed if not any(key.startswith(_SIMULATED) for key in inputs.objects[name])}


def _was_edited(name: str, expected: Inputs, actual: Inputs) -> bool:
    if name == CAMERA:
        return any(CAMERA in key for key in changed_keys(expected.settings, actual.settings))
    return expected.objects.get(name) != actual.objects.get(name)
