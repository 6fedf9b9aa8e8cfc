"""Notes on an .xlsx workbook."""

import re
from functools import lru_cache
from zipfile import ZipFile

from agent.formats.binary.notes import Attributes, Container, SheetNotes, elements, local, parser_for
from agent.limits import Limits

_CODE_FORMAT = re.compile(r"0[0-]*0")
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]]*]')
_BUILT_IN_FORMATS = {"22": "m/d/yy h:mm"}  # the only one with both a date and a time


class Xlsx(Container):
    name = "xlsx"

    def __init__(self, archive: ZipFile, limits: Limits) -> None:
        super().__init__(limits)
        self._archive = archive
        book = elements(archive.open("xl/workbook.xml"))
        links = elements(archive.open("xl/_rels/workbook.xml.rels"))
        targets = {link["Id"]: link["Target"] for tag, link in links if tag == "Relationship"}
        self._parts = {
            sheet["name"]: targets[sheet["id"]] for tag, sheet in book if tag == "sheet" and sheet["id"]
        }
        if any(tag == "workbookPr" and each.get("date1904") in ("1", "true") for tag, each in book):
            self.day_zero = 1904
        self._formats = _number_formats(archive)

    def notes(self, sheet: str) -> SheetNotes:
        part, cells = self._parts[sheet], _Cells(self._formats)
        cells.parser.ParseFile(self._archive.open(part[1:] if part.startswith("/") else f"xl/{part}"))
        self.check_grid(cells.last_row, cells.last_column)
        return cells.notes


class _Cells:
    """Follows a sheet's XML. Only the elements inside a cell show that it holds anything."""

    def __init__(self, formats: dict[str, str]) -> None:
        self.notes, self.parser = SheetNotes(), parser_for(self._start)
        self.last_row = self.last_column = 0
        self._codes = {style: code for style, form in formats.items() if (code := _as_code(form))}
        self._clocks = {style for style, form in formats.items() if _shows_day_and_clock(form)}
        self._row = self._column = -1
        self._cell: Attributes = {}
        self._formula: list[str] = []
        self._result: list[str] = []

    def _start(self, tag: str, attributes: Attributes) -> None:
        if (tag := local(tag) if ":" in tag else tag) == "c":
            name = attributes.get("r", "")
            letters = name.rstrip("0123456789")
            self._cell, self._column = attributes, _column(letters) if letters else self._column + 1
            self._row = int(name[len(letters) :]) - 1 if name else self._row
        elif tag in ("v", "is"):
            self._has_a_value()
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "f" and self._cell.get("t") != "str":  # which was calculated, even if to nothing
            self._formula, self._result = [], []
            self.parser.CharacterDataHandler, self.parser.EndElementHandler = self._formula.append, self._end

    def _has_a_value(self) -> None:
        self.last_row, self.last_column = max(self.last_row, self._row), max(self.last_column, self._column)
        if (style := self._cell.get("s")) in self._codes:
            self.notes.code_formats[self._row, self._column] = self._codes[style]
        elif style in self._clocks:
            self.notes.clock_columns.add(self._column)

    def _end(self, tag: str) -> None:
        """Only heard from a formula to the end of its cell."""
        self.parser.CharacterDataHandler = self._result.append
        if local(tag) == "c":
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
            if self._formula and not "".join(self._result).strip():
                self.notes.texts[self._row, self._column] = "=" + "".join(self._formula)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return (
        sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:4].upper()))) - 1
    )


def _number_formats(archive: ZipFile) -> dict[str, str]:
    """By the number of each cell style."""
    styles = elements(archive.open("xl/styles.xml")) if "xl/styles.xml" in archive.namelist() else []
    tags = [tag for tag, _ in styles]
    start = tags.index("cellXfs") if "cellXfs" in tags else len(tags)
    own = {each["numFmtId"]: each["formatCode"] for tag, each in styles[:start] if tag == "numFmt"}
    used = (each.get("numFmtId", "") for tag, each in styles[start:] if tag == "xf")
    return {str(style): own.get(key) or _BUILT_IN_FORMATS.get(key, "") for style, key in enumerate(used)}


def _as_code(number_format: str) -> str | None:
    bare = re.sub(r'[\\"]|;@$', "", number_format)
    return bare if _CODE_FORMAT.fullmatch(bare) else None


def _shows_day_and_clock(number_format: str) -> bool:
    return {"d", "h"} <= set(_LITERAL.sub("", number_format).lower())
