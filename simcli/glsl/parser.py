"""Tokens to the tree of `syntax`, by recursive descent."""

import re
from collections.abc import Callable
from typing import TypeVar

from simcli.base.errors import InputError
from simcli.glsl import limits, syntax
from simcli.glsl.dialect import Dialect
from simcli.glsl.source import Source
from simcli.glsl.syntax import PRECEDENCE, Expression, Statement
from simcli.glsl.tokens import END, NAME, NUMBER, STRAY, Token, integer_value
from simcli.glsl.types import BASIC

PRECISIONS = ("lowp", "mediump", "highp")
STORAGES = ("const", "uniform", "in", "out", "inout", "attribute", "varying")
INTERPOLATIONS = ("flat", "smooth", "noperspective")
_QUALIFIERS = frozenset((*PRECISIONS, *STORAGES, *INTERPOLATIONS, "centroid", "invariant", "layout"))
_KEYWORDS = _QUALIFIERS | frozenset(
    "break case continue default discard do else false for if precision return struct switch true while".split()  # noqa: SIM905
)
_RESERVED = re.compile(
    "active|asm|cast|class|common|enum|extern|external|filter|fixed|goto|half|inline|input|interface|long|namespace"
    "|noinline|output|partition|public|short|sizeof|static|superp|template|this|typedef|union|unsigned|using|volatile"
    "|[fh]vec[234]|sampler3DRect"
)
_DOUBLES = re.compile("double|dvec[234]|dmat[234](x[234])?")
_IMAGES = re.compile("[iu]?image([123]D|Cube|[12]DArray|Buffer)")
_LATER = re.compile(r"buffer|coherent|patch|readonly|restrict|sample|shared|subroutine|writeonly|atomic_uint")
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)(f|F|lf|LF)?")
_ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="))
_PREFIXES = frozenset(("+", "-", "!", "~", "++", "--"))

T = TypeVar("T")


def parse(tokens: list[Token], source: Source, dialect: Dialect) -> list[Statement]:
    return _Parser(tokens, source, dialect).shader()


class _Parser:
    def __init__(self, tokens: list[Token], source: Source, dialect: Dialect) -> None:
        self._tokens = [*tokens, *[Token(END, "", tokens[-1].line if tokens else 1)] * 3]
        self._source, self._dialect = source, dialect
        self._qualifiers = _QUALIFIERS | {"precise"} if dialect.has(400) else _QUALIFIERS
        self._at = self._depth = 0

    def shader(self) -> list[Statement]:
        for token in self._tokens:
            if token.kind == STRAY:
                remedy = "" if token.text.isascii() else "Retype the quote, dash or space in ASCII."
                raise self._source.error(token.line, f"GLSL does not allow {token.text!r} outside comments", remedy)
        declarations = []
        while self._next.kind != END:
            if not self._accept(";"):
                declarations.append(self._declaration())
        return declarations

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _peek(self, ahead: int) -> Token:
        return self._tokens[self._at + ahead]

    def _take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _accept(self, text: str) -> bool:
        found = self._tokens[self._at].text == text
        self._at += found
        return found

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self._unexpected(f"`{text}`", self._peek(-1).line if text == ";" else None)

    def _unexpected(self, wanted: str, line: int | None = None) -> InputError:
        token = self._next
        if self._dialect.is_open_ended:
            for near in self._tokens[max(self._at - 2, 0) : self._at + 1]:
                if _LATER.fullmatch(near.text):
                    return self._source.unsupported(near.line, f"`{near.text}`")
        found = "the end of the file" if token.kind == END else f"`{token.text[:60]}`"
        return self._source.error(line or token.line, f"expected {wanted}, and found {found}")

    def _descend(self) -> None:
        self._depth += 1
        self._source.check(limits.NESTING, self._depth, self._next.line)

    def _list(self, item: Callable[[], T], closing: str) -> tuple[T, ...]:
        if self._next.text == "void" and self._peek(1).text == closing:
            self._take()
        if self._accept(closing):
            return ()
        items = [item()]
        while self._accept(","):
            items.append(item())
        self._expect(closing)
        return tuple(items)

    def _word(self, wanted: str) -> Token:
        """A name, which may be that of a type."""
        token = self._next
        if token.kind != NAME or token.text in _KEYWORDS:
            raise self._unexpected(wanted)
        if _DOUBLES.fullmatch(token.text) and self._dialect.is_open_ended:
            raise self._source.unsupported(token.line, "double precision")
        if _IMAGES.fullmatch(token.text) and self._dialect.is_open_ended:
            raise self._source.unsupported(token.line, "images")
        if any(words.fullmatch(token.text) for words in (_RESERVED, _DOUBLES, _IMAGES)):
            raise self._source.error(token.line, f"`{token.text}` is a reserved word in GLSL 3.30")
        return self._take()

    def _name(self) -> Token:
        if self._next.text in BASIC:
            raise self._unexpected("a name")
        return self._word("a name")

    # Declarations

    def _starts_declaration(self) -> bool:
        first = self._next
        if first.text in self._qualifiers or first.text in ("struct", "precision"):
            return True
        if first.kind != NAME or first.text in _KEYWORDS:
            return False
        following = self._after_brackets()
        return following.kind == NAME or (first.text in BASIC and following.text == ";")

    def _after_brackets(self) -> Token:
        """What follows the next token and the brackets after it."""
        ahead = 1
        level = 0
        while (token := self._peek(ahead)).kind != END and (level or token.text == "["):
            level += (token.text == "[") - (token.text == "]")
            self._source.check(limits.NESTING, level, token.line)
            ahead += 1
        return token

    def _declaration(self) -> Statement:
        line = self._next.line
        if self._accept("precision"):
            return self._default_precision(line)
        qualifiers = self._qualifier_list()
        if qualifiers.layout and self._accept(";"):
            return syntax.Declaration(line, qualifiers, None, ())
        if qualifiers.words in (("invariant",), ("precise",)) and self._peek(1).text in (",", ";"):
            return syntax.Declaration(line, qualifiers, None, self._list(self._declarator, ";"))
        if qualifiers.words and self._next.text != "struct" and self._peek(1).text == "{":
            block = syntax.TypeName(line, self._name().text, (), self._members())
            instance = None if self._next.text == ";" else self._declarator()
            self._expect(";")
            return syntax.Interface(line, qualifiers, block, instance)
        type_name = self._type_name()
        if self._peek(1).text == "(" and self._next.kind == NAME:
            name = self._name()
            self._take()
            parameters = self._list(self._parameter, ")")
            body = None if self._accept(";") else self._block()
            return syntax.Function(name.line, qualifiers, type_name, name.text, parameters, body)
        if self._next.text == "void":
            raise self._unexpected("a name")
        return syntax.Declaration(line, qualifiers, type_name, self._list(self._initialized, ";"))

    def _default_precision(self, line: int) -> Statement:
        if self._next.text not in PRECISIONS:
            raise self._unexpected("lowp, mediump or highp")
        self._take()
        if self._next.text not in ("float", "int") and not (self._next.text in BASIC and "sampler" in self._next.text):
            raise self._unexpected("float, int or a sampler type")
        self._take()
        self._expect(";")
        return syntax.Block(line, ())

    def _qualifier_list(self) -> syntax.Qualifiers:
        words: list[str] = []
        layout: list[tuple[str, Expression | None]] = []
        while self._next.text in self._qualifiers:
            if self._accept("layout"):
                self._expect("(")
                if self._next.text == ")":
                    raise self._unexpected("a name")
                layout += self._list(lambda: (self._name().text, self._ternary() if self._accept("=") else None), ")")
            else:
                words.append(self._take().text)
        return syntax.Qualifiers(tuple(words), tuple(layout))

    def _type_name(self) -> syntax.TypeName:
        line = self._next.line
        if self._accept("struct"):
            name = "" if self._next.text == "{" else self._name().text
            members = self._members()
            return syntax.TypeName(line, name, self._sizes(), members)
        return syntax.TypeName(line, self._word("a type").text, self._sizes())

    def _members(self) -> tuple[syntax.Declaration, ...]:
        self._descend()
        self._expect("{")
        members: list[syntax.Declaration] = []
        while not members or not self._accept("}"):
            line, qualifiers, type_name = self._next.line, self._qualifier_list(), self._type_name()
            if self._next.text == ";":
                raise self._unexpected("a name")
            members.append(syntax.Declaration(line, qualifiers, type_name, self._list(self._declarator, ";")))
        self._depth -= 1
        return tuple(members)

    def _sizes(self) -> syntax.Sizes:
        sizes = []
        while self._accept("["):
            sizes.append(None if self._next.text == "]" else self._ternary())
            self._source.check(limits.NESTING, len(sizes), self._next.line)
            self._expect("]")
        return tuple(sizes)

    def _declarator(self) -> syntax.Declarator:
        name = self._name()
        return syntax.Declarator(name.line, name.text, self._sizes())

    def _initialized(self) -> syntax.Declarator:
        declarator = self._declarator()
        return declarator._replace(initializer=self._initializer()) if self._accept("=") else declarator

    def _initializer(self) -> Expression:
        line = self._next.line
        if not self._accept("{"):
            return self._assignment()
        self._descend()
        items = [self._initializer()]
        while self._accept(",") and self._next.text != "}":
            items.append(self._initializer())
        self._expect("}")
        self._depth -= 1
        return syntax.Braces(line, tuple(items))

    def _parameter(self) -> tuple[syntax.Qualifiers, syntax.TypeName, syntax.Declarator]:
        qualifiers, type_name = self._qualifier_list(), self._type_name()
        nameless = self._next.text in (",", ")")
        return qualifiers, type_name, syntax.Declarator(type_name.line, "") if nameless else self._declarator()

    # Statements

    def _block(self) -> syntax.Block:
        line = self._next.line
        self._expect("{")
        statements = []
        while not self._accept("}"):
            if self._next.kind == END:
                raise self._source.error(line, "this `{` is never closed", "Add a `}`.")
            statements.append(self._statement())
        return syntax.Block(line, tuple(statements))

    def _statement(self) -> Statement:
        self._descend()
        line, word = self._next.line, self._next.text
        statement: Statement
        if word == "{":
            statement = self._block()
        elif word == "if":
            statement = self._if(line)
        elif word in ("for", "while", "do"):
            statement = self._loop(line, self._take().text)
        elif self._accept("switch"):
            statement = syntax.Switch(line, self._parenthesized(), self._block())
        elif self._accept("case") or self._accept("default"):
            statement = syntax.Label(line, self._expression() if word == "case" else None)
            self._expect(":")
        elif word in ("break", "continue", "discard", "return"):
            self._take()
            has_value = word == "return" and self._next.text != ";"
            statement = syntax.Jump(line, word, self._expression() if has_value else None)
            self._expect(";")
        else:
            statement = self._simple_statement()
        self._depth -= 1
        return statement

    def _simple_statement(self) -> Statement:
        if self._accept(";"):
            return syntax.Block(self._peek(-1).line, ())
        if self._starts_declaration():
            return self._declaration()
        expression = self._expression()
        self._expect(";")
        return expression

    def _parenthesized(self) -> Expression:
        self._expect("(")
        expression = self._expression()
        self._expect(")")
        return expression

    def _if(self, line: int) -> syntax.If:
        arms = []
        while self._accept("if"):
            arms.append((self._parenthesized(), self._statement()))
            if not self._accept("else"):
                return syntax.If(line, tuple(arms), None)
        return syntax.If(line, tuple(arms), self._statement())

    def _loop(self, line: int, word: str) -> syntax.Loop:
        if word == "do":
            body = self._statement()
            self._expect("while")
            loop = syntax.Loop(line, None, self._parenthesized(), None, body, tests_first=False)
            self._expect(";")
            return loop
        self._expect("(")
        start = self._simple_statement() if word == "for" else None
        condition = None if word == "for" and self._next.text == ";" else self._condition()
        step = None
        if word == "for":
            self._expect(";")
            step = None if self._next.text == ")" else self._expression()
        self._expect(")")
        return syntax.Loop(line, start, condition, step, self._statement())

    def _condition(self) -> Expression | syntax.Declaration:
        if not self._starts_declaration():
            return self._expression()
        line, qualifiers, type_name = self._next.line, self._qualifier_list(), self._type_name()
        declarator = self._initialized()
        if declarator.initializer is None:
            raise self._unexpected("`=`")
        return syntax.Declaration(line, qualifiers, type_name, (declarator,))

    # Expressions

    def _expression(self) -> Expression:
        expression = self._assignment()
        while self._next.text == ",":
            expression = syntax.Binary(self._take().line, ",", expression, self._assignment())
        return expression

    def _assignment(self) -> Expression:
        self._descend()
        expression = self._ternary()
        if self._next.text in _ASSIGNMENTS:
            sign = self._take()
            expression = syntax.Assignment(sign.line, sign.text[:-1], expression, self._assignment())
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
            sign = self._take()
            self._descend()
            expression = syntax.Binary(sign.line, sign.text, expression, self._binary(level))
            self._depth -= 1
        return expression

    def _unary(self) -> Expression:
        depth = self._depth
        expression: Expression
        if self._next.text in _PREFIXES:
            self._descend()
            sign = self._take()
            expression = syntax.Unary(sign.line, sign.text, self._unary())
        else:
            expression = self._primary()
        while self._next.text in ("[", ".", "++", "--"):
            sign = self._take()
            if sign.text == "[":
                expression = syntax.Subscript(sign.line, expression, self._expression())
                self._expect("]")
            elif sign.text == ".":
                name = self._name().text
                if called := self._accept("("):
                    self._expect(")")
                expression = syntax.Member(sign.line, expression, name, called)
            else:
                expression = syntax.Unary(sign.line, sign.text, expression, postfix=True)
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
