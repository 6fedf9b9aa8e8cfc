"""One way that a column of times could be written, and how to tell which of two is meant."""

import re
from dataclasses import dataclass, field

from agent.errors import Misfit
from agent.scrutinizer.columns.reading import Reading
from agent.scrutinizer.times.hints import TIME_LIKE
from agent.values.times.reader import Format, compile_format
from agent.values.times.shape import formats_for

_MAX_FORMATS = 6


@dataclass
class Hypothesis:
    order: str
    language: str
    century: int
    formats: list[Format] = field(default_factory=list)
    reading: Reading = field(default_factory=lambda: Reading("date"))

    def read(self, texts: list[str], learn: bool, patience: int) -> "Hypothesis":
        """Read the texts, taking up a new format wherever none so far fits."""
        values, formats, misfits = self.reading.values, self.formats, self.reading.misfits
        for text in texts:
            for form in formats:
                if iso := form.read(text):
                    values[text] = iso
                    break
            else:
                if not (learn and len(misfits) < patience and self._learn(text)):
                    self.reading.reject(text)
        return self

    def _learn(self, text: str) -> bool:
        if len(self.formats) >= _MAX_FORMATS or len(text) > 80 or not TIME_LIKE.search(text):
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
                return True
        return False

    @property
    def turns_on_order(self) -> bool:
        return not all(
            re.search(r"%Y.*%m|%Y.*%b|%b.*%Y|%G|%j", form.text) or form.kind == "time"
            for form in self.formats
        )


def without_unlikely_years(rivals: list[Hypothesis], texts: list[str]) -> list[Hypothesis]:
    """Tell a two-digit year from a day: years keep to a narrow range, and sorted dates only rise."""
    first = [rival for rival in rivals if rival.order == "ymd"]
    last = [rival for rival in rivals if rival.order != "ymd"]
    if not first or not last:
        return rivals
    if not all(form.whole_days for form in first[0].formats):
        return first if _are_months_of_years(first[0]) else rivals
    if any(iso[0] == "-" for rival in rivals for iso in rival.reading.values.values()):
        return rivals
    if all(re.search(r"%d.?%b.?%y|%b.*%d.*%y|%d\.%m\.%y", form.text) for form in last[0].formats):
        return last  # 28-Nov-14 and 28.11.14 are not written the other way round
    first_days, last_days = (
        [h.reading.values[text][:10] for text in texts if text in h.reading.values]
        for h in (first[0], last[0])
    )
    sorted_first, sorted_last = (
        days in (sorted(days), sorted(days, reverse=True)) for days in (first_days, last_days)
    )
    count = min(len(set(first_days)), 100)
    if count >= 5 and sorted_first != sorted_last:
        return first if sorted_first else last
    first_span, last_span = (int(max(days)[:4]) - int(min(days)[:4]) + 1 for days in (first_days, last_days))
    if (first_span / last_span) ** count > 20:
        return last
    # Dates on the first of each month look like one year too, so a narrow range is not enough here.
    has_clock = len({iso[11:] for iso in first[0].reading.values.values()}) >= count > 1
    varied = len({day[:4] for day in first_days}) >= 8
    odds = (last_span / first_span) ** count
    return (
        first
        if (varied and odds > 1000) or (has_clock and odds > 20 and first_days[0][2:4] != "01")
        else rivals
    )


def _are_months_of_years(hypothesis: Hypothesis) -> bool:
    """Were the 19 in Oct-19 a day, then over many months some days would be early or late in theirs."""
    months = list(hypothesis.reading.values.values())
    years = {int(iso[:4]) for iso in months}
    varied = len({iso[5:] for iso in months}) >= 6 and len(years) >= 5
    return varied and (31 / (max(years) - min(years) + 1)) ** min(len(months), 100) > 1000
