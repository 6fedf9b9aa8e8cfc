"""Lines that are nothing but values in fixed places, between blanks or commas, as a load balancer writes them."""

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise, takewhile

from agent.formats.logs.layout import Layout
from agent.formats.logs.parts import SENTENCE, Part, bracketed
from agent.formats.logs.walk import ANCHORS
from agent.values.levels import is_level
from agent.values.messages.tokens import BRACKETS, LONGEST_LINE, SHAPES, enclosed
from agent.values.text.lazy import compile_lazily
from agent.values.text.linepattern import KINDS
from agent.values.text.syntax import IPV4, is_typed

FEWEST_CELLS, _MOST_CELLS = 5, 160
_WORDS = 0.34  # the share of the cells that may be plain words, keys or labels
_SEPARATORS = ",;|"

_ENCLOSED = "|".join(f"{re.escape(left)}{enclosed(left)}{re.escape(BRACKETS[left])}" for left in '"[{')
_BETWEEN_BLANKS = compile_lazily(rf"(?:(?:[\w.-]++=)?(?:{_ENCLOSED})|{SHAPES['time']})(?!\S)|\S++")
_SEPARATED = {
    mark: compile_lazily(rf'(?:^|[{mark}])("(?>(?:[^"]++|"")*)"(?=[{mark}]|$)|[^{mark}]*+)')
    for mark in _SEPARATORS
}
_PAIR = compile_lazily(r"[\w.#:@-]++=.*")
_OF_A_SENTENCE = compile_lazily(rf"\W?[^\W\d_]{{2,}}+\W?|.*[:,;]|{_PAIR.pattern}")
# Two cells that no positional line has: two words, klog's level and date, a message in brackets, or an equation.
_PHRASE = compile_lazily(rf"[A-Za-z][a-z]+ [A-Za-z][a-z]+|[DIWEF]\d{{4}} \d\d:.*|\[{SENTENCE.pattern}.*|= .*")
_KEY = compile_lazily(r"[^\W\d][\w.-]*+=")
_TIME, _NUMBER = compile_lazily(SHAPES["time"]), compile_lazily(KINDS["number"])
_SLASHED = compile_lazily(r"[\w.+<>-]++(?>(?:/[\w.+<>-]++){1,6})")
# A media type, a product with its version, a network.
_ONE_VALUE = compile_lazily(
    rf"(?:text|application|image|audio|video|font|multipart)/.*|[^\W\d]\w*/\d+\.\d+(?:\.\d+)?|{IPV4}/\d+"
)


def cells_of(line: str) -> tuple[str, list[str]]:
    """The separator, and the cells."""
    between_blanks = _BETWEEN_BLANKS.findall(line)
    mark = max(_SEPARATORS, key=line.count)
    if line.count(mark) >= max(FEWEST_CELLS - 1, len(between_blanks) / 2):
        cells = _SEPARATED[mark].findall(line)
        if len(cells) >= len(between_blanks) and " " not in cells[0].rpartition(":")[2].strip('"'):
            return mark, cells
    return " ", between_blanks


def shape_of(line: str, fewest: int = FEWEST_CELLS) -> Hashable | None:
    """What a line must share with others to have their layout. None if it reads as a sentence."""
    if len(line) > LONGEST_LINE or "\n" in line:
        return None
    mark, cells = cells_of(line)
    if not fewest <= len(cells) <= _MOST_CELLS:
        return None
    if fewest >= FEWEST_CELLS and _is_a_header_and_text(mark, cells):
        return None
    if mark != " ":
        return mark, len(cells)
    placed = _before_pairs(cells)
    return tuple(map(_opener, placed)), len(placed) < len(cells)


def _before_pairs(cells: list[str]) -> list[str]:
    """Pairs that end a line say their own names, and may come in any order."""
    pairs = len(list(takewhile(_PAIR.fullmatch, reversed(cells))))
    return cells[:-pairs] if 1 < pairs < len(cells) else cells


def _is_a_header_and_text(mark: str, cells: list[str]) -> bool:
    if mark != "," and any(is_level(cell.strip("[]<>: ")) for cell in cells):
        return True
    bare = [cell for cell in cells if not cell.startswith('"')]
    if mark == " ":
        has_a_phrase = any(_PHRASE.fullmatch(f"{one} {other}") for one, other in pairwise(cells))
        words = list(filter(_OF_A_SENTENCE.fullmatch, bare))
        return has_a_phrase or len(words) > _WORDS * len(cells)
    ends_in_text = mark != "," and cells[-1].count(" ") > 1
    return ends_in_text or sum(cell.startswith(" ") or "=" in cell for cell in bare) > _WORDS * len(cells)


def _opener(cell: str) -> str:
    return cell[0] if len(cell) > 1 and BRACKETS.get(cell[0]) == cell[-1] and cell[0] in '"[{' else ""


def positional_layout(lines: list[str]) -> Layout:
    """The layout of lines that all have the same `shape_of`."""
    mark, first = cells_of(lines[0])
    size = len(_before_pairs(first) if mark == " " else first)
    parts: list[Part] = []
    for values in zip(*(cells_of(line)[1][:size] for line in lines), strict=True):
        parts += [Part(mark)] * bool(parts)
        parts += _between_blanks(values) if mark == " " else [_cell([value.strip('"') for value in values])]
    if size < len(first):
        parts += [Part(" "), Part(kind="")]
    if mark == " " and all(map(ANCHORS["time"].fullmatch, parts[0].values)) and parts[0].values:
        parts[0] = Part(kind="time")  # at the start of a line, an epoch is one too
    return Layout(_anchored(parts), share=1.0, message_at=None, has_message=False, is_positional=True)


def _anchored(parts: list[Part]) -> tuple[Part, ...]:
    first_time = next((part for part in parts if part.kind == "time"), None)
    return tuple(Part(kind="time", anchor="time") if part is first_time else part for part in parts)


def _cell(values: Sequence[str], kind: str = "cell") -> Part:
    return Part(kind=kind, values=tuple(value for value in values if value != "-"))


def _typed(values: Sequence[str]) -> Part:
    """A field of the narrowest kind. The kind keeps out sentences, which may have as many words as there are cells."""
    if all(map(_TIME.fullmatch, values)):
        return _cell(values, "time")
    are_numbers = all(map(_NUMBER.fullmatch, values)) and set(values) != {"-"}
    return _cell(values, "number" if are_numbers else "cell")


def _between_blanks(values: Sequence[str]) -> list[Part]:
    keys = {key[0] if (key := _KEY.match(value)) else "" for value in values}
    if len(keys) == 1 and (key_text := keys.pop()) and all(value != key_text for value in values):
        after_key = [value.removeprefix(key_text) for value in values]
        return [Part(key_text[:-1]), Part("="), *_between_blanks(after_key)]
    if len(openers := set(map(_opener, values))) == 1 and (left := openers.pop()):
        return _enclosed(left, [value[1:-1] for value in values])
    if _are_several(values):
        return _between_slashes(values)
    return [_typed(values)]


def _enclosed(left: str, inside: list[str]) -> list[Part]:
    """Pairs stay one cell, for their tokenizer."""
    are_times = all(map(_TIME.fullmatch, inside))
    whole = [Part(left), _cell(inside, "time" if are_times else "cell"), Part(BRACKETS[left])]
    may_have_parts = left == "[" and not are_times and "=" not in inside[0]
    return max(whole, bracketed(left, inside), key=len) if may_have_parts else whole


def _are_several(values: Sequence[str]) -> bool:
    """Whether each cell is several values between slashes, as the timers `0/0/1/20` are."""
    are_alike = len({value.count("/") for value in values}) == 1 and all(map(_SLASHED.fullmatch, values))
    return are_alike and not any(map(_ONE_VALUE.fullmatch, values)) and not all(map(is_typed, values))


def _between_slashes(values: Sequence[str]) -> list[Part]:
    columns = zip(*(value.split("/") for value in values), strict=True)
    return [part for column in columns for part in (Part("/"), _typed(column))][1:]
