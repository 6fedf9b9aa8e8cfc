"""Finding where the parts that steps took out of a record lie in its text. Steps give only values, not places."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from pydantic import BaseModel, Field

from agent.pipeline.expressions import parsed
from agent.pipeline.step import Step
from agent.pipeline.steps.logs.layouts import Layouts
from agent.pipeline.steps.mapping.step import Map
from agent.values import jsontext

Leaves = dict[str, Any]
"""Values by their addresses."""

_LONGEST_SEARCHED = 20_000  # characters, as each part is searched for
_TAKEN = "\0"  # stands for each character in which a part cannot lie
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d)")
_OF_A_TIME = r"[\w/:+.,\- ]{0,30}"


class Piece(BaseModel):
    text: str
    field: str | None = Field(description="Null for what lies between the parts.")


def pieces_of(states: Sequence[Leaves], steps: Sequence[Step]) -> list[Piece]:
    """Cut the record's longest text into pieces. `states` has the record as it was read, and after each step."""
    texts = {field: value for field, value in states[0].items() if isinstance(value, str)}
    if not texts:
        return []
    whole, text = max(texts.items(), key=lambda pair: len(pair[1]))
    owners = _owners(whole, text, states, steps) if len(text) <= _LONGEST_SEARCHED else [whole] * len(text)
    pieces = []
    for field, signs in groupby(zip(text, owners, strict=True), key=lambda pair: pair[1]):
        piece = "".join(sign for sign, _ in signs)
        is_a_part = field != whole and any(map(str.isalnum, piece))
        pieces.append(Piece(text=piece, field=field if is_a_part else None))
    return pieces


def _owners(whole: str, text: str, states: Sequence[Leaves], steps: Sequence[Step]) -> list[str]:
    """The field of each character. A part is sought only in what is left of the fields that its step read."""
    owners = [whole] * len(text)
    # A part that is not found lies where it was sought. Its own parts may still be found there.
    lies_in = {whole: {whole}}
    for step, (before, after) in zip(steps, pairwise(states), strict=True):
        sources = {*_read_by(step), *(before.keys() - after.keys())}
        searched = {owner for field in sources for owner in lies_in.get(field, ())}
        if searched and (parts := _added_by(step, before, after)):
            lies_in |= dict.fromkeys(parts, searched)
            free = (sign if owner in searched else _TAKEN for sign, owner in zip(text, owners, strict=True))
            for field, start, end in _spans(parts, "".join(free)):
                lies_in[field], owners[start:end] = {field}, [field] * (end - start)
    return owners


def _read_by(step: Step) -> list[str]:
    computed = (text for text in step.expressions if text != step.when)
    return [*step.needs, *(field for text in computed for field in parsed(text).fields)]


def _added_by(step: Step, before: Leaves, after: Leaves) -> Leaves:
    """The fields that a step has added. A layout's name is left out, as it is no part of the text."""
    if isinstance(step, Map):  # it only moves parts, and the whole text would hide them all
        return {}
    label = step.as_ if isinstance(step, Layouts) else None
    return {field: value for field, value in after.items() if field not in before and field != label}


def _spans(parts: Leaves, free: str) -> Iterator[tuple[str, int, int]]:
    """Where each part lies, if it is in the text. Long values go first, as a short one may stand inside them."""
    fields = [field for field, value in parts.items() if value not in (None, "")]
    ends = [0] * len(fields)
    for place, field in sorted(enumerate(fields), key=lambda pair: -len(jsontext.as_text(parts[pair[1]]))):
        # A step gives most parts in their order. A number that is out of order is too likely to be chance.
        after_the_last = next(filter(None, reversed(ends[:place])), 0)
        starts = (after_the_last, 0) if isinstance(parts[field], str) else (after_the_last,)
        matches = (way.search(free, start) for way in _ways_to_write(parts[field]) for start in starts)
        if found := next(filter(None, matches), None):
            start, ends[place] = found.span()
            free = free[:start] + _TAKEN * len(found[0]) + free[ends[place] :]
            yield field, *found.span()


def _ways_to_write(value: Any) -> Iterator[re.Pattern[str]]:
    written = jsontext.as_text(value)
    ending = r"(?!\w)" if isinstance(value, str) else r"(?![0-9]|\.[0-9])"  # a number may have a unit
    yield re.compile(rf"(?<![\w.]){re.escape(written)}{ending}")
    if time := _ISO_TIME.match(written):  # a tokenizer may rewrite a date, but the time of day stays
        yield re.compile(rf"\b(?=\w){_OF_A_TIME}{time[1]}{_OF_A_TIME}(?<=\w)\b")
