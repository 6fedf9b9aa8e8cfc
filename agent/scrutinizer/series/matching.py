"""Which columns of different files are the same one. Two that stand in one file never are."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.errors import AgentError, did_you_mean
from agent.schema.names import Names, name_key
from agent.scrutinizer.likeness import LIKELY, SWAPPED, WORTH_ASKING, Likeness, is_clear, likeness
from agent.scrutinizer.profiles import Profile
from agent.scrutinizer.report import Choice, Question

_MOST_PAIRS, _NEAR_PLACES = 5000, 3  # among more pairs, only columns near in place are compared
_CHOICES_SHOWN = 4


@dataclass(eq=False)
class _Group:
    """The names that one column has, by the best guess."""

    files: set[int] = field(default_factory=set)
    """Those that have any of them."""
    seen: dict[str, tuple[int, Profile]] = field(default_factory=dict)
    """For each name, the last file to have it, and its profile there."""


class _Candidate(NamedTuple):
    name: str
    group: _Group
    old: Profile
    alike: Likeness


class Matching:
    def __init__(self, files: dict[str, list[Profile]], same_as: dict[str, str]) -> None:
        self._files, self._columns = list(files), list(files.values())
        self._having: defaultdict[str, set[int]] = defaultdict(set)
        for number, profiles in enumerate(self._columns):
            for profile in profiles:
                self._having[name_key(profile.name)].add(number)
        self._answers = Names(same_as), same_as
        self._groups: dict[str, _Group] = {}
        self._spellings: list[dict[str, str]] = []  # for each file's names, the first spelling of each
        self._links: list[tuple[str, str]] = []
        self._open: dict[Profile, list[_Candidate]] = {}  # in the file that is being added
        self.questions: list[Question] = []
        self.doubts: list[tuple[str, str]] = []
        """Each new name that is asked about, with each earlier one that it may be."""
        for number in range(len(files)):
            self._add_file(number)
        self._roots = self._joined(same_as)

    def names_in(self, number: int) -> dict[str, str]:
        """For each column of a file, its name in the series."""
        return {name: self._roots[spelling] for name, spelling in self._spellings[number].items()}

    def name_of(self, spelling: str) -> str:
        return self._roots[spelling]

    @property
    def aliases(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, root in self._roots.items():
            if name != root:
                found.setdefault(root, []).append(name)
        return found

    def strangers(self) -> list[str]:
        """The files outside the largest family. A file joins one by a column's name, or by guesses for most columns."""
        families: list[set[int]] = []
        for number, spellings in enumerate(self._spellings):
            by_name = set().union(*(self._having[name_key(name)] for name in spellings))
            guessed = Counter(other for name in spellings.values() for other in self._groups[name].files)
            files = {
                number,
                *by_name,
                *(other for other, count in guessed.items() if 2 * count > len(spellings)),
            }
            joined = files.union(*(family for family in families if family & files))
            families = [*(family for family in families if not family & files), joined]
        largest = max(families, key=lambda family: (len(family), -min(family)))
        return [name for at, name in enumerate(self._files) if at not in largest and self._columns[at]]

    def _add_file(self, number: int) -> None:
        profiles = self._columns[number]
        known = Names(self._groups).match(profile.name for profile in profiles)
        self._spellings.append({profile.name: known.get(profile.name, profile.name) for profile in profiles})
        new = [profile for profile in profiles if profile.name not in known]
        candidates = {profile: self._candidates(profile, number, new) for profile in new}
        for profile in sorted(
            new, key=lambda each: -max((one.alike.score for one in candidates[each]), default=0)
        ):
            group = self._group_for(profile, number, candidates) or _Group()
            group.files |= self._having[name_key(profile.name)]
            self._groups[profile.name] = group
        for profile in profiles:
            spelling = self._spellings[number][profile.name]
            self._groups[spelling].files.add(number)
            self._groups[spelling].seen[spelling] = number, profile
        self._ask(number)

    def _ask(self, number: int) -> None:
        """A column that another of this file has clearly taken is no choice."""
        doubts, self._open = self._open, {}
        taken = {
            self._groups[self._spellings[number][each.name]]
            for each in self._columns[number]
            if each not in doubts
        }
        for profile in filter(doubts.__contains__, self._columns[number]):
            if left := [each for each in doubts[profile] if each.group not in taken]:
                self.questions.append(_question(profile, self._files[number], left))
                self.doubts += [(profile.name, each.name) for each in left[:_CHOICES_SHOWN]]

    def _candidates(self, new: Profile, number: int, all_new: list[Profile]) -> list[_Candidate]:
        """Best first, with each group's most alike name."""
        free = [group for group in dict.fromkeys(self._groups.values()) if self._is_free(group, new)]
        found, are_few = [], len(all_new) * len(free) <= _MOST_PAIRS
        least_place = SWAPPED * _is_a_swap(new, all_new, free)
        for group in free:
            ways = [
                _Candidate(
                    name,
                    group,
                    old,
                    likeness(old, new, max(least_place, self._place(old, file, new, number))),
                )
                for name, (file, old) in group.seen.items()
                if are_few or abs(old.place - new.place) <= _NEAR_PLACES
            ]
            found += sorted(ways, key=lambda each: -each.alike.score)[:1]
        return sorted(
            (each for each in found if each.alike.score >= WORTH_ASKING), key=lambda each: -each.alike.score
        )

    def _is_free(self, group: _Group, new: Profile) -> bool:
        return group.files.isdisjoint(self._having[name_key(new.name)])

    def _place(self, old: Profile, old_file: int, new: Profile, new_file: int) -> float:
        """From 0 to 1: the share of its two neighbours, or of its distances from the two ends, that a column kept."""
        sides = sum(
            self._neighbour(old_file, old.place + step) is self._neighbour(new_file, new.place + step)
            for step in (-1, 1)
        )
        old_rest, new_rest = (
            len(self._columns[old_file]) - old.place,
            len(self._columns[new_file]) - new.place,
        )
        return max(sides, (old.place == new.place) + (old_rest == new_rest)) / 2

    def _neighbour(self, number: int, place: int) -> object:
        """Its group; None past the edge, and the column itself if it has no group yet."""
        if not 0 <= place < len(self._columns[number]):
            return None
        profile = self._columns[number][place]
        return self._groups.get(self._spellings[number][profile.name], profile)

    def _group_for(
        self, new: Profile, number: int, candidates: dict[Profile, list[_Candidate]]
    ) -> _Group | None:
        names, answers = self._answers
        if answered := names.match([new.name]).get(new.name):
            return self._groups.get(answers[answered])
        free = [each for each in candidates[new] if self._is_free(each.group, new)]
        if not free:
            return None
        best, *others = free
        competitors = [
            each
            for other, own in candidates.items()
            if other is not new
            for each in own[:1]
            if each.group is best.group
        ]
        if is_clear(best.alike, best.old, new, (each.alike for each in (*others, *competitors))):
            self._links.append((new.name, best.name))
        else:
            self._open[new] = free
        return best.group if best.alike.score >= LIKELY else None

    def _joined(self, answers: dict[str, str]) -> dict[str, str]:
        """For each name, the first that its column had. Only clear matches and answers count."""
        order = list(dict.fromkeys(name for spellings in self._spellings for name in spellings.values()))
        roots = {name: name for name in order}
        told = [
            (self._known(name, name), self._known(other or name, name)) for name, other in answers.items()
        ]
        for one, other in [*told, *self._links]:
            first, later = sorted((roots[one], roots[other]), key=order.index)
            if file := self._file_with_both(first, later, roots):
                if (one, other) in told:
                    raise AgentError(
                        f"same_as.{one}: {first} and {later} both stand in {file}, so they are two columns."
                    ).blaming([f"same_as.{one}"])
                continue
            roots = {name: first if root == later else root for name, root in roots.items()}
        return roots

    def _known(self, name: str, answered_for: str) -> str:
        if found := Names(self._groups).match([name]).get(name):
            return found
        raise AgentError(f"No file has a column {name!r}.{did_you_mean(name, self._groups)}").blaming(
            [f"same_as.{answered_for}"]
        )

    def _file_with_both(self, one: str, other: str, roots: dict[str, str]) -> str | None:
        columns = ({roots[name] for name in spellings.values()} for spellings in self._spellings)
        return next(
            (
                file
                for file, own in zip(self._files, columns, strict=True)
                if one != other and {one, other} <= own
            ),
            None,
        )


def _is_a_swap(new: Profile, all_new: list[Profile], free: list[_Group]) -> bool:
    """Whether just one column of its type has come, and just one has gone."""
    gone = sum(any(old.family == new.family for _, old in group.seen.values()) for group in free)
    return gone == 1 == sum(each.family == new.family for each in all_new)


def _question(new: Profile, file: str, candidates: list[_Candidate]) -> Question:
    parameter = f"same_as.{new.name}"
    choices = [
        Choice(label=f"It is {each.name}", query={parameter: each.name})
        for each in candidates[:_CHOICES_SHOWN]
    ]
    own = Choice(label="It is a column of its own", query={parameter: ""})
    choices.insert(len(choices) if candidates[0].alike.score >= LIKELY else 0, own)
    return Question(
        column=new.name, text=f"{file} has a new column, {new.name}. Is it an earlier one?", choices=choices
    )
