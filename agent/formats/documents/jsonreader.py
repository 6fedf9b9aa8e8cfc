"""Reading JSON: one object, an array, lines, or records inside an envelope."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from agent.errors import Misfit
from agent.formats.documents.envelope import ELSEWHERE, are_alike, lists_in, note_envelope, record_paths
from agent.formats.documents.jsonscan import (
    CHARACTERS_TOGETHER,
    KEY,
    items_together,
    parsed,
    skip,
    value_end,
)
from agent.formats.reader import BATCH_RECORDS, LineReader, Records, TextReader
from agent.formats.setaside import SetAsideBound
from agent.formats.text import Decoder
from agent.limits import Limits
from agent.values import jsontext

if TYPE_CHECKING:
    from agent.formats.documents.json import Json

START_CHARACTERS = 1 << 16  # enough to tell lines from documents

_SEPARATOR = re.compile(r"(?m)^\x1e+")


def add_record(text: str, out: Records, wrap: str | None, limits: Limits, line: int | None = None) -> None:
    try:
        value = jsontext.decode_record(text)
        may_be_too_deep = text.count("{") + text.count("[") > limits.max_depth
        if may_be_too_deep and jsontext.depth_of(value) > limits.max_depth:
            raise Misfit.without_values(f"the record is nested too deeply. {limits.describe('max_depth')}")
        if not isinstance(value, dict):
            if wrap is None:
                raise Misfit.without_values("the record is not a JSON object")
            value = {wrap: value}
    except Misfit as fault:
        out.fail(text, fault, line=line)
    else:
        out.add(text, value, line)


def add_records(
    texts: list[str], out: Records, wrap: str | None, limits: Limits, lines: Sequence[int] = ()
) -> None:
    """Add a record for each text that is not blank."""
    if events := _all_sound(texts, wrap, limits.max_depth):
        out.add_all(texts, events, lines)
    else:
        for text, line in zip_longest(texts, lines):
            if text.strip():
                add_record(text, out, wrap, limits, line)


def _all_sound(texts: list[str], wrap: str | None, max_depth: int) -> list[Any] | None:
    """The events, if the checks of `add_record` pass for a whole batch at once. None if any text may fail them."""
    try:
        values, joined = list(map(jsontext.decode, texts)), "".join(texts)
        kinds = set(map(type, values))
        # A key that came twice would have needed a comma more than those between the keys that are left.
        has_each_key = kinds == {dict} and joined.count(",") == sum(map(len, values)) - len(values)
        if not has_each_key and jsontext.may_have_lost_keys(joined, values):
            return None
    except jsontext.DECODE_ERRORS:
        return None
    own_brackets = len(texts) if kinds == {dict} else 1
    could_be_too_deep = joined.count("{") + joined.count("[") - own_brackets >= max_depth
    if could_be_too_deep and jsontext.depth_of(values) - 1 > max_depth:
        return None
    if kinds == {dict}:
        return values
    return [{wrap: value} for value in values] if wrap and dict not in kinds else None


class _Lines(LineReader):
    def __init__(self, wrap: str | None, limits: Limits) -> None:
        super().__init__(Decoder("utf-8"), limits)
        self._wrap = wrap

    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        if self.skimming:
            out.inputs += filter(str.strip, lines)
        else:
            add_records(lines, out, self._wrap, self.limits, range(self.number, self.number + len(lines)))
        return len(lines)


def read_events(
    texts: list[str], limits: Limits, wrap: str | None = None, advice: str | None = None
) -> Iterator[Records]:
    """Records from the JSON text of each. `advice` is the fault of any text that is no object at all."""
    for first in range(0, len(texts), BATCH_RECORDS):
        out = Records(first)
        add_records(texts[first : first + BATCH_RECORDS], out, wrap, limits)
        for place in out.faults:
            if advice and not out.inputs[place].startswith("{"):
                out.note_fault(place, Misfit.without_values(advice))
        yield out


class ScanningReader(TextReader):
    """Works through JSON text a step at a time, and holds back a value that has not all come."""

    def __init__(self, decoder: Decoder, limits: Limits) -> None:
        super().__init__(decoder, limits)
        self.line = 1
        """The line on which the current step starts."""
        self._text, self._retry_at = "", 0

    @abstractmethod
    def step(self, text: str, start: int, out: Records, final: bool) -> int | None:
        """Take what stands at `start`, and return where it ends, or None if it has not all come."""

    def read(self, text: str, out: Records, final: bool) -> None:
        self._text += text
        if final or len(self._text) >= self._retry_at:
            self.release(out, final)
            self.limits.check("max_body", len(self._text), f"The JSON value at line {self.line}")

    def release(self, out: Records, final: bool = False) -> None:
        text, position = self._text, 0
        while (start := skip(text, position)) < len(text):
            self.line += text.count("\n", position, start)
            position = start
            if (end := self.step(text, start, out, final)) is None:
                break
            self.line += text.count("\n", start, end)
            position = end
        self._text = text[position:]
        self._retry_at = 2 * len(self._text)  # so that one huge value is not scanned over and over


class _Member(NamedTuple):
    """A key of an envelope, with its value."""

    line: int
    text: str
    within: list[str]


class _Documents(ScanningReader):
    """Walks down to the records' array and takes one element at a time, so the file need not fit in memory."""

    def __init__(self, source: "Json", limits: Limits) -> None:
        super().__init__(Decoder("utf-8"), limits)
        self._path, self._envelope, self._wrap = source.record_path or [], source.envelope, source.wrap
        self._bound = SetAsideBound(source.most_set_aside, self.shown)
        self._fields: set[str] = set()  # of a record in this envelope
        self._depth = 0  # envelope objects that are open
        self._in_array = self._has_found_records = False
        self._members: list[_Member] = []
        self._one_by_one_until = 0

    def release(self, out: Records, final: bool = False) -> None:
        self._one_by_one_until = 0
        super().release(out, final)
        if final:
            self._close_envelope(out, cut_short=True)

    def step(self, text: str, start: int, out: Records, final: bool) -> int | None:
        """Take one bracket, one member of an envelope, or some records."""
        first = text[start]
        if self._in_array:
            if first == "]":
                self._in_array = False
                return start + 1
        elif self._depth:
            if first == "}":
                self._depth -= 1
                if not self._depth:
                    self._close_envelope(out, cut_short=False)
                return start + 1
            return self._member(text, start, final)
        elif first == "[" or (first == "{" and self._path):
            self._in_array, self._depth = first == "[", int(first == "{")
            return start + 1
        return self._records(text, start, out, final)

    def _records(self, text: str, start: int, out: Records, final: bool) -> int | None:
        if self._in_array and start >= self._one_by_one_until and (self._fields or not self._depth):
            if together := items_together(text, start):
                items, items_end = together
                add_records(items, out, self._wrap, self.limits, _lines_of(items, text, start, self.line))
                return items_end
            self._one_by_one_until = start + CHARACTERS_TOGETHER
        end = value_end(text, start, final)
        if end is not None:
            add_record(text[start:end].rstrip(), out, self._wrap, self.limits, self.line)
            if self._depth and not self._fields and out.events:
                self._fields = set(out.events[-1])
        return end

    def _member(self, text: str, start: int, final: bool) -> int | None:
        path, key = self._path, KEY.match(text, start)
        inner = skip(text, key.end()) if key else start
        if key and self._depth <= len(path) and parsed(key[1]) == path[self._depth - 1]:
            last = self._depth == len(path)
            if text.startswith("[" if last else "{", inner):
                self._in_array = last
                self._has_found_records = True
                self._depth += not last
                return inner + 1
        if not key and not final and "\n" not in text[start:].rstrip().rstrip(":"):
            return None
        end = value_end(text, inner, final)
        if end is not None:
            self._members.append(_Member(self.line, text[start:end], path[: self._depth - 1]))
        return end

    def _close_envelope(self, out: Records, cut_short: bool) -> None:
        members, self._members = self._members, []
        whole = "{" + ", ".join(member.text for member in members) + "}" * (not cut_short)
        if self._has_found_records or record_paths(whole):
            for member in members:
                self._take_member(member, out)
        elif members:  # no envelope after all, but a record sent by itself
            add_record(whole, out, self._wrap, self.limits, members[0].line)
        self._has_found_records, self._fields = False, set()

    def _take_member(self, member: _Member, out: Records) -> None:
        """A list that stands in for the records, or is like them, is not to be set aside unseen."""
        lists = {
            "/".join([*member.within, path]): items for path, items in lists_in(f"{{{member.text}}}").items()
        }
        if self._has_found_records:
            note_envelope(self.shown, lists)
        faults = {
            path: fault
            for path, items in lists.items()
            if (fault := self._why_not_aside(path, items, member.line))
        }
        for path, fault in faults.items():
            for item in lists[path]:
                out.fail(item, fault, line=member.line)
        if not faults:
            out.put_aside(member.line, member.text, "envelope")

    def _why_not_aside(self, path: str, items: list[str], line: int) -> Misfit | None:
        subject = f"the list {path} at line {line}"
        if path in self._envelope or not self._could_be_records(items):
            return None if self._bound.allows(len(items)) else self._bound.fault(subject, "a list")
        return Misfit.about(subject, "a list", f"is not {'/'.join(self._path)}. {ELSEWHERE}")

    def _could_be_records(self, items: list[str]) -> bool:
        return not self._fields or are_alike(parsed(items[0]) or (), self._fields)


def _lines_of(items: list[str], text: str, start: int, line: int) -> list[int]:
    """The line of each of some consecutive items of a list. The first item is at `start` in the text, on `line`."""
    lines, end = [], start
    for item in items:
        found = text.index(item[0], end)
        lines.append(line := line + text.count("\n", start, found))
        start, end = found, found + len(item)
    return lines


class JsonReader(TextReader):
    """Tells lines from documents by the first lines, so that either format reads both."""

    def __init__(self, source: "Json", limits: Limits) -> None:
        super().__init__(source.decoder(), limits)
        self._source = source
        self._reader: TextReader | None = None
        self._start = ""

    def read(self, text: str, out: Records, final: bool) -> None:
        text = without_separators(text)
        if self._reader is None:
            text = self._start = self._start + text
            if not final and len(text) < START_CHARACTERS and text.lstrip().count("\n") < 3:
                return
            self._choose()
        assert self._reader
        self._reader.skimming = self.skimming
        self._reader.read(text, out, final)

    def release(self, out: Records) -> None:
        if self._reader is None and (self._start.endswith("\n") or _opens_with_a_line(self._start)):
            text = self._start
            self._choose().read(text, out, False)
        if self._reader:
            self._reader.release(out)

    def _choose(self) -> TextReader:
        if not self._source.record_path and is_json_lines(self._start):
            self._reader = _Lines(self._source.wrap, self.limits)
        else:
            self._reader = _Documents(self._source, self.limits)
        self.shown = self._reader.shown
        self._start = ""
        return self._reader


def without_separators(text: str) -> str:
    """The text without the separator before each record of a JSON sequence. Inside JSON, one would be escaped."""
    return _SEPARATOR.sub("", text) if "\x1e" in text else text


def is_json_lines(text: str) -> bool:
    lines = [line for line in text[:START_CHARACTERS].lstrip().split("\n", 3)[:3] if line.strip()]
    values = [parsed(line) for line in lines]
    if not lines or lines[0][0] not in "[{":
        return True
    if lines[0][0] == "[":
        return (
            len(lines) > 1 and (isinstance(values[1], dict) or _is_row(values[0])) and values[0] is not None
        )
    # The first line may be damaged, but the lines of a document are indented.
    return values[0] is not None or (
        any(line[0] == "{" and value for line, value in zip(lines, values, strict=True))
        and "[" not in lines[0][-3:]
    )


def _opens_with_a_line(text: str) -> bool:
    first, ending, _ = text.lstrip().partition("\n")
    return bool(ending) and isinstance(parsed(first), dict)


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)
