"""The results folder. Each scene has a folder in it that stands on its own."""

import contextlib
import dataclasses
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from simcli.base.errors import InputError
from simcli.formats.atomic import write_atomically
from simcli.formats.text import read_bytes
from simcli.harness.record.digests import Table
from simcli.harness.record.manifest import FRAMES, MANIFEST, OWN_FILE, TRAJECTORY
from simcli.harness.record.plain import from_plain, parse_json, to_json
from simcli.harness.record.recording import Golden, UnusableGolden, open_golden
from simcli.harness.record.store import name_problem
from simcli.harness.record.swapping import STAGING, remove_scratch
from simcli.harness.record.verdict import Run, Verdict

SCENES = "test"
RUN = "test.json"
VERDICT = "verdict.json"
EXPECTED, ACTUAL, IMAGES = "expected", "actual", "images"
PENDING, TABLE = "pending.json", "table.csv"
ACTUAL_FILE = re.compile(rf"{OWN_FILE.pattern}|pending\.json|table\.csv")
"""The files of a result that can be accepted: a golden's, and those two of a pytest check."""

IMAGE_FILE = re.compile(r"[0-9]{5,7}-(expected|actual|diff)\.png")
_PARTIAL = ".simcli-*.partial"


def scene_folder(results: Path, name: str) -> Path:
    if problem := name_problem(name):
        raise InputError(problem, remedy="Rename the scene's file.")
    return results / SCENES / name


def image_file(frame: int, role: Literal["expected", "actual", "diff"]) -> str:
    return f"{IMAGES}/{frame:05d}-{role}.png"


def make_results_folder(results: Path) -> None:
    """A folder that simcli makes tells git to ignore it."""
    if not results.is_dir():
        results.mkdir(parents=True, exist_ok=True)
        write_atomically(results / ".gitignore", "*\n", follow_links=False)


def make_scene_folder(results: Path, name: str) -> Path:
    folder = scene_folder(results, name)
    make_results_folder(results)
    for part in (folder.parent, folder):
        if part.is_symlink():
            raise InputError("this is a link", file=part, remedy="Remove it, or choose another folder with --results.")
        part.mkdir(exist_ok=True)
    return folder


def clear(folder: Path) -> None:
    """Deletes what an earlier run left in a scene's folder, and nothing else."""
    (folder / VERDICT).unlink(missing_ok=True)
    remove_scratch(folder / STAGING)
    for partial in folder.glob(_PARTIAL):
        partial.unlink()
    for name, own in ((ACTUAL, ACTUAL_FILE), (EXPECTED, OWN_FILE), (IMAGES, IMAGE_FILE)):
        part = folder / name
        if part.is_symlink():
            part.unlink()
        elif part.is_dir():
            for file in part.iterdir():
                if own.fullmatch(file.name) or file.match(_PARTIAL):
                    file.unlink()
            with contextlib.suppress(OSError):
                part.rmdir()


def keep_expected(folder: Path, golden: Golden) -> None:
    """Copies the golden's trajectory and what it saw of each object."""
    (folder / EXPECTED).mkdir(exist_ok=True)
    for name in (golden.manifest.stored_name(log) or log for log in (TRAJECTORY, FRAMES, MANIFEST)):
        shutil.copyfile(golden.folder / name, folder / EXPECTED / name)


def read_trajectory(folder: Path, side: Literal["expected", "actual"]) -> Iterator[Table]:
    """Each entity's values at each tick from 0, or nothing. The values of a set of bodies are digests."""
    with contextlib.suppress(UnusableGolden):
        for _, table in open_golden(folder / side).states():
            yield table


def write_verdict(folder: Path, verdict: Verdict) -> None:
    write_atomically(folder / VERDICT, to_json(verdict), follow_links=False)


def read_verdict(folder: Path) -> Verdict:
    """The name is the folder's, and every picture lies inside it, whatever the file says."""
    try:
        verdict = from_plain(Verdict, parse_json(read_bytes(folder / VERDICT)))
        for picture in verdict.pictures:
            for role in ("expected", "actual", "diff"):
                if getattr(picture, role) not in (None, image_file(picture.frame, role)):
                    raise ValueError("a picture has the wrong name")
    except ValueError as error:
        raise InputError(f"not a verdict: {error}", file=folder / VERDICT, remedy="Run the test again.") from None
    return dataclasses.replace(verdict, name=folder.name)


def run_json(run: Run) -> str:
    return to_json({"status": run.status, **dataclasses.asdict(run)})


def write_run(results: Path, run: Run) -> None:
    make_results_folder(results)
    write_atomically(results / RUN, run_json(run), follow_links=False)
