"""A subscription, in a session that the broker keeps."""

import hashlib
import logging
import uuid
from typing import Any

import msgspec
from msgspec import Struct
from paho.mqtt.client import Client, MQTTMessage, MQTTv5, error_string, topic_matches_sub
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from agent.connectors.addresses import Address
from agent.connectors.contract import IDLE_SECONDS, MOST_BYTES, MOST_MESSAGES, Messages, Receiver, Subscriber
from agent.connectors.mqtt.link import Link
from agent.connectors.mqtt.topics import unshared

log = logging.getLogger("agent.feed")

TOPIC_FIELD = "mqtt_topic"

_STREAM = "mqtt"
_LINGER_SECONDS = 0.002
_ONLY_QOS_0 = "the broker grants only QoS 0, so what is published while the agent is away or busy may be lost"


class _Subscription(Struct):
    """It is noted in the feed's position, as a broker does not tell what a session is subscribed to."""

    client: str | None
    filter: str
    qos: int = 1


class MqttReceiver(Receiver):
    """With no name, it has no session, and gets only what is published while it runs."""

    def __init__(self, address: Address, subscriber: Subscriber) -> None:
        self._link = Link(address, "client")
        # A sample must not take the messages of a feed that shares the subscription.
        topic = unshared(address.path) if subscriber.is_sample else address.path
        self._name = subscriber.name
        usual = self._usual_client(topic)
        self._wanted = _Subscription(
            None if subscriber.is_sample else address.options.get("client", usual), topic
        )
        self.metadata = (TOPIC_FIELD,) if {"#", "+"} & set(topic.split("/")) else ()
        self._note = "subscription at {}:{}".format(*self._link.place)
        noted = subscriber.position.get(self._note)
        self._known = self._noted = msgspec.json.decode(noted, type=_Subscription) if noted else None
        self._came: list[MQTTMessage] = []
        self._wanted_of_those: list[MQTTMessage] = []
        self._size, self._count, self._epoch = 0, 0, uuid.uuid4().hex
        self._skips_retained = False
        self._has_said_strays = False

    def _usual_client(self, topic: str) -> str | None:
        return self._name and f"{self._name}-{hashlib.sha256(topic.encode()).hexdigest()[:6]}"

    def receive(self) -> Messages:
        if self._link.client is None and not self._came:
            self._connect()
        if self._link.client:
            self._gather()
        came, notes = self._wanted_of_those, {}
        if self._known != self._noted:
            notes[self._note] = msgspec.json.encode(self._known).decode()
        if not (came or notes):
            return Messages()
        numbers = range(self._count, self._count + len(came))
        return Messages(
            [bytes(message.payload) for message in came],
            [(_STREAM, number) for number in numbers],
            {_STREAM: self._epoch},
            metadata=[{TOPIC_FIELD: message.topic} for message in came] if self.metadata else [],
            notes=notes,
        )

    def _gather(self) -> None:
        seconds = IDLE_SECONDS
        while len(self._came) < MOST_MESSAGES and self._size < MOST_BYTES:
            count = len(self._came)
            if code := self._link.serve(seconds):
                self._link.close()
                if not self._came:
                    raise self._link.broken(error_string(code))
            if len(self._came) == count:
                break
            seconds = _LINGER_SECONDS

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        self._came.append(message)
        self._size += len(message.payload)
        if not topic_matches_sub(unshared(self._wanted.filter), message.topic):
            if not self._has_said_strays:
                log.warning(
                    "%s: the session has messages of an earlier topic. They are dropped.", self._link.address
                )
            self._has_said_strays = True
        elif not (self._skips_retained and message.retain and not message.dup):
            self._wanted_of_those.append(message)

    def _connect(self) -> None:
        link, known, wanted = self._link, self._known, self._wanted
        moved_from = known if known and known.filter != wanted.filter else None
        if moved_from:
            self._end_session_of(moved_from)
        self._skips_retained = False
        client = link.connect(wanted.client, self._on_message)
        if moved_from and moved_from.client == wanted.client:
            self._unsubscribe(client, moved_from.filter)
        # Under 3.1.1, each SUBSCRIBE brings the retained messages again.
        would_repeat = link.protocol != MQTTv5 and link.has_session and not moved_from
        if not (would_repeat and known == wanted):
            self._skips_retained = would_repeat
            self._known = _Subscription(wanted.client, wanted.filter, self._subscribe(client))
            self.problem = None if self._known.qos else link.address.sentence(_ONLY_QOS_0)

    def _end_session_of(self, old: _Subscription) -> None:
        """If it was named after its topic. One that the operator named may now be another feed's."""
        if old.client and old.client == self._usual_client(old.filter) != self._wanted.client:
            self._link.connect(old.client, ends_session=True)
            self._link.close()

    def _unsubscribe(self, client: Client, topic: str) -> None:
        answers: list[object] = []
        client.on_unsubscribe = lambda *answer: answers.append(answer)
        client.unsubscribe(topic)
        self._link.serve_until(lambda: bool(answers))

    def _subscribe(self, client: Client) -> int:
        """Gives the QoS that the broker grants."""
        answers: list[ReasonCode] = []
        client.on_subscribe = lambda _, __, ___, reasons, ____: answers.extend(reasons)
        once = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        topic = self._wanted.filter
        try:
            client.subscribe((topic, once) if self._link.protocol == MQTTv5 else (topic, 1))
        except ValueError as error:
            raise self._link.broken(error) from None
        self._link.serve_until(lambda: bool(answers))
        if answers[0].is_failure:
            raise self._link.broken(f"the broker refuses the subscription: {answers[0]}")
        return int(answers[0].value)

    def acknowledge(self) -> None:
        if client := self._link.client:
            for message in self._came:
                client.ack(message.mid, message.qos)
        self._count += len(self._wanted_of_those)
        self._came, self._wanted_of_those, self._size, self._noted = [], [], 0, self._known

    @property
    def backlog(self) -> int:
        """MQTT does not tell what waits at the broker."""
        return len(self._came)

    def close(self) -> None:
        self._link.close()
