"""Apache and nginx access logs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from agent.sdk import Entries, LogLayout, Misfit, TimeFormat, offset_text, shown, syntax

_QUOTED = r'"([^"\\]*+(?>(?:\\.[^"\\]*+)*))"'
# Quotes that the server escaped are rare, and a search for one character is much the quicker.
_UNESCAPED = r'"([^"]*+)"'
_CLOCK = f"(?:{syntax.HOUR}):{syntax.MINUTE}:{syntax.MINUTE}"
_LAYOUT = (
    r"(?:([^ ,]++) (?!- ))??([^ ,]++(?>(?:, ?[^ ,]++)*)) ([^ ]++) ([^ ]++|(?<= - )(?!- )[^\[]+?) "
    rf"\[([^:]++):({_CLOCK}) ([^\]]++)\] "
    r"{0} ([0-9][0-9][0-9]) ([0-9]{{1,20}}+|-)(?: {0} {0})?(?: (.*))?"
)
_LINE = re.compile(_LAYOUT.format(_UNESCAPED))
_ESCAPED_LINE = re.compile(_LAYOUT.format(_QUOTED))
_ESCAPE = re.compile(r'(?:\\x[0-9A-Fa-f]{2})+|\\["\\ntrbv]')
_ESCAPE_IN_A_NAME = re.compile(r'(?:\\x[0-9A-Fa-f]{2})+|\\["\\]')  # some servers leave CORP\tom as it is
# By their places: the two names of the user, then the request, the referer and the user agent.
_ESCAPES = dict.fromkeys((2, 3), _ESCAPE_IN_A_NAME) | dict.fromkeys((7, 10, 11), _ESCAPE)
_NO_USER = ("-", '""')
_DAY = TimeFormat("%d/%b/%Y")


@lru_cache(maxsize=1024)
def _around_clock(day: str, zone: str) -> tuple[str, str]:
    """The ISO text before and after the time of day. A log has few days, and fewer zones."""
    iso = _DAY.read(day)
    if iso is None or not re.fullmatch("[-+][01][0-9]:?[0-5][0-9]", zone):
        raise Misfit(f"{shown(day)} with {shown(zone)} is not an access log's date and offset")
    return f"{iso}T", offset_text(zone)


class AccessLogDecoder(LogLayout):
    """The common, combined and virtual host formats. A `-` is null; further fields are kept as `extra`."""

    short_name = "access_log"
    long_name = "Access log line"
    text_true = "is an Apache or nginx access log line"
    typed = True
    cells_field = "extra"
    near_misses = ('192.0.2.5 - - [yesterday] "GET /a HTTP/1.1" 200 512',)
    examples = {
        '192.0.2.5 - - [19/Sep/2023:10:00:01 +0200] "GET /a HTTP/1.1" 200 512': {
            "client": "192.0.2.5",
            "ident": None,
            "user": None,
            "timestamp": "2023-09-19T10:00:01+02:00",
            "method": "GET",
            "path": "/a",
            "protocol": "HTTP/1.1",
            "status": 200,
            "bytes": 512,
        }
    }

    def read(self, line: str) -> dict[str, Any] | None:
        if (parts := _parts(line)) is None:
            return None
        host, client, ident, user, day, clock, zone, request, status, size, referer, agent, extra = parts
        words = request.split(" ")
        method, path, protocol = words if len(words) == 3 else (None, None, None)
        fields = {
            "client": client,
            "ident": None if ident == "-" else ident,
            "user": None if user in _NO_USER else user,
            "timestamp": clock.join(_around_clock(day, zone)),
            "method": method,
            "path": path,
            "protocol": protocol,
            "status": int(status),
            "bytes": None if size == "-" else int(size),
        }
        if agent is not None:
            fields["referer"] = None if referer == "-" else referer
            fields["user_agent"] = None if agent == "-" else agent
        if method is None:
            fields["request"] = request
        if host:
            fields["virtual_host"] = host
        if extra:
            fields["extra"] = extra
        return fields

    def decode_together(self, texts: list[str]) -> Entries | None:
        """For usual lines, all in the common or all in the combined format."""
        if (parts := _parts_by_column(texts)) is None:
            return None
        hosts, clients, idents, users, days, clocks, zones = parts[:7]
        requests, statuses, sizes, referers, agents, extras = parts[7:]
        words = " \n ".join(requests).split(" ")
        if any(hosts) or not (_are_absent(extras) and _are_threes(words, len(texts))):
            return None
        try:
            moments = list(map(str.join, clocks, map(_around_clock, days, zones)))
        except Misfit:
            return None
        entries: Entries = {
            "client": list(clients),
            "ident": _without_dashes(idents),
            "user": [None if user in _NO_USER else user for user in users],
            "timestamp": moments,
            "method": words[::4],
            "path": words[1::4],
            "protocol": words[2::4],
            "status": list(map(int, statuses)),
            "bytes": [None if size == "-" else int(size) for size in sizes],
        }
        if all(agents):
            return entries | {"referer": _without_dashes(referers), "user_agent": _without_dashes(agents)}
        return entries if _are_absent(agents) else None


def _parts_by_column(lines: list[str]) -> list[Sequence[Any]] | None:
    """None unless all are in the layout, with no escape, line break or padding."""
    text, matches = "".join(lines), list[Any](map(_LINE.fullmatch, lines))
    if "\\" in text or "\n" in text or not all(matches):
        return None
    parts: list[Sequence[Any]] = list(zip(*map(re.Match.groups, matches), strict=True))
    return parts if "".join(parts[1]).isprintable() else None


def _are_absent(groups: Sequence[str | None]) -> bool:
    return groups.count(None) == len(groups)


def _are_threes(words: list[str], requests: int) -> bool:
    """A line feed stands between two requests."""
    return len(words) == 4 * requests - 1 and words[3::4].count("\n") == requests - 1


def _without_dashes(texts: Sequence[str]) -> list[Any]:
    return [None if text == "-" else text for text in texts]


def _parts(line: str) -> Sequence[Any] | None:
    """The groups of the layout, without their escapes."""
    escaped = "\\" in line
    match = (_ESCAPED_LINE if escaped else _LINE).fullmatch(line)
    if match is None or not escaped:
        return match and match.groups()
    return [
        _ESCAPES[place].sub(_unescape, text) if text and place in _ESCAPES else text
        for place, text in enumerate(match.groups())
    ]


def _unescape(match: re.Match[str]) -> str:
    if match[0][1] != "x":
        return {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "v": "\v"}.get(match[0][1], match[0][1])
    return bytes.fromhex(match[0].replace("\\x", "")).decode(errors="backslashreplace")
