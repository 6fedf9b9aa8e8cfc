"""The value that a message states in so many words, as `Failed password` states a failure."""

import re
from collections.abc import Mapping, Sequence

_QUOTED = r'"[^"]*"'
_DENIALS = frozenset({"no", "not", "never", "without", "if", "zero"})
_NOUGHT = re.compile(r":? 0\b(?!\.)")
_WORDS_LOOKED_BACK, _CHARACTERS_LOOKED_BACK = 2, 40


class Phrases:
    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        """`phrases` has each value with those that state it."""
        self._values = {phrase.lower(): value for value, listed in phrases.items() for phrase in listed}
        longest_first = "|".join(map(re.escape, sorted(self._values, key=len, reverse=True)))
        # Part of a path, a name or a pair, such as `/failed` or `failed=0`, states nothing.
        self._find = re.compile(rf"{_QUOTED}|(?<![^\s(\[])({longest_first})(?=[.:,;!)\]]?(?:\s|$))").finditer

    def stated_in(self, message: str) -> str | None:
        """A phrase that opens the message decides. Otherwise all its phrases must agree."""
        text = message.strip().partition("\n")[0].lower()
        found = [each for each in self._find(text) if each[1] and not _is_denied_or_counted(each)]
        if found and found[0].start() == 0:
            return self._values[found[0][1]]
        values = {self._values[each[1]] for each in found}
        return values.pop() if len(values) == 1 else None


def _is_denied_or_counted(found: re.Match[str]) -> bool:
    """As in `has not failed`, `0 failed` and `failed: 0`."""
    start = found.start()
    before = found.string[max(0, start - _CHARACTERS_LOOKED_BACK) : start].split()[-_WORDS_LOOKED_BACK:]
    is_counted = before[-1:] == ["0"] or _NOUGHT.match(found.string, found.end())
    return bool(is_counted) or not _DENIALS.isdisjoint(before)
