"""What depends on the time, with a clock that the test moves."""

from types import SimpleNamespace

import pytest

from agent.runtime.watching import flapping, recent
from agent.runtime.watching.recent import Recent, Share
from agent.values.durations import seconds_in


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    for module in (flapping, recent):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_recent_records_are_those_of_ten_seconds_and_at_least_a_hundred(clock):
    records = Recent(Share())
    records.add(Share(20_000, 20_000), "first")
    records.add(Share(0, 60), "first")
    assert records.share() == (20_000, 20_060)
    clock.now = 11
    assert records.share() == (40, 100)
    records.add(Share(0, 50), "first")
    assert records.share() == (0, 100)
    records.add(Share(1, 2), "second")
    assert records.share() == (1, 2)


def test_a_trouble_that_keeps_coming_back_is_over_ever_later(clock):
    troubles, lasted = flapping.Flapping(), []
    for pause in (1, 1, 1, 1, 2000, 1):
        clock.now += pause
        troubles.note(set(), set())
        start, lingering = clock.now, troubles.note({"late"}, {"late"})
        while lingering:
            clock.now += 1
            lingering = troubles.note(set(), set())
        lasted.append(clock.now - start)
    assert lasted == [0, 2, 4, 8, 0, 2]


def test_lengths_of_time():
    assert list(map(seconds_in, ["26h", "1h30m", "1.5 d", "500ms"])) == [93_600, 5400, 129_600, 0.5]
    for unclear in (26, "0s", "1M", "26 hours", "-5m"):
        with pytest.raises(ValueError, match="such as 90s"):
            seconds_in(unclear)
