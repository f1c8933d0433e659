"""Obeys the directives of a `ShaderSource`, and gives the tokens that are left, with macros expanded."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from simcli.base.errors import InputError, suggest
from simcli.glsl import limits
from simcli.glsl.dialect import DESKTOP_VERSIONS, ES_VERSIONS, EXTENSIONS, Dialect
from simcli.glsl.parsing.macros import Macro, Macros
from simcli.glsl.parsing.syntax import PRECEDENCE
from simcli.glsl.parsing.tokens import NAME, NUMBER, Token, integer_value, tokenize
from simcli.glsl.source import ShaderSource

_DIRECTIVE = re.compile(r"\s*#\s*(\w*)(.*)", re.ASCII | re.DOTALL)
_DEFINITION = re.compile(r"\s*([A-Za-z_]\w*)(?:\(([^)]*)(\)?))?(.*)", re.ASCII | re.DOTALL)
_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")
_PREDEFINED = ("GL_core_profile", "GL_FRAGMENT_PRECISION_HIGH", *(e for e in EXTENSIONS if e.startswith("GL_ARB")))

_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv, "!": operator.not_}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b), "&&": lambda a, b: bool(a and b),
    "|": operator.or_, "^": operator.xor, "&": operator.and_,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "<<": lambda a, b: a << (b & 31), ">>": lambda a, b: a >> (b & 31),
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": lambda a, b: int(a / b), "%": lambda a, b: a - b * int(a / b),
}  # fmt: skip


def preprocess(source: ShaderSource) -> tuple[list[Token], Dialect]:
    preprocessor = _Preprocessor(source)
    return preprocessor.run(), preprocessor.dialect


@dataclass
class _Conditional:
    line: int
    live: bool
    decided: bool
    """Whether no later branch can be taken."""
    had_else: bool = False


class _Preprocessor:
    def __init__(self, source: ShaderSource) -> None:
        self.dialect = Dialect()
        self._source = source
        self._macros = Macros(source)
        self._open: list[_Conditional] = []
        self._done: list[Token] = []
        self._unexpanded: list[Token] = []
        self._line = 0
        self._started = False
        for name in _PREDEFINED:
            self._predefine(name, 1)
        self._predefine("__VERSION__", self.dialect.version)

    def run(self) -> list[Token]:
        directives = {
            "define": self._define,
            "undef": self._undefine,
            "version": self._version,
            "extension": self._extension,
            "line": self._renumber,
            "error": self._fail,
            "pragma": lambda _: None,
        }
        for number, text in enumerate(self._source.text.split("\n"), 1):
            self._line = number
            if not text or text.isspace():
                continue
            found = _DIRECTIVE.match(text)
            if found and found[1] in _CONDITIONALS:
                self._conditional(found[1], found[2])
            elif self._open and not self._open[-1].live:
                pass
            elif not found:
                self._unexpanded += self._tokens(text)
            elif found[1] in directives:
                self._flush()
                directives[found[1]](found[2])
            elif found[1] or found[2].strip():
                raise self._error(f"there is no directive #{found[1]}", suggest(found[1], [*directives, "include"]))
            self._started = True
        if self._open:
            raise self._source.error(self._open[-1].line, "this #if never ends", "Add an #endif.")
        self._flush()
        return self._done

    def _tokens(self, text: str) -> list[Token]:
        tokens = tokenize(text, self._line, limits.TOKENS.most + 1)
        self._macros.count(len(tokens), self._line)
        return tokens

    def _flush(self) -> None:
        self._done += self._macros.expand(self._unexpanded)
        self._unexpanded = []

    def _error(self, problem: str, remedy: str = "") -> InputError:
        return self._source.error(self._line, problem, remedy)

    def _fail(self, text: str) -> None:
        raise self._error(" ".join(text.split())[:300] or "#error")

    def _predefine(self, name: str, value: int) -> None:
        self._macros.defined[name] = Macro(None, ((NUMBER, str(value)),))

    def _define(self, text: str) -> None:
        found = _DEFINITION.match(text)
        if found is None:
            raise self._error("#define needs a name")
        name, parameters = self._unreserved(found[1]), None
        if found[2] is not None:
            parameters = tuple(part.strip() for part in found[2].split(",")) if found[2].strip() else ()
            if not found[3] or not all(map(str.isidentifier, parameters)) or len({*parameters}) < len(parameters):
                raise self._error(f"the parameters of {name!r} must be distinct names, between parentheses")
        macro = Macro(parameters, tuple((token.kind, token.text) for token in self._tokens(found[4])))
        if macro.body and "##" in (macro.body[0][1], macro.body[-1][1]):
            raise self._error("## needs a token on each side")
        if self._macros.defined.setdefault(name, macro) != macro:
            raise self._error(f"the macro {name!r} is already defined as something else", "#undef it first.")

    def _undefine(self, text: str) -> None:
        self._macros.defined.pop(self._unreserved(self._only_name(text)), None)

    def _unreserved(self, name: str) -> str:
        if name.startswith("GL_") or name in ("defined", "__LINE__", "__FILE__", "__VERSION__"):
            raise self._error(f"the name {name!r} is reserved", "Choose another.")
        return name

    def _only_name(self, text: str) -> str:
        tokens = self._tokens(text)
        if len(tokens) != 1 or tokens[0].kind != NAME:
            raise self._error("this directive takes one name")
        return tokens[0].text

    def _version(self, text: str) -> None:
        if self._started:
            raise self._error("#version must come before everything else")
        found = re.fullmatch(r"\s+(\d{3})(?:\s+(core|compatibility|es))?\s*", text, re.ASCII)
        version, profile = (int(found[1]), found[2]) if found else (0, None)
        if version not in (ES_VERSIONS if profile == "es" else (*DESKTOP_VERSIONS, 100)):
            raise self._error(f"there is no GLSL version {text.strip()[:40]!r}", "Use `330` or `300 es`.")
        self.dialect.es = version in ES_VERSIONS
        self.dialect.version = 430 if version in (310, 320) else max(version, 330)
        self._predefine("__VERSION__", max(version, 330))

    def _extension(self, text: str) -> None:
        found = re.fullmatch(r"\s+(\w+)\s*:\s*(require|enable|warn|disable)\s*", text)
        if found is None or (found[1] == "all" and found[2] in ("require", "enable")):
            raise self._error("this #extension is malformed", "Write `#extension NAME : enable`.")
        if found[2] == "require" and found[1] not in EXTENSIONS:
            raise self._source.unsupported(self._line, f"the extension {found[1]}")
        if found[2] == "disable":
            self.dialect.extensions.discard(found[1])
        elif found[1] != "all":
            self.dialect.extensions.add(found[1])

    def _renumber(self, text: str) -> None:
        tokens = self._macros.expand(self._tokens(re.sub(r'"[^"]*"\s*$', "", text)))[::-1]
        self._macros.line_shift = self._binary(tokens, 0, 0, True) - self._source.origin(self._line)[1] - 1
        if tokens:
            self._macros.file_number = self._evaluate(tokens)

    def _conditional(self, directive: str, text: str) -> None:
        if directive.startswith("if"):
            self._source.check(limits.NESTING, len(self._open) + 1, self._line)
            reached = not self._open or self._open[-1].live
            self._open.append(_Conditional(self._line, live=False, decided=not reached))
        elif not self._open:
            raise self._error(f"this #{directive} has no #if")
        current = self._open[-1]
        if directive == "endif":
            self._open.pop()
            return
        if current.had_else:
            raise self._error(f"this #{directive} comes after the #else")
        current.had_else = directive == "else"
        current.live = not current.decided and self._holds(directive, text)
        current.decided |= current.live

    def _holds(self, directive: str, text: str) -> bool:
        if directive == "else":
            return True
        if directive.endswith("def"):
            return (self._only_name(text) in self._macros) == (directive == "ifdef")
        answered = re.sub(
            r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))",
            lambda found: f" {int((found[1] or found[2]) in self._macros)} ",
            text,
        )
        return self._evaluate(self._macros.expand(self._tokens(answered))[::-1]) != 0

    def _evaluate(self, tokens: list[Token]) -> int:
        """Evaluates all the tokens, which are in reverse order so that they can be popped."""
        value = self._binary(tokens, 0, 0, True)
        if tokens:
            raise self._error(f"{tokens[-1].text!r} is out of place in this directive")
        return value

    def _binary(self, tokens: list[Token], above: int, depth: int, is_live: bool) -> int:
        """What `&&` or `||` skips is not live, and may divide by zero."""
        value = self._unary(tokens, depth, is_live)
        while tokens and tokens[-1].text in _BINARY and PRECEDENCE[tokens[-1].text] > above:
            op = tokens.pop().text
            settled = (op == "&&" and not value) or (op == "||" and value != 0)
            right = self._binary(tokens, PRECEDENCE[op], depth + 1, is_live and not settled)
            if op in "/%" and right == 0:
                if is_live:
                    raise self._error("this directive divides by zero")
                right = 1
            value = _wrapped(_BINARY[op](value, right))
        return value

    def _unary(self, tokens: list[Token], depth: int, is_live: bool) -> int:
        self._source.check(limits.NESTING, depth, self._line)
        if not tokens:
            raise self._error("this directive ends too soon")
        token = tokens.pop()
        if token.text in _UNARY:
            return _wrapped(_UNARY[token.text](self._unary(tokens, depth + 1, is_live)))
        if token.text == "(":
            value = self._binary(tokens, 0, depth + 1, is_live)
            if not tokens or tokens.pop().text != ")":
                raise self._error("this directive lacks a `)`")
            return value
        if token.kind == NAME and token.text != "defined":
            return 0
        number = integer_value(token.text)
        if number is None:
            raise self._error(f"a directive computes with whole numbers, and {token.text!r} is not one")
        return _wrapped(number)


def _wrapped(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
