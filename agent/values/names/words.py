"""Headers and names as comparable words."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_]+")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFD", text.replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def fold(text: str) -> str:
    """The text without case, accents or outer blanks."""
    return without_accents(text.strip()).casefold()


def words_of(header: str) -> tuple[str, ...]:
    """`pickupLatitude`, `pickup_latitude` and `PICKUP LATITUDE` all give (pickup, latitude)."""
    return tuple(word.casefold() for word in _WORD.findall(without_accents(header)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], count: int) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:count]) + f" and {len(names) - count:,} more" * (len(names) > count)


def spread(items: Sequence[T], count: int) -> list[T]:
    """At most `count` items, evenly spaced, with the first and the last."""
    if len(items) <= count:
        return list(items)
    return [items[position * (len(items) - 1) // (count - 1)] for position in range(count)]
