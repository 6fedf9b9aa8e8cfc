"""Whatever is killed, down or revised, and however the input is cut, a feed gives what an undisturbed one does."""

import calendar
import random
from contextlib import suppress

import pytest

from agent.connectors.contract import Messages
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outputs import BatchId, Outputs
from agent.engine.retry import Retry
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.formats import JSON_EVENTS
from agent.pipeline import Environment, Pipeline
from tests.engine.world import Crash, Fate, Table, Topic, Unhurried, World

TOTAL = """
from faxe import Faxe

CALLS = []

class Total(Faxe):
    total = 0

    def handle_point(self, point):
        CALLS.append(point["data"]["n"])
        self.total += point["data"]["n"]
        self.emit(point["data"] | {"total": self.total, "calls": len(CALLS)})
"""
YEAR = {"timestamp": {"field": "at", "format": "%b %d", "year": 2025}}
DEDUPE, NODE = {"dedupe": {"fields": "id", "last": 6}}, {"node": {"name": "total"}}
CAST, UNCOUNTED = {"cast": {"field": "qty", "type": "integer"}}, {"drop": {"fields": "calls"}}
HARMLESS, TAG = {"filter": {"where": "n >= 0"}}, {"set": {"field": "revised", "value": True}}
PIPELINES = {
    "node": [YEAR, DEDUPE, NODE, UNCOUNTED, CAST],
    "short memory": [CAST, DEDUPE, YEAR],
    "long memory": [{"dedupe": {"fields": ["id", "at"]}}, CAST, YEAR],
}


@pytest.fixture
def environment(load):
    return Environment(load(total=TOTAL))


def records(count, seed=0):
    """Some repeat an id, some fail a step, and some are refused by the output. They cross two New Years."""
    chance = random.Random(seed)
    return [
        {
            "n": n,
            "id": chance.randrange(10),
            "at": f"{calendar.month_abbr[(9 + n * 16 // count) % 12 + 1]} 5",
            "qty": "x" if chance.random() < 0.12 else "1",
            "refused": chance.random() < 0.15,
        }
        for n in range(count)
    ]


def test_an_undisturbed_run_gives_what_the_steps_say(environment):
    given, passed, total, expected, failed = records(200), [], 0, [], []
    for record in given:
        if record["id"] in passed[-6:]:
            continue
        if record["qty"] == "x":
            failed.append((record["n"], "cast"))
            continue
        total += record["n"]
        passed.append(None if record["refused"] else record["id"])
        if record["refused"]:
            failed.append((record["n"], "output"))
        else:
            expected.append((record["n"], total, 2025 + (9 + record["n"] * 16 // 200) // 12))
    world = World(given, environment).run(PIPELINES["node"])
    assert [(row["n"], row["total"], int(row["at"][:4])) for row in world.table.rows] == expected
    assert [(each["index"], each["step"]) for each in world.failures] == failed
    assert all(each["input"] == given[each["index"]] for each in world.failures)
    assert {each["index"] % 5 for each in world.spare.rows} == {0}
    assert world.failures[0]["time"] == "1970-01-02T00:00:00.000+00:00"


@pytest.mark.parametrize("mishap", [Crash, Unavailable])
def test_a_crash_or_an_outage_at_each_point_of_a_commit(environment, mishap):
    given, steps = records(24, seed=3), PIPELINES["node"]
    calm = World(given, environment, largest=9).run(steps)
    assert (calm.fate.points > 60, bool(calm.spare.rows)) == (True, True)
    for point in range(1, calm.fate.points + 1):
        world = World(given, environment, Fate(only_at=point, mishap=mishap), largest=9).run(steps)
        assert (world.fate.mishaps > 0, world.result) == (True, calm.result), point


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("seed", range(25))
def test_crashes_outages_revisions_and_cuts_together(environment, name, seed):
    given, steps = records(120, seed), PIPELINES[name]
    calm = World(given, environment).run(steps, until=70).run([*steps, TAG])
    world = World(given, environment, Fate(seed, crashes=0.02, outages=0.03), largest=15)
    world.run(steps, [HARMLESS, *steps], until=70).run([*steps, TAG], [HARMLESS, *steps, TAG])
    assert (world.fate.mishaps > 5, world.lost_states, world.result) == (True, [], calm.result)


@pytest.mark.parametrize("seed", range(10))
def test_an_outage_makes_no_step_run_twice(environment, seed):
    given = [record | {"qty": "1"} for record in records(60, seed)]
    world = World(given, environment, Fate(seed, outages=0.1), largest=9).run([NODE])
    calls = [row["calls"] - row["n"] for row in world.table.rows]
    assert (world.fate.mishaps > 5, set(calls)) == (True, {1})


@pytest.mark.parametrize("point", range(1, 14))
def test_what_the_output_refuses_only_after_a_crash_fails_with_its_record(environment, point):
    """The table has been given a constraint meanwhile. A second crash comes at some point after."""
    given = [{"n": 1, "id": "a"}, {"n": 2, "id": "b"}, {"n": 3, "id": "b"}]
    world = World(given, environment, largest=1000)
    commit, world.table.commit = world.table.commit, crash
    with pytest.raises(Crash):
        world.engine([DEDUPE]).step()
    world.table.commit, world.table.refuses = commit, lambda event: event["n"] == 2
    world.fate.__init__(only_at=point)
    world.run([DEDUPE])
    assert world.table.rows == given[:1]
    assert [(each["step"], each["input"]) for each in world.failures] == [
        ("output", each) for each in given[1:]
    ]


def crash(*_):
    raise Crash


def test_what_a_broker_refuses_at_the_commit_fails_with_its_record(environment):
    given, steps = records(120), [YEAR, NODE, UNCOUNTED, CAST]
    world = World(given, environment, largest=30)
    world.table = Topic()
    assert world.run(steps).result == World(given, environment).run(steps).result


def test_a_record_that_a_broker_refused_may_come_again(environment):
    given = [{"id": 1, "refused": True}, {"id": 1, "refused": False}, {"id": 1, "refused": False}]
    world = World(given, environment)
    world.table = Topic()
    world.run([DEDUPE], until=1).run([DEDUPE])
    assert (world.table.rows, [each["index"] for each in world.failures]) == ([given[1]], [0])


def test_a_batch_writes_its_own_changes_alone(environment):
    world = World([{"id": n} for n in range(300)], environment)
    engine, costs = world.engine([{"dedupe": {"fields": "id"}}]), []
    while world.broker.backlog:
        world.disk.entries_written = 0
        engine.step()
        costs.append(world.disk.entries_written)
    assert (len(costs), len(world.state["dedupe"]) >= 300, max(costs[1:]) <= 4) == (300, True, True)


def test_no_table_stays_locked_while_the_disk_is_full(environment):
    world = World([{"n": 1}], environment)
    engine = world.engine([])
    commit, world.disk.commit = world.disk.commit, go_down
    with pytest.raises(Unavailable):
        engine.step()
    assert (world.table.open, world.table.rows) == ([], [])
    world.disk.commit = commit
    engine.step()
    assert world.table.rows == [{"n": 1}]


def test_a_request_that_is_sent_again_after_a_full_disk_counts_once(environment):
    world = World([{"n": 5, "id": 1}], environment)
    engine = world.engine([DEDUPE, NODE, UNCOUNTED])
    world.broker.receive = lambda: Messages(world.broker.payloads)  # as a request, it has no offsets
    commit, world.disk.commit = world.disk.commit, go_down
    with pytest.raises(Unavailable):
        engine.step()
    assert engine.give_up() is None
    world.disk.commit = commit
    engine.step()
    assert world.table.rows == [{"n": 5, "id": 1, "total": 5}]


def go_down(*_):
    raise Unavailable("down")


def test_nothing_is_acknowledged_before_the_output_has_it(environment):
    for point in range(1, 12):
        world = World([{"n": 1}], environment, Fate(only_at=point))
        with suppress(Crash):
            world.engine([]).step()
        assert len(world.table.rows) >= world.broker.acknowledged


def test_a_delivery_that_is_given_up_is_either_committed_or_leaves_no_trace(environment):
    ends = set()
    for point in range(1, 12):
        world = World([{"n": 5, "id": 1}], environment, Fate(only_at=point, mishap=Unavailable))
        engine = world.engine([DEDUPE, NODE, UNCOUNTED])
        try:
            engine.step()
        except Unavailable:
            ends.add(is_committed := engine.give_up() is not None)
            assert bool(Store(world.database, "feed f").number) == is_committed
            world.broker.end = world.broker.next  # so that only the outbox can have it
            Unhurried()(engine.step)
            assert len(world.table.rows) == is_committed
        world.run([DEDUPE, NODE, UNCOUNTED])
        assert world.table.rows == [{"n": 5, "id": 1, "total": 5}]
    assert ends == {True, False}


def test_the_first_twin_that_the_output_takes_arrives(environment):
    given = [{"n": n, "id": 1, "refused": n < 3} for n in range(5)]
    world = World(given, environment, largest=10**6, batch=5).run([DEDUPE])
    assert (world.table.rows, [each["index"] for each in world.failures]) == ([given[3]], [0, 1, 2])


def test_a_long_chain_of_refused_twins_fails_aloud(environment):
    given = [{"n": n, "id": 1, "refused": n < 20} for n in range(21)]
    world = World(given, environment, largest=10**6, batch=21).run([DEDUPE])
    assert [each["index"] for each in world.failures] == list(range(21))
    assert "dropped as a repeat of record 5, which the output then refused" in world.failures[-1]["message"]


def test_a_state_that_is_behind_its_output_holds_the_feed(environment):
    world = World(records(10), environment).run([])
    with world.database.transaction() as connection:
        connection.execute("UPDATE owners SET number = 3")
    with pytest.raises(Unavailable, match="old backup or a copy"):
        world.engine([]).step()


def test_a_copy_of_a_state_that_is_in_use_holds_before_it_commits(environment):
    world = World([{"n": 1}, {"n": 2}], environment)
    (engine := world.engine([])).step()
    world.table.commit(BatchId(f"{world.disk.id}/events", 2))  # as the agent with the other copy does
    with pytest.raises(Unavailable, match="old backup or a copy"):
        engine.step()
    assert (engine.give_up(), world.disk.number, world.table.open) == (None, 1, [])


def test_a_refusal_says_so_if_the_table_has_the_batch_from_an_earlier_run(environment):
    table, messages = Table(Fate(), lambda event: event["n"]), []
    for _ in range(2):
        file = InputFile(JSON_EVENTS, JSON_EVENTS.read(b'{"n": 0}\n{"n": 1}', environment.limits))
        engine = Engine(Pipeline([], environment), Finite([file]), Outputs(table, sender="piece"))
        messages += [each["message"] for outcome in engine.run() for each in outcome.kept_errors]
    assert ["may be there already" in message for message in messages] == [False, True]


def test_the_outbox_of_a_pipeline_that_masks_has_no_raw_record(environment):
    world = World([{"n": 1, "card": "4111-secret"}], environment)
    world.table.commit = crash
    with pytest.raises(Crash):
        world.engine([{"mask": {"fields": "card"}}]).step()
    [parcel] = Store(world.database, "feed f").parcels(1, "events")
    assert (b'"n":1' in parcel, b"secret" in parcel) == (True, False)


def test_a_connection_that_went_stale_holds_nothing_up(environment):
    world = World([{"n": 1}], environment)
    write = world.table.write

    def fail_once(events):
        world.table.write = write
        go_down()

    world.table.write = fail_once
    world.engine([]).step()
    assert world.table.rows == [{"n": 1}]


def test_the_order_to_stop_ends_a_run_that_waits_for_its_output(environment):
    world = World([{"n": 1}], environment)
    world.table.write, retry = go_down, Retry(lambda _: retry.stop())
    assert (list(world.engine([]).run(retry)), world.broker.acknowledged) == ([], 0)


def test_waits_grow_and_each_new_problem_is_said_once():
    waits, said, problems = [], [], ["a", "a", "b", *"c" * 6]

    def attempt():
        if problems:
            raise Unavailable(problems.pop(0))
        return "done"

    retry = Unhurried(lambda error: said.append(str(error)))
    retry.wait = waits.append
    assert (retry(attempt), said) == ("done", ["a", "b", "c"])
    assert waits == [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 5, 5, 5]
