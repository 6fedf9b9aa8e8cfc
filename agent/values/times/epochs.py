"""Times written as a count: Unix epochs, Windows' FILETIME and spreadsheet serial days."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from agent.values.times.zones import find_zone

_UNIX = datetime(1970, 1, 1)
# Where each count starts, and how many of its digits are a fraction of a second.
_TICKS = {
    "epoch_s": (_UNIX, 0),
    "epoch_ms": (_UNIX, 3),
    "epoch_us": (_UNIX, 6),
    "epoch_ns": (_UNIX, 9),
    "filetime": (datetime(1601, 1, 1), 7),
}
_DAY_ZERO = {
    "serial_date": datetime(1899, 12, 30),
    "serial_time": datetime(1899, 12, 30),
    "serial_date_1904": datetime(1904, 1, 1),
    "serial_time_1904": datetime(1904, 1, 1),
}
BARE_COUNTS = (*_TICKS, *_DAY_ZERO)
COUNTS = (*BARE_COUNTS, "dotnet")

USUAL_YEARS = (1990, 2040)
"""Outside these years, a count that nobody has described is more likely a placeholder, or in another unit."""
ANY_YEAR = (1, 9999)
NEVER = ("0", "9223372036854775807")
"""What Windows writes for no time."""

_FIRST_TRUE_SERIAL = datetime(1900, 3, 1)  # spreadsheets count a 29 February 1900, which never was
_COUNT = re.compile(r"\s*(-?)(0|[1-9][0-9]{0,20})(?:[.,]([0-9]{1,20}))?\s*")
_DOTNET = re.compile(r"\\?/Date\((-?[0-9]{1,14})(?:([-+][01][0-9])([0-5][0-9]))?\)\\?/")


def _dotnet(text: str) -> str | None:
    """The count is in UTC; an offset after it only says where the time was taken."""
    match = _DOTNET.fullmatch(text)
    if not match or int(match[1]) < -62_000_000_000_000:
        return None
    offset = f"{match[2]}:{match[3]}" if match[2] else "Z"
    moment = (_UNIX + timedelta(milliseconds=int(match[1]))).replace(tzinfo=UTC).astimezone(find_zone(offset))
    return moment.isoformat(timespec="milliseconds")[:23] + offset


class CountFormat:
    """Reads times that are written as a count, with the same methods as a `TimeFormat`."""

    whole_days = True

    def __init__(self, text: str, years: tuple[int, int] = USUAL_YEARS) -> None:
        self.text = text
        self.kind = "date" if text.startswith("serial_date") else "timestamp"
        self.has_zone = text not in _DAY_ZERO
        self._first, self._last = (f"{year:04}" for year in years)

    def read_together(self, texts: list[str]) -> None:
        """Counts are read one by one."""

    def read(self, text: str) -> str | None:
        if self.text == "dotnet":
            return _dotnet(text)
        if (match := _COUNT.fullmatch(text)) is None:
            return None
        sign, whole, fraction = match.groups("")
        try:
            iso = (self._ticks if self.has_zone else self._days)(
                sign + whole, fraction if fraction.strip("0") else ""
            )
        except OverflowError:
            return None
        return iso if iso and self._first <= iso[:4] <= self._last else None

    def _ticks(self, whole: str, fraction: str) -> str:
        start, digits = _TICKS[self.text]
        digits += len(fraction)
        seconds, rest = divmod(int(whole + fraction), 10**digits)
        clock = (start + timedelta(0, seconds)).isoformat()
        return f"{clock}.{rest:0{digits}}Z" if digits else f"{clock}Z"

    def _days(self, whole: str, fraction: str) -> str | None:
        milliseconds = round(Fraction(f"0.{fraction}0") * 86_400_000)
        moment = _DAY_ZERO[self.text] + timedelta(int(whole), milliseconds=milliseconds)
        if whole[0] == "-" or moment < _FIRST_TRUE_SERIAL:
            return None
        if self.kind == "date":
            return None if fraction else moment.date().isoformat()
        return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
