"""Where a table starts among the first rows of a file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from agent.formats.format import Source
from agent.formats.tables.cells import Row, figure_columns, is_figure, is_word, outline, words_over_figures
from agent.values.words import fold

_MAX_HEADER_ROWS = 4
_BODY_ROWS = 30
_UNIT = re.compile(r"\(.*\)|\[.*\]|°.?|[%$€£¥]|EUR|USD|GBP|[kmcµ]?[gmsl]|km/h|m/s|k?Wh?|h?Pa|pcs")


@dataclass(frozen=True)
class Start:
    """Places in a list of rows: the title ends and the header starts at `header`; the records, at `body`."""

    header: int
    body: int


def usual_width(rows: Iterable[Row]) -> int:
    """The width that accounts for the most cells, so that a long title block does not outvote its table."""
    counts = Counter(len(row.cells) for row in rows if row.text.strip())
    return max(
        counts,
        key=lambda width: (counts[width] * min(width, 4 if counts[width] > 1 else 2), width),
        default=1,
    )


def headings(rows: list[Row]) -> list[str]:
    """Each column's header rows, joined. A name over blank cells spans them, as merged cells do."""
    width = max((len(row.cells) for row in rows), default=0)
    grid = [[cell.strip() for cell in row.cells] + [""] * (width - len(row.cells)) for row in rows]
    for level, cells in enumerate(grid[:-1]):
        for place in range(1, width):
            new_group = any(above[place] != above[place - 1] for above in grid[:level])
            if not cells[place] and grid[-1][place] and not new_group:
                cells[place] = cells[place - 1]
    return [" ".join(filter(None, column)) for column in zip(*grid, strict=True)]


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


def name_key(name: str) -> str:
    return " ".join(fold(name).split())


def find_start(rows: list[Row], header_rows: int | None, at_top: bool) -> Start:
    """Find the table in rows that are not blank. `at_top` if the title is known to be gone already."""
    width = usual_width(rows)
    body = [row for row in rows if len(row.cells) == width]
    fullness = Counter(row.filled for row in body).most_common(1)[0][0] if body else 1
    top = 0 if at_top else _first_table_row(rows, width, fullness)
    if header_rows:
        return Start(top, min(top + header_rows, len(rows)))
    below = rows[top + 1 :]
    figures = figure_columns(below[:_BODY_ROWS]) or figure_columns(
        below[-1:] if len(below) < _MAX_HEADER_ROWS else []
    )
    if not rows or header_rows == 0 or not _is_header(rows[top], below[:_BODY_ROWS], figures):
        while top and _is_sparse_record(rows[top - 1], rows[top], figures):
            top -= 1
        # A lone line of words above the records is their header, even if it is damaged.
        above = rows[top - 1] if top and header_rows is None else None
        is_short_header = above and above.filled > 1 and all(map(is_word, filter(None, above.cells)))
        return Start(top - 1 if is_short_header else top, top)
    end = top + 1
    while end < min(top + _MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(
        rows[end], rows[end - 1], figures
    ):
        end += 1
    if not at_top and top and _spans(rows[top - 1], rows[top]):
        top -= 1
    return Start(top, end)


def _first_table_row(rows: list[Row], width: int, fullness: int) -> int:
    """The first row that is about as wide and as full as the records, with more such rows after it."""

    def fits(row: Row) -> bool:
        if width == 1:
            return True
        wide = len(row.cells) == width or len(row.cells) >= max(2, 0.6 * width) or row.filled > 2
        return wide and (row.filled >= max(2, min(fullness, width) / 2) or row.filled >= fullness)

    for place, row in enumerate(rows):
        following = rows[place + 1 : place + 3]
        if len(row.cells) == width > 1 and not row.cells[0].strip() and row.filled == width - 1:
            return place  # a header with no name over the row labels
        if not fits(row) or _is_label(row, width):
            continue
        if not following or any(len(after.cells) in (width, len(row.cells)) for after in following):
            if len(row.cells) != width and _header_follows(row, rows[place + 1 : place + 30], width):
                continue
            return place
    return 0


def _is_sparse_record(row: Row, below: Row, figures: list[int]) -> bool:
    """With no header to part them, a row that joins on to the records and does not clash with them is one."""
    joins = row.line + 1 == below.line and len(row.cells) == len(below.cells)
    return joins and not words_over_figures(row, figures)[0]


def _is_label(row: Row, width: int) -> bool:
    """`Account:;1234` in a title block."""
    return row.filled == 2 < width and (
        row.cells[0].rstrip().endswith(":")
        or (is_figure(row.cells[1]) > is_figure(row.cells[0]) and len(row.cells) < width)
    )


def _header_follows(row: Row, after: list[Row], width: int) -> bool:
    """Whether a row of another width is title, because the first row of the table's width is its header."""
    place = next((place for place, later in enumerate(after) if len(later.cells) == width), None)
    if place is None or after[place].filled <= row.filled / 2:
        return False
    words, figures = words_over_figures(after[place], figure_columns(after[place + 1 :]))
    return words > figures


def _is_header(row: Row, below: list[Row], figures: list[int]) -> bool:
    """Each column votes on whether this cell is unlike those beneath it."""
    cells = [cell.strip() for cell in row.cells]
    words, numbers = words_over_figures(row, figures)
    if words and words >= numbers:
        return True
    if numbers:
        return _are_period_names(cells, below, figures) or (words > 0 and words * 4 >= numbers)
    if any(cells[place] for place in figures if place < len(cells)):
        return False  # null markers where figures belong
    if not below:
        return not any(map(is_figure, cells))
    votes = 0.0
    if row.filled == len(cells) > 1:
        below = [other for other in below if other.cells != row.cells] or below  # the header may be repeated
    for place, cell in enumerate(cells):
        column = [other.cells[place].strip() for other in below if place < len(other.cells)]
        if not cell or not (column := list(filter(None, column))):
            continue
        outlines = {outline(other) for other in column}
        if cell in column:
            votes -= 1
        elif outline(cell) not in outlines:
            votes += 1
        elif len(cell) > 60 or is_figure(cell) or (len(outlines) == 1 and re.search(r"\d", cell)):
            votes -= 1
    return votes >= 0  # most files have a header, so it takes evidence to say that there is none


def _are_period_names(cells: list[str], below: list[Row], figures: list[int]) -> bool:
    """Years or dates across the top, in order, over figures of another kind."""
    places = [place for place in figures if place < len(cells) and is_figure(cells[place])]
    names = [cells[place] for place in places]
    period = re.compile(r"(19|20)\d\d([-/]\d\d){0,2}|\d\d?/\d\d?/\d{2,4}")
    if len(names) < 2 or len(set(names)) < len(names) or not all(map(period.fullmatch, names)):
        return False
    under = [row.cells[place].strip() for row in below for place in places if place < len(row.cells)]
    return sum(bool(period.fullmatch(cell)) for cell in under) < len(under) / 4


def _continues_header(row: Row, above: Row, figures: list[int]) -> bool:
    if row.cells == above.cells and figures:
        return True
    words, numbers = words_over_figures(row, figures)
    if numbers or not words or any(map(is_figure, row.cells)):
        return False
    units = sum(bool(_UNIT.fullmatch(cell.strip())) for cell in row.cells)
    if units == row.filled:
        return True
    names = [cell.strip() for cell in above.cells]
    while names and not names[-1] and len(names) > row.filled:
        names.pop()
    unfinished = "" in names[1:] or len(set(names)) < len(names)
    # A record may say `pending` where figures belong, but seldom a different word in each of many columns.
    many = words >= (2 if len(figures) == len(row.cells) else 3) and len(set(row.cells)) == len(row.cells)
    return words >= len(figures) * 0.6 and (unfinished or units > 0 or many)


def _spans(above: Row, header: Row) -> bool:
    """Whether a sparse row just above the header holds names for groups of its columns."""
    if len(above.cells) != len(header.cells) or above.line + 1 != header.line:
        return False
    names = [cell.strip() for cell in header.cells if cell.strip()]
    repeats = len(set(names)) < len(names)
    grouped = (
        above.filled >= 2 and all(map(is_word, filter(None, above.cells))) and not above.cells[1].strip()
    )
    return grouped or (repeats and above.filled >= 2)


def start_of(rows: list[Row], source: Source) -> Start:
    """Where the table starts in a file that a source is reading, which may not be the file it was made from."""
    top, known = sum(row.line <= source.skip_rows for row in rows), source.columns
    as_told = Start(top, min(top + source.header_rows, len(rows)))
    if not source.header_rows:
        return find_start(rows, 0, at_top=False) if source.titled else as_told
    if not known:
        return as_told
    start = _find_by_name(rows, known, source.header_rows)
    if start is None:
        return as_told if _is_renamed_header(rows[top:], source) else Start(0, 0)
    return (
        Start(0, 0)
        if start.header > top and _are_records(rows[: start.header], rows[start.body :])
        else start
    )


def _is_renamed_header(rows: list[Row], source: Source) -> bool:
    """Whether a header stands where it should, but with none of the known names."""
    if not rows or len(rows[0].cells) != len(source.columns or ()) or not all(map(is_word, rows[0].cells)):
        return False
    figures = figure_columns(rows[source.header_rows :][:_BODY_ROWS])
    return len(figures) >= 2 and len(set(rows[0].cells)) == len(rows[0].cells)


def _find_by_name(rows: list[Row], names: list[str], header_rows: int) -> Start | None:
    """The rows that hold most of the known names, if any do."""
    known = set(map(name_key, names))
    best, best_score = None, 0.0
    for place in range(len(rows) - header_rows + 1):
        header = headings(rows[place : place + header_rows])
        found = sum(
            name_key(name) in known for name, text in zip(unique_names(header), header, strict=True) if text
        )
        named = sum(map(bool, header))
        if found > best_score and (found * 2 >= len(known) or found >= 2 or found == named):
            if found < named and _follows_records(rows, place, len(names)):
                continue  # a record that happens to hold a column's name
            best, best_score = Start(place, place + header_rows), found
            if found == len(known):
                break
    return best


def _follows_records(rows: list[Row], place: int, width: int) -> bool:
    above = rows[place - 1] if place else None
    return (
        above is not None and len(above.cells) == width == above.filled and above.line + 1 == rows[place].line
    )


def _are_records(above: list[Row], body: list[Row]) -> bool:
    """Whether rows above a header are records, as in a piece cut from the middle of a feed."""
    width, figures = usual_width(body), figure_columns(body[:_BODY_ROWS])
    alike = [
        len(row.cells) == width and words_over_figures(row, figures)[0] == 0 and row.filled > width / 2
        for row in above
    ]
    return bool(above) and all(alike) and (bool(figures) or width > 2)
