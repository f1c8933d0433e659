"""Short ways to write shaders, and to check the 16 × 16 pictures that they give."""

import numpy as np

from simcli.model.drawlist import Batch
from simcli.model.geometry import Material, Shader
from tests.support.drawing import draw, perspective, wall
from tests.support.raycast import to_levels

CENTRES = np.arange(16) + 0.5
WHITE = "out vec4 c;\nvoid main() { c = vec4(1.0); }"


def shader(fragment, vertex=None, textures=None, *, includes=(), hdr=False, name="", **uniforms):
    given = tuple(uniforms.items()), tuple((textures or {}).items())
    return Shader(fragment, "my.frag", vertex, "my.vert", *given, tuple(dict(includes).items()), hdr, name)


def giving(declarations, value, **more):
    return shader(f"{declarations}\nout vec4 result;\nvoid main() {{ result = vec4({value}); }}", **more)


def on_wall(backend, the_shader, **settings):
    return draw(backend, perspective(Batch(wall(2), Material(shader=the_shader), object_id=5), **settings))


def assert_rgb(frame, *linear):
    expected = to_levels(np.dstack([np.broadcast_to(channel, (16, 16)) for channel in linear]))
    np.testing.assert_allclose(frame.color[..., :3], expected, atol=0.75)
