"""Reading JSON of another layout than objects in a list. Each document is held whole."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from agent.errors import Misfit
from agent.formats.documents.envelope import ELSEWHERE, note_envelope
from agent.formats.documents.jsonreader import ScanningReader, add_record
from agent.formats.documents.jsonscan import value_end
from agent.formats.documents.layouts import (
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
from agent.formats.reader import Records
from agent.formats.setaside import SetAsideBound
from agent.formats.tables.names import unique_names
from agent.limits import Limits
from agent.schema.names import Names
from agent.values import jsontext
from agent.values.jsontext import Event, as_text
from agent.values.names.words import counted

if TYPE_CHECKING:
    from agent.formats.documents.json import Json

_HABIT = 2  # short rows; one alone is damage


class LayoutReader(ScanningReader):
    def __init__(self, source: "Json", limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._source, self._path = source, source.record_path or []
        self._names = source.columns or []
        self._may_be_a_header, self._short_rows = True, 0
        self._bound = SetAsideBound(source.most_set_aside, self.shown)

    def step(self, text: str, start: int, out: Records, final: bool) -> int | None:
        if (end := value_end(text, start, final)) is not None:
            try:
                self._take_document(jsontext.decode_record(text[start:end]), out)
            except Misfit as fault:
                out.fail(text[start:end], fault, line=self.line)
        return end

    def _take_document(self, document: Any, out: Records) -> None:
        """Each taker returns the keys that it used inside the records' holder, or None if that has another form."""
        if self._source.layout == "rows" and _is_one_row(document):
            self._take_row(document, out, {})
            return
        takers = {"rows": self._take_rows, "columns": self._take_columns, "keyed": self._take_entries}
        used = takers[self._source.layout](reach(document, self._path), document, out)
        if used is not None:
            self._take_the_rest(document, used, out)
            return
        for event in document if isinstance(document, list) else [document]:  # events, sent as such
            self._add(event, out)

    def _take_rows(self, holder: Any, document: Any, out: Records) -> list[str] | None:
        if not (is_rows(holder) or holder == []):
            return None
        names_path = self._source.names_path
        self._may_be_a_header = not names_path
        if names_path:
            if not (names := names_in(reach(document, names_path))):
                raise Misfit.without_values(f"the document has no names at {'/'.join(names_path)}")
            self._names = unique_names(names)
        for row, beside in zip(holder, self._beside(document, len(holder)), strict=True):
            self._take_row(row, out, beside)
        return []

    def _beside(self, document: Any, count: int) -> list[Event]:
        """For each record, its values in the lists that stand apart."""
        found: list[Event] = [{} for _ in range(count)]
        for path in (each.split("/") for each in self._source.beside):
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
            self.declare(as_text(self._names), out)  # so that the row can be sent again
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
        return self._source.ragged or len(row) == len(self._names)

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
        path = self._path
        read = {"/".join(self._source.names_path or ()), *self._source.beside}
        for depth in range(len(path) + 1):
            for key, value in members(reach(document, path[:depth])).items():
                name, holds_records = "/".join([*path[:depth], key]), key in (path[depth : depth + 1] or used)
                if not holds_records and name not in read:
                    self._take_member(name, value, out)

    def _take_member(self, path: str, value: Any, out: Records) -> None:
        if self._is_like_the_records(value):
            note_envelope(self.shown, [path])
            if path not in self._source.envelope:
                where = f"is like the records, but is not where they are. {ELSEWHERE}"
                out.fail(as_text(value), Misfit.about(path, "a member", where))
                return
        if (count := _most_items_in(value)) and not self._bound.allows(count):
            out.fail(as_text(value), self._bound.fault(path, "a member"))
            return
        out.put_aside(self.line, f"{path}: {jsontext.encode(value).decode()}", "envelope")

    def _is_like_the_records(self, value: Any) -> bool:
        if self._source.layout == "rows":
            return is_rows(value)
        found = find_layout(value)
        return found is not None and found.layout == self._source.layout

    def _add(self, event: Any, out: Records) -> None:
        add_record(jsontext.encode(event).decode(), out, None, self.limits)


def _joined(beside: Event, own: Event) -> Event:
    return {f"../{name}" if name in own else name: value for name, value in beside.items()} | own


def _most_items_in(value: Any) -> int:
    """The length of the longest list or object in a value."""
    if not isinstance(value, list | dict):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return max([len(value), *map(_most_items_in, items)])


def _is_one_row(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)
