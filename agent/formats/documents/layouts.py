"""JSON whose records are not objects in a list: rows under their names, columns, or entries under their keys."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from agent.formats.documents.envelope import has_id
from agent.formats.tables.cells import is_period, is_usual_name, is_word
from agent.values import jsontext
from agent.values.jsontext import Event
from agent.values.numeric.numbers import is_number
from agent.values.text.syntax import is_figure

JsonLayout = Literal["objects", "rows", "columns", "keyed"]

KEY_FIELD = "key"

_DEPTH = 5
_SHARE, _SHARE_WITH_NAMES = 0.5, 0.25  # of a document must be its records
_FEWEST, _MANY = 3, 8  # records; among fewer, a single record with a few lists or parts is as likely
_NAME_KEYS = ("fieldName", "name", "id", "label", "text", "title")
_OF_COLUMNS = re.compile(r"(?i)col|field|header|^(names|keys|schema|meta|variables)$")
_OF_ROWS = re.compile(r"(?i)index|row")
_SEEN = 50


class FoundLayout(NamedTuple):
    layout: JsonLayout
    path: list[str]
    names_path: list[str] | None = None
    names: list[str] | None = None
    beside: tuple[str, ...] = ()

    @property
    def keys(self) -> dict[str, Any]:
        """The source keys that describe the layout."""
        keys = {
            "layout": self.layout,
            "record_path": self.path,
            "names_path": self.names_path,
            "columns": self.names,
            "beside": list(self.beside),
        }
        return {key: value for key, value in keys.items() if value}


def find_layout(document: Any) -> FoundLayout | None:
    """The outermost part that has one of the layouts and is most of the document."""
    parts, size = list(_parts(document, [], _DEPTH)), len(jsontext.encode(document))
    for path, value in parts:
        found = _as_rows(path, value, parts) or _as_columns(path, value) or _as_keyed(path, value)
        if found and _is_most_of(document, size, found := _with_lists_beside(found, document)):
            return found
    return None


def _is_most_of(document: Any, size: int, found: FoundLayout) -> bool:
    paths = [found.path, *filter(None, [found.names_path]), *(path.split("/") for path in found.beside)]
    share = len(jsontext.encode([reach(document, path) for path in paths])) / size
    if found.names_path:
        return share > _SHARE_WITH_NAMES
    return share > _SHARE and bool(found.names or not has_id(document))


def _with_lists_beside(found: FoundLayout, document: Any) -> FoundLayout:
    """Add each list on the way to the records that has a plain value for each record, such as its time."""
    records = reach(document, found.path)
    count = len(records) if found.names_path else max(map(len, columns_in(records).values()), default=0)
    beside = [
        "/".join(path)
        for depth in range(len(found.path) * (found.layout != "keyed"))
        for key, value in members(reach(document, found.path[:depth])).items()
        if (path := [*found.path[:depth], key]) != found.names_path and _has_one_each(key, value, count)
    ]
    return found._replace(beside=tuple(beside))


def _has_one_each(key: str, value: Any, count: int) -> bool:
    is_plain = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
    is_no_chance = count >= _MANY or _OF_ROWS.search(key) is not None
    return is_plain and is_no_chance and len(value) == count > 0 and "/" not in key


def reach(document: Any, path: list[str]) -> Any:
    """The value at the end of some keys, or None."""
    for key in path:
        document = members(document).get(key)
    return document


def members(value: Any) -> dict[str, Any]:
    """The members of an object, also if the object stands alone in a list."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value if isinstance(value, dict) else {}


def is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def names_in(value: Any) -> list[str] | None:
    """The names in a list of names, or in a list of objects that describe columns."""
    if not isinstance(value, list) or not value:
        return None
    key = next((key for key in _NAME_KEYS if isinstance(value[0], dict) and value[0].get(key)), None)
    names: list[Any] = [item.get(key) if key and isinstance(item, dict) else item for item in value]
    return names if all(isinstance(name, str) for name in names) else None


def is_header(row: Any) -> bool:
    names = row if isinstance(row, list) and all(isinstance(cell, str) for cell in row) else []
    words = [name for name in names if not is_period(name)]
    return (
        len(set(names)) == len(names) > 1 and bool(words) and all(not name or is_word(name) for name in words)
    )


def has_a_header(rows: list[Any]) -> bool:
    """Whether the first row is words over something other than words, or usual names over anything."""
    if len(rows) < 2 or not is_header(rows[0]):
        return False
    below = (
        pair for row in rows[1:_SEEN] if isinstance(row, list) for pair in zip(rows[0], row, strict=False)
    )
    return 2 * sum(map(is_usual_name, rows[0])) > len(rows[0]) or any(
        is_number(cell)
        or isinstance(cell, bool)
        or (is_word(name) and isinstance(cell, str) and is_figure(cell))
        for name, cell in below
    )


def columns_in(value: Any) -> dict[str, Any]:
    """The members that are lists; or that are objects, if they have the rows' labels for keys."""
    found = {name: each for name, each in members(value).items() if isinstance(each, list)}
    labelled = {
        name: each for name, each in members(value).items() if isinstance(each, dict) and _are_labels(each)
    }
    return found or labelled


def from_columns(columns: dict[str, Any]) -> list[Event] | None:
    """The events that the columns hold, or None if the columns differ in length."""
    if isinstance(next(iter(columns.values())), dict):
        labels = dict.fromkeys(label for column in columns.values() for label in column)
        return [
            keyed(label, {name: column.get(label) for name, column in columns.items()}) for label in labels
        ]
    if len(set(map(len, columns.values()))) > 1:
        return None
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def entries_in(value: Any) -> dict[str, Any]:
    """The members that are records: those that are objects, or all if their keys are dates or numbers."""
    found = value if isinstance(value, dict) and not isinstance(value.get(KEY_FIELD), str) else {}
    if _are_labels(found):
        return found
    objects = {key: each for key, each in found.items() if isinstance(each, dict)}
    return objects if 2 * len(objects) > len(found) else {}


def keyed(key: str, value: Any) -> Event:
    fields = value if isinstance(value, dict) else {} if value is None else {"value": value}
    name = KEY_FIELD
    while name in fields:
        name = f"_{name}"
    return {name: key} | fields


def _parts(value: Any, path: list[str], depth: int) -> Iterator[tuple[list[str], Any]]:
    yield path, value
    for key, member in list(members(value).items())[:_SEEN] if depth else ():
        if isinstance(member, dict | list):
            yield from _parts(member, [*path, key], depth - 1)


def _as_rows(path: list[str], value: Any, parts: list[tuple[list[str], Any]]) -> FoundLayout | None:
    if not is_rows(value):
        return None
    called_so = (part for part in parts if part[0] and _OF_COLUMNS.search(part[0][-1]))
    for names_path, other in sorted(called_so, key=lambda part: part[0][:-1] != path[:-1]):
        if (names := names_in(other)) and len(names) == len(value[0]):
            return FoundLayout("rows", path, names_path)
    return FoundLayout("rows", path, names=value[0]) if has_a_header(value) else None


def _as_columns(path: list[str], value: Any) -> FoundLayout | None:
    columns = columns_in(value)
    if len(columns) < 2 or _are_labels(columns) or len(lengths := set(map(len, columns.values()))) > 1:
        return None
    cells = (cell for column in columns.values() for cell in list(_cells_of(column))[:_SEEN])
    if any(isinstance(cell, dict | list) for cell in cells):
        return None
    fewest = _FEWEST if len(columns) == len(members(value)) else _MANY
    return FoundLayout("columns", path) if lengths.pop() >= fewest else None


def _cells_of(column: Any) -> Any:
    return column.values() if isinstance(column, dict) else column


def _as_keyed(path: list[str], value: Any) -> FoundLayout | None:
    entries = entries_in(value)
    looks_like_ids = all(any(map(str.isdigit, key)) for key in entries)
    has_objects = any(isinstance(each, dict) for each in entries.values())
    if len(entries) < (_FEWEST if looks_like_ids and has_objects else _MANY):
        return None
    fields = Counter(name for each in entries.values() if isinstance(each, dict) for name in each)
    are_alike = sum(seen for seen in fields.values() if 2 * seen > len(entries)) > _SHARE * fields.total()
    return FoundLayout("keyed", path) if are_alike or not has_objects else None


def _are_labels(entries: dict[str, Any]) -> bool:
    return bool(entries) and all(map(is_figure, entries))
