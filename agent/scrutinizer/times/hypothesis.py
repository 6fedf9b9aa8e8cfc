"""One way that a column of times could be written."""

import re
from dataclasses import dataclass, field

from agent.errors import Misfit
from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.values.columns import blocks_of
from agent.values.text.syntax import is_time_like
from agent.values.times.reader import AnyFormat, compile_format
from agent.values.times.shape import formats_for

_MAX_FORMATS = 6
_ORDER_IS_SHOWN = re.compile(r"^(?>.*?%Y).*%[mb]|^(?>.*?%b).*%Y|%G|%j")


@dataclass
class Hypothesis:
    order: str
    language: str
    century: int
    formats: list[AnyFormat] = field(default_factory=list)
    reading: ColumnReading = field(default_factory=lambda: ColumnReading("date"))

    def read(self, texts: list[str], learn: bool, most_misfits: int) -> None:
        """Read the texts, taking up a new format wherever none so far fits."""
        for block in blocks_of(texts):
            if self.formats and (isos := self.formats[0].read_together(block)):
                self.reading.values.update(zip(block, isos, strict=True))
            else:
                self._read_each(block, learn, most_misfits)

    def _read_each(self, texts: list[str], learn: bool, most_misfits: int) -> None:
        values, formats, misfits = self.reading.values, self.formats, self.reading.misfits
        for text in texts:
            for form in formats:
                if iso := form.read(text):
                    values[text] = iso
                    break
            else:
                if not (learn and len(misfits) < most_misfits and self._learn(text)):
                    self.reading.reject(text)

    def _learn(self, text: str) -> bool:
        if len(self.formats) >= _MAX_FORMATS or not is_time_like(text):
            return False
        for written in formats_for(text, self.order, self.language):
            try:
                form = compile_format(written, self.language, self.century)
            except Misfit:
                continue
            iso = form.read(text)
            if iso and all((form.kind == "time") == (other.kind == "time") for other in self.formats):
                self.formats.append(form)
                self.reading.values[text] = iso
                earlier = self.reading.misfits
                self.reading.values |= {other: read for other in earlier if (read := form.read(other))}
                earlier[:] = [other for other in earlier if other not in self.reading.values]
                return True
        return False

    @property
    def holds_in_any_order(self) -> bool:
        """Whether all values fit formats that no order of day and month could change."""
        fixed = all(_ORDER_IS_SHOWN.search(form.text) or form.kind == "time" for form in self.formats)
        return bool(self.formats) and fixed and not self.reading.misfits
