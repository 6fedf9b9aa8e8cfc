"""What a table's columns are called."""

import re
from collections import Counter
from typing import Annotated

from pydantic import AfterValidator
from pydantic import Field as Option

from agent.formats.tables.cells import (
    NO_UNIT,
    Row,
    figure_columns,
    is_period,
    is_word,
    usual_width,
    words_over_figures,
)
from agent.values.text.syntax import ISO_CLOCK, is_figure

_ROWS_FOR_WIDTH = 50
_WORDS_IN_A_NAME, _CHARACTERS_IN_A_NAME = 3, 50
_NO_HEADER = 0.88  # every name would be made up
_UNLIKE_NAMES = 0.7
_CLOCK = re.compile(ISO_CLOCK)


def _distinct(names: list[str] | None) -> list[str] | None:
    if names and len(set(names)) < len(names):
        raise ValueError("each column needs a name of its own")
    return names


Columns = Annotated[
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
    Option(description="With no header: whether `skip_rows` is a title, which is found anew in each file."),
]


def is_sentence(line: str) -> bool:
    """Whether it has too many words, or too long ones, for a column's name."""
    words = len(line.split())
    return words > _WORDS_IN_A_NAME or (words > 1 and len(line) > _CHARACTERS_IN_A_NAME)


def naming(header_rows: list[Row], body: list[Row]) -> float:
    """How simple it is to name the columns so. For want of figures, a log's line or prose passes for a header too."""
    if not header_rows:
        return _NO_HEADER
    cells = [cell for row in header_rows for cell in row.cells if cell.strip()]
    has_a_time = any(_CLOCK.search(cell) and not is_figure(cell) for cell in cells)
    is_prose = 2 * sum(map(is_sentence, cells)) >= len(cells)
    is_borne_out = words_over_figures(header_rows[-1], figure_columns(body[:_ROWS_FOR_WIDTH]))[0] > 0
    is_figures = 2 * sum(is_figure(cell) and not is_period(cell) for cell in cells) > len(cells)
    return _UNLIKE_NAMES if (has_a_time or is_prose or is_figures) and not is_borne_out else 1


def width_of(header_rows: list[Row], body: list[Row]) -> int:
    return usual_width(body[:_ROWS_FOR_WIDTH] or header_rows)


def headings(rows: list[Row]) -> list[str]:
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
    """The headers, unchanged wherever they can be."""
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


def column_names(header_rows: list[Row], body: list[Row]) -> dict[str, str]:
    """Names with their headers. Columns at the right with neither header nor values are padding."""
    texts = headings(header_rows)
    width = width_of(header_rows, body)
    if len(texts) == width - 1 and _has_row_labels(header_rows, body):
        texts.insert(0, "")
    texts += [""] * (width - len(texts))
    in_use = (
        place
        for cells in (texts, *(row.cells[: len(texts)] for row in body))
        for place, cell in enumerate(cells)
        if cell.strip()
    )
    texts = texts[: max(in_use, default=0) + 1]
    return dict(zip(unique_names(texts), texts, strict=True))


def _has_row_labels(header_rows: list[Row], body: list[Row]) -> bool:
    """As R writes a table: labels, in a first column that the header has no cell for."""
    rows = header_rows + body
    if len({row.cells[0] for row in rows}) < len(rows):
        return False
    if all(row.text.startswith('"') for row in rows):
        return any(row.text.count('"') < 2 * len(row.cells) for row in rows)
    return (
        len(body) > 1 and len(rows[0].cells) > 1 and all(map(_is_a_label_and_figures, body[:_ROWS_FOR_WIDTH]))
    )


def _is_a_label_and_figures(row: Row) -> bool:
    label, *others = row.cells
    return is_word(label) and all(is_figure(cell) or cell == "NA" for cell in others)
