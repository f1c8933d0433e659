"""`golden.record()`"""

import json
from pathlib import Path

import pytest

from tests.support.engines import GAME
from tests.support.goldens import contents
from tests.support.projects import run_pytest, write, write_tests

LOOP = """
    from game import Game, bug

    def test_game(golden):
        game = Game()
        with golden.record(KEYS) as run:
            run.tick(game.state())
            for tick in range(1, 30 - bug("short")):
                action = "Space" if tick == 11 + bug("input") else "D"
                game.step(simcli.Input(keys=frozenset([action]), new_keys=(action,)), 1 / 60)
                run.tick(game.state(), input=action)
                if tick % 3 == 0:
                    drawn = game.draw()
                    run.frame(drawn["color"], depth=drawn["depth"], ids=drawn["ids"], names=drawn["names"])
                assert not (bug("raise") and tick == 20)
"""


@pytest.fixture
def loop(simcli, monkeypatch):
    write("game.py", GAME)
    write_tests(LOOP.replace("KEYS", "abs_tolerance=1e-9"))

    def with_bugs(bugs, *flags):
        monkeypatch.setenv("BUG", bugs)
        saved = Path("simcli-results/test/test_it.test_game/verdict.json")
        outcome = run_pytest(*flags)
        return json.loads(saved.read_text()) if saved.exists() else outcome.counts

    return with_bugs


def test_a_loop_gets_the_findings_of_a_scene(simcli, loop):
    assert loop("")["cause"] == "missing"
    simcli("accept")
    assert sorted(path.name for path in Path("test_it/test_game").glob("frame_*")) == [
        f"frame_0000{n}.png" for n in "048"
    ]
    assert loop("noise") == (1, 0)
    jump = loop("jump")
    assert (jump["cause"], jump["first_tick"], jump["objects"]) == ("simulation", 11, ["hero"])
    assert jump["summary"].startswith("hero.y differs from tick 11 (1.10, expected 1.00), after `Space`; frames 3")
    paint = loop("paint")
    assert (paint["cause"], paint["first_frame"], paint["objects"]) == ("rendering", 0, ["coin"])
    assert loop("input")["input_changes"] == [{"kind": "script", "key": "11", "expected": "Space", "actual": "D"}]
    assert "the run has 9 frames over 29 ticks, and the golden 9 frames over 30" in loop("short")["summary"]


def test_the_flags_of_pytest_regressions_write_it_and_an_exception_does_not(loop):
    assert loop("", "--regen-all") == (1, 0)
    before = contents("test_it", times=True)
    assert loop("", "--regen-all") == (1, 0)
    assert loop("raise jump", "--regen-all") == (0, 1)
    assert contents("test_it", times=True) == before
    assert loop("jump", "--force-regen") == (0, 1)
    assert loop("jump") == (1, 0)


def test_it_takes_the_keys_of_golden(loop):
    write_tests(LOOP.replace("KEYS", 'pixels="tolerant", ignore_regions=[(0, 0, 9, 3)], key_frames=[1]'))
    loop("", "--regen-all")
    assert loop("driver clock") == (1, 0)
    assert loop("driver deep")["objects"] == ["coin"]


def test_what_cannot_be_checked_is_refused(simcli):
    write_tests("""
        def test_empty(golden):
            with golden.record(): pass
        def test_key(golden):
            with golden.record(abs_tolerence=1): pass
        def test_size(golden):
            with golden.record() as run:
                run.frame(picture()); run.tick({}); run.tick({}); run.frame(picture()[1:])
        def test_nan(golden):
            with golden.record() as run: run.tick({"a": {"x": np.nan}})
        def test_frames_alone(golden):
            with golden.record() as run: run.frame(picture())
            with pytest.raises(simcli.InputError, match="over"): run.frame(picture())
    """)
    outcome = run_pytest("--regen-all")
    assert outcome.passed == ["test_frames_alone"]
    messages = ("neither a state nor", "Did you mean 'abs_tolerance'?", "tick 1: the picture is 32x23", "a.x is NaN")
    assert all(message in text for message, text in zip(messages, outcome.failed.values(), strict=True))
