"""An edit that leaves open windows without their step makes a failure of each, exactly once."""

import json
from contextlib import closing, suppress

import pytest

from agent import scrutinize
from agent.engine.states import orphans
from agent.engine.store import Store
from agent.errors import Unavailable
from agent.runtime.waiting.shown import picks_from
from tests.engine.world import Crash, Fate
from tests.mending.hosted import Hosted
from tests.running import command, eventually, in_background, lines_in
from tests.timed.common import at, brief, reading, window

ROUTED = [{"to": "out.jsonl", "pipeline": "q"}]
READINGS = [reading(0), reading(1), reading(2, "b")]
OPEN = [(0, "a", 2), (0, "b", 1)]
TAG, MASK = {"set": {"field": "tagged", "value": True}}, {"mask": {"fields": "who"}}
NOTED = {"n": "count()", "note": "first(note)"}


def cut_short(failures):
    assert all("cut this window short" in each["message"] and each["index"] is None for each in failures)
    return brief(each["input"] for each in failures)


def waiting(feed):
    return [row.entry for row in feed.waiting]


@pytest.mark.parametrize(("name", "to"), [("p", "out.jsonl"), ("p", ROUTED), ("q", ROUTED)])
@pytest.mark.parametrize(
    "edited",
    [
        [window(time="other")],
        [window(size="1h")],
        [window(every="30s")],
        [window(zone="Europe/Paris")],
        [window(by=["sensor", "site"])],
        [],
    ],
)
def test_each_open_window_waits_as_a_failure(hosted, name, to, edited):
    feed = hosted({name: [window()]}, to=to)
    feed.post(READINGS)
    feed.pipelines[name] = edited
    for _ in range(2):
        feed.post([])
        assert (cut_short(waiting(feed)), feed.lines()) == (OPEN, [])
        feed.restart()
    assert cut_short(feed.lines("state/failed/f.jsonl")) == OPEN


@pytest.mark.parametrize("mishap", [Crash, Unavailable])
def test_they_fail_once_after_a_kill_or_a_full_disk_at_any_point(mishap, tmp_path):
    for point in range(1, 100):
        with closing(Hosted(tmp_path / str(point), {"p": [window()]}, to="out.jsonl")) as feed:
            feed.post(READINGS)
            feed.pipelines["p"], feed.state.fate = [window(size="1h")], Fate(only_at=point, mishap=mishap)
            for _ in range(5):
                try:
                    with suppress(Unavailable):
                        feed.post([])
                except Crash:
                    feed.restart()
                if feed.state.fate.points < point:
                    break
            assert cut_short(waiting(feed)) == OPEN, point
            assert not any(each.open_windows for each in orphans(Store(feed.state, "feed f").entries, []))
            if not feed.state.fate.mishaps:
                break
    assert 4 < point < 99


def test_a_window_is_worked_out_as_its_step_would_have(hosted):
    events = [{"ts": at(n), "temp": n / 10, "site.id": "x", "place": {"hall": 4}} for n in (1, 4)]
    compute = {
        "spread": "max(temp) - min(temp)",
        "seconds": "epoch_seconds(max(ts)) - epoch_seconds(min(ts))",
        "name": "upper(site.id)",
        "twice": "2 * spread",
    }
    shape = scrutinize("".join(json.dumps(each) + "\n" for each in events).encode())["pipeline"]["shape"]
    steps = [window(by=["site.id", "place.hall"], zone="Asia/Kolkata", size="1h", compute=compute)]
    feed = hosted({"p": {"shape": shape, "steps": steps}}, to="out.jsonl")
    feed.post([*events, *(each | {"ts": at(n + 3600)} for each, n in zip(events, (1, 4), strict=True))])
    feed.pipelines["p"] = []
    feed.post([])
    [whole], [failure] = feed.lines(), waiting(feed)
    assert failure["input"] == whole | {"start": whole["end"], "end": "2026-03-01T17:00:00+05:30"}


@pytest.mark.parametrize(("name", "to"), [("p", "out.jsonl"), ("q", ROUTED)])
def test_only_force_sends_one_on_and_only_through_the_steps_that_followed_it(hosted, name, to):
    feed = hosted({name: [window(), TAG]}, to=to)
    feed.post(READINGS)
    feed.pipelines[name] = [window(size="1h")]
    assert feed.replay().counts["failed"] == 0  # they are not the replay's own failures
    feed.post([])
    assert ["restore the version" in why for why in feed.replay(force=True).left] == [True]
    feed.pipelines[name] = [window(), TAG]
    assert (feed.replay().in_doubt, feed.lines()) == (2, [])
    feed.replay(force=True)
    assert (brief(feed.lines()), feed.lines()[0]["tagged"], feed.waiting) == (OPEN, True, [])


def test_drift_does_not_take_them_for_records_of_the_input(hosted):
    feed = hosted({"p": [window()]}, to="out.jsonl")
    feed.post([*READINGS, {"sensor": "no time"}])
    feed.pipelines["p"] = []
    feed.post([])
    picks = picks_from(feed.table, has_a_source=False)
    assert (len(feed.waiting), [json.loads(each.text) for each in picks]) == (3, [{"sensor": "no time"}])


def test_no_replay_goes_down_the_branch_of_a_like_step(hosted):
    first, second = ({"when": f"sensor == '{sensor}'", "steps": [window()]} for sensor in "ab")
    feed = hosted({"p": [{"switch": [first, second]}]}, to="out.jsonl")
    feed.post(READINGS)
    feed.pipelines["p"] = [{"switch": [second]}]
    feed.post([])
    feed.replay(force=True)
    assert (cut_short(waiting(feed)), feed.lines()) == (OPEN[:1], [])


def test_a_route_that_loses_its_pipeline_keeps_its_engine_until_its_windows_have_failed(hosted):
    feed = hosted({"q": [window()]}, to=ROUTED)
    feed.post(READINGS)
    feed.reload(to="out.jsonl")
    feed.post([])
    assert cut_short(waiting(feed)) == OPEN


def test_a_route_that_is_taken_out_keeps_its_windows_until_it_is_put_back(hosted):
    feed = hosted({"q": [window()]}, to=ROUTED)
    feed.post(READINGS)
    assert ["no longer an output" in each for each in feed.reload(to="other.jsonl")] == [True]
    feed.reload(to=ROUTED)
    feed.post([reading(60)])
    assert brief(feed.lines()) == OPEN[:1]


@pytest.mark.parametrize("edited", [[MASK, window(size="1h")], [MASK]])
def test_a_mask_of_the_same_edit_hides_what_it_has_not_seen(hosted, edited):
    feed = hosted({"p": [window(compute=NOTED)]}, to="out.jsonl")
    feed.post([reading(0, who="desk-7", note="by desk-7")])
    feed.pipelines["p"] = edited
    feed.post([])
    [row] = feed.waiting
    assert (cut_short([row.entry]), "desk" in str(row), row.recall.is_masked) == ([(0, "a", 1)], False, True)


def test_a_key_that_a_mask_has_not_seen_is_never_sent_on(hosted):
    feed = hosted({"p": [window(by="who")]}, to="out.jsonl")
    feed.post([reading(0, who="desk-7")])
    masked = [{"mask": {"fields": "who", "method": "hash"}}, window(by="who")]
    for steps in (masked, masked[:1], masked):
        feed.pipelines["p"] = steps
        feed.post([])
    feed.replay(force=True)
    assert (len(feed.waiting), feed.lines()) == (1, [])


def test_a_key_is_left_out_if_its_mask_has_gone_with_the_step(hosted):
    feed = hosted({"p": [window(by="who"), MASK]}, to="out.jsonl")
    feed.post([reading(0, who="desk-7")])
    feed.pipelines["p"] = [window()]
    feed.post([])
    [failure] = waiting(feed)
    assert (failure["input"]["n"], "desk" in str(failure)) == (1, False)


def test_the_trial_tells_of_each_owner_and_each_has_its_own_failures(feeds, start):
    agent = feeds([window()], f={"to": "f.jsonl"}, g={"to": "g.jsonl"})
    for path, count in {"/feeds/f": 3, "/feeds/g": 1, "/enrich/p": 2}.items():
        agent.post(path, json=READINGS[:count])
    trial = agent.post("/pipelines/p/trial", json=[]).json()
    assert [(each["owner"], each["open_windows"]) for each in trial["lost_states"]] == [
        ("requests to /enrich/p", 1),
        ("the feed f", 2),
        ("the feed g", 1),
    ]
    agent.save("p", [])
    for name, expected in {"f": OPEN, "g": [(0, "a", 1)]}.items():
        eventually(lambda name=name: agent.feed(name)["waiting_failures"])
        assert cut_short(agent.get(f"/feeds/{name}/failures").json()["failures"]) == expected
    assert (agent.feed()["counts"]["failed"], "2 open windows cut" in agent.feed()["warnings"][0]) == (
        2,
        True,
    )
    agent.process.kill()
    agent = start("--feeds", "feeds.yaml")
    first, second = (agent.post("/enrich/p", json=[{"n": 1}]).json() for _ in range(2))
    assert (cut_short(first["errors"]), first["events"], second["errors"]) == (OPEN[:1], [{"n": 1}], [])
    assert agent.delete("/feeds/f/failures").json() == {"discarded": 2, "waiting_failures": 0}


def test_a_feed_gets_them_as_failures_once_its_deleted_pipeline_is_back(feeds):
    agent = feeds([window()], f={"to": "f.jsonl"})
    agent.post("/feeds/f", json=READINGS)
    agent.delete("/pipelines/p")
    agent.save("p", [window()])
    assert cut_short(eventually(lambda: agent.get("/feeds/f/failures").json()["failures"])) == OPEN


def test_requests_get_them_as_errors_unless_the_edit_is_undone_first(served):
    def ask(events, query=""):
        return served.post(f"/enrich/edited{query}", json=events)

    served.save("edited", [window(by="who")])
    ask([reading(0, who="desk-7")])
    served.save("edited", [window(size="1h")])
    served.save("edited", [window(by="who")])
    assert [each["n"] for each in ask([reading(60, who="desk-7")]).json()["events"]] == [1]
    served.save("edited", [MASK, window()])
    reply = ask([reading(61)])
    assert (reply.json()["counts"]["failed"], "desk" in reply.text) == (1, False)
    assert ask([], "?end=true").json()["errors"] == []
    served.delete("/pipelines/edited")


def test_a_pipeline_is_not_deleted_while_its_requests_have_open_windows(served):
    served.save("deleted", [window()])
    served.post("/enrich/deleted", json=READINGS)
    refusal = served.delete("/pipelines/deleted")
    assert (refusal.status_code, "2 open windows" in refusal.text) == (409, True)
    assert brief(served.post("/enrich/deleted?end=true").json()["events"]) == OPEN
    assert served.delete("/pipelines/deleted").status_code == 204


def test_a_command_writes_them_to_its_errors_and_sends_them_again_only_if_told(tmp_path):
    (tmp_path / "log").write_text("".join(json.dumps(each) + "\n" for each in [*READINGS, reading(60)]))
    options = ["log", "--follow", "--state", "state", "--output", "o.jsonl", "--errors", "e.jsonl"]
    for steps, written in (([window()], "o.jsonl"), ([window(size="1h")], "e.jsonl")):
        (tmp_path / "p.json").write_text(json.dumps(steps))
        with in_background("enrich", "p.json", *options, cwd=tmp_path) as process:
            eventually(lambda written=written: lines_in(tmp_path / written))
            process.terminate()
            said = process.stderr.read()
    assert cut_short(lines_in(tmp_path / "e.jsonl")) == [(0, "b", 1), (1, "a", 1)]
    assert (brief(lines_in(tmp_path / "o.jsonl")), "2 open windows cut short" in said) == (OPEN[:1], True)

    (tmp_path / "p.json").write_text(json.dumps([window()]))
    assert command("enrich", "p.json", "e.jsonl", cwd=tmp_path).stdout == ""
    forced = (tmp_path / "e.jsonl").read_text().replace(' cut short"', '"')
    sent = command("enrich", "p.json", stdin=forced.encode(), cwd=tmp_path).stdout
    assert brief(map(json.loads, sent.splitlines())) == [(0, "b", 1), (1, "a", 1)]
