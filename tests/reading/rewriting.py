"""A clean table, written again as people and programs write theirs."""

import csv
import io
from decimal import Decimal, InvalidOperation

from tests.helpers import enrich, scrutinize

TITLES = [
    [],
    [["Stock list"]],
    [["Quarterly return, north store"], ["Printed on Sunday"], []],
    [["Account Number:", "5550001111"], ["Currency:", "EUR"]],
    [["Statement"], [], ["Account:", "5550001111", "EUR"], ["Period:", "02 May 2024 to 01 Jul 2024"], []],
    [["Account", "5550001111", "Type", "Debit"]],
    [["# exported by the stock desk"], ["# units: metric"]],
]
LABELS = ["Total", "TOTAL:", "Total: all shops", "Grand total", ""]


def rewritten(header, rows, random):
    """The text; and the rows that it holds whole, which are fewer if it is cut short."""
    out, delimiter = io.StringIO(), random.choice(",;\t|")
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(
        out, delimiter=delimiter, quoting=quoting, lineterminator=random.choice(["\n", "\r\n"])
    )
    is_padded = random.random() < 0.5  # as a spreadsheet saves it
    for line in random.choice(TITLES):
        if line and line[0].startswith("#"):
            out.write(f"{line[0]}\n")
        else:
            writer.writerow([*line, *[""] * (len(header) - len(line)) * is_padded])
    ending = random.choice(["none", "total", "cut"])
    writer.writerows([header, *(rows[:-1] if ending == "cut" else rows)])
    if ending == "total" and (total := _total_of(rows, random.choice(LABELS))):
        writer.writerows([[]] * random.randrange(2) + [total])
    if ending != "cut":
        return out.getvalue(), rows
    whole = len(out.getvalue())
    writer.writerow(rows[-1])
    return out.getvalue()[: whole + (len(out.getvalue()) - whole) // 3], rows[:-1]


def _total_of(rows, label):
    """Of the last column that holds amounts."""
    for place in reversed(range(1, len(rows[0]))):
        try:
            total = sum(Decimal(row[place]) for row in rows)
        except InvalidOperation:
            continue
        return [label, *(str(total) if at == place else "" for at in range(1, len(rows[0])))]
    return None


def fault_in(text, header, rows):
    """None if the table comes out as it is, or the report asks about the source. A row that is cut may come too."""
    report = scrutinize(text)
    if any(question["column"] is None for question in report["questions"]):
        return None
    events = enrich({"source": report["source"], "steps": []}, text)["events"]
    found = [[(cell or "").strip() for cell in event.values()] for event in events]
    if [column["header"] for column in report["columns"]] != [name.strip() for name in header]:
        return f"the header is {[column['header'] for column in report['columns']]}"
    whole = found if text.endswith("\n") else found[: len(rows)]
    return (
        None
        if whole == [[cell.strip() for cell in row] for row in rows]
        else f"{len(found)} rows for {len(rows)}"
    )
