"""A long column that is typed by a spread of its cells gets the report that all its values give."""

import json
import random
from datetime import datetime, timedelta

import pytest

from agent.scrutinizer.columns import study, survey
from tests.helpers import as_csv, scrutinize

ROWS = 13_000


def moments(form, step=47):
    return lambda row, chance: f"{datetime(2024, 1, 1) + timedelta(seconds=row * step):{form}}"


def whole(row, chance):
    return str(chance.randrange(10**6))


def decimal(row, chance):
    return f"{chance.uniform(-9, 999):.3f}"


CASES = [
    *(
        (whole, odd)
        for odd in (None, "007", "1.5", "NA", " ", "pending", "+4915112345678", "9" * 25, "1,234", "12 b")
    ),
    *((decimal, odd) for odd in (None, "1e5", "0.12345678901234567890", "1,5")),
    *(
        (moments("%Y-%m-%d %H:%M:%S"), odd)
        for odd in (None, "2023-02-29 10:00:00", "1500-01-01 00:00:00", "2024-01-09")
    ),
    *((moments("%d/%m/%Y %H:%M:%S"), odd) for odd in (None, "13/01/2024 10:00:00", "01/13/2024 10:00:00")),
    (moments("%Y-%m-%dT%H:%M:%S+02:00"), "2024-01-01T00:30:00+09:00"),
    (moments("%b %d %H:%M:%S"), None),
    (lambda row, chance: f"K{row:06}x", "a\0b"),
]


def comparable(report):
    [column] = [each for each in report["columns"] if each["name"] == "x"]
    return report | {
        "columns": {key: column[key] for key in column.keys() - {"histogram", "estimates"}}
    }, column


def assert_as_by_all_values(sample, monkeypatch, query=None):
    found, column = comparable(scrutinize(sample, query))
    monkeypatch.setattr(study, "LONG", 10**9)
    expected, exact = comparable(scrutinize(sample, query))
    assert found == expected
    assert column["histogram"] == exact["histogram"] or column["estimates"] == ["histogram"]
    for one, other in zip(column["histogram"], exact["histogram"], strict=True):
        assert one["count"] == pytest.approx(other["count"], abs=ROWS / 50)


@pytest.mark.parametrize(("make", "odd"), CASES)
def test_one_odd_cell_among_thousands_counts_as_it_would(make, odd, monkeypatch):
    chance = random.Random(1)
    cells = [make(row, chance) for row in range(ROWS)]
    cells[7001] = odd or cells[7001]
    assert_as_by_all_values(as_csv(x=cells), monkeypatch)


@pytest.mark.parametrize("odd", [5, 1.5, "5", True, [1]])
def test_so_does_one_among_typed_values(odd, monkeypatch):
    values = [odd if row == 7001 else row * 3 for row in range(ROWS)]
    assert_as_by_all_values("".join(json.dumps({"x": value}) + "\n" for value in values), monkeypatch)


@pytest.mark.parametrize(
    ("form", "query"), [("%b %d %H:%M:%S", {"year.x": 2023}), ("%F %T", {"zone.x": "Europe/Paris"})]
)
def test_an_answer_holds_for_every_cell(form, query, monkeypatch):
    assert_as_by_all_values(
        as_csv(x=[moments(form, 3001)(row, None) for row in range(ROWS)]), monkeypatch, query
    )


def test_a_count_that_is_an_estimate_says_so(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_COUNTED", 5000)
    monkeypatch.setattr(survey, "_HASHES_KEPT", 4000)
    monkeypatch.setattr(survey, "_MOST_BINNED", 2000)
    _, column = comparable(scrutinize(as_csv(x=[row % 10_000 if row % 50 else -1 for row in range(ROWS)])))
    assert column["estimates"] == ["distinct", "top", "histogram"]
    assert column["distinct"] == pytest.approx(9801, rel=0.05)
    assert [each["count"] for each in column["histogram"]] == pytest.approx(
        [2220, 1960, 1960, *[980] * 7], rel=0.1
    )
    assert (column["count"], column["min"], column["max"], column["top"][0]) == (
        ROWS,
        -1,
        9999,
        {"value": -1, "count": 260},
    )
