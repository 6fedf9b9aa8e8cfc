"""Cutting a TCP stream into messages. RFC 6587 has two ways: a length before each, or a line break after it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 256 << 10

_COUNTED = re.compile(rb"([1-9][0-9]{0,8}) <")
_TRAILER = re.compile(rb"\n|\0(?=<|\Z)")  # Python's and some devices' senders end with a NUL
_TOO_LONG = f"this is a piece of a message of more than {LONGEST:,} bytes"
_CUT_SHORT = "the connection ended before the whole message had come"


class Frame(NamedTuple):
    payload: bytes
    fault: str | None = None


def without_trailer(message: bytes) -> bytes:
    """Senders add one NUL or one line break, even to a datagram or after a length. Any other byte is the message's."""
    return message[:-1] if message.endswith(b"\0") else message.removesuffix(b"\n").removesuffix(b"\r")


class Framer:
    """Cuts one connection's bytes into messages."""

    def __init__(self) -> None:
        self._rest = b""
        self._left: int | None = None
        """The bytes still to come of a message with a length."""
        self._is_too_long = False

    def feed(self, data: bytes) -> Iterator[Frame]:
        data, start = self._rest + data, 0
        while start < len(data):
            if self._left is None and not self._is_too_long and (counted := _COUNTED.match(data, start)):
                self._left, start = int(counted[1]), counted.end() - 1
            if (ends := self._end_of(data, start)) is None:
                break
            too_long = self._is_too_long or ends[0] - start > LONGEST
            yield Frame(data[start : ends[0]], _TOO_LONG if too_long else None)
            self._left, self._is_too_long, start = None, False, ends[1]
        self._rest = data[start:]
        if len(self._rest) > LONGEST:
            yield Frame(self._rest, _TOO_LONG)
            self._left = self._left and self._left - len(self._rest)
            self._rest, self._is_too_long = b"", True

    def _end_of(self, data: bytes, start: int) -> tuple[int, int] | None:
        """Where the message ends and where the next starts; or None if the message has not all come."""
        if self._left is not None:
            end = start + self._left
            return (end, end) if end <= len(data) else None
        trailer = _TRAILER.search(data, start)
        return trailer.span() if trailer else None

    def end(self, is_orderly: bool) -> Iterator[Frame]:
        """A sender that closes in good order need not end its last line."""
        if self._rest:
            is_whole = is_orderly and self._left is None and not self._is_too_long
            yield Frame(self._rest, None if is_whole else _CUT_SHORT)
