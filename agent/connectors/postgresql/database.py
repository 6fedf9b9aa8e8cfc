"""PostgreSQL's way of doing what a table's output needs."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

import psycopg
from psycopg import errors, pq
from psycopg.conninfo import make_conninfo

from agent.connectors.contract import TIMEOUT_SECONDS
from agent.connectors.postgresql.columns import PostgresqlColumn
from agent.connectors.tables.database import (
    BATCH_LOCK_SECONDS,
    FILE_LOCK_SECONDS,
    Cells,
    Column,
    Database,
    Upsert,
    column_list,
)
from agent.connectors.tables.options import LOADING_OPTIONS, USUAL_TABLE, Loading
from agent.connectors.tables.output import TableOutput
from agent.connectors.tables.values import would_change
from agent.errors import AgentError, Locked, Misfit, Unavailable
from agent.export.sql import is_postgresql_name, postgresql_names, quoted
from agent.values import jsontext
from agent.values.addresses import Address

_USUAL = {
    "connect_timeout": TIMEOUT_SECONDS,
    "keepalives_idle": TIMEOUT_SECONDS,
    "keepalives_interval": TIMEOUT_SECONDS,
    "tcp_user_timeout": 6000 * TIMEOUT_SECONDS,
    "fallback_application_name": "scrutinizer-agent",
}
_OWN_OPTIONS = ("table", "schema", *LOADING_OPTIONS)
# A lock is not waited for without end, and a commit is on the disk whatever the server's own setting.
_SESSION = f"""
SELECT set_config('lock_timeout', '{TIMEOUT_SECONDS}s', false),
       set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)"""
# The classes of SQLSTATE that blame a row: its key twice, its data, a constraint, a view's check, its size, a RAISE.
_FAULTS_OF_A_ROW = ("21", "22", "23", "44", "54", "P0")
_OWN = "Made by scrutinizer-agent, which may widen it."
# Each column's type, followed through any domains and into an array's items.
_COLUMNS = f"""
WITH RECURSIVE typed (place, name, is_generated, has_default, is_required, depth, type, modifier, is_array) AS (
    SELECT attnum, attname, attgenerated <> '', atthasdef OR attidentity <> '', attnotnull,
           0, atttypid, atttypmod, false
    FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT place, name, is_generated, has_default OR typdefault IS NOT NULL, is_required OR typnotnull, depth + 1,
           CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
           greatest(modifier, typtypmod), is_array OR typtype <> 'd'
    FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd' OR typcategory = 'A'
)
SELECT DISTINCT ON (place) name, format_type(type, modifier), is_generated, has_default, is_required,
       col_description(to_regclass($1), place) IS NOT DISTINCT FROM '{_OWN}', format_type(type, NULL), is_array
FROM typed ORDER BY place, depth DESC"""
_NOTES = f"""
SELECT attname, nullif(col_description(attrelid, attnum), '{_OWN}'), attidentity = 'a',
       ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = atttypid ORDER BY enumsortorder)
FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"""
_CHECKS = (
    "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = to_regclass($1) AND contype = 'c'"
)
_MAY_ALTER = "SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND pg_has_role(relowner, 'USAGE')"
_SHOWS_ALL = """
SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p')
AND has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid)"""
_MAY_USE = """
SELECT bool_and(has_table_privilege(to_regclass($1), privilege))
FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege"""
_STAGE = "pg_temp._agent_stage"
_AS_JSON_HAS_IT = r"(FORMAT csv, NULL 'null', ESCAPE E'\\')"
_ONLY_IN_JSON = re.compile(rb'\\[^"\\]')


def open_postgresql(address: Address) -> TableOutput:
    address.check_options([*_OWN_OPTIONS, *(each.keyword.decode() for each in pq.Conninfo.get_defaults())])
    return TableOutput(Postgresql(address), Loading.of(str(address), address.options))


class Postgresql(Database):
    dialect, commits_may_linger = "postgresql", True
    _connection: psycopg.Connection[Any] | None

    def __init__(self, address: Address) -> None:
        table = address.options.get("table", USUAL_TABLE)
        names = [address.options["schema"], table] if "schema" in address.options else table.split(".", 1)
        if not all(map(is_postgresql_name, names)):
            raise AgentError(f"{address}: the table's name is empty, holds a NUL, or has more than 63 bytes.")
        super().__init__(str(address), names[0] if len(names) > 1 else None, names[-1])
        self._address, self._settings = address, _settings_for(address)
        self._types: dict[str, str] = {}
        self._is_filling = False
        """Whether the table was empty when this transaction began."""

    @contextmanager
    def connected(self) -> Iterator[None]:
        try:
            if self._connection is None:
                self._connection = psycopg.connect(
                    self._settings, autocommit=True, cursor_factory=psycopg.RawCursor, prepare_threshold=None
                )
                self.execute(_SESSION)
            yield
        except psycopg.Error as error:
            self.close()
            raise Unavailable(self._address.sentence(error.diag.message_primary or error)) from None

    def execute(self, statement: str, *values: Any) -> list[Any]:
        assert self._connection
        cursor = self._connection.execute(statement.encode(), values or None)
        return cursor.fetchall() if cursor.description else []

    def begin(self, is_for_a_file: bool) -> None:
        lock = "pg_advisory_xact_lock" if is_for_a_file else "pg_advisory_xact_lock_shared"
        seconds = FILE_LOCK_SECONDS if is_for_a_file else BATCH_LOCK_SECONDS
        self.execute(f"BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL lock_timeout = '{seconds}s'")
        try:
            self.execute(f"SELECT {lock}(hashtext('loading'), hashtext($1))", self.table_name)
        except errors.LockNotAvailable:
            raise Locked(f"{self.shown}: another feed or command is loading {self.table}.") from None
        self.execute(f"SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s'")
        self._is_filling = is_for_a_file and self.is_empty()

    def lock_for_changes(self, table: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtext($1))", table)

    def blame_on_a_row(self, error: Exception) -> Misfit | None:
        if not (isinstance(error, psycopg.Error) and (error.sqlstate or "").startswith(_FAULTS_OF_A_ROW)):
            return None
        start = "PostgreSQL refuses the row"
        return Misfit(f"{start}: {error.diag.message_primary}", f"{start}: {type(error).__name__}")

    def set_up(self, table: str, statements: list[str]) -> str | None:
        assert self._connection
        name, creation = self.qualified(table), "; ".join(statements)
        if self.execute(_MAY_USE, name) == [(None,)]:
            with suppress(errors.InsufficientPrivilege), self._connection.transaction():
                self.lock_for_changes(table)
                self.execute(creation)
        if self.can_use(table):
            return None
        return f"{creation}; GRANT ALL ON {name} TO {quoted(self._connection.info.user)}"

    def can_use(self, table: str) -> bool:
        return self.execute(_MAY_USE, self.qualified(table)) == [(True,)]

    def columns(self) -> dict[str, Column]:
        columns = [PostgresqlColumn(*row) for row in self.execute(_COLUMNS, self.table)]
        self._types = {column.name: column.full_type for column in columns}
        return {column.name: column for column in columns}

    def column_notes(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for name, comment, is_always_generated, labels in self.execute(_NOTES, self.table):
            notes = {"description": comment, "readOnly": is_always_generated, "enum": labels}
            yield name, {keyword: value for keyword, value in notes.items() if value}

    def constraints(self) -> str:
        return " ".join(definition for [definition] in self.execute(_CHECKS, self.table))

    def names_for(self, fields: Collection[str], taken: Collection[str]) -> dict[str, str]:
        return postgresql_names(fields, taken)

    def may_alter(self) -> bool:
        return bool(self.execute(_MAY_ALTER, self.table))

    def add_columns(self, types: Mapping[str, str], is_new: bool) -> None:
        columns = [f"{quoted(name)} {kind}" for name, kind in types.items()]
        if is_new:
            self.execute(f"CREATE TABLE {self.table} ({', '.join(columns)})")
        else:
            self.execute(f"ALTER TABLE {self.table} {', '.join(f'ADD COLUMN {each}' for each in columns)}")
        self.execute(";".join(f"COMMENT ON COLUMN {self.table}.{quoted(name)} IS '{_OWN}'" for name in types))

    def widen(self, name: str) -> None:
        try:
            self.execute(f"ALTER TABLE {self.table} ALTER {quoted(name)} TYPE numeric")
        except errors.FeatureNotSupported as error:
            raise Unavailable(
                f"{self.shown}: the column {quoted(name)} is to be widened to numeric, "
                f"and {error.diag.message_detail}. Drop that, and make it again afterwards."
            ) from None

    def make_unique(self, key: list[str]) -> None:
        if self._can_upsert_by(key):
            return
        self.lock_for_changes(self.table)
        try:
            if not self._can_upsert_by(key):
                self.execute(f"CREATE UNIQUE INDEX ON {self.table} ({column_list(key)})")
        except errors.UniqueViolation:
            raise self.has_repeats_of(key) from None

    def _can_upsert_by(self, key: list[str]) -> bool:
        """The planner knows best which indexes will do."""
        self.execute("SAVEPOINT asking")
        try:
            self.execute(
                f"EXPLAIN INSERT INTO {self.table} DEFAULT VALUES ON CONFLICT ({column_list(key)}) DO NOTHING"
            )
        except errors.InvalidColumnReference:
            self.execute("ROLLBACK TO asking")
            return False
        self.execute("RELEASE asking")
        return True

    def may_read_all(self) -> bool:
        return bool(self.execute(_SHOWS_ALL, self.table))

    def cells(self, column: Column, values: list[Any]) -> list[Any]:
        cells = column.cells(values)
        if query := cast(PostgresqlColumn, column).query_for_changed:
            for [changed] in self.execute(query, [None if cell is None else str(cell) for cell in cells]):
                raise would_change(column.declared, changed)
        return cells

    def insert(self, cells: Cells, upsert: Upsert | None) -> None:
        """`COPY` cannot upsert, so then the rows go by way of a temporary table."""
        if not upsert:
            self._copy(self.table, cells)
        elif not (self._is_filling and self._copy_unless_known(cells)):
            self._empty_the_stage()
            self._copy(_STAGE, cells)
            values = [
                column_list(cells),
                *self.carried_values(upsert, [f"new.{quoted(name)}" for name in upsert.key]),
            ]
            self.execute(
                f"INSERT INTO {self.table} AS known ({column_list([*cells, *upsert.carried])}) OVERRIDING SYSTEM VALUE "
                f"SELECT {', '.join(values)} FROM {_STAGE} AS new {upsert.on_conflict}"
            )

    def _copy_unless_known(self, cells: Cells) -> bool:
        """A plain `COPY` spares the server 40% of a first load. It is not tried again after a key has come twice."""
        try:
            with self.all_or_none():
                self._copy(self.table, cells)
        except Misfit:
            self._is_filling = False
        return self._is_filling

    def _empty_the_stage(self) -> None:
        """The stage is kept for the whole transaction, as each table that is made holds a lock until the end."""
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in self._types.items())
        query = "SELECT count(*) FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0"
        if self.execute(query, _STAGE) == [(len(self._types),)]:
            self.execute(f"TRUNCATE {_STAGE}")
        else:
            self.execute(f"DROP TABLE IF EXISTS {_STAGE}; CREATE TABLE {_STAGE} ({columns}) ON COMMIT DROP")

    def _copy(self, table: str, cells: Cells) -> None:
        assert self._connection
        rows = list(zip(*cells.values(), strict=True))
        statement = f"COPY {table} ({column_list(cells)}) FROM STDIN"
        as_csv = None if any(self._types[name] == "bytea" for name in cells) else _as_csv(rows)
        with self._connection.cursor().copy(
            f"{statement} {_AS_JSON_HAS_IT if as_csv else ''}".encode()
        ) as copy:
            if as_csv:
                copy.write(as_csv)
            else:
                for row in rows:
                    copy.write_row(row)

    def merged(self, old: str, new: str) -> str:
        return f"coalesce({old}, '{{}}') || {new}"


def _as_csv(rows: list[tuple[Any, ...]]) -> bytes | None:
    """A JSON array without its brackets is a line of CSV, and is made far sooner. None if CSV lacks an escape."""
    lines = b"\n".join([line[1:-1] for line in map(jsontext.encode, rows)]) + b"\n"
    return None if b"\\" in lines and _ONLY_IN_JSON.search(lines) else lines


def _settings_for(address: Address) -> str:
    given = {"dbname": address.path, "user": address.user, "password": address.password}
    options = {name: value for name, value in address.options.items() if name not in _OWN_OPTIONS}
    settings: dict[str, Any] = _USUAL | {name: value for name, value in given.items() if value} | options
    try:
        return make_conninfo(f"postgresql://{address.hosts}", **settings | {"client_encoding": "utf8"})
    except psycopg.Error as error:
        raise AgentError(address.sentence(error)) from None
