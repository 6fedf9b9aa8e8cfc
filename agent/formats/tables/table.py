"""Turning rows into records: what delimited, fixed-width and spreadsheet tables share."""

import re
from collections.abc import Iterable
from typing import Any

from agent.formats.format import Source
from agent.formats.reader import Reader, Records
from agent.formats.tables import header
from agent.formats.tables.cells import Row, figure_columns, is_word, words_over_figures
from agent.limits import Limits

HEAD_LINES = 200  # how far past `skip_rows` a header is looked for

_TOTAL = re.compile(
    r"(?i)\s*(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|gesamtsumme|totaal|totale)\s*:?\s*$"
)
_MAX_FOOTER_ROWS = 30


def table_rows(rows: Iterable[Row], comment: str | None = None) -> list[Row]:
    """The rows that could be a header or a record."""
    filled = [row for row in rows if row.filled and not row.is_rule]
    if not comment:
        return filled
    width = header.usual_width(row for row in filled if not row.text.startswith(comment))
    return [row for row in filled if not _is_comment(row, comment, width)]


def _is_comment(row: Row, comment: str, width: int) -> bool:
    """A line with all its cells is a record, whatever it starts with."""
    return row.text.startswith(comment) and (len(row.cells) != width or row.filled == 1)


def detect_table(head: list[Row], source: Source) -> Source:
    """Fill in where the table starts and what its columns are."""
    given = source.given
    rows = [row for row in table_rows(head, source.comment) if row.line > source.skip_rows]
    if not rows:
        return source.filled(skip_rows=0, header_rows=1)
    start = header.find_start(rows, given.get("header_rows"), at_top="skip_rows" in given)
    source = source.filled(skip_rows=rows[start.header].line - 1, header_rows=start.body - start.header)
    if start.body == start.header and source.skip_rows and "skip_rows" not in given:
        source = source.filled(titled=True)
    body = rows[start.body :]
    names = _names(rows[start.header : start.body], body)
    long_rows = sum(any(cell.strip() for cell in row.cells[len(names) :]) for row in body)
    ragged: dict[str, Any] = {"long_rows": "keep"} if long_rows > max(1, len(body) / 10) else {}
    return source.filled(columns=list(names), **ragged)


def _names(header_rows: list[Row], body: list[Row]) -> dict[str, str]:
    """Names with their headers. Columns at the right with neither header nor values are padding."""
    texts = header.headings(header_rows)
    width = header.usual_width(body[:50] or header_rows)
    if len(texts) == width - 1 and _has_row_labels(header_rows + body):
        texts.insert(0, "")
    texts += [""] * (width - len(texts))
    in_use = (
        place
        for cells in (texts, *(row.cells[: len(texts)] for row in body))
        for place, cell in enumerate(cells)
        if cell.strip()
    )
    texts = texts[: max(in_use, default=0) + 1]
    return dict(zip(header.unique_names(texts), texts, strict=True))


def _has_row_labels(rows: list[Row]) -> bool:
    """As R writes a table: quoted labels, in a first column that the header has no cell for."""
    labelled = all(row.text.startswith('"') for row in rows) and len({row.cells[0] for row in rows}) == len(
        rows
    )
    return labelled and any(row.text.count('"') < 2 * len(row.cells) for row in rows)


class Table:
    """Sorts the rows of a file into records and lines to set aside."""

    def __init__(self, reader: Reader, source: Source, limits: Limits) -> None:
        self.reader, self.source, self.limits = reader, source, limits
        self.width = 0
        """The number of cells that a whole row has, padding included; 0 until the table is found."""
        self._names: list[str] = []
        self._header: list[list[str]] = []
        self._figures: list[int] = []
        self._first_cells: set[str] = set()
        self._doubtful: list[Row] = []  # a footer or another table's title, unless records follow
        self._suspect: Row | None = None  # a wordy record or another table's header: the next row will tell
        self._after_gap = False
        self._other_width: int | None = None
        self._other_line = 0
        self._previous: list[str] = []

    def start(self, head: list[Row], out: Records) -> int:
        """Find the header among the first rows. Returns the number of the first line after it."""
        source, rows = self.source, table_rows(head, self.source.comment)
        start = header.start_of(rows, source)
        header_rows, body = rows[start.header : start.body], rows[start.body :]
        self._figures = figure_columns(body[:-1][:30] or body)  # the last row may be a total
        self.width = header.usual_width(body[:50] or header_rows)
        self._adopt(header_rows, body, out)
        if start.body == 0:
            return 1
        end = rows[start.body - 1].line + 1
        lines = {row.line for row in header_rows}
        for row in head:
            if row.line < end and row.line not in lines and row.filled:
                comment = source.comment and row.text.startswith(source.comment)
                out.put_aside(
                    row.line, row.text, "comment" if comment else "rule" if row.is_rule else "title"
                )
        return next((row.line for row in head if row.line >= end), 1 << 62)

    def _adopt(self, header_rows: list[Row], body: list[Row], out: Records) -> None:
        known = {header.name_key(name): name for name in self.source.columns or ()}
        if header_rows or not known:
            found, exact = _names(header_rows, body), set(self.source.columns or ())
            names = [name if name in exact else known.get(header.name_key(name), name) for name in found]
            self.reader.headings = dict(zip(header.unique_names(names), found.values(), strict=True))
        else:
            self.reader.headings = dict.fromkeys(self.source.columns or (), "")
        self._names = list(self.reader.headings)
        self.limits.check("max_columns", len(self._names), f"A table of {len(self._names)} columns")
        self.width = max(self.width, len(self._names))
        self._header = [_keys(row) for row in header_rows]
        if header_rows:
            self.reader.declare("\n".join(row.text for row in header_rows), out)
        elif self.source.header_rows and known:
            self._header = [list(known)]
        self._first_cells = {cell for row in header_rows for cell in row.cells} | set(self._names)

    def take(self, rows: Iterable[Row], out: Records) -> None:
        for row in rows:
            cells = row.cells
            if (
                len(cells) == len(self._names)
                and not (self._after_gap or self._doubtful or row.fault or self._other_width is not None)
                and cells[0][:1].isdigit()
                and cells[-1]
                and cells[0] not in self._first_cells
            ):
                self._record(row, out)
            else:
                self._sort(row, out)

    def finish(self, out: Records) -> None:
        if self._suspect:
            self._release(out)
        self._put_aside_doubtful("footer", out)

    def _sort(self, row: Row, out: Records) -> None:
        first = row.cells[0]
        if not first.strip() and not row.filled:
            self._after_gap = True
            return
        if self.source.comment and _is_comment(row, self.source.comment, self.width):
            out.put_aside(row.line, row.text, "comment")
        elif first[:1] in "-=+|─` " and row.is_rule and (self.width > 1 or first[0] == "`"):
            out.put_aside(row.line, row.text, "rule")
        elif (first in self._first_cells or self._after_gap) and self._repeats_header(row, out):
            self._put_aside_doubtful("title", out)
            out.put_aside(row.line, row.text, "repeated header")
            self._other_width = None
        elif self._in_other_table(row):
            self._put_aside_doubtful("another table", out)
            out.put_aside(row.line, row.text, "another table")
        elif row is self._suspect or (self._is_doubtful(row) and len(self._doubtful) < _MAX_FOOTER_ROWS):
            self._doubtful.append(row)
        else:
            self._release(out)
            self._record(row, out)
        self._after_gap = False

    def _repeats_header(self, row: Row, out: Records) -> bool:
        if self.width == 1 and not self._figures:
            return False  # in one column of words, the header's word is a value too
        keys = _keys(row)
        if len(self._header) == 1 and keys != self._header[0] and sorted(keys) == sorted(self._header[0]):
            order = [self._header[0].index(key) for key in keys]
            self._figures = [place for place, old in enumerate(order) if old in self._figures]
            self._adopt([row], [], out)
        return keys in self._header

    def _in_other_table(self, row: Row) -> bool:
        if self._other_width is not None:
            # The first table resumes only after a gap, or if the other one turns out to have no rows.
            ours = (
                len(row.cells) == self.width != self._other_width
                and not words_over_figures(row, self._figures)[0]
            )
            if ours and (self._after_gap or row.line == self._other_line + 1):
                self._other_width = None
            return self._other_width is not None
        if self._suspect:
            if words_over_figures(row, self._figures)[0]:
                self._other_width, self._other_line = self.width, row.line
            return self._other_width is not None
        parted = self._after_gap or bool(self._doubtful)
        if not self._previous or not (parted or row.cells[0] in self._first_cells):
            return False
        cells = [cell for cell in row.cells if cell.strip()]
        if len(cells) < 2 or len(set(cells)) < len(cells) or not all(map(is_word, cells)):
            return False
        words, _ = words_over_figures(row, self._figures)
        shares_names = sum(cell in self._first_cells for cell in cells) >= max(2, len(cells) / 2)
        other_shape = len(row.cells) != self.width
        if shares_names or (parted and words and (words >= 3 or other_shape or self._doubtful)):
            self._other_width, self._other_line = len(row.cells), row.line
        elif parted and words:
            self._suspect = row
        return self._other_width is not None

    def _is_doubtful(self, row: Row) -> bool:
        """A total or a remark, which is a footer if no record follows it."""
        first = row.cells[0]
        if self.width == 1 or not self._previous:
            return False
        if _TOTAL.match(first):
            return 0 in self._figures or self._after_gap or row.filled < sum(map(bool, self._previous))
        if 0 in self._figures and is_word(first) and row.filled <= len(self._names) / 2:
            return True  # such as a closing balance under a column of dates
        if (len(row.cells) == self.width and row.cells[-1] and first) or row.filled > 1:
            return (
                bool(self._doubtful or self._after_gap)
                and len(row.cells) < self.width
                and _is_remark(row, self._figures)
            )
        if not is_word(first):
            return False
        alone = (
            len(row.cells) == 1 and " " in first.strip() and (" " not in self._previous[0] or ":" in first)
        )
        return 0 in self._figures or self._after_gap or bool(self._doubtful) or alone

    def _release(self, out: Records) -> None:
        for row in self._doubtful:
            self._record(row, out)
        self._doubtful, self._suspect = [], None

    def _put_aside_doubtful(self, why: str, out: Records) -> None:
        for row in self._doubtful:
            out.put_aside(row.line, row.text, why)
        self._doubtful, self._suspect = [], None

    def _record(self, row: Row, out: Records) -> None:
        cells, names = row.cells, self._names
        if row.fault:
            out.fail(row.text, row.fault)
            return
        if len(cells) > len(names):
            if self.source.long_rows == "keep" or len(cells) <= self.width:
                if any(cell.strip() for cell in cells[len(names) :]):
                    names = header.unique_names(names + [""] * (len(cells) - len(names)))
                    self.limits.check("max_columns", len(names), f"Line {row.line}")
            elif self._is_shifted(cells):
                hint = "set the source's long_rows to keep if that is normal"
                out.fail(row.text, f"line {row.line} has {len(cells)} cells, not {len(names)}; {hint}")
                return
        elif len(cells) < len(names):
            if len(cells) == 1 and (mark := _other_delimiter(row.text, len(names))):
                out.fail(row.text, f"line {row.line} is separated by {mark!r}; change the source's delimiter")
                return
            cells = cells + [""] * (len(names) - len(cells))
        self._previous = cells
        out.inputs.append(row.text)
        out.events.append(
            dict(zip(names, [cell or None for cell in cells] if "" in cells else cells, strict=False))
        )

    def _is_shifted(self, cells: list[str]) -> bool:
        """Extra cells are harmless only if they are blank and no new gap has pushed the others along."""
        width = len(self._names)
        new_gap = any(
            above and not cell for above, cell in zip(self._previous, cells[: width - 1], strict=False)
        )
        pushed = bool(cells[width - 1] and self._previous and not self._previous[width - 1])
        return any(cell.strip() for cell in cells[width:]) or (
            len(self._previous) == width and (new_gap or pushed)
        )


def _other_delimiter(text: str, width: int) -> str | None:
    return next(
        (mark for mark in ",;\t|" if text.count(mark) == width - 1 > (mark == ",") and text[0] != '"'), None
    )


def _keys(row: Row) -> list[str]:
    keys = [header.name_key(cell) for cell in row.cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _is_remark(row: Row, figures: list[int]) -> bool:
    return is_word(row.cells[0]) and (0 in figures or row.cells[0].rstrip().endswith(":"))
