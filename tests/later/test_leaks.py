"""A mask knows every value that its field has had, and every kind of data that the sample held."""

import json

import pytest

from agent.errors import PipelineError
from tests.helpers import enrich, scrutinize

MASK = {"mask": {"fields": ["name"]}}


def compute(**fields):
    [(field, expression)] = fields.items()
    return {"set": {"field": field, "to": expression, "overwrite": True}}


@pytest.mark.parametrize(
    ("steps", "event"),
    [
        ([compute(copy="name"), compute(name="upper(name) + 'x'")], {"name": "***", "copy": "***"}),
        ([compute(copy="name"), compute(name="'other'")], {"name": "***", "copy": "***"}),
        ([compute(key='f"id{name}x"')], {"name": "***", "key": "id***x"}),
        (
            [compute(key='f"id{name}"'), compute(later="upper(key)")],
            {"name": "***", "key": "id***", "later": "ID***"},
        ),
    ],
)
def test_a_copy_is_hidden(steps, event):
    assert enrich([*steps, MASK], [{"name": "Larchwood"}] * 40)["events"] == [event] * 40


def test_a_short_copy_hides_all_of_a_field_that_was_made_from_it():
    events = enrich([compute(note='f"{name} lives in Berlin"'), MASK], [{"name": "Li"}])["events"]
    assert events == [{"name": "***", "note": "***"}]


def test_a_field_that_a_branch_renamed_is_hidden():
    branch = {
        "switch": [{"when": "kind == 'guest'", "steps": [{"rename": {"field": "name", "as": "visitor"}}]}]
    }
    events = [{"kind": "guest", "name": "Larchwood"}, {"kind": "staff", "name": "Alderley"}]
    assert enrich([branch, MASK], events)["events"] == [
        {"kind": "guest", "visitor": "***"},
        {"kind": "staff", "name": "***"},
    ]


@pytest.mark.parametrize("count", [1, 40], ids=["alone", "by column"])
def test_text_is_hidden_whole_if_what_was_unpacked_from_it_cannot_be_found_there(count):
    events = [{"packed": "user=doowhcraL", "name": "Larchwood"}] * count
    result = enrich([{"mask": {"fields": ["name"], "within": ["packed"]}}], events)
    assert result["events"] == [{"packed": "***", "name": "***"}] * count


def test_an_expression_that_fails_does_not_show_the_value(served):
    steps, events = [compute(n="number(name[1:])")], [{"name": "Larchwood"}]
    assert "'archwood'" in served.enrich(steps, events).text
    reply = served.enrich([*steps, MASK], events)
    assert (reply.json()["counts"]["failed"], "archwood" in reply.text) == (1, False)


def log_of(messages):
    return "".join(
        f"2024-03-05 09:{n // 60 % 60:02}:{n % 60:02} INFO {each}\n" for n, each in enumerate(messages)
    )


def masks_offered(report):
    return {offer["id"] for offer in report["suggestions"] if offer["id"].startswith("mask:")}


def test_a_mask_for_addresses_covers_both_versions():
    log = log_of(f"login from {'192.0.2.' if n % 5 else '2001:db8::'}{n}" for n in range(1, 60))
    [offer, *_] = sorted(masks_offered(scrutinize(log)))
    shown = json.dumps(enrich(scrutinize(log, {"apply": offer})["pipeline"], log)["events"])
    assert ("2001:db8" in shown, "192.0.2" in shown, shown.count("login from ***") >= 59) == (
        False,
        False,
        True,
    )


def test_a_kind_that_is_rare_in_the_sample_is_offered():
    messages = [f"job {n} is done" for n in range(20_000)]
    assert masks_offered(scrutinize(log_of(messages[:2000]))) == set()
    messages[7001], messages[13_003] = "refused 192.0.2.7", "wrote to desk@example.org"
    assert masks_offered(scrutinize(log_of(messages))) == {"mask:ipv4", "mask:email"}


def test_a_mask_with_only_recognizers_hides_a_columns_name_in_a_long_table():
    table = "day,desk@example.org,note\n" + "1,2,x\n" * 30
    events = enrich([{"mask": {"recognizers": ["email"]}}], table)["events"]
    assert events == [{"day": "1", "***": "2", "note": "x"}] * 30


def test_a_new_key_with_a_digit_is_searched_although_it_could_name_a_field():
    mask = {"mask": {"fields": ["account"], "recognizers": []}}
    [event] = enrich([mask], [{"account": "desk4711", "desk4711": 1}])["events"]
    assert event == {"account": "***", "***": 1}


def test_a_mask_that_names_nothing_is_refused():
    with pytest.raises(PipelineError, match="give fields, recognizers or both"):
        enrich([{"mask": {}}], [{"a": 1}])
