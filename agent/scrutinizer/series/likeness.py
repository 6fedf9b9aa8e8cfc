"""How alike two columns of different files are: in name, place and values. Each term is from 0 to 1."""

from difflib import SequenceMatcher
from itertools import permutations
from typing import NamedTuple

from agent.schema.names import MISSPELT, name_key, symbols_agree
from agent.scrutinizer.series.profiles import Profile
from agent.sdk import Column

SAME_WORDS, MORE_WORDS, _SOME_WORDS = 1.0, 0.7, 0.6
_JOINING_WORDS = frozenset({"of", "the", "de", "du", "des", "la", "van", "der"})
_OPPOSITES = [
    set(pair.split("/"))
    for pair in (
        "min/max", "minimum/maximum", "high/low", "start/end", "from/to", "first/last", "in/out", "open/close",
        "net/gross", "debit/credit", "import/export", "male/female", "billing/shipping", "latitude/longitude",
        "payer/payee", "employer/employee",
    )
]  # fmt: skip
_SHORTEST_STEM, _SHORTEST_MISSPELT = 2, 5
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
    name, names_clash = _of_names(old.header, new.header) if old.header and new.header else (0.0, False)
    if _are_opposites(old.header, new.header):
        return Likeness(0, place, 0, True)
    if "empty" in (old.family, new.family):
        return Likeness(name, place, _ONLY_IN_TYPE, names_clash)
    if old.family != new.family:  # codes may be numbers in one file, and have a leading zero in the next
        return Likeness(name, place if name >= MORE_WORDS else 0, _of_texts(old, new) / 2, True)
    if old.family == "number":
        return Likeness(name, place, _of_numbers(old, new), names_clash or not _are_near(old, new))
    return Likeness(name, place, _of_texts(old, new) if old.family == "text" else _ONLY_IN_FORM, names_clash)


def _of_names(old: str, new: str) -> tuple[float, bool]:
    """They clash if they share words but each has one of its own, or if they differ in a figure or a symbol."""
    fewer, more = sorted((_words(old), _words(new)), key=len)
    figures = [[word for word in words if word.isdigit()] for words in (fewer, more)]
    has_other_marks = figures[0] != figures[1] or not symbols_agree(old, new)
    shared = sum(any(_is_one_word(word, other) for other in more) for word in fewer)
    if (fewer and shared == len(more)) or _is_shortened(old, new):
        return SAME_WORDS, has_other_marks
    if fewer and shared == len(fewer):
        return MORE_WORDS, has_other_marks
    return _SOME_WORDS * shared / max(1, len(more)), has_other_marks or shared > 0


def _are_opposites(old: str, new: str) -> bool:
    one, other = set(Column(old).words), set(Column(new).words)
    return any(pair & one - other and pair & other - one for pair in _OPPOSITES)


def _words(header: str) -> list[str]:
    return [word for word in Column(header).words if word not in _JOINING_WORDS]


def _is_one_word(one: str, other: str) -> bool:
    """As it is, cut short, or misspelt."""
    short, long = sorted((one, other), key=len)
    if short.isdigit() or long.isdigit() or {one, other} == {"no", "number"}:
        return one == other or short == "no"
    if long.startswith(short):
        return len(short) >= _SHORTEST_STEM or short == long
    is_close = SequenceMatcher(None, short, long).ratio() >= MISSPELT
    return len(short) >= _SHORTEST_MISSPELT and short[0] == long[0] and is_close


def _is_shortened(old: str, new: str) -> bool:
    """Whether one is the other's initials, or the other without its vowels."""
    return any(
        len(key := name_key(short)) >= _SHORTEST_STEM + 1
        and key in ("".join(word[0] for word in Column(long).words), _without_vowels(name_key(long)))
        for short, long in permutations((old, new))
    )


def _without_vowels(key: str) -> str:
    return key[:1] + "".join(letter for letter in key[1:] if letter not in "aeiou")


def _of_texts(old: Profile, new: Profile) -> float:
    in_form = (old.forms & new.forms).total() / min(old.forms.total(), new.forms.total())
    return max(_shared(old, new), _ONLY_IN_FORM * in_form, _ONLY_IN_TYPE)


def _of_numbers(old: Profile, new: Profile) -> float:
    """Row numbers and small counts fill their range, and so are shared by chance."""
    are_telling = all(len(each.values) >= _SHARED_BY_DESIGN and each.is_sparse for each in (old, new))
    return max(_shared(old, new) * are_telling, _ONLY_IN_FORM if _are_near(old, new) else _ONLY_IN_TYPE)


def _shared(old: Profile, new: Profile) -> float:
    """Two files of one feed seldom have all their values in common, so two in three count as all."""
    return min(1, 1.5 * len(old.values & new.values) / min(len(old.values), len(new.values)))


def _are_near(old: Profile, new: Profile) -> bool:
    small, large = sorted((old.usual_size, new.usual_size))
    return large <= _NEAR_IN_SIZE * (small + 1)
