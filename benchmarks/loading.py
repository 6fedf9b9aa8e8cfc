"""An access log through its suggested pipeline, into PostgreSQL and into Parquet."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import duckdb
import psycopg
import pyarrow.parquet as pq

from benchmarks import data, servers
from benchmarks.footprint import peak_of, write_copies
from benchmarks.servers import AGENT, MB
from tests.services import Database, Postgresql

_EVENTS, _IN_A_REQUEST = 500_000, 2000


def run(folder: Path, rounds: int) -> None:
    (folder / "log").write_bytes(data.access_log(_EVENTS))
    (folder / "pipelines").mkdir()
    _agent(folder, "scrutinize", "log", "--sample", "1M", "--save", "pipelines/access.yaml")
    with Postgresql() as server:
        _into_postgresql(folder, server.new_database(), min(rounds, 3))
    _into_parquet(folder)


def _agent(folder: Path, *arguments: str) -> None:
    subprocess.run([AGENT, *arguments], cwd=folder, check=True, capture_output=True)


def _into_postgresql(folder: Path, database: Database, rounds: int) -> None:
    def rate(load: Callable[[], object]) -> float:
        database.rows("TRUNCATE events")  # so that it forgets the file too
        started = time.perf_counter()
        load()
        seconds = time.perf_counter() - started
        if database.values("SELECT count(DISTINCT timestamp) FROM events") != [_EVENTS]:
            raise SystemExit("The table lacks events.")
        return _EVENTS / seconds

    def copy_alone() -> None:
        with (
            psycopg.connect(database.url) as connection,
            connection.cursor().copy("COPY events FROM STDIN") as copy,
        ):
            copy.write(rows)

    command = partial(_agent, folder, "enrich", "access", "log", "--output", database.url)
    command()
    with (
        psycopg.connect(database.url) as connection,
        connection.cursor().copy("COPY events TO STDOUT") as copy,
    ):
        rows = b"".join(map(bytes, copy))
    (folder / "feeds.yaml").write_text(json.dumps({"web": {"pipeline": "access", "to": database.url}}))
    lines = (folder / "log").read_bytes().splitlines(keepends=True)
    bodies = [b"".join(lines[at : at + _IN_A_REQUEST]) for at in range(0, _EVENTS, _IN_A_REQUEST)]
    with servers.agent(folder, "--feeds", "feeds.yaml") as server, ThreadPoolExecutor(2) as pool:
        loads: dict[str, Callable[[], object]] = {
            "agent enrich, with its start": command,
            f"a feed, in requests of {_IN_A_REQUEST:,} lines": lambda: list(
                pool.map(partial(server.ask, "POST", "/feeds/web"), bodies)
            ),
            "COPY alone, of the finished rows": copy_alone,
        }
        rates = [[rate(load) for load in loads.values()] for _ in range(rounds)]
    for name, measured in zip(loads, zip(*rates, strict=True), strict=True):
        print(
            f"- {len(database.columns())} columns, {name}: {statistics.median(measured):,.0f} events a second"
        )


def _into_parquet(folder: Path) -> None:
    write_copies(folder / "big", (folder / "log").read_bytes(), 10**9 + (folder / "log").stat().st_size)
    size, started = (folder / "big").stat().st_size, time.perf_counter()
    peak = peak_of([AGENT, "enrich", "access", "big", "--output", "big.parquet"], folder)
    seconds, written = time.perf_counter() - started, pq.read_metadata(folder / "big.parquet")
    if duckdb.execute(
        "SELECT count(status) FROM read_parquet(?)", [str(folder / "big.parquet")]
    ).fetchone() != (_EVENTS * size // (folder / "log").stat().st_size,):
        raise SystemExit("The Parquet file lacks events.")
    print(
        f"- {size / MB:,.0f} MB into Parquet: {peak / MB:.0f} MB at the peak, {seconds:.0f} s, "
        f"{written.num_rows:,} rows in {written.num_row_groups} row groups"
    )
