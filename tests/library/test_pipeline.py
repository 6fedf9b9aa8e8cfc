import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

import agent
from agent.errors import SourceError, Unavailable
from tests.connectors.listener import Answer
from tests.extending.plugs import BOXES
from tests.running import lines_in

GOOD, BAD = b"name,n\nbolt,1\nnut,2\n", b"name,n\npin,3\nnail,x\n"


@pytest.fixture
def pipeline():
    return agent.Pipeline(agent.scrutinize(GOOD)["pipeline"])


def numbers_in(file):
    with closing(sqlite3.connect(file)) as database:
        tables = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'events'").fetchall()
        return [n for (n,) in database.execute("SELECT n FROM events ORDER BY n")] if tables else []


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([12, 12.75, None], [12.0, 12.75, None]),
        ([1, 2], [1, 2]),
        ([2**53 + 1, 0.1], [Decimal(2**53 + 1), Decimal("0.1")]),
        ([[1], [{"a": 1}, {"a": 0.5}, 2.5]], [[1.0], [{"a": 1.0}, {"a": 0.5}, 2.5]]),
        ([True, 0.5], [True, 0.5]),
    ],
)
def test_a_field_of_numbers_has_one_type(values, expected):
    found = [each["x"] for each in agent.enrich([], [{"x": value} for value in values])["events"]]
    assert repr(found) == repr(expected)


def test_whole_amounts_of_a_decimal_column_are_floats():
    result = agent.enrich([{"cast": {"field": "x", "type": "decimal"}}], [{"x": "12"}])
    assert repr(result["events"]) == "[{'x': 12.0}]"


def test_paths_are_taken(pipeline, tmp_path):
    (tmp_path / "a.csv").write_bytes(GOOD)
    for path in (tmp_path, tmp_path / "a.csv"):
        assert agent.scrutinize(path)["records"] == 2
        assert agent.enrich(pipeline, path)["events"] == pipeline.enrich(GOOD)["events"] != []


def test_no_run_remembers_another():
    window = {"window": {"time": "ts", "size": "1m", "compute": {"n": "count()"}}}
    pipeline = agent.Pipeline([{"dedupe": {"fields": ["ts"]}}, window])
    events = [{"ts": f"2025-03-01T10:00:0{second}Z"} for second in (1, 1, 2)]
    with ThreadPoolExecutor(4) as threads:
        tables = list(threads.map(pipeline.read, [events] * 8))
    assert [each.to_polars()["n"].to_list() for each in tables] == [[2]] * 8


def test_a_node_that_keeps_no_state_starts_once(load):
    node = """
        from faxe import Faxe
        starts = []
        class Starts(Faxe):
            stateless = True
            def init(self, args): starts.append(1)
            def handle_point(self, point): self.emit({"starts": len(starts)})
    """
    pipeline = agent.Pipeline("@starts()", load(starts=node))
    assert [pipeline.enrich([{}])["events"] for _ in range(3)] == [[{"starts": 1}]] * 3


def test_a_new_file_appears_only_if_nothing_fails(pipeline, tmp_path):
    with pytest.raises(agent.FailedRecords, match=r"(?s)Nothing was written.*line 3"):
        pipeline.write(BAD, tmp_path / "a.parquet")
    assert list(tmp_path.iterdir()) == []
    result = pipeline.write(BAD, tmp_path / "a.parquet", errors="keep")
    assert [each["input"] for each in result["errors"]] == ["nail,x"]
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [{"name": "pin", "n": 3}]


def test_a_table_takes_each_file_once_and_whole(pipeline, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "a.csv").write_bytes(GOOD)
    (inbox / "b.csv").write_bytes(BAD)
    with pytest.raises(agent.FailedRecords, match=r"(?s)Nothing of .*b.csv.*before it were written"):
        pipeline.write(inbox, table := tmp_path / "t.sqlite")
    assert numbers_in(table) == [1, 2]
    (inbox / "b.csv").write_bytes(BAD.replace(b"x", b"4"))
    assert [each["fate"] for each in pipeline.write(inbox, table)["files"]] == ["skipped", "loaded"]
    (inbox / "a.csv").write_bytes(GOOD.replace(b"1", b"9"))
    with pytest.raises(SourceError, match=r"a.csv is held back"):
        pipeline.write(inbox, table)
    assert numbers_in(table) == [1, 2, 3, 4]


def test_data_with_no_name_is_known_by_its_content(pipeline, tmp_path):
    for source in (GOOD, b"name,n\npin,3\n", GOOD, [{"name": "nail", "n": "4"}]):
        pipeline.write(source, tmp_path / "t.sqlite")
    assert numbers_in(tmp_path / "t.sqlite") == [1, 2, 3, 4]


def test_postgresql(pipeline, database):
    assert pipeline.write(GOOD, f"{database.url}?table=parts")["counts"]["emitted"] == 2
    assert database.values("SELECT n FROM parts") == [1, 2]


def test_what_a_service_refuses_is_raised(pipeline, listener):
    listener.answer = lambda request: Answer(422 if b"nut" in request.body else 200)
    to = {"to": listener.url, "headers": {"X-Key": "k"}}
    with pytest.raises(agent.FailedRecords, match=r"(?s)taken the other events, and refused 1.*422"):
        pipeline.write(GOOD, to)
    assert listener.events == [{"name": "bolt", "n": 1}] and listener.requests[0][0].headers["x-key"] == "k"
    assert pipeline.write(GOOD, to, errors="keep")["counts"] == {
        "received": 2,
        "emitted": 1,
        "failed": 1,
        "dropped": 0,
    }


def test_a_users_output_and_appending(pipeline, load, tmp_path):
    pipeline = agent.Pipeline(pipeline, load(**BOXES))
    for to, file in ((f"lines://{tmp_path}/a.box", "a.box"), (tmp_path / "a.jsonl", "a.jsonl")):
        pipeline.write(GOOD, to, append=True)
        with pytest.raises(agent.FailedRecords):
            pipeline.write(BAD, to, append=True)
        pipeline.write(BAD, to, append=True, errors="keep")
        assert [each["n"] for each in lines_in(tmp_path / file)] == [1, 2, 3]


def test_an_input_is_never_replaced_and_no_outage_at_the_start_is_waited_for(pipeline, tmp_path):
    (file := tmp_path / "a.csv").write_bytes(GOOD)
    with pytest.raises(agent.AgentError, match="would replace"):
        pipeline.write(file, file)
    with pytest.raises(Unavailable):
        pipeline.write(file, "postgresql://127.0.0.1:1/none")


def test_a_window_gets_all_the_files_of_a_folder(tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    for second in (1, 2):
        (inbox / f"{second}.jsonl").write_text(f'{{"ts": "2025-03-01T10:00:0{second}Z"}}\n')
    pipeline = agent.Pipeline([{"window": {"time": "ts", "size": "1m", "compute": {"n": "count()"}}}])
    pipeline.write(inbox, tmp_path / "out.jsonl", append=True)
    assert [each["n"] for each in lines_in(tmp_path / "out.jsonl")] == [2]


def test_an_answer_is_worked_out_on_the_columns_that_the_pipelines_source_gives():
    pipeline = {
        "source": {"format": "delimited", "delimiter": ",", "header_rows": 0, "columns": ["due", "n"]},
        "steps": [{"timestamp": {"field": "due", "format": "%m/%d/%Y"}}],
    }
    for data in (b"03/07/2022,1\n04/08/2022,2\n", [{"due": "03/07/2022"}, {"due": "04/08/2022"}]):
        table = agent.read(data, pipeline=pipeline, answers={"order.due": "dmy"})
        assert table.to_arrow()["due"].to_pylist() == [date(2022, 7, 3), date(2022, 8, 4)]


def test_an_answer_holds_for_each_variant_of_a_given_pipeline(tmp_path):
    (tmp_path / "a.csv").write_text("due,n\n03/07/2022,1\n")
    (tmp_path / "b.csv").write_text("due;n\n04/08/2022;2\n")
    pipeline = agent.read(tmp_path, answers={"order.due": "mdy"}).pipeline
    assert pipeline["source"]["variants"]
    table = agent.read(tmp_path, pipeline=pipeline, answers={"order.due": "dmy"})
    assert table.to_arrow()["due"].to_pylist() == [date(2022, 7, 3), date(2022, 8, 4)]
