"""What a table's columns are called."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator
from pydantic import Field as Option

from agent.formats.tables.cells import (
    NO_UNIT,
    Row,
    is_word,
    usual_width,
)
from agent.values.text.syntax import is_figure

ROWS_FOR_WIDTH = 50
_ROW_LABELS = "column_1"
_THOUSANDS = re.compile(r"[-+]?[$£€]?[1-9][0-9]{0,2},[0-9]{3}(?:\.[0-9]+)?")
_THOUSANDS_OR_CENTS = re.compile(rf"{_THOUSANDS.pattern}|[-+]?[$£€]?[0-9]+,[0-9]{{2}}")
_WORDS_IN_A_NAME, _CHARACTERS_IN_A_NAME = 3, 50


def _distinct(names: list[str] | None) -> list[str] | None:
    if names and len(set(names)) < len(names):
        raise ValueError("each column needs a name of its own")
    return names


ColumnNames = Annotated[
    list[str] | None,
    Option(
        min_length=1,
        description="The columns' names. With them, the header is found by name wherever it stands.",
    ),
    AfterValidator(_distinct),
]
SkipRows = Annotated[
    int,
    Option(
        ge=0,
        le=100_000,
        title="Lines of title",
        description="Lines above the header or the records, blank ones included.",
    ),
]
Titled = Annotated[
    bool,
    Option(
        description="For a file with no header: whether its title is found anew, in place of obeying `skip_rows`."
    ),
]


def is_sentence(line: str) -> bool:
    """Whether the line has too many words, or too long ones, for a column's name."""
    words = len(line.split())
    return words > _WORDS_IN_A_NAME or (words > 1 and len(line) > _CHARACTERS_IN_A_NAME)


def width_of(header_rows: list[Row], body: list[Row]) -> int:
    return usual_width(body[:ROWS_FOR_WIDTH] or header_rows)


def header_texts(rows: list[Row]) -> list[str]:
    """Each column's header rows, joined. A name over blank cells spans them, as merged cells do."""
    width = max((len(row.cells) for row in rows), default=0)
    grid = [[cell.strip() for cell in row.cells] + [""] * (width - len(row.cells)) for row in rows]
    for level, cells in enumerate(grid[:-1]):
        for place in range(1, width):
            new_group = any(above[place] != above[place - 1] for above in grid[:level])
            if not cells[place] and any(below[place] for below in grid[level + 1 :]) and not new_group:
                cells[place] = cells[place - 1]
    return [_joined(*column) for column in zip(*grid, strict=True)]


def _joined(top: str, *below: str) -> str:
    return " ".join(filter(None, [top, *(cell for cell in below if cell != NO_UNIT)]))


def unique_names(headers: list[str]) -> list[str]:
    """A different name for each header. A blank header becomes `column_3`, and a repeated one `id_2`."""
    taken = set(headers)
    names: dict[str, None] = {}
    suffixes: Counter[str] = Counter()
    for place, header in enumerate(headers, start=1):
        name = stem = header or f"column_{place}"
        while name in names or (name != header and name in taken):
            suffixes[stem] += 1
            name = f"{stem}_{suffixes[stem] + 1}"
        names[name] = None
    return list(names)


def column_names(header_rows: list[Row], body: list[Row], known: Collection[str] = ()) -> dict[str, str]:
    """Each column's header, by its name. Columns at the right with neither header nor values are padding.

    `known` has the sample's columns. If the sample had no row labels, a later file's longer rows are shifted.
    """
    texts = header_texts(header_rows)
    width, is_torn = width_of(header_rows, body), has_torn_numbers(len(texts), body)
    may_have_row_labels = (
        _ROW_LABELS in known if known else not is_torn or _start_with_quotes(header_rows + body)
    )
    lacks_a_cell = len(texts) == width - 1 and _fits_hardly_a_row(texts, body, is_torn)
    if may_have_row_labels and lacks_a_cell and _has_row_labels(header_rows, body):
        texts.insert(0, "")
    if not is_torn:
        texts += [""] * (width - len(texts))
    in_use = (
        place
        for cells in (texts, *(row.cells[: len(texts)] for row in body))
        for place, cell in enumerate(cells)
        if cell.strip()
    )
    texts = texts[: max(in_use, default=0) + 1]
    return dict(zip(unique_names(texts), texts, strict=True))


def _fits_hardly_a_row(header: list[str], body: list[Row], is_torn: bool) -> bool:
    """Whether the header is too short for the rows. One row of its width may be damaged, but more show it right."""
    has_a_cell_for_labels = header[:1] == [""]
    fitting = sum(len(row.cells) == len(header) for row in body[:ROWS_FOR_WIDTH])
    return not has_a_cell_for_labels and fitting <= (0 if is_torn else 1)


def has_torn_numbers(header_width: int, body: list[Row]) -> bool:
    """Whether every row that is longer than the header could be so by an unquoted number such as 1,200.

    Any two small numbers look like 21,50. So those count only if several other rows bear the header's width out.
    """
    longer = [row for row in body if len(row.cells) > header_width > 0]
    is_borne_out = sum(len(row.cells) == header_width for row in body) > 1
    number = _THOUSANDS_OR_CENTS if is_borne_out else _THOUSANDS
    return bool(longer) and all(_holds_torn(number, row) for row in longer)


def _holds_torn(number: re.Pattern[str], row: Row) -> bool:
    rejoined = map(",".join, pairwise(row.cells))
    return any(number.fullmatch(text) and text in row.text for text in rejoined)


def _has_row_labels(header_rows: list[Row], body: list[Row]) -> bool:
    """Whether the first column holds labels that the header has no cell for, as R writes a table."""
    rows = header_rows + body
    if len({row.cells[0] for row in rows}) < len(rows):
        return False
    if _start_with_quotes(rows):
        return any(row.text.count('"') < 2 * len(row.cells) for row in rows)
    has_figures = all(map(_is_a_label_and_figures, body[:ROWS_FOR_WIDTH]))
    return len(body) > 1 and len(rows[0].cells) > 1 and has_figures


def _start_with_quotes(rows: list[Row]) -> bool:
    return all(row.text.startswith('"') for row in rows)


def _is_a_label_and_figures(row: Row) -> bool:
    label, *others = row.cells
    return is_word(label) and all(is_figure(cell) or cell == "NA" for cell in others)
