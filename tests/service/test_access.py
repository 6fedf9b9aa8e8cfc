import json
import os
import re
import subprocess
import sys

import pytest

from tests.running import eventually


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "evil.example"},
        {"host": "localhost.evil.example"},
        {"origin": "https://evil.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_a_web_page_cannot_drive_the_agent(served, headers):
    assert served.post("/scrutinize", content="a\n1\n", headers=headers).status_code == 403


def test_its_own_page_can(served):
    assert served.post("/scrutinize", content="a\n1\n", headers={"origin": served.url}).status_code == 200


@pytest.mark.parametrize("given", ["", "chosen-token"])
def test_any_other_address_needs_a_token(start, given):
    agent = start("--host", "0.0.0.0", env={"AGENT_TOKEN": given})
    token = given or re.search(r"token is: (\S+)", agent.log)[1]
    for path in ("/health", "/", "/docs", "/static/app.js", "/static/swagger/swagger-ui.css"):
        assert agent.get(path).status_code == 200
    for path in ("/status", "/metrics", "/plugins", "/pipelines", "/openapi.json"):
        assert agent.get(path).status_code == 401
        assert agent.get(path, headers={"authorization": "Bearer wrong"}).status_code == 401
        assert agent.get(path, headers={"authorization": f"Bearer {token}"}).status_code == 200
    assert agent.get("/static/%2E%2E/gate.py").status_code == 404
    assert "chosen-token" not in agent.log


def test_values_reach_neither_the_log_nor_the_metrics(served):
    served.save("quiet", "@double('n') |cast('a').type('integer')")
    reply = served.post(
        "/enrich/quiet?x=s3cret",
        json=[{"n": "s3cret"}, {"a": "s3cret"}, {}],
        headers={"x-request-id": "mine-1"},
    )
    served.post("/enrich/s3cret", json={})
    served.post("/scrutinize?s3cret=1", content="s3cret")
    metrics = served.get("/metrics").text
    eventually(lambda: '"status":400' in served.log.partition("mine-1")[2])
    assert "s3cret" not in served.log + metrics
    assert 'agent_step_failed_total{pipeline="quiet",step="cast"} 1.0' in metrics
    assert 'agent_records_emitted_total{pipeline="quiet"} 1.0' in metrics
    [line] = [
        entry for entry in map(json.loads, served.log.splitlines()) if entry.get("request_id") == "mine-1"
    ]
    assert (line["pipeline"], line["failed"], reply.headers["x-request-id"]) == ("quiet", 2, "mine-1")


def test_requests_made_from_the_openapi_document_find_no_fault(start, tmp_path):
    agent = start()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    examples = os.environ.get("SCHEMATHESIS_EXAMPLES", "25")
    line = [
        "run",
        f"{agent.url}/openapi.json",
        "--checks",
        checks,
        "--max-examples",
        examples,
        "--seed",
        "1",
        "--phases",
        "examples,fuzzing",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", *line, "--suppress-health-check", "all"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    assert agent.log.count('"route":"/scrutinize"') >= 10
