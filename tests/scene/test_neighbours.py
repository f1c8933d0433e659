"""The files that a user's controller imports are inputs of its scene."""

CONTROLLER = """import simcli
from tuning import RATE

class Spin(simcli.Controller):
    def step(self, me, input, world):
        me.heading += RATE
"""
SCENE = """time.frames = 3
render.size = [32, 18]
object = [{ shape = "cube", controller = "spin.py:Spin" }]
"""


def test_an_edited_neighbour_is_named_and_guards_accept(simcli, tmp_path):
    files = {"s.toml": SCENE, "spin.py": CONTROLLER, "tuning.py": "from rates import RATE", "rates.py": "RATE = 1"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    simcli("test", "s.toml", "--update")
    (tmp_path / "rates.py").write_text("RATE = 2")
    assert "changed:   code rates.py" in simcli("test", "s.toml", status=1).stdout
    (tmp_path / "rates.py").write_text("RATE = 3")
    assert "rates.py" in simcli("accept", status=2).output
