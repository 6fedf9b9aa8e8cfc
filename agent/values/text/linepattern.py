"""The pattern language of the `parse` step.

A field takes its text once and never gives any back, so a match takes time in proportion to the line.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from agent.errors import Misfit, did_you_mean, shown
from agent.values.levels import LEVEL_WORD
from agent.values.messages.continuation import RECORD, TRACE
from agent.values.messages.tokens import (
    BRACKETS,
    GROUPED_NUMBER,
    SHAPES,
    enclosed,
    whole_values,
    without_digits,
)
from agent.values.text.syntax import SIGN, TIME, TIME_BEFORE_A_NUMBER

_NAME = r"(?:[\w$/\\*]|-(?= )|-$)(?>(?:[\w$/\\*+-]|\.(?=\S)|::(?=\w)|://\S++)*)"
_ADDRESSES = "|".join(SHAPES[kind] for kind in ("email", "mac", "ipv6"))
_NO_LEVELS = (
    "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|SELECT|INSERT|UPDATE|HTTPS?|TCP|UDP|DNS|SSL|TLS|SQL|API|URL|CPU"
)
KINDS = {
    "time": TIME,
    "zoneless": TIME_BEFORE_A_NUMBER,
    "level": LEVEL_WORD.pattern,
    "severity": rf"{LEVEL_WORD.pattern}|(?!(?:{_NO_LEVELS})\b)[A-Z]{{3,}}+\d?(?![\w/.-])",
    "int": r"\d++",
    "number": rf"{GROUPED_NUMBER}|{SIGN}?(?:\d++(?:\.\d++)?+|\.\d++)(?:[eE][-+]\d++)?+(?![\w%]|\.\d)|-(?![\w.-])",
    "word": r"\w++",
    "char": r"\S",
    "code": r"[A-Z]{2,8}+-?\d{4,}+(?![\w-])",
    "name": _NAME,
    "value": rf"{_ADDRESSES}|{GROUPED_NUMBER}|(?:{SIGN}(?=\.?\d))?\.?{_NAME}%?",
    "prose": rf"(?!{TRACE.pattern}|{RECORD.pattern})(?s:.*)",
    "trace": r"(?![^\n])(?s:.*)",
    # Their neighbours say where these end.
    "cell": "",
    "text": "",
}
MAX_OPTIONAL = 6  # each optional part can double the work

_TOKEN = re.compile(r"%\{(?P<name>[^{}:]*)(?::(?P<kind>[^{}]*))?\}|%[()%]|[ \t]+|.", re.DOTALL)
_PADDING = r"[ \t]*+"
_LONGEST_VALUE = 400
_MOST_SIGNS = 40  # that a `text` field passes over, as each costs a look at what follows


@dataclass(frozen=True)
class LinePattern:
    regex: re.Pattern[str]
    names: tuple[str, ...]
    cells: tuple[str, ...]
    """The names of the fields in which `-` is null."""
    quotable: tuple[str, ...]

    def starts(self, line: str) -> bool:
        return bool(
            self.regex.match(line)
            or (not (line.isascii() and "\x1b" not in line) and self.regex.match(without_colours(line)))
        )

    def read(self, text: str) -> dict[str, str | None] | None:
        """The named parts without their padding, or None if the text does not fit."""
        match = ("\x1b" not in text and self.regex.fullmatch(text)) or self.regex.fullmatch(
            without_colours(text)
        )
        if not match:
            return None
        parts = dict(
            zip(self.names, [(part and part.strip()) or None for part in match.groups()], strict=True)
        )
        for name in self.quotable:
            if (cell := parts[name]) and cell[0] == cell[-1] == '"' and len(cell) > 1:
                parts[name] = cell[1:-1].replace('""', '"') or None
        for name in self.cells:
            if parts[name] == "-":
                parts[name] = None
        return parts

    def tears(self, lines: Iterable[str]) -> bool:
        """Whether one of its fields starts or ends inside a value, in any of these lines that it fits."""
        seen = set()
        for line in map(without_colours, lines):
            match = self.regex.fullmatch(line)
            edges = {edge for span in match.regs[1:] for edge in span} - {len(line)} if match else set()
            last = max(edges, default=0)
            if edges and (header := without_digits(line[: last + 2])) not in seen:
                seen.add(header)
                values = whole_values(line.partition("\n")[0][: last + _LONGEST_VALUE])
                if any(start < edge < end for start, end in values for edge in edges):
                    return True
        return False


def without_colours(line: str) -> str:
    """Without a terminal's colours, or the no-break spaces of text that was copied from a web page."""
    return re.sub(r"\x1b\[[0-9;]*+m", "", line).replace("\xa0", " ")


@lru_cache(maxsize=256)
def compile_pattern(text: str) -> LinePattern:
    tokens = list(_TOKEN.finditer(text))
    _check(text, tokens)
    pieces = []
    for place, token in enumerate(tokens):
        if token["name"] is None:
            pieces.append(_literal(tokens, place))
        else:
            pieces.append(
                f"{_PADDING if place else ''}({'' if token['name'] else '?:'}(?>{_field(tokens, place)}))"
            )
    kinds = {token["name"]: token["kind"] for token in tokens if token["name"]}
    cells, nullable = (
        tuple(name for name, kind in kinds.items() if kind in wanted)
        for wanted in (["cell"], ["cell", "number"])
    )
    return LinePattern(re.compile("".join(pieces) + r"\s*+"), tuple(kinds), nullable, cells)


def _field(tokens: list[re.Match[str]], place: int) -> str:
    kind = tokens[place]["kind"]
    if kind == "cell":
        return _cell(tokens, place)
    if kind == "text":
        return _text(tokens, place)
    return KINDS[kind] if kind else _open_field(tokens, place)


def _text(tokens: list[re.Match[str]], place: int) -> str:
    """A `text` field ends at the sign that follows it: the first such sign after which the next fields fit too."""
    fixed = list(takewhile(lambda at: _is_fixed(tokens[at]), range(place + 1, len(tokens))))
    if not fixed or tokens[place + 1]["name"] is not None or tokens[place + 1][0].isspace():
        return _open_field(tokens, place)
    ahead = "".join(
        _literal(tokens, at) if tokens[at]["name"] is None else f"{_PADDING}(?>{_field(tokens, at)})"
        for at in fixed
    )
    sign = re.escape(tokens[place + 1][0][-1])
    return rf"[^{sign}]*+(?:{sign}[^{sign}]*+){{0,{_MOST_SIGNS}}}?(?={ahead})"


def _is_fixed(token: re.Match[str]) -> bool:
    return token[0] not in ("%(", "%)") if token["name"] is None else token["kind"] not in (None, "", "text")


def _cell(tokens: list[re.Match[str]], place: int) -> str:
    """A `cell` field is what a bracket encloses, or else runs to the next separator. It may be quoted as in CSV."""
    before, after = (tokens[at][0] if 0 <= at < len(tokens) else "" for at in (place - 1, place + 1))
    if before and BRACKETS.get(before) == after:
        return enclosed(before)
    if separator := next((mark for mark in (after, before) if mark in (",", ";", "|")), None):
        return rf'"(?>(?:[^"]++|"")*)"(?=[{separator}]|$)|[^{separator}\n]*+'
    return rf"[^\s{re.escape(after.strip()[:1])}]++"


def _literal(tokens: list[re.Match[str]], place: int) -> str:
    text = tokens[place][0]
    if text == "%(":
        return "(?:"
    if text == "%)":
        # A field other than a code could take anything, so first see whether the line fits without its part.
        opened = max(at for at in range(place) if tokens[at][0] == "%(")
        first = tokens[opened + 1]
        return ")?" if first["name"] is None or first["kind"] == "code" else ")??"
    if text[0] in " \t" and place == 0:
        return _PADDING
    if text[0] in " \t":
        return r"(?:[ \t]++|(?=\n|\Z))"  # the line may end where its message would start
    after_field = place > 0 and tokens[place - 1]["name"] is not None
    return (_PADDING if after_field else "") + re.escape(text[-1])


def _open_field(tokens: list[re.Match[str]], place: int) -> str:
    """A field of no stated kind: the rest, what a bracket encloses, or all up to what follows it."""
    if place == len(tokens) - 1:
        return "(?s:.*)"
    opener = tokens[place - 1][0] if place else ""
    if BRACKETS.get(opener) == tokens[place + 1][0]:
        return enclosed(opener)
    # Never stopping inside a run of blanks or letters keeps such a run from being scanned again and again.
    ahead = _ahead(tokens, place + 1)
    return rf"[^\n]*?(?!(?<=[ \t])[ \t]|(?<=\w)\w)(?={ahead})" if ahead else r"\S*+"


def _ahead(tokens: list[re.Match[str]], start: int) -> str:
    """What ends an open field: the text up to the next field, and that field too if it has a kind."""
    ahead = ""
    for place in range(start, len(tokens)):
        token = tokens[place]
        if token["name"] is not None:
            return ahead + (f"{_PADDING}(?:{KINDS[token['kind']]})" if token["kind"] else "")
        if token[0] == "%(":
            closed = next(later for later in range(place, len(tokens)) if tokens[later][0] == "%)")
            return ahead or f"{_ahead(tokens[: closed + 1], place + 1)}|{_ahead(tokens, closed + 1) or '$'}"
        if token[0] != "%)":
            ahead += _literal(tokens, place)
    return ahead


def _check(text: str, tokens: list[re.Match[str]]) -> None:
    depth, names = 0, [token["name"] for token in tokens if token["name"]]
    for token in tokens:
        depth += (token[0] == "%(") - (token[0] == "%)")
        if depth not in (0, 1):
            break
        if token["kind"] and token["kind"] not in KINDS:
            hint = did_you_mean(token["kind"], KINDS)
            raise Misfit(f"{token[0]} has an unknown kind; the kinds are {', '.join(KINDS)}.{hint}")
        if token[0] == "%" and text.startswith("%{", token.start()):
            raise Misfit(f"the field at character {token.start() + 1} of {shown(text)} has no closing brace")
    if depth:
        raise Misfit(f"in {shown(text)}, each %( needs its %) before the next one opens")
    if sum(token[0] == "%(" for token in tokens) > MAX_OPTIONAL:
        raise Misfit(f"a pattern may have {MAX_OPTIONAL} optional parts; use several patterns")
    if len(set(names)) < len(names):
        raise Misfit(f"{shown(text)} names a field twice")
