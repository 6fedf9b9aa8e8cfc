"""Later records are held to the fields of the sample."""

import json

import pytest

from agent.errors import PipelineError
from agent.schema.names import Names
from tests.helpers import enrich, scrutinize

TABLE = "Paid Date,Supplier,Amount\n13/04/2016,Alder,10\n14/04/2016,Birch,11\n"
EVENT = {"Paid Date": "2016-04-05", "Supplier": "Cedar", "Amount": 12}
ORDERS = [
    {"ref": "a", "meta": {"paid": "13/04/2016"}, "items": [{"due": "13/05/2016"}], "note": "x"},
    {"ref": "b", "meta": {"paid": "14/04/2016"}, "items": [{"due": "14/05/2016"}]},
]


def pipeline_for(sample, **source):
    pipeline = scrutinize(sample if isinstance(sample, str) else json.dumps(sample))["pipeline"]
    return pipeline | {"source": pipeline["source"] | source}


def as_released(pipeline):
    """As 0.1.0 wrote it."""
    shape = {
        name: {key: known[key] for key in ("type", "nulls") if key in known}
        for name, known in pipeline["shape"].items()
    }
    return {key: pipeline[key] for key in ("version", "source", "steps")} | {"shape": shape}


@pytest.fixture(params=[dict, as_released])
def written(request):
    return request.param


@pytest.mark.parametrize(
    "name", ["paid_date", "PAID-DATE", "paidDate", " Paid  date ", "Paid.Daté", "PAIDDATE:"]
)
def test_a_respelt_header_is_the_same_column(written, name):
    later = f"supplier,{name},AMOUNT\nCedar,05/04/2016,12\n"
    assert enrich(written(pipeline_for(TABLE)), later)["events"] == [EVENT]


@pytest.mark.parametrize(
    ("known", "found", "matched"),
    [
        (["Price £"], ["price"], {"price": "Price £"}),
        (["Price £"], ["Price $"], {}),
        (["q1.2"], ["q12"], {}),
        (["q1.2"], ["Q1_2"], {"Q1_2": "q1.2"}),
        (["a b"], ["a_b", "a-b"], {}),
        (["a b"], ["a_b", "A B"], {"A B": "a b"}),
        (["a_b", "a-b"], ["A B"], {}),
        (["id"], ["ID", "id"], {"id": "id"}),
        (["#"], ["%"], {}),
    ],
)
def test_names_match_one_to_one(known, found, matched):
    assert Names(known).match(found) == matched


def test_a_renamed_column_fails_until_it_has_the_alias_that_the_message_gives(written):
    later = "Settled,Supplier,Amount\n05/04/2016,Cedar,12\n"
    [error] = enrich(written(pipeline_for(TABLE)), later)["errors"]
    aliases = json.loads(error["message"].partition("aliases: ")[2])
    assert aliases == {"Paid Date": ["Settled"]}
    assert enrich(written(pipeline_for(TABLE, aliases=aliases)), later)["events"] == [EVENT]


def test_a_field_may_go_or_come_but_not_both_unless_that_is_allowed(written):
    pipeline = written(pipeline_for(TABLE))
    assert enrich(pipeline, "Supplier,Amount\nCedar,12\n")["events"] == [{"Supplier": "Cedar", "Amount": 12}]
    assert enrich(pipeline, "Paid Date,Supplier,Amount,By\n05/04/2016,Cedar,12,x\n")["events"] == [
        EVENT | {"By": "x"}
    ]
    both = "Supplier,Amount,By\nCedar,12,05/04/2016\n"
    assert enrich(pipeline, both)["counts"]["failed"] == 1
    assert enrich(written(pipeline_for(TABLE, changed_fields="keep")), both)["counts"]["emitted"] == 1
    pipeline["shape"]["Paid Date"]["optional"] = True
    assert enrich(pipeline, both)["counts"]["emitted"] == 1


def test_objects_and_lists_are_held_too(written):
    respelt = {"Ref": "c", "META": {"Paid": "05/04/2016"}, "items": [{"DUE": "05/05/2016"}], "extra": 1}
    renamed = [ORDERS[1] | {"meta": {"on": "05/04/2016"}}, ORDERS[1] | {"items": [{"by": "05/05/2016"}]}]
    moved = {"ref": "c", "meta": {}, "paid": "05/04/2016", "items": []}
    result = enrich(written(pipeline_for(ORDERS)), [respelt, *renamed, moved])
    assert result["events"] == [
        {"ref": "c", "meta": {"paid": "2016-04-05"}, "items": [{"due": "2016-05-05"}], "extra": 1}
    ]
    assert [error["input"] for error in result["errors"]] == [*renamed, moved]
    aliased = written(pipeline_for(ORDERS, aliases={"meta.paid": "on", "items[*].due": ["by"]}))
    assert enrich(aliased, renamed)["errors"] == []


def test_an_object_for_a_list_or_a_list_for_an_object_fails(written):
    later = [
        ORDERS[1] | {"items": {"due": "05/05/2016"}},
        ORDERS[1] | {"meta": [{"paid": "05/04/2016"}]},
        ORDERS[1],
    ]
    assert [error["index"] for error in enrich(written(pipeline_for(ORDERS)), later)["errors"]] == [0, 1]


def test_a_link_may_have_other_parameters(written):
    pipeline = written(
        pipeline_for("n,url\n1,https://example.org/a?page=1\n2,https://example.org/a?page=2\n")
    )
    assert enrich(pipeline, "3,https://example.org/b?q=x\n4,https://example.org:81/\n")["errors"] == []


def test_a_cut_off_row_is_no_footer_in_a_pipeline_that_did_not_note_its_own():
    pipeline = as_released(pipeline_for("firm,n\nAlder,1\nBirch,2\n"))
    results = [enrich(pipeline, f"firm,n\nAlder,1\n{last}") for last in ("Fir Holdings Lim", "\nThe end")]
    assert [(len(result["errors"]), len(result["set_aside"])) for result in results] == [(1, 0), (0, 1)]


def test_a_field_that_was_null_is_not_one_that_was_absent():
    pipeline = pipeline_for([{"a": 1, "b": None}, {"a": 2, "b": "x"}])
    assert enrich(pipeline, [{"a": 3, "c": "x"}])["counts"]["failed"] == 1


def test_the_parts_of_a_cell_are_held_too(written):
    def table(key):
        return "id,body\n" + "".join(f'{n},"{{""{key}"": ""1{n}/04/2016"", ""n"": 1}}"\n' for n in (3, 4))

    pipeline = written(pipeline_for(table("paid")))
    assert enrich(pipeline, table("PAID"))["events"][0]["paid"] == "2016-04-13"
    assert enrich(pipeline, table("on"))["counts"]["failed"] == 2
    assert enrich(pipeline, "id,body,more\n5,,x\n")["counts"]["emitted"] == 1


def test_other_json_fails_in_a_logs_pipeline(written):
    log = "".join(f"2024-05-14 09:00:0{n} INFO step {n} is done\n" for n in range(4))
    result = enrich(
        written(pipeline_for(log)), [{"msg": "hello", "level": "info"}, {"line": log.splitlines()[0]}]
    )
    assert ([error["index"] for error in result["errors"]], len(result["events"])) == ([0], 1)


def test_a_step_on_a_field_that_cannot_be_there_fails_the_check(written):
    pipeline = written(pipeline_for(TABLE))
    for steps, problem in [
        ([{"drop": {"fields": ["Suplier"]}}], "no field 'Suplier' here. Did you mean Supplier?"),
        (
            [{"rename": {"field": "Amount", "as": "sum"}}, {"filter": {"field": "Amount", "gt": 1}}],
            "no field 'Amount'",
        ),
        ([{"mask": {"fields": ["Supplier.name"]}}], "no field 'Supplier.name'"),
    ]:
        with pytest.raises(PipelineError, match=problem):
            enrich(pipeline | {"steps": pipeline["steps"] + steps}, TABLE)
    with pytest.raises(PipelineError, match="aliases: the sample had no field 'Paid'"):
        enrich(written(pipeline_for(TABLE, aliases={"Paid": ["On"]})), TABLE)


def test_a_field_that_may_be_there_passes_the_check():
    pipeline = pipeline_for([order | {"by_day": {"2024-01-01": 1}} for order in ORDERS])
    pipeline["shape"]["rare"] = {"type": "text", "optional": True}
    pipeline["steps"].append({"drop": {"fields": ["items[0].due", "by_day.other", "rare", "note"]}})
    assert enrich(pipeline, ORDERS[1:])["warnings"] == []


def test_with_no_shape_a_step_that_met_no_event_is_named():
    steps = "|cast('qty').type('integer') |filter('stauts').exists(false) |drop('late')"
    result = enrich(steps, [{"qty": None, "status": 1}] * 1500 + [{"late": 1}])
    assert result["warnings"] == [
        "Step 2 (filter) met no event with the field 'stauts'. Did you mean status?"
    ]
    assert enrich(steps, [])["warnings"] == []


@pytest.mark.parametrize(
    ("sample", "later", "emitted"),
    [
        (["13/04/2016"], ["04/05/2016", "04/25/2016", "04/04/2016"], ["2016-04-04"]),
        (
            ["13/04/2016"],
            ["04/05/2016", "04/25/2016", "25/04/2016", "26/04/2016"],
            ["2016-05-04", "2016-04-25", "2016-04-26"],
        ),
        (["13/04/2016"], ["04/05/2016", "soon"], ["2016-05-04"]),
        (["1.5"], ["1.250", "12,5", "7"], [7]),
        (["1.5"], ["1.250", "12,5", "2.5", "3.5"], [1.25, 2.5, 3.5]),
    ],
)
def test_values_fail_with_the_neighbours_that_show_another_notation(sample, later, emitted):
    def table(values):
        return "id;x\n" + "".join(f"1;{value}\n" for value in values)

    assert [
        event["x"] for event in enrich(pipeline_for(table(sample * 2)), table(later))["events"]
    ] == emitted
