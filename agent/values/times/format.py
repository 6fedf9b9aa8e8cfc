"""One time format, compiled once: text in, ISO 8601 text out."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache

from agent.errors import Misfit, shown
from agent.values.text.syntax import HALF_DAY, HOUR, MINUTE, ORDINAL
from agent.values.times import together
from agent.values.times.calendars import EASTERN_DAY, NAME, month_names, name_key, weekday_of
from agent.values.times.zones import ZONE, offset_text

CENTURY = 1969  # the first of the hundred years that a two-digit year can mean
LATEST_YEAR = 2040  # past it, two digits are as likely a date of birth

_DIRECTIVES = {
    "Y": "[0-9]{4}",
    "y": "[0-9]{2}",
    "m": "[0-9]{1,2}",
    "d": "[0-9]{1,2}",
    "b": NAME,
    "a": f"{EASTERN_DAY}|{NAME}",
    "j": "[0-9]{3}",
    "G": "[0-9]{4}",
    "V": "[0-9]{2}",
    "u": "[1-7]",
    "H": "[01]?[0-9]|2[0-4]",
    "I": "0?[0-9]|1[0-2]",
    "M": MINUTE,
    "S": f"{MINUTE}|(?<=59.)60",  # a leap second
    "f": "[0-9]{1,12}",
    "p": HALF_DAY,
    "z": ZONE,
}
_PACKED = {"m": "[0-9]{2}", "d": "[0-9]{2}", "H": HOUR, "I": "0[0-9]|1[0-2]"}
_UNPADDED = {"M": "[0-5]?[0-9]", "S": f"{_DIRECTIVES['S']}|[0-9]"}
_ENDINGS = {"a": r"\.?", "b": r"\.?", "d": f"(?i:{ORDINAL})?"}
_SYNONYMS = {"%B": "%b", "%A": "%a", "%e": "%d", "%Z": "%z", "%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
_DATE_PARTS = "YymdbajGVu"
_NUMERIC = tuple(f"%{part}" for part in "YymdHIMS")


class TimeFormat:
    """A strftime-style format. A date with no year comes out as `--MM-DD`."""

    def __init__(self, text: str, language: str = "en", century: int = CENTURY) -> None:
        self.text, self.language, self.century = text, language, century
        pattern, parts = _compile(text)
        self._match = pattern.fullmatch
        self._date_parts = [part for part in _DATE_PARTS if part in parts]
        self._has_clock = bool(parts & set("HI"))
        self._day: Callable[..., str] = lru_cache(maxsize=4096)(self._read_day)
        self.kind = "date" if not self._has_clock else "timestamp" if self._date_parts else "time"
        self.has_zone = "z" in parts
        self.whole_days = bool(parts & set("djV"))
        is_whole = self.kind == "time" or parts >= set("Ymd")
        self._is_all_digits = is_whole and parts <= together.PARTS and ":%f" not in text

    def read(self, text: str) -> str | None:
        """The ISO 8601 text, or None if the text is not a real date or time in this format."""
        match = self._match(text)
        if match is None:
            return None
        day = ""
        if self._date_parts:
            day = self._day(match.group(*self._date_parts))
            if not day or not self._has_clock:
                return day or None
            day += "T"
        return self._with_clock(day, match)

    def read_together(self, texts: list[str]) -> list[str] | None:
        """What `read` gives for each text, or None unless all are plainly real and laid out alike."""
        match = self._match(texts[0]) if self._is_all_digits else None
        iso = self.read(texts[0]) if match else None
        return together.read_alike(texts, match, iso, self.kind) if match and iso else None

    def _with_clock(self, day: str, match: re.Match[str]) -> str | None:
        hour, minute, second, fraction, half, zone = match.group("H", "M", "S", "f", "p", "z")
        if half:
            afternoon = half[0] in "Pp下" or half[-1] in "後후"
            hour = str(int(hour) % 12 + 12 * afternoon)
        clock = f"{day}{hour.zfill(2)}:{(minute or '').zfill(2)}:{(second or '').zfill(2)}"
        if hour == "24" and not (clock := _end_of_day(clock, fraction)):
            return None
        if fraction:
            # After a colon stands a count of milliseconds, which may lack its zeros.
            is_a_count = len(fraction) < 3 and match.string[match.start("f") - 1] == ":"
            clock = f"{clock}.{fraction.zfill(3) if is_a_count else fraction}"
        return clock + offset_text(zone) if zone else clock

    def _read_day(self, written: tuple[str, ...]) -> str:
        """The date in ISO 8601, or empty text if there is no such day."""
        part = dict(zip(self._date_parts, written, strict=True))
        try:
            if "G" in part:
                return date.fromisocalendar(int(part["G"]), int(part["V"]), int(part["u"])).isoformat()
            year = int(part["Y"]) if "Y" in part else None
            if "y" in part:
                year = self.century + (int(part["y"]) - self.century) % 100
            if "j" in part and year is not None:
                day = date(year, 1, 1) + timedelta(int(part["j"]) - 1)
                return day.isoformat() if day.year == year else ""
            month = int(part["m"]) if "m" in part else month_names(self.language)[name_key(part["b"])]
            day = date(2000 if year is None else year, month, int(part.get("d", 1)))
            weekday = weekday_of(part["a"], self.language) if "a" in part else day.weekday()
        except (ValueError, KeyError, OverflowError):
            return ""
        if year is None:
            return "-" + day.isoformat()[4:]
        return day.isoformat()[: 10 if "d" in part else 7] if weekday == day.weekday() else ""


def _end_of_day(clock: str, fraction: str | None) -> str:
    """24:00 is the start of the next day. With no date it stays as it is; empty if it is later than that."""
    day = clock.removesuffix("24:00:00").removesuffix("T")
    if day == clock or (fraction or "").strip("0") or day.startswith(("-", "9999")):
        return ""
    return f"{date.fromisoformat(day) + timedelta(1)}T00:00:00" if day else clock


def swapped(form: str) -> str:
    """The format with day and month the other way round."""
    return re.sub("%[dm]", lambda part: "%m" if part[0] == "%d" else "%d", form)


@lru_cache(maxsize=512)
def _compile(text: str) -> tuple[re.Pattern[str], frozenset[str]]:
    plain = re.sub(r"%-?(.)", lambda match: _SYNONYMS.get(f"%{match[1]}", f"%{match[1]}"), text)
    tokens = re.findall(r"[.,:]%f|%.?|\s+|.", plain.strip())
    parts = [token[-1] for token in tokens if "%" in token and token != "%%"]
    _check(text, parts)
    neighbours = zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
    # Between colons, and after a date, a minute or a second that lacks its zero can mean nothing else.
    is_loose = "%M:%S" in plain and not set(parts).isdisjoint(_DATE_PARTS)
    directives = _DIRECTIVES | _UNPADDED if is_loose else _DIRECTIVES
    source = "".join(_expression(*trio, directives, has_fraction="f" in parts) for trio in neighbours)
    absent = "".join(f"(?P<{part}>)" for part in "MSfpz" if f"(?P<{part}>" not in source)
    return re.compile(rf"\s*+{source}{absent}\s*+"), frozenset(parts)


def _expression(before: str, token: str, after: str, directives: dict[str, str], has_fraction: bool) -> str:
    """The regular expression for one token of a format."""
    part = token[-1]
    if token.isspace():
        return r"\s*+" if after in ("%p", "%z") else r"\s++"
    if "%" not in token or token == "%%":
        return f"(?i:{re.escape(part)})"
    if len(token) == 3:
        return _optional_fraction(token[0])
    name = "H" if part == "I" else part
    if part in _PACKED and (before in _NUMERIC or after in _NUMERIC):
        return f"(?P<{name}>{_PACKED[part]})"
    ending = _optional_fraction("") if part == "S" and not has_fraction else _ENDINGS.get(part, "")
    return f"(?P<{name}>{directives[part]}){ending}"


def _optional_fraction(mark: str) -> str:
    return f"(?:[.,{mark}](?P<f>{_DIRECTIVES['f']}))?"


def _check(text: str, parts: list[str]) -> None:
    """Refuse a format that would drop or invent a part of the time."""
    for part in parts:
        if part not in _DIRECTIVES:
            known = " ".join(f"%{name}" for name in _DIRECTIVES)
            raise Misfit(f"the format {shown(text)} has the unknown part %{part}; the known ones are {known}")
    alike = "".join(parts).translate(str.maketrans("yb", "Ym"))
    day = "".join(sorted(part for part in alike if part in _DATE_PARTS))
    clock = "".join(sorted(part for part in alike if part not in _DATE_PARTS))
    whole_day = day in ("Ydm", "Yadm", "dm", "adm", "Yj", "GVu")
    whole_clock = re.fullmatch("(?:H(?:M(?:Sf?)?)?|I(?:M(?:Sf?)?)?p)z?", clock)
    if not ((whole_clock and (whole_day or not day)) or (not clock and (whole_day or day == "Ym"))):
        raise Misfit(f"the format {shown(text)} is not a whole date, time or both, such as %d/%m/%Y %H:%M")
