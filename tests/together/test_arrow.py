from contextlib import closing
from decimal import Decimal
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.connectors.files.places import OnDisk
from agent.connectors.files.writing.parquet.whole import WholeParquet
from agent.engine.outputs import BatchId
from agent.formats.arrow.fitting import table_if_it_fits
from agent.formats.arrow.tables import arrow_table
from agent.formats.arrow.types import holds_json, tight_decimal
from agent.library.spool import FrameSpool
from agent.schema import FieldType, Schema
from agent.schema.census import Census
from agent.values.columns import Columns

ODD = st.sampled_from(
    ["x", "", "a\0b", "é", True, 7, 0.5, [1], {"a": 1}, "2025-03-01", "2025-03-01T10", "0000-01-01"]
)
CLOCKS = st.sampled_from(
    ["10:00:00", "10:00", "23:59:60", "24:00:00", "10:00:00.5", "10:00:00.123456789", "10:00:00.1000000000"]
)
DAYS = st.sampled_from(["2025-03-01", "0001-01-01", "9999-12-31", "2025-02-30"])
NUMBERS = st.one_of(
    st.integers(-999, 999),
    st.integers(-(10**6), 10**6).map(lambda cents: cents / 100),
    st.sampled_from(
        [
            2**53 + 1,
            10**17,
            2**63,
            -(2**63),
            1e-9,
            1e22,
            1e300,
            0.1 + 0.2,
            -0.0,
            Decimal("0.1234567890123456789012"),
        ]
    ),
)
VALUES = {
    "integer": st.integers(-999, 999) | NUMBERS,
    "decimal": NUMBERS,
    "empty": NUMBERS,
    "boolean": st.booleans(),
    "text": st.text(max_size=3),
    "date": DAYS,
    "time": CLOCKS,
    "timestamp": st.builds("{}T{}".format, DAYS, CLOCKS),
    "instant": st.builds("{}T{}{}".format, DAYS, CLOCKS, st.sampled_from(["Z", "+02:00", "-0330"])),
}


def spooled(kind, batches):
    spool, refusals = FrameSpool(Schema({("x",): FieldType(kind)})), []
    for values in batches:
        refusals.append(sorted(spool.write(Columns({"x": values}))))
        spool.commit(BatchId("test", 1))
    return pa.Table.from_batches(spool.batches(), spool.schema), refusals


@given(st.data())
def test_batches_give_the_same_table_by_either_way(data):
    for kind, usual in VALUES.items():
        value = st.one_of(*[usual] * 4, st.none(), ODD)
        batches = data.draw(st.lists(st.lists(value, min_size=1, max_size=2), min_size=1, max_size=5))
        quick = spooled(kind, batches)
        with (
            patch("agent.connectors.files.writing.spool.table_if_it_fits", return_value=None),
            patch.object(Census, "_has_room_for", return_value=False),
        ):
            assert quick == spooled(kind, batches)


def test_usual_values_take_the_quick_way():
    values = {
        "integer": 1,
        "decimal": 0.5,
        "text": "a",
        "date": "2025-03-01",
        "time": "10:00:00",
        "instant": "2025-03-01T10:00:00Z",
    }
    census = Census.of(Schema({(kind,): FieldType(kind) for kind in values}))
    events = Columns({kind: [value, None] for kind, value in values.items()})
    census.admit(events[:1])
    assert table_if_it_fits(events, census, tight_decimal).num_rows == 2


def assert_as_if_written_at_once(file, kind, batches):
    schema = Schema({("x",): FieldType(kind)})
    with closing(WholeParquet(OnDisk(str(file)))) as output:
        output.prepare(schema)
        for values in batches:
            output.write(Columns({"x": values}))
            output.commit(BatchId("test", 1))
        output.finish()
    census = Census.of(schema)
    events, _ = census.admit([{"x": each} for values in batches for each in values])
    written, wanted = pq.read_table(file)["x"], arrow_table(events, census)["x"]
    assert written.cast(wanted.type).equals(wanted)
    assert str(written.type) == str(wanted.type) or holds_json(wanted.type)


@given(st.data())
def test_a_parquet_file_has_the_rows_that_its_events_give_all_at_once(tmp_path_factory, data):
    """Each batch is stored with the types of its time, and widened later."""
    kind = data.draw(st.sampled_from(list(VALUES)))
    value = st.one_of(*[VALUES[kind]] * 4, st.none(), ODD)
    batches = data.draw(st.lists(st.lists(value, min_size=1, max_size=3), min_size=1, max_size=5))
    assert_as_if_written_at_once(tmp_path_factory.getbasetemp() / "whole.parquet", kind, batches)


@pytest.mark.parametrize(
    ("kind", "batches"),
    [
        ("decimal", [[1.5], [0.5, 1.123456789, 9.5], [1e31]]),
        ("instant", [["2024-01-01T10:00:00.123456789+02:00"], ["9999-12-31T00:00:00+02:00"]]),
        ("empty", [[5, 10**40], ["n/a"]]),
        ("empty", [[1.0, 1e20], ["n/a"]]),
    ],
)
def test_a_late_value_changes_no_earlier_one(tmp_path, kind, batches):
    assert_as_if_written_at_once(tmp_path / "a.parquet", kind, batches)
