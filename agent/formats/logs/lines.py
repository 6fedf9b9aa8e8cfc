"""Logs: in a layout that a recognizer knows, in one that the lines share, or in none."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self

from pydantic import Field as Option
from pydantic import field_validator

from agent.errors import Misfit
from agent.formats.abilities import HasTitle, ImpliedByKeys, ReadsMessages, WholeLines
from agent.formats.detection import simplicity
from agent.formats.detection.separation import NO_CUT
from agent.formats.detection.structure import signs_among
from agent.formats.format import CouldWin, Reading
from agent.formats.logs.boundaries import block_keys, boundary_keys
from agent.formats.logs.groups import Group, Sorter, opening_of
from agent.formats.logs.headerless import are_messages
from agent.formats.logs.layout import FLUSH, Layout, find_anchor
from agent.formats.logs.linesreader import FIELD, Joins, LinesReader
from agent.formats.logs.walk import mostly
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.formats.tables.names import SkipRows, Titled, is_sentence
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.sdk import Recognizer
from agent.values.jsontext import Event
from agent.values.messages.continuation import TRACE
from agent.values.names.words import spread
from agent.values.text.linepattern import LinePattern, compile_pattern
from agent.values.text.syntax import TIME

_KNOWN_SHARE = 0.7
# How many of the lines that are not of a trace must have a layout. Fewer will do if one of the first has a time.
_HEADS, _HEADS_AMONG_TEXT = 0.5, 0.1
_LINES_SEEN, _LINES_SORTED = 24, 400
_OF_A_TRACE_BELOW_A_TIME = re.compile(rf"[\[#]|{TRACE.pattern}")
_COLUMN_NAMES = re.compile(r"[^\W\d][\w,;\t|-]*( \w+)?")


class Lines(WholeLines, HasTitle, ImpliedByKeys, ReadsMessages):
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
    inner_lines: list[str] = Option(
        default=[],
        description="Patterns for the lines that each [record of several lines](logs.md#records) has once.",
    )
    joins: Joins = Option(
        default="text", description="Which [other lines](logs.md#records) join the record above."
    )
    quotes_output: bool = Option(
        default=False,
        description="For `joins: text`: whether a line such as `INFO: ready` joins one that ends in a colon.",
    )

    @field_validator("record_start", "inner_lines")
    @classmethod
    def _are_patterns(cls, given: Any) -> Any:
        for text in [given] if isinstance(given, str) else given or ():
            compile_pattern(text)
        return given

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        lines = sample.filled
        is_known = _is_in_known_layouts(sample)
        ceiling = simplicity.LIKE_A_TABLE if simplicity.open_with_names(lines) and not is_known else 1
        may_have_layouts = (
            is_known or could_win(ceiling * simplicity.INFERRED_LAYOUT) or _mixes_layouts(lines)
        )
        if may_have_layouts and (reading := cls._by_blocks(sample) or cls._by_layouts(sample, ceiling)):
            yield reading
        elif could_win(simplicity.MESSAGES) and are_messages(spread(lines, _LINES_SEEN)):
            yield Reading(cls.around(sample), simplicity.MESSAGES, 1 - signs_among(lines)[0] / 2, _whole)
        elif could_win(NO_CUT):
            is_prose = mostly(map(is_sentence, lines), 0.5)
            yield Reading(cls.around(sample), 1 if is_prose else simplicity.SHORT_LINES, NO_CUT)

    @classmethod
    def _by_blocks(cls, sample: Sample) -> Reading | None:
        keys = block_keys(sample.filled[:_LINES_SORTED])
        return (
            Reading(cls.around(sample, **keys)._titled(sample), simplicity.BLOCKS, cells=_whole)
            if keys
            else None
        )

    @classmethod
    def _by_layouts(cls, sample: Sample, ceiling: float) -> Reading | None:
        heads = spread(_possible_heads(sample.filled), _LINES_SORTED)
        groups = [] if _are_values(sample) else Sorter(sample.registry.known_layout).groups(heads)
        if not (groups and (_are_a_log(groups, heads) or _is_in_known_layouts(sample))):
            return None
        keys, questions = boundary_keys(groups, sample)
        patterns = [
            pattern
            for group in groups
            if isinstance(group.layout, Layout)
            for pattern in group.layout.unnamed_patterns([])
        ]
        return Reading(
            cls.around(sample, **keys)._titled(sample),
            ceiling * simplicity.log_simplicity(groups, sample.filled),
            cells=partial(_cells, sample, patterns),
            questions=questions,
            refines=("json", "jsonl", "keyvalue"),
        )

    def _titled(self, sample: Sample) -> Self:
        """If the title can be told from the records, a later input need not have one."""
        is_a_record = self.reader(sample.limits).is_a_record
        is_plain = self.skip_rows and not any(map(is_a_record, sample.lines[: self.skip_rows]))
        return self.filled(titled=True) if is_plain else self

    def is_plain_record(self, text: str) -> bool:
        return True

    def read_each(self, texts: list[str], limits: Limits) -> Records:
        return Records(inputs=texts, held=[{FIELD: text} for text in texts])

    def reader(self, limits: Limits) -> LinesReader:
        return LinesReader(self, limits)

    @property
    def field_names(self) -> list[str]:
        return [FIELD]

    def without_title(self) -> Self:
        return self.model_copy(update={"skip_rows": 0})

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        if any(map(Decoder("utf-8").fault, texts)):
            return super().read_again(header, texts, limits)
        return [self.read_each(texts, limits)]  # a reader might join the records anew


def _is_in_known_layouts(sample: Sample) -> bool:
    """Whether recognizers know most of the lines, and the lines are not a column under its name."""
    lines = spread([line.strip() for line in sample.filled if line[0] not in " \t"], _LINES_SEEN)
    known = [each if each and each.whole_lines else None for each in map(sample.registry.known_layout, lines)]
    share = min([_KNOWN_SHARE, *(each.min_share for each in known if each)])
    return any(known) and mostly(known, share) and bool(known[0] or not _COLUMN_NAMES.fullmatch(lines[0]))


def _mixes_layouts(lines: list[str]) -> bool:
    """JSON with a few lines of a log scores well as JSON alone."""
    others = [line for line in lines if not line.startswith("{")]
    return len(others) < len(lines) and sum(map(bool, map(opening_of, others[:_LINES_SEEN]))) > 1


def _are_values(sample: Sample) -> bool:
    """A link may hold a time, but is no log line."""
    lines = spread(sample.filled[1:], _LINES_SEEN)
    if sample.insisted or any(" " in line.strip() for line in lines) or _is_in_known_layouts(sample):
        return False
    return sample.are_of_one_kind(lines)


def _possible_heads(lines: list[str]) -> list[str]:
    flush = list(filter(FLUSH.match, lines)) or lines
    further = _OF_A_TRACE_BELOW_A_TIME if flush and re.match(rf"\[(?:{TIME})", flush[0]) else TRACE
    return [line for line in flush if not further.match(line.lstrip()) or opening_of(line)] or flush


def _are_a_log(groups: list[Group], heads: list[str]) -> bool:
    """Nothing but JSON, or nothing but pairs, is a format of its own."""
    if len(groups) == 1 and isinstance(groups[0].layout, Recognizer) and not groups[0].layout.whole_lines:
        return False
    taken = {line for group in groups for line in group.lines}
    opens_with_a_time = (
        any(line in taken and find_anchor("time", line) for line in heads[:3]) and len(taken) > 1
    )
    share = sum(line in taken for line in heads) / max(1, len(heads))
    return share >= (_HEADS_AMONG_TEXT if opens_with_a_time else _HEADS)


def _whole(event: Event) -> list[Event]:
    return [event]


def _cells(sample: Sample, patterns: list[LinePattern], event: Event) -> Iterable[Any]:
    """A record in a known layout is one typed value."""
    if sample.registry.known_layout(event[FIELD]):
        return _whole(event)
    for pattern in patterns:
        if (parts := pattern.read(event[FIELD])) is not None:
            return parts.values()
    raise Misfit("the line is in another layout")
