"""The cache of object code: it saves every compile, and nothing that is wrong with it can harm a run."""

import contextlib
import functools
import os
from pathlib import Path

import numpy as np
import pytest

from simcli.base import cache
from simcli.base.errors import InputError, SimcliWarning
from simcli.compiler import CompileError, Routine, routines
from simcli.compiler.llvm import machine
from simcli.model.gravity import GravitySpec
from simcli.sim.gravity import choose_engine
from simcli.sim.gravity.compiled import mutual
from tests.support import ROOT
from tests.support.nbody import cloud
from tests.support.processes import SIMCLI, run_simcli, running


def scaled(number, *, key):
    return number * key


def run(key=3):
    """With a new routine, as a new process would."""
    return Routine(scaled, [np.int64]).build("compiled", key)(7)


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Gives the test an empty cache, and lists what LLVM is asked to compile."""
    asked, compile_object = [], machine.compile_object
    monkeypatch.delenv("SIMCLI_CACHE_DIR", raising=False)
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path)
    monkeypatch.setattr(machine, "compile_object", lambda *words: asked.append(words) or compile_object(*words))
    return asked


def test_code_is_compiled_once_for_each_key(compiles):
    assert [run(3), run(3), run(4), run(3)] == [21, 21, 28, 21]
    assert len(compiles) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:96] + bytes(128) + own[224:],
        lambda own, other: own[:-1] + bytes([own[-1] ^ 1]),
        lambda own, other: other,
    ],
    ids=["emptied", "cut short", "partly zeroed", "one bit", "another's code"],
)
def test_a_damaged_entry_is_replaced(compiles, tmp_path, damage):
    run(3)
    (own,) = tmp_path.glob("objects/*")
    run(4)
    (other,) = set(tmp_path.glob("objects/*")) - {own}
    own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
    assert [run(3), run(3)] == [21, 21]
    assert len(compiles) == 3


def test_other_source_llvm_or_processor_finds_nothing_stale(compiles, monkeypatch):
    run()
    host = routines.host_target()
    other_cpu = host._replace(cpu="k8" if host.is_x86 else "cortex-a53")
    changes = (cache, "source_digest", "edited"), (machine, "version", "99.0"), (routines, "host_target", other_cpu)
    for count, (module, name, value) in enumerate(changes, 2):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, lambda *_, value=value: value)
            assert (run(), len(compiles)) == (21, count)
    assert (run(), len(compiles)) == (21, 4)


def test_a_chosen_cache_that_cannot_be_written_is_still_read(compiles, tmp_path, monkeypatch):
    run(3)
    monkeypatch.setenv("SIMCLI_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "cache_root", lambda: Path(os.devnull, "simcli"))
    assert [run(3), run(4), run(4)] == [21, 28, 28]
    assert len(compiles) == 3


def test_an_error_in_llvm_is_one_message_and_gravity_goes_on_with_numpy(compiles, monkeypatch):
    def fail(*_):
        raise RuntimeError("cannot select\n  this")

    monkeypatch.setattr(machine, "compile_object", fail)
    with pytest.raises(CompileError, match=r"could not compile scaled \(cannot select this\)\. Use --backend numpy"):
        run()
    monkeypatch.setattr(mutual.sum_pairs, "_kernels", {})
    with pytest.warns(SimcliWarning, match="so numpy moves the masses"):
        assert choose_engine(GravitySpec(), cloud(3000), 1000) == "numpy"


def test_a_processor_that_this_one_is_not_is_refused(monkeypatch):
    monkeypatch.setenv("SIMCLI_CPU", "generik")
    with pytest.raises(InputError, match=r"SIMCLI_CPU is .* Did you mean 'generic'"):
        routines.host_target.__wrapped__()


@pytest.mark.slow
def test_two_runs_share_an_empty_cache_and_a_second_run_compiles_nothing(tmp_path):
    env = {"SIMCLI_CACHE_DIR": str(tmp_path / "cache")}
    words = ("render", "galaxy", "--frames", 4, "--size", "1280x900", "--redraw", "-o")
    with contextlib.ExitStack() as stack:
        start = functools.partial(running, *SIMCLI, *words, env=env, cwd=ROOT)
        processes = [stack.enter_context(start(tmp_path / name)) for name in "ab"]
        assert [process.communicate()[0].split()[-1] for process in processes] == ["compiled"] * 2

    def entries():
        return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in tmp_path.glob("cache/objects/*")}

    before = entries()
    assert {name.rpartition("-")[0] for name in before} >= {"draw_bands", "shade_blocks", "sum_pairs"}
    assert all(name.endswith(".o") for name in before)
    done = run_simcli(*words, tmp_path / "c", env=env, cwd=ROOT)
    assert (done.stdout.split()[-1], done.stderr, entries()) == ("compiled", "", before)
    assert len({(tmp_path / name / "frame_00002.png").read_bytes() for name in "abc"}) == 1
