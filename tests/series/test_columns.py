"""Matching columns across files."""

import json

import pytest

from agent.errors import AgentError
from agent.schema.names import snake_case
from tests.helpers import as_csv, enrich, scrutinize

TOWNS, NAMES = ["Leeds", "York", "Bath", "Hull"], ["Alder Ltd", "Birch Ltd", "Cedar Ltd", "Elm Ltd"]
DAYS, SUMS = [f"2024-03-1{n}" for n in range(4)], ["10.5", "12.5", "9.25", "11.0"]


def matched(first, second, **query):
    """The aliases, and the answers that each question offers."""
    report = scrutinize({"a": as_csv(**first), "b": as_csv(**second)}, query)
    asked = {
        q["column"]: [next(iter(choice["query"].values())) for choice in q["choices"]]
        for q in report["questions"]
    }
    return report["source"].get("aliases", {}), asked


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Organisational Unit", "Organisatonal Unit"),
        ("Trans No", "Transaction Number"),
        ("Latitude", "Lat"),
        ("custname", "Customer Name"),
        ("Amount", "Amt"),
    ],
)
def test_the_same_words_are_an_alias(old, new):
    assert matched({old: SUMS}, {new: SUMS[::-1]}) == ({old: [new]}, {})


def test_another_spelling_needs_none():
    assert matched({"Paid Date": DAYS}, {"paid_date": DAYS}) == ({}, {})


def test_shared_values_are_an_alias_only_under_a_like_name():
    first = {"town": TOWNS, "n": SUMS}
    assert matched(first, {"city": TOWNS[::-1], "n": SUMS}) == ({"town": ["city"]}, {})
    assert matched(first, {"birthplace": TOWNS[::-1], "n": SUMS}) == ({}, {"birthplace": ["town", ""]})


def test_the_same_place_and_type_alone_are_a_question():
    first, second = {"paid": DAYS, "n": SUMS}, {"settled": DAYS, "n": SUMS}
    assert matched(first, second) == ({}, {"settled": ["paid", ""]})
    assert matched(first, second, **{"same_as.settled": "paid"}) == ({"paid": ["settled"]}, {})
    assert matched(first, second, **{"same_as.settled": ""}) == ({}, {})


def test_a_clear_match_can_be_refused():
    assert matched({"Amount": SUMS}, {"Amt": SUMS}, **{"same_as.Amt": ""}) == ({}, {})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("min_temp", "max_temp"),
        ("Sales 2023", "Sales 2024"),
        ("Price $", "Price €"),
        ("payer", "payee"),
        ("Cases", "Cases per head"),
    ],
)
def test_names_that_may_mean_two_things_are_never_joined_unasked(old, new):
    assert matched({old: SUMS}, {new: SUMS})[0] == {}


def test_columns_that_stand_in_any_one_file_are_two():
    files = {"a": as_csv(depot=TOWNS), "b": as_csv(site=TOWNS), "c": as_csv(depot=TOWNS, site=TOWNS)}
    report = scrutinize(files)
    assert ("aliases" in report["source"], report["questions"]) == (False, [])
    with pytest.raises(AgentError, match="both stand in c"):
        scrutinize(files, {"same_as.site": "depot"})


def test_values_tell_two_renamed_columns_apart_although_they_have_changed_places():
    aliases, asked = matched({"depot": TOWNS, "firm": NAMES}, {"payee": NAMES, "site": TOWNS})
    guesses = {old: new[0] for old, new in aliases.items()} | {
        choices[0]: new for new, choices in asked.items()
    }
    assert guesses == {"depot": "site", "firm": "payee"}


def test_a_column_that_some_files_lack_is_optional_and_a_later_renaming_still_fails():
    pipeline = scrutinize({"a": as_csv(day=DAYS), "b": as_csv(day=DAYS, cost=SUMS)})["pipeline"]
    assert enrich(pipeline, as_csv(day=DAYS, note=TOWNS))["errors"] == []
    assert enrich(pipeline, as_csv(when=DAYS, cost=SUMS))["events"] == []


def test_json_fields_are_matched_too():
    files = {"a": json.dumps([{"usr": "a", "n": 1}]), "b": json.dumps([{"user": "b", "N": 2}])}
    assert scrutinize(files)["preview"] == [{"usr": "a", "n": 1}, {"usr": "b", "n": 2}]


def test_tidy_names_and_the_files_name_are_offered():
    files = {"a": "Paid Date,paid_date,File\n1,2,x\n", "b": "Paid Date,paid_date,File\n3,4,y\n"}
    assert "snake_case" in [each["id"] for each in scrutinize(files)["suggestions"] if not each["applied"]]
    report = scrutinize(files, {"apply": ["snake_case", "file_name"]})
    assert report["preview"][1] == {"paid_date_2": 3, "paid_date": 4, "file": "y", "file_2": "b"}


def test_a_tidy_name_never_replaces_a_field():
    result = enrich([{"rename all": {"names": {"A": "a"}}}], [{"A": 1, "a": 2}])
    assert "already" in result["errors"][0]["message"]


@pytest.mark.parametrize(
    ("name", "tidy"),
    [
        ("CO2 (%)", "co2_percent"),
        ("orderID", "order_id"),
        ("HTTPStatus", "http_status"),
        ("Número", "numero"),
    ],
)
def test_snake_case(name, tidy):
    assert snake_case(name) == tidy


@pytest.mark.parametrize(
    ("old", "new"), [("Johnson", "Johnston"), ("Contract", "Contractor"), ("Price", "Prize")]
)
def test_a_name_that_is_only_spelt_alike_is_a_question(old, new):
    assert matched({old: SUMS}, {new: SUMS[::-1]}) == ({}, {new: [old, ""]})


@pytest.mark.parametrize(
    ("old", "new"),
    [("Votes", "Votes %"), ("Age 65", "Age 65+"), ("Employed", "Unemployed"), ("Cost", "Cost (000s)")],
)
def test_a_sign_a_negation_or_a_scale_makes_another_column(old, new):
    preview = scrutinize({"a": as_csv(**{old: SUMS}), "b": as_csv(**{new: SUMS})})["preview"]
    assert (list(preview[0]), list(preview[-1])) == (["row", old], ["row", new])


def test_a_mask_covers_a_column_that_may_be_the_same():
    people = ["Ann Smith", "John Brown", "Mary Jones", "Paul White"]
    files = {"a": as_csv(**{"Customer Name": people}), "b": as_csv(Payee=["Ida Weiss", "Jo Roth", "Al Lang"])}
    assert scrutinize(files, {"apply": "mask:full_name"})["preview"][-1] == {"row": 2, "Payee": "***"}


def test_files_with_no_header_share_columns_only_if_their_types_agree():
    first, moved = "2024-03-10,Leeds,5\n2024-03-11,York,6\n", "7,2024-03-12,Bath\n8,2024-03-13,Hull\n"
    assert scrutinize({"a": first, "b": first})["source"]["columns"] == ["column_1", "column_2", "column_3"]
    assert list(scrutinize({"a": first, "b": moved})["preview"][-1]) == ["column_4", "column_5", "column_6"]


def test_a_repeated_header_among_other_columns_is_warned_of():
    report = scrutinize({"a": "dept,code,firm,code\nx,1,y,2\n", "b": "dept,code,sum\nx,2,3\n"})
    assert report["warnings"][0].startswith("code has no header of its own")


def test_with_neither_of_its_neighbours_the_report_asks():
    files = {"a": "dept,code,firm,code\nx,1,y,2\n", "b": "firm,code,sum\ny,2,3\n"}
    [question] = (each for each in scrutinize(files)["questions"] if each["column"] == "code")
    assert [choice["query"] for choice in question["choices"]] == [
        {"same_as.code": "code"},
        {"skip_files": '["b"]'},
    ]
    without = scrutinize(files, question["choices"][1]["query"])
    assert (without["records"], enrich(without["pipeline"], files["b"], name="in/b")["events"]) == (1, [])
    assert [event["code"] for event in scrutinize(files, {"same_as.code": "code"})["preview"]] == [1, 2]
