"""Nothing that could be a record is set aside, swallowed or shifted, unless the sample showed it."""

import json
from functools import cache

import pytest

from tests.helpers import enrich, scrutinize

HEADER = "firm,revenue,land\n"
ROWS = "Alder,10,UK\nBirch,11,FR\nCedar,12,UK\n"
LOG = "".join(f"2024-05-14 09:00:0{n} INFO step {n} is done\n" for n in range(4))


@cache
def suggested_for(sample, **query):
    return json.dumps(scrutinize(sample, query)["pipeline"])


def later(sample, data, query=None, **source):
    pipeline = json.loads(suggested_for(sample, **query or {}))
    return enrich(pipeline | {"source": pipeline["source"] | source}, data)


def failed(sample, data, query=None, **source):
    return [error["input"] for error in later(sample, data, query, **source)["errors"]]


@pytest.mark.parametrize(
    "row",
    [
        "Dale,13",
        "Dale,UK",
        "Dale",
        'Dale,13,"U',
        "Total,25,",
        "Printed on Sunday",
        "Dale,13,UK,x",
        "Dale,Sons,13,UK",
    ],
)
def test_a_last_row_unlike_any_in_the_sample_fails(row):
    assert failed(HEADER + ROWS, HEADER + ROWS + row) == [row]


def test_a_long_row_fails_even_if_it_is_the_only_one():
    for header in (HEADER, ""):
        assert failed(HEADER + ROWS, header + "Dale,13,Leeds,UK\n") == ["Dale,13,Leeds,UK"]


def test_a_cell_that_is_cut_off_on_its_second_line_fails():
    assert later(HEADER + ROWS, HEADER + 'Dale,13,"United\nKing')["events"] == []


def test_an_aligned_row_that_is_cut_off_fails():
    table = "part    count  shelf\nbolt    400    upper\nwasher  700    lower\n"
    assert failed(table, table + "hook    3") == ["hook    3"]
    assert failed(table, table + "hook    3\nnut     4") == []


def test_rows_may_be_as_short_as_the_samples_were_but_not_shifted():
    ragged = HEADER + ROWS + "Dale,13\nElm,14\n"
    assert failed(ragged, HEADER + ROWS + "Fir,15\nGum,UK\nHazel\n" + ROWS) == ["Gum,UK", "Hazel"]


def test_only_such_a_footer_as_the_sample_had_is_set_aside():
    sample = HEADER + ROWS + "Total,99,\n"
    result = later(sample, HEADER + ROWS + "Total,25,\nTotal,58,\n\nThe end\n")
    assert [error["input"] for error in result["errors"]] == ["Total,25,", "The end"]
    assert [entry["text"] for entry in result["set_aside"]] == ["Total,58,"]


@pytest.mark.parametrize("gap", ["\n", ""])
@pytest.mark.parametrize("header", ["firm,revenue,land,note", "firm,revenue", "firm,sales,land"])
def test_a_second_export_with_other_columns_fails_whole(gap, header):
    row = ",".join(["Dale", "13", "UK", "x"][: header.count(",") + 1])
    result = later(HEADER + ROWS, f"{HEADER}{ROWS}{gap}{header}\n" + f"{row}\n" * 50 + HEADER + ROWS)
    assert (len(result["events"]), len(result["errors"])) == (6, 51)


def test_a_second_export_with_the_same_columns_is_read_in_its_own_order():
    result = later(
        HEADER + ROWS, f"{HEADER}{ROWS}LAND,Name,Revenue\nIT,Dale,13\n", aliases={"firm": ["name"]}
    )
    assert result["events"][-1] == {"firm": "Dale", "revenue": 13, "land": "IT"}


def test_a_second_export_with_none_of_the_names_fails_although_no_gap_parts_it():
    table = "part,low,mean,high\nbolt,1,2,3\nnut,2,3,4\n"
    assert failed(table, table + "item,most,least,usual\nrail,9,7,8\n") == [
        "item,most,least,usual",
        "rail,9,7,8",
    ]


def test_a_row_that_could_be_a_record_is_no_title_of_a_repeated_header():
    assert failed(HEADER + ROWS, f"{HEADER}{ROWS}Total,25,\n{HEADER}{ROWS}\nPage two\n{HEADER}{ROWS}") == [
        "Total,25,"
    ]
    pages = f"{HEADER}{ROWS}Total,33,\n" * 2
    assert failed(pages, pages) == []


def test_another_table_is_set_aside_only_if_the_sample_had_it():
    other = "\nyear,mean,low,high\n2024,1,2,3\n"
    assert failed(HEADER + ROWS + other, HEADER + ROWS + other) == []
    assert failed(HEADER + ROWS, HEADER + ROWS + other) == other.split()
    unknown = "\npart,units,cost,vat\nbolt,1,2,3\n"
    assert failed(HEADER + ROWS + other, HEADER + ROWS + other + unknown) == unknown.split()


def test_rows_after_another_table_of_the_same_width_fail():
    sample = f"{HEADER}{ROWS}\nKey\ncode,means,since\nUK,Britain,1707\n"
    assert failed(sample, f"{sample}\n{ROWS}") == ROWS.split()


@pytest.mark.parametrize("above", ["", "1,Alder,Leeds,new\n"])
def test_a_shifted_row_whose_last_cell_is_empty_fails(above):
    header = "id,name,town,note\n"
    assert failed(header + "1,Alder,Leeds,new\n2,Birch,York,\n", header + above + "3,Dale, Sons,York,\n") == [
        "3,Dale, Sons,York,"
    ]


def test_a_header_with_no_known_name_is_never_a_record():
    for header in ("name,sales,country\n", "Sales by firm\n\nname,sales,country\n"):
        assert failed(HEADER + ROWS, header + ROWS) == ROWS.split()
    years = "land,2021,2022\nUK,1,2\nFR,3,4\n"
    assert later(years, "state,2023,2024\nUK,5,6\nFR,7,8\n")["events"] == []


def test_among_words_alone_an_unknown_first_row_fails_the_file():
    sample, rows = "part,shelf\nbolt,upper\nnut,lower\n", "rail,floor\nhook,upper\n"
    assert failed(sample, rows) == rows.split()
    assert failed(sample, rows, headerless="keep") == failed(sample, rows + "pin,floor\n") == []


def test_another_delimiter_is_named():
    errors = later(HEADER + ROWS, (HEADER + ROWS).replace(",", ";"))["errors"]
    assert ["separated by ';'" in error["message"] for error in errors] == [True] * 4


def test_a_file_that_has_become_padded_gives_the_same_events():
    assert later(HEADER + ROWS, (HEADER + ROWS).replace(",", ", ")) == later(HEADER + ROWS, HEADER + ROWS)
    assert later(HEADER + ROWS, HEADER + "Dale,13, UK\n")["events"][0]["land"] == " UK"


def test_a_record_in_a_title_that_has_grown_fails():
    assert failed(HEADER + ROWS, "Last month\nDale,13,UK\n\n" + HEADER + ROWS) == ["Dale,13,UK"]


@pytest.mark.parametrize(
    ("rows", "query"), [("1,2\n3,4\n5,6\n", {"header_rows": 0}), (LOG, {"format": "lines"})]
)
def test_a_title_that_was_pointed_out_does_not_cost_a_later_input_its_first_record(rows, query):
    result = later("Readings\n" + rows, rows, query | {"skip_rows": 1})
    assert (len(result["events"]), result["set_aside"]) == (rows.count("\n"), [])


@pytest.mark.parametrize(
    "document", ["<r>{}</r>", "<feed>{}</feed>", "<r><all>{}</all></r>", "<r><a><y>1</y><z>k</z></a>{}</r>"]
)
@pytest.mark.parametrize("name", ["a", "item"])
def test_xml_records_in_another_place_are_read_or_fail(document, name):
    sample = "<r><title>T</title>" + "<a><y>1</y><z>k</z></a>" * 3 + "</r>"
    result = later(sample, document.format(f"<{name}><y>77</y><z>k</z></{name}>" * 150))
    assert json.dumps([result["events"], [error["input"] for error in result["errors"]]]).count("77") == 150
    assert result["set_aside"] == []


def test_what_stood_around_xml_records_is_still_set_aside():
    around = "<r><title>T</title><tag a='1'/><tag a='2'/>{}</r>"
    for records in ("", "<a><y>1</y><z>k</z></a><new><by>me</by></new>"):
        assert failed(around.format("<a><y>1</y><z>k</z></a>" * 9), around.format(records)) == []


def test_json_records_in_another_list_fail_one_by_one():
    records = [{"n": n, "part": "bolt"} for n in range(5)]
    sample = json.dumps({"data": records, "links": [{"rel": "next"}]})
    for body in ({"rows": records}, {"data": [], "more": records}, {"data": records, "more": records}):
        assert list(map(json.loads, failed(sample, json.dumps(body)))) == records
    assert failed(sample, json.dumps({"data": [], "links": [{"rel": "next"}]})) == []
    assert failed(sample, json.dumps({"data": records, "notes": [{"text": "new"}]})) == []


FOREIGN = [
    '{"ts":"2024-05-14T09:00:04Z","level":"error"}',
    "<34>Oct 11 22:14:15 gate su: failed",
    '192.0.2.5 - - [19/Sep/2023:10:00:01 +0200] "GET / HTTP/1.1" 200 5',
    "level=warn msg=slow",
    "WARN the disk is slow",
    "I0514 09:00:04.123 main.go:12] up",
    "Warning 14/05/2024 10:00:02 the fan stopped",
    "\0\0\0\0\0\0 the file was truncated",
]
TRACE = "java.io.IOException: full\n\tat a.B.c(B.java:1)\nCaused by: a.b.Oops\n"
TRACE += "Traceback (most recent call last):\nValueError: x\n  File a.py\nsocket.timeout: timed out"


@pytest.mark.parametrize("line", FOREIGN)
@pytest.mark.parametrize("continuation", ["", "and some more words\n"])
def test_a_line_of_another_layout_is_never_swallowed(line, continuation):
    assert failed(LOG + continuation + LOG, f"{LOG}{line}\n{LOG}") == [line]
    assert failed(LOG, f"{LOG}{line}\n{LOG}", joins="all") == []


def test_a_trace_always_joins_but_other_text_only_if_the_sample_had_some():
    assert later(LOG, LOG + TRACE)["events"][-1]["message"] == f"step 3 is done\n{TRACE}"
    assert failed(LOG, LOG + "starting up\n") == ["starting up"]
    assert failed(LOG + "more words\n" + LOG, LOG + "starting up\n") == []


def test_cyrillic_under_a_western_pipeline_fails():
    sample = "id,town\n1,Besançon\n2,Köln\n".encode("cp1252")
    russian = "id,town\n1,Москва\n2,Leeds\n3,Новосибирск\n".encode("cp1251")
    result = later(sample, russian)
    assert [event["town"] for event in result["events"]] == ["Leeds"]
    assert "cp1251" in result["errors"][0]["message"]
    assert failed(sample, russian, check_encoding=False) == []
    assert scrutinize(russian, {"encoding": "cp1252"})["proof"]["errors"] == []


@pytest.mark.parametrize("text", ["é è à", "5 €; £3", "ÅÄÖ åäö", "São João", "Þórshöfn", "20 °C"])
def test_a_little_western_text_is_not_taken_for_another_encoding(text):
    result = later("id,town\n1,Besançon\n2,Köln\n".encode("cp1252"), f"3,{text}\n".encode("cp1252"))
    assert result["events"] == [{"id": 3, "town": text}]
