"""A quick way to a table, for flat events that need no wider types than the census has already.

Arrow raises where a value does not fit its type. So only each column's least and greatest value need be counted.
"""

from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from agent.formats.arrow.tables import array_of, as_in_an_event, decimal_texts, only_texts, times_in
from agent.formats.arrow.types import DIGITS, DecimalType, arrow_type
from agent.schema.cells import TIMES
from agent.schema.census import Census
from agent.values.columns import Columns, Events, values_of
from agent.values.numeric.numbers import NUMBERS

_PYTHON_TYPES: dict[str, set[type]] = {
    "empty": set(),
    "boolean": {bool},
    "integer": {int},
    "decimal": {int, float},
}
# Arrow would also take a bare date for a timestamp, or an hour with no minutes.
_SHORTEST = {"date": 10, "time": 8, "timestamp": 19, "instant": 20}


class _Unusual(ValueError):
    pass


def table_if_it_fits(events: Events, census: Census, decimal: DecimalType) -> pa.Table | None:
    """What `Census.admit` and `arrow_table` would give together; or None, if it takes them to decide."""
    if (
        not isinstance(events, Columns)
        or census.has_unlisted
        or not events.by_name.keys() <= census.members.keys()
    ):
        return None
    try:
        arrays = {
            name: _column(values_of(name, events), member, decimal) for name, member in census.members.items()
        }
    except (TypeError, ValueError, OverflowError, pa.ArrowException):
        return None
    return pa.table(arrays)


def _column(values: list[Any], census: Census, decimal: DecimalType) -> pa.Array:
    kind = arrow_type(census, decimal)
    if census.kind == "text":
        return only_texts(values)
    if census.kind in TIMES and kind != pa.string():
        return _times(values, census, kind)
    if (
        census.kind not in _PYTHON_TYPES
        or not set(map(type, values)) - {NoneType} <= _PYTHON_TYPES[census.kind]
    ):
        raise _Unusual
    return _numbers(values, census, decimal) if census.kind in NUMBERS else array_of(values, kind)


def _numbers(values: list[Any], census: Census, decimal: DecimalType) -> pa.Array:
    if (kind := arrow_type(census, decimal)) == pa.int64():
        array = array_of(values, kind)
    else:
        texts = decimal_texts(values)
        # Beyond 128 bits, Arrow does not raise, and gives another number.
        if (
            not pa.types.is_decimal(kind)
            or max(_extremes(pc.binary_length(texts)), default=0) + kind.scale > DIGITS
        ):
            raise _Unusual
        # The first cast raises at more places than were counted, for which a later, narrower type might lack room.
        array = texts.cast(pa.decimal128(DIGITS, census.places)).cast(kind)
    census.count([as_in_an_event(each) for each in _extremes(array)])
    if arrow_type(census, decimal) != kind:
        raise _Unusual
    return array


def _times(values: list[Any], census: Census, kind: pa.DataType) -> pa.Array:
    texts = only_texts(values)
    if min(_extremes(pc.binary_length(texts)), default=_SHORTEST[census.kind]) < _SHORTEST[census.kind]:
        raise _Unusual
    array = times_in(texts, kind)
    if census.kind != "time":  # only the years are still in doubt
        census.check(extremes := _extremes(texts))
        census.count(extremes)
    return array


def _extremes(array: pa.Array) -> list[Any]:
    return [each for each in pc.min_max(array).as_py().values() if each is not None]
