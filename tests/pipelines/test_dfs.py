"""Scripts in DFS: FAXE's language and nodes, and the refusal of what cannot be run."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.cli.files import pipeline_text
from agent.drift.comments import revised_text
from agent.errors import AgentError, LimitError, PipelineError
from agent.limits import Limits
from agent.pipeline import Environment, read_document
from agent.pipeline.documents.dfs import advice, is_dfs
from agent.pipeline.documents.dfs.faxe import TRANSLATIONS
from agent.pipeline.steps import STEPS
from agent.values.jsontext import encode
from tests.helpers import BUILT_INS, enrich


def events_of(script, *events):
    result = enrich(script, list(events))
    assert result["errors"] == []
    return result["events"]


def problems_of(script):
    with pytest.raises(PipelineError) as refusal:
        enrich(script, [])
    return refusal.value.problems


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("def n = 5 |set('v').value(n)", 5),
        ("def a = -1.5 def b = a |set('v').value(b)", -1.5),
        ("|set('v').value(plain.word)", "plain.word"),
        ("|set('v').value(<<< it's 100% \\\\ <b>>>>)", "it's 100% \\\\ <b>"),
        ("def a = 'x' def b = <<<{{a}}/{{ a }}>>> |set('v').value('{{b}}!')", "x/x!"),
        ("def n = 2.0 def d = 5m def l = [1, 2] |set('v').value('{{n}} {{d}} {{l}}')", "2.0 5m 1,2"),
        ("def open = '{{' |set('v').value('{{open}}a}}')", "{{a}}"),
        ("def l = ['a'] |set('v').value(l)", ["a"]),
        ("def l = ['a', 'b'] |set('v').value(l, 'c', ['d'])", ["a", "b", "c", ["d"]]),
        ("def t = 'a/b' def k = e: str_replace(t, '/', '.')\n|set('v').value(k)", "a.b"),
        ("def k = -2 |set('v').to(lambda: k ** 2 - k)", 6),
        ("def t = <<<it's \\>>> |set('v').to(lambda: str_concat(t, <<< % >>>))", "it's \\%"),
        ("def f = 'n' |set('v').to(lambda: [\"{{f}}\", '{{f}}', 'f', 5m])", [7, "n", "f", "5m"]),
        ("def l = [6, 7] |set('v').to(lambda: member(\"n\", l))", True),
        ("def string = TRUE |set('v').to(lambda: string(string))", "true"),
        ("def k = 1 def f = lambda: \"n\" + k % so far\n|set('v').to(lambda: f * 2)", 16),
        ("def in = |drop('x') def f = lambda: \"n\" rem 4 in |set('v').to(f)", 3),
        ("def a = |set('v').value(1) def b = a |drop('x') b |eval(lambda: \"v\" + 1).as(v)", 2),
        ("|eval(abs(-3)).as('v')", 3),
        ("\ufeffdef n = +5 |set('v').value(n)", 5),
    ],
)
def test_values_and_definitions(script, expected):
    assert encode(events_of(script, {"n": 7})[0]["v"]) == encode(expected)


@pytest.mark.parametrize(
    ("script", "event", "expected"),
    [
        ("""|eval(lambda: "a" * 2, lambda: "b" + 1).as('b', 'a')""", {"a": 2, "b": 0}, {"a": 5, "b": 4}),
        ("""|eval().lambdas(lambda: 1).as('a*b', [])""", {}, {"a.b": 1}),
        ("""|eval(lambda: 0, lambda: 0).as('a', 'b').when(lambda: "a" > 0)""", {"a": 1}, {"a": 0, "b": 0}),
        ("|set().fields('a', 'b.c').field_values('1', 2)", {"a": 0}, {"a": "1", "b": {"c": 2}}),
        ("|set('a').field_values(1)", {"a": 0}, {"a": 1}),
        (
            "|default().fields('a', 'b', 'c').field_values(1, 2, 3)",
            {"a": 0, "b": None},
            {"a": 0, "b": None, "c": 3},
        ),
        ("|default('a.x', 'a.y').field_values(1)", {"a": {"x": None}}, {"a": {"x": None, "y": 1}}),
        ("|rename().fields('a', 'x').as_fields('b', 'y')", {"a": 1, "b": 2}, {"b": 1}),
        ("|rename().fields('a', 'b').as_fields('b', 'c')", {"a": 1, "b": 2}, {"b": 1, "c": 2}),
        ("|rename().fields('a[1]').as_fields('a')", {"a": [3, 4]}, {"a": 3}),
        ("|delete('a[1]', 'b*c')", {"a": [1, 2], "b.c": 1, "b": {"c": 1}}, {"a": [2], "b": {"c": 1}}),
        ("""|delete().fields('a').where(lambda: "a" > 1)""", {"a": 1}, {"a": 1}),
        ("""|delete().fields('a').where(lambda: "a" > 1)""", {"a": 2}, {}),
        ("""|case(lambda: "a" > 2, lambda: "a" > 1).values(2, 1).default(0).as('a')""", {"a": 3}, {"a": 2}),
        ("""|case(lambda: "a" > 2).values('x').default('y').as('b')""", {"a": 0}, {"a": 0, "b": "y"}),
        ("""|case(lambda: TRUE).values('{"b": 1}').json().default('[]').as('a')""", {}, {"a": {"b": 1}}),
        ("""|where().lambda(lambda: "a" => 1)""", {"a": 1}, {"a": 1}),
        ("|rename_all('a', 'x', b, y)", {"a": 1, "b": 2}, {"x": 1, "y": 2}),
    ],
)
def test_nodes(script, event, expected):
    assert events_of(script, event) == [expected]


def test_default_may_name_a_field_that_the_source_lacks():
    steps = read_document("|default('b').field_values(1)", Environment(BUILT_INS)).written["steps"]
    result = enrich({"shape": {"a": {"type": "integer"}}, "steps": steps}, [{"a": 1}])
    assert (result["events"], result["warnings"]) == ([{"a": 1, "b": 1}], [])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[member('a', 'abc'), not_member('a', 'abc'), member('a', \"gone\")]", [False, True, False]),
        ("""[member(2, "list"), member('k', "object"), member(3, "list")]""", [True, True, False]),
        ('[defined("none"), defined("object.k"), defined("list[2]")]', [True, True, True]),
        ('[defined("gone"), defined("list[3]"), undefined("none"), undefined("gone")]', [False] * 3 + [True]),
        ("to_iso8601(1711357500000)", "2024-03-25T09:05:00.000Z"),
        ("to_iso8601(1711357500250)", "2024-03-25T09:05:00.250Z"),
        ("to_iso8601('2024-03-25T09:05:07+01:00')", "2024-03-25T09:05:07.000+01:00"),
        ("[year(1711357500000), year('2023-01-01')]", [2024, 2023]),
        ("[int('2.5'), int('-2.5'), int(2.9), int(TRUE)]", [2, -2, 2, 1]),
        ("str_concat(['a', string(1), 'b'])", "a1b"),
        ("""str_concat(['a', "gone"])""", None),
        ('[size("list"), head("list"), trunc(2.9)]', [2, 1, 2]),
    ],
)
def test_lambdas_mean_what_they_do_in_faxe(expression, expected):
    event = {"none": None, "list": [1, 2], "object": {"k": None}}
    assert events_of(f"|eval(lambda: {expression}).as('v')", event)[0]["v"] == expected


@pytest.mark.parametrize(
    "expression", ['str_concat("n", "n")', "str_concat(['a', \"n\"])", 'to_iso8601("at")']
)
def test_a_lambda_fails_a_record_rather_than_change_a_value(expression):
    result = enrich(f"|eval(lambda: {expression}).as('v')", [{"n": 65, "at": "2024-03-25T09:05:00.0001Z"}])
    assert result["counts"]["failed"] == 1


def test_all_that_is_refused_is_reported_at_once_with_its_line():
    script = """def body = <<<Too hot: {{"temp"}}>>>
    def plant =
        |mqtt_subscribe().topic('plant/#').match(?a?, {1, 2})
        |eval(lambda: 1, lambda: 2).as('a', 'b')
    plant
        |win_time().every(1m)
        |email().body(body)
    plant
        |deadman(5m)
        ||notify()
        |batch(5)
            .timeout(1s)
        |eval(lambda: nothing("a")).as('c')
    def other = |cast('a').type(integer)"""
    expected = [
        "DFS line 3: .*from: mqtt://",
        "DFS line 6: .*step window",
        "DFS line 7: .*no such output",
        "DFS line 8: the chain plant branches, as line 5 .*routes",
        "DFS line 9: .*step silence",
        "DFS line 10: .*no macros",
        "DFS line 12: .*timeout",
        "DFS line 14: a second chain",
        r"step 3 \(set\): .*no function 'nothing'.* See DFS line 13.",
    ]
    for pattern, problem in zip(expected, problems_of(script), strict=True):
        assert re.match(pattern, problem)


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("% nothing but a comment", "expected @node()"),
        ("def a = 1", "expected @node()"),
        ("def a 1", "line 1, column 7: expected ="),
        ("def a = 1\ndef a = 2", "line 2, column 5: a has a def already"),
        ("def a = 2 * 3 |drop('a')", "Put lambda: or e: before"),
        ("# a note\n|drop('a')", "A comment starts with %"),
        ("|drop(<<<a)", "column 7: this <<< is never closed"),
        ("|filter(lambda: (1])", "column 19: expected )"),
        ("plant |drop('a')", "no earlier def names a chain plant"),
        ("|drop(a) def a = 'x'", "a is used before its def"),
        ("def a = [a] |drop(a)", "a is used before its def"),
        ("def a = |drop('x') a |drop(a)", "a is a chain"),
        ("def threshold = 1 |set('a').value(treshold)", "Did you mean threshold?"),
        ('def threshold = 1 |where(lambda: "a" > treshold)', "Did you mean threshold?"),
        ("|drop('{{a}}')", "a has no def"),
        ("""|set('a').value('{{"b"}}')""", "str_concat"),
        ('|drop("a")', "single quotes"),
        ("|set('a').value(null)", "lambda: null"),
        ("|set('a').value(e: \"b\")", "no field"),
        ("|set('a').value(e: now())", "no clock"),
        ("|drop('a').fields('b')", "sets the option fields twice"),
        ("|rename_all('a', 'b', 'c')", "names and values in turn"),
        ("|rename_all('a', 'b', 'a', 'c')", "sets the name a twice"),
        ("|eval(lambda: 1)", "'as' is missing"),
        ("|eval('a + 1').as('b')", "starts with lambda:"),
        ("|eval(lambda: 1).as('a', 'b')", "as many, not 1 and 2"),
        ("|set().tags('a').tag_values('b')", "no tags"),
        ("|set('a').field_values(lambda: 1)", "|eval"),
        ("|default().field('a').field_values(1)", "Did you mean fields?"),
        ("|rename('a').as_fields(lambda: \"b\")", "names of fields"),
        ("|delete('a[0]')", "first item is [1]"),
        ("|case(lambda: TRUE).values('{').json().default('1').as('a')", "not valid JSON"),
        ("|where(lambda: ls_mem('a') > 1)", "step carry"),
        ("|keep('a').as('b')", "as_fields"),
    ],
)
def test_a_refusal_says_why(script, problem):
    [found] = problems_of(script)
    assert problem in found


def test_advice_hides_no_step_and_its_examples_load():
    assert advice.FOR_NODES.keys().isdisjoint([*STEPS, *TRANSLATIONS])
    for text in advice.INSTEAD.values():
        for example, kind in re.findall(r"`(\|(\w+)[^`]*)`", text):
            if kind in STEPS or (kind == "eval" and "TEST" not in example):
                assert read_document(example, Environment(BUILT_INS)).problems == []


def test_constants_that_double_are_bounded():
    lines = [f"def a{n + 1} = '{{{{a{n}}}}}{{{{a{n}}}}}'" for n in range(60)]
    with pytest.raises(LimitError, match="--max-pipeline-values"):
        enrich("\n".join(["def a0 = 'x'", *lines, "|drop(a60)"]), [])


@pytest.mark.parametrize(
    "text",
    ["%YAML 1.1\n---\nsteps: []", "# |drop('a')\nsteps: []", "description: |\n  def a = 1", "default: {}"],
)
def test_yaml_is_not_taken_for_a_script(text):
    assert not is_dfs(text)


def test_a_command_takes_a_long_script_and_a_file_that_is_named_like_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "def one.yaml").write_text("steps: []")
    script = f"def a = '{'x' * 5000}' |drop(a)"
    assert pipeline_text("def one.yaml", tmp_path) == b"steps: []"
    assert pipeline_text(script, tmp_path) == script.encode()


def test_a_revision_keeps_only_what_is_a_comment():
    text = revised_text("def a = <<<5% or it's>>> % why\n|drop(a)", {"steps": []}, Limits())
    assert text == "# why\nsteps: []\n"


_PIECES = [
    *"|().,[]{}=%\n'\"1",
    *("def a = ", "def b = ", " a ", " b ", "lambda: ", "e: ", "<<<", ">>>", "'{{a}}'", '"a"', "5m", "[]"),
    *("|eval(", "|case(", "|default(", "|rename(", "|delete(", "|where(", "|set(", "|rename_all("),
    *(").as(", ").fields(", ").field_values(", ").values(", ").default(", ").json(", ").when("),
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12))
def test_any_script_runs_or_says_why(pieces):
    with suppress(AgentError):
        assert enrich(f"def c = 1 {''.join(pieces)})", [{"a": 1}])["counts"]["received"] == 1
