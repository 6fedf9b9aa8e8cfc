"""Comparing the values of events: numbers by their decimals, and times with offsets as instants."""

from collections.abc import Callable, Hashable
from decimal import Decimal
from typing import Any

from agent.errors import Misfit, shown
from agent.values.booleans import spelt_boolean
from agent.values.jsontext import as_text
from agent.values.numeric.numbers import is_number
from agent.values.times.moments import Moment, moment_in

NUMBER, TIME, TEXT, BOOLEAN, CONTAINER = "a number", "a time", "text", "a boolean", "a list or an object"

SHORTEST_TIME = len("2024-03-25T09")


def comparable(value: Any) -> tuple[str, Any]:
    """What kind of value it is, and a form in which values of that kind compare rightly."""
    if isinstance(value, str):
        moment = moment_of(value)
        is_instant = moment and moment.kind == "instant"
        return (
            (TIME, (moment.minute, moment.seconds))
            if moment and is_instant
            else (TEXT, _spelt(value, moment))
        )
    if is_number(value):
        return NUMBER, Decimal(str(value))
    return (BOOLEAN, value) if isinstance(value, bool) else (CONTAINER, None)


def moment_of(text: str) -> Moment | None:
    """The moment that the text spells, if it is a date with a time of day. The minutes may be left out."""
    if len(text) < SHORTEST_TIME or text[4] != "-":
        return None
    return moment_in(f"{text}:00" if len(text) == SHORTEST_TIME else text)


def _spelt(text: str, moment: Moment | None) -> str:
    """A time as its clock shows it, in one spelling, so that neither a blank for the `T` nor a last zero counts.

    The hour 24 makes no moment, but sorts rightly once it has the `T`.
    """
    if moment is None:
        return f"{text[:10]}T{text[11:]}" if text[10:13] == " 24" and moment_in(text[:10]) else text
    clock = Moment("timestamp", moment.minute.replace(tzinfo=None), moment.seconds).text
    return clock.rstrip("0").removesuffix(".") if "." in clock else clock


def ordered(compare: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    """A time compares with other text by its own clock, so that a bare date can bound it."""
    (kind, one), (other_kind, other) = comparable(left), comparable(right)
    if kind == other_kind != CONTAINER:
        return compare(one, other)
    if isinstance(left, str) and isinstance(right, str):
        return compare(_spelt(left, moment_of(left)), _spelt(right, moment_of(right)))
    raise unlike(left, right)


def unlike(left: Any, right: Any) -> Misfit:
    kind, other = comparable(left)[0], comparable(right)[0]
    return Misfit(
        f"{shown(left)} is {kind}, but {shown(right)} is {other}; convert the field first",
        f"it compares {kind} with {other}; convert the field first",
    )


def equal(left: Any, right: Any) -> bool:
    """Values of two kinds are unequal, unless a conversion might have made them equal."""
    if left is None or right is None:
        return left is right
    if type(left) is not type(right) and (_may_spell(left, right) or _may_spell(right, left)):
        raise unlike(left, right)
    return identity(left) == identity(right)


def _may_spell(value: Any, other: Any) -> bool:
    if isinstance(other, bool):
        return is_number(value) or (isinstance(value, str) and spelt_boolean(value.strip()) is not None)
    return is_number(other) and isinstance(value, str) and any(map(str.isdigit, value))


def identity(value: Any) -> Hashable:
    """A key that is the same for equal values, whatever the order of their objects' keys."""
    if isinstance(value, list):
        return "a list", tuple(map(identity, value))
    if isinstance(value, dict):
        return "an object", tuple((key, identity(value[key])) for key in sorted(value))
    return None if value is None else comparable(value)


def canonical(value: Any) -> str:
    """A text that is the same for equal values. It is stored, so it must be the same in every release."""
    if isinstance(value, str):
        return f"{len(value)}'{value}"
    if isinstance(value, list):
        return f"[{','.join(map(canonical, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(canonical([key, value[key]]) for key in sorted(value))}}}"
    if value is None or isinstance(value, bool):
        return as_text(value)
    mantissa, _, exponent = f"{Decimal(str(value)):e}".partition("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{exponent}" if value else "0"
