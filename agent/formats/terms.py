"""How well a dialect explains a file. The score is the product of four terms, each from 0 to 1."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from agent.formats.format import Source
from agent.formats.tables.cells import Row, figure_columns, words_over_figures
from agent.formats.tables.header import usual_width
from agent.values.words import spread

# How readily each sign is believed. Spaces and colons are everywhere, so they must explain much more.
_PRIOR = {",": 1.0, "\t": 1.0, ";": 1.0, "|": 0.97, " ": 0.62, ":": 0.6}
_OTHER_PRIOR = 0.8
_SEVERAL_SIGNS_PRIOR = 0.98
_ONE_COLUMN_PRIOR = 0.55

_VALUE = re.compile(
    r"[-+(]?[$€£]?(?:\d{1,3}(?:[,. ']\d{3})+|\d*)(?:[.,]\d+)?(?:[eE][-+]?\d+)? ?[%€)]?"
    r"|(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4})?[T ]?(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M| ?Z| ?[-+][\d:]+)?)?"
    r"|[\w.+/@$%&*-]+"
)
_DEBRIS = re.compile(r"""\t|^["']|["']$|\\$|\\"|^[|:~^#]|[|~^]$""")
_LEFTOVER = re.compile(r"[;|\x01\x1f]|,(?! )|([#~^]).+\1")


class CellJudge:
    """Says how much a cell looks like one whole value."""

    def __init__(self, recognised: Callable[[str], bool]) -> None:
        self._recognised = recognised
        self._patience = 60  # recognizers are slow beside the rest

    def __call__(self, cell: str, row: str, quote: str | None) -> float:
        cell = cell.strip(" ")
        if _VALUE.fullmatch(cell):
            return 1.0
        if quote and (f"{quote}{cell[:20]}" in row or "\n" in cell) and cell[0] != quote:
            return 1.0
        unbalanced = any(cell.count(left) != cell.count(right) for left, right in ("()", "[]", "{}"))
        if unbalanced or _DEBRIS.search(cell):
            return 0.3
        if _LEFTOVER.search(cell) is None and ":" not in cell:
            return 0.9
        self._patience -= 1
        if self._patience >= 0 and self._recognised(cell):
            return 1.0
        return 0.5 if _LEFTOVER.search(cell) else 0.85


@dataclass(frozen=True)
class Fit:
    width: int
    regular: float
    """Rows have the same number of cells, the first of them included."""
    whole_cells: float
    """Cells look like values, not like scraps or like several values."""
    closed_quotes: float
    prior: float

    @property
    def score(self) -> float:
        return self.regular * self.whole_cells * self.closed_quotes * self.prior


def measure(rows: list[Row], source: Source, mended: int, judge: CellJudge) -> Fit:
    rows = [row for row in rows if not row.text.startswith("# ")] or rows
    if not rows:
        return Fit(1, 0, 0, 0, 0)
    width = usual_width(rows)
    cells = [(cell, row.text) for row in spread(rows, 16) for cell in spread(row.cells, 16)]
    marks = [judge(cell, text, source.quote) for cell, text in cells if cell] or [0.0]
    return Fit(
        width=width,
        regular=_regularity(rows, width),
        whole_cells=sum(marks) / len(marks),
        closed_quotes=1 - 0.5 * min(1, mended / len(rows)) - 0.01 * bool(mended),
        prior=_prior(source, rows, width),
    )


def _regularity(rows: list[Row], width: int) -> float:
    """A row of another width earns part of the credit: more if it is split at all, or others are like it."""
    widths = Counter(len(row.cells) for row in rows)
    title = next(place for place, row in enumerate(rows) if len(row.cells) == width)
    credit = 0.0
    for place, row in enumerate(rows):
        if len(row.cells) == width:
            credit += 1
        elif width > 1 and len(row.cells) > 1:
            credit += 0.45 + 0.3 * widths[len(row.cells)] / widths[width]
        elif width > 1 and place < title and (widths[width] > 1 or width > 2):
            credit += 0.6
    return min(1.0, credit / len(rows))


def _could_delimit(rows: list[Row], width: int) -> bool:
    """Names, addresses and dates have blanks and other signs too. A table has a header as wide as its rows, or none."""
    figures = figure_columns(rows[1:30])
    if len(rows) > 1 and all(_VALUE.fullmatch(row.text) and ":" in row.text for row in rows[1:30]):
        return False
    if len(rows[0].cells) != width and not rows[0].text.startswith('"'):
        return any(len(row.cells) == width and words_over_figures(row, figures)[0] > 1 for row in rows[1:6])
    return bool(figures) or width > 2 or '"' in rows[0].text


def _is_one_value(row: Row) -> bool:
    """A decimal comma, or a comma and a blank between words, as in a name or an address."""
    return bool(_VALUE.fullmatch(row.text) or re.fullmatch(r'[^,"]+(, [^\W\d][^,"]*){1,2}', row.text))


def highest_score(delimiter: str | None) -> float:
    """What a dialect with this delimiter would score on a perfect file."""
    if delimiter is None:
        return _ONE_COLUMN_PRIOR
    return _PRIOR.get(delimiter, _OTHER_PRIOR if len(delimiter) == 1 else _SEVERAL_SIGNS_PRIOR)


def _prior(source: Source, rows: list[Row], width: int) -> float:
    if width == 1 or source.delimiter is None:
        return _ONE_COLUMN_PRIOR
    prior = highest_score(source.delimiter)
    if len(set(source.delimiter)) == 1 < len(source.delimiter) and source.delimiter[0] in ",;\t":
        prior = 0.5  # empty cells, far more often than a doubled sign
    if (
        len(rows[0].cells) == 1
        and " " not in rows[0].text
        and all(_is_one_value(row) for row in rows[1:])
        and rows[1].line == rows[0].line + 1
    ):
        prior = 0.4  # one name over values that hold the sign
    if prior <= _OTHER_PRIOR and not _could_delimit(rows, width):
        prior = 0.4
    # Rows that agree by chance are likelier when they are few and narrow, and blank columns prove nothing.
    agreeing = [row for row in spread(rows, 16) if len(row.cells) == width]
    filled = max((row.filled for row in agreeing), default=1)
    evidence = 1 - 0.12 / filled - (0.3 if len(agreeing) == 1 and prior < 0.9 else 0)
    return prior * evidence * (1 - 0.1 * (1 - filled / width))
