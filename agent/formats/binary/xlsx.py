"""Excel workbooks."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pydantic import Field as Option

from agent.formats.binary.sheets import TypedCell, read_sheet
from agent.formats.documents.jsonreader import read_events
from agent.formats.format import CouldWin, Reading
from agent.formats.reader import BATCH_RECORDS, Reader, Records
from agent.formats.sample import Sample
from agent.formats.tables.source import Tabular
from agent.formats.tables.table import Table
from agent.limits import Limits


class Xlsx(Tabular):
    """The first sheet that holds a table, or `sheet`. See [workbooks](#workbooks)."""

    names = ("xlsx",)
    title = "An Excel worksheet"
    cuttable = False
    signature = b"PK\x03\x04"

    sheet: str | None = Option(
        default=None, title="Sheet", description="The worksheet; by default the first with data."
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        source = cls.around(sample)
        sheets, rows = read_sheet(sample.data, source.sheet, sample.limits)
        others = f"Only the first sheet with data was read. Set sheet to read another: {', '.join(sheets)}."
        warnings = (others,) if len(sheets) > 1 and not source.sheet else ()
        yield Reading(source.with_table_in(list(islice(rows, source.reach))), warnings=warnings)

    def reader(self, limits: Limits) -> Reader:
        return _Reader(self, limits)

    def describe(self) -> str:
        return self.title + self.describe_header()

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(texts, limits)


class _Reader(Reader):
    """A workbook cannot be read in pieces, so its bytes are kept until the last has come."""

    def __init__(self, source: Xlsx, limits: Limits) -> None:
        super().__init__(limits)
        self._source = source
        self._pieces: list[bytes] = []

    def batches(self, data: bytes, final: bool) -> Iterator[Records]:
        self._pieces.append(data)
        self.limits.check("max_body", sum(map(len, self._pieces)), "The workbook")
        if not final:
            return
        _, rows = read_sheet(b"".join(self._pieces), self._source.sheet, self.limits)
        head = list(islice(rows, self._source.reach))
        table, out = Table(self, self._source), Records()
        body = table.start(head, out)
        rows = chain((row for row in head if row.line >= body), rows)
        while True:
            batch = list(islice(rows, BATCH_RECORDS))
            table.take(batch, out)
            if not batch:
                table.finish(out)
            for place, event in zip(out.places(), out.events, strict=True):
                event.update(
                    {name: cell.value for name, cell in event.items() if isinstance(cell, TypedCell)}
                )
                out.inputs[place] = dict(event)
            yield out
            if not batch:
                return
            out = Records()
