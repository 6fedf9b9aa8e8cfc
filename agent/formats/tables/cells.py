"""A quick look at cells and rows, enough to tell a header from data."""

import re
from typing import NamedTuple

from agent.values.nulls import is_null_marker

_FIGURE = re.compile(
    r"\s*+(?:[-+(−]?[$€£¥]? ?[-+]?[.,]?\d[\d.,:/' \xa0-]*+(?:[eE][-+]?\d+|T[\d:.+Z-]++|[AaPp][Mm]|Z|UTC)? ?[%€)]?"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d[\d :]*+|[A-Za-z]{3,9} \d\d?, \d{4}|(?i:true|false)"
    r"|(?:https?://|[\w.+-]++@[\w-]++\.)\S++)\s*+"
)
_RULE = re.compile(r"[-=+|:─┼ \t]{0,20}?[-=─]{3}[-=+|:─┼ \t]*+|```\w*+\s*+")


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]
    fault: str | None = None

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def is_rule(self) -> bool:
        """A line drawn under a header, or the fence of a block pasted from Markdown."""
        return _RULE.fullmatch(self.text) is not None


def is_figure(cell: str) -> bool:
    """A number, date, address or the like: something that is seldom a column's name."""
    return _FIGURE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_figure(cell) and not is_null_marker(cell)


def figure_columns(rows: list[Row]) -> list[int]:
    """The places where nearly every filled cell is a figure."""
    with_figures = [row for row in rows if any(map(is_figure, row.cells))]
    if 2 * len(with_figures) >= len(rows):
        rows = with_figures  # the others may be headers and titles
    found = []
    for place in range(max((len(row.cells) for row in rows), default=0)):
        cells = [
            row.cells[place]
            for row in rows
            if place < len(row.cells) and not is_null_marker(row.cells[place])
        ]
        if cells and sum(map(is_figure, cells)) >= 0.7 * len(cells):
            found.append(place)
    return found


def words_over_figures(row: Row, figures: list[int]) -> tuple[int, int]:
    """In the columns of figures, how many of this row's cells are words, and how many figures."""
    cells = [row.cells[place] for place in figures if place < len(row.cells)]
    return sum(map(is_word, cells)), sum(map(is_figure, cells))


def outline(cell: str) -> str:
    """The cell with each run of capitals, small letters or digits as one sign: `AB-12` is `A-9`."""
    return re.sub(r"[^\W\d_A-Z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "9", cell.strip())))
