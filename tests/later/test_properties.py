"""A feed with known truth changes in random ways.

Each record that is unchanged or harmlessly changed comes out right. Any other is right, or has failed.
"""

import csv
import io
import json
import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

import pytest

from tests.helpers import enrich, scrutinize

SPELLINGS = [
    str.upper,
    lambda name: name.lower().replace(" ", "_"),
    lambda name: name.replace(" ", ""),
    " {}.".format,
]


def day(random):
    value = date(2016, 1, 1) + timedelta(days=random.randrange(700))
    return value.isoformat(), value.strftime("%d/%m/%Y")


def amount(random):
    value = random.randrange(100, 900_000) / 100
    return value, f"{value:,.2f}"


def one_of(*words):
    return lambda random: (random.choice(words),) * 2


# For each column, what makes a true value and its text.
COLUMNS = {
    "Paid Date": day,
    "Due Date": day,
    "Net Amount": amount,
    "Item Count": lambda random: (count := random.randrange(1, 99), str(count)),
    "Firm Name": one_of("Alder", "Birch, Sons", "Cedar Works", "Total", "Dale"),
    "Cost Centre": one_of("Parks", "Roads", "Homes"),
    "Desk Phone": lambda random: ("***", f"(212) 555-01{random.randrange(100):02}"),
}


@dataclass
class Feed:
    names: list
    rows: list
    truth: list
    title: list = field(default_factory=list)
    footer: list = field(default_factory=list)
    has_header: bool = True
    damaged: set = field(default_factory=set)
    """The places of the rows that have lost or gained a cell."""

    @classmethod
    def of(cls, names, size, random):
        cells = [[COLUMNS[name](random) for name in names] for _ in range(size)]
        truth = [{name: value for name, (value, _) in zip(names, row, strict=True)} for row in cells]
        return cls(list(names), [[text for _, text in row] for row in cells], truth)

    @property
    def undamaged(self):
        return [true for place, true in enumerate(self.truth) if place not in self.damaged]

    def as_table(self):
        out = io.StringIO()
        csv.writer(out).writerows([*self.title, *[self.names] * self.has_header, *self.rows, *self.footer])
        return out.getvalue()

    def as_json_lines(self):
        return "".join(json.dumps(dict(zip(self.names, row, strict=True))) + "\n" for row in self.rows)

    def as_xml(self, element="row"):
        tags = [re.sub(r"\W", "_", name) for name in self.names]
        rows = (
            "".join(f"<{tag}>{cell}</{tag}>" for tag, cell in zip(tags, row, strict=True))
            for row in self.rows
        )
        return "<rows>" + "".join(f"<{element}>{row}</{element}>" for row in rows) + "</rows>"


def respell(feed, random):
    feed.names = [random.choice(SPELLINGS)(name) for name in feed.names]


def reorder(feed, random):
    order = random.sample(range(len(feed.names)), len(feed.names))
    feed.names, *feed.rows = ([row[place] for place in order] for row in (feed.names, *feed.rows))


def add_a_column(feed, random):
    place, make = random.randrange(len(feed.names) + 1), random.choice([one_of("x", "y"), day])
    feed.names.insert(place, "Extra")
    for row in feed.rows:
        row.insert(place, make(random)[1])


def add_a_title(feed, random):
    feed.title = [["Payments this quarter"], []]


def rename(feed, random):
    for place in random.sample(range(len(feed.names)), random.choice([1, 1, len(feed.names)])):
        feed.names[place] = f"Other {'ABCDEFGHIJ'[place]}"


def add_a_footer(feed, random):
    feed.footer = [[], ["Questions to (212) 555-0199"]]


def row_to_damage(feed, random):
    feed.damaged.add(place := random.randrange(len(feed.rows)))
    return feed.rows[place]


def lose_a_cell(feed, random):
    row = row_to_damage(feed, random)
    del row[random.randrange(len(row))]


def gain_a_cell(feed, random):
    row = row_to_damage(feed, random)
    row.insert(random.randrange(len(row)), "Ltd")


def cut_off(feed, random):
    feed.damaged.add(len(feed.rows) - 1)
    feed.rows[-1] = feed.rows[-1][: random.randrange(1, len(feed.names) - 1)]
    feed.rows[-1][-1] = feed.rows[-1][-1][:3]


def drop_the_header(feed, random):
    feed.has_header = False


HARMLESS = [respell, reorder, add_a_column, add_a_title]
DAMAGE = [lose_a_cell, gain_a_cell, cut_off, add_a_footer]


def pipeline_for(sample):
    report = scrutinize(sample, {"apply": "mask:phone"} if "555-01" in sample else {})
    assert report["questions"] == []
    return report["pipeline"]


def are_among(some, every):
    """Whether each of `some` has an equal of its own in `every`, in the same order."""
    left = iter(every)
    return all(each in left for each in some)


def check(pipeline, data, truth, due, may_fail):
    """The events are true records, in order. The `due` records are among them, and all that are not have failed."""
    result = enrich(pipeline, data)
    spaced = [{name.replace("_", " "): value for name, value in event.items()} for event in result["events"]]
    events = [{name: event.get(name) for name in truth[0]} for event in spaced]
    assert are_among(events, truth), events
    assert are_among(due, events), result["errors"][:3]
    assert len(events) + len(result["errors"]) >= len(truth)
    assert may_fail or not result["errors"]
    assert "Desk Phone" not in truth[0] or "555-01" not in json.dumps(spaced)


def two_feeds(random, names):
    names = ["Paid Date", *random.sample(sorted(names - {"Paid Date"}), random.randrange(2, 5))]
    random.shuffle(names)
    return Feed.of(names, 30, random), Feed.of(names, random.choice([1, 3, 12, 250]), random)


@pytest.mark.parametrize("seed", range(200))
def test_a_table(seed):
    random = Random(seed)
    first, later = two_feeds(random, COLUMNS.keys())
    changes = random.sample([*HARMLESS, rename], random.randrange(3)) or [drop_the_header]
    changes += random.sample(DAMAGE, random.randrange(2))
    for change in changes:
        change(later, random)
    pipeline = pipeline_for(first.as_table())
    check(pipeline, first.as_table(), first.truth, first.truth, may_fail=False)
    text, truth = later.as_table(), later.truth
    due = [] if rename in changes else later.undamaged
    if appended := later.has_header and random.random() < 0.3:
        text, truth = first.as_table() + random.choice(["", "\r\n"]) + text, first.truth + truth
        # A second export with other columns fails whole.
        due = first.truth + ([] if add_a_column in changes else due)
    check(pipeline, text, truth, due, may_fail=appended or not set(changes) <= {*HARMLESS, drop_the_header})


@pytest.mark.parametrize("seed", range(60))
def test_documents(seed):
    random = Random(seed)
    is_xml = seed % 2
    first, later = two_feeds(random, COLUMNS.keys() - (set() if is_xml else {"Net Amount", "Item Count"}))
    changes = random.sample([respell, reorder, add_a_column, rename], random.randrange(1, 4))
    for change in changes:
        change(later, random)
    element = random.choice(["row", "row", "entry"]) if is_xml else "row"
    sample = first.as_xml() if is_xml else first.as_json_lines()
    text = later.as_xml(element) if is_xml else later.as_json_lines()
    pipeline, may_fail = pipeline_for(sample), rename in changes or element != "row"
    check(pipeline, sample, first.truth, first.truth, may_fail=False)
    check(pipeline, text, later.truth, [] if may_fail else later.truth, may_fail)


@pytest.mark.parametrize("seed", range(40))
def test_a_log_with_no_years(seed):
    random = Random(seed)
    today, lines, truth, due = date(2025, random.randrange(1, 13), 10), [], [], []
    for number in range(60):
        today += timedelta(days=random.choice([0, 1, 9]))
        when = today - timedelta(days=random.choice([0] * 9 + [3, 25, 100]) * (number > 20))
        lines.append(f"{when:%b %d} 08:00:00 INFO [main] step {number} is done\n")
        truth.append({"timestamp": f"{when}T08:00:00", "message": f"step {number} is done"})
        if (today - when).days < 100:  # a record that is later than that could be of either year
            due.append(truth[-1])
        if number > 20 and random.random() < 0.1:
            lines.append(random.choice(['{"level": "error"}\n', "starting up\n", "12:00:01 other layout\n"]))
    pipeline = scrutinize("".join(lines[:20]), {"year.timestamp": int(truth[0]["timestamp"][:4])})["pipeline"]
    result = enrich(pipeline, "".join(lines))
    events = [{key: event[key] for key in ("timestamp", "message")} for event in result["events"]]
    assert are_among(events, truth), events
    assert are_among(due, events), result["errors"]
    assert len(result["events"]) + len(result["errors"]) == len(lines)
    assert len(result["events"]) >= 50
