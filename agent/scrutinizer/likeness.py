"""How likely a column is to be another under a new name: in a series, in a drifted feed, or in a target."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from agent.schema.wording import MORE_WORDS, SAME_WORDS, Wording, wording
from agent.scrutinizer.profiles import Profile

Key = TypeVar("Key")

# Scores, of 7.5 at most.
_WORTH_ASKING, _LIKELY, _CLEAR = 1.1, 1.75, 3.9
_CLEAR_LEAD = 1.0
SWAPPED = 0.5
"""The `place` term if just one column of a type has gone and one has come. That counts as one neighbour."""
_MOST_SHARED, _TELLING_VALUES = 0.75, 2
_SHARED_BY_DESIGN = 10  # distinct numbers; fewer are shared by chance
_ONLY_IN_FORM, _ONLY_IN_TYPE = 0.35, 0.12
_NEAR_IN_SIZE = 4


class Likeness(NamedTuple):
    """The evidence that two columns are one. Each term is from 0 to 1."""

    name: float
    place: float
    values: float
    has_a_clash: bool
    """Whether something speaks against the match, such as `min` for `max`, or text for numbers."""

    @property
    def score(self) -> float:
        return 3 * self.name + 1.5 * self.place + 3 * self.values - 0.5 * self.has_a_clash


class Candidate(NamedTuple):
    """Two columns that may be one."""

    old: Profile
    new: Profile
    alike: Likeness

    def is_clear(self, rivals: Iterable[Likeness]) -> bool:
        """Whether two kinds of evidence agree, nothing speaks against the match, and no rival comes near."""
        alike = self.alike
        if alike.has_a_clash or any(alike.score - rival.score < _CLEAR_LEAD for rival in rivals):
            return False
        if alike.name == SAME_WORDS:
            return alike.score >= _CLEAR
        shared = [value for value in self.new.values & self.old.values if len(value) > 1]
        by_values = (
            self.new.family == "text" and alike.values >= _MOST_SHARED and len(shared) >= _TELLING_VALUES
        )
        return by_values and alike.name >= MORE_WORDS  # a buyer's and a seller's columns may share values too

    @property
    def is_likely(self) -> bool:
        """Whether the match is a better guess than that the two are different columns."""
        return self.alike.score >= _LIKELY


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: -each.alike.score)


def worth_asking(candidates: Iterable[Candidate]) -> list[Candidate]:
    return best_first(each for each in candidates if each.alike.score >= _WORTH_ASKING)


def likeliest_first(candidates: Mapping[Key, list[Candidate]]) -> list[Key]:
    """The order in which to settle columns, given the candidates of each, best first."""
    return sorted(candidates, key=lambda key: -candidates[key][0].alike.score if candidates[key] else 0)


def likeness(old: Profile, new: Profile, place: float) -> Likeness:
    have_headers = old.header and new.header
    name, names_clash, are_opposed = wording(old.header, new.header) if have_headers else Wording(0)
    if are_opposed:
        return Likeness(0, place, 0, True)
    if not (old.values and new.values):
        are_of_two_types = len({old.family, new.family} - {"empty"}) > 1
        values = _ONLY_IN_FORM if old.family == new.family == "moment" else _ONLY_IN_TYPE
        return Likeness(name, 0 if are_of_two_types else place, values, names_clash or are_of_two_types)
    return _with_values(old, new, name, place, names_clash)


def _with_values(old: Profile, new: Profile, name: float, place: float, names_clash: bool) -> Likeness:
    are_codes = old.is_digits and new.is_digits  # with their leading zeros or without
    if old.family != new.family and are_codes:
        return Likeness(name, place, max(_shared(old, new), _ONLY_IN_FORM), names_clash)
    if old.family != new.family:
        return Likeness(name, place if name >= MORE_WORDS else 0, _of_texts(old, new) / 2, True)
    if old.family == "number":
        as_full = 1 - abs(old.filled - new.filled)  # a debit is not the credit beside it
        return Likeness(name, place, _of_numbers(old, new) * as_full, names_clash or not _are_near(old, new))
    return Likeness(name, place, _of_texts(old, new) if old.family == "text" else _ONLY_IN_FORM, names_clash)


def _of_texts(old: Profile, new: Profile) -> float:
    in_form = (old.forms & new.forms).total() / min(old.forms.total(), new.forms.total())
    return max(_shared(old, new), _ONLY_IN_FORM * in_form, _ONLY_IN_TYPE)


def _of_numbers(old: Profile, new: Profile) -> float:
    """Row numbers and small counts fill their range, and so are shared by chance."""
    are_distinctive = all(len(each.values) >= _SHARED_BY_DESIGN and each.is_sparse for each in (old, new))
    return max(_shared(old, new) * are_distinctive, _ONLY_IN_FORM if _are_near(old, new) else _ONLY_IN_TYPE)


def _shared(old: Profile, new: Profile) -> float:
    """Two files of one feed seldom have all their values in common, so two in three count as all."""
    return min(1, 1.5 * len(old.values & new.values) / min(len(old.values), len(new.values)))


def _are_near(old: Profile, new: Profile) -> bool:
    small, large = sorted((old.usual_size, new.usual_size))
    return large <= _NEAR_IN_SIZE * (small + 1)
