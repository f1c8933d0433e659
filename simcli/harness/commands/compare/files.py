"""Compares one pair of files."""

import dataclasses
import filecmp
import fnmatch
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from simcli.base.errors import InputError, SetupError, reason_of
from simcli.formats.arrays import ARRAY_SUFFIXES, holds_arrays, read_arrays
from simcli.formats.images import IMAGE_SUFFIXES, TimedFrame, decode_timed_frames, is_png
from simcli.formats.pixels import Pixels, to_rgba
from simcli.formats.png_reader import Png, open_png
from simcli.formats.text import read_bytes
from simcli.harness.commands.compare.results import save_pictures
from simcli.harness.judge.arrays import ArrayDifference
from simcli.harness.judge.comparison import FileCause, FileResult, is_useful, table_flags, tolerance_flags
from simcli.harness.judge.frames import FrameFinding, mismatches
from simcli.harness.judge.images import ImageDifference, ImageRule, diff_image
from simcli.harness.judge.images.difference import viewable
from simcli.harness.judge.images.labels import are_labels
from simcli.harness.judge.tables import TableRule
from simcli.harness.judge.tables.difference import compare_tables
from simcli.harness.judge.tables.rule import EVERY_COLUMN, by_column
from simcli.harness.record.stills import Planes, Still
from simcli.harness.wording import count_of, frames_phrase, some_of

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})
_UNREAD = {
    "a video": "3gp avi bik flv h264 h265 hevc ivf m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts mxf ogv webm wmv y4m "
    "yuv",
    "a picture": "astc avif basis cin dds dng dpx eps heic heif ico j2k jp2 jxl jxr ktx ktx2 mpo pam pcx pdf pic psd "
    "qoi raw rgb rgba rgbe sgi svg tx xpm",
    "an array": "bin dcm feather fits flo h5 hdf hdf5 mat nc nii nrrd parquet pcd pickle pkl pt pth safetensors vdb",
}
_UNREAD_SUFFIXES = {f".{suffix}": what for what, suffixes in _UNREAD.items() for suffix in suffixes.split()}
COMPARED_SUFFIXES = IMAGE_SUFFIXES | ARRAY_SUFFIXES | TABLE_SUFFIXES | _UNREAD_SUFFIXES.keys()


@dataclass(frozen=True)
class FileComparer:
    image_rule: ImageRule
    table_rule: TableRule
    results: Path | None
    labels: Mapping[str, bool] = dataclasses.field(default_factory=dict)
    """Patterns of names, and whether those files are label images."""
    in_folders: bool = False
    """In folders, `--include` may bring in files that are no tables."""

    def compare(self, name: str, expected: Path | None, actual: Path | None) -> FileResult:
        if actual is None:
            return FileResult(name, expected, None, "missing", "missing: only the expected folder has this file")
        if expected is None:
            return FileResult(name, None, actual, "extra", "extra: only the actual folder has this file")
        passing = FileResult(name, expected, actual, None, "equal")
        labels = next((answer for pattern, answer in self.labels.items() if matches(name, pattern)), None)
        rule = self.image_rule if labels is None else dataclasses.replace(self.image_rule, labels=labels)
        try:
            match _kind(expected), _kind(actual):
                case "image", "image":
                    return self._images(passing, expected, actual, rule)
                case "array", "array":
                    return self._arrays(passing, expected, actual, rule)
                case "table" | "other", "table" | "other":
                    return self._tables(passing, expected, actual)
                case ("unread", _) | (_, "unread"):
                    what = _UNREAD_SUFFIXES.get(expected.suffix.lower()) or _UNREAD_SUFFIXES[actual.suffix.lower()]
                    return _by_bytes(passing, expected, actual, f"simcli cannot look inside {what} of this format")
                case ("array", "image") | ("image", "array") if expected.suffix == actual.suffix:
                    return _failed(passing, "values", "only one of the two holds floats, or samples of over 16 bits")
                case kinds:
                    what = "an image" if "image" in kinds else "an array"
                    problem = f"only one of {expected} and {actual} is {what}"
                    raise InputError(problem, remedy="Give two images, two arrays, two CSV files or two folders.")
        except InputError as error:
            return _failed(passing, "unreadable", str(error))

    def compare_again(self, file: FileResult) -> FileResult:
        return self.compare(file.name, file.expected, file.actual)

    def _tables(self, result: FileResult, expected: Path, actual: Path) -> FileResult:
        try:
            table = compare_tables(expected, actual, self.table_rule)
        except InputError as error:
            if expected.suffix.lower() in TABLE_SUFFIXES or not self.in_folders:
                raise
            return _by_bytes(result, expected, actual, f"it is no table ({error.problem})")
        if (
            not table.compared_rows
            and self.in_folders
            and expected.suffix.lower() not in TABLE_SUFFIXES
            and same_bytes(expected, actual)
        ):
            return result
        result = dataclasses.replace(result, summary=table.summary, table=table, passing_flags=table_flags(table))
        return result if table.passed else _failed(result, "values", table.summary)

    def _arrays(self, result: FileResult, expected: Path, actual: Path, rule: ImageRule) -> FileResult:
        try:
            wanted, given = read_arrays(expected), read_arrays(actual)
        except SetupError as error:
            return _by_bytes(result, expected, actual, f"{error.problem}. {error.remedy}")
        if wanted.keys() != given.keys():
            both = ("missing", wanted.keys() - given.keys()), ("extra", given.keys() - wanted.keys())
            told = [
                f"{word}: {some_of([name or 'the main array' for name in sorted(names)])}"
                for word, names in both
                if names
            ]
            return _failed(result, "size", "; ".join(told))
        if all(map(_is_colour, (*wanted.values(), *given.values()))) and wanted.keys() == {""}:
            return self._frames(result, [TimedFrame(wanted[""])], [TimedFrame(given[""])], rule)
        amounts = [
            _amount_for(result.name, each) for each in (self.table_rule.abs_tolerance, self.table_rule.rel_tolerance)
        ]
        differences = {name: ArrayDifference(wanted[name], given[name], rule, *amounts) for name in wanted}
        if not (failed := {name: each for name, each in differences.items() if not each.passed}):
            return dataclasses.replace(
                result, summary=f"{count_of(sum(each.size for each in wanted.values()), 'value')} agree"
            )
        (name, first), *others = failed.items()
        summary = f"{name}: " * bool(name) + first.summary
        summary += f"; also {some_of([name for name, _ in others])}" * bool(others)
        needs = [each.passing_abs_tolerance for each in differences.values() if each.measured or not each.passed]
        least = None if None in needs else max(need or 0 for need in needs)
        useful = least is not None and all(is_useful(least, each.spread, each.largest) for each in failed.values())
        return dataclasses.replace(
            _failed(result, "values" if first.same_shape else "size", summary),
            array={"name": name, **first.to_json(), "passing_abs_tolerance": least},
            pictures=save_pictures(self.results, result.name, first.previews()) if self.results else {},
            preview=True,
            passing_flags=tolerance_flags({result.name: least or 0}) if useful else [],
        )

    def _images(self, result: FileResult, expected: Path, actual: Path, rule: ImageRule) -> FileResult:
        first, second = read_bytes(expected), read_bytes(actual)
        if is_png(first) and is_png(second):
            stills = open_png(first, expected), open_png(second, actual)
            if not (stills[0].animated or stills[1].animated):
                if (pixels := _unless_surely_equal(*stills)) is None:
                    return result
                return self._frames(result, [TimedFrame(pixels[0])], [TimedFrame(pixels[1])], rule)
        # A GIF counts time in hundredths of a second.
        tick = 10 if b"GIF" in (first[:3], second[:3]) else 1
        found = self._frames(
            result, decode_timed_frames(first, expected), decode_timed_frames(second, actual), rule, tick
        )
        if found.cause in ("size", "timing") and not found.image:
            # Some writers store equal frames in a row as one longer frame.
            wanted, given = _joined(decode_timed_frames(first, expected)), _joined(decode_timed_frames(second, actual))
            if (joined := dataclasses.replace(self, results=None)._frames(result, wanted, given, rule, tick)).passed:
                return joined
        return found

    def _frames(
        self,
        result: FileResult,
        expected: Iterable[TimedFrame],
        actual: Iterable[TimedFrame],
        rule: ImageRule,
        tick: int = 1,
    ) -> FileResult:
        wanted, given = _Animation(expected), _Animation(actual)
        if rule.labels is None:
            rule = dataclasses.replace(rule, labels=are_labels(wanted.first.pixels, given.first.pixels, result.name))
        finding, near, invisible = FrameFinding(), None, True
        for mismatch in mismatches(wanted, given, rule):
            if (difference := mismatch.difference) and finding.add(mismatch):
                invisible = invisible and difference.only_invisible
            elif difference and not near and difference.differing_pixels:
                near = mismatch.frame, difference
        counts = wanted.count(), given.count()
        if counts[0] != counts[1]:
            return _failed(result, "size", f"frames: {counts[1]}, expected {counts[0]}")
        timing = _timing_change(wanted, given, tick) if counts[0] > 1 else ""
        if timing and not finding.first:
            return _failed(result, "timing", timing)
        if not (shown := (finding.failed[0][0], finding.first) if finding.first else near):
            return result
        index, difference = shown
        summary = f"frame {index}: " * (counts[0] > 1) + difference.summary
        result = dataclasses.replace(result, summary=summary, image=difference.to_json())
        if difference.passed:
            return result
        if finding.failed != [(index, index)]:
            summary += f"; in all, {frames_phrase(finding.failed)}"
        levels = finding.passing_tolerance
        flags = (
            ["--tolerance-levels", str(levels)] if levels is not None and levels < difference.useless_tolerance else []
        )
        return dataclasses.replace(
            _failed(result, "pixels" if difference.same_size else "size", summary + f"; {timing}" * bool(timing)),
            image=difference.to_json() | ({"passing_tolerance": levels} if difference.same_size else {}),
            pictures=save_pictures(self.results, result.name, _pictures(difference)) if self.results else {},
            preview=difference.labels,
            passing_flags=[] if timing else ["--ignore-invisible"] if invisible else flags,
        )


class _Animation:
    """Gives frames as stills, once, and notes how long each shows."""

    def __init__(self, frames: Iterable[TimedFrame]) -> None:
        rest = iter(frames)
        self.first = next(rest)
        self.milliseconds: list[float] = []
        self._frames = itertools.chain([self.first], rest)

    def __iter__(self) -> Iterator[Still]:
        for frame in self._frames:
            self.milliseconds.append(frame.milliseconds)
            yield Still(None, Planes(frame.pixels))

    def count(self) -> int:
        self.milliseconds.extend(frame.milliseconds for frame in self._frames)
        return len(self.milliseconds)


def matches(name: str, pattern: str) -> bool:
    """A pattern with no folder in it is for files in any folder."""
    return any(each == pattern or fnmatch.fnmatchcase(each, pattern) for each in (name, name.rpartition("/")[2]))


def _timing_change(expected: _Animation, actual: _Animation, tick: int) -> str:
    """By when each frame ends, since writers round that to their format's tick to stay in time."""
    ends = np.cumsum((expected.milliseconds, actual.milliseconds), axis=1)
    if len(late := np.flatnonzero(np.abs(ends[0] - ends[1]) > tick - 1e-6)):
        frame = f"frame {late[0]} ends at {ends[1, late[0]]:.7g} ms, expected {ends[0, late[0]]:.7g}"
        return f"the timing differs: {frame}; the whole lasts {ends[1, -1]:.7g} ms, expected {ends[0, -1]:.7g}"
    plays = [count_of(reel.first.plays, "time") if reel.first.plays else "for ever" for reel in (actual, expected)]
    return "" if plays[0] == plays[1] else "it plays {}, expected {}".format(*plays)


def _joined(frames: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
    held = next(frames)
    for frame in frames:
        if frame.milliseconds and np.array_equal(to_rgba(frame.pixels), to_rgba(held.pixels)):
            held = held._replace(milliseconds=held.milliseconds + frame.milliseconds)
        else:
            yield held
            held = frame
    yield held


def _unless_surely_equal(first: Png, second: Png) -> tuple[Pixels, Pixels] | None:
    """The pixels of both, unless the files prove equal before both are decoded."""
    if first.is_stored_like(second):
        return None
    if second.slow_rows < first.slow_rows:
        return None if first.surely_holds(pixels := second.pixels) else (first.pixels, pixels)
    return None if second.surely_holds(pixels := first.pixels) else (pixels, second.pixels)


def _pictures(difference: ImageDifference) -> dict[str, Pixels]:
    expected, actual = viewable(difference)
    return {"expected": expected, "actual": actual, "diff": diff_image(difference)}


def _is_colour(array: Pixels) -> bool:
    return array.dtype == np.uint8 and array.ndim == 3 and array.shape[2] in (3, 4) and array.size > 0


def _amount_for(name: str, tolerance: float | Mapping[str, float]) -> float | None:
    amounts = by_column(tolerance)
    own = [amount for pattern, amount in amounts.items() if pattern != EVERY_COLUMN and matches(name, pattern)]
    return own[-1] if own else amounts.get(EVERY_COLUMN)


def same_bytes(first: Path, second: Path) -> bool:
    try:
        filecmp.clear_cache()  # it trusts times of change, which are coarse
        return filecmp.cmp(first, second, shallow=False)
    except OSError as error:
        raise InputError(f"cannot be read: {reason_of(error)}", file=error.filename) from None


def _by_bytes(result: FileResult, expected: Path, actual: Path, reason: str) -> FileResult:
    if same_bytes(expected, actual):
        return dataclasses.replace(result, summary="the same bytes")
    return _failed(result, "bytes", f"the bytes differ, and {reason}")


def _failed(result: FileResult, cause: FileCause, summary: str) -> FileResult:
    return dataclasses.replace(result, cause=cause, summary=summary)


def _kind(path: Path) -> Literal["image", "array", "table", "unread", "other"]:
    if holds_arrays(path):
        return "array"
    if (suffix := path.suffix.lower()) in COMPARED_SUFFIXES:
        return "image" if suffix in IMAGE_SUFFIXES else "table" if suffix in TABLE_SUFFIXES else "unread"
    return "image" if path.is_file() and is_png(read_bytes(path)) else "other"
