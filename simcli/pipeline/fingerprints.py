"""What a picture depends on, and digests of that which are the same on every machine and in every folder.

A frame is a pure function of a bare scene and a bare snapshot, which hold nothing of users' code. So they are all that
a remote worker needs, and a frame on disk is current exactly when they and simcli's drawing code are unchanged.
"""

import dataclasses
import functools
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import xxhash

from simcli.base.version import __version__
from simcli.model.scene import Scene
from simcli.model.spec.document import SceneSpec
from simcli.model.state import Snapshot

_PACKAGE = Path(__file__).parent.parent
_DRAWING_CODE = ("render/**/*.py", "render/gl/glsl/*.*", "maths/*.py", "model/**/*.py", "assets/primitives.py")
_FILE_NAMES = ("fragment_file", "vertex_file")
_NUMBERS_AT_ONCE = 1 << 16


def fingerprint(*values: Any) -> str:
    """Covers numbers, text, arrays, and containers and dataclasses of them. Where a file lay is left out."""
    return xxhash.xxh3_128_hexdigest(_spell(values, {}).encode(errors="surrogatepass"))


@functools.cache
def build_id() -> str:
    """The version, and a digest of the code that draws, since many commits of a clone share one version."""
    digest = xxhash.xxh3_64()
    for pattern in _DRAWING_CODE:
        for source in sorted(_PACKAGE.glob(pattern), key=Path.as_posix):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__}+{digest.hexdigest()[:8]}"


def _spell(value: Any, arrays: dict[int, str]) -> str:
    """`arrays` holds the digests found so far, since objects share assets."""
    if isinstance(value, float):
        return float.hex(value + 0.0)  # the sign of a zero can differ between machines
    if isinstance(value, (tuple, list)):
        return f"({','.join([_spell(item, arrays) for item in value])})"
    if value is None or isinstance(value, (int, str)):
        return ascii(value)
    if isinstance(value, np.ndarray):
        if id(value) not in arrays:
            arrays[id(value)] = _digest_array(value)
        return arrays[id(value)]
    if isinstance(value, np.generic):
        return _spell(value.item(), arrays)
    if isinstance(value, dict):
        return _spell(list(value.items()), arrays)
    if isinstance(value, frozenset):
        return _spell(sorted(value), arrays)
    if isinstance(value, PurePath):
        return "file"
    kind: type = type(value)
    return _spell([getattr(value, name) for name in _fields_of(kind)], arrays)


@functools.cache
def _fields_of(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.name not in _FILE_NAMES]


def _digest_array(array: np.ndarray[Any, Any]) -> str:
    digest, numbers = xxhash.xxh3_128(), array.ravel()
    for start in range(0, len(numbers), _NUMBERS_AT_ONCE):
        some = numbers[start : start + _NUMBERS_AT_ONCE]
        digest.update((some + 0.0 if array.dtype.kind == "f" else some).data)
    return f"{array.dtype.str}{array.shape}{digest.hexdigest()}"


def bare_scene(scene: Scene) -> Scene:
    spec = scene.spec
    looks = SceneSpec(
        time=replace(spec.time, frames=1),
        render=spec.render,
        light=spec.light,
        sky=spec.sky,
        camera=replace(spec.camera, controller=None, mode=()),
        object=tuple(replace(item, controller=None) for item in spec.object),
        bodies=spec.bodies,
        pass_=spec.pass_,
    )
    return replace(scene, name="", path=None, spec=looks, events=(), controllers={}, forces={}, engine=None)


def bare_snapshot(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, state=replace(snapshot.state, memory=None, plugin_states={}, happenings=()))
