"""A sample, as the formats see it when they propose their readings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent.formats.reader import split_lines
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.plugins import Registry

_START_BYTES = 1 << 20
_FILLED_LINES = 2000


@dataclass
class Sample:
    data: bytes
    given: Mapping[str, Any]
    """The keys of the source that the user has fixed."""
    encoding: str
    registry: Registry
    limits: Limits
    insisted: bool = False
    """Whether the user chose the format, which must then propose a reading or say why it cannot."""

    @cached_property
    def text(self) -> str:
        """The text of the sample's first megabyte, which is all of most samples."""
        return self.first_text(_START_BYTES)

    @property
    def is_cut_short(self) -> bool:
        return len(self.data) > _START_BYTES

    def first_text(self, size: int) -> str:
        """The text of the first `size` bytes."""
        return Decoder(self.encoding).decode(self.data[:size], False)

    def whole_text(self) -> str:
        return Decoder(self.encoding).decode(self.data, True)

    @cached_property
    def row_end(self) -> str | None:
        """ASCII's record separator, if cells end in its unit separator."""
        is_used = "\x1e" in self.text and "\x1f" in self.text.partition("\x1e")[0]
        return "\x1e" if self.given.get("row_end", is_used) else None

    @property
    def lines(self) -> list[str]:
        return self._split[0]

    @property
    def ends(self) -> list[str]:
        """What ends each line."""
        return self._split[1]

    @cached_property
    def filled(self) -> list[str]:
        """The first lines that are not blank, below any title that the user has pointed out."""
        return list(filter(str.strip, self.lines[self.given.get("skip_rows", 0) :][:_FILLED_LINES]))

    def are_of_one_kind(self, cells: list[str]) -> bool:
        """Whether one recognizer that needs no header accepts all the cells, so that each is one whole value."""
        return bool(cells) and any(
            all(cell and self.registry.passes(recognizer, cell) for cell in cells)
            for recognizer in self.registry.recognizers.values()
            if recognizer.distinctive or not recognizer.header_words
        )

    @cached_property
    def _split(self) -> tuple[list[str], list[str]]:
        lines, ends = split_lines(self.text, self.row_end)
        if len(lines) > 1 and (self.is_cut_short or not lines[-1]):
            lines.pop()
        return lines, [*ends, ""]
