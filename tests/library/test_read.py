import gzip
import io
import json
import subprocess
import sys
import warnings
import zipfile
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import agent
from agent.errors import SourceError, UnknownFormatError
from agent.library.showing import warnings_in
from tests.helpers import EXAMPLES, workbook
from tests.running import command

SPEND = b"""Spend, March
id;due;paid_at;amount;opens;zip;units
1;25.03.2025;2025-03-01T10:00:00+02:00;12,00;08:30;01067;9007199254740993
2;26.03.2025;2025-03-02T10:00:00Z;1.012,75;09:15;80331;
"""
FIRST = {
    "id": 1,
    "due": date(2025, 3, 25),
    "paid_at": datetime(2025, 3, 1, 8, tzinfo=UTC),
    "amount": Decimal(12),
    "opens": time(8, 30),
    "zip": "01067",
    "units": 2**53 + 1,
}
DATES = b"due,n\n03/07/2022,1\n04/08/2022,2\n"
MANY = 3000


@pytest.fixture
def short_sample(monkeypatch):
    monkeypatch.setattr("agent.library.sample._OF_ONE_FILE", 8000)
    monkeypatch.setattr("agent.library.sample._LEAST", 8000)


def rows_of(*arguments, **more):
    return agent.read(*arguments, **more).to_arrow().to_pylist()


def ending_in(usual, *last):
    return "".join(
        f"{row}\n" for row in ["name,x", *(f"part {n},{usual(n)}" for n in range(MANY)), *last]
    ).encode()


def test_each_library_gets_real_types():
    table = agent.read(SPEND)
    assert pa.table(table).to_pylist()[0] == FIRST
    assert polars.DataFrame(table).row(0, named=True) == table.to_polars().row(0, named=True) == FIRST
    assert table.to_pandas().iloc[0].to_dict() == FIRST
    query = "SELECT sum(amount), min(due), max(units), epoch(min(paid_at)) FROM spend"
    spend = table  # noqa: F841
    assert duckdb.sql(query).fetchall() == [
        (Decimal("1024.75"), FIRST["due"], 2**53 + 1, FIRST["paid_at"].timestamp())
    ]
    assert (table.to_pandas()["amount"] * table.to_pandas()["id"]).tolist() == [12, Decimal("2025.5")]
    assert len(table) == 2 and table.failures == [] and table.set_aside[0]["why"] == "title"


def test_nested_and_mixed_values():
    events = [
        {"a": {"day": "2025-03-01", "n": [1, 2.5]}, "b": [1, "x"], "c": {}},
        {"a": None, "b": [], "c": {}},
    ]
    with pytest.warns(agent.DataWarning, match=r"several kinds, and hold each as JSON text: b\[\*\]"):
        table = agent.read(json.dumps(events).encode())
    expected = {"a": {"day": date(2025, 3, 1), "n": [1, Decimal("2.5")]}, "b": ["1", '"x"'], "c": "{}"}
    assert table.to_arrow().to_pylist()[0] == table.to_polars().row(0, named=True) == expected
    assert duckdb.sql('SELECT * FROM "table"').fetchall()[0] == tuple(expected.values())
    assert len(table.to_pandas()) == 2


def test_every_kind_of_source(tmp_path):
    (file := tmp_path / "spend.csv").write_bytes(SPEND)
    with (
        file.open("rb") as binary,
        file.open() as text,
        subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as cat,
    ):
        sources = [
            file,
            str(file),
            tmp_path,
            binary,
            text,
            cat.stdout,
            io.StringIO(SPEND.decode()),
            gzip.compress(SPEND),
        ]
        assert [rows_of(each)[0] for each in sources] == [FIRST] * len(sources)


def test_binary_formats_and_archives():
    pq.write_table(pa.table({"n": [1, 2]}), parquet := io.BytesIO())
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
        members.writestr("a.csv", "n,m\n1,5\n")
        members.writestr("b.csv", "n;m\n2;6\n")
    for data in (
        parquet.getvalue(),
        archive.getvalue(),
        workbook(lambda book: book.remove(book["Sheet"]), a=[["n", "m"], [1, 5], [2, 6]]),
    ):
        assert [row["n"] for row in rows_of(data)] == [1, 2]


def test_a_file_beyond_the_limit_on_a_body(tmp_path):
    (tmp_path / "a.csv").write_bytes(ending_in(str) + b"part 1,5\n" * 60_000)
    table = agent.read(tmp_path / "a.csv", limits=agent.Limits(max_body=300_000))
    assert sum(sizes := [each.num_rows for each in table.batches()]) == MANY + 60_000 > 2 * max(sizes)


def test_a_failed_record_raises_or_is_kept():
    data = ending_in(str, "part,oops", "part,1")
    with pytest.raises(agent.FailedRecords, match=r"(?s)1 of 3,002 records.*line 3002 \(cast\).*'oops'"):
        agent.read(data, answers={"type.x": "integer"})
    table = agent.read(data, answers={"type.x": "integer"}, errors="keep")
    assert len(table) == MANY + 1 and [each["input"] for each in table.failures] == ["part,oops"]


@pytest.mark.usefixtures("short_sample")
def test_a_stray_value_keeps_its_column_text_with_a_warning():
    with pytest.warns(agent.DataWarning, match=r"x stays text.*'oops'.*'type.x': 'integer'"):
        assert [row["x"] for row in rows_of(ending_in(str, "part,oops", "part,1"))[-2:]] == ["oops", "1"]


@pytest.mark.usefixtures("short_sample")
def test_a_damaged_row_past_the_sample_fails():
    with pytest.raises(agent.FailedRecords, match=r"line 3002 \(source\)"):
        agent.read(ending_in(str, "part,1,2,3", "part,1"))


def test_an_unknown_format_raises(tmp_path):
    card = b"BEGIN:VCARD\nVERSION:3.0\nORG:Depot\nEND:VCARD\n"
    with pytest.raises(UnknownFormatError, match="vCard"):
        agent.read(card, errors="keep")
    assert len(agent.read(card, answers={"format": "lines"})) == 4
    for name, data in {"a.csv": SPEND, "b.csv": SPEND, "c.vcf": card}.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(UnknownFormatError, match=r"(?s)c.vcf was left out.*'skip_files': \['c.vcf'\]"):
        agent.read(tmp_path)
    assert len(agent.read(tmp_path, answers={"skip_files": ["c.vcf"]})) == 4
    with pytest.warns(agent.DataWarning, match="c.vcf"):
        assert len(agent.read(tmp_path, errors="keep")) == 4


def test_a_question_is_a_warning_that_shows_its_answer():
    with pytest.warns(agent.OpenQuestion, match="answers={'order.due': 'dmy'}") as caught:
        agent.read(DATES)
    assert caught[0].filename == __file__
    assert rows_of(DATES, answers={"order.due": "dmy"})[0]["due"] == date(2022, 7, 3)


def test_an_answer_changes_a_pipeline_that_is_given():
    pipeline = agent.read(DATES, answers={"order.due": "mdy"}).pipeline
    pipeline["steps"].append({"set": {"field": "m", "to": "n * 2"}})
    assert rows_of(DATES, pipeline=pipeline, answers={"order.due": "dmy"})[0] == {
        "due": date(2022, 7, 3),
        "n": 1,
        "m": 2,
    }


def test_an_answer_keeps_the_other_options_of_a_given_step():
    data = b"at;n\n03/07/2022 10:00;1,234\n04/08/2022 10:00;-999\n"
    pipeline = agent.read(data, answers={"order.at": "mdy", "decimal.n": "."}).pipeline
    pipeline["steps"][0]["timestamp"]["zone"] = "Europe/Berlin"
    pipeline["steps"][1]["cast"]["nulls"] = ["-999"]
    assert rows_of(data, pipeline=pipeline, answers={"order.at": "dmy", "decimal.n": ","}) == [
        {"at": datetime(2022, 7, 3, 8, tzinfo=UTC), "n": Decimal("1.234")},
        {"at": datetime(2022, 8, 4, 8, tzinfo=UTC), "n": None},
    ]
    with pytest.raises(agent.AgentError, match="leave open how 'at' is read"):
        agent.read(data, pipeline=pipeline, answers={"zone.at": "UTC"})


@pytest.mark.usefixtures("short_sample")
@pytest.mark.parametrize(
    ("usual", "last", "first_value", "last_value"),
    [
        (str, "12.75", 0, Decimal("12.75")),
        (str, str(2**70), 0, 2**70),
        (str, "007", "0", "007"),
        (lambda n: f"{n}.5", "0.123456789012345678901", Decimal("0.5"), Decimal("0.123456789012345678901")),
        (lambda n: "", "2025-03-01", None, date(2025, 3, 1)),
        (lambda n: "03/07/2022", "25/07/2022", date(2022, 7, 3), date(2022, 7, 25)),
        (lambda n: "03/07/2022", "07/25/2022", date(2022, 3, 7), date(2022, 7, 25)),
        (
            lambda n: "2025-03-01 10:00:00",
            "2025-03-01 10:00:00.5",
            datetime(2025, 3, 1, 10),
            datetime(2025, 3, 1, 10, 0, 0, 500_000),
        ),
    ],
)
def test_a_record_past_the_sample_widens_its_column(usual, last, first_value, last_value):
    rows = rows_of(ending_in(usual, f"part,{last}"))
    assert (len(rows), rows[0]["x"], rows[-1]["x"]) == (MANY + 1, first_value, last_value)


@pytest.mark.usefixtures("short_sample")
def test_totals_past_the_sample_are_set_aside():
    table = agent.read(ending_in(lambda n: 2, "part,0.5", f"Total,{2 * MANY}.5"))
    assert table.to_polars()["x"].sum() == 2 * MANY + Decimal("0.5") and table.set_aside[0]["why"] == "total"


@pytest.mark.usefixtures("short_sample")
@pytest.mark.parametrize(
    "written",
    [
        json.dumps,
        lambda events: json.dumps({"page": 1, "data": events}, indent=1),
        lambda events: "\n".join(map(json.dumps, events)),
        lambda events: (
            "<all>"
            + "".join("<r>" + "".join(f"<{k}>{v}</{k}>" for k, v in each.items()) + "</r>" for each in events)
            + "</all>"
        ),
    ],
)
def test_documents_widen_and_gain_fields(written):
    events = [
        *({"name": f"part {n}", "x": n} for n in range(MANY)),
        {"name": "last", "x": 0.5, "day": "2025-03-01"},
    ]
    rows = rows_of(written(events).encode())
    assert len(rows) == MANY + 1 and rows[-1] == {
        "name": "last",
        "x": Decimal("0.5"),
        "day": date(2025, 3, 1),
    }


@pytest.mark.usefixtures("short_sample")
def test_files_that_were_not_sampled_join_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("agent.library.sample._MOST_FILES", 2)
    for number in range(7):
        (tmp_path / f"{number}.csv").write_bytes(
            b"name;x\nbolt;1,5\nnut;2\n" if number == 2 else b"name,x\nbolt,1\nnut,2\n"
        )
    (tmp_path / "0.csv").write_bytes(ending_in(lambda n: 0, "part,0.25"))
    assert agent.read(tmp_path).to_polars()["x"].sum() == Decimal("18.75")


def test_its_pipeline_is_saved_and_served_as_it_is(served, tmp_path):
    table = agent.read(SPEND)
    served.save("spend", table.pipeline)
    assert served.post("/enrich/spend", content=SPEND).json()["counts"] == table.counts
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(table.pipeline))
    for name in ("b.yaml", "c.json"):
        agent.Pipeline(table.pipeline).save(tmp_path / name)
    for file in sorted(tmp_path.iterdir()):
        assert rows_of(SPEND, pipeline=str(file))[0] == FIRST
    assert "2 emitted" in command("enrich", tmp_path / "b.yaml", stdin=SPEND).stderr


def test_a_target(tmp_path):
    schema = {"properties": {"due": {"type": "string", "format": "date"}, "id": {"type": "string"}}}
    (tmp_path / "s.json").write_text(json.dumps(schema))
    for target in (schema, tmp_path / "s.json", str(tmp_path / "s.json")):
        assert {"due": FIRST["due"], "id": "1"}.items() <= rows_of(SPEND, target=target)[0].items()


def test_a_notebook_shows_data_as_text():
    with warnings.catch_warnings(action="ignore"):
        table = agent.read(
            DATES.replace(b",n", b",<b>n</b>").replace(b",1", b",<script>"), answers={"header_rows": 1}
        )
    page = table._repr_html_()
    assert "<script>" not in page and "<b>" not in page
    for text in ("2 rows", "comma-separated", "string", "&lt;script&gt;", "order.due"):
        assert text in page and text.replace("&lt;script&gt;", "<script>") in repr(table)


def test_no_rows_still_have_their_columns():
    table = agent.read(
        SPEND, pipeline=agent.read(SPEND).pipeline | {"steps": [{"filter": {"where": "id == '9'"}}]}
    )
    assert table.to_polars().shape == table.to_pandas().shape == (0, 7) and "0 rows" in repr(table)


@pytest.mark.parametrize(
    ("call", "error", "said"),
    [
        (lambda: agent.read("nowhere.csv"), FileNotFoundError, "nowhere.csv"),
        (lambda: agent.read("a,b\n1,2\n"), SourceError, "taken for a path"),
        (lambda: agent.read(""), SourceError, "path is empty"),
        (lambda: agent.read(io.TextIOWrapper(io.BytesIO(b"\xe4"), "utf-8")), SourceError, 'with "rb"'),
        (lambda: agent.scrutinize(SPEND, target=__file__), agent.AgentError, "must be a JSON Schema"),
        (lambda: agent.read(b""), SourceError, "empty"),
        (lambda: agent.read(7), SourceError, "Give a path"),
        (lambda: agent.read("kafka://host/topic"), SourceError, "needs a feed"),
        (lambda: agent.read(SPEND, errors="ignore"), agent.AgentError, '"raise" or "keep"'),
        (lambda: agent.read(SPEND, answers={"order.dew": "dmy"}), agent.AgentError, "Did you mean due"),
        (lambda: agent.read(SPEND, pipeline=[], target="ecs"), agent.AgentError, "Leave out target"),
        (lambda: agent.scrutinize("data.csv"), SourceError, "looks like a file's name"),
    ],
)
def test_a_mistake_is_named(call, error, said):
    with pytest.raises(error, match=said):
        call()


def test_a_missing_extra_gets_its_install_line():
    script = "import sys; sys.modules['pyarrow'] = None; import agent; agent.read(b'a,b\\n1,2\\n')"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "pip install '.[arrow]'" in said


def test_pandas_is_not_imported_unasked():
    script = f"import sys, agent; agent.read({SPEND!r}).to_arrow(); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.usefixtures("short_sample")
@pytest.mark.parametrize(
    "data",
    [
        ending_in(str, "", "depot,town,staff", *(f"d{n},Bern,{n}" for n in range(50))),
        json.dumps({"parts": [{"n": n} for n in range(MANY)], "depots": [{"m": 1}, {"m": 2}]}).encode(),
        b"<all>" + b"<part><n>1</n></part>" * MANY + b"<depot><m>1</m></depot>" * 9 + b"</all>",
    ],
    ids=["csv", "json", "xml"],
)
def test_another_table_past_the_sample_is_not_dropped_in_silence(data):
    with pytest.warns(agent.DataWarning, match="Beyond the sample, data .* was set aside"):
        assert len(agent.read(data)) == MANY


@pytest.mark.usefixtures("short_sample")
def test_a_number_past_the_sample_is_not_taken_for_text():
    with pytest.warns(agent.DataWarning, match=r"are text, and have had other values.*: o.v"):
        rows = rows_of(b'{"o": {"v": "a"}}\n' * MANY + b'{"o": {"v": 7}}\n')
    assert [rows[place]["o"]["v"] for place in (0, -1)] == ["a", "7"]


@pytest.mark.usefixtures("short_sample")
def test_one_bad_byte_does_not_outweigh_sound_unicode():
    table = agent.read(ending_in(str, "Müller,1") + b"caf\xe9,2\n", errors="keep")
    assert table.to_polars()["name"][-1] == "Müller" and len(table.failures) == 1


@pytest.mark.usefixtures("short_sample")
def test_an_encoding_that_shows_only_past_the_sample():
    with pytest.warns(agent.OpenQuestion, match="read as cp1252"):
        assert rows_of(ending_in(str) + "Müller Söhne,1\n".encode("cp1252"))[-1]["name"] == "Müller Söhne"


@pytest.mark.usefixtures("short_sample")
def test_one_late_date_among_many_settles_their_order():
    data = ending_in(lambda n: f"{n % 12 + 1:02}/{n // 12 % 12 + 1:02}/{2000 + n // 144}", "part,25/01/2024")
    assert rows_of(data)[1]["x"] == date(2000, 1, 2)


def test_a_leap_second_fails_with_a_way_to_keep_it():
    data = b"t,n\n2016-12-31T23:59:59Z,1\n2016-12-31T23:59:60Z,2\n2017-01-01T00:00:00Z,3\n"
    with pytest.raises(agent.FailedRecords, match=r"(?s)has a leap second.*'type.COLUMN': 'text'"):
        agent.read(data)
    assert len(agent.read(data, answers={"type.t": "text"})) == 3


def test_a_logs_params_are_a_struct():
    table = agent.read(EXAMPLES / "orders.log")
    assert table.to_polars()["params"].struct.field("order")[0] == 7084


def test_a_step_of_several_fields_is_no_obstacle_to_the_warnings():
    report = agent.scrutinize(SPEND)
    report["pipeline"]["steps"].append({"params": {"field": ["detail", "message"]}})
    assert warnings_in(report, Counter()) == []


def test_warnings_and_the_display_quote_nothing_that_a_mask_hides():
    rows = "".join(f"u{n}@example.org,{n * 3},03/04/2020\n" for n in range(300))
    data = f"email,n,due\n{rows}a@example.org,secret@example.org,03/04/2020\n".encode()
    with pytest.warns(UserWarning) as caught:
        table = agent.read(data, answers={"apply": "mask:email"})
    said = "\n".join(str(each.message) for each in caught)
    assert "n stays text" in said and "due can be read in several ways" in said and "2020" not in said
    assert "due can be read" in table._repr_html_()
    assert "@example.org" not in said + repr(table) + table._repr_html_()
    assert table.report["questions"][0]["choices"]


@pytest.mark.filterwarnings("ignore::agent.DataWarning")
def test_objects_keep_their_own_keys_when_their_column_later_holds_json():
    values = [{"a": 1.5}, {"b": None}, {"a": 2.25, "b": "x"}] * MANY + [7]
    rows = rows_of([{"v": each} for each in values], pipeline=[])
    assert [row["v"] for row in rows] == [json.dumps(each, separators=(",", ":")) for each in values]
