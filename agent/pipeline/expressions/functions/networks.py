"""Functions on IP addresses, and hashes."""

import hashlib
import ipaddress
from typing import Annotated, Any

from agent.errors import Misfit, attempt
from agent.pipeline.expressions.functions.declaration import Anything, Integer, Text, function, one_or_more
from agent.pipeline.expressions.terms import TEXTS, Kind
from agent.values import networks
from agent.values.jsontext import as_text
from agent.values.networks import read_address, read_network

Address = Annotated[networks.Address, Kind("an IP address", TEXTS, read_address)]
Networks = Annotated[tuple[networks.Network, ...], one_or_more("a network", read_network)]

_PRIVATE = tuple(map(read_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")))


@function("boolean", {'is_address("2001:db8::1")': True, 'is_address("gate1")': False})
def is_address(text: Text) -> bool:
    """Whether the text is an IP address. The functions below fail a record whose value is none."""
    return attempt(read_address, text) is not Misfit


@function(
    "boolean",
    {'in_network("10.1.2.3", "10.0.0.0/8")': True, 'in_network("::1", ["10.0.0.0/8", "fc00::/7"])': False},
)
def in_network(address: Address, network: Networks) -> bool:
    """Whether the address lies in that network, or in one of those."""
    return any(each.holds(address) for each in network)


@function("boolean", {'is_private("172.16.0.9")': True, 'is_private("192.0.2.1")': False})
def is_private(address: Address) -> bool:
    """Whether the address is private (RFC 1918 or 4193), loopback or link-local."""
    return address.is_loopback or address.is_link_local or any(each.holds(address) for each in _PRIVATE)


@function("text", {'network("192.0.2.77", 24)': "192.0.2.0/24"})
def network(address: Address, bits: Integer) -> str:
    """The address's network, with a prefix of that many bits."""
    if not 0 <= bits <= address.max_prefixlen:
        raise Misfit(f"the address has {address.max_prefixlen} bits", "the address has no such prefix")
    return str(ipaddress.ip_network(f"{address}/{bits}", strict=False))


def _digest(algorithm: str, value: Any) -> str:
    return hashlib.new(algorithm, as_text(value).encode(errors="replace"), usedforsecurity=False).hexdigest()


@function("text", {'sha256("abc")[:12]': "ba7816bf8f01"})
def sha256(value: Anything) -> str:
    """The SHA-256 hash of the value's `text`, in hexadecimal. To hide a value, use a [`mask`](steps.md#mask)."""
    return _digest("sha256", value)


@function("text", {'sha1("abc")[:12]': "a9993e364706"})
def sha1(value: Anything) -> str:
    """The SHA-1 hash of the value's `text`, in hexadecimal."""
    return _digest("sha1", value)


@function("text", {'md5("abc")[:12]': "900150983cd2"})
def md5(value: Anything) -> str:
    """The MD5 hash of the value's `text`, in hexadecimal."""
    return _digest("md5", value)
