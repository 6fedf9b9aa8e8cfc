"""Helpers for the points and batches of FAXE since its 1.0, which are plain dicts.

Given a last argument that is not None, a helper sets something and returns the point or batch. Without one, it gets.
"""

from bisect import insort
from collections.abc import Iterable
from copy import deepcopy
from math import inf
from typing import Any

from agent.schema import Field

Data = dict[str, Any]


def _entry(holder: Data, key: str, new: Any) -> Any:
    if new is None:
        return holder.get(key)
    holder[key] = new
    return holder


class Point:
    """Helpers for a point: `{"ts": epoch milliseconds, "fields": event, "tags": {}, "dtag": None}`."""

    @staticmethod
    def new(ts: int | None = None) -> Data:
        return {"ts": ts, "fields": {}, "tags": {}, "dtag": None}

    @staticmethod
    def fields(point_data: Data, newfields: Data | None = None) -> Any:
        """Get a copy of the fields, or set them."""
        return dict(point_data["fields"]) if newfields is None else _entry(point_data, "fields", newfields)

    @staticmethod
    def value(point_data: Data, path: str, value: Any = None) -> Any:
        field, event = Field(path), point_data["fields"]
        if value is None:
            return field.get(event)
        if slots := field.slots(event):
            for holder, key in slots:
                holder[key] = value
        else:
            field.put(event, value, overwrite=True)
        return point_data

    @staticmethod
    def values(point_data: Data, paths: Iterable[str], value: Any = None) -> Any:
        """Get a list with the value at each path, or set them all."""
        found = [Point.value(point_data, path, deepcopy(value)) for path in paths]
        return found if value is None else point_data

    @staticmethod
    def default(point_data: Data, path: str, value: Any) -> Data:
        """Set a field that is missing or null."""
        if Point.value(point_data, path) is None:
            Point.value(point_data, path, value)
        return point_data

    @staticmethod
    def tags(point_data: Data, newtags: Data | None = None) -> Any:
        return _entry(point_data, "tags", newtags)

    @staticmethod
    def ts(point_data: Data, newts: float | None = None) -> Any:
        return _entry(point_data, "ts", None if newts is None else int(newts))

    @staticmethod
    def dtag(point_data: Data, newdtag: int | None = None) -> Any:
        return _entry(point_data, "dtag", newdtag)


class Batch:
    """Helpers for a batch: `{"points": [...], "start_ts": epoch milliseconds, "dtag": None}`."""

    @staticmethod
    def new(start_ts: int | None = None) -> Data:
        return {"points": [], "start_ts": start_ts, "dtag": None}

    @staticmethod
    def empty(batch_data: Data) -> bool:
        return not batch_data.get("points")

    @staticmethod
    def points(batch_data: Data, points: Iterable[Data] | None = None) -> Any:
        """Get a copy of the list of points, or set the points in order of time."""
        if points is None:
            return list(batch_data["points"])
        return _entry(batch_data, "points", sorted(points, key=_time_of))

    @staticmethod
    def value(batch_data: Data, path: str, value: Any = None) -> Any:
        """Get a list with each point's value, or set the value in every point."""
        found = [Point.value(point, path, deepcopy(value)) for point in batch_data["points"]]
        return found if value is None else batch_data

    @staticmethod
    def values(batch_data: Data, paths: list[str], value: Any = None) -> Any:
        """Get a list with each point's values by path, or set them in every point."""
        found = [Point.values(point, paths, value) for point in batch_data["points"]]
        return [dict(zip(paths, each, strict=True)) for each in found] if value is None else batch_data

    @staticmethod
    def default(batch_data: Data, path: str, value: Any) -> Data:
        for point in batch_data["points"]:
            Point.default(point, path, deepcopy(value))
        return batch_data

    @staticmethod
    def start_ts(batch_data: Data, newts: int | None = None) -> Any:
        return _entry(batch_data, "start_ts", newts)

    @staticmethod
    def dtag(batch_data: Data, newdtag: int | None = None) -> Any:
        return _entry(batch_data, "dtag", newdtag)

    @staticmethod
    def add(batch_data: Data, point: Data) -> Data:
        """Insert a point in order of time."""
        insort(batch_data.setdefault("points", []), point, key=_time_of)
        return batch_data


def _time_of(point: Data) -> float:
    """Points with no time come last."""
    return inf if point.get("ts") is None else float(point["ts"])
