"""A small game, as a class, as a process and as a loop, with bugs that the environment can plant."""

import contextlib
import sys

from simcli.engines import python
from tests.support.projects import write

GAME = """
import os
import numpy as np

def bug(name):
    return name in os.environ.get("BUG", "").split()

class Game:
    def __init__(self, level=1):
        self.x, self.y, self.vy, self.ticks, self.level = 2.0, 0.0, 0.0, 0, level
        self.color, self.ids = np.zeros((36, 64, 3), np.uint8), np.zeros((36, 64), np.int64)
        with open("runs.txt", "a") as file:
            file.write("x")

    def step(self, input, dt):
        self.ticks += 1
        self.x += (60 * input.held("D") + 30 * input.values["throttle"]) * dt
        if input.pressed("Space"):
            self.vy = 66.0 if bug("jump") else 60.0
        self.y, self.vy = max(0.0, self.y + self.vy * dt), self.vy - 300 * dt if self.y or self.vy > 0 else 0.0
        #STEP

    def state(self):
        hero = {"x": self.x + 1e-13 * bug("noise"), "y": self.y, "mode": "jump" if self.y else "run", "alive": True}
        return {"hero": hero | {"qpos": np.array([1.0, 2.0, 3.0 + bug("joint")])}, "level": self.level}

    def draw(self):
        color, ids = self.color, self.ids
        color[:], ids[:] = (np.arange(64) * 2)[:, None], -1
        depth = np.full((36, 64), np.inf, np.float32)
        things = [(7, 50, 10, (240, 200, 20), 9.0), (1 << 40, int(self.x), int(24 - self.y), (200, 40, 40), 5.0)]
        for id, left, top, paint, metres in things:
            box = np.s_[top : top + 8, left : left + 8]
            color[box], ids[box], depth[box] = paint, id, metres
        color[ids == 7] -= np.uint8(15 * bug("paint"))
        color[:3, :9] = self.ticks * bug("clock")
        color[::2, ::3] += np.uint8(bug("driver"))
        depth[ids == 7] += 0.25 * bug("deep") + 1e-4 * bug("driver")
        ids[ids == 7] += bug("label")
        #DRAW
        return {"color": color, "depth": depth, "ids": ids, "names": {1 << 40: "hero", 7: "coin", 8: "coin"}}
"""

SERVER = """
import json, os, sys, types
import numpy as np
from PIL import Image
from game import Game

game, scratch = Game(), os.environ["SIMCLI_SCRATCH"]
for line in sys.stdin:
    ask = json.loads(line)
    tick = ask["tick"]
    if tick:
        values = {"throttle": 0} | ask["values"]
        keys = types.SimpleNamespace(held=ask["keys"].__contains__, pressed=ask["pressed"].__contains__, values=values)
        game.step(keys, ask["dt"])
    reply = {"state": game.state()}
    if ask["draw"]:
        drawn = game.draw()
        Image.fromarray(drawn["color"]).save(f"{scratch}/now.ppm")
        Image.fromarray(drawn["depth"]).save(f"{scratch}/depth.pfm")
        np.save(f"{scratch}/ids.npy", drawn["ids"])
        reply |= {"color": "now.ppm", "depth": "depth.pfm", "ids": "ids.npy", "names": drawn["names"]}
    text = json.dumps(reply, default=np.ndarray.tolist)
    #REPLY
    print("a log line")
    print("@simcli", text, flush=True)
"""

SCENE = '''
time = { tick_rate = 60, ticks_per_frame = 2, frames = 20 }
input.script = """
0   press D
10  tap Space
25  value throttle 0.5
"""
[engine]
'''

AS_CLASS = 'type = "game.py:Game"\n'
AS_PROCESS = f"command = ['{sys.executable}', '-B', 'server.py']\n"


def run_class_here(job, environment):
    """Stands in for `run_class`, without the process whose start is most of what a run of this game costs."""
    with contextlib.closing(python._steps(job)) as steps:
        while True:
            with contextlib.chdir(job.engine.folder):
                step = next(steps, None)
            if step is None:
                return
            yield step


def write_game(engine=AS_CLASS, more="", step="", draw="", reply=""):
    """`step`, `draw` and `reply` are lines of code to put into those parts."""
    write("scenes/game.py", GAME.replace("#STEP", step).replace("#DRAW", draw))
    write("scenes/server.py", SERVER.replace("#REPLY", reply))
    write("scenes/game.toml", SCENE + engine + more)
