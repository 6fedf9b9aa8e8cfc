"""JSON: one object, an array, lines, or records inside an envelope."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agent.errors import Misfit
from agent.formats.format import Source
from agent.formats.reader import LineReader, Reader, Records
from agent.limits import Limits
from agent.values import jsontext

_STRING = r'"(?>(?:[^"\\\n]++|\\.)*)"'
_KEY = re.compile(rf"({_STRING})\s*+:")
_SKIP = re.compile(r"[\s,]*+")
_STRUCTURE = re.compile(rf"{_STRING}|[\[\]{{}},\n]|\"[^\n]*+")
_ENVELOPE_KEYS = (
    "data",
    "records",
    "results",
    "items",
    "rows",
    "events",
    "features",
    "hits",
    "value",
    "entries",
)
_BATCH = 1000
_WINDOW = 4096
_scan = json.JSONDecoder(parse_float=len, parse_int=len).raw_decode  # only to find where a value ends


def add_record(text: str, out: Records, source: Source, limits: Limits) -> None:
    try:
        value = jsontext.decode_whole(text)
        if text.count("{") + text.count("[") > limits.max_depth < jsontext.depth_of(value):
            raise Misfit(f"the record is nested too deeply. {limits.describe('max_depth')}")
        if not isinstance(value, dict):
            if source.wrap is None:
                raise Misfit("the record is not a JSON object")
            value = {source.wrap: value}
    except Misfit as fault:
        out.fail(text, str(fault))
    else:
        out.add(text, value)


class _Lines(LineReader):
    def take(self, lines: list[str], ends: list[str], out: Records, final: bool) -> int:
        if self.skimming:
            out.inputs += filter(str.strip, lines)
        elif events := self._all_sound(lines):
            out.inputs += lines
            out.events += events
        else:
            for line in filter(str.strip, lines):
                add_record(line, out, self.source, self.limits)
        return len(lines)

    def _all_sound(self, lines: list[str]) -> list[Any] | None:
        """The checks of `add_record`, made on a whole batch at once. None if any line may fail them."""
        try:
            events = list(map(jsontext.decode, lines))
            text = "".join(lines)
            if set(map(type, events)) != {dict} or jsontext.may_have_lost_keys(text.count(":"), events):
                return None
        except jsontext.DECODE_ERRORS:
            return None
        limit = self.limits.max_depth
        if text.count("{") + text.count("[") - len(lines) < limit:
            return events
        return None if jsontext.depth_of(events) > limit + 1 else events


def read_events(texts: list[str], limits: Limits, wrap: str | None = None) -> Iterator[Records]:
    """Records from the JSON text of each."""
    reader = _Lines(Source(format="jsonl", wrap=wrap), limits)
    for first in range(0, len(texts), _BATCH):
        out = Records(first)
        reader.take(texts[first : first + _BATCH], [], out, True)
        yield out


class _Documents(Reader):
    """Walks down to the records' array and takes one element at a time, so the file need not fit in memory."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._text = ""
        self._line = 1
        self._depth = 0  # envelope objects that are open
        self._in_array = self._found = False
        self._members: list[tuple[int, str]] = []
        self._retry_at = 0

    def feed(self, text: str, out: Records, final: bool) -> None:
        self._text += text
        if len(self._text) < self._retry_at and not final:
            return
        self.flush(out, final)
        self.limits.check("max_body", len(self._text), f"The record at line {self._line}")

    def flush(self, out: Records, final: bool = False) -> None:
        text, position = self._text, 0
        while (start := _skip(text, position)) < len(text):
            self._line += text.count("\n", position, start)
            position = start
            end = self._step(text, start, out, final)
            if end is None:
                break
            self._line += text.count("\n", start, end)
            position = end
        self._text = text[position:]
        self._retry_at = 2 * len(self._text)  # so that one huge record is not scanned over and over
        if final:
            self._close_envelope(out, cut_short=True)

    def _step(self, text: str, start: int, out: Records, final: bool) -> int | None:
        """Take one bracket, member or record. None if it has not all come."""
        path, first = self.source.record_path or [], text[start]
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
            return self._member(text, start, path, final)
        elif first == "[" or (first == "{" and path):
            self._in_array, self._depth = first == "[", int(first == "{")
            return start + 1
        end = _value_end(text, start, final)
        if end is not None:
            add_record(text[start:end].rstrip(), out, self.source, self.limits)
        return end

    def _member(self, text: str, start: int, path: list[str], final: bool) -> int | None:
        key = _KEY.match(text, start)
        inner = _skip(text, key.end()) if key else start
        if key and self._depth <= len(path) and _key_text(key[1]) == path[self._depth - 1]:
            last = self._depth == len(path)
            if text.startswith("[" if last else "{", inner):
                self._in_array = last
                self._found = True
                self._depth += not last
                return inner + 1
        if not key and not final and "\n" not in text[start:].rstrip().rstrip(":"):
            return None
        end = _value_end(text, inner, final)
        if end is not None:
            self._members.append((self._line, text[start:end]))
        return end

    def _close_envelope(self, out: Records, cut_short: bool) -> None:
        members, self._members = self._members, []
        if self._found:
            for line, text in members:
                out.put_aside(line, text, "envelope")
        elif members:  # no envelope after all, but a record sent by itself
            whole = "{" + ", ".join(text for _, text in members) + "}" * (not cut_short)
            add_record(whole, out, self.source, self.limits)
        self._found = False


def _key_text(written: str) -> str | None:
    try:
        return str(json.loads(written))
    except ValueError:
        return None


def _skip(text: str, position: int) -> int:
    match = _SKIP.match(text, position)
    return match.end() if match else position


def _value_end(text: str, start: int, final: bool) -> int | None:
    """Where the value ends; if it is malformed, where its brackets close. None if more must come."""
    try:
        # In a window, because the error for a malformed value counts the lines before it.
        end: int = start + _scan(text[start : start + _WINDOW])[1]
        if text[start] in '{["':
            return end
    except (ValueError, RecursionError):
        pass
    depth = 0
    for mark in _STRUCTURE.finditer(text, start):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if depth == 0 and mark[0] in "]}":
            return mark.end()
        if depth < 0 or (depth == 0 and mark[0] in ",\n"):
            return max(mark.start(), start + 1)
    return len(text) if final else None


class JsonReader(Reader):
    """Tells lines from documents by the first lines, so that either format reads both."""

    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._reader: Reader | None = None
        self._start = ""

    def feed(self, text: str, out: Records, final: bool) -> None:
        if self._reader is None:
            text = self._start = self._start + text
            if not final and len(text) < 1 << 16 and text.lstrip().count("\n") < 3:
                return
            self._choose()
        assert self._reader
        self._reader.skimming = self.skimming
        self._reader.feed(text, out, final)

    def flush(self, out: Records) -> None:
        if self._reader is None and self._start.endswith("\n"):
            text = self._start
            self._choose().feed(text, out, False)
        if self._reader:
            self._reader.flush(out)

    def _choose(self) -> Reader:
        by_line = not self.source.record_path and is_json_lines(self._start)
        self._reader, self._start = (_Lines if by_line else _Documents)(self.source, self.limits), ""
        return self._reader


def is_json_lines(text: str) -> bool:
    lines = [line for line in text[: 1 << 16].lstrip().split("\n", 3)[:3] if line.strip()]
    values = [_parsed(line) for line in lines]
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


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _parsed(text: str) -> Any:
    try:
        return jsontext.decode(text)
    except jsontext.DECODE_ERRORS:
        return None


def looks_like_json(text: str) -> bool:
    lines = [line for line in text.lstrip().split("\n", 20)[:20] if line.strip()]
    objects = sum(line.lstrip()[0] == "{" and _parsed(line) is not None for line in lines)
    if objects and objects >= len(lines) / 2:
        return True
    start = text.lstrip()
    if re.match(rf'(\[?\s*\{{\s*({_STRING}\s*:|\}})|\[\s*\[\s*["\d-])|\[\s*\]\s*$', start):
        return True
    return start.startswith("[") and (_parsed(start) is not None or all(map(_parsed, lines[:5])))


def detect_json(text: str, source: Source, limits: Limits) -> Source:
    """`text` is the whole sample: an envelope can be told from a record only by what it holds."""
    lines = text.lstrip().split("\n", 2)
    is_lines = is_json_lines(text)
    by_line = is_lines and len(lines) > 1 and bool(lines[1].strip())
    if not by_line and "record_path" not in source.given and (path := _envelope(text)):
        source = source.filled(record_path=path)
    source = source.filled(
        format="jsonl" if by_line or (is_lines and text.endswith("\n") and not source.record_path) else "json"
    )
    out = Records()
    JsonReader(source, limits).feed(text[: 1 << 16], out, len(text) <= 1 << 16)
    others = sum(fault.endswith("not a JSON object") for fault in out.faults.values())
    return source.filled(wrap="value") if others > len(out.events) else source


def _envelope(text: str) -> list[str] | None:
    """The keys that lead to the list of objects which makes up most of the document."""
    lists = list(_lists_of_objects(text, _skip(text, 0), [], 3))
    if not lists:
        return None
    path, size = max(lists, key=lambda found: found[1])
    share = size / len(text)
    return (
        path if share > (0.2 if path[-1].lower() in _ENVELOPE_KEYS else 0.5) and not _has_id(text) else None
    )


def _has_id(text: str) -> bool:
    """An object with an identity of its own, such as an order with its items, is a record."""
    value = _parsed(text) if len(text) < 1 << 16 else None
    return isinstance(value, dict) and any(
        re.fullmatch(r"(?i)(?!request)(.*_)?id|order.*", key) for key in value
    )


def _lists_of_objects(text: str, start: int, path: list[str], depth: int) -> Iterator[tuple[list[str], int]]:
    if path and re.compile(r"\[\s*\{").match(text, start):
        yield path, _span(text, start) - start
    elif depth and text.startswith("{", start):
        position = start + 1
        while key := _KEY.match(text, _skip(text, position)):
            inner = _skip(text, key.end())
            yield from _lists_of_objects(text, inner, [*path, _key_text(key[1]) or ""], depth - 1)
            position = _span(text, inner)


def _span(text: str, start: int) -> int:
    """The end of a value. A list is passed element by element, so that it is never all in memory."""
    if not text.startswith("[", start):
        return _value_end(text, start, True) or len(text)
    position = _skip(text, start + 1)
    while position < len(text) and text[position] != "]":
        position = _skip(text, _value_end(text, position, True) or len(text))
    return position + 1
