"""Loading a million triangles, as whole processes, against trimesh."""

import json
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.measure import SIMCLI, Row, run_process

CELLS = 708
PEER = """
import json, sys, trimesh
mesh = trimesh.load_mesh(sys.argv[1], process=False)
with open(sys.argv[2], "w") as file:
    json.dump({"triangles": len(mesh.faces), "bounds": mesh.bounds.tolist(), "area": mesh.area}, file)
"""


def landscape():
    """A little over a million triangles, with normals and texture coordinates."""
    v, u = np.mgrid[: CELLS + 1, : CELLS + 1].reshape(2, -1) / CELLS
    normals = np.stack([-2 * np.cos(20 * u), np.ones_like(u), 1.5 * np.sin(15 * v)], axis=1)
    first = np.arange(len(u)).reshape(CELLS + 1, -1)[:-1, :-1].reshape(-1, 1)
    return trimesh.Trimesh(
        np.stack([u, (np.sin(20 * u) + np.cos(15 * v)) / 10, v], axis=1),
        (first + np.array([0, CELLS + 1, 1, 1, CELLS + 1, CELLS + 2])).reshape(-1, 3),
        vertex_normals=normals / np.linalg.norm(normals, axis=1, keepdims=True),
        visual=trimesh.visual.TextureVisuals(np.stack([u, v], axis=1)),
        process=False,
    )


def run() -> list[Row]:
    mesh, rows = landscape(), []
    with tempfile.TemporaryDirectory() as folder:
        for suffix, options in (("glb", {"include_normals": True}), ("obj", {}), ("ply", {}), ("stl", {})):
            model, ours, theirs = (Path(folder, name) for name in (f"model.{suffix}", "ours.json", "theirs.json"))
            mesh.export(model, **options)
            our_cost = run_process([*SIMCLI, "info", model, "--json", ours], repeats=3)
            their_cost = run_process([sys.executable, "-c", PEER, model, theirs], repeats=3)
            _check_agreement(json.loads(ours.read_text()), json.loads(theirs.read_text()))
            work = f"Load and measure a 1M-triangle {suffix.upper()} ({model.stat().st_size / 1e6:.0f} MB)"
            peer = f"trimesh {trimesh.__version__}"
            rows.append(Row(work, our_cost, peer, their_cost, agreement="Equal triangles, bounds and area"))
    return rows


def _check_agreement(ours, theirs):
    if not (
        ours["triangles"] == theirs["triangles"]
        and np.allclose(ours["bounds"], theirs["bounds"])
        and math.isclose(ours["area"], theirs["area"], rel_tol=1e-9)
    ):
        raise RuntimeError(f"simcli read {ours}, but trimesh read {theirs}")
