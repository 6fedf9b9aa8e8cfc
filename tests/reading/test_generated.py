"""Files that are generated from a seed, so that their right reading is known."""

import csv
import io
from datetime import datetime, timedelta
from random import Random

import pytest

from tests.helpers import column, through
from tests.reading.rewriting import fault_in, rewritten

START = datetime(2024, 3, 17, 9, 5, 7)
WORDS = ["bolt", "nut", "rail", "split pin", "hook", "washer", "end cap"]
COLUMNS = {
    "part": lambda random: random.choice(WORDS),
    "count": lambda random: random.randrange(1, 900),
    "weight": lambda random: random.randrange(1, 900) + 0.25,
    "day": lambda random: f"2024-{random.randrange(1, 13):02}-{random.randrange(1, 29):02}",
    "code": lambda random: f"AB-{random.randrange(100, 999)}",
    "shelf": lambda random: random.choice(["upper", "lower", "floor"]),
}
TITLES = [
    [],
    [],
    ["Stock list"],
    ["Stock list", "Printed on Sunday", ""],
    ["", "Stock at the north store", ""],
]
FOOTERS = [[], [], ["", "End of the list"]]
MESSAGES = [
    "order taken at the desk",
    "Connection from 192.0.2.7 closed: timeout",
    "cache refreshed, 12 kept",
    "Job [4] is done",
    "retrying in 5s",
    'said "hello" and left',
    "shelf is nearly empty",
]
LOG_TIMES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S",
    "[%Y-%m-%d %H:%M:%S]",
    "%d/%m/%Y %H:%M:%S",
    "%a %b %d %H:%M:%S %Y",
]
LOG_FIELDS = {
    "[{}]": ["main", "pool-1"],
    "{}": ["shop.Orders", "shop.db.Pool"],
    "({})": ["left", "right"],
    "<{}>": ["ab", "cd"],
}
TRACE = "\njava.io.IOException: disk full\n\tat shop.Disk.write(Disk.java:19)"
DATES = [
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y",
    "%a, %d %b %Y", "%A, %B %d, %Y", "%Y%m%d", "%d%b%Y", "%Y.%m.%d", "%Y年%m月%d日", "%Y-%j",
]  # fmt: skip
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def delimited(rows, random):
    out = io.StringIO()
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    csv.writer(out, delimiter=random.choice(",;\t|"), quoting=quoting).writerows(rows)
    return out.getvalue().splitlines()


def aligned(rows, random):
    gap = " " * random.randrange(2, 5)
    widths = [max(len(str(cell)) for cell in cells) for cells in zip(*rows, strict=True)]
    justify = [
        random.choice([str.ljust, str.rjust]) if isinstance(cell, int) else str.ljust for cell in rows[-1]
    ]
    return [
        gap.join(
            pad(str(cell), width) for cell, width, pad in zip(row, widths, justify, strict=True)
        ).rstrip()
        for row in rows
    ]


@pytest.mark.parametrize("seed", range(120))
def test_a_table_is_found_between_its_title_and_its_footer(seed):
    random = Random(seed)
    names = ["count", *random.sample(sorted(COLUMNS.keys() - {"count"}), random.randrange(1, 5))]
    random.shuffle(names)
    rows = [[COLUMNS[name](random) for name in names] for _ in range(random.choice([4, 7, 30, 300]))]
    write = random.choice([delimited, delimited, aligned])
    header = [names] * (write is aligned or random.random() < 0.8)
    title, footer = random.choice(TITLES), random.choice(FOOTERS)
    lines = [*title, *write(header + rows, random), *footer]
    report, result = through(random.choice(["\n", "\r\n"]).join([*lines, ""]))
    assert [list(event.values()) for event in result["events"]] == rows
    assert not header or list(result["events"][0]) == names
    assert [(entry["line"], entry["text"]) for entry in result["set_aside"]] == [
        (lines.index(line) + 1, line) for line in title + footer if line
    ]
    assert (result["errors"], report["questions"]) == ([], [])


@pytest.mark.parametrize("seed", range(150))
def test_a_table_is_the_same_in_another_dialect_under_labelled_values_with_a_total_or_cut_short(seed):
    random = Random(seed)
    header = random.sample(sorted(COLUMNS), random.randrange(3, 7))
    rows = [[str(COLUMNS[name](random)) for name in header] for _ in range(random.choice([5, 12, 60]))]
    text, whole = rewritten(header, rows, random)
    assert fault_in(text, header, whole) is None, text


@pytest.mark.parametrize("seed", range(120))
def test_a_logs_header_is_taken_apart(seed):
    random = Random(seed)
    form, between = random.choice(LOG_TIMES), random.choice([" ", " ", " - ", " | "])
    level_form = random.choice(["{}", "{:5}", "[{}]"])
    fields = random.sample(sorted(LOG_FIELDS), random.randrange(3))
    level_at = random.randrange(len(fields) + 1)
    lines, records = [], []
    for number in range(random.choice([8, 40])):
        moment = START + timedelta(seconds=977 * number)
        level = ["INFO", "WARN", "ERROR", "INFO"][number % 4]
        values = [random.choice(LOG_FIELDS[field]) for field in fields]
        message = MESSAGES[(seed + number) % len(MESSAGES)] + TRACE * (number == seed % 12)
        parts = list(map(str.format, fields, values))
        parts.insert(level_at, level_form.format(level))
        lines.append(between.join([moment.strftime(form), *parts, message]))
        records.append((moment.isoformat(), level, message, set(values)))
    events = through("\n".join([*lines, ""]))[1]["events"]
    assert [event.get("line") for event in events] == lines
    for event, (moment, level, message, values) in zip(events, records, strict=True):
        assert (event["timestamp"], event["level"], event["message"]) == (moment, level, message)
        assert all(value in event.values() for value in values)


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("day", DATES)
def test_dates_are_read_with_any_clock(day, clock):
    moments = [START + timedelta(days=47 * step, minutes=313 * step) for step in range(8)]
    cells = [moment.strftime(day + clock) for moment in moments]
    iso = "%Y-%m-%dT%H:%M:%S" if "%S" in clock else "%Y-%m-%dT%H:%M:00" if clock else "%Y-%m-%d"
    assert column(cells, "date")[1:] == ([moment.strftime(iso) for moment in moments], [])


@pytest.mark.parametrize("around", ["{}", "${}", "{} €", "{}%"])
@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'.", " ."])
def test_numbers_are_read_in_any_notation(marks, around):
    numbers = [0.5, 12.25, 1480.75, 2_500_000.5, 7.0]
    cells = [around.format(f"{number:,.2f}".translate(str.maketrans(",.", marks))) for number in numbers]
    assert column(cells)[1:] == (numbers, [])
