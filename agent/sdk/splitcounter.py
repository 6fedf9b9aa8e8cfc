"""The base classes for split counters."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar


class SplitCounter(ABC):
    """Counts and separates the fields that are packed into a cell."""

    short_name: str
    long_name: str
    text_true: str
    type = "regex"

    examples: ClassVar[Mapping[str, list[str]]] = {}
    """Cells, each with its fields. `agent check` runs them."""

    def count(self, cell: str) -> int:
        """The number of fields: 0 for an empty cell, 1 with no separator."""
        return len(self.split(cell))

    @abstractmethod
    def split(self, cell: str) -> list[str]:
        """The fields, without their quotes and escapes."""


class BaseSplitCounter(SplitCounter):
    """Splits at `separator`, except inside quotes or after the escape."""

    type = "vclp"
    separator: str
    quote: str | None = '"'
    escape: str | None = "\\"

    def split(self, cell: str) -> list[str]:
        if not cell:
            return []
        if not any(mark and mark in cell for mark in (self.quote, self.escape)):
            return cell.split(self.separator)
        fields, position = [], 0
        while position <= len(cell) and (match := self._field.match(cell, position)):
            quoted, bare = match.groups()
            inside = self._inner_escapes.sub(r"\1", quoted) if quoted else ""
            fields.append(inside + self._escapes.sub(r"\1", bare))
            position = match.end() + len(self.separator)
        return fields

    @property
    def separator_sql(self) -> str:
        return sql_literal(self.separator)

    @property
    def quote_sql(self) -> str:
        return sql_literal(self.quote or "")

    @property
    def escape_sql(self) -> str:
        return sql_literal(self.escape or "")

    @cached_property
    def _marks(self) -> list[str]:
        return [re.escape(mark) if mark else "(?!)" for mark in (self.separator, self.quote, self.escape)]

    @cached_property
    def _field(self) -> re.Pattern[str]:
        separator, quote, escape = self._marks
        escaped = "(?!)" if escape == quote else f"{escape}(?:{separator}|.)"
        quoted = f"{quote}((?>(?:{escaped}|{quote}{quote}|(?!{quote}).)*)){quote}"
        return re.compile(f"(?:{quoted})?((?>(?:{escaped}|(?!{separator}).)*))", re.DOTALL)

    @cached_property
    def _escapes(self) -> re.Pattern[str]:
        """An escape before anything else is text, as in a Windows path."""
        separator, quote, escape = self._marks
        return re.compile(f"{escape}({separator}|{quote}|{escape})")

    @cached_property
    def _inner_escapes(self) -> re.Pattern[str]:
        separator, quote, escape = self._marks
        return re.compile(f"(?:{escape}|{quote}(?={quote}))({separator}|{quote}|{escape})")


def sql_literal(text: str) -> str:
    """A SQL string, in Unicode escapes if it holds a backslash or anything unprintable."""
    body = "".join(_sql_character(character) for character in text)
    return f"u&'{body}'" if "\\" in body else f"'{body}'"


def _sql_character(character: str) -> str:
    if " " <= character <= "~" and character != "\\":
        return character.replace("'", "''")
    code = ord(character)
    return f"\\{code:04X}" if code <= 0xFFFF else f"\\+{code:06X}"
