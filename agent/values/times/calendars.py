"""Month and day names, from CLDR."""

import re
from functools import cache

from agent.values.names.words import fold

LANGUAGES = (
    "en", "de", "de_AT", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hr", "sl",
    "ru", "uk", "bg", "tr", "ro", "hu", "el", "id", "ms", "ca", "et", "lv", "lt", "ar", "hi",
)  # fmt: skip

NAME = r"[^\s\d\0-@\[-`{-~]+(?:-feira)?"  # letters, with their combining marks

# Chinese, Japanese and Korean put no blank before a weekday, and some of their signs also mean month or day.
EASTERN_DAY = (
    r"(?:星期|[周週]|礼拜|禮拜)[一二三四五六日天]|[月火水木金土日]曜日?|[월화수목금토일]요일"
    r"|(?<=[(（])[月火水木金土日一二三四五六월화수목금토일](?=[)）])"
)
_EASTERN_DAYS = {
    sign: day
    for week in ("一二三四五六日", "月火水木金土日", "월화수목금토일")
    for day, sign in enumerate(week)
}


def weekday_of(name: str, language: str) -> int:
    """Monday is 0. Raises KeyError if it is no day's name."""
    if re.fullmatch(rf"\(?(?:{EASTERN_DAY})\)?", f"({name})"):
        return _EASTERN_DAYS.get(name[0], _EASTERN_DAYS.get(name[-1], 6))
    return day_names(language)[name_key(name)]


def name_key(name: str) -> str:
    return fold(name).rstrip(".")


@cache
def month_names(language: str) -> dict[str, int]:
    names = _names(language, "months")
    # Exports cut names to three letters, whatever the language's own short forms are.
    for short in {name[:3] for name in names}:
        months = {month for name, month in names.items() if name.startswith(short)}
        if len(months) == 1:
            names.setdefault(short, months.pop())
    return names | {"en": {"sept": 9}, "de": {"mrz": 3}}.get(language, {})


@cache
def day_names(language: str) -> dict[str, int]:
    """Monday is 0."""
    return _names(language, "days") | ({"tues": 1, "thur": 3, "thurs": 3} if language == "en" else {})


def _names(language: str, unit: str) -> dict[str, int]:
    from babel import Locale

    contexts = getattr(Locale.parse(language), unit)
    return {
        name_key(found[-1]): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in contexts[context][width].items()
        if (found := re.findall(NAME, name))  # the last word: Catalan has "de gener"
    }
