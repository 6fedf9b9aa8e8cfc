"""How alike two columns of different files are: in name, place and values. Each term is from 0 to 1."""

from typing import NamedTuple

from agent.scrutinizer.series.profiles import Profile
from agent.scrutinizer.series.wording import MORE_WORDS, Wording, wording

_SHARED_BY_DESIGN = 10  # distinct numbers; fewer are shared by chance
_ONLY_IN_FORM, _ONLY_IN_TYPE = 0.35, 0.12
_NEAR_IN_SIZE = 4


class Likeness(NamedTuple):
    name: float
    place: float
    values: float
    has_a_clash: bool
    """Whether something speaks against it, such as `min` for `max`, or text for numbers."""

    @property
    def score(self) -> float:
        return 3 * self.name + 1.5 * self.place + 3 * self.values - 0.5 * self.has_a_clash


def likeness(old: Profile, new: Profile, place: float) -> Likeness:
    name, names_clash, are_opposed = (
        wording(old.header, new.header) if old.header and new.header else Wording(0)
    )
    if are_opposed:
        return Likeness(0, place, 0, True)
    if "empty" in (old.family, new.family):
        return Likeness(name, place, _ONLY_IN_TYPE, names_clash)
    if old.family != new.family:  # codes may be numbers in one file, and have a leading zero in the next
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
