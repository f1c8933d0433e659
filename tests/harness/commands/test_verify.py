import json
import platform
import textwrap

import numpy as np
import pytest

from simcli.harness.commands.verify import trials, worker
from simcli.harness.commands.verify.suspects import suspect_lines
from simcli.pipeline.loading import load_scene
from tests.support.projects import write

CODE = """import math, os, random, time
from dataclasses import dataclass
from random import gauss
import numpy as np
import simcli
CALLS = []
class Mine(simcli.Controller):
    @dataclass
    class State:
        value: float = 0.0
    def start(self, me, world):
        {start}
    def step(self, me, input, world):
        if world.tick >= 5:
{step}
"""
SCENE = """
    time = { frames = 40 }
    camera = { controller = { type = "chase", target = "it" } }
    input = { script = "0 press A\\n0 press B\\n0 press C\\n20..30 hold Space" }
    object = [{ name = "it", controller = { type = "mine.py:Mine" } }]
"""


@pytest.fixture
def mine(simcli):
    def write_scene(step, start="pass"):
        write("mine.py", CODE.format(start=start, step=textwrap.indent(step, " " * 12)))
        write("it.toml", SCENE)

    return write_scene


def verified(simcli, status):
    return json.loads(simcli("verify", "it.toml", "--json", "-", status=status).stdout)


def test_chance_fails_the_first_trial(simcli, mine):
    step = "me.position[0] += random.random()"
    mine(f"print('noise')\n{step}")
    found = verified(simcli, 1)
    assert [found[key] for key in ("trial", "first_tick", "entity", "field")] == ["repeat", 6, "it", "x"]
    assert [trial["status"] for trial in found["trials"]] == ["fail", "skipped", "skipped", "skipped"]
    assert found["trials"][0]["suspects"] == [f"mine.py:16: {step}"]
    assert found["trials"][0]["difference"]["entities"] == ["camera", "it"]


@pytest.mark.slow
def test_set_order_fails_only_the_hash_seed_trial(simcli, mine):
    mine("self.state.value = ord(next(iter(input.keys)))")
    found = verified(simcli, 1)
    assert (found["first_tick"], found["field"]) == (6, "value")
    assert [trial["name"] for trial in found["trials"] if trial["status"] == "fail"] == ["hash-seed"]


@pytest.mark.slow
def test_clean_code_passes(simcli, mine):
    mine("self.state.value += simcli.maths.sin(simcli.maths.Random(world.tick).uniform(1)[0])")
    assert "it  PASS  40 ticks" in (text := simcli("verify", "it.toml").stdout)
    assert "mine.py" not in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    [
        "self.state.value = math.fsum(math.sin(k / 7) * 2.0**60 % 1024 for k in range(20_000))",
        "grid = np.arange(4096).reshape(64, 64) / 7; self.state.value = math.fsum((grid @ grid * 2.0**40 % 1024).flat)",
    ],
    ids=["libm", "blas"],
)
def test_libm_and_blas_differ_on_an_older_cpu(mine, tmp_path, step):
    has_fma = np._core._multiarray_umath.__cpu_features__.get("FMA3")
    if not (has_fma and platform.libc_ver()[0] == "glibc"):
        pytest.skip("needs an x86-64 CPU with FMA, and glibc")
    mine(step)
    job = worker.WorkerJob("record", tmp_path / "it.toml", (), 7, tmp_path / "log")
    worker.write_log(scene := load_scene("it.toml"), 7, job.log)
    with trials.ThreadPoolExecutor() as pool:
        plain, older = trials._try(scene, job, [trials._Trial("repeat", ""), trials._older_cpu()], pool)
    assert (plain.status, older.difference.tick, older.difference.field) == ("pass", 6, "value")
    assert "simcli.maths" in older.likely_cause and len(older.suspects) == 1


def rewound(tmp_path):
    job = worker.WorkerJob("record", tmp_path / "it.toml", (), 39, tmp_path / "log")
    worker.carry_out(job)
    return worker.carry_out(worker.WorkerJob("rewind", job.scene, (), 39, job.log))


@pytest.mark.parametrize(
    ("step", "start", "tick"),
    [
        ("self.n = getattr(self, 'n', 0) + 1\nme.heading = self.n", "pass", 6),
        ("CALLS.append(1)\nme.heading = len(CALLS)", "pass", 6),
        ("me.heading += input.held('Space') != CALLS.count(True)\nCALLS[:] = [input.held('Space')]", "pass", 21),
        ("me.heading = len(CALLS)\nif world.tick == 38: CALLS[:] = [1]", "pass", 6),
        ("me.heading = getattr(self, 'home', 0)", "self.home = 9", 6),
        ("me.heading = random.random()", "random.seed(1)", 6),
    ],
    ids=["counter", "global", "edge", "latch", "set-at-start", "seeded-generator"],
)
def test_rewinding_exposes_hidden_state(mine, tmp_path, step, start, tick):
    mine(step, start)
    difference = rewound(tmp_path)
    assert (difference.tick, difference.entity, difference.field) == (tick, "it", "heading")
    assert suspect_lines(load_scene("it.toml"), "rewind")


def test_a_cache_is_not_hidden_state_but_an_attribute_that_a_resumed_run_lacks_is(mine, tmp_path):
    mine("self.table = getattr(self, 'table', None) or [1, 2]\nme.heading += self.table[1]")
    assert rewound(tmp_path) is None
    mine("me.heading = self.home", "self.home = 9")
    assert "no attribute 'home'" in rewound(tmp_path).sentence


@pytest.mark.parametrize(
    ("trial", "step", "found"),
    [
        ("repeat", "x = time.time_ns()", True),
        ("repeat", "x = gauss(0, 1)", True),
        ("repeat", "x = np.random.rand()", True),
        ("repeat", "x = simcli.maths.Random(1).uniform(1) + world.time", False),
        ("hash-seed", "x = [*{'a', 'b'}]", True),
        ("rewind", "self.state.value = me.position[0] = 1", False),
        ("older-cpu", "x = world.dt**2", True),
        ("older-cpu", "x = np.linalg.norm(me.position)", True),
        ("older-cpu", "x = simcli.maths.dot(me.gaze, me.right) + math.sqrt(2)", False),
    ],
)
def test_suspect_lines(mine, trial, step, found):
    mine(step)
    assert suspect_lines(load_scene("it.toml"), trial) == ((f"mine.py:15: {step}",) if found else ())


def test_another_architecture_says_that_it_cannot_imitate(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    trial = trials._older_cpu()
    assert not trial.environments and "this is arm64" in trial.summary


@pytest.mark.parametrize(("step", "message"), [("1 / 0", "tick 5: Mine of 'it' raised"), ("os._exit(7)", "status 7")])
def test_a_first_run_that_fails_is_an_error(simcli, mine, step, message):
    mine(step)
    assert message in simcli("verify", "it.toml", status=2).stderr
