"""Two coordinates in one value."""

from typing import Any

from agent.sdk import FieldTokenizer, Misfit, Number, exact, shown


def read_pair(text: str) -> tuple[Number, Number]:
    """Two numbers with a comma between them, in brackets or not."""
    first, _, second = text.strip(" \t([])").partition(",")
    try:
        if not text.strip("0123456789.,-+eE \t([])"):  # or Python would also read `nan` and `1_0`
            return exact(first), exact(second)
    except (ValueError, ArithmeticError):
        pass
    raise Misfit(f"{shown(text)} is not two numbers with a comma between them")


def _out_of_range(longitude: Number, latitude: Number) -> Misfit:
    if not -180 <= longitude <= 180:
        return Misfit(f"the longitude {longitude} is not between -180 and 180")
    return Misfit(f"the latitude {latitude} is not between -90 and 90; are the two the other way round?")


class LatitudeLongitudeDecoder(FieldTokenizer):
    """Text `longitude,latitude`, longitude first, to two numbers."""

    examples = {"151.2092955,-33.8688": {"longitude": 151.2092955, "latitude": -33.8688}}

    longitude_first = True

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        pair = read_pair(value)
        longitude, latitude = pair if self.longitude_first else pair[::-1]
        if -180.0 <= longitude <= 180.0 and -90.0 <= latitude <= 90.0:
            return {"longitude": longitude, "latitude": latitude}
        raise _out_of_range(longitude, latitude)


class LatitudeFirstDecoder(LatitudeLongitudeDecoder):
    """Text `latitude,longitude` to two numbers."""

    examples = {"(-33.8688, 151.2093)": {"longitude": 151.2093, "latitude": -33.8688}}
    longitude_first = False
