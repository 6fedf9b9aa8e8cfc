"""The one loop: take a batch, deliver it, and only then acknowledge it. The command, feeds and the cluster run it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from agent.connectors.contract import Delivery, Input, Messages, Progress, Unavailable

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 5.0  # seconds


class Stopped(Exception):
    """The loop was told to stop while it waited to try again."""


class Patience:
    """Tries again, ever less often. Meanwhile nothing more is taken, so memory stays bounded."""

    def __init__(self, complain: Callable[[Unavailable], None] = lambda _: None) -> None:
        self.stopping = threading.Event()
        self._complain = complain

    def insist(self, attempt: Callable[[], Result]) -> Result:
        seconds, said = _FIRST_WAIT, None
        while True:
            try:
                return attempt()
            except Unavailable as error:
                if str(error) != said:
                    said = str(error)
                    self._complain(error)
            if self.stopping.wait(seconds):
                raise Stopped
            seconds = min(2 * seconds, _LONGEST_WAIT)


def flow(
    batches: Iterable[Batch],
    deliver: Callable[[Batch], Result],
    patience: Patience,
    acknowledge: Callable[[Result], None] = lambda _: None,
) -> None:
    """`deliver` makes a batch's events and failures durable and saves the state, or raises `Unavailable`."""
    for batch in batches:
        acknowledge(patience.insist(partial(deliver, batch)))


def flow_until_stopped(
    source: Input,
    deliver: Callable[[Delivery], Progress | None],
    patience: Patience,
    take: Callable[[], Delivery],
) -> None:
    """At the end, what nobody would send again is delivered or, if the output is down, failed."""

    def deliveries() -> Iterator[Delivery]:
        while not patience.stopping.is_set():
            yield patience.insist(take)

    try:
        with suppress(Stopped):
            flow(deliveries(), deliver, patience, source.acknowledge)
    except Exception:
        _let_go(source, deliver, is_up=False)
        raise
    _let_go(source, deliver, is_up=True)


def _let_go(source: Input, deliver: Callable[[Delivery], object], is_up: bool) -> None:
    for held in source.stop():
        is_up = is_up and _is_delivered(held, deliver)
        if not is_up:
            deliver(held.given_up("the agent stopped before the output took this"))


def _is_delivered(held: Messages, deliver: Callable[[Delivery], object]) -> bool:
    try:
        deliver(held)
    except (Unavailable, Stopped):
        return False
    return True
