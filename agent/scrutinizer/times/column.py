"""Whether a column holds dates or times, and in which formats.

Each order of day, month and year, in each likely language, is a hypothesis. The one that leaves the fewest
misfits wins. If two are left that read the values differently, the report asks.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import islice, pairwise
from typing import Any

from agent.scrutinizer.columns.types.reading import ColumnReading
from agent.scrutinizer.columns.values import Values
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.ambiguity import ambiguity_of
from agent.scrutinizer.times.epochs import count_formats
from agent.scrutinizer.times.hints import could_be_times, speaks_of_births
from agent.scrutinizer.times.hypothesis import Hypothesis
from agent.scrutinizer.times.years import without_unlikely_years
from agent.sdk import Column
from agent.values.times.calendars import LANGUAGES, NAME, day_names, month_names, name_key
from agent.values.times.epochs import ANY_YEAR, BARE_COUNTS, NEVER, USUAL_YEARS
from agent.values.times.format import CENTURY
from agent.values.times.reader import TimeReader, compile_format, kind_of, read_as_written, years_for
from agent.values.times.shape import ORDERS, is_year
from agent.values.times.years import HALF_A_YEAR, months_ahead

# The misfits after which a hypothesis stops looking for new formats, which is slow.
_MOST_MISFITS_IN_PROBE, _MOST_MISFITS_IN_ALL = 8, 50
_MOST_WORDS = 30  # twelve months, seven days and a few joining words; with more, it is prose
_MAY_HOLD_A_YEAR = re.compile(r"\d{4}|\d\W+\w+\W+\d\d")
_YEARS_CHECKED = 500
_STRAY_SHARE = 0.1
_LONGEST_PAUSE = 3  # months between neighbours in a feed that is in order


def read_times(values: Values, column: Column, answers: Answers) -> ColumnReading | None:
    counts, probe = values.counts, values.probe
    given = answers.format.split(" or ") if answers.format else count_formats(probe, column, answers)
    if not given and not could_be_times(probe, column, answers):
        return None
    hypotheses = _with_fewest(_hypotheses(probe, given, answers), lambda reading: len(reading.misfits))
    if len(hypotheses[0].reading.misfits) > len(probe) / 2 and not (given or answers.type):
        return None
    probed = set(probe)
    rest = [text for text in counts if text not in probed]
    for hypothesis in hypotheses:
        hypothesis.read(rest, learn=not given, most_misfits=_MOST_MISFITS_IN_ALL)
    best = _distinct(_with_fewest(hypotheses, lambda reading: reading.misfit_count(counts)))
    if not best[0].formats or (not (given or answers.type) and _are_codes(best[0])):
        return None
    likeliest = sorted(without_unlikely_years(best, list(counts)), key=_keeps_to_one_month)
    return _concluded(likeliest, list(counts), answers, speaks_of_births(column))


def _keeps_to_one_month(hypothesis: Hypothesis) -> bool:
    """Dates that are all in January, of several years, are far less likely than the first of each month."""
    dates = list(islice(hypothesis.reading.values.values(), _YEARS_CHECKED))
    return {iso[5:8] for iso in dates} == {"01-"} and len({iso[:4] for iso in dates}) > 1


def _hypotheses(probe: list[str], given: list[str], answers: Answers) -> Iterator[Hypothesis]:
    """A hypothesis for each likely language in each order that could matter, read on the probe."""
    century, years = answers.century or CENTURY, ANY_YEAR if answers.format else USUAL_YEARS
    for language in [answers.language] if answers.language else _languages(probe):
        for order in [answers.order] if answers.order else ORDERS:
            formats = [compile_format(text, language, century, years) for text in given]
            hypothesis = Hypothesis(order, language, century, formats)
            hypothesis.read(probe, learn=not given, most_misfits=_MOST_MISFITS_IN_PROBE)
            yield hypothesis
            if given or hypothesis.holds_in_any_order:
                break


def _with_fewest(
    hypotheses: Iterable[Hypothesis], misfits: Callable[[ColumnReading], int]
) -> list[Hypothesis]:
    counted = [(misfits(hypothesis.reading), hypothesis) for hypothesis in hypotheses]
    fewest = min(count for count, _ in counted)
    return [hypothesis for count, hypothesis in counted if count == fewest]


def _distinct(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """The hypotheses, less those that read every value as an earlier one does."""
    kept: list[Hypothesis] = []
    for hypothesis in hypotheses:
        if all(hypothesis.reading.values != other.reading.values for other in kept):
            kept.append(hypothesis)
    return kept


def _languages(probe: list[str]) -> list[str]:
    """The languages that know the most of the column's words. English goes without looking further."""
    words = {name_key(word) for text in probe for word in re.findall(NAME, text) if len(word) > 2}
    words -= {"utc", "gmt", "the"}
    unknown = words - month_names("en").keys() - day_names("en").keys()
    if not unknown or len(words) > _MOST_WORDS or not any(map(_MAY_HOLD_A_YEAR.search, probe)):
        return ["en"]
    known = {code: len(words & {*month_names(code), *day_names(code)}) for code in LANGUAGES}
    best = [code for code, count in known.items() if count == max(known.values())]
    return ["en"] if "en" in best else best


def _are_codes(hypothesis: Hypothesis) -> bool:
    """2009-10 and 2010-11 are seasons, and 3156-5 is no month."""
    dates = islice(hypothesis.reading.values.values(), _YEARS_CHECKED)
    years = [iso[:4] for iso in dates if iso[:4].isdigit()]
    if sum(not is_year(year) for year in years) > _STRAY_SHARE * len(years):
        return True
    spans = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in hypothesis.reading.values)
    return all(span and int(span[2]) == int(span[1]) + 1 for span in spans)


def _concluded(
    hypotheses: list[Hypothesis], texts: list[str], answers: Answers, are_births: bool
) -> ColumnReading:
    best = hypotheses[0]
    reading, written = best.reading, [form.text for form in best.formats]
    reading.type, reading.format = kind_of(best.formats), " or ".join(written)
    reading.options = {"format": written[0] if len(written) == 1 else written}
    if best.language != "en":
        reading.options["language"] = best.language
    if any("%y" in text for text in written):
        reading.options |= _two_digit_years(best.century, answers, are_births)
        reading.assumption = f"Two-digit years are read as {best.century} to {best.century + 99}."
    if written[0] in BARE_COUNTS and not answers.format:
        reading.options["years"] = list(USUAL_YEARS)
    if written == ["filetime"]:
        reading.take_as_null(NEVER)
    reading.ambiguity = ambiguity_of(hypotheses, answers, are_births)
    if reading.ambiguity is None and _needs_completing(reading, answers):
        _complete(reading, best, texts, answers)
    else:
        reading.read = partial(read_as_written, best.formats)
        reading.read_together = best.formats[0].read_together
    return reading


def _two_digit_years(century: int, answers: Answers, are_births: bool) -> dict[str, Any]:
    if answers.century == CENTURY:  # the default, but now it has been chosen
        return {"century": century, "latest_year": CENTURY + 99}
    if are_births and not answers.century:
        return {"century": century, "latest_year": date.today().year}
    return {"century": century}


def _needs_completing(reading: ColumnReading, answers: Answers) -> bool:
    return bool(answers.zone or answers.year) or "]" in "".join(reading.values.values())


def _complete(reading: ColumnReading, best: Hypothesis, texts: list[str], answers: Answers) -> None:
    """Read the values again with the year and zone that were given."""
    months = [int(iso[2:4]) for text in texts if (iso := reading.values.get(text, "")).startswith("-")]
    if months:
        reading.options["year"] = answers.year
    if months and isinstance(answers.year, int):
        reading.options |= {"month": months[0]} if _are_in_order(months) else {"runs_on": False}
    if answers.zone:
        reading.options["zone"] = answers.zone
    years = years_for(answers.year, None, reading.options.get("runs_on", True))
    reader = TimeReader(best.formats, answers.zone, years)
    known, reading.values = reading.values, {}
    reading.take((text for text in texts if text in known), reader.read)
    reading.well_formed = [text for text in reading.misfits if text in known]


def _are_in_order(months: list[int]) -> bool:
    """Only a feed in order of time can be seen to pass New Year."""
    if months == sorted(months) and any(after - before > HALF_A_YEAR for before, after in pairwise(months)):
        return False  # too sparse to follow, and it shows no New Year
    moves = [months_ahead(before, after) for before, after in pairwise(months)]
    jumps = sum(not 0 <= move <= _LONGEST_PAUSE for move in moves)
    return jumps <= max(1, _STRAY_SHARE * len(moves)) or max(moves) <= 0
