"""The connection to a broker.

The network is served only from the caller's thread. A message is then acknowledged on the connection that brought
it, and an agent that takes nothing leaves its messages with the broker.
"""

import ssl
import time
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTv5, MQTTv311, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from agent.connectors.contract import IDLE_SECONDS, TIMEOUT_SECONDS
from agent.errors import AgentError, Unavailable
from agent.values.addresses import Address

_OPTIONS = ("ca", "cert", "key", "version")
_VERSIONS = {"5": MQTTv5, "3.1.1": MQTTv311}
_PING_SECONDS = 1
_FOR_EVER = 0xFFFFFFFF
_IN_FLIGHT = 20_000  # a broker keeps these for us besides its own queue, which is short by default


class HungUp(Unavailable):
    """The connection ended, or the broker said what paho does not understand."""


class Link:
    """One connection at a time. Any failure ends it, and raises `Unavailable`."""

    def __init__(self, address: Address, *own_options: str) -> None:
        address.check_options([*own_options, *_OPTIONS])
        self.address, options = address, address.options
        is_tls = address.scheme == "mqtts" or "ca" in options or "cert" in options
        self.place = address.host_and_port(8883 if is_tls else 1883)
        if not address.path:
            raise AgentError(f"{address}: it needs a topic, as in mqtt://127.0.0.1:1883/sensors/north.")
        if options.get("version", "5") not in _VERSIONS:
            raise AgentError(f"{address}: version is 5 or 3.1.1.")
        self.protocol = _VERSIONS[options.get("version", "5")]
        self._tls = _tls_context(address) if is_tls else None
        self.client: Client | None = None
        self.granted: Properties | None = None
        self.has_session = False
        """Whether the broker had kept a session for this client."""
        self.heard_at, self._has_pinged = 0.0, False

    def connect(
        self, name: str | None, on_message: Callable[..., None] | None = None, ends_session: bool = False
    ) -> Client:
        """With a name, the broker keeps the session, unless this connection is to end it."""
        is_kept = bool(name) and not ends_session
        is_version_3, answers = self.protocol == MQTTv311, []
        client = self.client = Client(
            CallbackAPIVersion.VERSION2,
            name or "",
            clean_session=not is_kept if is_version_3 else None,
            protocol=self.protocol,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect = lambda _, __, flags, reason, granted: answers.append((flags, reason, granted))
        client.on_message, client.connect_timeout = on_message, TIMEOUT_SECONDS
        client.max_inflight_messages = 0  # the output counts them itself
        client.username_pw_set(self.address.user, self.address.password)
        if self._tls:
            client.tls_set_context(self._tls)
        session: dict[str, Any] = (
            {} if is_version_3 else {"clean_start": not is_kept, "properties": _session(is_kept)}
        )
        try:
            client.connect(*self.place, **session)
        except OSError as error:
            raise self.failure(error) from None
        self.loop_until(lambda: bool(answers))
        flags, reason, self.granted = answers[0]
        self.has_session, self.heard_at, self._has_pinged = flags.session_present, time.monotonic(), False
        if reason.is_failure:
            raise self.failure(f"the broker refuses the connection: {reason}")
        return client

    def loop(self, seconds: float) -> MQTTErrorCode:
        assert self.client
        try:
            return self.client.loop(seconds)
        except (OSError, KeyError, ValueError) as error:  # the last two for a code that paho does not know
            raise self.failure(error, HungUp) from None

    def loop_until(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_done():
            if (code := self.loop(IDLE_SECONDS)) and not is_done():
                raise self.failure(error_string(code), HungUp)
            if time.monotonic() > deadline:
                raise self.failure("the broker does not answer")

    def is_alive(self) -> bool:
        """Whether the broker has been heard just now. An idle one is pinged, which paho has no public way to do."""
        if (client := self.client) is None:
            return False
        if self._has_pinged and not client._ping_t:
            self.heard_at, self._has_pinged = time.monotonic(), False
        idle = time.monotonic() - self.heard_at
        if idle >= _PING_SECONDS and not self._has_pinged:
            self._has_pinged = client._send_pingreq() == MQTTErrorCode.MQTT_ERR_SUCCESS
        return idle < 2 * _PING_SECONDS

    def unsubscribe(self, topic: str) -> None:
        """Returns once the broker has answered, and so has read all that was sent before."""
        assert self.client
        answers: list[object] = []
        self.client.on_unsubscribe = lambda *answer: answers.append(answer)
        self.client.unsubscribe(topic)
        self.loop_until(lambda: bool(answers))

    def failure(self, reason: object, kind: type[Unavailable] = Unavailable) -> Unavailable:
        self.close()
        return kind(self.address.sentence(reason))

    def close(self) -> None:
        if client := self.client:
            self.client = None
            client.disconnect()


def _session(is_kept: bool) -> Properties:
    properties = Properties(PacketTypes.CONNECT)
    properties.SessionExpiryInterval, properties.ReceiveMaximum = _FOR_EVER if is_kept else 0, _IN_FLIGHT
    return properties


def _tls_context(address: Address) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=address.options.get("ca"))
        if "cert" in address.options:
            context.load_cert_chain(address.options["cert"], address.options.get("key"))
    except OSError as error:
        raise AgentError(address.sentence(f"its ca, cert or key cannot be read: {error}")) from None
    return context
