"""The sources that have a field's own name, or one that the target lists for it."""

from collections.abc import Iterator
from typing import NamedTuple

from agent.schema.names import name_key, symbols_agree
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import KnownName, TargetField


class Named(NamedTuple):
    source: Source
    precedence: tuple[int, ...]
    """The least comes first."""
    known: KnownName
    why: str

    @property
    def is_whole(self) -> bool:
        """Whether all its name counted, and not only its end."""
        return not self.precedence[0]


class NameIndex:
    def __init__(self, sources: list[Source], is_sparse: bool) -> None:
        self._sources, self._is_sparse = sources, is_sparse
        self._by_key: dict[str, list[tuple[Source, bool]]] = {}
        for source in sources:
            whole = {name_key(source.name), name_key(source.address)}
            for key in (*whole, *(source.endings if is_sparse else ())):
                self._by_key.setdefault(key, []).append((source, key in whole))

    def sources_for(self, field: TargetField) -> list[Named]:
        """The best first. A part comes before what it was unpacked from, as the inner message does."""
        ordered: list[Named] = []
        for each in sorted(self._named(field), key=lambda each: (each.precedence, each.source.place)):
            parents = (at for at, other in enumerate(ordered) if other.source.address in each.source.parents)
            ordered.insert(next(parents, len(ordered)), each)
        return [each for each in ordered if not (field.is_in_headers_only and each.source.is_in_a_message)]

    def _named(self, field: TargetField) -> Iterator[Named]:
        own = [name for name in (" ".join(field.keys), field.title, field.description) if name]
        names = [*(KnownName(frozenset([name_key(name)])) for name in own), *field.names]
        for rank, known in enumerate(names):
            is_own = rank < len(own)
            for source, is_whole in (found for key in known.keys for found in self._by_key.get(key, ())):
                if not is_own or symbols_agree(own[rank], source.name):
                    precedence = (not is_whole, source.is_in_a_message, rank, *_depth_of(source))
                    yield Named(source, precedence, known, "the same name" if is_own else "a known name")
        for source in self._sources if self._is_sparse and field.rule.type != "ip" else ():
            if source.meaning in field.meanings:
                why = f"it is recognised as {source.meaning}"
                yield Named(source, (False, True, len(names)), KnownName(frozenset()), why)


def _depth_of(source: Source) -> tuple[int, ...]:
    """The outer of two comes first. In a message, `user` is the agent's name for a role, and `USER` a program's key."""
    return len(source.parents), len(source.keys), source.is_in_a_message and not source.name.islower()
