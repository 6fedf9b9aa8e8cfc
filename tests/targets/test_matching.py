"""Scrutinizing towards a JSON Schema."""

import json

import pytest

from agent.errors import AgentError
from tests.helpers import enrich, scrutinize
from tests.running import command

TEXT, NUMBER, WHOLE = {"type": "string"}, {"type": "number"}, {"type": "integer"}
DATE, MOMENT = TEXT | {"format": "date"}, TEXT | {"format": "date-time"}


def towards(data, query=None, required=(), **properties):
    return scrutinize(data, query, target={"properties": properties, "required": list(required)})


def sources(report):
    return {
        each["field"]: " or ".join(each["sources"]) for each in report["target"]["fields"] if each["sources"]
    }


def guesses(report):
    return {
        name: value for each in report["questions"] for name, value in each["choices"][0]["query"].items()
    }


def test_spellings_and_abbreviations_are_clear_and_synonyms_are_asked():
    data = "Date Paid,QTY,Vendor,Note\n13/03/2024,2,Acme Ltd,a\n14/03/2024,5,Bolt plc,b\n"
    target = {"paid_date": DATE, "quantity": WHOLE, "supplier": TEXT, "colour": TEXT}
    report = towards(data, **target)
    assert sources(report) == {"paid_date": "Date Paid", "quantity": "QTY"}
    assert guesses(report) == {"map.supplier": "Vendor"}
    assert report["preview"][0] == {
        "paid_date": "2024-03-13",
        "quantity": 2,
        "unmapped": {"Vendor": "Acme Ltd", "Note": "a"},
    }
    answered = towards(data, guesses(report) | {"apply": "drop:unmapped"}, **target)
    assert answered["preview"][1] == {"paid_date": "2024-03-14", "quantity": 5, "supplier": "Bolt plc"}
    assert not answered["questions"]
    assert "quantity" not in towards(data, {"map.quantity": ""}, **target)["preview"][0]


@pytest.mark.parametrize(
    ("field", "column"),
    [
        (TEXT | {"description": "The firm that got the money, or payee"}, "Payee"),
        (TEXT | {"examples": ["K-9501", "C-2203"]}, "Ref"),
        ({"enum": ["open", "shut", "lost"]}, "Stage"),
        (TEXT | {"format": "email"}, "Desk"),
        (TEXT | {"pattern": "^[A-Z]-[0-9]{4}$"}, "Ref"),
        (DATE, "When"),
    ],
)
def test_other_evidence_than_the_name_gives_the_best_guess(field, column):
    data = (
        "Payee,Ref,Stage,Desk,When\nAcme Ltd,K-9501,Open,a@example.org,2024-03-13\n"
        "Bolt plc,C-2203,Shut,b@example.org,2024-03-14\nCog & Co,B-1180,Open,c@example.org,2024-03-15\n"
    )
    report = towards(data, zzz=field)
    assert (sources(report), guesses(report)) == ({}, {"map.zzz": column})


def test_a_header_in_another_language_is_guessed():
    data = "Betrag;Kundennummer;Rechnungsdatum;Menge\n12,50;K1;13.03.2024;2\n7,25;K2;14.03.2024;3\n"
    report = towards(data, customer_id=TEXT, invoice_date=DATE, quantity=WHOLE, amount=NUMBER)
    assert list(guesses(report).values()) == ["Kundennummer", "Rechnungsdatum", "Menge", "Betrag"]


@pytest.mark.parametrize(
    ("header", "field"),
    [
        ("Net amount,Gross amount", "amount"),
        ("Amount,Amount", "amount"),
        ("Min price,Size", "max_price"),
        ("Rate (%),Size", "rate"),
        ("Rev,Size", "revenue"),
        ("USD EUR,Size", "eur_usd"),
    ],
)
def test_what_is_doubtful_is_never_applied(header, field):
    assert sources(towards(f"{header}\n10.5,12.6\n20.5,24.6\n", **{field: NUMBER})) == {}


def test_a_column_of_the_right_name_and_the_wrong_values_is_asked_with_the_reason():
    [question] = towards("amount,n\nhigh,a\nlow,b\n", amount=NUMBER)["questions"]
    assert "'high'" in question["choices"][0]["label"].partition("but")[2]


def test_a_required_field_with_no_source_is_named_and_fails_every_record():
    report = towards("id,note\n1,a\n2,b\n", None, ["id", "currency"], id=WHOLE, currency=TEXT)
    assert report["warnings"][0].startswith("The required field currency has no source")
    assert guesses(report) == {"map.currency": ""}
    assert report["proof"]["counts"]["failed"] == 2


def test_the_targets_type_settles_what_it_can():
    data = "code,n,posted,price,zip,paid\n4411,007,20240313,1.250,1.50,1\n4412,012,20240102,2.750,2.00,0\n"
    report = towards(data, code=TEXT, n=WHOLE, posted=DATE, price=TEXT, zip=TEXT, paid={"type": "boolean"})
    assert report["preview"][0] == {
        "code": "4411",
        "n": 7,
        "posted": "2024-03-13",
        "price": "1.250",
        "zip": "1.50",
        "paid": True,
    }
    assert not report["questions"]
    later = enrich(
        report["pipeline"], "code,n,posted,price,zip,paid\n0042,3,20241301,1,1,1\n0042,3,20241201,1,1,1\n"
    )
    assert ([each["code"] for each in later["events"]], later["counts"]["failed"]) == (["0042"], 1)


def test_digits_that_only_look_like_a_date_stay_a_code_in_a_text_field():
    data = "batch,paid_date\n20240313,13/03/2024\n20240314,14/03/2024\n"
    assert towards(data, batch=TEXT, paid_date=TEXT)["preview"][0] == {
        "batch": "20240313",
        "paid_date": "2024-03-13",
    }


def test_an_order_of_day_and_month_is_still_asked():
    data = "due,n\n03/04/2024,1\n05/06/2024,2\n"
    report = towards(data, due=DATE)
    assert (list(guesses(report)), report["proof"]["counts"]["failed"]) == (["order.due"], 2)
    assert towards(data, {"order.due": "mdy"}, due=DATE)["preview"][0]["due"] == "2024-03-04"


def test_a_position_fills_a_latitude_and_a_longitude():
    data = 'site,position\na,"-33.8688, 151.2093"\nb,"35.6762, 139.6503"\n'
    [event, _] = towards(data, site=TEXT, lat=NUMBER, longitude=NUMBER)["preview"]
    assert event == {
        "site": "a",
        "lat": -33.8688,
        "longitude": 151.2093,
        "unmapped": {"position": "-33.8688, 151.2093"},
    }


def test_nested_fields_match_on_both_sides():
    data = (
        '{"customer": {"id": 7, "city": "Leeds"}, "ship_town": "York", "tags": ["a"], "at": [1.5, 2.5]}\n' * 2
    )
    target = {
        "customer_id": WHOLE,
        "id": WHOLE,
        "ship": {"properties": {"town": TEXT}},
        "tags": {"type": "array"},
        "y": NUMBER,
    }
    [event, _] = towards(data, {"map.y": "at[1]"}, **target)["preview"]
    rest = {"customer": {"city": "Leeds"}, "at": [1.5, 2.5]}
    assert event == {"customer_id": 7, "ship": {"town": "York"}, "tags": ["a"], "y": 2.5, "unmapped": rest}


def test_a_schemas_keywords_become_the_rule():
    target = {
        "type": "array",
        "items": {
            "allOf": [{"$ref": "#/$defs/base"}, {"properties": {"n": {"maximum": 9}}, "required": ["v"]}]
        },
        "$defs": {
            "base": {
                "required": ["n"],
                "properties": {
                    "n": WHOLE | {"minimum": 0, "exclusiveMinimum": True},
                    "s": {"anyOf": [TEXT | {"maxLength": 3}, {"type": "null"}]},
                    "k": {"oneOf": [{"const": "a"}, {"const": "b"}]},
                    "v": {"const": 2},
                    "row": WHOLE | {"readOnly": True},
                    "t": {"type": "array", "items": TEXT},
                },
            }
        },
    }
    report = scrutinize("n,s,k,row\n1,x,a,1\n2,,b,2\n", target=json.dumps(target))
    assert report["pipeline"]["steps"][-1]["map"]["fields"] == {
        "n": {"from": "n", "type": "integer", "max": 9, "above": 0, "required": True},
        "s": {"from": "s", "type": "text", "max_length": 3, "nullable": True},
        "k": {"from": "k", "type": "text", "allowed": ["a", "b"]},
        "v": {"by_name": True, "type": "integer", "allowed": [2], "value": 2, "required": True},
        "t": {"by_name": True, "type": "list"},
    }
    assert report["warnings"] == ["Events are not held to the target's items, in t."]


@pytest.mark.parametrize(
    ("target", "query", "why"),
    [
        ("ocsf", {}, "must be a JSON Schema, or one of: ecs"),
        ("{", {}, "neither JSON nor YAML"),
        ({"type": "object"}, {}, "has no fields"),
        ({"properties": {"a": {"$ref": "https://example.org/a"}}}, {}, "which is outside it"),
        ({"properties": {"a": {"$ref": "#/properties/a"}}}, {}, "in a circle"),
        ({"properties": {"a": {"type": "strng"}}}, {}, "The target's a: type"),
        ({"properties": {"a": {"minimum": "1"}}}, {}, "The target's a: min"),
        ({"properties": {"a": 3}}, {}, "in a: this is no schema"),
        ({"properties": {"total": {}}}, {"map.totl": "a"}, "no field 'totl'. Did you mean total"),
        ({"properties": {"total": {}}}, {"map.total": "cots"}, "no column 'cots'. Did you mean cost"),
        (None, {"map.total": "cost"}, "none was given"),
        (None, {"target": "table.json"}, "takes only ecs"),
    ],
)
def test_a_target_or_an_answer_that_cannot_be_used_is_refused(target, query, why):
    with pytest.raises(AgentError, match=why):
        scrutinize("cost,n\n1,2\n3,4\n", query, target=target)


def test_a_series_has_one_mapping_and_its_key_gets_the_targets_name():
    files = {"a.csv": "Order No,Sum\n1,2.5\n2,2.5\n", "b.csv": "order_no;sum\n3;2,5\n4;2,5\n"}
    report = towards(files, order_number=TEXT, sum=NUMBER)
    assert report["preview"][3] == {"order_number": "4", "sum": 2.5}
    assert report["keys"] == [["order_number"]]


def test_a_mask_reaches_the_targets_fields_and_the_rest():
    data = "email,note\ndesk@example.org,wrote to desk@example.org\nhelp@example.org,none\n"
    report = towards(data, {"apply": "mask:email"}, ["email"], email=TEXT | {"format": "email"})
    assert report["preview"][0] == {"email": "***", "unmapped": {"note": "wrote to ***"}}


def test_the_service_takes_a_target_in_the_form_or_by_name(served):
    files = {"file": ("a.csv", "src_ip,n\n192.0.2.1,1\n192.0.2.2,2\n")}
    given = served.post(
        "/scrutinize", files=files | {"target": ("t.yaml", "properties: {n: {type: string}}")}
    )
    assert given.json()["preview"][0] == {"n": "1", "unmapped": {"src_ip": "192.0.2.1"}}
    named = served.post("/scrutinize?target=ecs", files=files)
    assert named.json()["preview"][0] == {"source": {"ip": "192.0.2.1"}, "unmapped": {"n": 1}}
    assert served.post("/scrutinize?target=postgresql://db/shop", files=files).status_code == 400


def test_a_revision_keeps_a_renamed_column_in_its_field(tmp_path):
    report = towards(
        "supplier,qty\nAlder,4\nBirch,1\n", None, ["supplier"], supplier=TEXT, quantity=WHOLE, code=TEXT
    )
    later = "suplier,qty,size,Code\nCedar,17,2,1.50\n"
    (tmp_path / "p.json").write_text(json.dumps(report["pipeline"]))
    (tmp_path / "later.csv").write_text(later)
    command("drift", "p.json", "later.csv", "--save", "r.yaml", cwd=tmp_path)
    events = enrich((tmp_path / "r.yaml").read_text(), later)["events"]
    assert events == [{"supplier": "Cedar", "quantity": 17, "code": "1.50", "unmapped": {"size": 2}}]


def test_a_title_that_repeats_a_nested_name_is_not_its_whole_name():
    customer = {"properties": {"name": TEXT | {"title": "Name"}}}
    report = towards("n,Name\n1,Widget\n2,Bolt\n", customer=customer)
    assert (sources(report), guesses(report)) == ({}, {"map.customer.name": "Name"})


def test_a_field_that_the_sample_lacked_is_filled_when_it_comes():
    report = towards("id,amount\n1,2.5\n2,3.5\n", id=WHOLE, refund_due=NUMBER)
    later = enrich(report["pipeline"], "id,amount,Refund Due\n3,1,7.5\n4,1,soon\n")
    assert later["events"] == [{"id": 3, "refund_due": 7.5, "unmapped": {"amount": 1}}]
    assert later["errors"][0]["message"].startswith("refund_due: 'soon'")


@pytest.mark.parametrize("kind", [WHOLE, NUMBER])
def test_a_point_that_may_part_thousands_is_not_guessed(kind):
    data = "qty;x\n1.000;a\n12.000;b\n"
    assert not towards(data, qty=kind)["preview"]
    assert towards(data, {"decimal.qty": ","}, qty=kind)["preview"][1]["qty"] == 12000


def test_a_constant_does_not_cover_a_column_that_says_otherwise():
    assert not towards("id,kind\n1,refund\n2,refund\n", None, ["kind"], kind={"const": "sale"})["preview"]


def test_a_column_in_another_unit_is_asked_about():
    report = towards("weight,n\n1.5 lb,a\n2.5 lb,b\n", weight=NUMBER | {"description": "Weight in kg"})
    assert not sources(report) and "its values are in lb" in report["questions"][0]["choices"][0]["label"]


def test_one_column_for_text_and_for_a_number_keeps_its_digits():
    [event, _] = towards("code,n\n1.10,a\n2.50,b\n", {"map.a": "code", "map.b": "code"}, a=TEXT, b=NUMBER)[
        "preview"
    ]
    assert (event["a"], event["b"]) == ("1.10", 1.1)


def test_a_tree_is_taken_whole_below_its_first_level():
    target = {"type": "object", "properties": {"name": TEXT, "parent": {"$ref": "#"}}}
    report = scrutinize("name,n\na,1\nb,2\n", target=target)
    assert [each["field"] for each in report["target"]["fields"]] == ["name", "parent"]


def test_a_mask_loosens_the_rule_of_no_other_field():
    data = "email,status\ndesk@example.org,open\nhelp@example.org,shut\n"
    report = towards(data, {"apply": "mask:email"}, email=TEXT, status={"enum": ["open", "shut"]})
    assert enrich(report["pipeline"], "email,status\ndesk@example.org,***\n")["counts"]["failed"] == 1
