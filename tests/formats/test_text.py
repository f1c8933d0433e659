import io
import math
import zipfile

import pytest
from charset_normalizer import from_bytes

from simcli.base.errors import InputError
from simcli.base.limits import Limit
from simcli.formats import text
from simcli.formats.text import decode_text, read_bytes, read_text

CLEAN = "name,mass\nMercúrio – inner,0.33\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252"]
)
def test_every_usual_encoding_reads_like_the_clean_file(encoding, line_end):
    assert decode_text(CLEAN.replace("\n", line_end).encode(encoding), "f") == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_few_characters_are_enough_to_tell_the_byte_order(encoding):
    for short in ("", "1,2", "x,y", "v 0 0 0", "# 30°", "a=1\n", "0 tap D", "# 30°\nx\n1\n", "# 日本語のコメント\nx\n"):
        assert decode_text(short.encode(encoding), "f") == short


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\xc3\xa9\n\xe9\n", "é\né\n"),
        ("# 30°\nx\n1\n".encode(), "# 30°\nx\n1\n"),
        ("# привет мир\nx\n1\n".encode(), "# привет мир\nx\n1\n"),
    ],
)
def test_released_files_that_the_library_alone_misreads(data, expected):
    """Once the library reads these, `_decode_as_released` can go."""
    assert decode_text(data, "f") == expected
    assert (
        str(from_bytes(data, cp_isolation=["utf_8", "cp1252", *text._ENCODINGS], threshold=math.inf).best()) != expected
    )


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", ""),
        (b"a\r\n\x1a", "a\n"),
        (b"a\r\n\x1a\r\n", "a\n"),
        (b"abcdef\n\0\0\0", "abcdef\n"),
        (b"\xef\xbb\xbfa\n\xef\xbb\xbfb\n", "a\nb\n"),
        (b"\xef\xbb\xbf\xc3\xa9\n\xe9\n", "é\né\n"),
        ("ÉÈÀ\nx,y\n1,2\n".encode("cp1252"), "ÉÈÀ\nx,y\n1,2\n"),
        ("# “q” €\nx,y\n1,2\n".encode("utf-16-le"), "# “q” €\nx,y\n1,2\n"),
        (b"\xfe\xff\x65\xe5", "日"),
    ],
)
def test_leftovers_of_old_and_mixed_tools(data, expected):
    assert decode_text(data, "f") == expected


def workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (workbook(), r"\.xlsx.*Save the sheet as CSV"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"text\nmore\x00\x01\x02 text\n", "line 2: binary data"),
        (b"0 tap\x00D\n", "line 1: binary data"),
        (CLEAN.encode("utf-16")[:-1], "cut short or damaged UTF-16"),
    ],
    ids=["workbook", "gzip", "binary", "one NUL", "odd length"],
)
def test_what_is_not_text_is_named(data, cause):
    with pytest.raises(InputError, match=f"bodies.csv: .*{cause}"):
        decode_text(data, "bodies.csv")


def test_paths_that_cannot_be_read(tmp_path):
    (tmp_path / "bodies.csv").write_text("version https://git-lfs.github.com/spec/v1\n")
    causes = {
        "bodys.csv": "Did you mean 'bodies.csv'",
        ".": "is a folder",
        "bodies.csv": "git lfs",
        "a\0": "not a valid",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "FILE_BYTES", Limit("bytes", 3, ""))
    (tmp_path / "f").write_bytes(b"four")
    with pytest.raises(InputError, match="over the limit"):
        read_bytes(tmp_path / "f")
