"""IP addresses and networks, as stretches of one line of numbers."""

import ipaddress
from functools import lru_cache
from typing import NamedTuple

from agent.errors import Misfit

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_MAPPED = 0xFFFF << 32  # where IPv4 lies among IPv6, so that 192.0.2.1 and ::ffff:192.0.2.1 are one address


class Network(NamedTuple):
    prefix: int
    host_bits: int

    def holds(self, address: Address) -> bool:
        return number_of(address) >> self.host_bits == self.prefix


@lru_cache(maxsize=4096)
def read_address(text: str) -> Address:
    try:
        address = ipaddress.ip_address(text.strip())
    except ValueError:
        raise Misfit.of_value(text, "is not an IP address") from None
    return getattr(address, "ipv4_mapped", None) or address


def number_of(address: Address) -> int:
    return int(address) | _MAPPED if address.version == 4 else int(address)


def read_network(text: str) -> Network:
    """An address alone is a network of one, and `10.1.2.3/8` is the network that it lies in."""
    try:
        network = ipaddress.ip_network(text.strip(), strict=False)
    except ValueError:
        raise Misfit.of_value(text, "is not a network such as 192.0.2.0/24") from None
    host_bits = network.max_prefixlen - network.prefixlen
    return Network(number_of(network.network_address) >> host_bits, host_bits)
