import json
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import PipelineError
from agent.export import export
from agent.limits import Limits
from agent.pipeline import Environment, Pipeline
from tests.helpers import BUILT_INS, column, enrich, events_of, events_with_state, scrutinize

PARIS = {"field": "at", "format": "%d.%m.%Y %H:%M", "zone": "Europe/Paris"}
FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0"


@pytest.mark.parametrize(
    ("step", "event", "expected"),
    [
        ({"set": {"field": "a", "value": None}}, {}, [{"a": None}]),
        ({"set": {"field": "a", "to": 0}}, {"a": None}, [{"a": 0}]),
        ({"set": {"field": "a", "value": "b"}}, {"a": "c"}, "set the option overwrite"),
        ({"set": {"field": "a", "value": "b", "overwrite": True}}, {"a": "c"}, [{"a": "b"}]),
        ({"set": {"field": "a", "value": "b", "when": "a == 'c'"}}, {"a": "c"}, [{"a": "b"}]),
        ({"set": {"field": "a", "to": "a.b"}}, {"a": {"b": 1}}, [{"a": 1}]),
        ({"set": {"field": "a.b", "to": "a.b + 1"}}, {"a.b": 1}, [{"a.b": 2}]),
        ({"set": {"field": "a.b", "value": 1}}, {"a": 5}, "cannot be set"),
        (
            [{"set": {"field": "b", "to": "a"}}, {"drop": {"fields": "b.x"}}],
            {"a": {"x": 1}},
            [{"a": {"x": 1}, "b": {}}],
        ),
        ({"filter": {"field": "a", "gt": 1, "where": "b"}}, {"a": 2, "b": False}, []),
        ({"filter": {"any": [{"where": "a > 5"}, {"field": "a", "eq": 2}]}}, {"a": 2}, [{"a": 2}]),
        (
            {"explode": {"field": "a.b", "index": "i"}},
            {"a": {"b": [5, 6]}},
            [{"a": {"b": 5}, "i": 0}, {"a": {"b": 6}, "i": 1}],
        ),
        ({"explode": {"field": "a"}}, {"b": 1}, [{"b": 1}]),
        ({"explode": {"field": "a", "empty": "drop"}}, {"a": []}, []),
        ({"explode": {"field": "a"}}, {"a": "x,y"}, "is no list"),
        ({"explode": {"field": "a"}}, {"a": [0] * 10_001}, "--max-emits"),
        (
            [{"explode": {"field": "a"}}, {"explode": {"field": "b", "when": "True"}}],
            {"a": [0] * 101, "b": [0] * 100},
            "--max-emits",
        ),
        (
            {"flatten": {"separator": "."}},
            {"a": {"b": {"c": 1}, "d": [{"e": 2}], "f": {}}},
            [{"a.b.c": 1, "a.d": [{"e": 2}], "a.f": {}}],
        ),
        ({"flatten": {"fields": "a"}}, {"a": {"x": 1}, "b": {"x": 2}}, [{"a_x": 1, "b": {"x": 2}}]),
        ({"flatten": None}, {"a_b": 1, "a": {"b": 2}}, "two fields would be called 'a_b'"),
        (
            {"keep": {"fields": ["a[*].x", "c.d", "e", "z"]}},
            {"a": [{"x": 1, "y": 2}], "b": 1, "c.d": 3, "e": {"f": 4}},
            [{"a": [{"x": 1}], "c.d": 3, "e": {"f": 4}}],
        ),
        ({"keep": {"fields": "user.id"}}, {"user": "id=7 key=k"}, [{}]),
        (
            {"tokenizer enricher": {"tokenizers": {"a": "agent.tokenizers.KeyValueDecoder"}, "into": "b.c"}},
            {"a": "to=x, status=sent (250 OK id=7)", "b": {"d": 1}},
            [
                {
                    "a": "to=x, status=sent (250 OK id=7)",
                    "b": {"d": 1, "c": {"to": "x", "status": "sent (250 OK id=7)"}},
                }
            ],
        ),
        (
            {"timestamp": PARIS | {"to_zone": "UTC"}},
            {"at": "01.07.2024 00:30"},
            [{"at": "2024-06-30T22:30:00Z"}],
        ),
        ({"timestamp": PARIS}, {"at": "27.10.2024 02:30"}, "repeated_hour"),
        (
            {"timestamp": PARIS | {"repeated_hour": "earlier"}},
            {"at": "27.10.2024 02:30"},
            [{"at": "2024-10-27T02:30:00+02:00"}],
        ),
        (
            {"timestamp": PARIS | {"repeated_hour": "later", "to_zone": "Europe/Paris"}},
            {"at": "27.10.2024 02:30"},
            [{"at": "2024-10-27T02:30:00+01:00"}],
        ),
        ({"timestamp": PARIS | {"repeated_hour": "later"}}, {"at": "31.03.2024 02:30"}, "skipped"),
        (
            {"timestamp": {"field": "at", "format": "%Y-%m-%dT%H:%M:%S.%f%z", "to_zone": "Asia/Kolkata"}},
            {"at": "2016-12-31T23:59:60.123456789Z"},
            [{"at": "2017-01-01T05:29:60.123456789+05:30"}],
        ),
    ],
)
def test_a_step_gives_its_events_or_fails_aloud(step, event, expected):
    result = enrich(step, [event])
    if isinstance(expected, str):
        assert expected in result["errors"][0]["message"]
    else:
        assert (json.dumps(result["events"]), result["errors"]) == (json.dumps(expected), [])


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ({"set": {"field": "a"}}, "either to"),
        ({"set": {"field": "a[*].b", "value": 1}}, "explode the list first"),
        ({"filter": {"where": "'a > 1'"}}, "not a condition"),
        ({"set": {"field": "a", "value": "%{host}-a"}}, "give to instead"),
        ("|set('a').value(lambda: 1)", "give to instead"),
        ({"set": {"field": "[a][b]", "value": 1}}, "write field as a.b"),
        ({"filter": {"where": 'lambda: "a" % 2 == 0'}}, "write rem"),
        ({"filter": {"where": 'lambda: "a[0]"'}}, "first item"),
        (
            [{"timestamp": {"field": "t", "format": "%b %d", "year": 2024, "when": when}} for when in "ab"],
            "month too",
        ),
        ({"filter": {"when": "a"}}, "give where"),
        ({"timestamp": {"field": "at", "format": "%d.%m.%Y %H:%M", "to_zone": "UTC"}}, "set zone"),
        ({"timestamp": PARIS | {"to_zone": "Europe/Pari"}}, "Europe/Paris"),
    ],
)
def test_options_that_cannot_work_are_refused(step, reason):
    with pytest.raises(PipelineError, match=reason):
        enrich(step, [])


@pytest.mark.parametrize("step", ['{where: not startswith(a, "/")}', "{where: max(a, b) > 1}"])
def test_an_expression_that_yaml_cuts_at_its_comma_is_told_to_take_quotes(step):
    with pytest.raises(PipelineError, match="quotes"):
        enrich(f"- filter: {step}", [])


@pytest.mark.parametrize("shape", [{}, {"n": {"type": "integer"}}])
def test_a_default_may_be_for_a_field_that_no_event_has(shape):
    steps = [
        {"set": {"field": "tags", "to": 'coalesce(tags, []) + ["a"]'}},
        {"set": {"field": "meta.env", "value": "prod", "when": "meta.env == None"}},
    ]
    result = enrich({"steps": steps, "shape": shape}, [{"n": 1}])
    assert (result["events"], result["warnings"]) == ([{"n": 1, "tags": ["a"], "meta": {"env": "prod"}}], [])


@pytest.mark.parametrize(
    ("steps", "passed"),
    [
        ([{"set": {"field": name, "to": "'x' * 500", "when": "True"}} for name in "ab"], 0),
        ({"set": {"field": "a", "to": "'x' * 1000"}}, 10),
        ({"explode": {"field": "items"}}, 4),
    ],
)
def test_what_steps_add_to_a_batch_is_bounded(steps, passed):
    result = enrich(steps, [{"items": [1, 2, 3], "text": "x" * 1000}] * 20, limits=Limits(max_growth=10_000))
    assert result["counts"]["failed"] == 20 - passed
    assert "--max-growth" in result["errors"][0]["message"]


def test_a_copy_keeps_the_types_inside_it_and_a_branch_closes_no_object():
    pipeline = scrutinize(json.dumps([{"items": [{"qty": n}]} for n in (1, 2)]))["pipeline"]
    pipeline["steps"] += [
        {"set": {"field": "item", "to": "items"}},
        {"explode": {"field": "item"}},
        {"flatten": {}},
    ]
    assert '"item_qty" BIGINT' in export(Pipeline(pipeline, Environment(BUILT_INS)), "duckdb")
    cases = [
        {"when": "True", "steps": [{"set": {"field": "m", "value": {"name": "a"}}}]},
        {"steps": [{"set": {"field": "m.x", "value": 1}}]},
    ]
    pipeline["steps"] += [{"switch": cases}, {"filter": {"where": "m.name == 'a'"}}]
    assert enrich(pipeline, [{}])["counts"]["emitted"] == 1


def test_the_export_follows_lists_and_objects():
    order = {"id": 1, "who": {"name": "a", "key": "k"}, "items": [{"sku": "a", "price": 1.5}], "tags": ["x"]}
    pipeline = scrutinize(json.dumps([order, order | {"id": 2}]))["pipeline"]
    pipeline["steps"] += [
        {"explode": {"field": "items"}},
        {"explode": {"field": "tags"}},
        {"set": {"field": "meta.twice", "to": "items.price * 2"}},
        {"keep": {"fields": ["who.name", "items", "tags", "meta"]}},
        {"flatten": {}},
    ]
    columns = json.loads(export(Pipeline(pipeline, Environment(BUILT_INS)), "jsonschema"))["properties"]
    assert {name: column["type"][0] for name, column in columns.items()} == {
        "who_name": "string",
        "items_sku": "string",
        "items_price": "number",
        "tags": "string",
        "meta_twice": "number",
    }
    assert list(enrich(pipeline, [order])["events"][0]) == list(columns)


@pytest.mark.usefixtures("numbers_as_steps_leave_them")
def test_dedupe_compares_values_and_not_their_spelling():
    values = ["1", "1.0", '"1"', "true", "10", "1e1", "0.1", '{"a":1,"b":2}', '{"b":2,"a":1}', "null", "null"]
    result = enrich({"dedupe": {"fields": "id"}}, "".join(f'{{"id":{value}}}\n' for value in values))
    assert (
        json.dumps([event["id"] for event in result["events"]])
        == '[1, "1", true, 10, 0.1, {"a": 1, "b": 2}, null, null]'
    )
    assert result["counts"]["dropped"] == 3


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.booleans()), max_size=8), max_size=4),
    st.integers(1, 4),
)
def test_dedupe_remembers_only_what_came_out(states, requests, last):
    steps = [{"dedupe": {"fields": "id", "last": last}}, {"cast": {"field": "v", "type": "integer"}}]
    pipeline, recent, owner = Pipeline(steps, Environment(BUILT_INS)), [], uuid4().hex
    for request in requests:
        expected = []
        for key, is_bad, _ in request:
            if key not in recent and not is_bad:
                expected.append(key)
                recent = [*recent, key][-last:]
        events = [{"id": key, "v": "x" if is_bad else 1} for key, is_bad, _ in request]
        found = events_with_state(pipeline, events, states, owner)
        assert [event["id"] for event in found] == expected
        if request and request[0][2]:
            pipeline = Pipeline(steps, Environment(BUILT_INS))


def test_a_user_agent_is_offered_and_unpacked_on_request():
    data = f'id,user_agent\n1,"{FIREFOX}"\n2,Googlebot/2.1 (+http://www.example.org/bot)\n3,-\n'
    [offer] = [each for each in scrutinize(data)["suggestions"] if each["id"] == "unpack:user_agent"]
    assert not offer["applied"]
    assert offer["step"]["tokenizer enricher"]["tokenizers"] == {
        "user_agent": "agent.tokenizers.UserAgentDecoder"
    }
    browser, bot, _ = events_of(data, {"apply": offer["id"]})
    assert [browser[f"user_agent_{name}"] for name in ("browser", "browser_version", "os")] == [
        "Firefox",
        "128.0",
        "Windows",
    ]
    assert (browser["user_agent_is_bot"], bot["user_agent_is_bot"]) == (False, True)


@pytest.mark.parametrize(
    ("name", "cell", "parts"),
    [
        ("geom", "POINT (-87.6233 41.8827)", {"longitude": -87.6233, "latitude": 41.8827}),
        ("geom", "point\xa0(1.5\xa02.5)", {"longitude": 1.5, "latitude": 2.5}),
        ("geom", "POINT Z(151.2 -33.8 12)", {"longitude": 151.2, "latitude": -33.8, "altitude": 12}),
        ("geom", "POINT (530047 180422)", {}),
        ("geom", "SRID=27700;POINT (53 18)", {}),
        ("geom", "LINESTRING (1 2, 3 4)", {}),
        ("x", "-33.8688,151.2093,58", {"longitude": 151.2093, "latitude": -33.8688, "altitude": 58}),
        ("lat_lon_alt", "51.5,-0.12,11.5", {"longitude": -0.12, "latitude": 51.5, "altitude": 11.5}),
    ],
)
def test_positions_are_unpacked(name, cell, parts):
    event = events_of(f'id,{name}\n1,"{cell}"\n2,"{cell}"\n')[0]
    assert event == {"id": 1, name: cell} | parts


def test_a_position_that_could_be_either_way_round_is_a_question():
    _, _, [question] = column(["51.5072,-0.1276,11", "48.8566,2.3522,35"], "position")
    assert len(question["choices"]) == 2
