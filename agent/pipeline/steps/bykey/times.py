"""Events' own times as whole nanoseconds, and how far a key's time has come."""

import re
from datetime import tzinfo
from decimal import Decimal
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from agent.errors import Misfit
from agent.pipeline.steps.bykey.keys import type_of
from agent.schema import Schema
from agent.values.durations import seconds_in
from agent.values.numeric import arithmetic
from agent.values.numeric.numbers import Number
from agent.values.times.moments import from_epoch, moment_in

MILLISECOND, SECOND = 10**6, 10**9
HOUR = 3600 * SECOND
DAY = 24 * HOUR

KINDS = {"instant": "a time with an offset", "timestamp": "a time with no offset", "date": "a date"}

_NO_TIME = "is not a date or a time in ISO 8601; convert it with a timestamp step first"


def nanoseconds_in(length: str) -> int:
    """Reads a length such as `90s`, which may be zero."""
    if re.fullmatch(r"0+ ?(ms|[smhdw])?", length):
        return 0
    milliseconds = seconds_in(length) * 1000
    if abs(milliseconds - round(milliseconds)) > 0.001:
        raise ValueError(f"{length!r} is not a whole number of milliseconds")
    return round(milliseconds) * MILLISECOND


def _checked(length: str) -> str:
    nanoseconds_in(length)
    return length


def _not_zero(length: str) -> str:
    seconds_in(length)
    return length


Length = Annotated[str, BeforeValidator(str), AfterValidator(_checked)]
"""An option such as `90s`."""
SomeLength = Annotated[Length, AfterValidator(_not_zero)]


def check_time_field(address: str, schema: Schema) -> None:
    if (found := type_of(address, schema).name) not in (*KINDS, "text", "mixed", "empty"):
        raise Misfit(
            f"time: {address!r} has the type {found}, and no date. Convert it with a timestamp step first"
        )


def read_time(value: Any) -> tuple[int, str]:
    """Gives the nanoseconds since 1970, as if in UTC where the time has no offset; and which of `KINDS` it is."""
    if value is None:
        raise Misfit.without_values("the event has no time")
    if not isinstance(value, str) or (moment := moment_in(value)) is None or moment.kind not in KINDS:
        raise Misfit.of_value(value, _NO_TIME)
    whole = moment._replace(seconds=Decimal(0)).since_epoch
    # A leap second stays in its minute.
    return int(whole) * SECOND + min(int(moment.seconds.scaleb(9)), 60 * SECOND - 1), moment.kind


def in_seconds(nanoseconds: int) -> Number:
    whole, rest = divmod(nanoseconds, SECOND)
    return arithmetic.divide(nanoseconds, SECOND) if rest else whole


def time_text(nanoseconds: int, kind: str, zone: tzinfo | None = None) -> str:
    moment = from_epoch(in_seconds(nanoseconds))
    if kind != "instant":
        return moment._replace(kind=kind, minute=moment.minute.replace(tzinfo=None)).text
    return (moment.in_zone(zone) if zone else moment).text


def length_text(nanoseconds: int) -> str:
    """Writes a length as in `1h 2m 3.5s`."""
    parts = []
    for unit, length in (("d", DAY), ("h", HOUR), ("m", 60 * SECOND)):
        count, nanoseconds = divmod(nanoseconds, length)
        parts += [f"{count}{unit}"] if count else []
    seconds = f"{arithmetic.as_decimal(in_seconds(nanoseconds)):f}s"
    return " ".join([*parts, seconds] if nanoseconds or not parts else parts)


def check_same_kind(kind: str, of_its_key: str) -> None:
    if kind != of_its_key:
        raise Misfit.without_values(
            f"it has {KINDS[kind]}, and its key's earlier events had {KINDS[of_its_key]}"
        )


class KeyTime(NamedTuple):
    """The latest time of a key's events. One wrong date far ahead must not make all that follow it late."""

    reached: int | None = None
    leap: int | None = None
    """The last event's time, if it was the key's first or far ahead. It counts once the next event bears it out."""

    def after(self, time: int, far: int) -> "KeyTime":
        """Gives the key's time after an event. `far` is the longest advance that needs no bearing out."""
        if time == self.leap:  # a repeat of the message, or another item of its record, proves nothing
            return self
        reached = self.leap if self._is_borne_out_by(time, far) else self.reached
        if reached is None or time - reached > far:
            return KeyTime(reached, leap=time)
        return KeyTime(max(reached, time))

    def _is_borne_out_by(self, time: int, far: int) -> bool:
        """Whether this time is not far behind the leap, and nearer to it than to the time before."""
        if self.leap is None or self.leap - time > far:
            return False
        return self.reached is None or self.leap - time < time - self.reached
