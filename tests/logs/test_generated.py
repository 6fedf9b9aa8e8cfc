"""Seeded logs whose values are known, in mixed layouts and with negative numbers."""

import json
from datetime import datetime, timedelta
from random import Random

import pytest

from agent.formats.keys import source_of
from agent.limits import Limits
from tests.helpers import enrich, scrutinize

START = datetime(2024, 3, 14, 9)
TRACE = "\njava.io.IOException: disk full\n\tat shop.Disk.write(Disk.java:19)"


def signed(random):
    return random.choice([-1, 1]) * (random.randrange(1, 900) + random.choice([0, 0.5, 0.25]))


def address(random):
    return random.choice([f"192.0.2.{random.randrange(255)}", f"2001:db8::{random.randrange(1, 999)}"])


def message(random):
    """Its text, and its params."""
    user, port, drift, peer = (
        f"u{random.randrange(99)}",
        random.randrange(65000),
        signed(random),
        address(random),
    )
    return random.choice(
        [
            (f"user {user} came from {peer} port {port}", {"user": user, "from": peer, "from_port": port}),
            (f"clock drift {drift} after {port}ms", {"drift": drift, "after": f"{port}ms", "after_ms": port}),
            (
                f'wrote "a b" to /srv/{user}.dat, offset={drift}',
                {"wrote": "a b", "to_path": f"/srv/{user}.dat", "offset": drift},
            ),
            ("nothing to do", {}),
        ]
    )


def application(random, moment):
    (text, params), level = message(random), random.choice(["INFO", "WARN"])
    text += TRACE * (random.random() < 0.1)
    fields = {"timestamp": moment.isoformat(), "level": level, "message": text, "params": params}
    return f"{moment} {level} [main] shop.Orders - {text}", fields, []


def sensor(random, moment):
    (text, params), reading = message(random), signed(random)
    fields = {"timestamp": moment.isoformat(), "level": "INFO", "message": text, "params": params}
    return f"[{moment:%Y/%m/%d %H:%M:%S}] freezer1 {reading} INFO {text}", fields, [reading]


def syslog(random, moment):
    (text, params), pid = message(random), random.randrange(1, 9999)
    fields = {"timestamp": f"{moment.isoformat()}Z", "pid": pid, "message": text, "params": params}
    return f"<30>1 {moment.isoformat()}Z gate1 door {pid} - - {text}", fields, []


def access(random, moment):
    client, size = address(random), random.randrange(9999)
    fields = {"timestamp": f"{moment.isoformat()}+00:00", "client": client, "bytes": size}
    return f'{client} - - [{moment:%d/%b/%Y:%H:%M:%S} +0000] "GET /a HTTP/1.1" 200 {size}', fields, []


def document(random, moment):
    fields = {"reading": signed(random), "code": str(random.randrange(99))}
    return json.dumps(fields), fields, []


def balancer(random, moment):
    wait, size = signed(random), random.randrange(9999)
    line = f"h2 {moment.isoformat()}Z 192.0.2.{size % 255}:{size} {wait} 200 {size} TLS_1 /a"
    return line, {"timestamp": f"{moment.isoformat()}Z", "endpoint_port": size}, [wait]


WRITERS = [application, sensor, syslog, access, document, balancer]


def feed(random, writers, count):
    turns = [*writers * 6, *random.choices(writers, k=count)]
    random.shuffle(turns)
    return [(write, *write(random, START + timedelta(seconds=977 * at))) for at, write in enumerate(turns)]


def text_of(records):
    return "".join(f"{line}\n" for _, line, _, _ in records)


@pytest.mark.parametrize("seed", range(60))
def test_every_value_comes_out_whole_in_the_sample_and_later(seed):
    random = Random(seed)
    writers = random.sample(WRITERS, random.randrange(2, 5))
    sample, later = feed(random, writers, 40), feed(random, writers, 60)
    pipeline = scrutinize(text_of(sample))["pipeline"]
    for records in (sample, later):
        result = enrich(pipeline, text_of(records))
        assert result["errors"] == []
        for event, (_, line, fields, unnamed) in zip(result["events"], records, strict=True):
            assert {key: event.get(key) for key in ["line", *fields]} == {"line": line} | fields
            assert all(value in event.values() and -value not in event.values() for value in unnamed)
        pairs = {
            (write, event["layout"]) for event, (write, *_) in zip(result["events"], records, strict=True)
        }
        assert len(pairs) == len({layout for _, layout in pairs}) == len(writers)


def as_cri(random, records):
    """Each record goes to one of two streams, some lines in parts, and the streams' lines are shuffled together."""
    streams = {"stdout": [], "stderr": []}
    for _, text, _, _ in records:
        name = random.choice(list(streams))
        for line in text.split("\n"):
            cut = random.randrange(len(line)) * (random.random() < 0.3)
            streams[name] += [f"{name} P {line[:cut]}"] * bool(cut) + [f"{name} F {line[cut:]}"]
    turns = [name for name, lines in streams.items() for _ in lines]
    random.shuffle(turns)
    return "".join(f"2024-03-14T09:00:00.5Z {streams[name].pop(0)}\n" for name in turns).encode()


@pytest.mark.parametrize("seed", range(15))
def test_a_containers_records_are_whole_however_the_bytes_come(seed):
    random = Random(seed)
    records = feed(random, [application, document], 30)
    data = as_cri(random, records)
    report = scrutinize(data)
    events = enrich(report["pipeline"], data)["events"]
    assert sorted(event["message"] for event in events) == sorted(line for _, line, _, _ in records)
    by_line = {line: fields for _, line, fields, _ in records}
    assert all(event.get("params") == by_line[event["message"]].get("params") for event in events)
    reader, size = source_of(report["source"], None).reader(Limits()), random.randrange(1, 200)
    batches = [batch for at in range(0, len(data), size) for batch in reader.feed(data[at : at + size])]
    batches += reader.feed(b"", final=True)
    assert [event["message"] for batch in batches for event in batch.events] == [e["message"] for e in events]
