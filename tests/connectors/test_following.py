"""A growing file and a folder that fills, through the real process."""

import gzip
import json
import os
import shutil
import time

import pytest

from agent.pipeline import to_yaml
from tests.connectors.followed import JSONL, add
from tests.connectors.shared import agent_with
from tests.helpers import scrutinize
from tests.running import eventually, in_background, lines_in

CAST = "|cast('n').type('integer')"
TABLE = scrutinize('n,note\n1,"a\nb"\n2,c\n')["pipeline"]
CARD = '{{"n": {}, "card": "s3cret"}}\n'
COUNT = """
from faxe import Faxe

class Count(Faxe):
    count = 0

    def handle_point(self, point):
        self.count += 1
        self.emit(point["data"] | {"count": self.count})
"""


def numbers_in(file):
    return [event["n"] for event in lines_in(file)]


def test_a_log_is_followed_across_rotations_and_kills(feeds, tmp_path):
    log, out, feed = tmp_path / "app.log", tmp_path / "out.jsonl", {"from": "app.log", "to": "out.jsonl"}

    def reaches(end):
        eventually(lambda: len(numbers_in(out)) >= end)
        assert numbers_in(out) == list(range(end))

    agent = feeds(CAST, f=feed)
    assert "no such file yet" in eventually(lambda: agent.feed()["problems"])["delivery"]
    add(log, range(10))
    reaches(10)

    time.sleep(2.1)
    old = log.rename(tmp_path / "app.log.1")
    add(log, range(20, 30))
    time.sleep(0.5)
    add(old, range(10, 20))  # its writer had not noticed
    reaches(30)

    add(log, range(30, 40))
    shutil.copy(log, old)
    log.write_text("")
    add(log, range(40, 99))
    reaches(99)

    agent.stop()
    add(log, range(99, 110))
    (tmp_path / "app.log.2.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    eventually(
        lambda: old.write_text("") + 1 and old.stat().st_mtime > (tmp_path / "app.log.2.gz").stat().st_mtime
    )
    add(old, range(110, 120))
    add(log, range(120, 130))
    agent = feeds(CAST, f=feed)
    reaches(130)

    log.write_text('{"n": 130}\n')
    reaches(131)
    assert "was emptied or replaced" in agent.log


def test_half_a_line_waits_for_its_end_and_the_command_resumes(tmp_path):
    (tmp_path / "in").write_text('{"n": 1}\n{"n": 2')
    line = ("enrich", "|dedupe('n')", "in", "--follow", "--state", "state")
    for wanted, more in ((1, '0}\n{"n": 1}\n'), (20, '{"n": 20}\n{"n": 3}\n'), (3, "")):
        with in_background(*line, cwd=tmp_path) as process:
            assert json.loads(process.stdout.readline()) == {"n": wanted}
            process.terminate()
            assert (process.wait(30), process.stdout.read()) == (0, "")
        with (tmp_path / "in").open("a") as file:
            file.write(more)


def test_a_folders_files_are_each_read_once(feeds, tmp_path):
    folder, out = tmp_path / "drop", tmp_path / "out.jsonl"
    feed = {"from": "drop", "to": "out.jsonl", "errors": "failed.jsonl"}
    (folder / "may").mkdir(parents=True)
    (folder / "a.csv").write_text("n,note\n1,a\n2,b")
    (folder / "bad.csv.gz").write_bytes(gzip.compress(b"n,note\n9,z\n")[:20])
    (folder / "may/b.csv.gz").write_bytes(gzip.compress(b"n,note\n3,c\n"))
    (folder / "c.csv").write_text("n,note\n4,d\n")
    (folder / "d.csv.part").write_text("n,note\n6,f\n")
    agent = feeds(TABLE, f=feed)
    agent.wait_for(5)
    agent.stop()
    (folder / "a.csv").rename(folder / "may/a.csv")
    (folder / "d.csv.part").rename(folder / "d.csv")
    (folder / "may/b.csv.gz").touch()
    with (folder / "c.csv").open("a") as file:
        file.write("5,e\n")
    agent = feeds(TABLE, f=feed)
    eventually(lambda: len(numbers_in(out)) >= 6 and not agent.feed()["backlog"])
    assert sorted(numbers_in(out)) == [1, 2, 3, 4, 5, 6]
    assert [error["file"] for error in lines_in(tmp_path / "failed.jsonl")] == [str(folder / "bad.csv.gz")]


def test_a_log_that_was_empty_at_the_stop_is_read_after_its_rotation(feeds, tmp_path):
    log, feed = tmp_path / "app.log", {"from": "app.log", "to": "out.jsonl"}
    add(tmp_path / "app.log.5", [-1])
    log.touch()
    agent = feeds(CAST, f=feed)
    eventually((tmp_path / "out.jsonl").exists)
    agent.stop()
    add(log, [0, 1])
    log.rename(tmp_path / "app.log.1")
    log.write_bytes(bytes(2**21) + b'{"n": 2}\n')  # as a writer leaves it that kept its offset
    feeds(CAST, "--max-body", "1M", f=feed).wait_for(3)
    assert numbers_in(tmp_path / "out.jsonl") == [0, 1, 2]


@pytest.fixture(scope="module")
def feed_named(tmp_path_factory):
    """Each feed follows an empty folder of its own name."""
    pipelines, root = {"odd": JSONL, "stalled": TABLE}, tmp_path_factory.mktemp("folders")
    for name in pipelines:
        (root / name).mkdir()
    with agent_with(
        root, {name: {"pipeline": each, "from": name} for name, each in pipelines.items()}
    ) as named:
        yield named


def test_a_folder_with_an_odd_name_a_damaged_file_and_a_last_line_that_gains_its_end(feed_named):
    feed = feed_named("odd")
    folder = feed.agent.folder / feed.name
    (folder / os.fsdecode(b"caf\xe9.jsonl")).write_text('{"n": -2}\n{"n": -1}')
    packed = gzip.compress("".join(f'{{"n": {n}}}\n' for n in range(9000)).encode())
    (folder / "d.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    eventually(lambda: feed.status["counts"]["failed"])
    with (folder / os.fsdecode(b"caf\xe9.jsonl")).open("a") as file:
        file.write('\n{"n": -3}\n')
    eventually(lambda: {"n": -3} in feed.events)
    numbers = sorted(event["n"] for event in feed.events)
    assert (numbers, len(numbers) > 3000) == (list(range(-3, len(numbers) - 3)), True)


def test_an_upload_that_stalls_for_three_seconds_is_waited_for(feed_named):
    feed = feed_named("stalled")
    (upload := feed.agent.folder / "stalled/a.csv").write_text("n,note\n1,a\n2,ha")
    time.sleep(3)
    with upload.open("a") as file:
        file.write("lf\n")
    feed.wait_for(2)
    assert ([event["note"] for event in feed.events], feed.status["counts"]["failed"]) == (["a", "half"], 0)


def test_a_busy_file_through_kills_and_revisions_beside_a_second_feed(feeds, plugins, tmp_path):
    """Both have a pipeline that counts, drops repeats and masks."""
    steps = [{"dedupe": {"fields": "n"}}, {"node": {"name": "count"}}, {"mask": {"fields": "card"}}]
    named = {name: {"from": "app.log", "to": f"{name}.jsonl"} for name in "fg"}
    arguments, written = ("--path", plugins(count=COUNT)), 0
    for round_ in range(4):
        pipeline = {"source": {"format": "jsonl", "aliases": {"n": f"n{round_}"}}, "steps": steps}
        agent = feeds(pipeline, *arguments, **named)
        agent.post("/enrich/p", json={"n": written, "card": "x"})
        for turn in range(20 + 3 * round_):
            add(tmp_path / "app.log", [written, *range(written, written := written + 100)], CARD)
            time.sleep(0.02)
            if turn == 10:
                agent.save("p", to_yaml(pipeline | {"source": {"format": "jsonl"}}))
        agent.process.kill()
    agent = feeds(pipeline, *arguments, **named)
    for name in named:
        eventually(lambda name=name: len(lines_in(tmp_path / f"{name}.jsonl")) >= written, 60)
        events = lines_in(tmp_path / f"{name}.jsonl")
        assert [(event["n"], event["count"]) for event in events] == [(n, n + 1) for n in range(written)]
    kept = [*tmp_path.glob("?.jsonl"), *tmp_path.glob("pipelines/.state/state.*")]
    assert not any(b"s3cret" in file.read_bytes() for file in kept)
