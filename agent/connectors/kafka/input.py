"""A member of a consumer group.

The feed's store has the true offsets, and the group's may be a batch behind. Each commit to the group carries the
name of an epoch. An operator's reset of the offsets drops that name, and the stored ones then no longer count.
"""

import logging
import re
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from agent.connectors.contract import (
    IDLE_SECONDS,
    MOST_BYTES,
    MOST_MESSAGES,
    TIMEOUT_SECONDS,
    Messages,
    Receiver,
    Subscriber,
)
from agent.connectors.kafka.connection import Connection
from agent.errors import Unavailable
from agent.values.addresses import Address

log = logging.getLogger("agent.feed")

_AT_A_TIME = 500  # messages; few, so that large ones cannot make a delivery much larger than its bound
_LINGER_SECONDS = 0.02  # of waiting for each message after a delivery's first
_GATHER_SECONDS = 0.2  # of waiting for them all
_SAMPLED = 2000  # from the end of each partition
_EPOCH = re.compile("agent-[0-9a-f]{16}")
_FROM_THE_END = ("latest", "largest", "end")
_CONFLUENT = re.compile(rb"\0\0...", re.DOTALL)  # a magic byte, and a schema's id in four
_IS_CONFLUENT = (
    "the message is in Confluent's wire format (a schema registry's id, then Avro, Protobuf or JSON), "
    "which the agent does not read"
)
_ASKING_SECONDS = 1  # between questions to an idle cluster, if `checks_the_line`


@dataclass
class _Partition:
    epoch: str
    acknowledged: int
    received: int
    """`acknowledged` and `received` are each the offset of the next message."""


class KafkaReceiver(Receiver):
    """A subscriber with no name joins no group and commits nothing."""

    def __init__(self, address: Address, subscriber: Subscriber) -> None:
        self._connection, self._subscriber = Connection(address, "group"), subscriber
        self._group = None if subscriber.is_sample else address.options.get("group", subscriber.name)
        self._reset = address.options.get("auto.offset.reset", "earliest")
        usual: dict[str, Any] = {"queued.max.messages.kbytes": 16_384, "fetch.queue.backoff.ms": 20}
        if address.options.get("group.protocol") != "consumer":  # under which the broker sets this
            # A killed agent's partitions lie idle for so long.
            usual["session.timeout.ms"] = 1000 * TIMEOUT_SECONDS
        fixed = {
            "group.id": self._group or address.options.get("group", "agent-sample"),
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            # `latest` only says where a new group starts. After retention, it would skip what is still there.
            "auto.offset.reset": "earliest" if self._reset in _FROM_THE_END else self._reset,
        }
        self._consumer = self._connection.client(Consumer, usual, fixed)
        self._has_started, self._heard_at = False, 0.0
        self._error: KafkaError | None = None
        self._partitions: dict[int, _Partition] = {}
        self._unacknowledged: list[Any] = []
        """Messages are kept until they are acknowledged, so that a failure in taking more cannot lose them."""

    def receive(self) -> Messages:
        try:
            if not self._has_started:
                self._start()
            self._gather()
            error, self._error = self._error, None
            if error and not self._unacknowledged:
                raise self._connection.unavailable(error)
            if self._unacknowledged:
                self._heard_at = time.monotonic()
            elif not self._connection.is_connected or self._is_time_to_ask:
                self._connection.partitions(self._consumer, may_poll=False)
                self._heard_at = time.monotonic()
        except KafkaException as failure:
            raise self._connection.unavailable(failure.args[0]) from None
        return self._messages() if self._unacknowledged else Messages()

    @property
    def _is_time_to_ask(self) -> bool:
        return self.checks_the_line and time.monotonic() - self._heard_at > _ASKING_SECONDS

    def _messages(self) -> Messages:
        payloads = [message.value() or b"" for message in self._unacknowledged]
        streams = {number: self._stream(number) for number in self._partitions}
        return Messages(
            payloads,
            [(streams[message.partition()], message.offset()) for message in self._unacknowledged],
            {streams[number]: partition.epoch for number, partition in self._partitions.items()},
            faults={
                place: _IS_CONFLUENT for place, payload in enumerate(payloads) if _CONFLUENT.match(payload)
            },
        )

    def _stream(self, partition: int) -> str:
        return f"{self._connection.address} {self._group} {partition}"

    def _gather(self) -> None:
        came = self._consume(IDLE_SECONDS)
        size, deadline = sum(map(len, came)), time.monotonic() + _GATHER_SECONDS
        while came and time.monotonic() < deadline:
            if len(self._unacknowledged) >= MOST_MESSAGES or size >= MOST_BYTES:
                break
            came = self._consume(_LINGER_SECONDS)
            size += sum(map(len, came))

    def _consume(self, seconds: float) -> list[Any]:
        """Take the messages that are ready, or else wait so long for one."""
        came = self._consumer.consume(_AT_A_TIME, 0) or self._consumer.consume(1, seconds)
        self._error = next(filter(None, (message.error() for message in came)), self._error)
        sound = [message for message in came if not message.error()]
        for message in sound:
            self._add(message)
        return sound

    def _add(self, message: Any) -> None:
        number, offset = message.partition(), message.offset()
        if (partition := self._partitions.get(number)) is None:
            return  # it was revoked during the same call, and its next owner starts from the group's offset
        if offset > partition.received:
            oldest, _ = self._watermarks(number, is_cached=True)
            self._note_loss(number, partition.received, min(offset, oldest))
        elif offset < partition.received:
            log.warning("%s: partition %d went back to offset %d.", self._connection.address, number, offset)
            partition.epoch = _new_epoch()
        partition.received = offset + 1
        self._unacknowledged.append(message)

    def _note_loss(self, number: int, wanted: int, oldest: int) -> None:
        """Count the messages that retention took. Other gaps are transactions' markers, or come of compaction."""
        if oldest > wanted:
            self.lost += oldest - wanted
            log.warning(
                "%s: retention took %d messages of partition %d before they were read.",
                *(self._connection.address, oldest - wanted, number),
            )

    def _topic_partition(self, partition: int, *offset: Any) -> TopicPartition:
        return TopicPartition(self._connection.topic, partition, *offset)

    def _watermarks(self, partition: int, is_cached: bool = False) -> tuple[int, int]:
        first, end = self._consumer.get_watermark_offsets(
            self._topic_partition(partition), TIMEOUT_SECONDS, is_cached
        )
        return first, end

    def _start(self) -> None:
        numbers = self._connection.partitions(self._consumer)
        if self._group:
            self._check_group([each for each in numbers if self._stream(each) in self._subscriber.position])
            self._consumer.subscribe(
                [self._connection.topic], on_assign=self._on_assign, on_revoke=self._on_revoke
            )
        else:
            for number, (first, end) in zip(numbers, map(self._watermarks, numbers), strict=True):
                start = max(first, end - _SAMPLED) if self._subscriber.is_sample else first
                self._partitions[number] = _Partition(_new_epoch(), start, start)
            self._consumer.assign(
                [self._topic_partition(number, each.received) for number, each in self._partitions.items()]
            )
        self._has_started = True

    def _check_group(self, read_before: list[int]) -> None:
        """Hold the feed if the group has lost its offsets.

        This comes before joining the group, as its offsets can only be set while it has no member.
        """
        if not read_before:
            return
        committed = self._consumer.committed(list(map(self._topic_partition, read_before)), TIMEOUT_SECONDS)
        if forgotten := [each.partition for each in committed if each.offset < 0]:
            offsets = {each: self._subscriber.position[self._stream(each)].split()[-1] for each in forgotten}
            raise Unavailable(
                self._connection.address.sentence(
                    f"the group {self._group} has lost its offsets, or the topic is a new one. This feed had got to "
                    f"{', '.join(f'{offset} in partition {each}' for each, offset in offsets.items())}. "
                    "Set the offsets with kafka-consumer-groups, or name another group to read all again"
                )
            )

    def _on_assign(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        """The starting offsets are committed at once, or a restart would choose them anew."""
        try:
            committed = consumer.committed(assigned, TIMEOUT_SECONDS) if assigned else []
            self._partitions |= {each.partition: self._starting_from(each) for each in committed}
            self._commit([each.partition for each in committed], is_awaited=True)
        except KafkaException:
            self._has_started = False  # the subscription is made again
            consumer.unsubscribe()
            raise

    def _starting_from(self, committed: TopicPartition) -> _Partition:
        first, end = self._watermarks(committed.partition)
        if committed.offset < 0:
            if self._reset == "error":
                raise KafkaException(KafkaError(KafkaError._AUTO_OFFSET_RESET, "the group has no offset"))
            start = end if self._reset in _FROM_THE_END else first
            return _Partition(_new_epoch(), start, start)
        ours = _EPOCH.fullmatch(committed.metadata or "")
        epoch = ours[0] if ours else _new_epoch()
        return _Partition(epoch, committed.offset, committed.offset)

    def _on_revoke(self, consumer: Consumer, revoked: list[TopicPartition]) -> None:
        """The partitions' next owner starts from what was acknowledged."""
        numbers = {each.partition for each in revoked} & self._partitions.keys()
        with suppress(KafkaException):
            self._commit(sorted(numbers), is_awaited=True)
        self._unacknowledged = [
            message for message in self._unacknowledged if message.partition() not in numbers
        ]
        self._partitions = {
            number: each for number, each in self._partitions.items() if number not in numbers
        }

    def _commit(self, numbers: list[int], is_awaited: bool) -> None:
        partitions = self._partitions
        offsets = [
            self._topic_partition(each, partitions[each].acknowledged, partitions[each].epoch)
            for each in numbers
        ]
        if offsets:
            self._consumer.commit(offsets=offsets, asynchronous=not is_awaited)  # type: ignore[call-overload]

    def acknowledge(self) -> None:
        moved = [number for number, each in self._partitions.items() if each.received != each.acknowledged]
        for number in moved:
            self._partitions[number].acknowledged = self._partitions[number].received
        self._unacknowledged = []
        if self._group:
            with suppress(KafkaException):
                self._commit(moved, is_awaited=False)

    @property
    def backlog(self) -> int:
        """Counted from the brokers' last answers."""
        ahead = (
            self._watermarks(number, is_cached=True)[1] - each.acknowledged
            for number, each in self._partitions.items()
        )
        return sum(max(0, each) for each in ahead)

    def is_caught_up_with(self, messages: Messages) -> bool:
        """Judged by the consumer's positions, which also pass transactions' markers. False while it joins its group."""
        with suppress(KafkaException):
            places = self._consumer.position(list(map(self._topic_partition, self._partitions)))
            return bool(places) and all(self._is_at_the_end(each.partition, each.offset) for each in places)
        return False

    def _is_at_the_end(self, partition: int, offset: int) -> bool:
        end = self._watermarks(partition, is_cached=True)[1]
        return 0 <= end <= max(offset, self._partitions[partition].received)

    def close(self) -> None:
        self._consumer.close()


def _new_epoch() -> str:
    return f"agent-{uuid.uuid4().hex[:16]}"
