"""The fields of a log that hold several values: a request line, and an address with its port."""

import re
from typing import Any

from agent.sdk import LogLayout, syntax

_REQUEST = re.compile(r"([A-Z][A-Z_-]{2,19}) (\S++) ((?:HTTP|RTSP|SIP)/\d(?:\.\d)?)")
# With no brackets, only a port of five digits cannot be the last group of an IPv6 address.
_ENDPOINT = re.compile(
    rf"(?:([\w.-]++)(?=\[))?((?:::ffff:)?{syntax.IPV4}|\[[0-9A-Fa-f:.]++\]|[0-9A-Fa-f]*+:[0-9A-Fa-f:]*(?=:[0-9]{{5}}$))"
    r":([1-9][0-9]{0,4}|0)"
)


class HttpRequest(LogLayout):
    """The first line of a request, as logs quote it. Anything else that a client sent is left as it is."""

    short_name = "http_request"
    long_name = "HTTP request line"
    text_true = "is the first line of an HTTP request"
    whole_lines = False
    typed = True
    examples = {"GET /a?b=1 HTTP/1.1": {"method": "GET", "path": "/a?b=1", "protocol": "HTTP/1.1"}}
    near_misses = ("GET /a",)

    def read(self, line: str) -> dict[str, Any] | None:
        match = _REQUEST.fullmatch(line)
        return match and dict(zip(("method", "path", "protocol"), match.groups(), strict=True))


class Endpoint(LogLayout):
    """An address with its port. Anything else in its column, such as a socket's path, is left as it is."""

    short_name = "endpoint"
    long_name = "Address with its port"
    text_true = "is an IP address with a port"
    whole_lines = in_cells = False
    typed = prefixed = True
    min_share = 0.5
    examples = {
        "192.0.2.5:443": {"address": "192.0.2.5", "port": 443},
        "mx[2001:db8::5]:25": {"host": "mx", "address": "2001:db8::5", "port": 25},
    }
    near_misses = ("192.0.2.5", "2001:db8::5:443")

    def read(self, line: str) -> dict[str, Any] | None:
        match = _ENDPOINT.fullmatch(line)
        host = {"host": match[1]} if match and match[1] else {}
        return match and host | {"address": match[2].strip("[]"), "port": int(match[3])}
