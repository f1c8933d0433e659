"""A fragment shader over the whole picture, in plain moderngl, with the driver's own filtering and sRGB."""

import moderngl
import numpy as np

from benchmarks.peers.plain_gl import FRAMEBUFFER_SRGB, SRGB8_ALPHA8

VERTEX = """#version 330
out vec2 v_uv;
void main() {
    v_uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(v_uv * 2.0 - 1.0, 0.0, 1.0);
}
"""


class PlainPass:
    def __init__(self, fragment, size, image):
        self.context = moderngl.create_context(330, standalone=True, backend="egl")
        self.renderer = self.context.info["GL_RENDERER"]
        with self.context as gl:
            program = gl.program(VERTEX, f"#version 330\n{fragment}")
            program["u_resolution"] = size
            texels = np.pad(image, ((0, 0), (0, 0), (0, 1)), constant_values=255)
            self.texture = gl.texture(image.shape[1::-1], 4, texels, internal_format=SRGB8_ALPHA8)
            self.texture.repeat_x = self.texture.repeat_y = False
            self.triangle = gl.vertex_array(program, [])
            self.target = gl.framebuffer(gl.texture(size, 4, internal_format=SRGB8_ALPHA8))
            gl.enable_direct(FRAMEBUFFER_SRGB)

    def draw(self):
        with self.context:
            self.target.use()
            self.texture.use()
            self.triangle.render(vertices=3)
            return np.frombuffer(self.target.read(components=4), np.uint8).reshape(*self.target.size[::-1], 4)

    def close(self):
        self.context.release()
