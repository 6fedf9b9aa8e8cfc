"""One way to read a column's values."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress, filterfalse
from typing import Any

from agent.errors import Misfit, attempt
from agent.values.columns import blocks_of
from agent.values.nulls import is_null_marker

Answer = dict[str, Any]
"""Some options of `Answers`, with their values."""

_ENOUGH_FOR_ONE_MISFIT = 5  # values; among fewer, one that differs may be the rule and not the exception


@dataclass
class Ambiguity:
    """Why the column stays as written, and the answers that would settle it."""

    text: str
    choices: list[tuple[str, Answer]]
    """The label and the answer of each choice, the best guess first."""


@dataclass
class ColumnReading:
    type: str
    values: dict[str, Any] = field(default_factory=dict)
    """What each distinct text becomes."""
    misfits: list[str] = field(default_factory=list)
    nulls: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """The options of the step that converts the column."""
    format: str | None = None
    ambiguity: Ambiguity | None = None
    assumption: str | None = None
    read: Callable[[str], Any] | None = None
    """How a further text would be read. None where only values that came with their type fit."""
    read_together: Callable[[list[str]], list[Any] | None] | None = None
    well_formed: list[str] = field(default_factory=list)
    """The misfits that do not count against the type, such as a time in an hour that came twice."""

    @property
    def open_answers(self) -> list[Answer]:
        """The answers that would settle the reading's question, if it has one."""
        return [answer for _, answer in self.ambiguity.choices] if self.ambiguity else []

    def take(self, texts: Iterable[str], read: Callable[[str], Any]) -> "ColumnReading":
        self.read = read
        for block in blocks_of(list(texts)):
            fitting, values = self.converted(block)
            self.values.update(zip(fitting, values, strict=True))
            for text in left_out(block, fitting):
                self.reject(text)
        return self

    def converted(self, texts: list[str]) -> tuple[list[str], list[Any]]:
        """The texts that fit, and what each becomes."""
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
        misfits = self.misfit_count(counts) - sum(counts[text] for text in self.well_formed)
        total = sum(counts.values()) - sum(counts[text] for text in self.nulls)
        return bool(self.values) and misfits <= max(misfit_share * total, total >= _ENOUGH_FOR_ONE_MISFIT)


def left_out(texts: list[str], fitting: list[str]) -> Iterable[str]:
    return filterfalse(set(fitting).__contains__, texts) if len(fitting) < len(texts) else ()


def as_query(answer: Answer, field: str) -> dict[str, str]:
    return {f"{option}.{field}": str(value) for option, value in answer.items()}
