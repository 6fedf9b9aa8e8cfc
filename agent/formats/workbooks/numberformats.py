"""Number formats that change what a cell means."""

import re
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

BUILT_IN = {
    14: "m/d/yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "m/d/yy h:mm",
    45: "mm:ss",
}
"""The built-in formats that matter here, by their numbers in ECMA-376."""

_CODE = re.compile(r"0[0-]*0")
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^]\[]*]')
_LONGEST_DURATION = 1000  # days; more is a date whose format shows only its time


class NumberFormat(NamedTuple):
    code: str | None
    """The format's zeros and hyphens, if it has nothing else, as in 000-00."""
    has_day: bool
    has_clock: bool

    @property
    def matters(self) -> bool:
        return bool(self.code or self.has_clock)

    def text_for(self, number: float) -> str | None:
        """What the cell shows, if calamine would give another value."""
        if self.code and number >= 0 and number == int(number):
            # The digits fill the zeros from the right, and any left over go in front.
            digits = list(str(int(number)).zfill(self.code.count("0")))
            filled = [digits.pop() if sign == "0" else sign for sign in reversed(self.code)]
            return "".join([*digits, *reversed(filled)])
        if self.has_clock and not self.has_day and not 0 <= number < 1 and abs(number) < _LONGEST_DURATION:
            return duration_text(timedelta(milliseconds=round(number * 86_400_000)))
        return None


@lru_cache(maxsize=256)
def number_format(written: str) -> NumberFormat:
    bare, letters = re.sub(r'[\\"]|;@$', "", written), set(_LITERAL.sub("", written).lower())
    return NumberFormat(
        bare if _CODE.fullmatch(bare) else None, bool(letters & {"d", "y"}), bool(letters & {"h", "s"})
    )


def duration_text(duration: timedelta) -> str:
    minutes, seconds = divmod(abs(duration), timedelta(minutes=1))
    return f"{'-' * (duration.days < 0)}{minutes // 60}:{minutes % 60:02}:{str(seconds)[5:]}"
