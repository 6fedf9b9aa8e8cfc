"""Inputs for what comes unasked: a broker's or a port's messages, and requests."""

from agent.connectors.contract import MOST_MESSAGES, POSITION, Messages, Receiver
from agent.connectors.plugged.input import PolledReceiver
from agent.engine.inputs import Delivery, Idle, Input
from agent.formats.reader import numbered
from agent.pipeline import Pipeline
from agent.pipeline.state.contract import Entries
from agent.runtime.feeds.reading import ArrivalReader, Posted
from agent.runtime.workers.messages import Suspicion

_RECORDS = "records"  # so far; failures are numbered on from there


class MessageInput(Input):
    """Messages as an input. The position has each stream's epoch and next offset, so a repeat is passed over."""

    def __init__(
        self, receiver: Receiver, name: str, field: str | None, pipeline: Pipeline, position: Entries
    ) -> None:
        self._receiver, self._name, self._pipeline = receiver, name, pipeline
        self._reader, self._position = ArrivalReader(field), dict(position)

    def take(self) -> Delivery | Idle:
        received = self._receiver.receive()
        messages, is_caught_up = self._new_among(received), self._receiver.is_caught_up_with(received)
        if not (messages.payloads or messages.notes):
            self._receiver.acknowledge()
            return Idle(self._receiver.rest_seconds, is_caught_up)
        delivery = self._reader.messages(messages, self._pipeline)._replace(is_caught_up=is_caught_up)
        count = int(self._position.get(_RECORDS, 0))
        batches = list(numbered(delivery.batches, count))
        changes = messages.notes | {_RECORDS: str(batches[-1].end if batches else count)}
        for stream, offset in dict(messages.offsets).items():
            changes[stream] = f"{messages.epochs[stream]} {offset + 1}"
        self._position |= changes
        return delivery._replace(batches=batches, name=self._name, position={POSITION: dict(changes)})

    def _new_among(self, messages: Messages) -> Messages:
        following = {stream: self._next_offset(stream, epoch) for stream, epoch in messages.epochs.items()}
        new = [
            place for place, (stream, offset) in enumerate(messages.offsets) if offset >= following[stream]
        ]
        return messages if len(new) == len(messages.offsets) else messages.only(new)

    def _next_offset(self, stream: str, epoch: str) -> int:
        stored_epoch, _, offset = self._position.get(stream, "").partition(" ")
        return int(offset) if stored_epoch == epoch else 0

    def acknowledge(self) -> None:
        self._receiver.acknowledge()


class PolledInput(MessageInput):
    """The messages of a user's input. The receiver is in the worker, and lasts only as long as the engine."""

    _receiver: PolledReceiver

    def heed(self, suspicion: Suspicion | None) -> None:
        self._receiver.most_messages = 1 if suspicion else MOST_MESSAGES
        self._receiver.gives_up = suspicion.gives_up if suspicion else None

    def close(self) -> None:
        self._receiver.close()


class HandedMessages(Receiver):
    """Messages that another process has received, and will acknowledge once it hears back."""

    def __init__(self) -> None:
        self.messages = Messages()

    def receive(self) -> Messages:
        return self.messages

    def acknowledge(self) -> None:
        self.messages = Messages()

    @property
    def backlog(self) -> int:
        return len(self.messages.payloads)


class RequestInput(Input):
    """Requests as an input. They have no position, as a sender keeps its request until the reply."""

    def __init__(self, name: str, field: str | None, pipeline: Pipeline) -> None:
        self._name, self._reader, self._pipeline = name, ArrivalReader(field), pipeline
        self.request: tuple[Posted, bytes] | None = None

    def take(self) -> Delivery | Idle:
        request, self.request = self.request, None
        if not request:
            return Idle(is_caught_up=True)
        return self._reader.posted(*request, self._pipeline)._replace(name=self._name, is_caught_up=True)
