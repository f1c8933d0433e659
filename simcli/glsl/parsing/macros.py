"""Defines macros and expands them, by the rules of C."""

from dataclasses import dataclass

from simcli.glsl import limits
from simcli.glsl.parsing.tokens import END, NAME, NUMBER, Token, tokenize
from simcli.glsl.source import ShaderSource


@dataclass(frozen=True)
class Macro:
    parameters: tuple[str, ...] | None
    body: tuple[tuple[str, str], ...]
    """The kind and the text of each token."""


class Macros:
    def __init__(self, source: ShaderSource) -> None:
        self.defined: dict[str, Macro] = {}
        self.line_shift = self.file_number = 0
        """What `#line` has made of `__LINE__` and `__FILE__`. Errors always give the true place."""
        self._source = source
        self._expanding: set[str] = set()
        self._tokens = 0

    def __contains__(self, name: str) -> bool:
        return name in self.defined or name in ("__LINE__", "__FILE__")

    def count(self, tokens: int, line: int) -> None:
        self._tokens += tokens
        self._source.check(limits.TOKENS, self._tokens, line)

    def expand(self, tokens: list[Token], depth: int = 0) -> list[Token]:
        """What a macro expands to has the line of its name. An END token marks where each expansion stops."""
        done: list[Token] = []
        waiting = tokens[::-1]
        while waiting:
            token = waiting.pop()
            if token.kind == END:
                self._expanding.discard(token.text)
            elif token.kind != NAME or token.no_expand or token.text not in self:
                done.append(token)
            elif token.text in self._expanding:
                done.append(token._replace(no_expand=True))
            elif (macro := self.defined.get(token.text)) is None:
                line = self._source.origin(token.line)[1] + self.line_shift
                done.append(Token(NUMBER, str(line if token.text == "__LINE__" else self.file_number), token.line))
            elif macro.parameters is not None and not self._opens(waiting):
                done.append(token)
            else:
                self._source.check(limits.NESTING, depth, token.line)
                arguments = {} if macro.parameters is None else self._arguments(token, macro.parameters, waiting)
                body = self._substituted(macro, arguments, token.line, depth)
                self.count(3, token.line)
                self._expanding.add(token.text)
                waiting += [Token(END, token.text, token.line), *reversed(body)]
        return done

    def _opens(self, waiting: list[Token]) -> bool:
        while waiting and waiting[-1].kind == END:
            self._expanding.discard(waiting.pop().text)
        return bool(waiting) and waiting[-1].text == "("

    def _arguments(self, name: Token, parameters: tuple[str, ...], waiting: list[Token]) -> dict[str, list[Token]]:
        arguments: list[list[Token]] = [[]]
        level, before = 0, len(waiting)
        waiting.pop()
        while True:
            if not waiting:
                raise self._source.error(name.line, f"the arguments of the macro {name.text!r} never end", "Add a `)`.")
            token = waiting.pop()
            if token.kind == END:
                self._expanding.discard(token.text)
            elif level == 0 and token.text == ")":
                break
            elif level == 0 and token.text == ",":
                arguments.append([])
            else:
                level += (token.text == "(") - (token.text == ")")
                arguments[-1].append(token._replace(no_expand=True) if token.text in self._expanding else token)
        self.count(before - len(waiting), name.line)
        if not parameters and arguments == [[]]:
            return {}
        if len(arguments) != len(parameters):
            problem = f"the macro {name.text!r} takes {len(parameters)} arguments, and is given {len(arguments)}"
            raise self._source.error(name.line, problem)
        return dict(zip(parameters, arguments, strict=True))

    def _substituted(self, macro: Macro, arguments: dict[str, list[Token]], line: int, depth: int) -> list[Token]:
        expanded: dict[str, list[Token]] = {}
        result: list[Token] = []
        texts = ["", *(text for _, text in macro.body), ""]
        can_join = False
        for (kind, text), before, after in zip(macro.body, texts, texts[2:], strict=False):
            if text == "##":
                continue
            if text not in arguments:
                part = [Token(kind, text, line)]
            elif "##" in (before, after):
                part = arguments[text]
            else:
                if text not in expanded:
                    expanded[text] = self.expand(arguments[text], depth + 1)
                part = expanded[text]
            self.count(len(part) or 1, line)
            if before == "##" and can_join and part:
                part = [self._joined(result.pop(), part[0]), *part[1:]]
            can_join = bool(part) or (before == "##" and can_join)
            result += part
        return result

    def _joined(self, left: Token, right: Token) -> Token:
        # Each character counts, since a name can double its length at every step.
        self.count(len(left.text) + len(right.text), left.line)
        tokens = tokenize(left.text + right.text, left.line)
        if len(tokens) != 1:
            raise self._source.error(left.line, f"## cannot make one token of {left.text!r} and {right.text!r}")
        return tokens[0]
