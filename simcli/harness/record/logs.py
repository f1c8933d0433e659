"""Sequences of tables as JSON Lines. Each line holds only what changed, so whatever stands still costs nothing."""

import gzip
import io
import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xxhash

from simcli.harness.record.digests import Values, ValuesByName
from simcli.harness.record.typed_json import parse_json

PLAIN_BYTES = 160_000
"""A longer log is stored with gzip."""

_DIGEST = re.compile(rb'"digest": "([0-9a-f]{16})"')
_compact = json.JSONEncoder(separators=(",", ":")).encode


class LogWriter:
    def __init__(self, path: Path, counter: str) -> None:
        self._path, self._counter = path, counter
        self._file = path.open("xb")
        self._last: ValuesByName = {}

    def add(self, number: int, digest: str, table: ValuesByName, **more: str | int | None) -> None:
        changes: dict[str, Values | None] = {name: None for name in self._last if name not in table}
        for name, values in table.items():
            if values != (last := self._last.get(name)):
                changes[name] = _difference(last or {}, values)
        self._last = table
        tail = "".join(f', "{key}": {_compact(value)}' for key, value in more.items() if value is not None)
        tail += f', "changes": {_compact(changes)}' if changes else ""
        self._file.write(f'{{"{self._counter}": {number}, "digest": "{digest}"{tail}}}\n'.encode())

    def close(self) -> None:
        self._file.close()

    def finish(self) -> Path:
        self.close()
        if self._path.stat().st_size <= PLAIN_BYTES:
            return self._path
        packed = self._path.with_name(f"{self._path.name}.gz")
        with (
            self._path.open("rb") as plain,
            packed.open("xb") as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) as compressor,
        ):
            shutil.copyfileobj(plain, compressor)
        self._path.unlink()
        return packed


def measure_text(path: Path) -> tuple[str, int]:
    """The digest and the number of lines of a text file, however it is stored and whatever its line ends."""
    digest, lines = xxhash.xxh3_64(), 0
    with _open(path) as file:
        while block := file.read(1 << 18):
            digest.update(block.replace(b"\r", b""))
            lines += block.count(b"\n")
    return digest.hexdigest(), lines


def read_digests(path: Path) -> Iterator[str]:
    with _open(path) as file:
        for line in file:
            if not (found := _DIGEST.search(line, 0, 80)):
                raise ValueError("a line has no digest")
            yield found[1].decode()


def read_heads(path: Path) -> Iterator[dict[str, Any]]:
    """Each line's number, digests and input, without parsing its changes."""
    with _open(path) as file:
        for line in file:
            head, cut, _ = line.partition(b', "changes": ')
            if not isinstance(entry := parse_json(head + b"}" * bool(cut)), dict):
                raise ValueError("a line is not a table")
            yield entry


def read_tables(path: Path) -> Iterator[tuple[str, ValuesByName]]:
    """Each line's digest and whole table. Raises ValueError for a line of another form."""
    table: ValuesByName = {}
    with _open(path) as file:
        for line in file:
            entry = parse_json(line)
            if not (isinstance(entry, dict) and isinstance(changes := entry.get("changes", {}), dict)):
                raise ValueError("a line is not a table of changes")
            if changes:
                table = _changed(table, changes)
            yield str(entry.get("digest")), table


def _open(path: Path) -> io.BufferedIOBase:
    return gzip.GzipFile(path, "rb") if path.suffix == ".gz" else path.open("rb")


def _difference(last: Values, values: Values) -> Values:
    changed = {k: 0.0 if v == 0 and isinstance(v, float) else v for k, v in values.items() if v != last.get(k)}
    return changed if last.keys() <= values.keys() else changed | {key: None for key in last if key not in values}


def _changed(table: ValuesByName, changes: dict[str, Any]) -> ValuesByName:
    table = dict(table)
    for name, values in changes.items():
        if values is None:
            table.pop(name, None)
        elif isinstance(values, dict):
            table[name] = {field: value for field, value in (table.get(name, {}) | values).items() if value is not None}
        else:
            raise ValueError(f"the values of {name!r} are not a table")
    return table
