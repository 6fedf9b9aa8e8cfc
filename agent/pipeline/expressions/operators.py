"""What each operator takes, gives and does."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from agent.errors import Misfit, shown
from agent.pipeline.expressions.terms import (
    LARGEST_REPEAT,
    NUMBERS,
    TEXTS,
    Term,
    check_size,
    in_words,
    size_of,
)
from agent.schema import TEXT, FieldType
from agent.values.booleans import spelt_boolean
from agent.values.comparing import equal, ordered
from agent.values.jsontext import as_text, type_name
from agent.values.numeric import arithmetic

Operate = Callable[[Any, Any], Any]

_FOR_NUMBERS = re.compile(r"^0|\.\d")


class Overload(NamedTuple):
    left: Sequence[str]
    right: Sequence[str]
    operate: Operate
    gives: Callable[[FieldType, FieldType], FieldType]


def _number(left: FieldType, right: FieldType) -> FieldType:
    return FieldType(
        "integer" if left.name == right.name == "integer" else "decimal", left.long or right.long
    )


def _decimal(left: FieldType, right: FieldType) -> FieldType:
    return FieldType("decimal", left.long or right.long)


def _joined(left: Any, right: Any) -> Any:
    check_size(size_of(left) + size_of(right))
    return left + right


def _repeated(items: Any, times: int) -> Any:
    check_size(max(1, size_of(items)) * times, LARGEST_REPEAT)
    return items * max(0, times)


def _on_numbers(operate: Operate, gives: Callable[[FieldType, FieldType], FieldType] = _number) -> Overload:
    return Overload(NUMBERS, NUMBERS, operate, gives)


_LIST = FieldType("list")
ARITHMETIC: dict[type, list[Overload]] = {
    ast.Add: [
        _on_numbers(arithmetic.add),
        Overload(TEXTS, TEXTS, _joined, lambda *_: TEXT),
        Overload(["list"], ["list"], _joined, lambda *_: _LIST),
    ],
    ast.Sub: [_on_numbers(arithmetic.subtract)],
    ast.Mult: [
        _on_numbers(arithmetic.multiply),
        Overload(["list"], ["integer"], _repeated, lambda *_: _LIST),
    ],
    ast.Div: [_on_numbers(arithmetic.divide, _decimal)],
    ast.FloorDiv: [_on_numbers(arithmetic.floor_divide)],
    ast.Mod: [_on_numbers(arithmetic.remainder)],
    ast.Pow: [_on_numbers(arithmetic.power, _decimal)],
}
# Only text that is written in the expression is repeated: a price that is still text must not become "55".
REPEAT = Overload(TEXTS, ["integer"], _repeated, lambda *_: TEXT)


def by_types(overloads: Sequence[Overload]) -> Operate:
    ways = {(left, right): each.operate for each in overloads for left in each.left for right in each.right}

    def operate(left: Any, right: Any) -> Any:
        if left is None or right is None:
            return None
        types = type_name(type(left)), type_name(type(right))
        if (way := ways.get(types)) is None:
            fault = cannot_combine(*types)
            raise Misfit(f"{fault} ({shown(left)} and {shown(right)})", fault)
        return way(left, right)

    return operate


def cannot_combine(left: str, right: str) -> str:
    advice = "; convert with cast, number() or text()" if "text" in (left, right) else ""
    if {left, right} & set(TEXTS[1:]):
        advice = "; see seconds_between and add_seconds"
    return f"it cannot be worked out for {in_words(left)} and {in_words(right)}{advice}"


def _ordered(compare: Operate, left: Any, right: Any) -> bool:
    return left is not None and right is not None and ordered(compare, left, right)


def contains(whole: Any, part: Any) -> bool:
    if whole is None:
        return False
    if isinstance(whole, list):
        return _is_among(part, whole)
    if not isinstance(whole, str | dict):
        raise Misfit.of_value(whole, "is no text, list or object to look in")
    if not isinstance(part, str | None):
        raise Misfit.of_value(part, f"is not text, so it cannot be in {in_words(type_name(type(whole)))}")
    return part is not None and part in whole


def _is_among(value: Any, items: list[Any]) -> bool:
    """A list such as [404, "404"] provides for both kinds, so neither is a sign of a missing conversion."""
    alike = [item for item in items if isinstance(item, str) == isinstance(value, str) and item is not None]
    return None in items if value is None else any(equal(value, item) for item in alike or items)


ORDERINGS: dict[type, Operate] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
EQUALITIES: dict[type, Operate] = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
COMPARISONS: dict[type, Operate] = {
    **{sign: partial(_ordered, compare) for sign, compare in ORDERINGS.items()},
    ast.Eq: equal,
    ast.NotEq: lambda left, right: not equal(left, right),
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda part, whole: contains(whole, part),
    ast.NotIn: lambda part, whole: not contains(whole, part),
}
_FAMILIES = (NUMBERS, TEXTS, ["boolean"], ["list"], ["object"])


def check_comparable(sign: type, left: Term, right: Term) -> None:
    if sign in (ast.Is, ast.IsNot):
        if not any(right.value is each for each in (None, True, False)):
            raise Misfit("only None, True or False can follow is. Write ==")
        return
    if sign in (ast.In, ast.NotIn):
        if not right.may_be([*TEXTS, "list", "object"]):
            raise Misfit(f"nothing is in {in_words(right.type.name)}")
        right = right._replace(type=right.item if right.may_be(["list"]) else TEXT)
    families = _FAMILIES[:3] if sign in ORDERINGS else _FAMILIES
    if not any(left.may_be(family) and right.may_be(family) for family in families):
        raise Misfit(
            f"it compares {in_words(left.type.name)} with {in_words(right.type.name)}. Convert one first"
        )


def is_true(value: Any) -> bool:
    """Whether a value counts as true. That is as in Python, but text that spells false fails the record."""
    if isinstance(value, str) and spelt_boolean(value.strip()) is False:
        advice = "Cast it to boolean, or compare it"
        raise Misfit(
            f"{shown(value)} is text, and so would count as true. {advice}", f"a condition is text. {advice}"
        )
    return bool(value)


def item_of(whole: Any, key: Any) -> Any:
    if whole is None or key is None:
        return None
    if isinstance(key, str):
        return whole.get(key) if isinstance(whole, dict) else None
    if type(key) is not int or not isinstance(whole, str | list):
        raise Misfit(f"{shown(whole)} has no item {shown(key)}", "the value has no such item")
    return whole[key] if -len(whole) <= key < len(whole) else None


def slice_of(whole: Any, *bounds: Any) -> Any:
    if whole is None or None in bounds:
        return None
    if not isinstance(whole, str | list) or any(type(bound) is not int for bound in bounds):
        rule = "only text or a list can be cut, and only at whole numbers"
        raise Misfit(f"{rule}; not {shown(whole)}", rule)
    return whole[slice(*bounds)]


def formatted(value: Any, spec: str = "") -> str:
    if not spec:
        return as_text(value)
    if isinstance(value, str) and _FOR_NUMBERS.search(spec):
        raise Misfit.of_value(
            value, f"is text, which {spec} would pad on the right or cut short; convert it first"
        )
    try:
        if isinstance(value, str) or (type(value) is int and spec[-1] not in "eEfFgG%"):
            return format(value, spec)
        if type_name(type(value)) in NUMBERS:
            return arithmetic.written_as(value, spec)
    except (ValueError, OverflowError):
        pass
    raise Misfit.of_value(value, f"cannot be written as {spec}")
