"""A table upserted into PostgreSQL, beside dlt with Arrow. The CPU is that of the client and the server together."""

import os
import statistics
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks import data
from benchmarks.servers import AGENT
from tests.services import Database, Postgresql

_SIZE = 30 * 10**6
_DLT = """
import sys, dlt, pyarrow as pa, pyarrow.csv as csv
options = csv.ConvertOptions(column_types={"zip": pa.string()}, null_values=[""])
table = dlt.destinations.postgres(sys.argv[2])
dlt.pipeline("upserting", sys.argv[3], destination=table, dataset_name="theirs").run(
    csv.read_csv(sys.argv[1], convert_options=options), table_name="events", primary_key="id",
    write_disposition={"disposition": "merge", "strategy": "upsert"}, loader_file_format="csv",
)
"""
_SUMS = (
    "SELECT count(*), sum(id), sum(quantity), sum(price::numeric), count(score), max(due), min(zip) FROM {}"
)


def run(folder: Path, rounds: int, python: Path) -> None:
    header, *rows = data.table(_SIZE, style="plain").splitlines(keepends=True)
    rows = list({row.partition(b",")[0]: row for row in rows}.values())  # one row for each key
    (folder / "new.csv").write_bytes(b"".join([header, *rows]))
    (folder / "changed.csv").write_bytes(b"".join([header, *rows]).replace(b",true,", b",false,"))
    subprocess.run(
        [AGENT, "scrutinize", "new.csv", "--save", "p.yaml"], cwd=folder, check=True, capture_output=True
    )
    with Postgresql() as server:
        measured = [_round(folder, python, server.new_database(), number) for number in range(rounds)]
    for file, title in (("new.csv", "into a new table"), ("changed.csv", "every row there already")):
        ours, theirs = (statistics.median(each[file, who] for each in measured) for who in ("agent", "dlt"))
        print(
            f"- {len(rows):,} rows, {title}: agent {ours:.2f} s of CPU, dlt {theirs:.2f} s; {ours / theirs:.2f}"
        )


def _round(folder: Path, python: Path, database: Database, number: int) -> dict[tuple[str, str], float]:
    seconds, with_password = {}, database.url.replace("tester", "tester:unused")  # dlt insists on one
    for file in ("new.csv", "changed.csv"):
        lines = {
            "agent": [AGENT, "enrich", "p.yaml", file, "--output", f"{database.url}?mode=upsert&key=id"],
            "dlt": [python, "-c", _DLT, file, with_password, f"dlt{number}"],
        }
        for who, line in lines.items():
            seconds[file, who] = _cpu_of(line, folder, database)
        if database.rows(_SUMS.format("events")) != database.rows(_SUMS.format("theirs.events")):
            raise SystemExit("The two tables differ.")
    return seconds


def _cpu_of(line: list[str | Path], folder: Path, database: Database) -> float:
    def so_far() -> float:
        time.sleep(0.5)  # for the server to reap the connection's process
        server = psutil.Process(database.server.pid)
        running = sum(sum(each.cpu_times()[:4]) for each in [server, *server.children()])
        return running + os.times().children_user + os.times().children_system

    database.rows("ALTER SYSTEM SET autovacuum = off")  # or one's rows would be tidied at the other's cost
    database.rows("SELECT pg_reload_conf(); CHECKPOINT")
    before = so_far()
    if (done := subprocess.run(line, cwd=folder, capture_output=True, text=True)).returncode:
        raise SystemExit(done.stderr)
    return so_far() - before
