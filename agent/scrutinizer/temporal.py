"""Whether a column holds dates or times, and in which formats.

Each order of day, month and year, in each likely language, is a hypothesis. The one that leaves the fewest
misfits wins. If two are left that read the values differently, the report asks.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import islice, pairwise

from agent.errors import Misfit
from agent.scrutinizer.options import Answers
from agent.scrutinizer.reading import Doubt, Reading
from agent.sdk import Column
from agent.values.calendars import LANGUAGES, NAME, day_names, month_names, name_key
from agent.values.epochs import COUNTS
from agent.values.timeformat import CENTURY
from agent.values.times import Format, TimeReader, compile_format, kind_of
from agent.values.timeshape import ORDERS, formats_for
from agent.values.zones import AMBIGUOUS

_MAX_FORMATS = 6
_LATEST_YEAR = 2040
_DAY_WORDS = ("date", "day", "dt", "datetime", "timestamp", "fecha", "fec", "datum", "dob", "día", "data")
_TIME_WORDS = (
    *_DAY_WORDS, "time", "ts", "tstamp", "epoch", "unix", "utc", "at", "when", "created", "updated", "modified",
    "start", "end", "expires", "exp", "iat", "seen", "since", "rt", "hora", "zeit", "mtime", "ctime", "published",
)  # fmt: skip
_NOT_TIME_WORDS = (
    "id", "no", "num", "number", "code", "count", "total", "amount", "bytes", "size", "duration", "elapsed", "taken",
    "phone", "version", "per", "sku", "key", "offset", "balance", "sales", "volume", "ip", "cpu", "latency",
)  # fmt: skip
_TIME_LIKE = re.compile(r"\d[-/.:_ ,年月時时시h]+\w|[^\W\d][-/., ']*\d|\d\s?[^\W\d]{2}|\d{6}")
_BARE = re.compile(r"\s*\d+(?:[.,]\d+)?\s*")


@dataclass
class _Hypothesis:
    order: str
    language: str
    century: int
    formats: list[Format] = field(default_factory=list)
    reading: Reading = field(default_factory=lambda: Reading("date"))

    def read(self, texts: list[str], learn: bool, patience: int) -> "_Hypothesis":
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
        if len(self.formats) >= _MAX_FORMATS or len(text) > 80 or not _TIME_LIKE.search(text):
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


def read_times(
    counts: Mapping[str, int], probe: list[str], column: Column, answers: Answers
) -> Reading | None:
    """`counts` is in the order in which the values first came."""
    given = [answers.format] if answers.format else _count_formats(probe, column, answers)
    if not given and not _could_be_times(probe, column, answers):
        return None
    century = answers.century or CENTURY
    finalists: list[_Hypothesis] = []
    for language in [answers.language] if answers.language else _languages(probe):
        for order in [answers.order] if answers.order else ORDERS:
            formats = [compile_format(text, language, century) for text in given]
            hypothesis = _Hypothesis(order, language, century, formats).read(probe, not given, 8)
            finalists.append(hypothesis)
            if given or (
                hypothesis.formats and not hypothesis.turns_on_order and not hypothesis.reading.misfits
            ):
                break
    fewest = min(len(hypothesis.reading.misfits) for hypothesis in finalists)
    if fewest > len(probe) / 2 and not (answers.format or answers.type):
        return None
    probed = set(probe)
    rest = [text for text in counts if text not in probed]
    finalists = [h.read(rest, not given, 50) for h in finalists if len(h.reading.misfits) == fewest]
    fewest = min(hypothesis.reading.misfit_count(counts) for hypothesis in finalists)
    rivals: list[_Hypothesis] = []
    for hypothesis in finalists:
        values = hypothesis.reading.values
        if hypothesis.reading.misfit_count(counts) == fewest and all(
            values != rival.reading.values for rival in rivals
        ):
            rivals.append(hypothesis)
    if not rivals[0].formats or (not (given or answers.type) and _are_codes(rivals[0])):
        return None
    return _concluded(_without_unlikely_years(rivals, list(counts)), list(counts), answers)


def _hinted(column: Column, words: tuple[str, ...]) -> bool:
    said = column.says(words) or any(
        word.endswith(("date", "timestamp")) and word != "update" for word in column.words
    )
    glued = words is _TIME_WORDS and any(
        word.endswith("time") and word not in ("uptime", "runtime", "lifetime") for word in column.words
    )
    return bool(said or glued) and not _vetoed(column)


def _vetoed(column: Column) -> bool:
    """The last word of a header is its subject: `order_id_date` is a date, and `date_id` is not."""
    return bool(column.says(_NOT_TIME_WORDS)) and column.words[-1] not in (*_DAY_WORDS, "at", "ts")


def _count_formats(probe: list[str], column: Column, answers: Answers) -> list[str]:
    """A number is a time only between 1990 and 2040, and only if the header or the user says that it is one."""
    told = answers.type in ("date", "timestamp")
    for name in COUNTS:
        words = _DAY_WORDS if name.startswith("serial") else _TIME_WORDS
        if name == "dotnet" or told or _hinted(column, words):
            form = compile_format(name)
            fitting = [text for text in probe if form.read(text)]
            whole_days = name != "serial_date" or not any(
                compile_format("serial_time").read(t) and not form.read(t) for t in probe
            )
            # 2024011512 is in range as an epoch, but such a column has its date in plain sight.
            dated = all(re.match(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d", text) for text in fitting)
            if len(fitting) >= 0.8 * len(probe) and whole_days and not dated:
                return [name]
    return []


def _could_be_times(probe: list[str], column: Column, answers: Answers) -> bool:
    if answers.type:
        return True
    if sum(len(text) <= 80 and bool(_TIME_LIKE.search(text)) for text in probe) < len(probe) / 2:
        return False
    hinted = _hinted(column, _TIME_WORDS)
    bare = [text.strip() for text in probe if _BARE.fullmatch(text)]
    if len(bare) > len(probe) / 2:
        lengths = {len(re.split("[.,]", text)[0]) for text in bare}
        if lengths == {6}:
            return _hinted(column, _DAY_WORDS) and not all(
                re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])", text) for text in bare
            )
        # Serial numbers count up by one; dates that nobody has called dates must span months.
        months = {text[:6] for text in bare if text[:2] in ("19", "20")}
        return lengths <= {8, 12, 14, 17, 20, *[10] * hinted} and (
            hinted or (len(months) >= 3 and not _vetoed(column))
        )
    if all(re.fullmatch(r"\d\d?\.\d\d?\.\d\d", text) for text in probe) and any(
        len(text) < 8 for text in probe
    ):
        return hinted  # or else versions
    if all(re.fullmatch(r"\d{4}-\d{3,4}|\d{6,8}[-_]\d{4}", text) for text in probe):
        return hinted  # or else case numbers
    return not column.says(("version",)) or hinted


def _languages(probe: list[str]) -> list[str]:
    """The languages that know the most of the column's words. English goes without looking further."""
    words = {name_key(word) for text in probe for word in re.findall(NAME, text) if len(word) > 2}
    words -= {"utc", "gmt", "the"}
    unknown = words - month_names("en").keys() - day_names("en").keys()
    if not unknown or not any(re.search(r"\d{4}|\d\W+\w+\W+\d\d", text) for text in probe) or len(words) > 30:
        return ["en"]
    known = {
        code: sum(word in month_names(code) or word in day_names(code) for word in words)
        for code in LANGUAGES
    }
    best = [code for code, count in known.items() if count == max(known.values())]
    return ["en"] if "en" in best else best


def _are_codes(hypothesis: _Hypothesis) -> bool:
    """2009-10 and 2010-11 are seasons, and 3156-5 is no month."""
    years = [iso[:4] for iso in islice(hypothesis.reading.values.values(), 500) if iso[:4].isdigit()]
    if sum(not "1600" <= year < "2200" and year not in ("0001", "9999") for year in years) > len(years) / 10:
        return True
    spans = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in hypothesis.reading.values)
    return all(span and int(span[2]) == int(span[1]) + 1 for span in spans)


def _without_unlikely_years(rivals: list[_Hypothesis], texts: list[str]) -> list[_Hypothesis]:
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


def _are_months_of_years(hypothesis: _Hypothesis) -> bool:
    """Were the 19 in Oct-19 a day, then over many months some days would be early or late in theirs."""
    months = list(hypothesis.reading.values.values())
    years = {int(iso[:4]) for iso in months}
    varied = len({iso[5:] for iso in months}) >= 6 and len(years) >= 5
    return varied and (31 / (max(years) - min(years) + 1)) ** min(len(months), 100) > 1000


def _concluded(rivals: list[_Hypothesis], texts: list[str], answers: Answers) -> Reading:
    best = rivals[0]
    reading, written = best.reading, [form.text for form in best.formats]
    reading.type, reading.format = kind_of(best.formats), " or ".join(written)
    reading.options = {"format": written[0] if len(written) == 1 else written}
    if best.language != "en":
        reading.options["language"] = best.language
    if any("%y" in text for text in written):
        reading.options["century"] = best.century
        reading.assumption = f"Two-digit years are read as {best.century} to {best.century + 99}."
    reading.doubt = _rivalry(rivals) or _missing_part(best, answers)
    if reading.doubt is None and (
        answers.zone or answers.year or any(iso[-1] == "]" for iso in reading.values.values())
    ):
        _complete(reading, best, texts, answers)
    return reading


def _rivalry(rivals: list[_Hypothesis]) -> Doubt | None:
    if len(rivals) < 2:
        return None
    shared = [
        text for text in rivals[0].reading.values if all(text in rival.reading.values for rival in rivals)
    ]
    example = max(
        shared[:200] or rivals[0].reading.values,
        key=lambda text: len({r.reading.values.get(text) for r in rivals}),
    )
    by_language = len({rival.language for rival in rivals}) > 1
    names = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
    choices = [
        (
            f"{rival.language if by_language else names[rival.order]}: "
            f"{example} is {rival.reading.values.get(example)}",
            {"order": rival.order} | ({"language": rival.language} if by_language else {}),
        )
        for rival in rivals
    ]
    return Doubt(f"Which date is {example}?", choices)


def _missing_part(best: _Hypothesis, answers: Answers) -> Doubt | None:
    values = best.reading.values
    if not answers.year and (text := next((text for text, iso in values.items() if iso[0] == "-"), None)):
        this_year = date.today().year
        years = range(this_year, this_year - 3, -1)
        return Doubt(
            f"Which year is {text} in?",
            [(f"{year}: {year}{values[text][1:]}", {"year": year}) for year in years],
        )
    if not answers.century and "century" in best.reading.options:
        short = [form for form in best.formats if "%y" in form.text]
        for text, iso in values.items():
            if iso[:4] > str(_LATEST_YEAR) and any(form.read(text) for form in short):
                earlier = (f"{int(iso[:4]) - 100}{iso[4:]}", {"century": _LATEST_YEAR - 99})
                return Doubt(f"Which century is {text} in?", [earlier, (iso, {"century": CENTURY})])
    if not answers.zone and any(form.has_zone for form in best.formats):
        for text, iso in values.items():
            if iso[-1] == "]" and (name := iso[:-1].rpartition("[")[2]) in AMBIGUOUS:
                choices = [(f"{zone} ({offset})", {"zone": zone}) for zone, offset in AMBIGUOUS[name].items()]
                return Doubt(f"Which zone is the {name} in {text}?", choices)
    return None


def _complete(reading: Reading, best: _Hypothesis, texts: list[str], answers: Answers) -> None:
    """Read the values again with the year and zone that were given."""
    months = [int(iso[2:4]) for text in texts if (iso := reading.values.get(text, "")).startswith("-")]
    if months:
        # Only a feed in order of time can be seen to pass New Year.
        moves = [(after - before + 2) % 12 - 2 for before, after in pairwise(months)]
        in_order = sum(move < 0 or move > 3 for move in moves) <= max(1, len(moves) // 10) or max(moves) <= 0
        reading.options |= {"year": answers.year} | ({"month": months[0]} if in_order else {"runs_on": False})
    if answers.zone:
        reading.options["zone"] = answers.zone
    reader = TimeReader(best.formats, answers.zone, answers.year, None, reading.options.get("runs_on", True))
    known, reading.values = reading.values, {}
    reading.take((text for text in texts if text in known), reader.read)
