"""The source in words, and the questions about it."""

import re
from collections.abc import Iterator

from agent.formats import Source
from agent.formats.binary.xlsx import sheet_names
from agent.formats.text import LIKELY, is_unicode
from agent.scrutinizer.report import Choice, Question

_FORMATS = {
    "fixed": "A fixed-width table",
    "xlsx": "An Excel worksheet",
    "json": "JSON",
    "jsonl": "JSON lines",
    "xml": "XML",
    "keyvalue": "Lines of key=value pairs",
    "w3c": "A W3C extended log",
    "lines": "A log",
}
_MARKS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "pipe", " ": "space", ":": "colon"}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def summary(source: Source, records: int, columns: int) -> str:
    mark = source.delimiter or ""
    separated = f"A {_MARKS[mark]}-separated table" if mark in _MARKS else f"A table separated by {mark!r}"
    words = [_FORMATS.get(source.format or "", separated if columns > 1 else "A table")]
    if source.format != "xlsx":
        words.append(f" in {source.encoding}")
    if source.tabular:
        words.append(
            {0: ", with no header", 1: ", with a header"}.get(
                source.header_rows, f", with a header of {source.header_rows} rows"
            )
        )
        words += [f" below {_counted(source.skip_rows, 'line')} of title"] * bool(source.skip_rows)
    if source.record_path:
        words.append(f", with its records at {'/'.join(source.record_path)}")
    return f"{''.join(words)}: {_counted(records, 'record')}, {_counted(columns, 'field')}."


def source_warnings(data: bytes, source: Source) -> list[str]:
    sheets = sheet_names(data) if source.format == "xlsx" and not source.sheet else []
    return [f"Only the first sheet with data was read. Set sheet to read another: {', '.join(sheets)}."] * (
        len(sheets) > 1
    )


def source_questions(data: bytes, source: Source, given: Source) -> Iterator[Question]:
    """A legacy encoding is only ever a guess, so show a few words as each likely one reads them."""
    if "encoding" in given.given or is_unicode(source.encoding):
        return
    words: dict[bytes, None] = {}
    for match in re.finditer(rb"[\x80-\xff][\x40-\xff]{0,24}", data):
        lead = re.search(rb"[A-Za-z]*\Z", data[max(0, match.start() - 12) : match.start()])
        words[(lead[0] if lead else b"") + match[0]] = None
        if len(words) == 4 or match.start() > 1 << 22:
            break
    readings: dict[str, str] = {}
    for encoding in (source.encoding, *LIKELY):
        text = " ".join(word.decode(encoding, "replace") for word in words)
        if encoding in (source.encoding, "utf-8") or "\ufffd" not in text:
            readings.setdefault(text, encoding)
    choices = [
        Choice(label=f"{encoding}: {text}", query={"encoding": encoding})
        for text, encoding in readings.items()
    ]
    yield Question(
        column=None,
        text=f"The text is not UTF-8, and was read as {source.encoding}. Which looks right?",
        choices=choices,
    )
