"""Apache and nginx access logs."""

import re
from typing import Any

from agent.errors import Misfit, shown
from agent.sdk import FieldTokenizer
from agent.values.timeformat import TimeFormat

_QUOTED = r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"'
# Quotes that the server escaped are rare, and a search for one character is much the quicker.
_UNESCAPED = r'"([^"]*+)"'
_LAYOUT = r"(?:([^ ]++) )??([^ ]++) ([^ ]++) ([^ ]++) \[([^\]]++)\] {0} ([0-9]{{3}}) ([0-9]{{1,20}}|-)(?: {0} {0})?(?: (.*))?"
_LINE = re.compile(_LAYOUT.format(_UNESCAPED))
_ESCAPED_LINE = re.compile(_LAYOUT.format(_QUOTED))
_ESCAPE = re.compile(r'(?:\\x[0-9A-Fa-f]{2})+|\\["\\ntr]')
_TIME = TimeFormat("%d/%b/%Y:%H:%M:%S %z")


class AccessLogDecoder(FieldTokenizer):
    """The common, combined and virtual host formats. A `-` is null; further fields are kept as `extra`."""

    typed = True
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

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value:
            return None
        escaped = "\\" in value
        match = (_ESCAPED_LINE if escaped else _LINE).fullmatch(value)
        if match is None:
            raise Misfit("the line is not in the common, combined or virtual host access log format")
        host, client, ident, user, time, request, status, size, referer, agent, extra = match.groups()
        timestamp = _TIME.read(time)
        if timestamp is None:
            raise Misfit(f"{shown(time)} is not an access log's time")
        if escaped:
            request, referer, agent = (
                text and _ESCAPE.sub(_unescape, text) for text in (request, referer, agent)
            )
        words = request.split(" ")
        method, path, protocol = words if len(words) == 3 else (None, None, None)
        fields = {
            "client": client,
            "ident": None if ident == "-" else ident,
            "user": None if user == "-" else user,
            "timestamp": timestamp,
            "method": method,
            "path": path,
            "protocol": protocol,
            "status": int(status),
            "bytes": None if size == "-" else int(size),
        }
        if method is None:
            fields["request"] = request
        if agent is not None:
            fields["referer"] = None if referer == "-" else referer
            fields["user_agent"] = None if agent == "-" else agent
        if host:
            fields["virtual_host"] = host
        if extra:
            fields["extra"] = extra
        return fields


def _unescape(match: re.Match[str]) -> str:
    if match[0][1] != "x":
        return {"n": "\n", "t": "\t", "r": "\r"}.get(match[0][1], match[0][1])
    return bytes.fromhex(match[0].replace("\\x", "")).decode(errors="backslashreplace")
