import gzip
import json

import pytest

from tests.helpers import EXAMPLES
from tests.running import command
from tests.service.plugins import DOUBLE, TALLY, TICKETS

BLOCK = """
tokenizer enricher:
  tokenizers:
    longlat: agent.tokenizers.LatitudeLongitudeDecoder
"""


def test_the_tokenizer_block_alone(served):
    assert served.enrich(BLOCK, [{"longlat": "151.2092955,-33.8688"}]).json() == {
        "events": [{"longlat": "151.2092955,-33.8688", "longitude": 151.2092955, "latitude": -33.8688}],
        "errors": [],
        "set_aside": [],
        "counts": {"received": 1, "emitted": 1, "failed": 0, "dropped": 0},
        "warnings": [],
    }


def test_plug_ins_of_all_four_kinds(start, plugins):
    folder = plugins(
        double=DOUBLE,
        tally=TALLY,
        tickets=TICKETS,
        recognizer="tickets.Ticket",
        splitcounters="tickets.Arrow",
    )
    agent = start("--path", folder)
    listed = agent.get("/plugins").json()
    assert listed["recognizers"][-1]["named_in"] == f"{folder}/recognizer.properties, line 1"
    assert [node["name"] for node in listed["nodes"]] == ["double", "tally"]
    assert f"Read {folder}/splitcounters.properties" in agent.log

    report = agent.post("/scrutinize", content="ref->val\nOPS-7->1\nOPS-8->2\n").json()
    assert (report["source"]["delimiter"], report["columns"][0]["meaning"]) == ("->", "ticket")
    assert report["preview"][0] == {"ref": "OPS-7", "val": 1, "queue": "OPS", "number": 7}

    dfs, events = "@double().field('val').as('double_val')", [{"val": 1.5}, {"val": 2}, {"val": 3}]
    assert agent.enrich(dfs, events).json()["events"][0] == {"val": 1.5, "double_val": 3}
    batched = agent.enrich(f"|batch(2) {dfs}", events).json()["events"]
    assert [(event["double_val"], event["of"]) for event in batched] == [(3, 2), (4, 2), (6, 1)]
    assert "a batch has come" in agent.log
    assert [agent.enrich("@tally()", [{}]).json()["events"] for _ in range(3)] == [[{"seen": 1}]] * 3


def test_a_bad_class_stops_the_start(plugins):
    done = command("--port", 0, "--path", plugins(tickets=TICKETS, recognizer="tickets.Tiket\nnowhere.X"))
    assert done.returncode == 2
    assert "line 1: tickets has no class Tiket. Did you mean Ticket?" in done.stderr
    assert "line 2: There is no module nowhere" in done.stderr


@pytest.mark.parametrize("name", sorted(file.name for file in EXAMPLES.glob("*.*")))
def test_each_example_goes_through_its_own_pipeline(served, name):
    data = (EXAMPLES / name).read_bytes()
    report = served.post("/scrutinize", files={"file": data}).json()
    assert (
        report
        == served.post(
            "/scrutinize", content=gzip.compress(data), headers={"content-type": "application/json"}
        ).json()
    )
    result = served.post("/enrich", files={"pipeline": json.dumps(report["pipeline"]), "file": data}).json()
    assert result["counts"] == report["proof"]["counts"]
    assert (result["errors"], result["events"][:20]) == ([], report["preview"])


def test_numbers_come_back_digit_for_digit(served):
    event = '{"a":12345678901234567890123,"b":0.1234567890123456789012}'
    assert event in served.post("/enrich", content=f'{{"pipeline": [], "events": [{event}]}}').text


def test_a_malformed_line_is_one_error(served):
    result = served.post("/enrich", files={"pipeline": "[]", "file": '{"a": 1}\n{"a": \n{"a": 3}\n'}).json()
    assert (result["events"], result["errors"][0]["input"]) == ([{"a": 1}, {"a": 3}], '{"a": ')


@pytest.mark.parametrize(
    ("path", "request_", "status", "detail"),
    [
        ("/scrutinize", {"content": ""}, 422, "empty body"),
        ("/scrutinize", {"content": "%PDF-1.7\n"}, 415, "pdf"),
        ("/scrutinize?delimter=;", {"content": "a"}, 400, "Did you mean delimiter?"),
        ("/scrutinize", {"files": {"sample": "a"}}, 400, "no part 'file'"),
        ("/enrich", {"content": "{"}, 400, "must be JSON"),
        ("/enrich", {"json": {"pipeline": "@double()", "events": []}}, 422, "'field' (string) is missing"),
        ("/enrich", {"json": {"pipeline": "absent", "events": []}}, 404, "no saved pipeline"),
        ("/enrich?raw=y", {"content": "{}"}, 400, "raw: it must be true or false"),
        ("/trace?raw=y", {"content": "{}"}, 400, "raw: it must be true or false"),
        ("/trace?record=-1", {"content": "{}"}, 400, "The parameter record"),
        ("/nowhere", {}, 404, "/docs"),
    ],
)
def test_refusals_say_what_to_do(served, path, request_, status, detail):
    reply = served.post(path, **request_)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert detail in reply.json()["detail"]


def test_a_wrong_method_is_told_the_right_ones(served):
    reply = served.post("/pipelines/any")
    assert (reply.status_code, reply.headers["allow"]) == (405, "DELETE, GET, PUT")
