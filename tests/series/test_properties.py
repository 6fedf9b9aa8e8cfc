"""Series with known truth, each file written in a way of its own."""

import csv
import datetime
import io
import random
from decimal import Decimal

import pytest

from tests.helpers import enrich, scrutinize

HEADERS = {
    "day": ["Paid Date", "paid_date", "PAIDDATE", "Paid Dt"],
    "town": ["Supplier Town", "supplier_town", "Suplier Town", "Depot"],
    "ref": ["Trans No", "Transaction Number", "trans_no"],
    "sum": ["Amount", "Amt", "amount", "Value"],
}
TOWNS = ["Zürich", "Málaga", "Leeds", "Köln", "São Paulo", "Besançon"]


def written_file(random):
    """Its bytes, and its true records."""
    rows = [
        {
            "day": datetime.date(2024, 1, 1) + datetime.timedelta(random.randrange(366)),
            "town": random.choice(TOWNS),
            "ref": f"T-{random.randrange(10**5)}",
            "sum": Decimal(random.randrange(10**6)) / 100,
        }
        for _ in range(30)
    ]
    form = random.choice(["%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d.%m.%Y", "%d-%b-%y"])
    marks = str.maketrans(".,", random.choice([".,", ",.", ", "]))
    number = random.choice(["{:.2f}", "{:,.2f}"]).format
    order, out = random.sample(list(HEADERS), 4), io.StringIO()
    out.write(random.choice(["", "", "Payments by the council\n\n"]))
    writer = csv.writer(out, delimiter=random.choice(",;\t"))
    writer.writerow(random.choice(HEADERS[name]) for name in order)
    for row in rows:
        cells = row | {"day": row["day"].strftime(form), "sum": number(row["sum"]).translate(marks)}
        writer.writerow(cells[name] for name in order)
    return out.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "cp1252"])), rows


@pytest.mark.parametrize("seed", range(25))
def test_with_each_best_guess_taken_every_cell_is_typed_and_in_its_column(seed):
    chance = random.Random(seed)
    files = {f"{number}.csv": written_file(chance) for number in range(4)}
    sample = {name: data for name, (data, _) in files.items()}
    report = scrutinize(sample)
    if guesses := [question["choices"][0]["query"] for question in report["questions"]]:
        report = scrutinize(sample, {key: value for guess in guesses for key, value in guess.items()})
    fields = {
        key: column["name"]
        for key, names in HEADERS.items()
        for column in report["columns"]
        if column["name"] in names
    }
    assert len(report["columns"]) == 4
    for data, rows in files.values():
        true = [row | {"day": row["day"].isoformat(), "sum": float(row["sum"])} for row in rows]
        assert enrich(report["pipeline"], data)["events"] == [
            {fields[key]: row[key] for key in row} for row in true
        ]
