"""Kafka, through librdkafka."""

import logging
from contextlib import suppress
from functools import partial
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition

from agent.connectors.addresses import Address
from agent.connectors.contract import (
    MOST_BYTES,
    MOST_MESSAGES,
    TIMEOUT_SECONDS,
    Input,
    Messages,
    Output,
    Progress,
    Unavailable,
    waits,
)
from agent.errors import AgentError, Misfit
from agent.schema import Field, Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.columns import Events, as_dicts
from agent.values.jsontext import Event

_OPTIONS = {
    "ca": "ssl.ca.location",
    "cert": "ssl.certificate.location",
    "key": "ssl.key.location",
    "mechanism": "sasl.mechanism",
}
_OF_A_MESSAGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.INVALID_RECORD, KafkaError.RECORD_LIST_TOO_LARGE)
_AT_A_TIME = 500  # messages; few, so that large ones cannot make a delivery much larger than its bound
_ANSWER_SECONDS = 3
_SAMPLED = 2000  # from the end of each partition

# librdkafka's own log repeats each failure many times a second. What matters comes through `error_cb`.
_QUIET = logging.Logger("librdkafka")
_QUIET.addHandler(logging.NullHandler())


class _Connection:
    """What a consumer and a producer share: their settings, and finding out why the brokers do not answer."""

    def __init__(self, address: Address, own_option: str) -> None:
        self.address, self.topic = address, address.path
        self.is_sound, self._reason = False, ""
        passed_on = {name: value for name, value in address.options.items() if "." in name}
        address.check_options([own_option, *_OPTIONS, *passed_on])
        if not (address.hosts and self.topic):
            raise AgentError(
                "A kafka:// URL needs a broker and a topic, as in kafka://127.0.0.1:9092/orders."
            )
        named = {
            setting: address.options[name] for name, setting in _OPTIONS.items() if name in address.options
        }
        transport = "ssl" if address.scheme == "kafkas" or named.keys() - {"sasl.mechanism"} else "plaintext"
        self._settings: dict[str, Any] = {"bootstrap.servers": address.hosts, "security.protocol": transport}
        if address.user:
            self._settings |= {
                "security.protocol": f"sasl_{transport}",
                "sasl.mechanism": "PLAIN",
                "sasl.username": address.user,
                "sasl.password": address.password or "",
            }
        self._settings |= named | passed_on

    def settings(self, usual: dict[str, Any], fixed: dict[str, Any]) -> dict[str, Any]:
        """The URL may change the usual ones. The fixed ones are what delivery rests on."""
        return usual | self._settings | fixed | {"error_cb": self.note, "logger": _QUIET}

    def note(self, error: KafkaError) -> None:
        self.is_sound = False
        if error.code() != KafkaError._ALL_BROKERS_DOWN or not self._reason:
            self._reason = error.str()

    def partitions(self, client: Consumer | Producer, may_poll: bool = True) -> list[int]:
        """Polling brings the reason for a failure, but could take a consumer's message."""
        try:
            topic = client.list_topics(self.topic, timeout=_ANSWER_SECONDS).topics[self.topic]
        except KafkaException as failure:
            if may_poll:
                client.poll(0)
            raise self.unavailable(failure.args[0]) from None
        if topic.error:
            raise Unavailable(self.address.sentence(topic.error.str()))
        self.is_sound, self._reason = True, ""
        return list(topic.partitions)

    def unavailable(self, error: KafkaError) -> Unavailable:
        self.is_sound = False
        return Unavailable(self.address.sentence(self._reason or error.str()))


class KafkaInput(Input):
    """With no name, it joins no group and commits nothing."""

    def __init__(self, address: Address, name: str | None, is_sample: bool) -> None:
        self._connection, self._is_sample = _Connection(address, "group"), is_sample
        self._group = None if is_sample else address.options.get("group", name)
        usual = {
            "auto.offset.reset": "earliest",
            "session.timeout.ms": 1000 * TIMEOUT_SECONDS,  # for which a killed agent's partitions lie idle
            "queued.max.messages.kbytes": 16_384,
            "fetch.queue.backoff.ms": 20,
        }
        fixed = {
            "group.id": self._group or address.options.get("group", "agent-sample"),
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
        }
        try:
            self._consumer = Consumer(self._connection.settings(usual, fixed))
        except KafkaException as failure:
            raise AgentError(address.sentence(failure.args[0].str())) from None
        self._has_started = False
        self._trouble: KafkaError | None = None
        self._payloads: list[bytes] = []
        """Kept until they are acknowledged, so that a failure in taking more cannot lose them."""
        self._taken: dict[int, int] = {}
        self._acknowledged: dict[int, int] = {}
        """By partition, the offsets of the next messages."""

    def take(self) -> Messages:
        payloads, size = self._payloads, 0
        for seconds in waits():
            if not (came := self._consume(seconds)):
                break
            for message in came:
                self._acknowledged.setdefault(message.partition(), message.offset())
                self._taken[message.partition()] = message.offset() + 1
            payloads += [message.value() or b"" for message in came]
            size += sum(map(len, came))
            if len(payloads) >= MOST_MESSAGES or size >= MOST_BYTES:
                break
        trouble, self._trouble = self._trouble, None
        if trouble and not payloads:
            raise self._connection.unavailable(trouble)
        if not (payloads or self._connection.is_sound):
            self._reach()
        return Messages(payloads[:])

    def _consume(self, seconds: float) -> list[Any]:
        came = self._consumer.consume(_AT_A_TIME, 0) or self._consumer.consume(1, seconds)
        self._trouble = next(filter(None, (message.error() for message in came)), self._trouble)
        return [message for message in came if not message.error()]

    def _reach(self) -> None:
        try:
            partitions = self._connection.partitions(self._consumer, may_poll=not self._has_started)
            if not self._has_started:
                self._start(partitions)
                self._has_started = True
        except KafkaException as failure:
            raise self._connection.unavailable(failure.args[0]) from None

    def _start(self, partitions: list[int]) -> None:
        topic = self._connection.topic
        if self._group:
            self._consumer.subscribe([topic], on_revoke=self._forget)
        else:
            self._consumer.assign(
                [TopicPartition(topic, each, self._first_offset(each)) for each in partitions]
            )

    def _first_offset(self, partition: int) -> int:
        place = TopicPartition(self._connection.topic, partition)
        first, end = self._consumer.get_watermark_offsets(place, TIMEOUT_SECONDS)
        return max(first, end - _SAMPLED) if self._is_sample else first

    def _forget(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Their next owner starts from what was acknowledged."""
        for each in partitions:
            self._taken.pop(each.partition, None)
            self._acknowledged.pop(each.partition, None)

    def acknowledge(self, progress: Progress | None) -> None:
        if self._group and self._taken != self._acknowledged:
            offsets = [TopicPartition(self._connection.topic, *each) for each in self._taken.items()]
            with suppress(KafkaException):
                self._consumer.commit(offsets=offsets, asynchronous=True)
        self._acknowledged, self._payloads = dict(self._taken), []

    @property
    def backlog(self) -> int:
        """As of the brokers' last answers."""
        ends = {
            partition: self._consumer.get_watermark_offsets(
                TopicPartition(self._connection.topic, partition), cached=True
            )[1]
            for partition in self._acknowledged
        }
        return sum(max(0, end - self._acknowledged[partition]) for partition, end in ends.items())

    def close(self) -> None:
        self._consumer.close()


class KafkaOutput(Output):
    def __init__(self, address: Address) -> None:
        self._connection = _Connection(address, "key_field")
        self._key = Field(address.options["key_field"]) if "key_field" in address.options else None
        self._producer = self._new_producer()

    def _new_producer(self) -> Producer:
        usual = {"enable.idempotence": True, "message.timeout.ms": 1000 * TIMEOUT_SECONDS}
        try:
            return Producer(
                self._connection.settings(usual, {"acks": "all", "queue.buffering.max.messages": 0})
            )
        except KafkaException as failure:
            raise AgentError(self._connection.address.sentence(failure.args[0].str())) from None

    def prepare(self, schema: Schema) -> None:
        if not self._connection.is_sound:
            self._connection.partitions(self._producer)

    def write(self, events: Events) -> Refused:
        errors = self._send(as_dicts(events))
        if len(errors) > 1:  # a broker refuses a whole request for one of its messages
            errors = {place: error for place in errors for error in self._send([events[place]]).values()}
        return {
            place: Misfit.without_values(f"Kafka refuses the event: {error.str()}")
            for place, error in errors.items()
        }

    def _send(self, events: list[Event]) -> dict[int, KafkaError]:
        errors: dict[int, KafkaError] = {}

        def note(place: int, error: KafkaError | None, message: Message | None) -> None:
            if error:
                errors[place] = error

        for place, event in enumerate(events):
            key = self._key.get(event) if self._key else None
            try:
                self._producer.produce(
                    self._connection.topic,
                    jsontext.encode(event),
                    None if key is None else jsontext.as_text(key),
                    on_delivery=partial(note, place),
                )
            except KafkaException as failure:
                note(place, failure.args[0], None)
        self._producer.flush()
        if other := next((error for error in errors.values() if error.code() not in _OF_A_MESSAGE), None):
            self._producer = self._new_producer()  # an idempotent one may be beyond repair
            raise self._connection.unavailable(other)
        return errors
