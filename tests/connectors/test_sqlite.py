import sqlite3
import time
from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pytest

from agent.connectors.tables.database import BATCH_LOCK_SECONDS
from tests.connectors.followed import add
from tests.connectors.inprocess import command
from tests.connectors.tables import stock
from tests.helpers import EXAMPLES
from tests.running import eventually, in_background


def test_a_file_becomes_a_typed_table_as_export_shows_it(sqlite):
    sqlite.scrutinize(EXAMPLES / "bank-export.csv")
    assert sqlite.load(EXAMPLES / "bank-export.csv").returncode == 0
    assert sqlite.rows("SELECT Buchungstag, Beleg, Betrag FROM events LIMIT 1") == [
        ("2025-03-03", "0013523", -7.54)
    ]
    sqlite.rows(
        command("export", "p.yaml", "--format", "sqlite", "--table", "shown", cwd=sqlite.folder).stdout
    )
    assert sqlite.database.columns() == sqlite.database.columns("shown") | {
        "_extra": "json text",
        "_agent_file": "bigint",
    }


def test_long_numbers_are_text_if_the_sample_had_one_and_fail_if_not(sqlite):
    long = [(1, "0.12345678901234567890"), (2, "12345678901234567890123.5")]
    sqlite.put("a.csv", stock((1, "0.1"), (2, "19.99")))
    sqlite.put("b.csv", stock(*long))
    sqlite.load("a.csv", "b.csv")
    assert (sqlite.stock, len(sqlite.failures)) == ([(1, 0.1), (2, 19.99)], 2)
    assert "Widen the column to TEXT" in sqlite.failures[0]["message"]
    sqlite.scrutinize("b.csv")
    sqlite.load("b.csv", options="table=exact")
    assert [Decimal(qty) for [qty] in sqlite.rows("SELECT qty FROM exact")] == [
        Decimal(qty) for _, qty in long
    ]


@pytest.mark.parametrize(
    ("kind", "kept", "changed"),
    [
        ("INT", [(7, 7), ("9", 9), (2**63 - 1, 2**63 - 1)], [7.5, "007", 2**63, True]),
        (
            "DECIMAL(8,2)",
            [(1.255, 1.255), (1.2345678901234568e18, 1234567890123456800)],
            ["007", "x", 10**20 + 1],
        ),
        ("REAL", [(0.1, 0.1), (3, 3.0)], [2**53 + 1, "x"]),
        ("VARCHAR(2)", [("007", "007"), (7, "7"), ("a\0b", "a\0b"), ([1], "[1]")], []),
        ("STRING", [("abc", "abc")], ["007", "1e5"]),
        ("JSON", [({"a": 1}, '{"a":1}'), ("1", '"1"')], [10**30 + 1]),
        ("BOOLEAN", [(True, 1)], ["y", 1]),
        ("DATE", [("2025-03-01", "2025-03-01")], ["01/02/2025", "2025-02-30", 20250301]),
        (
            "TIMESTAMPTZ",
            [("2025-03-01T01:00:00.123456789+02:00", "2025-02-28T23:00:00.123456789Z")],
            ["2025-03-01T01:00:00"],
        ),
        ("", [("007", "007"), (1.5, 1.5)], [10**30 + 1]),
    ],
)
def test_a_value_that_a_column_would_change_is_refused(sqlite, kind, kept, changed):
    sqlite.rows(f"CREATE TABLE events (x {kind})")
    sqlite.steps([])
    sqlite.put("a.jsonl", [{"x": value} for value in [given for given, _ in kept] + changed])
    sqlite.load("a.jsonl")
    assert sqlite.rows("SELECT x FROM events") == [(stored,) for _, stored in kept]
    assert [each["input"]["x"] for each in sqlite.failures] == changed


def test_names_stay_data_and_letter_case_loses_no_field(sqlite):
    sqlite.put("a.jsonl", [{'a"; DROP TABLE t': "1'", "$1 ?": "b", "Name": "c", "name": "d", "_extra": "e"}])
    sqlite.load("a.jsonl", options="table=" + quote('x"; $1'))
    assert sqlite.rows('SELECT * FROM "x""; $1"') == [("1'", "b", "c", "e", '{"name":"d"}', 1)]


def test_a_column_of_the_users_takes_its_field_in_any_letter_case(sqlite):
    sqlite.rows("CREATE TABLE events (ID integer, Qty integer CHECK (Qty < 9))")
    sqlite.put("a.csv", stock((1, 5), (2, 9)))
    sqlite.load("a.csv")
    assert (sqlite.rows("SELECT * FROM events"), [each["input"] for each in sqlite.failures]) == (
        [(1, 5)],
        ["2,9"],
    )


def test_failures_can_go_to_another_table_of_the_file(sqlite):
    targets = ("--output", "shop.sqlite", "--errors", "shop.sqlite?table=failed")
    command(
        "enrich", "|cast('n').type('integer')", *targets, stdin=b'{"n": "1"}\n{"n": "x"}\n', cwd=sqlite.folder
    )
    assert sqlite.rows("SELECT n, step FROM events, failed") == [(1, "cast")]


def test_a_lock_is_waited_out_and_a_file_that_is_moved_away_is_made_anew(sqlite):
    (log := sqlite.folder / "log").write_text('{"n": 0}\n')

    def has(*numbers):
        with suppress(sqlite3.Error):
            return Path(sqlite.database.url).exists() and sqlite.rows("SELECT n FROM events") == [
                (n,) for n in numbers
            ]

    with in_background(
        "enrich", "|keep('n')", "log", "--follow", "--output", "shop.sqlite", cwd=sqlite.folder
    ):
        eventually(lambda: has(0))
        with closing(sqlite3.connect(sqlite.database.url, isolation_level=None)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            add(log, [1])
            time.sleep(2.5 * BATCH_LOCK_SECONDS)
        eventually(lambda: has(0, 1))
        for file in sqlite.folder.glob("shop.sqlite*"):
            file.rename(file.with_name(f"old-{file.name}"))
        add(log, [2])
        eventually(lambda: has(2))
