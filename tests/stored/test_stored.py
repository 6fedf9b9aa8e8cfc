"""What each release saved keeps opening. The folders were written by that release, and are never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.running import command, lines_in

CASES = sorted(file.parent for file in Path(__file__).parent.glob("*/*/events.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_stored_pipeline_gives_the_same_events_and_table(case):
    [pipeline], [data] = case.glob("pipeline.*"), case.glob("input.*")
    done = command("enrich", pipeline, data)
    assert (done.returncode, done.stdout) == (0, (case / "events.jsonl").read_text("utf-8")), done.stderr
    if (case / "table.sql").exists():
        done = command("export", pipeline, "--format", "postgresql")
        assert done.stdout == (case / "table.sql").read_text("utf-8"), done.stderr


def agent_with_state(start, folder, name):
    case = Path(__file__).parent / name
    with closing(sqlite3.connect(folder / "state.sqlite")) as database:
        database.executescript((case / "state.sql").read_text())
    return start("--pipelines", case / "pipelines", "--path", case / "plugins", "--state", folder)


def test_stored_state_goes_on(start, tmp_path):
    agent = agent_with_state(start, tmp_path, "state-1")
    events = agent.post("/enrich/totals", json={"at": "Aug 2", "part": "bolt", "weight": 1}).json()["events"]
    assert events == [{"at": "2026-08-02", "part": "bolt", "weight": 1, "total": 4.5}]


def test_stored_digests_and_what_a_node_persisted_go_on(start, tmp_path):
    agent = agent_with_state(start, tmp_path, "state-1-branches")
    events = [{"id": "a", "size": 1.5}, {"id": {"b": [True, 10]}}, {"id": "c"}]
    assert agent.post("/enrich/new", json=events).json()["events"] == [{"id": "c", "count": 3}]


def test_a_stored_position_goes_on(feeds, tmp_path):
    stored, positions = Path(__file__).with_name("position-1"), tmp_path / "pipelines/.state/positions"
    positions.mkdir(parents=True)
    (positions / "f.json").write_text((stored / "f.json").read_text().replace("FOLDER", str(tmp_path)))
    (tmp_path / "app.log").write_bytes((stored / "app.log").read_bytes() + b'{"n": 3}\n')
    feeds("{source: {format: jsonl}, steps: []}", f={"from": "app.log", "to": "out.jsonl"}).wait_for(1)
    assert lines_in(tmp_path / "out.jsonl") == [{"n": 3}]
