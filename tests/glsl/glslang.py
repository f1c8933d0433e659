"""Sets simcli's verdict on piglit's compiler tests beside that of glslangValidator."""

import re
import shutil
import subprocess

from simcli import glsl
from simcli.base.errors import InputError
from simcli.glsl.checking.checker import Checker
from simcli.glsl.parsing.parser import parse
from simcli.glsl.parsing.preprocessor import preprocess
from tests.glsl import packages
from tests.portability.tools import Unavailable

TARGET = 0.95


def cases():
    root = packages.piglit()
    paths = sorted(path for path in root.rglob("*") if path.suffix in (".vert", ".frag"))
    stages = {".vert": "vertex", ".frag": "fragment"}
    return {
        path.relative_to(root).as_posix(): (path.read_text(errors="replace"), stages[path.suffix]) for path in paths
    }


def judge(case, _engines):
    text, stage = case
    if re.search(r"require_extensions:\s*\w|#\s*extension|#\s*version\s+(4|3[12]0)", text):
        return "left out", "extensions or later versions"
    status, reason = compare(text, stage)
    if status == "failed" and re.search(f"expect_result: {'fail' if 'only simcli' in reason else 'pass'}", text):
        return "known", f"{reason}; piglit expects what simcli does"
    return status, reason


def compare(text, stage):
    """Neither links the shader, so it needs no `main`."""
    theirs = complaint(text, stage)
    try:
        source = glsl.expand(text, "a")
        tokens, dialect = preprocess(source)
        Checker(source, dialect, stage).check(parse(tokens, source, dialect))
    except InputError as error:
        if theirs or isinstance(error, glsl.Unsupported):
            return "passed", ""
        return "failed", f"only simcli rejects: {error.problem.splitlines()[0]}"
    return ("failed", f"only glslang rejects: {theirs}") if theirs else ("passed", "")


def complaint(text, stage):
    """Its first, if it has one. Like simcli, it is made to read every version before 3.30 as 3.30."""
    if not shutil.which("glslangValidator"):
        raise Unavailable("glslangValidator is not installed; Debian has it in glslang-tools")
    text, versions = re.subn(r"(#[ \t]*version[ \t]+)1[1-5]0\b([ \t]+(core|compatibility))?", r"\g<1>330", text)
    if not versions and not re.search(r"#\s*version", text):
        text = f"#version 330\n{text}"
    if version := re.search(r"^#[ \t]*version 300 es.*\n", text, re.MULTILINE):
        # piglit's heading is a comment, which may come first, though not for glslang.
        text = version[0] + text[: version.start()] + text[version.end() :]
    command = ["glslangValidator", "--stdin", "-S", stage[:4]]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace")
    found = re.search(r"^ERROR: (?:\d+:\d+: )?(.*)", done.stdout, re.MULTILINE)
    return (found[1].strip() if found else "it fails") if done.returncode else ""
