"""A plain, fast moderngl renderer: static buffers, instancing, frustum culling, and the driver's own filters and sRGB.

It draws what the benchmarks need: a perspective view under one directional light, with lit meshes that are not rotated.
"""

import moderngl
import numpy as np

VERTEX = """
in vec3 position, normal, offset;
in vec2 uv;
in mat3 shape;
in vec4 tint;
uniform mat4 to_clip;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_tint;
void main() {
    vec3 point = position;
    if (SHAPED) point = point * shape;
    if (INSTANCED) point += offset;
    gl_Position = to_clip * vec4(point, 1.0);
    v_normal = normal;
    v_uv = uv;
    v_tint = tint;
}
"""
FRAGMENT = """
in vec3 v_normal;
in vec2 v_uv;
in vec4 v_tint;
uniform sampler2D image;
uniform vec4 base;
uniform vec3 ambient, sun, towards;
out vec4 color;
void main() {
    color = base;
    if (TINTED) color *= v_tint;
    if (TEXTURED) color *= texture(image, v_uv);
    if (RIM > 0.0) color.a *= smoothstep(0.0, RIM, 1.0 - 2.0 * length(v_uv - 0.5));
    if (MASKED && color.a < 0.5) discard;
    if (LIT) color.rgb *= ambient + sun * max(dot(normalize(v_normal), towards), 0.0);
}
"""
SRGB8_ALPHA8 = 0x8C43
FRAMEBUFFER_SRGB = 0x8DB9
BLENDS = {"blend": moderngl.DEFAULT_BLENDING, "add": (moderngl.SRC_ALPHA, moderngl.ONE)}


class PlainGl:
    def __init__(self, draw_list):
        self.draw_list = draw_list
        self.context = moderngl.create_context(330, standalone=True, backend="egl")
        self.renderer = self.context.info["GL_RENDERER"]
        with self.context as gl:
            self.batches = [_Batch(gl, batch, draw_list) for batch in draw_list.batches]
            color = gl.texture(draw_list.size, 4, internal_format=SRGB8_ALPHA8)
            self.target = gl.framebuffer(color, gl.depth_renderbuffer(draw_list.size))
            gl.enable_direct(FRAMEBUFFER_SRGB)
            gl.front_face = "cw"  # drawn upside down, so that the rows come back top first

    def draw(self):
        width, height = self.draw_list.size
        pixels = np.empty((height, width, 4), np.uint8)
        with self.context as gl:
            self.target.depth_mask = True
            self.target.use()
            self.target.clear(*self.draw_list.background, 1.0)
            for order, batch in enumerate(self.batches):
                batch.draw(gl, self._to_clip(batch.source, len(self.batches) - order))
            self.target.read_into(pixels, components=4)
        return pixels

    def close(self):
        self.context.release()

    def _to_clip(self, batch, sky_layer):
        (width, height), view = self.draw_list.size, self.draw_list.view
        near, far = view.near, view.far
        projection = np.diag([view.focal * height / width, -view.focal, (far + near) / (near - far), 0])
        projection[2, 3], projection[3, 2] = 2 * far * near / (near - far), -1
        to_view = np.vstack([batch.transform, (0, 0, 0, 1)])
        if batch.space == "world":
            to_view[:3, 3] -= view.position
        if batch.space != "view":
            to_view[:3] = view.rotation @ to_view[:3]
        if batch.space == "sky":
            projection[2] = projection[3] * (1 - 1e-6 * sky_layer)
        return projection @ to_view


class _Batch:
    def __init__(self, gl, batch, draw_list):
        self.source = batch
        mesh, material, copies = batch.mesh, batch.material, batch.instances
        switches = {
            "INSTANCED": copies is not None,
            "SHAPED": copies is not None and (copies.transforms[:, :, :3] != np.eye(3)).any(),
            "TINTED": copies is not None and copies.colors is not None,
            "TEXTURED": material.texture is not None,
            "MASKED": material.alpha_mode == "mask",
            "LIT": not material.unlit,
            "RIM": float(material.disc_rim or 0),
        }
        head = "#version 330\n" + "".join(f"#define {name} {str(value).lower()}\n" for name, value in switches.items())
        self.program = gl.program(head + VERTEX, head + FRAGMENT)
        self.program["base"] = material.color
        if switches["LIT"]:
            (sun,) = draw_list.lights
            self.program["ambient"] = draw_list.ambient
            self.program["sun"], self.program["towards"] = sun.color, sun.towards
        self.image = material.texture and _texture(gl, material.texture)
        arrays = {"position": mesh.positions, "normal": mesh.normals, "uv": mesh.uvs}
        streams = [
            (gl.buffer(array.astype(np.float32)), f"{array.shape[1]}f", name)
            for name, array in arrays.items()
            if name in self.program
        ]
        if copies is not None:
            shapes = copies.transforms[:, :, :3].reshape(-1, 9)
            arrays = {"offset": copies.transforms[:, :, 3], "shape": shapes, "tint": copies.colors}
            used = {name: array for name, array in arrays.items() if name in self.program}
            self.copies = np.hstack(list(used.values()), dtype=np.float32)
            self.origins = np.ascontiguousarray(self.copies[:, :3].T)
            self.reach = np.linalg.norm(shapes, axis=1).max() * np.linalg.norm(mesh.positions, axis=1).max()
            self.in_view = gl.buffer(self.copies, dynamic=True)
            streams.append((self.in_view, " ".join(f"{array.shape[1]}f" for array in used.values()) + "/i", *used))
        self.triangles = gl.vertex_array(self.program, streams, gl.buffer(mesh.triangles))

    def draw(self, gl, to_clip):
        material = self.source.material
        blend = BLENDS.get(material.alpha_mode)
        flags = moderngl.DEPTH_TEST * self.source.depth_test | moderngl.CULL_FACE * (not material.double_sided)
        gl.enable_only(flags | moderngl.BLEND * bool(blend))
        if blend:
            gl.blend_func = blend
            gl.fbo.depth_mask = False
        if self.image:
            self.image.use()
        self.program["to_clip"].write(to_clip.T.astype(np.float32).tobytes())
        self.triangles.render(instances=self._cull(to_clip) if self.source.instances else 1)

    def _cull(self, to_clip):
        planes = np.vstack([to_clip[3] + to_clip[:2], to_clip[3] - to_clip[:2]])
        planes = (planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)).astype(np.float32)
        heights = np.einsum("pa,ak->pk", planes[:, :3], self.origins) + planes[:, 3:]
        visible = self.copies.compress(heights.min(axis=0) > -self.reach, axis=0)
        self.in_view.write(visible)
        return len(visible)


def _texture(gl, texture):
    pixels = texture.image.pixels
    image = gl.texture(pixels.shape[1::-1], 4, pixels, internal_format=SRGB8_ALPHA8)
    minify = texture.minify
    if texture.mipmap:
        image.build_mipmaps()
        minify += f"_mipmap_{texture.mipmap}"
    image.filter = (getattr(moderngl, minify.upper()), getattr(moderngl, texture.magnify.upper()))
    image.repeat_x, image.repeat_y = texture.wrap_u == "repeat", texture.wrap_v == "repeat"
    return image
