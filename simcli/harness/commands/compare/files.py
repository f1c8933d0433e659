"""Compares one pair of files."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import InputError
from simcli.formats.images import IMAGE_SUFFIXES, decode_frames, is_png
from simcli.formats.pixels import Pixels
from simcli.formats.png_reader import Png, open_png
from simcli.formats.text import read_bytes
from simcli.harness.commands.compare.results import save_pictures
from simcli.harness.judge.comparison import Cause, FileResult
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.images.difference import ImageDifference, compare_images
from simcli.harness.judge.tables import TableRule
from simcli.harness.judge.tables.difference import compare_tables

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})


@dataclass(frozen=True)
class FileComparer:
    image_rule: ImageRule
    table_rule: TableRule
    results: Path | None

    def compare(self, name: str, expected: Path | None, actual: Path | None) -> FileResult:
        if actual is None:
            return FileResult(name, expected, None, "missing", "missing: only the expected folder has this file")
        if expected is None:
            return FileResult(name, None, actual, "extra", "extra: only the actual folder has this file")
        try:
            kinds = [_is_image(path) for path in (expected, actual)]
            if kinds[0] != kinds[1]:
                problem = f"only one of {expected} and {actual} is an image"
                raise InputError(problem, remedy="Give two images, two CSV files or two folders.")
            if kinds[0]:
                return self._images(name, expected, actual)
            table = compare_tables(expected, actual, self.table_rule)
            return FileResult(name, expected, actual, None if table.passed else "values", table.summary, table=table)
        except InputError as error:
            return FileResult(name, expected, actual, "unreadable", str(error))

    def compare_again(self, file: FileResult) -> FileResult:
        return self.compare(file.name, file.expected, file.actual)

    def _images(self, name: str, expected: Path, actual: Path) -> FileResult:
        first, second = read_bytes(expected), read_bytes(actual)
        frames = decode_frames(first, expected), decode_frames(second, actual)
        if is_png(first) and is_png(second):
            stills = open_png(first, expected), open_png(second, actual)
            if not (stills[0].animated or stills[1].animated):
                if (pixels := _unless_surely_equal(*stills)) is None:
                    return FileResult(name, expected, actual, None, "equal")
                frames = iter(pixels[:1]), iter(pixels[1:])
        worst: tuple[int, ImageDifference] | None = None
        tolerances, counts = [], [0, 0]
        for index, (wanted, given) in enumerate(itertools.zip_longest(*frames)):
            counts = [counts[0] + (wanted is not None), counts[1] + (given is not None)]
            if wanted is not None and given is not None:
                difference = compare_images(wanted, given, self.image_rule)
                tolerances.append(difference.passing_tolerance or 0)
                if worst is None or (worst[1].passed and (not difference.passed or difference.differing_pixels)):
                    worst = index, difference
        if worst is None or counts[0] != counts[1]:
            return FileResult(name, expected, actual, "size", f"frames: {counts[1]}, expected {counts[0]}")
        index, difference = worst
        summary = difference.summary if counts[0] == 1 else f"frame {index}: {difference.summary}"
        image = difference.to_json() if difference.differing_pixels else None
        if difference.passed or image is None:
            return FileResult(name, expected, actual, None, summary, image)
        if difference.same_size:
            image["passing_tolerance"] = max(tolerances)
        cause: Cause = "pixels" if difference.same_size else "size"
        pictures = save_pictures(self.results, name, difference) if self.results else {}
        return FileResult(name, expected, actual, cause, summary, image, pictures=pictures)


def _unless_surely_equal(first: Png, second: Png) -> tuple[Pixels, Pixels] | None:
    """The pixels of both, unless the files prove equal before both are decoded."""
    if first.is_stored_like(second):
        return None
    if second.slow_rows < first.slow_rows:
        return None if first.surely_holds(pixels := second.pixels) else (first.pixels, pixels)
    return None if second.surely_holds(pixels := first.pixels) else (pixels, second.pixels)


def _is_image(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in IMAGE_SUFFIXES | TABLE_SUFFIXES:
        return suffix in IMAGE_SUFFIXES
    return is_png(read_bytes(path)) if path.is_file() else False
