"""Users' regular expressions, bounded in the memory that they compile to and the time that they search for."""

import re
from collections.abc import Callable
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any, TypeVar

from agent.errors import Misfit

if TYPE_CHECKING:
    import regex

Result = TypeVar("Result")

SECONDS = 0.25
_LARGEST = 100_000  # parts, once each repeat is written out as the `regex` package does

_COUNT = r"\{\s*(?P<least>[0-9][0-9\s]{0,20})(?:,[0-9\s]*)?\}"
_PART = re.compile(rf"\\.|\[\^?\]?(?>(?:\[:\w+:\]|\\.|[^\]\\])*)\]?|{_COUNT}|.", re.DOTALL)
_MAY_HIDE_BRACKETS = re.compile(r"\(\?(?:#|[a-zA-Z01]*(?:x|V1))")  # comments, and sets inside sets


class Regex:
    def __init__(self, text: str, by_line: bool = False) -> None:
        """With `by_line`, `^` and `$` match at each line's start and end."""
        import regex

        if _size(text) > _LARGEST:
            raise Misfit("the regular expression is too large, or repeats too much")
        try:
            self._compiled = regex.compile(
                text, regex.DOTALL | regex.MULTILINE * by_line, cache_pattern=False
            )
        except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
            raise Misfit(f"the regular expression is malformed: {getattr(error, 'msg', error)}") from None
        self.names: dict[str, int] = dict(self._compiled.groupindex)
        """The number of each named group."""
        self.groups: int = self._compiled.groups

    def search(self, text: str) -> "regex.Match[str] | None":
        return _in_time(self._compiled.search, text)

    def groups_in_all(self, texts: list[str]) -> list[list[Any]] | None:
        """For each group, what it captured in each text. None if any text has no match, or takes too long."""
        search, captured = self._compiled.search, list[Any]()
        try:
            for text in texts:
                # The arguments are pos, endpos, concurrent, partial and timeout. Naming one costs a sixth more.
                if (match := search(text, None, None, False, False, SECONDS)) is None:
                    return None
                captured += match.groups()
        except (TimeoutError, MemoryError):
            return None
        return [captured[group :: self.groups] for group in range(self.groups)]

    def substitute(self, replace: "Callable[[regex.Match[str]], str]", text: str) -> str:
        return _in_time(self._compiled.sub, replace, text)


compile_regex = lru_cache(maxsize=64)(Regex)


def _in_time(run: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return run(*arguments, timeout=SECONDS)
    except (TimeoutError, MemoryError):
        why = f"the regular expression took more than {SECONDS} s. Anchor it, or make its repeats stricter"
        raise Misfit.without_values(why) from None


def sets_in(text: str) -> list[str]:
    return [part[0] for part in _PART.finditer(text) if part[0].startswith("[")]


def _size(text: str) -> int:
    """An upper bound on the parts that a regular expression compiles to."""
    if _MAY_HIDE_BRACKETS.search(text):
        counts = [max(2, _copies(match)) for match in re.finditer(rf"{_COUNT}|\)\s*\+", text)]
        return len(text) * prod(counts[: _LARGEST.bit_length()])  # more than that many are too many already
    groups, last = [0], 1  # the size so far of each open group, and of the part that a repeat would apply to
    for part in _PART.finditer(text):
        if part[0] == "(":
            groups.append(0)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part["least"] or part[0] == "+":
            groups[-1] += last * (_copies(part) - 1)
            last *= _copies(part) if part["least"] else 1
        else:
            groups[-1], last = groups[-1] + 1, 1
        if groups[-1] > _LARGEST:
            break
    return sum(groups)


def _copies(repeat: re.Match[str]) -> int:
    return int("".join((repeat["least"] or "1").split())) + 1
