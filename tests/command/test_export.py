import datetime
import json
import re
from decimal import Decimal

import duckdb
import jsonschema
import psycopg
import pytest

import agent
from tests.helpers import BUILT_INS, EXAMPLES, ROOT, scrutinize
from tests.running import command

AWKWARD = """"a"";DROP TABLE t;--",big,exact,at,nanos,day,ok,meta
x,12345678901234567890123,0.12345678901234567890,2024-03-17T09:00:00+02:00,\
2024-03-17 09:00:00.123456789,25.03.2024,yes,"{""tags"": [1]}"
y,2,1.5,2024-03-18T09:00:00Z,2024-03-17 09:00:01.000000001,,no,"{""tags"": []}"
"""


def exported(folder, data, form, applied=()):
    """The export, and the events that the same pipeline really gives."""
    pipeline = agent.Pipeline(scrutinize(data, {"apply": list(applied)})["pipeline"], BUILT_INS)
    pipeline.save(folder / "p.yaml")
    pipeline.write(data, folder / "events.jsonl")
    done = command("export", "p.yaml", "--format", form, "--table", 'my "events"', cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout, (folder / "events.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    ("data", "applied"),
    [
        (AWKWARD.encode(), []),
        ((EXAMPLES / "firewall.jsonl").read_bytes(), ["mask:ipv4", "drop:raw"]),
        ((EXAMPLES / "bank-export.csv").read_bytes(), ["rename:Währung"]),
    ],
    ids=["awkward", "nested", "bank"],
)
def test_real_output_fits_the_json_schema(tmp_path, data, applied):
    schema, lines = exported(tmp_path, data, "jsonschema", applied)
    validator = jsonschema.Draft202012Validator(json.loads(schema), format_checker=jsonschema.FormatChecker())
    for event in map(json.loads, lines):
        validator.validate(event)
    assert set(validator.schema["properties"]) == set(event)
    assert all(
        not validator.is_valid({name: [{}]}) for name, value in event.items() if value and name != "tags"
    )


def test_a_masked_number_is_exported_as_text(served):
    pipeline = served.post("/scrutinize", content='{"pin": 4711, "who": {"age": 41}}').json()["pipeline"]
    pipeline["steps"].append({"mask": {"fields": ["pin", "who"]}})
    properties = served.post("/export", json=pipeline).json()["properties"]
    assert properties == {"pin": {"type": ["string", "null"]}, "who": {"type": ["string", "null"]}}


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        (
            [{"split": {"field": "bin", "separator": "/", "into": ["aisle", "shelf"]}}],
            "n bin aisle shelf note",
        ),
        (
            [{"parse": {"field": "bin", "pattern": ["%{a}/%{b}", "%{c}"], "prefix": "bin_"}}],
            "n bin bin_a bin_b bin_c note",
        ),
        (
            [{"parse": {"field": "note", "regex": "(?P<word>\\w+)"}}, {"drop": {"fields": "note"}}],
            "n bin word",
        ),
        (
            [
                {"rename": {"field": "bin", "as": "at.bin"}},
                {"rename": {"field": "n", "as": "note", "overwrite": True}},
            ],
            "note at",
        ),
    ],
)
def test_the_table_has_the_fields_of_steps_that_were_added_by_hand(served, steps, names):
    pipeline = served.post("/scrutinize", content="n,bin,note\n1,a/b,fine\n").json()["pipeline"]
    pipeline["steps"] += steps
    assert (
        re.findall(r'(?m)^  "(\w+)"', served.post("/export?format=duckdb", json=pipeline).text)
        == names.split()
    )


@pytest.mark.parametrize(
    "step",
    [
        {"split": {"field": "bin", "separator": "/"}},
        {"tokenizer enricher": {"tokenizers": {"bin": "agent.tokenizers.KeyValueDecoder"}}},
        {"tokenizer enricher": {"tokenizers": {"link": "agent.tokenizers.UrlDecoder"}, "prefix": "other_"}},
    ],
)
def test_a_step_whose_fields_show_only_when_it_runs_needs_a_sample(served, step):
    sample = '{"bin": "a=1/b", "link": "https://example.org/a", "n": 1}\n'
    pipeline = served.post("/scrutinize", content=sample).json()["pipeline"]
    pipeline["steps"].append(step)
    assert "Give a sample" in served.post("/export", json=pipeline).json()["detail"]
    parts = {"pipeline": json.dumps(pipeline), "file": sample}
    [event] = served.post("/enrich", files=parts).json()["events"]
    assert set(served.post("/export", files=parts).json()["properties"]) == set(event)


def test_the_parts_of_a_step_that_was_removed_are_not_in_the_table(served):
    pipeline = served.post("/scrutinize", content="link\nhttps://example.org/a\n").json()["pipeline"]
    assert list(served.post("/export", json=pipeline | {"steps": []}).json()["properties"]) == ["link"]


def test_the_events_load_into_duckdb(tmp_path):
    table, _ = exported(tmp_path, AWKWARD.encode(), "duckdb")
    with duckdb.connect() as database:
        database.execute(table)
        database.execute(f'''COPY "my ""events""" FROM '{tmp_path / "events.jsonl"}' (FORMAT json)''')
        row = database.execute(
            'SELECT big, epoch("at"), nanos::TEXT, day, ok FROM "my ""events""" ORDER BY ok DESC'
        ).fetchone()
    assert table.startswith("-- DuckDB's JSON reader rounds long decimals")
    assert row == (
        "12345678901234567890123",
        1710658800,
        "2024-03-17 09:00:00.123456789",
        datetime.date(2024, 3, 25),
        True,
    )


def test_the_events_load_into_postgresql(tmp_path, database):
    table, lines = exported(tmp_path, AWKWARD.encode(), "postgresql")
    with psycopg.connect(database.url) as connection:
        connection.execute(table)
        for line in lines:
            connection.execute(
                'INSERT INTO "my ""events""" SELECT * FROM jsonb_populate_record(NULL::"my ""events""", %s)',
                [line],
            )
        row = connection.execute('SELECT * FROM "my ""events""" ORDER BY ok DESC').fetchone()
    at = datetime.datetime(2024, 3, 17, 7, tzinfo=datetime.UTC)
    assert row[:7] == (
        "x",
        12345678901234567890123,
        Decimal("0.12345678901234567890"),
        at,
        "2024-03-17T09:00:00.123456789",
        datetime.date(2024, 3, 25),
        True,
    )
    assert row[8] == [1]


def test_a_pipeline_with_a_node_needs_a_sample(served):
    assert "Give a sample" in served.post("/export", content="@double('n')").json()["detail"]
    reply = served.post("/export?format=duckdb", files={"pipeline": "@double('n')", "file": '{"n": 1.5}'})
    assert '"double" DOUBLE' in reply.text
    assert (
        reply.text
        == command(
            "export",
            "@double('n')",
            "-",
            "--format",
            "duckdb",
            "--path",
            ROOT / "extra_plugins",
            stdin=b'{"n": 1.5}',
        ).stdout
    )


def test_names_that_a_database_would_confuse_are_refused(served):
    for form, header in (("duckdb", "a,A"), ("postgresql", f"b,{'a' * 64}")):
        pipeline = served.post("/scrutinize", content=f"{header}\n1,2\n").json()["pipeline"]
        assert "Rename it" in served.post(f"/export?format={form}", json=pipeline).json()["detail"]


def test_year_one_loads_into_duckdb_beside_nanoseconds(tmp_path):
    times = ["0001-01-01T00:00:00.0000000", "2024-03-17T09:00:00.1234567"]
    table, _ = exported(tmp_path, "\n".join(["at", *times]).encode(), "duckdb")
    with duckdb.connect() as database:
        database.execute(table)
        database.execute(f'''COPY "my ""events""" FROM '{tmp_path / "events.jsonl"}' (FORMAT json)''')
        assert database.execute('SELECT * FROM "my ""events"""').fetchall() == [(each,) for each in times]


def test_a_system_columns_name_and_a_nul_get_columns_that_postgresql_has(tmp_path):
    table, _ = exported(tmp_path, b'{"xmin": 1, "xmin_": 2, "xmax": 3, "note": "a\\u0000b"}', "postgresql")
    assert re.findall(r'(?m)^  "(\w+)" (\w+)', table) == [
        ("xmin__", "BIGINT"),
        ("xmin_", "BIGINT"),
        ("xmax_", "BIGINT"),
        ("note", "BYTEA"),
    ]
    assert "that field's column is xmax_" in table
