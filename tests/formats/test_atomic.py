import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from simcli.base.errors import InputError
from simcli.formats.atomic import atomic_write, write_atomically

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


def run_python(code, **options):
    return subprocess.run([sys.executable, "-c", f"from simcli.formats.atomic import *\n{code}"], **options)


def test_makes_folders_and_leaves_only_the_file(tmp_path):
    path = tmp_path / "new folder" / ("é" + "x" * 240)
    write_atomically(path, "é\n")
    assert path.read_bytes() == b"\xc3\xa9\n"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interrupted_write_keeps_the_old_file(tmp_path, error):
    path = tmp_path / "f"
    path.write_bytes(b"old")
    with pytest.raises(type(error)) as caught, atomic_write(path) as file:
        file.write(b"new")
        raise error
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
    assert getattr(caught.value, "filename", str(path)) == str(path)


def test_a_killed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "f").write_bytes(b"old")
    code = "with atomic_write('f') as file: file.write(b'new'); file.flush(); os._exit(9)"
    assert run_python(code, cwd=tmp_path).returncode == 9
    assert (tmp_path / "f").read_bytes() == b"old"


@pytest.mark.parametrize("lacking", ["O_TMPFILE", "link"])
def test_a_system_without_unnamed_files(tmp_path, monkeypatch, lacking):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    if lacking == "O_TMPFILE":
        monkeypatch.delattr(os, lacking, raising=False)
    write_atomically(tmp_path / "f", b"new" * 500_000)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new" * 500_000]


def test_writers_at_once_leave_one_whole_file(tmp_path):
    contents = [bytes([byte]) * 100_000 for byte in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: write_atomically(tmp_path / "a" / "f", data), contents))
    (only,) = (tmp_path / "a").iterdir()
    assert only.read_bytes() in contents


def test_a_folder_or_a_file_in_the_way_is_named(tmp_path):
    for folder in (tmp_path, f"{tmp_path}/new/"):
        with pytest.raises(InputError, match="is a folder"):
            write_atomically(folder, b"")
    (tmp_path / "f").touch()
    with pytest.raises(NotADirectoryError) as caught:
        write_atomically(tmp_path / "f" / "g", b"")
    assert caught.value.filename == str(tmp_path / "f")


@posix
def test_permissions_are_the_usual_or_the_old_ones(tmp_path):
    (tmp_path / "plain").touch()
    write_atomically(tmp_path / "f", b"")
    assert (tmp_path / "f").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "f").chmod(0o600)
    write_atomically(tmp_path / "f", b"")
    assert stat.S_IMODE((tmp_path / "f").stat().st_mode) == 0o600


@posix
def test_a_link_is_followed_only_if_the_user_named_it(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to("target")
    write_atomically(link, b"through")
    assert link.is_symlink()
    write_atomically(link, b"instead", follow_links=False)
    assert (link.read_bytes(), target.read_bytes()) == (b"instead", b"through")


@posix
def test_a_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, b"data")
    assert os.read(reader, 10) == b"data"
    os.close(reader)
    assert pipe.is_fifo()


@posix
def test_standard_output_is_appended_to(tmp_path):
    (tmp_path / "log").write_bytes(b"before ")
    with (tmp_path / "log").open("ab") as log:
        run_python("print(end='one '); write_atomically('/dev/stdout', b'two')", stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == b"before one two"
