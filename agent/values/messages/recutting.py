"""A second look at a message's pieces: what is glued is parted, and what was torn is joined."""

import re
from collections.abc import Callable, Sequence

from agent.values.messages.endpoints import port_after
from agent.values.messages.names import DIRECTIONS, label_of
from agent.values.messages.naming import names_a_version
from agent.values.messages.pieces import (
    ADDRESSES,
    FUNCTION_WORDS,
    MEASURED,
    USER_WORDS,
    Piece,
    constant_at,
    pieces_of,
    speaks_of_a_login,
)
from agent.values.messages.tokens import SHAPES
from agent.values.names.words import words_of
from agent.values.text.syntax import IPV4

_PROTOCOLS = frozenset(words_of("gre icmp icmpv6 igmp sctp tcp udp"))
_FILE = r"""[^\s"'<>()\[\]{},;=]*?\d\d:\d\d(?::\d\d|(?=\.[A-Za-z]))(?>(?:[._+-]?\w++)*)"""
_METHODS = ("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")
RECUT_KINDS = {
    "method": rf"(?:{'|'.join(_METHODS)})(?!\w)",
    "http": r"HTTP/\d(?:\.\d)?+(?!\w)",
    "tag": r"[A-Z][A-Z\d]*+(?>(?:[_-][A-Za-z\d]++)+)",
    "protocol": rf"(?i:{'|'.join(sorted(_PROTOCOLS))})(?!\w)",
    "version": SHAPES["figure"],
    "bound": rf"[<>≤≥]=? ?(?:{'|'.join(SHAPES[kind] for kind in MEASURED)})",
    "file": rf"(?:[\d-]{{10}} )?{_FILE}",
    "capitals": r"[A-Z]{2,}+(?>(?: [A-Z]{2,}+(?![\w=:/.-]))+)",
    "part": r"[^\s/]++(?=/)",
    "port": r"\d{1,5}+(?!\w)",
}
"""The kinds of value that only this module finds, with their regular expressions."""

_IS_A_FILE = re.compile(RECUT_KINDS["file"]).fullmatch
_IS_HTTP, _IS_A_TAG = (re.compile(RECUT_KINDS[kind]).fullmatch for kind in ("http", "tag"))
_IS_CAPITALS = re.compile("[A-Z]{2,}").fullmatch
_PORT_AND_CODE = re.compile(r"(\d{1,5}):(\d+)")
_IS_AN_ENDPOINT = re.compile(
    rf"(?:{IPV4}|(?:[A-Za-z\d][\w.-]*+)?\[(?:{IPV4}|[\dA-Fa-f:]++)\])(?:[:/#]\d{{1,5}})?"
).fullmatch
_SAID_OF_A_USER = frozenset(
    words_of("attempt details inactive invalid not request success successful unknown")
)
_LONGEST_FILE, _SHORTEST_TAGGED = 9, 5  # pieces

Recut = tuple[list[Piece], int] | None
"""What a rule gives: the new pieces, and the number of old pieces that they replace."""


def recut_pieces(line: str) -> list[Piece]:
    pieces, at, end = pieces_of(line), 0, 0
    while at < len(pieces):
        text, kind, _ = pieces[at]
        start = line.find(text, end)
        for rule in _RULES.get(kind or ("word" if text[0].isalpha() else "sign"), ()):
            # What is joined must be as written, which it is not if several blanks stood between its pieces.
            if (found := rule(pieces, at)) and line.startswith(found[0][0].text, start):
                (first, *rest), count = found
                pieces[at : at + count] = [first._replace(spaced=pieces[at].spaced), *rest]
                break
        end, at = start + len(pieces[at].text), at + 1
    return pieces


def _as(kind: str | None, pieces: Sequence[Piece]) -> Recut:
    text = pieces[0].text + "".join(" " * piece.spaced + piece.text for piece in pieces[1:])
    return [Piece(text, kind)], len(pieces)


def _kind_at(pieces: Sequence[Piece], at: int) -> str | None:
    return pieces[at].kind if 0 <= at < len(pieces) else None


def _bound(pieces: list[Piece], at: int) -> Recut:
    """`<1 sec` is not one second."""
    if pieces[at].text not in "<>≤≥":
        return None
    value = at + 1 + (constant_at(pieces, at + 1) == "=")
    stands_apart = at == 0 or pieces[at].spaced or constant_at(pieces, at - 1) == ":"
    kind = _kind_at(pieces, value)
    is_measured = kind in MEASURED and not (
        kind == "number" and pieces[value].spaced
    )  # `7 > 5` has two numbers
    if stands_apart and is_measured and constant_at(pieces, value + 1) != ">":
        return _as("bound", pieces[at : value + 1])
    return None


def _protocol(pieces: list[Piece], at: int) -> Recut:
    """A protocol's name is a value, unless it labels another value, as in `tcp=3`."""
    if pieces[at].text.lower() not in _PROTOCOLS or constant_at(pieces, at + 1) == "=":
        return None
    is_a_label = constant_at(pieces, at + 1) == ":" and _kind_at(pieces, at + 2) in MEASURED
    return None if is_a_label else _as("protocol", [pieces[at]])


def _user(pieces: list[Piece], at: int) -> Recut:
    return _as("name", [pieces[at]]) if _is_a_user(pieces, at) else None


def _is_a_user(pieces: list[Piece], at: int) -> bool:
    """Any word is a name in `Invalid user WORD from` and `Failed password for WORD from`."""
    following, word = constant_at(pieces, at + 1), pieces[at].text.lower()
    if following != "from" and _kind_at(pieces, at + 1) not in ADDRESSES:
        return False
    before, earlier = (constant_at(pieces, at - back).lower() for back in (1, 2))
    is_said_to_be = before == "user" and earlier in ("invalid", "illegal", "authenticating", "for")
    is_logging_in = before == "for" and following == "from" and word != "user" and speaks_of_a_login(pieces)
    return (is_said_to_be or is_logging_in) and word not in FUNCTION_WORDS | {"from"}


def _no_user(pieces: list[Piece], at: int) -> Recut:
    """`user unknown` names nobody."""
    is_said = pieces[at].text.lower() in _SAID_OF_A_USER and constant_at(pieces, at - 1).lower() in USER_WORDS
    return _as(None, [pieces[at]]) if is_said and not _is_a_user(pieces, at) else None


def _sudoer(pieces: list[Piece], at: int) -> Recut:
    """In sudo's `WORD : TTY=pts/0`, the first word is a user's name."""
    is_one = at == 0 and constant_at(pieces, 1) == ":" and pieces[1].spaced
    return _as("name", [pieces[0]]) if is_one and any(piece.text == "USER" for piece in pieces) else None


def _before_an_address(pieces: list[Piece], at: int) -> Recut:
    """The word is a value in `gate[192.0.2.1]` and `to dmz:192.0.2.1`; and `IPV4/UDP/192.0.2.1` has two."""
    if (
        _kind_at(pieces, at + 2) not in (*ADDRESSES, "network")
        or pieces[at + 1].spaced
        or pieces[at + 2].spaced
    ):
        return None
    mark, text = pieces[at + 1].text, pieces[at].text
    if not text[0].isalpha() or text.lower() in DIRECTIONS:
        return None
    if mark == "/" and "/" in text:
        return _between_slashes(text), 1
    is_no_label = constant_at(pieces, at - 1).lower() in (*DIRECTIONS, "for", ">") or _kind_at(pieces, at - 1)
    return _as("name", [pieces[at]]) if mark == "[" or (mark in ":/" and is_no_label) else None


def _between_slashes(text: str) -> list[Piece]:
    parts = [Piece(part, "protocol" if part.lower() in _PROTOCOLS else "part") for part in text.split("/")]
    return [each for part in parts for each in (Piece("/"), part)][1:]


def _of_http(pieces: list[Piece], at: int) -> Recut:
    """The method and the version in `GET /a HTTP/1.1`."""
    is_a_method = pieces[at].text in _METHODS and _kind_at(pieces, at + 1) in ("path", "url")
    return (
        _as("method" if is_a_method else "http", [pieces[at]])
        if is_a_method or _IS_HTTP(pieces[at].text)
        else None
    )


def _capitals(pieces: list[Piece], at: int) -> Recut:
    """Several words in capitals are one value, as `TIME LIMIT` is."""
    end = at
    while (
        _kind_at(pieces, end) == "name"
        and _is_in_capitals(pieces[end].text)
        and (end == at or pieces[end].spaced)
    ):
        end += 1
    is_a_pair = constant_at(pieces, at - 1) == "="
    return _as("capitals", pieces[at:end]) if end > at + 1 and not is_a_pair else None


def _is_in_capitals(word: str) -> bool:
    return _IS_CAPITALS(word) is not None and word.lower() not in _PROTOCOLS and word not in _METHODS


def _tag(pieces: list[Piece], at: int) -> Recut:
    """A code for the kind of message, which a colon and a sentence follow: `%LINK-3-DOWN:` or `LINK_DOWN:`."""
    opens_it = at == 0 or (constant_at(pieces, at - 1) == "%" and not pieces[at].spaced)
    if not opens_it or constant_at(pieces, at + 1) != ":" or len(pieces) < at + _SHORTEST_TAGGED:
        return None
    is_one = _IS_A_TAG(pieces[at].text) and _kind_at(pieces, at + 2) not in MEASURED
    return _as("tag", [pieces[at]]) if is_one else None


def _endpoint(pieces: list[Piece], at: int) -> Recut:
    """A value that is an address with its port or its host's name, as in `relay=gate[192.0.2.1]:25`."""
    parts = pieces_of(pieces[at].text) if _IS_AN_ENDPOINT(pieces[at].text) else []
    if not any(part.kind in ADDRESSES for part in parts):
        return None
    return [parts[0]._replace(kind="name") if parts[0].is_word else parts[0], *parts[1:]], 1


def _address_and_port(pieces: list[Piece], at: int) -> Recut:
    """`192.0.2.1/25` is no network in a message that writes ports in that way."""
    if not any(
        piece.kind in ADDRESSES and constant_at(pieces, place + 1) == "/"
        for place, piece in enumerate(pieces)
    ):
        return None
    address, port = pieces[at].text.split("/")
    return (
        None if address.endswith(".0") else ([Piece(address, "ipv4"), Piece("/"), Piece(port, "number")], 1)
    )


def _port_and_code(pieces: list[Piece], at: int) -> Recut:
    """In `port 22:11: Bye`, the figure is a port and a code."""
    found = constant_at(pieces, at - 1) == "port" and _PORT_AND_CODE.fullmatch(pieces[at].text)
    if not found or constant_at(pieces, at + 1) != ":":
        return None
    return [Piece(found[1], "port"), Piece(":"), Piece(found[2], "number")], 1


def _version(pieces: list[Piece], at: int) -> Recut:
    """Four numbers are a version and no address in `version 1.2.3.4`, `package~1.2.3.4` and `Product/1.2.3.4`."""
    label, mark = label_of(pieces, at) or "", constant_at(pieces, at - 1)
    is_glued = at > 1 and not (pieces[at].spaced or pieces[at - 1].spaced)
    has_a_direction = constant_at(pieces, at - 3) in (*DIRECTIONS, ">")
    ends_a_name = is_glued and (
        mark == "~" or (mark == "/" and pieces[at - 2].text.istitle() and not has_a_direction)
    )
    is_one = (
        ends_a_name
        or names_a_version(label)
        or label in ("build", "firmware")
        or _is_upgraded(pieces, at, label)
    )
    return _as("version", [pieces[at]]) if is_one and not port_after(pieces, at) else None


def _is_upgraded(pieces: list[Piece], at: int, label: str) -> bool:
    """Whether the piece is one of the versions in `upgraded from 6.1.1.0 to 6.2.5.0`."""
    is_said = any(
        piece.text.lower().startswith(("upgrad", "downgrad")) for piece in pieces[:at] if not piece.kind
    )
    other = at + 2 if label == "from" else at - 2
    return is_said and label in ("from", "to") and _kind_at(pieces, other) in ("ipv4", "version", "figure")


def _file(pieces: list[Piece], at: int) -> Recut:
    """A file's name is one value, even if it holds a time of day."""
    if constant_at(pieces, at + 1) != ("." if pieces[at].kind == "time" else ":"):
        return None
    text, found = pieces[at].text, None
    for end in range(at + 1, min(at + _LONGEST_FILE, len(pieces))):
        if pieces[end].spaced:
            break
        if _IS_A_FILE(text := text + pieces[end].text):
            found = _as("file", pieces[at : end + 1])
    return found


_RULES: dict[str, tuple[Callable[[list[Piece], int], Recut], ...]] = {
    "sign": (_bound,),
    "word": (_protocol, _user, _sudoer, _before_an_address, _tag),
    "name": (_protocol, _no_user, _before_an_address, _of_http, _tag, _capitals, _file),
    "path": (_file,),
    "time": (_file,),
    "bare": (_endpoint,),
    "text": (_protocol, _endpoint),
    "figure": (_port_and_code, _endpoint),
    "network": (_address_and_port,),
    "ipv4": (_version,),
}
"""The rules, by the kind of piece at which each starts. The first rule that applies is used."""
