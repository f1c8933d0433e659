"""Writes pip.glb, a clockwork robot with a skin, a morph target and three clips, and garden.glb, where it walks.

`python make_stroll.py [FOLDER]`. Pip is 1.2 units tall and faces +Z. Its walk covers 0.55 units a second.
"""

import json
import struct
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from simcli import maths
from simcli.formats.atomic import write_atomically
from simcli.formats.png import encode_png

# Each joint's parent and its place at rest. No joint is turned at rest.
JOINTS = {
    "hips": (None, (0, 0.40, 0)),
    "chest": ("hips", (0, 0.50, 0)),
    "key": ("chest", (0, 0.52, -0.15)),
    "scarf": ("chest", (0.09, 0.66, 0.14)),
    "scarf tip": ("scarf", (0.105, 0.57, 0.165)),
    "head": ("chest", (0, 0.70, 0)),
    "antenna": ("head", (0, 1.04, 0)),
    "antenna tip": ("antenna", (0, 1.12, 0)),
    "bulb": ("antenna tip", (0, 1.2, 0)),
}
SIDES = {"left": 1, "right": -1}
for side, x in SIDES.items():
    JOINTS |= {
        f"{side} arm": ("chest", (0.175 * x, 0.585, 0)),
        f"{side} elbow": (f"{side} arm", (0.25 * x, 0.49, 0)),
        f"{side} hand": (f"{side} elbow", (0.285 * x, 0.385, 0.01)),
        f"{side} leg": ("hips", (0.088 * x, 0.37, 0)),
        f"{side} knee": (f"{side} leg", (0.088 * x, 0.23, 0)),
        f"{side} foot": (f"{side} knee", (0.088 * x, 0.09, 0)),
    }
BONE, STEP, CYCLE = 0.14, 0.22, 0.8

# Colour, metalness and roughness.
PAINTS = {
    "cream": ("#f6ecd6", 0, 0.3), "teal": ("#2aa7a5", 0, 0.28), "brass": ("#f0bd62", 1, 0.3),
    "steel": ("#b9c0c8", 1, 0.38), "screen": ("#141c2b", 0, 0.15), "boot": ("#f2a42b", 0, 0.4),
    "rubber": ("#3a3340", 0, 0.8), "wool": ("#ffffff", 0, 0.95), "eye": ("#8ff3ff", 0, 0.5),
    "cheek": ("#ff7d8f", 0, 0.5), "grass": ("#7db64c", 0, 0.95), "blade": ("#5da23f", 0, 0.8),
    "leaf": ("#4c9a52", 0, 0.8), "autumn": ("#f0973f", 0, 0.8), "blossom": ("#f7a8b8", 0, 0.8),
    "bark": ("#86593c", 0, 0.9), "stone": ("#d9cdb8", 0, 0.75), "cap": ("#e2452f", 0, 0.35),
    "petal": ("#fffaf0", 0, 0.7), "pollen": ("#ffc531", 0, 0.6),
}  # fmt: skip


def sin(turns):
    return maths.sin_cos_degrees(turns * 360.0)[0]


def cos(turns):
    return maths.sin_cos_degrees(turns * 360.0)[1]


def smooth(share):
    share = np.clip(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def at(joint):
    return np.array(JOINTS[joint][1], float)


def ring(count):
    turns = np.arange(count + 1) / count
    return sin(turns), cos(turns)


def ball(centre, radii, boxiness=1.0, detail=16, turn=(0, 0, 0)):
    """A superellipsoid, as a grid of points. Below 1, `boxiness` gives it shoulders."""

    def bent(values):
        return np.sign(values) * maths.power(np.abs(values) + 1e-12, boxiness)

    (across, ahead), (out, up) = (
        map(bent, ring(2 * detail)),
        (bent(each[: detail + 1, None]) for each in ring(2 * detail)),
    )
    points = np.stack([out * across, up + 0 * across, out * ahead], axis=-1) * radii
    return maths.transform_vectors(maths.orientation(*turn), points) + centre


def tube(path, radii, sides=12, flat=1.0):
    """Rings around a path that does not run along +Z."""
    path = np.asarray(path, float)
    along = maths.normalize(np.concatenate([path[1:], path[-1:]]) - np.concatenate([path[:1], path[:-1]]))
    aside = maths.normalize(maths.cross((0, 0, 1), along))
    sine, cosine = (each[None, :, None] for each in ring(sides))
    offsets = aside[:, None] * sine + maths.cross(along, aside)[:, None] * cosine * flat
    return path[:, None] + offsets * np.reshape(radii, (-1, 1, 1))


def hoop(centre, radius, thickness, turn=(0, 0, 0), detail=24):
    """A torus about its own Y."""
    (across, ahead), (out, up) = ring(detail), (each[:, None] for each in ring(12))
    reach = radius + thickness * out
    points = np.stack([reach * across, thickness * up + 0 * across, reach * ahead], axis=-1)
    return maths.transform_vectors(maths.orientation(*turn), points) + centre


def curve(points, count):
    """A quadratic that passes through three points."""
    first, middle, last = np.asarray(points, float)
    t = (np.arange(count) / (count - 1))[:, None]
    return first * (1 - t) * (1 - 2 * t) + middle * 4 * t * (1 - t) + last * t * (2 * t - 1)


class Mesh:
    """Grids of points, gathered by paint."""

    def __init__(self):
        self.pieces = defaultdict(list)

    def add(self, paint, grid, *joints, shut=None, repeat=1):
        """With several joints, the rows pass smoothly from each to the next. `shut` is the grid in a blink."""
        rows, columns, _ = grid.shape
        corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        triangles = (corner + np.array([0, columns, 1, 1, columns, columns + 1])).reshape(-1, 3)
        points = grid.reshape(-1, 3)
        # Faces meet across seams and at poles, so their normals are summed by place.
        _, place = np.unique(np.rint(points * 1e6).astype(np.int64), axis=0, return_inverse=True)
        place, sums = place.ravel(), np.zeros_like(points)
        triangles = triangles[(place[triangles] != place[triangles[:, [1, 2, 0]]]).all(axis=1)]
        a, b, c = points[triangles.T]
        np.add.at(sums, place[triangles], maths.cross(b - a, c - a)[:, None])
        normals = maths.normalize(sums[place])
        normals[~normals.any(axis=1)] = (0, 1, 0)
        v, u = np.mgrid[:rows, :columns].reshape(2, -1) / [[rows - 1], [columns - 1]]
        piece = {"POSITION": points, "NORMAL": normals, "triangles": triangles}
        if paint == "wool":
            piece["TEXCOORD_0"] = np.stack([u * repeat, v] if repeat > 1 else [v * 2, u], axis=1)
        if joints:
            reach = np.clip(v * len(joints) - 0.5, 0, len(joints) - 1)
            lower = np.floor(reach).astype(int)
            numbers, share = (
                np.array([list(JOINTS).index(joint) for joint in (*joints, joints[-1])]),
                np.rint(smooth(reach - lower) * 255),
            )
            weights = np.stack([255 - share, share, 0 * v, 0 * v], axis=1)
            piece["JOINTS_0"] = np.where(
                weights > 0, np.stack([numbers[lower], numbers[lower + 1], lower, lower], axis=1), 0
            )
            piece["WEIGHTS_0"] = weights
        if shut is not None:
            piece["blink"] = shut.reshape(-1, 3) - points
        self.pieces[paint].append(piece)


class Glb:
    def __init__(self):
        self.json, self.data, self.paints = {"asset": {"version": "2.0"}}, b"", {}

    def add(self, array, **fields):
        self.json.setdefault(array, []).append(fields)
        return len(self.json[array]) - 1

    def view(self, data):
        start = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data))

    def accessor(self, values, kind="<f4", bounded=False, **fields):
        values = (np.asarray(values) + 0).astype(kind).reshape(len(values), -1)
        fields |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()} if bounded else {}
        return self.add(
            "accessors",
            bufferView=self.view(values.tobytes()),
            componentType={"u1": 5121, "<u2": 5123, "<f4": 5126}[kind],
            count=len(values),
            type={1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}"),
            **fields,
        )

    def texture(self, pixels):
        image = self.add(
            "images", bufferView=self.view(encode_png(pixels.astype(np.uint8), small=True)), mimeType="image/png"
        )
        return {"index": self.add("textures", source=image)}

    def material(self, paint):
        if paint not in self.paints:
            color, metallic, roughness = PAINTS[paint]
            light = [
                round(value, 4) for value in maths.srgb_to_linear(np.array([*bytes.fromhex(color[1:])]) / 255).tolist()
            ]
            surface, more = (
                {"baseColorFactor": [*light, 1], "metallicFactor": metallic, "roughnessFactor": roughness},
                {},
            )
            if paint in ("eye", "cheek"):
                surface["baseColorFactor"], more["emissiveFactor"] = [0.02, 0.02, 0.02, 1], light
            if paint == "wool":
                y, x = np.mgrid[:8, :64] + 0.5
                surface["baseColorTexture"] = self.texture(
                    np.where(x[..., None] % 64 < 44, (222, 58, 52), (255, 240, 222))
                )
                ribs = maths.normalize(np.stack([0.6 * sin(x / 64 * 6), 0 * y, 1 + 0 * y], axis=-1))
                more["normalTexture"] = self.texture(np.rint(ribs * 127.5 + 127.5))
            self.paints[paint] = self.add("materials", name=paint, pbrMetallicRoughness=surface, **more)
        return self.paints[paint]

    def mesh(self, name, mesh, **fields):
        primitives = []
        for paint, pieces in mesh.pieces.items():
            starts = np.cumsum([0, *(len(piece["POSITION"]) for piece in pieces)])
            corners = np.concatenate(
                [piece.pop("triangles") + start for piece, start in zip(pieces, starts, strict=False)]
            )
            primitive = {
                "attributes": {},
                "indices": self.accessor(corners.ravel(), "<u2"),
                "material": self.material(paint),
            }
            for key in pieces[0]:
                values = np.concatenate([piece[key] for piece in pieces])
                if key == "blink":
                    primitive["targets"] = [{"POSITION": self.accessor(values, bounded=True)}]
                elif key in ("JOINTS_0", "WEIGHTS_0"):
                    primitive["attributes"][key] = self.accessor(values, "u1", normalized=key == "WEIGHTS_0")
                else:
                    primitive["attributes"][key] = self.accessor(values, bounded=key == "POSITION")
            primitives.append(primitive)
        return self.add("meshes", name=name, primitives=primitives, **fields)

    def write(self, path, tops):
        whole = self.json | {"scene": 0, "scenes": [{"nodes": tops}], "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(whole, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        )
        write_atomically(path, struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def model_pip():
    body, eyes = Mesh(), Mesh()
    body.add("cream", ball((0, 0.87, 0), (0.25, 0.185, 0.2), 0.6, 20), "head")
    body.add("screen", ball((0, 0.865, 0.15), (0.195, 0.066, 0.122), 0.5, 16, (0, 90, 0)), "head")
    body.add(
        "eye",
        tube(
            curve([(-0.03, 0.825, 0.216), (0, 0.809, 0.216), (0.03, 0.825, 0.216)], 9), [0.001, *[0.006] * 7, 0.001], 6
        ),
        "head",
    )
    body.add("brass", ball((0, 1.052, 0), (0.04, 0.02, 0.04), 1, 6), "head")
    body.add(
        "steel", tube(curve([at("antenna"), at("antenna tip"), at("bulb")], 7), 0.008, 6), "antenna", "antenna tip"
    )
    body.add("teal", ball((0, 0.51, 0), (0.185, 0.175, 0.155), 0.85), "chest", "hips")
    body.add("brass", hoop((-0.02, 0.5, 0.152), 0.05, 0.011, (0, 90, 0)), "chest")
    body.add("cream", ball((-0.02, 0.5, 0.148), (0.05, 0.05, 0.013), 1, 8), "chest")
    body.add("cap", ball((-0.01, 0.512, 0.161), (0.005, 0.024, 0.004), 1, 4, (0, 0, -40)), "chest")
    body.add("wool", hoop((0, 0.678, 0), 0.125, 0.044, (0, -6, 0)), "chest", repeat=7)
    tail = curve([(0.08, 0.68, 0.14), at("scarf tip"), (0.12, 0.46, 0.16)], 12)
    body.add("wool", tube(tail, [0.02, 0.034, 0.036, *[0.04] * 7, 0.041, 0.001], 10, 0.35), "scarf", "scarf tip")
    body.add("brass", ball((0, 0.52, -0.2), (0.015, 0.075, 0.015), 0.4, 6, (0, 90, 0)), "key")
    for side, x in SIDES.items():
        eye = ball((0.085 * x, 0.885, 0.212), (0.03, 0.044, 0.011), 0.85, 8)
        eyes.add("eye", eye, "head", shut=(eye - (0, 0.872, 0)) * (1, 0.1, 1) + (0, 0.872, 0))
        body.add("cheek", ball((0.135 * x, 0.822, 0.206), (0.022, 0.011, 0.008), 1, 6), "head")
        body.add("brass", ball((0.25 * x, 0.865, 0), (0.068, 0.03, 0.068), 0.8, 8, (0, 0, 90)), "head")
        body.add("teal", ball((0.276 * x, 0.865, 0), (0.018, 0.036, 0.036), 1, 6), "head")
        body.add("brass", hoop((0.06 * x, 0.52, -0.3), 0.05, 0.015, (0, 0, 0), 16), "key")
        arm, elbow, hand, leg, knee, foot = (
            f"{side} {part}" for part in ("arm", "elbow", "hand", "leg", "knee", "foot")
        )
        ribbed = 1 + 0.09 * cos(np.arange(25) / 3)
        body.add("steel", tube(curve([at(arm), at(elbow), at(hand)], 25), 0.025 * ribbed, 10), arm, elbow)
        body.add("brass", ball(at(arm), 0.045, 1, 8), arm)
        body.add("cream", ball(at(hand) + np.array([0.004 * x, -0.03, 0]), (0.045, 0.056, 0.05), 1, 8), hand)
        body.add("cream", ball(at(hand) + np.array([-0.015 * x, -0.015, 0.045]), 0.023, 1, 6), hand)
        body.add("steel", tube(curve([at(leg), at(knee), at(foot)], 25), 0.032 * ribbed, 10), leg, knee)
        body.add("boot", ball((0.088 * x, 0.062, 0.03), (0.066, 0.052, 0.105), 0.75, 10), foot)
        body.add("boot", hoop((0.088 * x, 0.115, 0), 0.036, 0.019, detail=16), foot)
        body.add("rubber", ball((0.088 * x, 0.016, 0.03), (0.068, 0.016, 0.108), 0.6, 8), foot)
    return body, eyes


def stand(angles, side, hips, ahead=0.0, lift=0.0, toes=0.0):
    """Bends a leg so that its foot is there, whatever the hips do. Angles are degrees about X, Y and Z."""
    aside, down = -hips[0], 2 * BONE + hips[1] - lift
    bend = maths.degrees(maths.acos(min(maths.length((aside, down, ahead)) / (2 * BONE), 1.0)))
    swing, lean = -maths.degrees(maths.atan2(ahead, down)), maths.degrees(maths.atan2(aside, down))
    angles[f"{side} leg"], angles[f"{side} knee"] = (swing - bend, 0, lean), (2 * bend, 0, 0)
    angles[f"{side} foot"] = (toes - swing - bend, 0, -lean)


def blink(time, *moments):
    return max(float(smooth(1.5 - abs(time - moment) * 14)) for moment in moments)


def walk(time):
    t = time / CYCLE
    hips = (-0.014 * sin(t), -0.02 - 0.012 * cos(2 * t), 0)
    angles = {
        "chest": (5, -9 * cos(t), 3 * sin(t)),
        "head": (-5 + 2.5 * cos(2 * t - 0.15), 6 * cos(t), -5 * sin(t - 0.08)),
        "antenna": (-6 + 8 * cos(2 * t - 0.3), 0, -8 * sin(t - 0.2)),
        "antenna tip": (-5 + 12 * cos(2 * t - 0.45), 0, -12 * sin(t - 0.32)),
        "scarf": (-12 + 6 * cos(2 * t - 0.2), 0, 10 + 9 * sin(t - 0.15)),
        "scarf tip": (-6 + 10 * cos(2 * t - 0.4), 0, 14 + 14 * sin(t - 0.3)),
        "key": (0, 0, 360 * t),
    }
    for side, x in SIDES.items():
        phase = (t + (x > 0) / 2) % 1
        swing = max(2 * phase - 1, 0.0)
        ahead = STEP * (0.5 - 2 * phase if phase < 0.5 else float(smooth(swing)) - 0.5)
        stand(angles, side, hips, ahead, 0.065 * sin(swing / 2), 24 * sin(swing) * sin(swing / 2))
        angles[f"{side} arm"] = (36 * cos(phase), 0, 6 * x)
        angles[f"{side} elbow"] = (-28 + 18 * cos(phase - 0.1), 0, 0)
    return hips, angles, 0.0


def idle(time):
    t = time / 4
    hips = (0.008 * sin(t), -0.008 + 0.005 * cos(2 * t), 0)
    angles = {
        "chest": (1.5 * sin(2 * t), 5 * sin(t), 0),
        "head": (-3 + 2 * sin(2 * t - 0.1), 20 * sin(t), 6 * sin(t - 0.15)),
        "antenna": (0, 0, 5 * sin(2 * t - 0.3)),
        "antenna tip": (0, 0, 8 * sin(2 * t - 0.42)),
        "scarf tip": (0, 0, 5 * sin(2 * t)),
        "key": (0, 0, 360 * t),
    }
    for side, x in SIDES.items():
        stand(angles, side, hips)
        angles[f"{side} arm"], angles[f"{side} elbow"] = (0, 0, x * 3 * sin(2 * t)), (-12, 0, 0)
    return hips, angles, blink(time, 0.8, 2.9)


def wave(time):
    t = time / 1.6
    hips = (0.012, -0.012 + 0.007 * cos(2 * t), 0)
    angles = {
        "chest": (0, 0, -6 + 1.5 * sin(2 * t)),
        "head": (-6, 0, -8 + 3 * sin(2 * t - 0.1)),
        "antenna": (0, 0, 9 * sin(2 * t - 0.25)),
        "antenna tip": (0, 0, 14 * sin(2 * t - 0.4)),
        "right arm": (-14, 20, -74 + 7 * sin(2 * t)),
        "right elbow": (0, 0, -48 + 20 * sin(2 * t - 0.08)),
        "right hand": (0, 0, 18 * sin(2 * t - 0.18)),
        "left arm": (8, 0, 8),
        "key": (0, 0, 360 * t),
    }
    for side in SIDES:
        stand(angles, side, hips)
    return hips, angles, blink(time, 1.2)


def quaternion(angles):
    """About X, then Y, then Z."""
    (sx, cx), (sy, cy), (sz, cz) = (maths.sin_cos_degrees(angle / 2) for angle in angles)
    return (
        sx * cy * cz - cx * sy * sz,
        cx * sy * cz + sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )


def write_pip(path):
    glb, names = Glb(), list(JOINTS)
    for name, (parent, _) in JOINTS.items():
        children = [index for index, other in enumerate(names) if JOINTS[other][0] == name]
        offset = [round(value, 6) for value in (at(name) - (at(parent) if parent else 0)).tolist()]
        glb.add("nodes", name=name, translation=offset, **({"children": children} if children else {}))
    binds = np.tile(np.eye(4), (len(names), 1, 1))
    binds[:, 3, :3] = [-at(name) for name in names]
    skin = glb.add("skins", name="pip", joints=list(range(len(names))), inverseBindMatrices=glb.accessor(binds))
    body, eyes = model_pip()
    tops = [
        0,
        glb.add("nodes", name="body", mesh=glb.mesh("body", body), skin=skin),
        glb.add("nodes", name="eyes", mesh=glb.mesh("eyes", eyes, extras={"targetNames": ["blink"]}), skin=skin),
    ]
    for name, motion, duration, keys in (("Idle", idle, 4, 100), ("Walk", walk, CYCLE, 32), ("Wave", wave, 1.6, 48)):
        times = np.arange(keys + 1) * duration / keys
        shifts, angles, blinks = zip(*map(motion, times.tolist()), strict=True)
        curves = [(0, "translation", at("hips") + shifts), (tops[2], "weights", blinks)]
        curves += [(names.index(joint), "rotation", [quaternion(now[joint]) for now in angles]) for joint in angles[0]]
        clock = glb.accessor(times, bounded=True)
        glb.add(
            "animations",
            name=name,
            samplers=[{"input": clock, "output": glb.accessor(values)} for _, _, values in curves],
            channels=[
                {"sampler": i, "target": {"node": node, "path": path}} for i, (node, path, _) in enumerate(curves)
            ],
        )
    glb.write(path, tops)


def model_plants():
    plants = defaultdict(Mesh)
    for paint in ("leaf", "autumn", "blossom"):
        plants[paint].add(
            "bark",
            tube(curve([(0, -0.1, 0), (0.03, 0.5, 0), (0, 1.1, 0)], 6), [0.13, 0.09, 0.075, 0.07, 0.06, 0.05], 8),
        )
        for centre, radius in (
            ((0, 1.45, 0), 0.52),
            ((0.36, 1.15, 0.12), 0.34),
            ((-0.33, 1.17, -0.1), 0.37),
            ((-0.05, 1.1, 0.34), 0.28),
        ):
            plants[paint].add(paint, ball(centre, (radius, radius * 0.92, radius), 1, 8))
    for centre, radius in (((0, 0.12, 0), 0.26), ((0.26, 0.08, 0.05), 0.19), ((-0.22, 0.06, 0.1), 0.16)):
        plants["bush"].add("leaf", ball(centre, radius, 1, 7))
    plants["stone"].add("stone", ball((0, -0.022, 0), (0.3, 0.028, 0.2), 0.7, 8))
    plants["toadstool"].add("petal", ball((0, 0.07, 0), (0.04, 0.1, 0.04), 0.8, 5))
    cap = ball((0, 0.16, 0), (0.125, 0.09, 0.125), 1, 8)
    cap[..., 1] = np.maximum(cap[..., 1], 0.15 + (cap[..., 1] - 0.15) / 8)
    plants["toadstool"].add("cap", cap)
    for row, column in ((1, 3), (2, 0), (2, 7), (2, 11), (3, 2), (3, 5), (3, 9), (3, 14)):
        plants["toadstool"].add("petal", ball(cap[row, column] * 0.97 + (0, 0.003, 0), 0.017, 1, 3))
    plants["daisy"].add("blade", tube([(0, 0, 0), (0.008, 0.07, 0), (0, 0.14, 0)], 0.004, 4))
    plants["daisy"].add("pollen", ball((0, 0.146, 0), (0.016, 0.01, 0.016), 1, 3))
    for turn in (np.arange(6) / 6).tolist():
        plants["daisy"].add(
            "petal", ball((0.03 * sin(turn), 0.143, 0.03 * cos(turn)), (0.013, 0.004, 0.022), 1, 3, (360 * turn, 10, 0))
        )
    for x, z, height in ((-0.04, 0.0, 0.08), (0.0, 0.015, 0.12), (0.045, -0.01, 0.09)):
        plants["tuft"].add(
            "blade", tube(curve([(x / 3, 0, z), (x / 2, height / 2, z), (x, height, z)], 3), [0.011, 0.009, 0.001], 4)
        )
    plants["hill"].add("grass", ball((0, -0.25, 0), (2.6, 1, 2.2), 1, 14))
    return plants


def write_garden(path):
    """The path runs along Z, and the tall things stand on its −X side and behind."""
    glb, random = Glb(), maths.Random(5)
    meshes = {name: glb.mesh(name, mesh) for name, mesh in model_plants().items()}
    spots = [
        ("blossom", -1.9, -0.9, 1.0), ("leaf", -2.9, 1.3, 1.15), ("autumn", -0.9, -3.6, 1.1),
        ("leaf", -3.6, -3.2, 1.3), ("autumn", -4.6, -0.5, 1.0), ("blossom", 1.5, -4.8, 1.1),
        ("leaf", -2.2, -6.0, 1.2), ("leaf", 3.4, -3.4, 1.0), ("bush", -1.3, 0.6, 1.0),
        ("bush", -1.4, -2.2, 1.2), ("bush", 1.3, -2.3, 1.0), ("bush", -2.6, -0.2, 1.1),
        ("toadstool", -0.72, 1.0, 1.5), ("toadstool", -0.6, 1.26, 0.9), ("toadstool", 0.75, -0.3, 1.2),
        ("toadstool", 0.92, -0.1, 0.75), ("toadstool", -0.8, -1.1, 1.2), ("hill", -8.5, -3, 1.7),
        ("hill", -5, -9, 2.0), ("hill", 1.5, -11, 1.6), ("hill", -9.5, 3, 1.4),
        ("hill", 8, -10, 2.0),
    ]  # fmt: skip
    spots += [("stone", 0.04 * sin(0.37 * step), 0.46 * step, 1.0) for step in range(-12, 8)]
    for index, (x, z, size) in enumerate(random.uniform(3 * 260).reshape(-1, 3) * (7, 7.5, 0.5) + (-4, -4.5, 0.8)):
        spots += [("daisy" if index % 3 == 0 else "tuft", x, z, size)] * int(abs(x) > 0.42)
    tops = []
    for name, x, z, size in spots:
        turn = quaternion((0, (random.uniform(1)[0] - 0.5) * (24 if name == "stone" else 360), 0))
        place = {"translation": (x, 0, z), "rotation": turn, "scale": (size,) * 3}
        tops.append(
            glb.add(
                "nodes",
                mesh=meshes[name],
                **{key: [round(float(v), 4) for v in values] for key, values in place.items()},
            )
        )
    glb.write(path, tops)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    write_pip(folder / "pip.glb")
    write_garden(folder / "garden.glb")
