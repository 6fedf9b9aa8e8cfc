"""What a recognizer sees when it judges a whole column, and what it answers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from agent.values.names.compounds import header_words, parted
from agent.values.names.words import words_of
from agent.values.numeric.numbers import Number

_LONGEST_PHRASE = 3  # words


@dataclass(frozen=True)
class Verdict:
    """A claim to be a column's meaning. The strongest claim wins."""

    reason: str
    strength: float = 1.0


@dataclass(eq=False)
class Column:
    header: str
    cells: Sequence[str] = ()
    """Distinct values as text, spread over the sample, without blanks."""
    numbers: Sequence[Number] = ()
    """The cells that are numbers, read in the column's own notation."""
    type: str = "text"
    shares: dict[str, float] = field(default_factory=dict)
    """For each recognizer that the column matches, by short name, the share of cells that passed."""
    table: Sequence["Column"] = field(default=(), repr=False)
    """All the columns at this level, in order, this one included."""
    position: int = 0
    is_a_part: bool = False
    """Whether the column was unpacked from another column, as a log's fields are."""

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The header's words in small letters, parted and spelt out: `CUSTCITY` has customer and city."""
        return header_words(self.header)

    @cached_property
    def _phrases(self) -> frozenset[str]:
        """Runs of whole words, written together and apart: `zip_code` has zip, code and zipcode."""
        written = words_of(self.header)
        together = ("".join(run) for words in (written, parted(written), self.words) for run in _runs(words))
        apart = (" ".join(run) for run in _runs(_around_accents(self.header)))
        return frozenset([*together, *apart])

    def says(self, phrases: Iterable[str]) -> str | None:
        """The first of the phrases that the header holds as whole words: `lat` is not in `platform`.

        An accented letter may have been lost, as `país` is in `pa_s` and `pa?s`.
        """
        wanted = _spellings(tuple(phrases))
        if self._phrases.isdisjoint(wanted):
            return None
        return next(phrase for spelling, phrase in wanted.items() if spelling in self._phrases)

    def ends_with(self, phrase: str) -> bool:
        """Whether the phrase comes last in the header, but for a number."""
        endings = (
            "".join(self.words),
            "".join(words_of(self.header)),
            " ".join(_around_accents(self.header)),
        )
        return any(ending.rstrip("0123456789 ").endswith(tuple(_spellings((phrase,)))) for ending in endings)

    def neighbours(self, reach: int = 3) -> list["Column"]:
        """The columns up to `reach` places to either side."""
        near = self.table[max(0, self.position - reach) : self.position + reach + 1]
        return [column for column in near if column is not self]


@dataclass(frozen=True)
class ColumnExample:
    """A whole column, and whether a recognizer is its meaning."""

    header: str
    cells: Sequence[str]
    means: bool = True
    beside: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that follow it in its table, by their headers."""


def _runs(words: Sequence[str]) -> Iterator[Sequence[str]]:
    return (
        words[start : start + size] for start in range(len(words)) for size in range(1, _LONGEST_PHRASE + 1)
    )


def _around_accents(text: str) -> tuple[str, ...]:
    """The words, with a break at each letter that a wrong encoding or an export could lose."""
    return words_of(re.sub(r"[^\0-\x7f]", " ", text))


@lru_cache(maxsize=1024)
def _spellings(phrases: tuple[str, ...]) -> dict[str, str]:
    spellings = {}
    for phrase in phrases:
        spellings["".join(words_of(phrase))] = phrase
        if not phrase.isascii() and len(pieces := _around_accents(phrase)) > 1:
            spellings[" ".join(pieces)] = phrase
    return spellings
