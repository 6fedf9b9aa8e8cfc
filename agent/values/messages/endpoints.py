"""Naming the addresses of a message by their direction, and each one's port and host name after it."""

from collections.abc import Mapping, Sequence

from agent.values.messages.names import DIRECTIONS, MORE, has_a_key, label_of
from agent.values.messages.naming import LIST
from agent.values.messages.pieces import ADDRESSES, USER_WORDS, Piece, constant_at, speaks_of_a_login
from agent.values.names.words import words_of

UNNAMED = "ip"
SOURCES, DESTINATIONS = ("from", "src", "client"), ("to", "dst")
_ONLY_AN_ADDRESS = frozenset(words_of("addr address ip ipv4 ipv6"))
_PASSED_OVER = (
    _ONLY_AN_ADDRESS
    | USER_WORDS
    | frozenset(words_of("authenticating host illegal invalid node peer remote server the unknown"))
)
"""What may stand between a direction and its address, as in `from invalid user bob 192.0.2.1`."""
_FARTHEST = 7  # pieces between the two
_BEFORE_A_PORT = frozenset([":", "/", "#", "(", "[", "port", "port=", "port:", ",port", ",port=", ",port:"])


def endpoint_names(pieces: Sequence[Piece], aliases: Mapping[str, str]) -> dict[int, str]:
    """A name for each address, port and host, by its place. `aliases` maps some names of addresses to others."""
    addresses = {at: _name(pieces, at) for at, piece in enumerate(pieces) if piece.kind in ADDRESSES}
    _find_the_source(pieces, addresses)
    if list(addresses.values()).count(UNNAMED) > 1:
        aliases = {**aliases, UNNAMED: UNNAMED}
    names, taken = _hosts(pieces), {UNNAMED: False}
    # Whoever logs in chooses the name that comes first, and may write `x from 192.0.2.1` there.
    last_counts = len(addresses) > 1 and (speaks_of_a_login(pieces) or Piece("user", None, True) in pieces)
    for at in sorted(addresses, reverse=last_counts):
        name = aliases.get(addresses[at], addresses[at])
        more = MORE + LIST if taken.get(name) else ""
        names |= {place: each + more for place, each in _of_one_address(pieces, at, name).items()}
        taken.setdefault(name, True)
    return names


def _of_one_address(pieces: Sequence[Piece], at: int, name: str) -> dict[int, str]:
    names, stem = {at: name}, "" if name == UNNAMED else f"{name}_"
    if port := port_after(pieces, at):
        names[port] = f"{stem}port"
    if (host := host_before(pieces, at)) is not None:
        names[host] = f"{stem}host"
    elif stem and _has_a_prefix(pieces, at):
        names[at - 2] = f"{stem}prefix"
    return names


def _hosts(pieces: Sequence[Piece]) -> dict[int, str]:
    """Names that stand where an address might: `from gate.example.org port 22`, `rhost=gate`."""
    names = {}
    for at in (at for at, piece in enumerate(pieces) if piece.kind == "name"):
        label = label_of(pieces, at) or ""
        port = port_after(pieces, at) if label in DIRECTIONS else None
        if label == "rhost" or (port and constant_at(pieces, port - 1) == "port"):
            names[at] = f"{DIRECTIONS[label]}_host"
            names |= {port: f"{DIRECTIONS[label]}_port"} if port else {}
    return names


def port_after(pieces: Sequence[Piece], address: int) -> int | None:
    """The place of an address's port, written as `:80`, `]:80`, `/80`, `(80)` or `port 80`."""
    between = ""
    for at in range(address + 1, min(address + 6, len(pieces))):
        piece = pieces[at]
        if piece.kind:
            mark = between.lstrip("])'\"")
            clings = "port" in mark or not (piece.spaced or pieces[at - 1].spaced)
            return at if piece.kind in ("number", "port") and mark in _BEFORE_A_PORT and clings else None
        between += piece.text.lower()
    return None


def host_before(pieces: Sequence[Piece], address: int) -> int | None:
    """The place of an address's host name, as in `gate[192.0.2.1]`."""
    is_in_brackets = constant_at(pieces, address - 1) == "[" and not pieces[address - 1].spaced
    return address - 2 if address > 1 and is_in_brackets and pieces[address - 2].kind == "name" else None


def _has_a_prefix(pieces: Sequence[Piece], address: int) -> bool:
    """Whether a name is glued to the front of the address, as in `dmz:192.0.2.1`."""
    is_glued = address > 1 and constant_at(pieces, address - 1) in (":", "/") and not pieces[address].spaced
    return is_glued and pieces[address - 2].kind == "name"


def _name(pieces: Sequence[Piece], at: int) -> str:
    host = host_before(pieces, at)
    start = at if host is None else host
    label = label_of(pieces, start) or UNNAMED
    if has_a_key(pieces, start):
        return DIRECTIONS.get(label.lower(), label)
    if direction := _direction_before(pieces, start):
        return direction
    if label in ("for", "with") and speaks_of_a_login(pieces):
        return "from"
    return UNNAMED if label in _ONLY_AN_ADDRESS else label


def _direction_before(pieces: Sequence[Piece], address: int) -> str | None:
    for at in range(address - 1, max(address - 2 - _FARTHEST, -1), -1):
        piece, word = pieces[at], constant_at(pieces, at).lower()
        if word in DIRECTIONS:
            return DIRECTIONS[word]
        if _ends_an_arrow(pieces, at):
            return "to"
        is_a_prefix = pieces[at + 1].text in (":", "/") and not pieces[at + 2].spaced
        is_another_word = piece.is_word and word not in _PASSED_OVER and not is_a_prefix
        if is_another_word or piece.kind in (*ADDRESSES, "number") or word in (",", ";", "="):
            break
    return "from" if _follows_a_user(pieces, address) else None


def _follows_a_user(pieces: Sequence[Piece], address: int) -> bool:
    """Whether a user's name comes just before the address: `user bob 192.0.2.1`, `user 'bob'@'192.0.2.1'`."""
    nearest = [piece for piece in pieces[:address] if piece.kind or piece.text not in "'\"@()[]"][-2:]
    return [piece.kind is not None or piece.text for piece in nearest] == ["user", True]


def _ends_an_arrow(pieces: Sequence[Piece], at: int) -> bool:
    """Whether an arrow from an earlier address ends here. The arrow in `eth0 -> 192.0.2.1` shows no direction."""
    if constant_at(pieces, at) not in (">", "→") or constant_at(pieces, at - 2) == "<":
        return False
    is_an_arrow = pieces[at].spaced or constant_at(pieces, at - 1) in ("-", "=")
    return is_an_arrow and any(piece.kind in ADDRESSES for piece in pieces[:at])


def _find_the_source(pieces: Sequence[Piece], addresses: dict[int, str]) -> None:
    """In `A -> B` and `for A to B`, only B shows what A is."""
    names = list(addresses.values())
    if "to" in names[1:] and names[0] not in DESTINATIONS and not any(name in SOURCES for name in names):
        first = next(iter(addresses))
        if not has_a_key(pieces, first):
            addresses[first] = "from"
