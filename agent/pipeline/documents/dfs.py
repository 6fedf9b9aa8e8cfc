"""DFS, FAXE's script language, as far as a chain of steps goes."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from agent.errors import PipelineError
from agent.values.numbers import exact

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
start: step+
step: SIGIL NAME arguments option*
option: "." NAME arguments
arguments: "(" (value ("," value)*)? ")"
?value: STRING | DURATION | NUMBER | BOOLEAN | "[" (value ("," value)*)? "]" -> list

SIGIL: "@" | "|"
NAME: /[A-Za-z_]\w*/
STRING: /'(?:[^'\\]|\\.|'')*'/s
DURATION.2: /-?[0-9]{1,20}(ms|[smhdw])\b/
NUMBER: /-?[0-9]{1,100}(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?/
BOOLEAN: /true|false/i
%ignore /\s+/
%ignore /%[^\n]*/
"""
_EXPECTED = {
    "SIGIL": "@node() or |step()",
    "DOT": ".option(value)",
    "LPAR": "(",
    "RPAR": ")",
    "RSQB": "]",
    "COMMA": "a comma",
    "NAME": "a name",
    "STRING": "a value, with text in single quotes",
}


def is_dfs(text: str) -> bool:
    return re.match(r"(?>(?:\s++|%[^\n]*+)*)[@|]", text) is not None


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


def read_dfs(text: str, first_option: Callable[[bool, str], str]) -> list[dict[str, Any]]:
    """The steps. `first_option(is_node, name)` names the option that a value in the first brackets sets."""
    from lark import UnexpectedInput

    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        tokens = getattr(error, "expected", None) or getattr(error, "allowed", ())
        expected = " or ".join(words for token, words in _EXPECTED.items() if token in tokens)
        raise PipelineError(f"DFS line {error.line}, column {error.column}: expected {expected}.") from None
    steps = []
    for step in tree.children:
        sigil, name, first, *chained = step.children
        calls = [option.children for option in chained]
        if first.children:
            calls.insert(0, (first_option(sigil == "@", str(name)), first))
        options: dict[str, Any] = {}
        for option, arguments in calls:
            if option in options:
                raise PipelineError(f"DFS line {name.line}: {name} sets the option {option} twice.")
            values = [_value(child) for child in arguments.children]
            options[str(option)] = values if len(values) > 1 else values[0] if values else True
        steps.append(
            {"node": {"name": str(name), "options": options}}
            if sigil == "@"
            else {name.replace("_", " "): options}
        )
    return steps


def _value(item: Any) -> Any:
    if not isinstance(item, str):
        return [_value(child) for child in item.children]
    text = str(item)
    match item.type:  # type: ignore[attr-defined]
        case "STRING":
            return re.sub(r"\\(['\\])|'(')", lambda match: match[1] or match[2], text[1:-1])
        case "NUMBER":
            return int(text) if text.lstrip("-").isdigit() else exact(text)
        case "BOOLEAN":
            return text.lower() == "true"
    return text
