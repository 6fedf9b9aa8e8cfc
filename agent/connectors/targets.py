"""How an output is named."""

import re
from pathlib import PurePath

from msgspec import Struct

from agent.connectors.files.writing.suffixes import SQLITE
from agent.values.addresses import Address, is_a_path, path_and_options

_HTTP = re.compile(r"(?i)(https?://)(?:[^/?#]*@)?([^/?#]*)")
_HOST = re.compile(r"(?:[\w.-]+|\[[\w:.]+\])(?::[0-9]+)?")


class Target(Struct, frozen=True):
    name: str
    """A URL or a path, with its options."""
    body: str | None = None
    headers: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"Target({shown_target(self.name)!r})"


def is_http(name: str) -> bool:
    return _HTTP.match(name) is not None


def is_sqlite(name: str) -> bool:
    return is_a_path(name) and PurePath(path_and_options(name)[0]).suffix.lower() in SQLITE


def shown_target(name: str) -> str:
    """The name without secrets. A webhook's is in its path, and a password with a slash would pass for a host."""
    if found := _HTTP.match(name):
        return found[1].lower() + (found[2] if _HOST.fullmatch(found[2]) else "***")
    return name if is_a_path(name) else str(Address.of(name))
