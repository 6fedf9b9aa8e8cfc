"""A user's input."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from agent import sdk
from agent.connectors.contract import MOST_BYTES, MOST_MESSAGES, Messages, Receiver, Subscriber
from agent.connectors.plugged.session import Session
from agent.errors import Misfit, Unavailable
from agent.plugins import Registry
from agent.plugins.blame import class_name
from agent.sdk.connectors import Message
from agent.values import jsontext
from agent.values.addresses import Address
from agent.values.digests import digest_of
from agent.values.plain import plain

Result = TypeVar("Result")

READING = "the input"
"""How a worker announces that a user's input is at work, so that no message is blamed for that input's hang."""

_GATHER_SECONDS = 1


class PolledReceiver(Receiver):
    """A user's input runs beside the engine, where a hang or a crash costs only a worker. So `receive` never waits."""

    def __init__(
        self, kind: type[sdk.Input], address: Address, subscriber: Subscriber, registry: Registry | None
    ) -> None:
        self._session, self._registry = Session(kind, address, is_endless=True), registry
        self._sampled = set[str]() if subscriber.is_sample else None
        """The positions that a sample has had. A sample acknowledges none, so a queue gives them again."""
        self._note = f"position in {address}"
        self._options = digest_of(jsontext.encode(address.particulars(kind.neutral_options)))[:16]
        noted = subscriber.position.get(self._note)
        stored: list[Any] = jsontext.decode(noted) if noted else [self._options, None]
        self._noted_options, self._position = stored
        self._unacknowledged, self._positions = Messages(), list[Any]()
        self._owed: list[Any] = []
        """Positions that the input must be told of, before anything more is read."""
        self._has_failed_to_acknowledge = False
        self._is_a_queue = self._may_repeat = kind.acknowledge is not sdk.Input.acknowledge
        """After a restart or a fault, a queue may give a receipt again, for the same message or for another."""
        self._due = 0.0
        self.most_messages = MOST_MESSAGES
        self.gives_up: str | None = None
        """Why the next message is to fail without being run, if it is."""

    def receive(self) -> Messages:
        if self._noted_options != self._options:
            raise Unavailable(
                f"{self._session.address}: its user or its options have changed, "
                "so the stored position may be another source's. "
                "Put them back; or list them in the connector's neutral_options, if the messages are the same."
            )
        if not self._positions and not self.rest_seconds:
            self._acknowledge_owed()
            self._unacknowledged, self._positions = self._checked(*self._run(self._read))
            self._due = 0 if self._positions else time.monotonic() + self._session.kind.poll_seconds
        return self._unacknowledged.given_up(self.gives_up) if self.gives_up else self._unacknowledged

    @property
    def rest_seconds(self) -> float:
        return max(0, self._due - time.monotonic())

    def _checked(self, messages: Messages, positions: list[Any]) -> tuple[Messages, list[Any]]:
        is_repeated = self._position in plain(positions) and not self._may_repeat
        if is_repeated or None in positions:
            problem = "read gave a message with no position of its own, which would come again and again"
            raise Unavailable(self._session.address.sentence(problem))
        self._may_repeat &= not positions
        return messages, positions

    def _read(self, source: sdk.Input) -> tuple[Messages, list[Any]]:
        payloads, positions, faults = list[bytes](), list[Any](), dict[int, str]()
        size, deadline = 0, time.monotonic() + _GATHER_SECONDS
        for message, position in source.read(jsontext.copy_of(self._position)) or ():
            if self._sampled and repr(position) in self._sampled:
                continue
            try:
                payloads.append(_payload_of(message))
            except Misfit as misfit:
                faults[len(payloads)] = str(misfit.redacted)
                payloads.append(repr(message).encode(errors="backslashreplace"))
            positions.append(position)
            size += len(payloads[-1])
            if len(payloads) >= self.most_messages or size >= MOST_BYTES or time.monotonic() > deadline:
                break
        storable = plain(positions)  # raises for a position that cannot be stored
        notes = {self._note: jsontext.as_json([self._options, storable[-1]])} if positions else {}
        return Messages(payloads, faults=faults, notes=notes), positions

    def acknowledge(self) -> None:
        if not self._positions:
            return
        _, self._position = jsontext.decode(self._unacknowledged.notes[self._note])
        if self._sampled is None:
            self._owed = self._positions
        else:
            self._sampled.update(map(repr, self._positions))
        self._unacknowledged, self._positions = Messages(), []
        with suppress(Unavailable):
            self._acknowledge_owed()

    def _acknowledge_owed(self) -> None:
        """Receipts may not outlast their connection, so after a fault the queue is left to send its messages again.

        If that goes no better, the feed holds, or it would deliver them without end.
        """
        if not self._owed:
            return
        try:
            self._run(lambda source: source.acknowledge(self._owed[:]))
        except Unavailable:
            if not self._has_failed_to_acknowledge:
                self._owed = []
            self._has_failed_to_acknowledge = True
            raise
        self._owed, self._has_failed_to_acknowledge = [], False

    def _run(self, work: Callable[[sdk.Input], Result]) -> Result:
        announce = self._registry.announce if self._registry else lambda activity: None
        announce(f"{READING} {class_name(self._session.kind)}")
        try:
            return self._session.run(work)
        except Unavailable:
            self._may_repeat = self._is_a_queue
            raise
        finally:
            announce("")

    @property
    def backlog(self) -> int:
        return len(self._positions)

    def is_caught_up_with(self, messages: Messages) -> bool:
        return not messages.payloads

    def close(self) -> None:
        self._session.close()


def _payload_of(message: Message) -> bytes:
    if isinstance(message, str):
        return message.encode(errors="surrogatepass")
    if isinstance(message, bytes | bytearray):
        return bytes(message)
    if isinstance(message, Mapping):
        return jsontext.encode(plain(message))
    raise Misfit.without_values("the message is neither bytes, text nor a dict")
