"""What only a real process shows: signals, pipes, terminals, and machines that lack something."""

import contextlib
import ctypes
import functools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.goldens import contents, write_scene
from tests.support.processes import SIMCLI, run_simcli, running, wait_until, without_module
from tests.support.renders import frame_numbers

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, terminals and permissions"),
]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

ENDLESS_RENDER = ("render", "yard", "--frames", 900_000, "--backend", "numpy", "-o", "out")
ENDLESS_DUMP = ("dump", "yard", "--ticks", 900_000_000)
SIGNALS = [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)]


@pytest.fixture(autouse=True)
def _yard(simcli):
    write_scene()


def start(*words, **options):
    return running(*SIMCLI, *words, **options)


def stop(process, name, status):
    process.send_signal(getattr(signal, name))
    assert process.wait(30) == status
    assert process.stderr.read() == ("" if name == "SIGKILL" else "interrupted\n")


def has_written(process, least):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[3]) > least


@pytest.mark.parametrize(("name", "status"), SIGNALS)
def test_a_stopped_render_leaves_whole_frames_and_resumes(simcli, name, status):
    with start(*ENDLESS_RENDER) as process:
        wait_until(Path("out/frame_00002.png").exists)
        stop(process, name, status)
    count = len(frame_numbers("out"))
    assert f"kept {count} " in simcli("render", "yard", "--frames", count + 2, "-o", "out").stdout
    simcli("render", "yard", "--frames", count + 2, "-o", "fresh")
    left = {file: data for file, data in contents("out").items() if name != "SIGKILL" or not file.startswith(".")}
    assert left == contents("fresh")


@linux_only
@pytest.mark.parametrize(("name", "status"), SIGNALS)
def test_a_stopped_dump_leaves_the_old_file(name, status):
    Path("old.csv").write_text("precious")
    with start(*ENDLESS_DUMP, "-o", "old.csv", env={"PYTHONDONTWRITEBYTECODE": "1"}) as process:
        wait_until(lambda: has_written(process, 10_000))
        stop(process, name, status)
    assert Path("old.csv").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["old.csv", "scenes"]


@linux_only
def test_a_reader_that_has_stalled_does_not_hold_up_a_kill():
    with start(*ENDLESS_DUMP, env={"PYTHONDONTWRITEBYTECODE": "1"}) as process:
        wait_until(lambda: has_written(process, 40_000) and ") S " in Path(f"/proc/{process.pid}/stat").read_text())
        stop(process, "SIGTERM", 143)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_while_compiling(tmp_path, jobs):
    words = ("render", "yard", "--backend", "compiled", "--jobs", jobs)
    with start(*words, env={"SIMCLI_CACHE_DIR": str(tmp_path / "cache")}) as process:
        wait_until(lambda: any(tmp_path.glob("cache/*/*.o")))
        stop(process, "SIGINT", 130)
    assert not any(Path("out").glob("*/*.png"))


def test_a_closed_pipe_ends_the_run_quietly():
    with start(*ENDLESS_DUMP) as process:
        assert process.stdout.readline().startswith("tick,time,name")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, "")
    with start("render", "yard", "--frames", 2) as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, "")
    assert frame_numbers("out/yard") == [0, 1]


@pytest.mark.parametrize("words", ["render yard -o out", "render yard -o out/yard.apng", "dump yard -o out/yard.csv"])
def test_a_disk_that_fills_up_leaves_no_partial_file(words):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    done = run_simcli(*words.split(), preexec_fn=limit_file_size, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.returncode == 3
    assert done.stderr.startswith("error: out/")
    assert done.stderr.count("\n") == 1
    assert contents("out") == {}


@linux_only
def test_a_full_device_as_standard_output():
    with Path("/dev/full").open("w") as full:
        done = run_simcli("dump", "yard", stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "no space" in done.stderr


def test_a_bar_on_a_terminal_is_cleared_even_by_ctrl_c():
    screen, terminal = os.openpty()
    shown = b""
    with start(*ENDLESS_RENDER, stderr=terminal) as process, os.fdopen(screen, "rb", 0) as reader:
        os.close(terminal)
        wait_until(Path("out/frame_00000.png").exists)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while more := reader.read(4096):
                shown += more
    assert b"yard  [" in shown
    assert b"/900000" in shown
    assert shown.endswith(b"\x1b[?25h\r\n\x1b[1A\x1b[2Kinterrupted\r\n")


def test_without_llvmlite_software_says_that_it_uses_numpy(tmp_path):
    env = without_module("llvmlite", tmp_path)
    done = run_simcli("render", "yard", env=env)
    assert (done.returncode, done.stdout) == (0, "yard: 12 frames to out/yard with numpy\n")
    assert done.stderr.startswith("warning: llvmlite cannot be used")
    assert done.stderr.count("\n") == 1
    for words in (("render", "yard", "--backend", "compiled"), ("warm",)):
        done = run_simcli(*words, env=env)
        assert done.returncode == 3
        assert "not built for this machine" in done.stderr


@linux_only
def test_without_egl_gl_does_not_fall_back(tmp_path):
    lacking = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "DISPLAY": ""}
    done = run_simcli("render", "yard", "--backend", "gl", env=lacking)
    assert done.returncode == 3
    assert "nstall" in done.stderr
    assert not Path("out").exists()


def test_help_imports_nothing_heavy():
    done = run_simcli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "render" in done.stdout
    assert "click" in imported
    assert not imported & {"numpy", "llvmlite", "PIL", "moderngl", "distributed"}


def _obey_permissions():
    """Root ignores modes, unless it gives up the capability to (PR_CAPBSET_DROP, CAP_DAC_OVERRIDE)."""
    if os.getuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@linux_only
def test_a_read_only_install_and_home_folder_can_be_warmed(tmp_path):
    site, home, temporary = (tmp_path / name for name in ("site", "home", "temporary"))
    shutil.copytree(ROOT / "simcli", site / "simcli", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (home, temporary):
        folder.mkdir()
    for path in (home, site, *site.rglob("*")):
        path.chmod(0o555)
    env = {"HOME": str(home), "TMPDIR": str(temporary), "PYTHONPATH": str(site)}
    env |= dict.fromkeys(("SIMCLI_CACHE_DIR", "XDG_CACHE_HOME"), "")
    run = functools.partial(run_simcli, env=env, preexec_fn=_obey_permissions)
    assert "permission denied" in run("render", "yard", "-o", home).stderr

    warmed = run("warm")
    assert (warmed.returncode, warmed.stderr) == (0, "")
    assert str(temporary) in warmed.stdout
    compiled = contents(temporary, times=True)
    done = run("render", "yard", "--frames", 40, "--size", "640x360")
    assert (done.stdout, done.stderr) == ("yard: 40 frames to out/yard with compiled\n", "")
    assert contents(temporary, times=True) == compiled
    assert contents(home) == {}
