"""A list of failures or set-aside lines. It is kept on the disk, as a whole file may end up in it."""

import tempfile
import weakref

from agent.values import jsontext
from agent.values.jsontext import Event

_IN_MEMORY = 1 << 20  # bytes


class Entries:
    def __init__(self) -> None:
        self.count = 0
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, entries: list[Event]) -> None:
        self._file.write(jsontext.encode_lines(entries))
        self.count += len(entries)

    def every(self) -> list[Event]:
        self._file.seek(0)
        return list(map(jsontext.decode, self._file))
