"""The versions that each saved pipeline has had. They outlast its deletion."""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from agent.engine.store import Database

MOST_VERSIONS = 100  # of one pipeline

Origin = Literal["saved", "on disk", "restored"]

_LATEST = "SELECT number, text FROM versions WHERE pipeline = ? ORDER BY number DESC LIMIT 1"


class Version(NamedTuple):
    number: int
    time: str
    origin: Origin
    digest: str | None
    """The digest that failures give as their `version`. None if the text could not be used."""
    text: bytes


def note_version(database: Database, name: str, text: bytes, origin: Origin, digest: str | None) -> None:
    """Adds a version, unless the text is the latest already."""
    with database.transaction() as connection:
        number, latest = next(iter(connection.execute(_LATEST, [name]).fetchall()), (0, None))
        if latest == text:
            query = "UPDATE versions SET digest = coalesce(?, digest) WHERE pipeline = ? AND number = ?"
            connection.execute(query, [digest, name, number])
            return
        now = datetime.now(UTC).isoformat(timespec="seconds")
        connection.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)", [name, number + 1, now, origin, digest, text]
        )
        connection.execute(
            "DELETE FROM versions WHERE pipeline = ? AND number <= ?", [name, number + 1 - MOST_VERSIONS]
        )


def versions_in(database: Database, name: str) -> list[Version]:
    """Gives a pipeline's versions, the oldest first."""
    query = "SELECT number, time, origin, digest, text FROM versions WHERE pipeline = ? ORDER BY number"
    with database.reading() as connection:
        return list(map(Version._make, connection.execute(query, [name])))
