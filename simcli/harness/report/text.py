"""Verdicts as text."""

from collections.abc import Sequence
from pathlib import Path

from simcli.base.terminal import printable
from simcli.harness.record.inputs import ORDER, PRESENT
from simcli.harness.record.results import SCENES
from simcli.harness.record.verdict import InputChange, SuiteResult, Verdict
from simcli.harness.wording import count_of, shown_path, some_of


def describe(verdict: Verdict, results: Path | None = None, width: int = 0) -> list[str]:
    """A line for the finding, then indented ones for the rest. `width` is that of the column of names."""
    outcome = "ERROR" if verdict.exit_status > 1 else verdict.status.upper()
    finding = f"{verdict.cause}: {verdict.summary}" if verdict.cause else verdict.summary.partition("\n")[0]
    finding += f"; golden {verdict.golden}" if verdict.golden else ""
    finding += f" ({verdict.driver})" if verdict.driver and verdict.status == "pass" else ""
    lines, is_model = [*verdict.details], verdict.invocation and verdict.invocation.full
    lines += [f"expectation: {text}" for text in verdict.failed_expectations if text != verdict.summary]
    if verdict.input_changes:
        lines.append(f"changed:   {some_of([describe_change(change) for change in verdict.input_changes], 6, '; ')}")
    elif verdict.accept and verdict.scene and verdict.cause != "missing" and not is_model:
        lines.append("changed:   none of the scene's inputs")
    if results and verdict.pictures:
        lines.append(f"images:    {shown_path(results / SCENES / verdict.name)}/images")
    lines += [f"reproduce: {verdict.reproduce}"] if verdict.reproduce else []
    lines += [f"accept:    {verdict.accept}"] if verdict.accept else []
    lines = [f"{verdict.name:{width}}  {outcome}  {finding}".rstrip(), *(f"    {line}" for line in lines)]
    return [printable(line) for line in lines]


def describe_change(change: InputChange) -> str:
    if change.kind == "script":
        return f"script at tick {change.key}: {change.expected or 'nothing'} -> {change.actual or 'nothing'}"
    if change.kind in ("asset", "code"):
        files = (change.actual or change.expected or "").partition(" ")[2]
        return f"{change.kind} {files} ({change.key})"
    if change.kind in ("simcli", "driver"):
        return f"{change.kind} {change.expected or 'none'} -> {change.actual or 'none'}"
    if change.key == ORDER:
        return f"scene: {ORDER}"
    if PRESENT in (change.expected, change.actual):
        return f"scene {change.key} {'added' if change.actual else 'removed'}"
    return f"scene {change.key}: {change.expected or 'default'} -> {change.actual or 'default'}"


def describe_skipped(files: Sequence[Path]) -> list[str]:
    return [
        printable(f"skipped {shown_path(file)}: it has no golden. Name it or its folder to test it") for file in files
    ]


def tally(run: SuiteResult) -> str:
    failed = sum(verdict.exit_status == 1 for verdict in run.scenes)
    broken = sum(verdict.exit_status > 1 for verdict in run.scenes)
    counts = {"passed": len(run.scenes) - failed - broken, "failed": failed, "could not run": broken}
    told = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    return f"{count_of(len(run.scenes), 'scene')}: {told}" if told else "no scenes to test"
