"""A long column that is typed by a spread of its cells gets the report that all its values give."""

import json
import random
from datetime import datetime, timedelta

import pytest

from agent.scrutinizer.columns import long, study, survey
from tests.helpers import as_csv, scrutinize

ROWS, ODD_ROW = 2600, 1401


@pytest.fixture(autouse=True)
def _a_fifth_of_each_limit(monkeypatch):
    limits = {
        study: ("_LONG_FROM_CELLS", "_LONG_FROM_DISTINCT"),
        long: ("_SPREAD",),
        survey: ("_MOST_COUNTED", "_MOST_BINNED", "_MOST_ODD"),
    }
    for module, names in limits.items():
        for name in names:
            monkeypatch.setattr(module, name, getattr(module, name) // 5)
    assert ROWS > study._LONG_FROM_CELLS


def moments(form, step=235):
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


def comparable(report, name="x"):
    [column] = [each for each in report["columns"] if each["name"] == name]
    return report | {
        "columns": {key: column[key] for key in column.keys() - {"histogram", "estimates"}}
    }, column


def assert_as_by_all_values(sample, monkeypatch, query=None, name="x"):
    found, column = comparable(scrutinize(sample, query), name)
    monkeypatch.setattr(study, "_LONG_FROM_CELLS", 10**9)
    expected, exact = comparable(scrutinize(sample, query), name)
    assert found == expected
    assert column["histogram"] == exact["histogram"] or column["estimates"] == ["histogram"]
    for one, other in zip(column["histogram"], exact["histogram"], strict=True):
        assert one["count"] == pytest.approx(other["count"], abs=ROWS / 50)


@pytest.mark.parametrize(("make", "odd"), CASES)
def test_one_odd_cell_among_thousands_counts_as_it_would(make, odd, monkeypatch):
    chance = random.Random(1)
    cells = [make(row, chance) for row in range(ROWS)]
    cells[ODD_ROW] = odd or cells[ODD_ROW]
    assert_as_by_all_values(as_csv(x=cells), monkeypatch)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("x", lambda row: f"{row // 50}.{row % 50}"),
        ("x", lambda row: "7.10" if row == ODD_ROW else f"{row // 9 % 999}.{row % 9 + 1}"),
        ("id", lambda row: "1401.5" if row == ODD_ROW else f"{row}.0"),
        ("id", lambda row: "141.00" if row == ODD_ROW else f"{row}.0"),
        ("x", lambda row: f"bad{row}x" if row % 14 == 1 else row),
        ("x", lambda row: f"bad{row}x" if row % 13 == 0 else row),
        ("x", lambda row: f"bad{row}x" if row % 21 in (3, 4) else row),
        ("x", lambda row: f"bad{row}x" if row % 9 == 0 else row),
        (
            "x",
            lambda row: moments("%F %T ", 3000)(row, None) + ("Europe/Berlin" if row == ODD_ROW else "UTC"),
        ),
    ],
)
def test_cells_that_a_spread_misses_or_overrates_count_as_they_would(name, make, monkeypatch):
    sample = as_csv(k=["a"] * ROWS, **{name: list(map(make, range(ROWS)))})
    assert_as_by_all_values(sample, monkeypatch, name=name)


def test_versions_stay_text_among_more_values_than_are_counted(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_COUNTED", 1000)
    cells = ["7.10" if row == ODD_ROW else f"{row // 9 % 999}.{row % 9 + 1}" for row in range(ROWS)]
    assert comparable(scrutinize(as_csv(k=["a"] * ROWS, x=cells)))[1]["type"] == "text"


@pytest.mark.parametrize("odd", ["x", "NA", " ", 5])
def test_a_misfit_among_lists_is_counted(odd, monkeypatch):
    values = [odd if row == ODD_ROW else [row] for row in range(ROWS)]
    assert_as_by_all_values("".join(json.dumps({"x": value}) + "\n" for value in values), monkeypatch)


@pytest.mark.parametrize("odd", [5, 1.5, "5", True, [1]])
def test_one_odd_value_among_typed_ones_counts_as_it_would(odd, monkeypatch):
    values = [odd if row == ODD_ROW else row * 3 for row in range(ROWS)]
    assert_as_by_all_values("".join(json.dumps({"x": value}) + "\n" for value in values), monkeypatch)


@pytest.mark.parametrize(
    ("form", "query"), [("%b %d %H:%M:%S", {"year.x": 2023}), ("%F %T", {"zone.x": "Europe/Paris"})]
)
def test_an_answer_holds_for_every_cell(form, query, monkeypatch):
    assert_as_by_all_values(
        as_csv(x=[moments(form, 15_005)(row, None) for row in range(ROWS)]), monkeypatch, query
    )


def test_a_count_that_is_an_estimate_says_so(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_COUNTED", 5000)
    monkeypatch.setattr(survey, "_HASHES_KEPT", 4000)
    monkeypatch.setattr(survey, "_MOST_BINNED", 2000)
    _, column = comparable(scrutinize(as_csv(x=[row % 10_000 if row % 50 else -1 for row in range(13_000)])))
    assert column["estimates"] == ["distinct", "top", "histogram"]
    assert column["distinct"] == pytest.approx(9801, rel=0.05)
    assert [each["count"] for each in column["histogram"]] == pytest.approx(
        [2220, 1960, 1960, *[980] * 7], rel=0.1
    )
    assert (column["count"], column["min"], column["max"], column["top"][0]) == (
        13_000,
        -1,
        9999,
        {"value": -1, "count": 260},
    )
