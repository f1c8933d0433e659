"""An engine that misbehaves gives one message with the tick, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.engines import AS_CLASS, AS_PROCESS, write_game
from tests.support.goldens import contents, edit, sets

pytestmark = pytest.mark.slow  # each test starts processes

AT_5 = "if self.ticks == 5: print('last words', flush=True); "
SLEEPER = "import subprocess; open('pids', 'w').write(f\"{os.getpid()} {subprocess.Popen(['sleep', '99']).pid}\"); "
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def error_of(simcli, *flags):
    """It comes during an update, which must leave the golden alone."""
    Path("golden/game").mkdir(parents=True, exist_ok=True)
    Path("golden/game/manifest.json").write_text("mine")
    before = contents("golden")
    error = simcli("test", "--update", *flags, status=2).stderr
    assert contents("golden") == before and len(error) < 10_000
    return error.replace("\\", "/")


@pytest.mark.parametrize("engine", [AS_CLASS, AS_PROCESS], ids=["class", "process"])
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("os._exit(0)", "exited with status 0 before it replied. Its log ends:"),
        pytest.param("os.abort()", "crashed (Abort", marks=posix),
        ("[print('x' * 999) for _ in iter(int, 1)]", "printed more than 32,000,000 bytes in one tick"),
        ("[print('x' * 999, end='') for _ in iter(int, 1)]", "printed more than"),
        ("__import__('time').sleep(99)", "no reply within 1.5 s"),
    ],
    ids=["raises", "exits", "crashes", "floods", "floods-one-line", "hangs"],
)
def test_an_engine_that_fails_in_a_tick(simcli, engine, code, message):
    write_game(engine, step=AT_5 + code)
    error = error_of(simcli, *sets("engine.timeout=1.5") * ("sleep" in code))
    assert error.startswith("error: scenes/game.toml: tick 5: the engine ") and message in error
    assert "last words" in error or "print" in code or (engine, code) == (AS_CLASS, "1 / 0")
    if engine == AS_CLASS and "print" not in code and "_exit" not in code:
        assert 'game.py", line 21' in error


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("text = text[:-9]", "the reply is not JSON"),
        ("text = '[1]'", "not a JSON object"),
        ("text = text.replace('color', 'colour')", "unknown key 'colour'. Did you mean 'color'?"),
        ("os.remove(f'{scratch}/now.ppm')", "`color` names 'now.ppm', and there is no such file"),
        ("open(f'{scratch}/now.ppm', 'w').write('P6 64 36 255 cut')", "now.ppm: "),
        ("open(f'{scratch}/ids.npy', 'r+b').truncate(200)", "ids.npy: "),
        (
            "Image.new('RGB', (8, 8)).save(f'{scratch}/now.ppm')",
            "the picture is 8x8, but the first was 64x36. Keep one size",
        ),
        ("np.save(f'{scratch}/ids.npy', np.zeros((2, 2), int))", "`ids` is shaped (2, 2)"),
        ("np.save(f'{scratch}/ids.npy', np.zeros((36, 64)))", "`ids` holds float64"),
        ("text = '{}'", "the engine gave no picture"),
    ],
)
def test_a_wrong_reply(simcli, reply, message):
    write_game(AS_PROCESS, reply=f"if tick == 6: {reply}")
    error = error_of(simcli)
    assert error.startswith("error: scenes/game.toml: tick 6: ") and message in error
    assert error.endswith("  a log line\n")


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ('command = ["./gaem"]', "cannot start './gaem'"),
        ('type = "gaem.py:Game"', "there is no file"),
        ('type = "game.py:Gaem"', "Did you mean 'Game'?"),
        ('type = "pygaem"', "Did you mean 'pygame'?"),
        (f"{AS_CLASS}options.levle = 2", "unknown option 'levle'. Did you mean 'level'?"),
        (AS_CLASS + AS_PROCESS, "either `type` or `command`"),
        (
            f"{AS_CLASS}[render]\nsize = [10, 10]",
            "the picture is 64x36, but render.size is 10x10. Leave out render.size.",
        ),
        ('type = "mujoco"', "the option 'model' is missing. Add options.model under [engine]."),
        (f"{AS_CLASS}[[expect]]\nenergy_drift = 1", "cannot measure an engine's energy"),
    ],
)
def test_a_wrong_table(simcli, engine, message):
    write_game(engine)
    assert message in error_of(simcli)


def test_a_state_that_is_no_data_is_refused_by_its_path(simcli):
    write_game(step="self.level = [0, {'a': object()}]")
    assert "tick 1: level[1].a is a object" in error_of(simcli)


def test_a_crash_at_the_end_and_a_reply_too_many_are_errors(simcli):
    write_game(AS_PROCESS, reply="if not tick: __import__('atexit').register(os._exit, 3)")
    assert "exited with status 3 after its last tick" in error_of(simcli)
    write_game(AS_PROCESS, reply="if tick == 38: print('@simcli', text)")
    assert "replied more often than it was asked" in error_of(simcli)


def test_the_log_stays_out_of_the_output_unless_asked_for(simcli):
    write_game(step="print('chatter'); os.write(1, b'raw')")
    assert "chatter" not in simcli("dump", "game").output
    assert "chatter" in simcli("dump", "game", *sets("engine.log=true")).stderr


def are_gone(pids):
    def is_running(pid):
        state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        return state.strip()[:1] not in ("", "Z")

    return any(not any(map(is_running, pids)) or time.sleep(0.1) for _ in range(50))


@posix
@pytest.mark.parametrize("engine", [AS_CLASS, AS_PROCESS], ids=["class", "process"])
def test_no_process_outlives_a_run_that_passes(simcli, engine):
    write_game(engine, step=f"if self.ticks == 5: {SLEEPER}")
    simcli("test", "--update")
    assert are_gone(Path("scenes/pids").read_text().split())


@posix
@pytest.mark.parametrize(
    ("engine", "sign"),
    [(AS_CLASS, "SIGINT"), (AS_PROCESS, "SIGINT"), (AS_PROCESS, "SIGTERM"), (AS_CLASS, "SIGKILL")],
    ids=["class", "process", "terminated", "killed"],
)
def test_no_process_outlives_an_interrupted_run(simcli, engine, sign):
    write_game(engine, step=f"if self.ticks == 5: {SLEEPER}__import__('time').sleep(99)")
    edit("scenes/game.toml", "[engine]", "[engine]\ntimeout = 99")
    with subprocess.Popen([sys.executable, "-m", "simcli", "test", "--update"], stderr=subprocess.PIPE) as run:
        while not (os.path.exists("scenes/pids") and Path("scenes/pids").read_text()):  # noqa: PTH110
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(getattr(signal, sign))
        assert b"Traceback" not in run.communicate()[1]
    assert are_gone(Path("scenes/pids").read_text().split())
    assert not Path("golden").exists()
