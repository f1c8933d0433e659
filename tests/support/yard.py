"""A small OpenGL program that shares nothing with simcli, standing in for the renderers whose frames it compares."""

import dataclasses
import functools
import pickle
import subprocess
import sys

import numpy as np

VERTEX = """#version 330
uniform mat4 camera; uniform vec3 offset, scale;
in vec3 position, normal; out vec3 n, p;
void main() { n = normal; p = position * scale + offset; gl_Position = camera * vec4(p, 1); }
"""
FRAGMENT = """#version 330
uniform vec4 color; uniform float repeat, lit, gain; uniform sampler2D image;
in vec3 n, p; out vec4 result;
void main() {
    float light = 0.35 + 0.65 * max(dot(normalize(n), normalize(vec3(3, 7, 5) - p)), 0.0);
    vec3 texel = repeat > 0.0 ? texture(image, (p.xz + p.y * vec2(0.4, 0.9)) * repeat).rgb : vec3(1);
    result = vec4(color.rgb * texel * mix(1.0, light, lit) * gain, color.a);
}
"""


@dataclasses.dataclass(frozen=True)
class Yard:
    size: tuple = (320, 240)
    samples: int = 0
    floor: str = "checker"
    """`checker`, `grain` and `fine` are mip-mapped, `aliased` is not, and `plain` has no texture."""
    lit: bool = True
    grid: bool = False
    heading: float = 25.0
    pitch: float = -20.0
    gain: float = 1.0
    box: tuple = (0.8, 0.2, 0.2, 1.0)
    ball: tuple = (0.9, 0.8, 0.7, 1.0)
    coin: tuple | None = (0.95, 0.8, 0.1, 1.0)
    wire: tuple | None = (0.1, 0.9, 0.9, 1.0)
    coin_shift: float = 0.0
    box_shift: float = 0.0
    wire_shift: float = 0.0
    """Shifts are in pixels, to the right."""

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


def draw(yard):
    import moderngl

    gl, program, shapes = _context()
    with gl:
        buffers = [gl.renderbuffer(yard.size, 4, yard.samples), gl.depth_renderbuffer(yard.size, yard.samples)]
        target, resolved = gl.framebuffer(buffers[0], buffers[1]), gl.simple_framebuffer(yard.size, 4)
        target.use()
        target.clear(0.2 * yard.gain, 0.3 * yard.gain, 0.45 * yard.gain, 1.0)
        gl.enable(moderngl.DEPTH_TEST)
        _texture(yard.floor).use()
        program["gain"] = yard.gain

        def put(shape, color, offset, scale, repeat=0.0, shift=0.0, lit=yard.lit):
            if color is not None:
                program["camera"].write(_camera(yard, shift).T.astype("f4").tobytes())
                program["color"], program["offset"], program["scale"] = color, offset, scale
                program["repeat"], program["lit"] = repeat * (yard.floor != "plain"), float(lit)
                shapes[shape].render()

        put("cube", (0.9, 0.9, 0.9, 1), (0, -0.5, 0), (60, 1, 60), repeat=0.25)
        put("cube", yard.box, (0, 0.6, 0), (1.2, 1.2, 1.2), shift=yard.box_shift)
        put("sphere", yard.ball, (-1.9, 0.7, 0.3), (0.7, 0.7, 0.7), repeat=0.5)
        put("sphere", yard.coin, (1.2, 0.2, 1.4), (0.06, 0.06, 0.06), shift=yard.coin_shift)
        put("wire", yard.wire, (1.6, 0.05, 0.4), (0.5, 1.3, -0.4), shift=yard.wire_shift, lit=False)
        for post in range(12):
            put("cube", (0.7, 0.7, 0.3, 1), (post - 5.7, 1, -2 - 1.3 * post), (0.04, 2, 0.04))
        if yard.grid:
            put("grid", (1, 1, 1, 1), (0, 0.02, 0), (1, 1, 1), lit=False)
        gl.copy_framebuffer(resolved, target)
        pixels = np.frombuffer(resolved.read(components=4), np.uint8).reshape(*yard.size[::-1], 4)[::-1].copy()
        for each in (target, *buffers, *resolved.color_attachments, resolved.depth_attachment, resolved):
            each.release()
    return pixels


def draw_elsewhere(yards, environment):
    """Draws in another process, since a driver reads its switches once."""
    command = [sys.executable, __file__]
    fields = pickle.dumps([dataclasses.asdict(yard) for yard in yards])
    return pickle.loads(subprocess.run(command, input=fields, env=environment, capture_output=True, check=True).stdout)


def _camera(yard, shift):
    h, p = np.radians([yard.heading, yard.pitch])
    back = np.array([np.sin(h) * np.cos(p), -np.sin(p), np.cos(h) * np.cos(p)])
    right = np.array([np.cos(h), 0, -np.sin(h)])
    view = np.eye(4)
    view[:3, :3] = right, np.cross(back, right), back
    # The eye keeps to whole degrees, so that a fraction of a degree only turns the camera.
    h, p = np.radians([round(yard.heading), round(yard.pitch)])
    view[:3, 3] = -view[:3, :3] @ (6 * np.array([np.sin(h) * np.cos(p), 0.17 - np.sin(p), np.cos(h) * np.cos(p)]))
    focal, (width, height) = 1 / np.tan(np.radians(25)), yard.size
    lens = [[focal * height / width, 0, -2 * shift / width, 0], [0, focal, 0, 0], [0, 0, -1.01, -1], [0, 0, -1, 0]]
    return np.array(lens) @ view


@functools.cache
def _context():
    import moderngl

    gl = moderngl.create_context(standalone=True, **({"backend": "egl"} if sys.platform == "linux" else {}))
    program = gl.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)

    def shape(positions, normals, mode):
        data = np.hstack(np.broadcast_arrays(np.reshape(positions, (-1, 3)), np.reshape(normals, (-1, 3))))
        return gl.vertex_array(program, gl.buffer(data.astype("f4")), "position", "normal", mode=mode)

    quad = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    faces = [(axis, side) for axis in range(3) for side in (-1, 1)]
    cube = [np.roll([side / 2, *corner], axis) for axis, side in faces for corner in quad - 0.5]
    normals = [np.roll([side, 0, 0], axis) for axis, side in faces for _ in quad]
    u, v = (np.pi / 16 * np.concatenate([quad + cell for cell in np.ndindex(32, 16)])).T
    sphere = np.column_stack((np.cos(u) * np.sin(v), np.cos(v), np.sin(u) * np.sin(v)))
    grid = [[(k, 0, -12), (k, 0, 12), (-12, 0, k), (12, 0, k)] for k in range(-12, 13)]
    shapes = {
        "cube": shape(cube, normals, moderngl.TRIANGLES),
        "sphere": shape(sphere, sphere, moderngl.TRIANGLES),
        "wire": shape([(0, 0, 0), (1, 1, 1)], (0, 1, 0), moderngl.LINES),
        "grid": shape(grid, (0, 1, 0), moderngl.LINES),
    }
    return gl, program, shapes


@functools.cache
def _texture(kind):
    import moderngl

    y, x = np.mgrid[:256, :256, :3][:2]
    grain = np.random.default_rng(1).integers(0, 120, (64, 64, 1)).repeat(4, 0).repeat(4, 1) + np.array([130, 90, 20])
    texels = {"grain": grain, "aliased": grain, "fine": (x // 2 + y // 2) % 2 * 215 + 25}.get(kind)
    texels = (x // 32 + y // 32) % 2 * 130 + 105 if texels is None else texels
    texture = _context()[0].texture((256, 256), 3, texels.astype(np.uint8).tobytes())
    texture.build_mipmaps()
    if kind == "aliased":
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps([draw(Yard(**fields)) for fields in pickle.load(sys.stdin.buffer)]))
