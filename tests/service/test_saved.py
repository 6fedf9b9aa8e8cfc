import json
import signal
import subprocess
import sys

import pytest

from agent.runtime.saved import folder as saved
from tests.running import RunningAgent, eventually
from tests.service.plugins import TALLY

CAST = "def field = 'n'\n|cast(field).type(integer)"


def test_saving_serving_and_deleting(start, tmp_path):
    agent = start()
    assert agent.put("/pipelines/n", content=CAST).status_code == 201
    assert agent.put("/pipelines/n", content="|cats()").status_code == 422
    assert agent.post("/enrich/n", content='{"n": "1"}\n{"n": "2"}').json()["events"] == [{"n": 1}, {"n": 2}]
    assert agent.enrich("n", [{"n": "3"}]).json()["events"] == [{"n": 3}]
    assert agent.get("/pipelines").json()["pipelines"][0]["counts"]["emitted"] == 3

    assert agent.put("/pipelines/n", json=agent.get("/pipelines/n").json()).status_code == 200
    assert [file.name for file in (tmp_path / "pipelines").glob("[!.]*")] == ["n.json"]
    assert start("--state", "own").post("/enrich/n", json=[{"n": "4"}]).json()["events"] == [{"n": 4}]
    assert agent.delete("/pipelines/n").status_code == 204
    assert agent.post("/enrich/n", json={}).status_code == 404
    assert not any((tmp_path / "pipelines").glob("[!.]*"))


def test_data_is_read_by_the_source_and_never_guessed_at(served):
    served.save("table", served.post("/scrutinize", content="n;tag\n1;a\n2;b\n").json()["pipeline"])
    served.save("bare", CAST)
    assert served.post("/enrich/table", content="3;c\n").json()["events"] == [{"n": 3, "tag": "c"}]
    assert served.post("/enrich/table", json={"n": "4"}).json()["events"] == [{"n": 4}]
    assert served.post("/enrich/bare", content="n;tag\n1;a\n").json()["counts"]["failed"] == 2


@pytest.mark.parametrize("name", ["..%2Fout", "%2E%2E", ".hidden", "a%5Cb", "a%00b", "x" * 300])
def test_a_name_cannot_leave_the_folder(served, name):
    before = set(served.folder.rglob("*"))
    assert served.put(f"/pipelines/{name}", content=CAST).status_code in (400, 404)
    assert set(served.folder.rglob("*")) == before


SAVE_AND_BE_KILLED = """
import os, pathlib, signal, sys, time
from agent.runtime.saved import folder as saved

for attempt in range(8):
    folder = pathlib.Path(sys.argv[1], str(attempt))
    child = os.fork()
    while not child:
        for letter, suffix in ((b"a", ".yaml"), (b"b", ".json")):
            saved.save(folder, "p", letter * 300_000, suffix)
    while not saved.saved_files(folder):
        assert os.waitpid(child, os.WNOHANG) == (0, 0)
        time.sleep(0.001)
    time.sleep(attempt / 300)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
"""


def test_a_save_that_is_killed_leaves_one_whole_file(tmp_path):
    subprocess.run([sys.executable, "-c", SAVE_AND_BE_KILLED, tmp_path], check=True, timeout=120)
    for attempt in range(8):
        files = saved.saved_files(tmp_path / str(attempt))
        assert saved.read_saved(files["p"]) in (b"a" * 300_000, b"b" * 300_000)


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    """An agent that found a good and a broken file at its start, has lookups, and watches no drift."""
    folder = tmp_path_factory.mktemp("configured")
    (folder / "pipelines").mkdir()
    (folder / "pipelines/good.dfs").write_text(CAST)
    (folder / "pipelines/later.yaml").write_text("version: 2\nsteps: []")
    with RunningAgent(folder, "--lookups", folder, "--workers", 1, "--no-drift") as agent:
        yield agent


def test_a_broken_file_does_not_take_the_others_down(configured):
    assert configured.post("/enrich/good", json={"n": "1"}).status_code == 200
    assert "later release" in configured.post("/enrich/later", json={}).json()["detail"]
    assert "later.yaml cannot be used" in configured.log


def test_a_signal_reloads_and_a_failed_reload_keeps_what_was_running(start, plugins, tmp_path):
    agent = start("--path", plugins(tally=TALLY))
    agent.save("count", "@tally()")

    def seen(**event):
        return agent.post("/enrich/count", json=event).json().get("events")

    assert seen() == [{"seen": 1}]
    (tmp_path / "pipelines/new.dfs").write_text(CAST)
    (tmp_path / "pipelines/count.dfs").write_text("@tally(")
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: agent.get("/pipelines/new").status_code == 200)
    assert seen() == [{"seen": 2}]

    plugins(tally="not python at all")
    agent.process.send_signal(signal.SIGHUP)
    assert "SyntaxError" in eventually(lambda: agent.get("/status").json()["reload_problems"])[0]
    assert (seen(), seen(crash=1), seen()) == ([{"seen": 3}], None, [{"seen": 4}])

    plugins(tally=TALLY.replace("+= 1", "+= 100"))
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: seen()[0]["seen"] > 100)


def test_reload_needs_no_signal(start, plugins, tmp_path):
    agent = start("--reload", "--path", plugins())
    plugins(tally=TALLY)
    (tmp_path / "pipelines").mkdir()
    (tmp_path / "pipelines/count.dfs").write_text("@tally()")
    eventually(lambda: agent.post("/enrich/count", json={}).status_code == 200)


def test_a_lookup_file_is_read_again_when_it_changes(configured):
    (sites := configured.folder / "sites.csv").write_text("code,town\n7,Leeds\n")
    configured.save("join", "|lookup('code').file('sites.csv')")
    for text, town in ((None, "Leeds"), ("code,town\n7,Harrogate\n", "Harrogate"), ("", "Harrogate")):
        if text is not None:
            sites.write_text(text)
        assert configured.post("/enrich/join", json={"code": 7}).json()["events"][0]["town"] == town


def feed(header, row, count=60):
    return header + "\n" + "".join(row.format(n=n) + "\n" for n in range(count))


def test_drift_and_its_revision(served):
    sample = feed("n,qty,site,note,email", "{n},4{n},north,ok,desk{n}@example.org")
    pipeline = served.post("/scrutinize?apply=mask:email", content=sample).json()["pipeline"]
    assert "example.org" not in json.dumps(pipeline)
    served.save("weights", pipeline)
    served.post("/enrich/weights", content=sample * 4)
    assert served.get("/pipelines/weights/drift").json()["drifted"] is False

    changed = feed("n,qty,note,email,due", "{n},4{n}.5,,desk{n}@example.org,25.03.2024")
    assert served.post("/enrich/weights", content=changed).json()["counts"]["failed"] == 60
    reply = served.get("/pipelines/weights/drift")
    drift = reply.json()
    assert "example.org" not in reply.text
    assert [[each["field"] for each in drift[key]] for key in ("new", "missing", "nulls")] == [
        ["due"],
        ["site"],
        ["note"],
    ]
    assert {"field": "qty", "was": "integer", "now": "decimal"}.items() <= drift["retyped"][0].items()
    reasons = [{"reason": drift["reasons"]["source"], "count": 60}]
    assert drift["failures"] == [{"step": "source", "count": 60, "reasons": reasons}]

    served.save("weights", drift["pipeline"])
    event = served.post("/enrich/weights", content=changed).json()["events"][0]
    assert event == {"n": 0, "qty": 40.5, "note": None, "email": "***", "due": "2024-03-25"}
    assert served.get("/pipelines/weights/drift").json()["drifted"] is False


def test_drift_sees_a_late_json_key_and_a_new_log_layout(served):
    served.save("late", served.post("/scrutinize", content='{"n": 1}\n' * 100).json()["pipeline"])
    served.post("/enrich/late", content='{"n": 1}\n' * 1150 + '{"n": "one", "coupon": "C1"}\n' * 50)
    drift = served.get("/pipelines/late/drift").json()
    assert (drift["new"][0]["field"], drift["retyped"][0]["now"]) == ("coupon", "text")

    old, new = (
        feed("", f"2024-05-14 09:00:01 {header} job {{n}} is done") for header in ("INFO [main]", "<7> WARN")
    )
    served.save("log", served.post("/scrutinize", content=old).json()["pipeline"])
    assert served.post("/enrich/log", content=new).json()["counts"]["failed"] == 60
    served.save("log", served.get("/pipelines/log/drift").json()["pipeline"])
    assert served.post("/enrich/log", content=old + new).json()["counts"]["emitted"] == 120


def test_drift_can_be_switched_off(configured):
    assert "--no-drift" in configured.get("/pipelines/good/drift").json()["detail"]


def revised(agent, sample, query, *bodies):
    """The drift report after these bodies, once its revision has been taken."""
    agent.save("feed", agent.post("/scrutinize", params=query, content=sample).json()["pipeline"])
    for body in bodies:
        agent.post("/enrich/feed", content=body)
    drift = agent.get("/pipelines/feed/drift").json()
    agent.delete("/pipelines/feed")
    agent.save("feed", drift["pipeline"])
    return drift


@pytest.mark.parametrize(
    ("later", "row", "event"),
    [
        (
            "id;day;sum\n1;03/04/2024;5\n2;03/04/2024;6\n",
            "1;03/04/2024;5",
            {"id": 1, "day": "2024-04-03", "sum": 5},
        ),
        (
            "1,03/04/2024,oops\n" + "1,03/04/2024,5\n" * 9,
            "1,03/04/2024,5",
            {"id": 1, "day": "2024-04-03", "sum": 5},
        ),
        ("1,2024-05-06,5\n", "1,2024-05-06,5\n1,03/04/2024,5", {"id": 1, "day": "2024-04-03", "sum": 5}),
        ("1,04/25/2024,5\n", "1,03/04/2024,5", {"id": 1, "day": "2024-04-03", "sum": 5}),
        ("1,03/04/2024,large\n" * 20, "1,03/04/2024,large", {"id": 1, "day": "2024-04-03", "sum": "large"}),
    ],
    ids=["delimiter", "stray value", "second format", "other order", "now text"],
)
def test_a_revision_widens_and_never_reinterprets(served, later, row, event):
    assert revised(served, "id,day,sum\n1,03/04/2024,5\n", {"order.day": "dmy"}, later)["drifted"]
    result = served.post("/enrich/feed", content=row).json()
    assert (result["events"][-1], result["errors"]) == (event, [])


def test_a_revision_carries_the_year_that_the_feed_has_reached(served):
    lines = [f"{month} 11 08:00:00 gate cron[1]: ran\n" for month in ("Dec", "Jan", "Jul", "Nov")]
    revised(served, lines[0], {"year.timestamp": 2025}, *lines)
    assert (
        served.post("/enrich/feed", content=lines[3]).json()["events"][0]["timestamp"]
        == "2026-11-11T08:00:00"
    )


def test_drift_of_a_hand_written_pipeline_that_is_given_uploads(served):
    served.save("by-hand", "|rename('a').as('b') |cast('b').type('integer')")
    served.post("/enrich", files={"pipeline": "by-hand", "file": "a,c\n1,x\n1.5,y\n"})
    assert served.get("/pipelines/by-hand/drift").json()["pipeline"]["steps"][1]["cast"]["type"] == "decimal"
