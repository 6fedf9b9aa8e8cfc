"""The sources that have a field's own name, or one that the target lists for it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

from agent.schema.names import name_key, symbols_agree
from agent.scrutinizer.targets.keywords import FORMAT_MEANINGS
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import KnownName, Target, TargetField

_OWN_NAMES = 3  # a field's address, its title and its description
_UNCONDITIONAL = KnownName(name="")


class Precedence(NamedTuple):
    """Orders the sources of one field: the one with the lesser precedence comes first."""

    is_only_its_end: bool
    """Whether the name fits only without the objects around it."""
    is_in_a_message: bool
    rank: int
    """The place of the name among the field's names."""
    depth: tuple[int, int]
    has_capitals: bool
    """In a message, `user` is the agent's name for a role, and `USER` a key with its program's own meaning."""

    @classmethod
    def of(cls, source: Source, rank: int, is_whole: bool) -> Self:
        has_capitals = source.is_in_a_message and not source.name.islower()
        depth = len(source.parents), len(source.keys)
        return cls(not is_whole, source.is_in_a_message, rank, depth, has_capitals)


class NamedSource(NamedTuple):
    source: Source
    precedence: Precedence
    known: KnownName
    why: str

    def rivals(self, other: "NamedSource") -> bool:
        """Whether the two are named equally well, though some event has another value in each."""
        return other.precedence == self.precedence and other.source.disagrees_with(self.source)


class NameIndex:
    def __init__(self, sources: list[Source], target: Target) -> None:
        self._sources = sources
        self._labels = Counter(label for each in target.fields for label in {each.title, each.description})
        self._by_key: dict[str, list[tuple[Source, bool]]] = {}
        for source in sources:
            whole = {name_key(source.name), name_key(source.address)}
            for key in (*whole, *(source.endings if target.is_sparse else ())):
                self._by_key.setdefault(key, []).append((source, key in whole))

    def sources_for(self, field: TargetField) -> list[NamedSource]:
        """The field's sources, best first. A part, such as an inner message, comes before what it was unpacked from."""
        ordered: list[NamedSource] = []
        for each in sorted(self._named(field), key=lambda each: (each.precedence, each.source.place)):
            parents = (at for at, other in enumerate(ordered) if other.source.address in each.source.parents)
            ordered.insert(next(parents, len(ordered)), each)
        return [each for each in ordered if not (field.is_in_headers_only and each.source.is_in_a_message)]

    def _named(self, field: TargetField) -> Iterator[NamedSource]:
        yield from self._with_its_own_name(field)
        for rank, known in enumerate(field.names, start=_OWN_NAMES):
            for source, is_whole in (found for key in known.keys for found in self._by_key.get(key, ())):
                if known.type in (None, "ip" if source.meaning in FORMAT_MEANINGS["ip"] else source.type):
                    yield NamedSource(source, Precedence.of(source, rank, is_whole), known, "a known name")
        yield from self._recognised(field, _OWN_NAMES + len(field.names))

    def _with_its_own_name(self, field: TargetField) -> Iterator[NamedSource]:
        """A spelling that `x-names` lists counts as it says there, unless it is the field's very address."""
        labels = (field.title, field.description) if len(field.keys) == 1 else ()
        own = [" ".join(field.keys), *(each for each in labels if each and self._labels[each] == 1)]
        for rank, name in enumerate(own):
            is_listed = any(name_key(name) in each.keys for each in field.names)
            for source, is_whole in self._by_key.get(name_key(name), ()):
                has_its_address = ".".join(source.keys) == ".".join(field.keys)
                if has_its_address or (symbols_agree(name, source.name) and not is_listed):
                    yield NamedSource(
                        source, Precedence.of(source, rank, is_whole), _UNCONDITIONAL, "the same name"
                    )

    def _recognised(self, field: TargetField, rank: int) -> Iterator[NamedSource]:
        """A meaning in `x-meanings` is the field's last name."""
        for source in (each for each in self._sources if each.meaning in field.sure_meanings):
            why = f"it is recognised as {source.meaning}"
            yield NamedSource(source, Precedence.of(source, rank, True), _UNCONDITIONAL, why)
