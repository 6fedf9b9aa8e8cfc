"""What a window holds, when it closes, and which events are late."""

import json
from decimal import Decimal
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import PipelineError
from agent.export import export
from agent.formats import JSON_EVENTS
from agent.formats.documents.jsonreader import read_events
from agent.pipeline import Environment, Pipeline
from agent.pipeline.running.trace import trace
from agent.pipeline.steps.bykey.times import read_time
from agent.pipeline.steps.windows.timecolumn import read_times
from agent.values.numeric import arithmetic
from tests.helpers import BUILT_INS, enrich, events_with_state
from tests.timed.common import at, brief, column, messages, reading, window

SHAPE = {"ts": {"type": "text"}, "sensor": {"type": "text"}, "temp": {"type": "integer"}}
TYPED = {"timestamp": {"field": "ts", "format": "%Y-%m-%dT%H:%M:%S%z"}}


def computed(expression, values):
    [result] = column(
        window(compute={"x": expression}), [reading(n, temp=v) for n, v in enumerate(values)], "x"
    )
    return result


@pytest.mark.parametrize(
    ("expression", "values", "result"),
    [
        ("sum(temp)", [0.1, 0.2, None], 0.3),
        ("sum(temp)", [2**60, 1], 2**60 + 1),
        ("sum(temp)", [1e20, 0.1, -1e20], 0.1),
        ("sum(temp)", [Decimal("0.1234567890123456789"), 1], Decimal("1.1234567890123456789")),
        ("mean(temp)", [1, 2, None, 2], 5 / 3),
        ("stddev(temp)", [1e9 + 1, 1e9 + 2, 1e9 + 3], 1.0),
        ("stddev(temp)", [4], None),
        ("[count(), count(temp), count_distinct(temp)]", [1, 1.0, True, "1", None], [5, 4, 3]),
        ("[sum(temp), mean(temp), min(temp), first(temp), count(temp)]", [None], [None, None, None, None, 0]),
        ("[first(temp), last(temp)]", [None, "x", [1], None], ["x", [1]]),
        ("max(temp) - min(temp)", [9, 10, 9.5], 1),
        ("max(max(temp), 20)", [9, 10], 20),
        ("max(temp)", ["2026-03-01T12:00:00+02:00", "2026-03-01T11:00:00Z"], "2026-03-01T11:00:00Z"),
        ("count(1 if temp > 5 else None) / seconds_between(start, end)", [6, 7, 8, 1], 0.05),
        ("sum(sum(temp))", [[1, 2], [3]], 6),
    ],
)
@pytest.mark.usefixtures("numbers_as_steps_leave_them")
def test_aggregates(expression, values, result):
    found = computed(expression, values)
    assert (found, type(found)) == (result, type(result))


def test_first_and_last_go_by_time_and_then_by_order():
    events = [
        reading(5, temp="b"),
        reading(1, temp="a"),
        reading(1, temp="x"),
        reading(5, temp="c"),
        reading(3),
    ]
    assert column(window(compute={"x": "[first(temp), last(temp)]"}), events, "x") == [["a", "c"]]


def test_the_end_is_excluded_and_a_gap_gives_no_window():
    result = enrich([window()], [reading(0), reading(59.999), reading(60), reading(240)])
    assert brief(result["events"]) == [(0, "a", 2), (1, "a", 1), (4, "a", 1)]
    assert result["events"][0] == {"start": at(0), "end": at(60), "sensor": "a", "n": 2}
    assert result["counts"] == {"received": 4, "emitted": 3, "failed": 0, "dropped": 0, "windowed": 4}


def test_a_late_event_fails_and_says_how_late():
    result = enrich([window(grace="10s")], [reading(5), reading(69), reading(6), reading(70), reading(7.5)])
    assert brief(result["events"]) == [(0, "a", 2), (1, "a", 2)]
    assert messages(result) == [
        f"it is late: 1m 2.5s behind its key's time, with a grace of 10s, so its window from {at(0)} has closed"
    ]


def test_an_event_that_one_of_its_sliding_windows_lacks_goes_into_none():
    result = enrich([window(size="2m", every="1m")], [reading(60), reading(130), reading(70)])
    assert (brief(result["events"]), len(result["errors"])) == ([(0, "a", 1), (1, "a", 2), (2, "a", 1)], 1)


def test_a_slow_sensor_is_not_late_for_a_quick_one():
    result = enrich([window()], [reading(0, "slow"), reading(0), reading(600), reading(1, "slow")])
    assert (0, "slow", 2) in brief(result["events"])


@pytest.mark.parametrize("place", range(4))
def test_one_date_far_ahead_makes_nothing_late(place):
    events = [reading(0), reading(1), reading(2), reading(61)]
    events[place:place] = [reading(86_400 * 365 + 420)] * 2  # as a message that is sent twice
    result = enrich([window()], events)
    assert (result["errors"], brief(result["events"])) == ([], [(0, "a", 3), (1, "a", 1), (7, "a", 2)])


def test_a_leap_that_the_next_event_bears_out_closes_the_earlier_windows():
    result = enrich([window()], [reading(0), reading(1), reading(86_400), reading(86_401), reading(2)])
    assert [each["index"] for each in result["errors"]] == [4]


@pytest.mark.parametrize(
    ("options", "times", "bounds"),
    [
        (
            {"size": "1d"},
            ["2026-03-29T12:00:00Z"],
            [("2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00")],
        ),
        (
            {"size": "6h"},
            ["2026-03-29T03:59:00Z", "2026-03-29T04:00:00Z"],
            [
                ("2026-03-29T00:00:00+01:00", "2026-03-29T06:00:00+02:00"),
                ("2026-03-29T06:00:00+02:00", "2026-03-29T12:00:00+02:00"),
            ],
        ),
        (
            {"size": "1h"},
            ["2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"],
            [
                ("2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"),
                ("2026-10-25T02:00:00+01:00", "2026-10-25T03:00:00+01:00"),
            ],
        ),
        (
            {"size": "2d", "every": "1d"},
            ["2026-10-25T12:00:00Z"],
            [
                ("2026-10-24T00:00:00+02:00", "2026-10-26T00:00:00+01:00"),
                ("2026-10-25T00:00:00+02:00", "2026-10-27T00:00:00+01:00"),
            ],
        ),
        (
            {"size": "1h", "zone": "Asia/Kolkata"},
            ["2026-03-01T10:00:00Z"],
            [("2026-03-01T15:00:00+05:30", "2026-03-01T16:00:00+05:30")],
        ),
        (
            {"size": "1d", "zone": "America/Havana"},  # which has no midnight on that day
            ["2026-03-08T12:00:00Z"],
            [("2026-03-08T01:00:00-04:00", "2026-03-09T00:00:00-04:00")],
        ),
        (
            {"size": "1m", "zone": None},
            ["1969-12-31 23:59:59.999999999", "1970-01-01T00:00:60"],
            [("1969-12-31T23:59:00", "1970-01-01T00:00:00"), ("1970-01-01T00:00:00", "1970-01-01T00:01:00")],
        ),
        ({"size": "1d", "zone": None}, ["2026-03-01"], [("2026-03-01", "2026-03-02")]),
        ({"size": "250ms", "zone": None}, [at(0.3)], [("2026-03-01T10:00:00.25Z", "2026-03-01T10:00:00.5Z")]),
    ],
)
def test_where_windows_start_and_end(options, times, bounds):
    result = enrich([window(**{"zone": "Europe/Paris"} | options)], [{"ts": each} for each in times])
    assert [(each["start"], each["end"]) for each in result["events"]] == bounds


@pytest.mark.parametrize(
    "text",
    [
        at(1.5),
        "2026-03-01 10:00:00+0130",
        "0001-01-01T00:00:00",
        "2026-03-01t10:00:00z",
        "2026-03-01T24:00:00Z",
        "1772359200",
        "2026-03-01T10:00:00.9999999Z",
        "2026-03-01T10:00Z",
        "2026-03-01T10:00:00+01",
        "2026-03-01T10:00:00.Z",
        1772359200,
    ],
)
def test_times_read_together_are_those_read_alone(text):
    faults = {}
    times = read_times([text, text], faults, "ts")
    try:
        assert read_time(text) == (times.nanoseconds_of(times.marks[0]), times.kinds[0])
    except ValueError:
        assert list(faults) == [0, 1]


@pytest.mark.parametrize(
    ("options", "event", "message"),
    [
        ({}, {"ts": None}, "ts: the event has no time"),
        ({}, {"ts": 1772359200}, "convert it with a timestamp step first"),
        (
            {},
            {"ts": "2026-03-01T10:00:02"},
            "no offset, and its key's earlier events had a time with an offset",
        ),
        ({}, {"ts": "2026-03-01", "sensor": "b"}, "its windows must be whole days"),
        ({}, {"ts": "9999-12-31T23:59:59Z"}, "between the years 1 and 9999"),
        ({"zone": "UTC"}, {"ts": "2026-03-01T10:00:02", "sensor": "b"}, "cannot be placed in a zone"),
        ({"compute": {"n": "count()", "s": "sum(temp)"}}, {"temp": "7"}, "'7' is not a number"),
        ({"compute": {"n": "count()", "s": "max(temp)"}}, {"temp": "9"}, "neither a number nor a time"),
        ({"compute": {"n": "count()", "s": "sum(1 / temp)"}}, {"temp": 0}, "divides by zero"),
        ({"max_keys": 1}, {"sensor": "b"}, "Raise max_keys"),
        ({"max_windows": 1}, {"sensor": "b"}, "Raise max_windows"),
    ],
)
def test_an_event_that_cannot_go_in_fails_alone(options, event, message):
    result = enrich([window(**options)], [reading(1), reading(2) | event, reading(3)])
    assert (brief(result["events"]), [message in each for each in messages(result)]) == (
        [(0, "a", 2)],
        [True],
    )


def test_a_record_of_which_one_event_is_late_is_in_no_window():
    records = [{"items": [reading(n) for n in times]} for times in ([0, 61], [62, 1], [63])]
    steps = [{"explode": {"field": "items"}}, window(time="items.ts", by="items.sensor")]
    result = enrich(steps, records)
    assert [(each["items"], each["n"]) for each in result["events"]] == [({"sensor": "a"}, n) for n in (1, 2)]
    assert result["counts"] == {"received": 3, "emitted": 2, "failed": 1, "dropped": 0, "windowed": 2}


def test_a_window_that_fails_later_fails_no_record():
    steps = [window(), {"set": {"field": "x", "to": "1 / (n - 2)"}}, {"filter": {"where": "n < 3"}}]
    result = enrich(steps, [reading(n) for n in (0, 1, 60, 120, 121, 122)])
    [error] = result["errors"]
    assert (error["index"], error["step"], brief([error["input"]])) == (None, "set", [(0, "a", 2)])
    assert result["counts"] == {"received": 6, "emitted": 1, "failed": 1, "dropped": 0, "windowed": 6}


@pytest.mark.parametrize(
    ("options", "known"),
    [
        ({"compute": {"x": "sum(temp) / (count() - 2)"}}, {"sum(temp)": 3, "count()": 2}),
        ({"compute": {"x": "count_distinct(temp)", "n": "count()"}, "max_distinct": 1}, {"count()": 2}),
    ],
)
def test_a_window_that_cannot_be_computed_fails_with_what_is_known(options, known):
    [error] = enrich([window(**options)], [reading(0), reading(1, temp=2)])["errors"]
    assert (error["step"], error["input"].items() >= known.items()) == ("window", True)


def test_windows_of_windows_and_of_some_events():
    hours = window(time="start", size="1h", compute={"n": "sum(n)"}, when="end != None")
    result = enrich(
        [window(when="temp > 0"), hours], [reading(0), reading(1, temp=0), reading(60), reading(3600)]
    )
    assert [each.get("n") for each in result["events"]] == [None, 2, 1]


def test_a_key_that_makes_way_gets_no_window_twice(states):
    pipeline = Pipeline([window(max_keys=2)], Environment(BUILT_INS))
    runs = [[reading(0, "a"), reading(0, "b")], [reading(60, "c")], [reading(1, "a")], [reading(120, "a")]]
    found = [brief(events_with_state(pipeline, events, states)) for events in runs]
    assert found == [[(0, "a", 1), (0, "b", 1)], [(1, "c", 1)], [], [(2, "a", 1)]]


def test_the_schema_gives_a_table():
    compute = {"n": "count()", "total": "sum(temp)", "mean": "mean(temp)", "seen": "last(ts)"}
    pipeline = Pipeline({"steps": [TYPED, window(compute=compute)], "shape": SHAPE}, Environment(BUILT_INS))
    assert " ".join(export(pipeline, "postgresql").split()).split("( ")[1] == (
        '"start" TIMESTAMPTZ, "end" TIMESTAMPTZ, "sensor" TEXT, "n" BIGINT, "total" BIGINT, "mean" NUMERIC, '
        '"seen" TIMESTAMPTZ );'
    )


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ([window(every="2m")], "some events would be in no window"),
        ([window(size=60)], "not a length of time"),
        ([window(size="7h", zone="UTC")], "the same times each day"),
        ([window(zone="Europe/Pari")], "Europe/Paris"),
        ([window(time="temp")], "Convert it with a timestamp step"),
        ([window(compute={"sensor": "count()"})], "the field 'sensor' twice"),
        ([window(compute={"x": "temp"})], "as in last(temp)"),
        ([window(compute={"x": "avg(temp)"})], "Did you mean mean?"),
        ([window(compute={"x": "sum(tmp)"})], "Did you mean temp?"),
        ([window(compute={"x": "sum(sensor)"})], "sum cannot take text"),
        ([window(compute={"x": "count(temp > 5)"})], "false would be counted too"),
        ([window(), {"filter": {"where": "temp > 5"}}], "no field 'temp'"),
        ([{"try": {"steps": [window()]}}], "Put it after the try"),
        ([{"mask": {"fields": "sensor"}}, window()], "cannot be told apart"),
        (
            [window(by=[], compute={"a": "first(sensor)", "b": "last(sensor)"}), {"mask": {"fields": "a"}}],
            "mask 'b' too",
        ),
    ],
)
def test_mistakes_show_before_the_first_event(steps, problem):
    with pytest.raises(PipelineError) as raised:
        enrich({"steps": steps, "shape": SHAPE}, [])
    assert problem in str(raised.value)


def test_a_mask_of_the_key_reaches_what_was_computed():
    steps = [window(compute={"note": "last(note)"}), {"mask": {"fields": "sensor"}}]
    [event] = enrich(steps, [reading(0, "gate-7", note="gate-7 is open")])["events"]
    assert (event["sensor"], event["note"]) == ("***", "*** is open")


def test_a_trace_follows_a_record_into_its_windows():
    steps = [window(size="2m", every="1m"), {"filter": {"where": "n > 1"}}]
    pipeline = Pipeline(steps, Environment(BUILT_INS))
    texts = [json.dumps(each) for each in (reading(60, "b"), reading(61), reading(120), reading(300))]
    found = trace(pipeline, JSON_EVENTS, read_events(texts, pipeline.environment.limits), 1)
    assert (found["outcome"], brief(found["steps"][1]["events"])) == ("windowed", [(0, "a", 1), (1, "a", 2)])
    assert brief(found["events"]) == [(1, "a", 2)]


@given(
    st.lists(
        st.floats(-1e12, 1e12) | st.integers() | st.integers(-(10**16), 10**16).map(lambda n: n / 1e6),
        min_size=1,
    )
)
def test_a_total_is_what_adding_one_by_one_gives(numbers):
    expected = reduce(arithmetic.add, numbers, 0)
    assert (arithmetic.total(numbers), type(arithmetic.total(numbers))) == (expected, type(expected))
