"""What `#version` and `#extension` allow. Every version up to 3.30 is read as 3.30, as `--backend gl` reads it."""

from dataclasses import dataclass, field

DESKTOP_VERSIONS = (110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460)
ES_VERSIONS = (100, 300, 310, 320)

# Each with the version whose additions it brings, as far as simcli has them.
EXTENSIONS = {
    "GL_ARB_arrays_of_arrays": 430,
    "GL_ARB_draw_buffers": 330,
    "GL_ARB_draw_instanced": 330,
    "GL_ARB_explicit_attrib_location": 330,
    "GL_ARB_explicit_uniform_location": 430,
    "GL_ARB_gpu_shader5": 400,
    "GL_ARB_separate_shader_objects": 410,
    "GL_ARB_shader_bit_encoding": 330,
    "GL_ARB_shader_texture_lod": 330,
    "GL_ARB_shading_language_420pack": 420,
    "GL_ARB_shading_language_packing": 330,
    "GL_ARB_uniform_buffer_object": 330,
    "GL_EXT_shader_texture_lod": 330,
    "GL_OES_standard_derivatives": 330,
}


@dataclass
class Dialect:
    version: int = 330
    es: bool = False
    """ES has no implicit conversions."""
    extensions: set[str] = field(default_factory=set)
    """Those that the shader enables, whether simcli has them or not."""

    def has(self, version: int) -> bool:
        return self.version >= version or any(EXTENSIONS.get(name) == version for name in self.extensions)

    @property
    def exceeds_330(self) -> bool:
        """If so, a word that simcli does not know may be valid, and is reported as unsupported and not as wrong."""
        return self.version > 330 or any(EXTENSIONS.get(name) != 330 for name in self.extensions)
