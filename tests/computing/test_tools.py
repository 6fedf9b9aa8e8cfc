"""`agent test`, traces and the JSON Schema."""

import json
import shutil

import jsonschema
import pytest

from agent.limits import Limits
from agent.pipeline import Environment, read_document
from agent.pipeline.documents.jsonschema import pipeline_schema
from agent.pipeline.documents.yamltext import read_yaml
from agent.pipeline.steps import STEPS
from tests.helpers import BUILT_INS, EXAMPLES, ROOT, scrutinize
from tests.running import command
from tests.samples.test_samples import samples

PIPELINES = EXAMPLES / "pipelines"
LOOKUPS = ("--lookups", PIPELINES / "lookups")
TWICE = """|cast('n').type('integer') |set('twice').to('n * 2')"""


@pytest.mark.parametrize("name", ["web", "services", "orders"])
def test_an_example_passes_its_cases_and_exports_its_table(name):
    pipeline = PIPELINES / name / "pipeline.yaml"
    done = command("test", pipeline, PIPELINES / name / "cases", *LOOKUPS)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "1 case, 0 failed.")
    table = command("export", pipeline, "--format", "postgresql", *LOOKUPS).stdout
    assert table == (PIPELINES / name / "table.sql").read_text()
    schema = json.loads(command("export", pipeline, *LOOKUPS).stdout)
    [expected] = (PIPELINES / name / "cases").glob("*.events.jsonl")
    events = [json.loads(line) for line in expected.read_text("utf-8").splitlines()]
    assert {field for event in events for field in event} == set(schema["properties"])
    for event in events:
        jsonschema.validate(event, schema)


def test_cases_are_written_compared_and_updated(tmp_path):
    (tmp_path / "a.csv").write_text("id,n\na,1\nb,x\nc,3\nd,4\n")
    assert command("test", TWICE, tmp_path).returncode == 1
    assert command("test", TWICE, tmp_path, "--update").returncode == 0
    assert command("test", TWICE, tmp_path).stdout == "ok      a.csv\n1 case, 0 failed.\n"
    (tmp_path / "a.csv").write_text("id,n\nb,2\nc,3\nd,5\n")
    (tmp_path / "a.csv.events.jsonl").write_text('{"twice":6.0,"n":3,"id":"c"}\n\n{"id":"d","n":"5"}\n')
    done = command("test", TWICE + "|filter('n').gt(2)", tmp_path)
    assert done.returncode == 1
    assert done.stdout.splitlines()[1:3] == [
        '  event 2, n: expected "5", got 5',
        "  event 2, twice: expected no such field, got 10",
    ]
    assert done.stdout.splitlines()[3].startswith('  error 1 is missing: {"index":1,"step":"cast"')
    command("test", TWICE, tmp_path, "--update")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "a.csv.events.jsonl"]
    (tmp_path / "a.csv").unlink()
    assert "The input is gone" in command("test", TWICE, tmp_path).stdout


def test_each_case_starts_with_no_state_and_an_empty_folder_is_no_success(tmp_path):
    assert command("test", "|dedupe()", tmp_path).returncode == 2
    for name in "ab":
        (tmp_path / name).write_text('{"n":1}\n')
        (tmp_path / f"{name}.events.jsonl").write_text('{"n":1}\n')
    assert command("test", "|dedupe()", tmp_path).returncode == 0


def test_scrutinize_writes_the_first_case_unless_it_masks(tmp_path):
    shutil.copy(EXAMPLES / "firewall.jsonl", tmp_path)
    saving = ("scrutinize", "firewall.jsonl", "--save", "p.yaml", "--cases", "cases")
    assert "No case was written" in command(*saving, "--set", "apply=mask:ipv4", cwd=tmp_path).stderr
    assert not (tmp_path / "cases").exists()
    command(*saving, cwd=tmp_path)
    assert command("test", "p.yaml", "cases", cwd=tmp_path).returncode == 0
    (tmp_path / "firewall.jsonl").write_text('{"n":1}\n')
    assert "would replace" in command(*saving, cwd=tmp_path).stderr


def traced(served, pipeline, events, query=""):
    return served.post(f"/trace{query}", json={"pipeline": pipeline, "events": events}).json()


def test_a_trace_shows_a_record_after_each_step(served):
    steps = [
        {"explode": {"field": "v"}},
        {"drop": {"fields": "v", "when": "False"}},
        {
            "try": {
                "steps": [{"cast": {"field": "v", "type": "integer"}}],
                "else": [{"filter": {"where": "False"}}],
            }
        },
    ]
    found = traced(served, steps, [{"v": [0]}] * 1500 + [{"v": ["1", "x"]}, {"v": [2]}], "?record=1500")
    assert [
        (each["number"], each["step"], [event["v"] for event in each["events"]]) for each in found["steps"]
    ] == [
        ("0", "source", [["1", "x"]]),
        ("1", "explode", ["1", "x"]),
        ("2", "drop", ["1", "x"]),
        ("3", "try", [1]),
        ("3.1.1", "cast", [1]),
        ("3.2.1", "filter", []),
    ]
    assert [each["number"] for each in found["steps"] if each["skipped"] or each["error"]] == ["2", "3.1.1"]
    assert (found["outcome"], found["events"]) == ("emitted", [{"v": 1}])
    assert "the input has 1 record" in traced(served, steps, [{}], "?record=1")["detail"]


def test_a_trace_goes_through_groups_and_leaves_saved_state_alone(served):
    served.save("traced", "|dedupe('n') |batch(2) @double('n')")
    events = [{"n": 1}, {"n": 1}, {"n": 2}, {"n": "x"}]
    outcomes = [served.post(f"/trace/traced?record={n}", json=events).json() for n in range(4)]
    assert [each["outcome"] for each in outcomes] == ["emitted", "dropped", "emitted", "failed"]
    assert outcomes[2]["events"] == [{"n": 2, "double": 4}]
    assert traced(served, "traced", events)["outcome"] == "emitted"
    assert served.post("/enrich/traced", json=events[:1]).json()["counts"]["emitted"] == 1
    served.delete("/pipelines/traced")


def test_a_trace_shows_nothing_that_a_mask_has_yet_to_see(served):
    pipeline, events = TWICE + "|mask('who')", [{"n": "1", "who": "secret"}, {"n": "secret", "who": "secret"}]
    first, second = (traced(served, pipeline, events, f"?record={n}") for n in (0, 1))
    assert (first["events"][0]["who"], second["outcome"]) == ("***", "failed")
    assert "secret" not in str([first, second])
    assert traced(served, pipeline, events, "?raw=true")["steps"][0]["events"] == events[:1]
    assert "secret" not in command("trace", pipeline, stdin=json.dumps(events).encode()).stdout


def documents():
    for sample in samples("files/*.yaml")[::7]:
        yield scrutinize(sample.values[0]["input"], sample.values[0].get("query"))["pipeline"]
    for file in [*PIPELINES.glob("*/pipeline.yaml"), *ROOT.glob("tests/stored/0.1.0/*/pipeline.[yj]*")]:
        yield read_yaml(file.read_text("utf-8"), Limits())
    for kind, step in STEPS.items():
        yield from ({kind: example.options} for example in step.examples)
    yield [{"flatten": None}, {"drop": {"fields": "a", "when": True}}, {"filter": {"field": "a", "in": 1}}]


def test_both_schemas_take_our_own_pipelines(served):
    assert json.loads(command("schema").stdout) == pipeline_schema()
    assert (
        json.loads(command("schema", "--path", ROOT / "extra_plugins").stdout) == served.get("/schema").json()
    )
    jsonschema.Draft202012Validator.check_schema(pipeline_schema())
    in_the_api = served.get("/openapi.json").json() | {"$ref": "#/components/schemas/Pipeline"}
    validators = [jsonschema.Draft202012Validator(schema) for schema in (pipeline_schema(), in_the_api)]
    for document in documents():
        for validator in validators:
            validator.validate(document)


@pytest.mark.parametrize(
    "document",
    [
        {"step": [], "version": 1},
        [{"cats": {}}],
        [{"cast": {"field": "a", "type": "float"}}],
        [{"drop": {"fields": "a"}, "when": "b"}],
        [{"try": {"steps": [{"set": {"to": "1"}}]}}],
        [{"switch": [{"when": "a", "steps": [{"drop": {"field": "a"}}]}]}],
        {"source": {"format": "csv"}},
        {"source": {"delimeter": ";"}},
        {"shape": {"a": {"type": "string"}}},
    ],
)
def test_the_schema_refuses_what_the_agent_does(document):
    assert read_document(document, Environment(BUILT_INS)).problems
    assert not jsonschema.Draft202012Validator(pipeline_schema()).is_valid(document)
