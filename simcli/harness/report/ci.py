"""Entries for CI: JUnit XML, and the job summary and annotations of GitHub Actions."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from simcli.base.errors import reason_of, warn
from simcli.base.terminal import printable, printable_lines
from simcli.harness.report.entry import Entry, failures_by_turns, headline, shortened, status_words
from simcli.harness.wording import some_of

SUMMARY_BYTES = 1 << 20
"""GitHub drops a step's whole summary if it is any larger."""
MOST_ANNOTATIONS = 10
"""GitHub shows no more errors for a step."""

_MOST_FAILURES = 100
_LONGEST_LINE = 2000
_TAGS = {"fail": "failure", "error": "error"}


def annotations(entries: Sequence[Entry], command: str = "test") -> Iterator[str]:
    """A change that `diff` finds is news and no fault, unless a golden could not be read."""
    failures = failures_by_turns(entries)
    shown = failures if len(failures) <= MOST_ANNOTATIONS else failures[: MOST_ANNOTATIONS - 1]
    for entry in shown:
        text = "\n".join((printable_lines(entry.finding), *map(printable, entry.lines)))
        level = "notice" if command == "diff" and entry.status == "fail" else "error"
        yield _annotation(level, text, file=_in_workspace(entry.file), title=f"simcli: {entry.name}")
    if rest := failures[len(shown) :]:
        are_news = command == "diff" and all(entry.status == "fail" for entry in rest)
        level, what = ("notice", "changes") if are_news else ("error", "failures")
        names = printable(some_of([entry.name for entry in rest], 20))
        yield _annotation(level, names, title=f"simcli: {len(rest):,} more {what}")


def _annotation(level: str, message: str, **properties: str) -> str:
    values = {key: _escaped(printable(value), ":,") for key, value in properties.items() if value}
    listed = ",".join(f"{key}={value}" for key, value in values.items())
    return f"::{level} {listed}::{_escaped(shortened(message, 2 * _LONGEST_LINE))}"


def _escaped(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda match: f"%{ord(match[0]):02X}", text)


def _in_workspace(file: str) -> str:
    """Annotations name files from the root of the checkout, wherever the step runs."""
    root, path = Path(os.environ.get("GITHUB_WORKSPACE", "")).absolute(), Path(file).absolute()
    return path.relative_to(root).as_posix() if file and path.is_relative_to(root) else ""


def append_summary(path: Path, title: str, entries: Sequence[Entry], report: str | None) -> None:
    """Earlier commands of the step may have used some of the room."""
    try:
        with path.open("ab") as file:
            file.write(summary(title, entries, report, SUMMARY_BYTES - file.tell()).encode())
    except OSError as error:
        warn(f"{path}: cannot write the job summary: {reason_of(error)}")


def summary(title: str, entries: Sequence[Entry], report: str | None, room: int = SUMMARY_BYTES) -> str:
    failures = failures_by_turns(entries)
    passes = [_code(entry.name) for entry in entries if entry.status == "pass"]
    blocks = [f"\n### {_mark(title, failures)} {title}: {headline(title, entries)}"]
    if failures and report:
        blocks.append(f"The pictures and plots are in {_code(report)}.")
    # Half the room is left to the step's later commands.
    left = room // 2
    for count, entry in enumerate(failures):
        block = _failure(entry)
        left -= len(block.encode()) + 2
        if left < 0 or count == _MOST_FAILURES:
            blocks.append(f"And {len(failures) - count:,} more.")
            break
        blocks.append(block)
    if passes and len((listed := f"{status_words(title)['pass'].capitalize()}: {some_of(passes, 50)}").encode()) < left:
        blocks.append(listed)
    text = "\n\n".join(blocks) + "\n"
    return text if len(text.encode()) <= room else ""


def _mark(title: str, failures: Sequence[Entry]) -> str:
    if not failures:
        return "✅"
    return "🔍" if title.endswith("diff") and all(entry.status == "fail" for entry in failures) else "❌"


def _failure(entry: Entry) -> str:
    lines = [shortened(printable(line), _LONGEST_LINE) for line in (*entry.finding.split("\n"), *entry.lines)]
    lines = lines if len(lines) <= 30 else [*lines[:10], "…", *lines[-19:]]
    fence = _ticks("\n".join(lines), 3)
    return "\n".join((f"#### {_code(entry.name)}", "", f"{fence}text", *lines, fence))


def _code(name: str) -> str:
    """In a code span nothing is markup: not HTML, nor links, mentions or emoji, which backslashes do not stop."""
    text = shortened(printable(name), 200)
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text.strip() else f"`{text}`"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def junit_xml(command: str, entries: Sequence[Entry]) -> bytes:
    """XML cannot hold most control characters even as references, so they are spelled out."""
    statuses = [entry.status for entry in entries]
    counts = {"tests": len(entries), "failures": statuses.count("fail"), "errors": statuses.count("error")}
    totals = {"name": f"simcli {command}"} | {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped="0")
    for entry in entries:
        element = ElementTree.SubElement(suite, "testcase", classname=f"simcli.{command}", name=printable(entry.name))
        if entry.file:
            element.set("file", printable(entry.file))
        if tag := _TAGS.get(entry.status):
            problem = ElementTree.SubElement(element, tag, message=printable(entry.finding), type=entry.cause or tag)
            problem.text = "\n".join((printable_lines(entry.finding), *map(printable, entry.lines)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
