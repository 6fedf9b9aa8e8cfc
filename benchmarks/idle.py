"""What feeds cost while nothing comes."""

import json
import time
from pathlib import Path

from benchmarks import servers
from benchmarks.servers import MB
from tests.services import Kafka, Mosquitto, free_port

_FEEDS, _FILES = 50, 20_000
_SETTLING_SECONDS, _SECONDS = 10, 60


def run(folder: Path) -> None:
    print("| Idle | MB | % of a core |\n| --- | --- | --- |")
    (folder / "pipelines").mkdir()
    (folder / "pipelines/p.yaml").write_text("{source: {format: jsonl}, steps: []}")
    for number in range(_FEEDS):
        (folder / f"{number}.log").write_text('{"n": 1}\n')
    _measure(folder, f"{_FEEDS} followed files", [f"{number}.log" for number in range(_FEEDS)], _FEEDS)
    _measure(
        folder, f"{_FEEDS} syslog ports", [f"syslog://127.0.0.1:{free_port()}" for _ in range(_FEEDS)], 0
    )
    with Mosquitto(folder) as broker:
        _measure(folder, f"{_FEEDS} MQTT topics", [f"{broker.url}/t{number}" for number in range(_FEEDS)], 0)
    with Kafka() as kafka:
        for number in range(_FEEDS):
            kafka.publish(f"t{number}", [b'{"n": 1}'])
        _measure(
            folder, f"{_FEEDS} Kafka topics", [f"{kafka.url}/t{number}" for number in range(_FEEDS)], _FEEDS
        )
    (folder / "drop").mkdir()
    for number in range(_FILES):
        (folder / f"drop/{number}.jsonl").write_text(f'{{"n": {number}}}\n')
    _measure(folder, f"A folder of {_FILES:,} finished files", ["drop"], _FILES)


def _measure(folder: Path, title: str, inputs: list[str], records: int) -> None:
    feeds = {
        f"f{n}": {"pipeline": "p", "from": each, "to": f"out/{n}.jsonl"} for n, each in enumerate(inputs)
    }
    (folder / "feeds.yaml").write_text(json.dumps(feeds))
    with servers.agent(folder, "--workers", "2", "--feeds", "feeds.yaml") as server:
        while (
            sum(each["counts"]["received"] for each in json.loads(server.ask("GET", "/status"))["feeds"])
            < records
        ):
            time.sleep(1)
        time.sleep(_SETTLING_SECONDS)
        before = server.cpu_seconds()
        time.sleep(_SECONDS)
        print(
            f"| {title} | {server.memory() / MB:.0f} | {100 * (server.cpu_seconds() - before) / _SECONDS:.1f} |",
            flush=True,
        )
