"""The base classes for inputs and outputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from agent.values.addresses import Address

Message = bytes | str | Mapping[str, Any]
"""One or more records in the pipeline's format, or an event."""


class BatchId(NamedTuple):
    sender: str
    """A name with no blanks that stands for one feed, or one run of the command."""
    number: int
    """Each of a sender's batches has a higher number than the batch before."""


class Connector:
    """The base of the classes in `connectors.properties`. Derive yours from `Input` or `Output`, or from both.

    After any exception, the instance is closed, and a new one is opened for the next attempt.
    """

    scheme: str
    """What the connector's URLs have before `://`."""
    options: Sequence[str] = ()
    """The names that a URL may give after `?`."""

    examples: Sequence[str] = ()
    near_misses: Sequence[str] = ()
    """URLs that `open` must take, and URLs that it must refuse with `Misfit`. `agent check` opens both."""

    address: Address
    """The parts of the URL. The agent sets it before it calls `open`."""

    def open(self) -> None:
        """Connect. Raise `Misfit` if the URL is at fault."""

    def close(self) -> None:
        """Let go of what `open` took."""


class Input(Connector, ABC):
    """A source of messages that never ends. The agent polls it."""

    poll_seconds: float = 1
    """How long the agent waits before it asks again, after `read` has given nothing."""
    neutral_options: Sequence[str] = ()
    """The options that do not change which messages come. If any other changes, a stored position is in doubt."""

    @abstractmethod
    def read(self, position: Any) -> Iterable[tuple[Message, Any]]:
        """The messages that wait after `position`, each with a position of its own. Never wait for more.

        A position is any JSON value but null. `position` is that of the last message that was delivered, or None.
        """

    def acknowledge(self, positions: list[Any]) -> None:
        """The messages at these positions have been delivered, so their source may forget them."""


class Output(Connector, ABC):
    """A place for events."""

    @abstractmethod
    def send(self, events: list[dict[str, Any]], batch: BatchId) -> None:
        """Return only when the events are durable.

        If some event is at fault, store none and raise `Misfit`: smaller sends then find that event.
        """

    def check(self, event: dict[str, Any]) -> None:
        """Raise `Misfit` for an event that cannot be sent. Its record fails, and the others go on."""

    def last_batch(self, sender: str) -> int:
        """The highest number of the sender's batches that `send` has stored, or 0.

        Define this if `send` stores the number together with the events. Then no batch arrives twice.
        A batch is then never parted, so only `check` can refuse an event.
        """
        return 0
