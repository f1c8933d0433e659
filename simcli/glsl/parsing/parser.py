"""Parses declarations and statements, by recursive descent."""

from simcli.glsl.dialect import Dialect
from simcli.glsl.parsing import syntax
from simcli.glsl.parsing.cursor import KEYWORDS, PRECISIONS
from simcli.glsl.parsing.expressions import ExpressionParser
from simcli.glsl.parsing.syntax import Expression, Statement
from simcli.glsl.parsing.tokens import END, NAME, STRAY, Token
from simcli.glsl.source import ShaderSource
from simcli.glsl.types import BASIC


def parse(tokens: list[Token], source: ShaderSource, dialect: Dialect) -> list[Statement]:
    return _Parser(tokens, source, dialect).shader()


class _Parser(ExpressionParser):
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

    # Declarations

    def _starts_declaration(self) -> bool:
        first = self._next
        if first.text in self._qualifiers or first.text in ("struct", "precision"):
            return True
        if first.kind != NAME or first.text in KEYWORDS:
            return False
        following = self._after_brackets()
        return following.kind == NAME or (first.text in BASIC and following.text == ";")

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
