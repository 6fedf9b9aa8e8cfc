"""FAXE's lambdas, such as `lambda: "a.b" > 10 AND "unit" == 'bar'`. Double quotes name a field."""

import ast
import re
from collections.abc import Callable

from agent.errors import Misfit
from agent.schema.paths import Field, path_text

KEYWORD = "lambda:"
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
    "=>": ">=",
    "/=": "!=",
    "!": "~",
}
_TOKEN = re.compile(r"""(?<!\\)'(?:[^'\\]|\\.|'')*'|"[^"]*"|%[^\n]*|\w+|=<|=>|/=|!(?!=)""", re.DOTALL)
FUNCTIONS = {
    "day_of_week": "weekday",
    "float": "number",
    "head": "first",
    "size": "len",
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
    "trunc": "int",
}
_INSTEAD = {
    r"mem|ls_mem\w*": "The step carry gives an event a field's latest value",
    r"map_get|select\w*": "Use if(...) for a few values, or the step lookup for a table",
    r"is_(string|integer|int|float|number|list|boolean|bool)": "Compare type_of(value)",
    r"dt_parse|time_convert": "Use the step timestamp",
    r"time_align": "Use truncate(as_time(time), 'minute'), or the step window",
    r"to_rfc3339|week|millisecond": "Use format_time(as_time(time), format)",
    r"topic_part|nth": 'Put the list into a field, as with str_split, and read an item as "parts[2]"',
    r"list_join": "Write join(items, separator)",
    r"pow|sqrt": "Write x ** y, or x ** 0.5",
    r"random\w*|uuidv4": "An expression makes nothing at random. Use a Python node",
}
"""Advice for FAXE's other functions, by a pattern of their names."""


def is_lambda(value: object) -> bool:
    return isinstance(value, str) and value.startswith(KEYWORD)


def unquoted(text: str) -> str:
    """DFS text, without its single quotes and its escapes."""
    return re.sub(r"\\(['\\])|'(')", lambda match: match[1] or match[2], text[1:-1])


def quoted(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def address(path: str) -> str:
    """FAXE counts a list's items from 1, and writes a dot in a name as a star."""
    keys = Field(path).keys
    if 0 in keys:
        raise Misfit(f"in FAXE's notation, a list's first item is [1], so {path} is none")
    return path_text([key - 1 if isinstance(key, int) else key and key.replace("*", ".") for key in keys])


def as_python(text: str) -> str:
    """Respell a lambda so that Python can parse it. Quoted text is blanked, and `Translation` reads the original."""

    def respelt(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] in "'\"":
            return f"'{' ' * (len(token) - 2)}'"
        if token[0] == "%":
            raise Misfit("in a lambda, write rem for a remainder")
        return _SPELLINGS.get(token.lower(), token)

    return " " * len(KEYWORD) + _TOKEN.sub(respelt, text.removeprefix(KEYWORD))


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
                return _call("field", ast.Constant(address(written[1:-1])))
            case ast.UnaryOp(ast.Invert(), operand):
                return ast.UnaryOp(ast.Not(), operand)
            case ast.BinOp(left, ast.FloorDiv() | ast.Mod() as sign, right):
                return _call("div" if isinstance(sign, ast.FloorDiv) else "rem", left, right)
            case ast.Call(ast.Name(name), arguments, []):
                return _called(name, arguments)
        return node


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def _defined(value: ast.expr) -> ast.expr:
    """A field that is null is defined too."""
    has_a_value = ast.Compare(value, [ast.NotEq()], [ast.Constant(None)])
    match value:
        case ast.Call(ast.Name("field"), [ast.Constant() as written]):
            return ast.BoolOp(ast.Or(), [has_a_value, _call("has", written)])
    return has_a_value


def _refuse_unsupported(name: str) -> None:
    for names, instead in _INSTEAD.items():
        if re.fullmatch(names, name):
            raise Misfit(f"FAXE's {name} is not supported. {instead}")


def _called(name: str, arguments: list[ast.expr]) -> ast.expr:
    _refuse_unsupported(name)
    match name, arguments:
        case "IF", [test, one, other]:
            return ast.IfExp(test, one, other)
        case "defined" | "undefined", [value]:
            return _defined(value) if name == "defined" else ast.UnaryOp(ast.Not(), _defined(value))
        case "member" | "not_member", [value, items]:
            return ast.Compare(
                value, [ast.In() if name == "member" else ast.NotIn()], [_call("members", items)]
            )
        case "int", [value]:
            arguments = [_call("number", value)]
        case "now", []:
            return _call(
                "int", ast.BinOp(_call("epoch_seconds", _call("now")), ast.Mult(), ast.Constant(1000))
            )
        case "second" | "minute" | "hour" | "day" | "day_of_week" | "month" | "year", [time]:
            arguments = [_call("as_time", time)]
    return _call(FUNCTIONS.get(name, name), *arguments)
