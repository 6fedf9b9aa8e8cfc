"""SWIFT's MT940 bank statement, with one event for each transaction."""

import re
from datetime import date, datetime
from decimal import Decimal

from agent.sdk import Misfit, RecordFormat

TRANSACTION = re.compile(
    r"(?P<day>\d{6})(?P<booked>\d{4})? *(?P<mark>R?[CD])[A-Z]?(?P<amount>\d+,\d*)(?P<type>[A-Z][A-Z\d ]{3})"
    r"(?P<reference>.*?)(?://(?P<bank_reference>.*))?(?:\n(?P<details>.*))?"
)


def tags_in(lines):
    """Each tag, such as `:25:`, with its text. A tag that repeats goes on with its text."""
    _, *parts = re.split(r"(?m)^:(\w\w[A-Z]?):", "\n".join(map(str.rstrip, lines)))
    tags = {}
    for tag, text in zip(parts[::2], parts[1::2], strict=True):
        tags[tag] = f"{tags.get(tag, '')}\n{text}".strip()
    return tags


def nearest_to(day, month_and_day):
    """A booking date has no year, and may lie across New Year from the value date."""
    month = int(month_and_day[:2])
    return date(day.year + round((day.month - month) / 13), month, int(month_and_day[2:]))


class Mt940(RecordFormat):
    name, title = "mt940", "An MT940 statement"
    signature = r"(.*\n){0,5}(.*\{4:|\W)?:20:.*\n(.*\n){0,3}:25P?:"
    header_start, record_start, footer_start = r"(.*\{4:|\W)?:20:", ":61:", ":62[FM]:"
    text_fields = ["account", "statement", "type", "reference", "bank_reference", "details", "description"]
    examples = {
        ":20:A\n:25:4711\n:28C:7/1\n:60F:C241230EUR20,\n:61:2412310102D12,5NTRF008//B1\n:86:Rent\n:62F:C250102EUR7,5": [
            {"account": "4711", "statement": "7/1", "currency": "EUR", "amount": -12.5}
            | {"value_date": "2024-12-31", "booking_date": "2025-01-02", "type": "NTRF", "reference": "008"}
            | {"bank_reference": "B1", "details": None, "description": "Rent"}
        ]
    }
    near_misses = [":61:241231D12,5NTRF008", ":20:A\n:25:4711\n:60F:C241230EUR20,\n:61:241231X12,5NTRF008"]

    def read_header(self, lines):
        tags = tags_in(lines)
        # The balance comes last, on one line. Anything below it may be a transaction whose tag is damaged.
        *_, last = (tag for tag in tags if tag not in ("86", "NS"))
        balance = re.fullmatch(r"[CD]\d{6}([A-Z]{3}).*", tags[last])
        if last not in ("60F", "60M") or not balance:
            raise Misfit("it does not end with the opening balance")
        return {
            "account": tags.get("25") or tags["25P"],
            "statement": tags.get("28C") or tags.get("28"),
            "currency": balance[1],
        }

    def read(self, lines, header):
        tags = tags_in(lines)
        found = TRANSACTION.fullmatch(tags.pop("61"))
        if not found or tags.keys() - {"86", "NS"}:
            return None
        day = datetime.strptime(found["day"], "%y%m%d").date()
        amount = Decimal(found["amount"].replace(",", ".") + "0")
        return header | {
            "amount": -amount if found["mark"] in ("D", "RC") else amount,  # RC reverses a credit
            "value_date": day,
            "booking_date": found["booked"] and nearest_to(day, found["booked"]),
            **{name: found[name] or None for name in ("type", "reference", "bank_reference", "details")},
            "description": "\n".join(tags.values()) or None,
        }

    def check_footer(self, lines, header, records):
        """Because this is defined, a statement that is cut short of its closing balance fails."""
        if header["currency"] not in lines[0]:
            raise Misfit("the closing balance is in another currency")
