"""Input that once hung a reader or broke it."""

from contextlib import suppress
from decimal import Decimal

import pytest

from agent.errors import LimitError, SourceError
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


@pytest.mark.parametrize("read", [scrutinize, lambda data: enrich(TABLE, data)])
def test_a_table_that_is_far_too_wide_is_refused(read):
    with pytest.raises(LimitError, match="--max-columns"):
        read(",".join(f"column_{number}" for number in range(100_000)) + "\n1,2\n")


def test_a_long_list_of_numbers_is_no_table():
    report = scrutinize(str(list(range(10**6, 10**6 + 130_000))))
    assert (report["source"]["wrap"], report["records"]) == ("value", 130_000)


def test_a_trace_of_many_pieces_is_one_record():
    trace = "2024-01-02 10:00:01 ERROR stuck" + "\n\tat pump.Valve.run(Valve.java:7)" * 40_000
    source = {"format": "lines", "record_start": "%{:time}"}
    result = enrich({"source": source}, f"{trace}\n2024-01-02 10:00:02 INFO free\n")
    assert [event["line"] for event in result["events"]] == [trace, "2024-01-02 10:00:02 INFO free"]


def test_a_value_too_long_to_study_stays_text():
    report, result = through('{"a": "%s"}' % ("1" * (2 << 20)))
    assert (report["columns"][0]["type"], len(result["events"][0]["a"])) == ("text", 2 << 20)
