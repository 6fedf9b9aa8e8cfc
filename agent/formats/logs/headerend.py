"""Where a log's header ends. Past the last anchor, only what looks like a header's field is taken."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from agent.formats.logs.parts import Part
from agent.formats.logs.walk import CLOSERS, MAX_PARTS, MOST, Walk, mostly
from agent.values.text.pairs import opens_with_pairs

_NEARLY_ALL = 0.98  # after a colon, where a message may open with an address in most lines
_PADDING_VARIES = 5  # blanks; the padding after a level varies less
_PAIRED_SHARE = 0.6  # of the lines, for the rest to be left to the key=value tokenizer
_NUMBER_OR_IDENTIFIER = re.compile(r"^[-+]?\d[\d,]*$|^0x|\w[._/]\w|::|[A-Za-z]-?\d")


@dataclass
class _Header:
    """How far the header is known to go. A plain word is only taken on trial, until a sign after it confirms it."""

    parts: list[Part]
    rests: list[str]
    words_on_trial: int = 0
    closed: bool = False
    """Whether `name:` or ` - ` has been passed, after which the message usually starts."""

    def weigh(self, walk: Walk, start: int) -> bool:
        """Weigh the chunk that the walk has taken from `start` on. False if the header ended before it."""
        chunk = walk.parts[start:]
        signs = [part.text for part in chunk if part.text.strip()]
        if self.closed and not _is_marked_off(signs, walk, start):
            return False
        follows_a_colon = [part.text for part in walk.parts[start - 2 : start]] == [":", " "]
        if _is_padded_before(walk.parts[start - 1], chunk[0]):
            walk.parts[-1] = replace(chunk[-1], wide=True)  # the blank after it ends a column
        elif not _is_header_like(chunk, _NEARLY_ALL if follows_a_colon else MOST):
            self.words_on_trial += 1
            return not self.closed and self.words_on_trial <= self._most_on_trial(walk)
        if self.words_on_trial and not (signs and _ends_in_a_sign(chunk)):
            return False
        self.closed = self.closed or _closes(chunk, signs)
        self.parts, self.rests, self.words_on_trial = list(walk.parts), walk.rests, 0
        return True

    def _most_on_trial(self, walk: Walk) -> int:
        follows_a_label = [part.anchor or part.text for part in self.parts[-3:]] == ["level", ":", " "]
        return 0 if follows_a_label else 1 if walk.has("level") else 2


def take_rest_of_header(walk: Walk) -> None:
    """Take chunks between blanks while they look like header."""
    if not _take_attached(walk):
        return
    header = _Header(list(walk.parts), walk.rests)
    while not mostly(map(opens_with_pairs, walk.rests), _PAIRED_SHARE):
        start = len(walk.parts)
        if not (_take_chunk(walk) and mostly(walk.rests, 0.5) and header.weigh(walk, start)):
            break
    walk.parts, walk.rests = header.parts, header.rests
    walk.code()


def fields_after_the_message(walk: Walk) -> list[Part]:
    """Where bars part the header, the parts for a message, the fields that follow it, and any trace."""
    columns = _last_columns([rest.split("|") for rest in walk.rests]) if Part("|") in walk.parts else []
    has_a_message = mostly((" " in rest.partition("|")[0].strip() for rest in walk.rests), 0.5)
    if not (columns and has_a_message and mostly(" " not in cell for cell in columns[0])):
        return []
    cells = (part for values in columns for part in (Part("|"), Part(kind="cell", values=values)))
    return [Part(kind="text"), *cells, Part(kind="trace")]


def _last_columns(rows: list[list[str]]) -> list[tuple[str, ...]]:
    """The columns after the first that nearly all rows have. They count from the end, as a message may hold a bar."""
    count = Counter(map(len, rows)).most_common(1)[0][0] - 1 if rows else 0
    tails = [[cell.strip() for cell in row[len(row) - count :]] for row in rows if len(row) > count]
    return list(zip(*tails, strict=True)) if len(tails) >= _NEARLY_ALL * len(rows) else []


def _ends_in_a_sign(chunk: list[Part]) -> bool:
    return chunk[-2 if chunk[-1].text == " " else -1].text in (*CLOSERS, "-")


def _closes(chunk: list[Part], signs: list[str]) -> bool:
    if any(part.is_field for part in chunk):
        return [part.text for part in chunk[-2:]] == [":", " "]
    return signs in (["-"], [":"])


def _take_attached(walk: Walk) -> bool:
    """Take what clings to the last anchor. If the lines part ways inside it, the header ends at its last sign."""
    kept = (list(walk.parts), walk.rests)
    while len(walk.parts) < MAX_PARTS:
        if _took_a_word_after_colon(walk):
            break  # the first word of a message, as in `INFO:root:Started up`
        if walk.blank():
            return True
        if not (walk.level() or walk.piece()):
            break
        if walk.parts[-1].text == "|":
            walk.blank()
            return True
        if walk.parts[-1].text in CLOSERS:
            kept = (list(walk.parts), walk.rests)
    walk.parts, walk.rests = kept
    return False


def _took_a_word_after_colon(walk: Walk) -> bool:
    if len(walk.parts) < 2 or walk.parts[-2].text != ":" or walk.parts[-1].anchor:
        return False
    is_a_word = mostly(map(str.isalpha, walk.parts[-1].values), 0.5)
    return is_a_word and mostly((rest[:1] in ("", " ") for rest in walk.rests), 0.5)


def _take_chunk(walk: Walk) -> bool:
    """Take parts up to the next blank or bar. False if the lines stop agreeing before that."""
    while len(walk.parts) < MAX_PARTS:
        if walk.blank():
            return True
        if not (walk.level() or walk.piece()):
            return False
        if walk.parts[-1].text == "|":
            walk.blank()
            return True
        if [part.text for part in walk.parts[-2:]] == [" ", "%)"]:
            return True
    return False


def _is_header_like(chunk: list[Part], share: float) -> bool:
    if chunk[-1].wide or any(part.anchor or part.text.strip() not in ("", ",", "'", ".") for part in chunk):
        return True
    values = (value for part in chunk if part.is_field for value in part.values)
    return mostly((value == "-" or _NUMBER_OR_IDENTIFIER.search(value) for value in values), share)


def _is_padded_before(blank: Part, word: Part) -> bool:
    """Whether the blanks make up for the lengths of the words, as in a column that is aligned on the right."""
    if blank.text != " " or not word.is_field or len(blank.values) != len(word.values):
        return False
    widths = [(len(pad), len(pad + text)) for pad, text in zip(blank.values, word.values, strict=True)]
    usual = Counter(total for _, total in widths).most_common(1)[0][0]
    pads = [pad for pad, total in widths if abs(total - usual) <= 1]
    return len(pads) >= MOST * len(widths) and max(pads) - min(pads) >= _PADDING_VARIES


def _is_marked_off(signs: list[str], walk: Walk, start: int) -> bool:
    """After `name:` or ` - ` the message starts, unless the same separator comes again or a bracket follows."""
    last_sign = next((part.text for part in reversed(walk.parts[:start]) if part.text.strip()), "")
    if signs == ["-"]:
        return True
    if last_sign == "-":
        return (
            mostly(rest.startswith("- ") for rest in walk.rests) or signs[:1] == ["["] or signs[-1:] == [":"]
        )
    return signs[:1] == ["["] and signs[-1:] == ["]"] and last_sign != "]"
