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
"""How its announcement starts, so that no message is blamed for its hang or crash."""

_GATHER_SECONDS = 1


class PolledReceiver(Receiver):
    """It runs beside the engine, where a hang or a crash costs only a worker. So it never waits."""

    def __init__(
        self, kind: type[sdk.Input], address: Address, subscriber: Subscriber, registry: Registry | None
    ) -> None:
        self._session, self._registry = Session(kind, address, is_endless=True), registry
        self._is_sample = subscriber.is_sample
        self._note = f"position in {address}"
        self._options = digest_of(jsontext.encode(address.particulars(kind.neutral_options)))[:16]
        noted = subscriber.position.get(self._note)
        stored: list[Any] = jsontext.decode(noted) if noted else [self._options, None]
        self._noted_options, self._position = stored
        self._in_hand, self._positions = Messages(), list[Any]()
        self._delivered: list[Any] = []
        """Positions that the user's input has yet to be told of."""
        self._due = 0.0
        self.gives_up: str | None = None
        """If set, why the next message is to fail without being run."""
        self._may_owe = kind.acknowledge is not sdk.Input.acknowledge
        """Whether a kill may have come between the last delivery and its acknowledgement."""
        self.most_messages = MOST_MESSAGES

    def receive(self) -> Messages:
        if self._noted_options != self._options:
            raise Unavailable(
                f"{self._session.address}: its user or its options have changed, "
                "so the stored position may be another source's. "
                "Put them back; or list them in the connector's neutral_options, if the messages are the same."
            )
        if not self._positions and not self.rest_seconds:
            self._tell_of_delivery()
            self._in_hand, self._positions = self._run(self._read)
            self._due = 0 if self._positions else time.monotonic() + self._session.kind.poll_seconds
        return self._in_hand.given_up(self.gives_up) if self.gives_up else self._in_hand

    @property
    def rest_seconds(self) -> float:
        return max(0, self._due - time.monotonic())

    def _read(self, source: sdk.Input) -> tuple[Messages, list[Any]]:
        payloads, positions, faults = list[bytes](), list[Any](), dict[int, str]()
        size, deadline = 0, time.monotonic() + _GATHER_SECONDS
        for message, position in source.read(jsontext.copy_of(self._position)) or ():
            if self._may_owe and position is not None and plain(position) == self._position:
                self._delivered.append(position)
                continue
            if position is None or plain(position) == self._position:
                raise Misfit(
                    "read gave a message with no position of its own, which would come again and again"
                )
            try:
                payloads.append(_payload_of(message))
            except Misfit as misfit:
                faults[len(payloads)] = str(misfit.redacted)
                payloads.append(repr(message).encode(errors="backslashreplace"))
            positions.append(position)
            size += len(payloads[-1])
            if len(payloads) >= self.most_messages or size >= MOST_BYTES or time.monotonic() > deadline:
                break
        self._may_owe = False
        notes = {self._note: jsontext.as_json([self._options, plain(positions[-1])])} if positions else {}
        return Messages(payloads, faults=faults, notes=notes), positions

    def acknowledge(self) -> None:
        """An input that cannot be told now is told before it is next read."""
        if self._positions:
            _, self._position = jsontext.decode(self._in_hand.notes[self._note])
            self._delivered += self._positions
            self._in_hand, self._positions = Messages(), []
            with suppress(Unavailable):
                self._tell_of_delivery()

    def _tell_of_delivery(self) -> None:
        if self._delivered and not self._is_sample:
            self._run(lambda source: source.acknowledge(self._delivered[:]))
            self._delivered = []

    def _run(self, work: Callable[[sdk.Input], Result]) -> Result:
        if self._registry:
            self._registry.announce(f"{READING} {class_name(self._session.kind)}")
        result = self._session.run(work)
        if self._registry:
            self._registry.announce("")
        return result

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
