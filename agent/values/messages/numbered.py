"""The names that release 0.2.0 gave, for the steps that it saved: by key, word or kind, and then by number."""

import re
from collections import Counter
from collections.abc import Container, Sequence

from agent.values.messages.names import NEUTRAL, free_name, has_a_key, label_of
from agent.values.messages.naming import Naming
from agent.values.messages.pieces import ADDRESSES, Piece, pieces_of
from agent.values.messages.tokens import SHAPES

_NUMBER = re.compile(r"_\d+$")
_KINDS = frozenset([*SHAPES, *NEUTRAL.values(), "text", "port"])
_PORT_MARKS = frozenset(":/#")


class _Numbered(Naming):
    def pieces(self, line: str) -> list[Piece]:
        return pieces_of(line)

    def names(self, pieces: Sequence[Piece]) -> dict[int, str]:
        places = [at for at, piece in enumerate(pieces) if piece.kind]
        names: dict[int, str] = {}
        counts: Counter[str] = Counter()
        for at in sorted(places, key=lambda at: not has_a_key(pieces, at)):
            kind = str(pieces[at].kind)
            wanted = _port(pieces, at, names) or label_of(pieces, at) or NEUTRAL.get(kind, kind)
            counts[wanted] += 1
            names[at] = wanted if counts[wanted] == 1 else free_name(f"{wanted}_{counts[wanted]}", counts)
            counts[names[at]] = counts[names[at]] or 1
        return {at: names[at] for at in places}

    def inside(self, outer: str, name: str) -> str:
        stem = f"{outer}_" if _kind_in(name) and not _kind_in(outer) else ""
        return stem + (_kind_in(name) or name)

    def further(self, name: str, taken: Container[str]) -> str:
        return free_name(name, taken)

    def on_a_later_line(self, name: str) -> str:
        return _kind_in(name) or name


NUMBERED = _Numbered()


def _kind_in(name: str) -> str | None:
    return kind if (kind := _NUMBER.sub("", name)) in _KINDS else None


def _port(pieces: Sequence[Piece], at: int, names: dict[int, str]) -> str | None:
    """The name for a number that clings to an address; None for any other piece."""
    if at < 2 or pieces[at].kind != "number" or pieces[at].spaced or pieces[at - 1].text not in _PORT_MARKS:
        return None
    address = at - 2 - (pieces[at - 2].text == "]")
    if address < 0 or pieces[address].kind not in ADDRESSES:
        return None
    return f"{names[address]}_port" if label_of(pieces, address) else "port"
