"""A sitting under a clock and a window that the test drives."""

import contextlib
import threading
from pathlib import Path

import numpy as np
import pytest

from simcli import load_scene
from simcli.base.errors import SimcliWarning, SimulationError
from simcli.pipeline.rendering import Renderer
from simcli.play.session import PlaySettings, Session
from simcli.sim.simulation import Simulation
from tests.support.engines import AS_CLASS, AS_PROCESS, write_game
from tests.support.goldens import edit
from tests.support.playing import FIELD, replayed, watch
from tests.support.processes import wait_until

TICK = 1 / 64
"""Exact in binary, as are its sums."""


class Player:
    def __init__(self, name, overrides):
        self.now, self.orders, self.pictures, self.digests = 0.0, [], [], {}
        self.load = lambda *more: load_scene(name, overrides=["time.tick_rate=64", *overrides, *more])
        self.session = Session(self.load(), self.load, PlaySettings(backend="numpy", jobs=1), lambda: self.now)
        self.live = self.session.live

    def poll(self, hands):
        orders, self.orders = self.orders, []
        return orders

    def show(self, picture, status):
        self.pictures += [] if picture is None else [picture]
        self.status = status

    def wait(self, ticks, at_once=4):
        for _ in range(ticks // at_once):
            self.now += at_once * TICK
            self.session.turn(self)

    def order(self, *orders):
        self.orders += orders
        self.session.turn(self)

    def script(self):
        return [" ".join(line.split()) for line in self.session.log.script().splitlines()]

    def check_replay(self):
        ticks = self.session.log.length
        Path("take.input").write_text(self.session.log.script())
        again = replayed(self.load(f"input.file={Path('take.input').absolute()}"), ticks)
        assert again == {tick: self.digests[tick] for tick in range(1, ticks + 1)}
        assert len(set(again.values())) > 1


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("field.toml").write_text(FIELD)
    with contextlib.ExitStack() as stack:

        def start(name="field.toml", overrides=("input.script=",)):
            player = Player(name, overrides)
            stack.enter_context(player.session)
            watch(lambda: player.session.scene, player.digests.__setitem__, monkeypatch.setattr)
            wait_until(lambda: player.order() or player.pictures)
            return player

        yield start


def test_what_is_played_replays_to_the_same_states(play):
    player = play()
    player.live.press(1, "W")
    player.wait(8)
    player.live.move(30, -4)
    player.live.press(2, "MouseLeft")
    player.live.release(2)
    player.wait(8)
    player.live.release(1)
    player.wait(4)
    assert player.script() == ["0..16 hold W", "8 mouse 30 -4", "8 tap MouseLeft"]
    assert "shot.1" in player.session.run.state.entities
    player.check_replay()


def test_a_mouse_that_nothing_reads_is_left_out_but_for_its_buttons(play):
    player = play(overrides=("input.script=", 'camera.controller={ type = "arrows" }'))
    player.live.move(30, -4)
    player.live.press(1, "MouseLeft")
    player.wait(4)
    assert player.script() == ["0 press MouseLeft"]


def test_a_picture_that_takes_long_holds_up_no_tick(play, monkeypatch):
    player, gate, draw = play(), threading.Event(), Renderer.draw
    monkeypatch.setattr(Renderer, "draw", lambda *given: (gate.wait(60), draw(*given))[1])
    player.wait(64)
    assert (list(player.digests), len(player.pictures)) == (list(range(1, 65)), 1)
    gate.set()
    wait_until(lambda: player.order() or len(player.pictures) == 3)
    scene = player.load()
    with Renderer(scene, "numpy") as renderer:
        assert np.array_equal(player.pictures[-1], draw(renderer, next(Simulation(scene).snapshots([64]))).color)


def test_after_a_long_stall_it_goes_on_from_the_same_tick_and_says_that_it_slowed(play):
    player = play()
    player.wait(6400, at_once=6400)
    assert list(player.digests) == list(range(1, 17))
    assert "slowed" in player.status


@pytest.mark.parametrize("engine", [None, AS_CLASS, AS_PROCESS], ids=["scene", "class", "program"])
@pytest.mark.slow
def test_pause_step_and_rewind(play, engine):
    write_game(engine or "")
    player = play("game") if engine else play()
    player.live.press(1, "D")
    player.wait(40)
    player.live.release(1)
    player.wait(60)
    player.order("pause")
    player.wait(20)
    player.order("step")
    player.order("step")
    player.order("step back")
    assert player.status == "tick 101  |  paused"
    player.order("rewind")
    assert (player.session.run.tick, player.script()) == (37, ["0 press D"])
    player.live.press(2, "Space")
    player.order("pause")
    player.wait(8)
    assert player.script() == ["0..37 hold D", "37 press Space"]
    player.check_replay()


def test_a_script_plays_first_and_keeps_its_words(play):
    player = play(overrides=())
    player.live.press(1, "W")
    player.wait(8)
    assert "script until 21" in player.status
    player.wait(16)
    assert player.script() == ["0..20 hold A # the scene's own", "21 press W"]
    player.check_replay()


def test_taking_over_early_drops_the_rest_of_the_script(play):
    player = play(overrides=())
    player.wait(8)
    player.order("take over")
    player.wait(20)
    assert player.script() == ["0 press A", "8 release A"]
    player.check_replay()


def test_a_changed_scene_plays_the_same_input_and_a_broken_one_changes_nothing(play):
    player = play()
    player.live.press(1, "W")
    player.wait(32)
    player.order("pause")
    edit("field.toml", "speed = 3", "speed = ")
    with pytest.warns(SimcliWarning, match="not reloaded: field.toml: line 3"):
        player.wait(48)
    assert player.session.run.state["camera"].position[2] == -8 + 3 / 2
    edit("field.toml", "speed = ", "speed = 12")
    player.wait(48)
    assert player.status == "tick 32  |  paused  |  reloaded"
    assert player.session.run.state["camera"].position[2] == -8 + 12 / 2
    player.check_replay()


def test_a_reloaded_script_can_move_what_was_still(play):
    edit("field.toml", "velocity = [0.5, 0, 0]", "")
    player = play(overrides=())
    player.wait(8)
    player.order("pause")
    edit("field.toml", "0..20 hold A", "3 position box 7 0 0\\n0..20 hold A")
    player.wait(48)
    assert player.session.run.state["box"].position == (7, 0, 0)


def test_an_engine_is_reloaded_when_its_code_changes(play):
    write_game()
    player = play("game")
    player.live.press(1, "D")
    player.wait(16)
    player.order("pause")
    edit("scenes/game.py", "60 * input", "120 * input")
    player.wait(48)
    assert player.session.run.latest.state["hero"]["x"] == 2 + 120 / 4
    assert tuple(player.pictures[-1][26, 34, :3]) == (200, 40, 40)


def test_simcli_draws_an_engine_that_has_no_pictures(play):
    write_game(more='[render]\nsize = [64, 36]\n[[object]]\nname = "hero"\nshape = "cube"', draw="return None")
    player = play("game")
    player.live.press(1, "D")
    player.wait(4)
    wait_until(lambda: player.order() or len(player.pictures) > 1)
    assert not np.array_equal(*player.pictures[:2])
    player.check_replay()


def test_the_input_that_breaks_an_engine_is_in_the_script(play):
    write_game(step="assert not input.pressed('X')")
    player = play("game")
    player.wait(8)
    player.live.press(1, "X")
    with pytest.raises(SimulationError, match="tick 9"):
        player.wait(4)
    assert player.script() == ["8 press X"]
