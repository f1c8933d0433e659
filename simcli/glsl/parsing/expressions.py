"""Parses expressions, by precedence climbing."""

import re

from simcli.glsl import limits
from simcli.glsl.parsing import syntax
from simcli.glsl.parsing.cursor import Cursor
from simcli.glsl.parsing.syntax import PRECEDENCE, Expression
from simcli.glsl.parsing.tokens import NAME, NUMBER, Token, integer_value
from simcli.glsl.types import BASIC

_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)(f|F|lf|LF)?")
_ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="))
_PREFIXES = frozenset(("+", "-", "!", "~", "++", "--"))


class ExpressionParser(Cursor):
    def _expression(self) -> Expression:
        expression = self._assignment()
        while self._next.text == ",":
            expression = syntax.Binary(self._take().line, ",", expression, self._assignment())
        return expression

    def _assignment(self) -> Expression:
        self._descend()
        expression = self._ternary()
        if self._next.text in _ASSIGNMENTS:
            op = self._take()
            expression = syntax.Assignment(op.line, op.text[:-1], expression, self._assignment())
        self._depth -= 1
        return expression

    def _ternary(self) -> Expression:
        condition = self._binary(0)
        if self._next.text != "?":
            return condition
        line, then = self._take().line, self._expression()
        self._expect(":")
        return syntax.Ternary(line, condition, then, self._assignment())

    def _binary(self, above: int) -> Expression:
        expression = self._unary()
        while (level := PRECEDENCE.get(self._next.text, 0)) > above:
            op = self._take()
            self._descend()
            expression = syntax.Binary(op.line, op.text, expression, self._binary(level))
            self._depth -= 1
        return expression

    def _unary(self) -> Expression:
        depth = self._depth
        expression: Expression
        if self._next.text in _PREFIXES:
            self._descend()
            op = self._take()
            expression = syntax.Unary(op.line, op.text, self._unary())
        else:
            expression = self._primary()
        while self._next.text in ("[", ".", "++", "--"):
            op = self._take()
            if op.text == "[":
                expression = syntax.Subscript(op.line, expression, self._expression())
                self._expect("]")
            elif op.text == ".":
                name = self._name().text
                if called := self._accept("("):
                    self._expect(")")
                expression = syntax.Member(op.line, expression, name, called)
            else:
                expression = syntax.Unary(op.line, op.text, expression, postfix=True)
            self._descend()
        self._depth = depth
        return expression

    def _primary(self) -> Expression:
        token = self._next
        if token.kind == NUMBER:
            return self._number(self._take())
        if token.text == "(":
            return self._parenthesized()
        if token.text in ("true", "false"):
            return syntax.Literal(self._take().line, "bool", token.text == "true")
        if token.kind == NAME and (token.text in BASIC or self._after_brackets().text == "("):
            callee = syntax.TypeName(token.line, self._word("an expression").text, self._sizes())
            self._expect("(")
            return syntax.Call(token.line, callee, self._list(self._assignment, ")"))
        return syntax.Name(token.line, self._word("an expression").text)

    def _number(self, token: Token) -> syntax.Literal:
        if found := _FLOAT.fullmatch(token.text):
            if found[2] in ("lf", "LF"):
                raise self._source.unsupported(token.line, "double precision")
            return syntax.Literal(token.line, "float", float(found[1]))
        value = integer_value(token.text)
        if value is None:
            raise self._source.error(token.line, f"`{token.text[:60]}` is not a number")
        if value >= 2**32:
            raise self._source.error(token.line, f"{token.text[:60]} does not fit in 32 bits", "Write it as a float.")
        return syntax.Literal(token.line, "uint" if token.text[-1] in "uU" else "int", value)

    def _parenthesized(self) -> Expression:
        self._expect("(")
        expression = self._expression()
        self._expect(")")
        return expression

    def _sizes(self) -> syntax.Sizes:
        sizes = []
        while self._accept("["):
            sizes.append(None if self._next.text == "]" else self._ternary())
            self._source.check(limits.NESTING, len(sizes), self._next.line)
            self._expect("]")
        return tuple(sizes)
