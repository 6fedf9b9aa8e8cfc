from datetime import date, timedelta

import pytest

from tests.helpers import enrich, scrutinize
from tests.running import command


def years(dates, **options):
    """The year of each date, or None where it fails."""
    step = {"timestamp": {"field": "at", "format": "%b %d", "year": 2025} | options}
    events = enrich([step], [{"n": n, "at": text} for n, text in enumerate(dates)])["events"]
    placed = {event["n"]: int(event["at"][:4]) for event in events}
    return [placed.get(n) for n in range(len(dates))]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ("Jan 10,Apr 10,Jan 10,Apr 10", [2025] * 4),
        ("Jun 10,Mar 30,Jun 11", [2025] * 3),
        ("Dec 31,Jan 1,Dec 31,Jan 2", [2025, 2026, 2025, 2026]),
        ("Nov 20,Jan 5,Nov 30", [2025, 2026, 2025]),
        ("Dec 20,Feb 5,Aug 5", [2025, 2026, 2026]),
        ("Jan 5,Dec 20,Nov 20", [2025, 2024, 2024]),
        ("Mar 5,Nov 25,Mar 6", [2025, None, 2025]),
        ("Dec 10,Aug 10,Jan 2", [2025, 2025, 2026]),
        ("Dec 1,Sep 1,Jun 1,Mar 1,Jan 1", [2025] * 5),
        ("Jan 20,Dec 10,Nov 30,Jan 21", [2025, None, None, 2025]),
        ("Oct 10,Jan 10,Apr 10,May 10", [2025, None, None, 2025]),
        ("Dec 10,Jan 10,Aug 10,Jan 11", [2025, 2026, None, 2026]),
        ("Jun 10,Dec 31,Jun 11", [2025, None, 2025]),
        ("Feb 29,Mar 1", [None, 2025]),
    ],
)
def test_the_year_moves_only_across_a_new_year(dates, expected):
    assert years(dates.split(",")) == expected


def test_a_feed_starts_from_the_month_of_its_sample():
    assert [years(["Jan 3"], month=12), years(["Dec 3"], month=1), years(["Mar 3"], month=11)] == [
        [2026],
        [2025],
        [None],
    ]


def test_a_sparse_sample_within_one_year_stays_in_it():
    report = scrutinize("n,at\n1,Jan 15 08:00:00\n2,Oct 15 08:00:00\n", {"year.at": 2025})
    assert [event["at"][:7] for event in report["preview"]] == ["2025-01", "2025-10"]


def test_the_year_of_arrival():
    days = [date.today() + timedelta(days=ahead) for ahead in (0, 1, -200, -320, 15)]
    assert years([day.strftime("%b %d") for day in days], year="arrival") == [
        *(day.year for day in days[:4]),
        None,
    ]


def test_the_question_offers_the_year_of_arrival():
    log = f"{date.today():%b %d} 08:00:00 gate cron[1]: ran\n" * 3
    report = scrutinize(log, scrutinize(log)["questions"][0]["choices"][-1]["query"])
    assert report["preview"][0]["timestamp"] == f"{date.today()}T08:00:00"
    assert report["pipeline"]["steps"][1]["timestamp"]["year"] == "arrival"


def test_each_file_starts_afresh(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"at": "Dec 30"}\n{"at": "Jan 2"}\n{"at": "Jun 2"}\n{"at": "Nov 2"}\n')
    done = command(
        "enrich", "|timestamp('at').format('%b %d').year(2025)", "a.jsonl", "a.jsonl", cwd=tmp_path
    )
    assert [line[7:11] for line in done.stdout.splitlines()] == ["2025", "2026", "2026", "2026"] * 2


@pytest.mark.parametrize(
    ("sample", "query", "expected"),
    [
        ("13-Mar-75", {}, ["2040-11-28"]),
        ("13-Mar-55", {"century.due": 1969}, ["2040-11-28", "2041-11-28"]),
        ("13-Mar-55", {"century.due": 1941}, ["2040-11-28", "1941-11-28"]),
    ],
)
def test_a_two_digit_year_that_would_have_been_asked_about_fails(sample, query, expected):
    pipeline = scrutinize(f"id,due\n1,{sample}\n", query)["pipeline"]
    assert [event["due"] for event in enrich(pipeline, "2,28-Nov-40\n3,28-Nov-41\n")["events"]] == expected
