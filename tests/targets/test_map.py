"""The `map` step, as a user may write it."""

from decimal import Decimal

import pytest

from agent.errors import PipelineError
from tests.helpers import enrich


def mapped(events, *more, before=(), **fields):
    fields = {name.replace("__", "."): rule for name, rule in fields.items()}
    result = enrich([*before, {"map": {"fields": fields}}, *more], events)
    return result["events"], [each["message"] for each in result["errors"]]


@pytest.mark.parametrize(
    ("rule", "given", "expected"),
    [
        ({"type": "text"}, 12, "12"),
        ({"type": "integer"}, "22", 22),
        ({"type": "integer"}, 3.0, 3),
        ({"type": "decimal", "multiple_of": 0.01}, 19.99, 19.99),
        ({"type": "decimal"}, "0.12345678901234567890", Decimal("0.12345678901234567890")),
        ({"type": "boolean"}, "yes", True),
        ({"type": "date"}, "2024-03-13T00:00:00", "2024-03-13"),
        ({"type": "timestamp", "midnight": True}, "2024-03-13", "2024-03-13T00:00:00"),
        ({"type": "json"}, '{"a": 1}', {"a": 1}),
        ({"type": "json"}, "[draft] a", "[draft] a"),
        ({"type": "ip"}, "2001:db8::1", "2001:db8::1"),
        ({"allowed": ["tcp", "udp"]}, "TCP", "tcp"),
        ({"allowed": ["mb", "Mb"]}, "Mb", "Mb"),
        ({"min": 1, "max": 5}, 5, 5),
    ],
)
def test_a_value_is_converted_where_nothing_is_lost(rule, given, expected):
    assert mapped([{"a": given}], x={"from": "a", **rule}) == ([{"x": expected}], [])


@pytest.mark.parametrize(
    ("rule", "given", "why"),
    [
        ({"type": "integer"}, "007", "'007'"),
        ({"type": "integer"}, 2.5, "is not a whole number"),
        ({"type": "integer"}, True, "'true'"),
        ({"type": "text"}, [1], "is no single value"),
        ({"type": "date"}, "2024-03-13T09:00:00", "is not an ISO date"),
        ({"type": "date"}, "2024-03-13T00:00:00+01:00", "is not an ISO date"),
        ({"type": "timestamp"}, "2024-03-13", "is not an ISO timestamp"),
        ({"type": "timestamp", "zoned": True}, "2024-03-13T09:00:00", "has no offset"),
        ({"type": "timestamp", "zoned": False}, "2024-03-13T09:00:00Z", "has an offset"),
        ({"type": "ip"}, 7, "is not an IP address"),
        ({"min": 1}, 0, "is less than 1"),
        ({"max": 0.3}, 0.30000000000000004, "is more than 0.3"),
        ({"above": 0}, 0, "is not above 0"),
        ({"below": 10}, 10, "is not below 10"),
        ({"multiple_of": 0.01}, 1.005, "is no multiple of 0.01"),
        ({"min_length": 2}, "a", "is shorter than 2"),
        ({"max_length": 2}, "abc", "is longer than 2"),
        ({"pattern": "^[A-Z]+$"}, "a1", "does not match ^[A-Z]+$"),
        ({"allowed": ["mb", "Mb"]}, "MB", "is none of mb, Mb"),
        ({"pattern": "^[A-Z$]+$"}, "AB\n", "does not match"),
        ({"allowed": [1]}, True, "is none of 1"),
        ({"required": True}, None, "x is required, and the record has no value in a"),
    ],
)
def test_a_value_that_the_target_does_not_take_fails_its_record(rule, given, why):
    events, [message] = mapped([{"a": given}], x={"from": "a", **rule})
    assert not events and message.startswith("x") and why in message


def test_what_is_not_taken_stays_under_unmapped():
    events = [
        {"client": "192.0.2.1", "p": {"from": "192.0.2.2"}},
        {"p": {"from": "192.0.2.2"}},
        {"client": "-", "p": {"from": "gate", "n": 1}},
    ]
    assert mapped(events, source__ip={"maybe_from": ["client", "p.from"], "type": "ip"})[0] == [
        {"source": {"ip": "192.0.2.1"}, "unmapped": {"p": {"from": "192.0.2.2"}}},
        {"source": {"ip": "192.0.2.2"}},
        {"unmapped": events[2]},
    ]


def test_fields_may_swap_share_a_source_or_come_from_a_list():
    events, _ = mapped(
        [{"a": 1, "b": 2, "at": [3, 4], "unmapped": 5}],
        a={"from": "b"},
        b={"from": "a"},
        c={"from": "a", "type": "text"},
        d={"from": "at[1]"},
    )
    assert events == [{"a": 2, "b": 1, "c": "1", "d": 4, "unmapped": {"at": [3, 4], "unmapped": 5}}]


def test_a_respelt_value_is_kept_as_it_was_written_too():
    rule = {"from": "proto", "spellings": {"6": "tcp"}, "type": "text"}
    assert mapped([{"proto": 6}, {"proto": "udp"}], t=rule)[0] == [
        {"t": "tcp", "unmapped": {"proto": 6}},
        {"t": "udp"},
    ]


def test_null_is_a_value_only_where_the_target_says_so():
    rules = {
        "plain": {"from": "a"},
        "open": {"from": "a", "nullable": True},
        "always": {"from": "a", "nullable": True, "required": True},
        "usual": {"from": "a", "value": "web"},
    }
    assert mapped([{"a": None}, {}], **rules)[0] == [
        {"open": None, "always": None, "usual": "web"},
        {"always": None, "usual": "web"},
    ]


def test_a_field_may_be_required_only_in_its_object():
    rules = {"home__town": {"from": "t", "required_in": "home"}, "home__street": {"from": "s"}}
    assert mapped([{}, {"s": "High St"}], **rules) == (
        [{}],
        ["home.town is required, and the record has no value in t"],
    )


def test_a_source_may_count_only_beside_another():
    rule = {"maybe_from": "status", "beside": {"status": "method"}}
    events, _ = mapped([{"method": "GET", "status": 200}, {"status": 203}], code=rule)
    assert [each.get("code") for each in events] == [200, None]


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("Failed password for root", "failure"),
        ("Accepted password for failed from gate", "success"),
        ("the backup failed: disk full", "failure"),
        ("first try failed, second succeeded", None),
        ("12 passed, 0 failed", None),
        ("tests failed: 0", None),
        ("the job has not failed", None),
        ("the backup wasn't one that succeeded", None),
        ("Invalid user succeeded from gate", None),
        ("job finished, failed jobs: 0", None),
        ("reset failed login counter", None),
        ("Invalid user a succeeded from gate", None),
        ("nothing failed", None),
        ("Failed over to the replica", None),
        ("login failed: 0 attempts left", "failure"),
        ("no route to gate, connect failed", "failure"),
        ("GET /jobs/failed failed=0", None),
        ('searched for "login failed" twice', None),
    ],
)
def test_a_phrase_gives_a_value_only_where_the_message_states_it(message, outcome):
    rule = {
        "phrases": {"failure": "failed", "success": ["accepted password", "succeeded"]},
        "phrases_in": "m",
    }
    [event], _ = mapped([{"m": message}], outcome=rule)
    assert event.get("outcome") == outcome


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"unmapped__a": {}}, "cannot be a field of the target"),
        ({"a": {}, "a__b": {}}, "is the place of another"),
        ({"a": {"from": "b[*]"}}, "is several values"),
        ({"a": {"pattern": "("}}, "malformed"),
        ({"a": {"type": "integer", "value": "x"}}, "'x'"),
        ({"a": {"from": "b", "beside": {"c": "d"}}}, "c is none of the field's sources"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(fields, why):
    with pytest.raises(PipelineError, match=why):
        mapped([], **fields)


def test_a_later_mask_finds_what_was_made_from_its_field():
    made = [{"set": {"field": "initials", "to": "upper(name) + '!'"}}]
    events, _ = mapped(
        [{"name": "al", "user": 7}], {"mask": {"fields": "user.name"}}, before=made,
        user__name={"from": "name"}, user__id={"from": "user"},
    )  # fmt: skip
    assert events == [{"user": {"name": "***", "id": 7}, "unmapped": {"initials": "***"}}]


def test_a_later_mask_finds_a_piece_that_came_out_of_params():
    event = {"owner": "Mara Quill", "message": "moved by Mara Quill"}
    before = [{"params": {"templates": "moved by %{first} %{last}"}}]
    rules = {"who": {"from": "owner"}, "given": {"maybe_from": "params.first"}}
    [event], _ = mapped([event], {"mask": {"fields": "who"}}, before=before, **rules)
    assert event == {
        "who": "***",
        "given": "***",
        "unmapped": {"message": "moved by ***", "params": {"last": "***"}},
    }


def test_a_later_mask_hides_what_did_not_fit_its_field():
    events = [{"client": "dsl-77.example", "note": "from dsl-77.example"}, {"client": ["a"], "n": 1}] * 20
    rule = {"maybe_from": "client", "type": "ip"}
    found, _ = mapped(events, {"mask": {"fields": "source.ip"}}, source__ip=rule)
    assert found[:2] == [
        {"unmapped": {"client": "***", "note": "from ***"}},
        {"unmapped": {"client": "***", "n": 1}},
    ]


@pytest.mark.parametrize(
    "moving", [{"map": {"fields": {"born": {"from": "dob"}}}}, {"rename": {"field": "dob", "as": "born"}}]
)
def test_a_later_mask_finds_a_moved_date_as_it_was_written(moving):
    steps = [{"timestamp": {"field": "dob", "format": "%d/%m/%Y"}}, moving, {"mask": {"fields": "born"}}]
    [event] = enrich(steps, [{"dob": "14/04/1975", "note": "born 14/04/1975"}])["events"]
    assert event.get("unmapped", event)["note"] == "born ***"


@pytest.mark.parametrize("option", ["from", "maybe_from"])
def test_a_later_mask_hides_a_messages_further_values_of_its_field(option):
    before = [{"params": {"naming": "roles"}}]
    events, _ = mapped(
        [{"message": "merged user=opsa user=opsb"}],
        {"mask": {"fields": "who"}},
        before=before,
        who={option: "params.user"},
    )
    assert events == [
        {"who": "***", "unmapped": {"message": "merged user=*** user=***", "params": {"user_more": ["***"]}}}
    ]


@pytest.mark.parametrize(
    "written",
    [
        "25/03/1980",
        "3/25/1980",
        "25 March 1980",
        "25-Mar-1980",
        "March 25, 1980",
        "25. März 1980",
        "25 de marzo de 1980",
        "25 МАРТА 1980",
        "1980. március 25",
    ],
)
@pytest.mark.parametrize("events", [1, 60])
def test_a_mask_that_sees_only_the_converted_date_finds_it_as_it_was_written(written, events):
    given = [{"born": "1980-03-25", "note": f"dob {written}"}] * events
    assert enrich([{"mask": {"fields": "born"}}], given)["events"][-1]["note"] == "dob ***"


@pytest.mark.parametrize("written", ["25 items 1980", "25 April 1980", "125 March 1980"])
def test_a_mask_of_a_date_leaves_other_words_and_dates(written):
    [event] = enrich([{"mask": {"fields": "born"}}], [{"born": "1980-03-25", "note": written}])["events"]
    assert event["note"] == written
