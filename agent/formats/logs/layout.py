"""Working out the header that a log's lines share, from the lines alone.

The time and the level are anchors: whatever stands before the last of them is header. Past the anchors,
only what looks like a header's field is taken, and the rest is the message.
"""

import re
from collections import Counter
from dataclasses import dataclass

from agent.formats.logs.walk import ANCHORS, REACH, Part, Walk, mostly
from agent.values.linepattern import without_colours
from agent.values.pairs import opens_with_pairs
from agent.values.words import spread

_MAX_PARTS = 60
_CLOSERS = '])>}":|,;'


@dataclass(frozen=True)
class Layout:
    parts: tuple[Part, ...]
    share: float
    """Of the lines that are not indented, how many start a record."""
    message_at: int | None
    """The part that is the message, in a log that puts its time last."""

    def has(self, anchor: str) -> bool:
        return any(part.anchor == anchor for part in self.parts)

    def through(self, *anchors: str) -> tuple[Part, ...]:
        """The parts up to the last of these anchors, with the signs that close around it."""
        end = max((place + 1 for place, part in enumerate(self.parts) if part.anchor in anchors), default=0)
        while 0 < end < len(self.parts) and self.parts[end].text in tuple(_CLOSERS):
            end += 1
        return self.parts[:end]

    @property
    def record_start(self) -> str:
        anchor = "time" if self.has("time") else "level"
        end = next(
            (place + 1 for place, part in enumerate(self.parts) if part.anchor == anchor), len(self.parts)
        )
        return pattern_text(self.parts[:end], {}).rstrip(" ")


def pattern_text(parts: tuple[Part, ...], names: dict[int, str]) -> str:
    """The parts in the `parse` step's language. Fields with no name are matched but not kept."""
    pieces = []
    for place, part in enumerate(parts):
        if part.is_field:
            pieces.append(f"%{{{names.get(place, '')}{':' * bool(part.kind)}{part.kind}}}")
        else:
            pieces.append("%%" if part.text == "%" else part.text)
    return "".join(pieces)


def find_layout(lines: list[str]) -> Layout | None:
    """None unless the lines share some header, and have something beside it."""
    lines = [
        without_colours(line.partition("\n")[0][:2000])
        for line in spread(list(filter(str.strip, lines)), 400)
    ]
    lines = list(filter(str.strip, lines))
    # Blanks before a number pad it; before anything else they indent a continuation.
    flush = [line for line in lines if re.match(r"\S| +\d+\W", line)] or lines
    heads, anchors = _heads(flush, "time"), ["time"]
    if not heads or (
        len(heads) < len(flush) / 2 and heads[0] != flush[0] and len(_heads(flush, "level")) > len(heads)
    ):
        heads, anchors = _heads(flush, "level"), []
    if not heads:
        heads = [line for line in flush if line.startswith("[")]
    share = len(heads) / max(1, len(flush))
    if not heads or share < (0.1 if heads[0] in flush[:3] and len(heads) > 1 and anchors else 0.5):
        return None
    if mostly((ANCHORS["level"].search(line, 0, REACH) for line in heads), 0.7):
        anchors.append("level")
    walk = Walk(heads, anchors)
    while walk.ahead and len(walk.parts) < _MAX_PARTS:
        if not (walk.anchor() or walk.blank() or walk.piece()):
            walk.gap()
    _take_rest_of_header(walk)
    fields = [place for place, part in enumerate(walk.parts) if part.is_field]
    if not fields or (len(fields) == 1 and not any(walk.rests)):
        return None
    gaps = [place for place in fields if walk.parts[place].wide]
    return Layout(tuple(walk.parts), share, gaps[-1] if gaps and not any(walk.rests) else None)


def _heads(lines: list[str], anchor: str) -> list[str]:
    """The lines that have the anchor, less those that only mention a time or a level in passing."""
    found = [
        (line, line[: match.start()]) for line in lines if (match := ANCHORS[anchor].search(line, 0, REACH))
    ]
    if not found:
        return []
    usual, count = Counter(_approach(before) for _, before in found).most_common(1)[0]
    if anchor == "level" and (
        count < len(found) / 2 or mostly((before.count(" ") > 3 for _, before in found), 0.5)
    ):
        return []
    return [line for line, before in found if _approach(before) == usual or count < len(found) / 2]


def _approach(before: str) -> str:
    """How the line opens, and what comes just before the anchor."""
    before = before.strip()
    return re.sub(r"[\w-]", "w", before[:1] + before[-1:])


def _take_rest_of_header(walk: Walk) -> None:
    """Take chunks between blanks while they look like header. A plain word is only taken on trial."""
    if not _take_attached(walk):
        return
    kept = (list(walk.parts), walk.rests)
    on_trial, closed = 0, False
    while not mostly(map(opens_with_pairs, walk.rests), 0.6):
        start = len(walk.parts)
        if not _take_chunk(walk) or not mostly(walk.rests, 0.5):
            break
        chunk = walk.parts[start:]
        signs = [part.text for part in chunk if part.text.strip()]
        has_field = any(part.is_field for part in chunk)
        if closed and not _is_marked_off(signs, walk, start):
            break
        if not _is_header_like(chunk):
            on_trial += 1
            if closed or on_trial > 1 + (not walk.has("level")):
                break
            continue
        if on_trial and not (
            signs and chunk[-2 if chunk[-1].text == " " else -1].text in tuple(_CLOSERS + "-")
        ):
            break
        closed = (
            closed
            or ([part.text for part in chunk[-2:]] == [":", " "] and has_field)
            or (signs in (["-"], [":"]) and not has_field)
        )
        kept, on_trial = (list(walk.parts), walk.rests), 0
    walk.parts, walk.rests = kept


def _take_attached(walk: Walk) -> bool:
    """What clings to the last anchor. If the lines part ways inside it, the header ends at its last sign."""
    kept = (list(walk.parts), walk.rests)
    while len(walk.parts) < _MAX_PARTS:
        if _took_a_word_after_colon(walk):
            break  # the first word of a message, as in `INFO:root:Started up`
        if walk.blank():
            return True
        if not (walk.level_mark() or walk.piece()):
            break
        if walk.parts[-1].text == "|":
            walk.blank()
            return True
        if walk.parts[-1].text in tuple(_CLOSERS):
            kept = (list(walk.parts), walk.rests)
    walk.parts, walk.rests = kept
    return False


def _took_a_word_after_colon(walk: Walk) -> bool:
    if len(walk.parts) < 2 or walk.parts[-2].text != ":" or walk.parts[-1].anchor:
        return False
    return mostly(map(str.isalpha, walk.parts[-1].values), 0.5) and mostly(
        (rest[:1] in " " for rest in walk.rests), 0.5
    )


def _take_chunk(walk: Walk) -> bool:
    """Take parts up to the next blank or bar. False if the lines stop agreeing before that."""
    while len(walk.parts) < _MAX_PARTS:
        if walk.blank():
            return True
        if not (walk.level_mark() or walk.piece()):
            return False
        if walk.parts[-1].text == "|":
            walk.blank()
            return True
        if [part.text for part in walk.parts[-2:]] == [" ", "%)"]:
            return True
    return False


def _is_header_like(chunk: list[Part]) -> bool:
    if chunk[-1].wide or any(part.anchor or part.text.strip() not in ("", ",", "'", ".") for part in chunk):
        return True
    values = (value for part in chunk for value in part.values)
    return mostly(
        (value == "-" or re.search(r"^\d+$|^0x|\w[._/]\w|::|[A-Za-z]-?\d", value) for value in values), 0.7
    )


def _is_marked_off(signs: list[str], walk: Walk, start: int) -> bool:
    """After `name:` or ` - ` the message starts, unless the same separator comes again or a bracket follows."""
    last_sign = next((part.text for part in reversed(walk.parts[:start]) if part.text.strip()), "")
    if last_sign == "-":
        return (
            mostly(rest.startswith("- ") for rest in walk.rests) or signs[:1] == ["["] or signs[-1:] == [":"]
        )
    return signs == ["-"] or (signs[:1] == ["["] and signs[-1:] == ["]"] and last_sign != "]")
