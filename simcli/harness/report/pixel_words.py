"""Says how frames differ although their state is the same."""

from collections.abc import Iterator

from simcli.harness.judge.finding import Finding
from simcli.harness.judge.tracing import Traced
from simcli.harness.record.verdict import ObjectChange
from simcli.harness.wording import count_of, frames_phrase, some_of

_PLANE_NAMES = {"color": "the picture", "depth": "the depth", "ids": "the id picture"}
_VERBS = {"moved": "moved or changed shape", "depth": "has another depth", "relabelled": "has another id"}


def pixel_words(finding: Finding) -> str:
    """Empty if there are no such frames."""
    end, traced = finding.same_state, finding.traced
    spans = [(first, min(last, end - 1)) for first, last in finding.frames.failed if first < end]
    if not (spans and (suspects := traced.suspects)):
        return ""
    frames = frames_phrase(spans)
    if is_noise(finding):
        return f"what looks like driver noise, in {frames}"
    settings = list(suspects.settings)
    clauses = [_clause(each, traced) for each in traced.changes if not settings or each.name in suspects.objects]
    if settings:
        clauses.insert(len(clauses) * finding.reframed, f"{' and '.join(settings)} changed in {frames}")
    if clauses:
        return some_of(clauses, 3, "; ")
    if suspects.other_driver:
        return f"the driver changed, and it draws {frames} differently"
    planes = [_PLANE_NAMES[plane] if finding.own_pixels else "the background" for plane in finding.frames.by_plane]
    return f"{' and '.join(planes)} differ{'s' * (len(planes) == 1)} in {frames}"


def is_noise(finding: Finding) -> bool:
    """A faint change of one object is that object's, not the driver's."""
    frames, traced = finding.frames, finding.traced
    is_faint = finding.own_pixels and frames.noise and "ids" not in frames.by_plane
    return bool(is_faint) and len(traced.changes) != 1


def engine_details(finding: Finding) -> Iterator[str]:
    """No input tells why an engine's pixels changed, so the pictures must."""
    frames = finding.frames
    if not finding.own_pixels:
        return
    if frames.first:
        yield f"in frame {frames.first_frame}, {frames.first.summary}"
    if frames.worst_depth:
        yield depth_words(*frames.worst_depth)
    if frames.noise and "ids" not in frames.by_plane:
        yield 'the stored pictures differ only as much as driver noise does; pixels = "tolerant" in [golden] allows it'
    elif frames.passing_tolerance and not finding.traced.changes:
        yield f"smallest tolerance that would pass: tolerance_levels = {frames.passing_tolerance}"
    if finding.actual and not finding.actual.has_state:
        yield "there is no state, so a change of the simulation looks the same"


def depth_words(frame: int, count: int, metres: float) -> str:
    by = f", by up to {metres:.3g} m" if metres > 0 else ""
    return f"in frame {frame}, the depth of {count_of(count, 'pixel')} changed{by}"


def _clause(change: ObjectChange, traced: Traced) -> str:
    name, frames, first = change.name, frames_phrase(change.frames), change.frames[0][0]
    if traced.suspects and (part := traced.suspects.adornments.get(name)):
        return f"the {part} of {name} changed in {frames}"
    words, area = f"{name} {_VERBS.get(change.kind, f'is {change.kind}')} in {frames}", change.actual_pixels
    if not (area or change.expected_pixels):
        return f"{words} (it shows in the pixels of {traced.covers[name]})" if name in traced.covers else words
    if change.kind == "moved" and area != change.expected_pixels:
        return f"{words} ({area:,} px, expected {change.expected_pixels:,}, in frame {first})"
    count = traced.recoloured.get(name, area)
    share = f"{count:,} of " if change.kind == "recoloured" and count < 0.9 * area else ""
    return f"{words} ({share}{max(area, change.expected_pixels):,} px in frame {first})"
