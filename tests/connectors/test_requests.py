"""Feeds that take requests: from shippers, and as OTLP."""

import gzip
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow.parquet as pq
import pytest
from google.protobuf.json_format import MessageToJson
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)

from agent.formats.containers.compression import zstd
from tests.connectors.shared import agent_with
from tests.helpers import scrutinize
from tests.running import command, environment, eventually, lines_in
from tests.services import PASSWORD

CAST, DEDUPE = "|cast('n').type('integer')", "|dedupe('id')"
JSON, PROTOBUF = {"content-type": "application/json"}, {"content-type": "application/x-protobuf"}


def access_line(number):
    return (
        f'192.0.2.{number} - - [17/Mar/2025:09:00:0{number} +0100] "GET /a/{number} HTTP/1.1" 200 51{number}'
    )


def access_pipeline(**query):
    return scrutinize("\n".join(map(access_line, range(1, 9))), query)["pipeline"]


@pytest.fixture(scope="module")
def shop(postgresql):
    """The database of the shared agent's feeds."""
    database = postgresql.new_database()
    database.rows("CREATE TABLE refused (id bigint, cost numeric(4,1)); CREATE TABLE twins (LIKE refused)")
    yield database
    database.drop()


@pytest.fixture(scope="module")
def feed_named(tmp_path_factory):
    cri = {"source": {"format": "cri"}, "steps": []}
    feeds = {
        "shipper": {"pipeline": access_pipeline(apply="mask:ipv4"), "field": "log"},
        "otlp-values": {},
        "otlp-access": {"pipeline": access_pipeline()},
        "otlp-bad-protobuf": {},
        "otlp-bad-json": {},
        "otlp-bad-record": {},
        "cri-messages": {"pipeline": cri, "field": "log"},
        "cri-bare": {"pipeline": cri},
        "cri-wrapped": {"pipeline": cri, "field": "log"},
        "deleted": {"pipeline": "|dedupe('n')"},
    }
    with agent_with(tmp_path_factory.mktemp("files"), feeds, env={"AGENT_MASK_KEY": "k"}) as named:
        yield named


@pytest.fixture(scope="module")
def feed_into_table(tmp_path_factory, shop):
    pipelines = {"drifting": scrutinize('{"n": 1}\n{"n": 2}')["pipeline"], "refused": DEDUPE, "twins": DEDUPE}
    feeds = {name: {"pipeline": each, "to": f"{shop.url}?table={name}"} for name, each in pipelines.items()}
    with agent_with(tmp_path_factory.mktemp("tables"), feeds) as named:
        yield named


def test_a_reply_comes_once_events_and_failures_are_on_the_disk(feeds, tmp_path):
    agent = feeds(CAST, f={"to": "out/events.parquet"})
    lines = gzip.compress(b'{"n": "3"}\n{"n": "4"}\n')
    reply = agent.post("/feeds/f", json=[{"n": "1"}, {"n": "x"}])
    agent.post(
        "/feeds/f",
        content=lines,
        headers={"content-type": "application/x-ndjson", "content-encoding": "gzip"},
    )
    agent.post("/feeds/f", content='{"n": "5"}{"n": "6"}', headers=JSON)
    agent.process.kill()
    assert reply.json()["counts"] == {"received": 2, "emitted": 1, "failed": 1, "dropped": 0}
    assert pq.read_table(tmp_path / "out/events.parquet")["n"].to_pylist() == [1, 3, 4, 5, 6]
    [error] = lines_in(failed := tmp_path / "pipelines/.state/failed/f.jsonl")
    assert (error["input"], error["file"], failed.stat().st_mode & 0o777) == ({"n": "x"}, "/feeds/f", 0o600)


def test_an_output_that_is_down_gives_503_and_leaves_no_trace_in_the_state(feeds, database):
    url = database.url.replace("tester", "loader:${SECRET}")
    agent = feeds("|dedupe('n')", env={"SECRET": PASSWORD}, f={"to": url})
    assert agent.post("/feeds/f", json=[{"n": 1}]).status_code == 200
    with database.server.down():
        replies = [agent.post("/feeds/f", json=[{"n": number}]) for number in (2, 3)]
        otlp = agent.post("/feeds/f/v1/logs", content=b"", headers=PROTOBUF)
        shown = agent.get("/status").text + agent.get("/metrics").text + replies[0].text
    assert [(each.status_code, each.headers["retry-after"]) for each in [*replies, otlp]] == [(503, "1")] * 3
    assert "postgresql://127.0.0.1" in Status.FromString(otlp.content).message
    assert 'agent_feed_up{feed="f"} 0' in shown
    assert "s3cret" not in shown + agent.log
    eventually(lambda: not agent.feed()["problems"])
    assert agent.post("/feeds/f", json=[{"n": 1}, {"n": 2}, {"n": 3}]).json()["counts"]["dropped"] == 1
    assert database.values("SELECT n FROM events ORDER BY n") == [1, 2, 3]
    assert "connection" in agent.feed()["last_error"]["message"]


def test_a_stale_connection_costs_no_request(feeds, database):
    agent = feeds(CAST, f={"to": database.url})
    agent.post("/feeds/f", json=[{"n": "1"}])
    with database.server.down():
        pass
    assert agent.post("/feeds/f", json=[{"n": "2"}]).status_code == 200


def test_drift_covers_a_feed_and_its_revision_adds_the_column(feed_into_table, shop):
    feed = feed_into_table("drifting")
    feed.post(json=[{"n": number, "day": "2025-03-01"} for number in range(50)])
    drift = feed.agent.get("/pipelines/drifting/drift").json()
    feed.agent.save("drifting", drift["pipeline"])
    feed.post(json=[{"n": 50, "day": "2025-03-02"}])
    assert [each["field"] for each in drift["new"]] == ["day"]
    assert shop.columns("drifting") == {"n": "bigint", "_extra": "jsonb", "day": "date"}
    assert shop.rows("SELECT count(_extra), count(day) FROM drifting") == [(50, 1)]


def test_a_shippers_line_is_parsed_and_its_envelope_kept_and_masked(feed_named, tmp_path):
    feed = feed_named("shipper")
    pod = {"date": 1742198400.5, "kubernetes": {"pod_name": "web-1"}}
    records = [pod | {"log": access_line(1) + "\n", "peer": "192.0.2.1"}, pod | {"log": "starting up"}, pod]
    assert feed.post(json=records).json()["counts"]["failed"] == 2
    [event], errors = feed.events, feed.failures
    assert (event["status"], event["shipper"]["kubernetes"]) == (200, pod["kubernetes"])
    assert "192.0.2.1" not in json.dumps(event)
    assert [(error["input"], error.get("beside")) for error in errors] == [
        ("starting up", {"shipper": pod}),
        (json.dumps(pod, separators=(",", ":")), None),
    ]
    (tmp_path / "lines.yaml").write_text("{source: {format: lines}, steps: []}")
    again = command("enrich", "lines.yaml", feed.errors_file, cwd=tmp_path)
    assert json.loads(again.stdout.splitlines()[0]) == {"line": "starting up", "shipper": pod}


def test_what_a_feed_cannot_take_is_refused_with_its_cause(feeds, tmp_path):
    (tmp_path / "in.log").touch()
    agent = feeds(
        CAST,
        f={"to": "a.jsonl"},
        g={"from": "in.log", "to": "b.jsonl"},
        h={"to": "c.jsonl", "pipeline": "later"},
    )
    for path, headers, body, status, words in (
        ("ff", {}, b"{}", 404, "Did you mean f?"),
        ("g", {}, b"{}", 404, "input of its own"),
        ("h", {}, b"{}", 503, "no saved pipeline 'later'"),
        ("f", {"content-encoding": "br"}, b"{}", 415, "gzip"),
        ("f", {"content-type": "application/msgpack"}, b"\x80", 415, "format to json"),
        ("f", {"content-encoding": "gzip"}, gzip.compress(b"{}" * 999)[:-5], 422, "cut short"),
        ("f/v1/logs", {"content-type": "text/plain"}, b"{}", 415, "Content-Type"),
        ("f/v1/logs", JSON, b'{"resourceSpans": []}', 400, "no resourceLogs"),
        ("f/v1/logs", PROTOBUF, b"\xff\xff", 400, "no OTLP request"),
    ):
        reply = agent.post(f"/feeds/{path}", content=body, headers=headers)
        assert (reply.status_code, words in reply.text) == (status, True), reply.text
    assert agent.feed()["problems"] == {}
    agent.save("later", CAST)
    assert agent.post("/feeds/h", json={"n": "1"}).status_code == 200


EXPORTER = """
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider

provider = LoggerProvider()
provider.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
with TracerProvider().get_tracer("shop").start_as_current_span("order") as span:
    for number in range(1000):
        provider.get_logger("shop").emit(body=f"order {number} paid", severity_text="INFO", attributes={"n": number})
    print(f"{span.get_span_context().trace_id:032x}")
provider.shutdown()
"""


def test_the_opentelemetry_sdks_own_exporter(feeds, tmp_path):
    agent = feeds("[]", env={"AGENT_TOKEN": "t"}, f={"to": "out.jsonl"})
    settings = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{agent.url}/feeds/f",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20t",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "till",
        "NO_PROXY": "*",
    }
    done = subprocess.run(
        [sys.executable, "-c", EXPORTER], env=environment(settings), capture_output=True, text=True
    )
    events = lines_in(tmp_path / "out.jsonl")
    assert (done.stderr, [event["attributes"]["n"] for event in events]) == ("", list(range(1000)))
    assert (events[7]["body"], events[7]["level"], events[7]["trace_id"]) == (
        "order 7 paid",
        "INFO",
        done.stdout.strip(),
    )
    assert (events[7]["resource"]["service.name"], events[7]["scope"]) == ("till", {"name": "shop"})


def test_otlp_as_json_keeps_every_value(feed_named):
    values = {
        "big": ({"intValue": "9007199254740993"}, 9007199254740993),
        "zero": ({"intValue": 0}, 0),
        "no": ({"boolValue": False}, False),
        "far": ({"doubleValue": "Infinity"}, "Infinity"),
        "none": ({}, None),
        "list": ({"arrayValue": {"values": [{"stringValue": ""}, {"kvlistValue": {}}]}}, ["", {}]),
    }
    record = {
        "timeUnixNano": "1742198400000000001",
        "traceId": "5B8EFFF798038103D269B633813FC60C",
        "body": {"intValue": 0},
        "attributes": [{"key": key, "value": value} for key, (value, _) in values.items()],
        "ofALaterVersion": 1,
        "spanId": None,
    }
    feed = feed_named("otlp-values")
    reply = feed.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
    assert (reply.status_code, reply.json()) == (200, {})
    assert feed.events == [
        {
            "timestamp": "2025-03-17T08:00:00.000000001Z",
            "body": 0,
            "attributes": {key: plain for key, (_, plain) in values.items()},
            "trace_id": record["traceId"].lower(),
        }
    ]


def test_a_logs_pipeline_reads_otlps_body_and_reports_a_partial_success(feed_named):
    feed, request = feed_named("otlp-access"), ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for line in (access_line(1), "starting up", ""):
        records.add(severity_text="INFO").body.string_value = line
    reply = feed.post("/v1/logs", content=request.SerializeToString(), headers=PROTOBUF)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/x-protobuf")
    assert ExportLogsServiceResponse.FromString(reply.content).partial_success.rejected_log_records == 2
    [event] = feed.events
    assert (event["status"], event["shipper"], len(feed.failures)) == (
        200,
        {"level": "INFO"},
        2,
    )


MISTAKES = {
    "option": ("too: a.jsonl", "Did you mean to?"),
    "format": ("to: a.xlsx", "cannot write .xlsx"),
    "variable": ("to: 'postgresql://u:${UNSET}@127.0.0.1/d'", "UNSET is not set"),
    "scheme": ("to: 'postgre://u:hunter2@127.0.0.1/d'", "Did you mean postgres?"),
    "url-option": ("to: 'mqtt://u:hunter2@127.0.0.1/t?tsl=1'", "no option 'tsl'"),
    "role": ("to: 'syslog://127.0.0.1:514'", "cannot be an output"),
    "folder-loop": ("from: in, to: in/a.jsonl", "would take in what is written"),
    "errors-file": ("to: a.jsonl, errors: feeds.yaml", "other than failed records"),
    "errors-format": ("to: a.jsonl, errors: b.csv", "failed records are JSON lines"),
    "wildcard-loop": ("from: 'mqtt://127.0.0.1/a/#', to: 'mqtt://127.0.0.1/a/b'", "would take in"),
    "port-loop": ("from: 'mqtt://127.0.0.1/a', to: 'mqtt://127.0.0.1:1883/a'", "would take in"),
    "share-loop": ("from: 'mqtt://LOCALHOST:1883/$share/g/#', to: 'mqtt://127.0.0.1/a'", "would take in"),
    "broker-loop": (
        "from: 'kafka://127.0.0.1:1,127.0.0.1/a', to: 'kafka://127.0.0.1:9092/a'",
        "would take in",
    ),
    "../name": ("to: a.jsonl", "a feed's name"),
}


def refusal_of(folder, text):
    (folder / "feeds.yaml").write_text(text)
    done = command("--port", "0", "--feeds", "feeds.yaml", cwd=folder)
    assert (done.returncode, "hunter2" in done.stderr) == (2, False), done.stderr
    return done.stderr


def test_all_mistakes_in_the_feeds_file_are_named_at_once(tmp_path):
    text = "".join(f"{name}: {{pipeline: p, {options}}}\n" for name, (options, _) in MISTAKES.items())
    said = refusal_of(tmp_path, text + "path: {pipeline: pipelines/p.yaml, to: a.jsonl}")
    for name, (_, words) in (MISTAKES | {"path": ("", "no folder or suffix: p")}).items():
        assert re.search(f"feeds.yaml: '?{name}.*{re.escape(words)}", said), (name, said)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("f: {pipeline: p, from: 'syslog://:5514', to: a.jsonl}", "needs a host"),
        ("f: {pipeline: p, to: 'mqtt://u:hunter2@127.0.0.1/t}", "YAML line"),
    ],
)
def test_a_mistake_in_the_feeds_file_stops_the_start(tmp_path, text, words):
    assert words in refusal_of(tmp_path, text)


CLIENTS = {
    "psycopg": ("postgresql", "postgresql://127.0.0.1/d"),
    "pyarrow": ("parquet", "a.parquet"),
    "confluent_kafka": ("kafka", "kafka://127.0.0.1/t"),
    "paho": ("mqtt", "mqtt://127.0.0.1/t"),
    "s3fs": ("s3", "s3://bucket/a.jsonl"),
}


def enrich_without(modules, folder, target):
    for module in modules:
        (folder / f"{module}.py").write_text("raise ImportError")
    return command("enrich", CAST, "--output", target, cwd=folder, env={"PYTHONPATH": str(folder)})


def test_a_client_loads_only_when_used(tmp_path):
    assert enrich_without(CLIENTS, tmp_path, "a.csv").returncode == 0


@pytest.mark.parametrize("module", CLIENTS)
def test_a_missing_client_gets_its_install_line(tmp_path, module):
    extra, target = CLIENTS[module]
    done = enrich_without([module], tmp_path, target)
    assert (done.returncode, f"pip install '.[{extra}]'" in done.stderr) == (2, True)


def test_dedupe_lets_a_refused_event_come_again(feed_into_table, shop):
    feed, events = feed_into_table("refused"), [{"id": 1, "cost": 1.25}, {"id": 2}]
    feed.post(json=events)
    shop.rows("ALTER TABLE refused ALTER cost TYPE numeric")
    feed.post(json=events)
    assert shop.values("SELECT id FROM refused") == [2, 1]


def test_parts_of_a_containers_line_are_never_joined_across_messages(feed_named):
    feed = feed_named("cri-messages")
    lines = [f"2025-03-17T08:00:00Z stdout {text}" for text in ("P of a", "F of b", "F whole")]
    reply = feed.post(json=[{"log": line} for line in [*lines, ""]])
    assert [event["message"] for event in feed.events] == ["whole"]
    assert (reply.json()["counts"]["failed"], feed.status["set_aside"]) == (1, 1)


@pytest.mark.parametrize("field", [None, "log"])
def test_the_end_of_a_containers_line_fails_if_its_start_was_in_the_last_request(feed_named, field):
    feed = feed_named("cri-wrapped" if field else "cri-bare")
    for texts in (["F one", "P start"], ["F end", "F two"]):
        lines = [f"2025-03-17T08:00:00Z stdout {text}" for text in texts]
        body = json.dumps([{"log": line} for line in lines]) if field else "\n".join(lines)
        assert feed.post(content=body).json()["counts"]["failed"] == 1
    assert [event["message"] for event in feed.events] == ["one", "two"]


def test_a_good_twin_takes_the_place_of_an_event_that_the_output_refuses(feed_into_table, shop):
    events = [{"id": 1, "cost": 1.25}, {"id": 2}, {"id": 1, "cost": 1.5}, {"id": 1, "cost": 2}]
    reply = feed_into_table("twins").post(json=events)
    assert reply.json()["counts"] == {"received": 4, "emitted": 2, "failed": 1, "dropped": 1}
    assert shop.rows("SELECT id, cost FROM twins") == [(2, None), (1, 1.5)]


def test_a_request_writes_nothing_while_the_state_cannot_be_written(feeds, tmp_path):
    agent = feeds("|dedupe('n')", f={"to": "out.jsonl"})
    agent.post("/feeds/f", json={"n": 1})
    with closing(
        sqlite3.connect(tmp_path / "pipelines/.state/state.sqlite", isolation_level=None)
    ) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE UPDATE ON owners BEGIN SELECT RAISE(FAIL, 'disk full'); END"
        )
        assert [agent.post("/feeds/f", json={"n": 2}).status_code for _ in range(3)] == [503] * 3
        assert lines_in(tmp_path / "out.jsonl") == [{"n": 1}]
        database.execute("DROP TRIGGER full")
    assert agent.post("/feeds/f", json={"n": 2}).status_code == 200
    assert lines_in(tmp_path / "out.jsonl") == [{"n": 1}, {"n": 2}]


def test_a_large_request_that_is_refused_near_its_end_writes_nothing(feeds, tmp_path):
    pipeline = {
        "source": {"format": "delimited", "long_rows": "keep"},
        "steps": [{"dedupe": {"fields": "a"}}],
    }
    agent, body = feeds(pipeline, "--max-columns", 3, f={"to": "out.jsonl"}), "a,b\n"
    body += "".join(f"{n},{'x' * 1000}\n" for n in range(900))
    assert agent.post("/feeds/f", content=body + "1,2,3,4,5\n").status_code == 413
    assert agent.post("/feeds/f", content=body).json()["counts"]["emitted"] == 900
    assert len(lines_in(tmp_path / "out.jsonl")) == 900


def test_deleting_a_pipeline_resets_its_feeds_aloud(feed_named):
    feed = feed_named("deleted")
    feed.post(json={"n": 1, "m": 1})
    feed.agent.delete("/pipelines/deleted")
    for steps in ("|dedupe('n')", "|dedupe('m')"):
        feed.agent.save("deleted", steps)
        assert feed.post(json={"n": 1, "m": 1}).json()["counts"]["emitted"] == 1
    assert feed.agent.log.count("The feed deleted had state in step 1, dedupe") == 2
    assert "state of step 1, dedupe was reset" in feed.status["warnings"][0]


@pytest.mark.parametrize("headers", [PROTOBUF, JSON])
def test_one_bad_string_in_otlp_fails_its_record_alone(feed_named, headers):
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for text in ("one", "caf?", "half????", "é"):
        records.add(trace_id=b"\x01" * 16).body.string_value = text
    body = request.SerializeToString() if headers is PROTOBUF else MessageToJson(request).encode()
    body = body.replace(b"caf?", b"caf\xe9").replace(
        b"f????", b"f\xed\xa0\xbd!" if headers is PROTOBUF else b"f\\ud83d"
    )
    feed = feed_named("otlp-bad-protobuf" if headers is PROTOBUF else "otlp-bad-json")
    reply = feed.post("/v1/logs", content=zstd.compress(body), headers=headers | {"content-encoding": "zstd"})
    assert (reply.status_code, [event["body"] for event in feed.events]) == (
        200,
        ["one", "é"],
    )
    assert ["caf\\udce9" in error["input"] for error in feed.failures] == [True, False]
    cut = feed.post(content=zstd.compress(body)[:-3], headers={"content-encoding": "zstd"})
    assert (cut.status_code, "cut short" in cut.text) == (422, True)


def test_one_bad_record_in_otlp_fails_alone(feed_named):
    records = [
        b'{"body": {"intValue": ""}}',
        b'{"body": {"stringValue": "a\x1bb"}}',
        b'{"timeUnixNano": "-1"}',
        b'{"timeUnixNano": "%d"}' % 2**64,
    ]
    body = b'{"resourceLogs": [{"scopeLogs": [{"logRecords": [%s]}]}]}' % b",".join(records)
    feed = feed_named("otlp-bad-record")
    reply = feed.post("/v1/logs", content=body, headers=JSON)
    assert reply.json()["partialSuccess"]["rejectedLogRecords"] == "3"
    assert feed.events == [{"body": "a\x1bb"}]
    assert feed.failures[1]["input"] == '{"record":{"timeUnixNano":"-1"}}'


def test_a_sender_is_not_blamed_for_a_file_of_errors_that_was_spoilt(feeds, tmp_path):
    agent = feeds("[]", f={"to": "out.jsonl", "errors": "failed.jsonl"})
    assert agent.post("/feeds/f", json=[{"n": 1}]).status_code == 200
    (tmp_path / "failed.jsonl").write_text("# looked at on Monday\n")
    [host] = [worker["pid"] for worker in agent.get("/status").json()["workers"] if worker["feed"]]
    os.kill(host, signal.SIGKILL)
    reply = eventually(
        lambda: "other than failed" in (each := agent.post("/feeds/f", json=[{}])).text and each
    )
    assert (reply.status_code, list(agent.feed()["problems"])) == (503, ["delivery"])
