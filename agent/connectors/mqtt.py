"""MQTT at QoS 1, through paho.

The network is served only from the caller's thread. A message is then acknowledged on the connection that brought
it, and an agent that takes nothing leaves its messages with the broker.
"""

import hashlib
import ssl
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from agent.connectors.addresses import Address
from agent.connectors.contract import (
    IDLE_SECONDS,
    MOST_BYTES,
    MOST_MESSAGES,
    PATIENCE_SECONDS,
    Input,
    Messages,
    Output,
    Progress,
    Unavailable,
)
from agent.errors import AgentError, Misfit
from agent.schema import Schema
from agent.schema.cells import Refused
from agent.values import jsontext
from agent.values.jsontext import Event

TOPIC_FIELD = "mqtt_topic"

_OPTIONS = ("ca", "cert", "key", "version")
_VERSIONS = {"5": MQTTv5, "3.1.1": MQTTv311}
_FOR_EVER = 0xFFFFFFFF
_IN_FLIGHT = 20_000  # a broker keeps these for us besides its own queue, which is short by default
_LARGEST_PACKET = (256 << 20) - 1
_PACKET_OVERHEAD = 10  # bytes, besides the topic and the payload
_BAD_PAYLOAD = 0x99
_USUAL_RECEIVE_MAXIMUM = 20  # Mosquitto's; a broker of version 5 names its own


class _Link:
    """One connection at a time. Any failure ends it, and raises `Unavailable`."""

    def __init__(self, address: Address, *own_options: str) -> None:
        address.check_options([*own_options, *_OPTIONS])
        self.address, options = address, address.options
        is_tls = address.scheme == "mqtts" or "ca" in options or "cert" in options
        self._place = address.host_and_port(8883 if is_tls else 1883)
        if not address.path:
            raise AgentError(f"{address}: it needs a topic, as in mqtt://127.0.0.1:1883/sensors/north.")
        if options.get("version", "5") not in _VERSIONS:
            raise AgentError(f"{address}: version is 5 or 3.1.1.")
        self.protocol = _VERSIONS[options.get("version", "5")]
        self._tls = _tls_context(address) if is_tls else None
        self.client: Client | None = None
        self.granted: Properties | None = None

    def connect(self, name: str | None, on_message: Callable[..., None] | None = None) -> Client:
        """With a name, the broker keeps the session."""
        is_old, answers = self.protocol == MQTTv311, []
        client = self.client = Client(
            CallbackAPIVersion.VERSION2,
            name or "",
            clean_session=not name if is_old else None,
            protocol=self.protocol,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect = lambda _, __, ___, reason, granted: answers.append((reason, granted))
        client.on_message, client.connect_timeout = on_message, PATIENCE_SECONDS
        client.max_inflight_messages = 0  # the output counts them itself
        client.username_pw_set(self.address.user, self.address.password)
        if self._tls:
            client.tls_set_context(self._tls)
        session: dict[str, Any] = {} if is_old else {"clean_start": not name, "properties": _session(name)}
        try:
            client.connect(*self._place, **session)
        except OSError as error:
            raise self.broken(error) from None
        self.serve_until(lambda: bool(answers))
        reason, self.granted = answers[0]
        if reason.is_failure:
            raise self.broken(f"the broker refuses the connection: {reason}")
        return client

    def serve(self, seconds: float) -> MQTTErrorCode:
        assert self.client
        try:
            return self.client.loop(seconds)
        except (OSError, KeyError, ValueError) as error:  # the last two for a code that paho does not know
            raise self.broken(error) from None

    def serve_until(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_done():
            if (code := self.serve(IDLE_SECONDS)) and not is_done():
                raise self.broken(error_string(code))
            if time.monotonic() > deadline:
                raise self.broken("the broker does not answer")

    def broken(self, reason: object) -> Unavailable:
        self.close()
        return Unavailable(self.address.sentence(reason))

    def close(self) -> None:
        if client := self.client:
            self.client = None
            client.disconnect()


def _session(name: str | None) -> Properties:
    properties = Properties(PacketTypes.CONNECT)
    properties.SessionExpiryInterval, properties.ReceiveMaximum = _FOR_EVER if name else 0, _IN_FLIGHT
    return properties


def _tls_context(address: Address) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=address.options.get("ca"))
        if "cert" in address.options:
            context.load_cert_chain(address.options["cert"], address.options.get("key"))
    except OSError as error:
        raise AgentError(address.sentence(f"its ca, cert or key cannot be read: {error}")) from None
    return context


class MqttInput(Input):
    """With no name, it has no session, and gets only what is published while it runs."""

    def __init__(self, address: Address, name: str | None, is_sample: bool) -> None:
        self._link, self._filter = _Link(address, "client"), address.path
        if is_sample and self._filter.startswith("$share/"):
            self._filter = self._filter.split("/", 2)[-1]  # or it would take the feed's own messages
        # A session keeps its subscriptions, so one for another topic must be another session.
        usual = name and f"{name}-{hashlib.sha256(self._filter.encode()).hexdigest()[:6]}"
        self._name = None if is_sample else address.options.get("client", usual)
        self.beside = (TOPIC_FIELD,) if {"#", "+"} & set(self._filter.split("/")) else ()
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
        topics = [{TOPIC_FIELD: message.topic} for message in self._came] if self.beside else []
        return Messages([bytes(message.payload) for message in self._came], beside=topics)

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


class MqttOutput(Output):
    def __init__(self, address: Address) -> None:
        self._link, self._topic = _Link(address), address.path
        if "#" in self._topic or "+" in self._topic:
            raise AgentError(f"{address}: a topic to publish to has no # or +.")
        self._answers: dict[int, ReasonCode] = {}

    def prepare(self, schema: Schema) -> None:
        self._client()

    def _client(self) -> Client:
        if self._link.client is None:
            self._link.connect(None).on_publish = lambda _, __, mid, reason, ___: self._answers.update(
                {mid: reason}
            )
        assert self._link.client
        return self._link.client

    def write(self, events: list[Event]) -> Refused:
        client, granted = self._client(), self._link.granted
        room = (
            getattr(granted, "MaximumPacketSize", _LARGEST_PACKET)
            - len(self._topic.encode())
            - _PACKET_OVERHEAD
        )
        payloads = list(enumerate(map(jsontext.encode, events)))
        too_large = Misfit.discreetly(f"the broker takes at most {room:,} bytes in a message")
        refused = {place: too_large for place, payload in payloads if len(payload) > room}
        fitting = [entry for entry in payloads if entry[0] not in refused]
        window = min(MOST_MESSAGES, getattr(granted, "ReceiveMaximum", _USUAL_RECEIVE_MAXIMUM))
        for start in range(0, len(fitting), window):
            refused |= self._publish(client, fitting[start : start + window])
        return refused

    def _publish(self, client: Client, payloads: list[tuple[int, bytes]]) -> Refused:
        self._answers.clear()
        places = {client.publish(self._topic, payload, qos=1).mid: place for place, payload in payloads}
        self._link.serve_until(lambda: len(self._answers) == len(payloads))
        failures = {places[mid]: reason for mid, reason in self._answers.items() if reason.is_failure}
        if other := next((reason for reason in failures.values() if reason.value != _BAD_PAYLOAD), None):
            raise self._link.broken(f"the broker refuses to publish: {other}")
        return {
            place: Misfit.discreetly(f"the broker refuses the event: {why}")
            for place, why in failures.items()
        }

    def close(self) -> None:
        self._link.close()
