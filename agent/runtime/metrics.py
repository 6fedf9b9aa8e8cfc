"""Counts for `/metrics`. Labels are saved names, kinds of step, routes and statuses, so their number is bounded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agent.pipeline.running.tally import no_counts
from agent.runtime.feeds.health import FeedStatus, State
from agent.runtime.workers.messages import Ran

_Kind = type[CounterMetricFamily | GaugeMetricFamily]

INLINE = "(inline)"

_COUNTS = ("received", "emitted", "failed", "dropped", "windowed")
_FEED_COUNTS = {
    "set_aside": "Lines set aside, such as titles.",
    "escaped": "CSV cells that got an apostrophe.",
    "lost": "Messages that the system or a broker's retention dropped.",
    "replayed": "Failures that have left the list by a replay.",
    "retries": "Attempts that failed.",
}
_FEED_GAUGES: dict[str, tuple[str, Callable[[FeedStatus], Any]]] = {
    "up": (
        "Whether the feed flows or is idle, and has no problem.",
        lambda feed: feed.state in ("flowing", "idle") and not feed.problems,
    ),
    "waiting_failures": (
        "Failures that wait to be replayed or discarded.",
        lambda feed: feed.waiting_failures,
    ),
    "drift": ("Ways in which the feed has drifted from its pipeline.", lambda feed: len(feed.drift)),
    "last_arrival_timestamp_seconds": (
        "When a record last came, or 0.",
        lambda feed: feed.last_arrival.timestamp() if feed.last_arrival else 0,
    ),
    "backlog": ("Messages, requests or bytes of files that wait.", lambda feed: feed.backlog),
    "last_error_timestamp_seconds": (
        "When an attempt last failed, or 0.",
        lambda feed: feed.last_error.time.timestamp() if feed.last_error else 0,
    ),
}


class Metrics(Collector):
    def __init__(self) -> None:
        self.pipelines: defaultdict[str, defaultdict[Any, float]] = defaultdict(lambda: defaultdict(int))
        """For each pipeline: its totals by name, and its steps' by (step, name)."""
        self.requests: Counter[tuple[str, str]] = Counter()
        self.request_seconds: defaultdict[str, float] = defaultdict(float)
        self.restarts: Counter[str] = Counter({"crash": 0, "timeout": 0})
        self.resets: Counter[str] = Counter()
        self.feeds: Callable[[], list[FeedStatus]] = list
        self.reload_problems: Callable[[], list[str]] = list

    def count_run(self, pipeline: str, ran: Ran) -> None:
        totals = self.pipelines[pipeline]
        for name, amount in ran.counts.items():
            totals[name] += amount
        for key, measured in ran.by_step:
            totals[key] += measured

    def counts(self, pipeline: str) -> dict[str, int]:
        totals: dict[Any, float] = self.pipelines.get(pipeline, {})
        return no_counts() | {name: int(totals[name]) for name in _COUNTS if totals.get(name)}

    def forget(self, pipeline: str) -> None:
        self.pipelines.pop(pipeline, None)
        self.resets.pop(pipeline, None)

    def collect(self) -> Iterator[Metric]:
        for name in _COUNTS:
            rows = {(pipeline,): totals[name] for pipeline, totals in self.pipelines.items()}
            yield _family(f"agent_records_{name}", f"Records {name}.", ["pipeline"], rows)
        for name in (*_COUNTS, "caught", "seconds"):
            by_step = {
                (pipeline, key[0]): amount
                for pipeline, totals in self.pipelines.items()
                for key, amount in totals.items()
                if isinstance(key, tuple) and key[1] == name
            }
            yield _family(f"agent_step_{name}", f"By kind of step: {name}.", ["pipeline", "step"], by_step)
        yield _family("agent_requests", "Requests answered.", ["route", "status"], self.requests)
        yield _family("agent_request_seconds", "Time spent answering.", ["route"], self.request_seconds)
        yield _family("agent_worker_restarts", "Workers that ended unasked.", ["reason"], self.restarts)
        yield _family(
            "agent_state_resets", "Times that a pipeline lost its state.", ["pipeline"], self.resets
        )
        yield GaugeMetricFamily(
            "agent_reload_problems", "Problems of the last reload.", len(self.reload_problems())
        )
        if feeds := self.feeds():
            yield from _of_feeds(feeds)


def _of_feeds(feeds: list[FeedStatus]) -> Iterator[Metric]:
    for name in _COUNTS:
        rows = {feed.name: feed.counts.get(name, 0) for feed in feeds}
        yield _family(f"agent_feed_{name}", f"Records {name}.", ["feed"], rows)
    for name, meaning in _FEED_COUNTS.items():
        rows = {feed.name: getattr(feed, name) for feed in feeds}
        yield _family(f"agent_feed_{name}", meaning, ["feed"], rows)
    for name, (meaning, measure) in _FEED_GAUGES.items():
        rows = {feed.name: measure(feed) for feed in feeds}
        yield _family(f"agent_feed_{name}", meaning, ["feed"], rows, GaugeMetricFamily)
    states = {(feed.name, state): feed.state == state for feed in feeds for state in get_args(State)}
    yield _family(
        "agent_feed_state", "1 for the feed's current state.", ["feed", "state"], states, GaugeMetricFamily
    )


def _family(
    name: str, meaning: str, labels: list[str], rows: dict[Any, Any], kind: _Kind = CounterMetricFamily
) -> Metric:
    family = kind(name, meaning, labels=labels)
    for key, amount in rows.items():
        family.add_metric(key if isinstance(key, tuple) else [key], amount)
    return family
