"""Scenes and compared files in the one form that every report lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from simcli.harness.judge.comparison import Comparison, FileResult
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.text import describe
from simcli.harness.wording import shown_path

Outcome = Verdict | Comparison
Status = Literal["pass", "fail", "error"]


@dataclass(frozen=True)
class Case:
    name: str
    status: Status
    cause: str | None
    summary: str
    lines: tuple[str, ...] = ()
    """What else the text output says of it."""
    file: str = ""

    @property
    def finding(self) -> str:
        return (
            f"{self.cause}: {self.summary}" if self.cause and not self.summary.startswith(self.cause) else self.summary
        )


NO_SCENES = Case("simcli test", "fail", None, "no scenes to test")
NO_FILES = Case("simcli compare", "fail", None, "nothing to compare: the folders hold no images or CSV files")


def cases_of(outcomes: Iterable[Outcome], results: Path | None = None) -> list[Case]:
    cases = []
    for outcome in outcomes:
        if isinstance(outcome, Verdict):
            cases.append(scene_case(outcome, results))
        else:
            cases += [file_case(file) for file in outcome.files] or [NO_FILES]
    return cases


def scene_case(verdict: Verdict, results: Path | None = None) -> Case:
    lines = tuple(line.strip() for line in describe(verdict, results)[1:])
    status = "error" if verdict.exit_status > 1 else verdict.status
    return Case(verdict.name, status, verdict.cause, verdict.summary, lines, verdict.scene)


def file_case(file: FileResult) -> Case:
    status: Status = "pass" if file.passed else "error" if file.cause == "unreadable" else "fail"
    lines = tuple(f"{role}: {shown_path(path)}" for role, path in file.pictures.items())
    path = file.expected or file.actual
    return Case(file.name, status, file.cause, file.summary, lines, shown_path(path) if path else "")


def headline(cases: Iterable[Case]) -> str:
    statuses: list[str] = [case.status for case in cases]
    words = {"fail": "failed", "error": "could not run", "pass": "passed"}
    counts = (f"{count:,} {word}" for status, word in words.items() if (count := statuses.count(status)))
    return ", ".join(counts) or "nothing was checked"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
