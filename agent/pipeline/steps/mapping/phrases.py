"""The value that a message states in so many words, as `Failed password` states a failure."""

import re
from collections.abc import Mapping, Sequence

_QUOTED = '"[^"]*"' r"|(?<!\w)'[^']*'(?!\w)"
_CLAUSE_BREAK = re.compile(r"[.:,;!(\[\]]\s|[(\[]| - ")
_DENIAL = re.compile(
    r"\b(?:no|not|none|nothing|never|cannot|unable|without|if|whether|unless|until|partially|partly|zero)\b|n['’]t\b"
)
_BEFORE_A_NAME = ("user", "for", "as", "named", "0", "on", "from")
_NOUGHT = re.compile(r"(?:(?: \w+){1,2}[:=]|:)? ?0\b(?!\.\d| \w++(?![:=]))")
_OTHER_VERB = re.compile(r" (?:over|back)\b")  # to fail over is not to fail
_TYPED_BY_A_CALLER = re.compile(r"(?<=invalid user) .*")  # such a name may have blanks, and any words
_ENDS_ITS_THOUGHT = re.compile(
    r"\s*$|[.:,;!)\]]|\s+(?:[-(\[]|(?:to|for|with|from|on|in|at|by|as|via|and|because|after|due|while|during)\b)"
)
_CHARACTERS_LOOKED_BACK = 200


class Phrases:
    def __init__(self, phrases: Mapping[str, Sequence[str]]) -> None:
        """`phrases` has each value, with the phrases that state it."""
        self._values = {phrase.lower(): value for value, listed in phrases.items() for phrase in listed}
        longest_first = "|".join(map(re.escape, sorted(self._values, key=len, reverse=True)))
        # Part of a path, a name or a pair, such as `/failed` or `failed=0`, states nothing.
        self._find = re.compile(rf"{_QUOTED}|(?<![^\s(\[])({longest_first})(?=[.:,;!)\]]?(?:\s|$))").finditer

    def stated_in(self, message: str) -> str | None:
        """The value that a message states. A phrase that opens it decides; otherwise all its phrases must agree."""
        text = _TYPED_BY_A_CALLER.sub("", message.strip().partition("\n")[0].lower())
        found = [each for each in self._find(text) if each[1] and _is_stated(each)]
        if found and found[0].start() == 0:
            return self._values[found[0][1]]
        values = {self._values[each[1]] for each in found}
        return values.pop() if len(values) == 1 else None


def _is_stated(found: re.Match[str]) -> bool:
    """Whether a phrase is meant. It is not in `has not failed`, `0 failed` or `reset failed logins`."""
    text, (start, end) = found.string, found.span()
    clause = _CLAUSE_BREAK.split(text[max(0, start - _CHARACTERS_LOOKED_BACK) : start])[-1]
    if _NOUGHT.match(text, end) or _OTHER_VERB.match(text, end) or _DENIAL.search(clause):
        return False
    words = clause.split()
    return not words or (words[-1] not in _BEFORE_A_NAME and _ENDS_ITS_THOUGHT.match(text, end) is not None)
