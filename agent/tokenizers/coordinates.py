"""Two coordinates in one value."""

import re
from typing import Any

from agent.errors import Misfit, shown
from agent.sdk import FieldTokenizer
from agent.values.numbers import Number, exact

_DEGREES = r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)"
_PAIR = re.compile(rf"\s*+[(\[]?\s*+{_DEGREES}\s*+,\s*+{_DEGREES}\s*+[)\]]?\s*+")


def read_pair(text: str) -> tuple[Number, Number]:
    match = _PAIR.fullmatch(text)
    if match is None:
        raise Misfit(f"{shown(text)} is not two numbers with a comma between them")
    return exact(match[1]), exact(match[2])


def _position(longitude: Number, latitude: Number) -> dict[str, Any]:
    if not -180 <= longitude <= 180:
        raise Misfit(f"the longitude {longitude} is not between -180 and 180")
    if not -90 <= latitude <= 90:
        raise Misfit(f"the latitude {latitude} is not between -90 and 90; are the two the other way round?")
    return {"longitude": longitude, "latitude": latitude}


class LatitudeLongitudeDecoder(FieldTokenizer):
    """Text `longitude,latitude`, longitude first, to two numbers."""

    examples = {"151.2092955,-33.8688": {"longitude": 151.2092955, "latitude": -33.8688}}

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        longitude, latitude = read_pair(value)
        return _position(longitude, latitude)


class LatitudeFirstDecoder(FieldTokenizer):
    """Text `latitude,longitude` to two numbers."""

    examples = {"(-33.8688, 151.2093)": {"longitude": 151.2093, "latitude": -33.8688}}

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        latitude, longitude = read_pair(value)
        return _position(longitude, latitude)
