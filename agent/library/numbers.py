"""One Python type for each field of numbers. A data frame takes its type from the first values, and cuts the rest."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from agent.schema import Schema
from agent.schema.paths import Path
from agent.values.jsontext import Event

_LARGEST_IN_A_FLOAT = 2**53

_Slot = tuple[Any, Any]
"""An object and a key, or a list and an index."""


def give_one_type(events: list[Event], schema: Schema) -> None:
    """Change the events in place. A field of decimals gets floats; or Decimals, if a float would change a value."""
    slots = defaultdict[Path, list[_Slot]](list)
    for event in events:
        _find_numbers(event, (), slots)
    for path, places in slots.items():
        numbers = [within[key] for within, key in places]
        is_declared = path in schema.fields and schema.fields[path].name == "decimal"
        if is_declared or set(map(type, numbers)) != {int}:
            convert = _as_decimal if any(map(_needs_a_decimal, numbers)) else float
            for (within, key), number in zip(places, numbers, strict=True):
                within[key] = convert(number)


def _find_numbers(within: Any, path: Path, slots: dict[Path, list[_Slot]]) -> None:
    is_a_list = type(within) is list
    for key, value in enumerate(within) if is_a_list else within.items():
        if type(value) in (int, float, Decimal):
            slots[*path, None if is_a_list else key].append((within, key))
        elif type(value) in (dict, list):
            _find_numbers(value, (*path, None if is_a_list else key), slots)


def _needs_a_decimal(number: Any) -> bool:
    return type(number) is Decimal or (type(number) is int and abs(number) > _LARGEST_IN_A_FLOAT)


def _as_decimal(number: Any) -> Decimal:
    return Decimal(repr(number) if type(number) is float else number)
