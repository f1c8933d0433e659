"""Past a limit, simcli refuses before it allocates: each case runs in a process that has no room to do otherwise."""

import struct
import sys
import zipfile
import zlib

import pytest

from simcli.base import limits
from tests.support.capped import capped_simcli
from tests.support.models import Gltf, png

CUBE, SPHERE, TERRAIN, BLOCKS = (f'[[object]]\nshape = "{s}"\n' for s in ("cube", "sphere", "terrain", "blocks"))
SPAWNER = f'input.file = "s.input"\n{SPHERE}name = "ball"\nsegments = 500\nspawn.speed = 0\n[camera]'
BODIES = '[[bodies]]\nfile = "b.csv"'
DUMP, RENDER = "dump s.toml --ticks 0", "render s.toml --backend numpy --jobs 1"


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II5B", width, height, 8, 6, 0, 0, 0)
    return png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]


def gltf_chain(length, *, closed=False):
    gltf = Gltf()
    for index in range(1, length):
        gltf.add("nodes", children=[index])
    gltf.add("nodes", mesh=gltf.mesh(), children=[0] if closed else [])
    return gltf.text()


def gltf_copies(triangles, copies):
    gltf = Gltf()
    mesh = gltf.mesh(indices=gltf.accessor([0, 1, 2] * triangles, "u1"))
    gltf.json["nodes"] = [{"mesh": mesh}] * copies
    return gltf.text()


def gltf_textured(image):
    gltf = Gltf()
    look = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": gltf.texture(image)}})
    gltf.mesh(attributes={"TEXCOORD_0": gltf.accessor([[0, 0]] * 3)}, material=look)
    return gltf.text()


def saw_blade(corners):
    points = [f"v {x} {1 + x % 2} 0\n" for x in range(corners - 2)] + [f"v {corners} 0 0\nv 0 0 0\n"]
    return "".join(points) + "f " + " ".join(map(str, range(1, corners + 1)))


def family(length, last_parent=""):
    links = "".join(f'[[object]]\nname = "o{n}"\nparent = "o{n + 1}"\n' for n in range(length))
    return links + f'[[object]]\nname = "o{length}"\n{last_parent}'


def repeated(line, count):
    return lambda path: path.write_bytes(line * count)


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES.most + 1)


def zip_claiming_too_much(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("test/s/verdict.json", "test/s/actual/manifest.json"):
            archive.writestr(name, "{}")
            archive.getinfo(name).file_size = limits.ARTIFACT_BYTES.most


def scene(text, **files):
    return {"s.toml": text, **{name.replace("_", "."): content for name, content in files.items()}}


def many(count, table):
    return "".join(table.replace("#", str(number)) for number in range(count))


# name: (the limit or other words of the message, the command, its files)
CASES = {
    "size": (limits.FRAME_SIDE, RENDER, scene("render.size = [100000, 100000]")),
    "--size": (limits.FRAME_SIDE, f"{RENDER} --size 99999x9", scene(CUBE)),
    "size with antialias": (limits.FRAME_SAMPLES, RENDER, scene("render = { size = [2000, 2000], antialias = 8 }")),
    "--size with antialias": (limits.FRAME_SAMPLES, f"{RENDER} --size 4000x4000", scene("render.antialias = 4")),
    "frames": (limits.FRAMES, RENDER, scene("time.frames = 1_000_000_000_000")),
    "--frames": (limits.FRAMES, f"{RENDER} --frames 0:999999999999", scene(CUBE)),
    "frames with ticks_per_frame": (
        limits.TICKS,
        DUMP,
        scene("time = { frames = 1_000_000, ticks_per_frame = 1_000_000 }"),
    ),
    "--ticks": (limits.TICKS, "dump s.toml --ticks 99999999999999", scene(CUBE)),
    "animation": (limits.ANIMATION_PIXELS, f"{RENDER} -o a.gif", scene("time.frames = 100000")),
    "WebP": (limits.WEBP_SIDE, f"{RENDER} --size 16384x2 -o a.webp", scene(CUBE)),
    "events": (limits.EVENTS, DUMP, scene('input.script = "0..9999999999 mouse 1 1"')),
    "events in all": (limits.EVENTS, DUMP, scene("input.file = 's.input'", s_input="0..1999999 mouse 1 1\n" * 50)),
    "lights": (limits.LIGHTS, DUMP, scene("[[light]]\n" * 17)),
    "objects": (limits.OBJECTS, DUMP, scene("[[object]]\n" * 60_001)),
    "bodies": (limits.BODIES, DUMP, scene("[[bodies]]\nplummer.count = 1_000_000_000")),
    "bodies in all": (limits.BODIES, DUMP, scene("[[bodies]]\ndisc.count = 2_000_000\n" * 9)),
    "rows of bodies": (limits.BODIES, DUMP, scene(BODIES, b_csv=repeated(b"1,0,0,0,0,0,0\n", 2_000_002))),
    "cells": (limits.TABLE_CELLS, DUMP, scene(BODIES, b_csv=repeated(b"1," + b"," * 999 + b"\n", 100_200))),
    "grid": (limits.HEIGHTS, DUMP, scene(f'{TERRAIN}heightmap = "h.csv"', h_csv=repeated(b"1," * 4200 + b"1\n", 4200))),
    "sphere": (limits.TRIANGLES, DUMP, scene(f"{SPHERE}segments = 100000")),
    "spheres in all": (limits.TRIANGLES, DUMP, scene(many(9, f"{SPHERE}segments = 600#\n"))),
    "blocks": (limits.TRIANGLES, DUMP, scene(f"{BLOCKS}cells = [4000, 4000]")),
    "tall blocks": (limits.TRIANGLES, DUMP, scene(f"{BLOCKS}heights = [[0, 4e7]]")),
    "terrain": (limits.HEIGHTS, DUMP, scene(f"{TERRAIN}cells = [100000, 100000]")),
    "terrains in all": (limits.TRIANGLES, DUMP, scene(f"{TERRAIN}cells = [4096, 4096]\n" * 9)),
    "heightmap": (
        limits.HEIGHTS,
        DUMP,
        scene(f'{TERRAIN}heightmap = "h.png"', h_png=png_claiming(8000, 8000)),
    ),
    "glTF copies": (limits.TRIANGLES, "info m.gltf", {"m.gltf": gltf_copies(10_000, 5001)}),
    "concave face": (limits.CONCAVE_CORNERS, "info m.obj", {"m.obj": saw_blade(10_002)}),
    "texture": (limits.TEXELS, DUMP, scene(f'{CUBE}texture = "t.png"', t_png=png_claiming(11_000, 11_000))),
    "model's texture": (limits.TEXELS, "info m.gltf", {"m.gltf": gltf_textured(png_claiming(11_000, 11_000))}),
    "patterns in all": (
        limits.TEXELS_IN_ALL,
        DUMP,
        scene(many(99, CUBE + 'texture = { pattern = "planet", size = 4096, seed = # }\n')),
    ),
    "image": (limits.IMAGE_PIXELS, "compare i.png i.png", {"i.png": png_claiming(16_000, 16_000)}),
    "long image": (limits.IMAGE_SIDE, "compare i.png i.png", {"i.png": png_claiming(2_000_000_000, 1)}),
    "file": (limits.FILE_BYTES, "info m.stl", {"m.stl": sparse_file}),
    "zip": (limits.ARTIFACT_BYTES, "accept --results a.zip", {"a.zip": zip_claiming_too_much}),
    "TOML arrays": (limits.NESTING, DUMP, scene("a = " + "[" * 100_000 + "]" * 100_000)),
    "TOML tables": (limits.NESTING, DUMP, scene("a = " + "{ a = " * 250 + "1" + "}" * 250)),
    "TOML keys": (limits.NESTING, DUMP, scene("a." * 200_000 + "a = 1")),
    "TOML keys in a table": (limits.NESTING, DUMP, scene("a = { " + "a." * 200_000 + "a = 1 }")),
    "--set": (limits.NESTING, f"{DUMP} --set {'a.' * 9999}a=1", scene(CUBE)),
    "JSON": (limits.NESTING, "info m.gltf", {"m.gltf": '{"extras": ' + "[" * 500_000 + "]" * 500_000 + "}"}),
    "JSON, just past": (limits.NESTING, "info m.gltf", {"m.gltf": '{"extras": ' + "[" * 200 + "]" * 200 + "}"}),
    "glTF nodes": (limits.NESTING, "info m.gltf", {"m.gltf": gltf_chain(5000)}),
    "glTF cycle": ("its own ancestor", "info m.gltf", {"m.gltf": gltf_chain(5, closed=True)}),
    "parents": (limits.NESTING, DUMP, scene(family(3000))),
    "parent cycle": ("form a cycle", DUMP, scene(family(5, 'parent = "o0"'))),
    "spawned models": (
        limits.DRAWN_TRIANGLES,
        f"{RENDER} --frames 1,",
        scene(SPAWNER, s_input="0 spawn ball\n" * 9000),
    ),
    "predictions in all": (
        limits.PREDICTED_POINTS,
        RENDER,
        scene("[[object]]\nmass = 0\ntrail.future = 100000\n" * 150),
    ),
}


@pytest.fixture(scope="module")
def capped():
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on memory")
    with capped_simcli() as run:
        yield run


def write(folder, files):
    for name, content in files.items():
        if callable(content):
            content(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_past_a_limit_the_refusal_comes_first(capped, tmp_path, name):
    limit, command, files = CASES[name]
    write(tmp_path, files)
    status, said = capped(tmp_path, command.split())
    for file in files:
        (tmp_path / file).unlink()
    assert status == 2, said
    assert (limit if isinstance(limit, str) else f"{limit.what} is over the limit of {limit.most:,}") in said
    assert {path.name for path in tmp_path.iterdir()} <= {"simcli-results"}


def test_the_cap_lets_ordinary_work_through_and_stops_large_work(capped, tmp_path):
    write(tmp_path, scene(f"{CUBE}[time]\nframes = 1"))
    assert capped(tmp_path, RENDER.split()) == (0, "")
    status, said = capped(
        tmp_path, [*DUMP.split(), "--set", "object.0.shape=sphere", "--set", "object.0.segments=7000"]
    )
    assert status == 3 and "out of memory" in said
