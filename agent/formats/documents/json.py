"""JSON: one object, an array, lines, or records inside an envelope."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from pydantic import Field as Option

from agent.formats.documents.jsonreader import START_CHARACTERS, JsonReader, is_json_lines, read_events
from agent.formats.documents.jsonscan import KEY, STRING, key_text, parsed, skip, value_end
from agent.formats.documents.nested import Nested
from agent.formats.format import CouldWin, Reading
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.limits import Limits

_ENVELOPE_KEYS = (
    "data", "records", "results", "items", "rows", "events", "features", "hits", "value", "entries",
)  # fmt: skip
# How much of a document a list of objects must be, to be its records.
_SHARE, _SHARE_UNDER_USUAL_KEY = 0.5, 0.2
_ENVELOPE_DEPTH = 3
_LINES_SEEN = 20
_OPENING = re.compile(rf'(\[?\s*\{{\s*({STRING}\s*:|\}})|\[\s*\[\s*["\d-])|\[\s*\]\s*$')


class Json(Nested):
    """An object, an array, lines, or records inside an envelope. Either name reads all of these."""

    names = ("json", "jsonl")
    title = "JSON"
    typed = True

    wrap: str | None = Option(
        default=None,
        title="Field for plain values",
        description="The field for JSON records that are not objects.",
    )

    @classmethod
    def propose(cls, sample: Sample, could_win: CouldWin) -> Iterator[Reading]:
        if sample.insisted or _looks_like_json(sample.text):
            yield Reading(cls._for_all_of(sample))

    @classmethod
    def _for_all_of(cls, sample: Sample) -> Self:
        """An envelope can be told from a record only by all that it holds."""
        lines = sample.text.lstrip().split("\n", 2)
        is_lines = is_json_lines(sample.text)
        by_line = is_lines and len(lines) > 1 and bool(lines[1].strip())
        path = None if by_line else _record_path(sample)
        is_one_line = is_lines and sample.text.endswith("\n") and not path
        source = cls.around(sample, format="jsonl" if by_line or is_one_line else "json")
        return (source.filled(record_path=path) if path else source)._wrapping(sample)

    def _wrapping(self, sample: Sample) -> Self:
        out = Records()
        self.reader(sample.limits).read(
            sample.text[:START_CHARACTERS], out, len(sample.text) <= START_CHARACTERS
        )
        others = sum(fault.endswith("not a JSON object") for fault in out.faults.values())
        return self.filled(wrap="value") if others > len(out.events) else self

    def reader(self, limits: Limits) -> JsonReader:
        return JsonReader(self.encoding, self.record_path or [], self.wrap, limits)

    def describe(self) -> str:
        return super().describe().replace("JSON", "JSON lines" if self.format == "jsonl" else "JSON", 1)

    def read_again(self, header: str | None, texts: list[str], limits: Limits) -> Iterable[Records]:
        return read_events(texts, limits, self.wrap)


def _looks_like_json(text: str) -> bool:
    start = text.lstrip()
    lines = list(filter(str.strip, start.split("\n", _LINES_SEEN)[:_LINES_SEEN]))
    objects = sum(line.lstrip()[0] == "{" and parsed(line) is not None for line in lines)
    if (objects and objects >= len(lines) / 2) or _OPENING.match(start):
        return True
    return start.startswith("[") and (parsed(start) is not None or all(map(parsed, lines[:5])))


def _record_path(sample: Sample) -> list[str] | None:
    return sample.given["record_path"] if "record_path" in sample.given else _envelope(sample.whole_text())


def _envelope(text: str) -> list[str] | None:
    """The keys that lead to the list of objects which makes up most of the document."""
    lists = list(_lists_of_objects(text, skip(text, 0), [], _ENVELOPE_DEPTH))
    if not lists:
        return None
    path, size = max(lists, key=lambda found: found[1])
    needed = _SHARE_UNDER_USUAL_KEY if path[-1].lower() in _ENVELOPE_KEYS else _SHARE
    return path if size > needed * len(text) and not _has_id(text) else None


def _has_id(text: str) -> bool:
    """An object with an identity of its own, such as an order with its items, is a record."""
    value = parsed(text) if len(text) < START_CHARACTERS else None
    return isinstance(value, dict) and any(
        re.fullmatch(r"(?i)(?!request)(.*_)?id|order.*", key) for key in value
    )


def _lists_of_objects(text: str, start: int, path: list[str], depth: int) -> Iterator[tuple[list[str], int]]:
    if path and re.compile(r"\[\s*\{").match(text, start):
        yield path, _span(text, start) - start
    elif depth and text.startswith("{", start):
        position = start + 1
        while key := KEY.match(text, skip(text, position)):
            inner = skip(text, key.end())
            yield from _lists_of_objects(text, inner, [*path, key_text(key[1]) or ""], depth - 1)
            position = _span(text, inner)


def _span(text: str, start: int) -> int:
    """The end of a value. A list is passed element by element, so that it is never all in memory."""
    if not text.startswith("[", start):
        return value_end(text, start, True) or len(text)
    position = skip(text, start + 1)
    while position < len(text) and text[position] != "]":
        position = skip(text, value_end(text, position, True) or len(text))
    return position + 1
