"""Files as outputs."""

import csv
import datetime
import gzip
import json
import os
import subprocess
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.connectors.files.writing.appending import GrowingFile
from agent.connectors.known import open_output
from agent.engine.outputs import BatchId
from agent.schema import Schema
from agent.values import jsontext
from tests.connectors.inprocess import command
from tests.helpers import as_csv, enrich, scrutinize
from tests.running import COMMAND, lines_in


def write(folder, target, data, sample=None):
    (folder / "p.json").write_bytes(jsontext.encode(scrutinize(sample or data)["pipeline"]))
    return command(
        "enrich", "p.json", "--output", target, "--errors", "failed", stdin=data.encode(), cwd=folder
    )


def deliver(output, events, number=1):
    """Gives what it refuses."""
    refused = output.write(events)
    assert output.commit(BatchId("test", number)) == {}
    return refused


def rows_of(file, delimiter=","):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8", newline="") as opened:
        return list(csv.reader(opened, delimiter=delimiter))


def test_parquet_has_real_types(tmp_path):
    table = as_csv(
        day=["25.03.2024", ""],
        at=["2024-03-17T09:00:00+02:00", "2024-03-18T09:00:00Z"],
        local=["0001-01-01 00:00:00.0000000", "2024-03-17 09:00:00.1234560"],
        nanos=["2024-03-17 09:00:00.123456789", "2024-03-17 09:00:01.000000001"],
        clock=["09:30:15", "23:00:00"],
        price=["0.12345678901234567891", "-7.54"],
        big=["12345678901234567890123", "2"],
        ok=["yes", "no"],
        meta=['{"tags": [{"on": "25.05.2024"}], "k": {"n": 1}}', '{"tags": []}'],
    )
    assert write(tmp_path, "out.parquet", table).returncode == 0
    read = pq.read_table(tmp_path / "out.parquet")
    assert {field.name: str(field.type) for field in read.schema if field.name not in ("row", "meta")} == {
        "day": "date32[day]",
        "at": "timestamp[us, tz=UTC]",
        "local": "timestamp[us]",
        "nanos": "timestamp[ns]",
        "clock": "time64[us]",
        "price": "decimal128(38, 27)",
        "big": "decimal128(38, 0)",
        "ok": "bool",
        "tags": "list<element: struct<on: date32[day]>>",
        "k": "struct<n: int64>",
    }
    with duckdb.connect() as database:
        query = 'SELECT day, epoch("at"), local, nanos::TEXT, price, big, tags, k FROM read_parquet(?)'
        first, second = database.execute(query, [str(tmp_path / "out.parquet")]).fetchall()
    assert first == (
        datetime.date(2024, 3, 25),
        1710658800,
        datetime.datetime(1, 1, 1),
        "2024-03-17 09:00:00.123456789",
        Decimal("0.12345678901234567891"),
        12345678901234567890123,
        [{"on": datetime.date(2024, 5, 25)}],
        {"n": 1},
    )
    assert (second[0], second[4], second[6:]) == (None, Decimal("-7.54"), ([], None))


def test_a_late_field_or_digit_widens_the_file_and_another_type_fails_alone(tmp_path):
    sample = '{"n": 1, "cost": 1.5}\n'
    late = '{"n": "many", "cost": 2}\n{"n": 2.5, "cost": 0.0000000001, "note": "x"}\n'
    done = write(tmp_path, "out.parquet", sample * 30_000 + late, sample)
    assert pq.read_table(tmp_path / "out.parquet").to_pylist()[-2:] == [
        {"n": 1, "cost": Decimal("1.5"), "note": None},
        {"n": Decimal("2.5"), "cost": Decimal("1e-10"), "note": "x"},
    ]
    [error] = lines_in(tmp_path / "failed")
    assert (done.returncode, error["index"], error["message"]) == (
        1,
        30_000,
        "n: the column holds whole numbers, not 'many'",
    )


@pytest.mark.parametrize("number", ["1e29", "1e37", "1e38", "1e-300", "1.5" + "0" * 60, "0e99", "1e99999"])
def test_a_number_at_an_edge_comes_back_from_parquet(tmp_path, number):
    command(
        "enrich", "|keep('a')", "--output", "out.parquet", stdin=f'{{"a": {number}}}'.encode(), cwd=tmp_path
    )
    assert Decimal(str(pq.read_table(tmp_path / "out.parquet")["a"][0].as_py())) == Decimal(number)


def test_keys_that_are_data_and_deep_lists_become_json(tmp_path):
    deep = json.loads("[" * 60 + "]" * 60)
    events = [{"by": {f"u{n % 90}": {f"p{n // 90}": 1}}, "deep": deep} for n in range(900)]
    command(
        "enrich",
        "|keep('by', 'deep')",
        "--output",
        "out.parquet",
        stdin=json.dumps(events).encode(),
        cwd=tmp_path,
    )
    assert pq.read_metadata(tmp_path / "out.parquet").num_columns < 400
    assert is_same(events[::99], enrich([], (tmp_path / "out.parquet").read_bytes())["events"][::99])


def test_what_a_feed_wrote_is_added_to_and_never_replaced(tmp_path):
    def run(*more):
        return command(
            "enrich", "|keep('n')", "--output", "out.jsonl", *more, stdin=b'{"n": 1}', cwd=tmp_path
        )

    assert [run("--append").returncode, run().returncode, run("--append").returncode] == [0, 2, 0]
    assert lines_in(tmp_path / "out.jsonl") == [{"n": 1}] * 2


def test_failures_go_to_a_named_pipe_or_a_descriptor(tmp_path):
    run = f"""echo '{{"n": "x"}}' | timeout 60 {COMMAND} enrich "|cast('n').type('integer')" --errors"""
    subprocess.run(
        ["bash", "-c", f"mkfifo pipe; cat pipe > a & {run} pipe; wait; {run} /dev/fd/3 3> b"], cwd=tmp_path
    )
    assert [error["input"] for name in "ab" for error in lines_in(tmp_path / name)] == [{"n": "x"}] * 2


NUMBERS = (
    st.integers(-(10**45), 10**45) | st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=4) | st.decimals(-99, 99, places=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=5,
)


def is_same(written, read):
    """A table has no missing fields, and holds as text the numbers that no type of Parquet does."""
    if isinstance(written, dict) and isinstance(read, dict):
        return all(is_same(written.get(key), read.get(key)) for key in {*written, *read})
    if isinstance(written, list) and isinstance(read, list):
        return len(written) == len(read) and all(map(is_same, written, read))
    if type(written) in (int, float, Decimal) and type(read) in (int, float, Decimal, str):
        return Decimal(str(written)) == Decimal(str(read))
    return (type(written), written) == (type(read), read)


@given(events=st.lists(st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1), min_size=1, max_size=4))
def test_any_events_come_back_from_parquet(tmp_path, events):
    events = jsontext.decode(jsontext.encode(events))
    output = open_output(str(tmp_path / "out.parquet"), is_endless=False)
    output.prepare(Schema())
    assert [deliver(output, [event]) for event in events] == [{}] * len(events)
    output.finish()
    assert is_same(events, enrich([], (tmp_path / "out.parquet").read_bytes())["events"])


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("OUT.CSV.gz", ","), ("out.tsv", "\t")])
def test_csv_keeps_formulas_from_running_and_counts_them(tmp_path, name, delimiter):
    formulas = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    events = [{"=a": text, "n": -5} for text in [*formulas, "-", "-5.5", 'two\r"lines",']]
    events[-1]["late"] = {"k": [True]}
    done = write(tmp_path, name, "".join(json.dumps(each) + "\n" for each in events), '{"=a": "x", "n": 1}')
    assert rows_of(tmp_path / name, delimiter) == [
        ["'=a", "n", "late"],
        *([f"'{text}", "-5", ""] for text in formulas),
        ["-", "-5", ""],
        ["-5.5", "-5", ""],
        ['two\r"lines",', "-5", '{"k":[true]}'],
    ]
    assert "7 cells got an apostrophe" in done.stderr


def test_the_suffix_chooses_the_format(tmp_path):
    for name in ("a.out", "b.json", "c.jsonl.gz"):
        write(tmp_path, name, "n\n1\n2\n")
    assert lines_in(tmp_path / "a.out") == lines_in(tmp_path / "b.json") == [{"n": 1}, {"n": 2}]
    assert gzip.decompress((tmp_path / "c.jsonl.gz").read_bytes()) == b'{"n":1}\n{"n":2}\n'
    for name in ("d.xlsx", "d.avro", "d.jsonl.zst", "d.parquet.gz"):
        assert "cannot write" in write(tmp_path, name, "n\n1\n").stderr
    assert not list(tmp_path.glob("d.*"))


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl.gz"])
def test_a_run_that_fails_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    done = command(
        "enrich",
        "|keep('n')",
        "--output",
        name,
        stdin=gzip.compress(b'{"n": 1}\n' * 10**5)[:-99],
        cwd=tmp_path,
    )
    assert (done.returncode, [file.read_text() for file in tmp_path.iterdir()]) == (2, ["old"])


def test_a_growing_csv_keeps_its_header_and_loses_no_field(tmp_path):
    for events in ([{"=a": 1}], [{"b": 2, "=a": 3}]):
        output = open_output(str(tmp_path / "out.csv.gz"), is_endless=True)
        output.prepare(Schema())
        deliver(output, events)
    assert rows_of(tmp_path / "out.csv.gz") == [["'=a", "_extra"], ["1", ""], ["3", '{"b":2}']]
    (tmp_path / "own.csv").write_text("a,b")
    assert list(deliver(open_output(str(tmp_path / "own.csv"), True), [{"b": 1}, {"c": 2}])) == [1]
    assert rows_of(tmp_path / "own.csv") == [["a", "b"], ["", "1"]]


@pytest.mark.parametrize(("torn", "is_renamed"), [(0, False), (9, False), (0, True), (9, True)])
def test_after_a_kill_a_batch_is_in_the_file_whole_or_not_at_all(tmp_path, monkeypatch, torn, is_renamed):
    file, synced = GrowingFile(path := tmp_path / "out.jsonl.gz"), []
    file.add(lambda: b"one\n", BatchId("a", 1))

    def sync_until_killed(descriptor):
        synced.append(descriptor)
        if len(synced) == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):
        killed.setattr("os.fsync", sync_until_killed)
        file.add(lambda: b"two\n", BatchId("a", 2))
    os.truncate(path, path.stat().st_size - torn)
    moved = path.rename(tmp_path / "old.gz") if is_renamed else path
    GrowingFile(path).add(lambda: b"", BatchId("b", 1))  # another feed comes first
    assert (file.last_batch("a"), gzip.decompress(moved.read_bytes())) == (
        (1, b"one\n") if torn else (2, b"one\ntwo\n")
    )


def test_a_batch_that_was_torn_under_version_1_is_taken_off(tmp_path):
    (path := tmp_path / "out.jsonl").write_bytes(b"one\ntw")
    (tmp_path / ".out.jsonl.adding").write_text(f"{path.stat().st_ino} 4 8")
    GrowingFile(path).add(lambda: b"two\n", None)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"one\ntwo\n", [path])
