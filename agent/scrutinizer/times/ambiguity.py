"""What a column of times leaves open, as questions."""

import re
from collections.abc import Mapping
from datetime import date
from functools import partial

from agent.scrutinizer.columns.types.reading import Ambiguity
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.hypothesis import Hypothesis
from agent.values.times.format import CENTURY, LATEST_YEAR, swapped
from agent.values.times.reader import AnyFormat, compile_format
from agent.values.times.zones import AMBIGUOUS

_YEARS_OFFERED = 3
_YEARS_PLANNED = 5
_DATE_AND_OFFSET = "%Y-%m-%d-%H:%M"
_WESTERN_OFFSET = re.compile(r"-(?:0[0-9]|1[0-2]):[03]0")
_EXAMPLES_TRIED = 200
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def ambiguity_of(hypotheses: list[Hypothesis], answers: Answers, are_births: bool) -> Ambiguity | None:
    """The first open question. The hypotheses fit equally well, and the first is the best guess."""
    if len(hypotheses) > 1:
        return _which_hypothesis(hypotheses)
    questions = (
        _half_converted,
        _borrowed_order,
        _offset_or_clock,
        _which_year,
        partial(_which_century, are_births),
        _which_zone,
    )
    return next(filter(None, (ask(hypotheses[0], answers) for ask in questions)), None)


def _half_converted(best: Hypothesis, answers: Answers) -> Ambiguity | None:
    """A spreadsheet that expects the other order makes dates of those that fit it, and leaves the rest as text."""
    own = [form for form in best.formats if form.text.startswith("%Y-%m-%d")]
    left = [form for form in best.formats if re.match(r"%[dm]\W%[dm]", form.text)]
    if answers.format or not (own and left):
        return None
    if (example := _converted_example(best.reading.values, own)) is None:
        return None
    turned = " or ".join(swapped(form.text) if form in own else form.text for form in best.formats)
    iso = best.reading.values[example]
    return Ambiguity(
        f"Only the dates that fit both orders of day and month were converted. Which date is {example}?",
        [
            (f"a spreadsheet swapped them: {iso[:5]}{iso[8:10]}-{iso[5:7]}{iso[10:]}", {"format": turned}),
            (f"as it stands: {iso}", {"format": best.reading.format}),
        ],
    )


def _converted_example(values: Mapping[str, str], iso_formats: list[AnyFormat]) -> str | None:
    """A date whose day is not its month, if the dates in these formats are just those that fit both orders."""
    converted = {text: iso for text, iso in values.items() if any(form.read(text) for form in iso_formats)}
    fit_both_orders = {text for text, iso in values.items() if iso[8:10] <= "12"}
    if fit_both_orders != converted.keys():
        return None
    return next((text for text, iso in converted.items() if iso[5:7] != iso[8:10]), None)


def _borrowed_order(best: Hypothesis, answers: Answers) -> Ambiguity | None:
    """That 01/13/2024 is month first says nothing about 03.04.2024, which some other program wrote."""
    styles: dict[str, list[AnyFormat]] = {}
    for form in best.formats:
        if style := re.match(r"%[dm](\W+)%[dm]", form.text):
            styles.setdefault(style[1], []).append(form)
    if len(styles) < 2 or answers.order or answers.format:
        return None
    for forms in styles.values():
        if example := _read_both_ways(forms, best):
            text, iso, other_iso = example
            turned = " or ".join(swapped(form.text) if form in forms else form.text for form in best.formats)
            choices = [(iso, {"order": best.order}), (other_iso, {"format": turned})]
            return Ambiguity(f"Which date is {text}?", choices)
    return None


def _read_both_ways(forms: list[AnyFormat], best: Hypothesis) -> tuple[str, str, str] | None:
    """A value with its two dates, if all in these formats can also be read the other way round."""
    others = [compile_format(swapped(form.text), best.language, best.century) for form in forms]
    readings = [
        (text, iso, other.read(text) or "")
        for text in best.reading.values
        for form, other in zip(forms, others, strict=True)
        if (iso := form.read(text))
    ]
    if not all(other for _, _, other in readings):
        return None
    return next((each for each in readings if each[1] != each[2]), None)


def _which_hypothesis(hypotheses: list[Hypothesis]) -> Ambiguity:
    readings = [hypothesis.reading.values for hypothesis in hypotheses]
    shared = [text for text in readings[0] if all(text in values for values in readings)]
    example = max(
        shared[:_EXAMPLES_TRIED] or readings[0],
        key=lambda text: len({values.get(text) for values in readings}),
    )
    by_language = len({each.language for each in hypotheses}) > 1
    choices = [
        (
            f"{each.language if by_language else _ORDER_NAMES[each.order]}: {example} is {values.get(example)}",
            {"order": each.order} | ({"language": each.language} if by_language else {}),
        )
        for each, values in zip(hypotheses, readings, strict=True)
    ]
    return Ambiguity(f"Which date is {example}?", choices)


def _which_year(best: Hypothesis, answers: Answers) -> Ambiguity | None:
    values = best.reading.values
    may_lack_it = not answers.year and any("%Y" not in form.text for form in best.formats)
    text = next((text for text, iso in values.items() if iso[0] == "-"), None) if may_lack_it else None
    if text is None:
        return None
    this_year = date.today().year
    years = range(this_year, this_year - _YEARS_OFFERED, -1)
    choices = [(f"{year}: {year}{values[text][1:]}", {"year": year}) for year in years]
    live = ("for a live feed: the year in which each record arrives", {"year": "arrival"})
    return Ambiguity(f"Which year is {text} in?", [*choices, live])


def _which_century(are_births: bool, best: Hypothesis, answers: Answers) -> Ambiguity | None:
    """No birth is in the future, and a column that reaches back to the last century seldom goes far into it."""
    short = [form for form in best.formats if "%y" in form.text]
    if not short or answers.century:
        return None
    values, this_year = best.reading.values, date.today().year
    looks_back = min(values.values(), default="2") < "2"
    planned = min(LATEST_YEAR, this_year + _YEARS_PLANNED) if looks_back else LATEST_YEAR
    latest = this_year if are_births else planned
    for text, iso in values.items():
        if iso[:4] > str(latest) and any(form.read(text) for form in short):
            earlier = (f"{int(iso[:4]) - 100}{iso[4:]}", {"century": latest - 99})
            return Ambiguity(f"Which century is {text} in?", [earlier, (iso, {"century": CENTURY})])
    return None


def _offset_or_clock(best: Hypothesis, answers: Answers) -> Ambiguity | None:
    """XML Schema writes a date's offset as in 2024-01-13-05:00. A few whole hours are that, not times of day."""
    if answers.format or answers.type or not any(form.text == _DATE_AND_OFFSET for form in best.formats):
        return None
    tails = {text.strip()[10:]: text for text in best.reading.values if len(text.strip()) > 10}
    if not all(map(_WESTERN_OFFSET.fullmatch, tails)):
        return None
    text = next(iter(tails.values()))
    as_clock = (f"a time of day: {best.reading.values[text]}", {"format": best.reading.format})
    as_offset = ("an offset: keep it as written", {"type": "text"})
    return Ambiguity(f"What is the end of {text}?", [as_offset, as_clock])


def _which_zone(best: Hypothesis, answers: Answers) -> Ambiguity | None:
    if answers.zone or not any(form.has_zone for form in best.formats):
        return None
    for text, iso in best.reading.values.items():
        if iso[-1] == "]" and (name := iso[:-1].rpartition("[")[2]) in AMBIGUOUS:
            choices = [(f"{zone} ({offset})", {"zone": zone}) for zone, offset in AMBIGUOUS[name].items()]
            return Ambiguity(f"Which zone is the {name} in {text}?", choices)
    return None
