"""Coordinates, directions and shapes."""

import re

from agent.sdk import (
    Column,
    ColumnExample,
    Misfit,
    Number,
    NumberRecognizer,
    Recognizer,
    TokenizerName,
    Verdict,
)
from agent.tokenizers import LatitudeFirstDecoder, LatitudeLongitudeDecoder, WktPointDecoder
from agent.tokenizers.coordinates import read_position

_LATITUDE = ("latitude", "lat", "latitud", "breitengrad")
_LONGITUDE = ("longitude", "lon", "longitud", "lng", "long", "längengrad")
_ALSO_LENGTHS = ("long", "longitud")
_PRECISE_DECIMALS, _PRECISE_SHARE = 4, 0.8
_REGION_DEGREES = 10


class _Degrees(NumberRecognizer):
    """Most numbers are within range, so the header or the other half of the pair must speak too."""

    veto_words = ("id", "count", "term", "ms", "min", "minutes", "seconds", "error", "delta")
    axis: tuple[str, ...]
    other_axis: tuple[str, ...]
    other: str

    def judge(self, column: Column) -> Verdict | None:
        if column.says(self.veto_words):
            return None
        paired = [near for near in column.neighbours(2) if self.other in near.shares]
        word = column.says(self.header_words)
        if word in _ALSO_LENGTHS and not any(map(_says_latitude, paired)):
            return None
        is_fractional = any(number != int(number) for number in column.numbers)
        if word and (is_fractional or len(column.words) == 1):
            return Verdict(f"the values are in range and the header says '{word}'", 2.5)
        return self._as_an_axis(column, paired)

    def _as_an_axis(self, column: Column, paired: list[Column]) -> Verdict | None:
        partner = next((near for near in paired if near.says(self.other_axis)), None)
        if partner and column.says(self.axis) and _is_precise(column) and _is_precise(partner):
            return Verdict(
                f"the values are precise degrees, and '{partner.header}' beside it is the other axis"
            )
        return None


def _says_latitude(column: Column) -> bool:
    return column.says(_LATITUDE) is not None


def _is_precise(column: Column) -> bool:
    """Whether the numbers look like degrees from one region: many decimals, a narrow range, and away from zero."""
    precise = sum(len(cell.partition(".")[2]) >= _PRECISE_DECIMALS for cell in column.cells)
    sizes = [abs(float(number)) for number in column.numbers if number] or [0]
    is_one_region = max(sizes) - min(sizes) < _REGION_DEGREES
    is_far_from_zero = max(sizes) > _REGION_DEGREES
    return precise >= _PRECISE_SHARE * len(column.cells) and is_one_region and is_far_from_zero


class Latitude(_Degrees):
    short_name = "latitude"
    long_name = "Latitude"
    text_true = "is a latitude in degrees"
    header_words = _LATITUDE
    axis, other_axis, other = ("y", "northing"), ("x", "easting", *_LONGITUDE), "longitude"
    examples = ("-33.8688", "90")
    near_misses = ("90.01", "north")
    column_examples = (
        ColumnExample("pickupLat", ["41.88", "-33.87"]),
        ColumnExample("y", ["41.84788", "41.69243"], beside={"x": ["-87.62731", "-87.69538"]}),
        ColumnExample("platform", ["41.88", "-33.87"], means=False),
        ColumnExample("lat_error", ["0.5", "1.25"], means=False),
    )

    def test_number(self, value: Number) -> bool:
        return -90 <= value <= 90


class Longitude(_Degrees):
    short_name = "longitude"
    long_name = "Longitude"
    text_true = "is a longitude in degrees"
    header_words = _LONGITUDE
    axis, other_axis, other = ("x", "easting"), ("y", "northing", *_LATITUDE), "latitude"
    examples = ("151.2092955", "-180")
    near_misses = ("180.5",)
    column_examples = (
        ColumnExample("lng", ["151.21", "-87.63"]),
        ColumnExample("long", ["151.21", "-87.63"], beside={"lat": ["-33.87", "41.88"]}),
        ColumnExample("longitud", ["41.88", "33.87"], means=False),
    )

    def test_number(self, value: Number) -> bool:
        return -180 <= value <= 180


class Bearing(NumberRecognizer):
    short_name = "bearing"
    long_name = "Bearing"
    text_true = "is a compass bearing in degrees"
    header_words = (
        "bearing",
        "heading",
        "azimuth",
        "rumbo",
        "wind direction",
        "wind dir",
        "course over ground",
    )
    veto_words = ("id", "count", "level", "size", "temperature", "temp")
    examples = ("0", "359.5")
    near_misses = ("-1", "361")
    column_examples = (
        ColumnExample("heading", ["10", "359.5"]),
        ColumnExample("bearing_temp", ["10", "85.5"], means=False),
    )

    def test_number(self, value: Number) -> bool:
        return 0 <= value <= 360


class CoordinatePair(Recognizer):
    short_name = "coordinate_pair"
    long_name = "Coordinate pair"
    text_true = "is a latitude and a longitude, perhaps with an altitude"
    header_words = ("location", "coordinates", "coords", "position", "point", "geo", "gps", "ubicación")
    distinctive = True
    whole_lines = False
    examples = ("151.2092955,-33.8688", "(41.88, -87.63)", "41.88,-87.63,181")
    near_misses = ("1,250", "95.5,120.25", "41.88")
    column_examples = (
        ColumnExample("x", ["151.2093,-33.8688"]),
        ColumnExample("location", ["151.2,-33.8"]),
        ColumnExample("x", ["41.8827,-87.6233,181.5"]),
        ColumnExample("x", ["0.0123,-0.4567,9.8123"], means=False),
        ColumnExample("range", ["1.5,2.5"], means=False),
    )

    def test(self, cell: str) -> bool:
        if cell.count(",") not in (1, 2) or cell.count(".") not in (2, 3):
            return False
        try:
            small, large = sorted(abs(float(half)) for half in read_position(cell)[:2])
        except Misfit:
            return False
        return small <= 90 and large <= 180

    def judge(self, column: Column) -> Verdict | None:
        precise = sum(map(_is_a_precise_position, column.cells)) >= len(column.cells) / 2
        return super().judge(column) if precise or column.says(self.header_words) or _order(column) else None

    def tokenizers(self, column: Column) -> dict[str, TokenizerName]:
        pairs = [read_position(cell) for cell in column.cells if self.test(cell)]
        ways: dict[str, TokenizerName] = {}
        for label, tokenizer, half in (
            ("latitude first", LatitudeFirstDecoder, 0),
            ("longitude first", LatitudeLongitudeDecoder, 1),
        ):
            if all(-90 <= pair[half] <= 90 for pair in pairs):
                ways[label] = tokenizer
        said = _order(column)
        return {said: ways[said]} if said and said in ways else ways


def _is_a_precise_position(cell: str) -> bool:
    """An altitude has fewer decimals than the degrees before it; a sensor's three axes have as many."""
    decimals = [len(number.strip(" ([])").partition(".")[2]) for number in cell.split(",")]
    if len(decimals) == 3:
        return min(decimals[:2]) >= _PRECISE_DECIMALS > decimals[2] + 1
    return max(decimals) >= _PRECISE_DECIMALS - 1


def _order(column: Column) -> str | None:
    """Which half comes first, if the header names both, as `longlat` and `lat_lng` do."""
    text = "".join(word for word in column.words if word != "and")
    if re.search("lat(itude?)?(lon|lng)", text):
        return "latitude first"
    return "longitude first" if re.search("(lon|long|lng|longitude?)lat", text) else None


class GeometryWkt(Recognizer):
    short_name = "geometry_wkt"
    long_name = "Geometry"
    text_true = "is a geometry in Well-Known Text"
    whole_lines = False
    examples = ("POINT (-81.43 28.49)", "MULTIPOLYGON(((0 0,1 0,1 1,0 0)))")
    near_misses = ("POINT (of view)", "(1 2)")
    column_examples = (
        ColumnExample("x", ["POINT (1 2)"]),
        ColumnExample("x", ["POINT (1 2)", "unknown"], means=False),
    )
    _start = re.compile(
        r"(?i)(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON) ?(Z|M|ZM)? ?[( ]*\( ?-?[\d.]\S*+ -?[\d.]"
    )

    def test(self, cell: str) -> bool:
        return self._start.match(" ".join(cell[:200].split())) is not None

    def tokenizers(self, column: Column) -> dict[str, TokenizerName]:
        """A tokenizer is offered only for points in degrees. The points of a projected grid are out of range."""
        decode = WktPointDecoder().decode
        try:
            for cell in filter(self.test, column.cells):
                decode(cell)
        except Misfit:
            return {}
        return {"Point": WktPointDecoder}
