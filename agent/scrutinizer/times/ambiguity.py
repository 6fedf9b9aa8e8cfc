"""What a column of times leaves open, as questions."""

import re
from datetime import date

from agent.scrutinizer.columns.reading import Doubt
from agent.scrutinizer.options import Answers
from agent.scrutinizer.times.hypothesis import Hypothesis
from agent.values.times.format import CENTURY
from agent.values.times.reader import Format, compile_format
from agent.values.times.zones import AMBIGUOUS

_LATEST_YEAR = 2040


def doubt_about(rivals: list[Hypothesis], answers: Answers) -> Doubt | None:
    return _rivalry(rivals) or _borrowed_order(rivals[0], answers) or _missing_part(rivals[0], answers)


def swapped(form: str) -> str:
    """The format with day and month the other way round."""
    return re.sub("%[dm]", lambda part: "%m" if part[0] == "%d" else "%d", form)


def _borrowed_order(best: Hypothesis, answers: Answers) -> Doubt | None:
    """That 01/13/2024 is month first says nothing about 03.04.2024, which some other program wrote."""
    styles: dict[str, list[Format]] = {}
    for form in best.formats:
        if style := re.match(r"%[dm](\W+)%[dm]", form.text):
            styles.setdefault(style[1], []).append(form)
    if len(styles) < 2 or answers.order or answers.format:
        return None
    for forms in styles.values():
        others = [compile_format(swapped(form.text), best.language, best.century) for form in forms]
        pairs = [
            (text, iso, other.read(text))
            for text in best.reading.values
            for form, other in zip(forms, others, strict=True)
            if (iso := form.read(text))
        ]
        differing = [pair for pair in pairs if pair[1] != pair[2]]
        if differing and all(other for _, _, other in pairs):
            text, iso, other_iso = differing[0]
            turned = " or ".join(swapped(form.text) if form in forms else form.text for form in best.formats)
            return Doubt(
                f"Which date is {text}?", [(iso, {"order": best.order}), (str(other_iso), {"format": turned})]
            )
    return None


def _rivalry(rivals: list[Hypothesis]) -> Doubt | None:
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


def _missing_part(best: Hypothesis, answers: Answers) -> Doubt | None:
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
