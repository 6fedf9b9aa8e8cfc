"""Failures around the timed steps, in a feed's real engines."""

import json

import pytest

from tests.timed.common import brief, reading, window

BREAKS_AT_TWO = {"set": {"field": "x", "to": "1 / (n - 2)"}}
ROUTED = [{"to": "out.jsonl", "pipeline": "q"}]


@pytest.mark.parametrize(
    ("pipelines", "to"),
    [
        ({"p": [window(), BREAKS_AT_TWO]}, "out.jsonl"),
        ({"p": [window()], "q": [BREAKS_AT_TWO]}, ROUTED),
        ({"q": [window(), BREAKS_AT_TWO]}, ROUTED),
        ({"p": [window(), BREAKS_AT_TWO, {"mask": {"recognizers": "email"}}]}, "out.jsonl"),
    ],
)
def test_a_window_that_failed_a_later_step_is_replayed_from_there(hosted, pipelines, to):
    feed = hosted({name: list(steps) for name, steps in pipelines.items()}, to=to)
    feed.post([reading(n) for n in (0, 1, 60, 61, 120, 180)])
    assert (brief(feed.lines()), feed.replay().counts["failed"], len(feed.waiting)) == ([(2, "a", 1)], 2, 2)
    for steps in feed.pipelines.values():
        steps[:] = [each for each in steps if each != BREAKS_AT_TWO]
    feed.replay()
    assert (brief(feed.lines()), feed.waiting) == ([(2, "a", 1), (0, "a", 2), (1, "a", 2)], [])


def test_a_window_whose_step_has_changed_its_meaning_goes_on_waiting(hosted):
    feed = hosted({"p": [window(), BREAKS_AT_TWO]}, to="out.jsonl")
    feed.post([reading(n) for n in (0, 1, 60)])
    feed.pipelines["p"] = [window(size="1h")]
    assert (["has been edited" in why for why in feed.replay().left], len(feed.waiting)) == ([True], 1)


def test_a_replayed_record_joins_its_window_if_that_is_open_and_may_close_another(hosted):
    feed = hosted({"p": [window(compute={"n": "sum(temp)"}), BREAKS_AT_TWO]}, to="out.jsonl")
    feed.post([reading(0, temp="1"), reading(60), reading(61, temp="1"), reading(120, temp="1")])
    feed.pipelines["p"].insert(0, {"cast": {"field": "temp", "type": "integer"}})
    feed.replay()
    assert [(each.entry["index"], each.entry["step"]) for each in feed.waiting] == [
        (0, "window"),
        (None, "set"),
    ]


def test_what_a_table_refused_keeps_its_previous_value(hosted):
    feed = hosted({"p": [{"previous": {"field": "temp"}}, {"changes": {"fields": "temp"}}]}, to="out.sqlite")
    feed.post([reading(0)])
    feed.post([reading(1, temp=2)])
    feed.sql(
        "CREATE TRIGGER no BEFORE INSERT ON events WHEN NEW.temp = 3 BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    feed.post([reading(2, temp=3), reading(3, temp=4)])
    feed.sql("DROP TRIGGER no")
    feed.replay()
    assert feed.sql("SELECT temp, previous FROM events") == [(1, None), (2, 1), (4, 3), (3, 2)]


def test_a_replayed_record_takes_nothing_from_later_ones_and_leaves_no_trace(hosted):
    steps = [{"previous": {"field": "temp"}}, {"duration": {"time": "ts", "while": "true"}}]
    feed = hosted({"p": [{"set": {"field": "x", "to": "1 / temp"}}, *steps]}, to="out.jsonl")
    feed.post([reading(0, temp=0), reading(1), reading(2, temp=2)])
    feed.pipelines["p"] = steps
    feed.replay()
    feed.post([reading(3, temp=3)])
    found = [(each["temp"], each["previous"], each["duration"]) for each in feed.lines()]
    assert found == [(1, None, 0), (2, 1, 1), (0, None, None), (3, 2, 2)]


@pytest.mark.parametrize("routed", [False, True])
def test_nothing_from_before_a_new_mask_comes_out_after_it(hosted, routed):
    steps = [
        {"carry": {"fields": "note"}},
        window(by="who", compute={"note": "first(note)", "n": "count()"}),
        BREAKS_AT_TWO,
    ]
    feed = hosted({"p": [], "q" if routed else "p": steps}, to=ROUTED if routed else "out.jsonl")
    feed.post([reading(n, who="desk-7", note="by desk-7") for n in (0, 1, 60)])
    steps.pop()
    feed.pipelines["p"].insert(0, {"mask": {"fields": "who", "method": "hash"}})
    feed.post([reading(n, who="desk-7") for n in (61, 120)])
    feed.replay()
    assert ([each["note"] for each in feed.lines()], "desk" in str(feed.lines()), len(feed.waiting)) == (
        [None],
        False,
        1,
    )


def test_open_windows_outlast_a_new_mask_that_cannot_bear_on_them(hosted):
    feed = hosted({"p": [window()]}, to="out.jsonl")
    feed.post([reading(0, who="desk-7")])
    feed.pipelines["p"].insert(0, {"mask": {"fields": "who"}})
    feed.post([reading(n, who="desk-7") for n in (1, 60)])
    assert brief(feed.lines()) == [(0, "a", 2)]


@pytest.mark.parametrize("to", ["out.jsonl", "out.sqlite?mode=upsert&key=start", ROUTED])
def test_a_corrected_file_is_not_counted_on_top_of_its_earlier_version(hosted, to, tmp_path, monkeypatch):
    def drop(name, *events):
        (tmp_path / "inbox" / name).write_text("".join(json.dumps(each) + "\n" for each in events))
        feed.restart()
        feed.settle()

    monkeypatch.setattr("agent.runtime.feeds.files.folders._SETTLED_SECONDS", 0)
    (tmp_path / "inbox").mkdir()
    feed = hosted({"q" if to == ROUTED else "p": [window()]}, to=to, **{"from": "inbox"})
    drop("a.jsonl", reading(0), reading(1))
    drop("a.jsonl", reading(0, temp=2), reading(1))
    drop("b.jsonl", reading(60))
    assert ([each["n"] for each in feed.lines()] or [n for [n] in feed.sql("SELECT n FROM events")]) == [2]
