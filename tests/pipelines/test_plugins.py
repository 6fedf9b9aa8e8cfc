import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import agent
from agent.errors import PipelineError, PluginError
from tests.helpers import BUILT_INS, ROOT, as_csv, enrich, scrutinize
from tests.service.plugins import DOUBLE

CSV = BUILT_INS.split_counters["csv"]
SMALL = """
from agent.sdk import NumberRecognizer

class Small(NumberRecognizer):
    short_name, long_name, text_true = "small", "Small", "is small"

    def test_number(self, value):
        return abs(value) < 100
"""


@pytest.mark.parametrize(
    ("cell", "fields"),
    [
        ("", []),
        ("a", ["a"]),
        ("a,,", ["a", "", ""]),
        ('a,"b,c"', ["a", "b,c"]),
        ("a\\,b,c", ["a,b", "c"]),
        ('"a"",b",c', ['a",b', "c"]),
        ('"a\\",b",c', ['a",b', "c"]),
        ('5" pipe,6" pipe', ['5" pipe', '6" pipe']),
        ("C:\\temp,b", ["C:\\temp", "b"]),
    ],
)
def test_splitting(cell, fields):
    assert (CSV.split(cell), CSV.count(cell)) == (fields, len(fields))


@given(st.lists(st.text('a,"\\ \n'), min_size=2, max_size=4), st.booleans())
def test_fields_survive_quoting(fields, doubled):
    quote = '""' if doubled else '\\"'
    assert (
        CSV.split(",".join('"' + field.replace("\\", "\\\\").replace('"', quote) + '"' for field in fields))
        == fields
    )


def test_sql_literals():
    assert (CSV.separator_sql, CSV.quote_sql, CSV.escape_sql) == ("','", "'\"'", "u&'\\005C'")
    assert BUILT_INS.split_counters["tsv"].separator_sql == "u&'\\0009'"


def test_a_users_recognizer_goes_ahead_of_the_built_ins_and_reads_the_columns_notation(load):
    registry = load(sizes=SMALL, recognizer="\ufeffmine = sizes.Small")
    assert scrutinize(as_csv(lat=["41,88", "-3,5"]), registry=registry)["columns"][1]["meaning"] == "small"


@pytest.mark.parametrize("suffix", [".zip", ".whl"])
def test_archives(tmp_path, suffix):
    with zipfile.ZipFile(tmp_path / f"mine{suffix}", "w") as archive:
        archive.writestr("pack/__init__.py", "")
        archive.writestr("pack/sizes.py", SMALL)
        archive.writestr("recognizer.properties", "pack.sizes.Small")
    with agent.load_registry([tmp_path / f"mine{suffix}"]) as registry:
        assert registry.recognizers["small"].test("5")


def test_config_replaces_the_built_ins_and_a_later_name_wins(tmp_path, plugins):
    (tmp_path / "recognizer.properties").write_text(
        "agent.recognizers.basic.Integer\nagent.recognizers.codes.Uuid"
    )
    folder = plugins(sizes=SMALL.replace('"small"', '"uuid"'), recognizer="sizes.Small")
    with agent.load_registry([folder], tmp_path) as registry:
        assert {name: each.long_name for name, each in registry.recognizers.items()} == {
            "integer": "Integer",
            "uuid": "Small",
        }


def test_a_class_that_two_files_list_is_loaded_once(plugins):
    """So it is for an installed agent that is started in a clone."""
    lists = {name: (ROOT / f"{name}.properties").read_text() for name in ("formats", "connectors")}
    with agent.load_registry([plugins(**lists)]) as registry:
        assert registry.inventory().names() == BUILT_INS.inventory().names()


def test_every_loading_problem_is_listed(load):
    names = "# mine\nsizes.Smal\nsize.Small\nbroken.A\nsizes.NumberRecognizer\njson.Mine\n"
    with pytest.raises(PluginError) as refusal:
        load(sizes=SMALL, broken="\nimport not_installed", json="", recognizer=names)
    causes = [
        "Did you mean Small?",
        "Did you mean sizes?",
        "(broken.py, line 2)",
        "not a subclass",
        "hidden by",
    ]
    for line, (problem, cause) in enumerate(zip(refusal.value.problems, causes, strict=True), start=2):
        assert f"recognizer.properties, line {line}: " in problem
        assert cause in problem


def test_a_hidden_module_is_reported_even_if_nothing_names_it(load):
    assert "yaml is hidden by" in load(yaml="").warnings[0]


def test_a_node_that_is_loaded_is_not_looked_for_again(load, tmp_path):
    registry = load(double=DOUBLE)
    node = registry.node("double")
    (tmp_path / "plugins").rename(tmp_path / "moved")
    assert registry.node("double") is node


def test_plug_ins_that_throw_do_not_sink_the_report(load):
    counter = """
    from agent.sdk import SplitCounter
    class Bad(SplitCounter):
        short_name = long_name = text_true = "bad"
        def split(self, cell): raise KeyError
    """
    registry = load(
        sizes=SMALL.replace("abs(value) < 100", "1 / 0"),
        cuts=counter,
        recognizer="sizes.Small",
        splitcounters="cuts.Bad",
    )
    report = scrutinize(as_csv(x=["1"]), registry=registry)
    assert report["preview"] == [{"row": 0, "x": 1}]
    assert "(sizes.py, line 8)" in report["warnings"][0]
    assert "cuts.Bad" in report["warnings"][1]


@pytest.mark.parametrize(
    "name",
    [
        "this.s",
        "os.system",
        "subprocess.Popen",
        "agent.cli.main",
        "agent.__main__.main",
        "agent.tokenizers.packed.FieldTokenizer",
        "mine.Popen",
        "mine.os.system",
        ".mine.Popen",
    ],
)
def test_a_request_can_name_nothing_but_plug_ins(load, name, capsys):
    registry = load(mine="import os\nfrom subprocess import Popen")
    for step in (
        {"tokenizer enricher": {"tokenizers": {"a": name}}},
        {"node": {"name": name.rpartition(".")[0]}},
    ):
        with pytest.raises(PipelineError):
            enrich(step, [{"a": "true"}], registry)
    assert capsys.readouterr().out == ""  # importing `this` would print
