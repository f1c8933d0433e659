"""Writes tank.obj, tank.mtl and tank.png: `python make_tank.py [FOLDER]`.

The tank is built with +Y up and its barrel along +Z. It is then saved as a left-handed CAD program might save it: Z up,
Y mirrored, barrel along +X, faces wound clockwise, 2,000 units long. This line mends it:

    import = { up = "z", flip_axis = "y", flip_winding = true, heading = -90, scale = 0.00005 }
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

from simcli.formats.atomic import write_atomically
from simcli.formats.png import write_png
from simcli.maths import cross, dot, fractal_noise, length, normalize, sin_cos_degrees, total

SIDE = 512
# Left, top, width and height of each picture in the texture.
CAMOUFLAGE = (0, 0, 512, 288)
MARKING = (8, 304, 208, 80)
GRILLE = (232, 304, 128, 80)
WHEEL = (376, 304, 128, 128)
TREAD = (8, 400, 96, 96)
STEEL = (128, 400, 48, 96)
RUBBER = (200, 400, 48, 96)
LAMP = (272, 400, 48, 96)
GLYPHS = ("11110 10001 10001 11110 10100 10010 10001", "11111 00001 00010 00100 01000 01000 01000")  # R7


def paint():
    y, x = np.mgrid[:SIDE, :SIDE]
    points = np.stack([x / 70, y / 46], axis=-1)
    pixels = np.full((SIDE, SIDE, 3), (112, 128, 72), np.uint8)
    pixels[fractal_noise(points, seed=3, octaves=2) > 0.6] = (186, 170, 116)
    pixels[fractal_noise(points, seed=8, octaves=2) > 0.6] = (68, 86, 54)

    def area(region, color):
        """Fills it, with a margin so that mip levels do not mix neighbours."""
        left, top, width, height = region
        pixels[top - 8 : top + height + 8, left - 8 : left + width + 8] = color
        return pixels[top : top + height, left : left + width]

    for region, color in ((STEEL, (74, 80, 72)), (RUBBER, (42, 42, 44)), (LAMP, (255, 238, 176))):
        area(region, color)

    marking = area(MARKING, (112, 128, 72))
    for index, glyph in enumerate(GLYPHS):
        ink = np.array([[bit == "1" for bit in row] for row in glyph.split()]).repeat(8, axis=0).repeat(8, axis=1)
        marking[12:68, 60 + 50 * index : 100 + 50 * index][ink] = (244, 240, 224)

    grille = area(GRILLE, (74, 80, 72))
    grille[8:-8, 8:-8][y[8:72, :112] % 12 >= 6] = (28, 30, 28)

    wheel = area(WHEEL, (42, 42, 44))
    offsets = np.stack([x[:128, :128], y[:128, :128]], axis=-1) - 63.5
    for radius, color in ((51, (132, 146, 88)), (43, (86, 102, 60)), (17, (150, 160, 104)), (7, (52, 56, 50))):
        wheel[length(offsets) < radius] = color
    for bolt in circle(30, 6):
        wheel[length(offsets - bolt) < 5] = (40, 46, 36)

    tread = area(TREAD, (84, 80, 74))
    links = (y[:96, :96] + np.abs(x[:96, :96] - 48) // 4) % 48
    tread[links < 18] = (38, 36, 36)
    tread[(links >= 18) & (links < 24)] = (124, 118, 108)
    return pixels


def circle(radius, corners):
    return np.array([sin_cos_degrees(360 * (corner + 0.5) / corners) for corner in range(corners)]) * radius


def ring(axis, level, outline):
    """A flat outline, given in the other two axes in the order x, y, z."""
    return np.insert(np.array(outline, np.float64), "xyz".index(axis), level, axis=1)


def rectangle(u, v):
    return [(u[0], v[0]), (u[1], v[0]), (u[1], v[1]), (u[0], v[1])]


def texels(face, normal, region):
    """Camouflage is projected along the nearest axis. Any other picture fills the face, upright seen from outside."""
    if region == CAMOUFLAGE:
        x, y, z = face.T
        across, down = ((z, 800 - y), (z, x + 560), (x, 1000 - y))[np.abs(normal).argmax()]
        return np.stack([across + 880, down], axis=1) / 4.2
    right = normalize(cross((0, 1, 0) if abs(normal[1]) < 0.99 else (0, 0, 1), normal))
    flat = np.stack([dot(face, right), dot(face, cross(right, normal))], axis=1)
    low, high = flat.min(axis=0), flat.max(axis=0)
    return region[:2] + (flat - low) / (high - low) * region[2:]


def solid(*rings, sides=CAMOUFLAGE, ends=CAMOUFLAGE, special=None):
    """The faces of a convex body through the rings. `special` gives some sides, by number, another picture."""
    walls = [np.array([a[i - 1], a[i], b[i], b[i - 1]]) for a, b in pairwise(rings) for i in range(len(a))]
    regions = [(special or {}).get(number, sides) for number in range(len(walls))]
    inside = total(np.concatenate(rings)) / (len(rings) * len(rings[0]))
    for face, region in zip([*walls, rings[0], rings[-1]], [*regions, ends, ends], strict=True):
        normal = normalize(total(cross(face, np.roll(face, -1, axis=0))))
        if dot(normal, face[0] - inside) < 0:
            face, normal = face[::-1], -normal
        if region:
            yield face, normal, texels(face, normal, region)


def tube(axis, centre, *levels_and_radii, corners=10, **pictures):
    return solid(*(ring(axis, level, circle(r, corners) + centre) for level, r in levels_and_radii), **pictures)


def box(x, y, z, **pictures):
    return solid(*(ring("y", level, rectangle(x, z)) for level in y), **pictures)


def running_gear(side):
    outline = [(0, z) for z in range(-540, 541, 135)] + [(70, 650), (140, 755), (215, 790), (285, 750)]
    outline += [(305, z) for z in range(670, -671, -134)] + [(285, -760), (215, -800), (140, -765), (70, -655)]
    outer = np.array(outline, np.float64)
    along = normalize(np.roll(outer, -1, axis=0) - np.roll(outer, 1, axis=0))
    inner = outer + along[:, ::-1] * (30, -30)
    for i in range(len(outer)):
        link = [outer[i - 1], outer[i], inner[i], inner[i - 1]]
        rings = (ring("x", side * x, link) for x in (320, 510))
        yield from solid(*rings, sides=None, ends=STEEL, special={1: TREAD, 3: RUBBER})
    wheels = [(132, z, 105) for z in range(-460, 461, 230)] + [(205, 678, 76), (205, -688, 76)]
    for y, z, radius in wheels:
        yield from tube("x", (y, z), (side * 300, radius), (side * 495, radius), corners=12, sides=RUBBER, ends=WHEEL)
    fender = [(315, -790), (315, 700), (262, 815), (280, 822), (337, 705), (337, -790)]
    yield from solid(*(ring("x", side * x, [fender[i] for i in (0, 1, 4, 5)]) for x in (300, 525)))
    yield from solid(*(ring("x", side * x, fender[1:5]) for x in (300, 525)))
    yield from tube("z", (side * 250, 395), (570, 36), (690, 36), corners=8, sides=STEEL, ends=LAMP)
    yield from tube("x", (420, -728), (side * 40, 66), (side * 300, 66), sides=STEEL, ends=STEEL)


def turret():
    half = np.array([(130, 330), (290, 150), (290, -190), (170, -380)], np.float64)
    plan = np.concatenate([half, half[::-1] * (-1, 1)])
    levels = ((470, 0.88), (510, 1), (660, 0.82), (690, 0.66))
    yield from solid(*(ring("y", y, plan * size) for y, size in levels), special={10: MARKING, 14: MARKING})
    yield from tube("x", (585, 290), (-105, 72), (105, 72), corners=8)
    yield from tube("z", (0, 585), (330, 54), (480, 40))
    yield from tube("z", (0, 585), (480, 31), (1090, 25))
    yield from tube("z", (0, 585), (760, 30), (780, 40), (860, 40), (880, 28))
    yield from tube("z", (0, 585), (1080, 26), (1100, 41), (1200, 41), sides=STEEL, ends=RUBBER)
    yield from tube("y", (75, -70), (685, 100), (728, 96), sides=STEEL)
    yield from tube("y", (75, -70), (728, 106), (742, 104), (760, 58))
    yield from box((-140, -70), (685, 722), (50, 120), sides=STEEL, ends=STEEL)
    yield from tube("y", (-125, -190), (685, 9), (980, 4), corners=4, sides=RUBBER, ends=RUBBER)


def tank():
    belly = [(80, -640), (80, 600), (250, 780), (320, 760), (320, -770), (200, -760)]
    yield from solid(ring("x", -318, belly), ring("x", 318, belly))
    decks = ((320, 455, (-770, 760)), (470, 345, (-640, 400)))
    yield from solid(*(ring("y", y, rectangle((-x, x), z)) for y, x, z in decks))
    yield from box((-230, 230), (470, 486), (-610, -410), sides=STEEL, ends=GRILLE)
    yield from box((-90, 90), (410, 468), (420, 530), special={3: GRILLE})
    yield from turret()
    for side in (-1, 1):
        yield from running_gear(side)


def as_obj(faces):
    statements = {}

    def index(keyword, values, digits):
        known = statements.setdefault(keyword, {})
        line = " ".join([keyword, *(f"{round(value, digits) + 0.0:g}" for value in values.tolist())])
        return known.setdefault(line, len(known) + 1)

    # Negating Y mirrors the tank. Its faces keep their order of corners, so they turn inside out.
    to_file = [2, 0, 1]
    polygons = []
    for face, normal, pixels in faces:
        facing = index("vn", normal[to_file] * (1, -1, 1), 3)
        points = [index("v", point[to_file] * (1, -1, 1), 1) for point in face]
        uvs = [index("vt", pixel / SIDE * (1, -1) + (0, 1), 4) for pixel in pixels]
        polygons.append(" ".join(["f", *(f"{v}/{vt}/{facing}" for v, vt in zip(points, uvs, strict=True))]))
    vertices = [line for keyword in ("v", "vt", "vn") for line in statements[keyword]]
    return "\n".join(["# Written by make_tank.py", "mtllib tank.mtl", *vertices, "usemtl paint", *polygons, ""])


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    write_atomically(folder / "tank.obj", as_obj(tank()))
    write_atomically(folder / "tank.mtl", "newmtl paint\nKd 1 1 1\nmap_Kd tank.png\n")
    write_png(folder / "tank.png", paint(), small=True)
