"""A feed's own file of failures, under --state. It is a copy of the list, so it loses what leaves that."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from agent.connectors.files.writing.appending import GrowingFile
from agent.engine.waiting import RECALL, Recall, new_ids, time_text
from agent.runtime.waiting.table import FailureTable, NewEntry
from agent.values import jsontext
from agent.values.jsontext import Event

_SCOPE, _IS_LISTED = "failures", "the file is listed"
_NO_REASON = "it failed under an earlier release, which kept no reason without values. A replay finds one"
_AT_A_TIME = 1000


class _Named(Struct):
    id: str = ""


def _id_of(line: bytes) -> str | None:
    """Gives a line's id: empty if it has none yet, and None if the line is no failure."""
    try:
        return msgspec.json.decode(line, type=_Named).id
    except msgspec.DecodeError:
        return None


def prune(table: FailureTable, file: Path) -> None:
    with table.database.reading() as connection:
        settled = {
            id_
            for [id_] in connection.execute("SELECT id FROM settled_failures WHERE feed = ?", [table.feed])
        }
    if settled and file.is_file():
        GrowingFile(file).rewrite(lambda line: b"" if _id_of(line) in settled else line)
    rows = ((table.feed, id_) for id_ in settled)
    while some := list(islice(rows, _AT_A_TIME)):
        with table.database.transaction(is_synced=False) as connection:
            connection.executemany("DELETE FROM settled_failures WHERE feed = ? AND id = ?", some)


def list_earlier_failures(table: FailureTable, file: Path) -> None:
    """Lists the failures of release 0.2.0, which had only the file. Ids come first, so that a kill lists none twice."""
    if table.database.noted(table.feed, _SCOPE, _IS_LISTED):
        return
    if file.is_file():
        ids, time = new_ids(), time_text(file.stat().st_mtime)

        def with_an_id(line: bytes) -> bytes:
            if _id_of(line) != "":
                return line
            return jsontext.encode_lines(
                [jsontext.decode(line) | {"id": next(ids), "time": time, "version": ""}]
            )

        GrowingFile(file).rewrite(with_an_id)
        entries = _entries_in(file)
        while some := list(islice(entries, _AT_A_TIME)):
            table.add("", map(_as_listed, some))
    table.database.note(table.feed, _SCOPE, _IS_LISTED, "yes")


def _as_listed(entry: Event) -> NewEntry:
    return NewEntry(entry | {RECALL: Recall(_NO_REASON, is_unread=entry["step"] == "source")})


def _entries_in(file: Path) -> Iterator[Event]:
    """Gives the file's failures, but not a route's, as the file does not say which events the outputs have."""
    with file.open("rb") as lines:
        for line in filter(_id_of, lines):
            if (entry := jsontext.decode(line)).keys() >= {"step", "input"} and "output" not in entry:
                yield entry
