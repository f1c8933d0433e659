"""Says how a run's state left its golden's."""

from simcli.harness.judge.finding import Finding
from simcli.harness.judge.state import SetChange, Split
from simcli.harness.record.verdict import Divergence
from simcli.harness.wording import frames_in, frames_phrase, number_pair, some_of, value_pair


def state_words(finding: Finding) -> tuple[str, list[str]]:
    """The summary and the details."""
    state, run, lead, start = finding.state, finding.actual, finding.divergence, finding.same_state
    assert state.first and state.telling and run and lead
    first, split = state.first, state.telling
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


def _divergence(split: Split, lead: Divergence, typed: bool) -> str:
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
