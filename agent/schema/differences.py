"""How one event differs from another, as lines for a person."""

from collections.abc import Iterator
from typing import Any

from agent.schema.paths import Path, path_text
from agent.values.numeric.numbers import is_number

ABSENT: Any = object()


def differences(one: Any, other: Any, path: Path = ()) -> Iterator[tuple[str, Any, Any]]:
    """Each address at which two values differ, with both sides. Neither the order of keys nor 1 against 1.0 counts."""
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            yield from differences(one.get(key, ABSENT), other.get(key, ABSENT), (*path, key))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for place, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(*pair, (*path, place))
    elif one != other or (type(one) is not type(other) and not (is_number(one) and is_number(other))):
        yield path_text(path), one, other
