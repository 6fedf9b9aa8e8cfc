"""Against a stand-in; or against a real server on this machine, if ELASTICSEARCH is its HOST:PORT."""

import json
import os
import uuid

import httpx
import pytest

from tests.connectors.inprocess import command
from tests.connectors.listener import Answer
from tests.running import lines_in


class StandIn:
    """Its field `n` takes only numbers."""

    def __init__(self, listener):
        self.url, self._documents, self._is_a_stream = f"elasticsearch://{listener.host}/events", {}, False
        self.busy_for = []
        """The values of `n` that are each turned away once."""
        listener.answer = self._bulk

    def _bulk(self, request):
        assert request.path.startswith("/events/_bulk")
        pairs = zip(request.lines[::2], request.lines[1::2], strict=True)
        items = [
            {verb: self._take(verb, names["_id"], document)}
            for action, document in pairs
            for verb, names in action.items()
        ]
        return Answer(text=json.dumps({"items": items}))

    def _take(self, verb, name, document):
        if self._is_a_stream and verb != "create":
            reason = "only write ops with an op_type of create are allowed in data streams"
            return {"status": 400, "error": {"type": "illegal_argument_exception", "reason": reason}}
        if verb == "create" and name in self._documents:
            return {"status": 409, "error": {"type": "version_conflict_engine_exception"}}
        if isinstance(document["n"], str):
            return {
                "status": 400,
                "error": {"type": "mapper_parsing_exception", "reason": "failed to parse field [n]"},
            }
        if document["n"] in self.busy_for:
            self.busy_for.remove(document["n"])
            return {"status": 429, "error": {"type": "es_rejected_execution_exception"}}
        self._documents[name] = document
        return {"status": 201}

    def become_a_stream(self):
        self._is_a_stream = True

    def documents(self):
        return self._documents


class Real:
    def __init__(self, host):
        self._host, self._name = host, f"test-{uuid.uuid4().hex}"
        self.url = f"elasticsearch://{host}/{self._name}"
        self._template({})

    def _template(self, more):
        template = {
            "index_patterns": [self._name],
            "template": {"mappings": {"properties": {"n": {"type": "long"}}}},
        }
        httpx.put(
            f"http://{self._host}/_index_template/{self._name}", json=template | more
        ).raise_for_status()

    def become_a_stream(self):
        self._template({"data_stream": {}})

    def documents(self):
        httpx.post(f"http://{self._host}/{self._name}/_refresh")
        found = httpx.get(f"http://{self._host}/{self._name}/_search?size=10000").json()["hits"]["hits"]
        return {each["_id"]: each["_source"] for each in found}


@pytest.fixture
def index(listener):
    return Real(os.environ["ELASTICSEARCH"]) if "ELASTICSEARCH" in os.environ else StandIn(listener)


def load(folder, url, events, name="in.jsonl", steps=()):
    (folder / name).write_text("".join(json.dumps(each) + "\n" for each in events))
    (folder / "p.json").write_text(json.dumps(list(steps)))
    command("enrich", "p.json", name, "--output", url, "--errors", "failed", cwd=folder)
    return lines_in(folder / "failed")


def test_a_file_that_is_sent_again_makes_no_doubles_and_equal_records_are_all_kept(index, tmp_path):
    events, steps = [{"n": [1, 1]}, {"n": [1, 1]}], [{"explode": {"field": "n"}}]
    for name in ("a.jsonl", "a.jsonl", "copy.jsonl"):
        load(tmp_path, index.url, events, name, steps)
    load(tmp_path, index.url, events[:1], "b.jsonl", steps)
    assert list(index.documents().values()) == [{"n": 1}] * 6


def test_a_document_that_is_refused_fails_alone(index, tmp_path):
    [failure] = load(tmp_path, index.url, [{"n": 1}, {"n": "x"}, {"n": 3}])
    assert (failure["line"], "failed to parse field [n]" in failure["message"]) == (2, True)
    assert sorted(each["n"] for each in index.documents().values()) == [1, 3]


def test_a_key_is_the_id_and_the_last_wins(index, tmp_path):
    events = [{"id": 'a"\n', "n": 1}, {"id": 7, "n": 2}, {"n": 3}, {"id": 7, "n": 4}]
    failures = load(tmp_path, f"{index.url}?key=id", events)
    assert (index.documents(), [each["line"] for each in failures]) == (
        {'a"\n': events[0], "7": events[3]},
        [3],
    )


def test_a_data_stream_takes_each_document_once(index, tmp_path):
    index.become_a_stream()
    for _ in range(2):
        assert (
            load(tmp_path, index.url, [{"@timestamp": "2025-03-01T10:00:00Z", "n": n} for n in range(3)])
            == []
        )
    assert sorted(each["n"] for each in index.documents().values()) == [0, 1, 2]


@pytest.mark.parametrize(("options", "expected"), [("", [1, 2, 3]), ("?key=id", [3])])
def test_a_document_that_is_turned_away_comes_again_and_not_after_its_successor(
    listener, tmp_path, options, expected
):
    (index := StandIn(listener)).busy_for = [2, 2]
    assert load(tmp_path, index.url + options, [{"id": 1, "n": n} for n in (1, 2, 3)]) == []
    assert sorted(each["n"] for each in index.documents().values()) == expected


def test_an_id_does_not_depend_on_routes_or_on_which_other_records_come(index, tmp_path):
    load(tmp_path, index.url, [{"n": [1, 2]}, {"n": [3]}], steps=[{"explode": {"field": "n"}}])
    for when in ("n > 2", "n > 1"):
        command(
            "enrich",
            "p.json",
            "in.jsonl",
            "--output",
            json.dumps({"to": index.url, "when": when}),
            cwd=tmp_path,
        )
    assert sorted(each["n"] for each in index.documents().values()) == [1, 2, 3]
