"""The contest of readings, and the keys that each format takes."""

import math

import pytest

from agent.errors import AgentError, PipelineError
from tests.helpers import enrich, events_of, scrutinize, through

LOG = "2024-03-17 09:00:01,120 started the loader\n2024-03-17 09:00:02,045 opened the store\n"


def test_the_report_shows_the_terms_of_each_reading():
    best, *others = scrutinize(LOG)["readings"]
    assert best["query"] == {"format": "lines", "record_start": "%{:time}"}
    assert list(best["terms"]) == [
        "coverage",
        "regularity",
        "whole_values",
        "untorn",
        "separation",
        "simplicity",
    ]
    assert best["score"] == pytest.approx(math.prod(best["terms"].values()), abs=0.002)
    [commas] = [each for each in others if each["query"].get("delimiter") == ","]
    assert (best["terms"]["untorn"], commas["terms"]["untorn"]) == (1, 0.6)


@pytest.mark.parametrize(
    ("text", "query", "term", "value"),
    [
        ("a,b\n1,2\n3,4\n", {}, "coverage", 1),
        ("a,b\n1,2\n3,4\n5,6\n7,8,9,9\n", {}, "coverage", 1 - 0.4 * 7 / 24),
        ("Stock\n\na,b\n1,2\n3,4\n", {}, "coverage", 1 - 0.4 * 5 / 19),
        ("# note\na,b\n1,2\n3,4\n", {}, "coverage", 1 - 0.05 * 6 / 19),
        (LOG + "\tat depth\nflush line\n", {"format": "lines"}, "coverage", 1 - 0.4 * 10 / 105),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n9,1,2\n", {"min_cells": 2}, "regularity", 0.9),
        ("a,b,c\n1,2,3\n4\n6,7,8\n9,1,2\n", {"min_cells": 1}, "regularity", 0.75),
        ('a,b\n1,"x" y"\n2,z\n', {}, "regularity", 0.8),
        ("a,b\n1,two words\n", {}, "whole_values", 0.975),
        ('a,b\n1,"x;y"\n', {}, "whole_values", 1),
        ("a,b\n1,x;y\n", {"delimiter": ","}, "whole_values", 0.875),
        ("a,b\n1,(x\n", {}, "whole_values", 0.825),
        ("a.b\n1.5\nx.y\n", {"delimiter": "."}, "untorn", 0.8),
        ("1,2\n3,4\n", {}, "simplicity", 0.88),
        ("a,b\nx,y\n", {}, "separation", 0.94),
        ("a~b\nx~y\n", {"delimiter": "~"}, "separation", 0.8 * 0.94),
        ("a~b\n1~2\n", {"delimiter": "~"}, "separation", 0.965 * 0.94),
        ("a\nx\n", {}, "separation", 0.55),
    ],
)
def test_each_term(text, query, term, value):
    assert scrutinize(text, query)["readings"][0]["terms"][term] == pytest.approx(value, abs=0.001)


def test_a_close_runner_up_is_a_question_whose_answers_settle_it():
    text = "site|shelf;bin\nnorth|a;x\nsouth|b;y\n"
    question = scrutinize(text)["questions"][0]
    assert question["column"] is None
    assert [choice["label"].partition(": ")[2] for choice in question["choices"]] == [
        "[north|a] [x]",
        "[north] [a;x]",
    ]
    answered = [through(text, choice["query"] | {"header_rows": 1}) for choice in question["choices"]]
    assert [(report["questions"], result["events"][0]) for report, result in answered] == [
        ([], {"site|shelf": "north|a", "bin": "x"}),
        ([], {"site": "north", "shelf;bin": "a;x"}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"at": "2024-03-17 09:00:01", "level": "INFO", "n": 1, "n": 2}\n' * 2,
        '<e at="2024-03-17 09:00:01" level="INFO">up now</e>\n' * 9 + "<e>",
    ],
)
def test_documents_that_fail_are_not_taken_for_a_log(text):
    report = scrutinize(text)
    assert report["source"]["format"] in ("json", "jsonl", "xml")
    assert report["proof"]["counts"]["failed"] > 0


def test_a_table_whose_first_cell_is_a_tag_is_no_xml():
    assert events_of('<b class="x">part</b>,count\n' + "bolt,4\n" * 9)[0] == {
        '<b class="x">part</b>': "bolt",
        "count": 4,
    }


def test_a_backslash_before_a_comma_inside_quotes_is_text():
    assert events_of('n,formula\n1,"\\int f\\, dx"\n2,"a, b"\n')[0]["formula"] == "\\int f\\, dx"


def test_a_quoted_cell_that_goes_on_past_the_head_costs_its_reading_nothing():
    report = scrutinize("n,note\n" + '1,"# a\nb; c\nd; e\nf; g\nh; i\nj; k\nl"\n' * 60)
    assert ("comment" in report["source"], report["readings"][0]["terms"]["regularity"]) == (False, 1)


@pytest.mark.parametrize(("key", "value"), [("sheet", "stock"), ("widths", [3, 4])])
def test_a_key_of_another_format_is_an_error_that_names_it(key, value):
    suggested = scrutinize('{"a": 1}\n')["pipeline"]
    for pipeline in (
        {"source": {"format": "jsonl", key: value}},
        suggested | {"source": {"format": "jsonl", key: value}},
    ):
        with pytest.raises(PipelineError, match=f"the format jsonl has no key '{key}'"):
            enrich(pipeline, '{"a": 1}')
    with pytest.raises(AgentError, match=f"no key '{key}'"):
        scrutinize('{"a": 1}', {"format": "jsonl", key: value})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            {"delimiter": ";", "quote": "'", "sheet": "a"},
            "for the format delimited, which has no key 'sheet'",
        ),
        ({"format": "jsnl"}, "Did you mean jsonl?"),
        ({"format": ["json"]}, "there is no format"),
        ("json", "must be a map"),
    ],
)
def test_other_mistakes_in_a_source(source, message):
    with pytest.raises(PipelineError, match=message):
        enrich({"source": source}, "a")


@pytest.mark.parametrize(
    ("text", "query"), [('{"a": 1}\n', {"header_rows": 1}), ("a\n1\n", {"sheet": "stock"})]
)
def test_a_key_that_the_detected_format_lacks_is_left_out_with_a_warning(text, query):
    report, [key] = scrutinize(text, query), query
    assert (key in report["source"], report["preview"]) == (False, [{"a": 1}])
    assert report["warnings"][0].startswith(f"{key} was not used")


def test_a_key_of_tables_rules_a_log_out():
    assert scrutinize(LOG, {"header_rows": 0})["source"]["format"] == "delimited"
