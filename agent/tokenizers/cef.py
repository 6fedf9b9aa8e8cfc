"""ArcSight's Common Event Format."""

import re
from typing import Any

from agent.sdk import LogLayout, add_pair

_HEADER = ("cef_version", "vendor", "product", "product_version", "signature_id", "name", "severity")
_LINE = re.compile(
    "CEF: ?" + r"((?>(?:[^|\\]++|\\.)*))\|" * 6 + r"((?>(?:[^|\\]++|\\.)*))(?:\|(.*))?", re.DOTALL
)
_KEY = re.compile(r"(?:^| )([\w.\[\]-]++)=")


class CefDecoder(LogLayout):
    """The seven header fields, then the extension's keys. One with a header field's name gets `extension_` first."""

    short_name = "cef"
    long_name = "Common Event Format line"
    text_true = "is a CEF event"
    near_misses = ("CEF:0|Example|Gateway",)
    examples = {
        r"CEF:0|Example|Gate|2.1|cfg\|save|Saved|3|msg=mode\=quiet set spt=51022": {
            "cef_version": "0",
            "vendor": "Example",
            "product": "Gate",
            "product_version": "2.1",
            "signature_id": "cfg|save",
            "name": "Saved",
            "severity": "3",
            "msg": "mode=quiet set",
            "spt": "51022",
        }
    }

    def read(self, line: str) -> dict[str, Any] | None:
        if (match := _LINE.fullmatch(line)) is None:
            return None
        *header, extension = match.groups()
        fields = {name: re.sub(r"\\([|\\])", r"\1", text) for name, text in zip(_HEADER, header, strict=True)}
        lead, *rest = _KEY.split(extension or "")
        if lead.strip():
            fields["extension"] = lead
        for key, text in zip(rest[::2], rest[1::2], strict=True):
            name = f"extension_{key}" if key in _HEADER or key == "extension" else key
            add_pair(fields, name, re.sub(r"\\([=\\nr])", _unescape, text.rstrip(" ")) or None)
        return fields


def _unescape(match: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r"}.get(match[1], match[1])
