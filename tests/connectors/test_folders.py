"""A followed folder gives each record once."""

import gzip
import os
import shutil
import time

import pytest

from agent.errors import Unavailable
from agent.runtime.feeds.files import folderfile, folders
from tests.connectors.followed import JSONL, LOG, TABLE, add
from tests.helpers import enrich, scrutinize

XML = b"<rows>" + b"".join(b"<row><n>%d</n><note>abc</note></row>\n" % n for n in range(4)) + b"</rows>"
UPLOADS = {
    "trace": (LOG, b"#1 ok\n#2 failed\n  at one\n  at two\n#3 ok\n"),
    "list": (
        {"source": {"format": "json"}, "steps": []},
        b'[{"n": 1},\n {"n": 22},\n {"n": [3]},\n {"n": 4}]',
    ),
    "lines": (JSONL, b'{"n": 1}\n{"n": 22}\n{"n": 3}\n{"n": 4}\n'),
    "xml": (scrutinize(XML)["pipeline"], XML),
    "cell": (TABLE, b'n,note\n1,a\n2,"b\nc\nd"\n3,eee\n'),
    "column": ({"source": {"format": "delimited", "columns": ["n"]}, "steps": []}, b"n\n11\n22\n33\n"),
    "gzip": (TABLE, gzip.compress(b"n,note\n1,a\n2,b\n", mtime=0)),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "drop").mkdir()
    return tmp_path / "drop"


def whole(pipeline, data):
    return enrich(pipeline, data)["events"]


def grow(file, data):
    with file.open("ab") as opened:
        opened.write(data)


@pytest.mark.parametrize("kind", UPLOADS)
def test_an_upload_that_stalls_at_any_byte(follow, tmp_path, monkeypatch, kind):
    pipeline, data = UPLOADS[kind]
    expected = whole(pipeline, data)
    for cut in range(1, len(data)):
        (folder := tmp_path / str(cut)).mkdir()
        feed = follow(folder, pipeline)
        feed.events.clear()
        (folder / "file").write_bytes(data[:cut])
        with monkeypatch.context() as stalled:
            stalled.setattr(folderfile, "_STALL_SECONDS", 99)
            for _ in range(5):
                feed.step()
        grow(folder / "file", data[cut:])
        assert (feed.catch_up().events, feed.errors) == (expected, []), data[:cut]


@pytest.mark.parametrize("kind", UPLOADS)
def test_after_a_longer_stall_each_record_still_comes_whole_and_a_cut_one_is_named(follow, tmp_path, kind):
    pipeline, data = UPLOADS[kind]
    expected = whole(pipeline, data)
    for cut in range(1, len(data)):
        (folder := tmp_path / str(cut)).mkdir()
        feed = follow(folder, pipeline)
        feed.events, feed.errors = [], []
        (folder / "file").write_bytes(data[:cut])
        feed.catch_up()
        grow(folder / "file", data[cut:])
        events = feed.restart().catch_up().events
        named = [error for error in feed.errors if "may have come out cut short" in error["message"]]
        assert [event for event in events if event in expected] == expected, data[:cut]
        assert len(events) - len(expected) == len(named), data[:cut]


@pytest.mark.parametrize(
    "change", ["move", "copy", "grow", "move and grow", "chmod", "touch", "move and touch"]
)
def test_a_revised_source_loads_no_file_again(follow, folder, change):
    add(file := folder / "a.jsonl", range(3))
    feed = (
        follow(folder).catch_up().restart({"source": {"format": "jsonl", "aliases": {"n": "m"}}, "steps": []})
    )
    if "move" in change:
        (folder / "done").mkdir()
        file = file.rename(folder / "done/b.jsonl")
    if change == "copy":
        shutil.copy(file, folder / "b.jsonl")
    add(file, [3] if "grow" in change else [])
    file.chmod(0o600)
    if "touch" in change:
        os.utime(file, (time.time() - 60,) * 2)
    assert feed.catch_up().values() == list(range(3 + ("grow" in change)))
    is_reported = any("holds the same as a.jsonl" in each.why for each in feed.files)
    assert is_reported == (change in ("copy", "touch", "move and touch"))


@pytest.mark.parametrize(
    "revised", [LOG, {"source": {"format": "lines", "aliases": {"line": "m"}}, "steps": []}]
)
def test_a_file_that_was_half_read_goes_on_under_a_revised_source(follow, folder, monkeypatch, revised):
    monkeypatch.setattr(folderfile, "PIECE", 50)
    add(folder / "a.log", range(100), "#{0}\n  at {0}\n")
    feed = follow(folder, {"source": {"format": "lines"}, "steps": []})
    while not feed.events:
        feed.step()
    assert len(feed.events) < 200
    assert feed.restart(revised).catch_up().values("line") == (folder / "a.log").read_text().splitlines()


def test_a_file_that_is_replaced_by_one_of_the_same_size_and_time(follow, folder):
    add(file := folder / "a.jsonl", [1])
    feed, status = follow(folder).catch_up(), file.stat()
    time.sleep(0.02)
    file.write_text('{"n": 2}\n')
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert feed.catch_up().values() == [1, 2]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_folder_that_is_absent_or_empty_for_a_while(follow, folder, tmp_path, restarts):
    add(folder / "a.jsonl", [1])
    feed = follow(folder).catch_up()
    away = folder.rename(tmp_path / "away")
    with pytest.raises(Unavailable, match="drop"):
        (feed.restart() if restarts else feed).catch_up()
    folder.mkdir()
    feed.catch_up()
    shutil.copytree(away, folder, dirs_exist_ok=True, copy_function=shutil.copy)
    add(folder / "b.jsonl", [2])
    assert (feed.restart() if restarts else feed).catch_up().values() == [1, 2]


def test_a_file_is_forgotten_a_month_after_it_has_gone(follow, folder, monkeypatch, states):
    add(folder / "a.jsonl", [1])
    feed = follow(folder).catch_up()
    (folder / "a.jsonl").unlink()
    feed.catch_up()
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    feed.catch_up()
    with states.reading() as connection:
        assert connection.execute("SELECT key FROM entries WHERE key LIKE 'file %'").fetchall() == []


def test_the_year_runs_on_from_file_to_file(follow, folder):
    step = {"timestamp": {"field": "line", "format": "%b %d", "year": 2024}}
    feed = follow(folder, {"source": {"format": "lines"}, "steps": [step]})
    for number, month in enumerate(["Nov", "Dec", "Jan", "Feb", "Mar"]):
        (folder / month).write_text(f"{month} 01\n{month} 28\n")
        os.utime(folder / month, (number, number))
        if month == "Jan":
            feed.catch_up().restart()
    months = [day[:7] for day in feed.catch_up().values("line")[::2]]
    assert months == ["2024-11", "2024-12", "2025-01", "2025-02", "2025-03"]


def test_a_file_that_could_not_be_read_is_tried_again_when_it_is_touched(follow, folder):
    (file := folder / "a.csv").write_bytes("n,note\n1,a\n".encode("utf-16"))
    feed = follow(folder, TABLE).catch_up()
    feed.restart(TABLE | {"source": TABLE["source"] | {"encoding": "utf-16"}}).catch_up()
    assert (feed.events, len(feed.errors)) == ([], 1)
    time.sleep(0.02)
    file.touch()
    assert feed.catch_up().values() == ["1"]


def test_a_file_stays_known_when_its_copy_grows(follow, folder):
    add(folder / "a", [1])
    feed = follow(folder).catch_up()
    shutil.copy(folder / "a", folder / "b")
    feed.catch_up()
    add(folder / "b", [2])
    feed.catch_up()
    os.utime(folder / "a", (1, 1))
    assert feed.catch_up().values() == [1, 2]


def test_a_file_that_is_uploaded_again_and_stalls_is_not_read_again(follow, folder, monkeypatch):
    add(folder / "a", range(4))
    feed = follow(folder).catch_up()
    monkeypatch.setattr(folderfile, "_STALL_SECONDS", 99)
    (folder / "a").unlink()
    add(folder / "a", range(2))
    feed.catch_up()
    add(folder / "a", range(2, 4))
    assert feed.catch_up().values() == [0, 1, 2, 3]


def test_files_are_read_oldest_first_and_by_name_within_a_burst(follow, folder):
    for number, (name, seconds) in enumerate([("z", 0.1), ("a", 0.201), ("b", 0.2), ("0", 0.3)]):
        add(folder / name, [number])
        os.utime(folder / name, (seconds, seconds))
    (folder / "loop").symlink_to("loop")
    assert follow(folder).catch_up().values() == [0, 1, 2, 3]


def test_files_that_are_only_known_again_are_passed_over_in_turns(follow, folder, monkeypatch):
    for number in range(5):
        add(folder / str(number), [number])
    feed = follow(folder).catch_up()
    for file in folder.iterdir():
        os.utime(file, (1, 1))
    monkeypatch.setattr(folders, "_LONGEST_TURN", -1)
    assert (sum(feed.step() for _ in range(20)) >= 5, feed.values()) == (True, list(range(5)))


def test_a_file_that_is_overwritten_by_a_shorter_one_does_not_wait(follow, folder, monkeypatch):
    add(folder / "latest", range(4))
    feed = follow(folder).catch_up()
    monkeypatch.setattr(folderfile, "_STALL_SECONDS", 99)
    (folder / "latest").write_text("")
    add(folder / "latest", range(4, 7))
    assert feed.catch_up().values() == list(range(7))
