"""Reads files, and text in whichever encoding an editor or a spreadsheet saved it."""

import codecs
import math
import os
import re
from pathlib import Path
from typing import BinaryIO

from simcli.base.errors import InputError, reason_of, suggest
from simcli.base.limits import FILE_BYTES

FilePath = str | os.PathLike[str]

_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_SAVE_AS_TEXT = "Save it as plain text in UTF-8."
_SAVE_AS_CSV = "Save the sheet as CSV."
_BINARY_KINDS = (
    (b"PK\x03\x04", "a zip archive, such as an .xlsx or .ods workbook", _SAVE_AS_CSV),
    (b"\xd0\xcf\x11\xe0", "an Office file, such as an .xls workbook", _SAVE_AS_CSV),
    (b"\x1f\x8b", "a gzip archive", "Unpack it first."),
    (b"\x89PNG", "a PNG image", "Check the path."),
    (b"\xff\xd8\xff", "a JPEG image", "Check the path."),
    (b"\x93NUMPY", "a numpy array file", "Write it with numpy.savetxt."),
    (b"%PDF-", "a PDF document", _SAVE_AS_TEXT),
    (b"{\\rtf", "a rich text document", _SAVE_AS_TEXT),
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19]")
_NOT_8_BIT = re.compile(rb"\A\xff\xfe|\A\xfe\xff|\0[^\0]\0")
_SAMPLE = 4096


def read_bytes(path: FilePath) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            FILE_BYTES.check(size, file=path)
            content = file.read() if size else _read_stream(file, path)
    except (OSError, ValueError) as error:
        raise _unreadable(Path(path), error) from None
    if content.startswith(_LFS_POINTER):
        raise InputError("this is a Git LFS pointer, not the file itself", file=path, remedy="Run `git lfs pull`.")
    return content


def read_text(path: FilePath) -> str:
    return decode_text(read_bytes(path), path)


def decode_text(data: bytes, file: FilePath) -> str:
    """The text of UTF-8, UTF-16, UTF-32 or Windows-1252 bytes, without a byte order mark and with LF line ends."""
    for signature, kind, remedy in _BINARY_KINDS:
        if data.startswith(signature):
            raise InputError(f"this is {kind}, not text", file=file, remedy=remedy)
    text = _decode(data, file).lstrip("\ufeff").rstrip("\x1a\x00")
    if "\r" in text:
        # Python's csv module ends lines with CR CR LF on Windows when its file is opened in text mode.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\x00" in text or _NOT_TEXT.search(text, 0, _SAMPLE):
        line = text.count("\n", 0, next(_NOT_TEXT.finditer(text)).start()) + 1
        raise InputError("binary data where text should be", file=file, place=f"line {line}", remedy=_SAVE_AS_TEXT)
    # Files that were joined end to end keep each one's mark.
    return text.replace("\n\ufeff", "\n").removesuffix("\x1a\n")


def _read_stream(file: BinaryIO, path: FilePath) -> bytes:
    """A pipe or a device has no size, and may have no end."""
    data = bytearray()
    while block := file.read(1 << 20):
        data += block
        FILE_BYTES.check(len(data), file=path)
    return bytes(data)


def _decode(data: bytes, file: FilePath) -> str:
    if not _NOT_8_BIT.search(data, 0, _SAMPLE):
        return _decode_as_released(data)
    from charset_normalizer import from_bytes

    # Code and numbers look like a mess to a detector of prose, so no amount of that rules an encoding out.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise InputError("cut short or damaged UTF-16 text, or binary data", file=file, remedy=_SAVE_AS_TEXT)
    # What simcli reads is mostly ASCII, which the wrong byte order turns into longer characters.
    return min(map(str, matches), key=lambda text: len(text.encode()))


def _decode_as_released(data: bytes) -> str:
    """Kept, with `_NOT_8_BIT`, for the first release's rule that a line is UTF-8 or else Windows-1252.

    charset-normalizer gives a whole file one encoding, and takes some short UTF-8 files for Windows-1252 or UTF-16.
    """
    try:
        return data.decode()
    except UnicodeDecodeError:
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        return "".join(map(_decode_as_released, lines)) if len(lines) > 1 else lines[0].decode("cp1252", "replace")


def _unreadable(path: Path, error: OSError | ValueError) -> InputError:
    if isinstance(error, ValueError):
        return InputError("not a valid file name", file=repr(str(path)), remedy="Check the path.")
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return InputError("no such file", file=path, remedy=nearest_file(path))
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where permission is lacking
        return InputError("this is a folder, not a file", file=path, remedy="Name a file in it.")
    problem = f"cannot be read: {reason_of(error)}"
    return InputError(problem, file=path, remedy="Check the path and its permissions.")


def nearest_file(path: Path) -> str:
    """A remedy for a path that does not exist."""
    try:
        remedy = suggest(path.name, sorted(entry.name for entry in path.parent.iterdir())[:2000])
    except OSError:
        remedy = ""
    return remedy if remedy.startswith("Did you mean") else "Check the path."
