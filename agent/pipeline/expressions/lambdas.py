"""FAXE's lambdas, such as `lambda: "a.b" > 10 AND "unit" == 'bar'`. Double quotes name a field."""

import ast
import re
from collections.abc import Callable

_KEYWORD = "lambda:"
# Each is as long as what it stands for, so that a mistake is still found at its place.
_SPELLINGS = {
    "and": "and",
    "or": "or",
    "not": "not",
    "true": "True",
    "false": "False",
    "if": "IF",
    "div": "// ",
    "rem": "%  ",
    "=<": "<=",
    "/=": "!=",
    "!": "~",
}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.|'')*'|"[^"]*"|%[^\n]*|\w+|=<|/=|!(?!=)""", re.DOTALL)
FUNCTIONS = {
    "day_of_week": "weekday",
    "float": "number",
    "str_contains": "contains",
    "str_downcase": "lower",
    "str_ends_with": "endswith",
    "str_length": "len",
    "str_replace": "replace",
    "str_split": "split",
    "str_starts_with": "startswith",
    "str_strip": "trim",
    "str_upcase": "upper",
    "string": "text",
    "round_float": "round",
}


def is_lambda(value: object) -> bool:
    return isinstance(value, str) and value.startswith(_KEYWORD)


def unquoted(text: str) -> str:
    """DFS text, without its single quotes and its escapes."""
    return re.sub(r"\\(['\\])|'(')", lambda match: match[1] or match[2], text[1:-1])


def as_python(text: str) -> str:
    """Text that Python can parse. What quotes hold is blanked, and read from the original by `Translation`."""

    def respelt(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] in "'\"":
            return f"'{' ' * (len(token) - 2)}'"
        return " " * len(token) if token[0] == "%" else _SPELLINGS.get(token.lower(), token)

    return " " * len(_KEYWORD) + _TOKEN.sub(respelt, text.removeprefix(_KEYWORD))


class Translation(ast.NodeTransformer):
    def __init__(self, segment: Callable[[ast.expr], str]) -> None:
        self._segment = segment

    def visit(self, node: ast.AST) -> ast.expr:
        translated = self._translated(self.generic_visit(node))
        return ast.fix_missing_locations(ast.copy_location(translated, node))  # type: ignore[return-value]

    def _translated(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Constant(str()):
                written = self._segment(node)
                if written[0] == "'":
                    return ast.Constant(unquoted(written))
                return ast.Call(ast.Name("field"), [ast.Constant(written[1:-1])], [])
            case ast.UnaryOp(ast.Invert(), operand):
                return ast.UnaryOp(ast.Not(), operand)
            case ast.Call(ast.Name("IF"), [test, one, other]):
                return ast.IfExp(test, one, other)
            case ast.Call(ast.Name("defined" | "undefined" as name), [value]):
                return ast.Compare(
                    value, [ast.NotEq() if name == "defined" else ast.Eq()], [ast.Constant(None)]
                )
            case ast.Call(ast.Name("member" | "not_member" as name), [value, items]):
                return ast.Compare(value, [ast.In() if name == "member" else ast.NotIn()], [items])
            case ast.Call(ast.Name("str_concat"), [one, other]):
                return ast.BinOp(one, ast.Add(), other)
            case ast.Call(ast.Name(name), arguments, keywords) if name in FUNCTIONS:
                return ast.Call(ast.Name(FUNCTIONS[name]), arguments, keywords)
        return node
