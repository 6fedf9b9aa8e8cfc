"""A feed's folder of Parquet parts has one schema."""

from decimal import Decimal
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.connectors.files.writing.parquet import output as parquet_output
from agent.connectors.files.writing.suffixes import FileKind, new_part_name
from agent.connectors.known import open_output
from agent.engine.outputs import BatchId
from agent.errors import Unavailable
from agent.formats.arrow.tables import arrow_table
from agent.schema import FieldType, Schema
from agent.schema.census import Census
from agent.values import jsontext
from tests.connectors.test_files import VALUES, deliver, is_same
from tests.helpers import enrich

FOLDERS = count()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "out.parquet"


def opened(folder, **types):
    """As after a restart."""
    output = open_output(str(folder), is_endless=True)
    output.prepare(Schema({tuple(name.split("__")): FieldType(kind) for name, kind in types.items()}))
    return output


def rows_in(folder):
    files = sorted(folder.iterdir())
    assert len({str(pq.read_schema(file).remove_metadata()) for file in files}) == 1
    return [event for file in files for event in enrich([], file.read_bytes())["events"]]


def test_it_is_readable_after_each_batch_in_few_parts(folder):
    output = opened(folder)
    for number in range(5):
        deliver(output, [{"n": number}], number + 1)
        assert pq.read_table(folder)["n"].to_pylist() == list(range(number + 1))
    assert (len(list(folder.iterdir())), opened(folder).last_batch("test"), output.last_batch("other")) == (
        1,
        5,
        0,
    )


def test_earlier_parts_are_widened_and_keep_their_names_and_times(folder):
    deliver(opened(folder), [{"lat": 51, "none": None}], 7)
    [first] = folder.iterdir()
    modified = first.stat().st_mtime_ns
    for lat in (51.5, 51.507351234567, 1):
        deliver(opened(folder), [{"lat": lat}])
    deliver(opened(folder, day="date"), [{"none": 5, "day": "2025-03-01"}])
    found = duckdb.sql(f"SELECT lat, none FROM '{folder}/*.parquet'").fetchall()
    assert found == [
        (51, None),
        (Decimal("51.5"), None),
        (Decimal("51.507351234567"), None),
        (1, None),
        (None, 5),
    ]
    assert (len(rows_in(folder)), first.stat().st_mtime_ns, opened(folder).last_batch("test")) == (
        5,
        modified,
        7,
    )


def test_a_column_keeps_its_kind(folder):
    deliver(opened(folder), [{"n": 10**20 + 1, "text": "a"}])
    refused = deliver(opened(folder), [{"n": "many"}, {"n": 1e-40}, {"n": 2, "text": 5}])
    assert [str(why)[:21] for why in refused.values()] == ["n: the column holds w", "n: no type of Parquet"]
    assert rows_in(folder) == [{"n": 10**20 + 1, "text": "a"}, {"n": 2, "text": "5"}]


def test_new_keys_make_no_new_parts_or_columns(folder):
    output = opened(folder, user__id="integer")
    deliver(output, [{"user": {"id": 0}, "tags": {"a": 1}}])
    events = [{"user": {"id": n, f"u{n}": 1}, "tags": {f"t{n}": 1}, f"k{n}": n} for n in range(300)]
    for event in events:
        deliver(output, [event])
    assert (len(list(folder.iterdir())), pq.read_table(folder).column_names) == (
        1,
        ["user", "tags", "_extra"],
    )
    assert rows_in(folder)[-1] == {
        "user": {"id": 299},
        "tags": {"t299": 1},
        "_extra": {"user": {"id": 299, "u299": 1}, "k299": 299},
    }


def test_two_feeds_share_a_folder(folder):
    one, other = opened(folder), opened(folder)
    one.write([{"n": 1}])
    deliver(other, [{"n": 0.5, "own": True}])
    one.commit(BatchId("one", 1))
    deliver(other, [{"n": 2}])
    assert sorted(row["n"] for row in rows_in(folder)) == [0.5, 1, 2]


def test_a_large_folder_is_widened_a_little_at_a_time(folder, monkeypatch):
    for number in range(3):
        deliver(opened(folder), [{"n": number}])
    monkeypatch.setattr(parquet_output, "_SECONDS_AT_A_TIME", -1)
    output = opened(folder)
    for task in ["read"] * 2 + ["given new or wider columns"] * 2:
        with pytest.raises(Unavailable, match=f"being {task}"):
            output.write([{"n": 0.5}])
    deliver(output, [{"n": 0.5}])
    assert rows_in(folder) == [{"n": n} for n in (0, 1, 2, 0.5)]


def test_a_tiny_float_leaves_room_for_large_ones(folder):
    values = [12.5, 0.1 + 0.2 - 0.3, 1013.25, 1e12]
    assert not any(deliver(opened(folder), [{"x": value}]) for value in values)
    assert rows_in(folder) == [{"x": value} for value in values]


def test_a_column_that_another_feed_added_to_its_part_is_kept(folder):
    one, other = opened(folder), opened(folder)
    deliver(one, [{"n": 1}])
    other.last_batch("test")
    one.prepare(Schema({("added",): FieldType("text")}))
    deliver(one, [{"n": 2, "added": "kept"}])  # written twice, the part may have its first inode again
    deliver(other, [{"n": 0.5}])
    assert [row["added"] for row in rows_in(folder)] == [None, "kept", None]


def write_as_before(folder, *batches):
    """As version 0.2.0 did: each part has its own types, and its footer has no notes."""
    folder.mkdir(exist_ok=True)
    for events in batches:
        (census := Census("object")).count(events)
        pq.write_table(arrow_table(events, census), folder / new_part_name(FileKind.of("a.parquet")))


@pytest.mark.parametrize(
    "values",
    [
        [12.5, 0.1 + 0.2 - 0.3, 1013.25],
        [1.5, 1e-40],
        [7, 10**30, Decimal("0.1234567")],
        [200, "n/a"],
        [[1], [0.5, None], None],
        [{"a": 1}, {"b": "text"}, {"a": "other"}],
    ],
)
def test_parts_with_types_of_their_own_get_one_schema_and_keep_their_values(folder, values):
    write_as_before(folder, *([{"x": value}] for value in values))
    assert not deliver(opened(folder), [{"x": values[0]}])
    found = [row["x"] for row in rows_in(folder)]
    assert is_kept([*values, values[0]], found)
    assert [type(each) is str for each in found[:-1]] == [type(each) is str for each in values]


def test_parts_keep_all_their_columns_however_many(folder, monkeypatch):
    monkeypatch.setattr(parquet_output, "_SECONDS_AT_A_TIME", 1000)
    monkeypatch.setattr("agent.schema.census._MOST_COLUMNS", 20)
    write_as_before(folder, *([{f"{letter}{n}": 1 for n in range(12)}] for letter in "ab"))
    for event in ({"a0": 1}, {"new": 1}, {"a0": 0.5}):
        deliver(opened(folder), [event])
    rows = rows_in(folder)
    assert [sum(value is not None for value in row.values()) for row in rows] == [12, 12, 1, 1, 1]
    assert len(rows[0]) == 25


def test_parts_that_no_schema_holds_are_left_as_they_are(folder):
    write_as_before(folder, [{"x": 10**30 + 1}], [{"x": 1e-20}])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(Unavailable, match=r"x: no type of Parquet.*Move it out"):
        opened(folder).write([{"x": 1}])
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_part_is_not_replaced_by_one_with_other_values(folder):
    deliver(opened(folder), [{"x": 1}])
    (output := opened(folder)).last_batch("test")
    write_as_before(folder, [{"x": 2**60 + 1}])  # moved in later, so no census covers it
    with pytest.raises(Unavailable, match="does not fit"):
        output.write([{"x": 1e-40}])
    assert pq.read_table(max(folder.iterdir()))["x"].to_pylist() == [2**60 + 1]


def test_the_files_of_other_tools_are_left_alone(folder):
    folder.mkdir()
    pq.write_table(pa.table({"raw": [b"\xff"]}), foreign := folder / "part-00000-abc.snappy.parquet")
    before = foreign.read_bytes()
    deliver(opened(folder), [{"n": 1}])
    assert foreign.read_bytes() == before


def is_kept(written, read):
    """Text takes any value, as its JSON."""
    if isinstance(written, dict) and isinstance(read, dict):
        return all(is_kept(written.get(key), read.get(key)) for key in {*written, *read})
    if isinstance(written, list) and isinstance(read, list):
        return len(written) == len(read) and all(map(is_kept, written, read))
    return read == jsontext.as_text(written) or is_same(written, read)


@given(events=st.lists(st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1), min_size=1, max_size=5))
def test_any_events_come_back_or_are_refused(tmp_path, events):
    folder, events = tmp_path / f"{next(FOLDERS)}.parquet", jsontext.decode(jsontext.encode(events))
    taken = [event for event in events if not deliver(opened(folder), [event])]
    rows = [row | (row.pop("_extra", None) or {}) for row in rows_in(folder)]
    assert (taken[0], is_kept(taken, rows)) == (events[0], True)
