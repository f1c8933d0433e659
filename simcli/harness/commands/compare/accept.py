"""Makes the actual files of a failed comparison the expected ones."""

import contextlib
import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from simcli.base.errors import InputError, suggest
from simcli.base.limits import ARTIFACT_BYTES
from simcli.formats.atomic import copy_atomically, write_atomically
from simcli.harness.commands.accept import Acceptance
from simcli.harness.commands.compare.results import (
    KEPT,
    LISTING,
    Failure,
    Listing,
    is_inside,
    parse_listing,
    sha256_of,
)
from simcli.harness.judge.comparison import DEFAULT_FOLDER, series_of
from simcli.harness.record.archive import ZIP_ERRORS
from simcli.harness.wording import command_line, shown_path

REPLACED = "replaced"
_AGAIN = "Run `simcli compare` again."


def compared_path(results: Path) -> str | None:
    """What was expected in a comparison that has left something to accept in this folder or zip file."""
    try:
        with _opened(results) as (source, listing):
            place = source if isinstance(source, Path) else DEFAULT_FOLDER
            return shown_path(place / listing.expected) if listing.failures else None
    except InputError:
        return None


def accept_compared(names: Sequence[str], expected: Path | None, results: Path) -> Iterator[Acceptance]:
    """Accepts the named files or series of files, or with no names all failures but those of missing files.

    Nothing is written outside `expected` and `results`. With no `expected`, it is what was compared, provided that
    this lies in the working folder: saved results may come from anywhere.
    """
    with _opened(results) as (source, listing):
        here = source if isinstance(source, Path) else None
        compared = (here / listing.expected).resolve() if here else None
        if expected is None:
            if not (compared and compared.exists() and Path.cwd().resolve() in compared.parents):
                problem = "these results are of a comparison outside the working folder"
                raise InputError(problem, file=results, remedy="Name what to overwrite with --expected.")
            expected = Path(shown_path(compared))
        elif compared and compared.exists() and compared != expected.resolve():
            remedy = f"Use `{command_line('accept', '--expected', shown_path(compared))}`, or compare again."
            raise InputError(f"the last comparison was not with {expected}", file=results, remedy=remedy)
        if not (expected.is_dir() if listing.folders else expected.is_file()):
            what = "folder" if listing.folders else "file"
            raise InputError(f"no such {what}", file=expected, remedy=f"Name the {what} that was compared as expected.")
        acceptor = _Acceptor(source, listing, expected, here)
        for word in dict.fromkeys(names) or listing.failures:
            chosen = (
                [word] if word in listing.failures else [name for name in listing.failures if series_of(name) == word]
            )
            if not chosen:
                yield Acceptance(word, f"there is no such failure in {results}. {suggest(word, listing.failures)}", 1)
            for name in chosen:
                try:
                    yield acceptor.accept(name, listing.failures[name], named=bool(names))
                except InputError as error:
                    yield Acceptance(name, str(error), 2)


@dataclass(frozen=True)
class _Acceptor:
    source: Path | zipfile.Path
    listing: Listing
    expected: Path
    here: Path | None
    """The results folder, unless it is in a zip file."""

    def accept(self, name: str, failure: Failure, named: bool) -> Acceptance:
        target = self._target(name, failure)
        # Where only the results were brought along, the copy is all there is of the actual side.
        if self.here and (actual := (self.here / self.listing.actual).resolve()).exists():
            file = actual / (failure.actual or failure.expected or "") if self.listing.folders else actual
            if sha256_of(file) != failure.actual_digest:
                raise InputError("this has changed since the comparison", file=shown_path(file), remedy=_AGAIN)
        if (present := sha256_of(target)) == failure.actual_digest:
            return Acceptance(name, "unchanged")
        if present != failure.expected_digest:
            raise InputError("this has changed since the comparison", file=target, remedy=_AGAIN)
        if failure.actual_digest is None:
            if not named:
                return Acceptance(name, f"left in {self.expected}, though it is missing. Name it to have it deleted", 1)
            backup = self._back_up(target, name)
            target.unlink()
            return Acceptance(name, f"accepted: deleted {target}{backup}")
        copy = self.source / KEPT / failure.actual_digest
        if not copy.is_file() or hashlib.sha256(data := copy.read_bytes()).hexdigest() != failure.actual_digest:
            raise InputError("its copy in the results is gone or damaged", place=name, remedy=_AGAIN)
        backup = self._back_up(target, name) if present else ""
        write_atomically(target, data, follow_links=not self.listing.folders)
        return Acceptance(name, f"accepted: {'replaced' if present else 'added'} {target}{backup}")

    def _target(self, name: str, failure: Failure) -> Path:
        if not self.listing.folders:
            if Path(name).suffix.lower() != self.expected.suffix.lower():
                remedy = "Convert the actual file, and copy it there yourself."
                raise InputError(f"{name} is of another format", file=self.expected, remedy=remedy)
            return self.expected
        inside = failure.expected or failure.actual or ""
        target = self.expected / inside
        hidden = any(part.startswith(".") for part in Path(inside).parts)
        if hidden or not inside.isprintable() or not is_inside(target, self.expected) or target.is_symlink():
            problem = f"this is a link, or does not lie in {self.expected}"
            raise InputError(problem, file=target, remedy="Copy the file there yourself.")
        return target

    def _back_up(self, target: Path, name: str) -> str:
        """Users' files may be under no version control."""
        if not (self.here and is_inside(backup := self.here / REPLACED / name, self.here)):
            return ""
        copy_atomically(target, backup)
        return f" (the old file is now {shown_path(backup)})"


@contextlib.contextmanager
def _opened(results: Path) -> Iterator[tuple[Path | zipfile.Path, Listing]]:
    """The comparison's own folder, which may be `results` or lie a little further down."""
    try:
        with zipfile.ZipFile(results) if results.is_file() else contextlib.nullcontext() as zipped:
            ARTIFACT_BYTES.check(sum(entry.file_size for entry in zipped.infolist()) if zipped else 0, file=results)
            root = zipfile.Path(zipped) if zipped else results
            folders = root, root / DEFAULT_FOLDER.name, root / DEFAULT_FOLDER.as_posix()
            if (folder := next((each for each in folders if (each / LISTING).is_file()), None)) is None:
                raise InputError("no failed comparison has left its results here", file=results, remedy=_AGAIN)
            yield folder, parse_listing((folder / LISTING).read_bytes())
    except ZIP_ERRORS as error:
        raise InputError(f"these results cannot be read ({error})", file=results, remedy=_AGAIN) from None
