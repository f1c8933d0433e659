"""Reads users' code for lines that could explain a failed trial. They are hints: only the trials decide."""

import ast
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from simcli.formats.text import read_text
from simcli.harness.commands.verify.outcome import TrialName
from simcli.harness.wording import shown_path
from simcli.model.scene import Plugin, Scene

LIKELY_CAUSES: dict[TrialName, str] = {
    "repeat": "the clock, unseeded random numbers, or a file that changes. Use world.time and simcli.maths.Random.",
    "hash-seed": "the order of a set of strings, or hash(). Sort the set, or use a tuple.",
    "rewind": "something is remembered in an attribute or a global. Make it a field of State.",
    "undrawn": "drawing changes the state, or takes random numbers from the same generator.",
    "older-cpu": "maths that depends on the CPU: sin, exp, `**`, `@`, dot, sum or linalg. Use simcli.maths.",
}

_MOST_LINES = 6
_CHANCE = re.compile(r"(time|datetime|random|secrets|uuid|numpy\.random)\..+|os\.(urandom|getpid|times)|id")
_FUNCTIONS = r"a?(rc)?(sin|cos|tan)h?|a(rc)?tan2|exp(2|m1)?|log(2|10|1p)?|pow(er)?|hypot|cbrt|erfc?"
_ALGEBRA = r"v?dot|inner|matmul|einsum|tensordot|sum|mean|interp|linalg\..+"
_UNPORTABLE = re.compile(rf"(math|numpy)\.({_FUNCTIONS})|numpy\.({_ALGEBRA})|pow|sum|(?!simcli\.).*\.(dot|sum|mean)")
_MUTATORS = {"append", "appendleft", "extend", "add", "update", "pop", "popleft", "remove", "clear", "setdefault"}

Imports = Mapping[str, str]
"""The full name behind each imported one."""


def users_plugins(scene: Scene) -> list[Plugin]:
    return [plugin for plugin in (*scene.controllers.values(), *scene.forces.values()) if plugin.source is not None]


def suspect_lines(scene: Scene, trial: TrialName) -> tuple[str, ...]:
    sources = {_file_of(plugin): plugin.source or "" for plugin in users_plugins(scene)}
    files = [file for file in scene.engine.files if file.suffix == ".py"] if scene.engine else []
    sources |= {shown_path(file): read_text(file) for file in files}
    found = []
    for file, source in sources.items() if trial in _FINDERS else ():
        tree, lines = ast.parse(source), source.split("\n")
        numbers = {getattr(node, "lineno", 1) for node in _FINDERS[trial](tree, _imports(tree))}
        found += [f"{file}:{number}: {lines[number - 1].strip()[:100]}" for number in sorted(numbers)]
    return tuple(found[:_MOST_LINES])


def _file_of(plugin: Plugin) -> str:
    file = getattr(sys.modules.get(plugin.cls.__module__), "__file__", None)
    return shown_path(Path(file)) if file else plugin.cls.__module__


def _imports(tree: ast.AST) -> Imports:
    names: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names


def _called(node: ast.AST, imports: Imports) -> str:
    """The full name that a node calls, or nothing."""
    first, dot, rest = ast.unparse(node.func).partition(".") if isinstance(node, ast.Call) else ("", "", "")
    return imports.get(first, first) + dot + rest


def _chance(tree: ast.AST, imports: Imports) -> Iterator[ast.AST]:
    return (node for node in ast.walk(tree) if _CHANCE.fullmatch(_called(node, imports)))


def _unordered(tree: ast.AST, imports: Imports) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        is_set = isinstance(node, ast.Set | ast.SetComp) or _called(node, imports) in ("set", "frozenset", "hash")
        if is_set or (isinstance(node, ast.Attribute) and ast.unparse(node) == "input.keys"):
            yield node


def _unportable(tree: ast.AST, imports: Imports) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        is_operator = isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.MatMult | ast.Pow)
        if is_operator or _UNPORTABLE.fullmatch(_called(node, imports)):
            yield node


def _hidden_state(tree: ast.AST, imports: Imports) -> Iterator[ast.AST]:
    """Writes to what outlives a call, other than `self.state`, and random numbers, whose generator is such a thing."""
    yield from _chance(tree, imports)
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and function.name not in ("__init__", "__post_init__"):
            nodes = list(ast.walk(function))
            own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
            own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self", "cls"}
            for node in nodes:
                path = re.split(r"[.\[]", _written(node))
                if isinstance(node, ast.Global) or (path[0] and path[0] not in own and path[:2] != ["self", "state"]):
                    yield node


def _written(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return ast.unparse(node)
    return ast.unparse(node.value) if isinstance(node, ast.Attribute) and node.attr in _MUTATORS else ""


_FINDERS: dict[TrialName, Callable[[ast.AST, Imports], Iterator[ast.AST]]] = {
    "repeat": _chance,
    "hash-seed": _unordered,
    "rewind": _hidden_state,
    "older-cpu": _unportable,
}
