"""What HTML and Excel 2003's XML share: they are text, and programs often name them .xls."""

from abc import abstractmethod

from agent.errors import SourceError
from agent.formats.abilities import Unmistakable
from agent.formats.workbooks.book import Book
from agent.formats.workbooks.workbook import Sheets
from agent.limits import Limits


class Markup(Sheets, Unmistakable):
    @abstractmethod
    def parsed(self, text: str, limits: Limits) -> Book: ...

    def opened(self, data: bytes, limits: Limits) -> Book:
        decoder = self.decoder()
        text = decoder.decode(data, True)
        if fault := decoder.fault(text):
            raise SourceError(f"The file cannot be read: {fault}.")
        return self.parsed(text, limits)
