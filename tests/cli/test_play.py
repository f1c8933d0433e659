"""`simcli play`: what it refuses, and real windows under Xvfb, with the X server's own key and mouse events."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from simcli import load_scene
from simcli.base.errors import InputError
from simcli.play.script import save
from tests.support import ROOT, missing
from tests.support.engines import write_game
from tests.support.playing import FIELD, replayed
from tests.support.processes import run_simcli, running, wait_until, without_module


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("field.toml").write_text(FIELD)


@pytest.mark.parametrize("machine", [{"SDL_VIDEODRIVER": "dummy", "DISPLAY": ":none"}, {"SDL_VIDEODRIVER": "nothing"}])
def test_with_no_display_it_exits_3_and_writes_nothing(simcli, monkeypatch, machine):
    for name, value in machine.items():
        monkeypatch.setenv(name, value)
    assert re.search("no display.*set DISPLAY", simcli("play", "field", "--record", "a.input", status=3).output)
    assert not Path("a.input").exists()


def test_without_the_extra_it_names_it(tmp_path):
    result = run_simcli("play", "field", env=without_module("pygame", tmp_path))
    assert (result.returncode, result.stderr.count("pip install 'simcli[play]'")) == (3, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--record", "field.toml"], "this file exists. Choose another name, or pass --force"),
        (["--record", "."], "this is a folder"),
        (["--record", "field.toml/a.input"], "field.toml/a.input: "),
        (["--script", "field.toml"], "line 2: 'render.size' is not a time"),
        (["--script", "field.toml", "--replay"], "either"),
        (["--speed", "nan"], "not a speed"),
    ],
)
def test_it_refuses_before_the_window_opens(simcli, arguments, message):
    assert message in simcli("play", "field", *arguments, status=2).output
    assert Path("field.toml").read_text() == FIELD


def test_a_file_that_appeared_during_the_game_is_kept_and_the_recording_printed(capsys):
    with pytest.raises(InputError, match="printed instead"):
        save(Path("field.toml"), "0 tap W\n", force=False)
    assert (Path("field.toml").read_text(), capsys.readouterr().out) == (FIELD, "0 tap W\n")


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        missing("needs Xvfb and xdotool")
    with running("Xvfb", "-displayfd", 1, "-screen", 0, "1024x768x24", "-noreset", stderr=subprocess.DEVNULL) as server:
        yield {"DISPLAY": f":{server.stdout.readline().strip()}", "SDL_VIDEODRIVER": "x11"}
        server.terminate()
        server.wait()


class Desk:
    """Without `--window`, xdotool sends its events through XTEST, as a keyboard and a mouse would."""

    def __init__(self, process, display):
        self.process, self._environment = process, os.environ | display
        self.wait(1)
        self.window = self.xdotool("search", "--onlyvisible", "--class", ".").split()[-1]
        self.xdotool("windowfocus", "--sync", self.window)

    def xdotool(self, *words):
        return subprocess.check_output(["xdotool", *map(str, words)], env=self._environment, text=True, timeout=20)

    def furthest_tick(self):
        assert self.process.poll() is None, self.process.stderr.read()
        lines = Path("digests.txt").read_text().split("\n")[:-1] if Path("digests.txt").exists() else []
        return max((int(line.split()[0]) for line in lines), default=0)

    def wait(self, ticks):
        enough = self.furthest_tick() + ticks
        wait_until(lambda: self.furthest_tick() >= enough)

    def do(self, *steps):
        for step in steps:
            self.xdotool(*step.replace("WINDOW", self.window).split())
            self.wait(4)


@contextlib.contextmanager
def playing(display, name):
    command = (sys.executable, "-m", "tests.support.playing", "play", name, "--record", "a.input", "--backend", "numpy")
    path = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
    with running(*command, env=display | {"PYTHONPATH": path}) as process:
        yield Desk(process, display)


def check_replay(name):
    """A tick that was played twice counts as it was played last."""
    script = Path("a.input").read_text()
    ticks = int(re.search(r"played to tick (\d+)", script)[1])
    played = {int(tick): digest for tick, digest in map(str.split, Path("digests.txt").read_text().splitlines())}
    again = replayed(load_scene(name, overrides=[f"input.file={Path('a.input').absolute()}"]), ticks)
    for tick in range(1, ticks):  # Ctrl-C may fall within the last
        assert again[tick] == played[tick], f"tick {tick} of\n{script}"
    assert replayed(load_scene(name, overrides=["input.script="]), ticks)[ticks] != again[ticks]
    return script


@pytest.mark.slow
def test_a_scene_played_with_real_keys_and_mouse_replays_to_the_same_digests(display):
    with playing(display, "field.toml") as desk:
        desk.do("mousemove 0 0")
        desk.do("mousemove --window WINDOW 200 100", "keydown w", "mousemove_relative 40 20", "keydown Shift_L")
        desk.do("click --repeat 2 --delay 40 1", "click 4", "keyup Shift_L", "keyup w", "keydown d")
        desk.xdotool("key", "F7", "F7", "F6", "F5")
        desk.do("keyup d", "key F10", "mousemove_relative -- -28 0", "mousemove_relative -- -28 0", "key Escape")
        desk.process.send_signal(signal.SIGINT)
        assert desk.process.wait(60) == 130
        assert "ticks to a.input" in desk.process.stderr.read()
    script = check_replay("field.toml")
    # The window shows each pixel four times as large, and a grabbed mouse gives its own counts.
    expected = (
        "cursor 50 25",
        "hold W",
        "mouse 10 5",
        "hold Shift",
        "MouseLeft",
        "doubleclick",
        "wheel 1",
        "mouse -28 0",
    )
    assert [words for words in expected if words not in script] == [], script
    assert not re.search(r"F\d|Escape|hold A", script)


@pytest.mark.slow
def test_an_engine_played_until_its_window_closes_replays_to_the_same_digests(display):
    write_game()
    with playing(display, "game") as desk:
        desk.do("keydown d", "key space", "keyup d")
        desk.wait(70)
        desk.xdotool("key", "F8", "F5")  # one second back, however long the restart takes
        desk.wait(4)
        close_window(display["DISPLAY"], int(desk.window))
        assert desk.process.wait(60) == 0, desk.process.stderr.read()
    assert re.search(r"hold D\n\S+ +(tap|hold) Space\n", check_replay("game"))


def close_window(display, window):
    """Sends WM_DELETE_WINDOW, as a window manager does for the close button."""
    from ctypes import CDLL, c_int, c_long, c_void_p

    x11 = CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = c_void_p
    server = c_void_p(x11.XOpenDisplay(display.encode()))
    protocols, delete = (x11.XInternAtom(server, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
    client_message = (c_long * 24)(33, 0, 0, 0, window, protocols, 32, delete)
    x11.XSendEvent(server, c_long(window), c_int(0), c_long(0), client_message)
    x11.XCloseDisplay(server)
