"""Which columns of different files are the same one. Two that stand in one file never are."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from agent.errors import AgentError, did_you_mean
from agent.schema.names import Names, name_key
from agent.scrutinizer.likeness import SWAPPED, Candidate, best_first, likeliest_first, likeness, worth_asking
from agent.scrutinizer.profiles import Profile
from agent.scrutinizer.report import Choice, Question

_MOST_PAIRS, _NEAR_PLACES = 5000, 3  # among more pairs, only columns near in place are compared
_CHOICES_SHOWN = 4


@dataclass(eq=False)
class _Group:
    """The names that one column has, by the best guess."""

    files: set[int] = field(default_factory=set)
    """The numbers of the files that have any of the names."""
    seen: dict[str, tuple[int, Profile]] = field(default_factory=dict)
    """For each name, the last file to have it, and its profile there under that name."""


class ColumnMatching:
    def __init__(self, files: dict[str, list[Profile]], same_as: dict[str, str]) -> None:
        self._files, self._columns = list(files), list(files.values())
        self._having: defaultdict[str, set[int]] = defaultdict(set)
        for number, profiles in enumerate(self._columns):
            for profile in profiles:
                self._having[name_key(profile.name)].add(number)
        self._same_as, self._answered = same_as, Names(same_as)
        self._groups: dict[str, _Group] = {}
        self._spellings: list[dict[str, str]] = []  # for each file's names, the first spelling of each
        self._links: list[tuple[str, str]] = []
        self._open: dict[Profile, list[Candidate]] = {}  # the doubtful columns of the file being added
        self.questions: list[Question] = []
        self.doubts: list[tuple[str, str]] = []
        """Each new name that is asked about, with each earlier one that it may be."""
        for number in range(len(files)):
            self._add_file(number)
        self._roots = self._joined()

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
            by_guesses = {other for other, count in guessed.items() if 2 * count > len(spellings)}
            files = {number} | by_name | by_guesses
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
        for profile in likeliest_first(candidates):
            group = self._group_for(profile, candidates) or _Group()
            group.files |= self._having[name_key(profile.name)]
            self._groups[profile.name] = group
        for profile in profiles:
            spelling = self._spellings[number][profile.name]
            self._groups[spelling].files.add(number)
            self._groups[spelling].seen[spelling] = number, replace(profile, name=spelling)
        self._ask(number)

    def _ask(self, number: int) -> None:
        """A column that another of this file has clearly taken is no choice."""
        doubts, self._open = self._open, {}
        settled = (each.name for each in self._columns[number] if each not in doubts)
        taken = {self._groups[self._spellings[number][name]] for name in settled}
        for profile in filter(doubts.__contains__, self._columns[number]):
            if left := [each for each in doubts[profile] if self._group_of(each) not in taken]:
                self.questions.append(_question(profile, self._files[number], left))
                self.doubts += [(profile.name, each.old.name) for each in left[:_CHOICES_SHOWN]]

    def _group_of(self, candidate: Candidate) -> _Group:
        return self._groups[candidate.old.name]

    def _candidates(self, new: Profile, number: int, all_new: list[Profile]) -> list[Candidate]:
        """The earlier columns that a new one may be, best first, each under its most alike name."""
        free = [group for group in dict.fromkeys(self._groups.values()) if self._is_free(group, new)]
        found, are_few = [], len(all_new) * len(free) <= _MOST_PAIRS
        least_place = SWAPPED * _is_a_swap(new, all_new, free)
        for group in free:
            ways = []
            for file, old in group.seen.values():
                if are_few or abs(old.place - new.place) <= _NEAR_PLACES:
                    place = max(least_place, self._place(old, file, new, number))
                    ways.append(Candidate(old, new, likeness(old, new, place)))
            found += best_first(ways)[:1]
        return worth_asking(found)

    def _is_free(self, group: _Group, new: Profile) -> bool:
        return group.files.isdisjoint(self._having[name_key(new.name)])

    def _place(self, old: Profile, old_file: int, new: Profile, new_file: int) -> float:
        """How well a column has kept its place, from 0 to 1: by its two neighbours, or its distance from both ends."""
        sides = sum(
            self._neighbour(old_file, old.place + step) is self._neighbour(new_file, new.place + step)
            for step in (-1, 1)
        )
        old_rest = len(self._columns[old_file]) - old.place
        new_rest = len(self._columns[new_file]) - new.place
        return max(sides, (old.place == new.place) + (old_rest == new_rest)) / 2

    def _neighbour(self, number: int, place: int) -> object:
        """The group of the column at this place; None past the edge, and the column itself if it has no group yet."""
        if not 0 <= place < len(self._columns[number]):
            return None
        profile = self._columns[number][place]
        return self._groups.get(self._spellings[number][profile.name], profile)

    def _group_for(self, new: Profile, candidates: dict[Profile, list[Candidate]]) -> _Group | None:
        if answered := self._answered.match([new.name]).get(new.name):
            return self._groups.get(self._same_as[answered])
        free = [each for each in candidates[new] if self._is_free(self._group_of(each), new)]
        if not free:
            return None
        best, *rivals = free
        best_of_others = (own[0] for other, own in candidates.items() if own and other is not new)
        rivals += [each for each in best_of_others if self._group_of(each) is self._group_of(best)]
        if best.is_clear(each.alike for each in rivals):
            self._links.append((new.name, best.old.name))
        else:
            self._open[new] = free
        return self._group_of(best) if best.is_likely else None

    def _joined(self) -> dict[str, str]:
        """For each name, the first name that its column had. Only clear matches and answers count."""
        order = list(dict.fromkeys(name for spellings in self._spellings for name in spellings.values()))
        roots = {name: name for name in order}
        answers = self._same_as.items()
        told = [(self._known(name, name), self._known(other or name, name)) for name, other in answers]
        for one, other in [*told, *self._links]:
            first, later = sorted((roots[one], roots[other]), key=order.index)
            if not (file := self._file_with_both(first, later, roots)):
                roots = {name: first if root == later else root for name, root in roots.items()}
            elif (one, other) in told:
                problem = f"same_as.{one}: {first} and {later} both stand in {file}, so they are two columns."
                raise AgentError(problem).blaming([f"same_as.{one}"])
        return roots

    def _known(self, name: str, answered_for: str) -> str:
        if found := Names(self._groups).match([name]).get(name):
            return found
        problem = f"No file has a column {name!r}.{did_you_mean(name, self._groups)}"
        raise AgentError(problem).blaming([f"same_as.{answered_for}"])

    def _file_with_both(self, one: str, other: str, roots: dict[str, str]) -> str | None:
        for file, spellings in zip(self._files, self._spellings, strict=True):
            if one != other and {one, other} <= {roots[name] for name in spellings.values()}:
                return file
        return None


def _is_a_swap(new: Profile, all_new: list[Profile], free: list[_Group]) -> bool:
    """Whether just one column of this type has come, and just one has gone."""
    gone = sum(any(old.family == new.family for _, old in group.seen.values()) for group in free)
    return gone == 1 == sum(each.family == new.family for each in all_new)


def _question(new: Profile, file: str, candidates: list[Candidate]) -> Question:
    parameter = f"same_as.{new.name}"
    names = [each.old.name for each in candidates[:_CHOICES_SHOWN]]
    choices = [Choice(label=f"It is {name}", query={parameter: name}) for name in names]
    own = Choice(label="It is a column of its own", query={parameter: ""})
    choices.insert(len(choices) if candidates[0].is_likely else 0, own)
    text = f"{file} has a new column, {new.name}. Is it an earlier one?"
    return Question(column=new.name, text=text, choices=choices)
