"""Delimited text: the reader, and the choice of dialect.

Detection reads the first lines in every candidate dialect and keeps the one that scores best.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from agent.formats.format import Source
from agent.formats.reader import Records
from agent.formats.tables.cells import Row
from agent.formats.tables.dialect import Dialect
from agent.formats.tables.header import usual_width
from agent.formats.tables.reader import TableReader
from agent.formats.tables.table import HEAD_LINES, detect_table, table_rows
from agent.formats.terms import CellJudge, Fit, highest_score, measure
from agent.limits import Limits

_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*')
_MARK_RUN = re.compile(r"""[^\w\s"'()\[\]{}<>\\.+/$%=-]{1,5}""")
_TRIAL_CHARACTERS = 24_000


class DelimitedReader(TableReader):
    def __init__(self, source: Source, limits: Limits) -> None:
        super().__init__(source, limits)
        self._dialect = _dialect(source)

    def head_rows(self, head: list[str], ends: list[str]) -> list[Row]:
        return _head_rows(head, ends, self.source)

    def take_rows(self, lines: list[str], ends: list[str], number: int, out: Records, final: bool) -> int:
        self.table.take(self._dialect.rows(lines, ends, number, self.table.width, final), out)
        return self._dialect.used


def _head_rows(lines: list[str], ends: list[str], source: Source) -> list[Row]:
    return list(_dialect(source).rows(lines[: source.skip_rows + HEAD_LINES], ends, 1, 0, True))


def _dialect(source: Source) -> Dialect:
    return Dialect(source.delimiter, source.quote, source.escape, source.trim)


@dataclass(frozen=True)
class Trial:
    source: Source
    rows: list[Row]
    fit: Fit


def best_dialect(
    lines: list[str], ends: list[str], given: Source, separators: list[str], judge: CellJudge
) -> Trial:
    """The first of the best: candidates come in order of how usual they are."""
    if declared := _SEP_LINE.fullmatch(lines[0]):
        given = given.filled(delimiter=declared[1])
    start = given.skip_rows or bool(declared)
    size, end = 0, start
    while end < len(lines) and (
        size < _TRIAL_CHARACTERS or (end < start + 30 and size < 10 * _TRIAL_CHARACTERS)
    ):
        size, end = size + len(lines[end]) + 40, end + 1
    cut_short = end < len(lines)
    trials: list[Trial] = []
    for source in _candidates(lines[start:], end - start, given, separators):
        if any(trial.fit.score > highest_score(source.delimiter) for trial in trials):
            continue
        dialect = _dialect(source)
        rows = list(dialect.rows(lines[start:end], ends[start:end], start + 1, 0, not cut_short))
        if not rows:
            rows = list(dialect.rows(lines[start:], ends[start:], start + 1, 0, True))
        source = source.filled(**_comment(rows))
        trials.append(
            Trial(source, rows, measure(table_rows(rows, source.comment), source, dialect.mended, judge))
        )
    best = max(trials, key=lambda trial: round(trial.fit.score, 6))
    return Trial(_settle_escape(best.source, given, lines, ends), best.rows, best.fit)


def detect_delimited(lines: list[str], ends: list[str], source: Source) -> Source:
    head = _head_rows(lines, ends, source)
    if _is_padded(head, source):
        source = source.filled(trim=True)
        head = _head_rows(lines, ends, source)
    return detect_table(head[bool(_SEP_LINE.fullmatch(lines[0])) :], source.filled(format="delimited"))


def _candidates(lines: list[str], tried: int, given: Source, separators: list[str]) -> Iterator[Source]:
    text = "\n".join(lines[:tried])
    fixed = given.given
    present = [mark for mark in [*separators, *_steady_marks(lines[:tried])] if mark in text]
    # A comma that never occurs reads one column, and leaves room for a second one later.
    delimiters = (
        [given.delimiter] if "delimiter" in fixed else dict.fromkeys([",", *present, *[None] * ("," in text)])
    )
    for delimiter in delimiters:
        edge = re.escape(delimiter or "\n")
        quotes: list[str | None] = ['"']
        if re.search(rf"(?m)(?:^|{edge}) *'.*' *(?:$|{edge})", text[:5000]):
            quotes.append("'")
        for quote, escape in product([given.quote] if "quote" in fixed else quotes, (None, "\\")):
            escaped = escape is None or any(mark and escape + mark in text for mark in (quote, delimiter))
            source = given.filled(delimiter=delimiter, quote=quote, escape=escape)
            if escaped and not (
                delimiter and any(mark and mark in delimiter for mark in (source.quote, source.escape))
            ):
                yield source
    yield given.filled(delimiter=None, quote=None, escape=None)


def _steady_marks(lines: list[str]) -> list[str]:
    """Signs and runs of signs that no split counter names, but that most lines hold equally often."""
    lines = [line[:2000] for line in lines if line.strip()][-30:]
    counts = Counter(item for line in lines for item in Counter(_MARK_RUN.findall(line)).items())
    steady = [mark for (mark, _), seen in counts.most_common(4) if seen >= max(2, 0.7 * len(lines))]
    # In `,#` the second sign starts a value. A run that holds a usual delimiter must be symmetric, as `|~|` is.
    return [mark for mark in steady if mark == mark[::-1] or set(mark).isdisjoint(",;|")]


def _comment(rows: list[Row]) -> dict[str, str]:
    for mark in ("#", "//"):
        others = [row for row in rows if row.text.strip() and not row.text.startswith(mark)]
        marked = [row for row in rows if row.text.startswith(mark)]
        if not marked or not others:
            continue
        width = usual_width(others)
        if width > 1 and any(len(row.cells) != width or row.filled == 1 for row in marked):
            return {"comment": mark}
        if width == 1 and all(row.text.startswith(f"{mark} ") for row in marked):
            return {"comment": f"{mark} "}
    return {}


def _settle_escape(source: Source, given: Source, lines: list[str], ends: list[str]) -> Source:
    """The first escaped quote may come long after the lines that were tried."""
    if source.escape or "escape" in given.given or not source.quote or "\\" in (source.delimiter or ""):
        return source
    places = [place for place, line in enumerate(lines) if f"\\{source.quote}" in line][:50]
    escaping = source.model_copy(update={"escape": "\\"})
    plain, escaped = _dialect(source), _dialect(escaping)
    for dialect, place in product((plain, escaped), places):
        list(dialect.rows([lines[place]], [ends[place]], 1, 0, True))
    return escaping if escaped.mended < plain.mended else source


def _is_padded(rows: list[Row], source: Source) -> bool:
    """Whether a blank follows nearly every delimiter."""
    if not source.delimiter or " " in source.delimiter:
        return False
    cells = [cell for row in rows[-30:] for cell in row.cells[1:] if cell]
    after_blank = sum(row.text.count(f"{source.delimiter} ") for row in rows[-30:])
    every = sum(row.text.rstrip(source.delimiter).count(source.delimiter) for row in rows[-30:])
    padded = sum(cell[0] == " " or cell[-1] == " " for cell in cells)
    return padded > 0 and (after_blank >= 0.9 * every or padded >= 0.9 * len(cells))
