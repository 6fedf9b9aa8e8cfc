"""Logs: in a layout that a recognizer knows, in one that the lines share, or in none."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self

from pydantic import Field as Option
from pydantic import field_validator

from agent.errors import Misfit
from agent.formats.format import CouldWin, Format, Reading
from agent.formats.logs.layout import Layout, find_layout
from agent.formats.logs.linesreader import FIELD, Joins, LinesReader
from agent.formats.logs.walk import ANCHORS, MOST, REACH, mostly
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.formats.tables.names import SkipRows, Titled, is_sentence
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.sdk import Recognizer
from agent.values.jsontext import Event
from agent.values.linepattern import LinePattern, compile_pattern
from agent.values.syntax import TIME
from agent.values.words import spread

# The simplicity of a layout that was inferred, by whether it has a time and a level.
_SIMPLICITY = {(True, True): 0.95, (True, False): 0.88, (False, True): 0.78, (False, False): 0.72}
_NO_MESSAGE = 0.88  # lines of nothing but values are more often a table
_PARTED_LIKE_A_TABLE = 0.82  # and so are lines whose time is followed by a table's delimiter
_UNDER_A_HEADER = 0.75  # and lines under one that could hold their names
_MARKUP = 0.5  # whole elements or objects are better failed as XML or JSON than cut up
_PROSE, _SHORT_LINES = 0.55, 0.25  # with no layout at all
_KNOWN_SHARE = 0.7
_LINES_SEEN = 24
_AFTER_TIME = re.compile(rf'(?m)^.*?(?>{TIME})"?(, |.|$)')
_ELEMENT_OR_OBJECT = re.compile(r'<[A-Za-z].*(?:/>|</[\w:.-]+>)\s*|\{\s*".*\},?\s*')
_COLUMN_NAMES = re.compile(r"[^\W\d][\w,;\t|-]*( \w+)?")


class Lines(Format):
    """[Logs](logs.md). Each record is the field `line`."""

    names = ("lines",)
    title = "A log"
    implied_by = ("record_start",)
    line_field = FIELD

    skip_rows: SkipRows = 0
    titled: Titled = False
    record_start: str | None = Option(
        default=None,
        title="A record starts with",
        description="The pattern that starts a log record.",
    )
    joins: Joins = Option(
        default="text", description="Which [other lines](logs.md#stack-traces) join the record above."
    )

    @field_validator("record_start")
    @classmethod
    def _is_pattern(cls, text: str | None) -> str | None:
        if text is not None:
            compile_pattern(text)
        return text

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        lines = sample.filled
        ceiling = _UNDER_A_HEADER if _open_with_names(lines) else 1
        if recognizer := _known_layout(sample):
            indents = {"record_start": "%{:char}"} if any(line[0] in " \t" for line in lines) else {}
            yield Reading(
                cls.around(sample, **indents)._titled(sample), cells=partial(_recognised, sample, recognizer)
            )
        elif could_win(ceiling * max(_SIMPLICITY.values())) and (layout := _shared_layout(sample)):
            names = {place: f"field_{place}" for place in range(len(layout.parts))}
            patterns = list(layout.patterns(names, "message").values())
            source = cls.around(sample, record_start=layout.record_start, joins="traces")._titled(sample)
            yield Reading(source, ceiling * _simplicity(layout, lines), partial(_parsed, patterns))
        elif could_win(_PROSE):
            yield Reading(
                cls.around(sample), _PROSE if mostly(map(is_sentence, lines), 0.5) else _SHORT_LINES
            )

    def _titled(self, sample: Sample) -> Self:
        """If the title can be told from the records, a later input need not have one."""
        is_a_record = self.reader(sample.limits).is_a_record
        is_plain = self.skip_rows and not any(map(is_a_record, sample.lines[: self.skip_rows]))
        return self.filled(titled=True) if is_plain else self

    def reader(self, limits: Limits) -> LinesReader:
        return LinesReader(self.decoder(), self.skip_rows, self.titled, self.record_start, self.joins, limits)

    @property
    def field_names(self) -> list[str]:
        return [FIELD]

    def without_title(self) -> Self:
        return self.model_copy(update={"skip_rows": 0})

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        if any(map(Decoder("utf-8").fault, texts)):
            return super().read_again(header, texts, limits)
        return [
            Records(inputs=texts, events=[{FIELD: text} for text in texts])
        ]  # or they might be joined anew


def _known_layout(sample: Sample) -> Recognizer | None:
    """A recognizer with a tokenizer that takes the lines, unless they are a column under its name."""
    lines = spread([line.strip() for line in sample.filled if line[0] not in " \t"], _LINES_SEEN)
    for recognizer in sample.registry.recognizers.values() if lines else ():
        if recognizer.tokenizer and recognizer.whole_lines:
            passed = [sample.passes(recognizer, line) for line in lines]
            has_header = not passed[0] and _COLUMN_NAMES.fullmatch(lines[0])
            if any(passed) and mostly(passed, min(recognizer.min_share, _KNOWN_SHARE)) and not has_header:
                return recognizer
    return None


def _shared_layout(sample: Sample) -> Layout | None:
    """A link may hold a time, but is no log line."""
    lines = spread(sample.filled[1:], _LINES_SEEN)
    are_values = not any(" " in line.strip() for line in lines) and sample.are_of_one_kind(lines)
    return None if are_values and not sample.insisted else find_layout(sample.filled)


def _open_with_names(lines: list[str]) -> bool:
    """Whether the first line could head a table, and could not start a log's record."""
    first, second = (*lines, "", "")[:2]
    if first[:1] in " \t[" or ANCHORS["time"].search(first, 0, REACH) or ANCHORS["level"].match(first):
        return False
    return bool(re.search(r"[;\t|]|,\S", first) or ANCHORS["time"].search(second, 0, REACH))


def _simplicity(layout: Layout, lines: list[str]) -> float:
    after_time = _AFTER_TIME.findall("\n".join(line[:REACH] for line in spread(lines, _LINES_SEEN)))
    # Levels and traces outweigh a tab.
    delimiters = ",;" if layout.has("level") or layout.share < 1 else ",;\t"
    other_signs = [
        (_NO_MESSAGE, not layout.has_message),
        (_PARTED_LIKE_A_TABLE, mostly((mark in tuple(delimiters) for mark in after_time), MOST)),
        (_MARKUP, mostly(map(_ELEMENT_OR_OBJECT.fullmatch, spread(lines, _LINES_SEEN)), MOST)),
    ]
    return _SIMPLICITY[layout.has("time"), layout.has("level")] * math.prod(
        factor for factor, holds in other_signs if holds
    )


def _recognised(sample: Sample, recognizer: Recognizer, event: Event) -> list[Any]:
    """The record as one typed value."""
    line = event[FIELD].partition("\n")[0].strip()
    if not (line and sample.passes(recognizer, line)):
        raise Misfit("the line is in another layout")
    return [event]


def _parsed(patterns: list[LinePattern], event: Event) -> Iterable[Any]:
    for pattern in patterns:
        if (parts := pattern.read(event[FIELD])) is not None:
            return parts.values()
    raise Misfit("the line is in another layout")
