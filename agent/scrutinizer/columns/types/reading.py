"""One way to read a column's values."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from typing import Any

from agent.errors import Misfit, attempt
from agent.values.columns import blocks_of
from agent.values.nulls import is_null_marker

PROBE = 40  # distinct values tried before a reading is tried on all
MISFIT_SHARE = 0.1
_ENOUGH_FOR_ONE_MISFIT = 5  # values; among fewer, one that differs may be the rule and not the exception


@dataclass
class Ambiguity:
    """Why the column stays as written, and the answers that would settle it."""

    text: str
    choices: list[tuple[str, dict[str, Any]]]


@dataclass
class ColumnReading:
    type: str
    values: dict[str, Any] = field(default_factory=dict)
    """What each distinct text becomes."""
    misfits: list[str] = field(default_factory=list)
    nulls: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """For the step that converts the column."""
    format: str | None = None
    ambiguity: Ambiguity | None = None
    assumption: str | None = None
    read: Callable[[str], Any] | None = None
    """How a further text would be read. None where only values that came with their type fit."""
    read_together: Callable[[list[str]], list[Any] | None] | None = None

    def take(self, texts: Iterable[str], read: Callable[[str], Any]) -> "ColumnReading":
        self.read = read
        for block in blocks_of(list(texts)):
            fitting, values = self.converted(block)
            self.values.update(zip(fitting, values, strict=True))
            for text in filterfalse(set(fitting).__contains__, block) if len(fitting) < len(block) else ():
                self.reject(text)
        return self

    def converted(self, texts: list[str]) -> tuple[list[str], list[Any]]:
        """Those that fit, and what each becomes."""
        if texts and self.read_together and (values := self.read_together(texts)):
            return texts, values
        results = [attempt(self.read, text) for text in texts] if self.read else []
        fits = [result is not Misfit for result in results]
        return list(compress(texts, fits)), list(compress(results, fits))

    def reject(self, text: str) -> None:
        (self.nulls if is_null_marker(text) else self.misfits).append(text)

    def take_as_null(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text in self.misfits:
                self.misfits.remove(text)
                self.nulls.append(text)

    def misfit_count(self, counts: Mapping[str, int]) -> int:
        return sum(counts[text] for text in self.misfits)

    def holds_for(self, counts: Mapping[str, int], misfit_share: float) -> bool:
        """Whether nearly all values fit: all but that share, or all but one of five or more."""
        misfits = self.misfit_count(counts)
        total = sum(counts.values()) - sum(counts[text] for text in self.nulls)
        return bool(self.values) and misfits <= max(misfit_share * total, total >= _ENOUGH_FOR_ONE_MISFIT)
