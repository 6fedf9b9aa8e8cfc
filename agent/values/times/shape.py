"""The format that one value's structure suggests: find its clock, then give the other parts their roles."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from agent.values.text.syntax import HALF_DAY, ORDINAL
from agent.values.times.calendars import EASTERN_DAY, NAME, day_names, month_names, name_key
from agent.values.times.zones import ZONE

ORDERS = ("dmy", "mdy", "ymd")

_UNIT_MARKS = frozenset("年月日년월일")
# Words that join the parts of a date and say nothing themselves.
FILLERS = _UNIT_MARKS | {
    "t", "at", "of", "the", "on", "de", "del", "d", "a", "as", "las", "la", "le", "um", "den", "uhr", "om",
    "kl", "klo", "alle", "ore", "h", "г", "р", "в", "о", "o", "r", "m", "года", "році", "року", "pukul",
}  # fmt: skip
_CLOCK = re.compile(
    rf"(?:(?P<early>[上下]午|午[前後]|오[전후])(?P<gap>\s?)|(?<![0-9])|(?<=^[0-9]{{8}}))"
    r"(?:(?P<H>[0-9]{1,2})(?P<mark>[-:._h]|[时時시]\s?)[0-9]{2}"
    r"(?:(?P<again>(?P=mark)|[m分분]\s?)[0-9]{2}(?P<point>[.,](?=[0-9])|:(?=[0-9]{3}))?(?(point)[0-9]+))?"
    r"(?P<unit>[s分秒분초])?"
    r"|(?P<packed>[0-9]{6}|[0-9]{4})(?P<tail>[.,][0-9]+|(?:[0-9]{3}){1,3})?"
    rf"|[0-9]{{1,2}}(?=\s?(?:{HALF_DAY})))(?![0-9])"
    rf"(?:(?P<pause>\s*)(?P<half>{HALF_DAY})(?![A-Za-z]))?(?:(?P<blank>\s*)(?P<zone>{ZONE}))?"
)
_TOKEN = re.compile(
    rf"(?P<number>[0-9]+)(?i:{ORDINAL})?|(?P<weekday>{EASTERN_DAY})|[（）]|(?P<word>[年月日년월일]|{NAME})|\s+|.",
    re.DOTALL,
)
_WEEK = re.compile(r"[0-9]{4}(-?)W[0-9]{2}\1[1-7]")
_LAST_ZONE = re.compile(rf"(?<=[0-9]{{4}} )(?:{ZONE})$")
_CLOCK_HERE, _ZONE_HERE = "\0", "\1"
# Digits with no colon pass for a clock only there.
_AFTER_A_WHOLE_DATE = re.compile(f"(?=.*%[YyG])(?=.*%[dju])[^{_CLOCK_HERE}]*[^/.]{_CLOCK_HERE}[^%]*$")


def formats_for(text: str, order: str, language: str) -> Iterator[str]:
    """Formats that the value might be in, likeliest first. Only reading it shows which are right."""
    text = text.strip()
    if _CLOCK_HERE in text or _ZONE_HERE in text:
        return
    yield from _date_formats(text, order, language)
    clocks = filter(None, (_CLOCK.match(text, start) for start in range(len(text))))
    for clock in sorted(clocks, key=lambda c: (c["mark"] != ":", -bool(c["again"]), -c.end(), c.start())):
        yield from _formats_around(clock, order, language)


def _formats_around(clock: re.Match[str], order: str, language: str) -> Iterator[str]:
    """The formats in which this is the value's clock."""
    rest = clock.string[: clock.start()] + _CLOCK_HERE + clock.string[clock.end() :]
    has_colon, has_half_day = clock["mark"] == ":", bool(clock["half"] or clock["early"])
    if has_colon and not clock["again"] and re.search(f":{_CLOCK_HERE}|{_CLOCK_HERE}:", rest):
        return  # only a piece of a longer clock
    if rest == _CLOCK_HERE:
        if has_half_day or clock["mark"] in (":", "时", "時"):
            yield _clock_format(clock)
        return
    for day in _date_formats(_LAST_ZONE.sub(_ZONE_HERE, rest), order, language):
        if has_colon or has_half_day or _AFTER_A_WHOLE_DATE.match(day):
            yield day.replace(_CLOCK_HERE, _clock_format(clock)).replace(_ZONE_HERE, "%z")


def _clock_format(clock: re.Match[str]) -> str:
    """Each group of the clock that took some text adds its part."""
    found = clock.groupdict("")
    seconds = "%S" if len(found["packed"]) == 6 else ""
    parts = {
        "early": f"%p{found['gap']}",
        "hour": "%I" if found["half"] or found["early"] else "%H",
        "packed": f"%M{seconds}",
        "tail": "%f" if found["tail"].isdigit() else ".%f",
        "mark": f"{found['mark']}%M",
        "again": f"{found['again']}%S",
        "point": f"{found['point']}%f",
        "unit": found["unit"],
        "half": " %p" if found["pause"] else "%p",
        "zone": " %z" if found["blank"] else "%z",
    }
    return "".join(part for group, part in parts.items() if group == "hour" or found[group])


def _date_formats(text: str, order: str, language: str) -> Iterator[str]:
    if week := _WEEK.match(text):
        if text[week.end() :] in ("", f"T{_CLOCK_HERE}", f" {_CLOCK_HERE}"):
            yield f"%G{week[1]}W%V{week[1]}%u{text[week.end() :]}"
        return
    tokens = list(_TOKEN.finditer(text))
    pieces = [" " if token[0].isspace() else token[0] for token in tokens]
    if not _name_words(tokens, pieces, language):
        return
    places = [place for place, token in enumerate(tokens) if token["number"]]
    numbers = [tokens[place]["number"] for place in places]
    between = ["".join(pieces[a + 1 : b]).strip() for a, b in pairwise(places)]
    if "%b" in pieces:
        choices = _roles_beside_month(numbers, order)
    else:
        choices = _NumericDate(numbers, between, order, _CLOCK_HERE in text).roles()
    for roles in choices:
        for place, role in zip(places, roles, strict=True):
            pieces[place] = role
        yield "".join(pieces)


def _name_words(tokens: list[re.Match[str]], pieces: list[str], language: str) -> bool:
    """Mark month and day names. False if the text holds anything that is no part of a date."""
    for place in reversed(range(len(tokens))):  # from the end, as Spanish "mar" is a day before a month
        word = tokens[place]["word"]
        if tokens[place]["weekday"]:
            pieces[place] = "%a"
        elif word is None:
            if not (tokens[place]["number"] or pieces[place] in " -/.,:_@[]()（）'T\0\1"):
                return False
        elif name_key(word) in month_names(language) and "%b" not in pieces:
            pieces[place] = "%b"
        elif name_key(word) in day_names(language) and "%a" not in pieces:
            pieces[place] = "%a"
        elif word not in FILLERS and name_key(word) not in FILLERS:
            return False
    return True


def is_year(number: str) -> bool:
    return len(number) == 4 and (1600 <= int(number) < 2200 or number in ("0001", "9999"))


def _roles_beside_month(numbers: list[str], order: str) -> list[list[str]]:
    if len(numbers) == 1:
        return [["%Y" if is_year(numbers[0]) else "%y" if order == "ymd" else "%d"]]
    if len(numbers) != 2:
        return []
    if is_year(numbers[0]) or is_year(numbers[1]):
        return [["%Y", "%d"] if is_year(numbers[0]) else ["%d", "%Y"]]
    return [["%y", "%d"] if order == "ymd" else ["%d", "%y"]]


@dataclass
class _NumericDate:
    """A date of numbers alone. How many there are, and which is a year, say what each can be."""

    numbers: list[str]
    between: list[str]
    order: str
    with_clock: bool

    def roles(self) -> list[list[str]]:
        by_count = {1: self._run_together, 2: self._two_parts, 3: self._three_parts}
        return by_count.get(len(self.numbers), list)()

    @property
    def _names_its_units(self) -> bool:
        return any(mark in _UNIT_MARKS for mark in self.between)

    @property
    def _in_order(self) -> list[str]:
        return [f"%{part}" for part in ("ymd" if self._names_its_units else self.order)]

    @property
    def _day_and_month(self) -> list[str]:
        return [role for role in self._in_order if role != "%y"]

    def _three_parts(self) -> list[list[str]]:
        first, second = self.between
        if not (self._names_its_units or _CLOCK_HERE in second or first == second != ","):
            return []
        if is_year(self.numbers[0]):
            return [["%Y", "%m", "%d"]]
        if is_year(self.numbers[2]):
            return [[*self._day_and_month, "%Y"]] if self.order != "ymd" else []
        return [self._in_order] if first != ":" else []

    def _two_parts(self) -> list[list[str]]:
        marks = ("-", "/", ".") if self.with_clock else ("-", "/")  # alone, 3.4 is a number
        if not (self._names_its_units or self.between[0] in marks):
            return []
        if is_year(self.numbers[0]):
            return [["%Y", "%j" if len(self.numbers[1]) == 3 else "%m"]]
        if is_year(self.numbers[1]):
            return [["%m", "%Y"]]
        return [self._day_and_month] if self.with_clock or self._names_its_units else []

    def _run_together(self) -> list[list[str]]:
        [digits] = self.numbers
        year_first, year_last = is_year(digits[:4]), self.order != "ymd" and is_year(digits[4:])
        by_length = {
            4: [("%m%d", self.with_clock)],
            6: [("".join(self._in_order), True)],
            8: [("%Y%m%d", year_first), ("".join(self._day_and_month) + "%Y", year_last)],
            10: [("%Y%m%d%H", year_first)],
        }
        return [[form] for form, possible in by_length.get(len(digits), ()) if possible]
