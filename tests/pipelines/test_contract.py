"""What every step says of itself is true."""

import copy
import datetime
import json
from collections import Counter, defaultdict, deque
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agent
from agent.errors import Misfit
from agent.formats import Records
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.batch import Batch
from agent.pipeline.documents.document import placed_steps
from agent.pipeline.running.stages import Chain
from agent.pipeline.state.encoding import NotPlain, from_json, to_json
from agent.pipeline.steps import STEPS
from agent.schema import Field, Schema
from tests.helpers import BUILT_INS, ROOT, events_with_state


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "sites.csv").write_text("code,network,town\n7,10.7.0.0/16,Leeds\n")
    with agent.load_registry([ROOT / "extra_plugins"]) as registry:
        yield Environment(registry, lookups=tmp_path)


@pytest.mark.parametrize("kind", STEPS)
def test_a_step_does_what_its_examples_and_its_schema_say(kind, environment):
    assert STEPS[kind].examples
    for example in STEPS[kind].examples:
        options, event, _ = example
        records = Records(inputs=[json.dumps(event)], held=[copy.deepcopy(event)])
        outcomes = Run(Pipeline({kind: options}, environment)).over([records])
        events = [each for outcome in outcomes for each in outcome.events]
        assert events == example.results
        chain = Chain(Schema().observing([event]), environment, lambda *_: None, [], only_check=True)
        [placed] = placed_steps([{kind: options}], [])
        chain.add(placed)
        schema = chain.schema
        assert all(Field(address).slots(event) for address in placed.step.needs)
        # `observing` does not list what is inside objects.
        if not isinstance(next(iter(event.values())), dict):
            assert chain.problems == []
            assert schema.unknown or schema.observing(events) == schema
            own = {"silent", "since"} if kind == "silence" else set()  # of the events that it adds
            assert schema.unknown or not events or {path[0] for path in schema.fields} == set(events[0]) | own


SEEN = """
from faxe import Faxe

class Seen(Faxe):
    def init(self, args):
        self.limit, self.names, self.lock = LIMIT, set(), object()

    def handle_point(self, point):
        self.names.add(point["data"]["name"])
        self.emit(point["data"] | {"names": len(self.names), "limit": self.limit})
"""


def test_state_goes_on_in_another_copy_of_the_pipeline(plugins, states):
    text = "|timestamp('at').format('%b %d').year(2024) @seen()"
    with agent.load_registry([plugins(seen=SEEN.replace("LIMIT", "1"))]) as registry:
        first = Pipeline(text, Environment(registry))
        events_with_state(first, [{"at": "Dec 31", "name": "a"}], states)
    with agent.load_registry([plugins(seen=SEEN.replace("LIMIT", "22"))]) as registry:
        second = Pipeline(text, Environment(registry))
        assert events_with_state(second, [{"at": "Jan 1", "name": "b"}], states) == [
            {"at": "2025-01-01", "name": "b", "names": 2, "limit": 22}
        ]
    assert Pipeline("|drop('a')", Environment(BUILT_INS)).states == {}


@pytest.mark.parametrize(
    "value",
    [
        {1: (2, 3.5), ("a", None): [b"\xff", 10**40]},
        {"float": "a key that names a type"},
        [float("inf"), Decimal("0.10"), {frozenset({1})}],
        deque([1, 2], maxlen=2),
        defaultdict(Counter, a=Counter("aab")),
        [
            datetime.datetime(2024, 3, 17, tzinfo=datetime.UTC),
            datetime.date(2024, 3, 17),
            datetime.timedelta(-1, 5),
        ],
    ],
)
def test_plain_data_keeps_its_types(value):
    assert repr(from_json(json.loads(json.dumps(to_json(value))))) == repr(value)


@pytest.mark.parametrize("value", [object(), [len], defaultdict(lambda: 1)])
def test_other_values_are_no_state(value):
    with pytest.raises(NotPlain):
        to_json(value)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=12))
def test_a_batch_is_parted_and_joined_in_order(choices):
    """Two events come from each record. Branch 0 keeps them, branch 1 doubles them, and branch 2 fails some."""
    events = [{"n": n, "branch": branch, "bad": bad} for n, (branch, bad) in enumerate(choices)]
    batch = Batch(list(events), [100 + n // 2 for n in range(len(events))])
    kept, doubled, checked = parts = batch.parted([event["branch"] for event in events], 3)
    doubled.replace(
        [each for each in doubled.events for _ in "ab"], [each for each in doubled.origins for _ in "ab"]
    )

    def check(event):
        if event["bad"]:
            raise Misfit("bad")

    checked.each(check)
    batch.join(parts)
    batch.drop_failed()
    failed = {100 + event["n"] // 2 for event in events if event["branch"] == 2 and event["bad"]}
    sound = [
        event["n"]
        for event in events
        for _ in range(1 + (event["branch"] == 1))
        if 100 + event["n"] // 2 not in failed
    ]
    assert [event["n"] for event in batch.events] == sound
    assert (batch.origins, set(batch.ledger.failures), kept.ledger.failures) == (
        [100 + n // 2 for n in sound],
        failed,
        {},
    )


def test_records_that_a_branch_has_mixed_fail_together():
    batch = Batch([{}, {}, {}], [5, 6, 7])
    parts = batch.parted([0, 1, 0], 2)
    parts[0].ledger.bind(parts[0].origins)
    batch.join(parts)
    batch.ledger.fail(7, Misfit("later"))
    assert set(batch.ledger.failures) == {5, 7}
