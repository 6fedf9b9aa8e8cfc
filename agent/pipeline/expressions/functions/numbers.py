"""Functions on numbers."""

import operator
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR
from functools import reduce
from typing import Annotated, Any

from agent.errors import Misfit
from agent.pipeline.expressions.functions.declaration import Anything, Integer, Number, as_the_first, function
from agent.pipeline.expressions.terms import NUMBERS, TEXTS, Kind, Term, either
from agent.schema import FieldType
from agent.schema.model import EMPTY
from agent.values.comparing import ordered
from agent.values.numeric import arithmetic, numbers

_A_NUMBER = Kind("a number", NUMBERS)

Numbers = Annotated[
    list[Any],
    Kind(
        "a list", ("list",), lambda items: [item if item is None else _A_NUMBER.take(item) for item in items]
    ),
]
Convertible = Annotated[Any, Kind("text, a number or a boolean", (*TEXTS, *NUMBERS, "boolean"))]


def _read(value: Any) -> numbers.Number:
    if isinstance(value, str):
        return numbers.PLAIN.read(value.strip())
    return int(value) if isinstance(value, bool) else value


def _when_rounded(arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
    given = arguments[0].type
    return FieldType("decimal" if arguments[1:] and given.name != "integer" else "integer", given.long), EMPTY


def _when_added(arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
    items = either(arguments)[1]
    return FieldType("integer" if items.name == "integer" else "decimal", items.long), EMPTY


def _when_chosen(arguments: Sequence[Term]) -> tuple[FieldType, FieldType]:
    of_values, of_items = either(arguments)
    return of_items if len(arguments) == 1 else of_values, EMPTY


@function("decimal", {'number("12.50")': 12.5})
def number(value: Convertible) -> numbers.Number:
    """The number that plain text spells. Other notations take a [`cast`](steps.md#cast)."""
    return _read(value)


@function("integer", {'int("42")': 42, "int(-2.9)": -2})
def int_(value: Convertible) -> int:
    """A number without its fraction; or the whole number that text spells."""
    read = _read(value)
    whole = arithmetic.to_places(read, 0, ROUND_DOWN)
    if isinstance(value, str) and whole != arithmetic.as_decimal(read):
        raise Misfit.of_value(value, "is not a whole number; use number()")
    return int(whole)


@function(_when_rounded, {"round(2.5)": 3, "round(1.005, 2)": 1.01, "round(1250, -2)": 1300})
def round_(number: Number, places: Integer = 0) -> numbers.Number:
    """The number rounded to that many places, or to a whole number. A half goes away from zero."""
    rounded = arithmetic.to_places(number, places)
    return int(rounded) if places <= 0 or type(number) is int else arithmetic.as_held(rounded)


@function("integer", {"floor(-2.1)": -3})
def floor(number: Number) -> int:
    """The whole number at or below the number."""
    return int(arithmetic.to_places(number, 0, ROUND_FLOOR))


@function("integer", {"ceil(2.1)": 3})
def ceil(number: Number) -> int:
    """The whole number at or above the number."""
    return int(arithmetic.to_places(number, 0, ROUND_CEILING))


@function("integer", {"div(-7, 2)": -3})
def div(number: Integer, divisor: Integer) -> int:
    """The quotient toward zero, where `//` goes downward."""
    whole = int(arithmetic.floor_divide(abs(number), abs(divisor)))
    return whole if (number < 0) == (divisor < 0) else -whole


@function("integer", {"rem(-7, 2)": -1})
def rem(number: Integer, divisor: Integer) -> int:
    """What `div` leaves over."""
    return int(number - divisor * div.run(number, divisor))


@function(as_the_first, {"abs(-2.5)": 2.5})
def abs_(number: Number) -> numbers.Number:
    """The number without its sign."""
    return arithmetic.subtract(0, number) if number <= 0 else number


@function(_when_chosen, {"min(3, 1.5)": 1.5, 'min(["b", "a"])': "a"})
def min_(*values: Anything) -> Any:
    """The least of several values, or of one list's items."""
    return _foremost(operator.lt, values)


@function(_when_chosen, {"max([3, 1.5])": 3, "max([])": None})
def max_(*values: Anything) -> Any:
    """The greatest of several values, or of one list's items."""
    return _foremost(operator.gt, values)


def _foremost(is_before: Callable[[Any, Any], bool], values: Sequence[Any]) -> Any:
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not items or None in items:
        return None
    return reduce(lambda best, item: item if ordered(is_before, item, best) else best, items)


@function(_when_added, {"sum([0.1, 0.2])": 0.3, "sum([1, None])": None})
def sum_(numbers: Numbers) -> Any:
    """The sum of a list. To leave out the items that are None, use `compact`."""
    return None if None in numbers else _total(numbers)


@function(_when_added, {"sum_product([1.1, 2], [3, 1])": 5.3})
def sum_product(numbers: Numbers, factors: Numbers) -> Any:
    """The sum of each number times its factor, such as prices by quantities."""
    if len(numbers) != len(factors):
        raise Misfit.without_values("the two lists differ in length")
    if None in numbers or None in factors:
        return None
    return _total(map(arithmetic.multiply, numbers, factors))


def _total(terms: Iterable[Any]) -> Any:
    zero: numbers.Number = 0
    return reduce(arithmetic.add, terms, zero)
