"""A table's rows, and the quick looks at their cells that tell a header from data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agent.values.names.compounds import header_words
from agent.values.names.vocabulary import WORDS
from agent.values.nulls import is_null_marker
from agent.values.text.syntax import is_figure

NO_UNIT = "-"

CellsByColumn = list[list[str]]

_FIGURE_SHARE = 0.7  # of a column's filled cells
_MOST_WEIGHT, _LONE_ROW_WEIGHT = 4, 2  # the cells of one row that count towards its width
_MOST_PLACES = 5000  # columns that are looked at; a long line of text may be cut into far more
_PERIOD = re.compile(r"(19|20)\d\d(([-/]\d\d){0,2}| ?[a-z*]{1,2}| ?\([a-z]\))|\d\d?/\d\d?/\d{2,4}")
_RULE = re.compile(
    r"[-=+|:─┼ \t]{0,20}?[-=─]{3}[-=+|:─┼ \t]*+|```\w*+\s*+"
    r"|(?=\s*+\||.*:)\s*+\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:?)?\s*+"  # Markdown's may have one dash a column
)


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]
    fault: str | None = None
    """What is wrong with the row's line, as in "is cut off". The text holds nothing from the row."""
    mended: bool = False
    """Whether the row was read although its quotes or its alignment were not as they should be."""

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(map(bool, map(str.strip, self.cells)))

    @property
    def filled_cells(self) -> list[str]:
        """The cells that are not blank, stripped."""
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def has_several_filled(self) -> bool:
        """Most rows show this in their first two cells, which is quicker than counting."""
        if len(self.cells) > 1 and self.cells[0].strip() and self.cells[1].strip():
            return True
        return self.filled > 1

    def cells_at(self, places: Iterable[int]) -> list[str]:
        """The cells at these places, as far as the row reaches."""
        return [self.cells[place] for place in places if place < len(self.cells)]

    def count_words(self, places: list[int]) -> int:
        """How many of the cells at these places are words. Words in the columns of figures suggest a header."""
        return sum(map(is_word, self.cells_at(places)))

    def count_figures(self, places: list[int]) -> int:
        return sum(map(is_figure, self.cells_at(places)))

    def clashes_with(self, figures: list[int], words: list[int]) -> bool:
        """Whether a word stands at one of the places of figures, or a figure at one of those of words."""
        return self.count_words(figures) > 0 or self.count_figures(words) > 0

    @property
    def span(self) -> int:
        """The number of cells up to the last that is filled."""
        return next(
            (len(self.cells) - back for back, cell in enumerate(reversed(self.cells)) if cell.strip()), 0
        )

    def follows(self, above: "Row") -> bool:
        """Whether this row starts on the line after the other one ends."""
        return above.line + 1 == self.line or above.line + above.text.count("\n") + 1 >= self.line

    @property
    def is_prose(self) -> bool:
        """Whether the row is words with single blanks, which were cut only because a column's edge lies there."""
        return self.text == " ".join(filter(None, self.cells))


class Grid(NamedTuple):
    """Consecutive lines by column. Each line is one whole row with all its cells."""

    line: int
    texts: list[str]
    columns: CellsByColumn
    with_blanks: list[int]
    """The places of the columns that may have an empty cell."""
    cells_of: Callable[[str], list[str]]
    """Cuts one of the texts into its cells again."""

    def row(self, place: int) -> Row:
        return Row(self.line + place, self.texts[place], [column[place] for column in self.columns])

    def part(self, start: int, end: int) -> "Grid":
        if end - start == len(self.texts):
            return self
        columns = [column[start:end] for column in self.columns]
        return self._replace(line=self.line + start, texts=self.texts[start:end], columns=columns)


def is_rule(line: str) -> bool:
    """Whether the line is drawn under a header, or is the fence of a block pasted from Markdown."""
    return _RULE.fullmatch(line) is not None


def column_of(rows: Iterable[Row], place: int) -> list[str]:
    """The cell at this place in each row that reaches it."""
    return [row.cells[place] for row in rows if place < len(row.cells)]


def is_word(cell: str) -> bool:
    return not is_figure(cell) and not is_null_marker(cell)


def is_period(cell: str) -> bool:
    """Whether the cell is a year or a date, as may head a column."""
    return _PERIOD.fullmatch(cell.strip()) is not None


def is_usual_name(cell: str) -> bool:
    """Whether the cell is made of words that headers often have."""
    words = header_words(cell)
    return bool(words) and all(
        word in WORDS or word.removesuffix("s") in WORDS or word in ("id", "of") for word in words
    )


def could_be_a_header(row: Row) -> bool:
    """Whether the row has several words, all different, and nothing else."""
    cells = list(filter(str.strip, row.cells))
    return len(set(cells)) == len(cells) >= 2 and all(map(is_word, cells))


def has_periods_for_names(row: Row) -> bool:
    """Whether the row is a header such as `Country,2020,2021`."""
    first, others = row.cells[0], list(filter(str.strip, row.cells[1:]))
    return not is_figure(first) and len(set(others)) == len(others) > 1 and all(map(is_period, others))


def has_usual_names(row: Row, figures: list[int]) -> bool:
    """Whether the row has a usual name over every column of figures, or in every cell if there are no figures."""
    cells = row.cells_at(figures) if figures else row.cells
    return bool(cells) and all(map(is_usual_name, cells))


def names_over_figures(header: Row, below: Row) -> int:
    """How many of one row's words stand over a figure of the next."""
    return header.count_words(figure_columns([below]))


def word_columns(rows: list[Row]) -> list[int]:
    """The places that all rows reach, and where some have a word and none has a figure."""
    columns = enumerate(zip(*(row.cells for row in rows), strict=False))
    return [place for place, cells in columns if any(map(is_word, cells)) and not any(map(is_figure, cells))]


def figure_columns(rows: list[Row]) -> list[int]:
    """The places where nearly every filled cell is a figure."""
    with_figures = [row for row in rows if any(map(is_figure, row.cells[:_MOST_PLACES]))]
    if 2 * len(with_figures) >= len(rows):
        rows = with_figures  # the others may be headers and titles
    found = []
    for place in range(min(_MOST_PLACES, max((len(row.cells) for row in rows), default=0))):
        cells = [cell for cell in column_of(rows, place) if not is_null_marker(cell)]
        if cells and sum(map(is_figure, cells)) >= _FIGURE_SHARE * len(cells):
            found.append(place)
    return found


def outline(cell: str) -> str:
    """The cell with each run of capitals, small letters or digits as one sign: `AB-12` is `A-9`."""
    return re.sub(r"[^\W\d_A-Z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "9", cell.strip())))


def usual_width(rows: Iterable[Row]) -> int:
    """The width that accounts for the most cells, so that a long title block does not outvote its table."""
    counts = Counter(len(row.cells) for row in rows if row.text.strip())

    def weight(width: int) -> tuple[int, int]:
        return counts[width] * min(width, _MOST_WEIGHT if counts[width] > 1 else _LONE_ROW_WEIGHT), width

    return max(counts, key=weight, default=1)


def table_rows(rows: Iterable[Row], comment: str | None = None) -> list[Row]:
    """The rows that could be a header or a record."""
    filled = [row for row in rows if row.cells[0][:1].isalnum() or (row.filled and not is_rule(row.text))]
    if not comment:
        return filled
    width = usual_width(row for row in filled if not row.text.startswith(comment))
    return [row for row in filled if not is_comment(row, comment, width)]


def is_comment(row: Row, comment: str, width: int) -> bool:
    """A line with all its cells is a record, whatever it starts with."""
    return row.text.startswith(comment) and (len(row.cells) != width or row.filled == 1)
