"""Working out the header that a log's lines share, from the lines alone.

The time and the level are anchors: whatever stands before the last of them is header. A walk goes along all
lines at once, taking the next thing that nearly all of them have. Past the anchors it takes only what looks
like a header's field, and the rest is the message.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from agent.values.levels import LEVEL_WORD
from agent.values.linepattern import BRACKETS, KINDS, MAX_OPTIONAL, TIME, enclosed
from agent.values.pairs import is_mostly_pairs, read_pairs
from agent.values.words import spread

_REACH = 200  # how far into a line an anchor is looked for
_AGREEMENT = 0.95
_MAX_PARTS = 60
_TIME = re.compile(rf"(?:(?<![\w.])|(?<=^[IWEF]))(?:{TIME})")
_NAME = re.compile(KINDS["name"])
_ENCLOSED = {
    left: re.compile(f"{re.escape(left)}({enclosed(left)}){re.escape(right)}")
    for left, right in BRACKETS.items()
}
_ANCHORS = {"time": _TIME, "level": LEVEL_WORD}


@dataclass(frozen=True)
class Part:
    """Constant text, or a field with the values that it took."""

    text: str = ""
    kind: str | None = None
    values: tuple[str, ...] = ()
    anchor: str | None = None
    padded: bool = False

    @property
    def is_field(self) -> bool:
        return self.kind is not None


@dataclass(frozen=True)
class Layout:
    parts: tuple[Part, ...]
    share: float
    """Of the lines that are not indented, how many start a record."""
    message_at: int | None = None
    """The part that is the message, in a log that puts its time after it."""

    def through(self, *anchors: str) -> tuple[Part, ...]:
        """The parts up to the last of these anchors, with the bracket that closes around it."""
        end = max((place + 1 for place, part in enumerate(self.parts) if part.anchor in anchors), default=0)
        while 0 < end < len(self.parts) and self.parts[end].text in (*BRACKETS.values(), ":", "|", ","):
            end += 1
        return self.parts[:end]


def find_layout(lines: list[str]) -> Layout | None:
    """None unless the lines share a time or a level, with something else beside it."""
    lines = [line.partition("\n")[0][:2000] for line in spread([line for line in lines if line.strip()], 400)]
    flush = [line for line in lines if line[:1] not in " \t"] or lines
    heads = _heads(flush, _TIME) or _heads(lines, _TIME)
    anchors = ["time"] if heads else []
    if not heads or (len(heads) < len(flush) / 2 < len(_heads(flush, LEVEL_WORD)) and heads[0] != flush[0]):
        heads, anchors = _heads(flush, LEVEL_WORD), []
    share = len(heads) / max(1, len(flush))
    if not heads or share < (0.1 if heads[0] in flush[:3] and len(heads) > 1 and anchors else 0.5):
        return None
    if _mostly([LEVEL_WORD.search(line, 0, _REACH) for line in heads], 0.8):
        anchors.append("level")
    walk = _Walk(heads, anchors)
    if not walk.to_last_anchor():
        return None
    walk.through_header()
    only_time = not any(part.is_field and not part.anchor for part in walk.parts) and not any(walk.rests)
    gaps = [place for place, part in enumerate(walk.parts) if part.is_field and part.padded]
    message_at = gaps[-1] if gaps and not any(walk.rests) else None
    return None if only_time else Layout(tuple(walk.parts), share, message_at)


def _heads(lines: list[str], anchor: re.Pattern[str]) -> list[str]:
    """The lines that have the anchor, less those that only mention a time or a level in passing."""
    found = [(line, match.start()) for line in lines if (match := anchor.search(line, 0, _REACH))]
    places = Counter(_approach(line, start) for line, start in found)
    if not found:
        return []
    usual, count = places.most_common(1)[0]
    if count < len(found) / 2:
        return [line for line, _ in found] if anchor is _TIME else []
    if anchor is LEVEL_WORD and sum(line[:start].count(" ") > 3 for line, start in found) > len(found) / 2:
        return []
    return [line for line, start in found if _approach(line, start) == usual]


def _approach(line: str, start: int) -> str:
    """How the line opens, and what comes just before the anchor."""
    before = line[:start].strip()
    return re.sub(r"[\w-]", "w", before[:1] + before[-1:])


def _mostly(checks: list[object], share: float = _AGREEMENT) -> bool:
    return bool(checks) and sum(map(bool, checks)) >= share * len(checks)


class _Walk:
    def __init__(self, lines: list[str], anchors: list[str]) -> None:
        self.rests = lines
        self.parts: list[Part] = []
        self.ahead = anchors

    def to_last_anchor(self) -> bool:
        while self.ahead and len(self.parts) < _MAX_PARTS:
            if not (
                self._anchor()
                or self._blank()
                or self._bracket()
                or self._sign()
                or self._name()
                or self._optional()
            ):
                self._gap()
        return any(part.anchor for part in self.parts)

    def through_header(self) -> None:
        """Take chunks between blanks while they look like header. A plain word is only taken on trial."""
        kept = (list(self.parts), self.rests)
        on_trial, closed = 0, False
        attached = True  # the first chunk is whatever clings to the last anchor
        while len(self.parts) < _MAX_PARTS:
            start = len(self.parts)
            if not attached and _mostly(
                [is_mostly_pairs(rest) and not read_pairs(rest)[1] for rest in self.rests], 0.6
            ):
                break
            ended = self._chunk()
            chunk = self.parts[start:]
            if not ended or not _mostly(list(self.rests), 0.5):
                if attached:  # at least the signs that close around the anchor
                    del self.parts[start:]
                    self.rests = kept[1]
                    while self._sign(among='])>}:|,;"'):
                        kept = (list(self.parts), self.rests)
                break
            if not attached:
                if closed and not _is_marked_off(chunk, self._last_sign(start), self.rests):
                    break
                if not _is_header_like(chunk, self.parts[start - 1].padded):
                    on_trial += 1
                    if closed or on_trial > 1 + (not any(part.anchor == "level" for part in self.parts)):
                        break
                    continue
                if on_trial and not any(part.text.strip() for part in chunk):
                    break
            signs = [part.text for part in chunk if part.text.strip()]
            has_field = any(part.is_field for part in chunk)
            closed = (
                closed
                or (signs[-1:] == [":"] and has_field)
                or (signs == ["-"] and not has_field and not attached)
            )
            kept, on_trial, attached = (list(self.parts), self.rests), 0, False
        self.parts, self.rests = kept

    def _last_sign(self, before: int) -> str:
        return next((part.text for part in reversed(self.parts[:before]) if part.text.strip()), "")

    def _chunk(self) -> bool:
        """Take parts up to the next blank or bar. False if the lines stop agreeing before that."""
        while len(self.parts) < _MAX_PARTS:
            if self._blank():
                return True
            if not (
                self._level_mark() or self._bracket() or self._sign() or self._name() or self._optional()
            ):
                return False
            if self.parts[-1].text == "|":
                self._blank()
                return True
        return False

    def _take(
        self, find: Callable[[str], re.Match[str] | None], share: float = _AGREEMENT
    ) -> list[re.Match[str]]:
        """Advance the lines that match, if enough do. The others are left to a simpler pattern."""
        matches = [match for match in map(find, self.rests) if match]
        if not matches or len(matches) < share * len(self.rests):
            return []
        self.rests = [match.string[match.end() :] for match in matches]
        return matches

    def _anchor(self) -> bool:
        for name in self.ahead:
            glued = re.compile(rf"[IWEF](?=\d{{4}} \d\d:)") if name == "time" else None
            if glued and (letters := self._take(glued.match)):
                self.parts.append(Part(kind="char", values=tuple(m[0] for m in letters), anchor="level"))
                self.rests = [match.string for match in letters]
                self._take(re.compile(rf".(?:{TIME})").match, 0)
                self.parts.append(Part(kind="time", anchor="time"))
                self.ahead = []
                return True
            if _mostly([_ANCHORS[name].match(rest) for rest in self.rests], 0.8):
                # Among known levels, an unknown word is a level too.
                by_word = (
                    name == "level"
                    and "time" in [part.anchor for part in self.parts]
                    and self.parts[-1].text != "%)"
                )
                by_word = by_word and not any(
                    part.kind == "" and not part.text for part in self.parts[-3:] if part.padded
                )
                found = self._take(re.compile(r"\w+").match if by_word else _ANCHORS[name].match, 0)
                self.parts.append(
                    Part(kind="word" if by_word else name, values=tuple(m[0] for m in found), anchor=name)
                )
                self.ahead = [other for other in self.ahead if other != name]
                return True
        return False

    def _level_mark(self) -> bool:
        """A level written as one letter or sign, as in `I` or `*`."""
        marks = Counter(rest[0] if re.match(r".[ /|]", rest) else "" for rest in self.rests)
        if any(part.anchor == "level" for part in self.parts) or set(marks) <= {"-"}:
            return False
        if not (set(marks) <= set("*#.-") or set(marks) <= set("VDINWEFTC")):
            return False
        self.parts.append(Part(kind="char", values=tuple(marks), anchor="level"))
        return bool(self._take(re.compile(".").match))

    def _blank(self) -> bool:
        if found := self._take(re.compile(r"[ \t]+|$").match if any(self.rests) else lambda rest: None):
            wide = _mostly([len(match[0]) > 1 or match[0] == "\t" for match in found], 0.7)
            self.parts.append(Part(" ", padded=wide))
            return True
        # Padding that only some lines have is allowed around any field.
        stripped = [rest.lstrip(" ") for rest in self.rests]
        after_field = bool(self.parts) and self.parts[-1].is_field
        if not after_field or _mostly([rest[:1] in "])>|:" for rest in stripped]):
            self.rests = stripped if self.parts else self.rests
        return False

    def _sign(self, among: str | None = None) -> bool:
        sign, _ = Counter(rest[:1] for rest in self.rests).most_common(1)[0]
        if not sign or sign.isalnum() or sign in " \t_" or (among and sign not in among):
            return False
        if sign in "/$*\\" and not (self.parts and self.parts[-1].is_field):
            return False
        if not self._take(re.compile(re.escape(sign)).match):
            return False
        self.parts.append(Part(sign))
        return True

    def _bracket(self) -> bool:
        left, _ = Counter(rest[:1] for rest in self.rests).most_common(1)[0]
        if left not in BRACKETS:
            return False
        matches = list(map(_ENCLOSED[left].match, self.rests))
        if any(
            _mostly([match and _ANCHORS[name].search(match[1]) for match in matches], 0.8)
            for name in self.ahead
        ):
            return False  # the walk goes inside
        if (
            left in '{"'
            and not self.ahead
            and _mostly([match and match.end() == len(match.string) for match in matches], 0.5)
        ):
            return False  # a message in JSON, or in quotes
        if not (found := self._take(_ENCLOSED[left].match)):
            return False
        self.parts += [
            Part(left),
            Part(kind="", values=tuple(match[1].strip() for match in found)),
            Part(BRACKETS[left]),
        ]
        return True

    def _name(self) -> bool:
        matches = list(map(_NAME.match, self.rests))
        if self.ahead and not self._stays_clear_of_anchor(matches):
            return False
        if not (found := self._take(_NAME.match)):
            return False
        values = tuple(match[0] for match in found)
        if (
            len(set(values)) == 1
            and values[0].isalpha()
            and _mostly([rest[:1] == "=" for rest in self.rests])
        ):
            self.parts.append(Part(values[0]))
        else:
            self.parts.append(Part(kind="name", values=values))
        return True

    def _stays_clear_of_anchor(self, matches: list[re.Match[str] | None]) -> bool:
        """A word before an anchor is a field if it never runs into the anchor, and is no part of free text."""
        anchors = [self._next_anchor(rest) for rest in self.rests]
        pairs = [
            (match, start)
            for match, start in zip(matches, anchors, strict=True)
            if match and start is not None
        ]
        if (
            not pairs
            or any(match.end() > start for match, start in pairs[:: 1 + len(pairs) // 50])
            and not _mostly([match.end() <= start for match, start in pairs], 0.98)
        ):
            return False
        counts = Counter(len(match.string[:start].split()) for match, start in pairs)
        plain = _mostly(
            [match[0].isalpha() and match.string[match.end() :][:1] == " " for match, _ in pairs], 0.5
        )
        return not plain or counts.most_common(1)[0][1] >= 0.8 * len(pairs)

    def _next_anchor(self, rest: str) -> int | None:
        starts = [match.start() for name in self.ahead if (match := _ANCHORS[name].search(rest, 0, _REACH))]
        return min(starts, default=None)

    def _optional(self) -> bool:
        """A bracketed field that only some lines have, as in `sshd[12]:` beside `kernel:`."""
        left = next((rest[0] for rest in self.rests if rest[:1] in ("[", "(", "<")), None)
        if left is None or sum(part.text == "%(" for part in self.parts) >= MAX_OPTIONAL:
            return False
        blank = " " if self.parts and self.parts[-1].text == " " else ""
        matches = [re.match(_ENCLOSED[left].pattern + " +" * len(blank), rest) for rest in self.rests]
        rests = [
            rest[match.end() :] if match else rest for rest, match in zip(self.rests, matches, strict=True)
        ]
        follows = Counter(rest[:1] for rest in rests).most_common(1)[0]
        agreed = follows[1] >= _AGREEMENT * len(rests) and not follows[0].isalnum()
        if not any(matches) or not (
            agreed or (self.ahead and all(self._next_anchor(rest) is not None for rest in rests[:20]))
        ):
            return False
        field = Part(kind="", values=tuple(match[1].strip() for match in matches if match))
        self.parts += [
            Part("%("),
            Part(left),
            field,
            Part(BRACKETS[left]),
            *[Part(" ")] * len(blank),
            Part("%)"),
        ]
        self.rests = rests
        return True

    def _gap(self) -> None:
        """Whatever stands between here and the next anchor, as one field that may be absent."""
        found = [(rest, start) for rest in self.rests if (start := self._next_anchor(rest)) is not None]
        gaps = [rest[:start] for rest, start in found if start]
        if (
            len(found) < 0.8 * len(self.rests)
            or not gaps
            or (self.parts and self.parts[-1].padded and self.parts[-1].is_field)
        ):
            self.ahead = self.ahead[:-1]
            return
        tail, _ = Counter(
            re.sub(" +", " ", gap[len(gap.rstrip(" \t|:,;-[(<")) :]) for gap in gaps
        ).most_common(1)[0]
        optional = len(gaps) < len(found) and sum(part.text == "%(" for part in self.parts) < MAX_OPTIONAL
        values = [gap.rstrip(" \t|:,;-[(<") for gap in gaps]
        inner = _Walk(values, [])
        while (
            optional
            and any(inner.rests)
            and len(inner.parts) < 8
            and (inner._bracket() or inner._sign() or inner._name())
        ):
            pass
        parts = (
            inner.parts
            if inner.parts and not any(inner.rests)
            else [Part(kind="", values=tuple(values), padded=True)]
        )
        parts += [Part(sign) for sign in tail]
        self.parts += [Part("%("), *parts, Part("%)")] if optional else parts
        self.rests = [rest[start:] for rest, start in found]
        if not self._anchor():
            self.ahead = []
        elif self.parts[-1].kind == "word":
            self.parts[-1] = replace(self.parts[-1], kind="level")


def _is_header_like(chunk: list[Part], after_padding: bool) -> bool:
    fields = [part for part in chunk if part.is_field]
    if any(part.text.strip() not in ("", ",", "'", ".") for part in chunk) or any(
        part.anchor for part in fields
    ):
        return True
    values = [value for part in fields for value in part.values]
    coded = _mostly(
        [value == "-" or re.search(r"^\d+$|^0x|\w[._/]\w|::|[A-Za-z]-?\d", value) for value in values], 0.7
    )
    return (
        coded
        or chunk[-1].padded
        or (after_padding and len(set(values)) <= max(3, len(values) / 10) and chunk[-1].padded)
    )


def _is_marked_off(chunk: list[Part], last_sign: str, rests: list[str]) -> bool:
    """After `name:` or ` - ` the message starts, unless the same separator comes again or a bracket follows."""
    signs = [part.text for part in chunk if part.text.strip()]
    if last_sign == "-":
        return _mostly([rest.startswith("- ") for rest in rests]) or signs[:1] == ["["] or signs[-1:] == [":"]
    return signs == ["-"] or (signs[:1] == ["["] and signs[-1:] == ["]"] and last_sign != "]")


def pattern_text(parts: tuple[Part, ...], names: dict[int, str]) -> str:
    """The parts in the `parse` step's language. Fields with no name are matched but not kept."""
    pieces = []
    for place, part in enumerate(parts):
        if part.is_field:
            pieces.append(f"%{{{names.get(place, '')}{':' * bool(part.kind)}{part.kind}}}")
        else:
            pieces.append("%%" if part.text == "%" else part.text)
    return "".join(pieces)


def record_start(layout: Layout) -> str:
    anchor = "time" if any(part.anchor == "time" for part in layout.parts) else "level"
    end = next(place for place, part in enumerate(layout.parts) if part.anchor == anchor)
    return pattern_text(layout.parts[: end + 1], {})
