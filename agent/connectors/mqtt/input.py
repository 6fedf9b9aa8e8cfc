"""A subscription, in a session that the broker keeps."""

import hashlib
import time
import uuid
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from paho.mqtt.client import Client, MQTTMessage, MQTTv5, error_string, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from agent.connectors.contract import IDLE_SECONDS, MOST_BYTES, MOST_MESSAGES, Messages, Receiver, Subscriber
from agent.connectors.mqtt.link import Link
from agent.connectors.mqtt.topics import unshared
from agent.values.addresses import Address

TOPIC_FIELD = "mqtt_topic"

_STREAM = "mqtt"
_LINGER_SECONDS = 0.002
_NO_BACKLOG_SECONDS = 0.02  # of waiting for one batch's messages
_LONGEST_BACKLOG = 30  # seconds
_FEWEST_IN_FLIGHT = 10  # that brokers usually allow
_ONLY_QOS_0 = "the broker grants only QoS 0, so what is published while the agent is away or busy may be lost"
_STRAY = "the message is of the topic {!r}, which the session is left with from an earlier subscription"


class _Subscription(Struct):
    """A subscription, as the feed's position notes it. A broker does not tell what a session is subscribed to."""

    client: str | None
    filter: str
    is_past_retained: bool = False
    """Under 3.1.1, each SUBSCRIBE brings the retained messages again. They are skipped once all have come."""


class MqttReceiver(Receiver):
    """A subscriber with no name has no session, and gets only what is published while it runs."""

    def __init__(self, address: Address, subscriber: Subscriber) -> None:
        self._link, self._name = Link(address, "client"), subscriber.name
        # A sample must not take the messages of a feed that shares the subscription.
        self._filter = unshared(address.path) if subscriber.is_sample else address.path
        usual = self._usual_client(self._filter)
        self._client = None if subscriber.is_sample else address.options.get("client", usual)
        self.metadata = (TOPIC_FIELD,) if {"#", "+"} & set(self._filter.split("/")) else ()
        self._note = "subscription at {}:{}".format(*self._link.place)
        noted = subscriber.position.get(self._note)
        self._noted = msgspec.json.decode(noted, type=_Subscription) if noted else None
        # With no state to tell, a session that the broker has kept is taken to have had its retained messages.
        unknown = _Subscription(self._client, self._filter, is_past_retained=not subscriber.has_state)
        self._subscription = self._noted or unknown
        self._unacknowledged: list[MQTTMessage] = []
        self._size, self._count, self._epoch = 0, 0, uuid.uuid4().hex
        self._quiet_since, self._is_quiet = 0.0, False
        self._has_waited = self._is_cut_short = False
        self._cut_short_at = self._caught_up_at = 0.0
        self._most_at_a_time = _FEWEST_IN_FLIGHT

    def _usual_client(self, topic: str) -> str | None:
        return self._name and f"{self._name}-{hashlib.sha256(topic.encode()).hexdigest()[:6]}"

    def receive(self) -> Messages:
        if self._link.client is None and not self._unacknowledged:
            self._connect()
        if self._link.client:
            self._gather()
        self._is_quiet = not self._unacknowledged and time.monotonic() - self._quiet_since >= IDLE_SECONDS
        came, notes = list(filter(self._is_new, self._unacknowledged)), {}
        if (subscription := self._subscription_after_these()) != self._noted:
            notes[self._note] = msgspec.json.encode(subscription).decode()
        return self._messages_of(came, notes) if came or notes else Messages()

    def _messages_of(self, came: list[MQTTMessage], notes: dict[str, str]) -> Messages:
        numbers = range(self._count, self._count + len(came))
        return Messages(
            [bytes(message.payload) for message in came],
            [(_STREAM, number) for number in numbers],
            {_STREAM: self._epoch},
            metadata=[{TOPIC_FIELD: message.topic} for message in came] if self.metadata else [],
            faults={
                place: _STRAY.format(each.topic) for place, each in enumerate(came) if self._is_stray(each)
            },
            notes=notes,
        )

    def _is_new(self, message: MQTTMessage) -> bool:
        may_repeat = self._link.protocol != MQTTv5 and self._subscription.is_past_retained
        return not (may_repeat and message.retain and not message.dup)

    def _is_stray(self, message: MQTTMessage) -> bool:
        return not topic_matches_sub(unshared(self._filter), message.topic)

    def _subscription_after_these(self) -> _Subscription:
        """The retained messages come first, so they are over when a live one has come, or none for a moment."""
        if self._is_quiet or any(not (each.retain or self._is_stray(each)) for each in self._unacknowledged):
            return replace(self._subscription, is_past_retained=True)
        return self._subscription

    def _gather(self) -> None:
        """The wait ends after a moment even if messages never pause, so that steps are told the time."""
        started, worked = time.monotonic(), time.thread_time()
        self._is_cut_short = True
        while len(self._unacknowledged) < MOST_MESSAGES and self._size < MOST_BYTES:
            count, left = len(self._unacknowledged), started + IDLE_SECONDS - time.monotonic()
            if left <= 0:
                self._is_cut_short = count > 0
                break
            if code := self._link.loop(_LINGER_SECONDS if count else left):
                self._link.close()
                if not self._unacknowledged:
                    raise self._link.failure(error_string(code))
                break
            # With no message yet, the link may only have sent acknowledgements, or had a ping answered.
            if count and count == len(self._unacknowledged):
                self._is_cut_short = count >= self._most_at_a_time
                break
        self._has_waited = time.monotonic() - started - (time.thread_time() - worked) >= _NO_BACKLOG_SECONDS

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        self._link.heard_at = time.monotonic()
        self._unacknowledged.append(message)
        self._size += len(message.payload)

    def _connect(self) -> None:
        link, old = self._link, self._subscription
        has_moved = old.filter != self._filter
        if has_moved:
            self._end_session_of(old)
        client = link.connect(self._client, self._on_message)
        if has_moved and old.client == self._client:
            link.unsubscribe(old.filter)
        goes_on = link.has_session and (old.client, old.filter) == (self._client, self._filter)
        self._subscription = _Subscription(self._client, self._filter, goes_on and old.is_past_retained)
        self.problem = None if self._subscribe(client) else link.address.sentence(_ONLY_QOS_0)
        self._quiet_since = self._caught_up_at = time.monotonic()

    def _end_session_of(self, old: _Subscription) -> None:
        """End a session that was named after its topic. One that the operator named may now be another feed's."""
        if old.client and old.client == self._usual_client(old.filter) != self._client:
            self._link.connect(old.client, ends_session=True)
            self._link.close()

    def _subscribe(self, client: Client) -> int:
        """Gives the QoS that the broker grants."""
        answers: list[ReasonCode] = []
        client.on_subscribe = lambda _, __, ___, reasons, ____: answers.extend(reasons)
        once = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        topic = self._filter
        try:
            client.subscribe((topic, once) if self._link.protocol == MQTTv5 else (topic, 1))
        except ValueError as error:
            raise self._link.failure(error) from None
        self._link.loop_until(lambda: bool(answers))
        if answers[0].is_failure:
            raise self._link.failure(f"the broker refuses the subscription: {answers[0]}")
        return int(answers[0].value)

    def acknowledge(self) -> None:
        if client := self._link.client:
            for message in self._unacknowledged:
                client.ack(message.mid, message.qos)
        self._count += len(self._unacknowledged)
        self._most_at_a_time = max(self._most_at_a_time, len(self._unacknowledged))
        self._subscription = self._noted = self._subscription_after_these()
        if self._unacknowledged:
            self._unacknowledged, self._size, self._quiet_since = [], 0, time.monotonic()

    @property
    def backlog(self) -> int:
        """MQTT does not tell what waits at the broker."""
        return len(self._unacknowledged)

    def is_caught_up_with(self, messages: Messages) -> bool:
        """A guess: a broker sends a backlog with no pause, and mostly as many messages at a time as may be in flight.

        Heavy traffic may look the same for good. A backlog is read faster than it was written, so after a while
        the time counts all the same: a key that has not come in it was quiet for at least as long.
        """
        now = time.monotonic()
        self._cut_short_at = now if self._is_cut_short else self._cut_short_at
        if self._has_waited or now - self._cut_short_at >= IDLE_SECONDS:
            self._caught_up_at = now
        is_there = self._link.is_alive() if self.checks_the_line else self._link.client is not None
        return is_there and not 0 < now - self._caught_up_at < _LONGEST_BACKLOG

    def close(self) -> None:
        self._link.close()
