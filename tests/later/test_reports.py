"""Later files, for the pipelines of reports with totals and groups, and of documents of other layouts."""

import json

import pytest

from agent.errors import SourceError
from tests.helpers import enrich, scrutinize
from tests.running import command

PLAIN = "item,kind,qty\nbolt,hex,10\nnut,wing,25\n"
GROUPS = "name,qty\nFruit\napple,1\npear,2\nRoots\nbeet,4\nyam,1\n"


def later(sample, data):
    sample, data = (each if isinstance(each, str) else json.dumps(each) for each in (sample, data))
    return enrich(scrutinize(sample)["pipeline"], data)


def failed(result):
    return [error["input"] for error in result["errors"]]


def test_a_total_that_the_sample_did_not_have_fails_wherever_it_stands():
    result = later(PLAIN, PLAIN + "Subtotal,all,35\npin,split,5\nTotal,all,40\n")
    assert (failed(result), len(result["events"])) == (["Subtotal,all,35", "Total,all,40"], 3)
    assert "totals: true" in result["errors"][0]["message"]


def test_it_fails_below_more_rows_than_are_kept():
    result = later(PLAIN, PLAIN + "pin,split,5\n" * 5000 + "Total,all,25035\n")
    assert failed(result) == ["Total,all,25035"]


def test_where_totals_are_expected_a_full_one_must_add_up():
    sample = PLAIN + "Total,all,35\n"
    assert later(sample, PLAIN + "pin,split,5\n" * 5000 + "Total,all,25035\n")["errors"] == []
    assert failed(later(sample, PLAIN + "Total,all,36\n")) == ["Total,all,36"]
    assert later(sample, PLAIN + "Total Oil,ltd,36\n")["events"][-1]["item"] == "Total Oil"


def test_a_record_that_is_sent_again_has_its_heading(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(scrutinize(GROUPS)["pipeline"]))
    command(
        "enrich", "p.json", "--errors", "bad", cwd=tmp_path, stdin=GROUPS.replace("yam,1", "yam,x").encode()
    )
    (tmp_path / "bad").write_text((tmp_path / "bad").read_text().replace("yam,x", "yam,7"))
    sent = command("enrich", "p.json", "bad", cwd=tmp_path).stdout
    assert json.loads(sent) == {"name": "yam", "qty": 7, "group": "Roots"}


def test_a_section_is_found_below_one_that_has_grown():
    wanted = "\nid,score\n" + "".join(f"{n},{n}.5\n" for n in range(6))
    result = later(
        "key,count,note\nok,3,a\nbad,1,b\n" + wanted, "key,count,note\n" + "ok,3,a\n" * 40 + wanted
    )
    assert [event["id"] for event in result["events"]] == list(range(6))


def test_a_blank_in_another_column_than_the_overflow_fails():
    sample = "name id city\nAlder 1 Paris\nBirch 2 New York\nCedar 3 Rome\n"
    result = later(
        sample, "name id city\nElm Tree 4 Oslo\nFir 5 San Jose\nOak 6 Bern\nYew 7 Lima\nAsh 8 Riga\n"
    )
    assert (failed(result), result["events"][0]["city"]) == (["Elm Tree 4 Oslo"], "San Jose")


def test_json_rows_follow_their_own_header_or_else_the_samples():
    sample = [["part", "qty"], ["bolt", 1]]
    assert later(sample, [["qty", "part"], [2, "nut"]])["events"] == [{"part": "nut", "qty": 2}]
    assert later(sample, [["nut", 2]])["events"] == [{"part": "nut", "qty": 2}]
    assert later(sample, [{"part": "nut", "qty": 2}])["events"] == [{"part": "nut", "qty": 2}]
    assert later(sample, [["nut", "some"], ["pin", 2]])["counts"]["failed"] == 2


def test_json_columns_of_unequal_length_fail_whole():
    result = later({"a": [1, 2, 3], "b": [4, 5, 6]}, {"a": [1, 2, 3], "b": [4, 5]})
    assert (result["events"], result["counts"]["failed"]) == ([], 1)


def test_further_keyed_records_are_not_set_aside_unseen():
    days = {f"2024-03-1{n}": {"n": n} for n in range(4)}
    result = later({"daily": days}, {"daily": days, "weekly": days})
    assert (len(result["events"]), len(result["errors"])) == (4, 1)


def test_a_renamed_record_does_not_become_a_field_of_its_parent():
    group = "<g><id>{}</id>" + "<i><v>1</v></i>" * 3 + "</g>"
    result = later(
        f"<r>{group.format(1)}{group.format(2)}</r>", "<r><g><id>3</id><i><v>1</v></i><j><v>2</v></j></g></r>"
    )
    assert (result["events"], failed(result)) == ([{"v": 1, "g": {"id": 3}}], ['{"v":"2"}'])


def test_a_json_row_that_failed_can_be_sent_again(tmp_path):
    sample = {"columns": ["part", "qty"], "rows": [["bolt", 1], ["nut", 2]]}
    (tmp_path / "p.json").write_text(json.dumps(scrutinize(json.dumps(sample))["pipeline"]))
    short = json.dumps(sample | {"rows": [["bolt", 1], ["pin"]]}).encode()
    command("enrich", "p.json", "--errors", "bad", cwd=tmp_path, stdin=short)
    entry = json.loads((tmp_path / "bad").read_text())
    (tmp_path / "bad").write_text(json.dumps(entry | {"input": ["pin", 3]}))
    assert json.loads(command("enrich", "p.json", "bad", cwd=tmp_path).stdout) == {"part": "pin", "qty": 3}


def test_records_under_a_second_parent_fail_if_the_sample_had_one():
    def statement(currency):
        return f"<stmt><ccy>{currency}</ccy>" + "<entry><sum>1</sum><ref>a</ref></entry>" * 3 + "</stmt>"

    result = later(f"<doc>{statement('EUR')}</doc>", f"<doc>{statement('EUR')}{statement('USD')}</doc>")
    assert (len(result["events"]), result["counts"]["failed"]) == (3, 3)
    assert "only_one" in result["errors"][0]["message"]


def test_xml_that_declares_another_legacy_encoding_is_refused():
    def people(encoding, name):
        records = f"<p><id>1</id><n>{name}</n></p>" * 2
        return f'<?xml version="1.0" encoding="{encoding}"?><r>{records}</r>'.encode(encoding)

    pipeline = scrutinize(people("iso-8859-1", "Müller"))["pipeline"]
    with pytest.raises(SourceError, match="says that it is iso-8859-2"):
        enrich(pipeline, people("iso-8859-2", "Łódź"))


def test_a_bare_number_fails_where_the_sample_had_a_unit_of_measure():
    result = later("part,weight\nbolt,2kg\nnut,3kg\n", "part,weight\npin,500\ncap,0\nrail,4 kg\n")
    assert (failed(result), [event["weight"] for event in result["events"]]) == (["pin,500"], [0, 4])


def test_a_header_with_other_names_and_no_rows_is_no_record():
    sample = "part,shelf\nbolt,upper\nnut,lower\n"
    assert failed(later(sample, "item,location\n")) == ["item,location"]
    assert later(sample, "rail,floor\n")["events"] == [{"part": "rail", "shelf": "floor"}]


def test_a_parents_field_that_comes_too_late_for_its_records_is_an_error():
    def group(size):
        return "<g>" + "<i><v>1</v></i>" * size + "<ccy>EUR</ccy></g>"

    result = later(f"<r>{group(3)}{group(4)}</r>", f"<r>{group(10_001)}{group(3)}</r>")
    assert (failed(result), result["events"][-1]) == (["EUR"], {"v": 1, "g": {"ccy": "EUR"}})
