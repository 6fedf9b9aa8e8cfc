"""What a recognizer sees when it judges a whole column, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from agent.values.numbers import Number
from agent.values.words import words_of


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
    """Those of them that are numbers, read in the column's own notation."""
    type: str = "text"
    shares: dict[str, float] = field(default_factory=dict)
    """For each recognizer that the column matches, by short name, the share of cells that passed."""
    table: Sequence["Column"] = field(default=(), repr=False)
    """All the columns at this level, in order, this one included."""
    position: int = 0

    @cached_property
    def words(self) -> tuple[str, ...]:
        return words_of(self.header)

    @cached_property
    def _phrases(self) -> frozenset[str]:
        """Runs of whole words, written together: `zip_code` has zip, code and zipcode."""
        starts = range(len(self.words))
        return frozenset("".join(self.words[i : i + size]) for i in starts for size in (1, 2, 3))

    def says(self, phrases: Iterable[str]) -> str | None:
        """The first of the phrases that the header holds as whole words: `lat` is not in `platform`."""
        wanted = _joined(tuple(phrases))
        if self._phrases.isdisjoint(wanted):
            return None
        return next(phrase for key, phrase in wanted.items() if key in self._phrases)

    def neighbours(self, reach: int = 3) -> list["Column"]:
        """The columns up to `reach` places to either side."""
        near = self.table[max(0, self.position - reach) : self.position + reach + 1]
        return [column for column in near if column is not self]


@lru_cache(maxsize=1024)
def _joined(phrases: tuple[str, ...]) -> dict[str, str]:
    return {"".join(words_of(phrase)): phrase for phrase in phrases}
