"""The values that a script writes, with its constants put in."""

import re
from difflib import get_close_matches
from typing import Any

from agent.errors import Misfit
from agent.limits import Limits
from agent.pipeline.documents.dfs.syntax import WORD_OPERATORS, Bracketed, Formula, Script, Value
from agent.pipeline.documents.dfs.tokens import Token
from agent.pipeline.expressions import parsed
from agent.pipeline.expressions.lambdas import KEYWORD, is_lambda, quoted, unquoted
from agent.schema import Schema
from agent.values.jsontext import as_text
from agent.values.numeric.numbers import exact

_TEMPLATE = re.compile(r"\{\{\s*+([^\W\d][\w.]*+)\s*+\}\}")
_FIELD_TEMPLATE = re.compile(r'\{\{\s*+"[^"{}]*+"\s*+\}\}')
_NOT_TAKEN = {
    "field": 'text takes single quotes, and a field is read in a lambda, as in lambda: "temp"',
    "regex": "write a regular expression as text, in single quotes",
}
_CHARACTERS_PER_VALUE = 20
_LONGEST_COMPARED = 60
_MISSPELT = 0.85  # difflib's ratio: `treshold` is a slip for `threshold`, and `field2` is none for `field1`


class Values:
    """A constant is worked out when a step uses it, so one that serves only a refused node adds no problem."""

    def __init__(self, script: Script, limits: Limits) -> None:
        self._script, self._limits = script, limits
        self._known: dict[str, Any] = {}
        self._spent = 0

    def of_arguments(self, arguments: list[Value]) -> Any:
        """The value of an option: its one argument, a list of several, or true if it has none."""
        if len(arguments) > 1:
            return self._listed(arguments)
        return self._value(arguments[0]) if arguments else True

    def _listed(self, items: list[Value]) -> list[Any]:
        """As in FAXE, a constant that is a list gives its items."""
        values = []
        for item in items:
            value = self._value(item)
            values += value if isinstance(item, Token) and isinstance(value, list) else [value]
        return values

    def _value(self, written: Value) -> Any:
        match written:
            case Bracketed(opening, items):
                if opening.text == "{":
                    raise Misfit(
                        "there are no tuples. Write a list; for a map, give names and values in turn"
                    )
                return self._listed(items)
            case Formula(tokens):
                return self._worked_out(tokens) if tokens[0].text == "e:" else self._lambda(tokens)
        return self._literal(written)

    def _literal(self, token: Token) -> Any:
        match token.kind:
            case "text":
                return self._filled(_content(token), token)
            case "number":
                return int(token.text) if token.text.lstrip("-+").isdigit() else exact(token.text.lstrip("+"))
            case "boolean":
                return token.text.lower() == "true"
            case "duration":
                return token.text.lstrip("+")
            case "word":
                if token.text == "null":
                    raise Misfit("for no value, write lambda: null; for the text, 'null'")
                return self._constant(token.text, token) if self._is_defined(token.text) else token.text
        raise Misfit(_NOT_TAKEN[token.kind])

    def _is_defined(self, word: str) -> bool:
        """A word that is nearly the name of a constant must not quietly be taken for itself."""
        if word in self._script.names:
            return True
        self._spend(len(self._script.constants))
        if close := get_close_matches(word[:_LONGEST_COMPARED], self._script.constants, 1, _MISSPELT):
            raise Misfit(f"{word} has no def. Did you mean {close[0]}? If not, put it in quotes")
        return False

    def _constant(self, name: str, used_at: Token) -> Any:
        constant = self._script.constants.get(name)
        if constant is None:
            raise Misfit(f"{name} is a chain, not a value. A pipeline takes one stream of events")
        if used_at.start < constant.end:
            raise Misfit(f"{name} is used before its def")
        if name not in self._known:
            self._known[name] = self._value(constant.value)
        self._spend(len(str(self._known[name])))
        return self._known[name]

    def _spend(self, characters: int) -> None:
        """Constants that are made of each other can double with each line."""
        self._spent += characters
        self._limits.check("max_pipeline_values", self._spent // _CHARACTERS_PER_VALUE, "The pipeline")

    def _filled(self, text: str, token: Token) -> str:
        def filling(template: re.Match[str]) -> str:
            if template[1] not in self._script.names:
                raise Misfit(f"{template[0]} stands for a constant, but {template[1]} has no def")
            return _in_text(self._constant(template[1], token))

        if found := _FIELD_TEMPLATE.search(text):
            raise Misfit(f"{found[0]} is not filled in from the event. Join the parts with str_concat")
        return _TEMPLATE.sub(filling, text)

    def _lambda(self, tokens: list[Token]) -> str:
        """Give a lambda's text with its constants put in. It keeps its layout, with blanks for its comments."""
        body = tokens[1:] if tokens[0].kind == "lambda" else tokens
        pieces, place = [KEYWORD], tokens[0].end if tokens[0].kind == "lambda" else tokens[0].start
        for token, following in zip(body, [*body[1:], None], strict=True):
            gap = re.sub(
                r"%[^\n]*", lambda comment: " " * len(comment[0]), self._script.text[place : token.start]
            )
            is_called = following is not None and following.text == "("
            pieces += [gap, token.text if is_called else self._in_a_lambda(token)]
            place = token.end
        return "".join(pieces)

    def _in_a_lambda(self, token: Token) -> str:
        match token.kind:
            case "text" | "duration":
                text = self._literal(token)
                return token.text if token.text[0] == "'" and text == _content(token) else quoted(text)
            case "field":
                return self._filled(token.text, token)
            case "word" if token.text.lower() not in (*WORD_OPERATORS, "in") and self._is_defined(token.text):
                return _as_an_operand(self._constant(token.text, token))
        return token.text

    def _worked_out(self, tokens: list[Token]) -> Any:
        text = self._lambda(tokens)
        expression = parsed(text)
        if expression.fields or re.search(r"\bnow\s*\(\s*\)", text):
            raise Misfit("e: is worked out once, so it can read no field and no clock. Write lambda:")
        return expression.value(Schema()).evaluate({})


def _content(token: Token) -> str:
    return unquoted(token.text) if token.text[0] == "'" else token.text[3:-3].strip()


def _in_text(value: Any) -> str:
    if is_lambda(value):
        raise Misfit("a lambda cannot be put into text")
    return ",".join(map(_in_text, value)) if isinstance(value, list) else as_text(value)


def _as_an_operand(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_an_operand, value))}]"
    if is_lambda(value):
        return f"({value.removeprefix(KEYWORD)})"
    return quoted(value) if isinstance(value, str) else re.sub("^-.*", r"(\g<0>)", as_text(value))
