"""DFS, FAXE's script language, as far as a chain of steps goes."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from agent.errors import PipelineError
from agent.pipeline.abilities import HasShorthand
from agent.pipeline.expressions.lambdas import is_lambda, unquoted, without_comments
from agent.pipeline.step import Entry
from agent.pipeline.steps import STEPS
from agent.values.numbers import exact

if TYPE_CHECKING:
    from lark import Lark

_Given = list[tuple[str | None, Any]]
"""Each option with its value. That of the first brackets has no name."""

_GRAMMAR = r"""
start: step+
step: SIGIL NAME arguments option*
option: "." NAME arguments
arguments: "(" (value ("," value)*)? ")"
?value: STRING | DURATION | NUMBER | BOOLEAN | expression | "[" (value ("," value)*)? "]" -> list
expression: "lambda:" _piece+
_piece: STRING | FIELD | SIGNS | bracketed
bracketed: "(" (_piece | ",")* ")" | "[" (_piece | ",")* "]"

SIGIL: "@" | "|"
NAME: /[A-Za-z_]\w*/
STRING: /'(?:[^'\\]|\\.|'')*'/s
DURATION.2: /-?[0-9]{1,20}(ms|[smhdw])\b/
NUMBER: /-?[0-9]{1,100}(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?/
BOOLEAN: /true|false/i
FIELD: /"[^"]*"/
SIGNS: /[^\s'"%,()\[\]]+/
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

    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def read_dfs(text: str, node_options: Callable[[str], list[str]]) -> list[Entry]:
    """The steps. `node_options` gives the names of the options that a node declares."""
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
        calls = [(None, first)] * bool(first.children) + [option.children for option in chained]
        given = [(option and str(option), _values(arguments, text)) for option, arguments in calls]
        steps.append(_node(name, given, node_options(str(name))) if sigil == "@" else _built_in(name, given))
    return steps


def _built_in(name: Any, given: _Given) -> Entry:
    """A step that cannot be found is reported later, with the pipeline's other problems."""
    kind = "filter" if name == "where" else name.replace("_", " ")
    if name == "where" and given and isinstance(conditions := given[0][1], list):
        given = [("all", [{"where": condition} for condition in conditions]), *given[1:]]
    if kind not in STEPS:
        return {kind: _options(name, given, "value")}
    step, is_a_lambda = STEPS[kind], bool(given) and is_lambda(given[0][1])
    first = next(option for option in step.model_fields if option != "when")
    lambda_option = step.lambda_option if issubclass(step, HasShorthand) else "when"
    unnamed = lambda_option if is_a_lambda else step.model_fields[first].alias or first
    return {kind: _options(name, given, unnamed)}


def _node(name: Any, given: _Given, declared: list[str]) -> Entry:
    options = _options(name, given, declared[0] if declared else "value")
    condition = {"when": options.pop("when")} if "when" in options and "when" not in declared else {}
    return {"node": {"name": str(name), "options": options} | condition}


def _options(name: Any, given: _Given, first: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for option, value in given:
        if (option or first) in options:
            raise PipelineError(f"DFS line {name.line}: {name} sets the option {option} twice.")
        options[option or first] = value
    return options


def _values(arguments: Any, script: str) -> Any:
    values = [_value(child, script) for child in arguments.children]
    return values if len(values) > 1 else values[0] if values else True


def _value(item: Any, script: str) -> Any:
    if not isinstance(item, str):
        if item.data == "expression":
            return without_comments(script[item.meta.start_pos : item.meta.end_pos])
        return [_value(child, script) for child in item.children]
    text = str(item)
    match item.type:  # type: ignore[attr-defined]
        case "STRING":
            return unquoted(text)
        case "NUMBER":
            return int(text) if text.lstrip("-").isdigit() else exact(text)
        case "BOOLEAN":
            return text.lower() == "true"
    return text
