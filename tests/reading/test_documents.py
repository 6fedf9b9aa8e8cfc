import json
from decimal import Decimal

import pytest

from agent.errors import SourceError
from tests.helpers import enrich, events_of, scrutinize, through, workbook

RECORDS = [{"n": 1, "tag": "a"}, {"n": 2, "tag": "b]}"}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(map(json.dumps, RECORDS)),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        "".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps({"data": RECORDS, "next": None}),
        json.dumps({"took": 3, "result": {"rows": RECORDS}}, indent=2),
    ],
)
def test_every_shape_of_json(text):
    assert events_of(text) == RECORDS


def test_the_envelope_is_listed():
    _, result = through(json.dumps({"page": 3, "data": RECORDS}))
    assert result["set_aside"] == [{"line": 1, "text": '"page": 3', "why": "envelope"}]


def test_an_object_with_an_id_is_one_record():
    order = {"order_id": 7, "items": RECORDS}
    assert events_of(json.dumps(order)) == [order]


@pytest.mark.parametrize(
    "bad", ['{"n": oops}', '{"n": 1, "n": 2}', "7", '{"n": nan}', r'{"a":1,"a":2,"t":"\u003a"}']
)
@pytest.mark.parametrize("form", ["%s\n%s\n%s", "[%s,\n%s,\n%s]"])
def test_a_bad_json_record_costs_only_itself(bad, form):
    _, result = through(form % (json.dumps(RECORDS[0]), bad, json.dumps(RECORDS[1])))
    assert result["events"] == RECORDS
    assert [(error["index"], error["input"]) for error in result["errors"]] == [(1, bad)]


def test_an_array_that_was_cut_short_keeps_its_whole_records():
    _, result = through(json.dumps({"data": RECORDS * 2})[:-8])
    assert (result["counts"]["emitted"], result["counts"]["failed"]) == (3, 1)


def test_json_numbers_keep_their_value():
    [event] = events_of('{"a": 123456789012345678901234567890, "b": 0.12345678901234567890123, "c": 1e400}')
    assert event == {
        "a": 123456789012345678901234567890,
        "b": Decimal("0.12345678901234567890123"),
        "c": Decimal("1e400"),
    }


def test_late_keys_and_nested_parts():
    report = scrutinize('{"n": 1}\n' * 3000 + '{"n": 2, "geo": {"lat": 51.5}, "tags": ["a"]}\n')
    assert [column["name"] for column in report["columns"]] == ["n", "geo", "tags"]
    assert [part["field"] for column in report["columns"] for part in column["parts"]] == [
        "geo.lat",
        "tags[*]",
    ]


def test_deep_json_fails_its_record_and_names_the_setting():
    deep = '{"a":' * 70 + "1" + "}" * 70
    assert "--max-depth" in through('{"a": 1}\n' + deep)[1]["errors"][0]["message"]


XML = """<?xml version="1.0"?>
<shop xmlns:x="urn:x"><title>Stock</title><items>
  <item id="1"><x:code>03</x:code><size>4</size><note lang="en">Nuts &amp; bolts</note></item>
  <item id="2"><x:code>11</x:code><size>5</size><size>6</size></item>
</items></shop>"""


def test_xml():
    _, result = through(XML)
    assert result["events"] == [
        {"id": 1, "x:code": "03", "size": [4], "note": {"lang": "en", "text": "Nuts & bolts"}},
        {"id": 2, "x:code": "11", "size": [5, 6]},
    ]
    assert [entry["text"] for entry in result["set_aside"]] == ["shop/title: Stock"]


def test_xml_that_was_cut_short_gives_back_the_rest():
    _, result = through(XML.replace("</items></shop>", '<item id="3"><size>'))
    assert (len(result["events"]), result["errors"][0]["input"]) == (2, '<item id="3"><size>')


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_never_expanded(entity):
    with pytest.raises(SourceError, match="entities"):
        scrutinize(f"<!DOCTYPE a [<!ENTITY e {entity}>]><a><b>&e;</b><b>2</b></a>")


def test_w3c_fields_may_change():
    text = "#Fields: date time c-ip\n2024-01-16 07:00:02 192.0.2.4\n"
    text += "#Fields: date time sc-status\n2024-01-16 07:00:05 -\n"
    report, result = through(text)
    assert result["events"][0]["c-ip"] == "192.0.2.4"
    assert result["events"][1] == {
        "date": "2024-01-16",
        "time": "07:00:05",
        "sc-status": None,
        "timestamp": "2024-01-16T07:00:05Z",
    }
    assert enrich(report["pipeline"], "2024-01-17 01:00:00 -\n")["counts"]["emitted"] == 1


@pytest.mark.parametrize("mark", [" ", ", ", ";", "|", "\t"])
def test_key_value_lines(mark):
    text = f'user=u1{mark}msg="a \\"b\\" c=d"{mark}n=2\nuser={mark}msg=ok{mark}n=3\n'
    assert events_of(text) == [
        {"user": "u1", "msg": 'a "b" c=d', "n": 2},
        {"user": None, "msg": "ok", "n": 3},
    ]


def test_xml_is_read_in_the_encoding_that_it_declares():
    text = '<?xml version="1.0" encoding="ISO-8859-2"?><r><i>Łódź</i><i>Kraków</i></r>'
    assert events_of(text.encode("iso-8859-2"))[0] == {"i": "Łódź"}


def test_a_lone_point_is_asked_about_in_a_text_cell_and_beside_a_decimal_comma():
    for data in (workbook(a=[["n", "p"], [1, "1.250"]]), "<r><i><p>1.250</p><q>3,50</q></i></r>"):
        report, result = through(data)
        assert (result["events"][0]["p"], report["questions"][0]["column"]) == ("1.250", "p")


def test_keys_that_are_data_stay_out_of_the_pipeline():
    assert "192.0.2" not in json.dumps(scrutinize('{"hits": {"192.0.2.7": 1}}')["pipeline"])


def test_very_deep_json_in_a_cell_stays_text():
    cell = "[" * 400 + "]" * 400
    assert events_of(json.dumps({"a": cell})) == [{"a": cell}]


def test_a_list_with_a_value_for_each_record_is_a_field():
    labelled = {"rowLabels": ["North", "South"], "columns": ["Q1", "Q2"], "data": [[1, 2], [3, 4]]}
    assert events_of(json.dumps(labelled))[1] == {"rowLabels": "South", "Q1": 3, "Q2": 4}
    days = list(range(14))
    chart = {"day": days, "quote": {"open": [n + 0.5 for n in days], "close": [n + 0.25 for n in days]}}
    assert events_of(json.dumps(chart))[1] == {"day": 1, "open": 1.5, "close": 1.25}


def test_words_beside_rows_are_their_names_only_if_called_so():
    route = {"tags": ["outdoor", "easy"], "points": [[13.4, 52.5], [13.5, 52.6], [13.6, 52.7]]}
    assert events_of(json.dumps(route)) == [route]


def test_json_rows_may_be_short_by_habit():
    rows = [["name", "qty", "note"], ["a", 1, "late"], ["b", 2], ["c", 3]]
    assert [event["note"] for event in events_of(json.dumps(rows))] == ["late", None, None]


def test_years_may_head_json_rows():
    assert events_of('[["land","2021","2022"],["AT",1,2]]') == [{"land": "AT", "2021": 1, "2022": 2}]


def test_a_key_called_n_is_no_type_tag():
    events = [{"plot": "a", "spring": {"N": "40"}}, {"plot": "b", "spring": {"N": "41"}}]
    assert scrutinize(json.dumps(events))["source"].get("type_tags") is None


def test_a_name_attribute_of_an_element_that_does_not_repeat_is_a_value():
    issues = "".join(f'<issue><id>{n}</id><status name="{name}"/></issue>' for n, name in enumerate("ABAB"))
    assert events_of(f"<issues>{issues}</issues>")[1] == {"id": 1, "status": {"name": "B"}}


def test_a_second_kind_of_element_beside_the_records_is_asked_about():
    data = "<sale><id>1</id><n>a</n></sale>" * 3 + "<refund><id>2</id><n>b</n></refund>" * 2
    [question] = scrutinize(data)["questions"]
    assert [choice["query"]["record_path"] for choice in question["choices"]] == ['["sale"]', '["refund"]']


def test_a_second_large_list_beside_the_records_is_asked_about():
    sales, refunds = ([{"n": n, "part": "bolt"} for n in range(size)] for size in (9, 4))
    data = json.dumps({"sales": sales, "refunds": refunds, "links": [{"rel": "next"}]})
    [question] = scrutinize(data)["questions"]
    assert [len(events_of(data, choice["query"])) for choice in question["choices"]] == [9, 4]


@pytest.mark.parametrize("odd", ['{"a":1,"a":2}', '{"a":{"b":1,"b":2}}', '{"a":1,"b":2,"a":3}\n{}'])
def test_a_repeated_key_is_found_among_flat_lines(odd):
    result = enrich({"source": {"format": "jsonl"}, "steps": []}, '{"a":1,"b":2}\n' * 20 + odd + "\n")
    assert [(each["index"], "2 times" in each["message"]) for each in result["errors"]] == [(20, True)]
