"""A plain, fast moderngl renderer for one lit batch: static buffers, one draw call, the driver's own filtering."""

import moderngl
import numpy as np

VERTEX = """
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec3 offset;
uniform mat4 to_clip;
out vec3 v_normal;
out vec2 v_uv;
void main() {
#if INSTANCED
    gl_Position = to_clip * vec4(position + offset, 1.0);
#else
    gl_Position = to_clip * vec4(position, 1.0);
#endif
    v_normal = normal;
#if TEXTURED
    v_uv = uv;
#endif
}
"""
FRAGMENT = """
in vec3 v_normal;
in vec2 v_uv;
uniform sampler2D image;
uniform vec3 tint, ambient, sun, towards;
out vec4 color;
void main() {
    vec3 base = tint;
#if TEXTURED
    base *= texture(image, v_uv).rgb;
#endif
    color = vec4(base * (ambient + sun * max(dot(normalize(v_normal), towards), 0.0)), 1.0);
}
"""
SRGB8_ALPHA8 = 0x8C43
FRAMEBUFFER_SRGB = 0x8DB9
FILTERS = {
    ("nearest", None): moderngl.NEAREST,
    ("linear", None): moderngl.LINEAR,
    ("nearest", "nearest"): moderngl.NEAREST_MIPMAP_NEAREST,
    ("linear", "nearest"): moderngl.LINEAR_MIPMAP_NEAREST,
    ("nearest", "linear"): moderngl.NEAREST_MIPMAP_LINEAR,
    ("linear", "linear"): moderngl.LINEAR_MIPMAP_LINEAR,
}


class PlainGl:
    """Takes a draw list of one untransformed batch, whose instances are only moved, under one directional light."""

    def __init__(self, draw_list):
        self.draw_list = draw_list
        self.context = moderngl.create_context(330, standalone=True, backend="egl")
        self.renderer = self.context.info["GL_RENDERER"]
        with self.context as gl:
            (batch,), (sun,) = draw_list.batches, draw_list.lights
            mesh, texture = batch.mesh, batch.material.texture
            head = (
                f"#version 330\n#define TEXTURED {int(bool(texture))}\n#define INSTANCED {int(bool(batch.instances))}"
            )
            self.program = gl.program(head + VERTEX, head + FRAGMENT)
            self.program["tint"], self.program["ambient"] = batch.material.color[:3], draw_list.ambient
            self.program["sun"], self.program["towards"] = sun.color, sun.towards
            streams = [(mesh.positions, "3f", "position"), (mesh.normals, "3f", "normal")]
            if texture:
                streams.append((mesh.uvs, "2f", "uv"))
                image = gl.texture(
                    texture.image.pixels.shape[1::-1], 4, texture.image.pixels, internal_format=SRGB8_ALPHA8
                )
                image.build_mipmaps()
                image.filter = (FILTERS[texture.minify, texture.mipmap], FILTERS[texture.magnify, None])
                image.use()
            if batch.instances:
                streams.append((batch.instances.transforms[:, :, 3], "3f/i", "offset"))
            self.instances = len(batch.instances.transforms) if batch.instances else 1
            buffers = [(gl.buffer(np.ascontiguousarray(array, np.float32)), *rest) for array, *rest in streams]
            self.triangles = gl.vertex_array(self.program, buffers, gl.buffer(mesh.triangles))
            color = gl.texture(draw_list.size, 4, internal_format=SRGB8_ALPHA8)
            self.target = gl.framebuffer(color, gl.depth_renderbuffer(draw_list.size))
            gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
            gl.enable_direct(FRAMEBUFFER_SRGB)
            gl.front_face = "cw"  # drawn upside down, so that the rows come back top first

    def draw(self):
        width, height = self.draw_list.size
        view = self.draw_list.view
        near, far = view.near, view.far
        to_view = np.eye(4)
        to_view[:3, :3], to_view[:3, 3] = view.rotation, -view.rotation @ view.position
        projection = np.diag([view.focal * height / width, -view.focal, (far + near) / (near - far), 0])
        projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
        pixels = np.empty((height, width, 4), np.uint8)
        with self.context:
            self.program["to_clip"].write((projection @ to_view).T.astype(np.float32).tobytes())
            self.target.use()
            self.target.clear(*self.draw_list.background, 1.0)
            self.triangles.render(instances=self.instances)
            self.target.read_into(pixels, components=4)
        return pixels

    def close(self):
        self.context.release()
