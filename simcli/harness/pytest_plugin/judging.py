"""Compares frames or a table with a golden, and leaves in the results folder what explains or replaces it."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from simcli.base.errors import InputError, warn
from simcli.formats.atomic import write_atomically
from simcli.formats.images import decode_image
from simcli.formats.pixels import Pixels, to_rgba
from simcli.formats.png import write_png
from simcli.formats.table import read_table
from simcli.formats.text import read_bytes
from simcli.harness.judge.album import Album
from simcli.harness.judge.frames import Mismatch
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.tables import TableRule, compare_tables
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.results import ACTUAL, TABLE
from simcli.harness.record.stills import Planes, Still, is_flat
from simcli.harness.record.verdict import Verdict
from simcli.harness.report.prose import failed
from simcli.harness.wording import count_of, frames_phrase


class LooseFrames:
    """Frames against a golden of plain pictures, one at a time, so that a sequence of any length fits in memory."""

    def __init__(self, name: str, stored: Mapping[int, Path], rule: ImageRule, folder: Path) -> None:
        self._name, self._stored, self._rule, self._folder = name, stored, rule, folder
        self._count, self._blank, self._trouble = 0, True, "" if stored else "there is no golden"
        self._identical: list[int] = []

    def judge(self, frames: Iterable[Pixels], is_sequence: bool) -> Verdict:
        album, stored = Album(self._folder, len(self._stored)), self._stored
        found = album.see_all(self._pairs(frames))
        if not self._count:
            raise InputError("there are no images to check", remedy="A generator gives its frames only once.")
        problems = [self._trouble] if self._trouble else []
        if found.first:
            where = f"{frames_phrase(found.failed)} of {self._count:,}; in frame {found.failed[0][0]}, "
            problems.append(where * is_sequence + found.first.summary)
        if stored and len(stored) != self._count:
            problems.append(f"{count_of(self._count, 'frame')}, expected {len(stored):,}")
        elif stored and (absent := sorted(set(range(self._count)) - stored.keys())):
            problems.append(f"the golden lacks frame {absent[0]}")
        verdict = Verdict(name=self._name, status="pass", summary=count_of(self._count, "image"), frames=self._count)
        if not problems:
            return verdict
        self.complete()
        for index in () if found.failed else (0, self._count // 2, self._count - 1):
            album.keep(Mismatch(index, self._expected(index), _still(self._actual(index)), self._rule))
        advice = []
        if found.failed and found.passing_tolerance is not None:
            instead = ", instead of exact" if self._rule.exact else ""
            advice = [f"smallest tolerance that would pass{instead}: tolerance_levels={found.passing_tolerance}"]
        verdict = failed(
            verdict, "missing" if self._trouble else "rendering", "; ".join(problems), *advice, frames=found
        )
        return replace(verdict, pictures=album.pictures())

    def complete(self) -> None:
        """Makes the result whole. Frames that are as they were keep their bytes, so that they show in no diff."""
        (self._folder / ACTUAL).mkdir(exist_ok=True)
        for index in self._identical:
            shutil.copyfile(self._stored[index], self._actual(index))
        if self._blank and not self._identical:
            warn(f"{self._name}: every image is one flat colour, so its golden would show little")

    def _pairs(self, frames: Iterable[Pixels]) -> Iterator[Mismatch]:
        for index, pixels in enumerate(frames):
            self._count, self._blank = index + 1, self._blank and is_flat(pixels)
            pair = Mismatch(index, self._expected(index), Still(None, Planes(pixels)), self._rule)
            if (found := pair.difference) and found.same_size and (found.expected == found.actual).all():
                self._identical.append(index)
                continue
            write_png(self._actual(index), pixels, follow_links=False)
            if found:
                yield pair

    def _actual(self, index: int) -> Path:
        return self._folder / ACTUAL / picture_file(index)

    def _expected(self, index: int) -> Still:
        try:
            return _still(self._stored[index]) if index in self._stored else Still(None)
        except InputError as error:
            self._trouble = self._trouble or f"the golden cannot be read: {error.problem}"
            return Still(None)


def _still(path: Path) -> Still:
    return Still(None, Planes(to_rgba(decode_image(read_bytes(path), path))))


def judge_table(name: str, csv: bytes, stored: Path, rule: TableRule, folder: Path) -> Verdict:
    write_atomically(actual := folder / ACTUAL / TABLE, csv, follow_links=False)
    passed = Verdict(name=name, status="pass")
    if not stored.exists():
        return failed(passed, "missing", "there is no golden")
    try:
        read_table(stored)
    except InputError as error:
        return failed(passed, "missing", f"the golden cannot be read: {error.problem}")
    difference = compare_tables(stored, actual, rule)
    if difference.passed:
        return replace(passed, summary=difference.summary)
    least = {each.column: difference.passing_abs_tolerance.get(each.column) for each in difference.divergences}
    advice = [f"smallest tolerance that would pass the values: abs_tolerance={least}"] * all(least.values() or [0])
    return failed(passed, "simulation", difference.summary, *advice)
