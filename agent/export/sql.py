"""`CREATE TABLE` for a pipeline's events."""

from collections.abc import Collection

from agent.errors import PipelineError
from agent.schema import FieldType, Schema

DIALECTS = ("postgresql", "duckdb")

# For each kind, PostgreSQL's type and DuckDB's.
_TYPES = {
    "boolean": ("BOOLEAN", "BOOLEAN"),
    "integer": ("BIGINT", "BIGINT"),
    "decimal": ("NUMERIC", "DOUBLE"),
    "text": ("TEXT", "VARCHAR"),
    "empty": ("TEXT", "VARCHAR"),
    "date": ("DATE", "DATE"),
    "time": ("TIME", "TIME"),
    "timestamp": ("TIMESTAMP", "TIMESTAMP"),
    "instant": ("TIMESTAMPTZ", "TIMESTAMPTZ"),
}
# Where the usual type would round what the sample held.
_LONG_TYPES = {
    "integer": ("NUMERIC", "VARCHAR"),
    "decimal": ("NUMERIC", "VARCHAR"),
    "time": ("TEXT", "VARCHAR"),
    "timestamp": ("TEXT", "TIMESTAMP_NS"),
    "instant": ("TEXT", "VARCHAR"),
}
_POSTGRESQL_NAME_BYTES = 63
SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_DUCKDB_ROUNDS = (
    "-- DuckDB's JSON reader rounds long decimals. To keep every digit, cast them to text first.\n"
)
_RENAMED = "-- PostgreSQL keeps the name {} for itself, so that field's column is {}.\n"
_HOLDS_NUL = "-- PostgreSQL's text cannot hold the NUL that the sample had, so a BYTEA column holds UTF-8.\n"


def create_table(schema: Schema, table: str, dialect: str) -> str:
    types = column_types(schema, dialect)
    if not types:
        raise PipelineError("The pipeline's events have no fields, so there is no table to create.")
    _check_names([table], dialect)
    _check_names(list(types), dialect)
    names = postgresql_names(types) if dialect == "postgresql" else {field: field for field in types}
    remarks = [_RENAMED.format(field, name) for field, name in names.items() if name != field]
    if "BYTEA" in types.values():
        remarks.append(_HOLDS_NUL)
    if dialect == "duckdb" and any(kind.name == "decimal" and kind.long for kind in schema.top.values()):
        remarks.append(_DUCKDB_ROUNDS)
    lines = [f"  {_quoted(names[field])} {kind}" for field, kind in types.items()]
    return f"{''.join(remarks)}CREATE TABLE {_quoted(table)} (\n" + ",\n".join(lines) + "\n);\n"


def column_types(schema: Schema, dialect: str) -> dict[str, str]:
    """By field."""
    with_nul = {path[0] for path, kind in schema.fields.items() if kind.nul}
    place = DIALECTS.index(dialect)
    return {field: _types_for(kind, field in with_nul)[place] for field, kind in schema.top.items()}


def _types_for(kind: FieldType, holds_nul: bool) -> tuple[str, str]:
    if kind.name not in _TYPES:
        return "JSON" if holds_nul else "JSONB", "JSON"
    if kind.name == "text" and holds_nul:
        return "BYTEA", "VARCHAR"
    if kind.name == "timestamp" and kind.long and kind.distant:
        return _TYPES["text"]
    return (kind.long and _LONG_TYPES.get(kind.name)) or _TYPES[kind.name]


def postgresql_names(fields: Collection[str], taken: Collection[str] = ()) -> dict[str, str]:
    """For each field that can have a column, its name. One that is taken gains an underscore."""
    names = {}
    for field in filter(is_postgresql_name, fields):
        name = field
        while name in SYSTEM_COLUMNS or name in taken or (name != field and name in fields):
            name += "_"
        names[field] = name
    return names


def is_postgresql_name(name: str) -> bool:
    return 0 < len(name.encode()) <= _POSTGRESQL_NAME_BYTES and "\0" not in name


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _check_names(names: list[str], dialect: str) -> None:
    """PostgreSQL cuts a long name short without a word, and DuckDB ignores letter case."""
    problems, seen = [], set()
    for name in names:
        if not name or "\0" in name or (dialect == "postgresql" and not is_postgresql_name(name)):
            problems.append(
                f"{name!r} is empty, too long or holds a NUL, so it is no name in {dialect}. Rename it."
            )
        elif dialect == "duckdb" and name.lower() in seen:
            problems.append(
                f"{name!r} differs from another field only in letter case, which DuckDB ignores. Rename it."
            )
        seen.add(name.lower())
    if problems:
        raise PipelineError(*problems)
