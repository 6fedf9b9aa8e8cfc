"""A table's rows, taken many at once, come out as they do one by one."""

import random

import pytest

from agent.formats import FORMATS
from agent.formats.tables.delimited.dialect import Dialect
from agent.formats.tables.table import Table
from agent.limits import Limits

CELLS = {
    "id": lambda chance: str(chance.randrange(999)),
    "change": lambda chance: str(chance.randrange(-50, 50)),
    "2021": lambda chance: f"{chance.uniform(0, 99):.1f}",
    "day": lambda chance: f"2024-01-{chance.randrange(10, 29)}",
    "item": lambda chance: chance.choice(["pump", "valve", "small gate", "Größe"]),
    "note": lambda chance: chance.choice(["late", "", "", "spare"]),
}
ODD_CELLS = [
    "",
    " ",
    "NA",
    "-",
    "Total",
    "All shops",
    "grand total",
    "Netto",
    "# note",
    "---",
    "1st",
    "-5x",
    "id",
    "item",
]
HARD_CELLS = ['a"b', "a,b", "a;b", '"', ",", "a\\", " x ", '="07"', "\0", "a\nb", "|"]


def odd_row(chance, names, rows):
    kind = chance.randrange(7)
    if kind == 0:
        return chance.sample(names, len(names))
    if kind == 1:
        return [chance.choice(["", "", "name", "amount", "---"]) for _ in names]
    if kind == 2:
        whole = [row for row in rows[1:] if len(row) == len(names)]
        sums = [
            str(sum(int(cell) for cell in cells if cell.isdigit()) or "")
            for cells in zip(*whole, strict=True)
        ]
        return [chance.choice(["", "Total", "North"]), *sums[1:]] if sums else names
    row = [CELLS[name](chance) for name in names]
    if kind == 3:
        return chance.choice([names, [""] * len(names), row[1:]])
    row[chance.randrange(len(row))] = chance.choice(HARD_CELLS if kind == 4 else ODD_CELLS)
    return row


def generated(seed):
    chance = random.Random(seed)
    names = chance.sample(sorted(CELLS), chance.randint(1, len(CELLS)))
    rows = [names]
    for _ in range(chance.randrange(80, 400)):
        is_odd = chance.random() < 0.03
        rows.append(odd_row(chance, names, rows) if is_odd else [CELLS[name](chance) for name in names])
    delimiter, quoting = chance.choice([",", ";", "\t", "||"]), chance.choice([0, 0, 0.3, 1])

    def written(cell):
        is_quoted = chance.random() < quoting
        return '"' + cell.replace('"', '""') + '"' if is_quoted else cell

    keys = {"delimiter": delimiter if len(names) > 1 else None, "columns": names}
    sometimes = {"trim": True, "totals": True, "comment": "#", "escape": "\\", "total_labels": ["Netto"]}
    keys |= {key: value for key, value in sometimes.items() if chance.random() < 0.2}
    lines = (delimiter.join(map(written, row)) + "\n" for row in rows)
    return (
        FORMATS["delimited"](format="delimited", **keys),
        "".join(lines).encode(),
        chance.choice([300, 900, 5000]),
    )


def read(source, data, size):
    reader = source.reader(Limits())
    pieces = [data[start : start + size] for start in range(0, len(data), size)]
    batches = [each for piece in pieces for each in reader.feed(piece)] + list(reader.feed(b"", final=True))
    found = [
        (
            [list(event.items()) for event in each.events],
            each.inputs,
            each.faults,
            each.set_aside,
            each.headers,
        )
        for each in batches
    ]
    return found, reader.shown


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_rows_taken_together_are_those_taken_one_by_one(first_seed, monkeypatch):
    cases = [generated(seed) for seed in range(first_seed, first_seed + 100)]
    grids, take_grid = [], Table.take_grid
    monkeypatch.setattr(Table, "take_grid", lambda *given: grids.append(take_grid(*given)))
    together = [read(*case) for case in cases]
    assert len(grids) > len(cases)
    monkeypatch.setattr(Dialect, "grid", lambda *_: None)
    for case, found in zip(cases, together, strict=True):
        assert found == read(*case)


@pytest.mark.parametrize("delimiter", [",", " ", "||", None])
def test_lines_cut_together_have_the_cells_that_each_has(delimiter):
    chance, grids = random.Random(1), 0
    signs = ["a", "", '"', '"', '""', '"a"', '"a"', '"a"', " ", "|", "\0", delimiter or "b"]
    for _ in range(8000):
        dialect, width = Dialect(delimiter, '"', None, False), chance.randint(1, 2) if delimiter else 1
        lines = [
            (delimiter or "").join(
                "".join(chance.choices(signs, k=chance.randint(1, 2))) for _ in range(width)
            )
            for _ in range(2)
        ]
        if any(lines) and (grid := dialect.grid(lines, 1, width)):
            grids += 1
            assert [grid.row(0), grid.row(1)] == list(dialect.rows(lines, ["\n", "\n"], 1, width, True))
    assert grids > 200
