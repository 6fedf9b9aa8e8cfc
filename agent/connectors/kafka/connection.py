"""What a consumer and a producer share: their settings, and finding out why the brokers do not answer."""

import logging
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

from agent.errors import AgentError, Unavailable
from agent.values.addresses import Address

_Client = TypeVar("_Client", Consumer, Producer)

_OPTIONS = {
    "ca": "ssl.ca.location",
    "cert": "ssl.certificate.location",
    "key": "ssl.key.location",
    "mechanism": "sasl.mechanism",
}
_ANSWER_SECONDS = 3

# librdkafka's own log repeats each failure many times a second. What matters comes through `error_cb`.
_QUIET = logging.Logger("librdkafka")
_QUIET.addHandler(logging.NullHandler())


class Connection:
    def __init__(self, address: Address, own_option: str) -> None:
        self.address, self.topic = address, address.path
        self.is_connected, self._reason = False, ""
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

    def client(self, kind: type[_Client], usual: dict[str, Any], fixed: dict[str, Any]) -> _Client:
        """The URL may change the usual settings. Delivery rests on the fixed ones."""
        try:
            return kind(usual | self._settings | fixed | {"error_cb": self._on_error, "logger": _QUIET})
        except KafkaException as failure:
            raise AgentError(self.address.sentence(failure.args[0].str())) from None

    def _on_error(self, error: KafkaError) -> None:
        self.is_connected = False
        if error.code() != KafkaError._ALL_BROKERS_DOWN or not self._reason:
            self._reason = error.str()

    def partitions(self, client: Consumer | Producer, may_poll: bool = True) -> list[int]:
        """The topic's partitions. Polling brings the reason for a failure, but could take a consumer's message."""
        try:
            topic = client.list_topics(self.topic, timeout=_ANSWER_SECONDS).topics[self.topic]
        except KafkaException as failure:
            if may_poll:
                client.poll(0)
            raise self.unavailable(failure.args[0]) from None
        if topic.error:
            raise Unavailable(self.address.sentence(topic.error.str()))
        self.is_connected, self._reason = True, ""
        return list(topic.partitions)

    def unavailable(self, error: KafkaError) -> Unavailable:
        self.is_connected = False
        return Unavailable(self.address.sentence(self._reason or error.str()))
