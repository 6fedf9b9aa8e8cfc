"""A mean by minute and sensor, beside bytewax and DuckDB. Each reads the same JSON lines and writes its windows."""

import json
import math
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import data
from benchmarks.servers import AGENT
from benchmarks.suggested import cpu_seconds

_EVENTS = 500_000
_WINDOW = "- window: {time: ts, size: 1m, grace: 5s, by: [sensor], compute: {mean: mean(temp), n: count()}}\n"
# Its clock stands still, as it would otherwise take the events of an old file for late.
_BYTEWAX = """
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
import bytewax.operators as op, bytewax.operators.windowing as win, msgspec
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow
from bytewax.testing import run_main

epoch, minute = datetime(1970, 1, 1, tzinfo=UTC), timedelta(minutes=1)
flow = Dataflow("means")
events = op.map("read", op.input("in", flow, FileSource("readings.jsonl", batch_size=5000)), msgspec.json.decode)
clock = win.EventClock(
    lambda event: datetime.fromisoformat(event["ts"]), timedelta(seconds=5), lambda: epoch, lambda time: None
)
sums = win.fold_window(
    "sum", op.key_on("key", events, lambda event: event["sensor"]), clock, win.TumblingWindower(minute, epoch),
    lambda: (0, 0.0), lambda sums, event: (sums[0] + 1, sums[1] + event["temp"]),
    lambda one, other: (one[0] + other[0], one[1] + other[1]), ordered=False,
)

def line(window):
    sensor, (number, (n, total)) = window
    start = f"{epoch + number * minute:%Y-%m-%dT%H:%M:%SZ}"
    return "all", json.dumps({"start": start, "sensor": sensor, "mean": total / n, "n": n})

Path("bytewax.jsonl").write_text("")
op.output("out", op.map("line", sums.down, line), FileSink(Path("bytewax.jsonl")))
run_main(flow)
"""
_DUCKDB = """
import duckdb
duckdb.sql('''SET threads = 1; COPY (
    SELECT strftime(date_trunc('minute', ts), '%Y-%m-%dT%H:%M:%SZ') AS start, sensor, avg(temp) AS mean, count(*) AS n
    FROM read_json('readings.jsonl', columns = {ts: 'timestamp', sensor: 'text', temp: 'double'}) GROUP BY ALL
) TO 'duckdb.jsonl' ''')
"""


def run(folder: Path, rounds: int, python: Path) -> None:
    (folder / "readings.jsonl").write_bytes(data.readings(_EVENTS))
    scrutinize = [AGENT, "scrutinize", "readings.jsonl", "--save", "suggested.yaml"]
    subprocess.run(scrutinize, cwd=folder, check=True, capture_output=True)
    steps, shape = (folder / "suggested.yaml").read_text().split("\nshape:")
    (folder / "p.yaml").write_text(f"{steps}\n{_WINDOW}shape:{shape}")
    lines = {
        "agent": [AGENT, "enrich", "p.yaml", "readings.jsonl", "--output", "agent.jsonl"],
        "bytewax": [str(python), "-c", _BYTEWAX],
        "duckdb": [sys.executable, "-c", _DUCKDB],
    }
    measured = [{who: cpu_seconds(line, folder) for who, line in lines.items()} for _ in range(rounds)]
    ours, *others = (_windows_in(folder / f"{who}.jsonl") for who in lines)
    if not all(_are_alike(ours, theirs) for theirs in others):
        raise SystemExit("The windows differ.")
    seconds = {who: statistics.median(each[who] for each in measured) for who in lines}
    print(f"- {_EVENTS:,} events into {len(ours):,} windows, in seconds of CPU:")
    for who, own in seconds.items():
        print(f"  - {who}: {own:.2f}, which is {own / seconds['bytewax']:.2f} of bytewax's")


def _windows_in(file: Path) -> list[tuple[str, str, int, float]]:
    windows = map(json.loads, file.read_text().splitlines())
    return sorted((each["start"], each["sensor"], each["n"], each["mean"]) for each in windows)


def _are_alike(ours: list[tuple[str, str, int, float]], theirs: list[tuple[str, str, int, float]]) -> bool:
    pairs = zip(ours, theirs, strict=False)
    return len(ours) == len(theirs) and all(a[:3] == b[:3] and math.isclose(a[3], b[3]) for a, b in pairs)
