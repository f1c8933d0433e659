import functools
import random
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from simcli import InputError, SimulationError
from tests.support.adapters import drive
from tests.support.projects import write

pytestmark = pytest.mark.slow  # each test starts processes

START = "import pygame\npygame.init()\nscreen = pygame.display.set_mode((40, 30), pygame.SCALED, vsync=1)\n"


@pytest.fixture(scope="session")
def original_pygame(tmp_path_factory):
    """It has the same import name as pygame-ce, so it cannot be installed beside it."""
    folder = tmp_path_factory.mktemp("pygame")
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, "--target", folder]
    subprocess.run([*install, "pygame"], check=True)
    return folder


def run_program(text, script="", ticks=0, **options):
    write("game/main.py", START + textwrap.dedent(text))
    return drive("pygame", script, ticks, apart=True, **{"program": "game/main.py", **options})


@pytest.fixture(params=["pygame-ce", "pygame"])
def play(request):
    libraries = [request.getfixturevalue("original_pygame")] if request.param == "pygame" else []
    return functools.partial(run_program, libraries=libraries)


def column(run, name):
    return [state.get(name) for state in run.states]


def test_every_clock_moves_by_the_tick_and_chance_follows_the_seed(play):
    program = """
        import os, random, signal, time
        import numpy as np
        from datetime import datetime
        from time import perf_counter
        signal.signal(signal.SIGINT, print)
        first, clock, alarms = (random.random(), np.random.rand()), pygame.time.Clock(), 0
        random.seed()
        unseeded = random.random(), random.Random().random(), np.random.default_rng().random()
        pygame.time.set_timer(pygame.USEREVENT, 40, loops=2)
        while True:
            passed = clock.tick(30)
            time.sleep(0.001)
            alarms += len(pygame.event.get(pygame.USEREVENT))
            now = pygame.time.get_ticks(), perf_counter(), time.time(), datetime.now().isoformat(), time.strftime("%Y")
            pygame.display.update()
    """
    run, again = (play(program, "", 60, seed=5, watch=["first", "unseeded", "passed", "alarms", "now"]) for _ in "12")
    assert run.states == again.states and len(set(run.states[0]["unseeded"])) == 3
    assert run.states[0]["first"] == [random.Random(5).random(), np.random.RandomState(5).rand()]
    assert run.states[60]["now"] == [1001, 1.001, 946684801.001, "2000-01-01T00:00:01.001000", "2000"]
    assert sum(column(run, "passed")[1:]) == 1000 and set(column(run, "passed")) == {16, 17}
    assert column(run, "alarms")[:9] == [0, 0, 0, 1, 1, 2, 2, 2, 2]
    assert run.warnings == ["the program asks for 30 frames a second and got 60. Set time.tick_rate = 30."]


def test_waiting_of_any_kind_lets_the_script_go_on(play):
    program = """
        import asyncio, time
        clock, stage = pygame.time.Clock(), 0
        def done():
            global stage
            stage += 1
            pygame.display.flip()
        while pygame.event.wait().type != pygame.KEYDOWN: pass
        done()
        while not pygame.event.get(pygame.KEYDOWN): clock.tick(60)
        done()
        while not pygame.event.get(pygame.KEYDOWN): pass
        done()
        while not pygame.key.get_pressed()[pygame.K_a]: pygame.time.delay(100)
        done()
        end = time.monotonic() + 0.04
        while time.monotonic() < end: pass
        done()
        time.sleep(3600)
        done()
        asyncio.run(asyncio.sleep(3600))
        while True: done()
    """
    run = play(program, "2 tap A\n5 tap A\n8 tap A\n11 tap A", 17, watch={"stage": "stage", "at": "time.monotonic()"})
    assert column(run, "stage") == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 7]
    assert 7200 < run.states[-1]["at"] < 7201 and run.pictures[0]["color"].shape == (30, 40, 3)


def test_input_is_both_events_and_polled_state(play):
    program = """
        pygame.key.set_repeat(50, 1000)
        def told(event):
            parts = (getattr(event, name, "") for name in ("unicode", "text", "button", "pos", "rel", "y"))
            return " ".join([pygame.event.event_name(event.type), *(str(part) for part in parts if part)])
        pygame.event.clear()
        while True:
            events = "; ".join(map(told, pygame.event.get()))
            keys = pygame.key.get_pressed()
            polled = keys[pygame.K_LEFT], keys[pygame.K_1], pygame.key.get_mods(), sum(iter(keys))
            mouse = *pygame.mouse.get_pos(), *pygame.mouse.get_rel(), *pygame.mouse.get_pressed()
            if keys[pygame.K_LEFT]: pygame.mouse.set_pos(1, 1)
            pygame.display.flip()
    """
    script = "0 cursor 5 6\n1 tap MouseRight\n2 tap Shift 1\n4..8 hold Left\n8 mouse 2 0\n9 wheel -1\n10 doubleclick"
    run = play(script=script, text=program, ticks=11, watch=["events", "polled", "mouse"])
    assert column(run, "events")[1:] == [
        "MouseMotion (5, 6) (-315, -174)",
        "MouseButtonDown 3 (5, 6)",
        "MouseButtonUp 3 (5, 6); KeyDown; KeyDown !; TextInput !",
        "KeyUp; KeyUp 1",
        "KeyDown", "", "KeyDown", "",
        "MouseMotion (3, 1) (2, 0); KeyUp",
        "MouseWheel -1; MouseButtonDown 5 (3, 1); MouseButtonUp 5 (3, 1)",
        "; ".join(["MouseButtonDown 1 (3, 1); MouseButtonUp 1 (3, 1)"] * 2),
    ]  # fmt: skip
    assert column(run, "polled")[3:6] == [[False, True, 1, 2], [False, False, 0, 0], [True, False, 0, 1]]
    assert run.states[2]["mouse"] == [5, 6, 0, 0, False, False, True] and run.states[9]["mouse"][:4] == [3, 1, 2, 0]


def test_what_only_the_community_edition_has():
    program = """
        window, clock = pygame.Window(size=(8, 6)), pygame.Clock()
        while True:
            clock.tick(60)
            edges = pygame.key.get_just_pressed()[pygame.K_a], pygame.key.get_just_released()[pygame.K_a]
            window.get_surface().fill("blue")
            window.flip()
    """
    run = run_program(program, "0..2 hold A", 3, watch=["edges", "pygame.FRect(0.5, 0, 1, 1)"])
    assert column(run, "edges")[1:] == [[True, False], [False, False], [False, True]]
    assert run.pictures[3]["color"].tolist() == [[[0, 0, 255]] * 8] * 6


def test_watches_find_variables_wherever_they_are_and_sprites_own_their_pixels(play):
    write("game/settings.py", "level = 3")
    program = """
        import enum, pathlib, sys
        import settings
        Mode = enum.Enum("Mode", "RUN")
        started = sys.argv[1], pathlib.Path.cwd().name
        class Block(pygame.sprite.Sprite):
            def __init__(self, game, x, color):
                super().__init__(game.blocks)
                self.game, self.mode, self.speed, self._cache = game, Mode.RUN, pygame.Vector2(1, 2), 0
                self.image, self.rect = pygame.Surface((4, 2)), pygame.Rect(x, 29, 4, 2)
                self.image.fill(color)
        class Game:
            def run(self):
                self.blocks, self.trail = pygame.sprite.Group(), [(1, 2)]
                self.hero, _ = Block(self, -1, "red"), Block(self, 2, "green")
                show(self)
                map = "cave"
                while True: show(self)
        def show(game):
            game.blocks.draw(screen)
            pygame.display.flip()
        Game().run()
    """
    watch = [
        "self.blocks",
        "self.hero",
        "self.hero.rect.right",
        "game.trail",
        "map",
        "settings.level",
        "started",
        "Block.nothing if 0 else None",
    ]
    run = play(program, "0 value gas 1", 1, watch=watch, args=["--easy"])
    start, state = run.states
    rect = {"x": -1, "y": 29, "w": 4, "h": 2}
    assert state["blocks[0]"] == {"rect": rect, "mode": "RUN", "speed": {"x": 1, "y": 2}}
    assert state["hero"]["rect"] == {**rect, "right": 3} and state["blocks"] == {"count": 2}
    assert state["game"] == {"trail": {"count": 1, "items": [[1, 2]]}} and state["settings"] == {"level": 3}
    assert state["map"] == "cave" and "map" not in start and state["started"] == ["--easy", "game"]
    assert "'gas' does nothing" in run.warnings[0] and "Block.nothing" in run.warnings[1] and len(run.warnings) == 2
    picture = run.pictures[1]
    assert [picture["names"].get(label) for label in picture["ids"][29, :7]] == ["hero"] * 2 + ["blocks[1]"] * 4 + [
        None
    ]
    assert np.count_nonzero(picture["ids"]) == 6


def test_a_program_shows_from_its_first_window_and_leaves_its_last_picture():
    program = "pygame.display.quit()\nfor _ in 'abc': pygame.time.wait(99)\nscreen = pygame.display.set_mode((4, 3))\n"
    program += "score = 2\nscreen.fill('red')\npygame.display.flip()\npygame.quit()\nraise SystemExit"
    run = run_program(program, "1 tap A", 3, may_end=True, watch=["score"])
    assert run.states == [{"score": 2, "program": {"running": not tick}} for tick in range(4)]
    assert (run.pictures[3]["color"] == (255, 0, 0)).all()


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("pygame.display.flip()", {}, InputError, "ended before the scene did.*may_end"),
        ("raise SystemExit(3)", {"may_end": True}, SimulationError, "exited with 3"),
        ("1 / 0", {}, ZeroDivisionError, "division"),
        ("pygame.display.set_mode((8, 8), pygame.OPENGL)", {}, InputError, "OpenGL"),
        ("score = 0\npygame.display.flip()", {"watch": ["scroe"]}, InputError, "Did you mean 'score'"),
        ("pygame.display.flip()", {"watch": ["screen"]}, InputError, "Surface, which has no fields"),
        ("", {"watch": ["a b"]}, InputError, "not a Python expression"),
        ("", {"program": "game/mian.py"}, InputError, "options.program: .*mian.py"),
        ("", {"cwd": "gone"}, InputError, "no folder 'gone'"),
    ],
)
def test_what_is_wrong_is_named(text, options, error, message):
    with pytest.raises(error, match=message):
        run_program(text, "", 1, **options)


def test_pygames_own_example_repeats_exactly():
    options = {"program": "pygame.examples.aliens", "watch": ["player", "aliens", "shots"], "dt": 1 / 40}
    run, again = (run_program("", "1..11 hold Left\n20 tap Space", 30, **options) for _ in "12")
    assert run.states == again.states and (run.pictures[30]["color"] == again.pictures[30]["color"]).all()
    assert run.states[30]["player"]["rect"]["x"] == run.states[1]["player"]["rect"]["x"] - 100
    assert run.states[30]["shots"]["count"] == 1 and not run.warnings
