"""Sorting the records of one feed by their layouts: known ones, positional ones, and headers that some share."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from agent.errors import Misfit, attempt
from agent.formats.logs.layout import Layout, approach, find_anchor, find_layout
from agent.formats.logs.positional import FEWEST_CELLS, positional_layout, shape_of
from agent.formats.logs.walk import MOST, REACH, mostly
from agent.sdk import LogLayout, Recognizer
from agent.values.levels import SURE_LEVEL, are_levels
from agent.values.messages.tokens import scan
from agent.values.names.words import spread
from agent.values.text.lazy import compile_lazily
from agent.values.text.linepattern import without_colours
from agent.values.text.syntax import TIME

Key = TypeVar("Key", bound=Hashable)

_MOST_LAYOUTS = 12
_WORDS_BEFORE = 2  # plain words; after more of them, a time or a level is only mentioned
_TOKENS_BEFORE, _LEVEL_WITHIN = 14, 60
_LINES_SEEN = 24
_OF_THEIR_SENDER = 0.5  # the share of a program's messages that must have a layout, for it to be no accident
_OF_ALL = 0.1  # the share that is enough if the header has a time in it
_TIME_AND_LEVEL = compile_lazily(rf"(?>{TIME})(?: \d++)?\W{{1,4}}?(?:\[|(?=[A-Z]{{3}})){SURE_LEVEL.pattern}")
_OF_JSON = re.compile(r'\s*+\{\s*+"[^"]*+"\s*+:')
_NEXT_WORD = re.compile(r" \w")
_DAY = re.compile(r"[^\d\W]*\W?\d+\W?")


class Opening(NamedTuple):
    """How a record's header starts."""

    anchor: str
    approach: str
    form: str
    """The shape in which the day of the header's time is written."""


@dataclass
class Group:
    layout: Layout | Recognizer
    lines: list[str]
    sender: str = ""


@dataclass
class Sorter:
    known_layout: Callable[[str], Recognizer | None]
    are_messages: bool = False
    """Whether the lines came out of an envelope or from behind a header, so that most may be free text."""
    fewest_cells: int = FEWEST_CELLS
    may_have_headers: bool = True

    def groups(self, lines: list[str], senders: Sequence[str] = ()) -> list[Group]:
        """The lines by layout, the largest group first. `senders` has the program that wrote each line.

        Lines that are in no layout are left out.
        """
        groups, unknown = self._in_known_layouts(lines)
        are_among_known = unknown and not self.are_messages
        taken = {opening for group in groups if are_among_known for opening in _openings(group)}
        left, by_sender = set(unknown), defaultdict[str, list[str]](list)
        for line, sender in zip_longest(lines, senders, fillvalue=""):
            by_sender[sender] += [line] if line in left else []
        for sender, own in by_sender.items():
            groups += [replace(group, sender=sender) for group in self._inferred(own, taken)]
        if not self.are_messages and not _are_worth_having(groups, len(lines)):
            return _groups_by_header(lines, at_most=1)  # the time may come last, or there may be none
        return sorted(groups, key=lambda group: -len(group.lines))[:_MOST_LAYOUTS]

    def _in_known_layouts(self, lines: list[str]) -> tuple[list[Group], list[str]]:
        """The groups of lines that recognizers know, and the other lines."""
        known = _grouped(lines, self.known_layout)
        unknown = known.pop(None, [])
        groups = [Group(recognizer, taken) for recognizer, taken in known.items() if recognizer]
        for group in [each for each in groups if _only_seems_known(each, unknown)]:
            groups.remove(group)
            unknown = _without(lines, (line for each in groups for line in each.lines))
        for group in groups:
            adopted = _adopted(group, unknown) if unknown else []
            group.lines, unknown = group.lines + adopted, _without(unknown, adopted)
        return groups, unknown

    def _inferred(self, lines: list[str], taken: set[Opening]) -> list[Group]:
        """Groups for lines that no recognizer knows. `taken` has the openings of the lines that one does know."""
        groups: list[Group] = []
        for opening, alike in list(_grouped(lines, opening_of).items())[: 2 * _MOST_LAYOUTS]:
            positional = self._positional(alike, len(lines)) if len(alike) > 1 or opening not in taken else []
            rest = _without(alike, (line for group in positional for line in group.lines))
            groups += positional
            # One line that opens as others do, and has not their layout, is a damaged one of theirs.
            is_damaged = len(rest) == 1 and (positional or opening in taken)
            if opening and not is_damaged and self._may_have_a_header(opening, len(rest), len(lines)):
                groups += [
                    group for some in _by_level(rest) for group in _groups_by_header(some, _MOST_LAYOUTS // 2)
                ]
        return groups

    def _positional(self, lines: list[str], total: int) -> list[Group]:
        by_shape = _grouped(lines, lambda line: shape_of(without_colours(line).strip(), self.fewest_cells))
        steady = [alike for shape, alike in by_shape.items() if shape and len(alike) >= min(2, total)]
        steady = steady[: _MOST_LAYOUTS // 2]
        if sum(map(len, steady)) < _OF_THEIR_SENDER * (total if self.are_messages else len(lines)):
            return []
        groups = []
        for alike in steady:
            layout = positional_layout([without_colours(line).strip() for line in alike])
            if _fitting(layout, alike) == alike:
                groups.append(Group(layout, alike))
        return groups

    def _may_have_a_header(self, opening: Opening, count: int, total: int) -> bool:
        """A few messages may open with a time or a level by accident."""
        if not self.are_messages:
            return count > 0
        share = _OF_ALL if opening.anchor == "time" else _OF_THEIR_SENDER
        are_all_timed = count == total and opening.anchor == "time"
        return self.may_have_headers and (are_all_timed or count >= max(2, share * total))


def _are_worth_having(groups: list[Group], total: int) -> bool:
    """Whether some group has a time or a known layout, or else the groups hold most of the lines."""
    layouts = [group.layout for group in groups]
    sure = (each.whole_lines if isinstance(each, Recognizer) else each.has("time") for each in layouts)
    return any(sure) or sum(len(group.lines) for group in groups) >= _OF_THEIR_SENDER * total


def _openings(group: Group) -> set[Opening]:
    return set(filter(None, map(opening_of, spread(group.lines, _LINES_SEEN))))


def _only_seems_known(group: Group, unknown: list[str]) -> bool:
    """Whether the group has the same header, level and all, as a fair share of lines that its recognizer refused."""
    if len(unknown) < _OF_ALL * len(group.lines):
        return False
    openings = _openings(group)
    alike = [line for line in unknown if opening_of(line) in openings]
    layout = find_layout(alike + group.lines) if len(alike) >= max(2, _OF_ALL * len(group.lines)) else None
    if not (layout and layout.has("time") and layout.has("level")):
        return False
    patterns = layout.unnamed_patterns([])
    return bool(patterns) and mostly(patterns[0].read(line) is not None for line in group.lines)


def _adopted(group: Group, lines: list[str]) -> list[str]:
    """The lines that a known layout can read but is not sure of, if their times are written as the group's are.

    An envelope's lines need no time.
    """
    layout, forms = group.layout, {opening.form for opening in _openings(group)}
    if not isinstance(layout, LogLayout):
        return []
    if not layout.in_cells:
        return [line for line in lines if attempt(layout.decode, line) is not Misfit]
    alike = [line for line in lines if (opening := opening_of(line)) and opening.form in forms]
    return [line for line in alike if not has_a_level(line) and attempt(layout.decode, line) is not Misfit]


def has_a_level(line: str) -> bool:
    """Whether a level stands near the line's start, as in a program's own header and not in syslog's."""
    return find_anchor("level", line[:_LEVEL_WITHIN]) is not None


def _without(lines: list[str], others: Iterable[str]) -> list[str]:
    done = set(others)
    return [line for line in lines if line not in done]


def _grouped(lines: Iterable[str], key: Callable[[str], Key]) -> dict[Key, list[str]]:
    """The lines by their key, the commonest key first."""
    by_key: defaultdict[Key, list[str]] = defaultdict(list)
    for line in lines:
        by_key[key(line)].append(line)
    return dict(sorted(by_key.items(), key=lambda pair: -len(pair[1])))


def opening_of(line: str) -> Opening | None:
    first = without_colours(line.partition("\n")[0])
    if _OF_JSON.match(first):  # even if it is cut short, its keys are no header
        return None
    for anchor in ("time", "level"):
        if (match := find_anchor(anchor, first)) and _is_in_the_header(match, anchor):
            day = _DAY.match(match[0]) if anchor == "time" else None
            form = re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", day[0])) if day else ""
            return Opening(anchor, approach(first[: match.start()]), form)
    return None


def _is_in_the_header(match: re.Match[str], anchor: str) -> bool:
    before = match.string[: match.start()]
    kinds = Counter(token.kind for token in scan(before))
    is_among_words = before.endswith(" ") or _NEXT_WORD.match(match.string, match.end())
    if anchor == "level" and is_among_words and not match[0].isupper():
        return False  # a word of a sentence
    most_words = _WORDS_BEFORE if anchor == "time" else 1
    is_mentioned = kinds["word"] > most_words or before.endswith((" at ", "="))
    return kinds.total() <= _TOKENS_BEFORE and not is_mentioned


def _by_level(lines: list[str]) -> list[list[str]]:
    """Two programs may write their times alike, and only one of them a level."""
    levelled = [line for line in lines if _TIME_AND_LEVEL.search(without_colours(line), 0, REACH)]
    if not _OF_ALL * len(lines) <= len(levelled) < MOST * len(lines):
        return [lines]
    layout = find_layout(lines)
    is_shared = layout and (layout.has("level") or any(are_levels(part.values) for part in layout.parts))
    return [lines] if is_shared else [levelled, _without(lines, levelled)]


def _groups_by_header(lines: list[str], at_most: int) -> list[Group]:
    """The header that most of the lines share, then that of most of the others, and so on."""
    groups: list[Group] = []
    while len(groups) < at_most and (layout := find_layout(lines)) and (fitting := _fitting(layout, lines)):
        groups.append(Group(layout, fitting))
        lines = _without(lines, fitting)
    return groups


def _fitting(layout: Layout, lines: list[str]) -> list[str]:
    patterns = layout.unnamed_patterns(lines)
    return [line for line in lines if any(pattern.read(line) is not None for pattern in patterns)]
