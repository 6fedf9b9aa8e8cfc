"""The built-in connectors, as `connectors.properties` lists them. A client is loaded only when it is used."""

from pkgutil import resolve_name
from typing import Any

from agent.extras import needing
from agent.sdk import Connector


class Shipped(Connector):
    """A built-in connector. Its classes keep the engine's own contracts, `Receiver` and `Output`, with transactions."""

    title: str
    schemes: tuple[str, ...]
    extra = ""
    input: str | None = None
    output: str | None = None
    is_posted_to = False

    def __init_subclass__(cls) -> None:
        cls.scheme = cls.schemes[0]

    @classmethod
    def class_for(cls, role: str) -> Any:
        with needing(cls.extra, cls.title):
            return resolve_name(f"agent.connectors.{getattr(cls, role)}")


class PostgreSql(Shipped):
    title, schemes, extra = "PostgreSQL", ("postgresql", "postgres"), "postgresql"
    output = "postgresql.database:open_postgresql"


class Kafka(Shipped):
    title, schemes, extra = "Kafka", ("kafka", "kafkas"), "kafka"
    input, output = "kafka.input:KafkaReceiver", "kafka.output:KafkaOutput"


class Mqtt(Shipped):
    title, schemes, extra = "MQTT", ("mqtt", "mqtts"), "mqtt"
    input, output = "mqtt.input:MqttReceiver", "mqtt.output:MqttOutput"


class Elasticsearch(Shipped):
    title, schemes, extra = "Elasticsearch", ("elasticsearch", "elasticsearchs"), "http"
    output, is_posted_to = "http.elasticsearch:ElasticsearchOutput", True


class Http(Shipped):
    title, schemes, extra = "HTTP", ("http", "https"), "http"
    output, is_posted_to = "http.output:HttpOutput", True


class Syslog(Shipped):
    title, schemes = "Syslog", ("syslog",)
    input = "syslog.listener:SyslogReceiver"


BY_SCHEME = {scheme: kind for kind in Shipped.__subclasses__() for scheme in kind.schemes}
