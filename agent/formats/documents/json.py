"""JSON: one object, an array, lines, or records inside an envelope."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from pydantic import Field as Option

from agent.formats.documents.envelope import records_path
from agent.formats.documents.jsonreader import START_CHARACTERS, JsonReader, is_json_lines, read_events
from agent.formats.documents.jsonscan import STRING, parsed
from agent.formats.documents.nested import Nested
from agent.formats.format import CouldWin, Reading
from agent.formats.reader import Records
from agent.formats.sample import Sample
from agent.limits import Limits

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
        return JsonReader(self.decoder(), self.record_path or [], self.envelope, self.wrap, limits)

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
    return sample.given["record_path"] if "record_path" in sample.given else records_path(sample.whole_text())
