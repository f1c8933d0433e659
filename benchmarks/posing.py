"""Posing a skin, against the same sums written with numpy's matrix products, which are not portable."""

import numpy as np

from benchmarks.measure import Row, time_calls
from simcli.assets.posing import posed, posture_of
from simcli.model.geometry import Binding, Mesh, Model, Part
from simcli.model.rig import Clip, Pose, Rig, Skin, Tracks

VERTICES, JOINTS, KEYS = 50_000, 64, 30


def character() -> Model:
    """Four joints to every vertex, in a tree ten deep, and a curve on every joint."""
    random, joints = np.random.default_rng(1), np.arange(JOINTS)
    normals, turns = random.normal(size=(VERTICES, 3)), random.normal((0, 0, 0, 4), size=(JOINTS * KEYS, 4))
    mesh = Mesh(
        random.normal(size=(VERTICES, 3)),
        random.integers(0, VERTICES, (2 * VERTICES, 3), np.int32),
        (normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(np.float32),
    )
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    tracks = Tracks(
        "rotation", "linear", joints, np.arange(JOINTS + 1) * KEYS, np.tile(np.arange(KEYS) / 30, JOINTS), turns
    )
    still = np.tile(np.eye(3, 4), (JOINTS, 1, 1))
    rig = Rig(
        tuple(map(str, joints)),
        np.maximum(joints - 7, -1),
        tuple(np.split(joints, range(7, JOINTS, 7))),
        still,
        random.normal(size=(JOINTS, 3)),
        np.tile([0.0, 0.0, 0.0, 1.0], (JOINTS, 1)),
        np.ones((JOINTS, 3)),
        skins=(Skin(joints, still),),
        clips=(Clip("", 1.0, (tracks,)),),
    )
    weights = np.ascontiguousarray(random.dirichlet(np.ones(4), VERTICES).T)
    binding = Binding(
        mesh, joints[:1], still[:1], joints[:1], random.integers(0, JOINTS, (4, VERTICES), np.int32), weights
    )
    return Model((Part(mesh, binding=binding),), rig=rig)


def run() -> list[Row]:
    model, pose = character(), Pose(0, 0.41)
    binding, palette = model.parts[0].binding, posture_of(model.rig, pose).transforms

    def plain():
        matrices = np.einsum("kn,knij->nij", binding.weights, palette[binding.joints])
        normals = (matrices[:, :, :3] @ binding.mesh.normals[..., None])[..., 0]
        positions = (matrices[:, :, :3] @ binding.mesh.positions[..., None])[..., 0] + matrices[:, :, 3]
        return positions, normals / np.linalg.norm(normals, axis=1, keepdims=True)

    if not np.allclose(posed(model, pose).parts[0].mesh.positions, plain()[0]):
        raise RuntimeError("the two poses differ")
    ours, theirs = time_calls(lambda: posed(model, pose), plain, repeats=25)
    work = "Sample a clip and pose a 50,000-vertex skin, with normals"
    return [Row(work, ours, "numpy's einsum and @", theirs, agreement="Equal positions", most_seconds=0.01)]
