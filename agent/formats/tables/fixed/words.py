"""Aligned tables in which each word is a cell. They can be read however the columns crowd or overflow."""

import re

from agent.values.nulls import is_null_marker
from agent.values.text.syntax import HALF_DAY, MEASURE, SIDE, UNIT, is_figure

_IN_LINE_SHARE = 0.5  # of the rows; the others may have been pushed aside by a long value
_AFTER_A_FIGURE = re.compile(rf"{UNIT}|{MEASURE}|{SIDE}|{HALF_DAY}|\w")
_WORD = re.compile(r"\S+")

Words = list[re.Match[str]]


def words_in_a_row(lines: list[str]) -> int | None:
    """The number of columns, if each has one word, under one of the header. The last may have more."""
    rows = [list(_WORD.finditer(line)) for line in lines]
    body = [row for row in rows[1:] if any(_starts_with_a_digit(word[0]) for word in row)]
    if len(body) < 2 or any(is_figure(word[0]) for word in rows[0]):
        return None
    count = min(map(len, (rows[0], *body)))
    columns = [[row[place] for row in (rows[0], *body)] for place in range(count)]
    if count < 3 or not all(map(_is_of_one_kind, columns[:-1])) or _has_strays(columns[-1]):
        return None
    return None if any(map(_are_one_text, columns, columns[1:])) else count


def _starts_with_a_digit(word: str) -> bool:
    return word.lstrip("-+.$")[:1].isdigit()


def _is_of_one_kind(column: Words) -> bool:
    return len({_starts_with_a_digit(word[0]) for word in column[1:] if not is_null_marker(word[0])}) <= 1


def _has_strays(column: Words) -> bool:
    """Whether words of another kind stand left of the column's name, and so belong to the column before."""
    name, *cells = column
    return not _is_of_one_kind(column) and any(cell.end() < name.start() for cell in cells)


def _is_in_line(column: Words) -> bool:
    name, *cells = column
    under = sum(cell.start() < name.end() and name.start() < cell.end() for cell in cells)
    return under >= _IN_LINE_SHARE * len(cells)


def _are_one_text(left: Words, right: Words) -> bool:
    """Whether two columns of words are one, as `City Name` over `New York`, or `Net Weight` over `12 kg`."""
    in_header, *in_rows = (
        after.start() - before.end() == 1 for before, after in zip(left, right, strict=True)
    )
    if not (in_header and all(in_rows)):
        return (in_header or all(in_rows)) and not _is_in_line(right)
    if _starts_with_a_digit(right[1][0]):
        return not _is_in_line(right)
    return not _starts_with_a_digit(left[1][0]) or all(
        _AFTER_A_FIGURE.fullmatch(word[0]) for word in right[1:]
    )
