import datetime
import json
from contextlib import closing
from decimal import Decimal
from urllib.parse import quote

import psycopg
import pytest

from agent.connectors.known import open_output
from agent.schema import Schema
from tests.connectors.inprocess import command
from tests.connectors.test_files import deliver
from tests.helpers import EXAMPLES, scrutinize
from tests.running import eventually, in_background, lines_in
from tests.services import PASSWORD, free_port


def load(folder, url, data, pipeline=None, *more):
    """With the pipeline that is suggested for the data, unless another is given. Gives the failures too."""
    data = data if isinstance(data, str) else "".join(json.dumps(event) + "\n" for event in data)
    (folder / (name := f"in{len(list(folder.glob('in*')))}")).write_text(data, "utf-8")
    (folder / "p.json").write_text(json.dumps(scrutinize(data)["pipeline"] if pipeline is None else pipeline))
    (folder / "failed").unlink(missing_ok=True)
    done = command("enrich", "p.json", name, "--output", url, "--errors", "failed", *more, cwd=folder)
    assert done.returncode in (0, 1), done.stderr
    return done, lines_in(folder / "failed")


def test_a_file_becomes_a_typed_table(tmp_path, database):
    command("scrutinize", EXAMPLES / "bank-export.csv", "--save", "p.yaml", cwd=tmp_path)
    done = command(
        "enrich",
        "p.yaml",
        EXAMPLES / "bank-export.csv",
        "--output",
        f"{database.url}?table=bank",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert database.rows('SELECT "Buchungstag", "Beleg", "Betrag", _extra FROM bank LIMIT 1') == [
        (datetime.date(2025, 3, 3), "0013523", Decimal("-7.54"), None)
    ]
    assert database.values("SELECT count(*) FROM bank") == [24]


def test_names_and_values_stay_data(tmp_path, database):
    texts = ["\\.", "\\N", "a\tb\nc\r\\", "'); DROP TABLE t; --", "", "é😀"]
    names = ['a"; DROP TABLE t; --', "100%s {}", "xmin", "_extra", "n" * 64]
    load(tmp_path, database.url + "?table=" + quote('x"; --'), [dict.fromkeys(names, text) for text in texts])
    assert list(database.columns('"x""; --"')) == [*names[:2], "xmin_", "_extra_", "_extra", "_agent_file"]
    assert database.rows('SELECT * FROM "x""; --"') == [(*[text] * 4, {names[-1]: text}, 1) for text in texts]


def test_a_new_field_is_kept_as_json_until_a_revision_gives_it_a_column(tmp_path, database):
    old, new = [{"n": 1}, {"n": 2}], [{"n": 3, "tags": ["a"], "cost": 1.5}]
    load(tmp_path, database.url, new, scrutinize(json.dumps(old))["pipeline"])
    load(tmp_path, f"{database.url}?again=true", new)
    assert database.rows("SELECT n, _extra, tags, cost FROM events") == [
        (3, {"tags": ["a"], "cost": 1.5}, None, None),
        (3, None, ["a"], Decimal("1.5")),
    ]


def test_a_pipeline_with_no_shape_takes_its_columns_from_the_first_events(tmp_path, database):
    load(
        tmp_path,
        database.url,
        [{"heat": 20, "at": "2025-03-01"}],
        [{"timestamp": {"field": "at", "format": "%Y-%m-%d"}}],
    )
    load(tmp_path, database.url, [{"heat": 20.5, "late": True}], [])
    assert database.columns() == {"heat": "numeric", "at": "date", "_extra": "jsonb", "_agent_file": "bigint"}
    assert database.rows("SELECT heat, _extra FROM events") == [(20, None), (Decimal("20.5"), {"late": True})]


def test_a_nul_loads_if_the_sample_had_one_and_fails_alone_if_not(tmp_path, database):
    events = [{"n": 1, "note": "a"}, {"n": 2, "note": "b\0"}, {"n": 3, "note": "c", "more": "\0"}]
    load(tmp_path, f"{database.url}?table=known", events[:2])
    assert database.values("SELECT note FROM known") == [b"a", b"b\0"]
    done, errors = load(tmp_path, database.url, events, scrutinize(json.dumps(events[0]))["pipeline"])
    assert database.values("SELECT n FROM events") == [1]
    assert [(error["index"], error["step"], error["input"]) for error in errors] == [
        (1, "output", events[1]),
        (2, "output", events[2]),
    ]
    assert "3 received, 1 emitted, 2 failed" in done.stderr


@pytest.mark.parametrize(
    ("kind", "held", "changed"),
    [
        ("numeric(8,2)", [1.25, 3, "4.50"], [1.255, "007", True]),
        ("integer", [7, 8.0, "9"], [7.5, "007", 2**40]),
        ("real", [0.1, 16777216], [16777217, 0.123456789, 1e300]),
        ("double precision", [0.1, 2**53], [2**53 + 1]),
        ("boolean", [False], ["y", 1]),
        ("varchar(3)", ["abc"], ["abc ", "abcd"]),
        ("date", ["0001-01-01"], ["01/02/2025", "2025-03-01T10:00:00", "today"]),
        ("timestamp(0)", ["2025-03-01T10:00:00.000"], ["2025-03-01T10:00:00.5", "2025-03-01T10:00:00+02:00"]),
        ("timestamptz", ["2025-03-01T10:00:00.123456Z"], ["2025-03-01T10:00:00", "2016-12-31T23:59:60Z"]),
        ("money", [1.25], [1.255]),
        ("numeric(6,-2)", [1200, "300"], [1250, 100.5]),
        ("interval hour", ["02:00:00", "1 day"], ["01:30:00", "soon"]),
        ("interval(1)", ["1.5 seconds"], ["1.25 seconds"]),
        ("name", ["n" * 63], ["n" * 64, "é" * 32]),
        ('"char"', ["a"], ["ab", "é"]),
        ("numeric(3,1)[]", [[1.5, None], [[1], [2]], "{1.5, NULL}"], [[1.25], [[1], [2, 3]], "{1.25}"]),
        ("timestamp[]", ['{"2025-03-01 10:00"}'], ['{"2025-03-01 10:00+05:00"}', "{01/02/2025}"]),
        ("boolean[]", ["{t,f}"], ["{maybe}"]),
        ("name[]", [["a"]], [["n" * 64]]),
        ("cents", [1.25], [1.255]),
        ("interval", ["00:00:01.5"], ["00:00:01.1234567"]),
        ("jsonb", ["\\u0000"], ["\0"]),
        ("inet", ["192.0.2.1"], ["nowhere"]),
    ],
)
def test_a_value_that_a_column_would_change_is_refused(tmp_path, emptied_database, kind, held, changed):
    database = emptied_database
    database.rows(f"CREATE DOMAIN cents AS numeric(8,2); CREATE TABLE events (id serial, x {kind})")
    _, errors = load(tmp_path, database.url, [{"x": value} for value in held + changed], [])
    assert [error["input"]["x"] for error in errors] == changed
    assert database.values("SELECT count(x) FROM events WHERE id IS NOT NULL") == [len(held)]


def test_a_row_that_breaks_a_constraint_fails_alone_and_can_be_sent_again(tmp_path, database):
    database.rows(
        "CREATE TABLE events (n bigint UNIQUE DEFERRABLE INITIALLY DEFERRED CONSTRAINT odd CHECK (n % 1000 != 7))"
    )
    _, errors = load(tmp_path, database.url, "n\n" + "".join(f"{n}\n" for n in [*range(3000), 5]))
    assert [error["input"] for error in errors] == ["7", "1007", "2007", "5"]
    database.rows("ALTER TABLE events DROP CONSTRAINT odd")
    command("enrich", "p.json", "failed", "--output", database.url, cwd=tmp_path)
    assert database.values("SELECT n FROM events ORDER BY n") == list(range(3000))


def test_failures_can_go_to_a_table_too(tmp_path, database):
    targets = ("--output", database.url, "--errors", f"{database.url}?table=failed")
    command("enrich", "|cast('n').type('integer')", *targets, stdin=b'{"n": "1"}\n{"n": "x"}\n')
    assert database.rows("SELECT index, step, input FROM failed") == [(1, "cast", '{"n":"x"}')]


def test_a_restart_and_a_lock_are_waited_out(tmp_path, database):
    (tmp_path / "in").write_text('{"n": 0}\n')

    def add(number):
        with (tmp_path / "in").open("a") as file:
            file.write(f'{{"n": {number}}}\n')

    with in_background(
        "enrich", "|cast('n').type('integer')", "in", "--follow", "--output", database.url, cwd=tmp_path
    ) as process:
        eventually(lambda: database.values("SELECT to_regclass('events')") != [None])
        with database.server.down():
            add(1)
            assert "Trying again" in process.stderr.readline()
        with psycopg.connect(database.url) as holder:
            holder.execute("LOCK events")
            add(2)
            eventually(lambda: database.values("SELECT count(*) FROM pg_locks WHERE NOT granted") == [1])
        eventually(lambda: database.values("SELECT n FROM events ORDER BY n") == [0, 1, 2])
        process.terminate()
        assert process.wait(30) == 0


def test_a_password_works_and_is_never_shown(database, monkeypatch):
    url = database.url.replace("tester", "loader:${SECRET}")
    monkeypatch.setenv("SECRET", PASSWORD)
    assert command("enrich", "|keep('n')", "--output", url, stdin=b'{"n": 1}').returncode == 0
    monkeypatch.setenv("SECRET", "hunter2")
    for wrong in (
        url,
        url.replace("${SECRET}", "hunter2/x"),
        f"postgresql://loader:hunter2@127.0.0.1:{free_port()}/x",
        "postgresql://loader:hunter2@127.0.0.1/x?password=hunter2&sslmod=require",
        "postgre://loader:hunter2@127.0.0.1/x",
        "postgresql:/loader:hunter2@127.0.0.1/x",
    ):
        done = command("enrich", "|keep('n')", "--output", wrong)
        assert (done.returncode, "hunter2" in done.stderr) == (2, False), done.stderr


def test_nanoseconds_are_text_unless_a_step_rounds_them(tmp_path, database):
    data = '{"timestamp": "2025-03-17T08:00:00.123456789Z"}'
    pipeline = scrutinize(data)["pipeline"]
    load(tmp_path, f"{database.url}?table=exact", data, pipeline)
    pipeline["steps"].append(
        {"set": {"field": "timestamp", "to": "from_epoch(round(epoch_seconds(timestamp), 6))"}}
    )
    load(tmp_path, database.url, data, pipeline)
    assert database.values("SELECT timestamp FROM exact") == ["2025-03-17T08:00:00.123456789Z"]
    assert database.values("SELECT timestamp FROM events")[0].microsecond == 123457


def test_an_output_that_is_slower_than_the_timeout_is_waited_for(feeds, database, tmp_path):
    database.rows("CREATE TABLE events (n bigint CHECK (pg_sleep(3)::text = ''))")
    (tmp_path / "in").write_text('{"n": 1}\n')
    agent = feeds("[]", "--timeout", "2", f={"from": "in", "to": database.url})
    agent.wait_for(1)
    assert (database.values("SELECT n FROM events"), "slow" in agent.feed()["last_error"]["message"]) == (
        [1],
        True,
    )


def test_lists_load_into_arrays_and_a_generated_column_is_left_to_the_table(tmp_path, database):
    columns = "n int, twice int GENERATED ALWAYS AS (2 * n) STORED, tags text[], flags bool[], more jsonb[]"
    database.rows(f"CREATE TABLE events ({columns})")
    tags = ['a,"b"\\', "NULL", None, "", " {} "]
    load(
        tmp_path,
        database.url,
        [{"n": 1, "twice": 3, "tags": tags, "flags": [True], "more": [[1], {"a": 2}]}],
        [],
    )
    assert database.rows("SELECT twice, tags, flags, array_to_json(more), _extra FROM events") == [
        (2, tags, [True], [[1], {"a": 2}], {"twice": 3})
    ]


def test_a_batch_that_the_table_has_is_not_taken_again(database):
    database.rows("CREATE TABLE events (n int)")
    with closing(open_output(database.url, is_endless=True)) as output:
        output.prepare(Schema())
        for number in (1, 2, 2, 1):
            deliver(output, [{"n": number}], number)
        assert (database.values("SELECT n FROM events"), output.last_batch("test")) == ([1, 2], 2)


def test_a_command_leaves_no_row_of_its_own_and_a_role_needs_only_its_table(tmp_path, database):
    role = f"inserter_{database.url.rpartition('/')[2]}"
    database.rows(f"CREATE TABLE events (n int); CREATE ROLE {role}; GRANT INSERT ON events TO {role}")
    done, _ = load(tmp_path, f"{database.url}?options=-crole%3D{role}", [{"n": 1}], [])
    assert "a crash may load one batch twice" in done.stderr
    load(tmp_path, database.url, [{"n": 2}], [])
    assert database.rows("SELECT (SELECT sum(n) FROM events), (SELECT count(*) FROM _agent_batches)") == [
        (3, 0)
    ]


def test_a_field_with_no_column_fails_if_the_role_may_not_add_one(tmp_path, database):
    role = f"guest_{database.url.rpartition('/')[2]}"
    database.rows("CREATE TABLE events (n int, twice int GENERATED ALWAYS AS (2 * n) STORED)")
    database.rows(f"CREATE ROLE {role}; GRANT INSERT ON events TO {role}")
    events = [{"n": 1, "twice": 3}, {"n": 2}]
    _, [error] = load(tmp_path, f"{database.url}?options=-crole%3D{role}", events, [])
    assert ("may not add _extra" in error["message"], database.rows("TABLE events")) == (True, [(2, 4)])


def test_a_kill_after_the_tables_commit_loads_nothing_twice(feeds, database, tmp_path):
    """The commit takes three seconds, and is still under way when the next agent asks what the table has."""
    function = "CREATE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {}; RETURN NEW; END'"
    slow, later = (
        function.format("slow", "PERFORM pg_sleep(3)"),
        function.format("later", "SET CONSTRAINTS slow DEFERRED"),
    )
    database.rows(
        f"{slow}; {later}; CREATE TABLE events (n int);"
        "CREATE TRIGGER later BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION later();"
        "CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON events DEFERRABLE FOR EACH ROW WHEN (NEW.n = 1) "
        "EXECUTE FUNCTION slow()"
    )
    (tmp_path / "in").write_text('{"n": 1}\n')
    agent = feeds("[]", f={"from": "in", "to": database.url})
    committing = "SELECT 1 FROM pg_stat_activity WHERE query = 'COMMIT' AND state = 'active'"
    eventually(lambda: database.rows(committing))
    agent.process.kill()
    with (tmp_path / "in").open("a") as file:
        file.write('{"n": 2}\n')
    feeds("[]", f={"from": "in", "to": database.url}).wait_for(1)
    assert database.values("SELECT n FROM events ORDER BY n") == [1, 2]
