"""What a table's columns are called."""

from collections import Counter
from collections.abc import Collection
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
_ROW_NAMES = "column_1"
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


def column_names(
    header_rows: list[Row], body: list[Row], known: Collection[str] = (), has_row_names: bool = False
) -> dict[str, str]:
    """Each column's header, by its name. Columns at the right with neither header nor values are padding.

    `known` has the sample's columns. If the sample had no row names, a later file's longer rows are shifted.
    """
    texts = header_texts(header_rows)
    may_have_row_names = not known or _ROW_NAMES in known
    if lacks_one_cell(texts, body) and (
        has_row_names or (may_have_row_names and _look_like_row_names(header_rows, body))
    ):
        texts.insert(0, "")
    texts += [""] * (width_of(header_rows, body) - len(texts))
    in_use = (
        place
        for cells in (texts, *(row.cells[: len(texts)] for row in body))
        for place, cell in enumerate(cells)
        if cell.strip()
    )
    texts = texts[: max(in_use, default=0) + 1]
    return dict(zip(unique_names(texts), texts, strict=True))


def lacks_one_cell(header: list[str], body: list[Row]) -> bool:
    """Whether the header is one cell short, as R writes it above row names. One row of its width may be damaged."""
    first_rows = body[:ROWS_FOR_WIDTH]
    fitting = sum(len(row.cells) == len(header) for row in first_rows)
    return bool(header and header[0]) and usual_width(first_rows) == len(header) + 1 and fitting <= 1


def _look_like_row_names(header_rows: list[Row], body: list[Row]) -> bool:
    rows = header_rows + body
    if len({row.cells[0] for row in rows}) < len(rows):
        return False
    if start_with_quotes(rows):
        return any(row.text.count('"') < 2 * len(row.cells) for row in rows)
    has_figures = all(map(_is_a_label_and_figures, body[:ROWS_FOR_WIDTH]))
    return len(body) > 1 and len(rows[0].cells) > 1 and has_figures


def start_with_quotes(rows: list[Row]) -> bool:
    return all(row.text.startswith('"') for row in rows)


def _is_a_label_and_figures(row: Row) -> bool:
    label, *others = row.cells
    return is_word(label) and all(is_figure(cell) or cell == "NA" for cell in others)
