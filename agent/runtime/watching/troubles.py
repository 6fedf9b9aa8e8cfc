"""What is wrong with a feed, in sentences that hold no event's value, and the state that follows from that."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal

from msgspec import Struct

from agent.engine.loads import MaxFailed
from agent.formats.containers.folders import without_partition_values
from agent.runtime.feeds.feed import Feed
from agent.runtime.feeds.health import FeedStatus, State
from agent.values.durations import in_words

_HALF = MaxFailed(Decimal(50), is_percent=True)
_IDLE_SECONDS = 60
_STATES: dict[str, State] = {"held": "held", "file held": "held", "late": "late", "failing": "failing"}


class Trouble(Struct):
    cause: str
    text: str
    over: str
    """What to say when the trouble has ended."""
    part: str = ""
    """The trouble's key in the feed's `problems`, if it is from there."""


def troubles_of(feed: Feed, status: FeedStatus, started: datetime) -> dict[str, Trouble]:
    """Gives each trouble under a key that stays the same while it lasts. `started` is when the feed first ran."""
    return dict(
        [
            *_hindrances(status),
            *_held_files(status),
            *_lateness(feed, status, started),
            *_failing(feed, status),
        ]
    )


def state_of(troubles: list[Trouble], status: FeedStatus) -> State:
    """Gives the first of `_STATES` that holds, or else `idle` or `flowing`."""
    causes = {each.cause for each in troubles}
    is_idle = not status.last_arrival or _seconds_since(status.last_arrival) > _IDLE_SECONDS
    return next(
        (state for cause, state in _STATES.items() if cause in causes), "idle" if is_idle else "flowing"
    )


def _seconds_since(moment: datetime) -> float:
    return (datetime.now(UTC) - moment).total_seconds()


def _hindrances(status: FeedStatus) -> Iterator[tuple[str, Trouble]]:
    for part, problem in status.problems.items():
        if part == "receipt":
            yield part, Trouble("may lose messages", problem, "It no longer risks losing messages.", part)
        elif not part.startswith("files"):
            text = f"Its {part} is held up: {without_partition_values(problem)}"
            yield part, Trouble("held", text, f"Its {part} works again.", part)


def _held_files(status: FeedStatus) -> Iterator[tuple[str, Trouble]]:
    for part, reports in status.held_files.items():
        for report in reports.values():
            texts = report.sentence(report.why), f"{report.file} is no longer held back."
            text, over = map(without_partition_values, texts)
            yield f"{part}: {report.file}", Trouble("file held", text, over, part)


def _lateness(feed: Feed, status: FeedStatus, started: datetime) -> Iterator[tuple[str, Trouble]]:
    """A feed that cannot take its input is not late as well."""
    last = status.last_arrival
    if feed.expect_every and not status.is_held_up and _seconds_since(last or started) > feed.expect_every:
        since = f"since {last:%Y-%m-%d %H:%M:%S} UTC" if last else "yet"
        text = f"It has taken no record {since}, and expect_every is {in_words(feed.expect_every)}."
        yield "late", Trouble("late", text, "It is no longer late.")


def _failing(feed: Feed, status: FeedStatus) -> Iterator[tuple[str, Trouble]]:
    limit = MaxFailed.of(feed.max_failed) if feed.max_failed else _HALF
    for output, (failed, received) in status.shares().items():
        if not limit.allows(failed, received):
            where = f" for {output}" if output else ""
            which = f"{failed:,} of its last {received:,} records" if received > 1 else "Its last record"
            text = f"{which} failed{where}."
            yield f"failing{where}", Trouble("failing", text, f"Its records{where} pass again.")
