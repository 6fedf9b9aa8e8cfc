"""Windows are those of a GROUP BY, however the events are cut, disordered within the grace, or interrupted."""

import json
import random
from decimal import Decimal

import duckdb
import pytest

from agent.pipeline import Environment
from tests.engine.world import Crash, Fate, Unhurried, World
from tests.helpers import BUILT_INS
from tests.timed.common import TEN, at, window

COMPUTE = {
    "n": ("count()", "count(*)"),
    "given": ("count(temp)", "count(temp)"),
    "total": ("sum(temp)", "sum(temp)"),
    "least": ("min(temp)", "min(temp)"),
    "greatest": ("max(temp)", "max(temp)"),
    "earliest": ("first(temp)", "first(temp ORDER BY ms, n) FILTER (temp IS NOT NULL)"),
    "latest": ("last(temp)", "last(temp ORDER BY ms, n) FILTER (temp IS NOT NULL)"),
    "codes": ("count_distinct(code)", "count(DISTINCT code)"),
    "mean": ("mean(temp)", "avg(temp)"),
    "deviation": ("stddev(temp)", "stddev_samp(temp)"),
}
ROUNDED = ("mean", "deviation")
QUERY = """
SELECT start, sensor, {columns}
FROM (SELECT unnest(
    from_json(?, '[{{"n":"int","ms":"bigint","sensor":"text","temp":"decimal(18,3)","code":"int"}}]'), recursive := true
))
JOIN (SELECT unnest(generate_series({first}, {last}, {every})) AS start) ON start <= ms AND ms < start + {size}
GROUP BY start, sensor ORDER BY start, sensor NULLS FIRST"""
TEN_MS = int(TEN.timestamp()) * 1000
HARMLESS = {"filter": {"where": "n >= 0"}}


def readings(chance, grace):
    """Each sensor has a pace of its own, and now and then a long gap. An event is held up by the grace at most."""
    clocks, events = dict.fromkeys(["a", "b", "c", None], 0), []
    for _ in range(150):
        sensor = chance.choice(list(clocks))
        clocks[sensor] += chance.choice([0, 250, 1000, 7000, 7000, 30_000] * 8 + [5_000_000])
        ms = clocks[sensor] - chance.randrange(0, grace + 1, 250)
        temp = chance.choice([None, chance.randrange(-50, 50), chance.randrange(-9999, 9999) / 1000, 0.1])
        code = chance.choice([None, 1, 2, 3])
        events.append(
            {
                "n": len(events),
                "ts": at(ms / 1000),
                "ms": TEN_MS + ms,
                "sensor": sensor,
                "temp": temp,
                "code": code,
            }
        )
    return events


def grouped(events, size, every):
    first = (TEN_MS - 600_000) // every * every
    columns = ", ".join(sql for _, sql in COMPUTE.values())
    query = QUERY.format(
        columns=columns, first=first, last=max(each["ms"] for each in events), every=every, size=size
    )
    return [
        {"start": at((start - TEN_MS) / 1000), "end": at((start + size - TEN_MS) / 1000), "sensor": sensor}
        | {
            name: pytest.approx(value) if name in ROUNDED else value
            for name, value in zip(COMPUTE, values, strict=True)
        }
        for start, sensor, *values in duckdb.execute(query, [json.dumps(events)]).fetchall()
    ]


def ended(world, steps):
    while True:
        try:
            (engine := world.engine(steps)).end_the_input()
            list(engine.run(Unhurried()))
            return world
        except Crash:
            pass


def exactly(event):
    """DuckDB has decimals for the floats."""
    return {
        name: Decimal(repr(value)) if type(value) is float and name not in ROUNDED else value
        for name, value in event.items()
    }


@pytest.mark.parametrize("seed", range(30))
def test_windows_equal_a_group_by(seed):
    chance = random.Random(seed)
    (size, every), grace = chance.choice([(60, 60), (7, 7), (60, 20), (50, 20)]), chance.choice([0, 5, 90])
    events = readings(chance, grace * 1000)
    compute = {name: ours for name, (ours, _) in COMPUTE.items()}
    steps = [window(size=f"{size}s", every=f"{every}s", grace=f"{grace}s", compute=compute)]
    fate = Fate(seed, crashes=0.02, outages=0.02)
    world = World(
        events,
        Environment(BUILT_INS),
        fate,
        largest=chance.choice([3, 12, 40]),
        batch=chance.choice([1, 5, 50]),
    )
    ended(world.run(steps, [HARMLESS, *steps]), steps)
    ours = sorted(map(exactly, world.table.rows), key=lambda each: (each["start"], each["sensor"] or ""))
    assert (world.failures, world.lost_states, fate.mishaps > 0) == ([], [], True)
    assert ours == grouped(events, size * 1000, every * 1000)


STEPS = [
    {"carry": {"fields": "temp", "by": "sensor"}},
    {"duration": {"time": "ts", "while": "code != 3", "by": "sensor"}},
    {"previous": {"field": "code", "by": "sensor"}},
    {"set": {"field": "ratio", "to": "1 / (previous - code) if n % 4 == 1 else 0"}},
    {"changes": {"fields": "temp", "by": "sensor", "deadband": 3}},
]


@pytest.mark.parametrize("seed", range(12))
def test_failures_and_late_events_do_not_depend_on_cuts_or_crashes_either(seed):
    events = readings(random.Random(seed), 9000)
    steps = STEPS + [window(size="10s", compute={"x": "[sum(duration), last(previous), count()]"})] * (
        seed % 2
    )
    steps = [steps[0], *steps[2:-1], window(size="5s")] if seed % 4 == 3 else steps
    calm = ended(World(events, Environment(BUILT_INS)).run(steps), steps)
    world = World(
        events, Environment(BUILT_INS), Fate(seed, crashes=0.02, outages=0.02), largest=40, batch=20
    )
    ended(world.run(steps, [HARMLESS, *steps]), steps)
    assert min(len(calm.failures), len(calm.table.rows)) > 5
    assert (world.table.rows, world.failures) == (calm.table.rows, calm.failures)
