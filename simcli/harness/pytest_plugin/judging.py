"""Compares frames or a table with a golden, and leaves in the results folder what explains or replaces it."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simcli.base.arrays import Bools
from simcli.base.errors import InputError, warn
from simcli.formats.atomic import write_atomically
from simcli.formats.images import decode_image
from simcli.formats.pixels import Pixels, region_mask, to_rgba
from simcli.formats.png import write_png
from simcli.formats.table import read_table
from simcli.formats.text import read_bytes
from simcli.harness.judge.failure_images import FailureImages
from simcli.harness.judge.frames import FrameFinding, Mismatch
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.tables import TableRule, compare_tables
from simcli.harness.record.digests import digest_pixels
from simcli.harness.record.loose import PLANES, plane_file, read_plane, write_plane
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.object_stats import runs_of
from simcli.harness.record.results import ACTUAL, TABLE
from simcli.harness.record.stills import Planes, Still, is_flat
from simcli.harness.record.verdict import Plane, Verdict
from simcli.harness.report.prose import depth_words, failed
from simcli.harness.wording import count_of, frames_phrase


class LooseFrames:
    """Frames against a golden of plain pictures, one at a time, so that a sequence of any length fits in memory."""

    def __init__(self, name: str, stored: Mapping[int, Path], is_sequence: bool, rule: ImageRule, folder: Path) -> None:
        self._name, self._stored, self._is_sequence, self._rule, self._folder = name, stored, is_sequence, rule, folder
        self._count, self._blank = 0, True
        self._golden_problem = "" if stored else "there is no golden"
        self._identical: list[tuple[int, Plane]] = []
        self._unchecked: dict[Plane, None] = {}
        self._lacking: set[Plane] = set()

    def judge(self, frames: Iterable[Planes]) -> Verdict:
        images, stored = FailureImages(self._folder, len(self._stored)), self._stored
        found = images.see_all(self._pairs(frames))
        if not self._count:
            raise InputError("there are no images to check", remedy="A generator gives its frames only once.")
        verdict = Verdict(name=self._name, status="pass", summary=count_of(self._count, "image"), frames=self._count)
        notes = []
        if self._unchecked:
            notes = [f"the golden has no {' or '.join(self._unchecked)} to compare; --regen-all adds that"]
        if not (problems := list(self._problems(found))):
            return replace(verdict, details=tuple(notes))
        self.complete()
        for index in () if found.failed else (0, self._count // 2, self._count - 1):
            before, after = self._expected(index), Planes(_read_picture(self._actual(index)))
            images.keep(Mismatch(index, Still(None, before), Still(None, after), self._rule))
        if found.failed and found.passing_tolerance is not None:
            instead = ", instead of exact" if self._rule.exact else ""
            notes.append(f"smallest tolerance that would pass{instead}: tolerance_levels={found.passing_tolerance}")
        verdict = failed(
            verdict, "missing" if self._golden_problem else "rendering", "; ".join(problems), *notes, frames=found
        )
        return replace(verdict, pictures=images.pictures(), golden_frames=max(stored) + 1 if stored else None)

    def complete(self) -> None:
        """Adds the unchanged files to the result. They keep their bytes, so that they show in no diff."""
        (self._folder / ACTUAL).mkdir(exist_ok=True)
        for index, plane in self._identical:
            shutil.copyfile(self._file(index, plane), plane_file(self._actual(index), plane))
        if self._blank and not self._identical:
            warn(f"{self._name}: every image is one flat colour, so its golden would show little")

    def _problems(self, found: FrameFinding) -> Iterator[str]:
        stored = self._stored
        yield from filter(None, [self._golden_problem])
        if found.first:
            where = f"{frames_phrase(found.by_plane['color'])} of {self._count:,}; in frame {found.first_frame}, "
            yield where * self._is_sequence + found.first.summary
        for plane in (plane for plane in PLANES if plane in found.by_plane):
            if plane in self._lacking:
                yield f"the golden has {plane}, and this has none"
            elif plane == "depth" and found.worst_depth:
                yield depth_words(*found.worst_depth)
            elif not found.first:
                yield f"the {plane} changed" + f" in {frames_phrase(found.by_plane[plane])}" * self._is_sequence
        if stored and len(stored) != self._count:
            yield f"{count_of(self._count, 'frame')}, expected {len(stored):,}"
        elif stored and (absent := sorted(set(range(self._count)) - stored.keys())):
            yield f"the golden lacks frame {absent[0]}"

    def _pairs(self, frames: Iterable[Planes]) -> Iterator[Mismatch]:
        for index, after in enumerate(frames):
            self._count, self._blank = index + 1, self._blank and is_flat(after.color)
            before, differs = self._expected(index), False
            for plane in ("color", *PLANES):
                old, new = getattr(before, plane, None), getattr(after, plane)
                if old is not None and new is not None and _are_equal(old, new):
                    self._identical.append((index, plane))
                    continue
                differs |= old is not None
                if new is None:
                    self._lacking |= set() if old is None else {plane}
                elif plane == "color":
                    write_png(self._actual(index), new, follow_links=False)
                else:
                    write_plane(plane_file(self._actual(index), plane), plane, new)
                    self._unchecked |= {plane: None} if before and old is None else {}
            if before and differs:
                yield _mismatch(index, before, after, self._rule)

    def _actual(self, index: int) -> Path:
        return self._folder / ACTUAL / picture_file(index)

    def _file(self, index: int, plane: Plane) -> Path:
        return plane_file(self._stored[index], plane, self._is_sequence)

    def _expected(self, index: int) -> Planes | None:
        if index not in self._stored:
            return None
        try:
            color = _read_picture(self._stored[index])
            depth, ids = (read_plane(file, p) if (file := self._file(index, p)).exists() else None for p in PLANES)
            if any(plane is not None and plane.shape != color.shape[:2] for plane in (depth, ids)):
                raise InputError("its depth or ids have another size than its picture")
        except InputError as error:
            self._golden_problem = self._golden_problem or f"the golden cannot be read: {error.problem}"
            return None
        return Planes(color, ids, depth=depth)


def _read_picture(path: Path) -> Pixels:
    return to_rgba(decode_image(read_bytes(path), path))


def _are_equal(old: NDArray[Any], new: NDArray[Any]) -> bool:
    return old.dtype == new.dtype and np.array_equal(old, new, equal_nan=old.dtype.kind == "f")


def _mismatch(index: int, before: Planes, after: Planes, rule: ImageRule) -> Mismatch:
    """Only the planes that the golden has count, and only their pixels that the rule does not ignore."""
    after = Planes(
        after.color, None if before.ids is None else after.ids, (), None if before.depth is None else after.depth
    )
    ignored = region_mask(rule.ignore_regions, *before.color.shape[:2])
    if np.shape(rule.ignore_mask) == ignored.shape:  # type: ignore[arg-type]
        ignored |= np.asarray(rule.ignore_mask, np.bool_)
    return Mismatch(index, _still(before, ignored), _still(after, ignored), rule)


def _still(planes: Planes, ignored: Bools) -> Still:
    def masked(plane: Any) -> Any:
        return plane if plane is None or plane.shape != ignored.shape else np.where(ignored, plane.dtype.type(0), plane)

    depth, ids = masked(planes.depth), masked(planes.ids)
    runs = None if ids is None else runs_of(ids, {})
    numbered = Planes(planes.color, runs.picture() if runs else None, runs.names if runs else (), depth)
    return Still(
        None, numbered, ids=runs.digest if runs else None, depth=None if depth is None else digest_pixels(depth)
    )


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
