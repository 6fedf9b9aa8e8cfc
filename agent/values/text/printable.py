"""Text for a terminal, which would obey the control characters in it."""

import io
import re
from typing import Any

_CONTROL = re.compile("[\0-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(line: str) -> str:
    """The line with its control characters as JSON escapes, so that a line of JSON keeps its meaning."""
    return _CONTROL.sub(lambda sign: f"\\u{ord(sign[0]):04x}", line)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


class _Terminal(io.BufferedWriter):
    def write(self, data: Any) -> int:
        super().write(printable_lines(bytes(data).decode(errors="backslashreplace")).encode())
        return len(data)


def writer_to(device: io.FileIO) -> io.BufferedWriter:
    """A writer that escapes control characters for a terminal, and gives a pipe the bytes as they are."""
    return _Terminal(device) if device.isatty() else io.BufferedWriter(device)
