"""Working out the header that a log's lines share, from the lines alone.

The time and the level are anchors: whatever stands before the last of them is header. Past the anchors,
only what looks like a header's field is taken, and the rest is the message.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from agent.errors import Misfit
from agent.formats.logs.headerend import fields_after_the_message, take_rest_of_header
from agent.formats.logs.parts import Part
from agent.formats.logs.walk import ANCHORS, CLOSERS, MAX_PARTS, MOST, REACH, Walk, mostly
from agent.values.levels import SURE_LEVEL
from agent.values.messages.tokens import scan
from agent.values.names.words import spread
from agent.values.text.lazy import compile_lazily
from agent.values.text.linepattern import MAX_OPTIONAL, LinePattern, compile_pattern, without_colours
from agent.values.text.syntax import TIME

FLUSH = compile_lazily(rf"\S| +\d+\W| {{1,4}}(?=[A-Z]{{3}}){SURE_LEVEL.pattern}\W{{1,3}}(?:{TIME})")
"""How a line opens that is not indented. Blanks before a number, or before a level and its time, only pad it."""

_LINES_SEEN, _CHARACTERS_SEEN = 400, 2000
_HEADS = 0.5  # of the lines that are not indented must start a record
_OPENS_A_HEADER = re.compile(r"\[|[VDIWEF]/\w")  # with no time or known level
_WORDS = re.compile(r"(?<!\S)(?>\S*?[^\W\d]{2})\S*+ ++\S")
_MAY_BE_INSIDE = re.compile(r'[{\[] ?"|[-/:][^\s/:-]*+$')
_WORDS_BEFORE_A_LEVEL = 3  # further into a line, a level is only mentioned


@dataclass(frozen=True)
class Layout:
    parts: tuple[Part, ...]
    share: float
    """The share of the lines that start a record, among those that are not indented."""
    message_at: int | None
    """The place of the part that is the message, in a log that has fields after its message."""
    has_message: bool
    """Whether most lines have some words beside their header."""
    is_positional: bool = False
    """Whether the parts go to the end of the line."""

    def has(self, anchor: str) -> bool:
        return any(part.anchor == anchor for part in self.parts)

    def through(self, *anchors: str) -> tuple[Part, ...]:
        """The parts up to the last of these anchors, with the signs that close around it."""
        end = max((place + 1 for place, part in enumerate(self.parts) if part.anchor in anchors), default=0)
        while 0 < end < len(self.parts) and self.parts[end].text in CLOSERS:
            end += 1
        return self.parts[:end]

    @property
    def record_start(self) -> str:
        anchor = "time" if self.has("time") else "level"
        end = next(
            (place + 1 for place, part in enumerate(self.parts) if part.anchor == anchor), len(self.parts)
        )
        return pattern_text(self.parts[:end], {}).rstrip(" ")

    def patterns(self, names: dict[int, str], message: str, lines: list[str]) -> dict[str, LinePattern]:
        """The full pattern, then simpler ones for lines that have less of the header, keyed by their text.

        A pattern that would tear a value of these lines is left out.
        """
        names = names if self.message_at is None else names | {self.message_at: message}
        simpler = () if self.is_positional else (self.through("time", "level"), self.through("time"))
        patterns = {}
        for parts in filter(None, (self.parts, *simpler)):
            is_whole = self.is_positional or (self.message_at is not None and self.message_at < len(parts))
            text = pattern_text(parts, names) + ("" if is_whole else f"%{{{message}}}")
            with suppress(Misfit):
                patterns[text] = compile_pattern(text)
        return {text: pattern for text, pattern in patterns.items() if not pattern.tears(lines)}

    def unnamed_patterns(self, lines: list[str]) -> list[LinePattern]:
        names = {place: f"field_{place}" for place in range(len(self.parts))}
        return list(self.patterns(names, "message", lines).values())


def pattern_text(parts: tuple[Part, ...], names: dict[int, str]) -> str:
    """The parts in the `parse` step's language. Fields with no name are matched but not kept."""
    pieces = []
    for place, part in enumerate(parts):
        if part.is_field:
            pieces.append(f"%{{{names.get(place, '')}{':' * bool(part.kind)}{part.kind}}}")
        else:
            pieces.append("%%" if part.text == "%" else part.text)
    room = MAX_OPTIONAL - pieces.count("%(")
    for place in [place for place in range(len(parts)) if _is_a_second_half(parts, place)][:room]:
        pieces[place - 1 : place + 1] = f"%({pieces[place - 1]}", f"{pieces[place]}%)"
    return "".join(pieces)


def _is_a_second_half(parts: tuple[Part, ...], place: int) -> bool:
    """Whether the part is like `J12` in the host `R02-M1:J12`, which a later line may lack. An anchor must follow."""
    if not 2 <= place < len(parts) - 1 or not any(part.anchor for part in parts[place + 1 :]):
        return False
    first, sign, second, after = parts[place - 2 : place + 2]
    is_in_an_optional_part = sum((part.text == "%(") - (part.text == "%)") for part in parts[:place]) > 0
    are_names = {first.kind, second.kind} <= {"name", "value"}
    return are_names and sign.text == ":" and after.text == " " and not is_in_an_optional_part


def find_layout(lines: list[str]) -> Layout | None:
    """The header that the lines share, or None if they share none, or have nothing beside it."""
    flush = _flush_lines(lines)
    heads, anchors = _record_heads(flush)
    if not heads or len(heads) < _HEADS * len(flush):
        return None
    walk = Walk(heads, anchors)
    while walk.ahead and len(walk.parts) < MAX_PARTS:
        if not (walk.anchor() or walk.blank() or walk.piece()):
            walk.gap()
    take_rest_of_header(walk)
    return _layout_of(walk, len(heads) / len(flush), any("\n" in line for line in lines))


def _flush_lines(lines: list[str]) -> list[str]:
    """Some of the lines that are not indented."""
    some = spread(list(filter(str.strip, lines)), _LINES_SEEN)
    firsts = [without_colours(line.partition("\n")[0][:_CHARACTERS_SEEN]) for line in some]
    firsts = list(filter(str.strip, firsts))
    return list(filter(FLUSH.match, firsts)) or firsts


def _record_heads(lines: list[str]) -> tuple[list[str], list[str]]:
    """The lines that start records, and the anchors that they have."""
    heads, anchors = _heads(lines, "time"), ["time"]
    if not heads or (len(heads) < len(lines) / 2 and heads[0] != lines[0]):  # the times may only be mentioned
        levelled = _heads(lines, "level")
        if not heads or len(levelled) > len(heads):
            heads, anchors = levelled or list(filter(_OPENS_A_HEADER.match, lines)), []
    has_level = mostly((find_anchor("level", line) for line in heads), MOST)
    return heads, [*anchors, "level"] if has_level else anchors


def _layout_of(walk: Walk, share: float, has_further_lines: bool) -> Layout | None:
    fields = [place for place, part in enumerate(walk.parts) if part.is_field]
    goes_on = any(walk.rests) or has_further_lines
    if len(fields) + goes_on < 2:
        return None
    if further := fields_after_the_message(walk):
        return Layout((*walk.parts, *further), share, len(walk.parts), has_message=True)
    gaps = [place for place in fields if walk.parts[place].wide]
    message_at = gaps[-1] if gaps and not goes_on else None
    messages = walk.rests if message_at is None else walk.parts[message_at].values
    return Layout(tuple(walk.parts), share, message_at, mostly(map(_WORDS.search, messages), 0.5))


def _heads(lines: list[str], anchor: str) -> list[str]:
    """The lines that have the anchor, less those that only mention a time or a level in passing."""
    found = [(line, line[: match.start()]) for line in lines if (match := find_anchor(anchor, line))]
    if not found:
        return []
    usual, count = Counter(approach(before) for _, before in found).most_common(1)[0]
    if anchor == "level" and (
        count < len(found) / 2
        or mostly((before.count(" ") > _WORDS_BEFORE_A_LEVEL for _, before in found), 0.5)
    ):
        return []
    return [line for line, before in found if approach(before) == usual or count < len(found) / 2]


def approach(before: str) -> str:
    """How the line opens, and what comes just before the anchor."""
    before = before.strip()
    return re.sub(r"[\w-]", "w", before[:1] + before[-1:])


def find_anchor(anchor: str, line: str) -> re.Match[str] | None:
    """The first time or level that is no part of JSON, a link or the like."""
    for match in ANCHORS[anchor].finditer(line, 0, REACH):
        before = line[: match.start()]
        if not _MAY_BE_INSIDE.search(before):
            return match
        around = next((token for token in scan(line) if token.start < match.start() < token.end), None)
        if around is None or around.kind not in ("json", "url", "path", "uuid", "mac", "ipv6"):
            return match
    return None
