"""What differs between files is settled for each, by its content."""

import datetime
import gzip
import json

import pytest

from agent.errors import AgentError, PipelineError, SourceError
from tests.helpers import enrich, scrutinize, workbook
from tests.running import command

BRITISH = 'day,town,sum\n13/04/2024,Leeds,"1,234.50"\n05/04/2024,York,2.25\n'
AMERICAN = "day,town,sum\n04/13/2024,Reno,1\n04/06/2024,Waco,2\n"
EITHER = "day,town,sum\n01/05/2024,Bath,3\n"
GERMAN = "day;town;sum\n14.04.2024;Köln;1.234,50\n06.04.2024;Ulm;3,5\n"
EVENT = {"day": "2024-04-15", "town": "Málaga", "sum": 3.5}


def first_events(files, query=None):
    """Each file's first, although the pipeline is not told which file it is."""
    report = scrutinize(files, query)
    assert report["proof"]["counts"]["failed"] == 0
    return [enrich(report["pipeline"], data)["events"][0] for data in files.values()]


@pytest.mark.parametrize(
    "other",
    [
        "day,town,sum\n15/04/2024,Málaga,3.5\n".encode("cp1252"),
        "day,town,sum\n15/04/2024,Málaga,3.5\n".encode("utf-16"),
        "sum\ttown\tDay\n3,5\tMálaga\t2024-04-15\n",
        "Spending\nBy the town\n\nday,town,sum\n15/04/2024,Málaga,3.5\n",
        "15/04/2024,Málaga,3.5\n16/04/2024,Cádiz,4.5\n",
        "day,town,sum\n04/15/2024,Málaga,3.5\n",
        json.dumps([EVENT]),
        gzip.compress("day|town|sum\n15 Apr 2024|Málaga|£3.50\n".encode()),
        workbook(a=[["Day", "Town", "Sum"], [datetime.date(2024, 4, 15), "Málaga", 3.5]]),
    ],
    ids=["cp1252", "utf-16", "tabs", "title", "no header", "month first", "json", "unit", "workbook"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_each_way_of_writing_gives_the_same_event(other, order):
    files = dict([("a", BRITISH.replace("Leeds", "Zürich")), ("b", other)][::order])
    usual, own = (list(event.values()) for event in first_events(files)[::order])
    assert (sorted(map(str, usual)), sorted(map(str, own))) == (
        ["1234.5", "2024-04-13", "Zürich"],
        ["2024-04-15", "3.5", "Málaga"],
    )


def test_one_file_settles_day_against_month_in_another():
    assert first_events({"a": AMERICAN, "b": EITHER})[1]["day"] == "2024-01-05"
    assert first_events({"a": BRITISH, "b": EITHER})[1]["day"] == "2024-05-01"


def test_a_lone_point_is_settled_by_the_files_with_its_delimiter():
    files = {"a": BRITISH, "b": GERMAN, "c": "day;town;sum\n20.05.2024;Bonn;1.250\n"}
    assert first_events(files)[2]["sum"] == 1250
    del files["b"]
    assert [question["text"] for question in scrutinize(files)["questions"]] == [
        "sum in c: What is the point in 1.250?"
    ]


def test_where_files_disagree_one_that_cannot_tell_is_asked_about_and_then_known_by_name():
    files = {"in/a.csv": BRITISH, "in/b.csv": AMERICAN, "in/c.csv": EITHER, "in/d.csv": AMERICAN}
    report = scrutinize(files)
    [question] = report["questions"]
    assert (question["choices"][0]["query"], report["preview"][0]["day"]) == (
        {"order.day@in/c.csv": "mdy"},
        "13/04/2024",
    )
    pipeline = scrutinize(files, question["choices"][0]["query"])["pipeline"]
    assert enrich(pipeline, EITHER, name="elsewhere/c.csv")["events"][0]["day"] == "2024-01-05"
    assert enrich(pipeline, BRITISH, name="c.csv")["events"][1]["day"] == "2024-04-05"
    with pytest.raises(SourceError, match="differ in how they write day"):
        enrich(pipeline, EITHER, name="e.csv")


def test_the_evidence_may_come_late_in_a_large_file():
    pipeline = scrutinize({"a": BRITISH, "b": AMERICAN})["pipeline"]
    late = EITHER + "01/05/2024,Bath,3\n" * 30_000 + "01/13/2024,Bath,3\n"
    assert enrich(pipeline, late)["events"][0]["day"] == "2024-01-05"


def test_two_currencies_are_not_made_one():
    events = first_events({"a": "part,price\nbolt,$5\nnut,$6\n", "b": "part,price\nbolt,€5\nnut,€6\n"})
    assert [event["price"] for event in events] == ["$5", "€5"]


def test_a_row_of_units_in_one_file_is_no_record():
    report = scrutinize({"a": "id,mass,load\n1,2,3\n2,3,4\n", "b": "id,mass,load\n,kg,kg\n1,2,3\n2,3,4\n"})
    assert report["records"] == 4


def test_an_encoding_is_asked_about_for_its_own_files_alone():
    text = GERMAN.replace("Ulm", "Düsseldorf Süd")
    files = {"a": text.encode("cp1252"), "b": text.encode()}
    query = scrutinize(files)["questions"][0]["choices"][0]["query"]
    assert query == {"encoding@a": "cp1252"}
    assert [event["town"] for event in first_events(files, query)] == ["Köln", "Köln"]


def test_the_report_says_how_each_file_differs_and_what_was_left_out():
    files = {
        "a": BRITISH,
        "b": GERMAN.replace("town", "twn"),
        "c": "",
        "notes": "Read me\nThese are the sums.\n",
        "d": BRITISH,
    }
    assert [each["differences"] for each in scrutinize(files)["files"]] == [
        [],
        ["delimiter: ;", "has twn for town", "writes day as %d.%m.%Y", "writes sum as 1.234,5"],
        ["is empty"],
        ["was left out: none of its columns is in the other files"],
        [],
    ]


@pytest.mark.parametrize(
    ("files", "query", "reason"),
    [
        ({"a": BRITISH, "b": "Read me\nThese are the sums.\n"}, {}, "No column of b"),
        ({"a": BRITISH, "b": BRITISH}, {"delimiter@c.csv": ";"}, "there is no such file"),
        ({"a": BRITISH, "b": BRITISH}, {"type.sum@b": "text"}, "only a key of the source"),
        ({"a": BRITISH}, {"delimiter@a.csv": ";"}, "only one was sent"),
        ({"a": BRITISH, "b": BRITISH}, {"same_as.twon": "day"}, "Did you mean town"),
    ],
)
def test_what_cannot_be_done_is_refused(files, query, reason):
    with pytest.raises(AgentError, match=reason):
        scrutinize(files, query)


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        ({"sheet": "a"}, "variant 1: the format delimited has no key 'sheet'"),
        ({"files": 3}, "files must be a list"),
        ({"notations": {"town": {"decimal": ","}}}, "no cast or timestamp converts 'town'"),
        ({"notations": {"sum": {"type": "text"}}}, "a notation has no type"),
        ({"notations": {"sum": {"decimal": ";"}}}, "notations: decimal"),
    ],
)
def test_a_variant_is_checked(variant, reason):
    pipeline = scrutinize(BRITISH)["pipeline"]
    with pytest.raises(PipelineError, match=reason):
        enrich(pipeline | {"source": pipeline["source"] | {"variants": [variant]}}, BRITISH)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in {"a.csv": BRITISH, "b.csv": GERMAN, ".hidden": "x"}.items():
        (tmp_path / "in" / name).write_text(text, "utf-8")
    shown = command("scrutinize", "in", "--set", "apply=file_name", "--save", "p.yaml", cwd=tmp_path).stdout
    assert "writes sum as 1.234,5" in shown
    return tmp_path


def test_a_folder_on_the_command_line(folder):
    events = map(json.loads, command("enrich", "p.yaml", "in", cwd=folder).stdout.splitlines())
    assert [(event["sum"], event["file"]) for event in events][::2] == [
        (1234.5, "in/a.csv"),
        (1234.5, "in/b.csv"),
    ]
    assert command("drift", "p.yaml", "in", cwd=folder).returncode == 0
    assert '"file" TEXT' in command("export", "p.yaml", "--format", "postgresql", cwd=folder).stdout


def test_failed_records_are_sent_again_each_as_its_file_was_written(folder):
    (folder / "in" / "c.csv").write_text("day;town;sum\nsoon;Bonn;1.250\n")
    (folder / "in" / "d.csv").write_text("day,town,sum\nsoon,Bath,1.250\n")
    command("enrich", "p.yaml", "in", "--errors", "bad", cwd=folder)
    (folder / "bad").write_text((folder / "bad").read_text().replace('"soon', '"20.05.2024'))
    events = map(json.loads, command("enrich", "p.yaml", "bad", cwd=folder).stdout.splitlines())
    assert [(event["sum"], event["file"]) for event in events] == [(1250, "in/c.csv"), (1.25, "in/d.csv")]


def test_several_parts_over_http(served):
    parts = [("file", (name, text.encode())) for name, text in {"a.csv": BRITISH, "bü.csv": GERMAN}.items()]
    report = served.post("/scrutinize?apply=file_name", files=parts).json()
    assert [each["name"] for each in report["files"]] == ["a.csv", "bü.csv"]
    served.save("spending", report["pipeline"])
    named = served.post("/enrich/spending", files=parts[1:]).json()["events"][0]
    assert (named["sum"], named["file"]) == (1234.5, "bü.csv")
    assert served.post("/enrich/spending", content=GERMAN.encode()).json()["events"][0] == named | {
        "file": None
    }
    assert served.post("/enrich/spending", files=parts).status_code == 400
    assert served.get("/pipelines/spending/drift").json()["drifted"] is False
    served.delete("/pipelines/spending")


def test_a_files_other_date_column_outranks_the_other_files():
    files = {"a": "billed,paid\n13/04/2024,14/04/2024\n", "b": "billed,paid\n05/24/2024,06/03/2024\n"}
    assert first_events(files)[1] == {"billed": "2024-05-24", "paid": "2024-06-03"}


def test_a_file_from_another_program_does_not_borrow_its_order():
    report = scrutinize({"a": BRITISH, "b": EITHER.replace(",", "\t")})
    assert [question["column"] for question in report["questions"]] == ["day"]


def test_a_month_with_nothing_to_report_has_no_record():
    report = scrutinize({"a": BRITISH, "b": "day,town,sum\nNo payments this month\n"})
    assert (report["proof"]["counts"]["failed"], len(report["preview"])) == (0, 2)


def test_a_record_that_is_sent_again_keeps_the_variant_of_its_file(tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(scrutinize({"a": BRITISH, "b": AMERICAN})["pipeline"]))
    (tmp_path / "c").write_text(AMERICAN.replace("Waco,2", "Waco,x"))
    command("enrich", "p.json", "c", "--errors", "bad", cwd=tmp_path)
    (tmp_path / "bad").write_text((tmp_path / "bad").read_text().replace("Waco,x", "Waco,2"))
    assert json.loads(command("enrich", "p.json", "bad", cwd=tmp_path).stdout)["day"] == "2024-04-06"
