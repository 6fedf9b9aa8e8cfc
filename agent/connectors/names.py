"""What the name of an input or an output says by itself, with no plug-in loaded."""

from dataclasses import replace
from pathlib import Path

from agent.connectors.shipped import BY_SCHEME, PostgreSql
from agent.connectors.targets import is_http, is_sqlite
from agent.errors import AgentError
from agent.values.addresses import Address, is_a_path, is_url, names_files, path_and_options

_USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883, "kafka": 9092, "kafkas": 9092}


def scheme_of(name: str) -> str:
    return name.partition(":")[0].lower() if ":" in name else ""


def is_live(name: str) -> bool:
    """Whether the name is that of a broker, a port, a database or a user's connector, and not of a file."""
    if (scheme := scheme_of(name)) in ("http", "https"):
        return False
    if scheme in BY_SCHEME and not is_url(name):
        raise AgentError(
            f"A {scheme} URL starts with {scheme}:// and its host. For a file, put ./ before the name."
        )
    return scheme in BY_SCHEME or (is_url(name) and not names_files(scheme))


def is_a_users(name: str) -> bool:
    """Whether the name is a URL that only a user's connector can open."""
    return is_live(name) and scheme_of(name) not in BY_SCHEME


def is_a_table(name: str) -> bool:
    return is_sqlite(name) or (is_live(name) and scheme_of(name) in PostgreSql.schemes)


def is_a_service(target: str) -> bool:
    """Whether an output is no path. As an input, an https:// URL is a file."""
    return is_live(target) or is_http(target)


def shown_name(name: str) -> str:
    return str(Address.of(name)) if is_live(name) else name


def brokers_of(address: Address) -> set[tuple[str, str, int]]:
    """Each broker's kind, host and port, spelt one way: with the usual port, and one name for this machine."""
    if address.scheme not in BY_SCHEME:
        return {(address.scheme, address.hosts, 0)}
    kind, usual_port = BY_SCHEME[address.scheme].title, _USUAL_PORTS.get(address.scheme, 0)
    places = (
        replace(address, hosts=each).host_and_port(usual_port) for each in address.hosts.split(",") if each
    )
    return {(kind, "localhost" if host in ("127.0.0.1", "::1") else host, port) for host, port in places}


def options_of(target: str) -> dict[str, str]:
    """An output's options. The query of an HTTP URL is the server's, and holds none."""
    if is_http(target):
        return {}
    return dict(Address.of(target).options) if is_live(target) else path_and_options(target)[1]


def local_path(name: str) -> Path:
    if is_a_path(name):
        return Path(name.removeprefix("file://"))
    usable = ", ".join(scheme for scheme in BY_SCHEME if not names_files(scheme))
    raise AgentError(
        f"What runs without end cannot use a {scheme_of(name)}:// URL. It can use a path, or {usable}."
    )
