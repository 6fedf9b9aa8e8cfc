"""The format that one value's structure suggests: find its clock, then give the other parts their roles."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agent.values.times.calendars import NAME, day_names, month_names, name_key
from agent.values.times.format import HALF_DAY, ORDINAL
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
_TOKEN = re.compile(rf"(?P<number>[0-9]+)(?i:{ORDINAL})?|(?P<word>{NAME})|\s+|.", re.DOTALL)
_WEEK = re.compile(r"[0-9]{4}(-?)W[0-9]{2}\1[1-7]")
_LAST_ZONE = re.compile(rf"(?<=[0-9]{{4}} )(?:{ZONE})$")
_CLOCK_HERE, _ZONE_HERE = "\0", "\1"


def formats_for(text: str, order: str, language: str) -> Iterator[str]:
    """Formats that the value might be in, likeliest first. Only reading it shows which are right."""
    text = text.strip()
    if _CLOCK_HERE in text or _ZONE_HERE in text:
        return
    yield from _date_formats(text, order, language)
    clocks = filter(None, (_CLOCK.match(text, start) for start in range(len(text))))
    for clock in sorted(clocks, key=lambda c: (c["mark"] != ":", -bool(c["again"]), -c.end(), c.start())):
        rest = text[: clock.start()] + _CLOCK_HERE + text[clock.end() :]
        if clock["mark"] == ":" and not clock["again"] and re.search(f":{_CLOCK_HERE}|{_CLOCK_HERE}:", rest):
            continue  # only a piece of a longer clock
        if rest == _CLOCK_HERE:
            if clock["mark"] in (":", "时", "時") or clock["half"] or clock["early"]:
                yield _clock_format(clock)
        else:
            # Digits with no colon pass for a clock only after a whole date.
            plain = clock["mark"] == ":" or clock["half"] or clock["early"]
            for day in _date_formats(_LAST_ZONE.sub(_ZONE_HERE, rest), order, language):
                if plain or re.match(
                    f"(?=.*%[YyG])(?=.*%[dju])[^{_CLOCK_HERE}]*[^/.]{_CLOCK_HERE}[^%]*$", day
                ):
                    yield day.replace(_CLOCK_HERE, _clock_format(clock)).replace(_ZONE_HERE, "%z")


def _clock_format(clock: re.Match[str]) -> str:
    text = "%I" if clock["half"] or clock["early"] else "%H"
    if clock["packed"]:
        text += "%M%S" if len(clock["packed"]) == 6 else "%M"
        if tail := clock["tail"]:
            text += "%f" if tail.isdigit() else ".%f"
    elif clock["mark"]:
        text += clock["mark"] + "%M"
        if clock["again"]:
            text += clock["again"] + "%S" + (clock["point"] + "%f" if clock["point"] else "")
        text += clock["unit"] or ""
    if clock["early"]:
        text = f"%p{clock['gap']}{text}"
    if clock["half"]:
        text += " %p" if clock["pause"] else "%p"
    if clock["zone"]:
        text += " %z" if clock["blank"] else "%z"
    return text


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
        choices = _numeric_roles(numbers, between, order, _CLOCK_HERE in text)
    for roles in choices:
        for place, role in zip(places, roles, strict=True):
            pieces[place] = role
        yield "".join(pieces)


def _name_words(tokens: list[re.Match[str]], pieces: list[str], language: str) -> bool:
    """Mark month and day names. False if the text holds anything that is no part of a date."""
    for place in reversed(range(len(tokens))):  # from the end, as Spanish "mar" is a day before a month
        word = tokens[place]["word"]
        if word is None:
            if not (tokens[place]["number"] or pieces[place] in " -/.,:_@[]()'T\0\1"):
                return False
        elif name_key(word) in month_names(language) and "%b" not in pieces:
            pieces[place] = "%b"
        elif name_key(word) in day_names(language) and "%a" not in pieces:
            pieces[place] = "%a"
        elif word not in FILLERS and name_key(word) not in FILLERS:
            return False
    return True


def _is_year(number: str) -> bool:
    return len(number) == 4 and (1600 <= int(number) < 2200 or number in ("0001", "9999"))


def _roles_beside_month(numbers: list[str], order: str) -> list[list[str]]:
    if len(numbers) == 1:
        return [["%Y" if _is_year(numbers[0]) else "%y" if order == "ymd" else "%d"]]
    if len(numbers) != 2:
        return []
    if _is_year(numbers[0]) or _is_year(numbers[1]):
        return [["%Y", "%d"] if _is_year(numbers[0]) else ["%d", "%Y"]]
    return [["%y", "%d"] if order == "ymd" else ["%d", "%y"]]


def _numeric_roles(numbers: list[str], between: list[str], order: str, with_clock: bool) -> list[list[str]]:
    marked = any(mark in _UNIT_MARKS for mark in between)
    by_order = [f"%{part}" for part in ("ymd" if marked else order)]
    day_and_month = [role for role in by_order if role != "%y"]
    lengths = [len(number) for number in numbers]
    if len(numbers) == 3 and (marked or _CLOCK_HERE in between[1] or between[0] == between[1] != ","):
        if _is_year(numbers[0]):
            return [["%Y", "%m", "%d"]]
        if _is_year(numbers[2]):
            return [[*day_and_month, "%Y"]] if order != "ymd" else []
        return [by_order] if between[0] != ":" else []
    if len(numbers) == 2 and (marked or between[0] in ("-", "/") or (with_clock and between[0] == ".")):
        if _is_year(numbers[0]):
            return [["%Y", "%j" if lengths[1] == 3 else "%m"]]
        if _is_year(numbers[1]):
            return [["%m", "%Y"]]
        return [day_and_month] if with_clock or marked else []
    if lengths == [8]:
        year_first = [["%Y%m%d"]] if _is_year(numbers[0][:4]) else []
        year_last = order != "ymd" and _is_year(numbers[0][4:])
        return year_first + ([["".join(day_and_month) + "%Y"]] if year_last else [])
    if lengths == [10] and _is_year(numbers[0][:4]):
        return [["%Y%m%d%H"]]
    if lengths == [6]:
        return [["".join(by_order)]]
    return [["%m%d"]] if lengths == [4] and with_clock else []
