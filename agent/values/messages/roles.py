"""Names that mean one thing in all of a log's messages. A value that has no such name goes into a list."""

from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from functools import lru_cache

from agent.values.messages.endpoints import (
    DESTINATIONS,
    SOURCES,
    UNNAMED,
    endpoint_names,
)
from agent.values.messages.names import (
    DIRECTIONS,
    MORE,
    NEUTRAL,
    SYNONYMS,
    has_a_key,
    label_of,
    label_place,
    place_of_word_after,
    singular,
)
from agent.values.messages.naming import LIST, Naming
from agent.values.messages.pieces import PREPOSITIONS, Piece, constant_at, speaks_of_a_login
from agent.values.messages.recutting import recut_pieces
from agent.values.messages.tokens import SHAPES

_SAYS_NOTHING = ("value", "number", "text")
"""The kinds that always go into a list, as one message's only number is not the same thing as the next one's."""
_SAYS_ALL = ("protocol", "version", "method", "http", "tag")
_NAME_OF_KIND = NEUTRAL | {"bound": "value", "part": "value", "capitals": "value", "file": "path"}
_LISTS = {kind: f"{kind}s" for kind in (*SHAPES, *_SAYS_NOTHING, "share", "port", "host", "version")}
_LISTS[UNNAMED] = "addresses"


class Roles(Naming):
    parted = (*Naming.parted, "ipv6")
    keeps_digits_of_keys = True

    def __init__(self, addresses: Mapping[str, str], text: Collection[str]) -> None:
        self._addresses, self._text = addresses, {"user", *text}
        self._names_of_shape = lru_cache(maxsize=512)(self._names)

    def pieces(self, line: str) -> list[Piece]:
        return recut_pieces(line)

    def names(self, pieces: Sequence[Piece]) -> dict[int, str]:
        """Messages of one shape come again and again, even if they are too rare to have a template."""
        return self._names_of_shape(
            tuple(("" if kind else text, kind, spaced) for text, kind, spaced in pieces)
        )

    def _names(self, shape: tuple[tuple[str, str | None, bool], ...]) -> dict[int, str]:
        pieces = [Piece(*each) for each in shape]
        wanted = _wanted_names(pieces, endpoint_names(pieces, self._addresses))
        counts, names, taken = Counter(wanted.values()), {}, set[str]()
        for at, name in wanted.items():
            if counts[name] > 1 and name in _LISTS and not has_a_key(pieces, at):
                names[at] = _LISTS[name] + LIST
            else:
                names[at] = self.further(name, taken) if name in taken else name
                taken.add(name)
        return names

    def inside(self, outer: str, name: str) -> str:
        return name

    def further(self, name: str, taken: Container[str]) -> str:
        """The list of a name's further values is called like it, so that a mask of the one finds the other."""
        return name if name.endswith(LIST) else list_for(name) + LIST

    def is_a_number(self, name: str, kind: str) -> bool:
        return super().is_a_number(name, kind) and name not in self._text


def list_for(name: str) -> str:
    """The name of the list that takes a name's further values."""
    return _LISTS.get(name, name + MORE)


def is_vague(name: str) -> bool:
    """Whether a name tells only its value's kind, or where in a sentence the value stood."""
    return (
        name.removesuffix(LIST) in _LISTS.values()
        or name in _LISTS
        or name in PREPOSITIONS
        or name.endswith(("ed", "ing"))
    )


def _wanted_names(pieces: Sequence[Piece], known: dict[int, str]) -> dict[int, str]:
    """The best name for each value, by its place. Several values may want the same name."""
    names = {}
    for at, piece in enumerate(pieces):
        if piece.kind:
            kind = _name_of_kind(piece)
            name = known.get(at) or _by_its_words(pieces, at)
            names[at] = name or (_LISTS[kind] + LIST if kind in _SAYS_NOTHING else kind)
    return names


def _name_of_kind(piece: Piece) -> str:
    return _NAME_OF_KIND.get(str(piece.kind), str(piece.kind))


def _by_its_words(pieces: Sequence[Piece], at: int) -> str | None:
    kind = str(pieces[at].kind)
    if kind in _SAYS_ALL and not has_a_key(pieces, at):
        return kind
    if kind == "path" and at and pieces[at - 1].kind == "method":
        return "request_path"  # the message may name a file too
    if kind == "number" and _follows_a_request(pieces, at):
        return "status"
    if after := place_of_word_after(pieces, at):
        return f"{singular(pieces[after].text)}_count" if kind == "number" else pieces[after].text
    label = label_of(pieces, at)
    return "user" if _is_a_user(pieces, at, label) else label and _usual(pieces, at, label)


def _usual(pieces: Sequence[Piece], at: int, label: str) -> str:
    before = constant_at(pieces, (label_place(pieces, at) or 0) - 1).lower()
    if label == "port" and DIRECTIONS.get(before) in ("src", "dst", "client"):
        return f"{DIRECTIONS[before]}_port"
    if label in (*SOURCES, *DESTINATIONS):  # those names are kept for addresses
        return f"{label}_{_name_of_kind(pieces[at])}"
    return SYNONYMS.get(label, label)


def _follows_a_request(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the piece stands where a status does: `HTTP/1.1 200`, `GET /a 200`."""
    kinds = [piece.kind for piece in pieces[max(at - 2, 0) : at]]
    return kinds[-1:] == ["http"] or kinds in (["method", "path"], ["method", "url"])


def _is_a_user(pieces: Sequence[Piece], at: int, label: str | None) -> bool:
    """Whether the piece is the acting user: `Accepted password for NAME`, or sudo's `NAME : … USER=root`."""
    if pieces[at].kind not in ("name", "email", "text", "number"):
        return False
    constants = (piece.text for piece in pieces if not piece.kind)
    if at == 0:
        return constant_at(pieces, 1) == ":" and pieces[1].spaced and "USER" in constants
    if label != "for" or not speaks_of_a_login(pieces):
        return False
    return constant_at(pieces, at + 1) == "from" or (pieces[at].kind != "number" and "user" not in constants)
