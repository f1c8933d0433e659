"""Compares two files, or two folders of them."""

import dataclasses
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from simcli.base.cores import core_count
from simcli.base.errors import InputError, suggest, warn
from simcli.base.memory import keep_freed_memory
from simcli.formats.arrays import ARRAY_SUFFIXES
from simcli.formats.table import column_key
from simcli.formats.text import FilePath, nearest_file
from simcli.harness.commands.compare.files import COMPARED_SUFFIXES, FileComparer, matches, same_bytes
from simcli.harness.commands.compare.results import save_results
from simcli.harness.judge.comparison import Comparison, FileResult
from simcli.harness.judge.images import ImageRule
from simcli.harness.judge.tables import TableRule


def compare_paths(
    expected: FilePath,
    actual: FilePath,
    image_rule: ImageRule = ImageRule(),
    table_rule: TableRule = TableRule(),
    *,
    results: FilePath | None = None,
    jobs: int | None = None,
    include: Sequence[str] = (),
    labels: Mapping[str, bool] | None = None,
) -> Comparison:
    """Two files, or two folders with their subfolders. Failures leave their pictures in `results`.

    `include` has patterns of other names to compare, and `labels` says by pattern which images hold labels.
    """
    expected, actual, folder = Path(expected), Path(actual), None if results is None else Path(results)
    for path in (expected, actual):
        if not path.exists():
            raise InputError("no such file or folder", file=path, remedy=nearest_file(path))
    if expected.is_dir() != actual.is_dir():
        raise InputError(f"only one of {expected} and {actual} is a folder", remedy="Give two files or two folders.")
    if expected.is_dir():
        if folder is not None and folder.resolve() in (expected.resolve(), actual.resolve()):
            raise InputError("this folder is being compared", file=folder, remedy="Put the results somewhere else.")
        wanted, given = (dict(_walk(root, "", (), folder)) for root in (expected, actual))
        names = sorted(wanted.keys() | given.keys(), key=natural_order)
        others = [name for name in names if Path(name).suffix.lower() not in COMPARED_SUFFIXES]
        skipped = {name: None for name in others if not any(matches(name, pattern) for pattern in include)}
        names = [name for name in names if name not in skipped]
    else:
        wanted, given, names, skipped = {actual.name: expected}, {actual.name: actual}, [actual.name], {}
    for pattern in (*include, *(labels or ())):
        if not any(matches(name, pattern) for name in names):
            warn(f"no file that is compared matches {pattern!r}")
    keep_freed_memory()
    comparer = FileComparer(image_rule, table_rule, folder, labels or {}, expected.is_dir())
    with ThreadPoolExecutor(jobs or core_count()) as pool:
        files = tuple(pool.map(lambda name: comparer.compare(name, wanted.get(name), given.get(name)), names))
        tolerance = _passing_tolerance(files, comparer, pool)
    differing = tuple(name for name in skipped if _differ(wanted.get(name), given.get(name)))
    comparison = Comparison(expected, actual, files, image_rule.exact, tuple(skipped), folder, tolerance, differing)
    if folder is not None:
        comparison = dataclasses.replace(comparison, kept=save_results(folder, comparison))
    _check_column_names(table_rule, comparison)
    return comparison


def _differ(expected: Path | None, actual: Path | None) -> bool:
    try:
        return not (expected and actual and same_bytes(expected, actual))
    except InputError:
        return True


def _passing_tolerance(files: Sequence[FileResult], comparer: FileComparer, pool: ThreadPoolExecutor) -> int | None:
    """One tolerance for all pairs. All are compared again, since a higher one can make a passing pair fail."""
    pairs = [(file, file.image) for file in files if file.image and file.cause != "size" and not file.preview]
    levels = None
    while failed := [
        file for file in files if file.cause == "pixels" and "--ignore-invisible" not in file.passing_flags
    ]:
        if not all(file.could_pass for file in failed):
            return None
        levels = max(int(file.passing_flags[-1]) for file in failed)
        rule = dataclasses.replace(comparer.image_rule, exact=False, tolerance_levels=levels)
        trial = dataclasses.replace(comparer, image_rule=rule, results=None)
        unsure = [file for file, image in pairs if image["largest_levels"] > levels != image["passing_tolerance"]]
        files = list(pool.map(trial.compare_again, unsure))
    return levels


def _walk(folder: Path, prefix: str, parents: tuple[Path, ...], results: Path | None) -> Iterator[tuple[str, Path]]:
    """Each file by its name inside the root. Hidden files, such as .DS_Store, are left out."""
    real = folder.resolve()
    if real in parents or (results is not None and real == results.resolve()):
        return
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not entry.name.startswith(".")]
    for entry in entries:
        # macOS and Linux can spell the same accent with different code points.
        name = prefix + unicodedata.normalize("NFC", entry.name)
        if entry.is_dir():
            yield from _walk(Path(entry), name + "/", (*parents, real), results)
        elif entry.is_file() or entry.is_symlink():
            yield name, Path(entry)


def natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _check_column_names(rule: TableRule, comparison: Comparison) -> None:
    """A folder's tables may have different columns, so a name is only wrong if none of them has it."""
    columns = {column_key(name): name for file in comparison.files if file.table for name in file.table.columns}
    has_arrays = any(Path(file.name).suffix.lower() in ARRAY_SUFFIXES for file in comparison.files)
    for name in rule.named_columns:
        names_a_file = any(matches(file.name, name) for file in comparison.files)
        if (
            (columns or has_arrays)
            and column_key(name) not in columns
            and not names_a_file
            and comparison.exit_status != 2
        ):
            problem = f"no table has a column {name!r}" + ", and no array's file has that name" * has_arrays
            raise InputError(
                problem, remedy=suggest(name, columns.values() or [file.name for file in comparison.files])
            )
