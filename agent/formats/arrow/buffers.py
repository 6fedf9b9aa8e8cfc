"""Arrow arrays of Python's own numbers and texts. `pyarrow.array` would import pandas wherever that is installed."""

from array import array
from collections.abc import Iterable
from itertools import accumulate, repeat
from operator import is_not
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_TYPECODES = {pa.int32(): "i", pa.int64(): "q", pa.float64(): "d"}


def numbers(values: list[Any], kind: pa.DataType) -> pa.Array:
    """An array of numbers, none of which may be null. `with_nulls` puts the nulls in afterwards."""
    try:
        data = array(_TYPECODES[kind], values)
    except TypeError:  # whole numbers that were read from a column of decimals
        data = array(_TYPECODES[kind], map(int, values))
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def booleans(values: list[bool]) -> pa.Array:
    return pa.Array.from_buffers(pa.uint8(), len(values), [None, pa.py_buffer(bytes(values))]).cast(
        pa.bool_()
    )


def texts(values: list[str]) -> pa.Array:
    """Raises `TypeError` if a value is no text. Arrow finds the values' ends, unless one holds the mark for that."""
    if len(found := pieces_of("\0".join(values), "\0")) == len(values):
        return found
    encoded = list(map(str.encode, values))
    return _texts(b"".join(encoded), accumulate(map(len, encoded)))


def pieces_of(text: str, separator: str) -> pa.Array:
    data = text.encode()
    return pc.split_pattern(_texts(data, [len(data)]), separator).values


def _texts(data: bytes, ends: Iterable[int]) -> pa.Array:
    offsets = array("i", [0, *ends])
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def with_nulls(filled: pa.Array, values: list[Any]) -> pa.Array:
    """The array, with a null wherever `values` has one."""
    are_valid = booleans(list(map(is_not, values, repeat(None))))
    return pa.Array.from_buffers(filled.type, len(filled), [are_valid.buffers()[1], *filled.buffers()[1:]])
