"""A table that exists as the target, through the real command."""

import json

import pytest

from agent.connectors.tables.checks import checks_in
from tests.connectors.tables import Sqlite
from tests.running import command, lines_in

HEADER = "Order No,Posted,Qty,Price,Status,Clerk\n"
COLUMNS = """
    order_number varchar(6) NOT NULL, posted date NOT NULL, quantity integer CHECK (quantity BETWEEN 1 AND 99),
    price numeric(6,2), status text NOT NULL DEFAULT 'new' CHECK (status IN ('new', 'paid'))"""


@pytest.fixture(params=["sqlite", "postgresql"])
def shop(request, tmp_path):
    if request.param == "sqlite":
        database, key = Sqlite(tmp_path / "shop.sqlite"), "id INTEGER PRIMARY KEY NOT NULL"
    else:
        database, key = request.getfixturevalue("database"), "id bigint GENERATED ALWAYS AS IDENTITY"
    database.rows(f"CREATE TABLE orders ({key}, {COLUMNS})")
    return database


def test_a_file_is_loaded_into_the_table_as_it_is(shop, tmp_path):
    url, before = f"{shop.url}?table=orders", shop.columns("orders")
    (tmp_path / "a.csv").write_text(f"{HEADER}4411,20240313,2,7.50,Paid,a\n4412,20240314,3,8.25,,b\n")
    later = [
        "0042,20240315,1,1.00,new",
        "1234567,20240315,1,1,new",
        "1,20240315,0,1,new",
        "2,20240315,1,1.005,new",
    ]
    later += ["3,20240315,1,1,lost", ",20240315,1,1,new"]
    (tmp_path / "b.csv").write_text(HEADER + "".join(f"{row},c\n" for row in later))
    shown = command("scrutinize", "a.csv", "--target", url, "--save", "p.yaml", cwd=tmp_path).stdout
    assert "The table has no place for Clerk" in shown and "Which column" not in shown
    command("enrich", "p.yaml", "a.csv", "b.csv", "--output", url, "--errors", "failed", cwd=tmp_path)
    assert shop.columns("orders") == before
    rows = shop.rows(
        "SELECT id, order_number, CAST(posted AS text), quantity, price, status FROM orders ORDER BY 1"
    )
    assert rows == [
        (1, "4411", "2024-03-13", 2, 7.5, "paid"),
        (2, "4412", "2024-03-14", 3, 8.25, "new"),
        (3, "0042", "2024-03-15", 1, 1, "new"),
    ]
    assert [each["message"] for each in lines_in(tmp_path / "failed")] == [
        "order_number: '1234567' is longer than 6",
        "quantity: 0 is less than 1",
        "price: 1.005 is no multiple of 0.01",
        "status: 'lost' is none of new, paid",
        "order_number is required, and the record has no value in Order No",
    ]


@pytest.mark.parametrize(("column", "kept"), [("unmapped", {"n": 1}), ("_extra", {"unmapped": {"n": 1}})])
def test_a_table_with_a_place_for_the_rest_gets_it(column, kept, tmp_path):
    database = Sqlite(tmp_path / "a.sqlite")
    database.rows(f"CREATE TABLE events (code TEXT, {column} JSON)")
    (tmp_path / "a.csv").write_text("code,n\nx,1\n")
    command("scrutinize", "a.csv", "--target", "a.sqlite", "--save", "p.yaml", cwd=tmp_path)
    command("enrich", "p.yaml", "a.csv", "--output", "a.sqlite", cwd=tmp_path)
    assert [(code, json.loads(rest)) for code, rest in database.rows("SELECT * FROM events")] == [("x", kept)]


def test_postgresqls_comments_enums_rows_and_zones_count(database, tmp_path):
    database.rows(
        "CREATE TYPE mood AS ENUM ('calm', 'busy'); CREATE TABLE events (a text, b mood, c text, at timestamptz);"
        "COMMENT ON COLUMN events.a IS 'Branch name'; INSERT INTO events (c) VALUES ('K-1'), ('K-2')"
    )
    (tmp_path / "a.csv").write_text(
        "Ref,How,Branch name,At\nK-1,Calm,North,2024-03-13 09:00\nK-2,Busy,South,2024-03-13 10:00\n"
    )
    report = json.loads(
        command("scrutinize", "a.csv", "--target", database.url, "--json", cwd=tmp_path).stdout
    )
    assert report["target"]["fields"][0]["sources"] == ["Branch name"]
    assert [each["choices"][0]["query"] for each in report["questions"]] == [
        {"map.b": "How"},
        {"map.c": "Ref"},
        {"zone.At": "UTC"},
    ]


def test_a_target_that_is_not_there_is_refused_and_not_made(tmp_path):
    (tmp_path / "a.csv").write_text("code,n\nx,1\n")
    assert (
        "there is no database" in command("scrutinize", "a.csv", "--target", "a.sqlite", cwd=tmp_path).stderr
    )
    assert not (tmp_path / "a.sqlite").exists()


@pytest.mark.parametrize(
    ("sql", "found"),
    [
        (
            "CHECK (((n >= '-5'::integer) AND (n < (10)::numeric)))",
            [("n", {"minimum": -5}), ("n", {"exclusiveMaximum": 10})],
        ),
        (
            "CHECK (((k)::text = ANY ((ARRAY['a'::character varying, 'it''s'::character varying])::text[])))",
            [("k", {"enum": ["a", "it's"]})],
        ),
        ("""CHECK (("A b" ~ '^[A-Z]+$'::text))""", [("A b", {"pattern": "^[A-Z]+$"})]),
        ("a TEXT check(length(a) between 2 and 4)", [("a", {"minLength": 2}), ("a", {"maxLength": 4})]),
        ("CHECK (n > 0 OR m > 0 AND k > 0)", []),
        ("CHECK (n + 1 > 3) CHECK (n IN (1, m)) CHECK (abs(n) < 3)", []),
        ("a TEXT DEFAULT 'check (a > 1)' -- check (a > 2)", []),
    ],
)
def test_only_plain_checks_are_taken_over(sql, found):
    assert list(checks_in(sql)) == found


def test_text_that_holds_json_is_an_object_in_a_json_column(tmp_path):
    database = Sqlite(tmp_path / "a.sqlite")
    database.rows("CREATE TABLE events (id INTEGER PRIMARY KEY, code TEXT, meta JSON)")
    (tmp_path / "a.csv").write_text('code,meta\nx,"{""a"":1}"\ny,"{""a"":2}"\n')
    shown = command("scrutinize", "a.csv", "--target", "a.sqlite", "--save", "p.yaml", cwd=tmp_path).stdout
    assert "no place for a" not in shown and "Which column" not in shown
    command("enrich", "p.yaml", "a.csv", "--output", "a.sqlite", cwd=tmp_path)
    assert database.rows("SELECT json_extract(meta, '$.a') FROM events") == [(1,), (2,)]


def test_a_new_field_that_the_table_would_lose_fails_its_record_until_a_revision(tmp_path):
    database = Sqlite(tmp_path / "a.sqlite")
    database.rows("CREATE TABLE events (code TEXT)")
    (tmp_path / "a.csv").write_text("code,n\nx,1\n")
    (tmp_path / "b.csv").write_text("code,n,refund\ny,2,\nz,3,7.5\n")
    command("scrutinize", "a.csv", "--target", "a.sqlite", "--save", "p.yaml", cwd=tmp_path)
    done = command("enrich", "p.yaml", "b.csv", "--output", "a.sqlite", cwd=tmp_path)
    assert "'refund' is new, and the table has no place for it" in done.stderr
    assert database.rows("SELECT * FROM events") == [("y",)]
    command("drift", "p.yaml", "b.csv", "--save", "r.yaml", cwd=tmp_path)
    command("enrich", "r.yaml", "-", "--output", "a.sqlite", cwd=tmp_path, stdin=b"code,n,refund\nz,3,7.5\n")
    assert database.rows("SELECT * FROM events") == [("y",), ("z",)]
