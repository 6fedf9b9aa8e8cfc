"""FAXE's lambdas, such as `lambda: "a.b" > 10 AND "unit" == 'bar'`. Double quotes name a field."""

import ast
import re
from collections.abc import Callable

from agent.errors import Misfit
from agent.schema.paths import Field, path_text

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
_TOKEN = re.compile(r"""(?<!\\)'(?:[^'\\]|\\.|'')*'|"[^"]*"|%[^\n]*|\w+|=<|/=|!(?!=)""", re.DOTALL)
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
    "to_iso8601": "as_time",
}


def is_lambda(value: object) -> bool:
    return isinstance(value, str) and value.startswith(_KEYWORD)


def unquoted(text: str) -> str:
    """DFS text, without its single quotes and its escapes."""
    return re.sub(r"\\(['\\])|'(')", lambda match: match[1] or match[2], text[1:-1])


def without_comments(text: str) -> str:
    return _TOKEN.sub(lambda token: " " * len(token[0]) if token[0][0] == "%" else token[0], text)


def _address(path: str) -> str:
    """FAXE counts a list's items from 1, and writes a dot in a name as a star."""
    keys = Field(path).keys
    if 0 in keys:
        raise Misfit(f"in a lambda, a list's first item is [1], so {path} is none")
    return path_text([key - 1 if isinstance(key, int) else key and key.replace("*", ".") for key in keys])


def as_python(text: str) -> str:
    """Text that Python can parse. What quotes hold is blanked, and read from the original by `Translation`."""

    def respelt(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] in "'\"":
            return f"'{' ' * (len(token) - 2)}'"
        if token[0] == "%":
            raise Misfit("in a lambda, write rem for a remainder")
        return _SPELLINGS.get(token.lower(), token)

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
                return _call("field", ast.Constant(_address(written[1:-1])))
            case ast.UnaryOp(ast.Invert(), operand):
                return ast.UnaryOp(ast.Not(), operand)
            case ast.BinOp(left, ast.FloorDiv() | ast.Mod() as sign, right):
                return _call("div" if isinstance(sign, ast.FloorDiv) else "rem", left, right)
            case ast.Call(ast.Name(name), arguments, []):
                return _called(name, arguments)
        return node


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def _called(name: str, arguments: list[ast.expr]) -> ast.expr:
    match name, arguments:
        case "IF", [test, one, other]:
            return ast.IfExp(test, one, other)
        case "defined" | "undefined", [value]:
            return ast.Compare(value, [ast.NotEq() if name == "defined" else ast.Eq()], [ast.Constant(None)])
        case "member" | "not_member", [value, items]:
            return ast.Compare(value, [ast.In() if name == "member" else ast.NotIn()], [items])
        case "str_concat", [one, other]:
            return ast.BinOp(one, ast.Add(), other)
        case "now", []:
            return _call(
                "int", ast.BinOp(_call("epoch_seconds", _call("now")), ast.Mult(), ast.Constant(1000))
            )
        case "second" | "minute" | "hour" | "day" | "day_of_week" | "month", [time]:
            arguments = [_call("as_time", time)]
    return _call(FUNCTIONS.get(name, name), *arguments)
