"""A record that fails leaves no trace in state."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agent.pipeline.state.encoding import from_json, to_json
from tests.helpers import enrich

NODES = {
    "total": """
        from faxe import Faxe
        CALLS = []

        class Total(Faxe):
            @staticmethod
            def options():
                return [("table", "integer", 0)]

            def init(self, args):
                self.seen, self.table = [], list(range(args["table"]))

            def handle_point(self, point):
                event = point["data"]
                CALLS.append(event["n"])
                self.seen.append(event["n"])
                self.last = 1 / event["n"]
                self.emit(event | {"total": sum(self.seen), "calls": len(CALLS)})
    """,
    "grouped": """
        from faxe import Faxe

        class Grouped(Faxe):
            total = 0

            def handle_batch(self, points):
                for point in points:
                    self.total += point["data"]["n"]
                    point["data"]["total"] = self.total
                self.emit(points)
    """,
    "buffer": """
        from faxe import Faxe

        class Buffer(Faxe):
            @staticmethod
            def options():
                return [("size", "integer")]

            def init(self, args):
                self.size, self.held = args["size"], []

            def handle_point(self, point):
                self.held.append(point["data"])
                if len(self.held) == self.size:
                    self.emit(self.held)
                    self.held = []
    """,
    "shared": """
        from faxe import Faxe

        class Shared(Faxe):
            def init(self, args):
                self.by_kind = {"a": {"total": 0}, "b": {"total": 0}}
                self.current = self.by_kind["a"]

            def handle_point(self, point):
                self.current["total"] += point["data"]["n"]
                self.emit(point["data"] | self.by_kind["a"])
    """,
    "bound": """
        from faxe import Faxe

        class Bound(Faxe):
            def init(self, args):
                self.items = []
                self.add = self.items.append

            def handle_point(self, point):
                self.add(point["data"]["n"])
                self.emit(point["data"] | {"total": sum(self.items)})
    """,
    "hooked": """
        from faxe import Faxe

        class Box:
            total = 0

        class Hooked(Faxe):
            def init(self, args):
                self.box = Box()

            def handle_point(self, point):
                self.box.total += point["data"]["n"]
                self.emit(point["data"] | {"total": self.box.total})

            def save_state(self):
                return self.box.total

            def restore_state(self, state):
                self.box.total = state
    """,
}
CAST = " |cast('qty').type('integer')"
EVENTS = [
    {"n": 1, "qty": "1"},
    {"n": 10, "qty": "x"},
    {"n": 2, "qty": "1"},
    {"n": 20, "qty": "x"},
    {"n": 3, "qty": "1"},
]


@pytest.mark.parametrize(
    "steps",
    [
        "@total()",
        "@total().table(50000)",
        "@hooked()",
        "@shared()",
        "@bound()",
        "@grouped()",
        "|batch(2) @grouped()",
        "@total() |batch(3)",
    ],
)
@pytest.mark.parametrize("times", [1, 250])
def test_a_later_step_that_fails_undoes_the_record(load, steps, times):
    result = enrich(steps + CAST, EVENTS * times, load(**NODES))
    assert [event["total"] for event in result["events"]] == [
        6 * turn + sum for turn in range(times) for sum in (1, 3, 6)
    ]
    assert result["counts"] == {
        "received": 5 * times,
        "emitted": 3 * times,
        "failed": 2 * times,
        "dropped": 0,
    }


def test_a_node_that_raises_halfway_is_undone_and_sees_no_record_twice(load):
    result = enrich("@total()" + CAST, [*EVENTS[:2], {"n": 0}, EVENTS[2]], load(**NODES))
    assert [(event["total"], event["calls"]) for event in result["events"]] == [(1, 1), (3, 4)]


@pytest.mark.parametrize("size", [2, 300])
def test_a_bad_event_in_a_buffer_costs_that_buffer_and_no_more(load, size):
    events = [{"qty": "x"}, *[{"qty": "1"}] * (3 * size - 1)]
    counts = enrich(f"@buffer({size})" + CAST, events, load(**NODES))["counts"]
    assert (counts["failed"], counts["emitted"]) == (1, 2 * size)


def test_a_time_keeps_its_zone_in_state():
    noon = from_json(to_json(datetime(2024, 3, 30, 12, tzinfo=ZoneInfo("Europe/Paris"))))
    assert (noon + timedelta(days=1)).isoformat() == "2024-03-31T12:00:00+02:00"


def test_a_failed_record_does_not_move_the_year():
    events = [{"at": "Nov 20", "qty": "1"}, {"at": "Jan 2", "qty": "x"}, {"at": "Jun 20", "qty": "1"}]
    result = enrich("|timestamp('at').format('%b %d').year(2025)" + CAST, events)
    assert [event["at"] for event in result["events"]] == ["2025-11-20", "2025-06-20"]


def test_state_that_cannot_be_saved_is_named_in_the_log(load, caplog):
    enrich("@hooked()", EVENTS, load(hooked=NODES["hooked"].replace("def save_state", "def other")))
    assert [record.getMessage().partition(" is not plain")[0] for record in caplog.records] == [
        "hooked.Hooked.box"
    ]
