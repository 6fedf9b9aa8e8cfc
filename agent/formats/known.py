"""The formats, by the name that a source gives them."""

from functools import lru_cache
from pkgutil import resolve_name

from agent.formats.abilities import Binary
from agent.formats.documents.json import Json
from agent.formats.format import Format
from agent.formats.logs.lines import Lines
from agent.formats.plugged.format import Plugged
from agent.plugins import Registry, lists


def _by_name(kinds: list[type[Format]]) -> dict[str, type[Format]]:
    return {name: kind for kind in kinds for name in kind.names}


_LISTED = [resolve_name(":".join(each.rsplit(".", 1))) for each in lists.shipped_classes(lists.FORMATS)]
KINDS: list[type[Format]] = list(dict.fromkeys([*_LISTED, Json, Lines]))
"""The formats that ship with the agent. Only these have keys of their own."""
FORMATS = _by_name(KINDS)
_BINARY = [kind for kind in KINDS if issubclass(kind, Binary)]

JSON_EVENTS = Json(format="json")
"""The source for events that arrive as JSON objects."""


@lru_cache(maxsize=16)
def formats_in(registry: Registry) -> dict[str, type[Format]]:
    """The formats that a sample or a pipeline's source may have. Users' formats go first."""
    users = [Plugged.kind_for(plugin, registry) for plugin in registry.formats.values()]
    return _by_name([*users, *registry.built_in_formats, Lines])


def users_formats(registry: Registry) -> list[type[Plugged]]:
    return [kind for kind in formats_in(registry).values() if issubclass(kind, Plugged)]


def format_named(name: str, registry: Registry | None) -> type[Format]:
    """Stored keys may name a user's format that is no longer loaded. Such a source raises only when it reads."""
    return (formats_in(registry) if registry else {}).get(name) or FORMATS.get(name, Plugged)


def signed_format(data: bytes) -> type[Binary] | None:
    """The binary format whose signature the data starts with."""
    return next((kind for kind in _BINARY if data.startswith(kind.signatures)), None)
