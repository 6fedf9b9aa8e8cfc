"""Quick ways to compare fields and constants. Any value that one is unsure of goes the plain way."""

import ast
import operator
import re
from typing import Any

from agent.pipeline.expressions.operators import EQUALITIES, ORDERINGS, Operate
from agent.pipeline.expressions.terms import VARIES, Evaluate, Term
from agent.values.comparing import SHORTEST_TIME
from agent.values.jsontext import Event
from agent.values.text.syntax import ISO_DATE

_EXACT_IN_A_FLOAT = 10**15
_DATE_AND_HOUR = re.compile(rf"{ISO_DATE}[ T]\d\d")
_TURNED = {
    ast.Lt: ast.Gt,
    ast.LtE: ast.GtE,
    ast.Gt: ast.Lt,
    ast.GtE: ast.LtE,
    ast.Eq: ast.Eq,
    ast.NotEq: ast.NotEq,
}


def shortcut(left: Term, sign: type, right: Term, plain: Evaluate) -> Evaluate:
    if right.path and left.value is not VARIES and sign in _TURNED:
        left, sign, right = right, _TURNED[sign], left
    if not left.path:
        return plain
    read, compare = left.evaluate, (ORDERINGS | EQUALITIES).get(sign)
    if sign in (ast.In, ast.NotIn) and isinstance(right.value, list):
        return _membership(read, sign is ast.In, right.value, plain)
    if right.value is None and sign in EQUALITIES:
        is_or_not = operator.is_ if sign is ast.Eq else operator.is_not
        return lambda event: is_or_not(read(event), None)
    if compare and right.path:
        return _with_a_field(read, compare, right.evaluate, plain)
    if compare and right.value is not VARIES:
        return _with_a_constant(read, compare, right.value, plain)
    return plain


def _with_a_constant(read: Evaluate, compare: Operate, wanted: Any, plain: Evaluate) -> Evaluate:
    sure = _compared_as_in_python(wanted)

    def test(event: Event) -> Any:
        value = read(event)
        return compare(value, wanted) if type(value) in sure else plain(event)

    return test


def _with_a_field(read: Evaluate, compare: Operate, read_other: Evaluate, plain: Evaluate) -> Evaluate:
    def test(event: Event) -> Any:
        one, other = read(event), read_other(event)
        kind = type(one)
        is_simple = kind is int or kind is float or (kind is str and len(one) < SHORTEST_TIME)
        return compare(one, other) if is_simple and kind is type(other) else plain(event)

    return test


def _membership(read: Evaluate, is_wanted: bool, items: list[Any], plain: Evaluate) -> Evaluate:
    kinds = set(map(_compared_as_in_python, items))
    if len(kinds) != 1 or not (sure := kinds.pop()):
        return plain
    members = frozenset(items)

    def test(event: Event) -> Any:
        value = read(event)
        return (value in members) is is_wanted if type(value) in sure else plain(event)

    return test


def _compared_as_in_python(wanted: Any) -> tuple[type, ...]:
    """The types of the values that Python compares with this one as we do."""
    if type(wanted) in (int, float):
        return (int, float) if abs(wanted) < _EXACT_IN_A_FLOAT else ()
    if type(wanted) is bool:
        return (bool,)
    return (str,) if isinstance(wanted, str) and not _DATE_AND_HOUR.match(wanted) else ()
