"""Functions on text."""

import re
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import unquote

from agent.errors import Misfit, shown
from agent.pipeline.expressions import operators
from agent.pipeline.expressions.functions.declaration import (
    Anything,
    Integer,
    List,
    Text,
    function,
    one_or_more,
)
from agent.pipeline.expressions.terms import TEXTS, Kind, check_size
from agent.values.jsontext import as_text
from agent.values.text.regexes import Regex, compile_regex

if TYPE_CHECKING:
    import regex


def _as_meant(text: str) -> str:
    """In plain quotes, Python reads `\\b` and `\\1` as control characters."""
    if re.search("[\x01-\x08]", text):
        raise Misfit('it holds a control character. For \\b or \\1, write the text as r"..."')
    return text


def _replacement(text: str) -> str:
    if re.search(r"\$\{?[0-9]", text):
        raise Misfit('for a group, write r"\\1". For a dollar sign before a digit, write r"\\x24"')
    if re.search(r"(?i)\\u(?:0000)?d[89a-f]", text):
        raise Misfit("the text is not Unicode")
    return _as_meant(text)


Pattern = Annotated[
    Regex, Kind("a regular expression", TEXTS, lambda text: compile_regex(_as_meant(text)), True)
]
Replacement = Annotated[str, Kind("the replacement", TEXTS, _replacement, True)]
Texts = Annotated[tuple[str, ...], one_or_more("text", str)]


@function("text", {'upper("warn")': "WARN"})
def upper(text: Text) -> str:
    """The text in capitals."""
    return text.upper()


@function("text", {'lower("WARN")': "warn"})
def lower(text: Text) -> str:
    """The text in small letters."""
    return text.lower()


@function("text", {'trim(" a ")': "a", 'trim("[a]", "[]")': "a"})
def trim(text: Text, characters: Text = "") -> str:
    """The text without the blanks, or those characters, at either end."""
    return text.strip("".join(set(characters)) or None)


@function("text", {'replace("a.b.c", ".", "/")': "a/b/c"})
def replace(text: Text, old: Text, new: Text) -> str:
    """The text with each `old` replaced by `new`."""
    if len(new) > len(old):
        check_size(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@function(
    "list",
    {
        'split("a,b", ",")': ["a", "b"],
        'split("a b  c")': ["a", "b", "c"],
        'split("a=b=c", "=", 1)': ["a", "b=c"],
    },
    item="text",
)
def split(text: Text, separator: Text = "", most: Integer = -1) -> list[str]:
    """The parts between separators, or between blanks; with `most`, cut that many times at most."""
    return text.split(separator or None, max(-1, min(most, len(text))))


@function("text", {'join(["a", 1], "-")': "a-1"})
def join(items: List, separator: Text = "") -> str | None:
    """The items as one text."""
    if None in items:
        return None
    texts = list(map(as_text, items))
    check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


@function("boolean", {'startswith("/api/a", "/api")': True, 'startswith("/a", ["/b", "/c"])': False})
def startswith(text: Text, start: Texts) -> bool:
    """Whether the text starts with `start`, or with one of a list of them."""
    return text.startswith(start)


@function("boolean", {'endswith("a.png", [".css", ".png"])': True})
def endswith(text: Text, end: Texts) -> bool:
    """Whether the text ends with `end`, or with one of a list of them."""
    return text.endswith(end)


@function("boolean", {'contains("timed out", "out")': True})
def contains(whole: Anything, part: Anything) -> bool:
    """The same as `part in whole`."""
    return operators.contains(whole, part)


@function("boolean", {r'matches("took 12ms", r"\d+ms")': True, 'matches("Error", "^error")': False})
def matches(text: Text, pattern: Pattern) -> bool:
    """Whether the regular expression is found in the text."""
    return pattern.search(text) is not None


@function("text", {r'extract("took 12ms", r"(\d+)ms")': "12", r'extract("took long", r"\d+")': None})
def extract(text: Text, pattern: Pattern) -> Any:
    """The first match, or its first group if it has any."""
    match = pattern.search(text)
    return match and match[min(1, pattern.groups)]


@function("text", {r'substitute("/users/42", r"/(\w+)/\d+", r"/\1/:id")': "/users/:id"})
def substitute(text: Text, pattern: Pattern, new: Replacement) -> str:
    """The text with each match replaced. In `new`, `\\1` is the first group."""
    size, references = len(text), new.count("\\")

    def replaced(match: "regex.Match[str]") -> str:
        nonlocal size
        longest = max(end - start for start, end in match.regs) if references else 0
        size += len(new) + references * longest - len(match[0])
        check_size(size if size > len(text) else 0)
        try:
            return match.expand(new)
        except Exception as error:  # the package has no one class for them
            raise Misfit(f"the replacement is malformed: {error}", "the replacement is malformed") from None

    return pattern.substitute(replaced, text)


@function("text", {'url_decode("caf%C3%A9%20bar")': "café bar"})
def url_decode(text: Text) -> str:
    """The text without a URL's percent escapes. A plus stays a plus."""
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        raise Misfit.about(f"the escapes in {shown(text)}", "the value's escapes", "are not UTF-8") from None
