"""From the groups of a log's lines to the layouts that a step tries in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, groupby
from operator import attrgetter
from typing import Any, NamedTuple

from agent.errors import PluginError
from agent.formats.logs.groups import Group
from agent.formats.logs.layout import Layout
from agent.pipeline.steps.unpack import guarded
from agent.plugins import Registry
from agent.plugins.blame import FAULTS, class_name
from agent.scrutinizer.columns.store import ColumnStore
from agent.scrutinizer.unpacking.fieldnames import Namer
from agent.scrutinizer.unpacking.parts import decoded
from agent.sdk import Column, FieldTokenizer, Recognizer
from agent.values.messages.continuation import is_plain_text
from agent.values.messages.names import free_name
from agent.values.text.linepattern import LinePattern

PARTIAL = "_partial"
"""Ends the name of a layout for the lines that have only the start of another's header."""


LayoutEntry = dict[str, Any]
"""One entry of the `layouts` step."""


@dataclass
class KnownLayout:
    """Lines in a layout that has a tokenizer."""

    name: str
    kind: type[FieldTokenizer]
    lines: list[str]
    rename: dict[str, str] = field(default_factory=dict)

    @cached_property
    def parts(self) -> ColumnStore:
        try:
            return decoded(guarded(self.kind), range(len(self.lines)), self.lines)[0]
        except PluginError:
            return ColumnStore()

    def named(self, name: str) -> str:
        return self.rename.get(name, name)

    @property
    def typed_names(self) -> list[str]:
        """The names of the parts that come with their type, so that their text is meant as text."""
        columns = {name: self.parts.column(name)[1] for name in self.parts.names if self.kind.typed}
        return [
            self.named(name) for name, values in columns.items() if {str, dict, list} & set(map(type, values))
        ]

    @property
    def entry(self) -> LayoutEntry:
        entry = {"name": self.name, "recognizer": self.name, "tokenizer": class_name(self.kind)}
        return entry | ({"rename": self.rename} if self.rename else {})


class _Candidate(NamedTuple):
    stolen: int
    """How many lines of other groups the pattern would take."""
    is_simpler: bool
    """Whether the pattern is simpler than its group's full one."""
    name: str
    sender: str
    text: str
    pattern: LinePattern
    lines: list[str]


def known_layouts(groups: list[Group], registry: Registry) -> list[KnownLayout]:
    """The layouts among the groups that have a tokenizer, in the order in which recognizers are asked."""
    lines_of = {
        group.layout.short_name: group.lines for group in groups if isinstance(group.layout, Recognizer)
    }
    found = []
    for recognizer in (each for each in registry.layouts if each.short_name in lines_of):
        lines = lines_of[recognizer.short_name]
        try:
            [tokenizer] = recognizer.tokenizers(Column("", [line.strip() for line in lines])).values()
        except FAULTS:
            continue  # a fault is reported, and a choice asked about, when the column is matched
        found.append(KnownLayout(recognizer.short_name, registry.tokenizer(tokenizer), lines))
    return found


def pattern_entries(groups: list[Group], namer: Namer, names_taken: list[str]) -> list[LayoutEntry]:
    """The entries for inferred layouts, ordered so that each line meets a pattern of its own group first."""
    inferred = [(group.layout, group) for group in groups if isinstance(group.layout, Layout)]
    candidates = sorted(
        _candidates(inferred, namer, list(names_taken)), key=attrgetter("stolen", "is_simpler")
    )
    entries: list[LayoutEntry] = []
    for (name, sender), run in groupby(_needed(candidates), key=lambda each: (each.name, each.sender)):
        texts = [each.text for each in run]
        only = {"sender": sender} if sender else {}
        entries.append({"name": name, **only, "pattern": texts[0] if len(texts) == 1 else texts})
    return entries


def plain_text_entries(lines: list[str], groups: list[Group], namer: Namer) -> list[LayoutEntry]:
    """An entry for any lines with no header. Among known layouts alone, those are more likely damaged records."""
    grouped = {line for group in groups for line in group.lines}
    has_headers = any(isinstance(group.layout, Layout) for group in groups)
    has_plain_text = any(is_plain_text(line) for line in lines if line not in grouped)
    # A slow-query log leaves out a time that has not changed.
    may_lack_their_time = all(line.startswith("#") and "\n" in line for line in lines)
    is_needed = has_headers and (has_plain_text or may_lack_their_time)
    return [{"name": "text", "pattern": f"%{{{namer.message}:prose}}"}] if is_needed else []


def _candidates(groups: list[tuple[Layout, Group]], namer: Namer, taken: list[str]) -> Iterator[_Candidate]:
    for layout, group in groups:
        competitors = [other for _, other in groups if other is not group and other.sender == group.sender]
        foreign = [line for other in competitors for line in other.lines]
        patterns = layout.patterns(namer.names(layout), namer.message, group.lines)
        stolen = [sum(pattern.read(line) is not None for line in foreign) for pattern in patterns.values()]
        taken.append(free_name(group.sender, taken) if group.sender else _numbered(taken))
        for rank, (text, pattern) in enumerate(patterns.items()):
            name = taken[-1] + PARTIAL * (rank > 0)
            yield _Candidate(stolen[rank], rank > 0, name, group.sender, text, pattern, group.lines)


def _numbered(taken: list[str]) -> str:
    return next(name for number in count(1) if (name := f"layout_{number}") not in taken)


def _needed(candidates: list[_Candidate]) -> Iterator[_Candidate]:
    """The candidates that read some line which no earlier one does."""
    done: set[tuple[str, str]] = set()
    given: set[tuple[str, str]] = set()
    for candidate in candidates:
        waiting = (line for line in candidate.lines if (candidate.sender, line) not in done)
        fitting = {(candidate.sender, line) for line in waiting if candidate.pattern.read(line) is not None}
        if fitting:
            done |= fitting
            if (candidate.sender, candidate.text) not in given:  # two groups may come to one pattern
                given.add((candidate.sender, candidate.text))
                yield candidate
