"""What a passing test adds to an engine that does next to nothing, for each tick and for each frame.

A short and a long run are timed, and the difference is divided by the extra ticks, so starting does not count.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import simcli
from benchmarks.measure import Cost, Row, time_calls

CLASS = """
import numpy as np

class Fields:
    def __init__(self):
        self.time = 0.0
    def step(self, input, dt):
        self.time += dt
    def state(self):
        return {f"thing{n}": {key: self.time * (n + k) for k, key in enumerate("abcde", 1)} for n in range(4)}

class Frames(Fields):
    def __init__(self):
        super().__init__()
        self.color = np.random.default_rng(1).integers(0, 255, (90, 160, 3), np.uint8).repeat(8, 0).repeat(8, 1)
        self.ids = np.zeros((720, 1280), np.int32)
        for id in range(1, 21):
            self.ids[30 * id :, 55 * id :][:100, :100] = id
    def draw(self):
        self.color[0, 0, 0] = self.time * 60 % 256
        return {"color": self.color, "ids": self.ids}
"""

PROGRAM = r"""
#include <stdio.h>
int main(void) {
    char line[4096];
    for (int tick = 0; fgets(line, sizeof line, stdin); tick++) {
        printf("@simcli {\"state\": {\"thing\": {");
        for (int k = 1; k <= 20; k++) printf("\"f%d\": %.17g%s", k, tick * k / 60.0, k < 20 ? ", " : "}}}\n");
        fflush(stdout);
    }
}
"""


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "game.py").write_text(CLASS)
        (folder / "game.c").write_text(PROGRAM)
        subprocess.run([shutil.which("cc") or "gcc", "-O2", "-o", folder / "game", folder / "game.c"], check=True)
        return [
            _added(folder, "a tick of 20 fields from a Python engine", {"type": "game.py:Fields"}, 20_000, 1e-4),
            _added(folder, "a 720p frame with ids from a Python engine", {"type": "game.py:Frames"}, 600, 3e-3),
            _added(folder, "a tick of 20 fields from a process", {"command": ["./game"]}, 10_000, 5e-4),
        ]


def _added(folder: Path, work: str, engine: dict, ticks: int, most: float) -> Row:
    def test(frames: int, update: bool = False) -> None:
        scene = simcli.build_scene({"time": {"frames": frames}, "engine": engine}, name=str(frames), folder=folder)
        verdict = simcli.check_scene(scene, golden=folder / "golden", results=folder / "results", update=update)
        assert verdict.status == "pass", verdict.summary

    for frames in (10, ticks + 10):
        test(frames, update=True)
    short, long = time_calls(lambda: test(10), lambda: test(ticks + 10), repeats=3)
    return Row(work, Cost((long.seconds - short.seconds) / ticks), agreement="the test passes", most_seconds=most)
