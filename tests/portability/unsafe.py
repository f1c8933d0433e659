"""Finds the operations whose bits differ between machines, versions or runs.

numpy and `math` are judged by lists of what is known to be safe, so a function that nobody has thought about is
rejected too. Two comments at the end of a line excuse it: `# whole numbers: <what they are>` for a sum or a power,
and `# speed only: <what it decides>` for a clock.
"""

import ast
import re

SAFE_MATH = "ceil comb copysign e factorial floor fmod frexp fsum gcd inf isfinite isinf isnan isqrt lcm ldexp nan pi"
SAFE_MATH += " prod sqrt tau trunc"
SAFE_NUMPY = """
    True_ False_ bool_ bytes_ float32 float64 generic int8 int16 int32 int64 integer floating intp uint8 uint16 uint32
    uint64 uintp void dtype finfo iinfo inf nan pi ndarray ndim shape size result_type ufunc errstate s_ newaxis
    typing lib.format
    arange array asarray ascontiguousarray diag empty empty_like eye frombuffer fromiter fromstring full full_like
    meshgrid ones ones_like require load save triu_indices zeros zeros_like
    append array_split broadcast_arrays broadcast_to column_stack concatenate copyto delete flip hstack insert moveaxis
    dstack pad ravel repeat roll split stack take take_along_axis tile vstack where packbits unpackbits
    abs add ceil clip copysign diff divide divmod floor fmax fmin fmod frexp ldexp maximum minimum multiply nan_to_num
    negative rint sign signbit sqrt square subtract trunc
    all any array_equal bitwise_and bitwise_or equal greater isfinite isin isinf isnan less logical_and logical_not
    logical_or not_equal bitwise_count bitwise_xor choose floor_divide greater_equal invert left_shift less_equal
    logical_xor right_shift
    argmax argmin argsort bincount count_nonzero cumsum flatnonzero lexsort max median min nonzero ptp searchsorted sort
    setdiff1d unique
"""
_SAFE = {"math": SAFE_MATH.split(), "numpy": SAFE_NUMPY.split()}
_UNSAFE_NAMES = {
    "a sum in no fixed order": r"sum|numpy\.(add|multiply)\.reduce(at)?",
    "a power": r"pow|operator\.i?pow",
    "a matrix product": r"operator\.i?matmul|scipy\b.*|trimesh\b.*",
    "complex arithmetic": r"complex|cmath\b.*",
    "arithmetic that changes between releases": r"statistics\b.*",
    "a clock": r"(time|datetime)\b.*",
    "unseeded randomness": r"(random|secrets|uuid)\b.*|os\.(urandom|getrandom|getpid)|hash",
    "Pillow's arithmetic": r"PIL\.(Image\.(blend|composite|alpha_composite)|Image(Chops|Enhance|Filter|Ops|Cms))\b.*",
}
_UNSAFE_METHODS = {
    "a sum in no fixed order": ("sum", "mean", "std", "var", "prod", "trace"),
    "a matrix product": ("dot",),
    "an order that depends on the processor": ("argpartition",),
    "Pillow's arithmetic": ("resize", "thumbnail", "alpha_composite"),
}
_FUSED_OR_REORDERED = re.compile(
    r".*llvm\.(fma|fmuladd|sin|cos|exp|log|pow|vector\.reduce\.f(add|mul))\b.*|fmuladd"
    r"|f(add|sub|mul|div|rem|neg|cmp) (fast|contract|afn|reassoc|arcp|nnan|ninf|nsz)\b.*"
)
_COUNTING = ("len", "int", "bool")
_EXCUSES = {"whole numbers": ("a sum in no fixed order", "a power"), "speed only": ("a clock",)}
_EXCUSE = re.compile(rf"# ({'|'.join(_EXCUSES)}): \w")


def unsafe_operations(source):
    """(line, what is wrong), in order."""
    tree = ast.parse(source)
    names = _imported_names(tree)
    parts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    exact = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call) and _adds_whole_numbers(node)}
    found = {
        (node.end_lineno if isinstance(node, ast.Attribute) else node.lineno, problem)
        for node in ast.walk(tree)
        if (problem := _problem(node, names, node in parts))
        and not (node in exact and problem in _EXCUSES["whole numbers"])
    }
    comments = {line: _EXCUSE.search(text) for line, text in enumerate(source.split("\n"), 1)}
    excuses = {line: _EXCUSES[comment[1]] for line, comment in comments.items() if comment}
    excused = {(line, problem) for line, problem in found if problem in excuses.get(line, ())}
    needless = {(line, "an excuse for nothing") for line in excuses.keys() - {line for line, _ in excused}}
    return sorted(found - excused | needless)


def _imported_names(tree):
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {item.asname: item.name for item in node.names if item.asname}
            names |= {top: top for item in node.names if not item.asname and (top := item.name.partition(".")[0])}
        elif isinstance(node, ast.ImportFrom):
            names |= {item.asname or item.name: f"{node.module}.{item.name}" for item in node.names}
    return names


def _full_name(node, names):
    """`np.add.at` gives numpy.add.at. None for what neither is built in nor comes from an import."""
    if isinstance(node, ast.Name):
        return names.get(node.id, node.id if node.id in ("sum", "pow", "complex", "hash") else None)
    if isinstance(node, ast.Attribute) and (owner := _full_name(node.value, names)):
        return f"{owner}.{node.attr}"
    return None


def _problem(node, names, is_part_of_a_name):
    match node:
        case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult()):
            return "a matrix product"
        case ast.BinOp(op=ast.Pow(), left=ast.Constant(value=int()), right=ast.Constant(value=int())):
            return None
        case ast.BinOp(op=ast.Pow()) | ast.AugAssign(op=ast.Pow()):
            return "a power"
        case ast.Constant(value=complex()):
            return "complex arithmetic"
        case ast.Constant(value=str(text)) if _FUSED_OR_REORDERED.fullmatch(text):
            return "arithmetic that the compiler may change"
        case ast.Call():
            return _call_problem(node, names)
        case ast.Name() | ast.Attribute() if not is_part_of_a_name and (name := _full_name(node, names)):
            return _name_problem(name)
        case ast.Attribute(attr=method) if not is_part_of_a_name:
            return next((problem for problem, methods in _UNSAFE_METHODS.items() if method in methods), None)
    return None


def _name_problem(name):
    for problem, pattern in _UNSAFE_NAMES.items():
        if re.fullmatch(pattern, name):
            return problem
    module, _, rest = name.partition(".")
    if rest and module in _SAFE and not any(f"{rest}.".startswith(f"{safe}.") for safe in _SAFE[module]):
        return f"{name}, which is not known to be safe"
    return None


def _call_problem(call, names):
    called = (_full_name(call.func, names) or getattr(call.func, "attr", "")).rpartition(".")[2]
    keywords = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    if called == "argsort" and keywords.get("kind") != "'stable'" and keywords.get("stable") != "True":
        return "an order that depends on the processor"
    if called == "arange" and (any(map(_has_a_fraction, call.args)) or "float" in keywords.get("dtype", "")):
        return "a range of floats"
    return None


def _has_a_fraction(argument):
    nodes = ast.walk(argument)
    return any(isinstance(node, ast.Div) or isinstance(getattr(node, "value", None), float) for node in nodes)


def _adds_whole_numbers(call):
    """Plain from the call itself: an integer `dtype`, or terms that are counts or truth values."""
    if any(k.arg == "dtype" and re.fullmatch(r"(np\.)?u?int(\d+|p)?", ast.unparse(k.value)) for k in call.keywords):
        return True
    match call.args:
        case [ast.GeneratorExp(elt=term)]:
            return _is_whole(term)
        case [ast.Call(func=ast.Name(id="map"), args=[ast.Name(id=function), _])]:
            return function in _COUNTING
    return False


def _is_whole(term):
    match term:
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            return _is_whole(term.left) and _is_whole(term.right)
        case ast.Call(func=ast.Name(id=function)):
            return function in _COUNTING
    return isinstance(term, ast.Compare) or (isinstance(term, ast.Constant) and isinstance(term.value, int))
