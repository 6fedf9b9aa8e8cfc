import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import PipelineError
from agent.pipeline import Environment, Pipeline, to_yaml
from agent.pipeline.steps import STEPS
from tests.helpers import BUILT_INS, EXAMPLES, enrich, events_with_state, scrutinize
from tests.later.test_drift import report_on
from tests.pipelines.test_nodes import SUMMING, node, numbered

CAST = {"cast": {"field": "v", "type": "integer"}}
COUNTER = """
def init(self, args): self.count = 0
def handle_point(self, point):
    self.count += 1
    self.emit(point["data"] | {"count": self.count})
"""


def put(field, to, **more):
    return {"set": {"field": field, "to": to, **more}}


def problems_of(pipeline):
    with pytest.raises(PipelineError) as refusal:
        enrich(pipeline, [])
    return refusal.value.problems


def test_every_step_takes_when():
    assert all("when" in step.model_fields for step in STEPS.values())
    result = enrich(
        """|cast('v').type('integer').when(lambda: "v" != '-')""", [{"v": "1"}, {"v": "-"}, {"v": "x"}]
    )
    assert result["events"] == [{"v": 1}, {"v": "-"}]
    assert [(error["index"], error["step"]) for error in result["errors"]] == [(2, "cast")]


def test_a_condition_that_fails_costs_its_record_alone():
    result = enrich({"drop": {"fields": "v", "when": "v > 1"}}, [{"v": 2}, {"v": "2"}, {"v": 0}])
    assert result["events"] == [{}, {"v": 0}]
    assert [(error["index"], error["step"]) for error in result["errors"]] == [(1, "drop")]


@pytest.mark.parametrize(
    "script",
    [
        '|filter(lambda: "a.b" > 10)',
        '|where(lambda: "a.b" > 10, lambda: "a.b" < 20)',
        '|where(lambda: ("a.b" - 1) * 2 > 18 % twice, (with a comma\n)',
        """|filter().where(lambda: member("a.b", [11, 12])) |set(lambda: "a.b").field('a.b')""",
    ],
)
def test_dfs_takes_lambdas(script):
    assert enrich(script, [{"a": {"b": 10}}, {"a": {"b": 11}}])["events"] == [{"a": {"b": 11}}]


def test_a_node_keeps_an_option_of_its_own_called_when(load):
    registry = node(
        load,
        'options = staticmethod(lambda: [("when", "string")])\n'
        'def init(self, args): self.when = args["when"]\n'
        'def handle_point(self, point): self.emit({"when": self.when})',
    )
    assert enrich("@probe().when('at noon')", [{}], registry)["events"] == [{"when": "at noon"}]


def test_else_gets_the_event_as_it_was_with_the_reason():
    steps = [put("user.seen", "True"), {"drop": {"fields": "line"}}, CAST]
    pipeline = {"try": {"steps": steps, "else": [put("why", "error()", when="'number' in error()")]}}
    result = enrich(pipeline, [{"line": "a", "user": {}, "v": v} for v in ("1", "x", "3")])
    assert result["events"] == [
        {"user": {"seen": True}, "v": 1},
        {"line": "a", "user": {}, "v": "x", "why": "v: 'x' is not a number written like 1234.5"},
        {"user": {"seen": True}, "v": 3},
    ]
    assert result["counts"] == {"received": 3, "emitted": 3, "failed": 0, "dropped": 0}


def test_error_gives_the_nearest_reason():
    inner = {"try": {"steps": [put("w", "1 / n")], "else": [put("inner", "error()")]}}
    [event] = enrich(
        {"try": {"steps": [CAST], "else": [inner, put("outer", "error()")]}}, [{"v": "x", "n": 0}]
    )["events"]
    assert "zero" in event["inner"]
    assert "not a number" in event["outer"]
    assert "only in the else" in problems_of(put("a", "error()"))[0]


def test_a_failure_inside_try_undoes_an_explode_there_but_not_one_before():
    explode, record = {"explode": {"field": "v"}}, {"v": ["1", "x"]}
    assert enrich({"try": {"steps": [explode, CAST]}}, [record])["events"] == [record]
    assert enrich([explode, {"try": {"steps": [CAST]}}], [record])["events"] == [{"v": 1}, {"v": "x"}]
    assert enrich([explode, CAST], [record])["counts"] == {
        "received": 1,
        "emitted": 0,
        "failed": 1,
        "dropped": 0,
    }


def test_problems_in_branches_name_their_place():
    cases = [
        {"when": "a", "steps": [CAST, {"cats": {}}]},
        {"steps": [{"try": {"steps": [put("a", "uper(b)")]}}]},
    ]
    first, second = problems_of([CAST, {"switch": cases}])
    assert first.startswith("step 2.1.2: there is no step 'cats'")
    assert second.startswith("step 2.2.1.1.1 (set): at character 1")
    assert "only the last case" in problems_of({"switch": [{"steps": []}, {"when": "a", "steps": []}]})[0]


def test_a_warning_names_a_field_that_no_event_had():
    result = enrich({"switch": [{"when": "level == 'x' or lvel == 'y'", "steps": [CAST]}]}, [{"level": "x"}])
    assert result["warnings"] == [
        "Step 1 (switch) met no event with the field 'lvel'. Did you mean level?",
        "Step 1.1.1 (cast) met no event with the field 'v'.",
    ]


def test_the_schema_holds_what_any_branch_gives():
    cases = [
        {"when": "kind == 'a'", "steps": [put("x", "1"), put("y", "1"), CAST]},
        {"when": "kind == 'b'", "steps": [put("x", "0.5"), put("y", "kind"), put("on", "date(kind)")]},
    ]
    shape = {"kind": {"type": "text"}, "v": {"type": "text"}}
    pipeline = Pipeline({"steps": [{"switch": cases}], "shape": shape}, Environment(BUILT_INS))
    assert [(name, kind.name) for name, kind in pipeline.schema.top.items()] == [
        *(("kind", "text"), ("v", "mixed"), ("x", "decimal"), ("y", "mixed"), ("on", "date")),
    ]


def step_lists(depth):
    condition = st.sampled_from(["n % 2 == 0", "n % 3 == 0", "n > 4", "False"])
    leaf = st.tuples(st.sampled_from(["mark", "drop", "fail", "twice"]), condition)
    if not depth:
        return st.lists(leaf, max_size=4)
    inner = step_lists(depth - 1)
    switch = st.tuples(st.just("switch"), condition, inner, inner)
    return st.lists(leaf | switch | st.tuples(st.just("try"), inner.filter(bool), inner), max_size=4)


def written(steps):
    entries = []
    for kind, *parts in steps:
        if kind == "switch":
            entries.append(
                {kind: [{"when": parts[0], "steps": written(parts[1])}, {"steps": written(parts[2])}]}
            )
        elif kind == "try":
            entries.append({kind: {"steps": written(parts[0]), "else": written(parts[1])}})
        elif kind == "twice":
            entries += [
                put("marks", "[marks, marks + 10]", when=parts[0]),
                {"explode": {"field": "marks", "when": parts[0]}},
            ]
        elif kind == "drop":
            entries.append({"filter": {"where": f"not ({parts[0]})"}})
        else:
            entries.append(put("marks", "marks + 1" if kind == "mark" else "marks / 0", when=parts[0]))
    return entries


def modelled(steps, n, marks):
    """One event at a time, in plain Python."""
    if not steps:
        return [marks]
    (kind, *parts), rest = steps[0], steps[1:]
    if kind == "try":
        try:
            made = modelled(parts[0], n, marks)
        except ZeroDivisionError:
            made = modelled(parts[1], n, marks)
    else:
        holds = {"n % 2 == 0": n % 2 == 0, "n % 3 == 0": n % 3 == 0, "n > 4": n > 4, "False": False}[parts[0]]
        if kind == "fail" and holds:
            raise ZeroDivisionError
        effects = {"mark": [marks + 1], "drop": [], "twice": [marks, marks + 10]}
        made = (
            modelled(parts[2 - holds], n, marks) if kind == "switch" else effects[kind] if holds else [marks]
        )
    return [last for each in made for last in modelled(rest, n, each)]


@given(step_lists(2))
def test_nested_branches_keep_the_order_and_account_for_every_record(steps):
    events, failed, dropped = [], [], 0
    for n in range(8):
        try:
            made = modelled(steps, n, 0)
        except ZeroDivisionError:
            failed.append(n)
        else:
            events += [{"n": n, "marks": marks} for marks in made]
            dropped += not made
    result = enrich(written(steps), [{"n": n, "marks": 0} for n in range(8)])
    assert result["events"] == events
    assert [error["index"] for error in result["errors"]] == failed
    assert result["counts"]["dropped"] == dropped


def test_state_in_a_branch_is_undone_and_saved(load, states):
    registry = node(load, COUNTER)
    steps = [{"switch": [{"when": "n > 0", "steps": [{"node": {"name": "probe"}}]}]}, CAST]
    first, second = (Pipeline(steps, Environment(registry)) for _ in range(2))
    events = events_with_state(first, [{"n": 0}, {"n": 1}, {"n": 2, "v": "x"}, {"n": 3}], states)
    assert [event.get("count") for event in events] == [None, 1, 2]
    assert events_with_state(second, [{"n": 4}], states) == [{"n": 4, "count": 3}]


@pytest.mark.parametrize(
    ("steps", "sizes"),
    [
        ([{"node": {"name": "probe", "when": "n % 2 == 1"}}], [1250]),
        (
            [
                {
                    "switch": [
                        {
                            "when": "n % 2 == 1",
                            "steps": [{"batch": {"size": 600}}, {"node": {"name": "probe"}}],
                        }
                    ]
                }
            ],
            [600, 600, 50],
        ),
        (
            """|batch(600).when(lambda: "n" rem 2 == 1) @probe().when(lambda: "n" rem 2 == 1)""",
            [600, 600, 50],
        ),
    ],
)
def test_groups_in_a_branch_span_the_pieces_that_a_body_is_read_in(load, steps, sizes):
    result = enrich(steps, numbered(2500), node(load, SUMMING))
    assert [event["size"] for event in result["events"] if "size" in event] == sizes
    order = [event.get("n", event.get("first")) for event in result["events"]]
    assert order == sorted(order)
    assert len(order) == 1250 + len(sizes)


LOGIN = {"parse": {"grok": "^login %{NOTSPACE:who} from %{NOTSPACE:email}$"}}


def test_a_mask_cannot_be_tried():
    assert "Put the mask after the try" in problems_of({"try": {"steps": [{"mask": {"fields": "a"}}]}})[0]


@pytest.mark.parametrize(
    ("tried", "otherwise", "options"),
    [
        ([LOGIN], [put("copy", "line")], {}),
        ([LOGIN], [put("who", "'unknown'")], {}),
        ([LOGIN], [], {"recognizers": "email"}),
        ([put("who", "split(line)[1]"), CAST], [], {}),
        ([{"rename": {"field": "line", "as": "who"}}, CAST], [], {}),
    ],
)
def test_a_mask_hides_what_a_try_left_unparsed(tried, otherwise, options):
    steps = [{"try": {"steps": tried, "else": otherwise}}, {"mask": {"fields": "who", **options}}]
    [event] = enrich(steps, [{"line": "login operator7 by hand", "host": "gate", "v": "x"}])["events"]
    assert "operator7" not in str(event)
    assert (event["line"], event["host"]) == ("***", "gate")


def test_unparsed_text_stays_if_the_masked_field_was_there_before():
    steps = [{"try": {"steps": [LOGIN]}}, {"mask": {"fields": "pin"}}]
    assert enrich(steps, [{"line": "pin 4711 sent", "pin": "4711"}])["events"] == [
        {"line": "pin *** sent", "pin": "***"}
    ]


def test_a_mask_knows_the_values_of_all_a_records_events():
    record = {"note": "pins abcd1 efgh2", "cards": [{"pin": "abcd1"}, {"pin": "efgh2"}]}
    events = enrich("|explode('cards') |mask('cards.pin')", [record])["events"]
    assert [event["note"] for event in events] == ["pins *** ***"] * 2


@pytest.mark.parametrize(
    "rest", ["|mask('cards.pin')", "|rename('cards').as('card') |flatten() |mask('card_pin')"]
)
def test_a_mask_knows_the_values_of_items_that_were_dropped_before_it(rest):
    cards = [{"pin": "abcd1", "kind": "debit"}, {"pin": "efgh2", "kind": "credit"}]
    record = {"note": "pins abcd1 efgh2, for credit", "cards": cards}
    [event] = enrich(f"""|explode('cards') |where(lambda: "cards.kind" == 'debit') {rest}""", [record])[
        "events"
    ]
    assert event["note"] == "pins *** ***, for credit"


def test_items_keep_what_is_only_named_like_a_masked_field_or_beside_its_copy():
    record = {"name": "Alder", "items": [{"name": "Alder"}, {"name": "Birch"}]}
    events = enrich("|explode('items') |mask('name')", [record])["events"]
    assert [event["items"]["name"] for event in events] == ["***", "Birch"]


@pytest.mark.parametrize(
    "holder",
    [
        lambda step: {"timestamp": step["timestamp"] | {"when": "a"}},
        lambda step: {"switch": [{"when": "a", "steps": [{"try": {"steps": [step]}}]}]},
        lambda step: {"try": {"steps": [CAST], "else": [step]}},
    ],
)
def test_a_year_that_runs_on_needs_its_month_where_only_some_events_come(holder):
    options = {"field": "at", "format": "%b %d", "year": 2024}
    assert "month too" in problems_of(holder({"timestamp": options}))[0]
    [event] = enrich(holder({"timestamp": options | {"month": 12}}), [{"a": 1, "v": "x", "at": "Jan 2"}])[
        "events"
    ]
    assert event["at"] == "2025-01-02"


def test_dedupe_makes_no_node_see_an_event_twice(load, capsys):
    registry = node(load, "stateless = True\ndef handle_point(self, point): print('sent'); self.emit(point)")
    events = [{"id": n, "v": "x" if n == 900 else n} for n in range(1000)]
    enrich("|dedupe('id') @probe() |cast('v').type('integer')", events, registry)
    assert capsys.readouterr().out.count("sent") == 1000


def test_drift_masks_a_new_field_before_it_is_moved():
    pipeline = scrutinize('{"id": 1, "user": {"email": "desk@example.org"}}\n' * 2)["pipeline"]
    pipeline["steps"] += [{"flatten": {}}, {"mask": {"fields": ["user_email"]}}]
    later = '{"id": 1, "user": {"email": "desk@example.org", "phone": "+44 20 7946 0018"}}\n' * 2
    assert enrich(report_on(pipeline, later).pipeline, later)["events"][0]["user_phone"] == "***"


def test_drift_sees_through_a_try_and_counts_what_it_catches():
    log = (EXAMPLES / "firewall.jsonl").read_text()
    pipeline = scrutinize(log)["pipeline"]
    pipeline["steps"] = [{"try": {"steps": pipeline["steps"]}}]
    assert not report_on(pipeline, log).drifted
    report = report_on(to_yaml([{"try": {"steps": [CAST]}}]), "id,v\na,1 EUR\nb,2 EUR\n")
    assert (report.drifted, report.caught) == (True, 2)


def test_a_revision_tells_a_step_in_a_branch_what_year_it_is_and_moves_no_other_feed(states):
    steps = [{"try": {"steps": [{"timestamp": {"field": "at", "format": "%b %d", "year": 2024}}]}}]
    events_with_state(Pipeline(steps, Environment(BUILT_INS)), [{"at": "Mar 1"}], states)
    revised = report_on(to_yaml(steps), "id,at\na,Dec 31\nb,Jan 1\n").pipeline
    assert enrich(revised, [{"at": "Jan 2"}])["events"] == [{"at": "2025-01-02"}]
    behind = events_with_state(Pipeline(revised, Environment(BUILT_INS)), [{"at": "Apr 2"}], states)
    assert behind == [{"at": "2024-04-02"}]


def test_no_reason_quotes_a_value_in_a_pipeline_that_masks():
    tried = {"try": {"steps": [CAST], "else": [put("why", "error()"), {"drop": {"fields": "v"}}]}}
    masked = {"switch": [{"when": "False", "steps": [{"mask": {"fields": "v"}}]}]}
    assert "secret" not in str(enrich([tried, masked], [{"v": "secret"}])["events"])


def test_a_mask_refuses_params_that_are_flattened():
    steps = [{"params": {}}, {"flatten": {}}, {"mask": {"fields": "user"}}]
    assert "Mask before flatten" in problems_of(steps)[0]


def test_each_branch_reads_a_field_in_its_files_notation():
    files = {"a.csv": "kind,sum\na,1.25\nb,2.5\nb,3.75\n", "b.csv": "kind;sum\na;1,25\nb;2,5\nb;3,75\n"}
    pipeline = scrutinize(files)["pipeline"]
    [cast] = pipeline["steps"]
    pipeline["steps"] = [{"switch": [{"when": "kind == 'a'", "steps": [cast]}, {"steps": [cast]}]}]
    assert [event["sum"] for event in enrich(pipeline, files["b.csv"])["events"]] == [1.25, 2.5, 3.75]
