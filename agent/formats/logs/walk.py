"""A walk along many log lines at once, which takes the next thing that nearly all of them have."""

import re
from collections import Counter
from collections.abc import Iterable

from agent.formats.logs.parts import SENTENCE, Part, bracketed
from agent.values.levels import LEVEL, SURE_LEVEL, are_levels
from agent.values.messages.tokens import BRACKETS, SHAPES, enclosed
from agent.values.text.lazy import compile_lazily
from agent.values.text.linepattern import KINDS, MAX_OPTIONAL
from agent.values.text.syntax import TIME

REACH = 200  # how far into a line an anchor is looked for
_DATE_AHEAD = r"(?=\d{4}[-/]\d\d[-/])"
_END_OF_A_FILE_NAME = rf"(?:[_-]\d++)?\.(?!(?:{LEVEL})\b)[a-z][a-z0-9]{{1,4}}\b"
ANCHORS = {
    "time": compile_lazily(
        rf"(?:(?<![\w.])|(?<=^[DIWEF])|(?<=[a-z]){_DATE_AHEAD})(?>{TIME})(?!{_END_OF_A_FILE_NAME})"
    ),
    "level": compile_lazily(rf"{SURE_LEVEL.pattern}|(?<![\w/])(?=[a-z])(?:{LEVEL})(?=/[A-Z][\w.]*+: )"),
}
MAX_PARTS = 60
CLOSERS = tuple('])>}":|,;')
MOST = 0.7  # the share of the lines that must have an anchor; the others get a simpler pattern

_AGREEMENT = 0.95  # the share that must have any other part
_SOME_WITH_KEYS = 0.15  # enough for an optional bracket that names its own fields
_SOME_WITH_CODES = 0.05
_AROUND_A_CODE = (("[", "] "), ("", ": "))
_CLEAR_OF_ANCHOR = 0.98
_WORDY, _SAME_DISTANCE = 0.3, 0.8
_NAME, _NUMBER, _VALUE, _WORD = (compile_lazily(KINDS[kind]) for kind in ("name", "number", "value", "word"))
_TIME, _JSON = (compile_lazily(SHAPES[kind]) for kind in ("time", "json"))
_ZONELESS = compile_lazily(KINDS["zoneless"])
_NUMBER_AFTER = re.compile(r" ([-+]?\d[\d.:]*+)(?!\S)")
_OFFSET = re.compile(r"[-+](?:0\d|1[0-4])(?::?(?:00|30|45))?")
_MOST_OFFSETS = 2
_DASH = re.compile(r"-(?![\d.])")
_LABELS_A_TIME = compile_lazily(rf": +(?:{TIME})")
_ENCLOSED = {
    left: re.compile(f"{re.escape(left)}({enclosed(left)}){re.escape(right)}")
    for left, right in BRACKETS.items()
}
_LETTER_AND_TIME = compile_lazily(rf"([DIWEF])(?=\d{{4}} )(?:{TIME})")
_PREFIX = re.compile(f"[A-Za-z]++{_DATE_AHEAD}")
_MESSAGE_IN_BRACKETS = re.compile(rf"\[{SENTENCE.pattern}")
_CELL = re.compile(r"[^|]*+(?=\|)")
_GAP_END = " \t|:,;-[(</.="


def mostly(checks: Iterable[object], share: float = _AGREEMENT) -> bool:
    results = list(map(bool, checks))
    return bool(results) and sum(results) >= share * len(results)


def _commonest(texts: Iterable[str]) -> str:
    return Counter(texts).most_common(1)[0][0]


class Walk:
    """Each move either takes something from the lines and returns True, or leaves them and returns False."""

    def __init__(self, lines: list[str], anchors: list[str]) -> None:
        self.rests = lines
        """What is left of each line."""
        self.parts: list[Part] = []
        self.ahead = anchors
        """The anchors that the walk has yet to reach."""

    def has(self, anchor: str) -> bool:
        return any(part.anchor == anchor for part in self.parts)

    def piece(self) -> bool:
        if mostly(map(_JSON.match, self.rests), 0.5):
            return False
        if not self.ahead and mostly(map(_MESSAGE_IN_BRACKETS.match, self.rests), 0.5):
            return False
        moves = (self.prefix, self.bracket, self.time, self.cell, self.value, self.sign, self.optional)
        return any(move() for move in moves)

    def anchor(self, after_gap: bool = False) -> bool:
        if "time" in self.ahead and (found := self._take(_LETTER_AND_TIME)):
            self.parts.append(Part(kind="char", values=tuple(match[1] for match in found), anchor="level"))
            self.parts.append(Part(kind="time", anchor="time"))
            self.ahead = []
            return True
        for name in self.ahead:
            if mostly(map(ANCHORS[name].match, self.rests), MOST):
                kind = self._kind_of_time() if name == "time" else self._kind_of_level(after_gap)
                found = self._take(ANCHORS[name] if kind == name else re.compile(KINDS[kind]), 0)
                self.parts.append(Part(kind=kind, values=tuple(match[0] for match in found), anchor=name))
                self.ahead = [other for other in self.ahead if other != name]
                return True
        return False

    def _kind_of_time(self) -> str:
        """A program's offset has two values at most, so one that varies is a number, as is what stands in its place."""
        after = [
            _NUMBER_AFTER.match(rest, match.end()) for rest in self.rests if (match := _ZONELESS.match(rest))
        ]
        numbers = {match[1] for match in after if match}
        are_offsets = len(numbers) <= _MOST_OFFSETS and all(map(_OFFSET.fullmatch, numbers))
        return "zoneless" if mostly(after) and not are_offsets else "time"

    def _kind_of_level(self, after_gap: bool) -> str:
        """Among known levels, a word in capitals is one too; and so is any word, if a sign closes their place."""
        if after_gap:
            return "level"  # after free text, only a known level can be found
        after = (rest[match.end() :] for rest in self.rests if (match := _WORD.match(rest)))
        is_closed = _start_with([rest.lstrip(" ") for rest in after], "])>|/")
        if self.has("time"):
            return "word" if is_closed else "severity"
        return "severity" if is_closed or "time" in self.ahead else "level"

    def level(self) -> bool:
        """Take a level that too few lines have in a known spelling for it to be an anchor."""
        if self.has("level"):
            return False
        words = [match[0] if (match := _WORD.match(rest)) else "" for rest in self.rests]
        if not (are_levels(words) and all(map(str.isupper, words))):
            return self._level_mark()
        self.parts.append(Part(kind="severity", values=tuple(words), anchor="level"))
        return bool(self._take(_WORD))

    def _level_mark(self) -> bool:
        """Take a level that is written as one letter or sign, as in `I` or `*`."""
        marks = {rest[0] if re.match(r".[ /|]", rest) else "" for rest in self.rests}
        if marks == {"-"} or not (marks <= set("*#.-") or marks <= set("VDINWEFTC")):
            return False
        self.parts.append(Part(kind="char", values=tuple(sorted(marks)), anchor="level"))
        return bool(self._take(re.compile(".")))

    def blank(self) -> bool:
        if not self.parts and any(rest[0] == " " for rest in self.rests):
            self.parts.append(Part(" "))
            return bool(self._take(re.compile(" *")))
        stripped = [rest.lstrip(" ") for rest in self.rests]
        if self._pads_a_bracket(stripped):
            self.rests = stripped
            return False
        if any(self.rests) and (found := self._take(re.compile(r"[ \t]+|$"))):
            blanks = tuple(match[0] for match in found)
            is_wide = mostly((each not in (" ", "") for each in blanks), MOST)
            self.parts.append(Part(" ", values=blanks, wide=is_wide))
            return True
        if not self._last.is_field or _start_with(stripped, "|:["):
            self.rests = stripped
        return False

    def sign(self) -> bool:
        sign = _commonest(rest[:1] for rest in self.rests)
        if not sign or sign.isalnum() or sign in " \t_":
            return False
        starts_a_name = sign in "/$*\\" and not self._last.is_field
        share = MOST if self._is_at_a_dash_before_the_message() else _AGREEMENT
        if starts_a_name or not self._take(re.compile(re.escape(sign)), share):
            return False
        self.parts.append(Part(sign))
        return True

    def _is_at_a_dash_before_the_message(self) -> bool:
        """The few lines that have a word there lack the header's end. That word is not the value of a field."""
        has_a_dash = [rest.startswith("- ") for rest in self.rests]
        others = (rest.partition(" ")[0] for rest, has in zip(self.rests, has_a_dash, strict=True) if not has)
        return (
            not self.ahead
            and self.has("level")
            and mostly(has_a_dash, MOST)
            and all(map(str.isalpha, others))
        )

    def bracket(self) -> bool:
        left = _commonest(rest[:1] for rest in self.rests)
        if left not in BRACKETS:
            return False
        matches = list(map(_ENCLOSED[left].match, self.rests))
        for name in self.ahead:
            if mostly((match and ANCHORS[name].search(match[1]) for match in matches), MOST):
                return False  # the bracket holds an anchor, so the walk goes inside
        if not self.ahead and mostly((match and match.end() == len(match.string) for match in matches), 0.5):
            return False  # the bracket is the message itself
        if not (found := self._take(_ENCLOSED[left])):
            return False
        self.parts += bracketed(left, [match[1].strip() for match in found])
        return True

    def prefix(self) -> bool:
        """Take a constant word that runs into the date."""
        words = {match and match[0] for match in map(_PREFIX.match, self.rests)}
        if "time" not in self.ahead or len(words) > 1 or not (found := self._take(_PREFIX)):
            return False
        self.parts.append(Part(found[0][0]))
        return True

    def time(self) -> bool:
        """Take a second time in the header, after the record's own."""
        if "time" in self.ahead or not (found := self._take(_TIME)):
            return False
        self.parts.append(Part(kind="time", values=tuple(match[0] for match in found)))
        return True

    def value(self) -> bool:
        """Take a name, a number with its sign, or an address."""
        follows_a_bracket = self._last.is_field or self._last.text in tuple("])>}")
        if follows_a_bracket and _start_with(self.rests, "-+."):
            return False  # a hyphen
        if (self._last.is_field and _start_with(self.rests, "/$*\\")) or mostly(map(_DASH.match, self.rests)):
            return False
        if self._is_at_a_dash_before_the_message() or (self.ahead and not self._name_is_clear_of_anchor()):
            return False
        kind = self._kind_of_value()
        if not (found := self._take(re.compile(KINDS[kind]))):
            return False
        values = tuple(match[0] for match in found)
        self.parts.append(Part(values[0]) if self._is_a_key(values) else Part(kind=kind, values=values))
        return True

    def cell(self) -> bool:
        """Take a cell between bars and before an anchor, in which a few lines have other text than a name."""
        is_inside = self.ahead and self._last.text == "|" and self._name_is_clear_of_anchor()
        names = [
            bool((name := _VALUE.match(rest)) and rest.startswith("|", name.end())) for rest in self.rests
        ]
        if not (is_inside and mostly(names, MOST)) or all(names) or not (found := self._take(_CELL)):
            return False
        self.parts.append(Part(kind="cell", values=tuple(match[0] for match in found)))
        return True

    def _kind_of_value(self) -> str:
        """The narrowest kind of field that takes each value whole."""
        found = [(match[0], rest) for rest in self.rests if (match := _VALUE.match(rest))]
        if all(_NUMBER.fullmatch(value) for value, _ in found):
            return "number"
        are_names = all((name := _NAME.match(rest)) and name[0] == value for value, rest in found)
        return "name" if are_names else "value"

    def _is_a_key(self, values: tuple[str, ...]) -> bool:
        if len(set(values)) > 1 or not values[0].replace("-", "").isalpha():
            return False
        opens_the_line = "time" in self.ahead and not any(part.is_field for part in self.parts)
        return _start_with(self.rests, "=") or (
            opens_the_line and mostly(map(_LABELS_A_TIME.match, self.rests))
        )

    def optional(self) -> bool:
        """Take a bracketed field that only some lines have, as in `sshd[12]:` beside `kernel:`."""
        left = next((rest[0] for rest in self.rests if rest[:1] in ("[", "(", "<")), None)
        if left is None or not self._may_be_optional():
            return False
        blank = [Part(" ")] * (self._last.text == " ")
        bracket = re.compile(_ENCLOSED[left].pattern + " +" * len(blank))
        matches = list(filter(None, map(bracket.match, self.rests)))
        if len(matches) in (0, len(self.rests)):
            return False
        rests = [rest[match.end() :] if (match := bracket.match(rest)) else rest for rest in self.rests]
        parts = bracketed(left, [match[1].strip() for match in matches])
        needed = _SOME_WITH_KEYS if len(parts) > 3 else MOST
        if not (self._go_on_alike(rests) or len(matches) >= needed * len(rests)):
            return False
        self.parts += [Part("%("), *parts, *blank, Part("%)")]
        self.rests = rests
        return True

    def code(self) -> None:
        """Add an optional field for a code that opens only some messages, as `[DB-0104]` or `DB0104:` does."""
        follows_a_blank = "".join(part.text or "_" for part in self.parts).endswith((" ", " %)"))
        if not (follows_a_blank and self._may_be_optional()):
            return
        for left, right in _AROUND_A_CODE:
            shape = re.compile(f"{re.escape(left)}({KINDS['code']}){re.escape(right)}")
            codes = tuple(match[1] for match in map(shape.match, self.rests) if match)
            if len(codes) >= max(2, _SOME_WITH_CODES * len(self.rests)):
                inside = [*map(Part, left), Part(kind="code", values=codes), *map(Part, right)]
                self.parts += [Part("%("), *inside, Part("%)")]
                return

    def gap(self) -> None:
        """Take whatever stands before the next anchor, which some lines may lack, and then that anchor."""
        found = [(rest, start) for rest in self.rests if (start := self._next_anchor(rest)) is not None]
        gaps = [rest[:start] for rest, start in found if start]
        if len(found) < MOST * len(self.rests) or not gaps:
            self.ahead = self.ahead[:-1]
            return
        optional = len(gaps) < len(found) and self._may_be_optional()
        parts = _free_text(gaps)
        self.parts += [Part("%("), *parts, Part("%)")] if optional else parts
        self.rests = [rest[start:] for rest, start in found]
        if not self.anchor(after_gap=parts[0].wide):
            self.ahead = []

    @property
    def _last(self) -> Part:
        return self.parts[-1] if self.parts else Part()

    def _pads_a_bracket(self, stripped: list[str]) -> bool:
        """Whether the blanks only pad the inside of a bracket, which the pattern language allows unasked."""
        return self._last.text in ("[", "(", "<") or (self._last.is_field and _start_with(stripped, "])>"))

    def _go_on_alike(self, rests: list[str]) -> bool:
        """Whether these rests of the lines go on with the same sign, or have an anchor still to come."""
        follows = _commonest(rest[:1] for rest in rests)
        is_a_sign = not follows.isalnum() and not (follows == " " and self._last.is_field)
        if is_a_sign and mostly(rest[:1] == follows for rest in rests):
            return True
        return mostly(self._next_anchor(rest) is not None for rest in rests)

    def _take(self, pattern: re.Pattern[str], share: float = _AGREEMENT) -> list[re.Match[str]]:
        """Advance the lines that match, if enough do. The others are left to a simpler pattern."""
        matches = list(filter(None, map(pattern.match, self.rests)))
        if not matches or len(matches) < share * len(self.rests):
            return []
        self.rests = [match.string[match.end() :] for match in matches]
        return matches

    def _may_be_optional(self) -> bool:
        return sum(part.text == "%(" for part in self.parts) < MAX_OPTIONAL

    def _next_anchor(self, rest: str) -> int | None:
        starts = [match.start() for name in self.ahead if (match := ANCHORS[name].search(rest, 0, REACH))]
        return min(starts, default=None)

    def _name_is_clear_of_anchor(self) -> bool:
        """A word before an anchor is a field if it does not run into the anchor, and is no part of free text."""
        pairs = [
            (match, start)
            for rest in self.rests
            if (match := _VALUE.match(rest)) and (start := self._next_anchor(rest)) is not None
        ]
        if not mostly((match.end() <= start for match, start in pairs), _CLEAR_OF_ANCHOR):
            return False
        are_words = (match[0].isalpha() and match.string.startswith(" ", match.end()) for match, _ in pairs)
        if not mostly(are_words, _WORDY):
            return True
        distances = Counter(len(match.string[:start].split()) for match, start in pairs)
        return distances.most_common(1)[0][1] >= _SAME_DISTANCE * len(pairs)


def _start_with(rests: list[str], signs: str) -> bool:
    return mostly(rest.startswith(tuple(signs)) for rest in rests)


def _free_text(gaps: list[str]) -> list[Part]:
    """The parts for free text: one field, or two around an `@`, and then the signs that usually end it."""
    values = [gap.rstrip(_GAP_END) for gap in gaps]
    parts = [Part(kind="", values=tuple(values), wide=True)]
    if all(value.count("@") == 1 for value in values):
        user, place = zip(*(value.split("@") for value in values), strict=True)
        parts = [Part(kind="", values=user), Part("@"), Part(kind="", values=place)]
    ending = _commonest(
        re.sub(r"\s+", " ", gap[len(value) :]) for gap, value in zip(gaps, values, strict=True)
    )
    return [*parts, *map(Part, ending)]
