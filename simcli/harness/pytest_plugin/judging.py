"""Compares frames or a table with a golden, and leaves in the results folder what explains or replaces it."""

import dataclasses
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simcli.base.errors import InputError, warn
from simcli.formats.atomic import write_atomically
from simcli.formats.images import decode_image
from simcli.formats.pixels import Pixels
from simcli.formats.png import encode_png
from simcli.formats.table import read_table
from simcli.formats.text import read_bytes
from simcli.harness.judge.album import Album, frames_to_glimpse
from simcli.harness.judge.images import ImageDifference, ImageRule, compare_images
from simcli.harness.judge.images.pair import as_words
from simcli.harness.judge.tables import TableRule, compare_tables
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.results import ACTUAL, TABLE
from simcli.harness.record.verdict import Cause, Span, Verdict
from simcli.harness.wording import add_frame, count_of, frames_phrase


@dataclass
class FrameJudge:
    """Takes frames one at a time, so that a sequence of any length fits in memory."""

    name: str
    stored: Mapping[int, Path]
    """The golden's files by frame."""
    rule: ImageRule
    folder: Path
    _count: int = 0
    _blank: bool = True
    _differing: list[Span] = field(default_factory=list)
    _identical: set[int] = field(default_factory=set)
    _first: ImageDifference | None = None
    _trouble: str = ""

    def judge(self, frames: Iterable[Pixels]) -> bool:
        """Whether they pass."""
        for index, pixels in enumerate(frames):
            self._count += 1
            self._blank = self._blank and bool((as_words(pixels) == as_words(pixels)[0, 0]).all())
            difference = self._compare(index, pixels)
            if difference and difference.same_size and (difference.expected == difference.actual).all():
                self._identical.add(index)
                continue
            write_atomically(self._actual(index), encode_png(pixels), follow_links=False)
            if difference and not difference.passed:
                add_frame(self._differing, index)
                self._first = self._first or difference
        if not self._count:
            raise InputError("there are no images to check", remedy="A generator gives its frames only once.")
        return not (self._differing or self._trouble) and self.stored.keys() == set(range(self._count))

    def complete(self) -> None:
        """Makes the result whole. Frames that are as they were keep their bytes, so that they show in no diff."""
        (self.folder / ACTUAL).mkdir(exist_ok=True)
        for index in self._identical:
            shutil.copyfile(self.stored[index], self._actual(index))
        if self._blank and not self._identical:
            warn(f"{self.name}: every image is one flat colour, so its golden would show little")

    def passing_verdict(self) -> Verdict:
        return Verdict(name=self.name, status="pass", summary=count_of(self._count, "image"), frames=self._count)

    def explain(self, is_sequence: bool) -> Verdict:
        album, first = Album(self.folder), self._differing[0][0] if self._differing else None
        differing = [index for start, last in self._differing for index in range(start, last + 1)]
        shown = [differing[place] for place in sorted(frames_to_glimpse(0, len(differing)))]
        for index in shown or frames_to_glimpse(0, self._count):
            if difference := self._compare_again(index):
                album.keep_difference(index, difference)
            else:
                album.keep_actual(index, self._actual(index).read_bytes())
        problems = [self._trouble] if self._trouble else [] if self.stored else ["there is no golden"]
        if self._first:
            where = f"{frames_phrase(self._differing)} of {self._count:,}; in frame {first}, " if is_sequence else ""
            problems.append(where + self._first.summary)
        if self.stored and len(self.stored) != self._count:
            problems.append(f"{count_of(self._count, 'frame')}, expected {len(self.stored):,}")
        elif absent := sorted(set(range(self._count)) - self.stored.keys()) if self.stored else []:
            problems.append(f"the golden lacks frame {absent[0]}")
        return dataclasses.replace(
            failed(self.name, "rendering" if self.stored and not self._trouble else "missing", "; ".join(problems)),
            first_frame=first,
            frames=self._count,
            differing_frames=tuple(self._differing),
            pictures=album.pictures(self._differing),
            details=self._advice(differing),
        )

    def _advice(self, differing: Iterable[int]) -> tuple[str, ...]:
        needs = [found.passing_tolerance if found else None for found in map(self._compare_again, differing)]
        levels = [need for need in needs if need is not None]
        if not levels or len(levels) < len(needs):
            return ()
        instead = ", instead of exact" if self.rule.exact else ""
        return (f"smallest tolerance that would pass{instead}: tolerance_levels={max(levels)}",)

    def _actual(self, index: int) -> Path:
        return self.folder / ACTUAL / picture_file(index)

    def _compare_again(self, index: int) -> ImageDifference | None:
        return self._compare(index, _read(self._actual(index)))

    def _compare(self, index: int, pixels: Pixels) -> ImageDifference | None:
        if index not in self.stored:
            return None
        try:
            expected = _read(self.stored[index])
        except InputError as error:
            self._trouble = self._trouble or f"the golden cannot be read: {error.problem}"
            return None
        return compare_images(expected, pixels, self.rule)


def judge_table(name: str, csv: bytes, stored: Path, rule: TableRule, folder: Path) -> Verdict:
    write_atomically(actual := folder / ACTUAL / TABLE, csv, follow_links=False)
    if not stored.exists():
        return failed(name, "missing", "there is no golden")
    try:
        read_table(stored)
    except InputError as error:
        return failed(name, "missing", f"the golden cannot be read: {error.problem}")
    difference = compare_tables(stored, actual, rule)
    if difference.passed:
        return Verdict(name=name, status="pass", summary=difference.summary)
    least = {each.column: difference.passing_abs_tolerance.get(each.column) for each in difference.divergences}
    advice = [f"smallest tolerance that would pass the values: abs_tolerance={least}"] * all(least.values() or [0])
    return dataclasses.replace(failed(name, "simulation", difference.summary), details=tuple(advice))


def failed(name: str, cause: Cause, summary: str) -> Verdict:
    return Verdict(name=name, status="fail", exit_status=1, cause=cause, summary=summary)


def _read(path: Path) -> Pixels:
    return decode_image(read_bytes(path), path)
