"""Decimal arithmetic on the numbers of events. A result is exact or refused; only one that never ends is rounded."""

import operator
from collections.abc import Callable
from decimal import (
    ROUND_HALF_UP,
    Context,
    Decimal,
    DivisionByZero,
    Inexact,
    InvalidOperation,
    Overflow,
    Underflow,
    localcontext,
)
from functools import reduce
from typing import Any

import msgspec

from agent.errors import Misfit
from agent.values import jsontext
from agent.values.numeric.numbers import Number, exact

MOST_DIGITS = 1000
ROUNDED_DIGITS = 28

_LARGEST: int = 10**MOST_DIGITS
_LARGEST_SHORT = 1e9  # with six places, that makes the 15 digits which a float always keeps
_TRAPS = [InvalidOperation, DivisionByZero, Overflow, Underflow]
_EXACT = Context(MOST_DIGITS, ROUND_HALF_UP, -MOST_DIGITS, MOST_DIGITS - 1, traps=[*_TRAPS, Inexact])
_ROUNDING = Context(MOST_DIGITS, ROUND_HALF_UP, -MOST_DIGITS, MOST_DIGITS - 1, traps=_TRAPS)
_TOO_LONG = f"a number may have {MOST_DIGITS:,} digits at most"
_BY_ZERO = "it divides by zero"


_decimals_in = msgspec.json.Decoder(list[Decimal]).decode

Operation = Callable[[Number, Number], Number]


def as_decimal(number: Number) -> Decimal:
    """A float stands for the decimal that it prints as."""
    if isinstance(number, float):
        return Decimal(repr(number))
    value = Decimal(number)
    if abs(value.adjusted()) >= MOST_DIGITS:
        raise Misfit.without_values(_TOO_LONG)
    return value


def as_held(value: Decimal) -> float | Decimal:
    """The number as an event holds it. A zero has no sign, as no sum of money wants one."""
    return exact(str(value)) if value else 0.0


def _operation(
    on_integers: Callable[[int, int], int], on_decimals: Callable[[Decimal, Decimal], Decimal]
) -> Operation:
    def operate(left: Number, right: Number) -> Number:
        try:
            if type(left) is int and type(right) is int:
                return _bounded(on_integers(left, right))
            return as_held(on_decimals(as_decimal(left), as_decimal(right)))
        except ArithmeticError:
            why = _TOO_LONG if right else _BY_ZERO
            raise Misfit.without_values(why) from None

    return operate


def _bounded(number: int) -> int:
    if abs(number) >= _LARGEST:
        raise Misfit.without_values(_TOO_LONG)
    return number


def _floored(left: Decimal, right: Decimal) -> tuple[Decimal, Decimal]:
    """The quotient and remainder, rounded downward as for Python's integers. `Decimal` rounds toward zero."""
    whole, rest = _EXACT.divmod(left, right)
    if rest and (rest < 0) != (right < 0):
        return _EXACT.subtract(whole, 1), _EXACT.add(rest, right)
    return whole, rest


add = _operation(operator.add, _EXACT.add)
subtract = _operation(operator.sub, _EXACT.subtract)
multiply = _operation(operator.mul, _EXACT.multiply)
floor_divide = _operation(operator.floordiv, lambda left, right: _floored(left, right)[0])
remainder = _operation(operator.mod, lambda left, right: _floored(left, right)[1])


def total(numbers: list[Any]) -> Number:
    """The exact sum of one or more numbers, far quicker than by `add`."""
    kinds = set(map(type, numbers))
    if kinds == {int}:
        return _bounded(sum(numbers))
    if kinds <= {int, float} and (millionths := _in_millionths(numbers)) is not None:
        return as_held(_EXACT.scaleb(sum(millionths), -6).normalize(_EXACT))
    try:
        # JSON writes each float as the decimal that it stands for.
        return as_held(reduce(_EXACT.add, _decimals_in(jsontext.encode(numbers))))
    except ArithmeticError:
        raise Misfit.without_values(_TOO_LONG) from None


def _in_millionths(numbers: list[Any]) -> list[int] | None:
    """Each number in millionths. None if one has more places, or so many digits that its float is ambiguous."""
    if not (min(numbers) > -_LARGEST_SHORT and max(numbers) < _LARGEST_SHORT):
        return None
    millionths = [round(number * 1e6) for number in numbers]
    return millionths if [each / 1e6 for each in millionths] == numbers else None


def divide(left: Number, right: Number) -> Number:
    if not right:
        raise Misfit.without_values(_BY_ZERO)
    return _exact_or_rounded(Context.divide, as_decimal(left), as_decimal(right))


def power(base: Number, exponent: Number) -> Number:
    if not base and exponent <= 0:
        if exponent:
            raise Misfit.without_values(_BY_ZERO)
        return 1
    if type(base) is int and type(exponent) is int and exponent >= 0:
        if (abs(base).bit_length() - 1) * exponent > _LARGEST.bit_length():
            raise Misfit.without_values(_TOO_LONG)
        return _bounded(base**exponent)
    times = as_decimal(exponent)
    if times == times.to_integral_value():
        return _exact_or_rounded(Context.power, as_decimal(base), times)
    if base < 0:
        raise Misfit.without_values("a negative number has no such root")
    return _rounded(Context.power, as_decimal(base), times, ROUNDED_DIGITS)


_InContext = Callable[[Context, Decimal, Decimal], Decimal]


def _exact_or_rounded(operate: _InContext, left: Decimal, right: Decimal) -> Number:
    try:
        return as_held(operate(_EXACT, left, right))
    except Inexact:
        pass
    near = _rounded(operate, left, right, ROUNDED_DIGITS)
    whole_digits = as_decimal(near).adjusted() + 1
    if whole_digits <= ROUNDED_DIGITS // 2:
        return near
    # No whole digit is rounded away.
    return _rounded(operate, left, right, whole_digits + ROUNDED_DIGITS // 2)


def _rounded(operate: _InContext, left: Decimal, right: Decimal, digits: int) -> Number:
    context = _ROUNDING.copy()
    context.prec = digits
    try:
        return as_held(operate(context, left, right))
    except ArithmeticError:
        raise Misfit.without_values(_TOO_LONG) from None


def to_places(number: Number, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    try:
        return as_decimal(number).quantize(Decimal((0, (1,), -places)), rounding, _ROUNDING)
    except (ArithmeticError, ValueError):
        raise Misfit.without_values(_TOO_LONG) from None


def written_as(number: Number, spec: str) -> str:
    """The number as `format` writes it, but with halves rounded away from zero."""
    with localcontext(_ROUNDING):
        return format(as_decimal(number), spec)
