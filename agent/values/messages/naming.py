"""What a way of naming a message's values has to say. A saved step keeps the way that it was saved with."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence

from agent.values.messages.pieces import QUANTITIES, Piece
from agent.values.messages.tokens import SHAPES, without_digits

LIST = "[]"
"""Ends the name of a value that is added to a list."""

_LONGEST_SEARCHED = 300  # longer text inside a message is a dump of something, and stays one value
_UUID = re.compile(SHAPES["uuid"])
_ANY_UUID = "a1111111-1111-1111-1111-111111111111"
_KEY_WITH_A_DIGIT = re.compile(r"\d[A-Za-z_]*+=")
_VERSION = re.compile(r"(?i)(?:.*[_.-])?(?:v|ver|version|release|rev|revision)(?:_\d+)?")


def names_a_version(name: str) -> bool:
    return _VERSION.fullmatch(name) is not None


class Naming(ABC):
    parted: tuple[str, ...] = (*QUANTITIES, "text", "bare")
    """The kinds of value that have others inside them."""
    keeps_digits_of_keys = False
    """Whether a key such as `x509` is named as written when it is inside another value."""

    @abstractmethod
    def pieces(self, line: str) -> list[Piece]:
        """The line's values and its constant text."""

    @abstractmethod
    def names(self, pieces: Sequence[Piece]) -> dict[int, str]:
        """A name for each value, by its place. The values' text is not read, as a template has none."""

    @abstractmethod
    def inside(self, outer: str, name: str) -> str:
        """The name of a value that was found inside the value called `outer`."""

    @abstractmethod
    def further(self, name: str, taken: Container[str]) -> str:
        """The name of a value whose own name is taken."""

    def outline(self, text: str) -> bytes:
        """The text without what changes most, so that the places of its values need seldom be worked out."""
        is_one_word = text.isalpha() and text.isascii()  # such as a user's name, with no value inside
        if is_one_word or len(text) > _LONGEST_SEARCHED:
            return b""
        if "=" in text and self.keeps_digits_of_keys and _KEY_WITH_A_DIGIT.search(text):
            return text.encode(errors="surrogatepass")
        return without_digits(_UUID.sub(_ANY_UUID, text) if text.count("-") > 3 else text)

    def on_a_later_line(self, name: str) -> str:
        return name

    def is_a_number(self, name: str, kind: str) -> bool:
        return kind in ("number", "port") and not names_a_version(name)
