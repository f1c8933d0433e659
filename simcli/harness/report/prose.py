"""Puts a finding into words, as a verdict."""

from dataclasses import replace

from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.record.verdict import Cause, Verdict
from simcli.harness.report.pixel_words import engine_details, is_noise, pixel_words
from simcli.harness.report.state_words import state_words
from simcli.harness.wording import count_of, frames_phrase, some_of


def verdict_of(finding: Finding, passed: Verdict) -> Verdict:
    """`passed` says what was run."""
    passed = _with_extent(passed, finding)
    verdict = _of_a_pass(finding, passed) if finding.matches else _of_a_difference(finding, passed)
    if not finding.unmet:
        return verdict
    verdict = replace(verdict, failed_expectations=tuple(item.message for item in finding.unmet))
    if verdict.status == "fail":
        return verdict
    first = min(finding.unmet, key=lambda item: (item.cause != "simulation", item.tick))
    on_a_frame = first.cause == "rendering" and verdict.ticks_per_frame and first.tick % verdict.ticks_per_frame == 0
    return replace(
        failed(verdict, first.cause, first.message),
        first_tick=first.tick if first.cause == "simulation" else None,
        first_frame=first.tick // verdict.ticks_per_frame if on_a_frame else None,
        objects=tuple(dict.fromkeys(item.object for item in finding.unmet if item.object)),
    )


def failed(passed: Verdict, cause: Cause, summary: str, *details: str, frames: FrameFinding | None = None) -> Verdict:
    verdict = replace(passed, status="fail", exit_status=1, cause=cause, summary=summary, details=details)
    if frames and frames.failed:
        return replace(verdict, first_frame=frames.failed[0][0], differing_frames=tuple(frames.failed))
    return verdict


def gl_verdict(frames: FrameFinding, passed: Verdict) -> Verdict:
    if not (frames.failed and frames.first):
        return passed
    first, touched = frames.first_frame, frames.touched or {}
    owners = some_of([name for name, spans in touched.items() if spans[0][0] == first]) or "the background"
    summary = f"software matches the golden, but gl differs from it in {frames_phrase(frames.failed)}"
    details = f"in frame {first}, on {owners}, {frames.first.summary}", f"the driver is {passed.driver}"
    return replace(failed(passed, "rendering", summary, *details, frames=frames), objects=tuple(touched))


def _with_extent(passed: Verdict, finding: Finding) -> Verdict:
    """Says what was checked, and so what was not."""
    if not (run := finding.actual) or passed.status == "fail":
        return passed
    frames = count_of(run.frames, "frame") if run.frames else "no pictures"
    if (golden := finding.expected or run).store_every > 1 and golden.frames:
        stored = len({*golden.key_frames, *range(0, golden.frames, golden.store_every)})
        frames += f" ({stored:,} compared as pictures)"
    parts = [frames, count_of(run.ticks, "tick") if run.has_state else "no state"]
    parts += ["inventory" * run.has_inventory, passed.summary]
    return replace(
        passed,
        summary=", ".join(filter(None, parts)),
        frames=run.frames,
        ticks=run.ticks,
        golden_frames=finding.expected.frames if finding.expected else None,
    )


def _of_a_pass(finding: Finding, passed: Verdict) -> Verdict:
    """Pixels that an edit has changed must not hide in the tolerance that is meant for drivers."""
    edits = [change for change in finding.input_changes if change.kind in ("code", "asset")]
    if not (edits and finding.frames.tolerated) or passed.status == "fail":
        return passed
    note = (
        f"pixels differ in {frames_phrase(finding.frames.tolerated)}, within the tolerance, and the inputs have changed"
    )
    upgrade = (
        ["`simcli test --update --upgrade` makes this golden exact"]
        if finding.expected and finding.expected.driver
        else []
    )
    return replace(passed, details=(note, *upgrade), input_changes=tuple(edits))


def _of_a_difference(finding: Finding, passed: Verdict) -> Verdict:
    assert finding.actual
    run, frames = finding.actual, finding.frames
    blank = ["every frame is one flat colour"] if run.blank else []
    if finding.trouble:
        return failed(passed, "missing", finding.trouble, "--update writes it", *blank)
    if finding.content:  # the camera and the pixels only follow from it
        seen = f"it shows in {frames_phrase(frames.failed)}" if frames.failed else "no frame shows it"
        summary, details = "; ".join(finding.content[:4]), [*finding.content[4:], seen]
        assets = tuple(change for change in finding.input_changes if change.kind == "asset")
        return failed(
            replace(passed, objects=run.objects, input_changes=assets), "rendering", summary, *details, frames=frames
        )
    changes = () if is_noise(finding) else finding.traced.changes
    verdict = replace(passed, object_changes=changes, input_changes=finding.input_changes)
    length, pixels = _length(finding), pixel_words(finding)
    notes = [*length, *blank]
    if finding.has_program and not finding.input_changes:
        notes.append("the scene's inputs do not include a compiled program, so that may have changed")
    if (first := finding.state.first) and finding.divergence:
        summary, details = state_words(finding)
        details += [f"before that, with the same state, {pixels}"] if pixels else []
        objects = (*filter(None, [finding.carrier]), *finding.entities)
        verdict = replace(verdict, first_tick=first.tick, objects=objects, divergence=finding.divergence)
        return failed(verdict, "simulation", summary, *details, *_revision("physics", finding), *notes, frames=frames)
    verdict = replace(verdict, objects=tuple(change.name for change in changes))
    notes = [*engine_details(finding), *_revision("pixel", finding), *notes]
    if finding.reframed:
        verdict = replace(verdict, objects=verdict.objects or finding.reshaped)
        pixels = pixels or f"{some_of(finding.reshaped) or 'the lens'} changed, though no frame shows it"
        return failed(verdict, "rendering", pixels, "the automatic framing changed with it", *notes, frames=frames)
    if frames.failed and frames.failed == frames.unstored:
        summary = f"the golden is exact, so it has no picture of {frames_phrase(frames.failed)} to compare"
        return failed(replace(verdict, objects=()), "missing", summary, "--update stores them", frames=frames)
    if not frames.failed:
        return failed(verdict, "missing", f"{length[0]}; what they share is the same", *blank)
    same = "state within tolerance; " if finding.state.tolerated and run.of_engine else "same state; " * run.has_state
    return failed(verdict, "rendering", same + pixels, *notes, frames=frames)


def _length(finding: Finding) -> list[str]:
    if not (finding.other_length and finding.expected and finding.actual):
        return []
    had, has = (
        f"{count_of(m.frames, 'frame')} over {count_of(m.ticks, 'tick')}" for m in (finding.expected, finding.actual)
    )
    return [f"the {'scene' if finding.actual.ticks_per_frame else 'run'} has {has}, and the golden {had}"]


def _revision(kind: str, finding: Finding) -> list[str]:
    then, now = (getattr(manifest, f"{kind}_revision") for manifest in (finding.expected, finding.actual))
    if then < now:
        return [f"simcli has corrected a wrong result since the golden was made: {kind} revision {then} is now {now}"]
    return [f"the golden has {kind} revision {then} and this simcli {now}, so upgrade simcli"] if then > now else []
