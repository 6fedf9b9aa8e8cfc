import pytest

from agent.pipeline import Environment, Pipeline, Run
from tests.helpers import BUILT_INS, as_csv, scrutinize, workbook


def lines_of(data):
    data = data.encode() if isinstance(data, str) else data
    pipeline = Pipeline(scrutinize(data, {"apply": "file_and_line"})["pipeline"], Environment(BUILT_INS))
    source, batches = pipeline.read(data)
    outcomes = list(Run(pipeline, source, name="in").over(batches))
    assert {event["file"] for each in outcomes for event in each.events} == {"in"}
    return [event["line_number"] for each in outcomes for event in each.events]


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ('Stock of March\n\nid,note\n1,a\n2,"b\nc"\n\n3,d\n', [4, 5, 8]),
        ('{"n": 1}\n\n{"n": 2}\r\n{"n": 3}', [1, 3, 4]),
        ("a=1 b=2\n\na=3 b=4\n", [1, 3]),
        ("2025-03-01 10:00:00 ERROR no\n  at a.b(c.java:1)\n2025-03-01 10:00:01 INFO yes\n", [1, 3]),
        (workbook(stock=[["id", "note"], [1, "a"], [], [2, "b"]]), [2, 4]),
    ],
    ids=["table", "json lines", "pairs", "log", "workbook"],
)
def test_an_event_gets_the_line_on_which_its_record_starts(data, lines):
    assert lines_of(data) == lines


def test_lines_run_on_over_batches(monkeypatch):
    monkeypatch.setattr("agent.formats.reader.PIECE", 5000)
    text = "id,note\n" + "".join(f"{n},{'x' * 40}\n" for n in range(600))
    assert lines_of(text) == list(range(2, 602))


def test_a_failure_gives_its_line():
    report = scrutinize("id,qty\n1,2\n\n2,x\n3,4\n", {"type.qty": "integer"})
    assert [(each["index"], each["line"]) for each in report["proof"]["errors"]] == [(1, 4)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("name,order_id,cost,shop\na,1,1.5,x\nb,2,2.5,x\nc,3,3.5,y\n", [["order_id"], ["name"]]),
        ("day,shop,cost\n2025-03-01,x,1.5\n2025-03-01,y,2.5\n2025-03-02,x,3.5\n", [["day", "shop"]]),
        ("id,shop\n1,x\n2,x\n+2,x\n", []),
        ("id,shop\n1,x\n,x\n3,x\n", []),
        (as_csv(id=[*map(str, range(3000)), "7"]), [["row"]]),
    ],
)
def test_the_report_names_what_could_be_a_key(text, keys):
    assert scrutinize(text)["keys"] == keys


def test_a_key_has_the_name_that_the_events_have():
    assert scrutinize("Order ID,shop\n1,x\n2,x\n", {"apply": "snake_case"})["keys"] == [["order_id"]]
