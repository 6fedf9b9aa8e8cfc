"""What a broker or a port gives: messages, and a way to acknowledge them. Outputs keep to `engine/outputs.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from agent.values.jsontext import Event

TIMEOUT_SECONDS = 10
"""How long a client waits for an answer, before it raises `Unavailable`."""

MOST_MESSAGES, MOST_BYTES = 5000, 2 << 20  # in one delivery
IDLE_SECONDS = 0.5  # how long a receiver waits for its first message, so that its feed can be stopped

POSITION = "messages"
"""The scope of a feed's store that has its place in each stream, and its receiver's notes."""


class Messages(Struct, tag=True):
    payloads: list[bytes] = []
    offsets: list[tuple[str, int]] = []
    """Each message's stream (such as a partition) and number there. A number that was committed is passed over."""
    epochs: dict[str, str] = {}
    """By stream, the name of its numbering. Under another name, the same number is another message."""
    are_records: bool = False
    """Whether each message is one record, even if it has several lines."""
    metadata: list[Event] = []
    """For each message, the fields that its events get besides their own. Empty if there are none."""
    faults: dict[int, str] = {}
    """By its place, why a message cannot be run. Anything from the message must stand in quotes."""
    are_syslog: bool = False
    """Whether what wraps each line is a syslog header, and not a JSON object."""
    notes: dict[str, str] = {}
    """What the receiver wants to find in its position at the next start."""
    is_given_up: bool = False
    """Whether the messages are sound, but are to fail without being run."""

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
    """The name by which a broker knows the reader. With none, the broker is to remember nothing."""
    is_sample: bool = False
    position: dict[str, str] = {}
    """The feed's position, as it was last committed."""
    spool: Path | None = None
    """A file for messages that their senders do not keep."""

    @property
    def has_state(self) -> bool:
        return self.spool is not None


class Receiver(ABC):
    """A source of messages that never ends. It connects when it is first asked, and again after any failure."""

    metadata: tuple[str, ...] = ()
    """The names of the text fields that the receiver adds to each event."""
    lost = 0
    """How many messages the receiver knows to have missed."""
    problem: str | None = None
    """Why the receiver may lose messages, although it goes on."""
    checks_the_line = False
    """Whether to ask an idle broker if it is still there, as steps would take a hung one for a quiet one."""

    @abstractmethod
    def receive(self) -> Messages:
        """All messages that are not acknowledged, after a short wait for the first. Raises `Unavailable`."""

    @abstractmethod
    def acknowledge(self) -> None:
        """Say that all received messages are durable. If the other end misses this, it sends them again."""

    @property
    @abstractmethod
    def backlog(self) -> int:
        """How many messages are known to wait."""

    @property
    def rest_seconds(self) -> float:
        """How long the receiver will have nothing to give, if it does not wait in `receive`."""
        return 0

    def is_caught_up_with(self, messages: Messages) -> bool:
        """Whether the messages that `receive` has just given were all that waited."""
        return self.backlog <= len(messages.payloads)

    def stop(self) -> bool:
        """Let no more messages in. True if `receive` may still give some that nobody would send again."""
        return False

    def close(self) -> None:  # noqa: B027
        pass
