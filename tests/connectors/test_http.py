import json
import time
from email.utils import formatdate

import pytest

from tests.connectors.inprocess import command
from tests.connectors.listener import Answer
from tests.connectors.shared import agent_with
from tests.running import eventually, lines_in
from tests.services import free_port

EVENTS = [{"n": n} for n in range(5)]


def post(output, events=EVENTS, *more, **others):
    lines = "".join(json.dumps(each) + "\n" for each in events).encode()
    return command("enrich", "|keep('n')", "--output", output, *more, stdin=lines, **others)


@pytest.mark.parametrize(
    ("body", "kind", "bodies"),
    [
        ("lines", "application/x-ndjson", [b'{"n":0}\n{"n":1}\n']),
        ("array", "application/json", [b'[{"n":0},{"n":1}]']),
        ("each", "application/json", [b'{"n":0}', b'{"n":1}']),
    ],
)
def test_the_url_goes_out_as_written_with_its_body_and_headers(listener, monkeypatch, body, kind, bodies):
    monkeypatch.setenv("TOKEN", "abc")
    path = "/in/a%2Fb?query=INSERT%20INTO%20t&key=a@b"
    route = {"to": listener.url + path, "body": body, "headers": {"Authorization": "Bearer ${TOKEN}"}}
    assert post(json.dumps(route), EVENTS[:2]).returncode == 0
    seen = [
        (each.path, each.headers["content-type"], each.headers["authorization"], each.body)
        for each, _ in listener.requests
    ]
    assert seen == [(path, kind, "Bearer abc", each) for each in bodies]


def test_an_outage_sends_again_only_what_did_not_arrive(listener):
    listener.answer_first(Answer(), Answer(408), Answer(), Answer(429), Answer(500), Answer(503))
    done = post(json.dumps({"to": listener.url, "body": "each"}))
    assert (done.returncode, listener.events) == (0, EVENTS)


@pytest.mark.parametrize("is_a_date", [False, True])
def test_retry_after_is_heeded(listener, is_a_date):
    def answer(request):
        later = formatdate(time.time() + 2, usegmt=True) if is_a_date else "1"
        return Answer() if listener.requests else Answer(429, headers={"Retry-After": later})

    listener.answer = answer
    post(listener.url)
    [(first, _), (second, _)] = listener.requests
    assert (second.time - first.time >= 1, listener.events) == (True, EVENTS)


def test_another_4xx_fails_its_event_alone_and_quotes_no_secret(listener, tmp_path):
    listener.answer = lambda request: (
        Answer(422, f"no 3 at {request.path}") if b"3" in request.body else Answer()
    )
    post(f"{listener.url}/hook/hunter2hunter2", EVENTS, "--errors", tmp_path / "failed")
    assert listener.events == EVENTS[:3] + EVENTS[4:]
    [failure] = lines_in(tmp_path / "failed")
    assert (failure["input"], failure["message"].partition(": ")[2]) == ({"n": 3}, "no 3 at /hook/***")


def test_large_batches_go_in_requests_of_a_megabyte(listener):
    events = [{"n": "x" * 100_000} for _ in range(25)] + [{"n": n} for n in range(2500)]
    post(listener.url, events)
    sizes = [(len(each.body), len(each.lines)) for each, _ in listener.requests]
    assert (listener.events, all(size <= 10**6 and count <= 1000 for size, count in sizes)) == (events, True)


def test_a_refusal_of_the_sender_holds_the_feed_and_no_secret_is_shown(listener, tmp_path):
    statuses = ["401", "403", "404", "307"]
    paths = {status: f"/{status}/hunter2?token=hunter2" for status in statuses}
    listener.answer = lambda request: Answer(int(request.path[1:4]), "hunter2", {"Location": "/elsewhere"})
    (tmp_path / "in").write_text('{"n": 1}\n')
    feeds = {
        status: {
            "from": "in",
            "to": {"to": f"http://me:hunter2@{listener.host}{path}", "headers": {"X-Key": "hunter2"}},
        }
        for status, path in paths.items()
    }
    with agent_with(tmp_path, feeds) as feed_named:
        for feed in map(feed_named, statuses):
            assert f"answers {feed.name}" in eventually(
                lambda feed=feed: feed.status["problems"].get("delivery")
            )
        listener.answer_first()
        for feed in map(feed_named, statuses):
            feed.wait_for(1)
            assert feed.status["counts"]["failed"] == 0
        assert (
            "hunter2" not in feed.agent.log + feed.agent.get("/status").text + feed.agent.get("/metrics").text
        )
    delivered = [(each.path, each.lines) for each, status in listener.requests if status == 200]
    assert sorted(delivered) == sorted((path, [{"n": 1}]) for path in paths.values())
    assert {each.path for each, _ in listener.requests} == set(paths.values())


@pytest.mark.parametrize(
    "route",
    [
        {"to": "http://me:hunter2/x@host/"},
        {"to": "http:///hunter2"},
        {"to": f"http://127.0.0.1:{free_port()}/hunter2", "headers": {"A": "hunter2\r\nB: c"}},
        {"to": f"http://127.0.0.1:{free_port()}/hunter2", "body": "xml"},
        {"to": f"http://127.0.0.1:{free_port()}", "headers": {"A: hunter2": None}},
        {"to": f"http://127.0.0.1:{free_port()}", "headers": {"A: hunter2": "b"}},
        {"to": f"http://127.0.0.1:{free_port()}", "headers": {"Content-Length": "1"}},
        {"http://127.0.0.1/hunter2": None},
        {"to": "a.jsonl", "headers": {"A": "hunter2"}},
        {"to": "elasticsearch://me:hunter2@127.0.0.1:1"},
        {"to": "elasticsearch://me:hunter2@127.0.0.1:1/events?mode=upsert"},
    ],
    ids=[
        "login",
        "no host",
        "header",
        "body",
        "as for curl",
        "name",
        "length",
        "no to",
        "file",
        "no index",
        "option",
    ],
)
def test_a_mistake_is_refused_without_its_secret(route, tmp_path):
    done = post(json.dumps(route), cwd=tmp_path)
    assert (done.returncode, "hunter2" in done.stderr) == (2, False), done.stderr


def test_a_success_counts_although_its_body_is_damaged(listener):
    listener.answer_first(Answer(200, "plain", {"Content-Encoding": "gzip"}))
    assert (post(listener.url).returncode, listener.events) == (0, EVENTS)
