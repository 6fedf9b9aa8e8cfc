"""Signs that a line is part of a larger structure, such as code, settings or prose, and so is no record."""

from collections import Counter

from agent.formats.logs.groups import opening_of
from agent.formats.logs.headerless import is_running_text
from agent.values.names.words import spread
from agent.values.text.lazy import compile_lazily

_LINES_SEEN, _CHARACTERS_SEEN = 100, 300
_WORDS_OF_A_TEMPLATE = 3
_DOUBT = 1  # lines, taken to have no sign, so that one or two prove little

_KEY = r"""["']?[^\W\d][\w.\-/\[\]@]*+(?: \w++){0,3}["']?"""
_SIGNS = {
    "settings or tagged values": compile_lazily(
        rf"\s*+(?:\[[^\]\t,;]++\]\]?\s*+$|(?:export |- )?{_KEY}\s*+(?:[:+?]?=|:(?:\s|$))"
        r"|[A-Z][A-Z-]{1,30}+(?:;[A-Z-]++=[^:]++)*+:|:\w{2,4}:|[A-Z][A-Z\d]{1,3} *+- )"
    ),
    "code or markup": compile_lazily(
        r"""\s*+(?:#++(?:[ !A-Za-z]|$)|[*>;!]|[@%$]\D|//|/\*|--|[-+] |\.\.|\\\w|=\w|</?\w|[\])}]|"{3}|`{3}|[-=~^]{3})"""
        r"|[^\t;]*(?:[{(\[\\]|[^\W\d]:|[\w)]\(.*\)[;,]?|\w [^\s;]*+;|[ >]\.)\s*+$"
    ),
    "indented": compile_lazily(r"[ \t]++[^\W\d]"),
}


def signs_among(lines: list[str]) -> tuple[float, str]:
    """The share of the lines that belong to a larger structure, and the commonest kind of structure."""
    seen = spread(lines, _LINES_SEEN)
    openings = Counter(map(_first_words, seen))
    kinds = Counter(
        filter(None, (_kind_of(line[:_CHARACTERS_SEEN], openings[_first_words(line)] > 1) for line in seen))
    )
    return kinds.total() / (len(seen) + _DOUBT), max(kinds, key=kinds.__getitem__, default="")


def _first_words(line: str) -> tuple[str, ...]:
    return tuple(line[:_CHARACTERS_SEEN].split()[:_WORDS_OF_A_TEMPLATE])


def _kind_of(line: str, recurs: bool) -> str | None:
    """`recurs` says that other lines start with the same words, as messages do and a person's sentences do not."""
    found = (kind for kind, sign in _SIGNS.items() if sign.match(line))
    kind = next(found, "running text" if not recurs and is_running_text(line) else None)
    return None if kind is None or opening_of(line) else kind
