"""What the formats with nested records share. Each record is kept as JSON text."""

from typing import Any

from pydantic import Field as Option

from agent.formats.abilities import JoinsKeys, union
from agent.formats.setaside import MostSetAside
from agent.values import jsontext


class Nested(JoinsKeys):
    announces_itself = True
    gathered = {"envelope": union, "most_set_aside": max}

    record_path: list[str] | None = Option(
        default=None,
        title="Path to the records",
        description="The JSON keys or XML elements that lead to the records.",
    )
    envelope: list[str] = Option(
        default=[], description="Other keys or elements that hold what could be records, and are set aside."
    )
    most_set_aside: MostSetAside = None

    def describe(self) -> str:
        where = f", with its records at {'/'.join(self.record_path)}" if self.record_path else ""
        return super().describe() + where

    def shown(self, given: Any) -> Any:
        """A string keeps its quotes, or it would be taken for the text of another record."""
        value = jsontext.decode_record(given)
        return given if isinstance(value, str) else value
