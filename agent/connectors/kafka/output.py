"""A JSON message for each event."""

from functools import partial

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from agent.connectors.contract import TIMEOUT_SECONDS
from agent.connectors.kafka.connection import Connection
from agent.engine.outputs import BatchId, Buffered
from agent.errors import Misfit
from agent.schema import Field, Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.addresses import Address
from agent.values.columns import Events

_MISFITS = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.INVALID_RECORD, KafkaError.RECORD_LIST_TOO_LARGE)
"""The errors that blame a message, and not the brokers."""
_MOST_BYTES = 1_000_000  # in a message
_USUAL = {
    "enable.idempotence": True,
    "message.timeout.ms": 1000 * TIMEOUT_SECONDS,
    "message.max.bytes": _MOST_BYTES,
    "partitioner": "murmur2_random",  # as Java's producers, so that a key has one partition whoever sends it
}
_FIXED = {"acks": "all", "queue.buffering.max.messages": 0}

_Message = tuple[bytes, bytes | None]
"""A value and its key."""


class KafkaOutput(Buffered[_Message]):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._connection = Connection(address, "key_field")
        self._key = Field(address.options["key_field"]) if "key_field" in address.options else None
        self._producer = self._connection.client(Producer, _USUAL, _FIXED)
        self._most_bytes = int(address.options.get("message.max.bytes", _MOST_BYTES))

    def prepare(self, schema: Schema) -> None:
        if not self._connection.is_connected:
            self._connection.partitions(self._producer)

    def write(self, events: Events) -> Refused:
        refused = {}
        for place, event in enumerate(events):
            value, key = jsontext.encode(event), self._key.get(event) if self._key else None
            if len(value) > self._most_bytes:
                refused[place] = _refusal(KafkaError(KafkaError.MSG_SIZE_TOO_LARGE))
            else:
                self.written.append((value, None if key is None else jsontext.as_text(key).encode()))
        return refused

    def send(self, written: list[_Message], batch: BatchId) -> Refused:
        errors = self._produce(written)
        if len(errors) > 1:  # a broker refuses a whole request for one of its messages
            errors = {place: error for place in errors for error in self._produce([written[place]]).values()}
        return {place: _refusal(error) for place, error in errors.items()}

    def _produce(self, messages: list[_Message]) -> dict[int, KafkaError]:
        errors: dict[int, KafkaError] = {}

        def note(place: int, error: KafkaError | None, message: Message | None) -> None:
            if error:
                errors[place] = error

        for place, (value, key) in enumerate(messages):
            try:
                self._producer.produce(self._connection.topic, value, key, on_delivery=partial(note, place))
            except KafkaException as failure:
                note(place, failure.args[0], None)
        self._producer.flush()
        if other := next((error for error in errors.values() if error.code() not in _MISFITS), None):
            # An idempotent producer may be beyond repair.
            self._producer = self._connection.client(Producer, _USUAL, _FIXED)
            raise self._connection.unavailable(other)
        return errors


def _refusal(error: KafkaError) -> Misfit:
    return Misfit(f"Kafka refuses the event: {error.str()}", f"Kafka refuses the event: {error.name()}")
