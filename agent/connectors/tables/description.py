"""A table that exists, as the JSON Schema of the rows that it takes."""

from typing import Any

from agent.connectors.tables.checks import Keywords, checks_in
from agent.connectors.tables.database import Database
from agent.connectors.tables.layout import TAG
from agent.errors import AgentError
from agent.export.sql import quoted
from agent.formats.writer import EXTRA

_ROWS_SEEN, _LONGEST_EXAMPLE = 200, 200


def described(database: Database) -> dict[str, Any]:
    """Reads the table's definition and some rows, and changes nothing."""
    try:
        with database.connected():
            if not (columns := database.columns()):
                raise AgentError(
                    f"{database.shown}: there is no table {database.table}. Name one, as in ?table=orders."
                )
            wanted = [
                each for each in columns.values() if not (each.is_generated or each.name in (EXTRA, TAG))
            ]
            properties = {
                each.name: each.keywords | ({} if each.is_required else {"nullable": True}) for each in wanted
            }
            for name in (each.name for each in wanted if each.has_default):
                properties[name]["default"] = None  # only the database knows what it is
            _add_what_the_table_says(properties, database)
    finally:
        database.close()
    required = [each.name for each in wanted if each.is_required and "default" not in properties[each.name]]
    return {"title": database.table_name, "x-table": True, "properties": properties, "required": required}


def _add_what_the_table_says(properties: dict[str, Keywords], database: Database) -> None:
    by_folded = {database.folded(name): keywords for name, keywords in properties.items()}
    for name, keywords in database.column_notes():
        by_folded.get(database.folded(name), {}).update(keywords)
    for name, keywords in checks_in(database.constraints()):
        own = by_folded.get(database.folded(name), {})
        if _suits_the_type(keywords, own):
            own.update(keywords)
    texts = [name for name, keywords in properties.items() if keywords.get("type") == "string"]
    if texts and database.may_read_all():
        cells = ", ".join(f"substr(CAST({quoted(name)} AS text), 1, {_LONGEST_EXAMPLE})" for name in texts)
        rows = database.execute(f"SELECT {cells} FROM {database.table} LIMIT {_ROWS_SEEN}")
        for name, values in zip(texts, zip(*rows, strict=True), strict=False):
            properties[name]["examples"] = list(dict.fromkeys(filter(None, values)))


def _suits_the_type(check: Keywords, column: Keywords) -> bool:
    """Whether a check's values are of the column's type. A database converts `IN (0, 1)`; the `map` step does not."""
    is_for_text = "pattern" in check or any(key.endswith("Length") for key in check)
    are_texts = {isinstance(each, str) for each in check["enum"]} if "enum" in check else {is_for_text}
    is_plain_text = column.get("type") == "string" and "format" not in column
    if is_plain_text:
        return are_texts == {True}
    return are_texts == {False} and column.get("type") in ("integer", "number")
