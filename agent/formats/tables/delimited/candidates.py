"""The dialects that some lines could be in, and how much each would assume."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agent.formats.sample import Sample
from agent.formats.tables.cells import Row, figure_columns, is_comment, usual_width, words_over_figures
from agent.formats.tables.names import is_sentence, naming
from agent.formats.tables.source import HEAD_LINES, Tabular
from agent.formats.tables.start import BODY_ROWS
from agent.values.syntax import is_measured, is_typed
from agent.values.words import spread

# How readily each sign is believed. Spaces and colons are everywhere, so they must explain much more.
_USUAL = {",": 1.0, "\t": 1.0, ";": 1.0, "|": 0.97}
_EVERYWHERE = {" ": 0.62, ":": 0.6}
_OTHER_SIGN, _SEVERAL_SIGNS = 0.8, 0.98
_DOUBLED_SIGN = 0.5  # empty cells, far more often than a delimiter
_ONE_COLUMN = 0.55
_BLANKS_UNDER_NAMES = 0.85
_PART_OF_THE_VALUES = 0.35
# Rows agree by chance more easily when they are narrow or alone, and blank columns prove nothing.
_NARROW, _ALONE, _BLANK_COLUMNS = 0.12, 0.3, 0.1

_MARK_RUN = re.compile(r"""[^\w\s"'()\[\]{}<>\\.+/$%=-]{1,5}""")
_NAME_WITH_COMMAS = re.compile(r'[^,"]+(, [^\W\d][^,"]*){1,2}')
_STEADY_SHARE = 0.7
_PADDED_SHARE = 0.9
_NO_CHANCE = 3
_LINE_CHARACTERS_SEEN, _SEEN_FOR_SINGLE_QUOTES = 2000, 5000


class Marks(NamedTuple):
    delimiter: str | None
    quote: str | None
    escape: str | None


def dialects(lines: list[str], given: Mapping[str, Any], separators: list[str]) -> Iterator[Marks]:
    """The most usual first."""
    lines = [line[:_LINE_CHARACTERS_SEEN] for line in lines[:HEAD_LINES]]
    text = "\n".join(lines)
    present = [mark for mark in [*separators, *_steady_marks(lines)] if mark in text]
    # A comma that never occurs reads one column, and leaves room for a second one later.
    delimiters = [given["delimiter"]] if "delimiter" in given else [",", *present, *[None] * ("," in text)]
    found = [marks for delimiter in dict.fromkeys(delimiters) for marks in _with_quotes(delimiter, text)]
    found.sort(key=lambda marks: -likelihood(marks.delimiter))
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
    """As a writer leaves them that has changed its quote, and still escapes the usual one."""
    return text.count('""') >= _NO_CHANCE and '"' not in text.replace('""', "").replace("\"'", "")


def _are_distinct(marks: Marks) -> bool:
    return not any(mark and mark in (marks.delimiter or "") for mark in (marks.quote, marks.escape))


def _steady_marks(lines: list[str]) -> list[str]:
    """Signs and runs of signs that no split counter names, but that most lines hold equally often."""
    lines = list(filter(str.strip, lines))[-BODY_ROWS:]
    counts = Counter(item for line in lines for item in Counter(_MARK_RUN.findall(line)).items())
    steady = [mark for (mark, _), seen in counts.most_common(4) if seen >= max(2, _STEADY_SHARE * len(lines))]
    # In `,#` the second sign starts a value. A run that holds a usual delimiter must be symmetric, as `|~|` is.
    return [mark for mark in steady if mark == mark[::-1] or set(mark).isdisjoint(",;|")]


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


def likelihood(delimiter: str | None) -> float:
    """The most that a reading with this delimiter can score."""
    return _BLANKS_UNDER_NAMES if delimiter == " " else _prior(delimiter)


def _prior(delimiter: str | None) -> float:
    if delimiter is None:
        return _ONE_COLUMN
    if len(delimiter) == 1:
        return (_USUAL | _EVERYWHERE).get(delimiter, _OTHER_SIGN)
    return _DOUBLED_SIGN if set(delimiter) in ({","}, {";"}, {"\t"}) else _SEVERAL_SIGNS


def simplicity(source: Tabular, delimiter: str | None, rows: list[Row], sample: Sample) -> float:
    """`rows` has the title too."""
    width = usual_width(rows)
    if width == 1 or delimiter is None:
        is_prose = bool(rows) and is_sentence(rows[0].text) and not any(row.text[0] == '"' for row in rows)
        return _PART_OF_THE_VALUES if is_prose or delimiter not in (",", None) else _ONE_COLUMN
    header_rows, body = source.parts_of(rows)
    prior = _prior(delimiter)
    if _is_part_of_the_values(delimiter, rows, width, sample):
        prior = _PART_OF_THE_VALUES
    elif delimiter == " " and _has_names_over_figures(header_rows, body):
        prior = _BLANKS_UNDER_NAMES
    return prior * _evidence(rows, width, delimiter) * naming(header_rows, body)


def _is_part_of_the_values(delimiter: str, rows: list[Row], width: int, sample: Sample) -> bool:
    if _is_one_name_over_values(rows):
        return True
    if delimiter not in _USUAL and _are_single_values(rows[:BODY_ROWS], sample):
        return True
    return _prior(delimiter) <= _OTHER_SIGN and not _could_delimit(rows, width)


def _evidence(rows: list[Row], width: int, delimiter: str) -> float:
    agreeing = [row for row in rows if len(row.cells) == width]
    filled = max(row.filled for row in spread(agreeing, BODY_ROWS))
    is_alone = len(agreeing) == 1 and _prior(delimiter) <= _OTHER_SIGN
    return (1 - _NARROW / filled - _ALONE * is_alone) * (1 - _BLANK_COLUMNS * (1 - filled / width))


def _is_one_name_over_values(rows: list[Row]) -> bool:
    """As over decimal commas, or over names and addresses with a comma and a blank between their words."""
    name, *values = rows
    if len(name.cells) > 1 or " " in name.text or values[0].line != name.line + 1:
        return False
    return all(
        is_typed(row.text) or is_measured(row.text) or _NAME_WITH_COMMAS.fullmatch(row.text) for row in values
    )


def _could_delimit(rows: list[Row], width: int) -> bool:
    """Names, addresses and dates have blanks and other signs too. A table has a header as wide as its rows, or none."""
    first, body = rows[0], rows[1:BODY_ROWS]
    figures = figure_columns(body)
    if len(first.cells) != width and not first.text.startswith('"'):
        return any(len(row.cells) == width and words_over_figures(row, figures)[0] > 1 for row in body[:5])
    return (
        bool(figures)
        or width > 2
        or any('"' in row.text and len(row.cells) == width for row in (first, *body))
    )


def _are_single_values(rows: list[Row], sample: Sample) -> bool:
    """Times, or addresses and the like, whose own signs are no delimiters."""
    if len(rows) > 1 and all(is_typed(row.text) and ":" in row.text for row in rows[1:]):
        return True
    cut = [row.text.strip() for row in rows if len(row.cells) > 1]
    return not any(" " in line for line in cut) and sample.are_of_one_kind(cut)


def _has_names_over_figures(header_rows: list[Row], body: list[Row]) -> bool:
    if not (header_rows and body) or len(header_rows[0].cells) < usual_width(body) - 1:
        return False
    header, figures = header_rows[0], figure_columns(body[:BODY_ROWS])
    return words_over_figures(header, figures)[0] == len(figures) > 0 and header.filled == len(header.cells)
