import json
import signal
from contextlib import closing

import pytest

from agent.connectors.targets import Target
from agent.engine import Engine
from agent.engine.inputs import Finite, InputFile
from agent.engine.outputs import Outputs
from agent.engine.store import Database
from agent.errors import Unavailable
from agent.formats import JSON_EVENTS
from agent.pipeline import Environment, Pipeline
from agent.runtime.routes import router
from agent.runtime.routes.queues import Queues
from agent.runtime.routes.registry import with_ids
from agent.runtime.routes.revisions import PipelineFacts
from agent.runtime.routes.route import Route
from tests.connectors.followed import add
from tests.connectors.listener import Answer
from tests.connectors.tables import Sqlite, stock
from tests.helpers import BUILT_INS
from tests.mending.hosted import Hosted
from tests.running import command, eventually, in_background, lines_in

ONCE = [{"dedupe": {"fields": "n"}}, {"set": {"field": "first", "value": True}}]


def numbers(events):
    return [each["n"] for each in (events if isinstance(events, list) else lines_in(events))]


def test_each_output_gets_what_its_when_and_its_pipeline_give(sqlite):
    sqlite.put("a.csv", stock((1, 5), (2, 0), (3, 20), (4, 7)))
    sqlite.put("a.csv", stock((1, 5), (2, 0), (3, 20), (4, 7), (5, "x")))
    (sqlite.folder / "more.yaml").write_text("- set: {field: share, to: 13 / (qty - 7)}")
    routes = ["{to: big.csv, when: qty > 9}", "{to: shop.sqlite, when: qty > 0, pipeline: more.yaml}"]
    done = command(
        "enrich",
        "p.yaml",
        "a.csv",
        "--output",
        routes[0],
        "--output",
        routes[1],
        "--errors",
        "failed",
        cwd=sqlite.folder,
    )
    assert (sqlite.folder / "big.csv").read_text() == "id,qty\n3,20\n"
    assert sqlite.rows("SELECT id, share FROM events") == [(1, -6.5), (3, 1)]
    assert list(sqlite.database.columns().values())[:3] == ["integer", "integer", "numeric"]
    found = [
        (each["index"], each["line"], each["input"], each["header"], each.get("output"))
        for each in sqlite.failures
    ]
    assert found == [(4, 6, "5,x", "id,qty", None), (3, 5, "4,7", "id,qty", "shop.sqlite")]
    assert done.stderr.splitlines() == [
        "1 received, 1 emitted, 0 failed, 0 dropped; for big.csv",
        "3 received, 2 emitted, 1 failed, 0 dropped; for shop.sqlite",
        "5 received, 3 emitted, 2 failed, 1 dropped",
    ]


def test_each_table_judges_a_file_for_itself(sqlite):
    big = "{to: 'shop.sqlite?table=big&mode=replace_file', when: qty > 5}"
    sqlite.put("a.csv", stock((1, 5), (2, 6)))
    sqlite.load("a.csv")
    for rows in ([(1, 5), (2, 6)], [(1, 5), (2, 6), (3, 7)]):
        sqlite.put("a.csv", stock(*rows))
        sqlite.load("a.csv", "--output", big)
    assert (sqlite.stock, sqlite.rows("SELECT id FROM big")) == (rows, [(2,), (3,)])
    sqlite.put("a.csv", stock((1, 1)))
    done = sqlite.load("a.csv", "--output", big)
    assert (done.returncode, sqlite.stock, sqlite.rows("SELECT id FROM big")) == (1, rows, [])


def test_an_output_that_is_down_stops_no_other_and_a_kill_doubles_nothing(feeds, listener, tmp_path):
    listener.answer = lambda request: Answer(503)
    (tmp_path / "pipelines").mkdir()
    (tmp_path / "pipelines/once.json").write_text(json.dumps(ONCE))
    routes = ["all.jsonl", {"to": f"{listener.url}/old", "when": "n > 0", "pipeline": "once"}]
    add(tmp_path / "log", [0, 1, 2])
    agent = feeds("[]", f={"from": "log", "to": routes})
    eventually(lambda: numbers(tmp_path / "all.jsonl") == [0, 1, 2])
    eventually(lambda: list(agent.feed()["problems"]) == [f"delivery to {listener.url}"])
    add(tmp_path / "log", [2, 3])
    eventually(lambda: agent.feed()["routes"][0]["counts"]["emitted"] == 5)
    assert agent.feed()["routes"][1]["backlog"] >= 2
    agent.process.kill()
    listener.answer = lambda request: Answer(200 if request.path == "/new" else 503)  # one may be on its way
    routes[1]["to"] = f"{listener.url}/new"
    add(tmp_path / "log", [1, 4])
    agent = feeds("[]", f={"from": "log", "to": routes[::-1]})
    eventually(lambda: numbers(listener.events) == [1, 2, 3, 4])
    agent.save("once", [*ONCE, {"set": {"field": "revised", "value": True}}])
    add(tmp_path / "log", [4, 5])
    eventually(lambda: listener.events[4:] == [{"n": 5, "first": True, "revised": True}])
    agent.stop()
    assert numbers(tmp_path / "all.jsonl") == [0, 1, 2, 2, 3, 1, 4, 4, 5]


def test_requests_are_routed_and_what_no_route_takes_is_dropped(feeds, tmp_path):
    agent = feeds(
        "[]", f={"to": [{"to": "low.jsonl", "when": "n < 2"}, {"to": "high.jsonl", "when": "n > 2"}]}
    )
    reply = agent.post("/feeds/f", json=[{"n": n} for n in (1, 2, 3, "x")])
    assert reply.json()["counts"] == {"received": 4, "emitted": 2, "failed": 1, "dropped": 1}
    agent.stop()
    assert (numbers(tmp_path / "low.jsonl"), numbers(tmp_path / "high.jsonl")) == ([1], [3])


def test_a_mask_keeps_raw_records_out_of_the_queues_and_a_failure_has_the_masked_event(feeds, tmp_path):
    Sqlite(tmp_path / "a.sqlite").rows("CREATE TABLE events (n integer CHECK (n < 2), card text)")
    agent = feeds([{"mask": {"fields": "card"}}], f={"to": ["a.sqlite", "a.jsonl"], "errors": "failed.jsonl"})
    agent.post("/feeds/f", json=[{"n": n, "card": "hunter2"} for n in (1, 2)])
    [failure] = eventually(lambda: lines_in(tmp_path / "failed.jsonl"))
    assert (failure["input"], failure["event"]) == ("", eventually(lambda: lines_in(tmp_path / "a.jsonl"))[1])
    assert not any(b"hunter2" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    assert "no input" in command("enrich", "p", "failed.jsonl", cwd=tmp_path).stderr
    (tmp_path / "none.json").write_text("[]")
    assert json.loads(command("enrich", "none.json", "failed.jsonl", cwd=tmp_path).stdout) == failure["event"]


def test_what_waits_for_an_output_that_was_taken_out_is_kept_for_it(feeds, listener, tmp_path):
    listener.answer = lambda request: Answer(503)
    state = Database(tmp_path / "state.sqlite")
    with closing(Hosted(tmp_path, {}, state, to=["a.jsonl", listener.url])) as feed:
        with pytest.raises(Unavailable):
            feed.post([{"n": 1}])
        feed.reload(to="a.jsonl")
        assert "no longer an output" in feed.reload(to=["a.jsonl", "other.jsonl"])[0]
        feed.post([{"n": 2}])
    listener.answer_first()
    agent = feeds("[]", "--state", ".", f={"to": ["a.jsonl", "other.jsonl"]})
    assert "no longer an output" in agent.feed()["warnings"][0]
    (tmp_path / "feeds.yaml").write_text(
        json.dumps({"f": {"pipeline": "p", "to": ["a.jsonl", listener.url]}})
    )
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: listener.events)
    assert (numbers(listener.events), numbers(tmp_path / "a.jsonl")) == ([1], [1, 2])


def test_a_command_that_follows_goes_on_with_its_routes_from_its_state(tmp_path):
    line = (
        "enrich",
        "|keep('n')",
        "log",
        "--follow",
        "--output",
        "a.jsonl",
        "--output",
        "{to: b.jsonl, when: n > 1}",
    )
    add(tmp_path / "log", [1])
    assert "routes need --state" in command(*line, cwd=tmp_path).stderr
    for number, outputs in ((2, line[4:]), (3, (*line[6:], *line[4:6]))):
        add(tmp_path / "log", [number])
        with in_background(*line[:4], *outputs, "--state", "state", cwd=tmp_path) as process:
            eventually(lambda: number in numbers(tmp_path / "b.jsonl"))  # noqa: B023
            process.terminate()
            assert process.wait(30) == 0
    assert (numbers(tmp_path / "a.jsonl"), numbers(tmp_path / "b.jsonl")) == ([1, 2, 3], [2, 3])


def test_nothing_more_is_taken_once_the_stated_amount_waits_for_one_route(states, monkeypatch):
    monkeypatch.setattr(router, "MOST_WAITING", 1)
    routes, _ = with_ids([Route(Target(name), name) for name in ("a.jsonl", "b.jsonl")], states, "feed f")
    queues, pipeline = Queues(states, "feed f"), Pipeline([], Environment(BUILT_INS))
    files = [
        InputFile(JSON_EVENTS, JSON_EVENTS.read(b'{"n": 1}', pipeline.environment.limits)) for _ in range(2)
    ]
    engine = Engine(pipeline, Finite(files), Outputs(router.Router(routes, queues)))
    with pytest.raises(Unavailable, match=r"wait for a\.jsonl"):
        list(engine.run())
    for route in routes:
        queues.remove(route.id, [each.number for each in queues.batches(route.id, 0, 9)])
    list(engine.run())
    assert [each.events for each in queues.waiting().values()] == [1, 1]


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        (["a.jsonl", "./a.jsonl"], "the same table or file"),
        (["{to: a.jsonl, wen: qty > 1}"], "Did you mean when?"),
        (["{to: a.jsonl, when: qtty > 1}"], "Did you mean qty?"),
        (["{to: a.jsonl, when: qty >}"], "when:"),
        (["{to: a.jsonl, pipeline: nothing}"], "there is no such file"),
    ],
)
def test_a_mistake_in_a_route_is_refused(sqlite, outputs, said):
    sqlite.put("a.csv", stock((1, 5), (2, 6)))
    done = command("enrich", "p.yaml", "a.csv", *(f"--output={each}" for each in outputs), cwd=sqlite.folder)
    assert (done.returncode, said in done.stderr, (sqlite.folder / "a.jsonl").exists()) == (2, True, False)


def test_with_routes_a_files_failures_are_judged_together_and_written_once(sqlite):
    sqlite.rows("CREATE TABLE events (id integer, qty integer CHECK (qty < 9))")
    sqlite.put("a.csv", stock((1, 5), (2, 9)))
    sqlite.put("a.csv", stock((1, 5), (2, 9), (3, "x")))
    other = (
        "--output",
        "{to: 'shop.sqlite?table=other', when: qty > 8}",
        "--output",
        "{to: none.sqlite, when: qty > 99}",
    )
    assert "2 of its 3 records fail" in sqlite.load("a.csv", *other, "--max-failed", "1").stderr
    sqlite.load("a.csv", *other)
    done = sqlite.load("a.csv", *other)
    assert (done.returncode, "; 1 file skipped" in done.stderr, sqlite.failures, sqlite.stock) == (
        0,
        True,
        [],
        [(1, 5)],
    )


def test_a_record_whose_events_fail_in_a_route_is_kept_once(tmp_path):
    route = json.dumps({"to": "a.jsonl", "pipeline": "|cast('n').type('integer')"})
    command(
        "enrich",
        "|explode('n')",
        "--output",
        route,
        "--errors",
        "failed",
        stdin=b'{"n": ["x", "y", "3"]}',
        cwd=tmp_path,
    )
    assert [each["input"] for each in lines_in(tmp_path / "failed")] == [{"n": ["x", "y", "3"]}]


def test_a_failure_before_a_routes_mask_is_sent_again_only_through_that_route(tmp_path):
    steps = [{"cast": {"field": "n", "type": "integer"}}, {"mask": {"fields": "phone"}}]
    for name, pipeline in (
        ("main", [{"mask": {"fields": "mail"}}]),
        ("route", steps),
        ("none", []),
        ("mended", steps[1:]),
    ):
        (tmp_path / f"{name}.json").write_text(json.dumps(pipeline))
    output = ("--output", "{to: a.jsonl, pipeline: route.json}", "--errors", "failed")
    command("enrich", "main.json", *output, stdin=b'{"n": "x", "mail": "ann", "phone": "555"}', cwd=tmp_path)
    assert command("enrich", "none.json", "failed", cwd=tmp_path).returncode == 2
    assert json.loads(command("enrich", "mended.json", "failed", cwd=tmp_path).stdout) == {
        "n": "x",
        "mail": "***",
        "phone": "***",
    }


@pytest.mark.parametrize(
    ("own", "further"),
    [
        ([{"rename": {"field": "mail", "as": "contact"}}], [{"mask": {"fields": "contact"}}]),
        ([{"rename": {"field": "mail", "as": "contact"}}, {"mask": {"fields": "contact"}}], []),
    ],
    ids=["renamed", "moved to the feed"],
)
def test_events_that_waited_through_a_revision_get_past_no_mask(listener, tmp_path, own, further):
    listener.answer = lambda request: Answer(503)
    pipelines, route = {"m": [{"mask": {"fields": "mail"}}]}, {"to": listener.url, "pipeline": "m"}
    with closing(Hosted(tmp_path, pipelines, to=[route], errors="failed.jsonl")) as feed:
        with pytest.raises(Unavailable):
            feed.post([{"n": 1, "mail": "hunter2"}])
        feed.post([{"n": 2, "mail": "hunter2"}], settles=False)
        feed.pipelines = {"p": own, "m": further}
        listener.answer_first()
        feed.post([{"n": 3, "mail": "hunter2"}])
    assert listener.events == [{"n": 1, "mail": "***"}, {"n": 3, "contact": "***"}]
    assert [json.loads(each["input"])["n"] for each in lines_in(tmp_path / "failed.jsonl")] == [2]


def test_a_revision_that_keeps_the_fields_and_the_masks_fails_no_event_that_waits():
    def facts(*steps):
        return PipelineFacts.of(
            Pipeline({"shape": {"mail": {"type": "text"}}, "steps": list(steps)}, Environment(BUILT_INS))
        )

    mask, more = {"mask": {"fields": "mail"}}, {"set": {"field": "n", "value": 1}}
    assert facts(mask, more).may_follow(facts(mask), route_masks=True)
    assert not facts(mask).may_follow(facts(mask, more), route_masks=True)


def test_a_file_that_one_output_holds_back_leaves_a_failure_when_it_goes(sqlite, feeds, tmp_path):
    sqlite.put("in/a.csv", stock((1, 5), (2, 6)))
    sqlite.load(tmp_path / "in/a.csv")
    sqlite.put("in/a.csv", stock((1, 5), (2, 7)))
    agent = feeds("[]", f={"from": "in", "to": ["shop.sqlite", "a.jsonl"], "errors": "failed.jsonl"})
    eventually(lambda: any(part.startswith("files for") for part in agent.feed()["problems"]))
    (tmp_path / "in/a.csv").rename(tmp_path / "in/b.csv")
    [failure] = eventually(lambda: lines_in(tmp_path / "failed.jsonl"))
    eventually(lambda: not agent.feed()["problems"])
    assert ("has gone" in failure["message"], len(lines_in(tmp_path / "a.jsonl")), sqlite.stock) == (
        True,
        2,
        [(1, 5), (2, 6)],
    )
