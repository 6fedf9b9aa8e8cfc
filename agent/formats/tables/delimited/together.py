"""Cutting many lines into cells at once. Where they allow that, the cells are those that `Dialect` finds."""

import csv
import re

from agent.formats.tables.cells import CellsByColumn


def cut_bare(lines: list[str], delimiter: str, width: int) -> CellsByColumn | None:
    """Cut lines that have no quotes into columns. Gives None unless each line has `width` cells."""
    return _in_columns(f"{delimiter}\n{delimiter}".join(lines).split(delimiter), len(lines), width)


def cut_quoted(lines: list[str], delimiter: str, quote: str, width: int) -> CellsByColumn | None:
    """Cut lines that have quotes into columns. Gives None unless each line is a sound row of `width` cells."""
    ways = (_all_in_quotes, _some_in_quotes, _with_quotes_inside)  # the quickest first
    return next(filter(None, (cut(lines, delimiter, quote, width) for cut in ways)), None)


def _all_in_quotes(lines: list[str], delimiter: str, quote: str, width: int) -> CellsByColumn | None:
    if lines[0].count(quote) != 2 * width:
        return None
    text = f"{delimiter}{quote}\n{quote}{delimiter}".join(lines)
    cells = text[1:-1].split(f"{quote}{delimiter}{quote}")
    has_none_inside = text[0] == text[-1] == quote and text.count(quote) == 2 * len(cells)
    return _in_columns(cells, len(lines), width) if has_none_inside else None


def _some_in_quotes(lines: list[str], delimiter: str, quote: str, width: int) -> CellsByColumn | None:
    """The delimiters outside the quotes become NULs, and the quotes go."""
    text = f"{delimiter}\n{delimiter}".join(lines)
    parts = text.split(quote)
    outside = quote.join(parts[::2]).replace(delimiter, "\0")  # with one quote for each quoted cell
    if "\0" in text or len(parts) % 2 == 0 or re.search(f"{re.escape(quote)}(?:[^\0]|(?<=[^\0].))", outside):
        return None
    parts[::2] = outside.split(quote)
    return _in_columns("".join(parts).split("\0"), len(lines), width)


def _with_quotes_inside(lines: list[str], delimiter: str, quote: str, width: int) -> CellsByColumn | None:
    """Python's reader knows neither a longer delimiter nor blanks before a quote."""
    text = delimiter + delimiter.join(lines)
    if len(delimiter) > 1 or (
        f" {quote}" in text and re.search(f"{re.escape(delimiter)} +{re.escape(quote)}", text)
    ):
        return None
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True))
    except csv.Error:
        return None
    are_whole = len(rows) == len(lines) and set(map(len, rows)) == {width}
    return list(map(list, zip(*rows, strict=True))) if are_whole else None


def _in_columns(cells: list[str], rows: int, width: int) -> CellsByColumn | None:
    """`cells` has a line feed as a cell of its own between rows. Those show whether every row has the width."""
    stride = width + 1
    if len(cells) != rows * stride - 1 or cells[width::stride].count("\n") != rows - 1:
        return None
    return [cells[place::stride] for place in range(width)]
