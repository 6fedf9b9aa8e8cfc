"""Values that take more than their own cell, and what the user asks for."""

from datetime import date

import pytest

from agent.errors import AgentError
from agent.limits import Limits
from agent.pipeline import to_yaml
from agent.pipeline.documents.yamltext import read_yaml
from agent.sdk import Column
from tests.helpers import as_csv, column, enrich, events_of, scrutinize, through


def messages(result):
    return [error["message"] for error in result["errors"]]


def test_a_flag_is_kept_in_its_own_field_and_an_unknown_one_fails():
    report, result = through("geo;rate\nAT;51.2\nBE;53.3 b\nBG;: c\nCY;54*\n")
    assert [(event["rate"], event["rate_flag"]) for event in result["events"]] == [
        (51.2, None),
        (53.3, "b"),
        (None, "c"),
        (54, "*"),
    ]
    later = enrich(report["pipeline"], "geo;rate\nCZ;5 k\nDE;5 cb\n")
    assert later["counts"]["failed"] == 2


def test_a_flag_takes_no_column_that_is_there_and_none_in_a_list():
    assert events_of("rate,rate_flag\n1.5,x\n2.5 p,y\n")[1] == {
        "rate": 2.5,
        "rate_flag": "y",
        "rate_flag_2": "p",
    }
    assert events_of("<r><i><v>1.5</v><v>2.5 p</v></i><i><v>3</v></i></r>")[0] == {"v": ["1.5", "2.5 p"]}


def test_a_duration_in_a_log_keeps_its_unit():
    assert events_of("job=a took=12ms\njob=b took=15ms\n")[0]["took"] == "12ms"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Date": ["3/14/2024"], "Time": ["09:15"], "Time Zone": ["PDT"]}, "2024-03-14T09:15:00-07:00"),
        ({"date": ["2024-01-02"], "time": ["24:00"], "utc_offset": ["+01:00"]}, "2024-01-03T00:00:00+01:00"),
        ({"time": ["2024-07-02 10:00"], "tz": ["America/New_York"]}, "2024-07-02T10:00:00-04:00"),
        ({"Date": ["3/14/2024"], "Time": ["09:15"], "Time Zone": ["IST"]}, "2024-03-14T09:15:00"),
        ({"Date": ["3/14/2024"], "Time": ["09:15"], "fare_zone": ["CET"]}, "2024-03-14T09:15:00"),
        ({"created_at": ["2024-01-02 10:00"], "timezone": ["Europe/Paris"]}, None),
    ],
)
def test_a_zone_in_its_own_column_joins_its_time(columns, expected):
    assert events_of(as_csv(**columns))[0].get("timestamp") == expected


def test_no_birth_is_in_the_future():
    soon = (date.today().year + 2) % 100
    _, values, [question] = column([f"13-Nov-{soon:02}", "14-Nov-05"], "dob")
    assert values[0] == f"13-Nov-{soon:02}"
    assert question["choices"][0]["label"] == f"{date.today().year - 98}-11-13"
    pipeline = scrutinize("id,dob\n1,14-Nov-05\n")["pipeline"]
    assert enrich(pipeline, f"id,dob\n2,13-Nov-{soon:02}\n")["counts"]["failed"] == 1


def test_serial_days_are_offered_under_any_header():
    data = "part,x\na,45292\nb,45300\n"
    assert events_of(data)[0]["x"] == 45292
    assert events_of(data, {"apply": "timestamp:x"})[0]["x"] == "2024-01-01"
    assert "timestamp:x" not in [each["id"] for each in scrutinize("part,x\na,45292\nb,7\n")["suggestions"]]


def test_a_cast_takes_leading_zeros_unless_its_sample_had_none():
    cast = {"cast": {"field": "month", "type": "integer"}}
    assert enrich([cast], [{"month": "09"}])["events"] == [{"month": 9}]
    padded = scrutinize("id,month\na,09\nb,10\n")["pipeline"]
    assert enrich(padded | {"steps": [cast]}, "id,month\na,08\n")["events"] == [{"id": "a", "month": 8}]
    plain = scrutinize("id,month\na,9\nb,10\n")["pipeline"]
    assert "padded: true" in messages(enrich(plain, "id,month\na,08\n"))[0]


def test_a_suggested_epoch_keeps_to_the_usual_years_also_from_the_first_release():
    pipeline = scrutinize("id,time\na,1710407702\nb,1710407762\n")["pipeline"]
    released = {"source": pipeline["source"], "shape": pipeline["shape"]}
    released["steps"] = [{"timestamp": {"field": "time", "format": "epoch_s"}}]
    for each in (pipeline, released):
        assert enrich(each, "id,time\nc,0\n")["counts"]["failed"] == 1
    assert enrich(released["steps"], [{"time": 0}])["events"] == [{"time": "1970-01-01T00:00:00Z"}]


def test_an_answer_converts_the_column_and_its_misfit_fails():
    _, values, _ = column(["01/02/2024", "02/02/2024", "03/02/2024", "04/02/2024", "soon"], order="dmy")
    assert values == ["2024-02-01", "2024-02-02", "2024-02-03", "2024-02-04"]


@pytest.mark.parametrize(
    ("data", "query", "reason"),
    [
        ("id,x\n1,2024-01-02 10:00\n", {"type.x": "date"}, "would drop or invent"),
        ("id,x\n1,2024-01-02\n", {"type.x": "timestamp"}, "would drop or invent"),
        ("id,x\n1,\n", {"type.x": "date"}, "no value to show a format"),
        ('{"x": {"a": 1}}', {"type.x": "integer"}, "it holds objects"),
        ("id,x\n1,a\n", {"zone.x": "UTC"}, "The zone of x is for dates or times"),
        ("id,x\n1,a\n", {"decimal.x": ","}, "The decimal of x is for numbers"),
    ],
)
def test_an_override_that_cannot_be_followed_is_refused(data, query, reason):
    with pytest.raises(AgentError, match=reason):
        scrutinize(data, query)


@pytest.mark.parametrize("text", ["1.5e3", "1e3", "-0.5E+2", "1.5", "010", "NO", "null", "<<"])
def test_text_is_saved_in_yaml_as_text(text):
    assert read_yaml(to_yaml({"nulls": [text]}), Limits()) == {"nulls": [text]}


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("billingcity", "billing city"),
        ("custfirstname", "customer first name"),
        ("fiscalyr", "fiscal year"),
        ("ICDCODE", "icd code"),
        ("dateofbirth", "date of birth"),
        ("vehiclevin", "vehicle vin"),
        ("ppptelefon", "ppp telefon"),
        *((word, word) for word in ("platform", "tenacity", "percentage", "account", "update", "statewide")),
    ],
)
def test_a_header_is_parted_into_its_words(header, words):
    assert Column(header).words == tuple(words.split())
