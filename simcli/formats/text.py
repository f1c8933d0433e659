"""Reads files, and text in whichever encoding an editor or a spreadsheet saved it."""

import codecs
import os
import re
from pathlib import Path
from typing import BinaryIO

from simcli.base.errors import InputError, suggest
from simcli.base.limits import FILE_BYTES

FilePath = str | os.PathLike[str]

# UTF-32 comes first, as its little-endian mark starts like that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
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
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _wide_encoding(data)
    if encoding not in (None, "utf-8"):
        try:
            return data.decode(str(encoding))
        except UnicodeDecodeError as error:
            problem = f"cut short or damaged {str(encoding)[:6].upper()} text, or binary data"
            raise InputError(problem, file=file, place=f"byte {error.start}", remedy=_SAVE_AS_TEXT) from None
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # Line by line, since a file that two editors have touched can hold both encodings.
        return "".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def _wide_encoding(data: bytes) -> str | None:
    """Tells UTF-16 and UTF-32 without a mark by where the zero bytes of their ASCII characters fall."""
    sample = data[:_SAMPLE]
    if b"\x00" not in sample.rstrip(b"\x00") and len(sample) > 4:
        return None
    zeros = tuple(2 * sample[start::4].count(0) > len(sample[start::4]) for start in range(4))
    encodings: dict[tuple[bool, ...], str] = {
        (False, True, True, True): "utf-32-le",
        (True, True, True, False): "utf-32-be",
        (False, True, False, True): "utf-16-le",
        (True, False, True, False): "utf-16-be",
    }
    return encodings.get(zeros)


def _unreadable(path: Path, error: OSError | ValueError) -> InputError:
    if isinstance(error, ValueError):
        return InputError("not a valid file name", file=repr(str(path)), remedy="Check the path.")
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return InputError("no such file", file=path, remedy=nearest_file(path))
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where permission is lacking
        return InputError("this is a folder, not a file", file=path, remedy="Name a file in it.")
    problem = f"cannot be read: {(error.strerror or str(error)).lower()}"
    return InputError(problem, file=path, remedy="Check the path and its permissions.")


def nearest_file(path: Path) -> str:
    """A remedy for a path that does not exist."""
    try:
        remedy = suggest(path.name, sorted(entry.name for entry in path.parent.iterdir())[:2000])
    except OSError:
        remedy = ""
    return remedy if remedy.startswith("Did you mean") else "Check the path."
