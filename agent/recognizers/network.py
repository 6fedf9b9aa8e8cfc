"""Addresses on networks, and the vocabulary of HTTP."""

import ipaddress
import re
from collections.abc import Callable
from http import HTTPMethod, HTTPStatus

from agent.sdk import Column, ColumnExample, Number, NumberRecognizer, Recognizer, TokenizerName, Verdict
from agent.tokenizers import UrlDecoder, UserAgentDecoder


def _parses(parse: Callable[[str], object], cell: str) -> bool:
    try:
        parse(cell)
    except ValueError:
        return False
    return True


class Ipv4(Recognizer):
    short_name = "ipv4"
    long_name = "IPv4 address"
    text_true = "is an IPv4 address"
    veto_words = ("version", "release", "build", "oid")
    min_share = 0.6  # the rest are often IPv6 addresses or host names
    keeps_text = True
    personal = True
    clue, is_one_word = r"\.\d{1,3}\.\d{1,3}\.\d", True
    examples = ("192.0.2.44",)
    near_misses = ("192.0.2.256", "192.0.2")
    column_examples = (
        ColumnExample("x", ["192.0.2.44"]),
        ColumnExample("version", ["10.2.0.1"], means=False),
    )

    _shape = re.compile(r"\.".join(["(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"] * 4))

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None


class Ipv6(Recognizer):
    short_name = "ipv6"
    long_name = "IPv6 address"
    text_true = "is an IPv6 address"
    min_share = 0.4
    personal = True
    clue, is_one_word = r":(?::|\w{1,4}:\w{1,4}:\w{1,4}:\w{1,4}:)", True
    examples = ("2001:db8::7",)
    near_misses = ("10:00:05", "00:00:5e:00:53:01")
    column_examples = (
        ColumnExample("x", ["2001:db8::7"]),
        ColumnExample("x", ["2001:db8::7", "gate", "store"], means=False),
    )

    def test(self, cell: str) -> bool:
        return ("::" in cell or cell.count(":") == 7) and _parses(ipaddress.IPv6Address, cell)


class IpNetwork(Recognizer):
    short_name = "ip_network"
    long_name = "IP network"
    text_true = "is a network in CIDR notation"
    examples = ("192.0.2.0/24", "2001:db8::/32")
    near_misses = ("192.0.2.0", "192.0.2.0/33")
    column_examples = (
        ColumnExample("x", ["192.0.2.0/24"]),
        ColumnExample("x", ["192.0.2.0/24", "any"], means=False),
    )

    def test(self, cell: str) -> bool:
        return "/" in cell[-4:] and _parses(ipaddress.ip_interface, cell)


class MacAddress(Recognizer):
    short_name = "mac_address"
    long_name = "MAC address"
    text_true = "is a MAC address"
    personal = True
    clue, is_one_word = r"[:-]\w\w[:-]\w\w[:-]\w\w[:-]\w\w[:-]|\.\w{4}\.\w{4}", True
    examples = ("00:00:5e:00:53:01", "00-00-5E-00-53-AF", "0000.5e00.5301")
    near_misses = ("00:00:5e:00:53", "00005e005301")
    column_examples = (
        ColumnExample("x", ["00:00:5e:00:53:01"]),
        ColumnExample("x", ["00:00:5e:00:53:01", "unknown"], means=False),
    )
    _shape = re.compile(r"(?i)[0-9a-f]{2}([:-])([0-9a-f]{2}\1){4}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None


class Hostname(Recognizer):
    short_name = "hostname"
    long_name = "Host name"
    text_true = "has the shape of a host or domain name"
    header_words = ("host", "hostname", "domain", "server", "fqdn", "website", "urlhost", "web", "dominio")
    veto_words = ("file", "filename")
    min_share = 0.8
    examples = ("data.example.org",)
    near_misses = ("example", "1.5", "https://example.org")
    column_examples = (
        ColumnExample("server", ["db1.internal"]),
        ColumnExample("x", ["example.org", "example.com"]),
        ColumnExample("x", ["main.py", "util.py"], means=False),
    )
    _shape = re.compile(r"(?i)(?>(?:[a-z0-9][a-z0-9-]{0,62}+\.)+)[a-z]{2,24}/?")
    _domain = re.compile(r"(?i)^www\.|\.(com|org|net|gov|edu|io)(\.[a-z]{2})?$")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        """File and class names have this shape too, but seldom these ends."""
        domains = sum(bool(self._domain.search(cell)) for cell in column.cells)
        are_domains = domains >= 0.6 * len(column.cells)
        return super().judge(column) or (Verdict("the values are domain names") if are_domains else None)


class Url(Recognizer):
    short_name = "url"
    long_name = "Web address"
    text_true = "is a web address"
    header_words = ("url", "link", "website", "uri", "referer", "referrer", "web")
    distinctive = True
    min_share = 0.8
    min_share_with_header = 0.5
    tokenizer = UrlDecoder
    whole_lines = False
    examples = ("https://example.org/a?b=1", "www.example.org/news")
    near_misses = ("example.org", "http://")
    column_examples = (
        ColumnExample("x", ["https://example.org/a"]),
        ColumnExample("note", ["https://example.org/a", "see above"], means=False),
    )
    _shape = re.compile(r"(?i)(?:(?:https?|ftp|wss?)://[^\s/]++|www\.[\w.-]++(?=/.))(?:/\S*+(?: \S++){0,6})?")

    def test(self, cell: str) -> bool:
        return self._shape.fullmatch(cell) is not None


class UrlPath(Recognizer):
    short_name = "url_path"
    long_name = "URL path"
    text_true = "has the shape of a URL's path"
    header_words = ("request", "url", "uri", "urlpath", "endpoint", "route", "page")
    examples = ("/", "/search?q=pump")
    near_misses = ("search", "/two words")
    column_examples = (
        ColumnExample("page", ["/a", "/b"]),
        ColumnExample("x", ["/a", "/b"], beside={"y": ["GET", "PUT"]}),
        ColumnExample("folder", ["/tmp", "/var"], means=False),
    )

    def test(self, cell: str) -> bool:
        return cell[0] == "/" and " " not in cell

    def judge(self, column: Column) -> Verdict | None:
        if any("http_method" in near.shares for near in column.neighbours()):
            return Verdict("the values are paths, beside an HTTP method", 2)
        return super().judge(column)

    def tokenizers(self, column: Column) -> dict[str, TokenizerName]:
        return {"path and query": UrlDecoder} if any("?" in cell for cell in column.cells) else {}


class UserAgent(Recognizer):
    short_name = "user_agent"
    long_name = "User agent"
    text_true = "has the shape of an HTTP User-Agent"
    header_words = ("agent", "useragent", "ua", "browser")
    min_share = 0.6
    min_share_with_header = 0.5
    tokenizer, whole_lines = UserAgentDecoder, False
    examples = ("Mozilla/5.0 (X11; Linux x86_64)", "curl/8.5.0")
    near_misses = ("Mozilla", "HTTP/1.1", "12/5.0")
    column_examples = (
        ColumnExample("ua", ["curl/8.5.0"]),
        ColumnExample("x", ["Mozilla/5.0 (X11)"]),
        ColumnExample("package", ["curl/8.5.0"], means=False),
    )
    _shape = re.compile(r"(?!HTTP/)[A-Za-z][\w .-]{1,40}/v?\d+\.\d")

    def test(self, cell: str) -> bool:
        return self._shape.match(cell) is not None

    def judge(self, column: Column) -> Verdict | None:
        browsers = any(cell.startswith("Mozilla/") for cell in column.cells)
        return super().judge(column) or (Verdict("some values name a browser") if browsers else None)


class HttpMethod(Recognizer):
    short_name = "http_method"
    long_name = "HTTP method"
    text_true = "is an HTTP method"
    header_words = ("method", "verb")
    examples = ("GET", "DELETE")
    near_misses = ("get", "FETCH")
    column_examples = (
        ColumnExample("verb", ["DELETE"]),
        ColumnExample("x", ["GET", "PUT"]),
        ColumnExample("option", ["PUT", "DELETE"], means=False),
    )
    _methods = frozenset(HTTPMethod)

    def test(self, cell: str) -> bool:
        return cell in self._methods

    def judge(self, column: Column) -> Verdict | None:
        return super().judge(column) or (Verdict("the values fit") if "GET" in column.cells else None)


class HttpStatus(NumberRecognizer):
    short_name = "http_status"
    long_name = "HTTP status"
    text_true = "is an HTTP status code"
    header_words = ("status", "response", "http code", "statuscode")
    veto_words = ("time", "bytes", "size", "ms")
    examples = ("200", "404")
    near_misses = ("299", "600")
    column_examples = (
        ColumnExample("status", ["200", "404"]),
        ColumnExample("x", ["200", "404"], beside={"y": ["GET", "PUT"]}),
        ColumnExample("response_time", ["200", "404"], means=False),
    )
    _codes = frozenset(HTTPStatus)

    def test_number(self, value: Number) -> bool:
        return value in self._codes

    def judge(self, column: Column) -> Verdict | None:
        if verdict := super().judge(column):
            return verdict
        if 200 in column.numbers and any("http_method" in near.shares for near in column.neighbours(4)):
            return Verdict("the values fit, beside an HTTP method")
        return None
