"""`agent drift`, and the revisions that it and the service make."""

import json

import pytest

from agent.drift.answers import read_answers
from agent.drift.compare import drift
from agent.drift.watch import Sampler
from agent.pipeline import Environment, Pipeline, Run, to_yaml
from tests.helpers import BUILT_INS, enrich, scrutinize
from tests.running import command

HEADER = "paid,supplier,crates\n"
SAMPLE = HEADER + "13/04/2016,Alder,4\n14/04/2016,Birch,7\n"


def report_on(pipeline, later, **answers):
    text = (pipeline if isinstance(pipeline, str) else to_yaml(pipeline)).encode()
    checked = Pipeline(text, Environment(BUILT_INS))
    sampler = Sampler(checked, 200)
    source, batches = checked.read(later.encode() if isinstance(later, str) else later)
    run = Run(checked, source)
    list(map(sampler.note, run.over(batches)))
    return drift(
        text,
        sampler.watched(run.tally),
        read_answers(answers.items(), checked.environment.registry),
        checked.environment,
    )


@pytest.fixture
def pipeline():
    return scrutinize(SAMPLE)["pipeline"]


def queries(report):
    return [[choice.query for choice in question.choices] for question in report.questions]


@pytest.mark.parametrize(
    ("later", "aliases"),
    [
        ("paid,Suplier,crates\n05/04/2016,Cedar,1\n", {"supplier": ["Suplier"]}),
        ("note,crates,supplier,paid_on\nx,1,Cedar,05/04/2016\n", {"paid": ["paid_on"]}),
    ],
)
def test_a_clear_rename_becomes_an_alias(pipeline, later, aliases):
    report = report_on(pipeline, later)
    assert (report.pipeline["source"]["aliases"], report.questions) == (aliases, [])
    assert enrich(report.pipeline, later)["events"][0].items() >= {"paid": "2016-04-05", "crates": 1}.items()
    assert not report_on(report.pipeline, later).drifted


def test_a_place_alone_is_asked_about_as_in_a_series(pipeline):
    report = report_on(pipeline, "settled,supplier,crates\n05/04/2016,Cedar,1\n")
    assert (report.renamed, queries(report)) == ([], [[{"alias.paid": "settled"}, {"alias.paid": ""}]])


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("day,min_temp\n2024-01-13,1.5\n", "day,max_temp\n2024-01-13,2.5\n"),
        ("a,percent,b\nx,1.5,y\n", "lat,a,b\n51.5,x,y\n"),
    ],
)
def test_what_is_plainly_another_field_is_not_offered_as_a_rename(first, later):
    pipeline = scrutinize(first)["pipeline"]
    report = report_on(pipeline, later)
    assert (report.renamed, report.questions, report.proof.failed_after) == ([], [], 0)
    assert 'max_temp"]' not in enrich(pipeline, later)["errors"][0]["message"]


@pytest.mark.parametrize(
    ("first", "later", "event"),
    [
        (b"city,n\nBern,1\n", "city,n\nZürich,1\nKöln,2\n".encode("cp1252"), {"city": "Zürich", "n": 1}),
        (
            "city,n\nZürich,1\nKöln,2\n".encode("cp1252"),
            "city,n\nZürich,1\n".encode(),
            {"city": "Zürich", "n": 1},
        ),
        (
            b"city,n\nBern,1\n",
            b"city;n;cost\nOslo;2;2.5\n" + b"Rome;3;3.5\n" * 40,
            {"city": "Oslo", "n": 2, "cost": 2.5},
        ),
        (
            b"id,qty,city\n1,2,Bern\n",
            b"id;qty;city;note\n1;2;Oslo;a,b,c\n2;3;Rome;d,e,f\n",
            {"id": 1, "qty": 2, "city": "Oslo", "note": "a,b,c"},
        ),
        (
            b"city,paid\nBern,\nOslo,\n",
            b"city,paid\nBern,13/04/2024\n",
            {"city": "Bern", "paid": "2024-04-13"},
        ),
    ],
)
def test_a_revision_mends_an_encoding_a_delimiter_with_new_columns_and_an_empty_column(first, later, event):
    pipeline = scrutinize(first)["pipeline"]
    report = report_on(pipeline, later)
    result = enrich(report.pipeline, later)
    assert (result["events"][0], result["errors"], report.proof.failed_after) == (event, [], 0)
    assert report.proof.failed_before == enrich(pipeline, later)["counts"]["failed"]


def test_a_legacy_encoding_that_was_guessed_is_asked_about():
    pipeline, later = (
        scrutinize("id,city\n1,Bern\n")["pipeline"],
        "id,city\n1,Wrocław\n2,Łódź\n".encode("cp1250"),
    )
    [choices] = queries(report_on(pipeline, later))
    assert {"encoding": "cp1250"} in choices
    revised = report_on(pipeline, later, encoding="cp1250")
    assert (revised.questions, enrich(revised.pipeline, later)["events"][1]["city"]) == ([], "Łódź")


@pytest.mark.parametrize("city", ["Plzeň", "Wrocław"])
def test_a_revision_takes_no_encoding_that_might_garble_letters(city):
    later = f"id,city\n1,{city}\n".encode("cp1250")
    report = report_on(scrutinize("id,city\n1,Bern\n")["pipeline"], later)
    assert {"encoding": "cp1250"} in queries(report)[0]
    assert enrich(report.pipeline, later)["events"] == []


def test_the_proof_counts_failures_that_no_trial_can_repeat(pipeline):
    report = report_on(pipeline, SAMPLE + "ERROR export aborted\n")
    assert (report.proof.failed_before, report.proof.failed_after) == (1, 1)


def test_a_nested_rename_becomes_an_alias():
    pipeline = scrutinize('{"id": 1, "meta": {"paid": "13/04/2016"}}\n' * 2)["pipeline"]
    report = report_on(pipeline, '{"id": 1, "meta": {"paid_on": "05/04/2016"}}\n')
    assert report.pipeline["source"]["aliases"] == {"meta.paid": ["paid_on"]}


def test_a_doubtful_rename_is_asked_about_and_goes_on_failing(pipeline):
    later = "supplier,crates,due,sent\nCedar,1,25/04/2016,26/04/2016\n"
    report = report_on(pipeline, later)
    assert queries(report) == [[{"alias.paid": "due"}, {"alias.paid": "sent"}, {"alias.paid": ""}]]
    assert report.proof.failed_after == 1
    [event] = enrich(report_on(pipeline, later, **{"alias.paid": "sent"}).pipeline, later)["events"]
    assert (event["paid"], event["due"]) == ("2016-04-26", "2016-04-25")
    assert "paid" not in enrich(report_on(pipeline, later, **{"alias.paid": ""}).pipeline, later)["events"][0]


@pytest.mark.parametrize(
    ("row", "answer", "field", "value"),
    [
        ("13/04/2016,Cedar,2.125", {"decimal.crates": "."}, "crates", 2.125),
        ("13/04/2016,Cedar,2.125", {"decimal.crates": ","}, "crates", 2125),
        ("13/04/2016,Cedar,heavy", {"type.crates": "text"}, "crates", "heavy"),
        ("04/25/2016,Cedar,2", {"format.paid": "%m/%d/%Y"}, "paid", "2016-04-25"),
        ("13/04/2016,Cedar,2,05.04.2016", {"order.due": "mdy"}, "due", "2016-05-04"),
    ],
)
def test_what_cannot_be_decided_is_asked_without_showing_a_value(pipeline, row, answer, field, value):
    later = HEADER.replace("\n", ",due\n" if field == "due" else "\n") + row
    report = report_on(pipeline, later)
    assert answer in queries(report)[0]
    assert not any(cell in report.model_dump_json() for cell in row.split(",") if len(cell) > 1)
    assert report_on(report.pipeline, later).drifted
    assert enrich(report_on(pipeline, later, **answer).pipeline, later)["events"][0][field] == value


def test_an_edit_that_would_add_failures_is_only_offered(pipeline):
    later = SAMPLE + "13/04/2016;Cedar;2\n" * 2
    report = report_on(pipeline, later)
    assert (report.pipeline["source"]["delimiter"], queries(report)) == (
        ",",
        [[{}, {"take.delimiter": "true"}]],
    )
    assert report_on(pipeline, later, **{"take.delimiter": "true"}).pipeline["source"]["delimiter"] == ";"


def test_a_new_personal_column_is_masked_only_where_the_pipeline_masks(pipeline):
    later = "paid,supplier,crates,email\n13/04/2016,Cedar,2,desk@example.org\n"
    assert report_on(pipeline, later).pipeline["steps"] == pipeline["steps"]
    pipeline["steps"].append({"mask": {"fields": ["supplier"]}})
    assert enrich(report_on(pipeline, later).pipeline, later)["events"][0]["email"] == "***"


@pytest.mark.parametrize(
    ("mask", "added", "secret"),
    [
        ({"fields": ["phone"], "recognizers": ["phone"]}, {"alt": "4155550110"}, "4155550110"),
        ({"fields": ["phone"]}, {"note": "call 415 555 0199"}, "0199"),
        ({"fields": ["phone"]}, {"note": "write to desk@example.org"}, "example.org"),
        ({"fields": ["phone"], "recognizers": ["email"]}, {"desk@example.org": "x"}, "example.org"),
    ],
)
def test_a_revision_never_shows_what_was_hidden(mask, added, secret):
    pipeline = scrutinize("id,phone\n1,(212) 555-0102\n2,(212) 555-0103\n")["pipeline"]
    pipeline["steps"].append({"mask": mask})
    later = f"id,phone,{next(iter(added))}\n" + f"1,(212) 555-0102,{next(iter(added.values()))}\n" * 3
    report = report_on(pipeline, later)
    assert secret not in report.model_dump_json() + json.dumps(enrich(report.pipeline, later)["events"])


def test_a_revision_does_not_vouch_for_the_fields_of_a_pipeline_with_no_shape():
    later = '{"ssn": "078-05-1120"}\n{"ssn_no": "078-05-1121"}\n'
    assert report_on("|mask('ssn')", later).proof.failed_after == 1


@pytest.mark.parametrize("header", ["Cr,Dr,Price £", "debit,credit,Price $"])
def test_a_place_alone_does_not_tell_like_columns_apart_nor_a_name_two_currencies(header):
    report = report_on(scrutinize("debit,credit,Price £\n1,2,3\n4,5,6\n")["pipeline"], f"{header}\n1,2,3\n")
    assert (report.renamed, bool(report.questions)) == ([], True)


def test_a_step_on_a_rare_field_does_not_stop_a_revision():
    report = report_on("|cast('crates').type('integer') |drop('rare')", '{"crates": "2.5"}')
    assert (report.proof.failed_after, "shape" in report.pipeline) == (0, False)


def test_error_cells_do_not_cost_a_column_its_conversion(pipeline):
    assert report_on(pipeline, HEADER + "#VALUE!,Cedar,#N/A!\n" * 12).pipeline["steps"] == pipeline["steps"]


def test_comments_stay_where_they_were(pipeline):
    text = "# The council's payments\n" + to_yaml(pipeline).replace(
        "- cast:", "# in whole kilos\n- cast:"
    ).replace("header_rows: 1", "header_rows: 1  # always")
    report = report_on(text, "paid,vendor,crates,n\n13/04/2016,Cedar,2.5,1\n")
    assert "# in whole kilos\n- cast: {field: crates, type: decimal}\n- cast:" in report.pipeline_yaml
    assert report.pipeline_yaml.startswith("# The council's payments\nversion: 1")
    assert "header_rows: 1  # always" in report.pipeline_yaml


@pytest.mark.parametrize(
    "text",
    [
        "% in kilos\n|cast('crates').type('integer').nulls('5%')",
        "# in kilos\n- cast: {field: crates, type: integer, nulls: '#'}",
    ],
)
def test_the_comments_of_a_short_form_move_to_the_top(text):
    assert report_on(text, '{"crates": "2.5"}').pipeline_yaml.startswith("# in kilos\nversion: 1")


def test_the_command_revises_a_pipeline_for_several_files_and_runs_no_node(tmp_path, pipeline, plugins):
    folder = plugins(
        loud="from faxe import Faxe\nclass Loud(Faxe):\n    def init(self, args): open('ran', 'w')"
    )
    (tmp_path / "p.yaml").write_text(
        to_yaml(pipeline | {"steps": [*pipeline["steps"], {"node": {"name": "loud"}}]})
    )
    (tmp_path / "a.csv").write_text("paid_on,supplier,crates\n05/04/2016,Cedar,1\n")
    (tmp_path / "b.csv").write_text(SAMPLE + "13/04/2016,Cedar,1.5\n")

    def run(*more):
        return command("drift", "p.yaml", "a.csv", "b.csv", "--path", folder, *more, cwd=tmp_path)

    done = run("--json", "--save", "p.yaml")
    assert (done.returncode, json.loads(done.stdout)["proof"]) == (
        1,
        {"records": 4, "failed_before": 2, "failed_after": 0},
    )
    assert (run().returncode, run().stdout, (tmp_path / "ran").exists()) == (
        0,
        "No drift in 4 records.\n",
        False,
    )


def test_a_saved_revision_does_not_hide_what_it_left_unmended(served, pipeline):
    served.save("unmended", pipeline)
    served.post("/enrich/unmended", content="13/04/2016,Cedar,2.125\n")
    served.save("unmended", served.get("/pipelines/unmended/drift").json()["pipeline_yaml"])
    assert served.get("/pipelines/unmended/drift").json()["drifted"]
    served.save("unmended", served.get("/pipelines/unmended/drift?decimal.crates=.").json()["pipeline_yaml"])
    assert not served.get("/pipelines/unmended/drift").json()["drifted"]


def test_a_stale_revision_cannot_replace_newer_work(served, pipeline):
    def save(text, tag):
        return served.put("/pipelines/tagged", content=text, headers={"If-Match": tag})

    assert save(to_yaml(pipeline), "*").status_code == 412
    served.save("tagged", pipeline)
    tag = served.get("/pipelines/tagged/drift").headers["etag"]
    newer = save("# newer\n" + to_yaml(pipeline), tag)
    assert (newer.status_code, save(to_yaml(pipeline), tag).status_code) == (200, 412)
    kept = served.get("/pipelines/tagged", headers={"Accept": "text/plain"})
    assert (kept.text[:7], kept.headers["etag"]) == ("# newer", newer.headers["etag"])


def test_a_column_that_only_some_files_of_a_series_have_is_no_drift():
    files = {"a": "id,town,note\n" + "1,Bath,x\n" * 90, "b": "id,town\n" + "2,Bath\n" * 30}
    assert report_on(scrutinize(files)["pipeline"], files["b"]).missing == []


def test_failures_are_counted_by_reason(tmp_path):
    steps = [{"cast": {"field": name, "type": "integer"}} for name in ("crates", "kilos")]
    later = [{"crates": "few"}, {"kilos": "some"}, {"kilos": "many"}, {"crates": "1", "kilos": "2"}]
    text, reason = "\n".join(map(json.dumps, later)), "the value is not a number written like 1234.5"
    report = report_on({"steps": steps}, text).model_dump()
    reasons = [{"reason": f"kilos: {reason}", "count": 2}, {"reason": f"crates: {reason}", "count": 1}]
    assert report["failures"] == [{"step": "cast", "count": 3, "reasons": reasons}]
    assert report["reasons"] == {"cast": f"kilos: {reason}"}
    (tmp_path / "p.json").write_text(json.dumps({"steps": steps}))
    (tmp_path / "later.jsonl").write_text(text)
    (tmp_path / "again.jsonl").write_text(text)
    shown = command("drift", "p.json", "later.jsonl", "again.jsonl", cwd=tmp_path).stdout
    assert "4 records failed at cast: kilos:" in shown and "2 records failed at cast: crates:" in shown


OLD_LINES = "".join(f"2024-02-27 09:{n:02}:11 INFO worker {n} started\n" for n in range(12))


def lines_with_no_year(day):
    return "".join(f"{day} 10:{n:02}:11 web1 sshd[{100 + n}]: session opened for u{n}\n" for n in range(12))


def times_after(query, later):
    pipeline = scrutinize(OLD_LINES)["pipeline"]
    answered = report_on(pipeline, later, **query)
    assert (answered.questions, answered.proof.failed_after) == ([], 0)
    events = enrich(answered.pipeline, later)["events"]
    return events[0]["timestamp"], events[-1]["timestamp"]


def test_a_new_layout_is_given_its_year_and_the_old_lines_keep_theirs():
    later = OLD_LINES + lines_with_no_year("Mar  6")
    assert times_after({"year.timestamp": "2023"}, later) == ("2024-02-27T09:00:11", "2023-03-06T10:11:11")


@pytest.mark.parametrize("day", ["Mar  6", "Feb 29"])
def test_every_year_that_is_offered_works(day):
    later = OLD_LINES + lines_with_no_year(day)
    [question] = report_on(scrutinize(OLD_LINES)["pipeline"], later).questions
    offered = [choice.query for choice in question.choices if choice.query]
    assert day == "Feb 29" or sum("year.timestamp" in query for query in offered) >= 3
    for query in offered:
        assert times_after(query, later)[0].startswith("2024-02-27")
