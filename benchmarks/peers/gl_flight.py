"""Renders the flight over hills with moderngl, and no simcli: `gl_flight.py SCENE FOLDER pillow|isal`."""

import struct
import sys
import tomllib
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from isal import isal_zlib
from PIL import Image
from plain_gl import PlainGl


def main(scene_file, folder, encoder):
    scene = tomllib.loads(Path(scene_file).read_text())
    camera, time = scene["camera"], scene["time"]
    draw_list = build(scene, Path(scene_file).parent)
    renderer = PlainGl(draw_list)
    heading = np.radians(camera["heading"])
    step = np.array([np.sin(heading), 0, np.cos(heading)]) * camera["controller"]["speed"] / time["tick_rate"]
    Path(folder).mkdir(exist_ok=True)
    with ThreadPoolExecutor(1) as writer:
        pending = deque()
        for number in range(time["frames"]):
            draw_list.view.position = camera["position"] + step * number
            pixels, path = renderer.draw(), Path(folder, f"frame_{number:05d}.png")
            if encoder == "pillow":
                Image.frombytes("RGB", draw_list.size, pixels, "raw", "RGBX").save(path)
            else:
                pending.append(writer.submit(save_with_isal, path, pixels))
            if len(pending) > 4:
                pending.popleft().result()
        for write in pending:
            write.result()
    Path(folder, "renderer.txt").write_text(renderer.renderer)


def build(scene, folder):
    camera, (ground,), (light,), looks = scene["camera"], scene["object"], scene["light"], scene["render"]
    heading, pitch = np.radians([camera["heading"], camera["pitch"]])
    backward = -np.array([np.sin(heading) * np.cos(pitch), np.sin(pitch), np.cos(heading) * np.cos(pitch)])
    right = np.array([-np.cos(heading), 0, np.sin(heading)])
    view = SimpleNamespace(
        rotation=np.array([right, np.cross(backward, right), backward]),
        focal=1 / np.tan(np.radians(camera["fov"] / 2)),
        near=camera["near"],
        far=camera["far"],
    )
    image = SimpleNamespace(pixels=np.asarray(Image.open(folder / ground["texture"]["file"]).convert("RGBA")))
    filters = dict.fromkeys(("minify", "magnify", "mipmap"), "linear")
    texture = SimpleNamespace(image=image, wrap_u="repeat", wrap_v="repeat", **filters)
    material = SimpleNamespace(
        color=(1, 1, 1, 1), texture=texture, alpha_mode="opaque", unlit=False, disc_rim=None, double_sided=False
    )
    mesh = terrain(ground, folder)
    batch = SimpleNamespace(
        mesh=mesh, material=material, instances=None, transform=np.eye(3, 4), space="world", depth_test=True
    )
    towards = -np.array(light["direction"]) / np.linalg.norm(light["direction"])
    sky = np.frombuffer(bytes.fromhex(looks["background"][1:]), np.uint8) / 255
    return SimpleNamespace(
        size=tuple(looks["size"]),
        view=view,
        batches=[batch],
        lights=[SimpleNamespace(color=(light["intensity"],) * 3, towards=tuple(towards))],
        ambient=(looks["ambient"],) * 3,
        background=((sky + 0.055) / 1.055) ** 2.4,
    )


def terrain(ground, folder):
    width, height, depth = ground["size"]
    y = np.asarray(Image.open(folder / ground["heightmap"])) * (height / 65535)
    rows, columns = y.shape
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    slope_z, slope_x = np.gradient(y, depth / (rows - 1), width / (columns - 1))
    normals = np.stack([-slope_x, np.ones_like(y), -slope_z], -1).reshape(-1, 3)
    corner = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return SimpleNamespace(
        positions=np.stack([(u - 0.5) * width, y, (v - 0.5) * depth], -1).reshape(-1, 3),
        normals=normals / np.linalg.norm(normals, axis=1, keepdims=True),
        uvs=np.stack([u, v], -1).reshape(-1, 2) * ground["texture"]["repeat"],
        triangles=corner + np.array([0, columns, columns + 1, 0, columns + 1, 1], np.int32),
    )


def save_with_isal(path, pixels):
    """RGB, the Up filter and isal's level 1, as simcli writes them."""
    height, width, _ = pixels.shape
    packed = np.empty(3 * width * height + 1, np.uint8)
    np.ndarray(width * height, np.uint32, packed, strides=(3,))[:] = pixels.view(np.uint32).ravel()
    rows, lines = packed[:-1].reshape(height, -1), np.empty((height, 3 * width + 1), np.uint8)
    lines[:, 0], lines[0, 1:] = 2, rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT": isal_zlib.compress(lines.data, 1),
        b"IEND": b"",
    }
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for kind, body in chunks.items():
            checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
            file.writelines((struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)))


if __name__ == "__main__":
    main(*sys.argv[1:])
