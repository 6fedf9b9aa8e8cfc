"""URLs and request paths."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from agent.sdk import Entries, FieldTokenizer, add_pair

_NAMES = ("scheme", "host", "port", "path", "query", "fragment")
_NO_PARTS = (None,) * len(_NAMES)
# Most need none of the library's care: they have nothing to fold, strip or check. The empty groups are
# their port and fragment.
_PLAIN = re.compile(r"(?:(https?)://([a-z0-9.-]++)|(?=/))()((?:/[!\"$->@-~]*+)?)(?:\?([!\"$-~]*+))?()")


class UrlDecoder(FieldTokenizer):
    """The parts that a URL or a request path has. Its query becomes an object."""

    typed = True
    prefixed = True
    examples = {
        "https://example.org/a?q=x+y&q=z": {
            "scheme": "https",
            "host": "example.org",
            "path": "/a",
            "query": {"q": ["x y", "z"]},
        }
    }

    def decode(self, value: Any) -> dict[str, Any] | None:
        parts = _parts(value) if isinstance(value, str) else _NO_PARTS
        if parts is _NO_PARTS:
            return None
        entries = dict(zip(_NAMES, parts, strict=True))
        entries["query"] = _query(entries["query"] or "")
        return {name: part for name, part in entries.items() if part}

    def decode_together(self, texts: list[str]) -> Entries:
        known = {text: _parts(text) for text in set(texts)}
        columns: dict[str, Any] = dict(zip(_NAMES, zip(*map(known.get, texts), strict=True), strict=True))
        columns["query"] = [text and _query(text) for text in columns["query"]]
        return {
            name: list(parts) if all(parts) else {place: part for place, part in enumerate(parts) if part}
            for name, parts in columns.items()
            if any(parts)
        }


def _parts(text: str) -> tuple[Any, ...]:
    """The URL's parts in the order of `_NAMES`, with the query as text."""
    return plain.groups() if (plain := _PLAIN.fullmatch(text)) else _parts_with_care(text.strip())


def _parts_with_care(text: str) -> tuple[Any, ...]:
    # A request path may start with two slashes and still name no host.
    lead = "//" if text.startswith(("/", "www.")) else ""
    try:
        url = urlsplit(lead + text)
        port = url.port
    except ValueError:
        return _NO_PARTS
    return (
        (url.scheme, url.hostname, port, url.path, url.query, url.fragment)
        if url.netloc or lead
        else _NO_PARTS
    )


def _query(text: str) -> dict[str, Any]:
    query: dict[str, Any] = {}
    if "%" in text or "+" in text:
        pairs = parse_qsl(text, keep_blank_values=True, errors="backslashreplace")
    else:
        pairs = [pair.partition("=")[::2] for pair in text.split("&") if pair]
    for key, item in pairs:
        add_pair(query, key, item)
    return query
