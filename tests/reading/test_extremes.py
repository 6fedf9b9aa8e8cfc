"""Input that once hung a reader or broke it."""

from contextlib import suppress
from decimal import Decimal
from functools import partial

import pytest

import agent
from agent.errors import LimitError, SourceError
from agent.formats.documents import xml
from agent.limits import Limits
from tests.helpers import enrich, scrutinize, through, workbook

TABLE = {"source": {"format": "delimited", "escape": "\\"}}


def test_a_damaged_cell_full_of_backslashes_costs_only_its_row():
    result = enrich(TABLE, 'id,note,n\n1,"' + '\\\\a\\"' * 450 + "\n2,late,3\n")
    assert (result["events"], len(result["errors"])) == ([{"id": "2", "note": "late", "n": "3"}], 1)


def test_a_number_past_all_arithmetic_keeps_its_value():
    assert through('[{"a":1},{"a":1e9999999}]')[1]["events"] == [{"a": 1}, {"a": Decimal("1e9999999")}]


def test_a_workbook_that_lacks_any_one_byte_is_refused_or_read_right():
    data = workbook(Stock=[["id", "item"], [1, "pump"], [2, "valve"]])
    report, whole = through(data)
    for place in range(4, len(data), 7):
        with suppress(SourceError, LimitError):
            assert enrich(report["pipeline"], data[:place] + data[place + 1 :]) == whole


@pytest.fixture
def short_start(monkeypatch):
    """The formats see only so much of a sample, and a few kilobytes then stand for a few megabytes."""
    monkeypatch.setattr("agent.formats.sample._START_BYTES", 4000)


@pytest.mark.parametrize("read", [agent.scrutinize, partial(agent.enrich, TABLE)])
def test_a_table_that_is_far_too_wide_is_refused(read, short_start):
    text = ",".join(f"column_{number}" for number in range(1000)) + "\n1,2\n"
    with pytest.raises(LimitError, match="--max-columns"):
        read(text, limits=Limits(max_columns=20))


def test_a_long_list_of_numbers_is_no_table(short_start):
    report = agent.scrutinize(str(list(range(10**6, 10**6 + 600))), limits=Limits(max_columns=20))
    assert (report["source"]["wrap"], report["records"]) == ("value", 600)


def test_a_trace_of_many_pieces_is_one_record(monkeypatch):
    monkeypatch.setattr("agent.formats.reader.PIECE", 2000)
    trace = "2024-01-02 10:00:01 ERROR stuck" + "\n\tat pump.Valve.run(Valve.java:7)" * 400
    source = {"format": "lines", "record_start": "%{:time}"}
    result = enrich({"source": source}, f"{trace}\n2024-01-02 10:00:02 INFO free\n")
    assert [event["line"] for event in result["events"]] == [trace, "2024-01-02 10:00:02 INFO free"]


def test_a_value_too_long_to_study_stays_text():
    report, result = through('{"a": "%s"}' % ("1" * (2 << 20)))
    assert (report["columns"][0]["type"], len(result["events"][0]["a"])) == ("text", 2 << 20)


def test_an_element_that_first_repeats_late_is_a_list_throughout(monkeypatch):
    monkeypatch.setattr(xml, "_COUNTED", 300)
    sample = "<r>" + "<i><n>1</n><t>a</t></i>" * 20 + "<i><n>1</n><t>a</t><t>b</t></i></r>"
    report = scrutinize(sample)
    assert (report["pipeline"]["source"]["lists"], report["preview"][0]["t"]) == (["t"], ["a"])


def test_a_proof_with_a_failure_starts_in_the_given_year():
    rows = "".join(
        f"{month} 1 10:00:00,{n}\n"
        for month, n in zip(("Nov", "Jan", "Mar", "May", "Jul"), "123x5", strict=True)
    )
    report = scrutinize("t,n\n" + rows, {"year.t": "2023", "type.n": "integer"})
    assert [event["t"][:7] for event in report["preview"]] == ["2023-11", "2024-01", "2024-03", "2024-07"]


def test_a_proof_names_the_encoding_of_what_it_could_not_decode():
    [error] = scrutinize(b"a,b\nx,1\nx\xff,3\ny,4\n", {"encoding": "utf-8"})["proof"]["errors"]
    assert error["encoding"] == "utf-8"


def test_a_title_may_be_longer_than_the_sample():
    assert scrutinize("a,b\n1,2\n", {"skip_rows": 9})["records"] == 0
