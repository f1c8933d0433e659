"""A user's GLSL file: readied for the compiler, and with the compiler's complaints traced back to its lines."""

import re
from dataclasses import replace
from typing import Literal

from simcli.base.errors import InputError, suggest
from simcli.glsl.source import ShaderSource
from simcli.render.gl.older_glsl import OUTPUT, modernised

_VERSION = re.compile(r"\A\s*#[ \t]*version[ \t]+(\d{3})\b[^\n]*")
_ES_FUNCTIONS = "#extension GL_ARB_shading_language_packing : enable"
_LINES_BEFORE = 3
_COMPLAINTS = (
    re.compile(r"^\d+:(\d+)\(\d+\): (?:preprocessor )?error: (.*)", re.MULTILINE),  # Mesa
    re.compile(r"^\d+\((\d+)\) ?: (?:fatal )?error \w+: (.*)", re.MULTILINE),  # NVIDIA
    re.compile(r"^ERROR: \d+:(\d+): (?:error\(#\d+\) )?(.*)", re.MULTILINE),  # AMD, Apple, Intel
)
_FORBIDDEN = (
    (r"\bgl_FragDepth\b", "a shader cannot set the depth", "Move the surface in a vertex shader instead."),
    (r"(?m)^(?!#error).*[^\t-\r -~]", "GLSL allows only ASCII outside comments", "Retype the quote, dash or space."),
)
_SEE_INPUTS = "Declare each input and uniform that you use, with the type that docs/reference/shaders.md gives."


class UserSource:
    def __init__(self, source: ShaderSource, stage: Literal["vertex", "fragment"]) -> None:
        self.file = source.file
        version = _VERSION.match(source.text)
        is_es = version is not None and "es" in version[0].split()
        self._version = max(int(version[1]), 330) if version and not is_es else 330
        self._extensions = _ES_FUNCTIONS * is_es
        text = _VERSION.sub(lambda line: "\n" * line[0].count("\n"), source.text)
        self._source = modernised(replace(source, text=text), stage)
        self.code = self._source.text
        self._declared: dict[tuple[str, str], bool] = {}
        for pattern, problem, remedy in _FORBIDDEN:
            if re.search(pattern, self.code):
                raise self.error(problem, pattern, remedy)
        if not re.search(r"\bmain\s*\(|#error", self.code):
            raise InputError("the shader has no main function", file=self.file, remedy="Add `void main() { ... }`.")

    def between(self, line_before: str = "\n", after: str = "") -> str:
        return f"#version {self._version} core\n{self._extensions}\n{line_before}{self.code}\n{after}"

    def color_output(self) -> str:
        names = set(OUTPUT.findall(self.code))
        if len(names) != 1:
            problem = f"a fragment shader needs one vec4 output, and this has {len(names)}"
            raise self.error(problem, r"\bgl_FragColor\b|\bout\b", "Declare `out vec4 color;` and set it in main.")
        return names.pop()

    def check_inputs(self, vertex_code: str) -> None:
        """Some drivers link a fragment input that nothing writes, and let it read as zero."""
        written = _names(vertex_code, "out")
        for name in _names(self.code, "in"):
            if len(re.findall(word(name), self.code)) > 1 and not re.search(rf"\bout\b[^;]*{word(name)}", vertex_code):
                raise self.error(f"the vertex shader has no output {name!r}", word(name), suggest(name, written))

    def declares(self, uniform: str, following: str) -> bool:
        """Whether the uniform's name is followed by that pattern where it is declared."""
        if (key := (uniform, following)) not in self._declared:
            self._declared[key] = re.search(rf"\buniform\b[^;]*{word(uniform)}{following}", self.code) is not None
        return self._declared[key]

    def mentions(self, name: str) -> bool:
        return re.search(word(name), self.code) is not None

    def error(self, problem: str, pattern: str, remedy: str) -> InputError:
        """An error at the first line that matches the pattern, if one does."""
        if found := re.search(pattern, self.code):
            return self.error_at(self.code.count("\n", 0, found.start()) + 1, problem, remedy)
        return InputError(problem, file=self.file, remedy=remedy)

    def error_at(self, line: int, problem: str, remedy: str = "") -> InputError:
        return self._source.error(line, problem, remedy)


def word(name: str) -> str:
    return rf"\b{re.escape(name)}\b"


def _names(code: str, direction: str) -> list[str]:
    """Leaves out what has a layout qualifier, since that is matched by number."""
    lists = re.findall(
        rf"(?:^|[;}}])\s*(?:\w+\s+)?{direction}\s+\w+\s+(\w+(?:\s*,\s*\w+)*)\s*(?=;)", code, re.MULTILINE
    )
    return [name for names in lists for name in re.findall(r"\w+", names)]


def explain_failure(log: str, fragment: UserSource, vertex: UserSource | None) -> InputError:
    """Turns moderngl's error, a few lines of heading and then the driver's log, into the first complaint."""
    heading, _, report = log.partition("==\n")
    source = vertex if vertex is not None and "vertex_shader" in heading else fragment
    if "Linker" not in heading:
        for style in _COMPLAINTS:
            if found := style.search(report):
                problem = found[2].strip().rstrip(".")
                remedy = _SEE_INPUTS if re.search(r"undeclared|undefined", problem, re.IGNORECASE) else ""
                return source.error_at(int(found[1]) - _LINES_BEFORE, problem, remedy)
    problem = " ".join((report or log).split()).removeprefix("error: ").rstrip(".")
    for name in re.findall(r"[`'\"](\w+)['\"]", problem):
        for suspect in filter(None, (fragment, vertex)):
            if suspect.mentions(name):
                return suspect.error(problem, word(name), _SEE_INPUTS)
    return InputError(problem, file=source.file, remedy=_SEE_INPUTS)
