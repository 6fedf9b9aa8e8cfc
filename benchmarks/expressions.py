"""What an expression costs for each event, beside simpleeval on the same text."""

import random
import statistics
import time

from simpleeval import SimpleEval

import agent
from agent.formats import Records
from agent.pipeline import Environment, Pipeline, Run
from agent.pipeline.expressions import parsed
from agent.schema import Schema

_CONDITIONS = (
    "status >= 500",
    'status >= 500 and method == "GET"',
    "bytes > limit",
    "user.id != 7",
    "price * qty > 20",
)
_EVENTS, _BATCHES = 1000, 50


def _microseconds(work, rounds):
    times = []
    for _ in range(rounds):
        started = time.process_time()
        for _ in range(_BATCHES):
            work()
        times.append((time.process_time() - started) * 1e6 / (_EVENTS * _BATCHES))
    return statistics.median(times)


def _measure(text, events, environment, rounds):
    test, peer = parsed(text).condition(Schema(unknown="a benchmark")), SimpleEval()
    tree = peer.parse(text)

    def by_the_peer(event):
        peer.names = event
        return peer.eval(text, previously_parsed=tree)

    if list(map(test, events)) != list(map(by_the_peer, events)):
        raise SystemExit(f"The two disagree on {text}.")
    pipeline = Pipeline({"filter": {"where": text}}, environment)
    works = (
        lambda: list(map(test, events)),
        lambda: list(Run(pipeline).over([Records(0, events, events)])),
        lambda: list(map(by_the_peer, events)),
    )
    return [_microseconds(work, rounds) for work in works]


def run(rounds: int) -> None:
    chance = random.Random(1)
    events = [
        {
            "status": chance.choice((200, 200, 404, 503)),
            "method": chance.choice(("GET", "POST")),
            "bytes": chance.randrange(9000),
            "limit": 4096,
            "user": {"id": chance.randrange(9)},
            "price": chance.randrange(1, 40) / 4,
            "qty": chance.randrange(1, 9),
        }
        for _ in range(_EVENTS)
    ]
    environment = Environment(agent.load_registry())
    print("| Condition | µs an event | As a `filter`, with the runner | simpleeval |\n|" + " --- |" * 4)
    for text in _CONDITIONS:
        print(
            f"| `{text}` | "
            + " | ".join(f"{each:.2f}" for each in _measure(text, events, environment, rounds))
            + " |"
        )
