"""The pattern language of the `parse` step.

A field takes its text once and never gives any back, so a match takes time in proportion to the line.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from agent.errors import Misfit, did_you_mean, shown
from agent.values.levels import LEVEL_WORD
from agent.values.syntax import TIME

KINDS = {
    "time": TIME,
    "level": LEVEL_WORD.pattern,
    "int": r"\d++",
    "word": r"\w++",
    "char": r"\S",
    "name": r"(?:[\w$/\\*]|-(?= )|-$)(?>(?:[\w$/\\*+-]|\.(?=\S)|::(?=\w)|://\S++)*)",
}
BRACKETS = {"[": "]", "(": ")", "<": ">", "{": "}", '"': '"'}
MAX_OPTIONAL = 6  # each optional part can double the work

_TOKEN = re.compile(r"%\{(?P<name>[^{}:]*)(?::(?P<kind>[^{}]*))?\}|%[()%]|[ \t]+|.", re.DOTALL)
_PADDING = r"[ \t]*+"


@dataclass(frozen=True)
class LinePattern:
    regex: re.Pattern[str]
    names: tuple[str, ...]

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
        return dict(
            zip(self.names, [(part and part.strip()) or None for part in match.groups()], strict=True)
        )


def without_colours(line: str) -> str:
    """Without a terminal's colours, or the no-break spaces of text that was copied from a web page."""
    return re.sub(r"\x1b\[[0-9;]*+m", "", line).replace("\xa0", " ")


def enclosed(opener: str) -> str:
    """A regular expression for what stands between a bracket and its partner."""
    if opener == '"':
        return r'(?>(?:[^"\\\n]++|\\.)*)'
    left, right = re.escape(opener), re.escape(BRACKETS[opener])
    plain = rf"[^{left}{right}\n]"
    return rf"(?>(?:{plain}++|{left}(?>(?:{plain}++|{left}{plain}*+{right})*){right})*)"


@lru_cache(maxsize=256)
def compile_pattern(text: str) -> LinePattern:
    tokens = list(_TOKEN.finditer(text))
    _check(text, tokens)
    pieces = []
    for place, token in enumerate(tokens):
        if token["name"] is None:
            pieces.append(_literal(tokens, place))
        else:
            body = KINDS[token["kind"]] if token["kind"] else _open_field(tokens, place)
            pieces.append(f"{_PADDING if place else ''}({'' if token['name'] else '?:'}(?>{body}))")
    names = tuple(token["name"] for token in tokens if token["name"])
    return LinePattern(re.compile("".join(pieces)), names)


def _literal(tokens: list[re.Match[str]], place: int) -> str:
    text = tokens[place][0]
    if text == "%(":
        return "(?:"
    if text == "%)":
        # A part that opens with a field could take anything, so first see whether the line fits without it.
        opened = max(at for at in range(place) if tokens[at][0] == "%(")
        return ")?" if tokens[opened + 1]["name"] is None else ")??"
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
