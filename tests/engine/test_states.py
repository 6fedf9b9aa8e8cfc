"""State belongs to one owner and one step, and is written as changes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.states import StepStates
from agent.engine.store import Store
from agent.pipeline import Environment, Pipeline
from agent.pipeline.state.whole import from_entries, to_entries
from tests.helpers import BUILT_INS, events_with_state

DEDUPE = {"dedupe": {"fields": "id"}}
YEAR = {"field": "at", "format": "%b %d", "year": 2025}
COUNTS = """
from faxe import Faxe

class Counts(Faxe):
    def init(self, args):
        self.by_id = {}

    def handle_point(self, point):
        key = point["data"]["id"]
        self.by_id[key] = self.by_id.get(key, 0) + 1
        self.emit({"count": self.by_id[key]})
"""


def run(steps, events, states, owner="test", registry=BUILT_INS):
    return events_with_state(Pipeline(steps, Environment(registry)), events, states, owner)


def lost(steps, states):
    return StepStates(Pipeline(steps, Environment(BUILT_INS)), Store(states, "test").entries).lost


@pytest.mark.parametrize("steps", [[{"dedupe": {"fields": "id", "last": 5000}}], "@counts()"])
def test_one_event_writes_little_of_a_large_state(load, states, steps):
    registry, statements = load(counts=COUNTS), []
    run(steps, [{"id": n} for n in range(6000)], states, registry=registry)
    with states.reading() as connection:
        connection.set_trace_callback(statements.append)
    run(steps, [{"id": 7}], states, registry=registry)
    assert 0 < sum(len(each) for each in statements if "INTO entries" in each or "DELETE" in each) < 2000
    assert run(steps, [{"id": 7}], states, registry=registry) in ([], [{"count": 3}])


def test_dedupe_stores_no_more_than_it_remembers(states):
    for last in (50, 50, 10):
        run([{"dedupe": {"fields": "id", "last": last}}], [{"id": [last, n]} for n in range(70)], states)
        with states.reading() as connection:
            assert connection.execute("SELECT count(*) FROM entries").fetchone() == (last + 2,)


def test_owners_share_nothing(states):
    assert [run([DEDUPE], [{"id": 1}], states, owner) for owner in "aba"] == [[{"id": 1}], [{"id": 1}], []]


@pytest.mark.parametrize(
    ("options", "day", "is_lost"),
    [
        ({"format": ["%b %d", "%d %b"]}, "2026-02-01", False),
        ({"field": "when", "as": "at", "overwrite": True}, "2026-02-01", False),
        ({"year": 2030, "month": 3, "moved": ["2025", "2030-03"]}, "2026-02-01", False),
        ({"year": 2020, "month": 3, "moved": ["2025", "2030-03"]}, "2020-02-01", True),
        ({"year": 2020}, "2020-02-01", True),
    ],
)
def test_a_running_year_outlasts_any_edit_but_that_of_the_year(states, options, day, is_lost):
    run([{"timestamp": YEAR}], [{"at": "Dec 31"}, {"at": "Jan 1"}], states)
    steps = [{"try": {"steps": [DEDUPE, {"timestamp": YEAR | options}]}}]
    assert lost(steps, states) == ["step 1, timestamp"] * is_lost
    assert run(steps, [{"at": "Feb 1", "when": "Feb 1"}], states)[0]["at"] == day


def test_like_steps_in_two_branches_keep_their_own_state(states):
    first, second = ({"when": f"side == {side}", "steps": [DEDUPE]} for side in (1, 2))
    run([{"switch": [first, second]}], [{"side": 1, "id": "a"}, {"side": 2, "id": "b"}], states)
    assert lost([{"switch": [second]}], states) == ["step 1.1.1, dedupe"]
    again = run([{"switch": [second]}], [{"side": 2, "id": "a"}, {"side": 2, "id": "b"}], states)
    assert again == [{"side": 2, "id": "a"}]


LONG = st.integers(60, 200).map(lambda size: list(range(size)))
KEYS = st.sampled_from(["a", "0", "dict"])


@given(
    st.recursive(st.none() | LONG, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner))
)
def test_a_whole_state_comes_back_from_its_blocks(state):
    assert from_entries(to_entries(state)) == state
