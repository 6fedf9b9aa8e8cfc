"""What each release saved keeps opening. The folders were written by that release, and are never edited."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
import yaml

from tests.running import command, eventually, lines_in

CASES = sorted(file.parent for file in Path(__file__).parent.glob("*/*/events.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_stored_pipeline_gives_the_same_events_and_table(case):
    [pipeline], [data] = case.glob("pipeline.*"), case.glob("input.*")
    done = command("enrich", pipeline, data)
    assert (done.returncode, done.stdout) == (0, (case / "events.jsonl").read_text("utf-8")), done.stderr
    if (case / "table.sql").exists():
        done = command("export", pipeline, "--format", "postgresql")
        assert done.stdout == (case / "table.sql").read_text("utf-8"), done.stderr


def agent_with_state(start, folder, name, edited=None):
    case = Path(__file__).parent / name
    with closing(sqlite3.connect(folder / "state.sqlite")) as database:
        database.executescript((case / "state.sql").read_text())
    shutil.copytree(case / "pipelines", folder / "saved")
    if edited:
        next((folder / "saved").iterdir()).write_text(edited)
    return start("--pipelines", folder / "saved", "--path", case / "plugins", "--state", folder)


def test_stored_state_goes_on(start, tmp_path):
    agent = agent_with_state(start, tmp_path, "state-1")
    events = agent.post("/enrich/totals", json={"at": "Aug 2", "part": "bolt", "weight": 1}).json()["events"]
    assert events == [{"at": "2026-08-02", "part": "bolt", "weight": 1, "total": 4.5}]


def test_stored_digests_and_what_a_node_persisted_go_on(start, tmp_path):
    agent = agent_with_state(start, tmp_path, "state-1-branches")
    events = [{"id": "a", "size": 1.5}, {"id": {"b": [True, 10]}}, {"id": "c"}]
    assert agent.post("/enrich/new", json=events).json()["events"] == [{"id": "c", "count": 3}]


def test_stored_state_outlasts_an_edit_before_the_first_request(start, tmp_path):
    agent = agent_with_state(start, tmp_path, "state-1-branches")
    steps = yaml.safe_load((tmp_path / "saved/new.yaml").read_text())
    agent.save("new", [*steps, {"drop": {"fields": ["unwanted"]}}])
    events = [{"id": "a", "size": 1.5}, {"id": "c"}]
    assert agent.post("/enrich/new", json=events).json()["events"] == [{"id": "c", "count": 3}]


@pytest.mark.parametrize(("case", "name"), [("state-1", "totals"), ("state-1-branches", "new")])
def test_a_nodes_stored_state_fails_once_if_its_pipeline_was_edited_before_the_start(
    start, tmp_path, case, name
):
    agent = agent_with_state(start, tmp_path, case, edited="[]")
    [failure] = agent.post(f"/enrich/{name}", json=[]).json()["errors"]
    assert "may hold events that never came out" in failure["message"]
    assert agent.post(f"/enrich/{name}", json=[]).json()["errors"] == []


def test_a_stored_position_goes_on(feeds, tmp_path):
    stored, positions = Path(__file__).with_name("position-1"), tmp_path / "pipelines/.state/positions"
    positions.mkdir(parents=True)
    (positions / "f.json").write_text((stored / "f.json").read_text().replace("FOLDER", str(tmp_path)))
    (tmp_path / "app.log").write_bytes((stored / "app.log").read_bytes() + b'{"n": 3}\n')
    feeds("{source: {format: jsonl}, steps: []}", f={"from": "app.log", "to": "out.jsonl"}).wait_for(1)
    assert lines_in(tmp_path / "out.jsonl") == [{"n": 3}]


@pytest.mark.parametrize("size", ["1m", "1h"])
def test_a_users_input_goes_on_from_its_position_and_an_open_window_closes_or_fails(start, tmp_path, size):
    """The state has the position after two messages, and the open window of both."""
    shutil.copytree(Path(__file__).with_name("feeds-3"), tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.executescript((tmp_path / "state.sql").read_text())
    (pipeline := tmp_path / "pipelines/p.yaml").write_text(pipeline.read_text().replace("1m", size))
    (tmp_path / "in/3.msg").write_text('{"ts": "2026-03-01T10:01:00Z", "sensor": "a", "temp": 9}')
    agent = start("--feeds", "feeds.yaml", "--path", "plugins", "--state", ".")
    agent.wait_for(1)
    failed = [each["input"] for each in agent.get("/feeds/f/failures").json()["failures"]]
    window = {"start": "2026-03-01T10:00:00Z", "end": "2026-03-01T10:01:00Z", "sensor": "a", "mean": 20.15}
    assert (lines_in(tmp_path / "out.jsonl"), failed) == (([window], []) if size == "1m" else ([], [window]))
    assert agent.feed()["counts"]["received"] == 1


def put_the_stored_feeds_in(folder):
    shutil.copytree(Path(__file__).with_name("feeds-1"), folder, dirs_exist_ok=True)
    for file in (folder / "state").glob("*/*"):
        file.write_text(file.read_text().replace("FOLDER", str(folder)))
    with closing(sqlite3.connect(folder / "state/state.sqlite")) as database:
        database.executescript((folder / "state/state.sql").read_text())


def test_feeds_that_were_killed_go_on(start, tmp_path):
    """One was in a busy file, and shared its pipeline's state with one in a folder. A third wrote unlike parts."""
    put_the_stored_feeds_in(tmp_path)
    os.utime(tmp_path / "app.log.1", (1, 1))
    (tmp_path / "app.log").rename(tmp_path / "app.log.2")
    (tmp_path / "app.log").write_text(
        '{"n": 9, "at": "Mar 1"}\n{"n": 20, "at": "Mar 1"}\n{"n": 21, "at": "x"}\n'
    )
    with (tmp_path / "drop/b.jsonl").open("a") as file:
        file.write('{"n": 14, "at": "Mar 2"}\n')
    for starts in range(2):
        agent = start("--feeds", "feeds.yaml", "--state", "state")
        agent.post("/feeds/lake", json={"lat": 2, "v": "c"})
        eventually(lambda: lines_in(tmp_path / "log.jsonl") and lines_in(tmp_path / "drop.jsonl"))
        asked = agent.post("/enrich/p", json=[{"n": 13}, {"n": 30 + starts, "at": "Mar 3"}]).json()["events"]
        waiting = agent.get("/feeds/log/failures").json()["failures"]
        agent.stop()
        assert [each["input"]["n"] for each in waiting] == [2, 21]
        assert asked == [{"n": 30 + starts, "at": "2025-03-03"}]
        assert lines_in(tmp_path / "log.jsonl") == [{"n": 20, "at": "2025-03-01"}]
        assert lines_in(tmp_path / "drop.jsonl") == [{"n": 14, "at": "2025-03-02"}]
        assert [error["input"]["n"] for error in lines_in(tmp_path / "state/failed/log.jsonl")] == [2, 21]
    rows = duckdb.sql(f"SELECT lat::TEXT, v FROM '{tmp_path}/lake.parquet/*.parquet' LIMIT 4").fetchall()
    assert [(float(lat), json.loads(v)) for lat, v in rows] == [
        (51.5, "a"),
        (51.507351234567, "b"),
        (1, 5),
        (2, "c"),
    ]


def test_a_feeds_state_outlasts_a_start_without_it_and_an_edit_before_its_first_batch(start, tmp_path):
    put_the_stored_feeds_in(tmp_path)
    for name, pipeline in (("other", "plain"), ("f", "p")):
        (tmp_path / "feeds.yaml").write_text(f"{name}: {{pipeline: {pipeline}, to: {name}.jsonl}}")
        agent = start("--feeds", "feeds.yaml", "--state", "state")
        eventually((tmp_path / f"{name}.jsonl").exists)
        agent.stop()
    with (tmp_path / "pipelines/p.yaml").open("a") as file:
        file.write("  - drop: {fields: [unwanted]}\n")
    start("--feeds", "feeds.yaml", "--state", "state").post(
        "/feeds/f", json=[{"n": 13}, {"n": 30, "at": "Mar 3"}]
    )
    assert lines_in(tmp_path / "f.jsonl") == [{"n": 30, "at": "2025-03-03"}]


def test_routes_tables_and_waiting_failures_go_on(start, tmp_path):
    """The agent was killed while one route's output was down. Each feed had delivered id 1, and failed id 2."""
    shutil.copytree(Path(__file__).with_name("feeds-3-routes"), tmp_path, dirs_exist_ok=True)
    for dump in list(tmp_path.rglob("*.sql")):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.executescript(dump.read_text().replace("FOLDER", str(tmp_path)))
    (tmp_path / "later").mkdir()
    pipeline = tmp_path / "pipelines/p.yaml"
    pipeline.write_text(pipeline.read_text().replace("integer", "decimal"))
    more = '{"id": 1, "shop": "north", "qty": "9"}\n{"id": 3, "shop": "north", "qty": "3"}\n'
    (tmp_path / "drop/b.jsonl").write_text(more)
    with (tmp_path / "app.log").open("a") as file:
        file.write(more)
    agent = start("--feeds", "feeds.yaml", "--state", "state")
    for name in ("files", "log"):
        agent.wait_for(2, name)
        assert agent.post(f"/feeds/{name}/replay").json()["counts"]["emitted"] == 1
    eventually(lambda: [route["backlog"] for route in agent.feed("log")["routes"]] == [0, 0, 0])
    agent.stop()
    wanted = [(1, 1), (2, 2.5), (3, 3)]
    for files in ("out.csv", "later/out.jsonl", "lake.parquet/*/*.parquet"):
        assert (
            duckdb.sql(f"SELECT id, qty::DOUBLE FROM '{tmp_path}/{files}' ORDER BY id").fetchall() == wanted
        )
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as table:
        assert table.execute("SELECT id, qty FROM events ORDER BY id").fetchall() == wanted


def test_a_nodes_buffer_behind_a_mask_goes_on_or_fails_at_an_edit(start, tmp_path):
    for name in ("kept", "edited"):
        (tmp_path / name).mkdir()
    agent = agent_with_state(start, tmp_path / "kept", "state-3-node")
    events = agent.post("/enrich/p", json={"n": 3, "who": "desk-9"}).json()["events"]
    assert events == [{"n": 1, "who": "desk-7"}, {"n": 2, "who": "***"}, {"n": 3, "who": "***"}]

    with closing(sqlite3.connect(tmp_path / "edited/state.sqlite")) as database:
        database.executescript(Path(__file__).with_name("state-3-node").joinpath("state.sql").read_text())
    (tmp_path / "p.yaml").write_text("[]")
    [failure] = start("--pipelines", ".", "--state", "edited").post("/enrich/p", json=[]).json()["errors"]
    assert failure["input"] == {"state": {"held": events[:2]}}
