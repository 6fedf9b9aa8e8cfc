"""A mask fails closed."""

import json
from urllib.parse import quote, quote_plus

import pytest

from tests.helpers import enrich, scrutinize

HEADER = "id,kind,phone,order,at\n"
PHONES = HEADER + "".join(f"{n},home,(212) 555-01{n}2,00{n}2345678,2024-03-17 09:00:0{n}\n" for n in range(8))
ROW = {"id": 1, "kind": "home", "phone": "(212) 555-0102", "order": "0012345678", "at": "2024-03-17 09:00:01"}
MASKED = ROW | {"phone": "***", "at": "2024-03-17T09:00:01"}


def masked(event, **options):
    return enrich([{"mask": options}], [event])


@pytest.fixture(scope="module")
def suggested():
    return scrutinize(PHONES, {"apply": "mask:phone"})["pipeline"]


@pytest.mark.parametrize(
    ("field", "event"),
    [
        ("emial", {"email": "desk@example.org"}),
        ("email", {"Email": "desk@example.org"}),
        ("email", {"contact": {"at": "write to desk@example.org"}}),
        ("ssn", {"customer_ssn": "078-05-1120"}),
        ("user.secret", {"user": {"secrets": ["abc"]}}),
    ],
)
def test_a_record_fails_if_the_masked_value_may_be_under_another_name(field, event):
    assert masked(event, fields=[field])["counts"]["failed"] == 1


def test_a_record_that_simply_lacks_the_field_passes():
    event = {"id": 1, "email_verified": True, "detail": "none given"}
    assert masked(event, fields=["email"])["events"] == [event]


@pytest.mark.parametrize(
    ("changes", "shown"),
    [
        ({}, {}),
        ({"other": "(212) 555-0199"}, {"other": "***"}),
        ({"other": 2125550199}, {"other": "***"}),
        ({"kind": "2125550199", "phone": None}, {"kind": "***", "phone": None}),
        ({"kind": "call 212 555 0199 2024 times"}, {"kind": "call *** times"}),
        ({"kind": "tel=%28212%29+555-0199"}, {"kind": "tel=***"}),
        ({"order": "+44 20 7946 0958"}, {"order": "***"}),
        ({"212-555-0199": "cell"}, {"***": "cell"}),
        ({"calls": [{"+1 212 555 0199": 2}]}, {"calls": [{"***": 2}]}),
    ],
)
def test_a_suggested_mask_hides_what_its_recognizer_finds_anywhere(suggested, changes, shown):
    assert enrich(suggested, [ROW | changes])["events"] == [MASKED | shown]


@pytest.mark.parametrize(
    "text",
    [
        "on 2024-03-17 09:00:01.1234567",
        "at 51.50741234",
        "9e983d4a-1234-4858-8197-123456789012",
        "192.0.2.144",
        "17.03.2024 09",
    ],
)
def test_other_figures_are_left_alone(suggested, text):
    assert enrich(suggested, [ROW | {"kind": text}])["events"] == [MASKED | {"kind": text}]


@pytest.mark.parametrize("field", ["phone", "contact"])
def test_a_mask_that_names_no_recognizer_still_covers_new_columns(field):
    pipeline = scrutinize(PHONES.replace("phone", field))["pipeline"]
    later = f"{field},id,kind,order,at,other\n(212) 555-0102,1,home,0012345678,,2125550199\n"

    def other(**more):
        [event] = enrich(pipeline | {"steps": [{"mask": {"fields": [field]} | more}]}, later)["events"]
        return event["other"], event["order"]

    assert (other(), other(recognizers=[])) == (("***", "0012345678"), ("2125550199", "0012345678"))


def test_such_a_mask_covers_other_text_but_not_a_column_that_the_user_left_out():
    pipeline = scrutinize("phone,fax,note\n(212) 555-0102,(212) 555-0103,none\n")["pipeline"]
    later = "(212) 555-0102,(212) 555-0103,call 212.555.0199\nnone,(212) 555-0104,moved\n"
    events = enrich(pipeline | {"steps": [{"mask": {"fields": ["phone"]}}]}, later)["events"]
    assert [(event["fax"], event["note"]) for event in events] == [
        ("(212) 555-0103", "call ***"),
        ("***", "moved"),
    ]


def test_names_are_hidden_in_text_but_towns_and_everyday_words_stay():
    sample = "customer,town,note\n" + "Jane Smith,Virginia Beach,ok\nJohn Brown,Leeds,ok\n" * 3
    pipeline = scrutinize(sample, {"apply": "mask:full_name"})["pipeline"]
    event = {"customer": "Jane Smith", "town": "Virginia Beach", "note": "will ask Maria Jones today"}
    assert enrich(pipeline, [event])["events"] == [event | {"customer": "***", "note": "will ask *** today"}]


@pytest.mark.parametrize("secret", ["José Núñez", 'a "b"/c@example.org', "山田 太郎😀"])
@pytest.mark.parametrize(
    "written",
    [
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text)[1:-1].replace("/", "\\/"))[1:-1],
        quote,
        quote_plus,
        lambda text: quote(quote_plus(text)),
        lambda text: quote(json.dumps(text)[1:-1]),
    ],
)
def test_escaped_copies_are_found(secret, written):
    result = masked({"who": secret, "raw": f"x=1&who={written(secret)}&y=2"}, fields=["who"])
    assert result["events"] == [{"who": "***", "raw": "x=1&who=***&y=2"}]


@pytest.mark.parametrize(
    ("secret", "copy", "shown"),
    [
        ("(212) 555-0144", "212.555.0144", "***"),
        ("2125550144", "(212) 555/01 44", "***"),
        ("+44 20 7946 0958", "020 7946 0958", "***"),
        ("212-555-0144", "+12125550144", "***"),
        ("212-555-0144", "1-212-555-0144", "***"),
        ("020 7946 0958", "+44 20 7946 0958", "***"),
        ("GB82WEST12345698765432", "gb82 west 1234 5698 7654 32", "***"),
        ("2125550144", "921255501445", "921255501445"),
        ("10.1.22.133", "10.12.2.133", "10.12.2.133"),
    ],
)
def test_regrouped_copies_are_found(secret, copy, shown):
    assert masked({"a": secret, "b": f"to {copy}."}, fields=["a"])["events"][0]["b"] == f"to {shown}."


def test_a_reply_holds_no_raw_value_unless_it_is_asked_for(served, suggested):
    served.save("phones", suggested)
    body = "Call (212) 555-0191\n" + HEADER + "(212) 555-0192,home,(212) 555-0193,1,\n2,(212) 555-0194\n"
    reply = served.post("/enrich/phones", content=body)
    assert "555" not in reply.text
    assert [(error["index"], error["step"]) for error in reply.json()["errors"]] == [
        (0, "cast"),
        (1, "source"),
    ]
    assert reply.json()["set_aside"] == [{"line": 1, "why": "title"}]
    assert served.post("/enrich/phones?raw=true", content=body).text.count("555") == 5
    keys = b'{"pipeline": "phones", "events": [{"212-555-0195": 1}, {"212-555-0196": 1, "212-555-0196": 2}]}'
    assert "555" not in served.post("/enrich", content=keys).text
