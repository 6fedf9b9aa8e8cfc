"""What every connector keeps to: an input gives deliveries and acknowledges them; an output makes events durable."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from agent.errors import AgentError
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.schema.census import Census
from agent.values.columns import Events
from agent.values.jsontext import Event

TIMEOUT_SECONDS = 10
"""How long a client waits for an answer, before it is left to the loop to try again."""

MOST_MESSAGES, MOST_BYTES = 5000, 2 << 20  # in one delivery
IDLE_SECONDS = 0.2  # that an input waits for its first message, so that the loop can be stopped
_LINGER_SECONDS = 0.02  # that it then waits for more


class Unavailable(AgentError):
    """The other end is down, or lets nothing in. It is worth trying again."""

    status = 503


class Messages(Struct, tag=True):
    payloads: list[bytes] = []
    are_records: bool = False
    """Whether each is one record, even if it has several lines."""
    metadata: list[Event] = []
    """If given: for each, the fields that its events get besides their own."""
    faults: dict[int, str] = {}
    """Why some are no whole messages, by their places."""

    are_syslog: bool = False
    """Whether what wraps each line is a syslog header, and not a JSON object."""

    @property
    def is_given_up(self) -> bool:
        return 0 < len(self.payloads) == len(self.faults)

    def given_up(self, why: str) -> "Messages":
        return replace(self, faults=dict.fromkeys(range(len(self.payloads)), why))

    def part(self, start: int, end: int) -> "Messages":
        faults = {place - start: fault for place, fault in self.faults.items() if start <= place < end}
        return replace(
            self, payloads=self.payloads[start:end], metadata=self.metadata[start:end], faults=faults
        )


class Onward(Struct, tag=True):
    """Whatever a file or a folder has after this position. Files are read where the pipeline runs."""

    position: bytes


class Posted(Struct, tag=True):
    """A request's body, which travels beside this."""

    content_type: str
    is_otlp: bool = False


Delivery = Messages | Onward | Posted


class Progress(Struct):
    """How far an `Onward` got."""

    position: bytes
    bytes_left: int


class Input(ABC):
    """It never ends. It connects when it is first asked, and again after any failure."""

    metadata: tuple[str, ...] = ()
    """The fields of text that it adds to each event."""
    lost = 0
    """Messages that it knows to have missed."""

    @abstractmethod
    def take(self) -> Delivery:
        """Waits only a moment, so there may be no messages. Raises `Unavailable`."""

    def acknowledge(self, progress: Progress | None) -> None:  # noqa: B027
        """All that was taken is durable. If the other end misses this, it sends that again."""

    @property
    @abstractmethod
    def backlog(self) -> int:
        """The messages, or the bytes of files, that are known to wait."""

    def stop(self) -> Iterator[Messages]:
        """Take no more. Gives what has come and is not acknowledged, if nobody would send it again."""
        return iter(())

    def close(self) -> None:  # noqa: B027
        pass


class Output(ABC):
    escaped = 0
    """The cells that were kept from running as formulas."""
    census: Census | None = None
    """The columns that its events need, if it counts them."""

    def prepare(self, schema: Schema) -> None:  # noqa: B027
        """Connect if need be, and get ready for such events. Raises `Unavailable`."""

    @abstractmethod
    def write(self, events: Events) -> Refused:
        """All others are durable on return, unless this is a file that appears only whole. Raises `Unavailable`."""

    def finish(self) -> None:  # noqa: B027
        """The input has ended well."""

    def close(self) -> None:  # noqa: B027
        pass


def waits() -> Iterator[float]:
    """For an input that gathers a delivery: how long it may still wait for more, each time that it asks."""
    yield IDLE_SECONDS
    deadline = time.monotonic() + 10 * _LINGER_SECONDS
    while time.monotonic() < deadline:
        yield _LINGER_SECONDS
