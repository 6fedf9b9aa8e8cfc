"""The dialects that some lines could be in."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agent.formats.detection.separation import strength_of
from agent.formats.tables.cells import Row, is_comment, usual_width
from agent.formats.tables.source import HEAD_LINES
from agent.formats.tables.top.start import BODY_ROWS

_MARK_RUN = re.compile(r"""[^\w\s"'()\[\]{}<>\\.+/$%=-]{1,5}""")
_STEADY_SHARE = 0.7
_PADDED_SHARE = 0.9
_NO_CHANCE = 3
_LINE_CHARACTERS_SEEN, _SEEN_FOR_SINGLE_QUOTES = 2000, 5000


class Marks(NamedTuple):
    delimiter: str | None
    quote: str | None
    escape: str | None


def dialects(lines: list[str], given: Mapping[str, Any], separators: list[str]) -> Iterator[Marks]:
    """The marks that the lines could be written with, the most usual first."""
    lines = [line[:_LINE_CHARACTERS_SEEN] for line in lines[:HEAD_LINES]]
    text = "\n".join(lines)
    present = [mark for mark in [*separators, *_steady_marks(lines)] if mark in text]
    # A comma that never occurs reads one column, and leaves room for a second one later.
    delimiters = [given["delimiter"]] if "delimiter" in given else [",", *present, *[None] * ("," in text)]
    found = [marks for delimiter in dict.fromkeys(delimiters) for marks in _with_quotes(delimiter, text)]
    found.sort(key=lambda marks: -strength_of(marks.delimiter))
    fixed = {key: given[key] for key in Marks._fields if key in given}
    allowed = dict.fromkeys(marks._replace(**fixed) for marks in [*found, Marks(None, None, None)])
    return filter(_are_distinct, allowed)


def _with_quotes(delimiter: str | None, text: str) -> Iterator[Marks]:
    edge = re.escape(delimiter or "\n")
    start = text[:_SEEN_FOR_SINGLE_QUOTES]
    has_single = "'" in start and re.search(rf"(?m)(?:^|{edge}) *'.*' *(?:$|{edge})", start)
    for quote in "\"'" if has_single else '"':
        if quote == "'" and _has_only_doubled_quotes(text):
            yield Marks(delimiter, quote, '"')
            continue
        yield Marks(delimiter, quote, None)
        # Inside quotes a delimiter needs no escape, so there a backslash before it is text.
        unquoted = re.sub(f"{quote}[^{quote}]*{quote}", "", text) if "\\" in text else ""
        if f"\\{quote}" in text or (delimiter and f"\\{delimiter}" in unquoted):
            yield Marks(delimiter, quote, "\\")


def _has_only_doubled_quotes(text: str) -> bool:
    """Whether every `"` is doubled, as by a writer that has changed its quote and still escapes the usual one."""
    return text.count('""') >= _NO_CHANCE and '"' not in text.replace('""', "").replace("\"'", "")


def _are_distinct(marks: Marks) -> bool:
    return not any(mark and mark in (marks.delimiter or "") for mark in (marks.quote, marks.escape))


def _steady_marks(lines: list[str]) -> list[str]:
    """Signs and runs of signs that no split counter names, but that most lines hold equally often."""
    lines = list(filter(str.strip, lines))[-BODY_ROWS:]
    counts = Counter(item for line in lines for item in Counter(_MARK_RUN.findall(line)).items())
    steady = [mark for (mark, _), seen in counts.most_common(4) if seen >= max(2, _STEADY_SHARE * len(lines))]
    # In `,#` the second sign starts a value. A run that holds a usual delimiter must be symmetric, as `|~|` is.
    whole = [mark for mark in steady if mark == mark[::-1] or set(mark).isdisjoint(",;|")]
    return [mark for mark in whole if set(mark) not in ({","}, {";"})]  # those stand around empty cells


def comment_mark(rows: list[Row]) -> str | None:
    return next(filter(None, (_as_comment(mark, rows) for mark in ("#", "//", "--"))), None)


def _as_comment(mark: str, rows: list[Row]) -> str | None:
    marked = [row for row in rows if row.text.startswith(mark)]
    others = [row for row in rows if row.text.strip() and not row.text.startswith(mark)]
    if not marked or not others:
        return None
    if (width := usual_width(others)) == 1:  # a value may start with the mark, but not with a blank after it
        return f"{mark} " if all(row.text.startswith(f"{mark} ") for row in marked) else None
    return mark if any(is_comment(row, mark, width) for row in marked) else None


def is_padded(rows: list[Row], delimiter: str | None) -> bool:
    """Whether a blank follows nearly every delimiter."""
    if not delimiter or " " in delimiter:
        return False
    rows = rows[-BODY_ROWS:]
    cells = [cell for row in rows for cell in row.cells[1:] if cell]
    unquoted = [re.sub(f'(?:{re.escape(delimiter)})?"[^"]*"', "", row.text) for row in rows]
    after_blank = sum(text.count(f"{delimiter} ") for text in unquoted)
    every = sum(text.rstrip(delimiter).count(delimiter) for text in unquoted)
    padded = sum(cell != cell.strip(" ") for cell in cells)
    return padded > 0 and (after_blank >= _PADDED_SHARE * every or padded >= _PADDED_SHARE * len(cells))
