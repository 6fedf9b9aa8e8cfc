"""Expanding a grok pattern into one regular expression, and reading its captures."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from agent.errors import Misfit, did_you_mean, shown
from agent.values.numeric.numbers import PLAIN, Number
from agent.values.text.regexes import compile_regex, sets_in

_LONGEST, _DEEPEST = 200_000, 50  # characters, and definitions inside definitions

_REFERENCE = re.compile(
    r"%\{(?P<definition>\w+)(?::(?P<field>[^:{}]+)(?::(?P<type>[^{}]*))?)?\}"
    r"|\(\?P?<(?P<group>[^=!<>][^<>]*)>"
    r"|\\k<(?P<again>[^<>]+)>"
    r"|\\(?P<hex>[hH])|\\[^%]|(?P<malformed>%\{(?![0-9,]+\}))",
    re.DOTALL,
)
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[:\^?\w+:\]", re.DOTALL)


def _integer(text: str) -> int:
    if type(number := PLAIN.read(text)) is not int:
        raise Misfit.of_value(text, "is not a whole number; capture it as :float")
    return number


_TYPES: dict[str, tuple[str, Callable[[str], Number | str]]] = {
    "": ("text", str),
    "int": ("integer", _integer),
    "long": ("integer", _integer),
    "double": ("decimal", PLAIN.read),
    "float": ("decimal", PLAIN.read),
}


class Capture(NamedTuple):
    path: tuple[str, ...]
    type: str
    convert: Callable[[str], Any]
    is_spare: bool = False
    """Whether the capture gives way to any other value of its name, as the port that each URI brings does."""


def read_definitions(text: str) -> dict[str, str]:
    """The definitions in a pattern file, which has a name and its regular expression on each line."""
    definitions = {}
    for number, line in enumerate(re.split(r"\r?\n", text), start=1):
        if match := re.fullmatch(r"\s*(\w+)[ \t]+(\S.*)", line):
            definitions[match[1]] = match[2]
        elif line.strip() and not line.lstrip().startswith("#"):
            raise Misfit(f"line {number} is not a name, a blank and a regular expression")
    return definitions


@cache
def built_in() -> dict[str, str]:
    return read_definitions(files(__package__).joinpath("definitions.txt").read_text("utf-8"))


class Grok:
    def __init__(self, pattern: str, definitions: Mapping[str, str]) -> None:
        self._definitions = built_in() | dict(definitions)
        self._room = _LONGEST
        self.captures: dict[str, Capture] = {}
        """The captures, by the name of each group. Several may be for one field."""
        expanded = self._expanded(pattern, ())
        _refuse_sets_of_sets(expanded)
        self._regex = compile_regex(expanded, by_line=True)
        self.captures = {group: each for group, each in self.captures.items() if group in self._regex.names}
        self._spare_last = [
            (self._regex.names[group] - 1, capture)
            for group, capture in sorted(self.captures.items(), key=lambda pair: pair[1].is_spare)
        ]
        """Each capture, after its place among the groups of a match."""

    def read(self, text: str) -> dict[tuple[str, ...], Any] | None:
        """What the first match captured, but for what is empty. None if there is no match."""
        if (match := self._regex.search(text)) is None:
            return None
        groups, parts = match.groups(), dict[tuple[str, ...], Any]()
        for place, (path, _, convert, is_spare) in self._spare_last:
            if not (captured := groups[place]):
                continue
            if parts.setdefault(path, value := convert(captured)) != value and not is_spare:
                raise Misfit.without_values(f"the pattern captures two different values as {'.'.join(path)}")
        return parts

    def read_together(self, texts: list[str]) -> dict[str, list[Any] | dict[int, Any]] | None:
        """What `read` gives, by field. None if a text does not fit, or a field is nested or captured twice."""
        names = {capture.path[0] for capture in self.captures.values() if len(capture.path) == 1}
        if len(names) < len(self.captures) or (groups := self._regex.groups_in_all(texts)) is None:
            return None
        try:
            fields = {
                capture.path[0]: _captured(groups[place], capture) for place, capture in self._spare_last
            }
        except Misfit:
            return None
        return {name: values for name, values in fields.items() if values}

    def _expanded(self, text: str, within: tuple[str, ...]) -> str:
        self._room -= len(text) + 1
        if self._room < 0 or len(within) > _DEEPEST:
            raise Misfit("its definitions expand to too large a pattern")
        return _REFERENCE.sub(lambda found: self._replacement(found, within), text)

    def _replacement(self, found: re.Match[str], within: tuple[str, ...]) -> str:
        if found["malformed"]:
            written = shown(found.string[found.start() :])
            raise Misfit(f"{written} is not %{{NAME}}, %{{NAME:field}} or %{{NAME:field:type}}")
        if found["hex"]:  # as Oniguruma has it; to the `regex` package it is a blank
            return r"\p{AHex}" if found["hex"] == "h" else r"\P{AHex}"
        if found["group"]:
            name, _, kind = found["group"].partition(":")
            return self._opening(name, kind)
        if found["again"]:
            same = [group for group, each in self.captures.items() if each.path == _path(found["again"])]
            return f"(?P={same[-1]})" if same else found[0]
        if not (name := found["definition"]):
            return found[0]
        return self._defined(name, found, within)

    def _defined(self, name: str, found: re.Match[str], within: tuple[str, ...]) -> str:
        if name not in self._definitions:
            raise Misfit(f"there is no definition {name}.{did_you_mean(name, self._definitions)}")
        if name in within:
            raise Misfit(f"the definition {name} holds itself")
        opening = (
            self._opening(found["field"], found["type"] or "", within[-1:] == ("URIHOST",))
            if found["field"]
            else "(?:"
        )
        return f"{opening}{self._expanded(self._definitions[name], (*within, name))})"

    def _opening(self, field: str, kind: str, is_spare: bool = False) -> str:
        if kind not in _TYPES:
            raise Misfit(f"{field} has the type {shown(kind)}; the types are int and float")
        group = f"g{len(self.captures)}"
        self.captures[group] = Capture(_path(field), *_TYPES[kind], is_spare)
        return f"(?P<{group}>"


def _captured(texts: list[Any], capture: Capture) -> list[Any] | dict[int, Any]:
    """A value for each event; or if some captured nothing, the others' values by their places."""
    if not all(texts):
        return {place: capture.convert(text) for place, text in enumerate(texts) if text}
    return texts if capture.convert is str else list(map(capture.convert, texts))


def _refuse_sets_of_sets(text: str) -> None:
    """Oniguruma joins and intersects sets, where the `regex` package would see only more characters."""
    for written in sets_in(text):
        if re.search(r"\[|&&", _ESCAPE_OR_CLASS.sub("_", written[1:])):
            advice = r"Write one plain set, with \[ for a bracket"
            raise Misfit(f"the set {shown(written)} holds another, or &&, which are not read. {advice}")


def _path(field: str) -> tuple[str, ...]:
    """`[a][b]` and `a.b` are both the field `b` of the object `a`."""
    is_bracketed = re.fullmatch(r"(?:\[[^\[\]]+\])+", field)
    return tuple(re.findall(r"[^\[\]]+" if is_bracketed else r"[^.]+", field)) or (field,)
