from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import AgentError, LimitError, PipelineError
from agent.limits import Limits
from agent.pipeline.documents.yamltext import read_yaml, to_yaml
from agent.pipeline.steps import STEPS
from agent.schema.paths import Field, path_text
from tests.helpers import enrich

STEP = {"cast": {"field": "n", "type": "integer"}}


@pytest.mark.parametrize(
    "pipeline",
    [
        {"version": 1, "steps": [STEP]},
        [STEP],
        STEP,
        '[{"cast": {"field": "n", "type": "integer"}}]',
        "cast:\n  field: n\n  type: integer\n",
        "% a comment\n|cast('n')\n  .type('integer') % another",
    ],
)
def test_every_form_of_a_pipeline(pipeline):
    assert enrich(pipeline, [{"n": "7"}])["events"] == [{"n": 7}]


def test_all_problems_are_reported_together():
    steps = [
        {"cats": {}},
        {"cast": {"feild": "n", "type": "integer"}},
        {"tokenizer enricher": {"tokenizers": {"a": "com.joule.LatitudeLongitudeDecoder"}}},
    ]
    with pytest.raises(PipelineError) as refusal:
        enrich({"source": {"delimter": ";"}, "steps": steps}, [])
    for expected in (
        "Did you mean delimiter?",
        "step 1: there is no step 'cats'",
        "step 2 (cast): the option 'field' is missing",
        "Did you mean field?",
        "Did you mean agent.tokenizers.LatitudeLongitudeDecoder?",
    ):
        assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2\nsteps: []", "later release"),
        ("steps:\n  - cast: {a: 1\n", "YAML line 3"),
        ("drop: {fields: a}\ndrop: {fields: b}", "repeated"),
        ("|cast('n').type(=)", "DFS line 1, column 17"),
        ("!!python/object/apply:os.getcwd []", "YAML line 1"),
    ],
)
def test_errors_say_where(text, message):
    with pytest.raises(PipelineError, match=message):
        enrich(text, [])


def test_yaml_keeps_text_as_text():
    assert read_yaml("{2024: [NO, on, 010, 12:30, 2024-03-17, 7, true]}", Limits()) == {
        "2024": ["NO", "on", "010", "12:30", "2024-03-17", 7, True]
    }


def test_yaml_aliases_are_bounded():
    lines = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]" for n in range(1, 30))]
    with pytest.raises(LimitError, match="--max-pipeline-values"):
        enrich("\n".join(lines), [])


@given(
    st.dictionaries(
        st.text(),
        st.lists(
            st.text() | st.integers(-(10**30), 10**30) | st.sampled_from(["1e5", "1.5", "<<", "=", "null"]),
            max_size=3,
        ),
        max_size=3,
    )
)
def test_yaml_is_read_back_as_written(document):
    assert read_yaml(to_yaml(document), Limits()) == document


@given(st.lists(st.text() | st.text(".[]\"'a*0\\") | st.integers(0, 9), max_size=3), st.text('.[]"a0 é\n'))
def test_any_field_can_be_addressed(inner, top):
    assert Field(path_text([top, *inner])).keys == (top, *inner)


@given(
    st.lists(
        st.sampled_from(
            [*"@|().,'[]%\n 1\\", "cast", "batch", "field", "drop", "'a'", "5s", "true", "1e999"]
        ),
        max_size=14,
    )
)
def test_any_dfs_runs_or_says_why(tokens):
    with suppress(AgentError):
        assert enrich("|" + "".join(tokens), [{"a": 1}])["counts"]["received"] == 1


values = st.recursive(
    st.sampled_from(
        [
            "a",
            "b",
            "a.b",
            "a[0]",
            "a[*]",
            "integer",
            "%Y-%m-%d",
            "%{x}",
            "(",
            "",
            "1",
            "csv",
            0,
            1,
            1.5,
            True,
            None,
        ]
    ),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["a", "b", "field", "eq"]), inner, max_size=2)
    ),
    max_leaves=3,
)


@given(
    st.data(),
    st.sampled_from(sorted(STEPS)),
    st.lists(st.dictionaries(st.sampled_from("ab"), values), max_size=3),
)
def test_any_step_on_any_events_accounts_for_them(data, kind, events):
    fields = {info.alias or name: info for name, info in STEPS[kind].model_fields.items()}
    texts = st.sampled_from(["a", "a.b", "a[0]", "a[*]", "b", "integer", "%Y-%m-%d"])
    options = {
        name: data.draw(texts | values)
        for name, info in fields.items()
        if info.is_required() or name == "field"
    }
    options |= data.draw(st.dictionaries(st.sampled_from(sorted(fields)), texts | values, max_size=2))
    with suppress(AgentError):
        counts = enrich({kind: options}, events)["counts"]
        assert counts["emitted"] + counts["failed"] + counts["dropped"] == len(events)
