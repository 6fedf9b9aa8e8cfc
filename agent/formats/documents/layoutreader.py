"""Reading JSON of another layout than objects in a list. Each document is held whole."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from agent.errors import Misfit
from agent.formats.documents.envelope import ELSEWHERE
from agent.formats.documents.jsonreader import add_record
from agent.formats.documents.jsonscan import skip, value_end
from agent.formats.documents.layouts import (
    Found,
    columns_in,
    entries_in,
    find_layout,
    from_columns,
    is_header,
    is_rows,
    keyed,
    members,
    names_in,
    reach,
)
from agent.formats.reader import Records, TextReader
from agent.formats.tables.names import unique_names
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.schema.names import Names
from agent.values import jsontext
from agent.values.jsontext import Event, as_text
from agent.values.names.words import counted

_HABIT = 2  # short rows; one alone is damage


class LayoutReader(TextReader):
    def __init__(self, decoder: Decoder, found: Found, envelope: list[str], limits: Limits) -> None:
        super().__init__(decoder, limits)
        self._found, self._envelope = found, envelope
        self._names = found.names or []
        self._may_be_a_header, self._short_rows = True, 0
        self._text, self._line, self._retry_at = "", 1, 0

    def read(self, text: str, out: Records, final: bool) -> None:
        self._text += text
        if final or len(self._text) >= self._retry_at:
            self.release(out, final)
            self.limits.check("max_body", len(self._text), f"The document at line {self._line}")

    def release(self, out: Records, final: bool = False) -> None:
        text, position = self._text, 0
        while (start := skip(text, position)) < len(text) and (
            end := value_end(text, start, final)
        ) is not None:
            self._line += text.count("\n", position, start)
            self._take(text[start:end], out)
            self._line += text.count("\n", start, end)
            position = end
        self._text = text[position:]
        self._retry_at = 2 * len(self._text)  # so that a large document is not scanned over and over

    def _take(self, text: str, out: Records) -> None:
        takers: dict[str, Callable[[Any, Any, Records], list[str] | None]] = {
            "rows": self._take_rows,
            "columns": self._take_columns,
            "keyed": self._take_entries,
        }
        try:
            document = jsontext.decode_record(text)
            if self._found.layout == "rows" and _is_one_row(document):
                self._take_row(document, out, {})
            elif (
                used := takers[self._found.layout](reach(document, self._found.path), document, out)
            ) is None:
                for event in document if isinstance(document, list) else [document]:  # events, sent as such
                    self._add(event, out)
            else:
                self._take_the_rest(document, used, out)
        except Misfit as fault:
            out.fail(text, fault, line=self._line)

    def _take_rows(self, rows: Any, document: Any, out: Records) -> list[str] | None:
        """Like its two fellows, it gives the keys that it used inside its value; or None if that has another form."""
        if not (is_rows(rows) or rows == []):
            return None
        self._may_be_a_header = not self._found.names_path
        if self._found.names_path:
            if not (names := names_in(reach(document, self._found.names_path))):
                raise Misfit.without_values(
                    f"the document has no names at {'/'.join(self._found.names_path)}"
                )
            self._names = unique_names(names)
        for row, beside in zip(rows, self._beside(document, len(rows)), strict=True):
            self._take_row(row, out, beside)
        return []

    def _beside(self, document: Any, count: int) -> list[Event]:
        """For each record, its values in the lists that stand apart."""
        found: list[Event] = [{} for _ in range(count)]
        for path in (each.split("/") for each in self._found.beside):
            if not isinstance(values := reach(document, path), list) or len(values) != count:
                raise Misfit.without_values(
                    f"the document's {'/'.join(path)} is not a list with one value for each record"
                )
            for fields, value in zip(found, values, strict=True):
                fields[path[-1]] = value
        return found

    def _take_row(self, row: Any, out: Records, beside: Event) -> None:
        is_first, self._may_be_a_header = self._may_be_a_header, False
        if row == self._names or (is_first and is_header(row)):
            if self._names and not Names(self._names).match(row):
                why = "the first row has none of the columns' names, and was taken for a header"
                out.fail(as_text(row), Misfit.without_values(why))
            self._names = unique_names(row)
        elif self._fits(row):
            self._add(_joined(beside, dict(zip_longest(self._names, row))), out)
        else:
            self.declare(as_text(self._names), out)  # so that it can be sent again
            out.fail(
                as_text(row),
                f"the row is not a list of {counted(len(self._names), 'value')}, one for each name",
                "the row is not a list with one value for each name",
            )

    def _fits(self, row: Any) -> bool:
        if not isinstance(row, list) or len(row) > len(self._names):
            return False
        self._short_rows += len(row) < len(self._names)
        if self._short_rows >= _HABIT:
            self.shown["ragged"] = True
        return self._found.ragged or len(row) == len(self._names)

    def _take_columns(self, holder: Any, document: Any, out: Records) -> list[str] | None:
        if len(columns := columns_in(holder)) < 2:
            return None
        if (events := from_columns(columns)) is None:
            raise Misfit.without_values(
                "the document's columns differ in length, so their values cannot be matched"
            )
        for beside, event in zip(self._beside(document, len(events)), events, strict=True):
            self._add(_joined(beside, event), out)
        return list(columns)

    def _take_entries(self, holder: Any, document: Any, out: Records) -> list[str] | None:
        if not (entries := entries_in(holder)) and holder != {}:
            return None
        for key, value in entries.items():
            self._add(keyed(key, value), out)
        return list(entries)

    def _take_the_rest(self, document: Any, used: list[str], out: Records) -> None:
        """What stands beside the records is set aside, unless it is like them and the sample did not have it."""
        path = self._found.path
        read = {"/".join(self._found.names_path or ()), *self._found.beside}
        for depth in range(len(path) + 1):
            for key, value in members(reach(document, path[:depth])).items():
                if (
                    key not in (path[depth : depth + 1] or used)
                    and (name := "/".join([*path[:depth], key])) not in read
                ):
                    self._take_member(name, value, out)

    def _take_member(self, path: str, value: Any, out: Records) -> None:
        found = find_layout(value)
        if is_rows(value) if self._found.layout == "rows" else found and found.layout == self._found.layout:
            self.shown["envelope"] = sorted({*self.shown.get("envelope", ()), path})
            if path not in self._envelope:
                where = f"is like the records, but is not where they are. {ELSEWHERE}"
                out.fail(as_text(value), Misfit.about(path, "a member", where))
                return
        out.put_aside(self._line, f"{path}: {jsontext.encode(value).decode()}", "envelope")

    def _add(self, event: Any, out: Records) -> None:
        add_record(jsontext.encode(event).decode(), out, None, self.limits)


def _joined(beside: Event, own: Event) -> Event:
    return {f"../{name}" if name in own else name: value for name, value in beside.items()} | own


def _is_one_row(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)
