"""Nodes that are written for FAXE since its 1.0."""

import time

import pytest
from faxe import Batch, Faxe, Point

from agent.formats import Records
from agent.pipeline import Environment, Pipeline, Run
from tests.helpers import enrich, events_with_state
from tests.pipelines.test_nodes import node, numbered

COUNTER = """
def state_mode(self): return Faxe.STATE_MODE_{mode}
def init(self, args=None):
    self.count = self.get_state_value("count", 0)
    self.twice = 2 * self.count
def handle_point(self, point):
    self.count += 1
    self.twice += 2
    event = Point.fields(point)
    if "persist" in event: self.persist_state({{"count": self.count}})
    if "quiet" not in event: self.emit(Point.fields(point, event | {{"count": self.count, "twice": self.twice}}))
"""


def today(load, body):
    return node(load, body, "Faxe, Point, Batch")


def test_the_helpers_get_and_set():
    point = Point.new(5)
    assert (
        Point.value(point, "a.b", 0)
        is Point.default(point, "a.b", 9)
        is Point.values(point, ["c", "a.d"], [1])
        is point
    )
    assert (
        Point.value(point, "c[0]", False) is Point.tags(point, {"site": "x"}) is Point.dtag(point, 3) is point
    )
    assert point == {
        "ts": 5,
        "fields": {"a": {"b": 0, "d": [1]}, "c": [False]},
        "tags": {"site": "x"},
        "dtag": 3,
    }
    assert Point.values(point, ["a.b", "a.x.y"]) == [0, None]
    batch = Batch.new(1)
    assert Batch.empty(batch)
    assert (
        Batch.add(Batch.add(batch, point), Point.ts(Point.new(), 2.0))
        is Batch.default(batch, "a.b", 7)
        is batch
    )
    assert [Point.ts(each) for each in Batch.points(batch)] == [2, 5]
    assert Batch.value(batch, "a.b") == [7, 0]
    assert Batch.values(Batch.value(batch, "e", "x"), ["e", "a.b"]) == [
        {"e": "x", "a.b": 7},
        {"e": "x", "a.b": 0},
    ]
    assert (Batch.start_ts(batch), Batch.dtag(batch), Batch.empty(batch)) == (1, None, False)


@pytest.mark.parametrize(
    "body",
    [
        'def handle_point(self, p): self.emit({**p, "fields": p["fields"] | {"keys": sorted(p)}})',
        'def handle_point(self, p):\n    fields = p.get("fields")\n'
        '    fields["keys"] = fields.get("data") or sorted(p)\n    self.emit(p)',
        "def handle_point(self, p): self.emit(self.keyed(p))\n"
        'def keyed(self, q): return {"fields": q["fields"] | {"keys": sorted(q)}}',
        'def handle_batch(self, b):\n    for p in b["points"]: p["fields"]["keys"] = sorted(p)\n    self.emit(b)',
    ],
)
def test_a_node_that_reads_fields_gets_them_without_importing_the_helpers(load, body):
    assert enrich("@probe()", [{"n": 1}], node(load, body))["events"] == [
        {"n": 1, "keys": ["dtag", "fields", "tags", "ts"]}
    ]


def test_an_older_node_may_read_and_emit_a_field_called_fields(load):
    body = 'def handle_point(self, p):\n    event = p["data"]\n    self.emit({"fields": event["fields"], "ts": 1})'
    assert enrich("@probe()", [{"fields": {"a": 1}}], node(load, body))["events"] == [
        {"fields": {"a": 1}, "ts": 1}
    ]


@pytest.mark.parametrize(
    "code",
    [
        "def handle_batch(self, points):\n        out = {}\n"
        "        out['points'] = len(points)\n        self.emit(out)",
        "def handle_point(self, p): self.emit({'points': p['data']['points']})",
        "def handle_point(self, p, key='data'):\n        event = p[key]\n"
        "        self.emit({'points': event['points']})",
        "point_key = 'fields'\n    def handle_point(self, p): self.emit({'points': len(p) - 3})",
    ],
)
def test_the_word_points_and_a_star_import_decide_nothing(load, code):
    registry = load(probe=f"from faxe import *\n\n\nclass Probe(Faxe):\n    {code}\n")
    assert enrich("@probe()", [{"points": 1}], registry)["events"] == [{"points": 1}]


def test_a_batch_goes_in_and_out_and_a_failure_finds_its_record(load):
    registry = today(
        load,
        'def handle_batch(self, batch): self.emit(Batch.value(batch, "of.size", len(Batch.points(batch))))',
    )
    result = enrich("|batch(2) @probe() |cast('n').type('boolean')", numbered(3), registry)
    assert result["events"] == [{"n": False, "of": {"size": 2}}, {"n": True, "of": {"size": 2}}]
    assert [error["index"] for error in result["errors"]] == [2]


@pytest.mark.parametrize(
    ("emitted", "event", "expected"),
    [
        (
            "p",
            {"ts": "noon", "tags": ["a"], "fields": {"a": 1}},
            {"ts": "noon", "tags": ["a"], "fields": {"a": 1}},
        ),
        ("Point.fields(p)", {"n": 1}, {"n": 1}),
        ("Point.value(Point.new(self.now()), 'a', 1)", {}, {"a": 1}),
        ("Point.value(Point.new(Point.ts(p)), 'a', 1)", {}, {"a": 1}),
        ("Point.value(Point.new(Point.ts(p)), 'a', 1)", {"ts": 1711357500000}, {"a": 1, "ts": 1711357500000}),
        ("Point.ts(p, Point.ts(p) + 1)", {"ts": 1711357500000}, {"ts": 1711357500001}),
        (
            "Point.tags(Point.ts(p, 60000), {'site': 'x'})",
            {"n": 1},
            {"n": 1, "ts": 60000, "tags": {"site": "x"}},
        ),
        ("Point.ts(p, 60000)", {"ts": "noon"}, {"ts": "noon", "ts_2": 60000}),
        ("Point.tags(p, {'site': 'x'})", {"tags": ["a"]}, {"tags": ["a"], "tags_2": {"site": "x"}}),
    ],
)
def test_nothing_that_a_node_put_in_a_point_is_lost(load, emitted, event, expected):
    result = enrich("@probe()", [event], today(load, f"def handle_point(self, p): self.emit({emitted})"))
    assert result["events"] == [expected]


@pytest.mark.parametrize("mode", ["", "def state_mode(self): return 'handle'"])
def test_a_point_that_is_held_over_a_restart_gains_no_time(load, mode, states):
    body = f"""{mode}
def init(self, args): self.held = self.get_state_value("held", None)
def handle_point(self, point):
    if self.held: self.emit(self.held)
    self.held = point
"""
    environment = Environment(today(load, body))
    first, second = (Pipeline("@probe()", environment) for _ in range(2))
    events_with_state(first, [{"n": 1}], states)
    time.sleep(0.005)
    assert events_with_state(second, [{"n": 2}], states) == [{"n": 1}]


def test_error_fails_a_record_for_which_nothing_is_emitted(load, caplog):
    body = """
def handle_point(self, p):
    self.error(f"odd {Point.value(p, 'n')}")
    self.log("seen", Faxe.LOG_LEVEL_ALERT)
    if Point.value(p, "n"): self.emit(p)
"""
    result = enrich("@probe()", numbered(2), today(load, body))
    assert (result["events"], result["errors"][0]["message"]) == ([{"n": 1}], "probe.Probe: odd 0")
    assert [(each.levelname, each.getMessage()) for each in caplog.records][1:] == [
        ("CRITICAL", "Probe: seen"),
        ("ERROR", "Probe: odd 1"),
    ]


@pytest.mark.parametrize(("mode", "persisted"), [("HANDLE", 3), ("EMIT", 2), ("MANUAL", 1)])
def test_a_node_starts_again_from_what_its_mode_persisted(load, mode, persisted, states):
    environment = Environment(today(load, COUNTER.format(mode=mode)))
    first, second = (Pipeline("@probe() |cast('v').type('integer')", environment) for _ in range(2))
    events = events_with_state(first, [{"persist": 1}, {"persist": 1, "v": "x"}, {}, {"quiet": 1}], states)
    assert [event["count"] for event in events] == [1, 2]
    assert events_with_state(second, [{}], states) == [{"count": persisted + 1, "twice": 2 * persisted + 2}]
    assert next(Run(first).over([Records(0, [{}], [{}])])).events[0]["count"] == 4


def test_state_outlasts_the_agent(plugins, start):
    folder = today(plugins, COUNTER.format(mode="HANDLE"))
    for expected in ([1, 2], [3]):
        with start("--path", folder) as agent:
            agent.save("p", "|dedupe('id') @probe()")
            replies = [agent.post("/enrich/p", json=[{"id": 1}, {"id": n}]).json() for n in expected]
        assert [event["count"] for reply in replies for event in reply["events"]] == expected


def test_a_node_runs_in_a_unit_test():
    class Stamp(Faxe):
        def handle_point(self, point):
            self.emit(Point.value(point, "since", self.get_state_value("since", self.now())))

    stamp = Stamp()
    stamp.handle_batch(Batch.add(Batch.new(), Point.new()))
    assert 0 <= Faxe.now() - stamp.emitted[0]["fields"]["since"] < 60_000
