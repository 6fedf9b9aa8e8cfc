"""A pipeline is no tighter than the meaning of its sample, and sets aside no more than that showed."""

import json

import pytest

from tests.helpers import enrich, scrutinize
from tests.later.test_records import later


def table(header, rows):
    return "".join(f"{row}\n" for row in (header, *rows))


STOCK = table("part,qty,weight,due", (f"p{n},{n},{n + 10},{n + 13}/03/2024" for n in range(9)))


@pytest.mark.parametrize("marker", ["NA", "NULL", "\\N", "n/a"])
def test_a_marker_that_the_sample_lacked_is_null_among_numbers_and_times_only(marker):
    [event] = later(STOCK, table("part,qty,weight,due", [",".join([marker] * 4)]))["events"]
    assert event == {"part": marker, "qty": None, "weight": None, "due": None}


def test_a_measure_may_gain_a_fraction_and_a_count_may_not():
    result = later(STOCK, table("part,qty,weight,due", ["a,1,2.5,", "b,1.5,2,"]))
    assert [event["weight"] for event in result["events"]] == [2.5]
    assert [error["input"] for error in result["errors"]] == ["b,1.5,2,"]


@pytest.mark.parametrize(("name", "value", "passes"), [("remark", "bent", True), ("mass", "12", False)])
def test_a_column_goes_while_another_comes(name, value, passes):
    result = later(STOCK, table(f"part,qty,due,{name}", [f"a,1,13/03/2024,{value}"]))
    assert result["counts"]["emitted"] == passes
    assert any("lack 'weight'" in warning for warning in result["warnings"]) == passes


@pytest.mark.parametrize(
    ("sample", "line", "parts"),
    [
        (
            "20171223-22:15:1{}:606 Step_LSC 30002312 step counted",
            "20171224-1:2:5:120 Step_LSC 30002312 screen is on",
            {"timestamp": "2017-12-24T01:02:05.120"},
        ),
        (
            "2005-06-03 15:42:1{0} R02-M1-N{0}-C:J1{0}-U11 KERNEL INFO step counted",
            "2005-06-04 09:00:00 R16-M1-N2 MONITOR ERROR fan stopped",
            {"level": "ERROR", "message": "fan stopped"},
        ),
        (
            "<38>Mar 14 09:00:0{} gate sshd[812]: step counted",
            "<38>1 2025-03-14T09:01:00Z gate sshd 813 - - door is open",
            {"timestamp": "2025-03-14T09:01:00Z", "host": "gate", "pid": 813, "message": "door is open"},
        ),
        (
            "<38>Mar 14 09:00:0{} gate sshd[812]: step counted",
            "<38>Mar 15 9:00:01 gate sshd[813]: door is open",
            {"host": "gate", "message": "door is open"},
        ),
        (
            '<14>1 2025-03-14T09:00:0{0}Z web1 shop 77 - - {{"event": "login", "tries": {0}}}',
            '<14>1 2025-03-14T09:00:41Z web1 shop 77 - - {"event": "login", "tries": 41, "host": "other"}',
            {"host": "web1", "host_2": "other", "tries": 41},
        ),
    ],
    ids=["unpadded clock", "host of fewer parts", "other syslog", "unpadded syslog", "inner key"],
)
def test_a_later_line_of_a_log_passes(sample, line, parts):
    [event] = later("".join(f"{sample.format(n)}\n" for n in range(10)), line)["events"]
    assert {name: event.get(name) for name in parts} == parts


def votes(precincts, label="Total"):
    rows = (
        f"{name},{who},{count}"
        for name, a, b in precincts
        for who, count in (("Alder", a), ("Birch", b), (label, a + b))
    )
    return table("precinct,choice,votes", rows)


@pytest.mark.parametrize("label", ["Total", "Total votes cast"])
def test_subtotals_are_set_aside_also_after_one_that_ends_in_zero(label):
    sample = votes([(f"P{n}", 101 + n, 211) for n in range(6)], label)
    result = later(sample, votes([("Q1", 60, 40), ("Q2", 0, 0), ("Q3", 3, 4), ("Q4", 120, 13)], label))
    assert ([event["choice"] for event in result["events"]], result["errors"]) == (["Alder", "Birch"] * 4, [])


def test_a_total_with_no_label_does_not_come_out():
    sample = table("day,part,amount", ["2024-01-01,bolt,10.50", "2024-01-02,nut,25.25", ",,35.75"])
    result = later(sample, table("day,part,amount", ["2024-02-01,pin,1", "2024-02-02,cap,2", ",,3"]))
    assert [event["part"] for event in result["events"]] == ["pin", "cap"]


@pytest.mark.parametrize(
    "records",
    [
        lambda count: [{"n": n, "part": "bolt"} for n in range(count)],
        lambda count: [["n", "part"], *([n, "bolt"] for n in range(count))],
        lambda count: {"n": list(range(count)), "part": ["bolt"] * count},
        lambda count: {f"A-{n}": {"n": n, "part": "bolt"} for n in range(count)},
    ],
    ids=["objects", "rows", "columns", "keyed"],
)
@pytest.mark.parametrize(("notes", "fail"), [(5, False), (400, True)])
def test_an_envelope_may_grow_but_not_without_bound(records, notes, fail):
    def document(rows, notes):
        return json.dumps({"data": records(rows), "notes": [{"a": 1}] * notes})

    result = later(document(40, 2), document(3, notes))
    assert (result["counts"]["emitted"], bool(result["errors"])) == (3, fail)
    assert all("most_set_aside" in error["message"] for error in result["errors"])


def test_a_shape_that_was_written_by_hand_allows_no_footer():
    pipeline = {
        "source": {"format": "delimited", "columns": ["part", "qty", "site"]},
        "shape": {name: {"type": "text"} for name in ("part", "qty", "site")},
        "steps": [],
    }
    result = enrich(pipeline, "part,qty,site\nbolt,1,north\nERROR export aborted\n")
    assert [error["input"] for error in result["errors"]] == ["ERROR export aborted"]


def test_a_year_that_stands_in_the_header_is_offered_first():
    [question] = scrutinize(table("day in 2019,qty", ["Mar 14 09:00:00,1", "Apr 15 10:30:00,2"]))["questions"]
    assert list(question["choices"][0]["query"].values()) == ["2019"]


def test_a_new_column_is_judged_by_all_its_values():
    blank_or_dated = later(STOCK, table("part,qty,weight,ended", ["a,1,2,", "b,1,2,2024-04-01"]))
    blank_or_words = later(STOCK, table("part,qty,weight,remark", ["a,1,2,", "b,1,2,bent"]))
    assert (blank_or_dated["counts"]["emitted"], blank_or_words["counts"]["emitted"]) == (0, 2)


@pytest.mark.parametrize("step", [{"mask": {"fields": ["weight"]}}, {"filter": {"where": "weight != 0"}}])
def test_no_column_is_unrelated_if_a_step_may_rely_on_it(step):
    pipeline = scrutinize(STOCK)["pipeline"]
    pipeline["steps"].append(step)
    assert enrich(pipeline, table("part,qty,due,remark", ["a,1,,twelve"]))["events"] == []


@pytest.mark.parametrize("last", [",3,12.00", ",,12.00", ",30,120.00"])
def test_a_last_record_may_lack_its_first_cell(last):
    rows = ["Alder,1,10.50", "Birch,2,13.50", "Cedar,3,16.50", "Dale,4,19.50"]
    assert (
        later(table("shop,qty,amount", rows), table("shop,qty,amount", [*rows, last]))["counts"]["emitted"]
        == 5
    )
