"""A script as it is written. All of DFS is parsed, so that what cannot be run is refused for its true reason."""

from typing import NamedTuple

from agent.errors import PipelineError
from agent.pipeline.documents.dfs.tokens import Token, syntax_error, tokens_in

WORD_OPERATORS = ("and", "or", "not", "div", "rem")

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_LITERALS = ("text", "field", "regex", "duration", "number", "boolean", "word")
_DECLARING = ("def", "var")  # FAXE's first releases had var


class Bracketed(NamedTuple):
    """A list, or in braces a tuple."""

    opening: Token
    items: list["Value"]


class Formula(NamedTuple):
    """An expression, from its `lambda:` or `e:` on. A call of a function needs neither."""

    tokens: list[Token]


Value = Token | Bracketed | Formula


class Call(NamedTuple):
    name: Token
    arguments: list[Value]


class Node(NamedTuple):
    sigil: str
    call: Call
    options: list[Call]


class Chain(NamedTuple):
    name: Token | None
    source: Token | None
    """The name of the chain that this one continues."""
    nodes: list[Node]


class Constant(NamedTuple):
    value: Value
    end: int
    """The place in the script from which the constant may be used."""


class Script:
    def __init__(self, text: str) -> None:
        self.text = text
        self.constants: dict[str, Constant] = {}
        self.chains: list[Chain] = []
        self.names: set[str] = set()
        """The names of the constants and of the chains."""
        self._tokens, self._place = list(tokens_in(text)), 0
        while self._peek().kind != "end":
            self._statement()
        if not self.chains:
            raise self._expected("@node() or |step()")

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._place + ahead, len(self._tokens) - 1)]

    def _take(self) -> Token:
        self._place += 1
        return self._peek(-1)

    def _skip(self, sign: str) -> bool:
        is_there = self._peek().text == sign
        self._place += is_there
        return is_there

    def _expected(self, what: str) -> PipelineError:
        token = self._peek()
        is_an_operator = token.text in (*"+-*/<>=!", "AND", "OR")
        advice = ". Put lambda: or e: before an expression" if is_an_operator else ""
        advice = ". A comment starts with %" if self.text.startswith(("#", "//"), token.start) else advice
        return syntax_error(self.text, token, f"expected {what}{advice}")

    def _name(self) -> Token:
        if self._peek().kind not in ("word", "boolean"):
            raise self._expected("a name")
        return self._take()

    def _statement(self) -> None:
        name = self._declared_name() if self._peek().text in _DECLARING else None
        if self._is_at_a_chain():
            source = self._take() if self._peek().kind == "word" else None
            self.chains.append(Chain(name, source, self._nodes()))
        elif name:
            self.constants[name.text] = Constant(self._value(ends_a_statement=True), self._peek(-1).end)
        else:
            raise self._expected("@node(), |step(), .option(value) or def")

    def _declared_name(self) -> Token:
        self._take()
        name = self._name()
        if name.text in self.names:
            raise syntax_error(self.text, name, f"{name.text} has a def already")
        self.names.add(name.text)
        if not self._skip("="):
            raise self._expected("=")
        return name

    def _is_at_a_chain(self) -> bool:
        first = self._peek()
        may_name_a_chain = first.kind == "word" and first.text not in self.constants
        return self._peek(int(may_name_a_chain)).kind == "sigil"

    def _nodes(self) -> list[Node]:
        nodes = []
        while self._peek().kind == "sigil":
            nodes.append(Node(self._take().text, self._call(), []))
            while self._skip("."):
                nodes[-1].options.append(self._call())
        return nodes

    def _call(self) -> Call:
        name = self._name()
        if not self._skip("("):
            raise self._expected("(")
        return Call(name, self._values_until(")"))

    def _values_until(self, closing: str) -> list[Value]:
        values: list[Value] = []
        while not self._skip(closing):
            if values and not self._skip(","):
                raise self._expected(f"a comma or {closing}")
            values.append(self._value())
        return values

    def _value(self, ends_a_statement: bool = False) -> Value:
        first = self._peek()
        if first.text in ("[", "{"):
            return Bracketed(self._take(), self._values_until(_BRACKETS[first.text]))
        if first.kind == "lambda" or (first.kind == "word" and self._peek(1).text == "("):
            return self._formula(ends_a_statement)
        if first.kind not in _LITERALS or first.text == "def":
            raise self._expected("a value, with text in single quotes")
        return self._take()

    def _formula(self, ends_a_statement: bool) -> Formula:
        tokens, closings = [self._take()], list[str]()
        while True:
            token = self._peek()
            is_closing = token.kind == "end" or token.text in _BRACKETS.values()
            is_last = is_closing or token.text == "," or (ends_a_statement and self._is_at_a_statement())
            if is_last and not closings:
                break
            if is_closing and token.text != (closing := closings.pop()):
                raise self._expected(closing)
            if token.text in _BRACKETS:
                closings.append(_BRACKETS[token.text])
            tokens.append(self._take())
        if len(tokens) == 1:
            raise self._expected("an expression")
        return Formula(tokens)

    def _is_at_a_statement(self) -> bool:
        """Whether a statement starts here, which alone ends a `def`'s expression. None starts after an operator."""
        token, last = self._peek(), self._peek(-1)
        follows_a_sign = last.kind in ("sign", "lambda") and last.text not in _BRACKETS.values()
        if follows_a_sign or last.text.lower() in WORD_OPERATORS:
            return False
        return token.text in _DECLARING or self._is_at_a_chain()
