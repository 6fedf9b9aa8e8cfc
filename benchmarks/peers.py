"""Whole jobs beside the tools that people use for them: a table into Parquet, and logs taken apart."""

import json
import statistics
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import duckdb

from benchmarks import data
from benchmarks.servers import AGENT
from benchmarks.suggested import PLAIN_TABLE_QUERY, cpu_seconds, duckdb_line, save_with_its_pipeline

_TABLE_SIZE, _LOG_LINES = 30 * 10**6, 200_000
_DLT = """
import dlt, pyarrow as pa, pyarrow.csv as csv, shutil
shutil.rmtree("dlt", ignore_errors=True)
options = csv.ConvertOptions(column_types={"zip": pa.string()}, null_values=[""])
dlt.pipeline("table", "dlt/work", destination=dlt.destinations.filesystem("dlt"), dataset_name="lake").run(
    csv.read_csv("input", convert_options=options), table_name="events", loader_file_format="parquet"
)
"""
_PARQUET_FILES = ("agent.parquet", "duckdb.parquet", "dlt/lake/events/*.parquet", "tenzir.parquet")
_SUMS = (
    "SELECT count(*), sum(id), round(sum(price))::BIGINT, count(score), max(due)::DATE, min(sku) FROM '{}'"
)
_ACCESS_GROK = "%{COMBINEDAPACHELOG}"
_SYSLOG_GROK = (
    r"%{SYSLOGTIMESTAMP:timestamp} %{HOSTNAME:host} %{WORD:program}\[%{INT:pid:int}\]: %{GREEDYDATA:message}"
)
# Tenzir's grok patterns give the names of ECS.
_ACCESS_NAMES = {"clientip": "source.address", "timestamp": "timestamp", "request": "url.original"}
_SYSLOG_NAMES = {name: name for name in ("timestamp", "host", "program", "pid", "message")}

Lines = dict[str, list[str]]
"""Each contender's command."""


def run(folder: Path, rounds: int, python: Path) -> None:
    tenzir = str(python.with_name("tenzir"))
    print("| Job | CPU s | Peer | Its CPU s | Ratio |\n|" + " --- |" * 5)
    _table_into_parquet(folder, rounds, str(python), tenzir)
    _access_lines(folder, rounds, tenzir)
    _syslog(folder, rounds, tenzir)


def _table_into_parquet(folder: Path, rounds: int, python: str, tenzir: str) -> None:
    save_with_its_pipeline(data.table(_TABLE_SIZE, style="plain"), folder)
    lines = {
        "agent": [AGENT, "enrich", "p.yaml", "input", "--output", "agent.parquet"],
        "DuckDB": duckdb_line(PLAIN_TABLE_QUERY, "duckdb.parquet"),
        "dlt with Arrow": [python, "-c", _DLT],
        "Tenzir": [tenzir, 'from_file "input" { read_csv } | to_file "tenzir.parquet" { write_parquet }'],
    }
    _compare("A table of 30 MB into Parquet", lines, folder, rounds)
    if len({duckdb.sql(_SUMS.format(folder / name)).fetchall()[0] for name in _PARQUET_FILES}) > 1:
        raise SystemExit("The Parquet files differ.")


def _access_lines(folder: Path, rounds: int, tenzir: str) -> None:
    (folder / "input").write_bytes(data.access_log(_LOG_LINES))
    pipeline = {"source": {"format": "lines"}, "steps": [{"parse": {"grok": _ACCESS_GROK}}]}
    (folder / "p.yaml").write_text(json.dumps(pipeline))
    _compare(f"{_LOG_LINES:,} access lines by grok", _log_lines(tenzir, _ACCESS_GROK), folder, rounds)
    _check_logs(folder, _ACCESS_NAMES)


def _syslog(folder: Path, rounds: int, tenzir: str) -> None:
    """The agent also finds the values inside each message. Tenzir reads only the header."""
    save_with_its_pipeline(data.free_text_log(_LOG_LINES, "%b %d %H:%M:%S gate1 app[7]:"), folder)
    _compare(f"{_LOG_LINES:,} syslog lines with `params`", _log_lines(tenzir, _SYSLOG_GROK), folder, rounds)
    _check_logs(folder, _SYSLOG_NAMES)


def _log_lines(tenzir: str, grok: str) -> Lines:
    reading = f'from_file "input" {{ read_grok {json.dumps(grok)} }}'
    return {
        "agent": [AGENT, "enrich", "p.yaml", "input", "--output", "agent.jsonl"],
        "Tenzir": [tenzir, f'{reading} | to_file "tenzir.jsonl" {{ write_ndjson }}'],
    }


def _compare(job: str, lines: Lines, folder: Path, rounds: int) -> None:
    measured = [[cpu_seconds(line, folder) for line in lines.values()] for _ in range(rounds)]
    seconds = dict(zip(lines, map(statistics.median, zip(*measured, strict=True)), strict=True))
    ours = seconds.pop("agent")
    for peer, theirs in seconds.items():
        print(f"| {job} | {ours:.2f} | {peer} | {theirs:.2f} | {ours / theirs:.2f} |")


def _check_logs(folder: Path, names: dict[str, str]) -> None:
    """`names` gives Tenzir's name for each of the agent's fields that is compared."""
    ours = _values_in(folder / "agent.jsonl", list(names))
    theirs = _values_in(folder / "tenzir.jsonl", list(names.values()))
    for one, other in zip_longest(ours, theirs):
        if one != other:
            raise SystemExit(f"The agent and Tenzir disagree:\n{one}\n{other}")


def _values_in(file: Path, names: list[str]) -> Iterator[list[Any]]:
    with file.open("rb") as lines:
        yield from ([event[name] for name in names] for event in map(json.loads, lines))
