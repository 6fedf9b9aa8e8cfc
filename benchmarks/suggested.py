"""`agent enrich` with the pipeline that the agent suggests, beside DuckDB on one thread doing the same."""

import json
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import data
from benchmarks.servers import AGENT

_SIZE, _SAMPLE_LINES = 30 * 10**6, 5000
_DUCKDB = "import duckdb, sys; duckdb.connect(config={'threads': 1}).execute(sys.argv[1])"


def _table_query(moment: str, day: str) -> str:
    """DuckDB is told the dialect and the types, as a pipeline is."""
    types = {
        "created": "TIMESTAMP",
        "due": "DATE",
        "opens": "TIME",
        "paid": "BOOLEAN",
        **dict.fromkeys(("id", "quantity", "views", "score"), "BIGINT"),
        **dict.fromkeys(("price", "ratio", "lat", "lon"), "DOUBLE"),
    }
    columns = {name: types.get(name, "VARCHAR") for name in data.table(1).decode().strip().split(",")}
    return f"""
        SELECT * FROM read_csv('input', auto_detect = false, header = true, columns = {columns},
            timestampformat = '{moment}', dateformat = '{day}')
    """


def _with_iso_times(query: str) -> str:
    return f"SELECT * REPLACE (strftime(created, '%Y-%m-%dT%H:%M:%S') AS created) FROM ({query})"


PLAIN_TABLE_QUERY = _table_query("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d")
_ACCESS_QUERY = r"""
    WITH lines AS (
        SELECT *, regexp_extract(message,
            '^(\S+) (\S+) (\S+) \[(\S+) ([-+]\d\d)(\d\d)\] "(\S+) (\S+) (\S+)" (\d+) (\S+) "([^"]*)" "([^"]*)"$',
            ['client', 'ident', 'user', 'at', 'hours', 'minutes', 'method', 'path', 'protocol', 'status', 'bytes',
             'referer', 'agent']) AS line
        FROM read_json('input', format = 'newline_delimited', columns = {server: 'VARCHAR', message: 'VARCHAR'})
    ), urls AS (
        SELECT *, regexp_extract(line.path, '^([^?#]*)\??([^#]*)', ['path', 'query']) AS asked,
            regexp_extract(line.referer, '^(\w+)://([^/?#]*)([^?#]*)', ['scheme', 'host', 'path']) AS came_from
        FROM lines
    )
    SELECT server, message, line.client, nullif(line.ident, '-') AS ident, nullif(line.user, '-') AS user,
        strftime(strptime(line.at, '%d/%b/%Y:%H:%M:%S'), '%Y-%m-%dT%H:%M:%S') || line.hours || ':' || line.minutes
            AS timestamp,
        line.method, line.path, line.protocol, line.status::INTEGER AS status, nullif(line.bytes, '-')::BIGINT AS bytes,
        nullif(line.referer, '-') AS referer, nullif(line.agent, '-') AS user_agent, asked.path AS path_path,
        CASE WHEN asked.query != '' THEN map_from_entries(list_transform(string_split(asked.query, '&'),
            lambda pair: (url_decode(split_part(pair, '=', 1)), url_decode(split_part(pair, '=', 2))))) END
            AS path_query,
        came_from.scheme AS referer_scheme, came_from.host AS referer_host, came_from.path AS referer_path
    FROM urls
"""


class _Workload(NamedTuple):
    label: str
    make: Callable[[], bytes]
    query: str


_WORKLOADS = [
    _Workload(
        "A table of 20 mixed columns",
        lambda: data.table(_SIZE, style="plain"),
        _with_iso_times(PLAIN_TABLE_QUERY),
    ),
    _Workload(
        "The same with quoted cells and day-first times",
        lambda: data.table(_SIZE, style="quoted"),
        _with_iso_times(_table_query("%d/%m/%Y %H:%M:%S", "%d/%m/%Y")),
    ),
    _Workload(
        "Access lines inside JSON, URLs unpacked", lambda: data.access_log_in_json(_SIZE), _ACCESS_QUERY
    ),
]


def cpu_seconds(line: list[str], folder: Path) -> float:
    """Of the whole command, with its start."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def duckdb_line(query: str, file: str) -> list[str]:
    """The command with which DuckDB, on one thread, writes a query's rows to a file."""
    return [sys.executable, "-c", _DUCKDB, f"COPY ({query}) TO '{file}'"]


def save_with_its_pipeline(body: bytes, folder: Path) -> None:
    """Saves `input`, and as `p.yaml` the pipeline that its first lines suggest."""
    (folder / "input").write_bytes(body)
    (folder / "sample").write_bytes(b"".join(body.splitlines(keepends=True)[:_SAMPLE_LINES]))
    (folder / "p.yaml").unlink(missing_ok=True)
    cpu_seconds([AGENT, "scrutinize", "sample", "--save", "p.yaml"], folder)


def _filled(line: bytes) -> dict[str, Any]:
    """DuckDB writes a null where the agent leaves a part out."""
    return {name: value for name, value in json.loads(line).items() if value is not None}


def _check(folder: Path) -> None:
    with (folder / "ours.jsonl").open("rb") as ours, (folder / "theirs.jsonl").open("rb") as theirs:
        for one, other in zip_longest(ours, theirs, fillvalue=b"{}"):
            if _filled(one) != _filled(other):
                raise SystemExit(f"The agent and DuckDB disagree:\n{one!r}\n{other!r}")


def run(folder: Path, rounds: int) -> None:
    print("| 30 MB of | CPU s | DuckDB's | Ratio |\n|" + " --- |" * 4)
    for label, make, query in _WORKLOADS:
        save_with_its_pipeline(make(), folder)
        lines = (
            [AGENT, "enrich", "p.yaml", "input", "--output", "ours.jsonl"],
            duckdb_line(query, "theirs.jsonl"),
        )
        seconds = [[cpu_seconds(line, folder) for line in lines] for _ in range(rounds)]
        _check(folder)
        ours, theirs = map(statistics.median, zip(*seconds, strict=True))
        print(f"| {label} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")
