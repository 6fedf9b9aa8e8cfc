"""Whether a column holds dates or times, and in which formats.

Each order of day, month and year, in each likely language, is a hypothesis. The one that leaves the fewest
misfits wins. If two are left that read the values differently, the report asks.
"""

import re
from collections.abc import Mapping
from itertools import islice, pairwise

from agent.scrutinizer.columns.reading import Reading
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.ambiguity import doubt_about
from agent.scrutinizer.times.hints import could_be_times, count_formats
from agent.scrutinizer.times.hypothesis import Hypothesis, without_unlikely_years
from agent.sdk import Column
from agent.values.times.calendars import LANGUAGES, NAME, day_names, month_names, name_key
from agent.values.times.format import CENTURY
from agent.values.times.reader import TimeReader, compile_format, kind_of
from agent.values.times.shape import ORDERS


def read_times(
    counts: Mapping[str, int], probe: list[str], column: Column, answers: Answers
) -> Reading | None:
    """`counts` is in the order in which the values first came."""
    given = answers.format.split(" or ") if answers.format else count_formats(probe, column, answers)
    if not given and not could_be_times(probe, column, answers):
        return None
    century = answers.century or CENTURY
    finalists: list[Hypothesis] = []
    for language in [answers.language] if answers.language else _languages(probe):
        for order in [answers.order] if answers.order else ORDERS:
            formats = [compile_format(text, language, century) for text in given]
            hypothesis = Hypothesis(order, language, century, formats).read(probe, not given, 8)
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
    rivals: list[Hypothesis] = []
    for hypothesis in finalists:
        values = hypothesis.reading.values
        if hypothesis.reading.misfit_count(counts) == fewest and all(
            values != rival.reading.values for rival in rivals
        ):
            rivals.append(hypothesis)
    if not rivals[0].formats or (not (given or answers.type) and _are_codes(rivals[0])):
        return None
    return _concluded(without_unlikely_years(rivals, list(counts)), list(counts), answers)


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


def _are_codes(hypothesis: Hypothesis) -> bool:
    """2009-10 and 2010-11 are seasons, and 3156-5 is no month."""
    years = [iso[:4] for iso in islice(hypothesis.reading.values.values(), 500) if iso[:4].isdigit()]
    if sum(not "1600" <= year < "2200" and year not in ("0001", "9999") for year in years) > len(years) / 10:
        return True
    spans = (re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text) for text in hypothesis.reading.values)
    return all(span and int(span[2]) == int(span[1]) + 1 for span in spans)


def _concluded(rivals: list[Hypothesis], texts: list[str], answers: Answers) -> Reading:
    best = rivals[0]
    reading, written = best.reading, [form.text for form in best.formats]
    reading.type, reading.format = kind_of(best.formats), " or ".join(written)
    reading.options = {"format": written[0] if len(written) == 1 else written}
    if best.language != "en":
        reading.options["language"] = best.language
    if any("%y" in text for text in written):
        reading.options["century"] = best.century
        reading.assumption = f"Two-digit years are read as {best.century} to {best.century + 99}."
    reading.doubt = doubt_about(rivals, answers)
    if reading.doubt is None and (
        answers.zone or answers.year or any(iso[-1] == "]" for iso in reading.values.values())
    ):
        _complete(reading, best, texts, answers)
    return reading


def _complete(reading: Reading, best: Hypothesis, texts: list[str], answers: Answers) -> None:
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
