"""Where a table starts among the first rows of a file."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from agent.formats.tables.cells import (
    NO_UNIT,
    Row,
    column_of,
    could_be_a_header,
    figure_columns,
    is_period,
    is_word,
    outline,
    usual_width,
)
from agent.values.text.syntax import is_figure

BODY_ROWS = 30  # the number of rows that a header is compared with

_MAX_HEADER_ROWS = 4
_NEARLY_ALL = 0.6  # of a table's columns
_FIGURES_PER_WORD = 4  # a header may have this many figures for each word, as in `total,2021,2022,2023,2024`
_LONGEST_NAME = 60
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|°.?|[%$€£¥]|[$€£¥]'?000s?|'000s?|000s|EUR|USD|GBP|[kmcµ]?[gmsl]|km/h|m/s|k?Wh?|h?Pa|pcs"
)


@dataclass(frozen=True)
class Start:
    """Places in a list of rows: the title ends and the header starts at `header`; the records, at `body`."""

    header: int
    body: int


def find_start(rows: list[Row], header_rows: int | None, at_top: bool) -> Start:
    """Find the table in rows that are not blank. `at_top` if the title is known to be gone already."""
    top = 0 if at_top else _below_labelled_values(rows, _first_table_row(rows))
    if header_rows:
        return Start(top, min(top + header_rows, len(rows)))
    below = _rows_below(rows, top)
    # Under a header of several rows, a short table shows its figures only in its last row.
    figures = figure_columns(below) or figure_columns(below[-1:] if len(below) < _MAX_HEADER_ROWS else [])
    if rows and header_rows is None and (names := _row_of_names(rows, top, figures)) is not None:
        return Start(top if at_top else _header_start(rows, top), _header_end(rows, names, figures))
    while top and _is_sparse_record(rows[top - 1], rows[top:][:BODY_ROWS], figures):
        top -= 1
    has_a_header = header_rows is None and _is_damaged_header(rows[:top])
    return Start(top - 1 if has_a_header else top, top)


def _row_of_names(rows: list[Row], top: int, figures: list[int]) -> int | None:
    """The place of the row of names: the top row, or the next if the top has periods over groups of columns."""
    if _is_header(rows[top], _rows_below(rows, top), figures):
        return top
    if top and _spans(rows[top - 1], rows[top]) and _are_periods(rows, top, figures):
        return top
    periods = [cell.strip() for cell in rows[top].cells if is_figure(cell)]
    if not periods or not all(map(is_period, periods)) or top + 2 >= len(rows):
        return None
    if len(periods) == 1 and not _fills_gaps(rows[top], rows[top + 1]):
        return None
    return top + 1 if _has_words_over_all(rows[top + 1], figures) else None


def _has_words_over_all(row: Row, figures: list[int]) -> bool:
    return bool(figures) and row.count_words(figures) == len(figures)


def _rows_below(rows: list[Row], place: int) -> list[Row]:
    return rows[place + 1 : place + 1 + BODY_ROWS]


def _header_start(rows: list[Row], top: int) -> int:
    start = top
    while start and top - start < _MAX_HEADER_ROWS - 1 and _spans(rows[start - 1], rows[start]):
        start -= 1
    return start


def _header_end(rows: list[Row], top: int, figures: list[int]) -> int:
    end, last = top + 1, min(top + _MAX_HEADER_ROWS, len(rows) - 1)
    while (
        end < last
        and not (_heads_a_group(rows, end) or _has_a_records_words(rows, end, figures))
        and (_continues_header(rows[end], rows[end - 1], figures) or _are_periods(rows, end, figures))
    ):
        end += 1
    return end


def _has_a_records_words(rows: list[Row], place: int, figures: list[int]) -> bool:
    """Whether other rows below have the same words where figures belong, as `(blank)` is no unit."""
    own = rows[place].cells
    words = {at: own[at] for at in figures if at < len(own) and is_word(own[at])}
    others = (row.cells for row in _rows_below(rows, place) if row.cells != own)
    return bool(words) and any(
        all(cells[at : at + 1] == [word] for at, word in words.items()) for cells in others
    )


def _heads_a_group(rows: list[Row], place: int) -> bool:
    """A word alone in its row may be a unit, but not if more such rows follow."""
    alike = [row for row in rows[place:][:BODY_ROWS] if row.filled == 1 and row.span == rows[place].span]
    return rows[place].filled == 1 and sum(is_word(row.cells[row.span - 1]) for row in alike) > 1


def _are_periods(rows: list[Row], place: int, figures: list[int]) -> bool:
    """Whether the row at this place has years or dates below the names of groups of columns."""
    row, below = rows[place], _rows_below(rows, place)
    periods = [at for at in figures if at < len(row.cells) and is_period(row.cells[at])]
    are_all = len(periods) == len(figures) > 1 and _is_unfinished(rows[place - 1], row.filled)
    return are_all and not any(
        is_period(cell) for other in below[:3] for cell in other.cells[periods[0] :][:1]
    )


def _is_damaged_header(above: list[Row]) -> bool:
    """A line of words straight above the records is their header, whatever its width."""
    return bool(above) and above[-1].filled > 1 and all(map(is_word, filter(None, above[-1].cells)))


def _first_table_row(rows: list[Row]) -> int:
    """The first row that is about as wide and as full as the records, with more such rows after it."""
    width = usual_width(rows)
    fillings = sorted(row.filled for row in rows if len(row.cells) == width) or [1]
    # Of a full record, as a report may have more rows that are sparse.
    fullness = fillings[len(fillings) * 2 // 3]
    for place, row in enumerate(rows):
        if len(row.cells) == width > 1 and not row.cells[0].strip() and row.filled == width - 1:
            return place  # a header with no name over the row labels
        after = rows[place + 1 : place + BODY_ROWS]
        if (
            _is_like_records(row, width, fullness)
            and _is_followed(row, after, width)
            and not _is_a_title(row, after)
        ):
            return place
    return 0


def _below_labelled_values(rows: list[Row], top: int) -> int:
    """Rows such as `Account,5550001111,Type,Debit` may be as full as records. Then a better header stands below."""
    for place in range(top + 1, min(top + BODY_ROWS, len(rows) - 1)):
        if not _is_a_note(rows[place - 1]):
            break
        row, below = rows[place], _rows_below(rows, place)
        if could_be_a_header(row) and not _is_a_note(row) and _names_all(row, below):
            return top if any(_could_be_a_record(each, below) for each in rows[top:place]) else place
    return top


def _could_be_a_record(row: Row, records: list[Row]) -> bool:
    figures = figure_columns(records)
    has_their_figures = bool(figures) and row.count_figures(figures) == len(figures)
    return has_their_figures and not _is_marked(row) and _votes(row, records) < 1


def _is_marked(row: Row) -> bool:
    """Whether the row starts as a comment or a label does."""
    first = next(iter(row.filled_cells), "")
    return first.startswith("#") or first.endswith(":")


def _is_a_note(row: Row) -> bool:
    """Whether the row is marked as a note, has a label before a value, or has a single cell."""
    cells = row.filled_cells
    if len(cells) < 2 or _is_marked(row):
        return True
    labels, values = cells[::2], cells[1::2]
    return all(map(is_word, labels)) and any(is_figure(cell) and not is_period(cell) for cell in values)


def _names_all(header: Row, below: list[Row]) -> bool:
    """Whether the header has a word over every column of figures, and a name for nearly all the others."""
    figures = figure_columns(below)
    is_full = header.filled >= max(row.filled for row in below) - 1
    return is_full and header.count_words(figures) == len(figures) and (bool(figures) or all(header.cells))


def _is_a_title(row: Row, after: list[Row]) -> bool:
    """A title with a comma may be as wide as a narrow table, but is prose or stands apart from the true header."""
    header, *body = list(dropwhile(lambda later: len(later.cells) == 1, after)) or [row]
    if not body or header.filled < len(header.cells) or not could_be_a_header(header):
        return False
    is_prose = ", " in row.text and ", " not in header.text and '"' not in row.text
    is_apart, has_names = not header.follows(row), _has_words_over_all(header, figure_columns(body))
    return is_prose + is_apart + has_names >= 2 and not any(map(_UNIT.fullmatch, header.cells))


def _is_like_records(row: Row, width: int, fullness: int) -> bool:
    wide = len(row.cells) == width or len(row.cells) >= max(2, _NEARLY_ALL * width) or row.filled > 2
    full = row.filled >= min(fullness, max(2, fullness / 2))
    return width == 1 or (wide and full and not _is_label(row, width))


def _is_followed(row: Row, after: list[Row], width: int) -> bool:
    """Whether the following rows go on from this one, with no header of their own."""
    goes_on = not after or any(len(later.cells) in (width, len(row.cells)) for later in after[:2])
    return goes_on and (len(row.cells) == width or not _header_follows(row, after, width))


def _is_sparse_record(row: Row, below: list[Row], figures: list[int]) -> bool:
    """With no header to part them, a row that joins on to the records and does not clash with them is one."""
    words, numbers = row.count_words(figures), row.count_figures(figures)
    if words or row.line + 1 != below[0].line:
        return False
    is_ragged = len({len(other.cells) for other in below}) > 1
    has_their_values = numbers > 0 or any(row.cells[0] in other.cells for other in below)
    return len(row.cells) == len(below[0].cells) or (is_ragged and has_their_values and not _is_marked(row))


def _is_label(row: Row, width: int) -> bool:
    """Whether the row is a labelled value in a title block, such as `Account:;1234`."""
    if not row.filled == 2 < width:
        return False
    label, value = row.cells[:2]
    is_a_named_figure = is_figure(value) and not is_figure(label) and len(row.cells) < width
    return label.rstrip().endswith(":") or is_a_named_figure


def _header_follows(row: Row, after: list[Row], width: int) -> bool:
    """Whether a row of another width is title, because the first row of the table's width is its header."""
    place = next((place for place, later in enumerate(after) if len(later.cells) == width), None)
    if place is None or after[place].filled <= row.filled / 2:
        return False
    figures = figure_columns(after[place + 1 :])
    return after[place].count_words(figures) > after[place].count_figures(figures)


def _is_header(row: Row, below: list[Row], figures: list[int]) -> bool:
    """Words over figures are names. With no figures to go by, each column votes."""
    cells = [cell.strip() for cell in row.cells]
    words, numbers = row.count_words(figures), row.count_figures(figures)
    if words or numbers:
        has_enough_words = words > 0 and numbers <= words * _FIGURES_PER_WORD
        return has_enough_words or are_period_names(cells, below, figures)
    if any(cells[place] for place in figures if place < len(cells)):
        return False  # null markers where figures belong
    if not below:
        return not any(map(is_figure, cells))
    return _votes(row, below) >= 0  # most files have a header, so it takes evidence to say that there is none


def is_header_by_default(row: Row, below: list[Row]) -> bool:
    """Whether the row passes for a header although neither figures nor the forms of its cells show it to be one."""
    is_repeated = any(other.cells == row.cells for other in below)
    if not below or is_repeated or any(map(is_figure, row.cells)):
        return False
    return not row.count_words(figure_columns(below)) and not _has_forms_of_names(row, below)


def _has_forms_of_names(row: Row, below: list[Row]) -> bool:
    """One cell unlike those below it may be chance, where there are few of them."""
    return _votes(row, below) >= min(2, row.filled) or any("_" in cell for cell in row.cells)


def _votes(row: Row, below: list[Row]) -> int:
    if row.filled == len(row.cells) > 1:
        below = [other for other in below if other.cells != row.cells] or below  # the header may be repeated
    return sum(
        _vote(cell.strip(), list(map(str.strip, column_of(below, place))))
        for place, cell in enumerate(row.cells)
    )


def _vote(cell: str, column: list[str]) -> int:
    """1 if the cell is unlike those beneath it, -1 if it is one of them, and 0 if that cannot be told."""
    outlines = {outline(other) for other in column if other}
    if not cell or not outlines:
        return 0
    if cell in column:
        return -1
    if outline(cell) not in outlines:
        return 1
    is_code = len(outlines) == 1 and re.search(r"\d", cell)
    return -1 if len(cell) > _LONGEST_NAME or is_figure(cell) or is_code else 0


def are_period_names(cells: list[str], below: list[Row], figures: list[int]) -> bool:
    """Whether the cells over the figures are distinct years or dates, and the figures are of another kind."""
    places = [place for place in figures if place < len(cells) and is_figure(cells[place])]
    names = [cells[place] for place in places]
    if len(names) < 2 or len(set(names)) < len(names) or not all(map(is_period, names)):
        return False
    under = [cell for row in below for cell in row.cells_at(places)]
    return sum(is_period(cell) for cell in under) < len(under) / 4


def _continues_header(row: Row, above: Row, figures: list[int]) -> bool:
    units = sum(bool(_UNIT.fullmatch(cell.strip())) for cell in row.cells)
    if figures and (row.cells == above.cells or 0 < units == row.filled - row.cells.count(NO_UNIT)):
        return True
    words, numbers = row.count_words(figures), row.count_figures(figures)
    if numbers or not words or any(map(is_figure, row.cells)):
        return False
    return _are_further_names(row, above, figures, has_units=units > 0)


def _are_further_names(row: Row, above: Row, figures: list[int], has_units: bool) -> bool:
    """Whether a row that has no figure, and has words where figures belong, is one more row of the header."""
    words = row.count_words(figures)
    if words == row.filled and (words == len(figures) > 1 or not row.cells[0].strip()):
        return True  # a record would have more than words where its figures belong
    if _fills_gaps(row, above) and (words > 1 or row.filled + above.filled == len(row.cells)):
        return True
    is_named = has_units or _has_many_words(row, words, figures) or _is_unfinished(above, row.filled)
    return words >= _NEARLY_ALL * len(figures) and is_named


def _fills_gaps(row: Row, other: Row) -> bool:
    """Whether each of two header rows has a name where the other has none."""
    pairs = {
        (bool(own.strip()), bool(cell.strip())) for own, cell in zip(row.cells, other.cells, strict=False)
    }
    return {(True, False), (False, True)} <= pairs


def _has_many_words(row: Row, words: int, figures: list[int]) -> bool:
    """A record may say `pending` where figures belong, but seldom a different word in each of many columns."""
    lacks_a_key = not row.cells[0].strip()
    is_varied = lacks_a_key or len(set(row.cells)) == len(row.cells)
    return words >= (2 if len(figures) == len(row.cells) else 3) and is_varied


def _is_unfinished(header: Row, width: int) -> bool:
    """Whether some columns have no name of their own yet."""
    names = [cell.strip() for cell in header.cells]
    while names and not names[-1] and len(names) > width:
        names.pop()
    return "" in names[1:] or len(set(names)) < len(names)


def _spans(above: Row, header: Row) -> bool:
    """Whether a sparse row just above the header holds names for groups of its columns."""
    if len(above.cells) != len(header.cells) or not header.follows(above):
        return False
    names = header.filled_cells
    repeats = len(set(names)) < len(names)
    are_names = above.filled >= 2 and all(map(is_word, filter(None, above.cells))) and not _is_a_note(above)
    grouped = are_names and (not above.cells[1].strip() or _fills_gaps(above, header))
    names_the_labels = (
        not header.cells[0].strip() and bool(above.cells[0].strip()) and could_be_a_header(above)
    )
    return grouped or (repeats and above.filled >= 2) or (names_the_labels and not _is_marked(above))
