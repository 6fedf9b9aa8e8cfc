"""What a workbook says of its sheets, and calamine, which reads their values, leaves out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, NamedTuple
from xml.parsers import expat
from zipfile import ZipFile

from agent.errors import SourceError
from agent.formats.workbooks.numberformats import NumberFormat
from agent.limits import Limits
from agent.validation import DayZero

Place = tuple[int, int]
"""A row and a column, from 0."""
Range = tuple[Place, Place]
"""The first cell of a merged range, and its last."""
Attributes = dict[str, str]

_BYTES_A_CELL = 8


@dataclass
class SheetNotes:
    texts: dict[Place, str] = field(default_factory=dict)
    """Cells that would come out blank or changed: a formula with no result, the code 02139, or -1:30."""
    clock_columns: set[int] = field(default_factory=set)
    """The columns with a format that shows the time of day."""
    merged: list[Range] | None = None
    """The corners of each merged range, or None if calamine knows them."""

    def note_number(self, place: Place, number: float, shown_as: NumberFormat) -> None:
        if shown_as.has_clock and shown_as.has_day:
            self.clock_columns.add(place[1])
        elif math.isfinite(number) and (text := shown_as.text_for(number)):
            self.texts[place] = text


class BookNotes(NamedTuple):
    format: str
    day_zero: DayZero
    of_sheet: Callable[[str], SheetNotes]
    """Takes a sheet's name. No sheet is loaded until this has been called, so that its size has been checked."""


def check_grid(last_row: int, last_column: int, limits: Limits) -> None:
    """A sheet is held as a full grid, so one value in a far corner costs as much as all of them."""
    size = (last_row + 1) * (last_column + 1) * _BYTES_A_CELL
    limits.check("max_body", size, f"The sheet's grid, at {_BYTES_A_CELL} bytes a cell,")


def parser_for(start: Callable[[str, Attributes], None]) -> "expat.XMLParserType":
    """An XML parser that refuses a DOCTYPE. It gives names as they are written, with any prefix."""

    def refuse(*_: object) -> None:
        raise SourceError("The workbook's XML has a DOCTYPE, which none needs. Save it again.")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.StartDoctypeDeclHandler, parser.buffer_text = start, refuse, True
    return parser


def elements(file: IO[bytes]) -> list[tuple[str, Attributes]]:
    """The tag and the attributes of each element in a small file, in order and with no prefixes."""
    found: list[tuple[str, Attributes]] = []

    def start(tag: str, attributes: Attributes) -> None:
        found.append((local(tag), local_attributes(attributes)))

    parser_for(start).ParseFile(file)
    return found


def part_names(archive: ZipFile, links: str) -> dict[str, str]:
    """The file that each of a workbook's links leads to."""
    targets = {
        link["Id"]: link["Target"] for tag, link in elements(archive.open(links)) if tag == "Relationship"
    }
    return {key: target[1:] if target.startswith("/") else f"xl/{target}" for key, target in targets.items()}


def local(name: str) -> str:
    return name.rpartition(":")[2]


def local_attributes(attributes: Attributes) -> Attributes:
    return {local(name): value for name, value in attributes.items()}
