"""Files whose lines are key=value pairs, such as logfmt. The keys are the columns."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

from pydantic import Field as Option

from agent.formats.format import CouldWin, Format, Reading, SourceQuestion
from agent.formats.reader import LineReader, Records
from agent.formats.sample import Sample
from agent.limits import Limits
from agent.values.messages.continuation import is_of_a_trace
from agent.values.messages.names import free_name
from agent.values.names.words import spread
from agent.values.text.pairs import (
    has_bare_keys,
    has_loose_words,
    opens_with_pairs,
    read_pairs,
    with_words_apart,
)

_LINES_SEEN, _CHARACTERS_SEEN = 24, 4000
_PAIRED_SHARE = 0.7
_LINES_WEIGHED = 200
_BARE_KEYS = {True: "Keys of their own, which are true", False: "Part of the value before them"}


class KeyValue(Format):
    """logfmt and other key=value lines. The keys are the columns."""

    names = ("keyvalue",)
    title = "Lines of key=value pairs"
    announces_itself = True

    bare_keys: bool = Option(
        default=False,
        description="Whether a word with no `=` is a key that is true. If not, it is part of the value before it.",
    )
    words_field: Annotated[str, Option(min_length=1)] | None = Option(
        default=None,
        description="The field for words between pairs, as in `slot=4 Opened from peer=a`. "
        "Without it, they are part of the value before them.",
    )
    trace_field: Annotated[str, Option(min_length=1)] | None = Option(
        default=None,
        description="The field for a stack trace below a record. Without it, each such line fails.",
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        heads = [line for above, line in pairwise(["", *sample.filled]) if not _continues(line, above)]
        lines = [line[:_CHARACTERS_SEEN] for line in spread(heads, _LINES_SEEN) if line[0] != "#"]
        known = map(sample.registry.known_layout, filter(opens_with_pairs, lines))
        paired = sum(not (layout and layout.whole_lines) for layout in known)
        if sample.insisted or (paired and paired >= _PAIRED_SHARE * len(lines)):
            weighed = [line[:_CHARACTERS_SEEN] for line in spread(sample.filled, _LINES_WEIGHED)]
            are_bare, is_sure = has_bare_keys(weighed)
            choices = [(_BARE_KEYS[each], {"bare_keys": each}) for each in (are_bare, not are_bare)]
            question = SourceQuestion("Some words have no = after them. What are they?", choices)
            yield Reading(
                cls.around(sample, trace_field="trace", **_keys_for_words(are_bare, weighed)),
                questions=() if is_sure or "bare_keys" in sample.given else (question,),
            )

    def reader(self, limits: Limits) -> LineReader:
        return _Reader(self, limits)


def _keys_for_words(are_bare: bool, lines: list[str]) -> dict[str, Any]:
    if are_bare:
        return {"bare_keys": True}
    return {"words_field": "words"} if has_loose_words(lines) else {}


def _continues(line: str, above: str) -> bool:
    return bool(above) and not opens_with_pairs(line.lstrip()) and is_of_a_trace(line, above)


class _Reader(LineReader):
    def __init__(self, source: KeyValue, limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._bare_keys, self._trace_field = source.bare_keys, source.trace_field
        self._words_field = source.words_field

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        starts = list(self._starts(lines))
        used = len(lines) if final or not (starts and self._trace_field) else starts.pop()
        for start, end in pairwise([*starts, used]):
            trace = "\n".join(lines[start + 1 : end]).rstrip()
            self._take_record(self.number + start, lines[start], trace, out)
        return used

    def _starts(self, lines: list[str]) -> Iterator[int]:
        above = ""  # the last line of a record that may go on
        for place, line in enumerate(lines):
            if not line.strip():
                continue
            is_new = not (self._trace_field and _continues(line, above))
            if is_new:
                yield place
            above = "" if is_new and line.startswith("#") else line

    def _take_record(self, number: int, line: str, trace: str, out: Records) -> None:
        if line.startswith("#"):
            out.put_aside(number, line, "comment")
            return
        pairs, lead = read_pairs(line, self._bare_keys)
        if self._words_field:
            pairs = with_words_apart(pairs, self._words_field)
        text = f"{line}\n{trace}" if trace else line
        if lead:
            out.fail_at_line(number, text, "does not start with a key=value pair")
        elif trace and self._trace_field:
            out.add(text, pairs | {free_name(self._trace_field, pairs): trace}, number)
        else:
            out.add(text, pairs, number)
