"""Apache and nginx access logs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec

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
# Among many lines. At the first that is not usual it takes all the rest, so that the search is linear.
_USUAL_LINE = re.compile(
    rf"([^ ,]++) ([^ ]++) ([^ ]++) \[([^:]++):({_CLOCK}) ([^\]]++)\] "
    r'"([^ "]++) ([^ "]++) ([^ "]++)" ([0-9][0-9][0-9]) ([0-9]{1,18}+|-)'
    rf"(?: {_UNESCAPED} {_UNESCAPED})?\n|(?s:.+)"
)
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
        raise Misfit.about(
            f"{shown(day)} with {shown(zone)}", "the time", "is not an access log's date and offset"
        )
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
        """The fields by column, if the lines are all in the common or all in the combined format."""
        if (parts := _parts_by_column(texts)) is None:
            return None
        clients, idents, users, days, clocks, zones = parts[:6]
        methods, paths, protocols, statuses, sizes, referers, agents = parts[6:]
        try:
            entries: Entries = {
                "client": clients,
                "ident": _with_nulls(idents),
                "user": _with_nulls(users, _NO_USER),
                "timestamp": _moments(days, clocks, zones),
                "method": methods,
                "path": paths,
                "protocol": protocols,
                "status": _numbers(statuses),
                "bytes": _numbers(sizes),
            }
        except (Misfit, msgspec.DecodeError):
            return None
        if all(agents):
            return entries | {"referer": _with_nulls(referers), "user_agent": _with_nulls(agents)}
        return entries if agents.count(None) == len(agents) else None


def _parts_by_column(lines: list[str]) -> list[list[Any]] | None:
    """Each part of the lines as a column, or None if a line is unusual or has an escape, a line break or padding."""
    text = "\n".join(lines) + "\n"
    if "\\" in text or text.count("\n") != len(lines):
        return None
    pieces, stride = _USUAL_LINE.split(text), _USUAL_LINE.groups + 1
    parts = [pieces[group::stride] for group in range(1, stride)]
    clients = parts[0]
    return parts if len(clients) == len(lines) and clients[-1] and "".join(clients).isprintable() else None


def _moments(days: list[str], clocks: list[str], zones: list[str]) -> list[str]:
    if days.count(days[0]) + zones.count(zones[0]) < 2 * len(clocks):
        return list(map(str.join, clocks, map(_around_clock, days, zones)))
    before, after = _around_clock(days[0], zones[0])
    return (before + f"{after} {before}".join(clocks) + after).split(" ")


def _numbers(texts: list[str]) -> list[int | None]:
    """The numbers, with None for `-`. JSON's decoder raises at a number with a leading zero."""
    return msgspec.json.decode(f"[{','.join(texts).replace('-', 'null')}]", type=list[int | None])


def _with_nulls(texts: list[str], markers: tuple[str, ...] = ("-",)) -> list[Any]:
    if texts.count("-") == len(texts):
        return [None] * len(texts)
    has_any = any(marker in texts for marker in markers)
    return [None if text in markers else text for text in texts] if has_any else texts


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
