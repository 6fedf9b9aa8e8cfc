"""The Arrow type of a column: the narrowest that holds all its values exactly."""

import math
from collections.abc import Callable

import pyarrow as pa

from agent.schema.census import Census

JSON_TEXT = pa.opaque(pa.string(), "json", "scrutinizer-agent")
"""JSON that other tools see as text. ClickHouse cannot read Parquet's own JSON, unless each value is an object."""

DIGITS = 38  # the most that DuckDB, Spark and most others read exactly
_FEW_DIGITS = 18
_SCALE_STEP, _CENTS = 9, 2  # places
_PLAIN = {"boolean": pa.bool_(), "date": pa.date32(), "text": pa.string(), "empty": pa.string()}

DecimalType = Callable[[int, int], pa.DataType]
"""Chooses the type for numbers with so many digits before the point, and so many after it."""


def roomy_decimal(whole_digits: int, places: int) -> pa.DataType:
    """The type for files. It has room to spare, so that the files of one feed seldom differ in their types."""
    return pa.decimal128(DIGITS, min(DIGITS - whole_digits, math.ceil(places / _SCALE_STEP) * _SCALE_STEP))


def tight_decimal(whole_digits: int, places: int) -> pa.DataType:
    """The type for data frames, which show every place. Arrow cannot add or multiply decimals of 38 digits."""
    places = min(places and max(places, _CENTS), DIGITS - whole_digits)
    return pa.decimal128(_FEW_DIGITS if whole_digits + places <= _FEW_DIGITS else DIGITS, places)


def arrow_type(census: Census, decimal: DecimalType = roomy_decimal) -> pa.DataType:
    if census.kind in _PLAIN:
        return _PLAIN[census.kind]
    if census.kind in ("integer", "decimal"):
        return _number_type(census, decimal)
    if census.kind in ("time", "timestamp", "instant"):
        return _time_type(census)
    if census.kind == "list":
        return pa.list_(arrow_type(census.item or Census(), decimal))
    if census.kind == "object" and census.members and not census.has_unlisted:
        return pa.struct([(name, arrow_type(member, decimal)) for name, member in census.members.items()])
    return JSON_TEXT if census.has_non_objects else pa.json_()


def _number_type(census: Census, decimal: DecimalType) -> pa.DataType:
    if census.kind == "integer" and not census.beyond_integers:
        return pa.int64()
    if census.whole_digits + census.places > DIGITS:
        return pa.string() if census.beyond_floats else pa.float64()
    return decimal(census.whole_digits, max(census.places, census.kind == "decimal"))


def _time_type(census: Census) -> pa.DataType:
    unit = "us" if census.places <= 6 else "ns"
    if census.places > 9 or (unit == "ns" and census.distant):
        return pa.string()
    return (
        pa.time64(unit)
        if census.kind == "time"
        else pa.timestamp(unit, "UTC" if census.kind == "instant" else None)
    )


def holds_json(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.JsonType) or kind == JSON_TEXT
