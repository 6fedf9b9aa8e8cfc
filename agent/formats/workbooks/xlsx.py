"""Notes on an .xlsx workbook."""

from functools import lru_cache
from zipfile import ZipFile

from agent.formats.workbooks.notes import (
    Attributes,
    BookNotes,
    SheetNotes,
    check_grid,
    elements,
    local,
    parser_for,
    part_names,
)
from agent.formats.workbooks.numberformats import BUILT_IN, NumberFormat, number_format
from agent.limits import Limits


def xlsx_notes(archive: ZipFile, limits: Limits) -> BookNotes:
    formats, book = _formats_that_matter(archive), elements(archive.open("xl/workbook.xml"))
    links = part_names(archive, "xl/_rels/workbook.xml.rels")
    parts = {sheet["name"]: links[sheet["id"]] for tag, sheet in book if tag == "sheet" and sheet["id"]}
    is_1904 = any(tag == "workbookPr" and each.get("date1904") in ("1", "true") for tag, each in book)

    def of_sheet(name: str) -> SheetNotes:
        cells = _Cells(formats)
        cells.parser.ParseFile(archive.open(parts[name]))
        check_grid(cells.last_row, cells.last_column, limits)
        return cells.notes

    return BookNotes("xlsx", 1904 if is_1904 else 1900, of_sheet)


class _Cells:
    """Follows a sheet's XML. For speed, it hears text and end tags only inside a cell that may need a note."""

    def __init__(self, formats: dict[str, NumberFormat]) -> None:
        self.notes, self.parser, self._formats = SheetNotes(), parser_for(self._start), formats
        self.last_row = self.last_column = 0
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
        elif tag in ("v", "is"):  # only these show that a cell holds anything
            self.last_row = max(self.last_row, self._row)
            self.last_column = max(self.last_column, self._column)
            if self._formula or self._cell.get("s") in self._formats:
                self._listen(self._result)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif tag == "f" and self._cell.get("t") != "str":  # a `str` was calculated, even if to nothing
            self._listen(self._formula)

    def _listen(self, texts: list[str]) -> None:
        self.parser.CharacterDataHandler, self.parser.EndElementHandler = texts.append, self._end

    def _end(self, tag: str) -> None:
        self.parser.CharacterDataHandler = None
        if local(tag) != "c":
            return
        place, result = (self._row, self._column), "".join(self._result).strip()
        shown_as = self._formats.get(self._cell.get("s", ""))
        if self._formula and not result:
            self.notes.texts[place] = "=" + "".join(self._formula)
        elif result and shown_as and self._cell.get("t", "n") == "n":
            self.notes.note_number(place, float(result), shown_as)
        self.parser.EndElementHandler, self._formula, self._result = None, [], []


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return (
        sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:4].upper()))) - 1
    )


def _formats_that_matter(archive: ZipFile) -> dict[str, NumberFormat]:
    """The number formats that change what a cell means, by the number of each cell style."""
    styles = elements(archive.open("xl/styles.xml")) if "xl/styles.xml" in archive.namelist() else []
    tags = [tag for tag, _ in styles]
    start = tags.index("cellXfs") if "cellXfs" in tags else len(tags)
    written = BUILT_IN | {
        int(each["numFmtId"]): each["formatCode"] for tag, each in styles[:start] if tag == "numFmt"
    }
    used = (
        number_format(written.get(int(each.get("numFmtId", 0)), ""))
        for tag, each in styles[start:]
        if tag == "xf"
    )
    return {str(style): found for style, found in enumerate(used) if found.matters}
