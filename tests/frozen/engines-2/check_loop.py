import os

from scenes.game import Game

import simcli


def test_loop(golden):
    game = Game(50 + 30 * int(os.environ.get("SHIFT", "0")))
    with golden.record() as run:
        for input in simcli.read_script("run.input", ticks=8):
            game.step(input, 1 / 60)
            run.tick(game.state(), input=input)
            run.frame(game.draw())
