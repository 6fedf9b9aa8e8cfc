"""What a broker or a port gives: messages, and a way to acknowledge them. Outputs keep to `engine/outputs.py`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agent.values.jsontext import Event

TIMEOUT_SECONDS = 10
"""How long a client waits for an answer, before it raises `Unavailable`."""

MOST_MESSAGES, MOST_BYTES = 5000, 2 << 20  # in one delivery
IDLE_SECONDS = 0.5  # that a receiver waits for its first message, so that its feed can be stopped
_LINGER_SECONDS, _GATHER_SECONDS = 0.02, 0.2  # that it then waits for each further one, and for all

POSITION = "messages"
"""The scope of a feed's store that has its place in each stream, and its receiver's notes."""


class Messages(Struct, tag=True):
    payloads: list[bytes] = []
    offsets: list[tuple[str, int]] = []
    """For each, its stream (such as a partition) and its number there. A number that was committed is passed over."""
    epochs: dict[str, str] = {}
    """By stream, a name for its numbering. Under another name, the same number is another message."""
    are_records: bool = False
    """Whether each is one record, even if it has several lines."""
    metadata: list[Event] = []
    """If given: for each, the fields that its events get besides their own."""
    faults: dict[int, str] = {}
    """Why some are no whole messages, by their places. Anything from the message must stand in quotes."""
    are_syslog: bool = False
    """Whether what wraps each line is a syslog header, and not a JSON object."""
    notes: dict[str, str] = {}
    """What the receiver wants to find in its position at the next start."""
    is_given_up: bool = False
    """Whether they are sound, but are to fail without being run."""

    def given_up(self, why: str) -> "Messages":
        return replace(self, faults=dict.fromkeys(range(len(self.payloads)), why), is_given_up=True)

    def only(self, places: Sequence[int]) -> "Messages":
        return replace(
            self,
            payloads=[self.payloads[place] for place in places],
            offsets=[self.offsets[place] for place in places if self.offsets],
            metadata=[self.metadata[place] for place in places if self.metadata],
            faults={new: self.faults[old] for new, old in enumerate(places) if old in self.faults},
        )


class Subscriber(NamedTuple):
    """Who reads a broker or a port."""

    name: str | None = None
    """What a broker knows the reader by. With none, the broker is to remember nothing."""
    is_sample: bool = False
    position: dict[str, str] = {}
    """As it was last committed."""
    spool: Path | None = None
    """A file for messages that their senders do not keep."""

    @property
    def has_state(self) -> bool:
        return self.spool is not None


class Receiver(ABC):
    """It never ends. It connects when it is first asked, and again after any failure."""

    metadata: tuple[str, ...] = ()
    """The fields of text that it adds to each event."""
    lost = 0
    """Messages that it knows to have missed."""
    problem: str | None = None
    """Why it may lose messages, although it goes on."""
    checks_the_line = False
    """Whether it is to ask an idle broker if it is still there, as steps would take a hung one for quiet."""

    @abstractmethod
    def receive(self) -> Messages:
        """All that has come and is not acknowledged, if anything has after a moment. Raises `Unavailable`."""

    @abstractmethod
    def acknowledge(self) -> None:
        """All that was received is durable. If the other end misses this, it sends that again."""

    @property
    @abstractmethod
    def backlog(self) -> int:
        """The messages that are known to wait."""

    @property
    def rest_seconds(self) -> float:
        """How long the receiver will have nothing to give, if it does not wait in `receive`."""
        return 0

    def is_caught_up_with(self, messages: Messages) -> bool:
        """Whether no more waited than these, which it has just given."""
        return self.backlog <= len(messages.payloads)

    def stop(self) -> bool:
        """Let no more in. True if `receive` may still give messages that nobody would send again."""
        return False

    def close(self) -> None:  # noqa: B027
        pass


def waits() -> Iterator[float]:
    """For a receiver that gathers a delivery: how long it may still wait for more, each time that it asks."""
    yield IDLE_SECONDS
    deadline = time.monotonic() + _GATHER_SECONDS
    while time.monotonic() < deadline:
        yield _LINGER_SECONDS
