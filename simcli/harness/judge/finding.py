"""Explains how a new recording differs from the golden. It reads the two folders, and runs nothing."""

import dataclasses

from simcli.harness.judge.frames import compare_frames
from simcli.harness.judge.state import changed_scenery, compare_states
from simcli.harness.judge.suspects import find_suspects
from simcli.harness.record.digests import StateDigester
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.manifest import MANIFEST, Manifest
from simcli.harness.record.recording import Golden, UnusableGolden
from simcli.harness.record.verdict import InputChange, Verdict
from simcli.harness.wording import count_of, frames_in, frames_phrase
from simcli.model.scene import Scene


def diagnose(failed: Verdict, scene: Scene, expected: Golden, actual: Golden) -> Verdict:
    """Fills in the verdict of a scene that did not match its golden."""
    old, new = expected.manifest, actual.manifest
    old_inputs, new_inputs = expected.inputs(), actual.inputs()
    suspects, scenery = find_suspects(scene, old_inputs, new_inputs), changed_scenery(expected, actual)
    # Scenery that came or went is a change of pixels. If no pixel tells of it, the state has to.
    for left_out in (scenery, set()):
        state = compare_states(scene, expected, actual, left_out)
        same_state = -(-state.divergence.tick // new.ticks_per_frame) if state else new.frames
        pixels = compare_frames(expected, actual, suspects, same_state)
        if not left_out or any(change.name in left_out for change in pixels.changes):
            break
    length = _length_note(old, new)
    verdict = dataclasses.replace(
        failed,
        first_frame=pixels.frames[0][0] if pixels.frames else None,
        differing_frames=pixels.frames,
        object_changes=pixels.changes,
        input_changes=(*input_changes(old_inputs, new_inputs), *_provenance_changes(old, new)),
    )
    if state:
        following = [(max(first, same_state), last) for first, last in pixels.frames if last >= same_state]
        ending = f"{frames_phrase(following)} follow{'s' * (frames_in(following) == 1)}" if following else ""
        earlier = [f"before that, with the same state, {pixels.sentence}"] if pixels.sentence else []
        return dataclasses.replace(
            verdict,
            cause="simulation",
            first_tick=state.divergence.tick,
            objects=state.entities,
            divergence=state.divergence,
            summary=f"{state.sentence}; {ending or 'no frame shows it'}",
            details=(*state.details, *earlier, *length, *_revision_note("physics", old, new)),
        )
    if pixels.frames:
        return dataclasses.replace(
            verdict,
            cause="rendering",
            objects=tuple(change.name for change in pixels.changes),
            summary=f"same state; {pixels.sentence}",
            details=(*length, *_revision_note("pixel", old, new)),
        )
    if length:
        return dataclasses.replace(verdict, cause="missing", summary=f"{length[0]}; what they share is the same")
    _check_field_lists(expected)
    summary = "one run differed from the golden and the next did not, so the scene is not deterministic"
    return dataclasses.replace(verdict, cause="simulation", summary=summary, details=("`simcli verify` finds why",))


def _length_note(old: Manifest, new: Manifest) -> list[str]:
    if (old.frames, old.ticks_per_frame) == (new.frames, new.ticks_per_frame):
        return []
    had, has = (f"{count_of(each.frames, 'frame')} over {count_of(each.ticks, 'tick')}" for each in (old, new))
    return [f"the scene has {has}, and the golden {had}"]


def _provenance_changes(old: Manifest, new: Manifest) -> list[InputChange]:
    changes = [InputChange("simcli", "version", old.simcli, new.simcli)]
    changes.append(InputChange("driver", "driver", old.driver, new.driver))
    return [change for change in changes if change.expected != change.actual]


def _revision_note(kind: str, old: Manifest, new: Manifest) -> list[str]:
    then, now = (getattr(manifest, f"{kind}_revision") for manifest in (old, new))
    if then < now:
        return [f"simcli has corrected a wrong result since the golden was made: {kind} revision {then} is now {now}"]
    return [f"the golden has {kind} revision {then} and this simcli {now}, so upgrade simcli"] if then > now else []


def _check_field_lists(golden: Golden) -> None:
    digest = StateDigester(golden.manifest.listed)
    if any(stored != digest(table) for stored, table in golden.states()):
        raise UnusableGolden(f"{(golden.folder / MANIFEST).as_posix()} is damaged: its fields do not fit the digests")
