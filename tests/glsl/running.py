"""Runs one shader over arrays of inputs, with no rasteriser."""

from dataclasses import dataclass

import numpy as np

from simcli import glsl
from simcli.compiler import Array, Routine, Stopped, lane_index, lift
from simcli.glsl.library.operators import DTYPES

ENGINES = ("numpy", "compiled")


@dataclass(frozen=True)
class Texture:
    """Levels of float RGBA, with the first row at v = 0."""

    levels: tuple
    nearest: bool = False
    repeats: bool = False
    mixes_levels: bool = True


class _Sampler:
    def __init__(self, texels, start, sizes, nearest, repeats, mixes_levels):
        self._texels, self._sizes = texels, sizes
        self._nearest, self._repeats, self._mixes_levels = nearest, repeats, mixes_levels
        self._starts = np.cumsum([start, *(4 * width * height for width, height in sizes)])[:-1]

    def levels(self):
        return len(self._sizes)

    def size(self, level):
        return tuple(
            np.choose(lift(level), np.int32(sides).tolist()).astype(np.int32)
            for sides in zip(*self._sizes, strict=True)
        )

    def fetch(self, x, y, level):
        start = np.choose(lift(level), self._starts.tolist()).astype(np.int32)
        return self._texels.gather(start + (y * self.size(level)[0] + x) * 4, 4)

    def sample(self, u, v, lod, offset):
        if len(self._sizes) == 1:
            return self._filtered(u, v, np.int32(0), offset)
        detail = np.clip(lod(), 0, len(self._sizes) - 1)
        if not self._mixes_levels:
            return self._filtered(u, v, np.ceil(detail - 0.5).astype(np.int32), offset)
        finer, coarser = (self._filtered(u, v, level(detail).astype(np.int32), offset) for level in (np.floor, np.ceil))
        return _mixed(finer, coarser, detail - np.floor(detail))

    def _filtered(self, u, v, level, offset):
        (width, height), (right, down), half = self.size(level), offset or (0, 0), 0 if self._nearest else 0.5
        x, y = u * width.astype(np.float32) + (right - half), v * height.astype(np.float32) + (down - half)

        def texel(across, along):
            places = [np.floor(at).astype(np.int32) + more for at, more in ((x, across), (y, along))]
            pairs = zip(places, (width, height), strict=True)
            return self.fetch(*(at % side if self._repeats else np.clip(at, 0, side - 1) for at, side in pairs), level)

        if self._nearest:
            return texel(0, 0)
        return _mixed(*(_mixed(texel(0, row), texel(1, row), x - np.floor(x)) for row in (0, 1)), y - np.floor(y))


def _mixed(a, b, share):
    return tuple(p + (q - p) * share for p, q in zip(a, b, strict=True))


def _shade(given, uniforms, texels, found, count, *, key):
    shader, textures = key
    lane, planes = lane_index(), iter(range(1 << 20))

    def read(kind):
        return given[lane + next(planes) * count].view(DTYPES[kind]) if kind != "bool" else read("uint") != 0

    inputs = {name: tuple(map(read, port.type.scalars)) for name, port in shader.inputs.items() if port.used}
    result = shader.run(inputs, uniforms, {name: _Sampler(texels, *facts) for name, *facts in textures})
    values = [value for output in result.outputs.values() for value in output]
    for plane, value in enumerate([*values, result.discarded.astype(np.uint32)]):
        found[lane + plane * count] = value.view(np.uint32)


_ROUTINE = Routine(_shade, [Array(np.uint32), Array(np.uint32), Array(np.float32), Array(np.uint32, True), np.int32])


def compiled(text, stage="fragment", file="a.frag"):
    return glsl.compile_shader(glsl.expand(text, file), stage)


def run(shader, engine, count, inputs=(), uniforms=(), textures=()):
    """Inputs and outputs have a row for each lane, and each four lanes are a quad. Also gives `discarded`."""
    planes = [np.zeros((1, count), np.uint32)]
    for name, port in shader.inputs.items():
        if port.used:
            values = np.asarray(dict(inputs).get(name, 0)).astype(DTYPES[port.type.scalar.replace("bool", "uint")])
            values = values.reshape(count, -1) if values.size == count * port.type.size else values
            planes.insert(-1, np.broadcast_to(values, (count, port.type.size)).T.view(np.uint32))
    texels, facts = np.zeros(4, np.float32), []
    for name, texture in dict(textures).items():
        sizes = tuple(level.shape[1::-1] for level in texture.levels)
        facts.append((name, len(texels), sizes, texture.nearest, texture.repeats, texture.mixes_levels))
        texels = np.concatenate([texels, *(np.float32(level).ravel() for level in texture.levels)])
    ends = np.cumsum([0, *(port.type.size for port in shader.outputs.values())])
    found = np.zeros((ends[-1] + 1, count), np.uint32)
    kernel, given = _ROUTINE.build(engine, (shader, tuple(facts))), np.ascontiguousarray(np.concatenate(planes))
    try:
        kernel(given, shader.pack(dict(uniforms)), texels, found, count, lanes=range(count))
    except Stopped as stop:
        raise shader.overrun(stop.code) from None
    ports = zip(shader.outputs.items(), ends, ends[1:], strict=False)
    outputs = {name: found[start:end].T.view(DTYPES[port.type.scalar]) for (name, port), start, end in ports}
    return outputs | {"discarded": found[-1] != 0}


def quad_pixels(width, height):
    """The column and the row of each lane of a picture whose sides are even."""
    rows, columns = np.mgrid[:height, :width].reshape(2, height // 2, 2, width // 2, 2).swapaxes(2, 3).reshape(2, -1)
    return columns, rows


def draw(shader, engine, size, uniforms=(), textures=()):
    """The first output for each pixel, and 0 where it is discarded. Each input is the pixel's place from 0 to 1."""
    columns, rows = quad_pixels(*size)
    place = np.stack([columns + 0.5, rows + 0.5, np.full(len(rows), 0.5), np.ones(len(rows))], 1)
    inputs = {name: (place / (*size, 1, 1))[:, np.arange(port.type.size) % 4] for name, port in shader.inputs.items()}
    found = run(shader, engine, len(rows), inputs | {"gl_FragCoord": place}, uniforms, textures)
    discarded = found.pop("discarded")
    colors = next(iter(found.values()), np.zeros((len(rows), 4), np.float32))
    picture = np.empty((size[1], size[0], colors.shape[1]), colors.dtype)
    picture[rows, columns] = np.where(discarded[:, None], 0, colors)
    return picture
