"""`changes`, `previous`, `carry` and `duration`."""

import pytest

from agent.errors import PipelineError
from agent.pipeline import Environment, Pipeline
from tests.helpers import BUILT_INS, enrich, events_with_state
from tests.timed.common import at, column, messages, reading, window

CHANGES = {"changes": {"fields": "temp", "by": "sensor", "deadband": 0.5}}
PREVIOUS = {"previous": {"field": "temp", "by": "sensor", "as": "before"}}
CARRY = {"carry": {"fields": "temp", "by": "sensor"}}
DURATION = {"duration": {"time": "ts", "while": "temp > 0", "by": "sensor", "as": "s"}}


def series(*temps):
    return [reading(n, temp=temp) for n, temp in enumerate(temps)]


def test_a_deadband_counts_from_the_last_value_that_passed():
    temps = [20.1, 20.4, 20.6, 20.7, 20.3, None, None, "E42", "E42", 20]
    assert column(CHANGES, series(*temps), "temp") == [20.1, 20.7, None, "E42", 20]


def test_a_deadband_does_not_compare_text_that_spells_a_number():
    assert "convert it first" in messages(enrich([CHANGES], series("20.1")))[0]


def test_with_no_deadband_equal_values_are_no_change():
    step = {"changes": {"fields": ["temp", "sensor"]}}
    assert column(step, series(1, 1.0, True, {"a": 1, "b": 2}, {"b": 2, "a": 1}), "ts") == [
        at(0),
        at(2),
        at(3),
    ]


def test_each_key_goes_its_own_way():
    events = [
        reading(0, 1, 5),
        reading(1, "1", 6),
        reading(2, 1.0, None),
        reading(3, True, None),
        reading(4, "1", 7),
    ]
    assert column(PREVIOUS, events, "before") == [None, None, 5, None, 6]
    assert column(CARRY, events, "temp") == [5, 6, 5, None, 7]


def test_carry_fills_a_missing_field_with_a_copy():
    steps = [{"carry": {"fields": "a.b"}}, {"set": {"field": "a.b.n", "to": "a.b.n + 1"}}]
    events = enrich(steps, [{"a": {"b": {"n": 1}}}, {}, {}])["events"]
    assert events == [{"a": {"b": {"n": 2}}}] * 3


def test_a_duration_restarts_after_a_break():
    events = [
        reading(seconds, temp=temp)
        for seconds, temp in [(0, 1), (1.25, 1), (5, 0), (7, 1), (7, 1), (9007, 1)]
    ]
    assert column(DURATION, events, "s") == [0, 1.25, None, 0, 0, 9000]


def test_a_duration_refuses_an_event_out_of_order_but_outlasts_a_date_far_ahead():
    result = enrich([DURATION], [reading(seconds) for seconds in (0, 10, 5, 10**8, 20)])
    assert messages(result) == ["it is late: 5s earlier than its key's latest event"]
    assert [each["s"] for each in result["events"]] == [0, 10, 10**8, 20]


def test_a_record_that_fails_later_leaves_no_trace_and_fails_no_other():
    steps = [PREVIOUS, {"set": {"field": "x", "to": "1 / temp + 1 / before"}}]
    result = enrich(steps, series(1, 0, 2, 0, 4))
    assert [(each["temp"], each["before"]) for each in result["events"]] == [(1, None), (2, 1), (4, 2)]


@pytest.mark.parametrize("step", [CHANGES, PREVIOUS, CARRY, DURATION])
def test_state_goes_on_and_keys_have_a_bound(step, states):
    [(kind, options)] = step.items()
    events = series(1, 1.2, None, 3)
    steps = [{kind: options | {"max_keys": 1}}]
    one_by_one = [
        each
        for event in events
        for each in events_with_state(Pipeline(steps, Environment(BUILT_INS)), [event], states)
    ]
    result = enrich(steps, [*events, reading(9, "b")])
    assert (one_by_one, messages(result)) == (
        result["events"],
        ["its key is new, and the step has 1 keys already. Raise max_keys"],
    )


@pytest.mark.parametrize(
    "step", [{"previous": {"field": "email"}}, {"previous": {"field": "note"}}, {"carry": {"fields": "note"}}]
)
def test_a_mask_refuses_what_it_could_not_reach(step):
    with pytest.raises(PipelineError, match="Put the mask before"):
        enrich([step, {"rename": {"field": "x", "as": "y"}}, {"mask": {"fields": "email"}}], [])


def test_a_mask_may_follow_if_it_hides_the_key_or_the_copy_too():
    events = [{"email": "desk@example.org", "note": "by desk@example.org"}, {"email": "gate@example.org"}] * 2
    by_key = enrich([{"previous": {"field": "note", "by": "email"}}, {"mask": {"fields": "email"}}], events)
    both = enrich([{"previous": {"field": "email"}}, {"mask": {"fields": ["email", "previous"]}}], events)
    assert (by_key["events"][2]["previous"], "example" in str(by_key) + str(both)) == ("by ***", False)


@pytest.mark.parametrize(
    "steps",
    [
        [
            {"carry": {"fields": "note"}},
            {"set": {"field": "end", "to": "note[5:]"}},
            {"mask": {"fields": ["email", "note"]}},
        ],
        [window(by="note", compute={"email": "last(email)"}), {"mask": {"fields": "email"}}],
        [{"silence": {"after": "1m", "by": "topic"}}, {"mask": {"fields": "email"}}],
    ],
)
def test_masking_the_borrowed_field_too_is_not_always_enough(steps):
    with pytest.raises(PipelineError, match="Put the mask before"):
        enrich(steps, [])


def test_a_duration_spans_no_break_where_events_are_hours_apart():
    events = [reading(hours * 3600, temp=temp) for hours, temp in [(0, 1), (2, 0), (0.5, 1), (4, 1)]]
    result = enrich([DURATION], events)
    assert ([each["s"] for each in result["events"]], len(result["errors"])) == ([0, None, 0], 1)


def test_a_failed_record_leaves_no_trace_although_a_group_follows():
    steps = [CHANGES, {"cast": {"field": "c", "type": "integer"}}, {"batch": {"size": 2}}]
    assert [each["c"] for each in enrich(steps, [reading(0, c="x"), reading(1, c="1")])["events"]] == [1]


ANONYMOUS = {"set": {"field": "email", "value": "nobody", "overwrite": True}}
LAST_NOTE = window(by="email", compute={"note": "last(note)"})


@pytest.mark.parametrize(
    "steps",
    [
        [ANONYMOUS, LAST_NOTE],
        [ANONYMOUS, {"previous": {"field": "note", "by": "email"}}],
        [{"set": {"field": "to", "to": "to[:4]"}}, {"rename": {"field": "to", "as": "email"}}, LAST_NOTE],
        [{"switch": [{"when": "temp > 1", "steps": [ANONYMOUS]}]}, LAST_NOTE],
        [{"drop": {"fields": "email"}}, LAST_NOTE],
    ],
)
def test_a_mask_refuses_kept_text_that_may_hold_a_replaced_value(steps):
    with pytest.raises(PipelineError, match="the value that 'email' had before step 1"):
        enrich([*steps, {"mask": {"fields": "email"}}], [])


@pytest.mark.parametrize(
    "steps",
    [
        [ANONYMOUS, window(by="email")],
        [{"set": {"field": "temp", "to": "temp + 1"}}, {"filter": {"where": "temp"}}, LAST_NOTE],
    ],
)
def test_a_mask_of_the_key_may_follow_if_no_replaced_value_is_kept(steps):
    events = [reading(0, email="desk@example.org", note="by desk@example.org")]
    [event] = enrich([*steps, {"mask": {"fields": "email"}}], events)["events"]
    assert (event["email"], "desk" in str(event)) == ("***", False)
