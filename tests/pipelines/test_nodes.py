import pytest

import agent
from agent.errors import PipelineError
from tests.helpers import ROOT, enrich


def node(load, body, imports="Faxe"):
    lines = "".join(f"    {line}\n" for line in body.strip().split("\n"))
    return load(probe=f"from faxe import {imports}\n\n\nclass Probe(Faxe):\n{lines}")


def numbered(count):
    return [{"n": n} for n in range(count)]


def test_options_are_checked_before_the_first_event(load):
    registry = node(
        load,
        'options = staticmethod(lambda: [(b"field", b"string"), ("size", "integer", 1), ("wait", "duration", "1s")])',
    )
    with pytest.raises(PipelineError) as refusal:
        enrich("@probe().size('big').wiat(5s)", [], registry)
    assert len(refusal.value.problems) == 3
    assert "Did you mean wait?" in str(refusal.value)


def test_options_arrive_as_text_under_either_key(load):
    registry = node(
        load,
        """
options = staticmethod(lambda: [(b"tags", b"string_list"), (b"as", b"string", b"out"), ("f", "float", 1.0)])
def init(self, args): self.seen = [args[b"tags"], args["as"], args.get(b"f")]
def handle_point(self, point): self.emit({"seen": self.seen, "keys": sorted(point)})
""",
    )
    assert enrich("@probe('a').f(2)", [{}], registry)["events"] == [
        {"seen": [["a"], "out", 2.0], "keys": ["data", "ts"]}
    ]


def test_emitting_none_or_many(load):
    registry = node(
        load,
        """
def handle_point(self, point):
    for copy in range(point["data"]["n"]):
        point["data"]["copy"] = copy
        self.emit(point)
""",
    )
    result = enrich("@probe()", numbered(3), registry)
    assert result["events"] == [{"n": 1, "copy": 0}, {"n": 2, "copy": 0}, {"n": 2, "copy": 1}]
    assert result["counts"] == {"received": 3, "emitted": 3, "failed": 0, "dropped": 1}


def test_an_event_that_looks_like_a_point_comes_through_whole(load):
    event = {"ts": 1, "data": {"a": 2}}
    assert (
        enrich("@probe()", [event], node(load, 'def handle_point(self, p): self.emit([p["data"], p])'))[
            "events"
        ]
        == [event] * 2
    )


@pytest.mark.parametrize(
    "fault",
    [
        "1 / 0",
        "raise SystemExit",
        "self.emit(5)",
        'self.emit({"x": float("nan")})',
        'self.emit({"x": object()})',
        "self.emit([p] * 10_001)",
    ],
)
def test_a_fault_fails_its_event_alone_and_names_the_line(load, fault):
    registry = node(
        load, f'def handle_point(self, p):\n    self.emit(p)\n    if p["data"]["n"] == 1: {fault}'
    )
    result = enrich("@probe()", numbered(3), registry)
    assert result["events"] == [{"n": 0}, {"n": 2}]
    assert "(probe.py, line 7)" in result["errors"][0]["message"]


def test_text_that_json_cannot_hold_fails_its_event(load):
    registry = node(load, 'def handle_point(self, p): self.emit({"x": chr(0xD800 * p["data"]["n"])})')
    assert enrich("@probe()", numbered(2), registry)["counts"] == {
        "received": 2,
        "emitted": 1,
        "failed": 1,
        "dropped": 0,
    }


SUMMING = """
def handle_batch(self, points):
    assert points[0]["data"]["n"] != 700
    self.emit({"first": points[0]["data"]["n"], "size": len(points)})
"""


def test_batches_span_the_pieces_that_a_body_is_read_in(load):
    result = enrich("|batch(700) @probe()", numbered(2500), node(load, SUMMING))
    assert result["events"] == [
        {"first": 0, "size": 700},
        {"first": 1400, "size": 700},
        {"first": 2100, "size": 400},
    ]
    assert [(error["index"], error["input"]) for error in result["errors"]] == [
        (n, {"n": n}) for n in range(700, 1400)
    ]
    assert result["counts"] == {"received": 2500, "emitted": 3, "failed": 700, "dropped": 1797}


def test_a_node_with_only_handle_batch_gets_the_whole_request(load):
    assert enrich("@probe()", numbered(2500), node(load, SUMMING))["events"] == [{"first": 0, "size": 2500}]


def test_when_a_summary_fails_later_all_its_records_come_back(load):
    result = enrich("|batch(3) @probe() |cast('size').type('boolean')", numbered(3), node(load, SUMMING))
    assert [error["input"] for error in result["errors"]] == numbered(3)


def test_the_shipped_plug_ins():
    with agent.load_registry([ROOT / "extra_plugins"]) as registry:
        for pipeline in ("@double('n')", "|batch(2) @double('n')"):
            assert enrich(pipeline, numbered(3), registry)["events"][2] == {"n": 2, "double": 4}
        report = agent.scrutinize((ROOT / "examples/parcels.csv").read_bytes(), registry)
        assert report["preview"][0]["origin_country"] == "JP"


@pytest.mark.parametrize(
    ("emitted", "failed"),
    [
        ('[p["data"] | {"x": 1} for p in points]', [1]),
        ("points[::-1]", [1]),
        ('[dict(p["data"]) for p in points[::-1]]', [0, 1, 2]),
        ('[dict(p["data"]) for p in points * 2]', [0, 1, 2]),
        ('[dict(p["data"]) for p in points[1:]]', [0, 1, 2]),
    ],
)
@pytest.mark.parametrize("between", ["", "|batch(2) @probe()"])
def test_a_later_failure_is_never_blamed_on_the_wrong_record(load, emitted, failed, between):
    registry = node(
        load, f"def handle_batch(self, points): self.emit(points if len(points) < 3 else {emitted})"
    )
    result = enrich(
        f"|batch(3) @probe() {between} |cast('n').type('integer')",
        [{"n": "0"}, {"n": "x"}, {"n": "2"}],
        registry,
    )
    assert [error["index"] for error in result["errors"]] == failed
    assert {event["n"] for event in result["events"]} == {0, 1, 2} - set(failed)
