"""Runs piglit's execution tests for GLSL 1.10 to 3.30 and ES, on a small stand-in for OpenGL.

simcli has no fixed-function state. The few pieces of it that most tests use only as scaffolding, such as `gl_Vertex`,
are declared as ordinary variables.
"""

import re

import numpy as np

from simcli import glsl
from simcli.base.errors import InputError
from tests.glsl import packages
from tests.glsl.running import Texture, quad_pixels, run

TARGET = 0.95

_SCAFFOLDING = {
    "gl_Vertex": "in vec4 piglit_Vertex",
    "gl_MultiTexCoord0": "in vec4 piglit_MultiTexCoord0",
    "gl_ModelViewProjectionMatrix": "uniform mat4 piglit_ModelViewProjectionMatrix",
    "gl_ProjectionMatrix": "uniform mat4 piglit_ProjectionMatrix",
    "gl_ModelViewMatrix": "uniform mat4 piglit_ModelViewMatrix = mat4(1)",
    "gl_FrontColor": "out vec4 piglit_FrontColor",
    "gl_TexCoord": "varying vec4 piglit_TexCoord[8]",
}
_PLAIN_VERTEX = (
    "void main() { gl_Position = ftransform(); gl_FrontColor = gl_Color; gl_TexCoord[0] = gl_MultiTexCoord0; }"
)
_PASSTHROUGH = "in vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }"
_PLAIN_FRAGMENT = "void main() { gl_FragColor = gl_Color; }"
_MISFITS = {
    "geometry, tessellation or compute shaders": r"^\[(geometry|tessellation|compute)",
    "several shaders linked for one stage": r"^\[(vertex|fragment) shader\](?s:.*)^\[\1 shader\]",
    "extensions": r"^\[require\][^[]*^\s*!?GL_(ARB|EXT|AMD|NV|OES)_",
    "clip planes, points or lines": r"^enable GL_CLIP|^clip plane|^polygon mode|GL_POINTS|GL_LINE|ADJACENCY",
    "textures other than 2D": r"^texture (shadow|rgbw [13]D|rgbw 2DArray|integer|junk|storage)",
    "fixed-function state": r"^(enable|shade model|frustum|provoking|parameter|texparameter 2D lod_bias)"
    r"|\bgl_(Light|Fog|ClipVertex|ClipPlane|Normal|Back|(Front)?Secondary|TextureMatrix|Max(Light|TextureUnits|TextureCoords|ClipPl))",
    "questions about OpenGL's API": r"^(active uniform|verify|atomic|ubo|block|fb |compute|draw arrays instanced)",
}
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:0x[0-9a-fA-F]+|\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|inf|nan)", re.IGNORECASE)


class Failure(Exception):
    pass


def cases():
    root = packages.piglit()
    paths = [*root.glob("*tests/spec/glsl-*/execution/**/*.shader_test"), *root.glob("tests/shaders/*.shader_test")]
    return {path.relative_to(root).as_posix(): path.read_text(errors="replace") for path in sorted(paths)}


def judge(text, engines):
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    for reason, pattern in _MISFITS.items():
        if re.search(pattern, code, re.MULTILINE):
            return "left out", reason
    parts = re.split(r"^\[([a-z ]+)\][ \t]*$", text, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    sections.setdefault("test", "")
    must_fail = re.search(r"^link error", sections["test"], re.MULTILINE)
    try:
        pictures = {_Context(sections, engine).play(sections["test"]) for engine in engines}
    except InputError as error:
        return ("passed", "") if must_fail else ("failed", error.problem.split("\n")[0])
    except Failure as failure:
        return "failed", str(failure)
    if len(pictures) > 1:
        return "broken", "the engines differ"
    return ("failed", "it links, and should not") if must_fail else ("passed", "")


def _shader(text, stage):
    text = re.sub(r"\bftransform\s*\(\s*\)", "(gl_ModelViewProjectionMatrix * gl_Vertex)", text)
    color = "in vec4 piglit_Color" if stage == "vertex" else "in vec4 piglit_FrontColor"
    head = ""
    for name, declaration in (_SCAFFOLDING | {"gl_Color": color}).items():
        if re.search(rf"\b{name}\b", text):
            text = re.sub(
                rf"^\s*(flat |smooth |noperspective )?(varying|in|out) vec4 {name}\b.*;", "", text, flags=re.M
            )
            text = re.sub(rf"\b{name}\b", re.search(r"piglit_\w+", declaration)[0], text)
            head += declaration + ";"
    return glsl.compile_shader(glsl.expand(text, stage).wrapped(head, ""), stage)


def _numbers(text):
    return [int(word, 16) if "x" in word else float(word) for word in _NUMBER.findall(text)]


class _Context:
    def __init__(self, sections, engine):
        plain = _PASSTHROUGH if "vertex shader passthrough" in sections else _PLAIN_VERTEX
        self._vertex = _shader(sections.get("vertex shader", plain), "vertex")
        self._fragment = _shader(sections.get("fragment shader", _PLAIN_FRAGMENT), "fragment")
        self._links = glsl.link(self._vertex, self._fragment)
        size = re.search(r"SIZE (\d+) (\d+)", sections["require"])
        self._size = np.array([int(size[1]), int(size[2])] if size else [250, 250])
        self._engine, self._data = engine, sections.get("vertex data", "")
        self._picture = np.zeros((*self._size[::-1], 4), np.float32)
        self._clear, self._color, self._tolerance = 0, (1, 1, 1, 1), np.full(4, 3 / 256)
        self._textures, self._unit = {}, 0
        ports = (*self._vertex.uniforms.values(), *self._fragment.uniforms.values())
        self._uniforms = {port.name: np.array(port.default) for port in ports if port.default}
        self._project(-1, 1, -1, 1)

    def play(self, script):
        for line in map(str.strip, script.splitlines()):
            if line and not line.startswith(("#", "link", "hint")):
                self._obey(line.partition("#")[0].rstrip("; "))
        return self._picture.tobytes()

    def _obey(self, line):
        words, numbers = line.split(), _numbers(line)
        match words:
            case ["uniform", kind, name, *values]:
                self._set(kind, name, values)
            case ["clear", "color", *_]:
                self._clear = numbers
            case ["clear"]:
                self._picture[:] = self._clear
            case ["color", *_]:
                self._color = numbers
            case ["tolerance", *_]:
                self._tolerance = np.array(numbers)
            case ["ortho", *_]:
                self._project(*(numbers or (0, self._size[0], 0, self._size[1])))
            case ["draw", "rect", *_]:
                self._rectangle(numbers, "ortho" in words)
            case ["draw", "arrays", mode, *_]:
                self._arrays(mode, *map(int, numbers))
            case ["texture", kind, *_]:
                self._unit = int(numbers[0])
                self._textures[self._unit] = _texture(kind, numbers[1:])
            case ["texparameter", "2D", "min" | "mag", rule]:
                levels = self._textures[self._unit].levels
                self._textures[self._unit] = Texture(levels, rule.startswith("nearest"), False, "map_linear" in rule)
            case ["probe", *_] | ["relative", "probe", *_]:
                self._probe(words, numbers)
            case _:
                raise Failure(f"the runner has no command `{' '.join(words[:2])}`")

    def _project(self, left, right, bottom, top):
        matrix = np.diag([2 / (right - left), 2 / (top - bottom), -1, 1])
        matrix[3, :2] = -(right + left) / (right - left), -(top + bottom) / (top - bottom)
        self._uniforms["piglit_ModelViewProjectionMatrix"] = self._uniforms["piglit_ProjectionMatrix"] = matrix

    def _set(self, kind, name, words):
        numbers = [_numbers(word)[0] for word in words]
        if kind[0] in "iu":
            numbers = np.array(numbers, np.int64)
        else:
            numbers = np.array([np.uint32(n).view(np.float32) if isinstance(n, int) else n for n in numbers])
        ports = self._vertex.uniforms | self._fragment.uniforms
        name, at = (name, 0) if name in ports or name[-1] != "]" else name[:-1].rsplit("[", 1)
        if (port := ports.get(name)) is None:
            raise Failure(f"there is no uniform {name}")
        whole = self._uniforms.setdefault(name, np.zeros(port.type.size, numbers.dtype))
        size = (port.type.element or port.type).size
        whole[int(at) * size : (int(at) + 1) * size] = np.pad(numbers, (0, size))[:size]

    def _rectangle(self, numbers, in_pixels):
        square = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
        corners = numbers[:2] + square * numbers[2:4]
        corners = corners / self._size * 2 - 1 if in_pixels else corners
        uvs = numbers[4:6] + square * numbers[6:8] if numbers[4:] else square * 0
        first = next((name for name in self._vertex.inputs if name not in _BOUND), "piglit_vertex")
        inputs = {"piglit_Vertex": corners, "piglit_vertex": corners, "piglit_texcoord": uvs, first: corners}
        self._draw(inputs | {"piglit_MultiTexCoord0": uvs}, 4, [(0, 1, 2), (2, 1, 3)])

    def _arrays(self, mode, first, count):
        heading, *rows = (line.partition("#")[0] for line in self._data.splitlines() if line.partition("#")[0].strip())
        table, inputs, column = np.array(list(map(_numbers, rows))), {}, 0
        for name, kind, size, *_ in (word.split("/") for word in heading.split()):
            values = table[:, column : column + int(size)]
            inputs[name], column = values.astype(np.int64) if "int" in kind else values, column + int(size)
        corners = range(count - 2)
        triangles = {
            "GL_TRIANGLES": [(k, k + 1, k + 2) for k in corners[::3]],
            "GL_TRIANGLE_FAN": [(0, k + 1, k + 2) for k in corners],
            "GL_POLYGON": [(k + 1, k + 2, 0) for k in corners],
            "GL_TRIANGLE_STRIP": [(k + k % 2, k + 1 - k % 2, k + 2) for k in corners],
            "GL_QUAD_STRIP": [(k + k % 2, k + 1 - k % 2, k + 2) for k in corners],
            "GL_QUADS": [(k + a, k + a + 1, k + 3) for k in corners[::4] for a in (0, 1)],
        }[mode]
        self._draw(inputs, len(table), np.array(triangles) + first)

    def _run(self, shader, count, inputs):
        units = {
            name: int(self._uniforms.get(name, [0])[0]) for name, port in shader.uniforms.items() if port.type.is_opaque
        }
        black = Texture((np.array([[[0, 0, 0, 1]]]),))
        textures = {name: self._textures.get(unit, black) for name, unit in units.items()}
        return run(shader, self._engine, count, inputs, self._uniforms, textures)

    def _draw(self, attributes, count, triangles):
        inputs = {"gl_VertexID": np.arange(count), "piglit_Color": self._color}
        for name, values in attributes.items():
            if port := self._vertex.inputs.get(name):
                padded = np.hstack([values, np.tile((0, 0, 0, 1), (count, 1))[:, values.shape[1] :]])
                inputs[name] = padded[:, : port.type.size]
        outputs = self._run(self._vertex, count, inputs)
        if "piglit_FrontColor" in outputs:
            outputs["piglit_FrontColor"] = outputs["piglit_FrontColor"].clip(0, 1)
        for triangle in triangles if "gl_Position" in outputs else ():
            self._triangle({name: values[list(triangle)] for name, values in outputs.items()})

    def _triangle(self, corners):
        clip = corners["gl_Position"].astype(np.float64)
        window = (clip[:, :3] / clip[:, 3:] + 1) / 2 * (*self._size, 1)
        plane = np.vstack([window[:, :2].T, np.ones(3)])
        low, high = (np.clip(at, 0, self._size).astype(int) for at in (window[:, :2].min(0), window[:, :2].max(0) + 1))
        low -= low % 2
        if not (area := np.linalg.det(plane)) or (high <= low).any():
            return
        columns, rows = np.array(quad_pixels(*(high - low + 1) // 2 * 2)) + low[:, None]
        shares = (np.linalg.inv(plane) @ [columns + 0.5, rows + 0.5, np.ones(len(rows))]).T
        inverse_w = shares @ (1 / clip[:, 3])
        inputs = {"gl_FragCoord": np.stack([columns + 0.5, rows + 0.5, shares @ window[:, 2], inverse_w], 1)}
        inputs["gl_FrontFacing"] = area > 0
        for name, output in self._links.items():
            port, values = self._fragment.inputs[name], corners[output]
            weights = shares if port.noperspective else shares / clip[:, 3] / inverse_w[:, None]
            is_flat = port.flat or (values == values[2]).all()
            inputs[name] = values[2] if is_flat else values[2] + weights @ (values - values[2])
        found = self._run(self._fragment, len(rows), inputs)
        drawn = (shares > -1e-9).all(1) & ~found.pop("discarded") & (columns < self._size[0]) & (rows < self._size[1])
        if found.pop("gl_FragDepth", None) is not None or found:
            colors = np.nan_to_num(next(iter(found.values()), np.zeros((len(rows), 4)))[drawn, :4]).clip(0, 1)
            self._picture[rows[drawn], columns[drawn], : colors.shape[1]] = colors

    def _probe(self, words, numbers):
        channels = 4 if any(word.startswith("rgba") for word in words) else 3
        count = 0 if "all" in words else 4 if "rect" in words else 2
        place, expected = np.array(numbers[:count]), numbers[count : count + channels]
        if words[0] == "relative":
            place = place * np.resize(self._size, count)
            place[:2] = np.minimum(place[:2], self._size - 1)
        x, y, width, height = map(int, (*place, 1, 1)[:4] if count else (0, 0, *self._size))
        seen = self._picture[y : y + height, x : x + width, :channels].reshape(-1, channels)
        wrong = (abs(np.rint(seen * 255) / 255 - expected) > self._tolerance[:channels]).any(1)
        if wrong.any():
            raise Failure(f"`{' '.join(words)}` finds {seen[wrong][0].round(3)}")


_BOUND = ("piglit_texcoord", "piglit_Color", "piglit_MultiTexCoord0", "gl_VertexID", "gl_InstanceID")


def _texture(kind, numbers):
    colors = np.array([(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)])
    if kind == "miptree":
        return Texture(tuple(np.tile(color, (8 >> k, 8 >> k, 1)) for k, color in enumerate(colors)), True, False, False)
    width, height = map(int, numbers[:2] if kind == "rgbw" else numbers[1:3])
    rows, columns = np.mgrid[:height, :width]
    right, upper = columns >= width // 2, rows >= height // 2
    texels = colors[right + 2 * upper] if kind == "rgbw" else np.reshape(numbers[3:11], (2, 4))[(right ^ upper) * 1]
    return Texture((np.rint(texels * 255) / 255,), nearest=True)
