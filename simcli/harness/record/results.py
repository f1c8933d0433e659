"""The results folder. Each scene has a folder in it that stands on its own."""

import contextlib
import dataclasses
import errno
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from simcli.base.errors import InputError, warn
from simcli.formats.atomic import write_atomically
from simcli.formats.text import read_bytes
from simcli.harness.record.digests import ValuesByName
from simcli.harness.record.locking import locked
from simcli.harness.record.manifest import FRAMES, MANIFEST, OWN_FILE, TRAJECTORY
from simcli.harness.record.recording import Recording, UnusableGolden, open_recording
from simcli.harness.record.store import name_problem
from simcli.harness.record.swapping import STAGING, remove_scratch
from simcli.harness.record.typed_json import from_plain, parse_json, to_json
from simcli.harness.record.verdict import SuiteResult, Verdict

DEFAULT_RESULTS = Path("simcli-results")
SCENES = "test"
DIFF = "diff"
"""A results folder within the usual one, so that `simcli diff` replaces no result that waits to be accepted."""
RUN = "test.json"
VERDICT = "verdict.json"
EXPECTED, ACTUAL, IMAGES = "expected", "actual", "images"
PENDING, TABLE = "pending.json", "table.csv"
PARTS = {
    ACTUAL: re.compile(rf"{OWN_FILE.pattern}|pending\.json|table\.csv"),
    EXPECTED: OWN_FILE,
    IMAGES: re.compile(r"[0-9]{5,7}-(expected|actual|diff)\.png"),
}
"""The folders in a scene's results, with the names that their files can have."""

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
_PARTIAL = ".simcli-*.partial"


def scene_folder(results: Path, name: str) -> Path:
    if problem := name_problem(name):
        raise InputError(problem, remedy="Rename the scene's file.")
    return results / SCENES / name


def image_file(frame: int, role: str) -> str:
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


@contextlib.contextmanager
def empty_scene_folder(root: Path, name: str) -> Iterator[Path]:
    """The scene's results folder, locked and empty. An error leaves it empty."""
    with contextlib.ExitStack() as stack:
        try:
            folder = make_scene_folder(root, name)
            stack.enter_context(locked(folder))
            clear(folder)
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
            warn(f"{root} cannot be written, so no results are kept. Choose another folder with --results.")
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simcli-")))
        try:
            yield folder
        except BaseException:
            with contextlib.suppress(OSError):
                clear(folder)
            raise


def clear(folder: Path) -> None:
    """Deletes what an earlier run left in a scene's folder, and nothing else."""
    (folder / VERDICT).unlink(missing_ok=True)
    remove_scratch(folder / STAGING)
    for partial in folder.glob(_PARTIAL):
        partial.unlink()
    for name, own in PARTS.items():
        part = folder / name
        if part.is_symlink():
            part.unlink()
        elif part.is_dir():
            for file in part.iterdir():
                if own.fullmatch(file.name) or file.match(_PARTIAL):
                    file.unlink()
            with contextlib.suppress(OSError):
                part.rmdir()


def keep_logs(folder: Path, recording: Recording) -> None:
    """Copies its trajectory and what it saw of each object."""
    folder.mkdir(exist_ok=True)
    for name in (recording.manifest.stored_name(log) or log for log in (TRAJECTORY, FRAMES, MANIFEST)):
        shutil.copyfile(recording.folder / name, folder / name)


def read_trajectory(folder: Path, side: Literal["expected", "actual"]) -> Iterator[ValuesByName]:
    """Each entity's values at each tick from 0, or nothing. The values of a set of bodies are digests."""
    with contextlib.suppress(UnusableGolden):
        for _, table in open_recording(folder / side).states():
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


def run_json(run: SuiteResult) -> str:
    return to_json({"status": run.status, **dataclasses.asdict(run)})


def write_run(results: Path, run: SuiteResult) -> None:
    make_results_folder(results)
    write_atomically(results / RUN, run_json(run), follow_links=False)
