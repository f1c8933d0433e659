"""Puts a finding into words, as a verdict."""

from collections.abc import Iterator
from dataclasses import replace

from simcli.harness.judge.causes import Causes
from simcli.harness.judge.finding import Finding
from simcli.harness.judge.frames import FrameFinding
from simcli.harness.judge.state import SetChange, StateSplit
from simcli.harness.record.spans import frames_in
from simcli.harness.record.verdict import Cause, Divergence, ObjectChange, Verdict
from simcli.harness.wording import count_of, frames_phrase, number_pair, some_of, value_pair

_PLANE_NAMES = {"color": "the picture", "depth": "the depth", "ids": "the id picture"}
_VERBS = {"moved": "moved or changed shape", "depth": "has another depth", "relabelled": "has another id"}


def verdict_of(finding: Finding, passed: Verdict) -> Verdict:
    """`passed` is the verdict that a pass would have, and describes the run."""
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
    if finding.golden_problem:
        return failed(passed, "missing", finding.golden_problem, "--update writes it", *blank)
    if finding.content:  # the camera and the pixels only follow from it
        seen = f"it shows in {frames_phrase(frames.failed)}" if frames.failed else "no frame shows it"
        summary, details = "; ".join(finding.content[:4]), [*finding.content[4:], seen]
        assets = tuple(change for change in finding.input_changes if change.kind == "asset")
        return failed(
            replace(passed, objects=run.objects, input_changes=assets), "rendering", summary, *details, frames=frames
        )
    changes = () if is_noise(finding) else finding.causes.changes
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


def state_words(finding: Finding) -> tuple[str, list[str]]:
    """The summary and the details."""
    state, run, lead, start = finding.state, finding.actual, finding.divergence, finding.same_state
    assert state.first and state.significant and run and lead
    first, split = state.first, state.significant
    summary = f"{finding.carrier} changed, so its child " if finding.carrier else ""
    summary += _divergence(split, lead, run.of_engine) + _input(lead.after, finding.dropped)
    if later := [(max(low, start), last) for low, last in finding.frames.failed if last >= start]:
        summary += f"; {frames_phrase(later)} follow{'s' * (frames_in(later) == 1)}"
    elif run.frames:
        summary += "; no frame shows it"
    details = []
    if others := [name for name in split.real if name != lead.entity]:
        details.append(f"also differing at tick {split.tick}: {some_of(others, 8)}")
    if first is not split:
        details.append(f"from tick {first.tick}, {some_of([*first.fields])} differed by rounding only")
    if state.rounding and run.of_engine:
        details.append(f"all of it looks like rounding: abs_tolerance = {2 * state.rounding:.0e} would pass the state")
    return summary, [*details, *map(_set_change, finding.set_changes)]


def _divergence(split: StateSplit, lead: Divergence, typed: bool) -> str:
    name, field, tick = lead.entity, lead.field, lead.tick
    if field is None:
        return f"{name} is {'missing' if name in split.expected else 'new'} at tick {tick}"
    before, after = split.values(name, field)
    if before is None or after is None:
        return f"{name}.{field} is {'new' if before is None else 'missing'} at tick {tick}"
    if isinstance(before, str) and not typed:  # the digests of a set of bodies
        return (
            f"{name}{' has other members' if 'index' in split.fields[name] else f'.{field} differs'} from tick {tick}"
        )
    found, wanted = value_pair(after, before)
    return f"{name}.{field} differs from tick {tick} ({'NaN' if after != after else found}, expected {wanted})"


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


def pixel_words(finding: Finding) -> str:
    """Empty if there are no such frames."""
    end, causes = finding.same_state, finding.causes
    spans = [(first, min(last, end - 1)) for first, last in finding.frames.failed if first < end]
    if not (spans and (suspects := causes.suspects)):
        return ""
    frames = frames_phrase(spans)
    if is_noise(finding):
        return f"what looks like driver noise, in {frames}"
    settings = list(suspects.settings)
    clauses = [_clause(each, causes) for each in causes.changes if not settings or each.name in suspects.objects]
    if settings:
        clauses.insert(len(clauses) * finding.reframed, f"{' and '.join(settings)} changed in {frames}")
    if clauses:
        return some_of(clauses, 3, "; ")
    if suspects.other_driver:
        return f"the driver changed, and it draws {frames} differently"
    planes = [_PLANE_NAMES[plane] if finding.own_pixels else "the background" for plane in finding.frames.by_plane]
    return f"{' and '.join(planes)} differ{'s' * (len(planes) == 1)} in {frames}"


def is_noise(finding: Finding) -> bool:
    """Whether an engine's pixels differ only as drivers do. A faint change of a single object does not count."""
    frames, causes = finding.frames, finding.causes
    is_faint = finding.own_pixels and frames.noise and "ids" not in frames.by_plane
    return bool(is_faint) and len(causes.changes) != 1


def engine_details(finding: Finding) -> Iterator[str]:
    """Measures of the pictures, since the inputs cannot explain why an engine's pixels changed."""
    frames = finding.frames
    if not finding.own_pixels:
        return
    if frames.first:
        yield f"in frame {frames.first_frame}, {frames.first.summary}"
    if frames.worst_depth:
        yield depth_words(*frames.worst_depth)
    if frames.noise and "ids" not in frames.by_plane:
        yield 'the stored pictures differ only as much as driver noise does; pixels = "tolerant" in [golden] allows it'
    elif frames.passing_tolerance and not finding.causes.changes:
        yield f"smallest tolerance that would pass: tolerance_levels = {frames.passing_tolerance}"
    if finding.actual and not finding.actual.has_state:
        yield "there is no state, so a change of the simulation looks the same"


def depth_words(frame: int, count: int, metres: float) -> str:
    by = f", by up to {metres:.3g} m" if metres > 0 else ""
    return f"in frame {frame}, the depth of {count_of(count, 'pixel')} changed{by}"


def _clause(change: ObjectChange, causes: Causes) -> str:
    name, frames, first = change.name, frames_phrase(change.frames), change.frames[0][0]
    if causes.suspects and (part := causes.suspects.effects.get(name)):
        return f"the {part} of {name} changed in {frames}"
    words, area = f"{name} {_VERBS.get(change.kind, f'is {change.kind}')} in {frames}", change.actual_pixels
    if not (area or change.expected_pixels):
        return f"{words} (it shows in the pixels of {causes.covers[name]})" if name in causes.covers else words
    if change.kind == "moved" and area != change.expected_pixels:
        return f"{words} ({area:,} px, expected {change.expected_pixels:,}, in frame {first})"
    count = causes.recoloured.get(name, area)
    share = f"{count:,} of " if change.kind == "recoloured" and count < 0.9 * area else ""
    return f"{words} ({share}{max(area, change.expected_pixels):,} px in frame {first})"
