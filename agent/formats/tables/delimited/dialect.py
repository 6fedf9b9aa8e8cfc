"""Cutting delimited lines into cells, so that a damaged row costs only itself."""

import re
from collections.abc import Iterator

from agent.formats.tables.cells import CellsByColumn, Grid, Row
from agent.formats.tables.delimited.together import cut_bare, cut_quoted
from agent.values.text.syntax import is_figure

_NEVER = "(?!)"
_EXCEL_TEXT = re.compile(r'\A="([^"]*)"\Z')  # a careful writer puts `="007"` inside quotes of its own
_NO_DELIMITER = "\n\n"  # no line holds it
_MAX_CELL_LINES = 10_000
_MAX_OPEN_CELLS = 100  # cells with line breaks in one row, while the table's width is unknown
_MAX_DAMAGED_LENGTH = 20_000  # a longer line is not worth mending


class Dialect:
    def __init__(
        self,
        delimiter: str | None,
        quote: str | None,
        escape: str | None,
        trim: bool,
        excel_text: bool = False,
        escaped_line_ends: bool = False,
    ) -> None:
        self._excel_text, self._escaped_line_ends = excel_text, escaped_line_ends
        self.delimiter, self.quote, self.trim = delimiter or _NO_DELIMITER, quote, trim
        self.escape = None if escape == quote else escape
        self.used = 0
        """How many lines the last call of `rows` or `grid` has read."""
        self._previous: list[str] = []

        d, q, e = (re.escape(mark) if mark else _NEVER for mark in (self.delimiter, quote, self.escape))
        special = re.escape((quote or "") + (self.escape or "")) or r"\n"
        first = re.escape(self.delimiter[0] + (self.escape or ""))
        pad = "" if " " in self.delimiter else " *+"
        inside = rf"(?>(?:[^{special}]++|{q}{q}|{e}(?:.|\Z))*)"
        bare = rf"(?>(?:[^{first}]++|{e}(?:{d}|.)?|(?!{d}).)*)"
        opening = f"{pad}=?{q}" if excel_text else f"{pad}{q}"
        after = "[ \t]*+" if self.delimiter.split() == [self.delimiter] else pad
        cell = rf"(?:{opening}{inside}{q}{after}|(?!{opening}){bare})"
        self._whole = re.compile(rf"{cell}(?>(?:{d}{cell})*)", re.DOTALL)
        self._opens = re.compile(rf"(?>(?:{cell}{d})*){pad}{q}{inside}", re.DOTALL)
        self._inside = re.compile(inside, re.DOTALL)
        self._cells = re.compile(rf"{d}(?:{opening}({inside}){q}{after}|({bare}))", re.DOTALL)
        self._loose = re.compile(rf"{pad}{q}((?>{e}.|.)*?){q}{pad}(?={d}|\Z)")
        self._quoted = re.compile(rf"{pad}{q}({inside}){q}{pad}(?={d}|\Z)")
        self._opening = re.compile(f"{pad}{q}")
        self._bare = re.compile(bare)
        self._escapes = re.compile(rf"{e}({d}|{q}|{e}|[\r\n])")
        self._inner_escapes = re.compile(rf"(?:{e}|{q}(?={q}))({d}|{q}|{e})")

    def rows(self, lines: list[str], ends: list[str], number: int, width: int, final: bool) -> Iterator[Row]:
        """Yield rows, until one needs lines that have not come. `width` is 0 while it is unknown."""
        quote, escape = self.quote or "\n", self.escape or "\n"
        place = 0
        while place < len(lines):
            line, span = lines[place], 1
            if not line and place and not lines[place - 1]:  # one row stands for a gap of any length
                place += 1
                continue
            if quote not in line and escape not in line:
                row = Row(number + place, line, self._split_bare(line))
            elif self._goes_on(line):
                if not (span := self._escaped_span(lines, place, final)):
                    break
                row = self._joined(lines, ends, place, span, number)
            elif self._whole.fullmatch(line):
                row = Row(number + place, line, self._split(line))
            else:
                span = self._span(lines, place, width, final)
                if span == 0:
                    break
                row = self._with_open_quote(lines, ends, place, span, number, width)
            self._previous = row.cells
            place += span
            yield row
        self.used = place

    def _goes_on(self, line: str) -> bool:
        return self._escaped_line_ends and (len(line) - len(line.rstrip(self.escape or ""))) % 2 == 1

    def _escaped_span(self, lines: list[str], place: int, final: bool) -> int:
        """How many lines a row with escaped line ends takes; 0 if it is too soon to say."""
        last = next((at for at in range(place, len(lines)) if not self._goes_on(lines[at])), None)
        return last + 1 - place if last is not None else (len(lines) - place) * final

    def grid(self, lines: list[str], number: int, width: int) -> Grid | None:
        """The rows by column, if each line is a sound row of this width."""
        if (columns := self._cut_together(lines, width)) is None:
            return None
        if self.trim:
            columns = list(map(_trimmed, columns))
        self.used, self._previous = len(lines), [column[-1] for column in columns]
        with_blanks = [place for place, column in enumerate(columns) if not all(column)]
        return Grid(number, lines, columns, with_blanks, self._cells_of)

    def _cells_of(self, sound_line: str) -> list[str]:
        has_quotes = self.quote and self.quote in sound_line
        return self._split(sound_line) if has_quotes else self._split_bare(sound_line)

    def _split_bare(self, line: str) -> list[str]:
        cells = line.split(self.delimiter)
        return _trimmed(cells) if self.trim else cells

    def _cut_together(self, lines: list[str], width: int) -> CellsByColumn | None:
        text = "".join(lines)
        if self.escape and self.escape in text:
            return None
        delimiter = "\0" if self.delimiter == _NO_DELIMITER and width == 1 else self.delimiter
        if not (self.quote and self.quote in text):
            return cut_bare(lines, delimiter, width)
        return None if self.trim or self._excel_text else cut_quoted(lines, delimiter, self.quote, width)

    def _with_open_quote(
        self, lines: list[str], ends: list[str], place: int, span: int, number: int, width: int
    ) -> Row:
        if span > 1:
            return self._joined(lines, ends, place, span, number)
        row = self._mend(number + place, lines[place], width)
        if width and not row.fault and self._is_cut_off(lines, ends, place, width):
            return row._replace(fault="is cut off inside a quoted cell")
        return row

    def _is_cut_off(self, lines: list[str], ends: list[str], place: int, width: int) -> bool:
        """A quote that is only stray has a line end after it, and then a row or nothing."""
        if not self._opens.fullmatch(lines[place]):
            return False
        if place + 1 == len(lines):
            return not ends[place]
        following = lines[place + 1]
        return (
            bool(following and self._inside.fullmatch(following))
            and following.count(self.delimiter) + 1 < width
        )

    def _split(self, text: str) -> list[str]:
        found = self._cells.findall(self.delimiter + text)
        if self.trim:
            found = [(quoted, bare.strip(" ")) for quoted, bare in found]
        if self.escape and self.escape in text:
            return [
                self._inner_escapes.sub(r"\1", quoted) or self._escapes.sub(r"\1", bare)
                for quoted, bare in found
            ]
        quote = self.quote or ""
        cells = [bare or quoted.replace(quote * 2, quote) for quoted, bare in found]
        return [_EXCEL_TEXT.sub(r"\1", cell) for cell in cells] if self._excel_text else cells

    def _joined(self, lines: list[str], ends: list[str], place: int, span: int, number: int) -> Row:
        last = place + span - 1
        text = "".join(lines[at] + ends[at] for at in range(place, last)) + lines[last]
        return Row(number + place, text, self._split(text))

    def _span(self, lines: list[str], place: int, width: int, final: bool) -> int:
        """How many lines a row with an open quote takes: 1 if the quote is stray, 0 if it is too soon to say."""
        if not self._opens.fullmatch(lines[place]):
            return 1
        reopened = 0
        for last in range(place + 1, min(len(lines), place + _MAX_CELL_LINES)):
            if self._inside.fullmatch(lines[last]):
                continue
            rest = f"{self.quote}{lines[last]}"
            if self._whole.fullmatch(rest):
                return 1 if self._are_rows(lines[place : last + 1], width) else last + 1 - place
            reopened += 1
            if not self._opens.fullmatch(rest) or reopened > (width or _MAX_OPEN_CELLS):
                return 1
        return int(final or len(lines) - place >= _MAX_CELL_LINES)

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Whether lines that two quotes would join are each a row like the one before."""
        rows = [line.split(self.delimiter) for line in lines]
        width = width or len(self._previous)
        if width < 2 or len(self._previous) != width or any(len(row) != width for row in rows):
            return False
        kinds = {tuple(map(is_figure, row)) for row in rows}
        above = tuple(map(is_figure, self._previous))
        if len(kinds) > 1:
            return False
        [figures], many = kinds, len(rows) > 2
        if any(figures):
            return figures == above or (many and not any(above))  # the row before may be the header
        return figures == above and many and width > 2

    def _mend(self, number: int, line: str, width: int) -> Row:
        """Read quotes inside a quoted cell as text; failing that, read a quote that never closes as text."""
        readings = [
            self._loosely(line, cell)
            for cell in (self._loose, self._quoted)
            if len(line) < _MAX_DAMAGED_LENGTH
        ]
        if readings and not width:
            width = len(self._previous) if len(self._previous) in map(len, readings) else len(readings[0])
        for cells in readings:
            if len(cells) == width:
                return Row(number, line, cells, mended=True)
        fault = "has a quote that does not close, and its cells cannot be told apart"
        return Row(number, line, readings[0] if readings else [line], fault, mended=True)

    def _loosely(self, line: str, quoted_cell: re.Pattern[str]) -> list[str]:
        cells, position = [], 0
        while position <= len(line):
            if match := self._quoted.match(line, position) or quoted_cell.match(line, position):
                cells.append(self._inner_escapes.sub(r"\1", match[1]))
            else:
                if self._opening.match(line, position):
                    quoted_cell = self._quoted  # nothing closes it, so nothing would close a later one
                match = self._bare.match(line, position)
                assert match  # it may be empty
                cells.append(self._escapes.sub(r"\1", match[0].strip(" ") if self.trim else match[0]))
            position = match.end() + len(self.delimiter)
        return cells


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(" ") for cell in cells]
