"""Cutting a line into whole values, words and signs. Whatever takes a log apart cuts only between these."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from agent.values.text.lazy import compile_lazily
from agent.values.text.syntax import IPV4, ISO_DATE, moment
from agent.values.times.zones import ZONE

BRACKETS = {"[": "]", "(": ")", "<": ">", "{": "}", '"': '"'}
OPENERS = frozenset([*BRACKETS, "'", "`"])
LONGEST_LINE, MOST_TOKENS = 4000, 200  # how much of a line is looked at

_HEX = "[0-9A-Fa-f]"
_GROUP = f"{_HEX}{{1,4}}+(?!{_HEX})"
_ENDS = r"(?!\w|\.\w)"
_SIGN = r"(?:(?:(?<![\w)\]>.+-])|(?<=[-=]>))[-+−–])?"  # after a word or a bracket, it is a hyphen
_MORE_DIGITS = rf"[-/:.,'](?!{IPV4})\d"
_AMOUNT = rf"{_SIGN}(?:\d++(?>(?:[.,]\d++)*)|(?<![\w.])\.\d++)"
_STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"'
_MOMENT = moment(rf"(?:(?! [-+]\d\d(?![\d:])) ?(?:{ZONE}))?")
_JSON_DEPTH = 8
_AFTER_A_UNIT = r"(?![\w/=]|\.\w|:\S)"
_JOINT = rf"[-.\\$+@]|::|/(?!{IPV4})"
_IN_A_PATH = r"""[^\s"'`<>()\[\]{},;:|.]++|[.,](?=[\w/.%$])"""
GROUPED_NUMBER = rf"{_SIGN}\d{{1,3}}(?>(?:[,']\d{{3}})+)(?:\.\d++)?+(?!\w|,\d)"


def enclosed(opener: str) -> str:
    """A regular expression for what stands between a bracket and its partner."""
    if opener == '"':
        return r'(?>(?:[^"\\\n]++|\\.)*)'
    if opener == "'":
        return r"(?>(?:[^'\n]++|(?<=\w)'(?=\w))*)"
    if opener == "`":
        return r"[^`'\n]*+"
    left, right = re.escape(opener), re.escape(BRACKETS[opener])
    plain = rf"[^{left}{right}\n]"
    return rf"(?>(?:{plain}++|{left}(?>(?:{plain}++|{left}{plain}*+{right})*){right})*)"


def _json(depth: int) -> str:
    inner = f"|{_json(depth - 1)}" if depth else ""
    return rf'[{{\[](?>(?:[^"{{}}\[\]\n]++|{_STRING}{inner})*)[}}\]]'


SHAPES = {  # the first that fits wins
    "url": r"""[A-Za-z][\w+.-]{1,15}+://[^\s"'`<>]*[^\s"'`<>.,;:)\]}]""",
    "email": r"\w[\w.+-]{0,63}+@[\w-]++(?>(?:\.[\w-]++)+)",
    "uuid": rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}(?![\w-])",
    "mac": rf"{_HEX}{{2}}(?>(?::{_HEX}{{2}}){{5}}(?:(?::{_HEX}{{2}}){{3,}})?|(?:-{_HEX}{{2}}){{5}})(?!:?\w)",
    "ipv6": (
        rf"(?<!::)(?=[A-Fa-f:]{{0,38}}+\d)(?>(?:{_GROUP}:){{7}}{_GROUP}"
        rf"|(?:{_GROUP}(?::{_GROUP}){{0,6}})?::(?:(?:{_GROUP}:){{0,6}}(?:{IPV4}|{_GROUP}))?)(?!\w)"
    ),
    "network": rf"{IPV4}/(?:3[0-2]|[12]?\d){_ENDS}",
    "ipv4": IPV4 + _ENDS,
    "digits": (  # a telephone number, a card's, and thousands between thin blanks
        r"(?:\+\d{1,3}(?>(?: \d{1,6}){2,5})|\d{4}(?: \d{4}){3}|\d{1,3}(?>(?:[\u202f\u2009]\d{3})+))"
        r"(?![\w:]|[.,]\d)"
    ),
    "duration": (
        rf"{_AMOUNT}(?: ?(?:[nuµm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds?|millis|min(?:ute)?s?|hours?|days?)|h)"
        + _AFTER_A_UNIT
    ),
    "size": rf"{_AMOUNT}(?: ?(?i:[kmgt]i?b|[kmgt]?bytes?)|[BKMG]){_AFTER_A_UNIT}",
    "percent": rf"{_AMOUNT}%(?!\w)",
    "amount": rf"{_SIGN}[$€£¥][-−]?{_AMOUNT}(?!\w)",
    # An epoch is only a number, and so is the -10 after a time.
    "time": rf"(?!\d{{9}})(?>{_MOMENT})(?!\w)",
    "number": rf"{_SIGN}(?:\d++(?:\.\d++)?+|(?<![\w.])\.\d++)(?:[eE][-+]\d++)?+(?!\w|{_MORE_DIGITS}|[-.@][^\W\d])",
    "figure": rf"{_SIGN}\d++(?>(?:{_MORE_DIGITS}++)+)(?!\w|[-.][^\W\d])",  # 1,200 and 5.2.1 and 0/0/12
    "sql": (
        r"(?:SELECT .{1,300}? FROM|INSERT INTO|UPDATE \S++ SET|DELETE FROM|(?:CREATE|ALTER|DROP) TABLE) .*+"
        r"|^(?i:select|insert|update|delete|create|alter|drop|call|show) .*+(?<=;)"
    ),
    "path": (
        rf"(?:(?<![\w/.)\]>])(?:~|\.\.?)?/(?!{IPV4})|[A-Za-z]:\\(?>(?:[\w.()-]++(?: [\w.()-]++){{0,3}}\\)*)|\\\\\w)"
        rf"(?>(?:{_IN_A_PATH})*)(?:(?<=\w/)|(?<!/)|(?<=\s/)(?!\S))"
    ),
    "word": rf"[^\W\d_]++(?>(?:[-'][^\W\d_]++)*)(?!\w|(?:{_JOINT})\w)",
    "name": rf"(?:{_SIGN}(?=\d))?\w++(?>(?:(?:{_JOINT}|'(?=[^\W\d]))\w++)*)",
    "json": rf'(?=\{{\s*"|\[\s*[{{"]){_json(_JSON_DEPTH)}',
    "quoted": rf"""(?<![\w\\])(?:{_STRING}|'{enclosed("'")}'(?!\w)|`{enclosed("`")}[`'])""",
    "bracketed": "|".join(rf"{re.escape(left)}{enclosed(left)}{re.escape(BRACKETS[left])}" for left in "[({")
    + r"|<(?![\s=-])[^<>\n]*+(?<![\s=-])>",
    "sign": r"\S",
}
UNCUTTABLE = (
    *("url", "email", "uuid", "mac", "ipv6", "network", "ipv4", "time", "number", "path", "json"),
    *("amount", "duration", "size", "percent"),
)
"""The kinds of which a part is a false value. A name or a figure may be several, as `app/web` and `12:0317` are."""

_TOKEN = compile_lazily(
    r"(?!(?<=\s)\s)\s*+(?:(?P<plain>(?!^)[a-z]++(?= |$))|"
    + "|".join(f"(?P<{kind}>{shape})" for kind, shape in SHAPES.items())
    + ")"
)
_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_ONE_FIGURE = re.compile(rf"{GROUPED_NUMBER}|{ISO_DATE}")


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def scan(line: str) -> list[Token]:
    """What is left of a very long line is one token, of the kind `rest`."""
    line, tokens = line.rstrip(), []
    for match in islice(_TOKEN.finditer(line, 0, LONGEST_LINE), MOST_TOKENS):
        kind = str(match.lastgroup)
        tokens.append(Token("word" if kind == "plain" else kind, match[kind], *match.span(kind)))
    if tokens and tokens[-1].end < len(line):
        # It starts after a blank, as what reaches the limit may be only part of a value.
        kept = max((at for at in range(1, len(tokens)) if tokens[at].start > tokens[at - 1].end), default=0)
        tokens[kept:] = [Token("rest", line[tokens[kept].start :], tokens[kept].start, len(line))]
    return tokens


def without_digits(text: str) -> bytes:
    """The text with a 1 for each digit. Texts that are then equal have their values in much the same places."""
    return text.encode(errors="surrogatepass").translate(_ONES)


def whole_values(line: str, offset: int = 0) -> Iterator[tuple[int, int]]:
    """Where the line has a value that would become another if it were cut, inside brackets too."""
    for kind, text, start, end in scan(line):
        if kind == "time" and line.startswith(",", end) and "," in text[-10:]:
            # The second comma shows the first to be a delimiter.
            yield offset + start, offset + start + text.rindex(",")
        elif kind in UNCUTTABLE or (kind == "figure" and _ONE_FIGURE.fullmatch(text)):
            yield offset + start, offset + end
        elif kind in ("figure", "name") and text[0] in "-+−–":
            yield offset + start, offset + start + 2  # its sign
        elif kind == "quoted":
            yield offset + start + 1, offset + end - 1
        elif kind == "bracketed":
            yield from whole_values(text[1:-1], offset + start + 1)
