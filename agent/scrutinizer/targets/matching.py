"""Pairing a target's fields with a sample's: by the user's answers, then by names, then by all other evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from agent.schema.wording import LIKE_WORDS, SAME_WORDS, is_readable
from agent.scrutinizer.likeness import Candidate, Likeness
from agent.scrutinizer.targets.evidence import (
    MOSTLY,
    ONLY_AS_TEXT,
    TELLING_NAME,
    TELLING_VALUES,
    FieldMatch,
    WantedField,
)
from agent.scrutinizer.targets.named import NamedSource, NameIndex
from agent.scrutinizer.targets.sources import Source
from agent.scrutinizer.targets.target import TAKE_ANY_TEXT, Target, TargetField

_CHOICES = 4
_BY_NAME = Likeness(SAME_WORDS, 0, 0, False)
_IN_ORDER, _NEXT_IN_ORDER = 0.5, 1.0
_AMONG_LIKE_NAMES = (
    0.2  # the share of those terms that tells like names apart, but never outweighs a better name
)


@dataclass(eq=False)
class Pairing:
    """What has been found for one field of the target."""

    wanted: WantedField
    named: list[NamedSource]
    matches: list[FieldMatch] = field(default_factory=list)
    """The sources that fill the field, in order."""
    choices: list[FieldMatch] = field(default_factory=list)
    """The sources that the report asks about, the best guess first."""
    has_a_guess: bool = True
    """False if the likeliest answer is that none of the choices is the field."""
    is_answered: bool = False

    @property
    def sources(self) -> list[Source]:
        return [each.source for each in self.matches]

    @property
    def beside(self) -> dict[str, str]:
        """For each source that counts only beside another field of the target, that field."""
        usual = {each.source.address: each.known.beside for each in self.named if each.source in self.sources}
        return {source: other for source, other in usual.items() if other}

    @property
    def likeliest(self) -> Source | None:
        return next((each.source for each in self.matches or self.choices[: self.has_a_guess]), None)

    @property
    def takes_dates_for_midnight(self) -> bool:
        return self.wanted.takes_dates and any(each.type == "date" for each in self.sources)

    def match(self, source: Source, why: str) -> FieldMatch:
        """The match with a source that needs no further evidence."""
        return FieldMatch(self.wanted.field, source, _BY_NAME, self.wanted.fit(source), why)


class FieldMatching:
    def __init__(
        self, target: Target, sources: list[Source], answers: Mapping[TargetField, list[Source]]
    ) -> None:
        self._is_sparse, self._sources = target.is_sparse, sources
        self._free = set(sources)
        index = NameIndex(sources, target)
        last_keys = Counter(each.keys[-1] for each in target.fields)
        self.pairings: dict[str, Pairing] = {}
        for each in target.fields:
            wanted = WantedField(each, target.is_sparse, has_a_namesake=last_keys[each.keys[-1]] > 1)
            self.pairings[each.address] = Pairing(wanted, index.sources_for(each))
        for answered, chosen in answers.items():
            pairing = self.pairings[answered.address]
            self._settle(pairing, [pairing.match(source, "your answer") for source in chosen])
            pairing.is_answered = True
        self._by_names()
        weighed = {pairing.wanted.field: list(self._weighed(pairing)) for pairing in self._open}
        self._by_clear_evidence(weighed)
        self._guess(weighed)

    @property
    def _open(self) -> list[Pairing]:
        return [
            each for each in self.pairings.values() if not (each.matches or each.choices or each.is_answered)
        ]

    def _settle(self, pairing: Pairing, matches: list[FieldMatch]) -> None:
        pairing.matches = matches
        self._free.difference_update(pairing.sources)

    def _by_names(self) -> None:
        """The field with the best name for a source goes first, but after the neighbours that it needs."""
        done: set[Pairing] = set()

        def take(pairing: Pairing) -> None:
            if pairing not in done:
                done.add(pairing)
                neighbours = (each.known.beside or each.known.unless for each in pairing.named)
                for neighbour in filter(None, neighbours):
                    take(self.pairings[neighbour])
                pairing.named = self._usable_names(pairing)
                if not pairing.is_answered:
                    self._take_named(pairing)

        with_names = (each for each in self.pairings.values() if each.named)
        for pairing in sorted(with_names, key=lambda pairing: min(each.precedence for each in pairing.named)):
            take(pairing)

    def _usable_names(self, pairing: Pairing) -> list[NamedSource]:
        """Each source under the best of its names whose conditions hold."""
        usable: dict[Source, NamedSource] = {}
        for each in pairing.named:
            beside, unless = each.known.beside, each.known.unless
            has_its_neighbour = not beside or self._meets(each.source, beside)
            is_ruled_out = unless and self._meets(each.source, unless)
            if has_its_neighbour and not is_ruled_out:
                usable.setdefault(each.source, each)
        return list(usable.values())

    def _meets(self, source: Source, neighbour: str) -> bool:
        return any(map(source.meets, self.pairings[neighbour].sources))

    def _take_named(self, pairing: Pairing) -> None:
        matches = {each.source: pairing.match(each.source, each.why) for each in pairing.named}
        free = [each for each in pairing.named if each.source in self._free]
        sure, doubtful = _sure_and_doubtful([each for each in free if self._fits(matches[each.source])])
        if doubtful and not self._is_sparse:
            sure = []
        sure = [each for each in sure if self._can_follow(each, sure[0], pairing.wanted.field)]
        self._settle(pairing, [matches[each] for each in sure])
        pairing.choices = [matches[each] for each in doubtful if _would_add_values(each, sure)][:_CHOICES]

    def _can_follow(self, source: Source, first: Source, field: TargetField) -> bool:
        """A further source is for the records that lack the first."""
        if field.rule.type == "timestamp" and source.type != first.type:
            return False  # no column holds times with an offset and without
        return self._is_sparse or not source.disagrees_with(first)

    def _fits(self, match: FieldMatch) -> bool:
        if self._is_sparse or match.source.is_in_a_message:  # only the values that fit are taken
            return match.fit.share > 0 and bool(match.source.distinct)
        return match.fit.share >= MOSTLY

    def _weighed(self, pairing: Pairing) -> Iterator[FieldMatch]:
        """A sparse target mostly has no source for a field, so there a likeness must be close."""
        for source in filter(self._free.__contains__, self._sources):
            is_hopeless = self._is_sparse and (source.is_in_a_message or not source.distinct)
            match = None if is_hopeless else pairing.wanted.weigh(source)
            if match and (not self._is_sparse or _is_close(match)):
                yield match

    def _by_clear_evidence(self, weighed: dict[TargetField, list[FieldMatch]]) -> None:
        by_source: dict[Source, list[FieldMatch]] = {}
        for match in (each for matches in weighed.values() for each in matches):
            by_source.setdefault(match.source, []).append(match)
        for pairing in self._open:
            if best := max(weighed[pairing.wanted.field], key=lambda each: each.score, default=None):
                others = (*weighed[best.field], *by_source[best.source])
                rivals = (each.alike for each in others if each is not best)
                if Candidate(pairing.wanted.profile, best.source.profile, best.alike).is_clear(rivals):
                    self._settle(pairing, [best])

    def _guess(self, weighed: dict[TargetField, list[FieldMatch]]) -> None:
        """No source is the first choice of two fields. The likeliest guess goes first, and helps to place the rest."""

        def promise(pairing: Pairing) -> float:
            return max((each.score for each in weighed[pairing.wanted.field] if _is_telling(each)), default=0)

        guessed = {each.likeliest for each in self.pairings.values()}
        for pairing in sorted(self._open, key=lambda each: -promise(each)):
            free = [each for each in weighed[pairing.wanted.field] if each.source in self._free]
            _offer(pairing, sorted(self._placed(pairing, free), key=lambda each: -each.score), guessed)
            guessed.add(pairing.likeliest)

    def _placed(self, pairing: Pairing, matches: list[FieldMatch]) -> list[FieldMatch]:
        """The matches with the evidence of their places, as a target often lists its fields in the file's order."""
        if self._is_sparse:
            return matches
        places = [source.place if (source := each.likeliest) else None for each in self.pairings.values()]
        own = list(self.pairings.values()).index(pairing)
        before, after = [-1, *places[:own]][::-1], [*places[own + 1 :], len(self._sources)]
        low, high = (next(place for place in side if place is not None) for side in (before, after))

        def placed(match: FieldMatch) -> FieldMatch:
            place = match.source.place
            is_next = place - 1 == before[0] or place + 1 == after[0]
            term = (_NEXT_IN_ORDER if is_next else _IN_ORDER) if low < place < high else 0
            weight = _AMONG_LIKE_NAMES if _is_telling(match) else 1
            return match._replace(alike=match.alike._replace(place=term * weight))

        return list(map(placed, matches))


def _offer(pairing: Pairing, ranked: list[FieldMatch], guessed: set[Source | None]) -> None:
    """`guessed` are the first choices of other fields. A required field is asked about even with no guess."""
    left = [each for each in ranked if each.source not in guessed]
    taken = [each for each in ranked if each.source in guessed]
    if likely := list(filter(_is_telling, left)) or [each for each in left if _is_left_over(each, len(left))]:
        pairing.choices = [*likely, *filter(_is_telling, taken)][:_CHOICES]
    elif pairing.wanted.field.is_required:
        pairing.choices, pairing.has_a_guess = [*left, *taken][:_CHOICES], False


def _sure_and_doubtful(named: list[NamedSource]) -> tuple[list[Source], list[Source]]:
    """The end of a name may be that of something else, as in `parent.process_id`."""
    sure = [each for each in named if not (each.known.ask or each.precedence.is_only_its_end)]
    rivals = [each.source for each in sure if any(map(each.rivals, sure))]
    asked = [each.source for each in named if each not in sure]
    return [each.source for each in sure if each.source not in rivals], rivals + asked


def _would_add_values(source: Source, others: list[Source]) -> bool:
    return not others or any(all(place not in each.values for each in others) for place in source.values)


def _is_close(match: FieldMatch) -> bool:
    is_an_address = match.field.rule.type == "ip" and match.alike.values >= TELLING_VALUES
    is_alike = match.alike.name > LIKE_WORDS and match.fit.share >= MOSTLY
    return is_alike or (is_an_address and not is_readable(match.source.name))


def _is_telling(match: FieldMatch) -> bool:
    return match.alike.name >= TELLING_NAME or match.alike.values >= TELLING_VALUES


def _is_left_over(match: FieldMatch, candidates: int) -> bool:
    """Whether a source is the field for want of another.

    A name that can be read, and is unlike the field's, speaks against that, unless no other source has the type.
    """
    is_alone = candidates == 1 and match.field.rule.type not in TAKE_ANY_TEXT
    is_in_its_place = match.alike.place >= _IN_ORDER and not is_readable(match.source.name)
    is_a_column_of_its_type = match.alike.values > ONLY_AS_TEXT and not match.source.parents
    return is_a_column_of_its_type and not match.field.has_a_default and (is_alone or is_in_its_place)
