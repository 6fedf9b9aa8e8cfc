"""A position in one value."""

import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from agent.sdk import Entries, FieldTokenizer, Misfit, Notation, Number, exact

_NUMBER = r"[-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:e[-+]?[0-9]{1,2})?"
_POINT = re.compile(
    rf"(?:SRID=4326;)?POINT ?(?P<extra>ZM|Z|M)? ?(?:EMPTY|\( *(?P<numbers>{_NUMBER}(?: +{_NUMBER}){{1,3}}) *\))",
    re.IGNORECASE,
)
_BARE = Notation()
_BEYOND_THE_TWO = {
    "": ("altitude", "measure"),
    "Z": ("altitude",),
    "M": ("measure",),
    "ZM": ("altitude", "measure"),
}


def read_position(text: str) -> tuple[Number, ...]:
    """Two or three numbers with commas between them, in brackets or not."""
    first, _, second = text.strip(" \t([])").partition(",")
    try:
        if not text.strip("0123456789.,-+eE \t([])"):  # or Python would also read `nan` and `1_0`
            if "," not in second:
                return exact(first), exact(second)
            second, third = second.split(",")
            if "." in first and "." in second:  # or the commas may be decimal marks
                return exact(first), exact(second), exact(third)
    except (ValueError, ArithmeticError):
        pass
    raise Misfit.of_value(text, "is not two numbers with a comma between them, and perhaps an altitude")


def _position(longitude: Number, latitude: Number) -> dict[str, Any]:
    if -180.0 <= longitude <= 180.0 and -90.0 <= latitude <= 90.0:
        return {"longitude": longitude, "latitude": latitude}
    if not -180 <= longitude <= 180:
        raise Misfit.about(f"the longitude {longitude}", "the longitude", "is not between -180 and 180")
    raise Misfit.about(
        f"the latitude {latitude}",
        "the latitude",
        "is not between -90 and 90; are the two the other way round?",
    )


def _degrees(texts: Sequence[str], most: int) -> list[Any] | None:
    """The degrees, or None unless all texts are plain decimals in range."""
    numbers = _BARE.read_together(texts)
    are_decimals = numbers and "".join(texts).count(".") == len(texts)
    return numbers if numbers and are_decimals and -most <= min(numbers) <= max(numbers) <= most else None


class LatitudeLongitudeDecoder(FieldTokenizer):
    """Text `longitude,latitude`, longitude first, to two numbers. A third is the altitude."""

    examples = {"151.2092955,-33.8688": {"longitude": 151.2092955, "latitude": -33.8688}}

    longitude_first = True

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        numbers = read_position(value)
        position = (
            _position(numbers[0], numbers[1]) if self.longitude_first else _position(numbers[1], numbers[0])
        )
        return position if len(numbers) == 2 else position | {"altitude": numbers[2]}

    def decode_together(self, texts: list[str]) -> Entries | None:
        firsts, _, seconds = zip(*map(str.partition, texts, repeat(",")), strict=True)
        longitudes, latitudes = (firsts, seconds) if self.longitude_first else (seconds, firsts)
        entries = _degrees(longitudes, 180), _degrees(latitudes, 90)
        return {"longitude": entries[0], "latitude": entries[1]} if entries[0] and entries[1] else None


class LatitudeFirstDecoder(LatitudeLongitudeDecoder):
    """Text `latitude,longitude` to two numbers."""

    examples = {
        "(-33.8688, 151.2093)": {"longitude": 151.2093, "latitude": -33.8688},
        "-33.8688,151.2093,58.5": {"longitude": 151.2093, "latitude": -33.8688, "altitude": 58.5},
    }
    longitude_first = False


class WktPointDecoder(FieldTokenizer):
    """A point in Well-Known Text, in degrees, to its numbers. Its longitude comes first."""

    examples = {
        "POINT (151.2093 -33.8688)": {"longitude": 151.2093, "latitude": -33.8688},
        "SRID=4326;POINT Z (151.2 -33.8 58.5)": {"longitude": 151.2, "latitude": -33.8, "altitude": 58.5},
        "POINT EMPTY": None,
    }

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value.strip():
            return None
        if (match := _POINT.fullmatch(" ".join(value.split()))) is None:
            raise Misfit.of_value(value, "is not a point such as POINT (151.2 -33.8), with no SRID but 4326")
        if match["numbers"] is None:
            return None
        longitude, latitude, *others = map(exact, match["numbers"].split())
        names = _BEYOND_THE_TWO[(match["extra"] or "").upper()]
        if len(others) > len(names):
            raise Misfit.of_value(value, "has too many numbers")
        return _position(longitude, latitude) | dict(zip(names, others, strict=False))
