"""A table's rows, indexed to be found by a key, by the longest network or by a range."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from agent.errors import Misfit, PipelineError, attempt, did_you_mean, shown
from agent.formats import source_in
from agent.pipeline.step import Environment
from agent.pipeline.steps.lookups.folder import bytes_of
from agent.schema import FieldType, Schema
from agent.values.jsontext import Event, as_text
from agent.values.networks import Network, number_of, read_address, read_network
from agent.values.numeric.arithmetic import as_decimal
from agent.values.numeric.numbers import PLAIN, is_number
from agent.values.times.moments import moment_in

Find = Callable[[Any], Event | None]

_ENDLESS = Decimal("Infinity")


class Index(NamedTuple):
    find: Find
    columns: Mapping[str, FieldType]
    """The type of each column, by its address."""
    could_have: Callable[[str], bool] | None = None
    """Tells whether a name could be a further column, if not all rows have been looked at."""

    def lacks(self, column: str) -> bool:
        return column not in self.columns and not (self.could_have and self.could_have(column))


def read_table(
    path: Path, keys: Mapping[str, str], index: Callable[[list[Event]], Find], environment: Environment
) -> Index:
    """`keys` has the columns that rows are found by, each under the option that names it."""
    limits, data = environment.limits, bytes_of(path, environment.limits)
    rows: list[Event] = []
    for records in source_in(data, {}, environment.registry, limits).read(data, limits):
        for place, fault in records.faults.items():
            raise PipelineError(f"{path.name}, record {records.first + place}: {fault}.")
        rows += records.events
    columns = {str(name): kind for (name, *_), kind in Schema().observing(rows).fields.items()}
    for option, key in keys.items():
        if key not in columns:
            hint = did_you_mean(key, columns)
            raise PipelineError(f"{path.name} has no column {key!r}; set the option {option}.{hint}")
    try:
        return Index(index(rows), columns)
    except Misfit as misfit:
        raise PipelineError(f"{path.name}: {misfit}.") from None


def _by(rows: Iterable[Event], key: str, read: Callable[[str], Any]) -> dict[Any, Event]:
    found: dict[Any, Event] = {}
    for row in rows:
        if row.get(key) is not None and found.setdefault(read(as_text(row[key])), row) != row:
            raise Misfit(f"it has two different rows for the key {shown(row[key])}")
    return found


def by_key(rows: list[Event], key: str) -> Find:
    found = _by(rows, key, str)
    return lambda value: found.get(as_text(value))


def by_network(rows: list[Event], key: str) -> Find:
    found = _by((row for row in rows if not is_blank(row.get(key))), key, read_network)
    sizes = sorted({network.host_bits for network in found})

    def find(value: Any) -> Event | None:
        if is_blank(value):
            return None
        number = number_of(read_address(as_text(value)))
        return next(filter(None, (found.get(Network(number >> bits, bits)) for bits in sizes)), None)

    return find


class _Range(NamedTuple):
    low: Decimal
    high: Decimal
    row: Event


def by_range(rows: list[Event], first: str, last: str, includes_last: bool) -> Find:
    """Index rows by their ranges. A blank bound leaves that end open."""
    rows = [row for row in rows if not all(map(is_blank, row.values()))]
    kinds = {_position(row[name])[0] for row in rows for name in (first, last) if not is_blank(row.get(name))}
    if len(kinds) > 1:
        raise Misfit(f"its bounds mix {' and '.join(sorted(kinds))}")
    ranges = [_Range(_bound(row.get(first), -_ENDLESS), _bound(row.get(last), _ENDLESS), row) for row in rows]
    ranges.sort(key=lambda each: each[:2])
    _refuse_overlaps(ranges, first, includes_last)
    lows = [each.low for each in ranges]

    def find(value: Any) -> Event | None:
        if is_blank(value):
            return None
        place = _place_among(value, kinds)
        if (count := bisect_right(lows, place)) == 0:
            return None
        _, high, row = ranges[count - 1]
        return row if place < high or (includes_last and place == high) else None

    return find


def _refuse_overlaps(ranges: list[_Range], first: str, includes_last: bool) -> None:
    for each in ranges:
        if each.low > each.high:
            raise Misfit(f"the range from {shown(each.row.get(first))} ends before it starts")
    for one, other in pairwise(ranges):
        if one.row != other.row and (other.low < one.high or (includes_last and other.low == one.high)):
            touch = other.low == one.high
            advice = ". If each ends where the next starts, give until instead of to" if touch else ""
            raise Misfit(
                f"the ranges from {shown(one.row.get(first))} and {shown(other.row.get(first))} overlap{advice}"
            )


def _bound(value: Any, open_end: Decimal) -> Decimal:
    return open_end if is_blank(value) else _position(value)[1]


def _place_among(value: Any, kinds: set[str]) -> Decimal:
    """A time lies in a range of dates by its date. An address lies in one of numbers by its number."""
    kind, place = _position(value)
    if kinds == {"dates"} and kind.startswith("times"):
        kind, place = _position(as_text(value).strip()[:10])
    if kinds == {"numbers"} and kind == "addresses":
        return Decimal(int(read_address(value)))
    if kinds and kind not in kinds:
        raise Misfit.of_value(value, f"cannot lie in a range of {min(kinds)}")
    return place


def _position(value: Any) -> tuple[str, Decimal]:
    """What kind of values a value lies among, and where it lies."""
    text = as_text(value).strip()
    if (number := value if is_number(value) else attempt(PLAIN.read, text)) is not Misfit:
        return "numbers", as_decimal(number)
    if moment := moment_in(text):
        kinds = {
            "date": "dates",
            "time": "clock times",
            "timestamp": "times",
            "instant": "times with offsets",
        }
        return kinds[moment.kind], as_decimal(moment.since_epoch)
    if (address := attempt(read_address, text)) is not Misfit:
        return "addresses", Decimal(number_of(address))
    raise Misfit.of_value(value, "is not a plain number, an IP address or a time in ISO 8601")


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip() in ("", "-"))
