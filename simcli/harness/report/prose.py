"""Puts a finding into words, as a verdict."""

from dataclasses import replace

from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.judge.state import SetChange, Split
from simcli.harness.judge.suspects import Suspects
from simcli.harness.record.verdict import Cause, Divergence, ObjectChange, Verdict
from simcli.harness.wording import count_of, frames_in, frames_phrase, number_pair, some_of


def verdict_of(finding: Finding, passed: Verdict) -> Verdict:
    """`passed` says what was run."""
    verdict = passed if finding.matches else _of_a_difference(finding, passed)
    if not finding.unmet:
        return verdict
    verdict = replace(verdict, failed_expectations=tuple(item.message for item in finding.unmet))
    if verdict.status == "fail":
        return verdict
    first = min(finding.unmet, key=lambda item: (item.cause != "simulation", item.tick))
    on_a_frame = first.cause == "rendering" and first.tick % verdict.ticks_per_frame == 0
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
    first, touched = frames.failed[0][0], frames.touched or {}
    owners = some_of([name for name, spans in touched.items() if spans[0][0] == first]) or "the background"
    summary = f"software matches the golden, but gl differs from it in {frames_phrase(frames.failed)}"
    details = f"in frame {first}, on {owners}, {frames.first.summary}", f"the driver is {passed.driver}"
    return replace(failed(passed, "rendering", summary, *details, frames=frames), objects=tuple(touched))


def _of_a_difference(finding: Finding, passed: Verdict) -> Verdict:
    blank = ["every frame is one flat colour"] if finding.actual and finding.actual.blank else []
    if finding.trouble:
        return failed(passed, "missing", finding.trouble, "--update writes it", *blank)
    verdict = replace(passed, object_changes=finding.object_changes, input_changes=finding.input_changes)
    frames, same_state, length, pixels = finding.frames, finding.same_state, _length(finding), _pixels(finding)
    if (split := finding.split) and (lead := finding.divergence):
        later = [(max(first, same_state), last) for first, last in frames.failed if last >= same_state]
        ending = f"{frames_phrase(later)} follow{'s' * (frames_in(later) == 1)}" if later else "no frame shows it"
        others = [name for name in split.fields if name != lead.entity]
        details = [f"also differing at tick {split.tick}: {some_of(others, 8)}"] if others else []
        details += map(_set_change, finding.set_changes)
        details += [f"before that, with the same state, {pixels}"] if pixels else []
        summary = f"{_divergence(split, lead)}{_input(lead.after, finding.dropped)}; {ending}"
        details += (*length, *_revision("physics", finding), *blank)
        verdict = replace(verdict, first_tick=split.tick, objects=tuple(split.fields), divergence=lead)
        return failed(verdict, "simulation", summary, *details, frames=frames)
    if frames.failed:
        verdict = replace(verdict, objects=tuple(change.name for change in finding.object_changes))
        details = [*length, *_revision("pixel", finding), *blank]
        return failed(verdict, "rendering", f"same state; {pixels}", *details, frames=frames)
    return failed(verdict, "missing", f"{length[0]}; what they share is the same", *blank)


def _divergence(split: Split, lead: Divergence) -> str:
    name, field, tick = lead.entity, lead.field, lead.tick
    if field is None:
        return f"{name} is {'missing' if name in split.expected else 'new'} at tick {tick}"
    before, after = split.values(name, field)
    if before is None or after is None:
        return f"{name}.{field} is {'new' if before is None else 'missing'} at tick {tick}"
    if isinstance(before, str) and "index" in split.fields[name]:
        return f"{name} has other members from tick {tick}"
    numbers = isinstance(before, float) and isinstance(after, float)
    values = " ({}, expected {})".format(*number_pair(after, before)) if numbers else ""
    return f"{name}.{field} differs from tick {tick}{values}"


def _input(lines: tuple[str, ...], dropped: tuple[str, ...]) -> str:
    quoted = some_of([f"`{line}`" for line in dropped or lines])
    return f", without the golden's {quoted}" if dropped else f", after {quoted}" if lines else ""


def _set_change(change: SetChange) -> str:
    if worst := change.worst:
        found, wanted = number_pair(worst.actual or 0.0, worst.expected or 0.0)
        text = f"{change.differing:,} of {change.count:,} bodies differ, most of all {worst.entity}.{worst.field}"
        text += f" ({found}, expected {wanted})"
    elif change.count == change.expected_count:
        text = "others are left"
    else:
        text = (
            f"it has {change.count:,} {'body' if change.count == 1 else 'bodies'}, expected {change.expected_count:,}"
        )
    return f"{change.name} at tick {change.tick}: {text}"


def _pixels(finding: Finding) -> str:
    """About the frames that differ although their state is the same; empty if there are none."""
    end, suspects = finding.same_state, finding.suspects
    frames = [(first, min(last, end - 1)) for first, last in finding.frames.failed if first < end]
    if not (frames and suspects):
        return ""
    settings = (*suspects.whole_picture, *suspects.backdrop)
    clauses = [f"{' and '.join(settings)} changed in {frames_phrase(frames)}"] if settings else []
    clauses += [_clause(c, suspects) for c in finding.object_changes if not settings or c.name in suspects.objects]
    return some_of(clauses, 3, "; ") or f"the background differs in {frames_phrase(frames)}"


def _clause(change: ObjectChange, suspects: Suspects) -> str:
    if part := suspects.adornments.get(change.name):
        return f"the {part} of {change.name} changed in {frames_phrase(change.frames)}"
    verb = "moved or changed shape" if change.kind == "moved" else f"is {change.kind}"
    pixels = f"{max(change.actual_pixels, change.expected_pixels):,} px"
    if change.kind == "moved" and change.actual_pixels != change.expected_pixels:
        pixels = f"{change.actual_pixels:,} px, expected {change.expected_pixels:,},"
    return f"{change.name} {verb} in {frames_phrase(change.frames)} ({pixels} in frame {change.frames[0][0]})"


def _length(finding: Finding) -> list[str]:
    if not (finding.other_length and finding.expected and finding.actual):
        return []
    had, has = (
        f"{count_of(m.frames, 'frame')} over {count_of(m.ticks, 'tick')}" for m in (finding.expected, finding.actual)
    )
    return [f"the scene has {has}, and the golden {had}"]


def _revision(kind: str, finding: Finding) -> list[str]:
    then, now = (getattr(manifest, f"{kind}_revision") for manifest in (finding.expected, finding.actual))
    if then < now:
        return [f"simcli has corrected a wrong result since the golden was made: {kind} revision {then} is now {now}"]
    return [f"the golden has {kind} revision {then} and this simcli {now}, so upgrade simcli"] if then > now else []
