"""Times written as a count: Unix epochs and spreadsheet serial days."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from agent.values.times.zones import find_zone

_DIGITS = {"epoch_s": 0, "epoch_ms": 3, "epoch_us": 6, "epoch_ns": 9}
COUNTS = (*_DIGITS, "serial_date", "serial_time", "dotnet")

_UNIX = datetime(1970, 1, 1)
_SERIAL = datetime(1899, 12, 30)
# Outside 1990 to 2040 a count is more likely a placeholder, or in another unit.
_EARLIEST, _END = 631_152_000, 2_240_611_200
_COUNT = re.compile(r"\s*([1-9][0-9]{4,18})(?:[.,]([0-9]{1,20}))?\s*")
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
    """Has the same face as a TimeFormat."""

    whole_days = True

    def __init__(self, text: str) -> None:
        self.text = text
        self.kind = "date" if text == "serial_date" else "timestamp"
        self.has_zone = not text.startswith("serial")

    def read(self, text: str) -> str | None:
        if self.text == "dotnet":
            return _dotnet(text)
        match = _COUNT.fullmatch(text)
        if match is None:
            return None
        whole, fraction = match[1], match[2] or ""
        return self._epoch(whole, fraction) if self.has_zone else self._serial(whole, fraction)

    def _epoch(self, whole: str, fraction: str) -> str | None:
        cut = len(whole) - _DIGITS[self.text]
        if cut < 9 or not _EARLIEST <= int(whole[:cut]) < _END:
            return None
        fraction = whole[cut:] + (fraction if fraction.strip("0") else "")
        seconds = (_UNIX + timedelta(0, int(whole[:cut]))).isoformat()
        return f"{seconds}.{fraction}Z" if fraction else f"{seconds}Z"

    def _serial(self, whole: str, fraction: str) -> str | None:
        if not _EARLIEST <= (int(whole) - (_UNIX - _SERIAL).days) * 86_400 < _END:
            return None
        milliseconds = round(Fraction(f"0.{fraction}0") * 86_400_000)
        moment = _SERIAL + timedelta(int(whole), milliseconds=milliseconds)
        if self.kind == "date":
            return None if fraction.strip("0") else moment.date().isoformat()
        return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
