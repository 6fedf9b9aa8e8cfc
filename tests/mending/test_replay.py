"""What a replay gives each output."""

import itertools
from contextlib import ExitStack, closing

import pytest

from agent.errors import Unavailable
from agent.runtime.feeds.files import folderfile, folders
from agent.runtime.waiting.table import Selection
from tests.engine.world import Fate
from tests.mending.hosted import Hosted

WHOLE, ANY = ({"cast": {"field": "qty", "type": kind}} for kind in ("integer", "decimal"))
ONCE, EACH = {"dedupe": {"fields": "n"}}, {"explode": {"field": "qty"}}
CHECKED = "CREATE TABLE events (n INTEGER, qty NUMERIC CHECK (qty < 10))"


@pytest.fixture
def host(tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())
    with ExitStack() as stack:
        yield lambda pipelines, **options: stack.enter_context(
            closing(Hosted(next(folders), pipelines, **{"to": "out.jsonl"} | options))
        )


def records(*quantities):
    return [{"n": n, "qty": qty} for n, qty in enumerate(quantities)]


def drop_the_check(feed):
    feed.sql("ALTER TABLE events RENAME TO old")
    feed.sql("CREATE TABLE events AS SELECT * FROM old")


def test_a_record_that_fails_again_keeps_its_id_and_its_place_and_gets_todays_reason(host):
    feed = host({"p": {"source": {"format": "delimited"}, "steps": [WHOLE]}})
    feed.post("n,qty\n0,1\n1,2.5\n2,x\n")
    before = feed.waiting[1].entry
    feed.pipelines["p"]["steps"] = [ANY]
    assert feed.replay().counts == {"received": 2, "emitted": 1, "failed": 1, "dropped": 0}
    assert feed.replay().counts == {"received": 1, "emitted": 0, "failed": 1, "dropped": 0}
    assert [each["qty"] for each in feed.lines()] == [1, 2.5]
    [now] = (each.entry for each in feed.waiting)
    assert [now[key] for key in ("id", "index", "line", "input")] == [before["id"], 2, 4, "2,x"]
    assert now["version"] != before["version"]
    assert len(feed.lines("state/failed/f.jsonl")) == 2
    assert [each.records for each in feed.table.reasons()] == [1]


def test_only_the_route_that_lacks_a_record_gets_it_although_dedupe_has_seen_it(host):
    feed = host({"p": [ONCE]}, to=["out.jsonl", "out.sqlite"])
    feed.sql(CHECKED)
    feed.post(records(1, 20, 3))
    feed.pipelines["p"] = [ONCE, {"set": {"field": "qty", "to": "min(qty, 9)", "overwrite": True}}]
    assert feed.replay().counts["emitted"] == 1
    assert (feed.sql("SELECT n, qty FROM events"), feed.waiting) == ([(0, 1), (2, 3), (1, 9)], [])
    feed.post(records(1, 2, 3))
    assert feed.lines() == records(1, 20, 3)


@pytest.mark.parametrize("where", ["alone", "before the route", "in the route"])
def test_of_a_record_that_was_partly_delivered_only_the_rest_goes_again(host, where):
    pipelines = {"p": [], "more": [EACH]} if where == "in the route" else {"p": [EACH], "more": []}
    routes = "out.sqlite" if where == "alone" else ["out.jsonl", {"to": "out.sqlite", "pipeline": "more"}]
    feed = host(pipelines, to=routes)
    feed.sql(CHECKED)
    feed.post(records([1, 20, 3, 40], [50, 60]))
    feed.replay()
    assert feed.sql("SELECT qty FROM events") == [(1,), (3,)]
    drop_the_check(feed)
    feed.replay()
    assert feed.sql("SELECT qty FROM events ORDER BY 1") == [(1,), (3,), (20,), (40,), (50,), (60,)]
    assert feed.waiting == []


def test_a_record_for_one_route_that_now_fails_before_it_still_waits_for_that_route_alone(host):
    feed = host({"p": [], "more": [WHOLE]}, to=["all.jsonl", {"to": "out.jsonl", "pipeline": "more"}])
    feed.post(records("2.5"))
    feed.pipelines = {"p": [WHOLE], "more": []}
    assert feed.replay().counts == {"received": 1, "emitted": 0, "failed": 1, "dropped": 0}
    feed.pipelines["p"] = [ANY]
    feed.replay()
    assert (feed.lines("all.jsonl"), feed.lines(), feed.waiting) == (records("2.5"), records(2.5), [])


def test_an_event_that_a_later_mask_has_not_seen_is_not_replayed(host):
    def hide(*fields):
        return [{"mask": {"fields": list(fields), "method": "hash"}}]

    feed = host({"p": hide("a"), "more": [WHOLE]}, to=["all.jsonl", {"to": "out.jsonl", "pipeline": "more"}])
    feed.post([{"a": "first", "b": "second", "qty": "2.5"}])
    feed.pipelines = {"p": hide("a", "b"), "more": [ANY]}
    assert "before a mask was added" in feed.replay(force=True).warnings[0]
    assert feed.lines() == []
    feed.pipelines["p"] = hide("a")
    feed.replay()
    [event] = feed.lines()
    assert (event["a"], event["qty"]) == (feed.lines("all.jsonl")[0]["a"], 2.5)


def test_a_replayed_date_gets_its_own_year_and_leaves_the_feeds_alone(host):
    day = {"timestamp": {"field": "at", "format": "%b %d", "year": 2024, "month": 11}}
    feed = host({"p": [day, WHOLE]})
    feed.post([{"at": "Nov 3", "qty": "0.5"}, {"at": "Dec 30", "qty": "1"}, {"at": "Jan 2", "qty": "1.5"}])
    for month in ("Feb", "May", "Aug", "Oct"):
        feed.post([{"at": f"{month} 1", "qty": "1"}])
    feed.pipelines["p"] = [day, ANY]
    feed.replay()
    feed.post([{"at": "Oct 2", "qty": "1"}])
    assert [each["at"] for each in feed.lines()[-3:]] == ["2024-11-03", "2025-01-02", "2025-10-02"]


def test_a_date_whose_neighbours_were_the_other_way_round_does_not_pass_alone(host):
    feed = host({"p": [{"timestamp": {"field": "at", "format": "%d/%m/%Y"}}]})
    feed.post([{"at": "03/04/2025"}, {"at": "03/25/2025"}])
    ids = [feed.waiting[0].entry["id"]]
    assert feed.replay(ids=ids).counts["failed"] == 1
    feed.pipelines["p"] = [{"timestamp": {"field": "at", "format": "%m/%d/%Y"}}]
    feed.replay(ids=ids)
    assert (feed.lines(), len(feed.waiting)) == ([{"at": "2025-03-04"}], 1)


def test_what_the_source_could_not_read_passes_once_it_can(host):
    feed = host({"p": {"source": {"format": "delimited", "columns": ["n", "qty"]}}})
    feed.post("n,qty\n0,1\n1,2,3\n")
    assert feed.replay().counts["failed"] == 1
    feed.pipelines["p"]["source"]["overflow"] = "qty"
    feed.replay()
    assert feed.lines()[1:] == [{"n": "1", "qty": "2,3"}]


@pytest.mark.parametrize("data", ["gross;net\n360;300\n48;40\n", "300;360\n40;48\n"])
def test_rows_with_another_delimiter_are_replayed_under_their_header_if_they_had_one(host, data):
    feed = host({"p": {"source": {"format": "delimited", "columns": ["net", "gross"]}}})
    feed.post(data)
    feed.pipelines["p"]["source"]["delimiter"] = ";"
    feed.replay(ids=[feed.waiting[-1].entry["id"]])
    feed.replay()
    assert feed.lines() == [{"net": "40", "gross": "48"}, {"net": "300", "gross": "360"}]
    assert feed.waiting == []


def test_a_header_with_another_delimiter_is_kept_although_a_new_title_stands_above_it(host):
    feed = host({"p": {"source": {"format": "delimited", "columns": ["net", "gross"]}}})
    feed.post("Prices of May\ngross;net\n360;300\n")
    feed.pipelines["p"]["source"]["delimiter"] = ";"
    feed.replay()
    assert feed.lines() == [{"net": "300", "gross": "360"}]


@pytest.mark.parametrize(
    ("keys", "data", "event"),
    [
        ({"columns": ["a", "qty"]}, "a, qty\n1,2\n2, y\n3,4\n", {"a": "2", "qty": " y"}),
        ({"columns": ["a", "qty"], "header_rows": 0}, "1,2\n\ufeff2,y\n", {"a": "\ufeff2", "qty": "y"}),
    ],
)
def test_a_record_keeps_its_text_although_it_is_replayed_alone(host, keys, data, event):
    feed = host({"p": {"source": {"format": "delimited"} | keys, "steps": [WHOLE]}})
    feed.post(data)
    feed.pipelines["p"]["steps"] = []
    feed.replay()
    assert feed.lines()[-1] == event


def test_a_row_of_totals_is_not_replayed_as_a_record(host):
    feed = host({"p": {"source": {"format": "delimited", "columns": ["name", "n"]}}})
    feed.post("name,n\na,1\nb,2\nc,4\nTotal,7\n")
    feed.pipelines["p"]["source"]["aliases"] = {"n": ["count"]}
    assert "for where it stood" in feed.replay().warnings[0]
    assert len(feed.lines()) == 3


@pytest.mark.parametrize("edit", [{"header_rows": 0}, {"skip_rows": 1}, {"encoding": "cp1250"}])
def test_a_source_that_would_find_other_records_replays_none(host, edit):
    feed = host({"p": {"source": {"format": "delimited"}, "steps": [WHOLE]}})
    feed.post("town,qty\nŁódź,2.5\n")
    feed.pipelines["p"] = {"source": {"format": "delimited"} | edit}
    assert "load the file anew" in feed.replay().warnings[0]
    assert (feed.lines(), len(feed.waiting)) == ([], 1)


@pytest.mark.parametrize(
    ("source", "posted", "events"),
    [
        ({"format": "delimited"}, [{"qty": "2.5"}], [{"qty": "2.5"}]),
        ({"format": "jsonl", "wrap": "qty"}, '"2.5"\n"{}"\n', [{"qty": "2.5"}, {"qty": "{}"}]),
    ],
)
def test_json_is_replayed_as_it_was_read(host, source, posted, events):
    feed = host({"p": {"source": source, "steps": [WHOLE]}})
    feed.post(posted)
    feed.pipelines["p"] = {"source": source}
    feed.replay()
    assert feed.lines() == events


def test_no_replay_drops_what_the_feed_has_passed_to_a_route(host):
    route = {"to": "out.jsonl", "pipeline": "more", "when": "n == 1"}
    feed = host({"p": [{"dedupe": {"fields": "n", "last": 1}}], "more": [WHOLE]}, to=["all.jsonl", route])
    feed.post([{"n": n, "qty": "2.5"} for n in (1, 0, 1, 0, 1)])
    assert [feed.replay().counts["failed"] for _ in range(2)] == [3, 3]
    passing, feed.pipelines = (
        feed.pipelines["p"],
        {"p": [{"set": {"field": "n", "to": "0", "overwrite": True}}]},
    )
    feed.replay()
    assert ["when no longer holds" in each.recall.reason for each in feed.waiting] == [True] * 3
    feed.pipelines["p"] = passing
    feed.replay()
    assert feed.lines() == [{"n": 1, "qty": "2.5"}] * 3


@pytest.fixture
def inbox(host, monkeypatch):
    monkeypatch.setattr(folders, "_SETTLED_SECONDS", 0)
    monkeypatch.setattr(folderfile, "_STALL_SECONDS", 0)

    def started(to):
        feed = host({"p": {"source": {"format": "keyvalue"}, "steps": [WHOLE]}}, to=to, **{"from": "inbox"})
        (feed.folder / "inbox").mkdir()

        def put(*quantities, name="a"):
            (feed.folder / "inbox" / name).write_text(
                "".join(f"n={n} qty={qty}\n" for n, qty in enumerate(quantities))
            )
            feed.restart()
            feed.settle()

        return feed, put

    return started


def test_a_correction_replaces_replayed_rows_too_and_its_earlier_failures_are_not_replayed(inbox):
    feed, put = inbox("out.sqlite?mode=replace_file")
    put(1, 2.5, 3.5, 4, 5)
    feed.pipelines["p"]["steps"] = [ANY]
    feed.replay(ids=[feed.waiting[0].entry["id"]])
    (feed.folder / "inbox/a").rename(feed.folder / "inbox/b")
    feed.restart()
    feed.settle()
    put(1, 2, 3, 4, 5, name="b")
    feed.pipelines["p"]["steps"] = [WHOLE]
    assert feed.replay(force=True).counts["failed"] == 1
    feed.pipelines["p"]["steps"] = [ANY]
    assert "another version of its file" in feed.replay().warnings[0]
    assert feed.sql("SELECT qty FROM events") == [(1,), (2,), (3,), (4,), (5,)]


def test_a_file_that_came_in_only_by_a_replay_is_not_loaded_again_as_new(inbox):
    feed, put = inbox("out.sqlite")
    put(1.5, 2.5)
    feed.pipelines["p"]["steps"] = [ANY]
    feed.replay()
    put(1.5, 2.25)
    assert feed.sql("SELECT qty FROM events") == [(1.5,), (2.5,)]


def test_a_feed_whose_room_is_full_takes_nothing_until_some_is_made(host):
    feed = host({"p": [WHOLE]}, failure_room="1K")
    feed.post(records(*["2.5"] * 10))
    with pytest.raises(Unavailable, match="room for failures is full: 10 wait"):
        feed.post(records("1"))
    feed.pipelines["p"] = [ANY]
    feed.replay(numbers=list(range(1, 9)))
    assert feed.table.discard(Selection()) == 2
    feed.post(records("1"))
    assert (len(feed.lines()), feed.table.usage()) == (9, (0, 0))


@pytest.mark.parametrize("to", ["out.sqlite", ["out.jsonl", "out.sqlite"]], ids=["alone", "routes"])
def test_a_crash_at_any_commit_of_a_replay_loses_and_doubles_nothing(host, to):
    for point in itertools.count(1):
        feed = host({"p": [ONCE, EACH, WHOLE]}, to=to)
        feed.sql(CHECKED)
        feed.post(records(["1"], ["2.5"], ["30"], ["4", "50"], ["x"]))
        feed.pipelines["p"] = [ONCE, EACH, ANY]
        drop_the_check(feed)
        feed.replay_despite(fate := Fate(only_at=point))
        expected = [1, 2.5, 4, 30, 50]
        assert [qty for [qty] in feed.sql("SELECT qty FROM events ORDER BY 1")] == expected
        assert to == "out.sqlite" or sorted(each["qty"] for each in feed.lines()) == expected
        assert [each.entry["input"]["qty"] for each in feed.waiting] == [["x"]]
        feed.close()
        if not fate.mishaps:
            break
    assert point > 10
