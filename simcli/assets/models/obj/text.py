"""The text of an OBJ or MTL file."""

import re
from pathlib import Path

from simcli.assets.models.source import Source
from simcli.formats.text import decode_text

_CONTINUATION = re.compile(r"\\[ \t]*\n")
_CONTINUED_LINE = re.compile(r"^(?:[^#\n]*\\[ \t]*\n)+", re.MULTILINE)


def read_statements(source: Source, path: Path) -> str:
    """Joins lines that end in a backslash. Empty lines take their place, so that later lines keep their numbers."""
    text = decode_text(source.read(path), path)
    if not _CONTINUATION.search(text):
        return text
    return _CONTINUED_LINE.sub(lambda lines: "\n" * lines[0].count("\n") + _CONTINUATION.sub(" ", lines[0]), text)
