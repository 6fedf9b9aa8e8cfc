"""Walks the samples in this folder. All were written for it, and their right readings are model-labelled.

A file's sample has `input`, perhaps a `query`, and any of the keys of `observed` below. A sample fails no record,
sets nothing aside and raises no question unless it says so. A column's sample has `cells`.
"""

import re
from pathlib import Path

import pytest

from agent.limits import Limits
from agent.pipeline.documents.yamltext import read_yaml
from tests.helpers import as_csv, through


def samples(pattern):
    return [
        pytest.param(sample, id=f"{file.stem}: {name}")
        for file in sorted(Path(__file__).parent.glob(pattern))
        for name, sample in read_yaml(file.read_text("utf-8"), Limits()).items()
    ]


def only(keys, found):
    return {key: found.get(key, "(absent)") for key in keys}


@pytest.mark.parametrize("sample", samples("files/*.yaml"))
def test_a_file_is_read_right(sample):
    expected = {"failed": [], "set_aside": [], "asks": []} | sample
    report, result = through(expected.pop("input"), expected.pop("query", None))
    events = result["events"]
    observed = {
        "source": only(sample.get("source", ()), report["source"]),
        "names": [column["name"] for column in report["columns"]],
        "types": [column["type"] for column in report["columns"]],
        "shape": report["pipeline"]["shape"],
        "records": report["records"],
        "rows": [list(event.values()) for event in events],
        "first": only(sample.get("first", ()), events[0] if events else {}),
        "last": only(sample.get("last", ()), events[-1] if events else {}),
        "failed": [error["input"] for error in result["errors"]],
        "set_aside": [entry["why"] for entry in result["set_aside"]],
        "asks": [question["column"] for question in report["questions"]],
    }
    assert only(expected, observed) == expected
    assert_lines_are_named_right(sample["input"], result)


def assert_lines_are_named_right(text, result):
    lines = text.splitlines()
    named = [(entry["line"], entry["text"]) for entry in result["set_aside"] if entry["why"] != "envelope"]
    named += [
        (int(match[1]), error["input"])
        for error in result["errors"]
        if (match := re.match(r"line (\d+) ", error["message"]))
    ]
    assert all(lines[number - 1] == given.partition("\n")[0] for number, given in named)


@pytest.mark.parametrize("sample", samples("columns/*.yaml"))
def test_a_column_is_read_right(sample):
    """Its cells stay as they are unless it has `values`. `choices` are the answers that its question offers."""
    expected = {"values": sample["cells"], "choices": []} | sample
    header, cells = expected.pop("header", "x"), expected.pop("cells")
    answers = {f"{option}.{header}": value for option, value in expected.pop("answers", {}).items()}
    data = as_csv(**{header: cells}, **expected.pop("beside", {}))
    report, result = through(data, {"delimiter": ",", "header_rows": 1} | answers)
    observed = report["columns"][1] | {
        "values": [event[header] for event in result["events"]],
        "choices": [
            " ".join(choice["query"].values())
            for question in report["questions"]
            if question["column"] == header
            for choice in question["choices"]
        ],
    }
    assert only(expected, observed) == expected
