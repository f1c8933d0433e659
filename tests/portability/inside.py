"""Runs inside a row's Python: checks scenes and the compiler's operations with one engine, and notes where it ran.

Usage: python inside.py ORDER.json, with `engine`, `suites` (the arguments of each `simcli test`), `sampled` (goldens of
bundled scenes, to check at their key frames only) and `answer` (a file).
"""

import ctypes
import importlib.metadata
import json
import os
import platform
import runpy
import sys
from pathlib import Path

import numpy as np

import simcli
from simcli.cli import cli
from simcli.compiler.routines import host_target
from simcli.formats.images import read_rgba8
from simcli.harness.record.digests import StateDigester, state_table
from simcli.harness.record.inputs import input_changes
from simcli.harness.record.manifest import picture_file
from simcli.harness.record.store import find_golden
from simcli.harness.sources.inputs import inputs_of
from simcli.sim import gravity
from simcli.sim.readout import entity_fields, set_fields


def has_library(name):
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def glibc_uses_fma():
    """glibc picks its sin, exp and pow by the features that it counts as active."""
    leaf = getattr(ctypes.CDLL(None), "__x86_get_cpuid_feature_leaf", None) if sys.platform == "linux" else None
    if leaf is None:
        return None
    leaf.restype = ctypes.POINTER(ctypes.c_uint * 8)
    active_ecx, fma = 6, 1 << 12
    return bool(leaf(0).contents[active_ecx] & fma)


def compiled_for():
    return host_target().cpu if "llvmlite" in sys.modules else None


def facts():
    return {
        "machine": platform.machine(),
        "python": platform.python_version(),
        "simcli": str(Path(simcli.__file__).parent),
        "versions": {found.name.lower(): found.version for found in importlib.metadata.distributions()},
        "numpy_extensions": np.show_config("dicts")["SIMD Extensions"].get("found", []),
        "glibc_fma": glibc_uses_fma(),
        "compiled_for": compiled_for(),
        "opengl": any(map(has_library, ("libEGL.so.1", "libGL.so.1"))),
    }


def check(order):
    # `--backend` chooses only what draws. Left alone, small scenes would never reach the compiled gravity.
    assert callable(gravity.choose_engine)
    gravity.choose_engine = lambda *_: "numpy" if order["engine"] == "numpy" else "compiled"
    verdicts, assets = [check_key_frames(Path(folder), order["engine"]) for folder in order["sampled"]], []
    for arguments in order["suites"]:
        report = Path(order["answer"]).with_name("verdicts.json")
        report.unlink(missing_ok=True)
        cli(["test", *arguments, "--backend", order["engine"], "--json", os.fspath(report)], standalone_mode=False)
        for verdict in json.loads(report.read_bytes())["scenes"]:
            verdicts.append(verdict)
            if verdict["status"] == "pass":
                assets += changed_assets(verdict, Path(arguments[arguments.index("--golden") + 1]))
    edges = runpy.run_path(str(Path(__file__).parents[1] / "compiler/edges.py"))
    operations = [] if order["engine"] == "gl" else edges["all_mismatches"](order["engine"])
    return {"verdicts": verdicts, "assets": assets, "operations": operations}


def check_key_frames(folder, engine):
    """The whole simulation, but few pictures, since an emulator takes seconds over each."""
    golden, scene = find_golden(folder), simcli.load_scene(folder.name)
    # Of the fields that the golden lists, as `simcli test` compares them: an older one lacks those added since.
    digest_of, digests = StateDigester(golden.manifest.listed, typed=False), [digest for digest, _ in golden.states()]
    frames = golden.manifest.key_frames
    states = simcli.Simulation(scene).states([frame * golden.manifest.ticks_per_frame for frame in frames])
    with simcli.Renderer(scene, backend=engine) as renderer:
        differing = [
            frame
            for frame, state in zip(frames, states, strict=True)
            if digest_of(state_table(entity_fields(scene, state), set_fields(scene, state))) != digests[state.tick]
            or not np.array_equal(renderer.draw(state).color, read_rgba8(folder / picture_file(frame)))
        ]
    print(f"{folder.name}: of the key frames {list(frames)}, {differing or 'none'} differ")
    return {"name": folder.name, "status": "fail" if differing else "pass"}


def changed_assets(verdict, goldens):
    """The last bit of a vertex or a texel seldom reaches a pixel, so the decoded assets are compared as well."""
    recorded, loaded = find_golden(goldens / verdict["name"]).inputs(), inputs_of(simcli.load_scene(verdict["scene"]))
    return [f"{verdict['name']}: {change}" for change in input_changes(recorded, loaded) if change.kind == "asset"]


if __name__ == "__main__":
    order = json.loads(Path(sys.argv[1]).read_bytes())
    Path(order["answer"]).write_text(json.dumps(check(order) | facts()), encoding="utf-8")
