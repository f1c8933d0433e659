"""Reads a shader's files, those that they include, and the textures of a Shadertoy file's channels."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from simcli.base.errors import InputError, warn
from simcli.base.limits import Limit
from simcli.formats.text import read_text
from simcli.glsl import shadertoy
from simcli.glsl.source import ShaderSource, expand
from simcli.model.geometry import Image, Shader, Texture, include_name
from simcli.model.spec.looks import PASS_UNIFORMS, ShaderSpec, TextureSpec
from simcli.model.values import Color
from simcli.scene.places import Place

SHADER_SUFFIXES = (".glsl", ".frag", ".fs")

_NAMED_PASSES = Limit("named passes", 32, "Name only those that a later pass reads.")
_NAME = re.compile(r"[A-Za-z0-9]+(_[A-Za-z0-9]+)*")
_BLACK = Texture(Image(np.array([[(0, 0, 0, 255)]], np.uint8), linear=True))


def is_shadertoy_file(path: Path) -> bool:
    try:
        return path.suffix.lower() in SHADER_SUFFIXES and shadertoy.is_shadertoy(expand(read_text(path), str(path)))
    except InputError:
        return False


class ShaderLoader:
    def __init__(self, load_texture: Callable[[TextureSpec, Place], Texture]) -> None:
        self._load_texture = load_texture
        self._pass_names: list[str] = []

    def material(self, spec: ShaderSpec, place: Place) -> Shader:
        for key in ("hdr", "name"):
            if getattr(spec, key):
                raise (place / key).error(f"only a [[pass]] takes `{key}`", "Remove it.")
        return self._shader(spec, place, ())

    def screen_pass(self, spec: ShaderSpec, place: Place) -> Shader:
        """Passes are loaded in their order."""
        if spec.vertex:
            raise (place / "vertex").error("a pass has no vertex shader", "Remove it.")
        if spec.name:
            self._check_name(spec.name, place / "name")
        filled = [name for name in shadertoy.CHANNELS if f"channel{name[-1]}" in self._pass_names]
        # The first channel is the picture so far, unless the shader's file is the whole scene.
        if Path(place.source.file).suffix.lower() not in SHADER_SUFFIXES:
            filled.append("iChannel0")
        shader = self._shader(spec, place, tuple(filled))
        self._pass_names.append(spec.name)
        return shader

    def _check_name(self, name: str, place: Place) -> None:
        if not _NAME.fullmatch(name):
            raise place.error(f"u_{name} is not a name in GLSL", "Use letters, digits and single underscores.")
        if name in self._pass_names:
            raise place.error(f"an earlier pass has the name {name!r}", "Choose another.")
        if f"u_{name}" in PASS_UNIFORMS:
            raise place.error(f"u_{name} is a uniform that every pass has", "Choose another name.")
        place.within(_NAMED_PASSES, 1 + sum(map(bool, self._pass_names)))

    def _shader(self, spec: ShaderSpec, place: Place, filled_channels: tuple[str, ...]) -> Shader:
        includes: dict[str, str] = {}

        def read(path: str) -> str:
            if (name := include_name(path, str(spec.fragment))) not in includes:
                includes[name] = read_text(path)
            return includes[name]

        fragment, vertex = read_text(spec.fragment), read_text(spec.vertex) if spec.vertex else None
        source = expand(fragment, str(spec.fragment), read)
        if vertex is not None:
            expand(vertex, str(spec.vertex), read)
        channels = self._channels(source, spec, place, filled_channels) if shadertoy.is_shadertoy(source) else {}
        textures = {
            name: self._load_texture(item, place / "textures" / name)
            for name, item in spec.textures.items()
            if name not in channels
        }
        return Shader(
            fragment,
            str(spec.fragment),
            vertex,
            str(spec.vertex or ""),
            tuple((name, value.linear if isinstance(value, Color) else value) for name, value in spec.uniforms.items()),
            tuple((textures | channels).items()),
            tuple(includes.items()),
            spec.hdr,
            spec.name,
        )

    def _channels(
        self, source: ShaderSource, spec: ShaderSpec, place: Place, filled: tuple[str, ...]
    ) -> dict[str, Texture]:
        channels = {
            name: self._channel(item, place / "textures" / name)
            for name, item in spec.textures.items()
            if name in shadertoy.CHANNELS
        }
        for name, (written, line) in shadertoy.channel_files(source).items():
            if name not in channels:
                path = Path(source.origin(line)[0]).parent / written.replace("\\", "/")
                try:
                    channels[name] = self._channel(TextureSpec(file=path), place / "fragment")
                except InputError as error:
                    problem = f"{name} cannot be read from {written!r}: {error.problem}"
                    raise source.error(line, problem, error.remedy or "Name an image file.") from None
        for name, line in shadertoy.channels_read(source).items():
            if name not in channels and name not in filled:
                file, number, _ = source.origin(line)
                warn(f'{file}: line {number}: nothing sets {name}, so it is black. Add the line: #{name} "image.png"')
                channels[name] = _BLACK
        return channels

    def _channel(self, spec: TextureSpec, place: Place) -> Texture:
        """Shadertoy gives an image's bytes as they are, with the bottom row first."""
        texture = self._load_texture(spec, place)
        return replace(texture, image=Image(np.ascontiguousarray(texture.image.pixels[::-1]), linear=True))
