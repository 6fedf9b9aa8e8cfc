"""The connectors, by the scheme or the suffix that names them. A client is loaded only when it is used."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from agent.connectors.addresses import Address, is_a_path, is_url, path_and_options
from agent.connectors.contract import Receiver, Subscriber
from agent.connectors.files.opening import growing_output, whole_output
from agent.connectors.files.suffixes import FileTarget
from agent.connectors.targets import Target, is_http, is_sqlite, shown_target
from agent.engine.outputs import Output
from agent.errors import AgentError, did_you_mean
from agent.extras import needing


class _Connector(NamedTuple):
    title: str
    extra: str
    input: str | None
    output: str | None
    is_posted_to: bool = False


_POSTGRESQL = _Connector("PostgreSQL", "postgresql", None, "postgresql.database:open_postgresql")
_HTTP = _Connector("HTTP", "http", None, "http.output:HttpOutput", is_posted_to=True)
_ELASTICSEARCH = _Connector(
    "Elasticsearch", "http", None, "http.elasticsearch:ElasticsearchOutput", is_posted_to=True
)
_KAFKA = _Connector("Kafka", "kafka", "kafka.input:KafkaReceiver", "kafka.output:KafkaOutput")
_MQTT = _Connector("MQTT", "mqtt", "mqtt.input:MqttReceiver", "mqtt.output:MqttOutput")
_BY_SCHEME = {
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
    "kafka": _KAFKA,
    "kafkas": _KAFKA,
    "mqtt": _MQTT,
    "mqtts": _MQTT,
    "elasticsearch": _ELASTICSEARCH,
    "elasticsearchs": _ELASTICSEARCH,
    "syslog": _Connector("Syslog", "", "syslog.listener:SyslogReceiver", None),
}
_USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883, "kafka": 9092, "kafkas": 9092}


def is_live(name: str) -> bool:
    """Whether it names a broker, a port or a database, and not a file."""
    scheme, colon, _ = name.lower().partition(":")
    if colon and scheme in _BY_SCHEME and not is_url(name):
        raise AgentError(
            f"A {scheme} URL starts with {scheme}:// and its host. For a file, put ./ before the name."
        )
    return bool(colon) and scheme in _BY_SCHEME


def is_a_table(name: str) -> bool:
    return is_sqlite(name) or _connector_for(name) is _POSTGRESQL


def is_a_service(target: str) -> bool:
    """Whether an output is no path. As an input, an https:// URL is a file."""
    return is_live(target) or is_http(target)


def shown_name(name: str) -> str:
    return str(Address.of(name)) if is_live(name) else name


def brokers_of(address: Address) -> set[tuple[str, str, int]]:
    """Each after its kind, and spelt one way: with its port, and with one name for this machine."""
    kind, usual_port = _BY_SCHEME[address.scheme].title, _USUAL_PORTS.get(address.scheme, 0)
    places = (
        replace(address, hosts=each).host_and_port(usual_port) for each in address.hosts.split(",") if each
    )
    return {(kind, "localhost" if host in ("127.0.0.1", "::1") else host, port) for host, port in places}


def open_receiver(url: str, subscriber: Subscriber) -> Receiver:
    opened: Receiver = _class_for(url, "input")(Address.of(url), subscriber)
    return opened


def open_output(given: Target | str, is_endless: bool) -> Output:
    """Nothing is connected to or created until it is prepared."""
    target = Target(given) if isinstance(given, str) else given
    name, connector = target.name, _connector_for(target.name)
    if (target.body and not is_http(name)) or (target.headers and not (connector and connector.is_posted_to)):
        raise AgentError(f"{shown_target(name)}: body and headers are for an http:// or https:// URL.")
    if connector:
        opened: Output = _class_for(name, "output")(target if connector.is_posted_to else Address.of(name))
        return opened
    if is_sqlite(name):
        from agent.connectors.sqlite.database import open_sqlite

        path, options = path_and_options(name)
        return open_sqlite(local_path(path), options)
    file = FileTarget.of(name)
    return growing_output(local_path(file.name), file) if is_endless else whole_output(file)


def options_of(target: str) -> dict[str, str]:
    """An output's options. The query of an HTTP URL is the server's, and holds none."""
    if is_http(target):
        return {}
    return dict(Address.of(target).options) if is_live(target) else path_and_options(target)[1]


def local_path(name: str) -> Path:
    if is_a_path(name):
        return Path(name.removeprefix("file://"))
    hint = did_you_mean(_scheme_of(name), _BY_SCHEME) or f" It can use a path, or {', '.join(_BY_SCHEME)}."
    raise AgentError(f"What runs without end cannot use a {_scheme_of(name)}:// URL.{hint}")


def _scheme_of(url: str) -> str:
    return url.partition("://")[0].lower()


def _connector_for(name: str) -> _Connector | None:
    return _BY_SCHEME[_scheme_of(name)] if is_live(name) else _HTTP if is_http(name) else None


def _class_for(url: str, role: str) -> Any:
    connector = _connector_for(url)
    assert connector
    if (name := getattr(connector, role)) is None:
        raise AgentError(f"{connector.title} cannot be an {role}.")
    with needing(connector.extra, connector.title):
        return resolve_name(f"agent.connectors.{name}")
