"""Finds saved results in a folder or a zip file, which may come from anywhere."""

import contextlib
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from simcli.base import limits
from simcli.base.errors import InputError
from simcli.harness.record.results import ACTUAL, ACTUAL_FILE, SCENES, VERDICT
from simcli.harness.record.store import name_problem


@contextlib.contextmanager
def saved_results(source: Path) -> Iterator[dict[str, Path]]:
    """Each scene's results folder, by name. `source` may have the results folder itself one level down."""
    if not source.is_file():
        yield _scene_folders(source)
        return
    with tempfile.TemporaryDirectory(prefix="simcli-") as folder:
        try:
            _extract(source, Path(folder))
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
            remedy = "Name a results folder, or the zip file of one."
            raise InputError(f"not a readable zip file ({error})", file=source, remedy=remedy) from None
        yield _scene_folders(Path(folder))


def _scene_folders(root: Path) -> dict[str, Path]:
    for pattern in (f"{SCENES}/*/{VERDICT}", f"*/{SCENES}/*/{VERDICT}"):
        folders = [file.parent for file in sorted(root.glob(pattern)) if not name_problem(file.parent.name)]
        if link := next((f for f in folders if f.resolve() != root.resolve() / f.relative_to(root)), None):
            raise InputError("a result may not lie behind a link", file=link, remedy="Name the folder it leads to.")
        by_name = {folder.name: folder for folder in folders}
        if len(by_name) < len(folders):
            raise InputError("this holds several results of one scene", file=root, remedy="Name the folder of one run.")
        if by_name:
            return by_name
    return {}


def _extract(archive: Path, root: Path) -> None:
    """Takes only verdicts and recorded goldens, as plain files, under names that are built here."""
    with zipfile.ZipFile(archive) as zipped:
        wanted = [(parts, entry) for entry in zipped.infolist() if (parts := _wanted_path(entry.filename))]
        limits.ARTIFACT_BYTES.check(sum(entry.file_size for _, entry in wanted), file=archive)
        for parts, entry in wanted:
            path = root.joinpath(*parts)
            if path.exists():
                raise InputError(f"this holds {'/'.join(parts)} twice", file=archive, remedy="Use the zip of one run.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with zipped.open(entry) as packed, path.open("xb") as file:
                shutil.copyfileobj(packed, file)


def _wanted_path(name: str) -> list[str] | None:
    parts = name.replace("\\", "/").split("/")
    recorded = parts[-2:-1] == [ACTUAL] and ACTUAL_FILE.fullmatch(parts[-1])
    tail = parts[-4:] if recorded else parts[-3:] if parts[-1] == VERDICT else []
    return tail if len(tail) == (4 if recorded else 3) and tail[0] == SCENES and not name_problem(tail[1]) else None
