"""Reads files as a git revision has them, without touching the working tree or the index."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from simcli.base import limits
from simcli.base.errors import InputError


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, path: Path) -> Self:
        folder = next(each for each in (path.resolve(), *path.resolve().parents) if each.is_dir())
        return cls(Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\r\n"))).resolve())

    def commit(self, revision: str) -> str | None:
        try:
            return (
                _git(self.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
            )
        except InputError:
            return None

    def last_change(self, path: Path) -> str | None:
        return _git(self.root, "log", "-1", "--format=%H", "--", self.inside(path)).decode().strip() or None

    @property
    def is_shallow(self) -> bool:
        return _git(self.root, "rev-parse", "--is-shallow-repository").strip() == b"true"

    def inside(self, path: Path) -> str:
        if not path.resolve().is_relative_to(self.root):
            raise InputError("this lies outside the git repository", file=path)
        return path.resolve().relative_to(self.root).as_posix()

    def check_out(self, commit: str, paths: Sequence[Path], target: Path) -> None:
        """Each path comes to `target / inside(path)`. Links become plain files, so none leads out of there."""
        listing = _git(self.root, "ls-tree", "-rlz", commit, "--", *map(self.inside, paths))
        entries = [(head.split(), name) for head, _, name in (e.partition(b"\t") for e in listing.split(b"\0") if e)]
        files = [(int(head[3]), name) for head, name in entries if head[1] == b"blob"]
        limits.CHECKOUT_BYTES.check(sum(size for size, _ in files), place=commit[:10])
        # Unlike `git archive` this knows no export-ignore, and unlike `git checkout` it runs no hook.
        with tempfile.TemporaryDirectory(prefix="simcli-") as scratch:
            index = str(Path(scratch, "index"))
            _git(self.root, "read-tree", commit, index=index)
            words = ("checkout-index", "-z", "--stdin", f"--prefix={target.as_posix()}/")
            _git(self.root, "-c", "core.symlinks=false", *words, index=index, given=b"\0".join(n for _, n in files))


def _git(folder: Path, *words: str, index: str | None = None, given: bytes = b"") -> bytes:
    environment = {**os.environ, "GIT_LITERAL_PATHSPECS": "1", **({"GIT_INDEX_FILE": index} if index else {})}
    try:
        done = subprocess.run(["git", *words], cwd=folder, env=environment, input=given, capture_output=True)
    except (OSError, ValueError):
        raise InputError("git cannot be run") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"git says: {said}")
    return done.stdout
