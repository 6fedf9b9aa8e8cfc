"""Where a sample's records start and end: the keys of the source that say so."""

import re
from collections import Counter
from itertools import groupby, pairwise
from typing import Any

from agent.formats.format import SourceQuestion
from agent.formats.logs.groups import Group
from agent.formats.logs.layout import Layout, find_anchor
from agent.formats.logs.linesreader import Joins
from agent.formats.logs.walk import mostly
from agent.formats.sample import Sample
from agent.values.levels import LEVEL_WORD
from agent.values.messages.continuation import TRACE, goes_on_from, is_plain_text
from agent.values.text.lazy import compile_lazily
from agent.values.text.linepattern import LinePattern, compile_pattern, without_colours
from agent.values.text.syntax import TIME

_PLAIN_RECORDS = 0.2  # of the lines
_LEVEL, _TIME = "%{:level}:", "%{:time}"
_LABEL = re.compile(r"(?:# ?| {1,4})?[A-Za-z][A-Za-z@_ -]{0,30}[:=]|[A-Z][a-z]+\[(?=\d+\]:?$)")
_OPENS_WITH_A_LEVEL = re.compile(rf"{LEVEL_WORD.pattern}:")
_ONLY_A_TIME = compile_lazily(rf"(?=.*\d:\d\d:)(?:{TIME})")
_JOINS_ASKED = {"text": "Part of the record above", "continuations": "Records of their own"}
_TROUBLE = re.compile(r"(?i)\b(?:warn|err|fatal|severe|crit|exception|fail)")


def block_keys(lines: list[str]) -> dict[str, Any]:
    """The keys for a log whose every record has the same few labelled lines, as a slow-query log does, or none."""
    if _have_times_alone(lines):
        return {"record_start": _TIME, "joins": "text"}
    labels = list(map(_label, lines))
    timed = {
        label: None for label, line in zip(labels, lines, strict=True) if label and find_anchor("time", line)
    }
    timed.pop(_LEVEL, None)
    opener = next(iter(timed), "")
    inner = _in_every_block(labels, opener) if opener else []
    if timed.keys() >= set(inner):  # two programs may take turns, but then each line has its own time
        return _blocks_under_comments(labels, list(timed))
    start = _first_of_each_block(labels, opener, inner)
    inner = inner if start == opener else [opener, *(label for label in inner if label != start)]
    return {"record_start": start, "inner_lines": inner, "joins": "text"}


def _blocks_under_comments(labels: list[str | None], timed: list[str]) -> dict[str, Any]:
    """A slow-query log leaves out a time that has not changed, so few of its records may open with one."""
    first = next((label for label in _repeated(labels) if label.startswith("#") and label not in timed), None)
    inner = _in_every_block(labels, first) if first else []
    if not first or set(timed).isdisjoint(inner):
        return {}
    start = next((label for label in timed if label.startswith("#")), first)
    return {
        "record_start": start,
        "inner_lines": inner if start == first else [first, *inner],
        "joins": "text",
    }


def _first_of_each_block(labels: list[str | None], timed: str, inner: list[str]) -> str:
    """The time need not be in a record's first line, unless it opens that line or a slow-query log's `#` does."""
    first = labels[0]
    is_whole = first in inner and labels.count(first) >= labels.count(timed)
    return first if first and is_whole and timed != _TIME and not timed.startswith("#") else timed


def _have_times_alone(lines: list[str]) -> bool:
    """Whether each record's time stands on a line of its own, with the record's text below it."""
    alone = [at for at, line in enumerate(lines) if _ONLY_A_TIME.fullmatch(line.strip())]
    has_text_below = all(after > at + 1 for at, after in pairwise(alone))
    return (
        len(alone) > 1
        and alone[0] == 0
        and has_text_below
        and any(" " in line.strip() for line in lines[1:3])
    )


def _in_every_block(labels: list[str | None], opener: str) -> list[str]:
    """The labels that every block has, if one of them always follows the opener. The last block may be cut short."""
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
    """The keys that say where records start, and a question if plain text may or may not belong to the one above."""
    layouts = (group.layout for group in groups)
    header = next((each for each in layouts if isinstance(each, Layout) and not each.is_positional), None)
    if header is None or _is_one_kind_of_message(header, sample.filled):
        return _for_whole_lines(sample), ()
    joins = _joins_for(list(map(without_colours, sample.filled)), compile_pattern(header.record_start))
    keys = {"record_start": header.record_start, "joins": joins}
    if joins not in _JOINS_ASKED or "joins" in sample.given:
        return keys, ()
    choices = [(_JOINS_ASKED[each], {"joins": each}) for each in sorted(_JOINS_ASKED, key=joins.__ne__)]
    return keys, (SourceQuestion("Some lines are plain text, with no header. What are they?", choices),)


def _is_one_kind_of_message(header: Layout, lines: list[str]) -> bool:
    """With no time, a `warning:` that many lines lack is no sign of where records start."""
    if header.has("time") or not header.has("level"):
        return False
    start = compile_pattern(header.record_start)
    plain = (is_plain_text(line) and not start.starts(line) for line in map(without_colours, lines))
    return mostly(plain, _PLAIN_RECORDS)


def _for_whole_lines(sample: Sample) -> dict[str, Any]:
    """Known and positional layouts take further lines only of the kinds that the sample has."""
    further = [line for line in sample.filled if TRACE.match(line) and not sample.registry.known_layout(line)]
    if any(not line[0].isspace() for line in further):
        return {"record_start": _TIME, "joins": "traces"}
    return {"record_start": "%{:char}"} if further else {}


def _joins_for(lines: list[str], start: LinePattern) -> Joins:
    """Choose `traces` if nothing is in doubt, as the reader itself notes lines that clearly go on from above."""
    runs = _runs_with_plain_text(lines, start)
    unclear = [run for run in runs if not _clearly_go_on(run, lines)]
    lone = [run for run in unclear if not _probably_go_on(run, lines)]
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


def _probably_go_on(run: list[int], lines: list[str]) -> bool:
    """Whether the run is several lines, or one that starts no sentence, or one that follows bad news."""
    return len(run) > 1 or not lines[run[0]][0].isupper() or _TROUBLE.search(lines[run[0] - 1]) is not None
