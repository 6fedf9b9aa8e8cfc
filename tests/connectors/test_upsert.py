import json
from decimal import Decimal

import duckdb
import psycopg
import pytest

from tests.connectors.inprocess import command
from tests.connectors.tables import stock

UPSERT = "mode=upsert&key=id"


def test_the_last_wins_a_null_key_fails_and_a_correction_updates(table):
    table.put("a.csv", stock((1, 5), (2, 6), ("", 8), (1, 7)))
    done = table.load("a.csv", options=UPSERT)
    assert (done.returncode, table.stock) == (1, [(1, 7), (2, 6)])
    assert [(each["line"], each["message"]) for each in table.failures] == [
        (4, "id: it is the key, so it cannot be null or missing")
    ]
    table.put("a.csv", stock((2, 9), (3, 1)))
    assert (table.load("a.csv", options=UPSERT).returncode, table.stock) == (0, [(1, 7), (2, 9), (3, 1)])


def test_a_key_that_comes_again_far_down_a_first_file_wins(table):
    table.put("a.csv", stock(*((n, 1) for n in range(60_000)), (7, 2)))
    table.load("a.csv", options=UPSERT)
    assert table.rows("SELECT count(*), sum(qty) FROM events") == [(60_000, 60_001)]


@pytest.mark.parametrize("together", [True, False])
def test_a_field_that_an_event_lacks_keeps_its_value_or_its_default_whatever_its_neighbours(table, together):
    table.rows(
        "CREATE TABLE events (id bigint PRIMARY KEY, qty bigint DEFAULT 42, note text);"
        "INSERT INTO events VALUES (1, 1, 'a'), (2, 2, 'b')"
    )
    table.steps([])
    events = [
        {"id": 1, "note": "x"},
        {"id": 2, "qty": None},
        {"id": 3},
        {"id": 4, "qty": 4, "a": 1},
        {"id": 4, "note": "y", "b": None},
        {"id": 4},
    ]
    for number, part in enumerate([events] if together else [[each] for each in events]):
        table.put(f"in/{number}.jsonl", part)
    assert (done := table.load("in", options=UPSERT)).returncode == 0, done.stderr
    assert table.rows("SELECT id, qty, note FROM events ORDER BY 1") == [
        (1, 1, "x"),
        (2, None, "b"),
        (3, 42, None),
        (4, 4, "y"),
    ]
    assert json.loads(table.rows("SELECT CAST(_extra AS text) FROM events WHERE id = 4")[0][0]) == {
        "a": 1,
        "b": None,
    }


def test_an_appended_event_gets_the_default_whatever_its_neighbours(table):
    table.rows("CREATE TABLE events (id bigint, qty bigint DEFAULT 42)")
    table.steps([])
    table.put("a.jsonl", [{"id": 1}, {"id": 2, "qty": 3}, {"id": 3, "qty": None}])
    table.load("a.jsonl")
    assert table.stock == [(1, 42), (2, 3), (3, None)]


def test_a_key_of_two_fields_and_one_instant_in_two_zones(table):
    table.put(
        "a.csv",
        "at,shop,qty\n2025-03-01T10:00:00Z,a,1\n2025-03-01T10:00:00Z,b,2\n2025-03-01T12:00:00+02:00,a,3\n",
    )
    assert table.load("a.csv", options="mode=upsert&key=at,shop").returncode == 0
    assert table.rows("SELECT shop, qty FROM events ORDER BY 1") == [("a", 3), ("b", 2)]


def test_a_bad_value_fails_although_a_later_event_has_its_key(table):
    table.rows("CREATE TABLE events (id bigint, qty bigint)")
    table.steps([])
    table.put(
        "a.jsonl", [{"id": 1, "qty": "x"}, {"id": 1, "qty": 2}, {"id": 2, "qty": 3}, {"id": 2, "qty": "x"}]
    )
    table.load("a.jsonl", options=UPSERT)
    assert (table.stock, [each["line"] for each in table.failures]) == ([(1, 2), (2, 3)], [1, 4])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("mode=upsert", "mode=upsert and key go together"),
        ("key=id", "mode=upsert and key go together"),
        ("mode=upsrt&key=id", "Did you mean upsert?"),
        ("mode=upsert&key=ID", "Did you mean id?"),
        ("mode=upsert&key=qty", 'have the same "qty"'),
        ("tabel=t", "Did you mean table?"),
        ("partition_by=id", "there is no option 'partition_by'"),
        ("table=a&table=b", "given twice"),
        ("table=_agent_files", "the agent's own"),
        ("again=1", "again is true or false"),
    ],
)
def test_a_mistake_in_the_options_is_refused_before_anything_is_loaded(table, options, said):
    table.rows("CREATE TABLE events (id bigint, qty bigint); INSERT INTO events VALUES (1, 1), (2, 1)")
    table.put("a.csv", stock((3, 3), (4, 4)))
    done = table.load("a.csv", options=options)
    assert (done.returncode, said in done.stderr, len(table.stock)) == (2, True, 2), done.stderr


def test_a_column_that_the_agent_made_is_widened_with_its_field_and_one_of_the_users_is_not(table):
    table.rows("CREATE TABLE mine (id bigint, qty bigint)")
    table.put("a.csv", stock((1, 5), (2, 6)))
    table.load("a.csv")
    table.put("b.csv", stock((3, 1.5), (4, 2)))
    table.scrutinize("b.csv")
    assert table.load("b.csv").returncode == 0
    assert table.stock == [(1, 5), (2, 6), (3, Decimal("1.5")), (4, 2)]
    table.load("b.csv", options="table=mine")
    assert [table.database.columns(each)["qty"] for each in ("events", "mine")] == ["numeric", "bigint"]
    assert [each["input"] for each in table.failures] == ["3,1.5"]


def test_our_csv_loads_into_our_create_table(tmp_path, database):
    (tmp_path / "a.jsonl").write_text(
        '{"code": 200, "note": "-1 kg"}\n{"code": "n/a", "note": "=x"}\n{"code": [1], "note": "b"}\n'
    )
    command("scrutinize", "a.jsonl", "--save", "p.yaml", cwd=tmp_path)
    command("enrich", "p.yaml", "a.jsonl", "--output", "a.csv?apostrophes=false", cwd=tmp_path)
    create = {
        each: command("export", "p.yaml", "--format", each, "--table", "events", cwd=tmp_path).stdout
        for each in ("postgresql", "duckdb")
    }
    expected = [("200", "-1 kg"), ("n/a", "=x"), ("[1]", "b")]
    with psycopg.connect(database.url) as connection:
        with connection.execute(create["postgresql"]).copy(
            "COPY events FROM STDIN (FORMAT csv, HEADER)"
        ) as copy:
            copy.write((tmp_path / "a.csv").read_bytes())
        assert connection.execute("TABLE events").fetchall() == expected
    with duckdb.connect() as connection:
        assert (
            connection.execute(
                f"{create['duckdb']} COPY events FROM '{tmp_path}/a.csv'; FROM events"
            ).fetchall()
            == expected
        )


def test_an_event_may_lack_a_required_column_of_a_row_that_is_there(table):
    table.rows(
        "CREATE TABLE events (id bigint PRIMARY KEY, name text NOT NULL, qty bigint);"
        "INSERT INTO events VALUES (1, 'a', 1)"
    )
    table.steps([])
    table.put("a.jsonl", [{"id": 1, "qty": 2}, {"id": 2, "qty": 3}])
    table.load("a.jsonl", options=UPSERT)
    assert (table.rows("SELECT id, name, qty FROM events"), [each["line"] for each in table.failures]) == (
        [(1, "a", 2)],
        [2],
    )


def test_the_last_wins_although_its_key_is_spelt_another_way(table):
    table.rows("CREATE TABLE events (id timestamptz PRIMARY KEY, qty bigint, note text)")
    table.steps([])
    first, second = "2025-01-01T00:00:00Z", "2025-01-02T00:00:00Z"
    table.put(
        "a.jsonl",
        [
            {"id": first, "qty": 0},
            {"id": second, "qty": 1, "note": "a"},
            {"id": "2025-01-02T01:00:00+01:00", "qty": 2},
        ],
    )
    table.load("a.jsonl", options=UPSERT)
    assert [qty for _, qty in table.stock] == [0, 2]


def test_a_key_that_a_mask_makes_the_same_for_all_is_refused(sqlite):
    sqlite.steps([{"mask": {"fields": "mail"}}, {"rename": {"field": "mail", "as": "id"}}])
    sqlite.put("a.jsonl", [{"mail": "a"}, {"mail": "b"}])
    done = sqlite.load("a.jsonl", options=UPSERT)
    assert (done.returncode, "method: hash" in done.stderr) == (2, True)
