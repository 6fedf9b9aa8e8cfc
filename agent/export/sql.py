"""`CREATE TABLE` for a pipeline's events."""

from collections.abc import Collection
from dataclasses import replace

from agent.errors import PipelineError
from agent.schema import FieldType, Schema

DIALECTS = ("postgresql", "duckdb", "sqlite")

# For each kind, its type in each dialect.
_TYPES = {
    "boolean": ("BOOLEAN", "BOOLEAN", "BOOLEAN"),
    "integer": ("BIGINT", "BIGINT", "INTEGER"),
    "decimal": ("NUMERIC", "DOUBLE", "NUMERIC"),
    "text": ("TEXT", "VARCHAR", "TEXT"),
    "empty": ("TEXT", "VARCHAR", "TEXT"),
    "date": ("DATE", "DATE", "DATE"),
    "time": ("TIME", "TIME", "TIME"),
    "timestamp": ("TIMESTAMP", "TIMESTAMP", "TIMESTAMP"),
    "instant": ("TIMESTAMPTZ", "TIMESTAMPTZ", "TIMESTAMPTZ"),
}
# Where the usual type would round what the sample held.
_LONG_TYPES = {
    "integer": ("NUMERIC", "VARCHAR", "TEXT"),
    "decimal": ("NUMERIC", "VARCHAR", "TEXT"),
    "time": ("TEXT", "VARCHAR", "TIME"),
    "timestamp": ("TEXT", "TIMESTAMP_NS", "TIMESTAMP"),
    "instant": ("TEXT", "VARCHAR", "TIMESTAMPTZ"),
}
# In a column that is only called JSON, SQLite would round a long number.
JSON_TYPES = dict(zip(DIALECTS, ("JSONB", "JSON", "JSON TEXT"), strict=True))
_POSTGRESQL_NAME_BYTES = 63
SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_DUCKDB_ROUNDS = (
    "-- DuckDB's JSON reader rounds long decimals. To keep every digit, cast them to text first.\n"
)
_RENAMED = "-- PostgreSQL keeps the name {} for itself, so that field's column is {}.\n"
_HOLDS_NUL = "-- PostgreSQL's text cannot hold the NUL that the sample had, so a BYTEA column holds UTF-8.\n"


def create_table(schema: Schema, table: str, dialect: str) -> str:
    types = column_types(_with_mixed_as_text(schema), dialect)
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
    lines = [f"  {quoted(names[field])} {kind}" for field, kind in types.items()]
    return f"{''.join(remarks)}CREATE TABLE {quoted(table)} (\n" + ",\n".join(lines) + "\n);\n"


def _with_mixed_as_text(schema: Schema) -> Schema:
    """A CSV cell such as `n/a` is no JSON."""
    mixed = {path: replace(kind, name="text") for path, kind in schema.fields.items() if kind.name == "mixed"}
    return replace(schema, fields={**schema.fields, **mixed})


def column_types(schema: Schema, dialect: str) -> dict[str, str]:
    """The SQL type of each field's column."""
    with_nul = {path[0] for path, kind in schema.fields.items() if kind.nul}
    return {field: _type_for(kind, dialect, field in with_nul) for field, kind in schema.top.items()}


def _type_for(kind: FieldType, dialect: str, holds_nul: bool) -> str:
    needs_bytes = holds_nul and dialect == "postgresql"
    if kind.name not in _TYPES:
        return "JSON" if needs_bytes else JSON_TYPES[dialect]
    if kind.name == "text" and needs_bytes:
        return "BYTEA"
    name = "text" if kind.name == "timestamp" and kind.long and kind.distant else kind.name
    return ((kind.long and _LONG_TYPES.get(name)) or _TYPES[name])[DIALECTS.index(dialect)]


def postgresql_names(fields: Collection[str], taken: Collection[str] = ()) -> dict[str, str]:
    """The column's name for each field that can have one. A name that is taken gains an underscore."""
    names = {}
    for field in filter(is_postgresql_name, fields):
        name = field
        while name in SYSTEM_COLUMNS or name in taken or (name != field and name in fields):
            name += "_"
        names[field] = name
    return names


def is_postgresql_name(name: str) -> bool:
    return 0 < len(name.encode()) <= _POSTGRESQL_NAME_BYTES and "\0" not in name


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _check_names(names: list[str], dialect: str) -> None:
    """PostgreSQL cuts a long name short without a word, and the others ignore letter case."""
    problems, seen = [], set()
    for name in names:
        if not name or "\0" in name or (dialect == "postgresql" and not is_postgresql_name(name)):
            problems.append(
                f"{name!r} is empty, too long or holds a NUL, so it is no name in {dialect}. Rename it."
            )
        elif dialect != "postgresql" and name.lower() in seen:
            problems.append(
                f"{name!r} differs from another field only in letter case, which {dialect} ignores. Rename it."
            )
        seen.add(name.lower())
    if problems:
        raise PipelineError(*problems)
