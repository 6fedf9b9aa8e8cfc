"""python -m benchmarks.feedsoak: numbered events from a broker or a log to PostgreSQL, with both ends killed."""

import json
import random
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click
import psycopg

from benchmarks.servers import AGENT
from tests.services import Database, Kafka, Mosquitto, Postgresql

_PIPELINE = """
source: {format: jsonl}
steps:
  - cast: {field: n, type: integer}
  - node: {name: count}
  - set: {field: cost, to: n * 0.01}
shape: {n: {type: text}, note: {type: text}}
"""
_COUNT = """
from faxe import Faxe

class Count(Faxe):
    count = 0

    def handle_point(self, point):
        self.count += 1
        self.emit(point["data"] | {"count": self.count})
"""
_AT_A_TIME, _LINES_A_LOG = 2000, 50_000
_AHEAD = 40_000  # of the table; the mock cluster forgets all but the last 5 MB of a partition
_MISHAPS = 20
_STALLED_SECONDS = 120
_WRONG = """
SELECT count(*) FILTER (WHERE (note = 'é\t' || n AND cost = n * 0.01 AND _extra IS NULL) IS NOT TRUE)
       + abs(max(count) - count(*)) + count(*) - count(DISTINCT count)
FROM events"""


class _Log:
    """It is rotated as by logrotate, with its older files packed."""

    def __init__(self, folder: Path) -> None:
        self.url, self._lines = folder / "app.log", 0

    def publish(self, _: str, payloads: list[str]) -> None:
        with self.url.open("a") as file:
            file.writelines(f"{payload}\n" for payload in payloads)
        self._lines += len(payloads)
        if self._lines and not self._lines % _LINES_A_LOG:
            for old in self.url.parent.glob("app.log.*[0-9]"):
                subprocess.run(["gzip", old], check=True)
            self.url.rename(f"{self.url}.{self._lines}")
            self.url.touch()


class _Agent:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start()

    def _start(self) -> None:
        line = [AGENT, "--port", "0", "--workers", "1", "--feeds", "feeds.yaml", "--path", "."]
        self.process = subprocess.Popen(line, cwd=self._folder, stderr=subprocess.DEVNULL)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def kill_and_start(self) -> None:
        self.kill()
        self._start()


def _arrived(database: Database) -> int | None:
    with suppress(psycopg.Error):
        return int(database.values("SELECT count(DISTINCT n) FROM events")[0])
    return None


def _send_all(
    total: int, broker: Kafka | Mosquitto | _Log, database: Database, agent: _Agent
) -> tuple[int, int]:
    """Each mishap comes while events are flowing. Gives the numbers of kills and of restarts."""
    chance, sent, arrived, mishaps, last_news = random.Random(1), 0, 0, 0, time.monotonic()
    while arrived < total and time.monotonic() - last_news < _STALLED_SECONDS:
        if (now := _arrived(database) or arrived) > arrived:
            last_news = time.monotonic()
        arrived = now
        while sent < min(total, arrived + _AHEAD):
            numbers = range(sent, sent := min(total, sent + _AT_A_TIME))
            broker.publish("t", [json.dumps({"n": str(n), "note": f"é\t{n}"}) for n in numbers])
            if mishaps < _MISHAPS and arrived and sent > total * (mishaps + 1) / (_MISHAPS + 1):
                mishaps += 1
                time.sleep(chance.uniform(0, 0.3))
                if mishaps % 2:
                    agent.kill_and_start()
                else:
                    with database.server.down():
                        time.sleep(chance.uniform(0, 2))
        time.sleep(0.05)
    return (mishaps + 1) // 2, mishaps // 2


@click.command()
@click.option("--events", type=click.IntRange(100_000, 5_000_000), default=1_000_000, show_default=True)
@click.option(
    "--broker", "kind", type=click.Choice(["kafka", "mqtt", "file"]), default="kafka", show_default=True
)
def main(events: int, kind: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(Postgresql()).new_database()
        if kind == "file":
            (broker := _Log(folder)).publish("t", [])
        else:
            broker = stack.enter_context(
                Kafka() if kind == "kafka" else Mosquitto(folder, "max_queued_messages 0")
            )
            broker.publish("t", [b""])  # so that the topic is there
        (folder / "count.py").write_text(_COUNT)
        (folder / "pipelines").mkdir()
        (folder / "pipelines/p.yaml").write_text(_PIPELINE)
        feed = {
            "pipeline": "p",
            "from": "app.log" if kind == "file" else f"{broker.url}/t",
            "to": database.url,
        }
        (folder / "feeds.yaml").write_text(json.dumps({"f": feed}))
        stack.callback((agent := _Agent(folder)).kill)
        started = time.monotonic()
        while not database.values("SELECT to_regclass('_agent_batches')")[0]:
            assert time.monotonic() - started < _STALLED_SECONDS
            time.sleep(0.1)  # that table is made once the agent has subscribed
        kills, restarts = _send_all(events, broker, database, agent)
        [(rows, distinct)] = database.rows(
            f"SELECT count(*), count(DISTINCT n) FILTER (WHERE n < {events}) FROM events"
        )
        [wrong] = database.values(_WRONG)
    print(
        f"{events:,} events from {kind} in {time.monotonic() - started:.0f} s, with {kills} kills of the agent and "
        f"{restarts} of the database: {events - distinct:,} missing, {wrong:,} wrong, {rows - distinct:,} doubles"
    )
    has_doubles = rows > distinct and kind != "mqtt"
    raise SystemExit(int(distinct < events or wrong > 0 or has_doubles or not restarts))


if __name__ == "__main__":
    main()
