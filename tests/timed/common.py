from datetime import UTC, datetime, timedelta

from tests.helpers import enrich

TEN = datetime(2026, 3, 1, 10, tzinfo=UTC)


def at(seconds):
    """So many seconds after ten o'clock."""
    return (TEN + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def reading(seconds, sensor="a", temp=1, **more):
    return {"ts": at(seconds), "sensor": sensor, "temp": temp} | more


def window(**options):
    return {"window": {"time": "ts", "size": "1m", "by": "sensor", "compute": {"n": "count()"}} | options}


def brief(windows):
    """Each one's minute, sensor and count."""
    return [(int(each["start"][14:16]), each["sensor"], each["n"]) for each in windows]


def messages(result):
    return [each["message"] for each in result["errors"]]


def column(step, events, name):
    result = enrich([step], events)
    assert result["errors"] == []
    return [each.get(name) for each in result["events"]]
