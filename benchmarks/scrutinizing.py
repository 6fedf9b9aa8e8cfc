"""Scrutinizing over HTTP, beside DuckDB; and how the time grows with the input."""

import json
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path

import duckdb

from benchmarks import data, servers


def medians(
    rounds: int, *works: Callable[[], object], clocks: Sequence[Callable[[], float]] = ()
) -> list[float]:
    """Seconds for each, by its own clock or else by the wall's. They take turns, after one round to warm up."""

    def timed(work: Callable[[], object], clock: Callable[[], float]) -> float:
        started = clock()
        work()
        return clock() - started

    results = [list(map(timed, works, clocks or repeat(time.perf_counter))) for _ in range(rounds + 1)]
    return [statistics.median(each) for each in zip(*results[1:], strict=True)]


def _duckdb(file: Path) -> list[tuple[object, ...]]:
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("FROM sniff_csv(?)", [str(file)]).fetchall()
        return database.execute("SUMMARIZE FROM read_csv(?)", [str(file)]).fetchall()


def run(folder: Path, rounds: int, samples: Path | None) -> None:
    with servers.agent(folder, "--workers", "1") as server:
        scrutinize = partial(server.ask, "POST", "/scrutinize")
        for megabytes in (1, 10, 60):
            body, file = data.table(megabytes * 10**6), folder / "table.csv"
            file.write_bytes(body)
            report, summary = json.loads(scrutinize(body)), _duckdb(file)
            found = [(column["name"], report["proof"]["counts"]["emitted"]) for column in report["columns"]]
            if found != [(row[0], row[10]) for row in summary] or report["columns"][0]["max"] != int(
                str(summary[0][3])
            ):
                raise SystemExit("The agent and DuckDB disagree about the table.")
            ours, theirs = medians(
                rounds,
                partial(scrutinize, body),
                partial(_duckdb, file),
                clocks=(server.cpu_seconds, time.process_time),
            )
            print(f"- {megabytes} MB: {ours:.2f} s of CPU, DuckDB {theirs:.2f} s: {ours / theirs:.2f} times")
        files = [file.read_bytes() for file in sorted(samples.iterdir())] if samples else []
        bodies = [body for body in files if 48 << 10 <= len(body) <= 64 << 10] or [data.table(64 << 10)]
        times = medians(1, *(partial(scrutinize, body) for body in bodies))
        print(f"- {len(bodies)} files of 48 to 64 KiB: median {statistics.median(times) * 1000:.0f} ms")

        def long_lines(length: int) -> bytes:
            return b"".join(
                b"2025-03-01 09:00:%02d INFO [main] %s\n" % (n, b"pump %d late " % n * length)
                for n in range(50)
            )

        growth = {
            "rows": (data.table(400_000), data.table(4_000_000)),
            "columns": (data.table(200_000, 2), data.table(2_000_000, 20)),
            "line length": (long_lines(1000), long_lines(10_000)),
        }
        for name, pair in growth.items():
            small, large = medians(rounds, *(partial(scrutinize, body) for body in pair))
            print(f"- ten times the {name}: {large / small:.1f} times the time")
