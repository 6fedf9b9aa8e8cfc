"""Parquet and Avro, as sources."""

import datetime
import io
import struct
import uuid
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import agent
from agent.errors import LimitError, SourceError
from agent.limits import Limits
from tests.helpers import scrutinize, through
from tests.running import command

MOMENT = datetime.datetime(2024, 3, 17, 9, 0, 0, 120000, datetime.UTC)


def parquet(**columns):
    pq.write_table(pa.table(columns), out := io.BytesIO(), row_group_size=5000)
    return out.getvalue()


def avro(records, codec="null", **types):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    fastavro.writer(out := io.BytesIO(), {"type": "record", "name": "r", "fields": fields}, records, codec)
    return out.getvalue()


def types_in(report):
    return {column["name"]: column["type"] for column in report["columns"]}


def test_parquet_keeps_its_types():
    report, result = through(
        parquet(
            code=["007", None],
            looks_dated=["03/07/2022", "25/07/2022"],
            created_at=[1710666000, 1710666001],
            day=[datetime.date(1, 1, 1), datetime.date(2024, 3, 17)],
            at=pa.array([MOMENT, MOMENT.replace(microsecond=0)], pa.timestamp("ms", "Europe/Paris")),
            nanos=pa.array([1710666000123456789, None], pa.timestamp("ns")),
            price=[Decimal("0.12345678901234567891"), Decimal(5)],
            heat=pa.array([0.1, float("nan")], pa.float32()),
            raw=[b"\xff\0", None],
            kind=pa.array(["pump", "pump"]).dictionary_encode(),
            parts=[[{"on": datetime.date(2024, 5, 1)}, None], None],
            labels=pa.array([[(1, "a")], None], pa.map_(pa.int8(), pa.string())),
        )
    )
    assert result["events"][0] == {
        "code": "007",
        "looks_dated": "03/07/2022",
        "created_at": 1710666000,
        "day": "0001-01-01",
        "at": "2024-03-17T09:00:00.12Z",
        "nanos": "2024-03-17T09:00:00.123456789",
        "price": Decimal("0.12345678901234567891"),
        "heat": 0.1,
        "raw": "/wA=",
        "kind": "pump",
        "parts": [{"on": "2024-05-01"}, None],
        "labels": {"1": "a"},
    }
    assert (result["errors"], result["events"][1]["heat"], report["questions"]) == ([], None, [])
    assert list(types_in(report).values())[:8] == [
        "text",
        "text",
        "integer",
        "date",
        "timestamp",
        "timestamp",
        "decimal",
        "decimal",
    ]


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_avro_keeps_its_types(codec):
    record = {
        "created_at": 1710666000,
        "day": datetime.date(2024, 3, 17),
        "at": MOMENT,
        "nanos": 1710666000123456789,
        "price": Decimal("7.54"),
        "heat": 0.1,
        "id": uuid.UUID(int=7),
        "tags": {"a": [1]},
    }
    data = avro(
        [record],
        codec,
        created_at="long",
        day={"type": "int", "logicalType": "date"},
        at=["null", {"type": "long", "logicalType": "timestamp-millis"}],
        nanos={"type": "long", "logicalType": "timestamp-nanos"},
        price={"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        heat=["null", "float"],
        id={"type": "string", "logicalType": "uuid"},
        tags={"type": "map", "values": {"type": "array", "items": "int"}},
    )
    report, result = through(data)
    times = {
        "day": "2024-03-17",
        "at": "2024-03-17T09:00:00.120000Z",
        "nanos": "2024-03-17T09:00:00.123456789Z",
    }
    assert result["events"] == [record | times | {"price": 7.54, "id": str(record["id"])}]
    assert list(types_in(report).values())[:5] == ["integer", "date", "timestamp", "timestamp", "decimal"]


@pytest.fixture(params=["Parquet", "Avro"])
def large(request):
    numbers = range(40_000)
    data = parquet(n=numbers) if request.param == "Parquet" else avro(({"n": n} for n in numbers), n="long")
    return request.param, data


def test_a_file_past_the_limit_is_sampled_and_streamed_by_the_command(tmp_path, large):
    (tmp_path / "in").write_bytes(large[1])
    assert (
        "Only the first"
        in command(
            "scrutinize", "in", "--sample", "9K", "--max-body", "90K", "--save", "p.yaml", cwd=tmp_path
        ).stdout
    )
    done = command("enrich", "p.yaml", "in", "--max-body", "90K", cwd=tmp_path)
    assert done.stdout == "".join(f'{{"n":{n}}}\n' for n in range(40_000)), done.stderr


def test_a_request_is_bounded_by_what_the_file_expands_to(large):
    with pytest.raises(LimitError, match="as JSON"):
        agent.scrutinize(large[1], limits=Limits(max_body=len(large[1]) + 1))


def test_a_file_that_is_cut_short_is_refused_by_name(large):
    with pytest.raises(SourceError, match=f"{large[0]} file came, and is damaged"):
        scrutinize(large[1][:-50])


def test_int96_keeps_its_century_and_its_nanoseconds():
    def written(times):
        pq.write_table(pa.table({"at": times}), out := io.BytesIO(), use_deprecated_int96_timestamps=True)
        return [event["at"] for event in through(out.getvalue())[1]["events"]]

    distant = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1, 0, 0, 1)]
    assert written(pa.array(distant, pa.timestamp("us"))) == ["9999-12-31T00:00:00", "0001-01-01T00:00:01"]
    assert written(pa.array([1710666000123456789], pa.timestamp("ns"))) == ["2024-03-17T09:00:00.123456789"]


def test_a_page_that_fails_its_checksum_is_refused():
    table = pa.table({"part": ["bolt", "washer"]})
    pq.write_table(
        table, out := io.BytesIO(), compression="none", write_statistics=False, write_page_checksum=True
    )
    with pytest.raises(SourceError, match="checksum"):
        through(out.getvalue().replace(b"washer", b"wisher"))


def fixed(size, meaning):
    return {"type": "fixed", "name": meaning, "size": size, "logicalType": meaning}


def test_avros_fixed_types():
    record = {"id": uuid.UUID(int=7).bytes, "took": struct.pack("<3I", 1, 2, 3000)}
    assert through(avro([record], id=fixed(16, "uuid"), took=fixed(12, "duration")))[1]["events"] == [
        {"id": str(uuid.UUID(int=7)), "took": {"months": 1, "days": 2, "milliseconds": 3000}}
    ]


@pytest.mark.parametrize(
    "data",
    [
        avro([{"at": 0}, {"at": 2**63 - 1}], at={"type": "long", "logicalType": "timestamp-millis"}),
        parquet(at=pa.array([0, 2**63 - 1], pa.timestamp("ms", "UTC"))),
    ],
    ids=["avro", "parquet"],
)
def test_a_time_past_the_calendar_fails_alone(data):
    result = through(data)[1]
    assert (result["events"], result["counts"]["failed"]) == ([{"at": "1970-01-01T00:00:00Z"}], 1)
