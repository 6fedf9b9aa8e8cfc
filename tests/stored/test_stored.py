"""What each release saved keeps opening. The folders were written by that release, and are never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.running import command

CASES = sorted(file.parent for file in Path(__file__).parent.glob("*/*/events.jsonl"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_stored_pipeline_gives_the_same_events_and_table(case):
    [pipeline], [data] = case.glob("pipeline.*"), case.glob("input.*")
    done = command("enrich", pipeline, data)
    assert (done.returncode, done.stdout) == (0, (case / "events.jsonl").read_text("utf-8")), done.stderr
    if (case / "table.sql").exists():
        done = command("export", pipeline, "--format", "postgresql")
        assert done.stdout == (case / "table.sql").read_text("utf-8"), done.stderr


def test_stored_state_goes_on(start, tmp_path):
    case = Path(__file__).parent / "state-1"
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.executescript((case / "state.sql").read_text())
    agent = start("--pipelines", case / "pipelines", "--path", case / "plugins", "--state", tmp_path)
    events = agent.post("/enrich/totals", json={"at": "Aug 2", "part": "bolt", "weight": 1}).json()["events"]
    assert events == [{"at": "2026-08-02", "part": "bolt", "weight": 1, "total": 4.5}]
