"""Meshes, instances and textures on the device. Each is uploaded once and freed when its source is gone."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from simcli.base.arrays import U8, U16, Bools
from simcli.model.geometry import Image, Instances, Mesh, Texture
from simcli.render import srgb
from simcli.render.gl import calls
from simcli.render.gl.context import Context
from simcli.render.mipmaps import mip_chain
from simcli.render.shaders.inputs import ATTRIBUTES

T = TypeVar("T")

Stream = tuple[Any, ...]
"""A buffer, its layout and the attributes that it feeds, as moderngl takes them."""

_FAR_OFF = 4
"""A mesh this many times its own size from its origin also keeps what float32 rounds off its positions."""

_ABSENT = {**ATTRIBUTES, "a_position_rest": (0, 0, 0), "a_uvs12": (0, 0, 0, 0), "a_uvs34": (0, 0, 0, 0)}


class MeshBuffers:
    def __init__(self, context: Context, mesh: Mesh) -> None:
        rounded = mesh.positions.astype(np.float32)
        low, high = mesh.bounds
        far_off = np.abs(low + high).max() / 2 > _FAR_OFF * (high - low).max()
        arrays = {
            "a_position": rounded,
            "a_position_rest": mesh.positions - rounded if far_off else None,
            "a_normal": mesh.normals,
            "a_tangent": mesh.tangents,
            "a_uv": mesh.uvs,
            "a_color": mesh.colors,
            **{f"a_{name}": array for name, array in mesh.paired_uvs.items()},
        }
        self.streams: dict[str, Stream] = {
            name: (context.objects.buffer(np.ascontiguousarray(array, np.float32)), f"{array.shape[1]}f", name)
            for name, array in arrays.items()
            if array is not None
        }
        self.indices = context.objects.buffer(np.ascontiguousarray(mesh.triangles, np.int32))

    def release(self) -> None:
        self.indices.release()
        for buffer, *_ in self.streams.values():
            buffer.release()


class InstanceBuffer:
    """Holds every instance, or only those in view where that saves much."""

    def __init__(self, context: Context, instances: Instances) -> None:
        transforms = instances.transforms
        self.origins = np.ascontiguousarray(transforms[:, :, 3].T)
        self.stretches = np.sqrt(np.einsum("kij,kij->k", transforms[:, :, :3], transforms[:, :, :3]))
        """No instance makes anything longer by more than this."""
        self.bounds = np.array([self.origins.min(axis=1), self.origins.max(axis=1)])
        self._records = np.zeros((len(transforms), 23), np.float32)
        for column in range(4):
            self._records[:, 4 * column : 4 * column + 3] = transforms[:, :, column]
        self._records[:, 15] = 1
        self._records[:, 16:19] = transforms[:, :, 3] - self._records[:, 12:15]
        self._records[:, 19:] = 1 if instances.colors is None else instances.colors
        self._buffer = context.objects.buffer(self._records)
        self._is_whole = True
        self.stream: Stream = (self._buffer, "16f 3f 4f/i", "a_instance", "a_instance_rest", "a_instance_color")

    def select(self, wanted: Bools | None) -> int:
        """Returns how many instances to draw."""
        whole = wanted is None or np.count_nonzero(wanted) > 0.8 * len(wanted)
        records = self._records if whole or wanted is None else self._records.compress(wanted, axis=0)
        if len(records) and not (whole and self._is_whole):
            self._buffer.orphan()
            self._buffer.write(records)
            self._is_whole = bool(whole)
        return len(records)

    def release(self) -> None:
        self._buffer.release()


class Resources:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._held: dict[tuple[weakref.ref[Any], Hashable], Any] = {}
        self.absent: dict[str, Stream] = {
            name: (context.objects.buffer(np.array(value, np.float32)), f"{len(value)}f/r", name)
            for name, value in _ABSENT.items()
        }
        """What an attribute reads as where a batch has no such array."""

    def __len__(self) -> int:
        return len(self._held)

    def mesh(self, mesh: Mesh) -> MeshBuffers:
        return self._get(mesh, "mesh", lambda: MeshBuffers(self._context, mesh))

    def instances(self, instances: Instances) -> InstanceBuffer:
        return self._get(instances, "instances", lambda: InstanceBuffer(self._context, instances))

    def atlas(self, texture: Texture) -> Any:
        """Every mip level in one image, for the built-in shader, which filters for itself."""
        image, mipmapped = texture.image, texture.mipmap is not None
        return self._get(image, mipmapped, lambda: self._upload(_atlas(image) if mipmapped else image.pixels))

    def sampler(self, texture: Texture) -> Any:
        """An ordinary OpenGL texture, for users' shaders."""
        settings = (texture.magnify, texture.minify, texture.mipmap, texture.wrap_u, texture.wrap_v)
        return self._get(texture.image, settings, lambda: self._filtered(texture))

    def release_unused(self) -> None:
        for key in [key for key in self._held if key[0]() is None]:
            self._held.pop(key).release()

    def _get(self, source: object, form: Hashable, make: Callable[[], T]) -> T:
        key = (weakref.ref(source), form)
        if key not in self._held:
            self._held[key] = make()
        return self._held[key]

    def _upload(self, texels: U8 | U16) -> Any:
        size = (texels.shape[1], texels.shape[0])
        self._context.check_size("a texture", size)
        return self._context.objects.texture(size, 4, texels, dtype="f1" if texels.itemsize == 1 else "nu2")

    def _filtered(self, texture: Texture) -> Any:
        """Texels go up in linear light, since drivers only approximate the sRGB curve."""
        linear = texture.image.linear
        result = self._upload(srgb.decode(texture.image.pixels, linear=linear))
        if texture.mipmap is not None:
            result.build_mipmaps()
            for level, pixels in enumerate(mip_chain(texture.image)[1:], 1):
                result.write(srgb.decode(pixels, linear=linear), level=level)
        result.filter = (calls.FILTERS[texture.minify, texture.mipmap], calls.FILTERS[texture.magnify, None])
        result.use(self._context.objects.default_texture_unit)
        for axis, wrap in ((calls.TEXTURE_WRAP_S, texture.wrap_u), (calls.TEXTURE_WRAP_T, texture.wrap_v)):
            self._context.calls.texture_parameter(calls.TEXTURE_2D, axis, calls.WRAP_MODES[wrap])
        return result


def _atlas(image: Image) -> U8:
    """The smaller levels lie in a row along the longer side of the first, as `texture.glsl` expects."""
    levels = list(mip_chain(image))
    tall = image.pixels.shape[0] > image.pixels.shape[1]
    if tall:
        levels = [level.swapaxes(0, 1) for level in levels]
    short, long = levels[0].shape[:2]
    atlas = np.zeros((short + max(short // 2, 1), long, 4), np.uint8)
    atlas[:short] = levels[0]
    for halvings, level in enumerate(levels[1:]):
        start = long - (long >> halvings)
        atlas[short : short + level.shape[0], start : start + level.shape[1]] = level
    return np.ascontiguousarray(atlas.swapaxes(0, 1) if tall else atlas)
