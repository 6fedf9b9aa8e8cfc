"""What HTML and Excel 2003's XML share: they are text, and programs often name them .xls."""

import re
from abc import abstractmethod

from agent.errors import SourceError
from agent.formats.abilities import DeclaresEncoding, Unmistakable
from agent.formats.workbooks.book import Book
from agent.formats.workbooks.workbook import Sheets
from agent.limits import Limits

_DECLARATION = re.compile(rb"""(?i)<(?:meta|\?xml)\b[^>]{0,200}?(?:charset|encoding)=["']?([\w-]+)""")
_DECLARED_WITHIN = 4096  # bytes


class Markup(Sheets, Unmistakable, DeclaresEncoding):
    @abstractmethod
    def parsed(self, text: str, limits: Limits) -> Book: ...

    @classmethod
    def declared_encoding(cls, data: bytes) -> str | None:
        start = data[:_DECLARED_WITHIN]
        found = start.lstrip().startswith(b"<") and _DECLARATION.search(start)
        return found[1].decode().lower() if found else None

    def opened(self, data: bytes, limits: Limits) -> Book:
        decoder = self.decoder()
        text = decoder.decode(data, True)
        if fault := decoder.fault(text):
            raise SourceError(f"The file cannot be read: {fault}.")
        return self.parsed(text, limits)
