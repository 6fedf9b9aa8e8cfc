"""Where a sample's records start and end: the keys of the source that say so."""

import re
from collections import Counter
from itertools import groupby, pairwise
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.logs.groups import Group
from agent.formats.logs.layout import Layout, find_anchor
from agent.formats.logs.linesreader import Joins
from agent.formats.sample import Sample
from agent.values.levels import LEVEL_WORD
from agent.values.linepattern import LinePattern, compile_pattern, without_colours
from agent.values.messages.continuation import TRACE, goes_on_from, is_plain_text

_LEVEL, _TIME = "%{:level}:", "%{:time}"
_LABEL = re.compile(r"(?:# ?)?[A-Za-z][A-Za-z@_ -]{0,30}[:=]")
_OPENS_WITH_A_LEVEL = re.compile(rf"{LEVEL_WORD.pattern}:")
_JOINS_ASKED = {"text": "Part of the record above", "continuations": "Records of their own"}
_TROUBLE = re.compile(r"(?i)\b(?:warn|err|fatal|severe|crit|exception|fail)")


def block_keys(lines: list[str]) -> dict[str, Any]:
    """For a log in which every record has the same few labelled lines, as a slow-query log does. Else nothing."""
    labels = list(map(_label, lines))
    timed = [label for label, line in zip(labels, lines, strict=True) if label and find_anchor("time", line)]
    opener = next((label for label in timed if label != _LEVEL), None)
    inner = _in_every_block(labels, opener) if opener else []
    # Two programs may take turns, but then each line has its own time.
    are_whole_records = all(label in timed and label != _LEVEL for label in inner)
    return {} if are_whole_records else {"record_start": opener, "inner_lines": inner, "joins": "text"}


def _in_every_block(labels: list[str | None], opener: str) -> list[str]:
    """Nothing, unless one of them always follows the opener. The last block may be cut short."""
    starts = [at for at, label in enumerate(labels) if label == opener]
    blocks = [labels[start + 1 : end] for start, end in pairwise(starts)] or [labels[starts[0] + 1 :]]
    inner = [label for label in _repeated(labels) if all(label in block for block in blocks)]
    seconds = {block[0] for block in blocks if block}
    return inner if len(seconds) == 1 and seconds <= set(inner) and len(inner) + len(starts) > 2 else []


def _repeated(labels: list[str | None]) -> list[str]:
    return [label for label, count in Counter(labels).items() if label and label != _TIME and count > 1]


def _label(line: str) -> str | None:
    """The pattern for how the line opens."""
    if _OPENS_WITH_A_LEVEL.match(line):
        return _LEVEL
    if (time := find_anchor("time", line)) and not time.start():
        return _TIME
    return label[0] if (label := _LABEL.match(line)) else None


def boundary_keys(groups: list[Group], sample: Sample) -> tuple[dict[str, Any], tuple[SourceQuestion, ...]]:
    """With a question, if plain text may or may not belong to the record above it."""
    layouts = (group.layout for group in groups)
    header = next((each for each in layouts if isinstance(each, Layout) and not each.is_positional), None)
    if header is None:
        return _for_whole_lines(sample), ()
    joins = _joins_for(list(map(without_colours, sample.filled)), compile_pattern(header.record_start))
    keys = {"record_start": header.record_start, "joins": joins}
    if joins not in _JOINS_ASKED or "joins" in sample.given:
        return keys, ()
    choices = [(_JOINS_ASKED[each], {"joins": each}) for each in sorted(_JOINS_ASKED, key=joins.__ne__)]
    return keys, (SourceQuestion("Some lines are plain text, with no header. What are they?", choices),)


def _for_whole_lines(sample: Sample) -> dict[str, Any]:
    """Known and positional layouts take further lines only of the kinds that the sample has."""
    further = [line for line in sample.filled if TRACE.match(line) and not sample.registry.known_layout(line)]
    if any(not line[0].isspace() for line in further):
        return {"record_start": _TIME, "joins": "traces"}
    return {"record_start": "%{:char}"} if further else {}


def _joins_for(lines: list[str], start: LinePattern) -> Joins:
    """`traces` if nothing is in doubt: the reader itself notes the lines that clearly go on from the one above."""
    runs = _runs_with_plain_text(lines, start)
    unclear = [run for run in runs if not _clearly_go_on(run, lines)]
    # Several lines together, or one after bad news, are more often the rest of a message.
    lone = [run for run in unclear if len(run) == 1 and not _TROUBLE.search(lines[run[0] - 1])]
    return "traces" if not unclear else "continuations" if 2 * len(lone) >= len(runs) else "text"


def _runs_with_plain_text(lines: list[str], start: LinePattern) -> list[list[int]]:
    """The places of the lines between one record's first line and the next's."""
    is_a_head = [start.starts(line) or not (TRACE.match(line) or is_plain_text(line)) for line in lines]
    runs = [
        list(run) for is_head, run in groupby(range(len(lines)), key=is_a_head.__getitem__) if not is_head
    ]
    return [run for run in runs if run[0] > 0 and any(is_plain_text(lines[at]) for at in run)]


def _clearly_go_on(run: list[int], lines: list[str]) -> bool:
    return all(goes_on_from(lines[at], lines[at - 1]) for at in run if is_plain_text(lines[at]))
