"""How plainly a table's cells are set apart: by the mark between them, and by what stands on either side of it."""

import re
from itertools import pairwise
from statistics import fmean

from agent.formats.detection.cellmarks import is_enclosed
from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, names_over_figures, usual_width
from agent.formats.tables.top.start import BODY_ROWS
from agent.values.names.words import spread
from agent.values.text.syntax import is_figure, is_measured, is_typed

# What a mark counts for between two words.
DELIBERATE = 1.0  # a tab, a semicolon, a comma with no blank after it
UNUSUAL = 0.8  # another sign, a comma and a blank, a wide gap
EVERYWHERE = 0.49  # a blank, a colon
NO_CUT = 0.55
_INSIDE_A_VALUE = 0.3

_FOR_EACH_SIDE = 0.4  # of the doubt that a figure or a quoted cell beside the mark takes away
_OF_A_SIDE = 0.3  # what rows of just one width count for, and what names over figures do
_BY_CHANCE = 0.12  # how often rows agree by chance, divided among the cells that they have
_ROWS_SEEN, _CELLS_SEEN = 12, 24
_NAME_WITH_COMMAS = re.compile(r'[^,"]+(, [^\W\d][^,"]*){1,2}')


def strength_of(mark: str | None) -> float:
    if mark is None:
        return NO_CUT
    if mark in (" ", ":"):
        return EVERYWHERE
    return UNUSUAL if len(mark) == 1 and mark.isprintable() and mark not in ",;|" else DELIBERATE


def at_best(strength: float) -> float:
    """The most that a mark of this strength is likely to score in a sample that another reading explains well."""
    return _between(strength, 1.5)


def separation(mark: str, strength: float, rows: list[Row], body: list[Row], sample: Sample) -> float:
    """Score the cuts that `mark` has made, from 0 to 1. `rows` includes the title and the header."""
    width = usual_width(rows)
    header = rows[-len(body) - 1] if 0 < len(body) < len(rows) else None
    if width == 1:
        return _of_one_column(header, rows[0])
    if _are_single_values(mark, rows, sample):
        return _INSIDE_A_VALUE
    seen = spread(body or rows, _ROWS_SEEN)
    is_named = header is not None and _names_figures(header, body, width)
    is_steady = width > 2 and len(rows) > 2 and all(len(row.cells) == width for row in rows[-len(body) - 1 :])
    lifted = _between(strength, _OF_A_SIDE * (is_steady + is_named))
    may_be_ragged = is_named or strength == DELIBERATE
    by_row = (
        _of_row(row, mark, lifted) if may_be_ragged or len(row.cells) == width else _INSIDE_A_VALUE
        for row in seen
    )
    return fmean(by_row) * _beyond_chance([*rows[:BODY_ROWS], *seen], width)


def _of_one_column(header: Row | None, first: Row) -> float:
    """If just one row is cut, it is no header, unless it is the first."""
    return NO_CUT if header is None or header is first or len(header.cells) == 1 else _INSIDE_A_VALUE


def _names_figures(header: Row, body: list[Row], width: int) -> bool:
    return len(header.cells) <= width and any(names_over_figures(header, row) > 1 for row in body[:2])


def _beyond_chance(rows: list[Row], width: int) -> float:
    """Rows of few cells agree by chance, and blank columns prove nothing."""
    filled = max(row.filled for row in rows)
    return 1 - _BY_CHANCE * min(1, max(width, filled) / filled**2)


def _of_row(row: Row, mark: str, strength: float) -> float:
    cells = list(filter(None, map(str.strip, row.cells[:_CELLS_SEEN])))
    if len(cells) < 2 and len(row.cells) == 2:  # the mark only opens or closes the line
        return NO_CUT if strength == DELIBERATE else _INSIDE_A_VALUE
    if len(cells) < 2:
        return strength
    are_quoted = [is_enclosed(cell, row.text) for cell in cells]
    bare = "".join(cell for cell, is_quoted in zip(cells, are_quoted, strict=True) if not is_quoted)
    if _leaves_a_plainer_mark(mark, bare):
        strength = EVERYWHERE
    sides = [is_quoted or is_figure(cell) for cell, is_quoted in zip(cells, are_quoted, strict=True)]
    # Two figures around a colon are more often one time.
    return fmean(
        _between(strength, left != right if mark == ":" else left + right) for left, right in pairwise(sides)
    )


def _leaves_a_plainer_mark(mark: str, cells: str) -> bool:
    """Whether the cells still hold a tab, or a single colon where the mark is `::`."""
    return "\t" in cells or (len(mark) > 1 and set(mark) == {mark[0]} != {" "} and mark[0] in cells)


def _between(strength: float, sides: float) -> float:
    return strength + (1 - strength) * _FOR_EACH_SIDE * sides


def _are_single_values(mark: str, rows: list[Row], sample: Sample) -> bool:
    """Whether each line is one value, such as a time or an address, whose own signs are no delimiters."""
    name, *values = rows[:BODY_ROWS]
    if _is_a_named_column(mark, name, values):
        return True
    if mark in ",;\t|":
        return False
    if values and all(is_typed(row.text) and ":" in row.text for row in values):
        return True
    cut = [row.text.strip() for row in (name, *values) if len(row.cells) > 1]
    return not any(" " in line for line in cut) and sample.are_of_one_kind(cut)


def _is_a_named_column(mark: str, name: Row, values: list[Row]) -> bool:
    """Whether one word heads a single column whose values were cut. The word may also be a table's title."""
    if len(name.cells) > 1 or " " in name.text or not values or not values[0].follows(name):
        return False
    has_no_header = not any(map(is_figure, values[-1].cells)) or any(map(is_figure, values[0].cells))
    return (strength_of(mark) < DELIBERATE and has_no_header) or all(
        is_typed(row.text) or is_measured(row.text) or _NAME_WITH_COMMAS.fullmatch(row.text) for row in values
    )
