"""A subscription, in a session that the broker keeps."""

import hashlib
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, error_string
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from agent.connectors.addresses import Address
from agent.connectors.contract import (
    IDLE_SECONDS,
    MOST_BYTES,
    MOST_MESSAGES,
    Input,
    Messages,
    Progress,
)
from agent.connectors.mqtt.link import Link

TOPIC_FIELD = "mqtt_topic"


class MqttInput(Input):
    """With no name, it has no session, and gets only what is published while it runs."""

    def __init__(self, address: Address, name: str | None, is_sample: bool) -> None:
        self._link, self._filter = Link(address, "client"), address.path
        if is_sample and self._filter.startswith("$share/"):
            self._filter = self._filter.split("/", 2)[-1]  # or it would take the feed's own messages
        # A session keeps its subscriptions, so one for another topic must be another session.
        usual = name and f"{name}-{hashlib.sha256(self._filter.encode()).hexdigest()[:6]}"
        self._name = None if is_sample else address.options.get("client", usual)
        self.metadata = (TOPIC_FIELD,) if {"#", "+"} & set(self._filter.split("/")) else ()
        self._came: list[MQTTMessage] = []
        self._size = 0

    def take(self) -> Messages:
        if self._link.client is None:
            self._came, self._size = [], 0
            self._subscribe(self._link.connect(self._name, self._on_message))
        seconds = IDLE_SECONDS
        while len(self._came) < MOST_MESSAGES and self._size < MOST_BYTES:
            count = len(self._came)
            if code := self._link.serve(seconds):
                self._link.close()
                if not self._came:
                    raise self._link.broken(error_string(code))
            if len(self._came) == count:
                break
            seconds = 0.002
        topics = [{TOPIC_FIELD: message.topic} for message in self._came] if self.metadata else []
        return Messages([bytes(message.payload) for message in self._came], metadata=topics)

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        self._came.append(message)
        self._size += len(message.payload)

    def _subscribe(self, client: Client) -> None:
        answers: list[ReasonCode] = []
        client.on_subscribe = lambda _, __, ___, reasons, ____: answers.extend(reasons)
        once = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        try:
            client.subscribe((self._filter, once) if self._link.protocol == MQTTv5 else (self._filter, 1))
        except ValueError as error:
            raise self._link.broken(error) from None
        self._link.serve_until(lambda: bool(answers))
        if answers[0].is_failure:
            raise self._link.broken(f"the broker refuses the subscription: {answers[0]}")

    def acknowledge(self, progress: Progress | None) -> None:
        if client := self._link.client:
            for message in self._came:
                client.ack(message.mid, message.qos)
        self._came, self._size = [], 0

    @property
    def backlog(self) -> int:
        """MQTT does not tell what waits at the broker."""
        return len(self._came)

    def close(self) -> None:
        self._link.close()
