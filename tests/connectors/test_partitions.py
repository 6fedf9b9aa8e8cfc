import json
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from agent.connectors.files.writing import appending
from agent.connectors.files.writing.parquet import part
from agent.connectors.files.writing.partitioned import folder as growing
from agent.connectors.files.writing.partitioned import partitioning, whole
from agent.connectors.known import open_output
from agent.errors import AgentError
from agent.schema import FieldType, Schema
from tests.connectors.inprocess import command
from tests.connectors.test_files import deliver
from tests.running import COMMAND, lines_in

KINDS = ["parquet", "jsonl", "csv", "csv.gz"]
ODD = [
    "a/b",
    "..",
    ".",
    "../../x",
    "a=b",
    "50%2F",
    "NULL",
    "__HIVE_DEFAULT_PARTITION__",
    "é ü",
    "a\nb",
    "*",
    "a ",
    None,
]


def read(folder, columns="*"):
    pattern = f"{folder}/**/*.{folder.name.partition('.')[2]}"
    return duckdb.sql(f"SELECT {columns} FROM '{pattern}' ORDER BY n").fetchall()


def enrich(folder, events, output, *more):
    (folder / "failed").unlink(missing_ok=True)
    lines = "".join(json.dumps(each) + "\n" for each in events).encode()
    return command(
        "enrich",
        "|filter(lambda: true)",
        "--output",
        output,
        "--errors",
        "failed",
        *more,
        stdin=lines,
        cwd=folder,
    )


@pytest.mark.parametrize("more", [(), ("--append",)])
@pytest.mark.parametrize("kind", KINDS)
def test_duckdb_reads_back_whatever_the_values_hold(tmp_path, kind, more):
    events = [
        {"n": n, "shop": shop, "day": "2025-03-01"} for n, shop in enumerate([*ODD, "", "x" * 300, [1]])
    ]
    enrich(tmp_path, events, f"lake.{kind}?partition_by=day,shop", *more)
    assert read(tmp_path / f"lake.{kind}", "n, shop, day::text") == [
        tuple(each.values()) for each in events[:-3]
    ]
    assert [each["input"] for each in lines_in(tmp_path / "failed")] == events[-3:]
    assert sorted(each.name for each in tmp_path.iterdir()) == ["failed", f"lake.{kind}"]
    assert len(list(tmp_path.glob("lake*/day=*/shop=*/part*"))) == len(ODD)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_folder_is_added_to_only_when_asked_and_all_its_files_keep_one_schema(tmp_path, kind):
    output = f"lake.{kind}?partition_by=shop"
    enrich(tmp_path, [{"n": 1, "shop": "a", "cost": 2}], output)
    assert "not an empty folder" in enrich(tmp_path, [], output).stderr
    assert "not partitioned by n" in enrich(tmp_path, [], f"lake.{kind}?partition_by=n", "--append").stderr
    assert enrich(tmp_path, [{"cost": 2.5, "shop": "b", "n": 2}], output, "--append").returncode == 0
    assert read(tmp_path / f"lake.{kind}", "n, shop, cost::double") == [(1, "a", 2), (2, "b", 2.5)]


def test_the_agent_reads_its_own_partitions(tmp_path):
    events = [{"n": n, "shop": shop} for n, shop in enumerate(ODD)]
    enrich(tmp_path, events, "lake.parquet?partition_by=shop")
    command("scrutinize", "lake.parquet", "--set", "type.shop=text", "--save", "p.yaml", cwd=tmp_path)
    again = map(json.loads, command("enrich", "p.yaml", "lake.parquet", cwd=tmp_path).stdout.splitlines())
    assert sorted(again, key=lambda each: each["n"]) == events


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_batch_that_a_kill_cut_short_goes_only_to_the_partitions_that_lack_it(tmp_path, monkeypatch, kind):
    events, url = (
        [{"n": n, "shop": f"s{n % 3}"} for n in range(6)],
        f"{tmp_path}/lake.{kind}?partition_by=shop",
    )
    holder, name = (part, "write") if kind == "parquet" else (appending.GrowingFile, "_append")
    real, calls = getattr(holder, name), []

    def second_is_fatal(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        real(*arguments)

    monkeypatch.setattr(holder, name, second_is_fatal)
    for expected in (0, 1):
        with closing(open_output(url, is_endless=True)) as output, suppress(KeyboardInterrupt):
            output.prepare(Schema(unknown="a test"))
            assert output.last_batch("test") == 0
            deliver(output, events)
            assert output.last_batch("test") == expected
    assert read(tmp_path / f"lake.{kind}", "n, shop") == [tuple(each.values()) for each in events]


@pytest.mark.parametrize("is_endless", [True, False])
def test_partitions_are_bounded(tmp_path, monkeypatch, is_endless):
    for module in (partitioning, growing, whole):
        monkeypatch.setattr(module, "MOST_PARTITIONS", 3)
    with closing(open_output(f"{tmp_path}/lake.jsonl?partition_by=n", is_endless)) as output:
        output.prepare(Schema(unknown="a test"))
        deliver(output, [{"n": n, "a": 1} for n in range(3)])
        with pytest.raises(AgentError, match="more than 3 partitions"):
            deliver(output, [{"n": 3, "a": 1}], 2)
    assert len(list(tmp_path.glob("*/n=*"))) == 3 * is_endless


@pytest.mark.parametrize("more", ["", "--append"])
def test_many_partitions_need_few_open_files(tmp_path, more):
    (tmp_path / "in").write_text("".join(f'{{"n": {n}, "a": 1}}\n' for n in range(100)))
    line = f"ulimit -n 40; {COMMAND} enrich \"|keep('n', 'a')\" in --output 'lake.csv?partition_by=n' {more}"
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    assert len(read(tmp_path / "lake.csv")) == 100


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("a.parquet?partiton_by=n", "Did you mean partition_by?"),
        ("a.jsonl?apostrophes=false", "no option 'apostrophes'"),
        ("a.csv?partition by:n", "no option"),
        ("a.csv?table=t", "no option 'table'"),
        ("a.csv?partition_by=", "one or more different fields"),
        ("a.csv?partition_by=_n", "other tools would not read"),
        ("a.sqlite.gz", "cannot write .sqlite.gz"),
    ],
)
def test_an_option_that_a_file_does_not_know_is_refused(tmp_path, output, said):
    done = enrich(tmp_path, [{"n": 1}], output)
    assert (done.returncode, said in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize("is_endless", [True, False])
def test_parquet_calls_a_column_json_only_while_all_its_values_are_objects(tmp_path, is_endless):
    """ClickHouse can read no other."""
    events = [
        {"free": {"a": 1}, "mixed": {"a": 1}},
        {"free": {"b": 2}, "mixed": "1"},
        {"free": None, "mixed": 1},
    ]
    with closing(open_output(f"{tmp_path}/a.parquet", is_endless)) as output:
        output.prepare(Schema({(name,): FieldType("mixed") for name in events[0]}))
        for number, event in enumerate(events, start=1):
            deliver(output, [event], number)
        output.finish()
    [file] = filter(Path.is_file, tmp_path.rglob("*.parquet"))
    assert [each.logical_type.type for each in pq.read_metadata(file).schema] == ["JSON", "STRING"]
    again = command("enrich", "|keep('free', 'mixed')", file).stdout
    assert list(map(json.loads, again.splitlines())) == events


def test_events_with_no_other_field_keep_their_rows(tmp_path):
    enrich(tmp_path, [{"n": 1}, {"n": 1}], "lake.csv?partition_by=n")
    assert (tmp_path / "lake.csv/n=1/part.csv").read_text() == '_extra\n""\n""\n'
