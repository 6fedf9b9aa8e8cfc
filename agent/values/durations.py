"""Lengths of time as people write them in settings, such as 90s, 26h or 1h30m."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|[smhdw]) ?")


def seconds_in(duration: object) -> float:
    text = str(duration).strip()
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in _PART.findall(text))
    if _PART.sub("", text) or not seconds:
        raise ValueError(f"{duration!r} is not a length of time such as 90s, 15m, 26h or 7d.")
    return seconds


def in_words(seconds: float) -> str:
    """The length of time in the largest unit that gives a whole number, such as `26h`."""
    whole = (unit for unit in "dhm" if not seconds % _SECONDS[unit])
    unit = next(whole, "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"
