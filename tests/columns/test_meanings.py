import pytest

from agent.plugins.examples import check_examples
from agent.scrutinizer.columns.examples import check_column_examples
from agent.sdk import LogLayout
from tests.helpers import BUILT_INS, as_csv, column, events_of, scrutinize, through


def test_every_built_in_has_examples_and_passes_them():
    assert all(each.examples and each.near_misses for each in BUILT_INS.recognizers.values())
    assert check_examples(BUILT_INS)[1] == []


def test_every_built_in_is_judged_on_whole_columns():
    for each in BUILT_INS.recognizers.values():
        if isinstance(each, LogLayout):  # its lines alone say what it is
            examples = [*each.examples] * 3
            assert column(examples, unpack="none")[0]["meaning"] == (
                each.short_name if each.in_cells else None
            )
            assert column([examples[0], "a remark", "another"])[0]["meaning"] is None
            continue
        is_plain_type = type(each).__module__.endswith(".basic")
        assert {example.means for example in each.column_examples} == {False, not is_plain_type}, (
            each.short_name
        )
    assert check_column_examples(BUILT_INS)[1] == []


@pytest.mark.parametrize("header", ["país", "PAIS", "pa_s", "pa?s", "pa\ufffds", "paÃ\xads", "c_digo_pa_s"])
def test_a_header_word_is_known_without_its_accented_letter(header):
    assert column(["CO", "PE"], header)[0]["meaning"] == "country_code"


@pytest.mark.parametrize("header", ["pas", "paws", "spa_s"])
def test_another_word_is_not(header):
    assert column(["CO", "PE"], header)[0]["meaning"] is None


@pytest.mark.parametrize(
    ("name", "values", "meaning"),
    [
        ("pickupLat", ["41.88", "-33.87"], "latitude"),
        ("latitud", ["4,61", "6,25"], "latitude"),
        ("platform", ["41.88", "-33.87"], None),
        ("longitud", ["41.88", "33.87"], None),
        ("city_hall_state", ["IL", "IL"], "us_state"),
        ("body_style", ["PA", "CM", "TK", "MH"], None),
        ("country", ["NA", "KE"], "country_code"),
        ("town", ["Little Snoring", "Upper Slaughter"], "city"),
        ("año", ["2019", "2020"], "year"),
        ("households", ["2019", "2020"], None),
        ("age_65", ["12", "40"], None),
        ("month_sort_order", ["1", "2"], None),
        ("x", ["desk@example.org", "NULL"], "email"),
        ("x", ["main.py", "util.py"], None),
        ("card", ["4111111111111111"], "payment_card"),
        ("heading", ["10", "359.5"], "bearing"),
    ],
)
def test_meanings(name, values, meaning):
    assert column(values, name)[0]["meaning"] == meaning


def test_a_match_is_not_a_meaning_and_carries_its_evidence():
    plain, named = (column(["41.88", "-33.87"], name)[0]["matches"] for name in ("score", "lat"))
    assert {"name": "latitude", "matched": 2, "tested": 2, "evidence": None}.items() <= next(
        m for m in plain if m["name"] == "latitude"
    ).items()
    assert named[0]["header_word"] == "lat"


def test_neighbours_count():
    report = scrutinize(as_csv(x=["-87.62731", "-87.69538"], y=["41.84788", "41.69243"]))
    assert [each["meaning"] for each in report["columns"][1:]] == ["longitude", "latitude"]


def test_the_profile():
    report = column(["3", "5", "5", "", "NA", "13"])[0]
    facts = {
        "count": 4,
        "nulls": 2,
        "distinct": 3,
        "min": 3,
        "max": 13,
        "min_length": 1,
        "max_length": 2,
        "rising": True,
    }
    assert facts.items() <= report.items()
    assert report["top"][0] == {"value": 5, "count": 2}
    assert [each["count"] for each in report["histogram"]] == [1, 0, 2, 0, 0, 0, 0, 0, 0, 1]
    assert not column(["3", "5", "4"])[0]["rising"]


def test_times_are_ordered_as_instants():
    assert (
        column(["2024-01-01T10:00:00+09:00", "2024-01-01T05:00:00Z"])[0]["min"] == "2024-01-01T10:00:00+09:00"
    )


@pytest.mark.parametrize(
    ("values", "query", "is_key"),
    [
        (32, {}, True),
        (33, {}, False),
        (33, {"partition_values": 40}, True),
        (3, {"partition_length": 1}, False),
    ],
)
def test_partition_keys(values, query, is_key):
    assert (
        scrutinize(as_csv(x=[f"v{n}" for n in range(values)]), query)["columns"][1]["partition_key"] is is_key
    )


def test_suggestions_are_ordered_and_the_applied_ones_are_the_pipeline():
    text = as_csv(lat=["41.88", "42.5"], on=["2024-03-17"] * 2, note=["", ""])
    report = scrutinize(text)
    listed = [(each["id"], each["applied"]) for each in report["suggestions"]]
    assert listed == [
        ("timestamp:on", True),
        ("cast:row", True),
        ("cast:lat", True),
        ("rename:lat", False),
        ("drop:on", False),
        ("drop:note", False),
        ("file_and_line", False),
    ]
    assert report["pipeline"]["steps"] == [each["step"] for each in report["suggestions"] if each["applied"]]
    assert events_of(text, {"apply": ["rename:lat", "drop:note"], "skip": "cast:row"})[0] == {
        "row": "0",
        "latitude": 41.88,
        "on": "2024-03-17",
    }


@pytest.mark.parametrize(
    ("name", "pair", "latitude"),
    [
        ("x", "151.2093,-33.8688", -33.8688),
        ("x", "(41.8781, -97.6298)", 41.8781),
        ("lng_lat", "2.3522,48.8566", 48.8566),
    ],
)
def test_a_pairs_order_comes_from_its_ranges_or_its_header(name, pair, latitude):
    assert events_of(as_csv(**{name: [pair]}))[0]["latitude"] == latitude


def test_a_pair_that_could_be_either_is_asked_about():
    text = as_csv(place=["48.8566,2.3522"])
    report, result = through(text)
    assert "latitude" not in result["events"][0]
    assert [
        events_of(text, choice["query"])[0]["latitude"] for choice in report["questions"][0]["choices"]
    ] == [48.8566, 2.3522]


def test_json_and_urls_inside_cells():
    [event] = events_of(as_csv(meta=['{"row": 9, "n": "07"}'], link=["https://example.org/a?b=1"]))
    assert (event["row"], event["meta_row"], event["meta_n"], event["link_query"]) == (0, 9, "07", {"b": "1"})


def test_a_split_is_applied_where_its_parts_are_better_understood():
    events = events_of(as_csv(peer=["192.0.2.1:80", "192.0.2.2:443", "192.0.2.3:22"]))
    assert (events[1]["peer_1"], events[1]["peer_2"]) == ("192.0.2.2", 443)


@pytest.mark.parametrize(
    "cells",
    [
        ["Leeds, UK", "Austin, TX", "Reno, NV"],
        ["12 Mill Road", "7 High Street", "9 Park Lane"],
        ["red|big", "blue|small", "red|flat"],
        ["45:12", "61:07", "38:55"],
        ["nginx:1.20", "postgres:16.10", "redis:7.0"],
    ],
)
def test_other_splits_are_at_most_offered(cells):
    assert list(events_of(as_csv(x=cells))[0]) == ["row", "x"]


def test_a_split_gives_its_sql():
    [split] = column(["a,b,c", 'd,"e,f",g'], 'say "x"')[0]["splits"]
    assert split["sql"] == """VARIABLE_COLUMN_LOG_PARSE("say ""x\""", 3, ',', u&'\\005C', '"')"""


def test_an_offered_split_can_be_switched_on_and_its_parts_are_typed():
    text = as_csv(x=["red|big|1", "blue|small|2", "red|flat|3"])
    assert "x_3" not in events_of(text)[1]
    assert events_of(text, {"apply": "unpack:x"})[1]["x_3"] == 2


def test_log_lines_inside_cells_are_parsed():
    lines = ["2024-03-17 09:00:01 INFO up and running", "2024-03-17 09:00:02 WARN slow disk"]
    assert events_of(as_csv(log=lines))[1]["message"] == "slow disk"
