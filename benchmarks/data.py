"""Seeded data."""

import csv
import io
import json
import random
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

POSITION = {"tokenizer enricher": {"tokenizers": {"longlat": "agent.tokenizers.LatitudeLongitudeDecoder"}}}
PIPELINES = {
    "position": [POSITION],
    "access": {
        "source": {"format": "lines"},
        "steps": [{"tokenizer enricher": {"tokenizers": {"line": "agent.tokenizers.AccessLogDecoder"}}}],
    },
    "double": [{"node": {"name": "double", "options": {"field": "val"}}}],
}

_START = datetime(2025, 3, 1)
_WORDS = ("pump", "valve", "north", "south", "checked", "late", "spare", "gate", "flow", "seal")


def positions(count: int) -> bytes:
    """JSON lines of 200 bytes each."""
    chance, lines = random.Random(1), []
    for number in range(count):
        event = {
            "id": number,
            "device": f"unit-{chance.randrange(5000):04}",
            "time": (_START + timedelta(seconds=number)).isoformat() + "Z",
            "longlat": f"{chance.uniform(-180, 180):.7f},{chance.uniform(-90, 90):.4f}",
            "val": round(chance.uniform(0, 500), 2),
            "active": chance.random() < 0.5,
            "status": chance.choice(_WORDS),
            "note": "",
        }
        event["note"] = " ".join(chance.choices(_WORDS, k=20))[
            : 199 - len(json.dumps(event, separators=(",", ":")))
        ]
        lines.append(json.dumps(event, separators=(",", ":")) + "\n")
    return "".join(lines).encode()


def readings(count: int) -> bytes:
    """JSON lines from 100 sensors, which each send once a second. Hardly two times are the same."""
    chance, lines = random.Random(5), []
    for number in range(count):
        time = _START + timedelta(seconds=number // 100 + chance.random())
        event = {
            "ts": time.isoformat(timespec="milliseconds") + "Z",
            "sensor": f"unit-{number % 100:03}",
            "temp": round(chance.gauss(20, 3), 2),
        }
        lines.append(json.dumps(event, separators=(",", ":")) + "\n")
    return "".join(lines).encode()


def access_log(count: int, first: int = 0) -> bytes:
    chance = random.Random(2)
    return "".join(
        f"192.0.2.{chance.randrange(255)} - - [{_START + timedelta(seconds=7 * number):%d/%b/%Y:%H:%M:%S} +0200] "
        f'"GET /{chance.choice(_WORDS)}/{chance.randrange(9999)} HTTP/1.1" {chance.choice([200, 200, 404])} '
        f'{chance.randrange(90000)} "https://example.org/{chance.choice(_WORDS)}" '
        '"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"\n'
        for number in range(first, first + count)
    ).encode()


def free_text_log(count: int, header: str) -> bytes:
    """Messages whose ids, users and addresses seldom repeat. `header` is a time format."""
    chance = random.Random(4)

    def message() -> str:
        user, number = "".join(chance.choices("bcdfghklmnprstvz", k=6)), chance.randrange(65000)
        address = ".".join(str(chance.randrange(256)) for _ in range(4))
        return chance.choice(
            [
                f"Accepted password for {user} from {address} port {number} ssh2",
                f"request {chance.getrandbits(64):016x} took {number % 900}ms for user {user}",
                f"wrote {number} bytes to /var/data/{chance.getrandbits(32):x}.bin",
                f'cache miss key="{user}" size={number} ttl={number % 99}',
                f"connection from {address}:{number} closed (code {number % 500}, after {number % 9} tries)",
                "queue is empty",
            ]
        )

    lines = (f"{_START + timedelta(seconds=number):{header}} {message()}\n" for number in range(count))
    return "".join(lines).encode()


def access_log_in_json(size: int) -> bytes:
    """About `size` bytes of what a shipper sends. Every third request has a query."""
    lines, written = [], 0
    for number, line in enumerate(access_log(size // 200).decode().splitlines()):
        query = f"?page={number % 40}&sort={_WORDS[number % 10]}" if number % 3 == 0 else ""
        event = {"server": f"web-{number % 12}", "message": line.replace(" HTTP/", f"{query} HTTP/")}
        lines.append(json.dumps(event, separators=(",", ":")) + "\n")
        if (written := written + len(lines[-1])) >= size:
            break
    return "".join(lines).encode()


def table(size: int, copies: int = 1, style: Literal["plain", "usual", "quoted"] = "usual") -> bytes:
    """A CSV file of about `size` bytes, with 20 mixed columns, `copies` times over.

    A plain one has no quotes, and ISO dates. A usual one has day-first dates, and quotes where a cell needs them.
    A quoted one has them around every cell, and its times are day-first too.
    """
    chance = random.Random(3)
    moment_format = "%d/%m/%Y %H:%M:%S" if style == "quoted" else "%Y-%m-%dT%H:%M:%S"
    day_format, joins = ("%Y-%m-%d", [" "]) if style == "plain" else ("%d/%m/%Y", [" ", " ", " ", ", "])

    def moment() -> datetime:
        return _START + timedelta(seconds=chance.randrange(10**8))

    columns: dict[str, Callable[[], object]] = {
        "id": lambda: chance.randrange(10**9),
        "created": lambda: f"{moment():{moment_format}}",
        "due": lambda: f"{moment():{day_format}}",
        "opens": lambda: f"{moment():%H:%M:%S}",
        "quantity": lambda: chance.randrange(100),
        "views": lambda: chance.randrange(10**5),
        "price": lambda: f"{chance.uniform(0, 999):.2f}",
        "ratio": lambda: f"{chance.random():.4f}",
        "lat": lambda: f"{chance.uniform(-90, 90):.5f}",
        "lon": lambda: f"{chance.uniform(-180, 180):.5f}",
        "paid": lambda: chance.choice(["true", "false"]),
        "status": lambda: chance.choice(_WORDS),
        "country": lambda: chance.choice(["DE", "FR", "NA", "US", "JP"]),
        "currency": lambda: chance.choice(["EUR", "USD"]),
        "zip": lambda: f"{chance.randrange(10**5):05}",
        "email": lambda: f"desk{chance.randrange(10**5)}@example.org",
        "ip": lambda: f"10.{chance.randrange(255)}.{chance.randrange(255)}.{chance.randrange(255)}",
        "sku": lambda: f"SKU-{chance.randrange(10**4)}",
        "score": lambda: chance.choice(["", chance.randrange(10)]),
        "note": lambda: chance.choice(joins).join(chance.choices(_WORDS, k=3)),
    }
    out = io.StringIO()
    writer = csv.writer(
        out, lineterminator="\n", quoting=csv.QUOTE_ALL if style == "quoted" else csv.QUOTE_MINIMAL
    )
    writer.writerow(f"{name}{copy or ''}" for copy in range(copies) for name in columns)
    while out.tell() < size:
        writer.writerow(make() for _ in range(copies) for make in columns.values())
    return out.getvalue().encode()
