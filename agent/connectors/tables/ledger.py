"""The files that a table has loaded. An entry is committed with the file's rows."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

from agent.connectors.tables.batches import OwnTable
from agent.engine.loads import Extent, SourceFile
from agent.formats.containers.folders import without_partition_values
from agent.values.digests import digest_of

_CREATE = """CREATE TABLE IF NOT EXISTS {} (table_name text, version bigint, file bigint NOT NULL, \
path text, loaded_at text, is_current boolean, is_tagged boolean, has_rows boolean, digest text, size bigint, \
records bigint, last_record text, partition_digest text, path_digest text, name_digest text, sketch text, \
PRIMARY KEY (table_name, version))"""
_INDEX = "CREATE INDEX IF NOT EXISTS _agent_files_{0} ON {{}} ({0})"
_RELATED = """
SELECT * FROM {0} WHERE table_name = $1 AND file IN (
    SELECT file FROM {0} WHERE table_name = $1 AND (digest IN ($2, $3) OR path_digest = $4 OR name_digest = $5)
) ORDER BY version DESC"""
_NEXT = "SELECT coalesce(max(version), 0) + 1 FROM {} WHERE table_name = $1"
_FILE_AT = "SELECT file FROM {} WHERE table_name = $1 AND path_digest = $2 ORDER BY version DESC LIMIT 1"
_RETIRE = "UPDATE {} SET is_current = false WHERE table_name = $1 AND file = $2"
_UNTAG = "UPDATE {} SET is_tagged = false WHERE table_name = $1 AND has_rows"
_FORGET = """
DELETE FROM {0} WHERE table_name = $1 AND file IN (SELECT file FROM {0} WHERE table_name = $1 AND has_rows)"""
_MERGE = "UPDATE {} SET file = $3, is_current = false WHERE table_name = $1 AND file = $2"


class Entry(NamedTuple):
    """One version of a file, with the columns of the ledger's table."""

    table_name: str
    version: int
    file: int
    """The file's number, which is the same for all its versions. The file's rows are tagged with it."""
    path: str
    loaded_at: str
    is_current: bool
    is_tagged: bool
    """Whether all the file's rows have the tag."""
    has_rows: bool
    digest: str
    size: int
    records: int
    last_record: str
    partition_digest: str
    path_digest: str
    name_digest: str
    sketch: str

    @property
    def extent(self) -> Extent:
        return Extent(self.digest, self.size, self.records, self.last_record)

    def holds(self, digest: str, file: SourceFile) -> bool:
        return (self.digest, self.partition_digest) == (digest, file.partition)

    def is_at_path_of(self, file: SourceFile) -> bool:
        return self.path_digest == digest_of(file.path.encode())

    def has_name_of(self, file: SourceFile) -> bool:
        return self.name_digest == _name_digest(file)


class Ledger(OwnTable):
    name, risk = "_agent_files", "a file that comes again is loaded again"
    creation = (_CREATE, *map(_INDEX.format, ("digest", "path_digest", "name_digest", "file")))

    def related_to(self, file: SourceFile) -> list[Entry]:
        """All versions of the files that have had this file's content, path or name; the newest first."""
        digests = file.digest, file.previous, digest_of(file.path.encode()), _name_digest(file)
        return [Entry(*row) for row in self._run(_RELATED, self._database.table_name, *digests)]

    def next_number(self) -> int:
        rows = self._run(_NEXT, self._database.table_name)
        return int(rows[0][0]) if rows else 0

    def file_at(self, path: str) -> int | None:
        """The number of the file that was loaded from this path, or of the archive that the path leads into."""
        while path:
            for [number] in self._run(_FILE_AT, self._database.table_name, digest_of(path.encode())):
                return int(number)
            path = path.rpartition("/")[0]
        return None

    def enter(self, file: SourceFile, number: int, is_tagged: bool, has_rows: bool) -> None:
        self._run(_RETIRE, self._database.table_name, number)
        self._add(file, number, is_current=True, is_tagged=is_tagged, has_rows=has_rows)

    def enter_copy(self, file: SourceFile, number: int) -> None:
        """A skipped copy is entered too, so that other content under the copy's name counts as a correction."""
        self._add(file, number, is_current=False, is_tagged=False, has_rows=False)

    def _add(self, file: SourceFile, number: int, is_current: bool, is_tagged: bool, has_rows: bool) -> None:
        entry = Entry(
            table_name=self._database.table_name,
            version=self.next_number(),
            file=number,
            path=without_partition_values(file.path) if file.is_masked else file.path,
            loaded_at=datetime.now(UTC).isoformat(timespec="seconds"),
            is_current=is_current,
            is_tagged=is_tagged,
            has_rows=has_rows,
            digest=file.digest,
            size=file.size,
            records=file.records,
            last_record=file.last_record,
            partition_digest=file.partition,
            path_digest=digest_of(file.path.encode()),
            name_digest=_name_digest(file),
            sketch=json.dumps(file.sketch),
        )
        self._run(f"INSERT INTO {{}} VALUES ({', '.join(f'${at + 1}' for at in range(len(entry)))})", *entry)

    def merge(self, number: int, into: int) -> None:
        """The versions of one file become earlier versions of another."""
        self._run(_MERGE, self._database.table_name, number, into)

    def forget_all(self) -> None:
        """Forget the table's files. Those that gave no rows, as under a route's `when`, stay in the ledger."""
        self._run_if_it_exists(_FORGET)

    def untag_all(self) -> None:
        self._run_if_it_exists(_UNTAG)

    def _run_if_it_exists(self, statement: str) -> None:
        """Unlike `_run`, this works for an output that has had no file, and so has not set the ledger up."""
        if self._database.can_use(self.name):
            self._database.execute(statement.format(self._table), self._database.table_name)


def _name_digest(file: SourceFile) -> str:
    return digest_of((file.name + file.partition).encode())
