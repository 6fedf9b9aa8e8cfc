import gzip
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.helpers import ROOT
from tests.running import RunningAgent, eventually
from tests.service.plugins import TALLY, TICKETS


def test_a_hang_is_stopped_and_named(start, plugins):
    agent = start(
        "--timeout",
        1.5,
        "--workers",
        1,
        "--path",
        plugins(tally=TALLY, tickets=TICKETS, recognizer="tickets.Ticket"),
    )
    replies = {
        "step 2, node (tally.Tally)": agent.enrich("|drop('a') @tally()", [{"until": "never"}]),
        "step 1, parse": agent.enrich("|parse('a').regex('(?P<a>(a+)+$)')", [{"a": "a" * 60 + "!"}]),
        "recognizer tickets.Ticket": agent.post("/scrutinize", content="a,b\n1,hang\n"),
    }
    for named, reply in replies.items():
        assert reply.status_code == 504
        assert named in reply.json()["detail"]
    assert agent.enrich("@tally()", [{}]).json()["events"] == [{"seen": 1}]
    assert 'agent_worker_restarts_total{reason="timeout"} 3.0' in agent.get("/metrics").text


def test_a_stateful_pipeline_sees_requests_in_turn_in_a_worker_of_its_own(start, plugins):
    agent = start("--max-stateful", 2, "--path", plugins(tally=TALLY))
    for name in "abc":
        agent.save(name, "@tally()")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: agent.post("/enrich/a", json=[{}, {}]).json()["events"], range(20)))
    assert sorted((first["seen"], second["seen"]) for first, second in replies) == [
        (n, n + 1) for n in range(1, 40, 2)
    ]

    crash = agent.post("/enrich/b", json={"crash": 1})
    assert (crash.status_code, "node (tally.Tally)" in crash.json()["detail"]) == (500, True)
    assert agent.enrich("@tally()", [{"crash": 1}]).status_code == 500
    assert agent.post("/enrich/b", json={}).json()["events"] == [{"seen": 1}]
    assert agent.enrich("a", [{}]).json()["events"] == [{"seen": 41}]
    assert "--max-stateful" in agent.post("/enrich/c", json={}).json()["detail"]


def test_a_full_queue_is_refused_and_sigterm_finishes_what_is_in_flight(start, plugins, tmp_path):
    agent = start("--workers", 1, "--max-queue", 0, "--path", plugins(tally=TALLY))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(agent.enrich, "@tally()", [{"started": "started", "until": "go"}])
        eventually((tmp_path / "started").exists)
        assert agent.get("/health").status_code == 200
        refused = agent.enrich([], [{}])
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        for process in (*psutil.Process(agent.process.pid).children(recursive=True), agent.process):
            process.send_signal(signal.SIGTERM)
        (tmp_path / "go").touch()
        assert slow.result().json()["events"] == [{"seen": 1}]
    assert agent.process.wait(20) == 0


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_workers_never_outlive_the_server(start):
    agent = start()
    family = psutil.Process(agent.process.pid).children(recursive=True)
    with ThreadPoolExecutor() as pool:
        pool.submit(agent.enrich, "|parse('a').regex('(?P<a>(a+)+$)')", [{"a": "a" * 60 + "!"}])
        eventually(lambda: any(worker["busy"] for worker in agent.get("/status").json()["workers"]))
        agent.process.kill()
    assert len(family) == 3
    eventually(lambda: not any(map(is_running, family)))


def test_the_agent_recovers_when_all_its_children_are_killed(start):
    agent = start()
    [template] = psutil.Process(agent.process.pid).children()
    template.kill()
    eventually(lambda: agent.get("/status").json()["worker_restarts"]["crash"] == 2)
    assert agent.enrich([], [{}]).status_code == 200


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    limits, folder = ("--max-body", "2K", "--max-depth", 5), tmp_path_factory.mktemp("limited")
    with RunningAgent(folder, *limits, env={"AGENT_MAX_COLUMNS": "3"}) as agent:
        yield agent


@pytest.mark.parametrize(
    ("body", "setting"),
    [
        (b"a" * 3000, "--max-body"),
        (gzip.compress(b"a\n" * 100_000), "--max-body"),
        ([b"a\n" * 400] * 10, "--max-body"),
        (b"a,b,c,d\n1,2,3,4\n", "--max-columns"),
        (b'{"a": 1, "b": 2, "c": 3, "d": 4}', "--max-columns"),
        (b"<a><b><c><d><e><f>1</f></e></d></c></b></a>", "--max-depth"),
    ],
    ids=["plain", "gzip", "chunked", "table", "json", "xml"],
)
def test_limits_name_their_setting(limited, body, setting):
    reply = limited.post("/scrutinize", content=body)
    assert (reply.status_code, setting in reply.json()["detail"]) == (413, True)


def test_a_short_soak():
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.soak", "--seconds", "6"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_worker_that_dies_while_idle_costs_no_request(start):
    agent = start("--workers", 1)
    for _ in range(5):
        psutil.Process(agent.get("/status").json()["workers"][0]["pid"]).kill()
        assert agent.enrich([], [{}]).status_code == 200


def test_a_request_that_makes_progress_outlasts_the_timeout_but_not_ten_of_them(start, plugins):
    slow = """
        import time
        from faxe import Faxe

        class Slow(Faxe):
            stateless = True

            def handle_point(self, point):
                time.sleep(point["data"].get("sleep", 0))
                self.emit(point)
        """
    agent = start("--timeout", 0.8, "--path", plugins(slow=slow))
    agent.save("p", [{"node": {"name": "slow"}}])
    batch = [{"sleep": 0.3, "padding": "x" * (300 << 10)}]  # more than one batch holds
    assert agent.post("/enrich/p", json=batch * 4).json()["counts"]["emitted"] == 4
    assert agent.post("/enrich/p", json=[*batch, {"sleep": 5}]).status_code == 504
    assert agent.post("/enrich/p", json=batch * 30).status_code == 504


def test_more_failures_than_a_reply_can_list_are_refused_with_a_reason_and_leave_no_state(start):
    agent = start("--max-errors", 2000)
    agent.save("p", [{"cast": {"field": "n", "type": "integer"}}, {"dedupe": {"fields": ["n"]}}])
    refusal = agent.post("/enrich/p", json=[{"n": "1"}, *[{"n": "x"}] * 100])
    assert refusal.status_code == 413
    assert "101 records, 100 failed" in refusal.text and "'x' is not a number" in refusal.text
    assert agent.post("/enrich/p", json=[{"n": "1"}]).json()["events"] == [{"n": 1}]
