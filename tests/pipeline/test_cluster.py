import itertools
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from simcli.pipeline.cluster import connect, link
from simcli.pipeline.loading import load_scene
from simcli.pipeline.pictures import color_of
from simcli.sim.simulation import Simulation
from tests.support.clusters import Cluster
from tests.support.goldens import SHADED, contents, edit, write_scene
from tests.support.processes import SIMCLI, running, wait_until
from tests.support.renders import write_coded_scene

DIES_MIDWAY = """
import itertools, os
from simcli.pipeline.rendering import Renderer
drawn, real = itertools.count(), Renderer.draw
def draw(*arguments):
    return real(*arguments) if next(drawn) < 7 else os.kill(os.getpid(), 9)
Renderer.draw = draw
"""
RENDER = ("render", "yard", "--frames", 60, "--depth", "--ids")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    pytest.importorskip("distributed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster.address, cluster.add_workers(2)


@pytest.fixture
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def yard(simcli):
    """Its code and texture are named by relative paths, which lead nowhere from a worker's folder."""
    return write_coded_scene()


def test_without_dask(simcli, yard, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    for command in ("render", "test"):
        assert "`dask` extra" in simcli(command, "yard", "--scheduler", "127.0.0.1:1", status=3).stderr


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer(simcli, yard, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        said = simcli(*RENDER, "--scheduler", address, status=3).stderr
    assert said.startswith(f"error: {address}: no scheduler answers")
    assert said.count("\n") == 1


@pytest.mark.slow
def test_a_render_gives_the_local_bytes_and_sends_the_scene_once(simcli, yard, shared):
    address, workers = shared
    events = ("_hold", "release", "draw")
    before = [[worker.count(event) for event in events] for worker in workers]
    simcli(*RENDER, "-o", "local")
    simcli(*RENDER, "--shard", "1/4", "-o", "remote")
    said = simcli(*RENDER, "-o", "remote", "--scheduler", address).stdout
    assert "on 2 workers; kept 15 " in said
    assert contents("remote") == contents("local")
    for worker, earlier in zip(workers, before, strict=True):
        held, released, drawn = (worker.count(event) - count for event, count in zip(events, earlier, strict=True))
        assert (held, released) == (1, 1)
        assert 0 < drawn < 45


@pytest.mark.slow
def test_goldens_and_verdicts_equal_local_ones(simcli, yard, shared):
    remote = ("--scheduler", shared[0])
    simcli("test", "--update")
    simcli("test", "--update", "--golden", "remote", *remote)
    assert contents("remote") == contents("golden")
    simcli("test", *remote)
    edit(yard, "#c83232", "#c83240")
    verdicts = [json.loads(simcli("test", "--json", "-", *words, status=1).stdout) for words in ((), remote)]
    assert verdicts[0] == verdicts[1]
    assert verdicts[1]["scenes"][0]["objects"] == ["crate"]


@pytest.mark.slow
@pytest.mark.gl
def test_gl_on_workers_and_their_errors(simcli, yard, shared):
    words = ("render", "yard", "--backend", "gl")
    simcli(*words, "-o", "local")
    simcli(*words, "-o", "remote", "--scheduler", shared[0])
    assert contents("remote") == contents("local")
    Path(write_scene(SHADED).parent, "glow.frag").write_text("void main() { nonsense; }")
    assert simcli(*words, "--scheduler", shared[0], status=2).stderr == simcli(*words, status=2).stderr


@pytest.mark.slow
def test_an_endless_run_holds_few_frames(yard, shared):
    scene, taken = load_scene(yard), itertools.count()
    with connect(shared[0]) as open_renderer, open_renderer(scene, "numpy", frames=10**6) as renderer:
        assert next(renderer.map(Simulation(scene).snapshots(taken), color_of)).shape == (64, 96, 4)
    assert next(taken) < 100


@pytest.mark.slow
def test_workers_die_midway_and_others_join(simcli, yard, cluster):
    simcli(*RENDER, "-o", "local")
    simcli("test", "--update")
    (first,) = cluster.add_workers(1, DIES_MIDWAY)
    with running(*SIMCLI, *RENDER, "-o", "remote", "--scheduler", cluster.address) as client:
        wait_until(lambda: first.process.poll() is not None)  # and with it, the cluster's only copy of the scene
        (second,) = cluster.add_workers(1)
        assert (client.wait(90), client.stderr.read()) == (0, "")
    assert contents("remote") == contents("local")
    assert second.count("_hold") == 1

    (third,) = cluster.add_workers(1, DIES_MIDWAY.replace("< 7", "< 1"))
    simcli("test", "--update", "--golden", "goldens", "--scheduler", cluster.address)
    assert third.process.wait(10) == -9
    assert contents("goldens") == contents("golden")


@pytest.mark.slow
def test_a_cluster_that_cannot_do_the_work(simcli, yard, cluster, monkeypatch):
    def complaint():
        said = simcli(*RENDER, "--redraw", "--scheduler", cluster.address, status=3).stderr
        assert said.count("\n") == 1
        return said

    monkeypatch.setattr(link, "PATIENCE", 1.0)
    assert "has no workers" in complaint()
    for prelude, expected in (
        ("import simcli.base.version as v; v.__version__ = '0.0.1'", "has simcli 0.0.1+"),
        ("sys.modules['simcli'] = None", "cannot import simcli"),
        (DIES_MIDWAY, "has no workers"),
    ):
        (worker,) = cluster.add_workers(1, prelude)
        assert expected in complaint()
        worker.kill()

    (worker,) = cluster.add_workers(1)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: wait_until(lambda: worker.count("draw")) and cluster.scheduler.kill())
        assert "the cluster failed" in complaint()
