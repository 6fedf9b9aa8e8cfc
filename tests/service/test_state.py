"""A saved pipeline's state, through the real process and the real file."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agent.engine.store import Database
from agent.errors import AgentError
from tests.running import command, eventually
from tests.service.plugins import TALLY

STEPS = "@tally() |cast('seen').type('integer')"


def seen(agent, name="count", **event):
    reply = agent.post(f"/enrich/{name}", json=event)
    return reply.json()["events"][0]["seen"] if reply.status_code == 200 else reply.status_code


def restarted(agent, start, *arguments):
    agent.process.kill()
    agent.process.wait()
    return start(*arguments)


def test_state_survives_a_kill_a_crash_and_an_edit_outside_the_steps(start, plugins, tmp_path):
    path = ("--path", plugins(tally=TALLY))
    agent = start(*path)
    agent.save("count", STEPS)
    assert [seen(agent), seen(agent, crash=1), seen(agent)] == [1, 500, 2]
    agent = restarted(agent, start, *path)
    assert seen(agent) == 3
    (tmp_path / "pipelines/count.dfs").write_text(f"% counts\n{STEPS}")
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: "counts" in agent.get("/pipelines/count", headers={"Accept": "text/plain"}).text)
    assert (seen(agent), agent.get("/status").json()["state"]["problem"]) == (4, None)
    assert (tmp_path / "pipelines/.state/state.sqlite").stat().st_mode & 0o077 == 0


def test_a_step_keeps_its_state_until_it_is_edited_or_deleted(start, plugins, tmp_path):
    arguments = ("--path", plugins(tally=TALLY), "--state", tmp_path / "elsewhere")
    agent = start(*arguments)
    agent.save("count", f"|dedupe('id') {STEPS}")
    seen(agent, id=1)
    agent.save("count", "|drop('x') |dedupe('key') @tally()")
    assert (seen(agent, id=1), agent.get("/pipelines").json()["pipelines"][0]["resets"]) == (2, 1)
    assert "had state in step 1, dedupe. That state was reset" in agent.log
    agent.delete("/pipelines/count")
    agent.save("count", "@tally()")
    assert [seen(agent), seen(agent)] == [1, 2]
    (tmp_path / "pipelines/count.dfs").write_text(STEPS)
    assert seen(restarted(agent, start, *arguments)) == 3


def test_a_request_that_is_refused_halfway_leaves_no_trace(start, plugins):
    agent = start("--path", plugins(tally=TALLY), "--max-columns", 3)
    agent.save(
        "count",
        {"source": {"format": "delimited", "long_rows": "keep"}, "steps": [{"node": {"name": "tally"}}]},
    )
    body = "a,b\n" + f"1,{'x' * 1000}\n" * 400 + "1,2,3,4,5\n"
    assert (agent.post("/enrich/count", content=body).status_code, seen(agent)) == (413, 1)


def test_the_year_survives_a_restart(start):
    agent = start()
    agent.save("log", "|timestamp('at').format('%b %d').year(2025)")
    agent.post("/enrich/log", json=[{"at": "Dec 30"}, {"at": "Jan 2"}, {"at": "May 2"}])
    assert restarted(agent, start).post("/enrich/log", json={"at": "Sep 2"}).json()["events"] == [
        {"at": "2026-09-02"}
    ]


def test_with_no_folder_to_write_to_state_stays_in_memory(start, plugins, tmp_path):
    (tmp_path / "file").touch()
    agent = start("--path", plugins(tally=TALLY), "--state", tmp_path / "file/state")
    agent.save("count", STEPS)
    assert [seen(agent), seen(agent, crash=1), seen(agent)] == [1, 500, 2]
    assert (agent.get("/status").json()["state"]["kept_in"], "State stays in memory" in agent.log) == (
        "memory",
        True,
    )


def test_nothing_is_answered_that_was_not_committed(start, plugins, tmp_path):
    path = ("--path", plugins(tally=TALLY))
    agent = start(*path)
    agent.save("count", STEPS)
    seen(agent)
    with closing(
        sqlite3.connect(tmp_path / "pipelines/.state/state.sqlite", isolation_level=None)
    ) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'disk full'); END"
        )
        assert seen(agent) == 507
        database.execute("DROP TRIGGER full")
    assert seen(agent) == 2


def test_a_second_agent_does_not_start_on_the_same_state(start, tmp_path):
    start().save("p", "[]")
    (tmp_path / "in").touch()
    lines = [("--port", 0), ("enrich", "|keep('n')", "in", "--follow", "--state", "pipelines/.state")]
    with ThreadPoolExecutor() as threads:  # each waits a while for the first agent to let go
        ends = list(threads.map(lambda line: command(*line, cwd=tmp_path), lines))
    for done in ends:
        assert (done.returncode, "Another agent is using pipelines/.state" in done.stderr) == (2, True)


def test_a_locked_file_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.engine.store._LOCK_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "state.sqlite", isolation_level=None)) as database:
        database.execute("BEGIN EXCLUSIVE")
        with pytest.raises(AgentError, match="is locked by another program") as said:
            Database(tmp_path / "state.sqlite")
    assert "away" not in str(said.value)


def test_a_file_that_cannot_be_used_stops_the_start(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.execute("PRAGMA user_version = 4")
    assert "later release" in command("--port", 0, "--state", tmp_path, cwd=tmp_path).stderr
    (tmp_path / "state.sqlite").write_text("not a database, but long enough to be read as one" * 9)
    with pytest.raises(AgentError, match="cannot be read"):
        Database(tmp_path / "state.sqlite")
