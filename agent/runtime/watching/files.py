"""Each file that came to a feed, and what became of it."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from agent.engine.loads import FileReport
from agent.engine.store import Database

MOST_FILES = 10_000  # of one feed

_NO_LONGER_HELD = "DELETE FROM files WHERE feed = ? AND file = ? AND output IS ? AND fate = 'held'"
_TRIM = """
DELETE FROM files WHERE feed = :feed
AND number <= (SELECT number FROM files WHERE feed = :feed ORDER BY number DESC LIMIT 1 OFFSET :most)"""


class FileEntry(BaseModel):
    file: str
    fate: str = Field(description="`loaded`, `skipped`, `held` or `empty`.")
    why: str
    counts: dict[str, int]
    output: str | None = Field(description="The route, if this is what became of the file there.")
    time: datetime


def note_file(database: Database, feed: str, report: FileReport) -> None:
    """A file that is held back is tried again and again, so only its last try is kept."""
    why = ": ".join(filter(None, [report.why, report.detail]))
    entry = FileEntry(
        file=report.file,
        fate=report.fate,
        why=why,
        counts=report.counts,
        output=report.route,
        time=datetime.now(UTC),
    )
    where = [feed, report.file, report.route]
    with database.transaction(is_synced=False) as connection:
        connection.execute(_NO_LONGER_HELD, where)
        connection.execute(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", [*where, report.fate, entry.model_dump_json()]
        )
        connection.execute(_TRIM, {"feed": feed, "most": MOST_FILES})


def files_of(database: Database, feed: str, most: int) -> list[FileEntry]:
    """Gives a feed's files, the newest first."""
    query = "SELECT report FROM files WHERE feed = ? ORDER BY number DESC LIMIT ?"
    with database.reading() as connection:
        rows = connection.execute(query, [feed, min(most, MOST_FILES)]).fetchall()
    return [FileEntry.model_validate_json(report) for [report] in rows]
