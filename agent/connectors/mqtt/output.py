"""Publishing each event, and waiting until the broker has it."""

import logging
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from agent.connectors.contract import MOST_MESSAGES
from agent.connectors.mqtt.link import HungUp, Link
from agent.engine.outputs import BatchId, Buffered
from agent.errors import AgentError, Misfit
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.addresses import Address
from agent.values.columns import Events

log = logging.getLogger("agent.feed")

_LARGEST_PACKET = (256 << 20) - 1
_PACKET_OVERHEAD = 10  # bytes, besides the topic and the payload
_ATTEMPTS = 3
_BAD_PAYLOAD = 0x99
_USUAL_RECEIVE_MAXIMUM = 20  # Mosquitto's; a broker of version 5 names its own


class MqttOutput(Buffered[bytes]):
    def __init__(self, address: Address) -> None:
        super().__init__()
        self._link, self._topic = Link(address), address.path
        if "#" in self._topic or "+" in self._topic:
            raise AgentError(f"{address}: a topic to publish to has no # or +.")
        self._answers: dict[int, ReasonCode] = {}

    def prepare(self, schema: Schema) -> None:
        self._client()

    def _client(self) -> Client:
        if self._link.client is None:
            self._link.connect(None).on_publish = self._on_publish
            if not self._qos:
                log.warning(
                    "%s: the broker takes only QoS 0, and may drop events unseen.", self._link.address
                )
        assert self._link.client
        return self._link.client

    def _on_publish(self, client: Client, _: Any, mid: int, reason: ReasonCode, properties: Any) -> None:
        self._answers[mid] = reason

    @property
    def _qos(self) -> int:
        return min(1, getattr(self._link.granted, "MaximumQoS", 1))

    def write(self, events: Events) -> Refused:
        self._client()
        largest = getattr(self._link.granted, "MaximumPacketSize", _LARGEST_PACKET)
        room = largest - len(self._topic.encode()) - _PACKET_OVERHEAD
        payloads = list(enumerate(map(jsontext.encode, events)))
        too_large = Misfit.without_values(f"the broker takes at most {room:,} bytes in a message")
        refused = {place: too_large for place, payload in payloads if len(payload) > room}
        self.written += [payload for place, payload in payloads if place not in refused]
        return refused

    def send(self, written: list[bytes], batch: BatchId) -> Refused:
        self._client()
        payloads, refused = list(enumerate(written)), dict[int, Misfit]()
        window = min(MOST_MESSAGES, getattr(self._link.granted, "ReceiveMaximum", _USUAL_RECEIVE_MAXIMUM))
        for start in range(0, len(payloads), window):
            try:
                refused |= self._publish(payloads[start : start + window])
            except HungUp:
                for entry in payloads[start : start + window]:
                    refused |= self._publish_alone(entry)
        return refused

    def _publish_alone(self, entry: tuple[int, bytes]) -> Refused:
        """A broker may hang up on a message past a limit that it has not announced."""
        for _ in range(_ATTEMPTS):
            self._client()
            with suppress(HungUp):
                return self._publish([entry])
        return {entry[0]: Misfit.without_values("the broker hangs up on the event, which may be too large")}

    def _publish(self, payloads: list[tuple[int, bytes]]) -> Refused:
        client = self._client()
        self._answers.clear()
        places = {client.publish(self._topic, payload, self._qos).mid: place for place, payload in payloads}
        self._link.loop_until(lambda: len(self._answers) == len(payloads))
        if not self._qos:  # which has no answers, so a dead connection would seem to take all
            self._link.unsubscribe(self._topic)
        failures = {places[mid]: reason for mid, reason in self._answers.items() if reason.is_failure}
        if other := next((reason for reason in failures.values() if reason.value != _BAD_PAYLOAD), None):
            raise self._link.failure(f"the broker refuses to publish: {other}")
        return {
            place: Misfit.without_values(f"the broker refuses the event: {why}")
            for place, why in failures.items()
        }

    def close(self) -> None:
        self._link.close()
