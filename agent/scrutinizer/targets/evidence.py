"""How much speaks for one source as one field of a target, where no name settles it."""

import re
from functools import cached_property
from typing import NamedTuple

from agent.pipeline.steps.mapping.rule import Rule
from agent.schema.names import snake_case
from agent.schema.wording import LIKE_WORDS, MORE_WORDS, SAME_WORDS, Wording, share_said, wording
from agent.scrutinizer.likeness import Likeness, likeness
from agent.scrutinizer.profiles import Profile, profile_of
from agent.scrutinizer.targets.sources import Fit, Source
from agent.scrutinizer.targets.target import TargetField
from agent.sdk import Column
from agent.values.jsontext import as_text
from agent.values.names.compounds import header_words
from agent.values.names.vocabulary import SUBJECTS
from agent.values.names.words import words_of

MOSTLY = 0.5
"""The share of a source's values that must fit."""
TELLING_NAME, TELLING_VALUES = 0.2, 0.6
ONLY_AS_TEXT, _OF_ITS_TYPE, _OF_ITS_MEANING, _ALLOWED = 0.12, 0.35, 0.7, 0.8
_PER_FURTHER_WORD, _MOST_FURTHER_WORDS = 0.02, 10
_LONGEST_STUB = 3  # letters
_SAY_NOTHING = frozenset({"name", "label", "title", "total", "value", "of", "the"})
_CODES = frozenset({"id", "code", "number", "no", "reference", "key", "zip", "postcode", "phone"})
_TIME_WORDS = frozenset({"date", "time", "timestamp", "day", "at", "on", "updated", "created"})
_UNIT = re.compile(r"(?<!\s)\s*+[(\[].{0,100}?[)\]]")


class FieldMatch(NamedTuple):
    field: TargetField
    source: Source
    alike: Likeness
    fit: Fit
    why: str

    @property
    def score(self) -> float:
        return self.alike.score


class WantedField:
    """A field of the target, with what is worked out once for all its sources."""

    def __init__(self, field: TargetField, is_sparse: bool, has_a_namesake: bool) -> None:
        """A namesake is another field with the same last key, as `source.ip` is of `destination.ip`."""
        self.field, self._name, self._has_a_namesake = field, " ".join(field.keys), has_a_namesake
        self._is_sparse, self._label = is_sparse, f"{self._name} {field.title} {field.description}"
        self._words = set(header_words(f"{self._name} {field.title}"))

    @cached_property
    def profile(self) -> Profile:
        listed = (*self.field.examples, *(self.field.rule.allowed or ()))
        values = [each for each in listed if each is not None]
        return profile_of(self.field.address, "", 0, values, len(values))

    @property
    def takes_dates(self) -> bool:
        """Whether the field takes dates as timestamps at midnight. In a log, a date is more likely half of a time."""
        return self.field.rule.type == "timestamp" and not self._is_sparse

    @cached_property
    def _rule(self) -> Rule:
        """The field's rule, less strict about times: zones and whole days are asked about once the source is known."""
        return Rule.model_validate(self.field.options | {"zoned": None, "midnight": self.takes_dates})

    def fit(self, source: Source, may_retype: bool = True) -> Fit:
        """A text field that is plainly for times takes them as ISO text, as tables in SQLite do."""
        if (unit := source.unit) and wording(snake_case(unit), self._label).are_opposed:
            return Fit(0, None, f"its values are in {unit}")
        is_for_times = self.profile.family == "moment" or not _TIME_WORDS.isdisjoint(self._words)
        holds_times = source.type in ("date", "timestamp", "instant")
        stays_a_time = self._rule.type == "text" and holds_times and is_for_times
        return source.fit(self._rule, may_retype and not (stays_a_time or self._is_sparse))

    def weigh(self, source: Source) -> FieldMatch | None:
        """The evidence for the source, without that of its place. None if it cannot be the field."""
        means_it = self._is_meaning_of(source)
        said, why_by_name = self._by_name(source, means_it)
        fit = self.fit(source, may_retype=said.likeness >= MORE_WORDS * LIKE_WORDS)
        if said.are_opposed or (fit.share < MOSTLY and said.likeness < LIKE_WORDS):
            return None
        values, why_by_values = self._by_values(source, means_it) if source.distinct else (0, "")
        alike = Likeness(said.likeness, 0, values * fit.share, said.has_a_clash or fit.share < MOSTLY)
        reasons = [why_by_name * (said.likeness >= TELLING_NAME), why_by_values * (fit.share >= MOSTLY)]
        return FieldMatch(self.field, source, alike, fit, "; ".join(filter(None, reasons)))

    def _is_meaning_of(self, source: Source) -> bool:
        if not (source.study and (recognizer := source.study.meaning)):
            return False
        own = Column(self._name)
        is_said = own.says([recognizer.short_name, *recognizer.header_words]) is not None
        is_vetoed = own.says(recognizer.veto_words) is not None
        return (is_said and not is_vetoed) or recognizer.short_name in self.field.meanings

    def _by_name(self, source: Source, means_it: bool) -> tuple[Wording, str]:
        best, own = self._likest_name(source, means_it), header_words(source.name)
        if best.likeness == SAME_WORDS and (means_it or self._is_plainly(own)):
            return best, "the same words"
        description = self.field.description
        described = MORE_WORDS * share_said(source.name, description) if description else 0
        if described > best.likeness and not best.are_opposed:
            return Wording(described), "the description has its words"
        further = min(len(set(own) - self._words - _SAY_NOTHING), _MOST_FURTHER_WORDS)
        lessened = min(best.likeness, LIKE_WORDS) * (1 - _PER_FURTHER_WORD * further)
        return best._replace(likeness=lessened), "a like name"

    def _likest_name(self, source: Source, means_it: bool) -> Wording:
        """Without the objects around it, a name may be that of anything in them: `customer.id` is not `id`."""
        whole = wording(self._name, source.name)
        if whole.are_opposed:
            return whole
        pairs = [(self._name, each) for each in _shorter_names(source.name)]
        pairs += [(self.field.title, source.name)] if self.field.title else []
        tried = [whole, *(_at_most(LIKE_WORDS, wording(*pair)) for pair in pairs)]
        if len(self.field.keys) > 1 or len(source.names) > 1:
            inner = wording(self.field.keys[-1], source.names[-1])
            is_the_one_of_its_kind = means_it and not (whole.has_a_clash or self._has_a_namesake)
            tried.append(inner if is_the_one_of_its_kind else _at_most(MORE_WORDS, inner))
        return max(tried, key=lambda each: (each.likeness, not each.has_a_clash))

    def _is_plainly(self, words: tuple[str, ...]) -> bool:
        """Whether the words are plainly the field's, as in `Date paid` for `paid_date`.

        `reg` is short for too many words, and `USD EUR` is not `eur_usd`.
        """
        if any(len(word) <= _LONGEST_STUB and word not in {*self._words, "no", "of"} for word in words):
            return False
        wanted = header_words(self._name)
        shared = set(words) & set(wanted) - SUBJECTS - _CODES
        return [word for word in words if word in shared] == [word for word in wanted if word in shared]

    def _by_values(self, source: Source, means_it: bool) -> tuple[float, str]:
        rule, has_several = self._rule, len(source.distinct) > 1
        is_no_text = source.profile.family != "text" and _CODES.isdisjoint(self._words)
        terms = [
            (ONLY_AS_TEXT if rule.type in ("text", "any") and is_no_text else _OF_ITS_TYPE, "its type"),
            (_OF_ITS_MEANING * means_it, f"it is recognised as {source.meaning}"),
            (_ALLOWED * bool(rule.allowed and has_several), "its values are the allowed ones"),
            (TELLING_VALUES * bool(rule.pattern and has_several), "its values have the pattern"),
            (_ALLOWED * self._names_values_of(source), "the target names its values"),
        ]
        if self.profile.values and source.profile.values:
            alike = likeness(self.profile, source.profile, 0)
            terms.append((alike.values, "its values are like the examples"))
        return max(terms, key=lambda term: term[0])

    def _names_values_of(self, source: Source) -> bool:
        """Whether the field names the source's values, as `capital_or_revenue` names those of a column `Type`."""
        said = {word for word in words_of(self._label) if len(word) > 2}
        return all((words := set(words_of(as_text(each)))) and words <= said for each in source.distinct)


def _at_most(most: float, said: Wording) -> Wording:
    return said._replace(likeness=min(most, said.likeness))


def _shorter_names(name: str) -> set[str]:
    """The name without its unit, and each half of a header in two languages."""
    bare = _UNIT.sub("", name)
    return {each for each in (bare, *bare.split("/")) if each.strip()} - {name}
