"""`CREATE TABLE` for a pipeline's events."""

from agent.errors import PipelineError
from agent.schema import Schema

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
_DUCKDB_ROUNDS = (
    "-- DuckDB's JSON reader rounds long decimals. To keep every digit, cast them to text first.\n"
)


def create_table(schema: Schema, table: str, dialect: str) -> str:
    columns = {str(path[0]): kind for path, kind in schema.fields.items() if len(path) == 1}
    if not columns:
        raise PipelineError("The pipeline's events have no fields, so there is no table to create.")
    _check_names([table], dialect)
    _check_names(list(columns), dialect)
    lines = []
    for name, kind in columns.items():
        types = (kind.long and _LONG_TYPES.get(kind.name)) or _TYPES.get(kind.name, ("JSONB", "JSON"))
        lines.append(f"  {_quoted(name)} {types[DIALECTS.index(dialect)]}")
    has_long_decimals = any(kind.name == "decimal" and kind.long for kind in columns.values())
    caveat = _DUCKDB_ROUNDS if dialect == "duckdb" and has_long_decimals else ""
    return f"{caveat}CREATE TABLE {_quoted(table)} (\n" + ",\n".join(lines) + "\n);\n"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _check_names(names: list[str], dialect: str) -> None:
    """PostgreSQL cuts a long name short without a word, and DuckDB ignores letter case."""
    problems, seen = [], set()
    for name in names:
        if (
            not name
            or "\0" in name
            or (dialect == "postgresql" and len(name.encode()) > _POSTGRESQL_NAME_BYTES)
        ):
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
