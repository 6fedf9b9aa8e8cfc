"""The base classes for recognizers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from agent.errors import Misfit
from agent.sdk.column import Column, ColumnExample, Verdict
from agent.sdk.tokenizer import FieldTokenizer
from agent.values.numeric.numbers import Notation, Number

TokenizerName = type[FieldTokenizer] | str

_PLAIN = Notation()


class Recognizer(ABC):
    """Says whether a cell is of some kind. A column *matches* if nearly all its cells are."""

    short_name: str
    long_name: str
    text_true: str

    header_words: Sequence[str] = ()
    """Header words that support this meaning. If there are any, a column's header must have one of them."""
    veto_words: Sequence[str] = ()
    """Header words that rule this meaning out."""
    distinctive = False
    """True if the values are proof enough, and `header_words` only strengthen the claim."""
    min_share = 0.9
    """The share of cells that must pass."""
    min_share_with_header = 0.7
    """The share of cells that must pass where the header has one of `header_words`."""

    tokenizer: TokenizerName | None = None
    """The class that unpacks the recognised values, or that class's full name."""
    whole_lines = True
    """Whether a file whose lines all match is read line by line, not as a table. It needs a `tokenizer`."""
    in_logs = False
    """Whether, despite `whole_lines = False`, this can be one of several layouts in a log, as JSON can."""
    keeps_text = False
    """True for codes that only look like numbers, and must not be cast."""
    personal = False
    """True for personal data, for which masking is offered."""
    clue = ""
    """A regular expression that is found in every cell that passes. Masks use only the built-in classes' clues."""
    is_one_word = False
    """Whether a cell with the `clue` is unmistakable, and has no blank, quote, bracket, comma or equals sign."""

    examples: Collection[str] = ()
    near_misses: Sequence[str] = ()
    column_examples: Sequence[ColumnExample] = ()
    """Cells that pass, cells that do not, and whole columns. `agent check` runs them."""

    @abstractmethod
    def test(self, cell: str) -> bool:
        """Whether this one cell passes. The cell is never blank, and has no blanks around it."""

    def is_unmistakable(self, cell: str) -> bool:
        """Whether a cell that passes could be nothing else. A mask hides other cells only where unexpected."""
        return True

    def judge(self, column: Column) -> Verdict | None:
        """Whether a column that matches also *means* this. Override it to weigh other evidence."""
        word = column.says(self.header_words)
        # The last word of a header is its subject: `state_capital` is more a capital than a state.
        is_subject = word is not None and column.ends_with(word)
        if column.says(self.veto_words):
            return None
        if word:
            return Verdict(f"the values fit and the header says '{word}'", 2.0 + 0.5 * is_subject)
        return Verdict("the values fit") if self.distinctive or not self.header_words else None

    def tokenizers(self, column: Column) -> dict[str, TokenizerName]:
        """The ways to unpack this column, by label. If there are several, the report asks."""
        return {self.long_name: self.tokenizer} if self.tokenizer else {}


class NumberRecognizer(Recognizer):
    """A recognizer of numbers, however the column writes them."""

    @abstractmethod
    def test_number(self, value: Number) -> bool:
        """Whether this finite number passes."""

    def test(self, cell: str) -> bool:
        try:
            value = _PLAIN.read(cell)
        except Misfit:
            return False
        return self.test_number(value)
