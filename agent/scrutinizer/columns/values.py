"""A column's distinct values, which are all that its type depends on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any

from agent.values.columns import are_texts, blocks_of
from agent.values.jsontext import as_text, encode, type_name
from agent.values.names.words import spread
from agent.values.nulls import is_null_marker
from agent.values.numeric.numbers import NUMBERS

TIMES = ("date", "time", "timestamp")
CONTAINERS = {"object": dict, "list": list}

_LONGEST_STUDIED = 1 << 20  # characters; a longer value is text, and what is inside it is not looked for
_PROBE = 40


@dataclass
class Values:
    counts: Counter[str] = field(default_factory=Counter)
    """How often each value occurs, by its text, in the order in which the values first came. Blanks are left out."""
    typed: dict[str, Any] = field(default_factory=dict)
    """The values that did not come as text, by their text."""
    kinds: Counter[type] = field(default_factory=Counter)
    misfit_share: float = 0.1
    """The share of the values that may misfit the column's type."""

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Values":
        values = cls.of_at_most(len(cells), cells)
        assert values is not None
        return values

    @classmethod
    def of_at_most(cls, distinct: int, cells: Sequence[Any]) -> "Values | None":
        """The values of cells that are not null, or None if more than `distinct` of them differ."""
        values = cls()
        for block in blocks_of(cells):
            values.add(block)
            if len(values.counts) > distinct:
                return None
        return values.without_blanks()

    def add(self, block: list[Any]) -> None:
        texts = texts_of(block)
        self.counts.update(texts)
        self.kinds.update(kinds := kinds_of(block, texts))
        if kinds.keys() != {str}:
            self.typed.update(
                (text, value) for text, value in zip(texts, block, strict=True) if text is not value
            )

    def without_blanks(self) -> "Values":
        for blank in ["", *filter(str.isspace, self.counts)]:
            del self.counts[blank]
        return self

    @property
    def held(self) -> str:
        """The type that the values came with."""
        names = set(map(type_name, self.kinds))
        if names == set(NUMBERS):
            return "decimal"
        return "mixed" if len(names) > 1 else next(iter(names), "empty")

    def spread(self, count: int) -> list[str]:
        """Some of the distinct texts, to look at closely."""
        return [text for text in spread(list(self.counts), count) if len(text) <= _LONGEST_STUDIED]

    @cached_property
    def probe(self) -> list[str]:
        """The few texts on which a reading is tried, before it is tried on all."""
        return [text for text in self.spread(_PROBE) if not is_null_marker(text)]


def texts_in(cells: Sequence[Any]) -> Iterator[str]:
    return chain.from_iterable(map(texts_of, blocks_of(cells)))


def texts_of(block: list[Any]) -> list[str]:
    """Each value as text. A block that has only text is given back itself."""
    if are_texts(block):
        return block
    are_numbers = set(map(type, block)) <= {int, float, Decimal}
    return encode(block)[1:-1].decode().split(",") if are_numbers else list(map(as_text, block))


def kinds_of(block: list[Any], texts: list[str]) -> Counter[type]:
    """How many values of the block are of each type. `texts` is its `texts_of`."""
    return Counter({str: len(block)} if texts is block else map(type, block))
