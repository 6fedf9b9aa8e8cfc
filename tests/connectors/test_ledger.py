import gzip
import shutil
import subprocess
import time

from tests.connectors.inprocess import command
from tests.connectors.tables import stock
from tests.running import COMMAND, eventually

MAY, JUNE = [(1, 5), (2, 6), (3, 7)], [(4, 1), (5, 2)]
FIXED = [(1, 5), (2, 9)]
REPLACE, UPSERT = "mode=replace_file", "mode=upsert&key=id"


def test_the_same_content_is_skipped_under_any_name_unless_it_is_asked_for(table):
    table.put("in/may.csv", stock(*MAY))
    table.put("in/may (1).csv", stock(*MAY))
    done = table.load("in")
    assert (done.returncode, table.stock) == (0, MAY)
    assert "in/may.csv is skipped: the table has had the same from" in done.stderr
    assert "3 received, 3 emitted, 0 failed, 0 dropped; 1 file skipped" in done.stderr
    assert "2 files skipped" in table.load("in").stderr
    table.load("in/may.csv", options="table=other")
    table.load("in/may.csv", options="again=true")
    assert (table.stock, table.rows("SELECT count(*) FROM other")) == (sorted(MAY * 2), [(3,)])


def test_a_correction_is_held_until_a_mode_says_what_to_do(table):
    table.put("in/may.csv", stock(*MAY))
    table.put("in/june.csv", stock(*JUNE))
    table.load("in")
    table.put("in/may.csv", stock(*FIXED))
    done = table.load("in")
    assert (done.returncode, table.stock) == (1, MAY + JUNE)
    assert all(each in done.stderr for each in ("may.csv is held back", "mode=replace_file", "mode=upsert"))
    assert (table.load("in", options=REPLACE).returncode, table.stock) == (0, FIXED + JUNE)
    table.put("in/may.csv", stock(*MAY))  # the correction was the mistake
    assert (table.load("in", options=REPLACE).returncode, table.stock) == (0, MAY + JUNE)


def test_a_name_in_another_folder_is_a_correction_only_if_it_shares_records(table):
    for name, rows in (("may/sales.csv", MAY), ("june/sales.csv", JUNE), ("fixed/sales.csv", FIXED)):
        table.put(name, stock(*rows))
        assert table.load(name, options=REPLACE).returncode == 0
    assert table.stock == FIXED + JUNE
    assert ("then a later version" in table.load("may", options=REPLACE).stderr, table.stock) == (
        True,
        FIXED + JUNE,
    )


def test_a_file_that_has_grown_gives_its_new_records_and_is_later_replaced_whole(table):
    table.put("a.csv", stock(*MAY))
    table.load("a.csv")
    table.put("a.csv", stock(*MAY, *JUNE))
    assert ("2 received, 2 emitted" in table.load("a.csv").stderr, table.stock) == (True, MAY + JUNE)
    table.put("a.csv", stock(*FIXED))
    table.load("a.csv", options=REPLACE)
    assert table.stock == FIXED


def test_a_file_that_grew_inside_its_last_record_is_a_correction(table):
    table.put("a.csv", stock(*MAY).rstrip())
    table.load("a.csv")
    table.put("a.csv", stock(*MAY).rstrip() + "7\n")
    assert (table.load("a.csv").returncode, table.stock) == (1, MAY)


def test_a_year_runs_on_through_the_records_that_the_table_has(sqlite):
    sqlite.steps([{"timestamp": {"field": "at", "format": "%b %d", "year": 2025}}])
    for days in (["Dec 30", "Dec 31"], ["Dec 30", "Dec 31", "Jan 1"]):
        sqlite.put("a.jsonl", [{"at": day} for day in days])
        sqlite.load("a.jsonl")
    assert sqlite.rows("SELECT at FROM events") == [("2025-12-30",), ("2025-12-31",), ("2026-01-01",)]


def test_the_same_bytes_in_another_partition_are_other_records(sqlite):
    for shop in "ab":
        sqlite.put(f"in/shop={shop}/part.csv", stock(*MAY))
    sqlite.load("in")
    assert sqlite.rows("SELECT shop, count(*) FROM events GROUP BY 1") == [("a", 3), ("b", 3)]


def test_a_bad_a_damaged_and_an_empty_file_leave_no_row_and_stop_no_other(table):
    table.put("in/z.csv", stock(*JUNE))
    table.put("in/bad.csv", stock(*MAY, (7, "x")))
    table.put("in/empty.csv", "")
    packed = gzip.compress(stock(*((n, n) for n in range(100, 60_000))).encode())
    (table.folder / "in/cut.csv.gz").write_bytes(packed[:-1000])
    done = table.load("in", "--max-failed", "20%")
    assert (done.returncode, table.stock, table.failures) == (1, JUNE, [])
    assert "bad.csv is held back: 1 of its 4 records fail (line 5: qty" in done.stderr
    assert "cut.csv.gz is held back: it cannot be read to its end" in done.stderr
    assert "2 received, 2 emitted, 0 failed, 0 dropped; 2 files held back; 1 file empty" in done.stderr
    table.load("in/bad.csv", "--max-failed", "1")
    assert (table.stock, [each["line"] for each in table.failures]) == (MAY + JUNE, [5])


def test_max_failed_holds_a_file_back_from_any_output(sqlite):
    sqlite.put("in/good.csv", stock(*JUNE))
    sqlite.put("in/bad.csv", stock(*((n, n) for n in range(60_000)), (7, "x")))
    done = command("enrich", "p.yaml", "in", "--max-failed", "0", cwd=sqlite.folder)
    assert (done.returncode, done.stdout) == (1, '{"id":4,"qty":1}\n{"id":5,"qty":2}\n')


def test_no_rows_are_replaced_by_nothing(table):
    table.put("a.csv", stock(*MAY))
    table.load("a.csv")
    for content in ("", stock(), stock((1, "x"))):
        table.put("a.csv", content)
        done = table.load("a.csv", options=REPLACE)
        assert ("the rows of its earlier version stay" in done.stderr, table.stock) == (True, MAY)


def test_a_file_whose_records_all_failed_can_be_loaded_once_the_pipeline_is_mended(table):
    table.put("a.csv", stock(*MAY))
    table.put("b.csv", stock((8, "x")))
    table.load("a.csv", "b.csv")
    table.steps([{"set": {"field": "qty", "value": 0, "overwrite": True}}])
    assert (table.load("b.csv").returncode, table.stock) == (0, [*MAY, (8, 0)])


def test_failures_that_were_sent_again_are_replaced_with_their_file(table):
    table.put("a.csv", stock(*MAY))
    table.put("b.csv", stock((4, 1), (5, "x")))
    table.load("a.csv", "b.csv")
    (table.folder / "again").write_text((table.folder / "failed").read_text().replace("5,x", "5,2"))
    assert (table.load("again", options=REPLACE).returncode, table.stock) == (0, MAY + JUNE)
    table.put("b.csv", stock((5, 3)))
    table.load("b.csv", options=REPLACE)
    assert table.stock == [*MAY, (5, 3)]


def test_a_table_that_is_emptied_or_dropped_forgets_its_files(table):
    table.put("a.csv", stock(*MAY))
    for statement in ("DELETE FROM events", "DROP TABLE events"):
        table.load("a.csv")
        table.rows(statement)
    assert (table.load("a.csv").returncode, table.stock) == (0, MAY)


def test_a_table_of_the_users_gets_no_column_unless_its_files_are_to_be_replaced(table):
    table.rows("CREATE TABLE events (id bigint, qty bigint)")
    table.put("a.csv", stock(*MAY))
    table.load("a.csv")
    assert list(table.database.columns()) == ["id", "qty"]
    table.put("a.csv", stock(*FIXED))
    done = table.load("a.csv", options=REPLACE)
    assert ("rows that do not say which file" in done.stderr, table.stock) == (True, MAY)
    for rows in (JUNE, [JUNE[0], (5, 9)]):
        table.put("b.csv", stock(*rows))
        table.load("b.csv", options=REPLACE)
    assert table.stock == [*MAY, (4, 1), (5, 9)]


def test_the_ledger_of_a_pipeline_that_masks_has_nothing_of_its_records(sqlite):
    sqlite.put("in/who=ann/a.csv", stock(*MAY))
    with (sqlite.folder / "p.yaml").open() as file:
        text = file.read().replace("steps:\n", "steps:\n- mask: {fields: who}\n")
    (sqlite.folder / "p.yaml").write_text(text)
    sqlite.load("in")
    sqlite.put("in/who=ann/a.csv", stock(*MAY, *JUNE))
    assert ("ann" in sqlite.load("in").stderr, sqlite.stock) == (False, MAY + JUNE)
    assert sqlite.rows("SELECT DISTINCT sketch, last_record, path LIKE '%ann%' FROM _agent_files") == [
        ("[]", "", 0)
    ]


def test_replace_file_is_refused_for_a_stream(sqlite):
    sqlite.steps([])
    done = sqlite.load(options=REPLACE)
    assert (done.returncode, "needs whole files" in done.stderr) == (2, True)


def test_a_feed_says_what_it_holds_and_takes_it_once_it_has_a_mode(table, feeds):
    table.put("inbox/may.csv", stock(*MAY))
    pipeline, url = (table.folder / "p.yaml").read_text(), table.database.url
    agent = feeds(pipeline, f={"from": "inbox", "to": url, "max_failed": 0})
    agent.wait_for(3)
    shutil.copy(table.folder / "inbox/may.csv", table.folder / "inbox/copy.csv")
    table.put("inbox/may.csv", stock((1, 5), (2, 9), (3, 70)))
    table.put("inbox/bad.csv", stock((8, "x"), (9, 1)))
    table.put("inbox/z.csv", stock(*JUNE))
    eventually(lambda: agent.feed()["problems"].get("files", "").count("is held back") == 2)
    agent.wait_for(5)
    assert ("copy.csv is skipped" in agent.log, table.stock) == (True, MAY + JUNE)
    (table.folder / "inbox/bad.csv").unlink()
    eventually(lambda: "bad.csv" not in agent.feed()["problems"]["files"])
    agent.stop()
    agent = feeds(pipeline, f={"from": "inbox", "to": f"{url}?{REPLACE}"})
    agent.wait_for(3)
    assert (table.stock, agent.feed()["problems"]) == ([(1, 5), (2, 9), (3, 70), *JUNE], {})


def test_two_feeds_load_one_table_in_turns_and_a_kill_leaves_no_half_file(table, feeds):
    table.put("a/0.csv", stock(*MAY))
    for name, start in (("a/1.csv", 10**6), ("b/2.csv", 2 * 10**6), ("b/same.csv", 10**6)):
        table.put(name, stock(*((n, 1) for n in range(start, start + 100_000))))
    pipeline, both = (
        (table.folder / "p.yaml").read_text(),
        {each: {"from": each, "to": table.database.url} for each in "ab"},
    )
    agent = feeds(pipeline, "--workers", "1", **both)
    eventually(lambda: any(agent.feed(each)["counts"]["received"] for each in "ab"), 60)
    agent.process.kill()
    assert table.rows("SELECT count(*) % 100000 FROM events")[0][0] in (0, 3)
    agent = feeds(pipeline, "--workers", "1", **both)
    eventually(lambda: table.rows("SELECT count(*) FROM events")[0][0] >= 200_003, 90)
    eventually(lambda: not any(agent.feed(each)["backlog"] for each in "ab"))
    assert table.rows("SELECT count(*), count(DISTINCT id) FROM events") == [(200_003, 200_003)]


def test_a_name_that_was_skipped_is_known_when_it_grows_or_is_corrected(sqlite):
    sqlite.put("a.csv", stock(*MAY))
    sqlite.load("a.csv")
    (sqlite.folder / "a.csv").rename(sqlite.folder / "b.csv")
    for rows in (MAY, MAY + JUNE):
        sqlite.put("b.csv", stock(*rows))
        sqlite.load("b.csv")
    sqlite.put("c.csv", stock(*MAY, *JUNE))
    sqlite.load("c.csv")
    sqlite.put("c.csv", stock(*FIXED))
    assert (
        "not clear that this is the same" in sqlite.load("c.csv", options=REPLACE).stderr,
        sqlite.stock,
    ) == (True, MAY + JUNE)
    (sqlite.folder / "b.csv").unlink()
    assert (sqlite.load("c.csv", options=REPLACE).returncode, sqlite.stock) == (0, FIXED)


def test_a_copy_that_becomes_quite_another_file_is_held_until_it_has_a_new_name(sqlite):
    for name, rows in (("may.csv", MAY), ("june.csv", MAY), ("june.csv", JUNE)):
        sqlite.put(name, stock(*rows))
        done = sqlite.load(name, options=REPLACE)
    assert (done.returncode, sqlite.load("june.csv").returncode, sqlite.stock) == (1, 1, MAY)
    sqlite.put("other.csv", stock(*JUNE))
    sqlite.load("other.csv")
    sqlite.put("other.csv", stock(*MAY))
    assert ("now holds the same as" in sqlite.load("other.csv", options=REPLACE).stderr, sqlite.stock) == (
        True,
        MAY + JUNE,
    )


def test_a_correction_that_comes_twice_replaces_once(table):
    table.put("in/a.csv", stock(*MAY))
    table.load("in")
    for name in ("in/a.csv", "in/a (1).csv"):
        table.put(name, stock(*FIXED))
    for _ in range(2):
        assert (table.load("in", options=REPLACE).returncode, table.stock) == (0, FIXED)


def test_a_file_that_was_renamed_to_make_way_for_another_is_not_lost_in_silence(sqlite):
    sqlite.put("in/a.csv", stock(*MAY))
    sqlite.load("in")
    sqlite.put("in/b.csv", stock(*MAY))
    sqlite.put("in/a.csv", stock(*JUNE))
    assert "b.csv is held back: its rows were replaced" in sqlite.load("in", options=REPLACE).stderr
    assert (sqlite.load("in", options=f"{REPLACE}&again=true").returncode, sqlite.stock) == (0, MAY + JUNE)


def test_a_name_elsewhere_that_shares_few_records_is_held(sqlite):
    sqlite.put("may/stock.csv", stock(*MAY))
    sqlite.put("june/stock.csv", stock(MAY[0], *JUNE))
    assert (sqlite.load("may/stock.csv", "june/stock.csv", options=REPLACE).returncode, sqlite.stock) == (
        1,
        MAY,
    )


def test_loading_a_folder_anew_doubles_no_copy(sqlite):
    for name in ("in/a.csv", "in/b.csv"):
        sqlite.put(name, stock(*MAY))
    sqlite.load("in")
    assert (sqlite.load("in", options=f"{REPLACE}&again=true").returncode, sqlite.stock) == (0, MAY)


def test_a_table_that_is_made_anew_for_a_pipe_has_had_no_file(table):
    table.put("a.csv", stock(*MAY))
    table.load("a.csv")
    table.rows("DROP TABLE events")
    command("enrich", "p.yaml", "--output", table.database.url, stdin=stock(*JUNE).encode(), cwd=table.folder)
    assert (table.load("a.csv").returncode, table.stock) == (0, MAY + JUNE)


def test_a_correction_is_held_if_its_rows_have_lost_their_tags(sqlite):
    sqlite.put("a.csv", stock(*MAY))
    sqlite.load("a.csv")
    sqlite.rows("ALTER TABLE events DROP COLUMN _agent_file")
    sqlite.put("a.csv", stock(*FIXED))
    assert (sqlite.load("a.csv", options=REPLACE).returncode, sqlite.stock) == (1, MAY)


def test_a_feed_with_dedupe_holds_a_correction(sqlite, feeds):
    modes = {"replacing": REPLACE, "upserting": UPSERT}
    sqlite.put("in/a.csv", stock(*MAY))
    named = {name: {"from": "in", "to": f"shop.sqlite?table={name}&{mode}"} for name, mode in modes.items()}
    agent = feeds([{"dedupe": {"fields": "id"}}], **named)
    for name in modes:
        agent.wait_for(3, name)
    (sqlite.folder / "in/a.csv").rename(sqlite.folder / "in/b.csv")
    time.sleep(3)  # a move shows nowhere, and is noticed once the file has been quiet for 2 s
    sqlite.put("in/b.csv", stock(*FIXED))
    for name in modes:
        assert "dedupe" in eventually(lambda name=name: agent.feed(name)["problems"].get("files"))
        assert sqlite.rows(f"SELECT count(*) FROM {name}") == [(3,)]


def test_a_command_that_cannot_write_its_failures_commits_no_file(sqlite):
    sqlite.put("a.csv", stock(*MAY))
    sqlite.put("b.csv", stock((4, 1), *((n, "x") for n in range(5000))))
    subprocess.run(
        f"{COMMAND} enrich p.yaml b.csv --output shop.sqlite 2>&1 | true",
        shell=True,
        cwd=sqlite.folder,
        capture_output=True,
    )
    sqlite.load("b.csv")
    assert (sqlite.stock, len(sqlite.failures)) == ([(4, 1)], 5000)


def test_a_namesake_is_held_if_only_the_earlier_file_was_masked(sqlite):
    """A masked file leaves no sketch of its records, so nothing shows whether the later file corrects it."""
    sqlite.steps([{"mask": {"recognizers": ["email"]}}])
    sqlite.put("may/a.jsonl", [{"id": 1}, {"id": 2}])
    sqlite.load("may/a.jsonl", options=REPLACE)
    sqlite.steps([])
    sqlite.put("fixed/a.jsonl", [{"id": 1}, {"id": 3}])
    assert "is held back" in sqlite.load("fixed/a.jsonl", options=REPLACE).stderr
    assert sqlite.rows("SELECT id FROM events ORDER BY id") == [(1,), (2,)]
