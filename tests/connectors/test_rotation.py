"""A growing file gives each record once, however it is rotated, restarted or revised."""

import bz2
import gzip
import lzma
import os
import random
import shutil
import time
from contextlib import closing
from functools import partial
from itertools import count

import pytest

from agent.connectors.files.following import history
from agent.connectors.known import open_output
from agent.errors import Unavailable
from agent.formats.containers.compression import zstd
from agent.runtime.feeds.files import following
from tests.connectors.followed import JSONL, LOG, TABLE, add
from tests.connectors.test_files import deliver

PACKERS = {
    ".gz": gzip.compress,
    ".xz": partial(lzma.compress, preset=0),  # the default takes 94 MB for each file
    ".bz2": bz2.compress,
    ".zst": zstd.compress,
}
NAMES = {
    "logrotate": lambda number: f"app.log.{number}",
    "dateext": lambda number: f"app.log-202503{number:02}",
    "log4j": lambda number: f"app.2025-03-{number:02}.log",
    "numbered": lambda number: f"app-{number}.log",
    "odd": lambda number: f"old_app_{number}.txt",
}


class Log:
    """Each change gets a later time than the last, as a clock's ticks may be too coarse for a test."""

    def __init__(self, folder, naming=NAMES["logrotate"], header="", form='{{"n": {}}}\n'):
        self.path, self.written = folder / "app.log", 0
        self._naming, self._header, self._form = naming, header, form
        self._times, self._numbers = count(1_700_000_000), count(1)
        self.path.write_text(header)
        self._touch(self.path)

    def _touch(self, path):
        os.utime(path, (now := next(self._times), now))

    def write(self, records):
        add(self.path, range(self.written, self.written + records), self._form)
        self.written += records
        self._touch(self.path)
        return self

    def rotate(self, copies=False, packing=None):
        old = self.path.parent / self._naming(next(self._numbers))
        if copies:
            self._touch(shutil.copy(self.path, old))
        else:
            self.path.rename(old)
        self.path.write_text(self._header)
        if packing:
            self.pack(old, packing)
        self._touch(self.path)
        return old

    def pack(self, old, suffix):
        packed = old.with_name(old.name + suffix)
        packed.write_bytes(PACKERS[suffix](old.read_bytes()))
        self._touch(packed)
        old.unlink()


@pytest.mark.parametrize("packing", [None, *PACKERS])
@pytest.mark.parametrize("naming", NAMES)
def test_three_rotations_while_the_agent_is_away(follow, tmp_path, naming, packing):
    add(tmp_path / NAMES[naming](28), [-1])  # it was there before the feed
    log = Log(tmp_path, NAMES[naming]).write(5)
    feed = follow(log.path).catch_up().restart()
    for _ in range(3):
        log.write(5).rotate(packing=packing)
    log.write(5)
    assert feed.catch_up().restart().catch_up().values() == list(range(25))


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("sizes", [(0, 3, 3, 3), (3, 0, 3, 3), (3, 3, 0, 0), (0, 0, 0, 3)])
@pytest.mark.parametrize("is_away", [False, True])
def test_a_table_that_holds_only_its_header(follow, tmp_path, sizes, copies, is_away):
    log = Log(tmp_path, header="n,note\n", form="{},x\n").write(sizes[0])
    feed = follow(log.path, TABLE).catch_up()
    if is_away:
        feed.restart()
    for size in sizes[1:]:
        log.rotate(copies)
        log.write(size)
    assert (feed.catch_up().values(), feed.errors) == (list(map(str, range(sum(sizes)))), [])


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_writes_rotations_and_restarts(follow, tmp_path, seed):
    chance = random.Random(seed)
    pipeline, header, form = chance.choice(
        [(LOG, "", "#{0}\n  at é{0}\n"), (TABLE, "n,note\n", '{0},"é\n{0}"\n'), (JSONL, "", '{{"n": {}}}\n')]
    )
    log = Log(tmp_path, NAMES[chance.choice(["logrotate", "dateext", "log4j"])], header, form)
    feed, copies, unpacked = follow(log.path, pipeline, piece=97), chance.random() < 0.5, []
    packing = chance.choice([None, ".gz", ".xz"])
    feed.step()
    for _ in range(25):
        log.write(chance.choice([0, 1, 9, 30]))
        if chance.random() < 0.3:
            for old in unpacked if packing else ():
                log.pack(old, packing)
            unpacked = [log.rotate(copies)]
        if chance.random() < 0.4:
            feed.restart()
        for _ in range(chance.randint(0, 8)):
            feed.step()
    found = [str(each.get("n", each.get("line"))).lstrip("#").split()[0] for each in feed.catch_up().events]
    assert (sorted(map(int, found)), feed.errors) == (list(range(log.written)), [])


def test_a_revised_source_repeats_nothing_of_a_busy_file(follow, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_PAUSE_SECONDS", 99)
    log = Log(tmp_path).write(50)
    feed = follow(log.path).catch_up()
    log.write(50)
    feed.restart({"source": {"format": "jsonl", "aliases": {"n": "number"}}, "steps": []})
    assert feed.catch_up().values() == list(range(100))


def test_a_source_that_cuts_other_records_takes_over_at_the_next_pause(follow, tmp_path, monkeypatch):
    log = Log(tmp_path, form="#{0}\n  at {0}\n").write(2)
    with monkeypatch.context() as busy:
        busy.setattr(following, "_PAUSE_SECONDS", 99)
        feed = follow(log.path, {"source": {"format": "lines"}, "steps": []}).catch_up()
    log.write(1)
    feed.restart(LOG).catch_up()
    log.write(1)
    lines = ["#0", "  at 0", "#1", "  at 1", "#2", "  at 2", "#3\n  at 3"]
    assert feed.catch_up().values("line") == lines


@pytest.mark.parametrize("is_running", [False, True])
def test_a_folder_that_is_away_and_comes_back_as_a_copy(follow, tmp_path, is_running):
    (folder := tmp_path / "logs").mkdir()
    log = Log(folder).write(3)
    log.rotate()
    log.write(3)
    feed = follow(log.path).catch_up()
    folder.rename(tmp_path / "away")
    if is_running:
        feed.catch_up()
    else:
        with pytest.raises(Unavailable, match="has gone"):
            feed.restart().step()
    shutil.copytree(tmp_path / "away", folder, copy_function=shutil.copy)
    log.write(1)
    feed.catch_up()
    log.rotate()
    log.write(1)
    assert feed.catch_up().values() == [3, 4, 5, 6, 7]


def test_another_programs_log_is_not_taken_for_a_rotation(follow, tmp_path):
    log = Log(tmp_path).write(2)
    feed = follow(log.path).catch_up()
    log.rotate()
    add(tmp_path / "app-2.log", [-1])
    log.write(2)
    assert feed.catch_up().values() == [0, 1, 2, 3]


def test_a_file_that_may_be_a_rotation_holds_the_feed_until_it_is_named(follow, tmp_path):
    log = Log(tmp_path, NAMES["numbered"]).write(2)
    feed = follow(log.path).catch_up().restart()
    first = log.rotate()
    second = log.write(2).rotate()
    first.unlink()
    log.write(2)
    with pytest.raises(Unavailable, match=r"cannot tell whether app-2.log .* rename it to app.log.2"):
        feed.catch_up()
    second.rename(tmp_path / "app.log.2")
    assert feed.catch_up().values() == list(range(6))


def test_a_rotation_that_cannot_be_unpacked_holds_the_feed(follow, tmp_path):
    log = Log(tmp_path).write(2)
    feed = follow(log.path).catch_up().restart()
    log.rotate()
    second = log.write(2).rotate()
    packed = second.rename(tmp_path / "app.log.2.lz4")
    log.write(2)
    with pytest.raises(Unavailable, match="Unpack it"):
        feed.catch_up()
    packed.rename(second)
    assert feed.catch_up().values() == list(range(6))


@pytest.mark.parametrize("line", [0, 100, 8990])
@pytest.mark.parametrize("in_place", [True, False])
def test_a_log_that_was_edited_holds_the_feed(follow, tmp_path, in_place, line):
    log = Log(tmp_path).write(9000)
    feed, whole = follow(log.path).catch_up(), log.path.read_bytes()
    if not in_place:  # as sed -i does it
        log.path.unlink()
    log.path.write_bytes(whole.replace(b'{"n": %d}\n' % line, b""))
    for _ in range(2):
        with pytest.raises(Unavailable, match="cannot tell what it has read"):
            feed.catch_up()
    log.path.write_bytes(whole)
    log.write(1)
    assert feed.catch_up().values() == list(range(9001))


def test_a_log_that_was_cut_down_to_its_last_lines_holds_the_feed(follow, tmp_path):
    log = Log(tmp_path).write(9000)
    feed = follow(log.path).catch_up().restart()
    log.path.write_text("".join(log.path.read_text().splitlines(keepends=True)[-100:]))
    with pytest.raises(Unavailable, match="has been edited"):
        feed.catch_up()


def test_another_log_that_gets_the_inode_of_an_empty_one_is_not_read(follow, tmp_path):
    log = Log(tmp_path)
    feed = follow(log.path).catch_up().restart()
    add(log.path.rename(tmp_path / "other_app.log.1"), [-1])
    log.write(2)
    assert feed.catch_up().values() == [0, 1]


@pytest.mark.parametrize("copy", ["app.log.bak", "app.log.20250301", "app-clean.jsonl"])
def test_an_earlier_copy_is_not_taken_for_the_rotation(follow, tmp_path, copy):
    log = Log(tmp_path).write(9000)
    feed = follow(log.path).catch_up().restart()
    shutil.copy2(log.path, tmp_path / copy)
    log.write(5).rotate(packing=".gz")
    log.write(5)
    assert feed.catch_up().values() == list(range(9010))


def test_a_feeds_output_is_no_copy_of_its_log(follow, tmp_path):
    log = Log(tmp_path).write(3)
    feed = follow(log.path).catch_up()
    with closing(open_output(str(tmp_path / "app.jsonl"), is_endless=True)) as output:
        deliver(output, [{"n": 0}])
    (tmp_path / "app.jsonl").write_text(log.path.read_text() + '{"n": -1}\n')
    log.path.write_text("")
    assert feed.catch_up().values() == [0, 1, 2]


def test_more_rotations_than_are_remembered_are_away_for_a_moment(follow, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_MOST_GONE", 3)
    (folder := tmp_path / "logs").mkdir()
    log = Log(folder).write(1)
    feed = follow(log.path).catch_up().restart()
    for _ in range(8):
        log.write(1).rotate(packing=".gz")
    feed.catch_up().restart()
    folder.rename(tmp_path / "away")
    feed.catch_up()
    (tmp_path / "away").rename(folder)
    log.write(1)
    assert feed.catch_up().values() == list(range(10))


@pytest.mark.parametrize("packing", [None, ".gz"])
@pytest.mark.parametrize("size", [2, 9000])
def test_late_lines_of_a_rotated_file_come_at_the_next_rotation(follow, tmp_path, packing, size):
    log = Log(tmp_path).write(size)
    feed, old = follow(log.path).catch_up(), log.rotate()
    log.write(1)
    feed.catch_up()
    add(old, [-1])
    if packing:
        log.pack(old, packing)
    for _ in range(2):
        log.rotate()
        log.write(1)
        feed.catch_up().restart()
    assert feed.values() == [*range(size + 1), -1, size + 1, size + 2]


def test_a_log_that_is_first_written_and_rotated_while_the_agent_is_away(follow, tmp_path):
    feed = follow(tmp_path / "app.log")
    with pytest.raises(Unavailable, match="no such file yet"):
        feed.step()
    add(tmp_path / "app.log.1", [0])
    os.utime(tmp_path / "app.log.1", (later := time.time() + 1, later))
    add(tmp_path / "app.log", [1])
    assert feed.catch_up().values() == [0, 1]


@pytest.mark.parametrize("packing", [None, ".gz"])
def test_rotations_into_a_folder_below_while_the_agent_is_away(follow, tmp_path, packing):
    (tmp_path / "old").mkdir()
    log = Log(tmp_path, lambda number: f"old/app.log.{number}").write(1)
    log.rotate(packing=packing)
    feed = follow(log.write(99).path).catch_up().restart()
    for _ in range(3):
        log.write(100).rotate(packing=packing)
    assert feed.catch_up().restart().catch_up().values() == list(range(1, 400))


def test_a_log_that_was_replaced_with_no_copy_is_a_warning_of_the_feed(feeds, tmp_path):
    log = Log(tmp_path).write(2)
    (agent := feeds("[]", f={"from": "app.log", "to": "out.jsonl"})).wait_for(2)
    agent.stop()
    log.path.unlink()
    log.write(1)
    (agent := feeds("[]", f={"from": "app.log", "to": "out.jsonl"})).wait_for(1)
    assert "past byte 18 was not read" in agent.feed()["warnings"][0]


@pytest.mark.parametrize("is_away", [False, True])
@pytest.mark.parametrize("backup", ["app.log.bak", "app.log~", None])
def test_an_edited_log_holds_the_feed_beside_its_backup_and_after_its_rotation(
    follow, tmp_path, backup, is_away
):
    log = Log(tmp_path).write(300)
    feed, edited = follow(log.path).catch_up(), log.path.read_text().replace('{"n": 9}\n', "")
    if is_away:
        feed.restart()
    if backup:
        log.path.rename(tmp_path / backup)
    log.path.write_text(edited)
    with pytest.raises(Unavailable, match=r"app.log has been edited"):
        feed.catch_up()
    rotated = log.rotate()
    log.write(1)
    with pytest.raises(Unavailable, match=r"app.log.1 has been edited"):
        feed.catch_up()
    rotated.unlink()
    assert feed.catch_up().values() == list(range(301))


def test_a_stack_trace_that_comes_again_is_no_sign_of_an_edit(follow, tmp_path):
    log = Log(tmp_path, form="#{0}\nError: the same\n" + "  at one.of.many(Frames.java)\n" * 100).write(20)
    feed = follow(log.path, LOG).catch_up()
    log.path.unlink()
    log.write(20)
    assert len(feed.catch_up().events) == 40


def test_a_rotation_is_not_taken_for_a_deleted_one_that_had_only_its_header(follow, tmp_path):
    log = Log(tmp_path, header="n,note\n", form="{},x\n")
    earlier = [log.rotate(), log.rotate()]
    feed = follow(log.write(1).path, TABLE).catch_up().restart()
    for old in earlier:
        old.unlink()
    for _ in range(3):
        log.write(2).rotate()
    assert feed.catch_up().values() == list(map(str, range(7)))


def test_rotations_into_a_folder_for_each_month_from_an_empty_log(follow, tmp_path):
    log = Log(tmp_path, lambda month: f"2025-0{month}/app-2025-0{month}-28.log")
    feed = follow(log.path).catch_up().restart()
    for folder in ("2025-01", "2025-02", "host2"):
        (tmp_path / folder).mkdir()
    for name in ("app.log", "app.log.1"):
        add(tmp_path / "host2" / name, [-1])
    for _ in range(2):
        log.write(2).rotate()
    assert feed.catch_up().values() == [0, 1, 2, 3]


def test_archives_and_backups_of_rotations_are_not_read(follow, tmp_path):
    log = Log(tmp_path).write(2)
    feed, rotations = follow(log.path).catch_up(), []
    for _ in range(3):
        rotations.append(log.rotate())
        log.write(2)
        feed.catch_up()
    (tmp_path / "backup").mkdir()
    shutil.copy(rotations.pop(), tmp_path / "backup")
    (tmp_path / "app-archive.txt").write_text("".join(each.read_text() for each in rotations))
    for each in rotations:
        each.unlink()
    log.rotate()
    log.write(2)
    assert feed.catch_up().values() == list(range(10))
