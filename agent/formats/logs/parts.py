"""The parts of a layout, and those that a bracket holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.values.messages.tokens import BRACKETS

SENTENCE = re.compile(r"[A-Z][a-z]++ [a-z]++ \S++ \S")
"""How a message opens, and no thread's name does."""

_LONGEST = 200
# `Thread 4` and `default task-4` are names, and no keys with their values.
_KEYED = re.compile(
    r"(?<![A-Za-z])([a-z]++|[A-Z][a-z]++(?==|: | \d++[.:]))([ =]|: ?)(?!(?<=\w )[a-z]++-\d)([^\s,]{1,100}?)"
    r"(?:(, ?|[:| ])(?=[A-Za-z][a-z]*[ =:])|$)"
)
_PLACE_IN_CODE = re.compile(r"(?:(.+):)?((?=[a-z_.]*+[A-Z]|\w++\.[a-z]{1,3}:)[^\W\d][\w$.]*+)([:@])(\d{1,5})")


@dataclass(frozen=True)
class Part:
    """Constant text or a field. A field and a blank have the values that they took."""

    text: str = ""
    kind: str | None = None
    values: tuple[str, ...] = ()
    anchor: str | None = None
    wide: bool = False
    """Whether a blank pads a column, or a field is free text."""

    @property
    def is_field(self) -> bool:
        return self.kind is not None


def bracketed(left: str, values: Sequence[str]) -> list[Part]:
    """The parts of a bracket: one field, unless every line has the same several fields there."""
    is_short = all(len(value) <= _LONGEST for value in values)
    inside = (_keyed(values) or _place_in_code(values)) if is_short else []
    return [Part(left), *(inside or [Part(kind="", values=tuple(values))]), Part(BRACKETS[left])]


def _keyed(values: Sequence[str]) -> list[Part]:
    """The parts of keys with their values, as in `[pid 12:tid 7]`."""
    found = list(map(_KEYED.findall, values))
    layouts = {tuple((key, mark, end) for key, mark, _, end in pairs) for pairs in found}
    if len(layouts) > 1 or list(values) != ["".join(map("".join, pairs)) for pairs in found]:
        return []
    parts = []
    for place, (key, mark, end) in enumerate(layouts.pop()):
        field = Part(kind="", values=tuple(pairs[place][2] for pairs in found))
        parts += [Part(key), *map(Part, mark), field, *map(Part, end)]
    return parts


def _place_in_code(values: Sequence[str]) -> list[Part]:
    """The parts of a place in code, as in `[Store.java:88]`, or with a thread before it in `[main:Store@88]`."""
    found = [match.groups() for value in values if (match := _PLACE_IN_CODE.fullmatch(value))]
    if len(found) < len(values):
        return []
    threads, names, signs, numbers = zip(*found, strict=True)
    if len(set(signs)) > 1 or any(threads) != all(threads):
        return []
    thread = [Part(kind="text", values=threads), Part(":")] if all(threads) else []
    return [*thread, Part(kind="name", values=names), Part(signs[0]), Part(kind="int", values=numbers)]
