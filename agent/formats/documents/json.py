"""JSON: one object, an array, lines, or records inside an envelope."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Self

from pydantic import Field as Option

from agent.formats.abilities import ReadsMessages
from agent.formats.documents.envelope import record_paths
from agent.formats.documents.jsonreader import (
    START_CHARACTERS,
    JsonReader,
    is_json_lines,
    read_events,
    without_separators,
)
from agent.formats.documents.jsonscan import STRING, parsed
from agent.formats.documents.layoutreader import LayoutReader
from agent.formats.documents.layouts import JsonLayout, find_layout, members
from agent.formats.documents.nested import Nested
from agent.formats.documents.typetags import Tags, UntaggingReader, tags_in, untagged
from agent.formats.format import CouldWin, Reading, SourceQuestion
from agent.formats.reader import Reader, Records
from agent.formats.sample import Sample
from agent.formats.tables.names import ColumnNames
from agent.limits import Limits
from agent.values import jsontext

_LINES_SEEN = 20
_LAYOUT_NAMES = {"objects": "", "rows": " rows", "columns": " columns", "keyed": " entries"}
_OPENING = re.compile(rf'(\[?\s*\{{\s*({STRING}\s*:|\}})|\[\s*\[\s*["\d-])|\[\s*\]\s*$')
_MANY_PLAIN_ITEMS = re.compile(rf"\s*+\[(?:\s*+(?:{STRING}|-?\d[\d.eE+-]*+|true|false|null)\s*+,){{100}}")


class Json(Nested, ReadsMessages):
    """An object, an array, lines, or records inside an envelope. Either name reads all of these."""

    names = ("json", "jsonl")
    title = "JSON"
    typed = True

    wrap: str | None = Option(
        default=None,
        title="Field for plain values",
        description="The field for JSON records that are not objects.",
    )
    layout: JsonLayout = Option(
        default="objects", title="Layout", description="[How the records are held](#json)."
    )
    names_path: list[str] | None = Option(
        default=None,
        description="For `rows`, the keys that lead to the columns' names, if the first row does not hold them.",
    )
    columns: ColumnNames = None
    ragged: bool = Option(default=False, description="For `rows`, whether a row may lack its last values.")
    beside: list[str] = Option(
        default=[],
        description="For `rows` and `columns`, other lists with a value for each record, as `a/b`.",
    )
    type_tags: Tags | None = Option(
        default=None, description="The database whose type tags are taken off the values."
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        if sample.text.startswith("\x1e"):
            text = without_separators(sample.whole_text())
            sample = replace(sample, data=text.encode(sample.encoding, "surrogateescape"))
        if sample.insisted or _looks_like_json(sample.text) or _is_a_long_plain_list(sample):
            lines = sample.text.lstrip().split("\n", 2)
            by_line = is_json_lines(sample.text) and len(lines) > 1 and bool(lines[1].strip())
            paths = [] if by_line else _record_paths(sample)
            source = cls._for_all_of(sample, by_line, next(iter(paths), None))
            is_open = len(paths) > 1 and source.layout == "objects"
            choices = [("/".join(path), {"record_path": path}) for path in paths]
            question = SourceQuestion("Which list holds the records?", choices)
            yield Reading(source, questions=(question,) if is_open else ())

    def settled(self, sample: Sample) -> Reading:
        is_guessed = self.layout in ("columns", "keyed") and "layout" not in sample.given
        if not (is_guessed and _has_plain_members(sample)):
            return Reading(self)
        many = f"Many, held as{_LAYOUT_NAMES[self.layout]}", {"layout": self.layout}
        question = SourceQuestion(
            "Is the document many records or one?", [many, ("One", {"layout": "objects"})]
        )
        return Reading(self, questions=(question,))

    @classmethod
    def _for_all_of(cls, sample: Sample, by_line: bool, path: list[str] | None) -> Self:
        """An envelope can be told from a record only by all that it holds."""
        is_one_line = not (by_line or path) and sample.text.endswith("\n") and is_json_lines(sample.text)
        source = cls.around(sample, format="jsonl" if by_line or is_one_line else "json")
        plain = source.filled(record_path=path) if path else source
        first = plain._first_records(sample)
        if found := source._other_layout(sample, by_line, first):
            return source.filled(**found)
        others = sum(fault.endswith("not a JSON object") for fault in first.faults.values())
        if others > len(first.events):
            return plain.filled(wrap="value")
        tags = tags_in(sample.text[:START_CHARACTERS], first.events[:_LINES_SEEN])
        return plain.filled(type_tags=tags) if tags else plain

    def _first_records(self, sample: Sample) -> Records:
        out, is_whole = Records(), len(sample.text) <= START_CHARACTERS
        JsonReader(self, sample.limits).read(sample.text[:START_CHARACTERS], out, is_whole)
        return out

    def _other_layout(self, sample: Sample, by_line: bool, first: Records) -> dict[str, Any] | None:
        """The keys for a layout other than `objects`. A large document that gives objects is not decoded whole."""
        if sample.given.get("layout") == "objects" or "wrap" in sample.given:
            return None
        if (len(first.events) > 1 and (by_line or sample.is_cut_short)) or _is_a_long_plain_list(sample):
            return None
        document = list(map(parsed, sample.filled[:_LINES_SEEN])) if by_line else parsed(sample.whole_text())
        found = find_layout(document) if jsontext.depth_of(document) <= sample.limits.max_depth else None
        if found is None or found.path != (sample.given.get("record_path", found.path) or []):
            return None
        return found.keys

    def reader(self, limits: Limits) -> Reader:
        reader = JsonReader(self, limits) if self.layout == "objects" else LayoutReader(self, limits)
        return UntaggingReader(reader, self.type_tags) if self.type_tags else reader

    def describe(self) -> str:
        title = ("JSON lines" if self.format == "jsonl" else "JSON") + _LAYOUT_NAMES[self.layout]
        return super().describe().replace("JSON", title, 1)

    def is_plain_record(self, text: str) -> bool:
        return text.startswith("{") and self.layout == "objects" and not self.record_path

    def read_each(self, texts: list[str], limits: Limits) -> Records:
        out = Records()
        for records in self.read_again(None, texts, limits):
            out.extend(records)
        return out

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        if self.layout == "rows":  # a row that failed is still a list, and needs its names
            return super().read_again(header, texts, limits)
        batches = read_events(texts, limits, self.wrap)
        return (untagged(out, self.type_tags) for out in batches) if self.type_tags else batches


def _is_a_long_plain_list(sample: Sample) -> bool:
    return sample.is_cut_short and _MANY_PLAIN_ITEMS.match(sample.text) is not None


def _looks_like_json(text: str) -> bool:
    start = text.lstrip()
    lines = list(filter(str.strip, start.split("\n", _LINES_SEEN)[:_LINES_SEEN]))
    objects = sum(line.lstrip()[0] == "{" and parsed(line) is not None for line in lines)
    if (objects and objects >= len(lines) / 2) or _OPENING.match(start):
        return True
    return start.startswith("[") and (parsed(start) is not None or all(map(parsed, lines[:5])))


def _has_plain_members(sample: Sample) -> bool:
    """Whether the document has plain values beside its lists or parts, as a single record would."""
    return any(not isinstance(member, dict | list) for member in members(parsed(sample.text)).values())


def _record_paths(sample: Sample) -> list[list[str]]:
    if "record_path" in sample.given:
        return [sample.given["record_path"] or []]
    return record_paths(sample.whole_text())
