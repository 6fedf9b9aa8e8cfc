"""Pairing a target's fields with a sample's: by the user's answers, then by names, then by all other evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from agent.schema.wording import LIKE_WORDS, SAME_WORDS, is_readable
from agent.scrutinizer.likeness import Likeness, is_clear
from agent.scrutinizer.targets.evidence import MOSTLY, TELLING_NAME, TELLING_VALUES, Match, Wanted
from agent.scrutinizer.targets.named import Named, NameIndex
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import Target, TargetField

_CHOICES = 4
_BY_NAME = Likeness(SAME_WORDS, 0, 0, False)
_IN_ORDER, _NEXT_IN_ORDER = 0.5, 1.0


@dataclass(eq=False)
class Pairing:
    """What has been found for one field of the target."""

    wanted: Wanted
    state: Literal["matched", "answered", "asked", "none"] = "none"
    matches: list[Match] = field(default_factory=list)
    """Its sources in order; or, while it is asked about, the choices."""
    beside: dict[str, str] = field(default_factory=dict)
    """For a source that counts only beside another field of the target, that field."""
    has_a_guess: bool = True
    """If not, the likeliest answer is that no source is the field."""

    @property
    def sources(self) -> list[Source]:
        return [] if self.state == "asked" else [each.source for each in self.matches]


class Matching:
    def __init__(
        self, target: Target, sources: list[Source], answers: Mapping[TargetField, list[Source]]
    ) -> None:
        self._is_sparse, self._sources = target.is_sparse, sources
        self._free = set(sources)
        self.pairings = {each.address: Pairing(Wanted(each)) for each in target.fields}
        for answered, chosen in answers.items():
            pairing = self.pairings[answered.address]
            self._settle(pairing, [self._match(pairing, each, "your answer") for each in chosen])
            pairing.state = "answered"
        self._by_names(NameIndex(sources, target.is_sparse))
        weighed = {pairing.wanted.field: list(self._weighed(pairing)) for pairing in self._open}
        self._by_clear_evidence(weighed)
        self._guess(weighed)

    @property
    def _open(self) -> list[Pairing]:
        return [each for each in self.pairings.values() if each.state == "none"]

    def _settle(self, pairing: Pairing, matches: list[Match]) -> None:
        pairing.state, pairing.matches = "matched", matches
        self._free.difference_update(each.source for each in matches)

    def _match(self, pairing: Pairing, source: Source, why: str) -> Match:
        fit = pairing.wanted.fit(source, may_retype=not self._is_sparse)
        return Match(pairing.wanted.field, source, _BY_NAME, fit, why)

    def _by_names(self, index: NameIndex) -> None:
        """The field with the best name for a source goes first. One that needs a neighbour waits for that."""
        found = [(pairing, index.sources_for(pairing.wanted.field)) for pairing in self._open]

        def turn(entry: tuple[Pairing, list[Named]]) -> tuple[bool, tuple[int, ...]]:
            return any(each.known.beside for each in entry[1]), min(each.precedence for each in entry[1])

        for pairing, named in sorted((entry for entry in found if entry[1]), key=turn):
            self._take_named(pairing, named)

    def _take_named(self, pairing: Pairing, named: list[Named]) -> None:
        matches = {each.source: self._match(pairing, each.source, each.why) for each in named}
        usable = [each for each in named if self._is_usable(each, matches[each.source])]
        sure = [each for each in usable if not each.known.asks]
        sure = [each for each in sure if each.is_whole] or sure
        if not sure or _are_rivals(sure):
            pairing.matches = [matches[each.source] for each in sure or usable][:_CHOICES]
            pairing.state = "asked" if usable else "none"
            return
        if not self._is_sparse:
            sure = [each for each in sure if not each.source.disagrees_with(sure[0].source)]
        self._settle(pairing, [matches[each.source] for each in sure])
        pairing.beside = {each.source.address: each.known.beside for each in sure if each.known.beside}

    def _is_usable(self, named: Named, match: Match) -> bool:
        source = named.source
        takes_what_fits = self._is_sparse or source.is_in_a_message
        fits = match.fit.share > 0 and bool(source.distinct) if takes_what_fits else match.fit.share >= MOSTLY
        neighbours = self.pairings[named.known.beside].sources if named.known.beside else [source]
        has_its_neighbour = any(
            each is source or not each.values.keys().isdisjoint(source.values) for each in neighbours
        )
        return fits and has_its_neighbour and source in self._free

    def _weighed(self, pairing: Pairing) -> Iterator[Match]:
        """A sparse target mostly has no source for a field, so there a likeness must be close."""
        for source in self._sources:
            if source in self._free and not (
                self._is_sparse and (source.is_in_a_message or not source.distinct)
            ):
                match = pairing.wanted.weigh(source)
                if match and (not self._is_sparse or _is_close(match)):
                    yield match

    def _by_clear_evidence(self, weighed: dict[TargetField, list[Match]]) -> None:
        by_source: dict[Source, list[Match]] = {}
        for match in (each for matches in weighed.values() for each in matches):
            by_source.setdefault(match.source, []).append(match)
        for pairing in self._open:
            if best := max(weighed[pairing.wanted.field], key=lambda each: each.score, default=None):
                rivals = (
                    each.alike for each in (*weighed[best.field], *by_source[best.source]) if each is not best
                )
                if is_clear(best.alike, pairing.wanted.profile, best.source.profile, rivals):
                    self._settle(pairing, [best])

    def _guess(self, weighed: dict[TargetField, list[Match]]) -> None:
        """No source is the first choice of two fields. The likeliest guess goes first, and helps to place the rest."""

        def promise(pairing: Pairing) -> float:
            return max((each.score for each in weighed[pairing.wanted.field] if _is_telling(each)), default=0)

        guessed: set[Source] = set()
        for pairing in sorted(self._open, key=lambda each: -promise(each)):
            free = [each for each in weighed[pairing.wanted.field] if each.source in self._free]
            ranked = sorted(
                self._placed(pairing, free), key=lambda each: (each.source in guessed, -each.score)
            )
            left = [each for each in ranked if each.source not in guessed]
            likely = [each for each in left if _is_telling(each) or _is_left_over(each, len(left))]
            guessed.update(each.source for each in likely[:1])
            if likely or (ranked and pairing.wanted.field.is_required):
                others = [each for each in ranked if not any(each is one for one in likely)]
                pairing.state, pairing.has_a_guess = "asked", bool(likely)
                pairing.matches = [*likely, *others][:_CHOICES]

    def _placed(self, pairing: Pairing, matches: list[Match]) -> list[Match]:
        """A target often lists its fields in the file's order."""
        if self._is_sparse:
            return matches
        places = [
            each.matches[0].source.place if each.matches and each.has_a_guess else None
            for each in self.pairings.values()
        ]
        own = list(self.pairings.values()).index(pairing)
        before, after = [-1, *places[:own]][::-1], [*places[own + 1 :], len(self._sources)]
        low, high = (next(place for place in side if place is not None) for side in (before, after))

        def placed(match: Match) -> Match:
            place = match.source.place
            is_next = place - 1 == before[0] or place + 1 == after[0]
            term = (_NEXT_IN_ORDER if is_next else _IN_ORDER) if low < place < high else 0
            # The order only tells like names apart. It never outweighs a better one.
            return match._replace(alike=match.alike._replace(place=term / 5 if _is_telling(match) else term))

        return list(map(placed, matches))


def _are_rivals(named: list[Named]) -> bool:
    """Whether the best two are named equally well, and some event has another value in each."""
    first, *others = named
    return any(
        each.precedence == first.precedence and each.source.disagrees_with(first.source) for each in others
    )


def _is_close(match: Match) -> bool:
    is_an_address = match.field.rule.type == "ip" and match.alike.values >= TELLING_VALUES
    is_alike = match.alike.name > LIKE_WORDS and match.fit.share >= MOSTLY
    return is_alike or (is_an_address and not is_readable(match.source.name))


def _is_telling(match: Match) -> bool:
    return match.alike.name >= TELLING_NAME or match.alike.values >= TELLING_VALUES


def _is_left_over(match: Match, candidates: int) -> bool:
    """A name that can be read, and is unlike the field's, speaks against it, unless it alone has the type."""
    is_alone = candidates == 1 and match.field.rule.type not in ("text", "any")
    is_in_its_place = match.alike.place >= _IN_ORDER and not is_readable(match.source.name)
    return bool(match.source.distinct) and (is_alone or is_in_its_place)
